"""Holds out random rows or groups: of the whole pool, or of each series.

Each function gives every row's side: 0 for training, then each of the `held` sides, or -1.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from foldframe.arrays import (
    Array,
    Coded,
    compact,
    count,
    gather,
    pair,
    rank,
    representatives,
    varies,
)
from foldframe.errors import FoldframeError, FoldframeWarning
from foldframe.keys.classes import Spread
from foldframe.keys.groups import shown_key
from foldframe.keys.key import as_code
from foldframe.planning.sampling import pick_evenly
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.dealers import side_dealer
from foldframe.schemes.core.group_drawer import GroupDrawer
from foldframe.schemes.core.group_tally import GroupTally
from foldframe.schemes.core.pool import Pool, read_pool
from foldframe.schemes.core.sizes import held_rows, side_sizes, spread_over

type Size = int | float


def hold_out_at_random(
    call: SchemeCall[Any],
    pool: Pool,
    name: str,
    held: Mapping[str, Size],
    train: Size | None,
    kept: Array | None,
) -> Array:
    sizes = held_rows(pool, held)
    labels = _draw(call, pool, name, sizes, kept, may_cut=True)
    if train is None:
        return labels
    (wanted,) = held_rows(pool, {"train": train})
    if wanted + sum(sizes) > pool.total + 1:
        asked = ", ".join(f"{role}={size}" for role, size in {"train": train, **held}.items())
        raise FoldframeError(f"{asked} add up to more than there is{pool.where}. Ask for less.")
    trains = labels == 0
    rest = _by_items(read_pool(pool.name, pool.is_inner, pool.rows.where(trains), call.named))
    wanted *= Fraction(rest.scale / pool.scale)
    if rest.total - wanted <= Fraction(1, 2) or rest.groups.size < 2:
        return labels
    # Rounding favours the first side, and a group too large for the second stays in the first.
    keeps_second = bool(rest.ids or pool.weights) and 2 * wanted < rest.total
    if kept is not None:
        trained = gather(kept, pool.groups.codes)[trains][representatives(rest.groups)] == 0
        kept = np.where(trained, int(keeps_second), -1)
        if trained.all():
            return labels
    second = [wanted if keeps_second else Fraction(rest.total - int(wanted + Fraction(1, 2)))]
    drawn = _draw(call, rest, f"{name}:train", second, kept, may_cut=False)
    labels[np.flatnonzero(trains)[drawn != keeps_second]] = -1
    return labels


def _by_items(pool: Pool) -> Pool:
    """With `apart=` and no groups, rows are drawn by their values, whatever their order."""
    if pool.ids or pool.items is None:
        return pool
    return replace(pool, ids=[[compact(pair(pool.series, pool.items))]])


def _draw(
    call: SchemeCall[Any],
    pool: Pool,
    name: str,
    sizes: list[Fraction],
    kept: Array | None,
    may_cut: bool,
) -> Array:
    spread = spread_over(pool, side_sizes(pool.total, sizes))
    dealer = side_dealer(call, pool, spread, may_cut=may_cut)
    if isinstance(dealer, GroupDrawer):
        return dealer.sides(sizes, name, kept)
    return dealer.sides(sizes, name)


def hold_out_of_each(
    call: SchemeCall[Any],
    pool: Pool,
    name: str,
    held: Mapping[str, Size],
    train: Size | None,
    kept: Array | None,
) -> Array:
    """A series gives so many of its units as makes the size right on average, and keeps one."""
    pool = _by_items(pool)
    units, stream, key = pool.groups, call.stream(name), call.named.by[0]
    if pool.ids and (spans := varies(pool.series.codes, units)).any():
        example = shown_key(pool.rows, call.named.group[0], units, spans.argmax())
        raise FoldframeError(
            f"group={as_code(call.named.group)} has keys, such as {example}, in several series of "
            f"by={key!r}, so the series cannot be drawn apart. If such a key restarts in each, "
            "join the two with ff.combined."
        )
    series = (
        Coded(pool.series.codes[representatives(units)], pool.series.size)
        if pool.ids
        else pool.series
    )
    order = stream.order_by(_kinds(call, pool, series))
    n, totals = (
        count(series.codes, series.size),
        count(pool.series.codes, series.size, pool.amounts),
    )
    labels = np.full(units.size, -1, np.int8) if kept is None else kept.astype(np.int8)

    def on(side: int) -> Array:
        return count(series.codes[labels == side], series.size)

    def wanted(size: Size) -> Array:
        rows = size * pool.scale * n / totals if isinstance(size, int) else size * n
        units: Array = np.floor(np.minimum(rows, 2**40) + 0.5 + 1e-9).astype(np.int64).clip(1)
        return units

    def draw(side: int, amounts: Array) -> None:
        free = order[labels[order] < 0]
        labels[free[pick_evenly(count(series.codes[free], series.size), amounts, stream)]] = side

    short = np.zeros(series.size, bool)
    for side, size in reversed(list(enumerate(held.values(), 1))):
        lacking, spare = (wanted(size) - on(side)).clip(0), (on(-1) - (on(0) == 0)).clip(0)
        draw(side, np.minimum(lacking, spare))
        short |= lacking > spare
        if not on(side).any():
            raise FoldframeError(
                f"No series of by={key!r}{pool.where} can spare a row for {list(held)[side - 1]}, "
                "since each keeps one to train on. Name a key with more rows to a series."
            )
    if train is None:
        labels[labels < 0] = 0
    else:
        draw(0, np.minimum((wanted(train) - on(0)).clip(0), on(-1)))
    if short.any():
        call.warn(
            FoldframeWarning(
                f"{int(short.sum()):,} of the {len(short):,} series of by={key!r}, such as "
                f"{shown_key(pool.rows, key, pool.series, short.argmax())}, are too short to spare "
                "that much and still train. They give what they can."
            )
        )
    return gather(labels, units.codes) if pool.ids else labels


def _kinds(call: SchemeCall[Any], pool: Pool, series: Coded) -> Coded:
    """Units by series, then class, then weight, so that even steps balance all three."""
    if call.named.stratify or pool.weights:
        tally = GroupTally(call, pool, Spread())
        series = compact(pair(series, tally.strata()))
        if pool.weights:
            series = compact(pair(series, rank(tally.sizes)))
    return series
