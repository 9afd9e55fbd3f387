"""Finds the rows whose key, or whose very values, are on another side too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

import narwhals as nw
import numpy as np

from foldframe.assignments.catalog import Assignment, Catalog
from foldframe.assignments.columns import TEST, TRAIN, SplitColumn
from foldframe.assignments.crossing import with_shared_ids
from foldframe.audit.finding import Fix
from foldframe.backends.key_counts import is_known, keyed_rows
from foldframe.backends.labels import Condition
from foldframe.backends.table import Query, Table, flag_alias, own_name, part_alias
from foldframe.keys.key import Key
from foldframe.keys.reader import GroupReader

NULL_AS_TEST = Fix("If those rows are a test set, say so: roles={None: 'test'}.")


@dataclass(frozen=True)
class CrossingRows:
    """A query of rows; and tests on it, each with the place of the split column that it is for."""

    query: Query
    tests: Sequence[tuple[int, nw.Expr]] = ()

    @classmethod
    def of_keys(cls, table: Table, pairs: Sequence[tuple[Key, SplitColumn]]) -> CrossingRows:
        keys, columns = (list(dict.fromkeys(each)) for each in zip(*pairs, strict=True))
        query, aliases = keyed_rows(table, [GroupReader(table, key) for key in keys], columns)
        rows = cls(query)
        for key, column in dict.fromkeys(pairs):
            own, index = aliases[keys.index(key)], columns.index(column)
            if key.is_either:
                query, flag = with_shared_ids(table, rows.query, own, index, column)
                rows = cls(query, [*rows.tests, (index, _is_placed(index, column) & nw.col(flag))])
            else:
                rows = rows.tested(own, index, column, nulls_match=False)
        return rows

    def tested(
        self, aliases: Sequence[str], index: int, column: SplitColumn, nulls_match: bool
    ) -> CrossingRows:
        """With a test of whether a row's values in `aliases` are in another part of a column."""
        part, low, high = (own_name(f"{name}{len(self.tests)}") for name in ("in", "low", "high"))
        placed = _is_placed(index, column)
        query = self.query.with_columns(nw.when(placed).then(part_alias(index)).alias(part))
        spans = {low: nw.col(part).min().over(aliases), high: nw.col(part).max().over(aliases)}
        test = placed & is_known(aliases, nulls_match) & (nw.col(low) < nw.col(high))
        return CrossingRows(query.with_columns(**spans), [*self.tests, (index, test)])

    def filtered(self) -> Query:
        return self.query.filter(nw.any_horizontal([t for _, t in self.tests], ignore_nulls=True))

    def flagged(self, side: int) -> Query:
        """For each split column, a flag on those of the rows that are on this side."""
        by_column: dict[int, list[nw.Expr]] = {}
        for index, test in self.tests:
            by_column.setdefault(index, []).append(test & (nw.col(part_alias(index)) == side))
        return self.query.with_columns(
            **{flag_alias(i): nw.any_horizontal(t, ignore_nulls=True) for i, t in by_column.items()}
        )


def _is_placed(index: int, column: SplitColumn) -> nw.Expr:
    return nw.col(part_alias(index)) != column.nowhere


def with_nulls_as_test(catalog: Catalog, assignment: Assignment) -> Iterator[SplitColumn]:
    """Folds as training rows, against their nulls, if no hold-out explains those nulls."""
    column = assignment.columns[0]
    if column.kind != "fold" or assignment.is_inner or column.holdout or not column.counts[-1]:
        return
    holdouts = catalog.holdouts()
    if not holdouts or catalog.table.count([_trains_but_has_no_fold(column, holdouts)])[0]:
        yield column.regrouped(np.append(np.full(column.nowhere, TRAIN), TEST), "holdout")


def _trains_but_has_no_fold(column: SplitColumn, holdouts: Sequence[SplitColumn]) -> Condition:
    return lambda read: reduce(and_, [read(h) == TRAIN for h in holdouts], ~column.is_placed(read))
