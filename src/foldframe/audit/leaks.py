"""What the checks for shared keys and for copied rows have in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

import narwhals as nw
import numpy as np

from foldframe.assignments.catalog import Assignment, Catalog
from foldframe.assignments.columns import TEST, TRAIN, SplitColumn
from foldframe.assignments.crossing import with_shared_ids
from foldframe.backends.key_counts import is_known, keyed_rows
from foldframe.backends.table import Query, Table, flag_alias, own_name, part_alias
from foldframe.keys.key import Key
from foldframe.keys.reader import GroupReader

# A query's columns for a key, and an assignment column with its place in that query. In
# place of the first, a single name is of a column that already says whether the row's key crosses.
Suspect = tuple[Sequence[str] | str, int, SplitColumn]

NULL_AS_TEST = "If those rows are a test set, say so: roles={None: 'test'}."


def key_suspects(
    table: Table, pairs: Sequence[tuple[Key, SplitColumn]]
) -> tuple[Query, list[Suspect]]:
    """A query of every row, and a suspect for each key that may cross in a column."""
    keys, columns = (list(dict.fromkeys(each)) for each in zip(*pairs, strict=True))
    query, aliases = keyed_rows(table, [GroupReader(table, key) for key in keys], columns)
    suspects = list[Suspect]()
    for key, column in dict.fromkeys(pairs):
        own: Sequence[str] = aliases[keys.index(key)]
        if key.is_either:
            query, own = with_shared_ids(table, query, own, columns.index(column), column)
        suspects.append((own, columns.index(column), column))
    return query, suspects


def with_crossings(
    query: Query, suspects: Sequence[Suspect], nulls_match: bool
) -> tuple[Query, list[nw.Expr]]:
    """The query, and for each suspect a test of whether a row's key is on another side too."""
    spans, tests = {}, []
    for number, (aliases, index, column) in enumerate(suspects):
        placed = nw.col(part_alias(index)) != column.nowhere
        if isinstance(aliases, str):
            tests.append(placed & nw.col(aliases))
            continue
        part, low, high = (own_name(f"{purpose}{number}") for purpose in ("in", "low", "high"))
        query = query.with_columns(nw.when(placed).then(part_alias(index)).alias(part))
        spans[low], spans[high] = nw.col(part).min().over(aliases), nw.col(part).max().over(aliases)
        tests.append(placed & is_known(aliases, nulls_match) & (nw.col(low) < nw.col(high)))
    return query.with_columns(**spans) if spans else query, tests


def crossing_rows(query: Query, suspects: Sequence[Suspect], nulls_match: bool) -> Query:
    query, tests = with_crossings(query, suspects, nulls_match)
    return query.filter(nw.any_horizontal(tests, ignore_nulls=True))


def flag_crossings(
    query: Query, suspects: Sequence[Suspect], nulls_match: bool, side: int
) -> Query:
    """For each assignment column, a flag on the rows of one side whose key crosses."""
    query, tests = with_crossings(query, suspects, nulls_match)
    by_column: dict[int, list[nw.Expr]] = {}
    for (_, index, _), test in zip(suspects, tests, strict=True):
        by_column.setdefault(index, []).append(test & (nw.col(part_alias(index)) == side))
    flags = {flag_alias(i): nw.any_horizontal(t, ignore_nulls=True) for i, t in by_column.items()}
    return query.with_columns(**flags)


def with_nulls_as_test(catalog: Catalog, assignment: Assignment) -> Iterator[SplitColumn]:
    """Folds as training rows, against their nulls, if no hold-out explains those nulls."""
    column = assignment.columns[0]
    if column.kind != "fold" or assignment.is_inner or column.holdout or not column.counts[-1]:
        return
    holdouts = catalog.holdouts()
    if (
        holdouts
        and not catalog.table.count(
            [
                lambda read: reduce(
                    and_, [~column.is_placed(read), *(read(h) == TRAIN for h in holdouts)]
                )
            ]
        )[0]
    ):
        return
    yield column.regrouped(np.append(np.full(column.nowhere, TRAIN), TEST), "holdout")
