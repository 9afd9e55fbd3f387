"""Turns a column into codes and distinct values, hashing each row at most once."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array, Coded, blocks, code_type, in_threads, rank, representatives

# The units in which dates and times are stored.
NANOSECONDS = {"d": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_MANY_ROWS = 50_000
_MANY_BYTES = 1 << 21
_FEW_LABELS = 3


@dataclass(frozen=True)
class Encoded:
    """Row `i` holds `values[codes[i]]`. A value may be null or, unless `all_used`, in no row."""

    codes: Array
    values: pl.Series
    all_used: bool = False

    @property
    def coded(self) -> Coded:
        return Coded(self.codes, len(self.values))


def is_text(dtype: pl.DataType) -> bool:
    return dtype == pl.String or is_categorical(dtype)


def is_categorical(dtype: pl.DataType) -> bool:
    # `== pl.Categorical` is false for a Categorical with categories of its own.
    return isinstance(dtype, pl.Categorical | pl.Enum)


def without_extension(values: pl.Series) -> pl.Series:
    """An Arrow extension type, such as a UUID, as the values that it stores."""
    return values.ext.storage() if isinstance(values.dtype, pl.BaseExtension) else values


def with_null(values: pl.Series) -> pl.Series:
    return values.extend_constant(None, 1)


def without_nan(values: pl.Series) -> pl.Series:
    # A sum shows any NaN, in far less time than it takes to look for them.
    may_have_nan = values.dtype.is_float() and math.isnan(values.sum())
    return values.fill_nan(None) if may_have_nan else values


def taken[Rows: (pl.Series, pl.DataFrame)](values: Rows, positions: Array | None) -> Rows:
    """`gather` plans a query, which takes twenty times as long on a short column."""
    return (
        values if positions is None else values[pl.Series(positions.astype(np.uint32, copy=False))]
    )


def as_whole_numbers(values: pl.Series) -> pl.Series | None:
    """The values as integers, if they are numbers without fractions that 64 bits can hold."""
    if values.dtype.is_integer() and values.dtype not in (pl.Int128, pl.UInt128):
        return values
    if not values.dtype.is_numeric():
        return None
    values = without_nan(values)
    for sample in (values.head(64), values):
        whole = sample.cast(pl.Int64, strict=False)
        if whole.null_count() > sample.null_count() or (whole.cast(sample.dtype) != sample).any():
            return None
    return whole


def encode(series: pl.Series) -> Encoded:
    if series.null_count() == len(series):
        return Encoded(np.zeros(len(series), np.int8), series.head(1).cast(pl.String))
    # Polars builds an Enum's type afresh each time that it is asked.
    dtype = series.dtype
    if isinstance(dtype, pl.Enum):
        return _encode_enum(series, dtype.categories)
    if isinstance(dtype, pl.Categorical):
        return _encode_categorical(series)
    if dtype == pl.String:
        return _encode_text(series)
    if dtype.is_integer() and as_whole_numbers(series) is series:
        return _encode_numbers(series, dtype)
    physical = series.cast(pl.UInt8) if dtype == pl.Boolean else series.to_physical()
    whole = as_whole_numbers(physical)
    if whole is not None and not dtype.is_decimal():
        return _encode_numbers(whole, dtype)
    if dtype.is_float():
        return _encode_numbers(without_nan(series), dtype)
    values = series.drop_nulls().unique()
    codes = series.replace_strict(values, np.arange(len(values)), default=len(values))
    return Encoded(codes.to_numpy(), with_null(values))


def _encode_numbers(series: pl.Series, dtype: pl.DataType) -> Encoded:
    if series.null_count() == len(series):
        return encode(series)
    numbers = (series.fill_null(strategy="min") if series.has_nulls() else series).to_numpy()
    low, high = numbers.min().item(), numbers.max().item()
    is_dense = numbers.dtype.kind != "f" and high - low <= len(numbers) // 2 + 256 and high < 2**62
    if is_dense:
        # Numbers that lie close together are their own codes.
        values = np.arange(low, high + 1)
        codes = numbers.astype(code_type(len(values)))
        if low:
            codes -= np.array(low).astype(codes.dtype)
    elif len(numbers) > _MANY_ROWS and mostly_distinct(numbers):
        # A hash table this large is slower than a sort, and takes more memory.
        ranks = rank(numbers)
        codes, values = ranks.codes, numbers[representatives(ranks)]
    else:
        codes, values = pd.factorize(numbers, size_hint=min(len(numbers), 1 << 17))
    distinct = pl.Series(values).cast(dtype)
    if series.has_nulls():
        codes = codes.astype(code_type(len(values)))
        np.putmask(codes, series.is_null().to_numpy(), len(values))
        distinct = with_null(distinct)
    return Encoded(codes, distinct, all_used=not is_dense)


def mostly_distinct(values: Array | pl.Series) -> bool:
    """Whether a sample suggests that there are hundreds of thousands of different values."""
    # Neighbours are sampled in pairs, so that a table sorted by its key does not look unique.
    firsts = np.arange(0, len(values) - 1, len(values) // 4096 + 2)
    sample = pl.Series(values[np.concatenate((firsts, firsts + 1))])
    return sample.n_unique() > 0.99 * len(sample)


def _encode_digests(series: pl.Series) -> Encoded | None:
    """Numbers are grouped faster than texts are. None if two texts share a digest."""
    digests = _encode_numbers(series.hash(), pl.UInt64())
    values = series.gather(representatives(digests.coded))
    # Gathered views would point all over the column, and be slow to read.
    values = values if len(values) > len(series) // 8 else values + ""

    def are_equal(block: slice) -> bool:
        return values.gather(digests.codes[block]).equals(series[block])

    is_sound = all(in_threads(are_equal, blocks(len(series), 1 << 17)))
    return Encoded(digests.codes, values, digests.all_used) if is_sound else None


def _encode_labels(series: pl.Series) -> Encoded | None:
    """For a few labels, comparing with each is faster than hashing. None if there are more."""
    labels = series.gather_every(1 + len(series) // 1_024).unique()
    if len(labels) > _FEW_LABELS:
        return None
    codes = np.full(len(series), -1, np.int8)
    for number, label in enumerate(labels, 1):
        codes += series.eq_missing(label).to_numpy().view(np.int8) * np.int8(number)
    return Encoded(codes, labels, all_used=True) if codes.min() >= 0 else None


def _encode_text(series: pl.Series) -> Encoded:
    # Categories would hold a copy of each distinct text.
    is_large = len(series) > _MANY_ROWS or series.estimated_size() > _MANY_BYTES
    if is_large and (found := _encode_labels(series) or _encode_digests(series)):
        return found
    # Private categories give dense codes, and leave the process-wide ones alone.
    coded = series.cast(pl.Categorical(pl.Categories.random()))
    physical = coded.to_physical()
    size = cast(int, physical.max()) + 1
    codes = (physical.fill_null(size) if physical.has_nulls() else physical).to_numpy()
    # Asking the categories for their text would be a Python loop over them.
    examples = representatives(Coded(codes, size + physical.has_nulls()))
    return Encoded(codes, series.gather(examples), all_used=True)


def _encode_categorical(series: pl.Series) -> Encoded:
    """The categories may be shared with other columns, so only those in use are looked at."""
    numbers = _encode_numbers(series.to_physical(), pl.UInt32())
    used = series.unique().drop_nulls()
    names = numbers.values.replace_strict(
        used.to_physical().cast(pl.UInt32), used.cast(pl.String), default=None
    )
    return Encoded(numbers.codes, names)


def _encode_enum(series: pl.Series, values: pl.Series) -> Encoded:
    physical = series.to_physical()
    if physical.has_nulls():
        return Encoded(physical.fill_null(len(values)).to_numpy(), with_null(values))
    return Encoded(physical.to_numpy(), values)
