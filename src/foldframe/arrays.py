"""Counting, ranking and looking up integer codes, without row-sized temporaries."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

# NumPy widens indices to 64 bits. Doing so a block at a time keeps the copy in cache.
_BLOCK = 1 << 16
_MOST_THREADS = 4
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Coded:
    """A code in `0 … size - 1` for each row."""

    codes: Array
    size: int


def code_type(size: int) -> type[np.signedinteger[Any]]:
    """The narrowest integer type that holds `-1 … size`."""
    if size < 2**7:
        return np.int8
    if size < 2**15:
        return np.int16
    return np.int32 if size < 2**31 else np.int64


def blocks(length: int, size: int = _BLOCK) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def from_threads[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """For work in NumPy, Polars or scikit-learn, which let go of the interpreter."""
    if len(items := list(items)) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(min(_MOST_THREADS, os.process_cpu_count() or 1)) as pool:
        yield from pool.map(work, items)


def in_threads[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    return list(from_threads(work, items))


def joint_hash(columns: Iterable[Array]) -> Array:
    """One hash for each row, from each column's 64-bit hashes."""
    first, *others = columns
    for hashes in others:
        first = first * _ODD_MULTIPLIER
        first += hashes
    return first


def gather(table: Array, codes: Array) -> Array:
    """`table[codes]`, where -1 is the last entry."""
    result = np.empty(len(codes), table.dtype)
    for block in blocks(len(codes)):
        table.take(codes[block], out=result[block], mode="wrap")
    return result


def count(codes: Array, size: int, weights: Array | None = None) -> Array:
    """The rows, or the sum of their weights, with each code."""
    if weights is None and size * codes.itemsize <= 24 and len(codes) > _BLOCK // 4:
        return np.array([np.count_nonzero(codes == code) for code in range(size)], np.int64)
    totals = np.zeros(size, np.int64)
    for block in blocks(len(codes), max(_BLOCK, min(8 * size, 8 * _BLOCK), size)):
        part = np.bincount(codes[block], None if weights is None else weights[block], size)
        np.add(totals, part, out=totals, casting="unsafe")
    return totals


def recode(table: Array, codes: Array) -> Array:
    """`gather` for a table of new codes, which often changes few of them or none."""
    if len(table) > 128 or codes.itemsize > 1 or table.dtype != np.int8:
        return gather(table, codes)
    changed = np.flatnonzero(table != np.arange(len(table))).tolist()
    if len(changed) > 3:
        return gather(table, codes)
    recoded = codes.view(np.int8)
    for code in changed:
        recoded = recoded + (codes == code).view(np.int8) * np.int8(int(table[code]) - code)
    return recoded


def pair(major: Coded, minor: Coded) -> Coded:
    """One code for each pair of codes, whether or not the pair occurs."""
    if major.size == 1 or minor.size == 1:
        return minor if major.size == 1 else major
    size = major.size * minor.size
    codes = major.codes.astype(code_type(size))
    codes *= minor.size
    np.add(codes, minor.codes, out=codes, casting="unsafe")
    return Coded(codes, size)


def crosstab(major: Coded, minor: Coded, weights: Array | None = None) -> Array:
    cells = pair(major, minor)
    return count(cells.codes, cells.size, weights).reshape(major.size, minor.size)


def run_starts(ordered: Array) -> Array:
    """True where a sorted array takes a new value."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def are_all_in_order(positions: Array, length: int) -> bool:
    """Whether taking these positions would change nothing."""
    return len(positions) == length and bool((np.diff(positions) == 1).all())


def sorted_set(values: Array) -> Array:
    """`np.unique`, which hashes, takes many times as long where most values differ."""
    ordered = np.sort(values)
    return ordered.compress(run_starts(ordered))


def distinct(values: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The sorted distinct values, and the weight of each."""
    if weights is None:
        return np.unique(values, return_counts=True)
    order = np.argsort(values)
    ordered = values[order]
    starts = np.flatnonzero(run_starts(ordered))
    return ordered[starts], np.add.reduceat(weights[order], starts)


def tally(coded: Coded, weights: Array | None = None) -> tuple[Array, Array]:
    """The codes that occur, in order, and the weight of each."""
    if coded.size > 4 * len(coded.codes) + _BLOCK:
        return distinct(coded.codes, weights)
    counts = count(coded.codes, coded.size, weights)
    present = np.flatnonzero(counts)
    return present, counts[present]


def _sorted_with_order(values: Array) -> tuple[Array, Array]:
    """Sorting each value's leading bits with its position is twice as fast as `argsort`."""
    if len(values) < _BLOCK or values.itemsize != 8 or values.dtype.kind not in "iuf":
        order = np.argsort(values)
        return values[order], order
    keys = values.view(np.int64)
    # The bits of negative floats count downwards.
    keys = keys ^ (keys >> 63 & 2**63 - 1) if values.dtype.kind == "f" else values
    packed, bits = (keys - keys.min()).view(np.uint64), len(values).bit_length()
    packed >>= max(0, int(packed.max()).bit_length() + bits - 64)
    packed <<= bits
    packed |= np.arange(len(values), dtype=np.uint64)
    packed.sort()
    packed &= (1 << bits) - 1
    order = packed.view(np.int64)
    ordered = values[order]
    if (ordered[1:] >= ordered[:-1]).all():
        return ordered, order
    # A stable sort is quick on what is nearly in order.
    mended = np.argsort(ordered, kind="stable")
    return ordered[mended], order[mended]


def rank(values: Array) -> Coded:
    """Dense ranks: equal values share a code, and the codes have no holes."""
    ordered, order = _sorted_with_order(values)
    ranks = np.cumsum(run_starts(ordered), dtype=code_type(len(values)))
    codes = np.empty_like(ranks)
    ranks -= 1
    codes[order] = ranks
    return Coded(codes, int(ranks[-1]) + 1 if len(ranks) else 0)


def compact(coded: Coded) -> Coded:
    """Renumber in the same order, leaving out the codes that do not occur."""
    if coded.size > 4 * len(coded.codes) + _BLOCK:
        return rank(coded.codes)
    used = count(coded.codes, coded.size) > 0
    if used.all():
        return coded
    size = int(used.sum())
    return Coded(gather((np.cumsum(used) - 1).astype(code_type(size)), coded.codes), size)


def combine(parts: Sequence[Coded]) -> Coded:
    """One code for each combination that occurs, in lexical order."""
    joint = parts[0]
    for part in parts[1:]:
        joint = compact(pair(joint, part))
    return joint


def stable_order(coded: Coded) -> Array:
    """Positions sorted by code, ties in their given order."""
    if coded.size < 2**15:
        return np.argsort(coded.codes.astype(code_type(coded.size), copy=False), kind="stable")
    # Sorting code and position as one number is several times faster than a stable sort.
    packed = coded.codes.astype(np.int64) << 32
    packed |= np.arange(len(packed))
    packed.sort()
    return packed & 0xFFFFFFFF


def representatives(coded: Coded) -> Array:
    """For each code, the position of some row that has it."""
    positions = np.zeros(coded.size, np.intp)
    for block in blocks(len(coded.codes)):
        positions[coded.codes[block]] = np.arange(block.start, block.stop)
        if coded.size < _BLOCK // 16 and np.count_nonzero(positions) == coded.size:
            break
    return positions


def lowest(values: Array, by: Coded) -> Array:
    """The least value for each code; `limits(values)[1]` where the code does not occur."""
    return _reduce_by(np.minimum, values, by, limits(values)[1])


def highest(values: Array, by: Coded) -> Array:
    """The greatest value for each code; `limits(values)[0]` where the code does not occur."""
    return _reduce_by(np.maximum, values, by, limits(values)[0])


def limits(values: Array) -> tuple[Any, Any]:
    if values.dtype.kind == "f":
        return -np.inf, np.inf
    return np.iinfo(values.dtype).min, np.iinfo(values.dtype).max


def _reduce_by(reduce: np.ufunc, values: Array, by: Coded, start: Any) -> Array:
    result = np.full(by.size, start, values.dtype)
    if by.size == 1:
        result[0] = reduce.reduce(values, initial=start)
        return result
    for block in blocks(len(values)):
        reduce.at(result, by.codes[block].astype(np.intp), values[block])
    return result


def single(length: int) -> Coded:
    """Every row with the one code 0."""
    return Coded(np.zeros(length, np.int8), 1)


def each(length: int) -> Coded:
    """Every row with a code of its own."""
    return Coded(np.arange(length), length)


def ranges(starts: Array, lengths: Array) -> Array:
    """The positions in these ranges, one range after another."""
    positions: Array = (starts - (np.cumsum(lengths) - lengths)).repeat(lengths)
    positions += np.arange(len(positions))
    return positions


def varies(values: Array, by: Coded) -> Array:
    """For each code, whether its rows have more than one value."""
    mask: Array = lowest(values, by) < highest(values, by)
    return mask
