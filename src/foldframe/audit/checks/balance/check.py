"""The balance check: every side has its share of every class."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.audit.checks.balance.best import better_imbalance
from foldframe.audit.checks.check import Chart, Check, Outcome
from foldframe.audit.checks.shared.class_mix import ClassMix, untrained_finding
from foldframe.audit.checks.shared.design import ordering_times, whole_units
from foldframe.audit.checks.shared.wording import in_splits, inconclusive, side_names
from foldframe.audit.finding import MOST_EXAMPLES, Finding, Fix, Need, Status
from foldframe.audit.request import Request
from foldframe.audit.words import Argument, Words
from foldframe.errors import counted
from foldframe.keys.classes import USUAL_TOLERANCE
from foldframe.keys.key import Key
from foldframe.spelling import keyword

NAME = "balance"
# A plain random split fails the whole check at most this often.
FALSE_ALARM_RATE = 0.001
_MOST_CHARTED = 6
_UNNAMED_GROUPS = Words(
    "That knows nothing of groups that were not named. If rows share a patient or a site, "
    "stratifying would split them: pass ",
    Argument("group"),
    " too.",
)
_NOT_BY_TIME = Words(
    "A split by time cannot be stratified: raise ",
    Argument("tolerance"),
    " if classes shift over time.",
)


def is_asked(request: Request) -> bool:
    given, reason = request.arguments, f"without {keyword('stratify')}"
    if given.tolerance is not None:
        arguments.non_negative("tolerance", given.tolerance)
    if not request.stratify:
        arguments.refuse(reason, tolerance=given.tolerance)
    is_wanted = bool(request.stratify) or request.target is not None
    if not is_wanted:
        arguments.refuse(f"{reason}, whose shares it weighs", weight=given.weight)
    return is_wanted


def run(request: Request) -> Outcome:
    if not request.classes:
        statement = f"{request.target!r} holds numbers, so it has no classes."
        return Outcome(
            [Finding(NAME, "skipped", statement, request.first_name, str(request.target))]
        )
    table, findings, guilty = request.table, list[Finding](), list[tuple[Key, SplitColumn]]()
    tolerance = (
        USUAL_TOLERANCE if request.arguments.tolerance is None else request.arguments.tolerance
    )
    is_implied = not request.stratify

    @cache
    def better(column: SplitColumn, effort: float) -> tuple[float, float] | None:
        return better_imbalance(request, column, effort)

    for assignment in request.comparable:
        own = []
        for key in request.classes:
            mixes, skipped = _measure(request, assignment, key, tolerance)
            # In an audit, the `unseen` check reports the target's classes.
            untrained = None if is_implied else untrained_finding(NAME, assignment, mixes)
            own += [(0.0, finding) for finding in (*skipped, untrained) if finding]
            if mixes:
                finding = _judge(request, assignment, mixes, better)
                own.append((max(mix.severity for mix in mixes), finding))
                guilty += [(key, mix.column) for mix in mixes if mix.severity]
        ranked = [finding for _, finding in sorted(own, key=lambda pair: -pair[0])]
        findings += [_softened(request, assignment, f) for f in ranked] if is_implied else ranked

    def rows() -> Any:
        names = [name for key, column in guilty for name in (*column.names, *key.columns)]
        whole = table.summarise([*names, *request.counting.columns])
        mask = np.zeros(len(whole), bool)
        for key, column in guilty:
            placed = request.counting.among(whole, column)
            mix = ClassMix.among(placed, column, key, tolerance, request.counting)
            by_part = np.zeros((column.nowhere + 1, mix.classes.size), bool)
            own = mix.sides.parts >= 0
            by_part[mix.sides.parts[own]] = mix.is_off[own]
            parts, tags = placed.read(column), mix.classes.tags
            owners, codes = (
                (np.arange(len(parts)), mix.classes.codes) if tags is None else tags.nonzero()
            )
            is_off = np.zeros(len(parts), np.int8)
            is_off[owners[by_part[parts[owners], codes]]] = 1
            mask |= placed.spread(is_off) > 0
        return table.matching(whole, mask)

    def charts() -> Iterator[Chart]:
        for column in request.charted:
            key = next((key for key, own in guilty if own is column), request.classes[0])
            yield _share_chart(ClassMix.of(table, column, key, tolerance, request.counting))

    return Outcome(findings, rows if guilty else None, charts)


def _softened(request: Request, assignment: Assignment, finding: Finding) -> Finding:
    """Nobody asked for the target to be stratified, and a test set may be uneven by design."""
    if finding.status in ("pass", "skipped"):
        return finding
    finding = replace(finding, examples=finding.examples[:3], need=None, is_inconclusive=False)
    if finding.splits and ordering_times(request, assignment):
        statement = f"The shares of {finding.subject!r} shift over time, as they will in real use."
        return replace(finding, status="note", statement=statement, fixes=())
    fix = Fix(Words("If that is not by design, split with ", Argument("stratify"), "."))
    status: Status = "note" if finding.status == "note" else "warn"
    return replace(finding, status=status, fixes=finding.fixes or [fix])


def _measure(
    request: Request, assignment: Assignment, key: Key, tolerance: float
) -> tuple[list[ClassMix], list[Finding]]:
    """The mix of each column that has two sides with labels; and what was left unjudged."""
    mixes, notes = [], []
    for column in assignment.columns:
        mix = ClassMix.of(request.table, column, key, tolerance, request.counting)
        if not mix.n_labels:
            cause, remedy = f"{key!r} is missing throughout", "Name the column that has the labels."
            return [], [inconclusive(NAME, assignment, key.label, cause, remedy)]
        if parts := mix.unlabelled_parts():
            where = side_names(assignment, column, parts)
            notes.append(f"{key!r} has no labels in {where}, which is left out.")
            kept = np.arange(len(column.counts))
            kept[parts] = column.nowhere
            column = column.regrouped(kept)
            mix = ClassMix.of(request.table, column, key, tolerance, request.counting)
        is_varied = mix.classes.size > 1 or mix.classes.totals[0] < mix.rows.total
        if not (is_varied or notes):
            notes.append(f"{key!r} has only one class, so there is no balance to judge.")
        if len(column.sides) > 1 and is_varied:
            mixes.append(mix)
    return mixes, [Finding(NAME, "skipped", note, assignment.name, key.label) for note in notes[:1]]


def _judge(
    request: Request,
    assignment: Assignment,
    mixes: Sequence[ClassMix],
    better: Callable[[SplitColumn, float], tuple[float, float] | None],
) -> Finding:
    worst = max(mixes, key=lambda mix: mix.severity)
    key, about = worst.key, (assignment.name, worst.key.label)
    counts = {"classes": worst.classes.size, "classes_off": int(worst.is_off.any(axis=0).sum())}
    if not worst.is_off.any():
        classes = counted(counts["classes"], "class", "classes")
        statement = f"Every side has its share of the {classes} of {key!r}."
        return Finding(NAME, "pass", statement, *about, counts=counts)

    splits = [name for mix in mixes for name in mix.faulty_splits()]
    off = f"a class is up to {worst.severity:.0%} off its expected count"
    off += in_splits(assignment, splits)
    statement = f"{key!r} is out of balance: {off}."
    need = Need(caveat=None if request.groups else _UNNAMED_GROUPS)
    if request.arguments.time is not None:
        need = replace(need, otherwise=_NOT_BY_TIME)
    finding = Finding(
        NAME,
        "fail",
        statement,
        *about,
        splits=splits,
        counts=counts,
        compared=key.labels,
        examples=_examples(worst),
        need=need,
    )
    units = request.groups or whole_units(request, assignment)
    if not request.stratify and _is_even_by_design(worst):
        statement = f"The held-out rows have equally many of each class of {key!r}, as by design."
        return replace(finding, status="note", statement=statement, need=None)
    may_fail = request.arguments.tolerance is not None or _is_beyond_chance(request, mixes, units)
    lacks_a_class = any((mix.is_off & (mix.found == 0)).any() for mix in mixes)
    mild: Status = "warn" if may_fail or lacks_a_class else "note"
    allowed = ""
    if request.groups:
        # Where it can only choose between two warnings, a hurried search will do.
        if (imbalances := better(worst.column, 1 if may_fail else 0.05)) is None:
            advice = (
                "Use fewer folds or a finer group key. If no fold lacks a class, rebalance can "
                "even them out."
            )
            statement += " With whole groups, our search can do no better."
            return replace(
                finding, status=mild, statement=statement, fixes=[Fix(advice)], need=None
            )
        allowed = " The groups allow better: imbalance {:.3f}, against {:.3f} now.".format(
            *imbalances
        )
    if may_fail:
        return replace(finding, statement=statement + allowed)
    statement = f"{key!r} is not stratified: {off}, as chance allows in a plain random split."
    return replace(finding, status=mild, statement=statement + allowed)


def _is_even_by_design(mix: ClassMix) -> bool:
    held_out = mix.found[mix.sides.roles != TRAIN]
    return bool(held_out.min() >= 5 and not np.ptp(held_out, axis=1).any())


def _is_beyond_chance(request: Request, mixes: Sequence[ClassMix], units: Sequence[Key]) -> bool:
    others = len(request.classes) * len(request.comparable)
    rate = FALSE_ALARM_RATE / (others * sum(mix.comparisons for mix in mixes))
    worst = sorted((mix for mix in mixes if mix.severity), key=lambda mix: -mix.surprise)
    return any(mix.least_chance(request.table, units) < rate for mix in worst[:10])


def _examples(mix: ClassMix) -> list[str]:
    cells, examples = np.flatnonzero(mix.is_off), []
    for cell in cells[np.argsort(-mix.errors.ravel()[cells], kind="stable")[:MOST_EXAMPLES]]:
        side, code = divmod(int(cell), mix.found.shape[1])
        found, expected, rows = (
            mix.found[side, code],
            mix.expected[side, code],
            mix.side_rows[side],
        )
        amounts = f"{found / rows:.1%} of the weight, against {expected / rows:.1%}"
        if mix.counting.weight is None:
            amounts = (
                f"{counted(int(found), 'row')} ({found / rows:.1%}), against {expected:,.1f} "
                f"({expected / rows:.1%})"
            )
        examples.append(f"{mix.classes.name(code)!r} in {mix.sides.name(side)}: {amounts} expected")
    return examples


def _share_chart(mix: ClassMix) -> Chart:
    """Each side's shares of the classes that are furthest off or lacking, or else the commonest."""
    is_lacking = (mix.found[mix.sides.roles == TRAIN] == 0).any(axis=0) & (mix.classes.totals > 0)
    worst = np.where(mix.is_off, mix.errors, 0).max(axis=0)
    common = np.sort(np.lexsort((-mix.classes.totals, -worst, ~is_lacking))[:_MOST_CHARTED])
    legend, bars = [mix.classes.name(code) for code in common], []
    if len(common) < mix.classes.size:
        legend.append("other")
    for side in mix.sides.shown:
        shares = mix.found[side, common].cumsum() / (mix.found[side].sum() or 1)
        ends = np.append(shares, 1)[: len(legend)].round(4).tolist()
        spans = [[start, end] for start, end in zip([0.0, *ends], ends, strict=False)]
        bars.append({"side": mix.sides.name(side), "spans": spans})
    return Chart(f"Class shares of {mix.key!r} {mix.sides.caption}", bars, legend)


CHECK = Check(
    NAME,
    run,
    is_asked=is_asked,
    asked_by=Argument("stratify"),
    options=["stratify", "tolerance", "weight"],
    tallies=lambda request: ([*key.columns, *request.counting.columns] for key in request.classes),
    judges_splits=True,
)
