"""Reads a stratify key into classes: its labels, or quantile bins of its numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
lazy from scipy.sparse import csr_array, hstack

from foldframe.arrays import (
    Array,
    Coded,
    code_type,
    combine,
    crosstab,
    distinct,
    rank,
    recode,
    representatives,
    run_starts,
    single,
)
from foldframe.backends.encoding import Encoded, as_whole_numbers, is_text, without_nan
from foldframe.backends.rows import RowSummary
from foldframe.backends.saved_text import as_numbers
from foldframe.errors import FoldframeError
from foldframe.keys.key import Key, KeyPart
from foldframe.keys.key_text import plain_text
from foldframe.keys.tags import as_lists, tag_matrix
from foldframe.planning.balance.goal import DENSE_CELLS, Counts, count_classes
from foldframe.spelling import keyword

USUAL_K = 5
# How far a class's count on a side may be off, as a share of the count that is due.
USUAL_TOLERANCE = 0.1


@dataclass(frozen=True)
class Spread:
    """What a target must be spread over. It decides whether numbers are classes, and their bins."""

    k: int = USUAL_K
    # Set for the two or three sides of one split: their number, and the rows of the smallest.
    sides: int | None = None
    smallest: int = 0

    @classmethod
    def over(cls, sizes: Array) -> Spread:
        return cls(USUAL_K, len(sizes), int(sizes.min(initial=sizes.sum())))

    def suits_classes(self, counts: Array, total: int) -> bool:
        """Whether values with these counts can all reach every side, or are mostly common."""
        counts = counts[counts > 0]
        if self.sides and len(counts) <= self.smallest and (counts >= self.sides).all():
            return True
        return bool(2 * counts[counts < self.k].sum() <= total)


@dataclass(frozen=True)
class Classes(Coded):
    """Classes in order of value, the missing label last."""

    totals: Array
    name: Callable[[int], str]
    # Set where the bins were our choice: the target's values, with NaN for missing.
    numbers: Array | None = None
    # Which classes stand for a missing label, in any of the key's columns.
    is_missing: Array | None = None
    # For multilabel tags, a sparse matrix of rows × tags. A row's code is then just one of them.
    tags: Any = None

    def totals_by(self, units: Coded, weights: Array | None) -> Any:
        """Units × classes: the rows, or their weights. Sparse, for tags."""
        if self.tags is None:
            return crosstab(units, self, weights)
        n = len(self.codes)
        amounts = np.ones(n, np.int64) if weights is None else weights
        return csr_array((amounts, (units.codes, np.arange(n))), (units.size, n)) @ self.tags

    def rows_in(self, code: int) -> Array:
        mask: Array = (
            self.codes == code if self.tags is None else self.tags[:, [code]].toarray()[:, 0] > 0
        )
        return mask


def read_classes(rows: RowSummary, key: Key, spread: Spread) -> Classes:
    if rows.positions is None:
        return rows.remember(("classes", key, spread), lambda: _read_key(rows, key, spread))
    return _read_key(rows, key, spread)


def _read_key(rows: RowSummary, key: Key, spread: Spread) -> Classes:
    parts = [_read_part(rows, part, spread) for part in key.parts]
    if len(parts) == 1:
        return parts[0]
    if any(part.tags is not None for part in parts):
        raise FoldframeError(
            f"{keyword('stratify', repr(key))} cannot combine tags. List the columns instead."
        )
    joint = combine(parts)

    def name(code: int) -> str:
        row = np.argmax(joint.codes == code)
        return ", ".join(part.name(int(part.codes[row])) for part in parts)

    example = representatives(joint)
    lacking = [p.is_missing[p.codes[example]] for p in parts if p.is_missing is not None]
    is_missing = np.logical_or.reduce(lacking) if lacking else None
    return Classes(joint.codes, joint.size, rows.count(joint), name, is_missing=is_missing)


def _read_part(rows: RowSummary, part: KeyPart, spread: Spread) -> Classes:
    usual_bins = min(10, max(2, rows.total // (10 * spread.k)))
    if part.bins:
        return _binned(rows, _numbers(rows, part), part.bins, chosen=False)
    if not part.exact and rows.source.holds_floats(part.column):
        series = rows.series(part.column)
        if as_whole_numbers(series) is None:
            return _binned(rows, _numbers(rows, part), usual_bins, chosen=True)
    encoded = rows.encode(part.column)
    counts = rows.count(encoded.coded)
    values = without_nan(encoded.values)
    if (lists := as_lists(values)) is not None:
        return _tagged(rows, part, lists, encoded.codes, counts)
    if not part.exact and _is_measured(rows, part, values, counts, spread):
        return _binned(rows, _numbers(rows, part), usual_bins, chosen=True)
    return _labelled(Encoded(encoded.codes, values), counts)


def _is_measured(
    rows: RowSummary, part: KeyPart, values: pl.Series, counts: Array, spread: Spread
) -> bool:
    """Whether the values are quantities to cut into bins, rather than names of classes."""
    counts = counts * values.is_not_null().to_numpy() if values.has_nulls() else counts
    if values.dtype.is_float() or values.dtype.is_decimal():
        if as_whole_numbers(values.filter(counts > 0)) is None:
            return True
    elif values.dtype != pl.String and not values.dtype.is_integer():
        return False
    if spread.suits_classes(counts, rows.total):
        return False
    numbers = values.filter(counts > 0)
    if values.dtype == pl.String:
        # One "NA" makes a CSV reader take a whole numeric target for text. Zeros pad only codes.
        parsed = as_numbers(numbers)
        if parsed is None or numbers.str.contains(r"^\s*0\d").any():
            return False
        numbers = parsed
    return as_whole_numbers(numbers) is None or not rows.source.holds_categories(part.column)


def _labelled(encoded: Encoded, counts: Array) -> Classes:
    used = np.flatnonzero(counts)
    values = encoded.values if len(used) == len(counts) else encoded.values.gather(used)
    if values.dtype in (pl.Int8, pl.Int32, pl.Int64, pl.UInt8) and not values.has_nulls():
        ranks = rank(values.to_numpy()).codes
    else:
        ranks = values.rank("dense").fill_null(0).to_numpy().astype(np.intp) - 1
        ranks[ranks < 0] = ranks.max() + 1
    size = int(ranks.max()) + 1
    renumbered = np.zeros(len(counts), code_type(size))
    renumbered[used] = ranks
    codes = recode(renumbered, encoded.codes)

    def name(code: int) -> str:
        text = plain_text(values.slice(int(np.argmax(ranks == code)), 1))[0]
        return "null" if text is None else str(text)

    totals = np.bincount(ranks, counts[used]).astype(np.int64)
    return Classes(
        codes, size, totals, name, is_missing=_last(size) if values.has_nulls() else None
    )


def _tagged(
    rows: RowSummary, part: KeyPart, lists: pl.Series, kinds: Array, counts: Array
) -> Classes:
    matrix, names = tag_matrix(lists, counts > 0)
    if not names:
        raise FoldframeError(f"{keyword('stratify', repr(part))} has no tags: every list is empty.")
    totals = counts @ matrix
    # A row counts as its rarest tag where it must count as one; without any, as the commonest.
    order, is_tagged = np.argsort(totals, kind="stable"), np.diff(matrix.indptr) > 0
    rarest = np.full(len(lists), len(names) - 1)
    ranks = np.argsort(order)[matrix.indices]
    rarest[is_tagged] = np.minimum.reduceat(ranks, matrix.indptr[:-1][is_tagged])
    return Classes(
        order[rarest][kinds],
        len(names),
        totals,
        lambda code: names[code] or "null",
        is_missing=_last(len(names)) if names[-1] is None else None,
        tags=matrix[kinds.astype(np.intp)],
    )


def class_counts(groups: Coded, keys: Sequence[Classes], weights: Array | None) -> Counts:
    """Each group's rows in each class, with the classes of several keys side by side.

    Tags do not add up to the rows, so those are then one more class, the last.
    """
    everyone = [single(len(groups.codes))]
    if all(key.tags is None for key in keys):
        return count_classes(groups, keys or everyone, weights)
    each = [
        count_classes(groups, [key], weights)
        if key.tags is None
        else key.totals_by(groups, weights)
        for key in keys
    ]
    counts = hstack([*map(csr_array, [*each, count_classes(groups, everyone, weights)])], "csr")
    return counts.toarray() if counts.shape[0] * counts.shape[1] <= DENSE_CELLS else counts


def _last(size: int) -> Array:
    mask: Array = np.arange(size) == size - 1
    return mask


def _numbers(rows: RowSummary, part: KeyPart) -> Array:
    series = rows.series(part.column)
    if is_text(series.dtype) and (parsed := as_numbers(series)) is not None:
        series = parsed
    if not (series.dtype.is_numeric() or series.dtype.is_temporal()):
        raise FoldframeError(
            f"{keyword('stratify', repr(part))} needs numbers, but the column holds "
            f"{series.dtype}. Cast it to a number, or stratify by the column itself."
        )
    series = series.to_physical() if series.dtype.is_temporal() else series
    return series.cast(pl.Float64).to_numpy()


def _binned(rows: RowSummary, numbers: Array, n: int, chosen: bool) -> Classes:
    """Each value goes to the bin that its middle row falls in, so a common value is not cut."""
    values, counts = distinct(numbers, rows.weights)
    known = int(np.searchsorted(values, np.nan))
    values, counts, missing = values[:known], counts[:known], int(counts[known:].sum())
    middles = 2 * np.cumsum(counts) - counts
    starts = np.flatnonzero(run_starts(middles * n // max(1, 2 * int(counts.sum()))))
    lows, highs = values[starts], values[np.append(starts[1:], known)[: len(starts)] - 1]
    totals = np.add.reduceat(counts, starts)

    size = len(starts) + (missing > 0)
    if size <= 32:
        codes = np.zeros(len(numbers), np.int8)
        for low in lows[1:]:
            codes += numbers >= low
    else:
        codes = np.searchsorted(lows[1:], numbers, "right").astype(code_type(size))
    if missing:
        codes[np.isnan(numbers)] = size - 1
        totals = np.append(totals, missing)

    def name(code: int) -> str:
        return f"{lows[code]:.6g} to {highs[code]:.6g}" if code < len(lows) else "null"

    return Classes(
        codes, size, totals, name, numbers if chosen else None, _last(size) if missing else None
    )
