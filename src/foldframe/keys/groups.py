"""Reads a group key into codes that do not depend on row order or on how the key is stored."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import (
    Coded,
    code_type,
    combine,
    compact,
    count,
    gather,
    rank,
    witnesses,
)
from foldframe.backends.encoding import as_whole_numbers
from foldframe.backends.key_reader import Groups
from foldframe.backends.rows import RowSummary
from foldframe.errors import brief
from foldframe.keys.group_text import group_text
from foldframe.keys.key import Key, KeyPart
from foldframe.keys.key_text import SEPARATOR, key_text


def read_groups(rows: RowSummary, key: Key) -> Groups:
    """Whole numbers come first, by value, then text."""
    if rows.positions is None:
        return rows.remember(("groups", key), lambda: _read_key(rows, key))
    return _read_key(rows, key)


def _read_key(rows: RowSummary, key: Key) -> Groups:
    parts = [_read_part(rows, part) for part in key.parts]
    if len(parts) == 1:
        return parts[0]
    joint = combine(parts)
    if not any(part.has_missing for part in parts):
        return Groups(joint.codes, joint.size)
    missing = np.logical_or.reduce([part.missing for part in parts])
    joint = compact(Coded(np.where(missing, joint.size, joint.codes), joint.size + 1))
    return Groups(joint.codes, joint.size, True)


def _read_part(rows: RowSummary, part: KeyPart) -> Groups:
    encoded = rows.encode(part.column)
    ranks = rows.remember(("ranks", part), lambda: rank_keys(encoded.values, part))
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
    keys = text_of(values, part) if numbers is None else numbers
    present = keys.drop_nulls() if keys.has_nulls() else keys
    ranked = _rank_texts(present) if numbers is None else rank(present.to_numpy())
    if len(present) == len(keys):
        return ranked
    codes = np.full(len(values), ranked.size)
    codes[keys.is_not_null().to_numpy()] = ranked.codes
    return Coded(codes, ranked.size)


def _rank_texts(texts: pl.Series) -> Coded:
    if texts.is_empty():
        return Coded(np.zeros(0, np.int64), 0)
    by_text = texts.rank("dense").to_numpy().astype(np.int64) - 1
    numbers = texts.cast(pl.Int128, strict=False)
    if numbers.null_count() == len(numbers):
        return Coded(by_text, int(by_text.max()) + 1)
    by_number = numbers.rank("dense").fill_null(len(texts) + 1).to_numpy().astype(np.int64)
    return rank(by_number * len(texts) + by_text)


def stored_keys(rows: RowSummary, key: Key, groups: Coded) -> list[pl.Series]:
    """For each of the key's columns, a value of each group as it is stored."""
    example = witnesses(groups)
    columns = (rows.encode(column) for column in key.columns)
    return [encoded.values.gather(encoded.codes[example]) for encoded in columns]


def joined(texts: Iterable[pl.Series]) -> pl.Series:
    """The key text of a key of several parts; null if any is missing."""
    return pl.select(pl.concat_str(texts, separator=SEPARATOR)).to_series()


def shown_key(rows: RowSummary, key: Key, groups: Coded, code: Any) -> str:
    """The key of a row in one group, as stored, for a message."""
    row, values = np.argmax(groups.codes == code), []
    for column in key.columns:
        encoded = rows.encode(column)
        values.append(encoded.values[int(encoded.codes[row])])
    return brief(values[0] if len(values) == 1 else tuple(values))
