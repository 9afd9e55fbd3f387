"""The balance check: every side has its share of every class."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import SplitColumn
from foldframe.audit.best_balance import better_imbalance
from foldframe.audit.class_mix import ClassMix, untrained_finding
from foldframe.audit.finding import MOST_EXAMPLES, Finding, Outcome, in_splits, side_names, unjudged
from foldframe.audit.request import Request
from foldframe.errors import counted
from foldframe.keys.key import Key

USUAL_TOLERANCE = 0.1
# A plain random split fails the whole check at most this often.
FALSE_ALARM_RATE = 0.001


def run(request: Request) -> Outcome:
    table, findings, guilty = request.table, list[Finding](), list[tuple[Key, SplitColumn]]()
    tolerance = USUAL_TOLERANCE if request.tolerance is None else request.tolerance
    is_implied = request.given["stratify"] is None

    @cache
    def better(column: SplitColumn, effort: float) -> tuple[float, float] | None:
        return better_imbalance(request, column, effort)

    for assignment in request.comparable:
        own = []
        for key in request.classes:
            mixes, skipped = _measure(request, assignment, key, tolerance)
            # In an audit, the `unseen` check reports the target's classes.
            untrained = None if is_implied else untrained_finding("balance", assignment, mixes)
            own += [(0.0, finding) for finding in (*skipped, untrained) if finding]
            if mixes:
                finding = _judge(request, assignment, mixes, better)
                own.append((max(mix.severity for mix in mixes), finding))
                guilty += [(key, mix.column) for mix in mixes if mix.severity]
        findings += [finding for _, finding in sorted(own, key=lambda pair: -pair[0])]

    if is_implied:
        findings = [_softened(finding) for finding in findings]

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

    return Outcome(findings, rows if guilty else None)


def _softened(finding: Finding) -> Finding:
    """Nobody asked for the target to be stratified, and a test set may be uneven by design."""
    if finding.status in ("pass", "skipped"):
        return finding
    remedy = finding.remedy or "If that is not by design, split with stratify=."
    return replace(finding, status="warn", examples=finding.examples[:3], remedy=remedy)


def _measure(
    request: Request, assignment: Assignment, key: Key, tolerance: float
) -> tuple[list[ClassMix], list[Finding]]:
    """The mix of each column that has two sides with labels; and what was left unjudged."""
    mixes, notes = [], []
    for column in assignment.columns:
        mix = ClassMix.of(request.table, column, key, tolerance, request.counting)
        if not mix.n_labels:
            cause, remedy = f"{key!r} is missing throughout", "Name the column that has the labels."
            return [], [unjudged("balance", assignment, key.label, cause, remedy)]
        if parts := mix.unlabelled_parts():
            where = side_names(column, parts, len(assignment.columns) > 1)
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
    return mixes, [
        Finding("balance", "skipped", note, assignment.name, key.label) for note in notes[:1]
    ]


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
        message = f"Every side has its share of the {classes} of {key!r}."
        return Finding("balance", "pass", message, *about, counts=counts)

    splits = [name for mix in mixes for name in mix.faulty_splits()]
    off = f"a class is up to {worst.severity:.0%} off its expected count"
    off += in_splits(assignment, splits)
    message = f"{key!r} is out of balance: {off}."
    finding = Finding("balance", "fail", message, *about, splits, counts, None, _examples(worst))
    may_fail = request.tolerance is not None or _is_beyond_chance(request, mixes)
    if request.groups:
        # Where it can only choose between two warnings, a hurried search will do.
        if (imbalances := better(worst.column, 1 if may_fail else 0.05)) is None:
            return replace(
                finding,
                status="warn",
                message=f"{message} With whole groups, our search can do no better.",
                remedy="Use fewer folds or a finer group key. If no fold lacks a class, rebalance "
                "can even them out.",
            )
        allowed = " The groups allow better: imbalance {:.3f}, against {:.3f} now.".format(
            *imbalances
        )
        finding = replace(finding, message=message + allowed)
    if may_fail:
        return finding
    chance = f"{key!r} is not stratified: {off}, as chance allows in a plain random split."
    return replace(finding, status="warn", message=finding.message.replace(message, chance))


def _is_beyond_chance(request: Request, mixes: Sequence[ClassMix]) -> bool:
    others = len(request.classes) * len(request.comparable)
    rate = FALSE_ALARM_RATE / (others * sum(mix.comparisons for mix in mixes))
    worst = sorted((mix for mix in mixes if mix.severity), key=lambda mix: -mix.surprise)
    return any(mix.least_chance(request.table, request.groups) < rate for mix in worst[:10])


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
