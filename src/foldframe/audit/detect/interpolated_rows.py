"""Finds rows that lie on the straight line between two others, as SMOTE leaves them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldframe.arrays import Array, blocks
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable
from foldframe.planning.randomness import Stream

_MOST_COLUMNS, _NEIGHBOURS = 30, 12
_SCREENED, _EXAMINED, _LEAST_FOUND = 100, 600, 3
# How far from straight three rows may be, as a sine; and how near a smooth curve's rows come.
_DOUBLE, _SINGLE, _CURVED = 1e-7, 1e-4, 1e-2
_MOSTLY = 0.6


@dataclass(frozen=True)
class Interpolation:
    """Of so many rows `examined`, each of `triples` is one, and the two that it lies between."""

    columns: Sequence[Hashable]
    examined: int
    triples: Array


def find_interpolation(sample: Sample, features: Sequence[Variable]) -> Interpolation | None:
    """None where no rows have the digits that interpolating leaves."""
    fractions = [v for v in features if v.kind == "fraction" and v.known == len(sample)]
    fractions = [v for v in fractions if v.codes.size > 10 and np.isfinite(v.numbers).all()]
    fine = [v for v in fractions if _is_unrounded(v.numbers[:: 1 + len(sample) // 2_000]).any()]
    names = {column.name for column in fine}
    rounded = [v for v in fractions if v.name not in names] if len(fine) > 1 else []
    columns = _independent([*rounded[:_MOST_COLUMNS], *fine[:_MOST_COLUMNS]])
    columns = [column for column in columns if column.name in names]
    if len(columns) < 2:
        return None
    raw = np.column_stack([column.numbers for column in columns])
    rows = np.flatnonzero((_is_unrounded(raw).sum(axis=1) > 1) & ~sample.is_copy)
    rows = rows[Stream(0, "interpolation").permutation(len(rows))[:_EXAMINED]]
    is_single = (raw[:100].astype(np.float32) == raw[:100]).all() and len(columns) > 3
    points = (raw - raw.mean(axis=0)) / raw.std(axis=0)
    pool = np.flatnonzero(~sample.is_copy)
    if not len(rows) or len(pool) <= _NEIGHBOURS:
        return None
    triples, sines = _straightest(points, pool, rows[:_SCREENED])
    tolerance = _SINGLE if is_single else _DOUBLE
    if (sines < tolerance).any() and len(rows) > _SCREENED:
        triples, sines = _straightest(points, pool, rows)
    # Of rows that are equal in these columns, nothing tells which one was an end.
    is_shared = pl.DataFrame(raw[pool], orient="row").is_duplicated().to_numpy()
    is_found = sines < tolerance
    is_sure = ~np.isin(triples, pool[is_shared]).any(axis=1)
    nearly = (~is_found & (sines < _CURVED)).sum() / (1 if len(columns) > 2 else 20)
    is_real = bool((is_found & is_sure).sum() >= _LEAST_FOUND and is_found.sum() >= nearly)
    if is_real:
        others = [v for v in features if all(v is not column for column in columns)]
        is_real = not _are_parallel(points, triples[is_found]) and _agree(others, triples[is_found])
    return Interpolation(
        [column.name for column in columns], len(sines), triples[is_found & is_sure & is_real]
    )


def _are_parallel(points: Array, triples: Array) -> bool:
    """Centring a column within groups puts each group on a line, and all at one slope."""
    spans = points[triples[:, 1]] - points[triples[:, 2]]
    spans /= np.linalg.norm(spans, axis=1, keepdims=True)
    return bool((np.abs(spans @ spans.T) > 1 - 1e-9).mean() > 0.8)


def _agree(others: Sequence[Variable], triples: Array) -> bool:
    """Whether the rows lie between in their other numbers too, as a third would by chance."""
    numbers = [v for v in others if v.is_ordered and v.codes.size > 10 and not v.is_row_id]
    own, one, other = np.reshape([v.codes.codes[triples] for v in numbers], (-1, 3)).T
    is_between = (np.sign(own - one) * np.sign(own - other) <= 0)[one != other]
    return bool(is_between.sum() >= _MOSTLY * len(is_between))


def _is_unrounded(numbers: Array) -> Array:
    """Rows on a grid are in line by chance."""
    scale = 10.0 ** (4 - np.floor(np.log10(np.maximum(np.abs(numbers), 1e-100))))
    is_fine: Array = (np.abs(numbers * scale - np.round(numbers * scale)) > 0.02) & (
        numbers % 1 != 0
    )
    return is_fine


def _independent(columns: Sequence[Variable]) -> list[Variable]:
    """A column that is a multiple or a sum of others puts rows in line. The coarser ones stay."""
    if len(columns) < 2:
        return []
    columns = sorted(columns, key=lambda column: column.codes.size)
    numbers = np.column_stack([v.numbers[:: 1 + len(v.numbers) // 5_000] for v in columns])
    numbers = numbers - numbers.mean(axis=0)
    own = np.abs(np.linalg.qr(numbers, mode="r").diagonal())
    is_new = own > 0.01 * np.linalg.norm(numbers, axis=0)[: len(own)]
    return [columns[place] for place in np.flatnonzero(is_new)]


def _straightest(points: Array, pool: Array, rows: Array) -> tuple[Array, Array]:
    """For each row, the two neighbours that it is most nearly between, and the sine of its bend."""
    others = points[pool].astype(np.float32)
    norms, nearest = (others * others).sum(axis=1) / 2, []
    for block in blocks(len(rows), 1 + 4_000_000 // len(pool)):
        gaps = norms - points[rows[block]].astype(np.float32) @ others.T
        nearest.append(pool[np.argpartition(gaps, _NEIGHBOURS, axis=1)[:, : _NEIGHBOURS + 1]])
    near = np.concatenate(nearest)
    offsets = points[near] - points[rows, None]
    lengths = np.linalg.norm(offsets, axis=2)
    directions = offsets / np.where(lengths > 0, lengths, np.inf)[:, :, None]
    one, other = np.triu_indices(near.shape[1], 1)
    sines = np.linalg.norm(directions[:, one] + directions[:, other], axis=2)
    with np.errstate(all="ignore"):
        sixtieths = 60 * lengths[:, one] / (lengths[:, one] + lengths[:, other])
        # Even steps come from a grid or a filled gap.
        is_plain = ~(np.abs(sixtieths - np.round(sixtieths)) > 1e-4)
    # Where the other columns stand still, one or two may be in line by a formula.
    moving = (np.abs(offsets) > 1e-12).sum(axis=2)[:, one]
    sines[is_plain | (moving < min(3, points.shape[1]))] = 2
    best, each = sines.argmin(axis=1), np.arange(len(rows))
    return np.column_stack((rows, near[each, one[best]], near[each, other[best]])), sines[
        each, best
    ]
