"""The result of a check."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Generic, cast, get_args

import polars as pl

from foldframe import arguments
from foldframe.assignments.roles import parse_role
from foldframe.audit.checks import CHECKS
from foldframe.audit.evidence import charts, provenance
from foldframe.audit.finding import Finding, Outcome, Status
from foldframe.audit.recommendation import Recommender
from foldframe.audit.redaction import redacted
from foldframe.audit.remedies import Adviser
from foldframe.audit.repair import repair
from foldframe.audit.request import Request
from foldframe.backends.dispatch import Frame, open_table
from foldframe.backends.table import Table
from foldframe.display import html, text
from foldframe.display.outline import is_suspicion
from foldframe.errors import FoldframeError, LeakageError, brief
from foldframe.keywords import with_hints

FORMAT_VERSION = 1
BEYOND_COLUMNS = (
    "preprocessing or feature selection fitted on all rows",
    "features that are not known at prediction time",
    "a test set that has been used to choose between models",
)


@dataclass(frozen=True)
class _Source:
    """The frame behind a report, and the ways back to its rows."""

    table: Table
    offenders: Mapping[str, Callable[[], Any] | None]
    adviser: Adviser


@with_hints
class Report(Generic[Frame]):
    """The findings of `check` or `audit`. It is true when none of them is a failure.

    Attributes:
        assignments: The names of the assignments that were audited.
    """

    def __init__(
        self, scope: Mapping[str, Any], findings: Sequence[Finding], source: _Source | None = None
    ) -> None:
        self._scope, self._verdicts, self._source = scope, tuple(findings), source
        self.assignments = tuple(assignment["name"] for assignment in scope["assignments"])

    @classmethod
    def of(
        cls,
        request: Request,
        findings: Sequence[Finding],
        outcomes: Mapping[str, Outcome],
        cv: Callable[[Any], Any],
    ) -> Report[Any]:
        audited = [
            {
                "name": assignment.name,
                "kind": assignment.columns[0].kind,
                "columns": [str(column.name) for column in assignment.columns],
                "splits": assignment.n_splits,
            }
            for assignment in request.assignments
        ]
        scope = {"rows": request.n_rows, "assignments": audited, "beyond_columns": BEYOND_COLUMNS}
        offenders = {check: outcome.rows for check, outcome in outcomes.items()}
        return cls(
            scope, findings, _Source(request.table, offenders, Adviser(request, findings, cv))
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Report[Any]:
        """A report that `to_json` stored, in this release or an earlier one, to read or render.

        Raises:
            FoldframeError: The text is no such report, or is from a later release.

        Examples:
            >>> rows = pl.DataFrame({"id": [1, 1], "set": ["train", "test"]})
            >>> ff.Report.from_json(rows.cv.check(group="id").to_json()).failed
            {'group'}
        """
        try:
            data = json.loads(text)
            if data["format_version"] not in range(1, FORMAT_VERSION + 1):
                raise FoldframeError(
                    f"This report has format_version {brief(data['format_version'])}, and this "
                    f"release reads up to {FORMAT_VERSION}. Upgrade foldframe."
                )
            scope = {name: data[name] for name in ("rows", "assignments", "beyond_columns")}
            scope |= {
                name: data[name] for name in ("recommended", "provenance", "charts") if name in data
            }
            report = cls(scope, [Finding(**finding) for finding in data["findings"]])
            if any(finding.status not in get_args(Status) for finding in report.findings):
                raise ValueError("a finding has an unknown status")
            str(report)
        except FoldframeError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, IndexError) as error:
            raise FoldframeError(
                f"{brief(text)} is not the JSON of a report ({error!r}). Pass the text that "
                "to_json() gave; for a file, Path(name).read_text()."
            ) from None
        return report

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Every `Finding`, including those of checks that were skipped.

        Remedies are tried on the frame when this is first read. `ok` and `failed` do not wait.
        """
        adviser = self._source and self._source.adviser
        return tuple(adviser.advised()) if adviser else self._verdicts

    @property
    def failed(self) -> set[str]:
        """The names of the checks that failed."""
        return {finding.check for finding in self._verdicts if finding.status == "fail"}

    @property
    def ok(self) -> bool:
        """Whether no check failed. Warnings do not count."""
        return not self.failed

    @property
    def suspects(self) -> tuple[Finding, ...]:
        """What `audit` suspects of leaking, the strongest of each kind first. None is a failure."""
        return tuple(f for f in self._verdicts if f.status == "warn" and is_suspicion(f.check))

    @cached_property
    def recommended(self) -> str | None:
        """From `audit`: the chain that would split this table soundly, as an expression on `df`.

        It has been tried on the frame. It is None after `check`, or if no split can be made.
        """
        if self._source is None or not self._source.adviser.request.is_audit:
            return self._scope.get("recommended")
        return Recommender(self._source.adviser.request, self._source.adviser.cv).text()

    @cached_property
    def _evidence(self) -> dict[str, Any]:
        """What a filed report adds to the findings. Reports from 0.1.0 have none of it."""
        if self._source is None:
            return {
                name: self._scope[name] for name in ("provenance", "charts") if name in self._scope
            }
        request = self._source.adviser.request
        return {"provenance": provenance(request), "charts": charts(request)}

    def __bool__(self) -> bool:
        return self.ok

    def raise_if_failed(self, *, strict: bool = False) -> None:
        """Raise `LeakageError`, with this report, if a check failed; with `strict`, or warned."""
        strict = arguments.flag("strict", strict)
        if not self.ok or (strict and any(f.status == "warn" for f in self._verdicts)):
            raise LeakageError(str(self), self)

    def _require_source(self) -> _Source:
        if self._source is None:
            raise FoldframeError(
                "A report that has been stored or pickled keeps its findings, not its rows. "
                "Check the frame again."
            )
        return self._source

    def rows(self, check: str) -> Frame:
        """The rows that offend one check, in the type of the frame that was checked.

        For `group` and `duplicates`, the rows on every side of a key that crosses. For `apart`,
        those near another side. For `time`, the fewest whose removal mends the order. For
        `balance`, the rows of a class on a side where it is off its share. For `structure`, rows
        used where they are held out. `drift` has none.
        """
        arguments.choice("check", check, [each.name for each in CHECKS])
        source = self._require_source()
        if check not in source.offenders:
            raise FoldframeError(
                f"The {check} check did not run, so it has no rows. Ask check() for it."
            )
        offenders = source.offenders[check]
        return cast(Frame, offenders() if offenders else source.table.nothing())

    def repair(self, side: str | Sequence[str] = "train") -> Frame:
        """The frame with the fewest rows of one side put on no side, so that no leak remains.

        It mends the `group`, `apart`, `time` and `duplicates` checks, and leaves the other sides
        alone. A fold column becomes `split_…` columns, since a row may leave only some splits.

        Args:
            side: The side that loses rows; or a list of sides, to be mended in turn.

        Raises:
            FoldframeError: That would empty the side, or the leak is between other sides.

        Examples:
            >>> rows = pl.DataFrame({"id": [1, 2, 2], "set": ["train", "train", "test"]})
            >>> rows.cv.check(group="id").repair()["set"].to_list()
            ['train', None, 'test']
        """
        sides = [
            parse_role("side", s) for s in (side if isinstance(side, list | tuple) else [side])
        ]
        frame = repair(self._require_source().adviser.request, self._verdicts, sides)[0]
        # With nothing to mend, this is still the frame that the report holds.
        table = open_table(frame)
        table.detach()
        return cast(Frame, table.native)

    def to_frame(self) -> Any:
        """The findings, one a row: a pandas frame for pandas, else a Polars one."""
        texts = ("check", "status", "assignment", "subject", "message", "remedy")
        frame = pl.DataFrame(
            [
                {
                    **{name: getattr(finding, name) for name in texts},
                    "splits": ", ".join(finding.splits) or None,
                    "keys": finding.counts.get("keys"),
                    "rows": finding.counts.get("rows"),
                    "effect": finding.effect,
                    "examples": "; ".join(finding.examples) or None,
                }
                for finding in self.findings
            ],
            schema={
                **dict.fromkeys((*texts[:4], "splits"), pl.String),
                "keys": pl.Int64,
                "rows": pl.Int64,
                "effect": pl.Float64,
                **dict.fromkeys(("message", "examples", "remedy"), pl.String),
            },
        )
        return frame if self._source is None else self._source.table.build(frame)

    def to_json(self, *, examples: bool = True) -> str:
        """The whole report as JSON, with a `format_version`.

        Args:
            examples: False leaves out every value from the table.
        """
        data = self._as_data() | self._evidence
        for finding in data["findings"]:
            del finding["example_rows"]
        return json.dumps(
            data if arguments.flag("examples", examples) else redacted(data),
            indent=2,
            allow_nan=False,
        )

    def to_html(self, *, examples: bool = True) -> str:
        """One self-contained page, to save or attach.

        Args:
            examples: False leaves out every value from the table.
        """
        data = self._to_show() | self._evidence
        return html.report(
            data if arguments.flag("examples", examples) else redacted(data), whole_page=True
        )

    def to_text(self, *, examples: bool = True) -> str:
        """The report as it is printed.

        Args:
            examples: False leaves out every value from the table.
        """
        data = self._to_show()
        return text.report(data if arguments.flag("examples", examples) else redacted(data))

    def _repr_html_(self) -> str:
        return html.report(self._to_show() | self._evidence, whole_page=False)

    def __repr__(self) -> str:
        return self.to_text()

    def __getstate__(self) -> dict[str, Any]:
        scope = {**self._scope, **self._evidence, "recommended": self.recommended}
        return {**self.__dict__, "_scope": scope, "_verdicts": self.findings, "_source": None}

    def _as_data(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "ok": self.ok,
            "failed": list(dict.fromkeys(f.check for f in self._verdicts if f.status == "fail")),
            "rows": self._scope["rows"],
            "assignments": self._scope["assignments"],
            "findings": [asdict(finding) for finding in self.findings],
            "beyond_columns": self._scope["beyond_columns"],
            **({"recommended": self.recommended} if self.recommended else {}),
        }

    def _to_show(self) -> dict[str, Any]:
        has_accessor = self._source is None or self._source.table.has_accessor
        return {**self._as_data(), "has_accessor": has_accessor}
