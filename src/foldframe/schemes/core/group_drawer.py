"""Draws whole groups for the sides of a hold-out, each with the same chance."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from foldframe.arrays import Array, gather
from foldframe.errors import BalanceWarning
from foldframe.planning.balance import (
    Goal,
    Lottery,
    Units,
    chance_of_filling,
    draw_sides,
    search,
    small_enough,
)
from foldframe.planning.randomness import Stream
from foldframe.schemes.core.group_dealer import search_around
from foldframe.schemes.core.group_tally import GroupTally, require_groups, require_new_groups
from foldframe.schemes.core.sizes import side_sizes

_ATTEMPTS = 30


class GroupDrawer:
    """Draws the sides of one split after another. A round of them shares one search."""

    def __init__(self, tally: GroupTally, splits: int = 1) -> None:
        self._tally = tally
        self._lottery = Lottery(effort=1 / splits)
        self._round: Iterator[Array] = iter(())
        self._held: Sequence[Fraction] = ()

    def sides(self, held: Sequence[Fraction], name: str, kept: Array | None = None) -> Array:
        """Each row's side: 0 for training, then each of the sides with `held` rows."""
        tally, n_sides = self._tally, len(held) + 1
        tally.refuse_chained(0.5)
        require_groups(tally.call, tally.pool, n_sides, f"{n_sides} sides")
        if kept is not None:
            require_new_groups(kept, n_sides)
        stream, sizes = tally.call.stream(name), side_sizes(tally.pool.total, held)
        if held != self._held:
            self._held, self._round = held, iter(())
        for _ in range(_ATTEMPTS):
            labels = next(self._round, None)
            if labels is None:
                self._round = self._draw_round(held, stream, kept)
            elif all((labels == side).any() for side in range(n_sides)):
                break
        else:
            labels = self._any_sides(sizes, stream, kept)
        tally.warn_if_lopsided(labels, sizes, kept)
        return gather(labels, tally.groups.codes)

    def _draw_round(
        self, held: Sequence[Fraction], stream: Stream, kept: Array | None
    ) -> Iterator[Array]:
        sizes = self._tally.sizes
        start = np.full(len(sizes), -1, np.int8) if kept is None else kept.astype(np.int8)
        is_new = start < 0
        # The larger side draws first, since it can hold every group that the smaller can.
        order = sorted(range(1, len(held) + 1), key=lambda side: (held[side - 1], side))[::-1]
        allowed, chances = list[Array](), list[Fraction]()
        for side in order:
            may = small_enough(sizes, held[side - 1]) & (allowed[0] if allowed else is_new)
            filled = 0 if kept is None else int(sizes[start == side].sum())
            allowed.append(may)
            chances.append(
                chance_of_filling(sizes[may], held[side - 1] - filled, at_least_one=not filled)
            )
        chances = [chance / max(1, sum(chances)) for chance in chances]
        self._warn_of_oversized(is_new & ~allowed[-1], is_new & ~allowed[0])
        units = Units(self._tally.counts, is_new.astype(np.int8))
        for drawn in draw_sides(self._lottery, units, allowed, chances, stream):
            labels = np.maximum(start, 0)
            for side, amounts in zip(order, drawn, strict=True):
                labels += amounts.astype(np.int8) * np.int8(side)
            yield labels

    def _any_sides(self, sizes: Array, stream: Stream, kept: Array | None) -> Array:
        """So few groups fit that no draw fills every side, and there is nothing to be fair with."""
        whole = Goal(self._tally.counts, sizes, are_folds=False)
        if kept is None:
            return search(whole, stream)
        return search_around(whole, stream, kept)

    def _warn_of_oversized(self, for_a_side: Array, for_every_side: Array) -> None:
        if not for_a_side.any() or self._tally.call.has_warned(BalanceWarning):
            return
        others = int((for_every_side if for_every_side.any() else for_a_side).sum()) - 1
        fate = "always trains" if for_every_side.any() else "is never on the smaller side"
        if others > 0:
            fate += f", like {others:,} more"
        self._tally.call.warn(
            BalanceWarning(
                f"{self._tally.largest(among=for_a_side)}, more than a held-out side can take, so "
                f"it {fate}. A larger side or a finer group key would give every group its chance."
            )
        )
