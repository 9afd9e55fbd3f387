"""The drift check: which columns are distributed differently from side to side."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, crosstab
from foldframe.assignments.catalog import Assignment, columns_in
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.sides import Sides
from foldframe.audit.buckets import count_buckets
from foldframe.audit.column_traits import Traits
from foldframe.audit.finding import NAMELY, Finding, Outcome, in_splits
from foldframe.audit.request import Request
from foldframe.errors import brief
from foldframe.keys.key import columns_of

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
        if request.is_audit:
            # An ID differs from side to side wherever it is rightly kept apart.
            entities = request.suspects.entities
            ids += [
                *columns_of(request.groups),
                *(n for e in entities for n in (e.key.name, *e.other_names)),
            ]
            ids += [
                name for name in Traits(table, names, columns[0]).empty if name == request.target
            ]
        names = [name for name in names if name not in ids] or names
    comparisons = len(names) * sum(2 * assignment.n_splits for assignment in assignments)
    findings = []
    for name in names if columns else ():
        why = "holds lists or records, whose distribution is not compared"
        if not table.is_nested(name):
            counts, levels = count_buckets(
                table.narrowed([name, *(c.name for c in columns)]), name, columns
            )
            why = "has no values" * (counts[0]["bucket"].count() == 0)
        if why:
            findings += [
                Finding("drift", "skipped", f"{name!r} {why}.", a.name, str(name))
                for a in assignments
            ]
            continue
        drifts = {
            column: _compare(each, column, levels, comparisons)
            for each, column in zip(counts, columns, strict=True)
        }
        findings += [
            _judge(a, name, levels is None, [drifts[c] for c in a.columns]) for a in assignments
        ]
    findings.sort(key=lambda finding: (finding.status != "warn", -(finding.effect or 0)))
    return Outcome(findings)


@dataclass(frozen=True)
class _Drift:
    """The largest effect in a column's splits, which way it goes, and the splits beyond chance."""

    effect: float
    direction: str
    splits: list[str]


def _compare(
    counts: pl.DataFrame, column: SplitColumn, levels: list[Any] | None, comparisons: int
) -> _Drift:
    is_ordered = levels is None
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
    worst = int((effects * (is_real if is_real.any() else 1)).argmax())
    side = sides.name(int(np.flatnonzero(judged)[worst]))
    codes = counts["bucket"].unique().sort(nulls_last=True).to_list() if levels is not None else []
    missing = float(gaps[worst, -1]) if counts["bucket"].has_nulls() else 0
    if abs(missing) > 0.8 * effects[worst]:
        direction = f"It is {'less' if missing > 0 else 'more'} often missing in {side}."
    elif levels is None:
        below = gaps[worst].cumsum()
        direction = f"It is {'higher' if below[np.abs(below).argmax()] > 0 else 'lower'} in {side}."
    else:
        code = codes[int(gaps[worst].argmin())]
        if code is None:
            direction = f"It is more often missing in {side}."
        elif code < len(levels):
            direction = f"A level is commoner in {side}.{NAMELY}{brief(levels[code])}."
        else:
            direction = f"Its rarer levels are commoner in {side}."
    return _Drift(float(effects[worst]), direction, sides.split_names(chosen))


def _judge(
    assignment: Assignment,
    name: Hashable,
    is_ordered: bool,
    drifts: Sequence[_Drift],
) -> Finding:
    splits = [split for drift in drifts for split in drift.splits]
    worst = max(drifts, key=lambda drift: (bool(drift.splits), drift.effect))
    effect = round(worst.effect, 4)
    size = f"{'Kolmogorov–Smirnov' if is_ordered else 'total variation'} distance {effect:.2f}"
    if not splits:
        message = f"{name!r} differs no more than chance allows, or only slightly ({size})."
        return Finding("drift", "pass", message, assignment.name, str(name), effect=effect)
    return Finding(
        "drift",
        "warn",
        f"{name!r} is distributed differently from the training side ({size})"
        f"{in_splits(assignment, splits)}. {worst.direction}",
        assignment.name,
        str(name),
        splits,
        effect=effect,
        remedy="Splits by time or group often drift, as real use will. If this one should not, "
        "stratify by the column, or look at how the sides were collected.",
    )
