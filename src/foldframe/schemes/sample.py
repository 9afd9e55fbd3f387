"""The rows that a scheme works on, with their keys read and missing values settled."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from foldframe.arrays import Array, Coded, single
from foldframe.errors import FoldframeError, counted
from foldframe.frames.groups import Groups, read_groups
from foldframe.frames.keys import Key, columns_of
from foldframe.frames.rows import Rows
from foldframe.frames.times import Times, read_times
from foldframe.planning.linking import link


@dataclass(frozen=True)
class Request:
    """The columns that a call names."""

    group: Sequence[Key] = ()
    stratify: Sequence[Key] = ()
    by: Sequence[Key] = ()
    time: Hashable | None = None
    label_end: Hashable | None = None
    missing: str = "error"

    @property
    def times(self) -> list[Hashable]:
        return [name for name in (self.time, self.label_end) if name is not None]

    @property
    def deciding(self) -> list[Hashable]:
        """The columns on which a row's label depends."""
        return [*columns_of(self.group, self.by), *self.times]


@dataclass(frozen=True)
class Sample:
    """All the rows in play, or one outer split's training rows."""

    name: str
    is_inner: bool
    rows: Rows
    keys: list[Coded] = field(default_factory=list)
    by: Coded | None = None
    times: Times | None = None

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


def read_sample(name: str, is_inner: bool, rows: Rows, request: Request) -> Sample:
    if not len(rows):
        raise no_rows_error(name)
    named = [("group", key) for key in request.group] + [("by", key) for key in request.by]
    groups = [read_groups(rows, key) for _, key in named]
    times = None if request.time is None else read_times(rows, request.time, request.label_end)

    lacking = []
    for (argument, key), read in zip(named, groups, strict=True):
        if read.has_missing and request.missing in ("error", "skip"):
            lacking.append((f"{argument}={key!r}", "key", read.missing))
    for argument, mask in (times.missing if times else {}).items():
        lacking.append((f"{argument}={getattr(request, argument)!r}", "time", mask))
    if lacking and request.missing != "skip":
        named_as, noun, mask = lacking[0]
        raise missing_error(named_as, noun, rows.total_of(mask))
    if lacking:
        known = ~np.logical_or.reduce([mask for _, _, mask in lacking])
        return read_sample(name, is_inner, rows.where(known), request)

    keys = [_separated(read, rows) if request.missing == "separate" else read for read in groups]
    by = keys.pop() if request.by else None
    return Sample(name, is_inner, rows, list(keys), by, times)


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
    return FoldframeError(
        f"{named_as} has {counted(rows, 'missing ' + noun)} (null, NaN or blank). Pass {choices}."
    )


def _separated(groups: Groups, rows: Rows) -> Coded:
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
