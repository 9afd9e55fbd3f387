"""Reads a group key into codes that do not depend on row order or on how the key is stored."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import (
    Array,
    Coded,
    code_type,
    combine,
    compact,
    count,
    gather,
    rank,
    representatives,
)
from foldframe.backends.encoding import Encoded, as_whole_numbers
from foldframe.backends.key_reader import Groups
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import value_alias
from foldframe.errors import brief
from foldframe.keys.group_text import group_text
from foldframe.keys.key import Key, KeyPart
from foldframe.keys.key_text import SEPARATOR, key_text
from foldframe.planning.linking import link_ids

_MANY_TEXTS = 100_000


def read_groups(rows: RowSummary, key: Key) -> Groups:
    """Whole numbers come first, by value, then text."""
    if rows.positions is None:
        return rows.remember(("groups", key), lambda: _read_key(rows, key))
    return _read_key(rows, key)


def _read_key(rows: RowSummary, key: Key) -> Groups:
    if key.is_either:
        return _linked(read_ids(rows, key.parts), len(rows))
    parts = [_read_part(rows, part) for part in key.parts]
    for start, stop in key.unordered:
        ids = read_ids(rows, key.parts[start:stop])
        sorted_ids = np.sort(ids.codes.reshape(stop - start, -1), axis=0)
        parts[start:stop] = [Groups(codes, ids.size, ids.has_missing) for codes in sorted_ids]
    if len(parts) == 1:
        return parts[0]
    joint = combine(parts)
    if not any(part.has_missing for part in parts):
        return Groups(joint.codes, joint.size)
    missing = np.logical_or.reduce([part.missing for part in parts])
    joint = compact(Coded(np.where(missing, joint.size, joint.codes), joint.size + 1))
    return Groups(joint.codes, joint.size, True)


def _id_texts(rows: RowSummary, parts: Sequence[KeyPart]) -> Encoded:
    """The key texts of several columns, one below the other."""
    each = [rows.encode(part.column) for part in parts]
    starts = np.cumsum([0, *(len(encoded.values) for encoded in each)])
    return Encoded(
        np.concatenate([e.codes + start for e, start in zip(each, starts, strict=False)]),
        pl.concat(text_of(e.values, part) for e, part in zip(each, parts, strict=True)),
    )


def read_ids(rows: RowSummary, parts: Sequence[KeyPart]) -> Groups:
    """Columns of one kind, one below the other, as a single key."""

    def read() -> Groups:
        texts = _id_texts(rows, parts)
        return _in_use(texts, _ranked(texts.values, are_texts=True))

    return read() if rows.positions is not None else rows.remember(("ids", tuple(parts)), read)


def id_names(rows: RowSummary, parts: Sequence[KeyPart]) -> pl.Series:
    """The key text of each code that `read_ids` gives."""
    texts = _id_texts(rows, parts)
    return texts.values.gather(texts.codes[representatives(read_ids(rows, parts))])


def stored_ids(rows: RowSummary, parts: Sequence[KeyPart], codes: Any) -> list[Any]:
    """A few of the codes that `read_ids` gives, as they are stored."""
    columns, places = np.divmod(representatives(read_ids(rows, parts))[codes], len(rows))
    encoded = (rows.encode(parts[column].column) for column in columns)
    return [own.values[int(own.codes[row])] for own, row in zip(encoded, places, strict=True)]


def _linked(ids: Groups, rows: int) -> Groups:
    """The sets of rows that shared IDs link. A row is missing only if all its IDs are."""
    codes = ids.codes.reshape(-1, rows)
    first = codes.min(axis=0)
    codes = np.where(ids.missing.reshape(-1, rows), first, codes)
    linked = compact(link_ids([Coded(column, ids.size) for column in codes]))
    return Groups(linked.codes, linked.size, ids.has_missing and first.max() == ids.size - 1)


def _read_part(rows: RowSummary, part: KeyPart) -> Groups:
    return _in_use(rows.encode(part.column), value_ranks(rows, part))


def value_ranks(rows: RowSummary, part: KeyPart) -> Coded:
    """`rank_keys` of a column's distinct values."""
    return rows.remember(
        ("ranks", part), lambda: rank_keys(rows.encode(part.column).values, part), part.column
    )


def _in_use(encoded: Encoded, ranks: Coded) -> Groups:
    used = np.zeros(ranks.size + 1, bool)
    if encoded.all_used:
        used[ranks.codes] = True
    else:
        used[ranks.codes[count(encoded.codes, len(encoded.values)) > 0]] = True
    size = int(used.sum())
    renumbered = (np.cumsum(used) - 1).astype(code_type(size))[ranks.codes]
    return Groups(gather(renumbered, encoded.codes), size, bool(used[-1]))


def text_of(values: pl.Series, part: KeyPart) -> pl.Series:
    return (key_text if part.frozen else group_text)(values, part.exact)


def rank_keys(values: pl.Series, part: KeyPart) -> Coded:
    """The rank of each value's key text; `size` itself where the key is missing."""
    numbers = as_whole_numbers(values)
    return _ranked(text_of(values, part) if numbers is None else numbers, numbers is None)


def _ranked(keys: pl.Series, are_texts: bool) -> Coded:
    present = keys.drop_nulls() if keys.has_nulls() else keys
    ranked = _rank_texts(present) if are_texts else rank(present.to_numpy())
    if len(present) == len(keys):
        return ranked
    codes = np.full(len(keys), ranked.size)
    codes[keys.is_not_null().to_numpy()] = ranked.codes
    return Coded(codes, ranked.size)


def _in_byte_order(texts: pl.Series) -> Array:
    """Dense ranks. Many texts are sorted as numbers, by their first bytes, where those differ."""

    def firsts(some: pl.Series) -> Array:
        bytes_ = some.str.pad_end(8, "\0").cast(pl.Binary).bin.head(8)
        return bytes_.bin.reinterpret(dtype=pl.UInt64, endianness="big").to_numpy()

    sample = texts.gather_every(1 + len(texts) // 2_000)
    if len(texts) < _MANY_TEXTS or len(np.unique(firsts(sample))) < 0.99 * len(sample):
        dense: Array = texts.rank("dense").to_numpy().astype(np.int64) - 1
        return dense
    rough = rank(firsts(texts))
    tied = np.flatnonzero(count(rough.codes, rough.size)[rough.codes] > 1)
    ranks = rough.codes.astype(np.int64)
    if len(tied):
        ranks <<= 32
        ranks[tied] += texts.gather(tied).rank("dense").to_numpy()
        ranks = rank(ranks).codes.astype(np.int64)
    return ranks


def _rank_texts(texts: pl.Series) -> Coded:
    if texts.is_empty():
        return Coded(np.zeros(0, np.int64), 0)
    by_text = _in_byte_order(texts)
    numbers = texts.cast(pl.Int128, strict=False)
    if numbers.null_count() == len(numbers):
        return Coded(by_text, int(by_text.max()) + 1)
    by_number = numbers.rank("dense").fill_null(len(texts) + 1).to_numpy().astype(np.int64)
    return rank(by_number * len(texts) + by_text)


def stored_keys(rows: RowSummary, key: Key, groups: Coded) -> list[pl.Series]:
    """For each of the key's columns, a value of each group as it is stored."""
    example = representatives(groups)
    columns = (rows.encode(column) for column in key.columns)
    return [encoded.values.gather(encoded.codes[example]) for encoded in columns]


def joined(key: Key, texts: Iterable[pl.Series]) -> pl.Series:
    """The key text of a key of several parts; null if any is missing."""
    frame = pl.DataFrame({value_alias(index): text for index, text in enumerate(texts)})
    parts = in_order(nw.from_native(frame, eager_only=True), key, frame.columns)
    return parts.select(nw.concat_str(frame.columns, separator=SEPARATOR)).to_polars().to_series()


def in_order[AnyFrame: (nw.DataFrame[Any], nw.LazyFrame[Any])](
    frame: AnyFrame, key: Key, aliases: Sequence[str]
) -> AnyFrame:
    """Sort each unordered run of a key's columns, in every row."""
    for start, stop in key.unordered:
        for low, high in combinations(aliases[start:stop], 2):
            is_sorted = nw.when(nw.col(low) <= nw.col(high))
            swapped = {
                low: is_sorted.then(low).otherwise(high),
                high: is_sorted.then(high).otherwise(low),
            }
            frame = frame.with_columns(**swapped)
    return frame


def shown_key(rows: RowSummary, key: Key, groups: Coded, code: Any) -> str:
    """The key of a row in one group, as stored, for a message."""
    row, values = np.argmax(groups.codes == code), []
    for column in key.columns:
        encoded = rows.encode(column)
        values.append(encoded.values[int(encoded.codes[row])])
    return brief(values[0] if len(values) == 1 else tuple(values))
