"""Asks which rows are near another part of a column, in few questions however many the parts."""

from collections.abc import Iterator

import numpy as np

from foldframe.arrays import Array, gather
from foldframe.assignments.columns import SplitColumn
from foldframe.keys.nearness import Neighbourhood


def halves(column: SplitColumn, parts: Array) -> Iterator[tuple[Array, Array]]:
    """Pairs of masks. Two parts differ in some bit, so even a fold for each row needs few."""
    placed = parts != column.nowhere
    numbers = gather(np.cumsum(column.counts > 0) - 1, parts)
    for bit in range(bits_of(column)):
        ones = placed & (numbers >> bit & 1 > 0)
        yield from ((ones, placed ^ ones), (placed ^ ones, ones))


def bits_of(column: SplitColumn) -> int:
    return (len(column.sides) - 1).bit_length()


def known_parts(near: Neighbourhood, column: SplitColumn, parts: Array) -> Array:
    """The parts, with no side for a row that has no value to compare."""
    return np.where(near.items.missing, column.nowhere, parts) if near.items.has_missing else parts
