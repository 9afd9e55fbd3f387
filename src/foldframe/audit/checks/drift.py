"""The drift check: which columns are distributed differently from side to side."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, crosstab
from foldframe.assignments.catalog import Assignment, columns_in
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.sides import Sides
from foldframe.audit.buckets import count_buckets
from foldframe.audit.column_traits import Traits
from foldframe.audit.finding import Finding, Outcome, in_splits
from foldframe.audit.request import Request

# A warning needs a difference this large, that chance gives this rarely in the whole report.
LEAST_EFFECT = 0.05
FALSE_ALARM_RATE = 0.001
# With many splits, ordered buckets are merged into quantiles so that the table stays this small.
_MOST_CELLS, _LEAST_QUANTILES = 1_000_000, 100


def run(request: Request) -> Outcome:
    table, assignments, names = request.table, request.comparable, request.drift.names
    columns = columns_in(assignments)
    if request.drift.chosen and columns:
        ids = Traits(table, names, columns[0]).row_ids
        names = [name for name in names if name not in ids] or names
    comparisons = len(names) * sum(2 * assignment.n_splits for assignment in assignments)
    findings = []
    for name in names if columns else ():
        why = "holds lists or records, whose distribution is not compared"
        if not table.is_nested(name):
            counts, is_ordered = count_buckets(table, name, columns)
            why = "has no values" * (counts[0]["bucket"].count() == 0)
        if why:
            findings += [
                Finding("drift", "skipped", f"{name!r} {why}.", a.name, str(name))
                for a in assignments
            ]
            continue
        drifts = {
            column: _compare(each, column, is_ordered, comparisons)
            for each, column in zip(counts, columns, strict=True)
        }
        findings += [
            _judge(a, name, is_ordered, [drifts[c] for c in a.columns]) for a in assignments
        ]
    findings.sort(key=lambda finding: (finding.status != "warn", -(finding.effect or 0)))
    return Outcome(findings)


def _compare(
    counts: pl.DataFrame, column: SplitColumn, is_ordered: bool, comparisons: int
) -> tuple[float, list[str]]:
    """The largest effect in a column's splits, and the splits in which chance cannot explain it."""
    counts, sides = counts.filter(pl.col("part") != column.nowhere), Sides.of(column)
    # Without training rows, test is compared with valid.
    judged = sides.roles != sides.roles.min()
    known = counts["bucket"].rank("dense").cast(pl.Int64)
    ranks = known.fill_null(known.drop_nulls().n_unique() + 1).to_numpy() - 1
    rows, buckets = counts["rows"].cast(pl.Int64).to_numpy(), Coded(ranks, int(ranks.max()) + 1)
    most = max(_LEAST_QUANTILES, _MOST_CELLS // len(column.counts))
    if buckets.size > most:
        totals = np.bincount(buckets.codes, rows)
        quantile = ((np.cumsum(totals) - totals) * most // totals.sum()).astype(np.intp)
        quantile[-1] = most
        buckets = Coded(quantile[buckets.codes], most + 1)
    parts = Coded(counts["part"].to_numpy(), column.nowhere + 1)
    found = sides.totals(crosstab(parts, buckets, rows))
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
