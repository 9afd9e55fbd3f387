"""Draws the sides of a hold-out: balanced, and with the same chance for every unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from foldframe.arrays import Array
from foldframe.planning.balance.division import Units
from foldframe.planning.balance.lottery import Lottery
from foldframe.planning.randomness import Stream


def small_enough(sizes: Array, side: Fraction) -> Array:
    """The groups that may be drawn for a side of so many rows: those that it can hold.

    If those cannot fill it, larger ones come in wherever they would miss its size by less.
    """
    fits: Array = sizes <= int(side + Fraction(1, 2))
    fits |= sizes < float(2 * side - int(sizes[fits].sum()))
    return fits if fits.any() else sizes == sizes.min()


def draw_sides(
    lottery: Lottery,
    units: Units,
    allowed: Sequence[Array],
    chances: Sequence[Fraction],
    stream: Stream,
) -> Iterator[list[Array]]:
    """One round of draws, as the amounts on each of one or two sides.

    An allowed unit is on a side with that side's chance. The first side allows all that the second
    does, so what it leaves to the second is a fair sample of those too.
    """
    first = replace(units, amounts=units.amounts * allowed[0])
    for drawn in lottery.round(first, chances[0], stream):
        if len(chances) == 1:
            yield [drawn]
            continue
        rest = replace(units, amounts=(units.amounts - drawn) * allowed[1])
        chance = chances[1] / (1 - chances[0]) if chances[0] < 1 else Fraction(0)
        yield [drawn, next(lottery.round(rest, chance, stream))]


def chance_of_filling(sizes: Array, rows: Fraction, *, at_least_one: bool) -> Fraction:
    """The chance with which groups of these sizes must be drawn to give so many rows."""
    if not len(sizes):
        return Fraction(0)
    groups = rows * len(sizes) / int(sizes.sum())
    if sizes.min() == sizes.max():
        groups = Fraction(int(groups + Fraction(1, 2)))
    return min(max(groups, Fraction(int(at_least_one))) / len(sizes), Fraction(1))
