"""`keep=`: where an earlier frame put each group."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, highest, lowest, representatives
from foldframe.assignments.catalog import Catalog
from foldframe.assignments.columns import SplitColumn
from foldframe.backends.dispatch import open_table
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, brief, counted, listed
from foldframe.keys.groups import (
    id_names,
    joined,
    read_groups,
    read_ids,
    shown_key,
    stored_keys,
    text_of,
)
from foldframe.keys.key import Key, as_code, columns_of
from foldframe.keys.matching import places_among, refuse_unfindable
from foldframe.schemes.core.call import TRAIN_AND_VALID, SchemeCall
from foldframe.schemes.core.pool import Pool


class EarlierSplit:
    """The frame, or the frames, that were passed as `keep=`."""

    def __init__(self, call: SchemeCall[Any], old: Any) -> None:
        if not call.named.group:
            raise FoldframeError(
                "keep= needs group=, to know a row again in the earlier frame. For single rows, "
                "give their ID column as the group."
            )
        if call.named.missing == "separate":
            raise FoldframeError(
                "keep= cannot be used with missing='separate': a row without a key cannot be "
                "known again. Use missing='together' or 'skip'."
            )
        self._keys = call.named.group
        refuse_unfindable("keep", self._keys)
        self._may_lack = call.named.missing == "together"
        frames = old if isinstance(old, list | tuple) else [old]
        self._tables, self._roles = [open_table(frame, "keep=") for frame in frames], call.roles

    def _read(
        self, table: Table, name: str, labels: Sequence[int | str]
    ) -> tuple[RowSummary, Array]:
        """The rows that are on a side, and the index of each one's label."""
        if not table.is_readable(name):
            raise FoldframeError(
                f"keep= has no column {name!r}. Pass the frame that the earlier call returned, "
                "and the same prefix= and repeats=."
            )
        column = Catalog(table, self._roles).named("keep", name)[0].columns[0]
        wanted = _indices(column, labels)
        keys = [table.resolve("In keep=, group", key) for key in columns_of(self._keys)]
        rows = table.summarise([name, *keys])
        rows = rows.where(column.is_placed(rows.read))
        return rows, wanted[rows.read(column)]

    def parts(self, pool: Pool, name: str, labels: Sequence[int | str]) -> Array:
        """For each group, the index in `labels` of the label that it had; -1 for a new group."""
        earlier = (self._read(table, name, labels) for table in self._tables)
        placed = [(rows, parts) for rows, parts in earlier if len(rows)]
        for key in self._keys if len(placed) > 1 else ():
            _refuse_disagreement(key, placed, labels)
        least = np.full(pool.groups.size, len(labels))
        most = np.full(pool.groups.size, -1)
        for (rows, parts), (key, columns) in product(
            placed, zip(self._keys, pool.ids, strict=True)
        ):
            coded = Coded(np.concatenate([own.codes for own in columns]), columns[0].size)
            was = _earlier_parts(rows, key, parts, pool, coded, self._may_lack)
            known = np.flatnonzero(was >= 0)
            groups = Coded(
                pool.groups.codes[representatives(coded)[known] % len(pool.rows)], pool.groups.size
            )
            least = np.minimum(least, lowest(was[known], groups))
            most = np.maximum(most, highest(was[known], groups))
        if placed and not (most >= 0).any():
            raise _unknown_error(self._keys[0], placed[0][0], pool)
        torn = np.flatnonzero((most >= 0) & (least < most))
        if len(torn):
            example = shown_key(pool.rows, self._keys[0], pool.groups, torn[0])
            raise FoldframeError(
                f"New rows link groups that keep= has in {labels[least[torn[0]]]!r} and in "
                f"{labels[most[torn[0]]]!r} of {name!r}, through group={as_code(self._keys)}; "
                f"{example} is among them. They cannot "
                "all stay. Drop the linking rows, or split afresh without keep=."
            )
        return most

    def folds(self, pool: Pool, names: Sequence[str]) -> Array:
        """The same for folds that were written as these splits."""
        sides = np.array([self.parts(pool, name, TRAIN_AND_VALID) for name in names])
        times = (sides == 1).sum(axis=0)
        if ((times != 1) & (sides >= 0).any(axis=0)).any():
            raise FoldframeError(
                f"In keep=, the groups do not each validate once in {listed(names, 3)}. Ask for "
                "the same folds as before."
            )
        return np.where(times == 1, sides.argmax(axis=0), -1)


def _refuse_disagreement(
    key: Key, placed: Sequence[tuple[RowSummary, Array]], labels: Sequence[int | str]
) -> None:
    frames = []
    for number, (rows, parts) in enumerate(placed, 1):
        if key.is_either:
            groups, texts = read_ids(rows, key.parts), id_names(rows, key.parts)
        else:
            groups = read_groups(rows, key)
            stored = zip(stored_keys(rows, key, groups), key.parts, strict=True)
            texts = joined(key, (text_of(values, part) for values, part in stored))
        was = highest(np.tile(parts, len(groups.codes) // len(rows)), groups)
        frames.append(pl.DataFrame({"key": texts, "part": was, "frame": number}).drop_nulls())
    keys = pl.concat(frames).unique(["key", "part"], keep="first", maintain_order=True)
    if len(moved := keys.filter(pl.col("key").is_duplicated()).sort("key", "frame")):
        (text, one, first), (_, other, second) = moved.head(2).rows()
        raise FoldframeError(
            f"The frames of keep= disagree on {counted(moved['key'].n_unique(), 'key')} of "
            f"group={key!r}: {brief(text)} is in {labels[one]!r} in frame {first}, and in "
            f"{labels[other]!r} in frame {second}. Keep only frames that were split with keep= "
            "from all those before them."
        )


def _unknown_error(key: Key, old: RowSummary, pool: Pool) -> FoldframeError:
    was = shown_key(old, key, read_groups(old, key), 0)
    return FoldframeError(
        f"keep= has none of this frame's keys of group={key!r}: there they are like {was}, and "
        f"here like {shown_key(pool.rows, key, pool.keys[0], 0)}. If a file changed them, give "
        "the column the same type in both. If every group really is new, leave keep= out."
    )


def _indices(column: SplitColumn, labels: Sequence[int | str]) -> Array:
    """For each of the column's parts, where its label stands among those wanted now."""
    places = {
        f"fold {label}" if isinstance(label, int) else label: i for i, label in enumerate(labels)
    }
    indices = np.full(column.nowhere, -1)
    for part in column.sides.tolist():
        if column.part_name(part) not in places:
            raise FoldframeError(
                f"keep= has rows in {column.part_name(part)} of {column.name!r}, which this call "
                "does not make. Ask for the same folds or sides as before."
            )
        indices[part] = places[column.part_name(part)]
    return indices


def _earlier_parts(
    old: RowSummary, key: Key, parts: Array, pool: Pool, coded: Coded, may_lack: bool
) -> Array:
    """For each of the sample's keys, its part in the old rows, or -1."""
    groups = read_ids(old, key.parts) if key.is_either else read_groups(old, key)
    parts = np.tile(parts, len(groups.codes) // len(old))
    least, most = lowest(parts, groups), highest(parts, groups)
    torn = least < most
    # Rows without a key were a group only if the earlier call kept them together.
    if groups.has_missing and torn[-1]:
        torn[-1], most[-1] = False, -1
    if torn.any():
        example = "an ID" if key.is_either else shown_key(old, key, groups, torn.argmax())
        raise FoldframeError(
            f"keep= has {example} of group={key!r} on two sides, so it "
            "was not split by that key. Pass the same group= as before."
        )
    places = places_among(key, (old, groups), (pool.rows, coded), may_lack)
    was: Array = np.append(most, [-1])[places]
    return was
