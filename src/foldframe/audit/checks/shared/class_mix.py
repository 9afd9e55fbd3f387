"""One column's sides by class: what was found, what was expected, and how likely that is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldframe.arrays import Array, count, each, single
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.assignments.counting import Counting
from foldframe.assignments.sides import Sides, spread_of
from foldframe.audit.finding import Finding, Fix
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.errors import LimitError, brief, counted
from foldframe.keys.classes import Classes, read_classes
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key
from foldframe.planning.balance.goal import dense
from foldframe.planning.chance import chance_among_groups, chance_among_rows
from foldframe.planning.linking import link

MOST_COUNTS = 50_000_000
_NOISE = 1e-9
_PLAIN = Counting()
# If any count is beyond chance, it is among those that are furthest off.
_MOST_TESTED = 20


@dataclass(frozen=True)
class ClassMix:
    """`found` and `expected` are sides × classes, and `is_off` is where they differ too much.

    With weights, they count rows of the mean weight.
    """

    key: Key
    sides: Sides
    classes: Classes
    found: Array
    expected: Array
    is_off: Array
    side_rows: Array
    rows: RowSummary
    counting: Counting

    @classmethod
    def of(
        cls,
        table: Table,
        column: SplitColumn,
        key: Key,
        tolerance: float = 1,
        counting: Counting = _PLAIN,
    ) -> ClassMix:
        return cls.among(counting.rows(table, column, [key]), column, key, tolerance, counting)

    @classmethod
    def among(
        cls, rows: RowSummary, column: SplitColumn, key: Key, tolerance: float, counting: Counting
    ) -> ClassMix:
        classes, sides = read_classes(rows, key, spread_of(column)), Sides.of(column)
        if classes.size * column.nowhere > MOST_COUNTS:
            raise LimitError(
                f"stratify={key!r} has {classes.size:,} classes and {column.name!r} has "
                f"{len(column.validating):,} folds. The limit for the two multiplied is "
                f"{MOST_COUNTS:,}."
            )
        weighed, totals = counting.weighed(rows), classes.totals
        found, side_rows = sides.class_counts(weighed, classes)
        if weighed is not rows:
            mean = weighed.total / rows.total
            totals = dense(classes.totals_by(single(len(rows)), weighed.weights))[0] / mean
            found, side_rows = found / mean, side_rows / mean
        expected = side_rows[:, None] * (totals / rows.total)
        is_off = np.abs(found - expected) > np.maximum(1, tolerance * expected) + _NOISE
        is_off |= (found == 0) & (expected >= 2 - _NOISE)
        if column.draws is not None and column.kind != "fold":
            is_off[sides.roles != TRAIN] = False
        return cls(key, sides, classes, found, expected, is_off, side_rows, rows, counting)

    @property
    def column(self) -> SplitColumn:
        return self.sides.column

    @cached_property
    def errors(self) -> Array:
        errors: Array = np.abs(self.found - self.expected) / np.maximum(self.expected, _NOISE)
        return errors

    @cached_property
    def severity(self) -> float:
        return float(self.errors[self.is_off].max()) if self.is_off.any() else 0.0

    @property
    def surprise(self) -> float:
        """Roughly how many standard deviations the worst count is off."""
        return float((self.errors * np.sqrt(self.expected))[self.is_off].max(initial=0))

    def faulty_splits(self) -> list[str]:
        return self.sides.split_names(np.asarray(self.is_off.any(axis=1)))

    @cached_property
    def _labelled(self) -> Array:
        missing = self.classes.is_missing
        return np.ones(self.classes.size, bool) if missing is None else ~missing

    @property
    def n_labels(self) -> int:
        return int(self._labelled.sum())

    def unlabelled_parts(self) -> list[int]:
        """The sides on which every label is missing."""
        if self.classes.is_missing is None:
            return []
        own = self.sides.parts >= 0
        known = np.ones(len(self.column.counts))
        lacking = self.found[own][:, ~self._labelled].sum(axis=1)
        known[self.sides.parts[own]] = self.side_rows[own] - lacking > _NOISE
        return self.column.sides_without(known)

    def untrained(self) -> Array:
        """The classes that validate in some split, and do not train in it."""
        trains = self.sides.roles == TRAIN
        if not trains.any():
            return np.zeros(0, np.intp)
        unseen = (self.found[trains] == 0) & (self.found[~trains] > 0)
        return np.flatnonzero(unseen.any(axis=0) & self._labelled)

    @property
    def comparisons(self) -> int:
        """A side's opposite, and the second of two classes, only repeat a count."""
        sides = (
            len(self.found) // 2
            if self.column.kind == "fold" or len(self.found) == 2
            else len(self.found)
        )
        return sides * (
            1 if self.classes.size == 2 and self.classes.tags is None else self.classes.size
        )

    def least_chance(self, table: Table, groups: Sequence[Key]) -> float:
        """How often a plain random split, of groups if any, gives the least likely count."""
        totals, side_rows = self.classes.totals, self.side_rows
        total, excess = self.rows.total, self.found - self.expected
        shares = np.clip(side_rows / total, _NOISE, 1 - _NOISE)
        if self.column.draws is not None:
            # Draws with replacement vary as much as those from a far larger table.
            totals, total, shares = totals * 1000, total * 1000, np.full(len(shares), 0.5)
        side, code = np.nonzero(self.is_off)
        variances = self.expected[side, code] * (1 - shares[side]) * (1 - totals[code] / total)
        order = np.argsort(-np.abs(excess[side, code]) / np.sqrt(variances + 1), kind="stable")
        side, code = side[order[:_MOST_TESTED]], code[order[:_MOST_TESTED]]
        if not groups and self.counting.weight is None:
            return float(
                chance_among_rows(
                    self.found[side, code], side_rows[side], totals[code], total
                ).min()
            )
        rows = self.counting.rows(table, self.column, [self.key, *groups])
        classes, weighed = (
            read_classes(rows, self.key, spread_of(self.column)),
            self.counting.weighed(rows),
        )
        linked = link([read_groups(rows, key) for key in groups]) if groups else each(len(rows))
        # Without groups, a row of an engine's summary stands for so many that were drawn apart.
        copies = 1 if groups or rows.weights is None else rows.weights
        weights, mean = (
            1 if weighed.weights is None else weighed.weights,
            weighed.total / rows.total,
        )
        sizes = weighed.count(linked) / copies / mean
        in_class = {
            c: count(linked.codes, linked.size, classes.rows_in(int(c)) * weights) / copies / mean
            for c in set(code)
        }
        # A group's number of draws has variance 1: twice the deviation of being in or out by half.
        scale = 1 if self.column.draws is None else 0.5
        return min(
            chance_among_groups(excess[s, c] * scale, shares[s], in_class[c], sizes, copies)
            for s, c in zip(side, code, strict=True)
        )


def untrained_finding(
    check: str, assignment: Assignment, mixes: Sequence[ClassMix], noun: str = "class"
) -> Finding | None:
    """A warning that names the classes which validate but never train, if there are any."""
    codes = [mix.untrained() for mix in mixes]
    names = list(
        dict.fromkeys(
            mix.classes.name(c) for mix, own in zip(mixes, codes, strict=True) for c in own[:100]
        )
    )
    if not names:
        return None
    column, n = mixes[0].key.label, max(len(names), *map(len, codes))
    verbs = "validates but never trains" if n == 1 else "validate but never train"
    where = " in some split" if assignment.n_splits > 1 else ""
    return Finding(
        check,
        "warn",
        f"{counted(n, noun, 'classes' if noun == 'class' else None)} of {column!r} {verbs}{where}.",
        assignment.name,
        column,
        counts={"classes": n},
        values=[*map(brief, names[:10]), *(["…"] if len(names) > 10 else [])],
        fixes=[
            Fix("No model has met them there. Look for another spelling, or merge the rare ones.")
        ],
    )
