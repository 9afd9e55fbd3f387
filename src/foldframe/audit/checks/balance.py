"""The balance check: every side has its share of every class."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldframe.arrays import Array, crosstab
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.assignments.sides import Sides, spread_of
from foldframe.audit.finding import MOST_EXAMPLES, Finding, Outcome, in_splits
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.errors import LimitError, counted
from foldframe.keys.classes import Classes, read_classes
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, columns_of
from foldframe.planning.balance import MOST_PARTS, Goal, count_classes, search
from foldframe.planning.linking import link
from foldframe.planning.randomness import Stream

MOST_COUNTS = 50_000_000
# The search must beat a split by this much before the split is called worse than it need be.
_CLEARLY_BETTER = 0.9
_NOISE = 1e-9


@dataclass(frozen=True)
class _Mix:
    """Sides × classes: the rows found, the rows expected, and where they differ too much."""

    sides: Sides
    class_name: Callable[[int], str]
    found: Array
    expected: Array
    is_off: Array

    @property
    def errors(self) -> Array:
        errors: Array = np.abs(self.found - self.expected) / np.maximum(self.expected, _NOISE)
        return errors

    @property
    def severity(self) -> float:
        return float((self.errors * self.is_off).max(initial=0))

    def faulty_splits(self) -> list[str]:
        return self.sides.split_names(np.asarray(self.is_off.any(axis=1)))


def check_balance(
    table: Table,
    assignments: Sequence[Assignment],
    keys: Sequence[Key],
    groups: Sequence[Key],
    tolerance: float,
) -> Outcome:
    findings, guilty = [], list[tuple[Key, SplitColumn]]()
    for assignment in assignments:
        for key in keys:
            mixes = [
                _measure(_placed(table, c, [key]), c, key, tolerance)[0] for c in assignment.columns
            ]
            finding = _judge(assignment, key, mixes)
            if finding.status == "fail":
                guilty += [(key, mix.sides.column) for mix in mixes if mix.is_off.any()]
                if groups:
                    worst = max(mixes, key=lambda mix: mix.severity).sides.column
                    finding = _allowing_for_groups(finding, table, worst, keys, groups)
            findings.append(finding)

    def rows() -> object:
        whole = table.summarise([name for key, c in guilty for name in (*c.names, *key.columns)])
        mask = np.zeros(len(whole), bool)
        for key, column in guilty:
            placed = whole.where(column.is_placed(whole.read))
            mix, classes = _measure(placed, column, key, tolerance)
            by_part = np.zeros((column.nowhere + 1, classes.size), bool)
            own = mix.sides.parts >= 0
            by_part[mix.sides.parts[own]] = mix.is_off[own]
            mask |= placed.spread(by_part[placed.read(column), classes.codes].view(np.int8)) > 0
        return table.matching(whole, mask)

    return Outcome(findings, rows if guilty else None)


def _placed(table: Table, column: SplitColumn, keys: Sequence[Key]) -> RowSummary:
    rows = table.summarise([*column.names, *columns_of(keys)])
    return rows.where(column.is_placed(rows.read)) if column.counts[-1] else rows


def _measure(
    rows: RowSummary, column: SplitColumn, key: Key, tolerance: float
) -> tuple[_Mix, Classes]:
    classes, sides = read_classes(rows, key, spread_of(column)), Sides.of(column)
    if classes.size * column.nowhere > MOST_COUNTS:
        raise LimitError(
            f"stratify={key!r} has {classes.size:,} classes and {column.name!r} has "
            f"{len(column.validating):,} folds. The limit for the two multiplied is "
            f"{MOST_COUNTS:,}."
        )
    found = sides.class_counts(rows, classes)
    expected = found.sum(axis=1, keepdims=True) * (classes.totals / classes.totals.sum())
    is_off = np.abs(found - expected) > np.maximum(1, tolerance * expected) + _NOISE
    is_off |= (found == 0) & (expected >= 2 - _NOISE)
    if column.draws is not None and column.kind != "fold":
        is_off[sides.roles != TRAIN] = False
    return _Mix(sides, classes.name, found, expected, is_off), classes


def _judge(assignment: Assignment, key: Key, mixes: Sequence[_Mix]) -> Finding:
    worst = max(mixes, key=lambda mix: mix.severity)
    counts = {"classes": worst.found.shape[1], "classes_off": int(worst.is_off.any(axis=0).sum())}
    if not worst.is_off.any():
        classes = counted(counts["classes"], "class", "classes")
        message = f"Every side has its share of the {classes} of {key!r}."
        return Finding("balance", "pass", message, assignment.name, key.label, counts=counts)

    splits = [name for mix in mixes for name in mix.faulty_splits()]
    cells = np.flatnonzero(worst.is_off)
    examples = []
    for cell in cells[np.argsort(-worst.errors.ravel()[cells], kind="stable")[:MOST_EXAMPLES]]:
        side, code = divmod(int(cell), worst.found.shape[1])
        found, expected = worst.found[side, code], worst.expected[side, code]
        rows = worst.found[side].sum()
        examples.append(
            f"{worst.class_name(code)!r} in {worst.sides.name(side)}: {counted(int(found), 'row')} "
            f"({found / rows:.1%}), against {expected:,.1f} ({expected / rows:.1%}) expected"
        )
    message = (
        f"{key!r} is out of balance: a class is up to {worst.severity:.0%} off its expected "
        f"count{in_splits(assignment, splits)}."
    )
    return Finding(
        "balance", "fail", message, assignment.name, key.label, splits, counts, None, examples
    )


def _allowing_for_groups(
    finding: Finding, table: Table, column: SplitColumn, keys: Sequence[Key], groups: Sequence[Key]
) -> Finding:
    better = _better_imbalance(_placed(table, column, [*keys, *groups]), column, keys, groups)
    if better is None:
        return replace(
            finding,
            status="warn",
            message=f"{finding.message} With whole groups, our search can do no better.",
            remedy="Use fewer folds or a finer group key. If no fold lacks a class, rebalance "
            "can even them out.",
        )
    allowed = "The groups allow better: imbalance {:.3f}, against {:.3f} now.".format(*better)
    return replace(finding, message=f"{finding.message} {allowed}")


def _better_imbalance(
    rows: RowSummary, column: SplitColumn, keys: Sequence[Key], groups: Sequence[Key]
) -> tuple[float, float] | None:
    """The search's imbalance and this column's, if the search clearly wins."""
    parts = column.validating if column.kind == "fold" else np.flatnonzero(column.counts[:-1])
    if column.kind == "fold":
        rows = rows.where(rows.read(column) < len(parts))
    linked = link([read_groups(rows, key) for key in groups])
    is_drawn = column.draws is not None and column.kind != "fold"
    if is_drawn or not 2 <= len(parts) < min(linked.size, MOST_PARTS):
        return None
    classes = [read_classes(rows, key, spread_of(column)) for key in keys]
    counts = count_classes(linked, classes, rows.weights)
    loads = np.hstack([crosstab(rows.parts(column), key, rows.weights) for key in classes])[parts]
    results = []
    for shares in _likely_shares(column, parts):
        goal = Goal(counts, shares, are_folds=column.kind == "fold")
        labels = search(goal, Stream(0, str(column.name)))
        ours, theirs = goal.imbalance(goal.loads(labels)), goal.imbalance(loads)
        if ours >= _CLEARLY_BETTER * theirs:
            return None
        results.append((ours, theirs))
    return results[0]


def _likely_shares(column: SplitColumn, parts: Array) -> list[Array]:
    """Whole groups rarely hit the shares that were asked for, so round ones are tried too."""
    if column.kind == "fold":
        return [np.ones(len(parts))]
    shares = column.counts[parts] / column.counts[parts].sum()
    guesses = [tuple(shares[1:])]
    for rounding in (round, math.floor, math.ceil):
        guesses += [tuple(rounding(share * n) / n for share in shares[1:]) for n in (20, 10)]
    held = (guess for guess in dict.fromkeys(guesses) if min(guess) > 0 and sum(guess) < 1)
    return [np.array([1 - sum(guess), *guess]) for guess in held]
