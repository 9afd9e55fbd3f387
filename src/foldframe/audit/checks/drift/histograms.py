"""Puts a column's values into a few buckets inside the engine, for comparing distributions."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import polars as pl

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.profile.column import ColumnProfile
from foldframe.audit.profile.text import QUANTITIES, read_quantities
from foldframe.backends.table import Query, Table, part_alias, value_alias

_LEVELS = 30
# Up to this many rows, each value is a bucket of its own.
_EXACT_ROWS = 20_000
# Beyond, a bucket with over `_HEAVY` of the rows is cut into `_CELLS`, up to `_DEPTH` times.
_CELLS, _HEAVY, _DEPTH = 1_024, 0.01, 5
_HUGE = 1e300


def histograms(
    table: Table, profile: ColumnProfile, columns: Sequence[SplitColumn]
) -> tuple[list[pl.DataFrame], list[Any] | None]:
    """For each column, the `rows` by `bucket` and `part`; and each bucket's level, unless in order.

    A missing value's bucket is null.
    """
    query, value = table.query([profile.name], columns), nw.col(value_alias(0))
    dtype, first = query.collect_schema()[value_alias(0)], None
    levels = None
    if not (dtype.is_numeric() or dtype == nw.Boolean):
        query, levels = _of_text(
            table,
            profile,
            query,
            value if dtype in (nw.String, nw.Binary) else value.cast(nw.String),
        )
    if levels is None:
        query = query.with_columns(
            x=nw.col("x" if "x" in query.collect_schema() else value_alias(0)).cast(nw.Float64)
        )
        query = query.with_columns(bucket=nw.col("x") + 0.0)
        if columns[0].counts.sum() > _EXACT_ROWS:
            query, first = _of_numbers(table, query.with_columns(nw.col("x").clip(-_HUGE, _HUGE)))
    if len(columns) > 1:
        query = table.keep(query.select("bucket", *map(part_alias, range(len(columns)))))
    rest = [_count(table, query, index) for index in range(first is not None, len(columns))]
    return ([] if first is None else [first]) + rest, levels


def _count(table: Table, query: Query, index: int, extremes: Sequence[str] = ()) -> pl.DataFrame:
    chosen = query.select("bucket", *extremes, part=part_alias(index))
    return table.fetch(table.aggregate(chosen, ["bucket", "part"], extremes))


def _of_text(
    table: Table, profile: ColumnProfile, query: Query, value: nw.Expr
) -> tuple[Query, list[Any] | None]:
    """A `bucket` for each common level; or `x`, where the text is all numbers or times."""
    query = query.with_columns(level=value)
    counts = table.keep(table.aggregate(query.select("level").drop_nulls(), ["level"]))
    top = table.fetch(counts.top_k(_LEVELS + 1, by=["rows", "level"]))
    # A few numbers are levels, unless one has two spellings, as 4 and 4.000.
    numbers = read_quantities(top["level"], profile.meaning)
    is_respelt = numbers is not None and numbers.drop_nulls().is_duplicated().any()
    if is_respelt or (len(top) > _LEVELS and profile.meaning in QUANTITIES):
        levels = table.fetch_summary(counts.select("level"), "values of a text column")["level"]
        if (quantities := read_quantities(levels, profile.meaning)) is not None:
            plan = pl.DataFrame({"level": levels, "x": quantities.to_physical().cast(pl.Float64)})
            return table.look_up(query, plan, ["level"]), None
    common = top.top_k(_LEVELS, by=["rows", "level"])["level"].sort().to_list()
    places = {level: place for place, level in enumerate(common)}
    bucket = table.mapped(value, places, _LEVELS) if common else nw.lit(0)
    return query.with_columns(bucket=nw.when(~value.is_null()).then(bucket)), common


def _of_numbers(table: Table, query: Query) -> tuple[Query, pl.DataFrame]:
    """Buckets that each hold one value or few rows, so that no outlier can crowd the rest."""
    x, bucket = nw.col("x"), nw.col("bucket")
    finite = query.filter(x.abs() < _HUGE).select(low=x.min(), high=x.max())
    low, high = (bound or 0.0 for bound in table.fetch(finite).row(0))
    # Both terms rise with x. The first resolves values far from zero, the second skewed ones.
    even = (x.clip(low, high) - low) * (_CELLS / ((high - low) or 1))
    root = (x.abs() * (1 / max(abs(low), abs(high), 1e-300))).clip(0.0, 2.0).sqrt().sqrt().sqrt()
    skewed = root * nw.when(x < 0).then(-float(_CELLS)).otherwise(float(_CELLS))
    query = query.with_columns(bucket=(even + skewed).floor().cast(nw.Int32))
    for _ in range(_DEPTH):
        found = _count(table, query, 0, ["x"])
        counts, rows = found.drop("x", "x_max"), pl.col("rows")
        ends = (
            found.drop_nulls()
            .group_by("bucket")
            .agg(rows.sum(), pl.col("x").min(), pl.col("x_max").max())
            .filter(rows > _HEAVY * rows.sum(), pl.col("x_max") - pl.col("x") > 1e-300)
        )
        if ends.is_empty():
            return query, counts
        start, scale = (
            table.mapped(bucket, dict(ends.select("bucket", each).iter_rows()), 0.0)
            for each in (pl.col("x"), _CELLS / (pl.col("x_max") - pl.col("x")))
        )
        query = query.with_columns(
            bucket=bucket.cast(nw.Int64) * (_CELLS + 1)
            + ((x - start) * scale).floor().cast(nw.Int64)
        )
    return query, _count(table, query, 0)
