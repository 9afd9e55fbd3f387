"""What a check is."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.request import Request
from foldframe.audit.words import Argument
from foldframe.backends.table import Query


@dataclass(frozen=True)
class Chart:
    """Bars, each with a `side` and its `spans`, which run from a start to an end within 0 to 1.

    The `legend` and the `ends` of the axis may be values from the table.
    """

    title: str
    bars: Sequence[dict[str, Any]]
    legend: Sequence[str] = ()
    ends: Sequence[str] = ()


@dataclass(frozen=True)
class Outcome:
    """A check's findings; and how to get its offending rows and its charts, if it has any."""

    findings: list[Finding]
    rows: Callable[[], Any] | None = None
    charts: Callable[[], Iterable[Chart]] = list
    # The columns that it read, beyond those that the call names.
    columns: Sequence[Hashable] = ()


@dataclass(frozen=True)
class Check:
    """Only `name` and `run` are needed. By default it is one of `audit`'s own checks.

    Attributes:
        run: Gives the outcome for a request. It is called once.
        is_asked: Whether to run. It also refuses those of its options that have no use.
        asked_by: What a user passes to get it.
        is_offered: Whether a report says so when it was not asked for.
        options: The arguments that are its own.
        tallies: The keys whose rows it will count by side, so that engines can share a scan.
        judges_splits: Whether a new split must pass it too, before it is offered as a remedy.
        flag: For `repair`: for each of some columns, the rows of one side that must go.
        advise: Fixes of its own that take work, and that come before the planner's.
        condensed: The findings to print in place of its own on one assignment.
        chart: A picture of its findings, which a stored report can draw too.
    """

    name: str
    run: Callable[[Request], Outcome]
    _: KW_ONLY
    is_asked: Callable[[Request], bool] = lambda request: request.is_audit
    asked_by: Argument | None = None
    is_offered: bool = True
    options: Sequence[str] = ()
    tallies: Callable[[Request], Iterable[Sequence[Hashable]]] = lambda request: ()
    judges_splits: bool = False
    flag: Callable[[Request, Sequence[SplitColumn], int], Query | None] | None = None
    advise: Callable[[Request, Sequence[Finding]], Iterable[Fix]] | None = None
    condensed: Callable[[Sequence[Finding]], list[Finding]] | None = None
    chart: Callable[[Sequence[Finding]], Chart | None] | None = None
