"""Turns shares and counts into the rows of each side."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from foldframe.arrays import Array
from foldframe.errors import FoldframeError, counted
from foldframe.schemes.sample import Sample


def in_rows(size: int | float, total: int) -> int:
    """The nearest whole row; halves round up, whatever noise the product carries."""
    return size if isinstance(size, int) else math.floor(size * total + 0.5 + 1e-9)


def side_sizes(sample: Sample, held: Mapping[str, int | float]) -> Array:
    """The rows for training, then for each held side."""
    total = sample.rows.total
    rows = [in_rows(size, total) for size in held.values()]
    for (argument, size), wanted in zip(held.items(), rows, strict=True):
        if wanted == 0:
            raise FoldframeError(
                f"{argument}={size:g} of {counted(total, 'row')}{sample.where} is less than one "
                f"row. Use a larger share, or a count such as {argument}=1."
            )
    if sum(rows) >= total:
        asked = " and ".join(f"{argument}={size}" for argument, size in held.items())
        raise FoldframeError(
            f"{asked} would take {sum(rows):,} of {counted(total, 'row')}{sample.where}, and leave "
            "none to train on. Hold out fewer."
        )
    return np.array([total - sum(rows), *rows])
