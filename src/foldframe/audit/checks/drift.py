"""The drift check: which columns are distributed differently from side to side."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, crosstab, rank
from foldframe.assignments.catalog import Assignment, columns_in
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.assignments.sides import Sides
from foldframe.audit.finding import Finding, Outcome, in_splits
from foldframe.backends.key_counts import count_by_part
from foldframe.backends.table import Query, Table, part_alias, value_alias

# A warning needs a difference this large, that chance gives this rarely in the whole report.
LEAST_EFFECT = 0.05
FALSE_ALARM_RATE = 0.001
_LEVELS = 30
_QUANTILES = 100
_MISSING = 1 << 30


def check_drift(
    table: Table, assignments: Sequence[Assignment], names: Sequence[Hashable]
) -> Outcome:
    columns = columns_in(assignments)
    comparisons = len(names) * sum(2 * assignment.n_splits for assignment in assignments)
    findings = []
    for name in names:
        if table.is_nested(name):
            message = f"{name!r} holds lists or records, whose distribution is not compared."
            findings += [
                Finding("drift", "skipped", message, a.name, str(name)) for a in assignments
            ]
            continue
        query, is_ordered = _bucketed(table, table.query([name], columns))
        if len(columns) > 1:
            query = table.keep(query.select("bucket", *map(part_alias, range(len(columns)))))
        drifts = {
            column: _compare(table, query, index, column, is_ordered, comparisons)
            for index, column in enumerate(columns)
        }
        findings += [
            _judge(a, name, is_ordered, [drifts[c] for c in a.columns]) for a in assignments
        ]
    findings.sort(key=lambda finding: (finding.status != "warn", -(finding.effect or 0)))
    return Outcome(findings)


def _bucketed(table: Table, query: Query) -> tuple[Query, bool]:
    """Add a `bucket` with few values, inside the engine; and say whether their order matters."""
    value, dtype = nw.col(value_alias(0)), query.collect_schema()[value_alias(0)]
    if not (dtype.is_numeric() or dtype == nw.Boolean):
        value = value if dtype in (nw.String, nw.Binary) else value.cast(nw.String)
        counts = table.aggregate(query.select(level=value).drop_nulls(), ["level"])
        top = table.fetch(counts.top_k(_LEVELS, by=["rows", "level"]))["level"].sort().to_list()
        bucket = value.replace_strict(top, range(len(top)), default=_LEVELS) if top else nw.lit(0)
        return query.with_columns(
            bucket=nw.when(value.is_null()).then(_MISSING).otherwise(bucket)
        ), False

    query = query.with_columns(x=value.cast(nw.Float64).clip(-1e300, 1e300))
    x = nw.col("x")
    finite = query.filter(x.abs() < 1e300).select(low=x.min(), high=x.max())
    low, high = (bound or 0.0 for bound in table.fetch(finite).row(0))
    # Both terms rise with x. The first resolves values far from zero, the second skewed ones.
    even = (x.clip(low, high) - low) * (1024 / ((high - low) or 1))
    root = (x.abs() * (1 / max(abs(low), abs(high), 1e-300))).clip(0.0, 2.0).sqrt().sqrt().sqrt()
    skewed = root * nw.when(x < 0).then(-2048.0).otherwise(2048.0)
    bucket = (even + skewed).floor().cast(nw.Int32)
    return query.with_columns(
        bucket=nw.when(value.is_null()).then(_MISSING).otherwise(bucket)
    ), True


def _compare(
    table: Table, query: Query, index: int, column: SplitColumn, is_ordered: bool, comparisons: int
) -> tuple[float, list[str]]:
    """The largest effect in a column's splits, and the splits in which chance cannot explain it."""
    counts = table.fetch(count_by_part(table, query, ["bucket"], index, column)).cast(pl.Int64)
    sides = Sides.of(column)
    judged = sides.roles != TRAIN
    if counts.is_empty() or judged.all() or not judged.any():
        return 0.0, []
    rows, buckets = counts["rows"].to_numpy(), rank(counts["bucket"].to_numpy())
    if buckets.size > _QUANTILES:
        totals = np.bincount(buckets.codes, rows)
        quantile = ((np.cumsum(totals) - totals) * _QUANTILES // totals.sum()).astype(np.intp)
        quantile[-1] = _QUANTILES
        buckets = Coded(quantile[buckets.codes], _QUANTILES + 1)
    found = sides.totals(
        crosstab(Coded(counts["part"].to_numpy(), column.nowhere + 1), buckets, rows)
    )
    train, later = found[~judged], found[judged]
    n, m = np.maximum(train.sum(axis=1), 1), later.sum(axis=1)
    gaps: Array = train / n[:, None] - later / m[:, None]

    # Kolmogorov–Smirnov for ordered values; total variation, the largest gap over any set of
    # levels, for the rest. Hoeffding's bound holds for both at any sample size.
    effects = (
        np.abs(gaps.cumsum(axis=1)).max(axis=1) if is_ordered else np.abs(gaps).sum(axis=1) / 2
    )
    surprise = math.log(comparisons / FALSE_ALARM_RATE) + math.log(2) * (
        1 if is_ordered else buckets.size
    )
    is_real = (effects > np.sqrt(surprise / 2 * (1 / n + 1 / m))) & (effects >= LEAST_EFFECT)
    chosen = np.zeros(len(judged), bool)
    chosen[judged] = is_real
    return float(effects[is_real].max() if is_real.any() else effects.max()), sides.split_names(
        chosen
    )


def _judge(
    assignment: Assignment,
    name: Hashable,
    is_ordered: bool,
    drifts: Sequence[tuple[float, list[str]]],
) -> Finding:
    splits = [split for _, names in drifts for split in names]
    effect = round(max(size for size, names in drifts if names or not splits), 4)
    size = f"{'Kolmogorov–Smirnov' if is_ordered else 'total variation'} distance {effect:.2f}"
    if not splits:
        message = f"{name!r} differs no more than chance allows, or only slightly ({size})."
        return Finding("drift", "pass", message, assignment.name, str(name), effect=effect)
    return Finding(
        "drift",
        "warn",
        f"{name!r} is distributed differently from the training side ({size})"
        f"{in_splits(assignment, splits)}.",
        assignment.name,
        str(name),
        splits,
        effect=effect,
        remedy="Splits by time or group often drift, as real use will. If this one should not, "
        "stratify by the column, or look at how the sides were collected.",
    )
