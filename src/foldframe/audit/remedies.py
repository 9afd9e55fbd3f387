"""What to do about a fault. No call is offered before it has been run, and has passed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from foldframe.assignments.catalog import AUTO, Assignment
from foldframe.assignments.columns import ROLES, TRAIN, VALID
from foldframe.audit.calls import Call, as_code
from foldframe.audit.checks import CHECKS, failures, run_checks
from foldframe.audit.column_traits import Traits
from foldframe.audit.finding import Finding
from foldframe.audit.repair import repair
from foldframe.audit.request import Request
from foldframe.audit.resplit import Resplit, resplits
from foldframe.errors import FoldframeError, NeedsPositionsError, silenced

# Past these, trying a remedy would take longer than anyone waits for a report to print.
MOST_TRIED_ROWS = 5_000_000
_MOST_TRIED_SPLITS = 20
# Keys, or assignments, in a call that is still worth reading.
_MOST_SHOWN = 12
_LEAK_CHECKS = {check.name for check in CHECKS if check.flag}
_UNNAMED_GROUPS = (
    "That knows nothing of groups that were not named. If rows share a patient or a site, "
    "stratifying would split them: pass group= too."
)
_DEFAULTS = {"order": "forward", "within": AUTO, "duplicates": False, "drift": False}


@dataclass(frozen=True)
class Adviser:
    """Gives a remedy to each fault that has none of its own. `cv` opens the accessor on a frame."""

    request: Request
    findings: Sequence[Finding]
    cv: Callable[[Any], Any]

    def advised(self) -> list[Finding]:
        with silenced():
            return [
                replace(finding, remedy="\n".join(self._lines(finding)) or None)
                if _wants_remedy(finding)
                else finding
                for finding in self.findings
            ]

    @cached_property
    def _failed(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "fail"]

    @cached_property
    def _faulty(self) -> list[Assignment]:
        """Those that fail; or, if none does, those with a warning that splitting again mends."""
        names = {f.assignment for f in self._failed or filter(_wants_remedy, self.findings)}
        return [assignment for assignment in self.request.assignments if assignment.name in names]

    def _lines(self, finding: Finding) -> Iterator[str]:
        if any(f.remedy and f.check != "structure" for f in self._failed):
            yield "First mend what could not be compared."
        elif any(assignment.name == finding.assignment for assignment in self._faulty):
            yield from self._other_questions
            yield from self._mendings
            if finding.check == "balance" and not self.request.groups:
                yield _UNNAMED_GROUPS

    @cached_property
    def _is_tried(self) -> bool:
        return bool(self.request.n_rows <= MOST_TRIED_ROWS)

    def _passes(self, frame: Any, given: Mapping[str, Any]) -> bool:
        return not failures(Request.of(frame, given, is_users=False))

    @cached_property
    def _other_questions(self) -> list[str]:
        """The split may be sound for what it was made for, and have been asked the wrong thing."""
        request, rule, given = self.request, self.request.rule, self.request.given
        failed = {(finding.assignment, finding.check) for finding in self._failed}
        if rule is None or not failed:
            return []
        about_time = {
            name: given[name] for name in ("time", "label_end", "by", "gap", "embargo", "order")
        }
        questions = {name: {name: given[name]} for name in ("group", "apart")} | {
            "time": about_time
        }
        passed = {
            a.name: {
                n: v
                for check, named in questions.items()
                if (a.name, check) not in failed
                for n, v in named.items()
            }
            for a in request.assignments
        }
        if (
            (request.groups or request.apart)
            and len(passed) > 1
            and all(
                any(named.get(name) is not None for name in questions) for named in passed.values()
            )
        ):
            calls = (
                check_call({**named, "folds": name}, "verify") for name, named in passed.items()
            )
            return [f"If each assignment has its own job, check each for it: df{chained(calls)}"]
        if rule.purged or {check for _, check in failed} != {"time"} or not self._is_tried:
            return []
        purged = {**given, "order": "purged", "gap": None, "embargo": given["gap"]}
        with suppress(FoldframeError):
            found = run_checks(Request.of(request.table.native, purged))["time"].findings
            if all(finding.status == "pass" for finding in found):
                return [f"If later rows are meant to train: df{check_call(purged, 'verify')}"]
        return []

    @cached_property
    def _mendings(self) -> list[str]:
        request = self.request
        if max(len(request.classes) + len(request.groups), len(self._faulty)) > _MOST_SHOWN:
            return ["Split again, and pass the scheme the same keys as the check."]
        lines = []
        if all(assignment.is_holdout for assignment in self._faulty) and (call := self._repair()):
            lines.append(f"Take the leaking rows off their side, and keep the rest: df{call}")
        if column := unlabelled(request, self._faulty):
            return lines or [f"Do not split again: {column}. Take the rows at fault out instead."]
        chain, verb = self._resplit(), "split" if self._is_tried else "try splitting"
        if chain:
            step = f"Otherwise, {verb}" if lines or self._other_questions else verb.capitalize()
            return [*lines, f"{step} again: df{chain}"]
        return lines or [self._hopeless()]

    def _repair(self) -> str | None:
        if not self._failed or any(finding.check not in _LEAK_CHECKS for finding in self._failed):
            return None
        for sides in ([TRAIN], [TRAIN, VALID]):
            with suppress(FoldframeError):
                if not self._is_tried or self._passes(*repair(self.request, self._failed, sides)):
                    named = as_code([ROLES[side] for side in sides]) * (len(sides) > 1)
                    return f"{check_call(self.request.given)}.repair({named})"
        return None

    def _resplit(self) -> str | None:
        if not self._is_tried:
            return chained(next(resplits(self.request, self._faulty)).calls)
        repaired = None
        for resplit in resplits(self.request, self._faulty):
            text = chained(resplit.calls)
            try:
                request = Request.of(self._run(resplit), resplit.given, is_users=False)
                failed = failures(request)
                if not failed:
                    return text
                if repaired is None and self._passes(*repair(request, failed, [TRAIN])):
                    repaired = f"{text}{check_call(resplit.given)}.repair()"
            except NeedsPositionsError:
                # It would run once the table is in memory, as the error will say.
                return text
            except FoldframeError:
                continue
        return repaired

    def _run(self, resplit: Resplit) -> Any:
        frame = self.request.table.native
        for call in resplit.calls:
            if call.method in ("monte_carlo", "bootstrap"):
                call = replace(call, arguments=[min(call.arguments[0], _MOST_TRIED_SPLITS)])
            frame = call.run(self.cv(frame))
        return frame

    def _hopeless(self) -> str:
        request, advice = self.request, "Check for less, or mend the data."
        failed = {finding.check for finding in self.findings if _wants_remedy(finding)}
        if request.rule and "balance" in failed:
            advice = (
                "A split by time cannot be stratified: raise tolerance= if classes shift over time."
            )
        elif request.rule and request.groups:
            advice = "Its groups span too much time. To predict their future, leave group= out."
        elif "apart" in failed:
            advice = "Nearly all its rows are near each other. Ask for nearer pairs."
        elif "duplicates" in failed:
            advice = (
                "Drop the repeats first. If they are separate events, name what tells them apart."
            )
        return f"No split of this table can pass all these checks, as far as we can find. {advice}"


def chained(calls: Iterable[Call]) -> str:
    return "".join(map(str, calls))


def _wants_remedy(finding: Finding) -> bool:
    return finding.remedy is None and finding.status in ("fail", "warn")


def check_call(given: Mapping[str, Any], method: str | None = None) -> Call:
    """The call that checks again with these arguments."""
    method = method or ("audit" if "target" in given else "check")
    defaults = _DEFAULTS | ({"duplicates": True} if method == "audit" else {})
    given = {n: value for n, value in given.items() if n != "target" or method == "audit"}

    def is_default(name: str, value: Any) -> bool:
        default = defaults.get(name)
        return value is default or (isinstance(value, str) and value == default)

    options = {
        n: value
        for n, value in given.items()
        if n not in ("folds", "drift") and not is_default(n, value)
    }
    return Call(method, [] if given["folds"] is None else [given["folds"]], options)


def unlabelled(request: Request, assignments: Sequence[Assignment]) -> str | None:
    """A column that a held-out side lacks may be the label, and such rows must never train."""
    catalog = request.catalog
    for column in (a.columns[0] for a in assignments if a.is_holdout):
        names = catalog.table.unique_names(catalog.own_names([column]))
        empty = (
            Traits(catalog.table, names, column).empty if names and len(column.sides) > 1 else {}
        )
        for name, parts in empty.items():
            if column.sides[0] not in parts:
                side = column.part_name(parts[0])
                return f"{side} has no {name!r}, and such rows must not train"
    return None
