"""Arranges a report for reading, the same way in text and in HTML."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldframe.audit.checks import CHECKS, near_duplicates, suspect_group
from foldframe.audit.citation import cited
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.fixes.cost import on_a_sample, price
from foldframe.audit.report.contents import Contents
from foldframe.audit.words import Argument, respelt
from foldframe.backends.key_counts import MOST_ROW_NUMBERS
from foldframe.errors import counted, listed

_MOST_ALIKE, _MOST_NAMED = 3, 6


class Phrasing:
    """How arguments and calls are written: here, as in Python. The command has a subclass."""

    def argument(self, argument: Argument) -> str:
        return str(argument)

    def code(self, fix: Fix) -> str | None:
        return fix.code

    def setting_up(self) -> list[str]:
        """What a reader must run before any call on `df`."""
        return []


@dataclass(frozen=True)
class _Outliner:
    """Puts one report into one reader's words."""

    contents: Contents
    phrasing: Phrasing

    def page(self) -> dict[str, Any]:
        contents, findings = self.contents, _one_for_each_leak(self.contents.findings)
        full = [finding for finding in findings if finding.status in ("fail", "warn")]
        skipped = [finding for finding in findings if finding.status == "skipped"]
        conclusion = self._conclusion(full)
        # One remedy often serves several faults, and is printed once.
        seen = {conclusion["fix"]["code"]} if conclusion["fix"] else set()
        entries = [self._entry(finding, seen) for finding in _first_of_each_kind(full)]
        notes = _first_of_each_kind([finding for finding in findings if finding.status == "note"])
        names = listed((assignment["name"] for assignment in contents.assignments), _MOST_NAMED)
        fixes = [conclusion["fix"], *(fix for entry in entries for fix in entry["fixes"])]
        charts = (
            check.chart(_of(contents.findings, check.name)) for check in CHECKS if check.chart
        )
        audited = f"audited {names}" if names else "no split"
        if contents.runs is not None:
            audited = f"traced in {counted(contents.runs, 'run')}{f', on {names}' if names else ''}"
        return conclusion | {
            "scope": f"{counted(contents.rows, 'row')}; {audited}",
            "findings": entries,
            "notes": [
                self._entry(finding, seen) | {"message": self._line(finding)} for finding in notes
            ],
            "passed": list(_passed(findings)),
            "skipped": list(dict.fromkeys(map(self._skipped, skipped))),
            "skipped_in_full": list(dict.fromkeys(map(self._skipped_in_full, skipped))),
            "setting_up": self.phrasing.setting_up()
            if any(fix and fix["is_python"] for fix in fixes)
            else [],
            "provenance": contents.provenance,
            "command": contents.command,
            "files": contents.files,
            "charts": [*contents.charts, *filter(None, charts)],
            "beyond_columns": contents.beyond_columns,
            "evidence": "column" if contents.runs is None else "run",
        }

    def _words(self, text: str) -> str:
        return respelt(text, self.phrasing.argument)

    def _conclusion(self, findings: Sequence[Finding]) -> dict[str, Any]:
        """What is wrong, how many rows it touches, what it costs, and the call that mends it."""
        faults = [finding for finding in findings if finding.is_fault]
        status, verdict, lines = "pass", "Passed", []
        if failed := self.contents.failed:
            status, verdict = "fail", f"Failed: {', '.join(failed)}"
        elif faults:
            status, verdict = (
                "warn",
                f"Suspect: {listed(dict.fromkeys(f.subject for f in faults), 5)}",
            )
        elif findings:
            warned = ", ".join(dict.fromkeys(finding.check for finding in findings))
            status, verdict = "warn", f"Passed, with warnings: {warned}"
        if faults and faults[0].summary:
            lines += [self._words(faults[0].summary), *filter(None, [str(faults[0].impact or "")])]
        elif self.contents.runs is not None:
            found = f"No dependence found in {counted(self.contents.runs, 'run')}."
            lines.append(self._line(findings[0]) if findings else found)
        elif not faults and self.contents.assignments:
            lines.append("No check found a leak.")
        return {"status": status, "verdict": verdict, "lines": lines} | self._way_out(faults)

    def _way_out(self, faults: Sequence[Finding]) -> dict[str, Any]:
        advice, fix, given_up = self.contents.recommendation, None, ""
        if advice is None:
            mending = (fix for f in faults[:1] for fix in f.fixes if fix.rows_lost is not None)
            fix = next(mending, None)
        elif advice.code not in (None, "df"):
            cost = (
                "" if advice.rows_lost is None else f", {price(advice.rows_lost, advice.tried_on)}"
            )
            fix = Fix(f"Recommended{cost}{on_a_sample(advice.tried_on)}:", advice.code)
        if advice and advice.given_up:
            also = "also " if fix else ""
            given_up = f"We found no harmless change that {also}mends {listed(advice.given_up, 5)}."
        if advice and advice.left_in_test:
            given_up += (
                " The test side has no labels, so it stays, and still leaks by "
                f"{listed(advice.left_in_test, 5)}. The folds do not."
            )
        in_columns = dict.fromkeys(f.subject for f in faults if f.is_suspect and not f.need)
        if fix and in_columns:
            given_up += f" That leaves {listed(in_columns, 5)}, which no split can mend."
        # A failure on two rows must not hide a leak on all of them.
        untold = (f for f in faults if f.is_suspect and not (fix and f.subject in in_columns))
        suspects = dict.fromkeys(finding.subject for finding in untold)
        if self.contents.failed and suspects:
            given_up += f" Also suspect: {listed(suspects, 5)}."
        return {"fix": fix and self._fix(fix), "given_up": given_up.strip()}

    def _fix(self, fix: Fix) -> dict[str, Any]:
        code = self.phrasing.code(fix)
        return {
            "advice": self._words(fix.advice),
            "code": code,
            "is_python": code and code == fix.code,
        }

    def _entry(self, finding: Finding, seen: set[str]) -> dict[str, Any]:
        fixes = [
            fix
            for fix in map(self._fix, finding.fixes)
            if (fix["code"] or fix["advice"]) not in seen
        ]
        seen.update(fix["code"] or fix["advice"] for fix in fixes)
        where = ""
        if (
            len(self.contents.assignments) > 1
            and finding.assignment
            and (finding.splits or not finding.is_suspect)
        ):
            where = f"In {finding.assignment!r}: "
        also = f" It is also in {listed(finding.also_in, _MOST_NAMED)}." if finding.also_in else ""
        rows = [_numbered(own) for own in finding.example_rows] or [*map(cited, finding.citations)]
        rows += [""] * len(finding.examples)
        return {
            "status": finding.status,
            "check": finding.check,
            "message": f"{where}{self._words(finding.message)}{also}",
            "examples": list(zip(finding.examples, rows, strict=False)),
            "fixes": fixes,
        }

    def _line(self, finding: Finding) -> str:
        return self._words(finding.summary or finding.message)

    def _skipped(self, finding: Finding) -> str:
        """Of a check that had nothing to look at, the name says enough."""
        return self._skipped_in_full(finding) if finding.fixes or finding.subject else finding.check

    def _skipped_in_full(self, finding: Finding) -> str:
        why = self._words(finding.fixes[0].advice if finding.fixes else finding.message).rstrip(".")
        return f"{finding.check} ({why[0].lower()}{why[1:]})"


def outline(contents: Contents, phrasing: Phrasing | None = None) -> dict[str, Any]:
    return _Outliner(contents, phrasing or Phrasing()).page()


def _numbered(rows: Sequence[int]) -> str:
    return f"rows {', '.join(map(str, rows))}{', …' if len(rows) >= MOST_ROW_NUMBERS else ''}"


def _of(findings: Sequence[Finding], check: str) -> list[Finding]:
    return [finding for finding in findings if finding.check == check]


def _one_for_each_leak(findings: Sequence[Finding]) -> list[Finding]:
    """Each check's findings as it condenses them, and then once for all the assignments."""
    condensers = {check.name: check.condensed for check in CHECKS if check.condensed}
    runs: dict[tuple[str, object], list[Finding]] = {}
    for place, finding in enumerate(findings):
        run = finding.assignment if finding.check in condensers else place
        runs.setdefault((finding.check, run), []).append(finding)
    leaks: dict[tuple[object, ...], Finding] = {}
    for (check, _), own in runs.items():
        for finding in condensers.get(check, list)(own):
            same = (
                check,
                finding.status,
                finding.subject,
                finding.is_inconclusive,
                bool(finding.splits),
            )
            first = leaks.setdefault(same, finding)
            if finding.assignment is None or finding.assignment in first.assignments:
                leaks.setdefault(same if first is finding else (*same, finding.message), finding)
            else:
                leaks[same] = replace(first, also_in=[*first.also_in, finding.assignment])
    return sorted(_one_for_each_text(leaks.values()), key=lambda finding: finding.status != "fail")


def _one_for_each_text(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A title that repeats is both a key and a near copy. The first of the two tells it."""
    told = set()
    for finding in findings:
        if finding.is_suspect and finding.check in (suspect_group.NAME, near_duplicates.NAME):
            if finding.subject in told:
                continue
            told.add(finding.subject)
        yield finding


def _first_of_each_kind(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Many keys or labels give a finding each. A check lists its worst first."""
    kinds: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        kinds.setdefault((finding.check, finding.status), []).append(finding)
    for finding in findings:
        alike = kinds[finding.check, finding.status]
        rest = alike[_MOST_ALIKE:] if len(alike) > _MOST_ALIKE + 1 else []
        if not rest or any(finding is shown for shown in alike[:_MOST_ALIKE]):
            yield finding
        elif finding is rest[0]:
            statement = f"And {len(rest):,} more: {listed((f.subject for f in rest), 5)}."
            yield Finding(finding.check, finding.status, statement)


def _passed(findings: Sequence[Finding]) -> Iterator[str]:
    """Each check that passed, with what it passed on if it also found something."""
    for check in dict.fromkeys(f.check for f in findings if f.status == "pass"):
        own = _of(findings, check)
        passes = [finding for finding in own if finding.status == "pass"]
        if subjects := list(dict.fromkeys(f.subject for f in passes if f.subject and f.counts)):
            check += f" ({listed(subjects, _MOST_ALIKE)})"
        if any(f.status in ("fail", "warn") and f.subject == passes[0].subject for f in own):
            check += f" in {listed(passes[0].assignments, _MOST_ALIKE)}"
        yield check
