"""Finds what is on two sides of a split. Group keys and duplicate rows are judged alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.audit.finding import MOST_EXAMPLES
from foldframe.frames.columns import Column
from foldframe.frames.table import Table, View, part_alias

_TOTALS = ("keys", "first", "shared", "first_shared", "shared_rows")


@dataclass(frozen=True)
class Crossing:
    """One column's keys, counted by part. A shared key is in another part too."""

    column: Column
    counts: View
    aliases: Sequence[str]
    keys_by_part: Array
    shared_by_part: Array
    keys: int
    shared: int
    shared_rows: int
    missing_rows: int

    @classmethod
    def measure(
        cls, table: Table, column: Column, counts: View, aliases: Sequence[str], nulls_match: bool
    ) -> Crossing:
        """`counts` has a row for each key and `part` that occur together."""
        part = nw.col("part")
        known = _is_known(aliases, nulls_match)
        spans = counts.with_columns(low=part.min().over(aliases), high=part.max().over(aliases))
        shared, first = known & (nw.col("low") < nw.col("high")), known & (part == nw.col("low"))
        flags = {"keys": known, "first": first, "shared": shared, "first_shared": shared & first}
        weighed = spans.select(
            "part",
            **{name: flag.cast(nw.Int64) for name, flag in flags.items()},
            shared_rows=shared.cast(nw.Int64) * nw.col("rows"),
            missing=(~known).cast(nw.Int64) * nw.col("rows"),
        )
        totals = table.fetch(weighed.group_by("part").agg(nw.col(*_TOTALS, "missing").sum()))
        totals = totals.cast(pl.Int64)
        by_part = np.zeros((2, column.nowhere + 1), np.int64)
        by_part[:, totals["part"].to_numpy()] = totals.select("keys", "shared").to_numpy().T
        sums = totals.select("first", "first_shared", "shared_rows", "missing").sum().row(0)
        return cls(column, counts, aliases, by_part[0], by_part[1], *sums)

    def faulty_splits(self) -> list[str]:
        if not self.shared:
            return []
        parts = self.column.validating
        return self.column.split_names(parts[self.shared_by_part[parts] > 0])

    def worst(self, table: Table, nulls_match: bool) -> tuple[pl.DataFrame, list[str]]:
        """The shared keys with the most rows, and where each one is."""
        part = nw.col("part")
        known = self.counts.filter(_is_known(self.aliases, nulls_match))
        spans = known.group_by(*self.aliases).agg(
            nw.col("rows").sum(),
            part.min().alias("low"),
            part.max().alias("high"),
            nw.len().alias("parts"),
        )
        order = {"by": ["rows", *self.aliases], "reverse": [False] + [True] * len(self.aliases)}
        top = table.fetch(spans.filter(nw.col("parts") > 1).top_k(MOST_EXAMPLES, **order))  # type: ignore[arg-type]
        top = top.sort(order["by"], descending=[not up for up in order["reverse"]])
        places = []
        for rows, low, high, parts in top.select("rows", "low", "high", "parts").iter_rows():
            where = f"{self.column.part_name(low)} and {self.column.part_name(high)}"
            if parts > 2:
                where = f"{parts} {'folds' if self.column.kind == 'fold' else 'sides'}"
            places.append(f"{int(rows):,} rows, in {where}")
        return top.select(self.aliases), places


def crossing_rows(
    table: Table,
    view: View,
    suspects: Sequence[tuple[Sequence[str], int, Column]],
    nulls_match: bool,
) -> object:
    """The rows whose key is on two sides. A suspect is a key's columns, a part alias's index and
    the assignment column behind it."""
    spans, tests = {}, []
    for number, (aliases, index, column) in enumerate(suspects):
        placed = nw.col(part_alias(index)) != column.nowhere
        view = view.with_columns(nw.when(placed).then(part_alias(index)).alias(f"in{number}"))
        spans[f"low{number}"] = nw.col(f"in{number}").min().over(aliases)
        spans[f"high{number}"] = nw.col(f"in{number}").max().over(aliases)
        crosses = nw.col(f"low{number}") < nw.col(f"high{number}")
        tests.append(placed & _is_known(aliases, nulls_match) & crosses)
    guilty = view.with_columns(**spans).filter(nw.any_horizontal(tests, ignore_nulls=True))
    return table.restore(guilty)


def _is_known(aliases: Sequence[str], nulls_match: bool) -> nw.Expr:
    if nulls_match:
        return nw.col(aliases[0]).is_null() | nw.lit(True)
    return ~nw.any_horizontal((nw.col(alias).is_null() for alias in aliases), ignore_nulls=True)
