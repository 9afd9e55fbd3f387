"""Turns shares and counts into the rows of each side."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array
from foldframe.errors import FoldframeError, brief, counted
from foldframe.keys.classes import Spread
from foldframe.schemes.core.pool import Pool
from foldframe.time.lengths import RowCount


def parse_rows(argument: str, value: Any) -> int | float:
    """A side's size: a count of rows as an int, or a share of them as a float."""
    if isinstance(value, RowCount):
        return value.n
    if arguments.is_number(value) and arguments.is_whole(value) and value >= 1:
        return int(value)
    if arguments.is_number(value) and 0 < value < 1:
        return float(value)
    raise FoldframeError(
        f"{argument}={brief(value)} is not a size. Give a share between 0 and 1, such as 0.2, "
        "or a whole number of rows, such as 100."
    )


def held_rows(pool: Pool, held: Mapping[str, int | float]) -> list[Fraction]:
    """The rows, or the ticks of weight, for each held side, not yet rounded."""
    total, scale = pool.total, Fraction(pool.scale)
    of_all = f"a weight of {float(total / scale):,g}" if pool.weights else counted(total, "row")
    # The share that was meant: 1/3, not the float nearest to it.
    rows = [
        size * scale if isinstance(size, int) else Fraction(size).limit_denominator(10**9) * total
        for size in held.values()
    ]
    train, *rounded = side_sizes(total, rows).tolist()
    for (argument, size), wanted in zip(held.items(), rounded, strict=True):
        if wanted == 0:
            raise FoldframeError(
                f"{argument}={size:g} of {of_all}{pool.where} is less than one "
                f"row. Use a larger share, or a count such as {argument}=1."
            )
    if train <= 0:
        asked = " and ".join(f"{argument}={size}" for argument, size in held.items())
        raise FoldframeError(
            f"{asked} would take {float(sum(rounded) / scale):,.9g} of {of_all}{pool.where}, and "
            "leave none to train on. Hold out fewer."
        )
    return rows


def side_sizes(total: int, held: Sequence[Fraction]) -> Array:
    """Whole rows for training, then for each held side. Halves round up."""
    rows = [int(size + Fraction(1, 2)) for size in held]
    return np.array([max(0, total - sum(rows)), *rows])


def spread_over(pool: Pool, sizes: Array) -> Spread:
    """What classes must be spread over, given the sizes of the sides."""
    return Spread.over(sizes * pool.rows.total // pool.total if pool.weights else sizes)


def refuse_row_counts(weight: Any, **sizes: Any) -> None:
    for argument, size in sizes.items() if weight is not None else ():
        if any(
            isinstance(each, RowCount)
            for each in (size if isinstance(size, tuple | list) else [size])
        ):
            raise FoldframeError(
                f"{argument}={size!r} counts rows, but with weight= a size is a sum of weights. "
                "Give a share, or that sum as a whole number."
            )
