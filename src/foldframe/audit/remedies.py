"""The call that would make a split of the same shape, and pass every check that was asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from foldframe.assignments.catalog import Assignment, Catalog
from foldframe.assignments.columns import TEST, VALID
from foldframe.assignments.nesting import outer_of
from foldframe.audit.finding import Finding
from foldframe.audit.time_order import TimeRule
from foldframe.keys.key import Key, as_code

_NOT_IN_TIME = (
    "A split by time cannot be stratified. Use longer windows, or raise tolerance= if the classes "
    "really do shift over time."
)


def with_remedies(
    findings: Sequence[Finding],
    catalog: Catalog,
    assignments: Sequence[Assignment],
    groups: Sequence[Key],
    classes: Sequence[Key],
    rule: TimeRule | None,
) -> Iterator[Finding]:
    """Give each fault that has no remedy of its own the call that splits again."""
    group = [f"group={as_code(groups)}"] if groups else []
    stratify = [f"stratify={as_code(classes)}"] if classes else []
    chain = _mixed_chain(findings, assignments, group[0], rule) if group and rule else ""
    by_name = {assignment.name: assignment for assignment in assignments}
    for finding in findings:
        if finding.remedy or finding.status not in ("fail", "warn"):
            yield finding
        elif rule and finding.check == "balance":
            yield replace(finding, remedy=_NOT_IN_TIME)
        else:
            assignment = by_name[str(finding.assignment)]
            within = _within(catalog, assignment)
            if rule is None or (rule.purged and finding.check == "group"):
                call = _remake(assignment, ", ".join(group + stratify + within))
            else:
                call = _remake_in_time(assignment, rule, ([] if rule.purged else group) + within)
            step = "split" if "overwrite=True" in call else f"drop {assignment.name!r} and split"
            step = f"{chain}\nOtherwise, {step}" if chain else step[0].upper() + step[1:]
            yield replace(finding, remedy=f"{step} again: {call}")


def _mixed_chain(
    findings: Sequence[Finding], assignments: Sequence[Assignment], group: str, rule: TimeRule
) -> str:
    """Where one assignment is by time and another by group, show how to ask each for its own."""
    time = [f"time={rule.time!r}", *rule.as_code(), *["order='purged'"] * rule.purged]
    calls = {"group": group, "time": ", ".join(time)}
    failures = {(f.assignment, f.check) for f in findings if f.status == "fail"}
    passed = {
        a.name: [call for check, call in calls.items() if (a.name, check) not in failures]
        for a in assignments
    }
    if len(passed) < 2 or not all(passed.values()):
        return ""
    chain = "".join(f".cv.verify({name!r}, {', '.join(kept)})" for name, kept in passed.items())
    return f"If each assignment has its own job, check each for it: df{chain}"


def _within(catalog: Catalog, assignment: Assignment) -> list[str]:
    if not assignment.is_inner:
        return []
    outer = outer_of(catalog, assignment)
    return [f"within={outer.name if outer else 'fold'!r}"]


def _remake(assignment: Assignment, arguments: str) -> str:
    column = assignment.columns[0]
    if assignment.is_inner:
        return f"df.cv.kfold(3, {arguments}{replacing(assignment)})"
    if column.kind == "fold":
        repeats = f", repeats={len(assignment.columns)}" * (len(assignment.columns) > 1)
        k = max(2, len(column.validating))
        return f"df.cv.kfold({k}, {arguments}{repeats}{replacing(assignment, 'fold')})"
    if column.kind == "role":
        call = "bootstrap" if column.draws else "monte_carlo"
        return f"df.cv.{call}({assignment.n_splits}, {arguments}{replacing(assignment, 'split')})"
    shares = column.counts[[TEST, VALID]] / max(1, column.counts[:-1].sum())
    sizes = [f"{share:.2g}" for share in shares if 0 < share < 0.99] or ["0.2"]
    return f"df.cv.holdout({', valid='.join(sizes)}, {arguments}{replacing(assignment, 'set')})"


def _remake_in_time(assignment: Assignment, rule: TimeRule, others: list[str]) -> str:
    arguments = [*rule.as_code(), *others]
    if assignment.is_holdout:
        # The latest rows have nothing after them to embargo.
        kept = (argument for argument in arguments if not argument.startswith("embargo="))
        return _remake(assignment, ", ".join([f"time={rule.time!r}", *kept]))
    k = assignment.n_splits if 2 <= assignment.n_splits <= 20 else 5
    if assignment.is_inner:
        k = 3
    call, listed = "purged" if rule.purged else "expanding", ", ".join([f"k={k}", *arguments])
    return f"df.cv.{call}({rule.time!r}, {listed}{replacing(assignment, 'split')})"


def replacing(assignment: Assignment, stem: str = "inner") -> str:
    name = assignment.parsed
    if name and name.stem in (stem, "inner") and name.is_holdout == (stem == "set"):
        return f", prefix={name.prefix[:-1]!r}" * bool(name.prefix) + ", overwrite=True"
    return ""
