"""The drift check: which columns are distributed differently from side to side."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, crosstab
from foldframe.assignments.catalog import Assignment, columns_in
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.sides import Sides
from foldframe.audit.checks.check import Chart, Check, Outcome
from foldframe.audit.checks.drift.histograms import histograms
from foldframe.audit.checks.shared.design import ordering_times, rows_per_unit
from foldframe.audit.checks.shared.wording import in_splits, side_names
from foldframe.audit.finding import MOST_EXAMPLES, Finding, Fix
from foldframe.audit.request import MOST_SEARCHED_COLUMNS, Request
from foldframe.audit.words import Argument
from foldframe.errors import brief, counted
from foldframe.keys.key import columns_of

NAME = "drift"
_MOST_SHOWN = 8
# A warning needs a difference this large, that chance gives this rarely in the whole report.
LEAST_EFFECT = 0.05
FALSE_ALARM_RATE = 0.001
# With many splits, ordered buckets are merged into quantiles so that the table stays this small.
_MOST_CELLS, _LEAST_QUANTILES = 1_000_000, 100


def run(request: Request) -> Outcome:
    table, assignments, findings = request.profile.at_hand, request.comparable, []
    columns = columns_in(assignments)
    names = _compared(request) if columns else []
    comparisons = len(names) * sum(2 * assignment.n_splits for assignment in assignments)
    together = {c: rows_per_unit(request, a) for a in assignments for c in a.columns}
    times = {assignment.name: ordering_times(request, assignment) for assignment in assignments}
    for name in names:
        why: str | None = "holds lists or records, whose distribution is not compared"
        if not table.is_nested(table.resolve("drift", name)):
            narrow = table.narrowed([name, *(column.name for column in columns)])
            counts, levels = histograms(narrow, request.profile[name], columns)
            why = None if counts[0]["bucket"].count() else "has no values"
        if why:
            statement = f"{name!r} {why}."
            findings += [
                Finding(NAME, "skipped", statement, a.name, str(name)) for a in assignments
            ]
            continue
        drifts = {
            column: _compare(each, column, levels, comparisons, together[column])
            for each, column in zip(counts, columns, strict=True)
        }
        for assignment in assignments:
            own = [drifts[column] for column in assignment.columns]
            finding = _judge(assignment, name, levels is None, own)
            if table is not request.table:
                finding = replace(finding, statement=f"{finding.statement} That is in the sample.")
            if finding.status == "warn" and request.drift.chosen:
                findings += _unless_expected(request, assignment, name, finding, times)
            else:
                findings.append(finding)
    findings.sort(
        key=lambda finding: (
            finding.status != "warn",
            finding.status != "note",
            -(finding.effect or 0),
        )
    )
    return Outcome(findings, columns=request.drift.names)


def _unless_expected(
    request: Request,
    assignment: Assignment,
    name: Hashable,
    finding: Finding,
    times: Mapping[str, Sequence[Hashable]],
) -> Iterator[Finding]:
    """Nobody named this column, so it warns only where the split does not explain it."""
    if name in times[assignment.name]:
        return
    sides = request.profile.sides(request.table, assignment.columns[0], request.drift.names)
    if name in sides.empty:
        where = side_names(assignment, sides.column, sides.empty[name])
        statement = f"{name!r} is missing throughout {where}."
        yield replace(finding, status="note", statement=statement, values=(), fixes=())
    elif times[assignment.name] or request.apart.near:
        reason = "in time" if times[assignment.name] else "in place"
        statement = f"{finding.statement} A split {reason} drifts, as real use will."
        yield replace(finding, status="note", statement=statement, fixes=())
    else:
        yield finding


def _compared(request: Request) -> Sequence[Hashable]:
    names, profile = request.drift.names, request.profile
    if not request.drift.chosen:
        return names
    names = names[:MOST_SEARCHED_COLUMNS] if request.is_audit else names
    left_out = {column.name for column in profile.columns(names) if column.is_row_id}
    # An ID differs from side to side wherever it is rightly kept apart.
    left_out |= {*columns_of(request.parted)}
    if request.is_audit:
        left_out |= request.detected.id_names
        sides = profile.sides(request.table, request.comparable[0].columns[0], names)
        left_out |= sides.empty.keys() & {request.target}
        # The balance check judges classes.
        left_out |= {*columns_of(request.classes)} & {request.target}
    return [name for name in names if name not in left_out] or names


@dataclass(frozen=True)
class _Drift:
    """The largest effect in a column's splits, which way it goes, and the splits beyond chance."""

    effect: float
    direction: str
    splits: list[str]
    values: Sequence[str]


def _compare(
    counts: pl.DataFrame,
    column: SplitColumn,
    levels: list[Any] | None,
    comparisons: int,
    together: float,
) -> _Drift:
    """`together` is how many rows the split moves as one."""
    is_ordered = levels is None
    counts = counts.filter(counts["part"] != column.nowhere) if column.counts[-1] else counts
    sides = Sides.of(column)
    # Without training rows, test is compared with valid.
    judged = sides.roles != sides.roles.min()
    # The missing value is NaN, which sorts last.
    ranks = counts["bucket"].rank("dense").cast(pl.Float64).to_numpy()
    _, examples, ranks = np.unique(ranks, return_index=True, return_inverse=True)
    rows, buckets = counts["rows"].cast(pl.Int64).to_numpy(), Coded(ranks, len(examples))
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
    is_real = (effects > np.sqrt(surprise / 2 * together * (1 / n + 1 / m))) & (
        effects >= LEAST_EFFECT
    )
    chosen = np.zeros(len(judged), bool)
    chosen[judged] = is_real
    worst = int((effects * (is_real if is_real.any() else 1)).argmax())
    side = sides.name(int(np.flatnonzero(judged)[worst]))
    values = list[str]()
    missing = float(gaps[worst, -1]) if counts["bucket"].has_nulls() else 0
    if abs(missing) > 0.8 * effects[worst]:
        direction = f"It is {'less' if missing > 0 else 'more'} often missing in {side}."
    elif levels is None:
        below = gaps[worst].cumsum()
        direction = f"It is {'higher' if below[np.abs(below).argmax()] > 0 else 'lower'} in {side}."
    else:
        code = counts["bucket"][int(examples[gaps[worst].argmin()])]
        if code is None:
            direction = f"It is more often missing in {side}."
        elif code < len(levels):
            direction, values = f"A level is commoner in {side}.", [brief(levels[code])]
        else:
            direction = f"Its rarer levels are commoner in {side}."
    return _Drift(float(effects[worst]), direction, sides.split_names(chosen), values)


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
    about = assignment.name, str(name)
    if not splits:
        statement = f"{name!r} differs no more than chance allows, or only slightly ({size})."
        return Finding(NAME, "pass", statement, *about, effect=effect, compared=[str(name)])
    advice = (
        "If the sides should be alike, look at how they were collected, or stratify by the column."
    )
    return Finding(
        NAME,
        "warn",
        f"{name!r} is distributed differently from the training side ({size})"
        f"{in_splits(assignment, splits)}. {worst.direction}",
        *about,
        splits=splits,
        effect=effect,
        compared=[str(name)],
        values=worst.values,
        fixes=[Fix(advice)],
    )


def condensed(findings: Sequence[Finding]) -> list[Finding]:
    """There is a finding for every column; a reader wants the worst few and a count."""
    measured = [finding for finding in findings if finding.effect is not None]
    shown = [finding for finding in findings if finding.effect is None]
    if not (drifting := [finding for finding in measured if finding.status != "pass"]):
        return shown + [replace(finding, subject=None) for finding in measured[:1]]
    worst, *others = drifting
    examples = [f"{each.subject!r}: {each.effect:.2f}" for each in others[:MOST_EXAMPLES]]
    if len(others) > MOST_EXAMPLES:
        examples[-1] = f"and {len(others) - MOST_EXAMPLES + 1:,} more"
    lead = f"{len(drifting)} of {counted(len(measured), 'column')} differ. " if others else ""
    return [*shown, replace(worst, statement=lead + worst.statement, examples=examples)]


def chart(findings: Sequence[Finding]) -> Chart | None:
    drifting = [f for f in findings if f.effect is not None and f.status != "pass"]
    shown = [f for f in drifting if f.assignment == drifting[0].assignment][:_MOST_SHOWN]
    bars = [{"side": finding.subject, "spans": [[0, finding.effect]]} for finding in shown]
    return Chart("Drift from the training side", bars, ends=["0", "1"]) if bars else None


CHECK = Check(
    NAME,
    run,
    is_asked=lambda request: bool(request.drift),
    asked_by=Argument("drift", True),
    options=["drift"],
    condensed=condensed,
    chart=chart,
)
