"""The result of a check."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import polars as pl

from foldframe import arguments
from foldframe.assignments.roles import parse_role
from foldframe.audit.checks import CHECKS
from foldframe.audit.checks.check import Chart, Outcome
from foldframe.audit.finding import Finding
from foldframe.audit.fixes.planner import Planner, Recommendation
from foldframe.audit.fixes.repair import repair
from foldframe.audit.report import stored
from foldframe.audit.report.contents import Contents
from foldframe.audit.report.evidence import Evidence
from foldframe.audit.report.outline import Phrasing, outline
from foldframe.audit.report.provenance import provenance
from foldframe.audit.report.redaction import redacted
from foldframe.audit.request import Request
from foldframe.backends.dispatch import open_table
from foldframe.display import html, text
from foldframe.errors import FoldframeError, FoldframeWarning, LeakageError, brief, warn
from foldframe.keywords import with_hints


@dataclass(frozen=True)
class Source:
    """The frame behind a report: what each check made of it, and the planner of its remedies."""

    outcomes: Mapping[str, Outcome]
    planner: Planner

    @property
    def request(self) -> Request:
        """On the caller's own table."""
        return self.planner.checked.callers

    def rows(self, name: str) -> Any:
        outcome = self.outcomes[name]
        if outcome.rows and self.planner.checked is not self.request:
            # It ran on rows that were fetched, and the answer belongs in the engine.
            outcome = next(check for check in CHECKS if check.name == name).run(self.request)
        return outcome.rows() if outcome.rows else self.request.table.nothing()

    def charts(self) -> Iterator[Chart]:
        for outcome in self.outcomes.values() if self.request.comparable else ():
            with suppress(FoldframeError):
                yield from (chart for chart in outcome.charts() if chart.bars)


@with_hints
class Report[Frame]:
    """The findings of `check`, `audit` or `trace`. It is true when none of them is a failure.

    Attributes:
        assignments: The names of the assignments that were audited.
    """

    def __init__(
        self,
        verdicts: Contents,
        source: Source | None = None,
        build: Callable[[pl.DataFrame], Any] | None = None,
    ) -> None:
        """Without a source, `build` may turn a Polars frame into the caller's kind."""
        self._verdicts, self._source = verdicts, source
        self._build = source.request.table.build if source else build
        self.assignments = tuple(assignment["name"] for assignment in verdicts.assignments)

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
            report = cls(stored.from_json(text))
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
        return tuple(self._source.planner.advised() if self._source else self._verdicts.findings)

    @property
    def failed(self) -> set[str]:
        """The names of the checks that failed."""
        return set(self._verdicts.failed)

    @property
    def ok(self) -> bool:
        """Whether no check failed. Warnings do not count."""
        return not self.failed

    @property
    def suspects(self) -> tuple[Finding, ...]:
        """What `audit` suspects of leaking, by impact. None is a failure."""
        return tuple(finding for finding in self._verdicts.findings if finding.is_suspect)

    @property
    def recommended(self) -> str | None:
        """From `audit`: the smallest change that mends the split, as an expression on `df`.

        It has been tried on the frame. It is `"df"` where nothing needs mending, and None after
        `check`, or if no harmless change helps.
        """
        advice = self._recommendation
        return advice.code if advice else None

    @cached_property
    def _recommendation(self) -> Recommendation | None:
        if self._source and self._source.request.is_audit:
            return self._source.planner.recommendation()
        return self._verdicts.recommendation

    @cached_property
    def _advised(self) -> Contents:
        return replace(self._verdicts, findings=self.findings, recommendation=self._recommendation)

    @cached_property
    def _whole(self) -> Contents:
        """With what a filed report adds, which takes another look at the table."""
        if self._source is None:
            return self._advised
        record = provenance(self._source.planner.checked, self._source.outcomes.values())
        return replace(self._advised, provenance=record, charts=list(self._source.charts()))

    def __bool__(self) -> bool:
        return self.ok

    def raise_if_failed(self, *, strict: bool = False) -> None:
        """Raise `LeakageError`, with this report, if a check failed; with `strict`, or warned."""
        strict = arguments.flag("strict", strict)
        if not self.ok or (strict and any(f.status == "warn" for f in self._verdicts.findings)):
            raise LeakageError(str(self), self)

    def _require_source(self) -> Source:
        if self._verdicts.runs is not None:
            raise FoldframeError(
                "What trace finds is in the function, so it has no rows to give or to repair. "
                "Each failure's witness has the cells that show it."
            )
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

        Rows that are near another side, or have a near copy there, come with the position of
        their nearest `partner` on it, and with its `similarity` or `distance`.
        """
        source = self._require_source()
        arguments.choice("check", check, [each.name for each in CHECKS])
        if check not in source.outcomes:
            raise FoldframeError(
                f"The {check} check did not run, so it has no rows. Ask check() for it."
            )
        return cast(Frame, source.rows(check))

    def repair(self, side: str | Sequence[str] = "train") -> Frame:
        """The frame with the fewest rows of one side put on no side, so that no leak remains.

        It mends `group`, `against`, `apart`, `time` and `duplicates`, and leaves the other sides
        alone. A fold column becomes `split_…` columns, since a row may leave only some splits.
        It warns if that takes over half of the training rows, or of any class's.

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
        mended = repair(self._require_source().request, self._verdicts.findings, sides)
        if mended.cost.harm:
            warn(FoldframeWarning(f"repair {mended.cost.harm}. Splitting again would lose fewer."))
        # With nothing to mend, this is still the frame that the report holds.
        table = open_table(mended.request.table.native)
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
        return self._build(frame) if self._build else frame

    def to_json(self, *, examples: bool = True) -> str:
        """The whole report as JSON, with a `format_version`.

        Args:
            examples: False leaves out every value from the table.
        """
        return stored.to_json(_with_examples(self._whole, examples))

    def to_html(self, *, examples: bool = True) -> str:
        """One self-contained page, to save or attach.

        Args:
            examples: False leaves out every value from the table.
        """
        return html.report(outline(_with_examples(self._whole, examples)), whole_page=True)

    def to_text(self, *, examples: bool = True) -> str:
        """The report as it is printed.

        Args:
            examples: False leaves out every value from the table.
        """
        return text.report(outline_of(self, examples))

    def _repr_html_(self) -> str:
        # The digest and the charts would scan an engine's table again.
        is_far = self._source and self._source.planner.checked.table.to_memory
        return html.report(outline(self._advised if is_far else self._whole), whole_page=False)

    def __repr__(self) -> str:
        return self.to_text()

    def __reduce__(self) -> tuple[Any, ...]:
        findings = [replace(finding, need=None) for finding in self.findings]
        return Report, (replace(self._whole, findings=findings),)


def detached[Frame](report: Report[Frame]) -> Report[Frame]:
    """A report that prints the same, whatever becomes of the caller's table."""
    if source := report._source:
        source.request.table.detach()
        source.planner.fetch()
    return report


def with_evidence(report: Report[Any], evidence: Evidence, is_filed: bool) -> Report[Any]:
    """The report as it would be stored. Only one that `is_filed` needs its digest and charts."""
    return Report(evidence.added_to(report._whole if is_filed else report._advised))


def outline_of(
    report: Report[Any], examples: bool, phrasing: Phrasing | None = None
) -> dict[str, Any]:
    """What is printed, before it is laid out in lines."""
    return outline(_with_examples(report._advised, examples), phrasing)


def _with_examples(contents: Contents, examples: bool) -> Contents:
    return contents if arguments.flag("examples", examples) else redacted(contents)
