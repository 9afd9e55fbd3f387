"""Reads the columns that qualify a row: its `weight=`, and whether it is `train_only=`."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldframe.arrays import Array, gather
from foldframe.backends.encoding import is_text
from foldframe.backends.rows import RowSummary
from foldframe.backends.saved_text import as_numbers, without_null_words
from foldframe.errors import FoldframeError, brief, counted, from_table
from foldframe.keys.key_text import key_text
from foldframe.spelling import keyword

# Fine enough that rounding never shows, and small enough that the searches' squares stay exact.
_TICKS_A_ROW, _LEAST_TICKS, _MOST_TICKS = 256, 2**20, 2**28
_FLAGS = dict.fromkeys(("true", "1", "yes", "t", "y"), True)
_FLAGS |= dict.fromkeys(("false", "0", "no", "f", "n"), False)


@dataclass(frozen=True)
class Weights:
    """Each row's weight; and in whole `ticks`, `scale` to a unit, that of all it stands for."""

    amounts: Array
    ticks: Array
    scale: float


def read_weights(rows: RowSummary, name: Hashable) -> Weights:
    series = rows.series(name)
    if series.dtype == pl.Duration:
        series = series.dt.total_microseconds() / 1e6
    numbers = as_numbers(series) if is_text(series.dtype) else series
    if numbers is None or not (numbers.dtype.is_numeric() or numbers.dtype == pl.Boolean):
        raise FoldframeError(f"{keyword('weight', repr(name))} must hold numbers, or durations.")
    each = numbers.cast(pl.Float64).to_numpy()
    for kind, faulty in (
        ("missing", np.isnan(each)),
        ("negative", each < 0),
        ("infinite", each > 1e150),
    ):
        if faulty.any():
            raise FoldframeError(
                f"{keyword('weight', repr(name))} has "
                f"{counted(rows.total_of(faulty), f'{kind} weight')}. Give every row a weight of "
                "0 or more, or drop those rows."
            )
    copies = 1 if rows.weights is None else rows.weights
    total = float((each * copies).sum())
    if total < 1e-150:
        raise FoldframeError(f"{keyword('weight', repr(name))} is 0 in every row that is in play.")
    ticks = min(max(_TICKS_A_ROW * rows.total, _LEAST_TICKS), _MOST_TICKS)
    are_counts = total <= ticks and each.min() >= 1 and not (each % 1).any()
    # A power of two that no round total lies at the edge of, however its sum was rounded.
    scale = 1 if are_counts else 2.0 ** math.floor(math.log2(ticks / total) - 0.123)
    return Weights(each, np.rint(each * scale).astype(np.int64).clip(1) * copies, scale)


def read_flags(rows: RowSummary, name: Hashable) -> Array:
    """`train_only=`: true and false, however a file has spelt them."""
    encoded = rows.encode(name)
    texts = without_null_words(key_text(encoded.values))
    flags = texts.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    unknown = flags.is_null().to_numpy() & (rows.count(encoded.coded) > 0)
    if unknown.any():
        raise FoldframeError(
            f"{keyword('train_only', repr(name))} must be true or false in every row, but has "
            f"{from_table(brief(encoded.values[int(unknown.argmax())]))}. Fill it in, or give an "
            "expression."
        )
    return gather(flags.fill_null(False).to_numpy(), encoded.codes)
