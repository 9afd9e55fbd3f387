"""What the checks for shared keys and for copied rows have in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

import narwhals as nw
import numpy as np

from foldframe.assignments.catalog import Assignment, Catalog
from foldframe.assignments.columns import TEST, TRAIN, SplitColumn
from foldframe.backends.key_counts import is_known
from foldframe.backends.table import Query, flag_alias, own_name, part_alias

# A query's columns for a key, and an assignment column with its place in that query.
Suspect = tuple[Sequence[str], int, SplitColumn]

NULL_AS_TEST = "If those rows are a test set, say so: roles={None: 'test'}."


def with_crossings(
    query: Query, suspects: Sequence[Suspect], nulls_match: bool
) -> tuple[Query, list[nw.Expr]]:
    """The query, and for each suspect a test of whether a row's key is on another side too."""
    spans, tests = {}, []
    for number, (aliases, index, column) in enumerate(suspects):
        placed = nw.col(part_alias(index)) != column.nowhere
        part, low, high = (own_name(f"{purpose}{number}") for purpose in ("in", "low", "high"))
        query = query.with_columns(nw.when(placed).then(part_alias(index)).alias(part))
        spans[low], spans[high] = nw.col(part).min().over(aliases), nw.col(part).max().over(aliases)
        tests.append(placed & is_known(aliases, nulls_match) & (nw.col(low) < nw.col(high)))
    return query.with_columns(**spans), tests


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
