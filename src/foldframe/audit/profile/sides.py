"""How some columns differ between the sides of one split column, so as to hide what crosses."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.assignments.columns import SplitColumn
from foldframe.audit.profile.heads import Heads
from foldframe.backends.saved_text import without_null_words
from foldframe.backends.table import part_alias, value_alias
from foldframe.keys.group_text import group_text

# Marks that one file may have around a label, and another not.
SPELLING_MARKS = r"""[\s_'"]+|[.,;:!]+$|\b-\b"""
# A side with fewer rows may have one value throughout by chance.
_LEAST_CONSTANT = 5
_GLANCE, _MOST_LABELS, _MOST_RENAMED = 32, 50, 10


@dataclass(frozen=True)
class SideProfile:
    """What the first rows suggest is confirmed on the whole table."""

    heads: Heads
    column: SplitColumn
    names: Sequence[Hashable]

    @cached_property
    def _unclear(self) -> dict[Hashable, Sequence[pl.Series]]:
        return {name: self.heads[name] for name in self.heads.unclear(self.names)}

    @property
    def texts(self) -> list[Hashable]:
        return [name for name, sides in self._unclear.items() if sides[0].dtype == pl.String]

    @cached_property
    def empty(self) -> dict[Hashable, list[int]]:
        """The columns that have no value on some side, and those sides."""
        nulls = {n: None for n, sides in self._unclear.items() if any(not s.count() for s in sides)}
        found = (
            (name, self.column.sides_without(self.column.counts - rows))
            for name, rows in self._rows_with(nulls).items()
        )
        return {name: parts for name, parts in found if parts}

    @cached_property
    def markers(self) -> list[Hashable]:
        """The columns with one value throughout a side, which no other side has."""
        marks = {}
        for name, sides in self._unclear.items() if self.column.kind != "fold" else ():
            constant = [s for s in sides if not s.dtype.is_nested() and _is_constant(s)]
            is_telling = len(constant) == len(sides) and sum(map(len, sides)) > len(sides)
            if constant := [s for s in constant if is_telling or len(s) >= _LEAST_CONSTANT]:
                marks[name] = constant[-1][0]
        sizes = self.column.counts[self.column.sides]
        found = ((name, rows[self.column.sides]) for name, rows in self._rows_with(marks).items())
        return [name for name, rows in found if (rows == sizes).any() and (rows == 0).any()]

    @cached_property
    def relabelled(self) -> dict[Hashable, bool]:
        """Columns of a few labels, of which two sides share none; and if only marks part them."""
        found, table, most = {}, self.heads.table, 8 * _MOST_LABELS
        for name in self.texts if self.column.kind == "holdout" else ():
            if _with_other_labels(self.heads[name]) is None:
                continue
            part, value = part_alias(0), value_alias(0)
            cells = table.aggregate(table.query([name], [self.column]), [part, value])
            labels = table.fetch(cells.head(most))
            by_side = [labels.filter(pl.col(part) == side)[value] for side in self.column.sides]
            if len(labels) < most and (pair := _with_other_labels(by_side)):
                one, other = (set(each.str.replace_all(SPELLING_MARKS, "")) for each in pair)
                is_respelt = 2 * len(one & other) > min(len(one), len(other))
                if is_respelt or 1 < len(one) == len(other) <= _MOST_RENAMED:
                    found[name] = is_respelt
        return found

    def _rows_with(self, values: dict[Hashable, Any]) -> dict[Hashable, Array]:
        """For each column, the rows of each part that have this value."""
        if not values:
            return {}
        columns = (nw.col(value_alias(index)) for index in range(len(values)))
        tests = (
            column.is_null() if value is None else column == nw.lit(value)
            for column, value in zip(columns, values.values(), strict=True)
        )
        flags = {f"n{index}": test.cast(nw.Int64) for index, test in enumerate(tests)}
        table = self.heads.table
        query = table.query(list(values), [self.column]).select(part=part_alias(0), **flags)
        sums = table.fetch(query.group_by("part").agg(nw.col(*flags).sum()))
        parts, *totals = sums.select("part", *flags)
        return {
            name: np.bincount(parts, rows.fill_null(0).cast(pl.Int64), len(self.column.counts))
            for name, rows in zip(values, totals, strict=True)
        }


def _is_constant(sample: pl.Series) -> bool:
    return sample[0] is not None and sample[0] == sample[-1] and sample.n_unique() == 1


def _with_other_labels(sides: Sequence[pl.Series]) -> tuple[pl.Series, pl.Series] | None:
    if set.intersection(*(set(side.head(_GLANCE).to_list()) for side in sides)) - {None}:
        return None
    distinct = [side.drop_nulls().unique() for side in sides]
    if max(map(len, distinct)) > _MOST_LABELS or set.intersection(*map(set, distinct)):
        return None
    first, *others = (without_null_words(group_text(each)).drop_nulls() for each in distinct)
    apart = (other for other in others if len(other) and set(first).isdisjoint(other))
    return next(((first, other) for other in apart if len(first)), None)
