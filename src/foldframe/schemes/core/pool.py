"""The rows that a scheme works on, with their keys read and missing values settled."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from foldframe.arrays import Array, Coded, single
from foldframe.backends.key_reader import Groups
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, counted
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, columns_of
from foldframe.keys.nearness import Neighbourhood
from foldframe.planning.linking import link
from foldframe.time.times import Times, read_times


@dataclass(frozen=True)
class NamedColumns:
    """The columns that a call names."""

    group: Sequence[Key] = ()
    stratify: Sequence[Key] = ()
    by: Sequence[Key] = ()
    time: Hashable | None = None
    label_end: Hashable | None = None
    missing: str = "error"
    apart: Neighbourhood | None = None

    @property
    def times(self) -> list[Hashable]:
        return [name for name in (self.time, self.label_end) if name is not None]

    @property
    def deciding(self) -> list[Hashable]:
        """The columns on which a row's label depends."""
        return [*columns_of(self.group, self.by), *self.times]


@dataclass(frozen=True)
class Pool:
    """All the rows in play, or one outer split's training rows."""

    name: str
    is_inner: bool
    rows: RowSummary
    keys: list[Coded] = field(default_factory=list)
    by: Coded | None = None
    times: Times | None = None
    # Each row's item in the space of `apart=`.
    items: Coded | None = None

    @cached_property
    def groups(self) -> Coded:
        """Rows that must stay together."""
        return link(self.keys)

    @cached_property
    def series(self) -> Coded:
        return self.by or single(len(self.rows))

    @property
    def where(self) -> str:
        """For messages."""
        if self.is_inner:
            return f" in the training set for {self.name}"
        return "" if self.rows.positions is None else " in play"


def read_pool(name: str, is_inner: bool, rows: RowSummary, named: NamedColumns) -> Pool:
    if not len(rows):
        raise no_rows_error(name)
    keyed = [("group", key) for key in named.group] + [("by", key) for key in named.by]
    groups = [read_groups(rows, key) for _, key in keyed]
    if named.apart:
        keyed.append(("apart", named.apart.key))
        groups.append(named.apart.items_of(rows))
    times = None if named.time is None else read_times(rows, named.time, named.label_end)

    lacking = []
    for (argument, key), read in zip(keyed, groups, strict=True):
        if read.has_missing and named.missing in ("error", "skip"):
            lacking.append((f"{argument}={key!r}", "key", read.missing))
    for argument, mask in (times.missing if times else {}).items():
        lacking.append((f"{argument}={getattr(named, argument)!r}", "time", mask))
    if lacking and named.missing != "skip":
        named_as, noun, mask = lacking[0]
        raise missing_error(named_as, noun, rows.total_of(mask))
    if lacking:
        known = ~np.logical_or.reduce([mask for _, _, mask in lacking])
        return read_pool(name, is_inner, rows.where(known), named)

    keys = [_separated(read, rows) if named.missing == "separate" else read for read in groups]
    items = keys.pop() if named.apart else None
    by = keys.pop() if named.by else None
    return Pool(name, is_inner, rows, list(keys), by, times, items)


def no_rows_error(name: str) -> FoldframeError:
    return FoldframeError(
        f"No rows are left for {name!r}: every row is held out, on no side, or missing its "
        "key. Pass within=None to use held-out rows too."
    )


def missing_error(named_as: str, noun: str, rows: int) -> FoldframeError:
    choices = "missing='skip' to put those rows on no side"
    if noun == "key":
        choices += (
            ", missing='together' to make them one group, or missing='separate' to make each a "
            "group of its own"
        )
    forms = "null, NaN, blank or all zero" if "ff.similar(" in named_as else "null, NaN or blank"
    return FoldframeError(
        f"{named_as} has {counted(rows, 'missing ' + noun)} ({forms}). Pass {choices}."
    )


def _separated(groups: Groups, rows: RowSummary) -> Coded:
    if not groups.has_missing:
        return groups
    if rows.weights is not None:
        raise FoldframeError(
            "missing='separate' needs row positions to tell rows without a key apart, and this "
            "engine has none. Use missing='together' or 'skip', or fill in the keys."
        )
    missing: Array = np.flatnonzero(groups.missing)
    codes = groups.codes.astype(np.int64)
    codes[missing] += np.arange(len(missing))
    return Coded(codes, groups.size - 1 + len(missing))
