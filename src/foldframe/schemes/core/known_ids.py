"""`holdout(by=ff.either(…))`: holds out rows, such as a graph's edges, whose IDs all train."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded, combine, count, gather, representatives, single
from foldframe.errors import FoldframeError, counted
from foldframe.keys.classes import Spread
from foldframe.planning.covering import first_of_each, matching_first
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.group_tally import GroupTally
from foldframe.schemes.core.pool import Pool
from foldframe.schemes.core.random_rows import Size, hold_out_at_random


def hold_out_known_ids(
    call: SchemeCall[Any], pool: Pool, name: str, held: Mapping[str, Size]
) -> Array:
    """An ordinary hold-out, which then gives back the rows that an ID needs and takes others."""
    units, stream = pool.groups, call.stream(f"{name}:known")
    drawn = hold_out_at_random(call, pool, name, held, None, None)
    tally, sides = GroupTally(call, pool, Spread()), drawn[representatives(units)]
    wanted = int(tally.sizes[sides > 0].sum())
    shuffled = stream.permutation(units.size)
    # Rows with the same unit and IDs count once, so that their order makes no difference.
    distinct = representatives(combine([units, *pool.linking]))
    owners, ids = units.codes[distinct], [Coded(c.codes[distinct], c.size) for c in pool.linking]

    def needed(order: Array) -> Array:
        return count(owners[first_of_each(ids, order)], units.size) > 0

    stays = needed(np.lexsort((np.argsort(shuffled)[owners], sides[owners] > 0)))
    if tally.sizes[~stays].sum() < wanted:
        # Not from the draw, so that the size which the error offers can then be had.
        stays = needed(matching_first(ids, stream.permutation(len(owners))))
    if (spare := int(tally.sizes[~stays].sum())) < wanted:
        raise _too_many_error(call, pool, held, spare)

    labels = np.where(stays, 0, sides).astype(np.int8)
    # The units that replace those given back are of the same class, as far as there are any.
    for strata in (tally.strata(), single(units.size)):
        order = shuffled[np.argsort(strata.codes[shuffled], kind="stable")]
        for side in range(len(held), 0, -1):
            lacking = (sides == side) * tally.sizes - (labels == side) * tally.sizes
            free = order[(labels[order] == 0) & ~stays[order]]
            owed = count(strata.codes, strata.size, lacking)
            labels[free[_fill(Coded(strata.codes[free], strata.size), tally.sizes[free], owed)]] = (
                side
            )
    if not count(labels, len(held) + 1).all():
        raise _too_many_error(call, pool, held, spare)
    return gather(labels, units.codes)


def _fill(strata: Coded, sizes: Array, owed: Array) -> Array:
    """Of units in order of stratum, the first of each whose sizes come nearest to what it owes."""
    totals = count(strata.codes, strata.size, sizes)
    through = np.cumsum(sizes) - (np.cumsum(totals) - totals)[strata.codes]
    mask: Array = 2 * through - sizes <= 2 * owed[strata.codes]
    return mask


def _too_many_error(
    call: SchemeCall[Any], pool: Pool, held: Mapping[str, Size], spare: int
) -> FoldframeError:
    asked = " and ".join(f"{role}={size}" for role, size in held.items())
    most = f"{int(1000 * spare / pool.total) / 10:g}% of the {'weight' if pool.weights else 'rows'}"
    most += "" if pool.weights else f" ({counted(spare, 'row')})"
    way_out = f"The most that we could spare is {most}" if spare else "No row can be spared"
    return FoldframeError(
        f"{asked} cannot be held out{pool.where} while every ID of by={call.named.by[0]!r} trains, "
        f"since too many IDs have only a row or two. {way_out}. For IDs that are meant to be new, "
        "use crossed."
    )
