"""The rows that a scheme works on, with their keys read and missing values settled."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldframe.arrays import Array, Coded, compact, each, single
from foldframe.backends.key_reader import Groups
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, counted
from foldframe.keys.amounts import Weights, read_flags, read_weights
from foldframe.keys.apart import Apart
from foldframe.keys.groups import read_groups, read_ids
from foldframe.keys.key import Key, columns_of
from foldframe.planning.linking import link, link_ids
from foldframe.planning.nearness import Buffering, id_space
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
    apart: Apart = field(default_factory=Apart)
    weight: Hashable | None = None
    train_only: Hashable | None = None

    @property
    def times(self) -> list[Hashable]:
        return [name for name in (self.time, self.label_end) if name is not None]

    @property
    def deciding(self) -> list[Hashable]:
        """The columns on which a row's label depends."""
        flags = [] if self.train_only is None else [self.train_only]
        return [*columns_of(self.group, self.by, self.apart.keys), *self.times, *flags]


class WholePool(NamedTuple):
    """With `train_only=`: the pool that has those rows too, and which of its rows they are."""

    pool: Pool
    is_train_only: Array


@dataclass(frozen=True)
class Pool:
    """All the rows in play, or one outer split's training rows."""

    name: str
    is_inner: bool
    rows: RowSummary
    # For each key of `group=`, its one column of codes; or, for `ff.either`, several of one kind.
    ids: list[list[Coded]] = field(default_factory=list)
    by: Coded | None = None
    times: Times | None = None
    # Each row's item in the `space` of `apart=`.
    items: Coded | None = None
    space: Buffering | None = None
    # For `by=ff.either(…)`, its columns of IDs.
    linking: list[Coded] = field(default_factory=list)
    weights: Weights | None = None
    whole: WholePool | None = None

    @cached_property
    def keys(self) -> list[Coded]:
        return [own[0] if len(own) == 1 else compact(link_ids(own)) for own in self.ids]

    @cached_property
    def groups(self) -> Coded:
        """Rows that must stay together."""
        return link(self.keys) if self.ids else each(len(self.rows))

    @property
    def in_full(self) -> Pool:
        """With the rows of `train_only=`."""
        return self.whole.pool if self.whole else self

    @property
    def amounts(self) -> Array | None:
        """How much each row counts towards a side's size, unless all count as one."""
        return self.weights.ticks if self.weights else self.rows.weights

    @property
    def scale(self) -> float:
        """How much of `total` a size of one stands for."""
        return self.weights.scale if self.weights else 1

    @cached_property
    def total(self) -> int:
        return len(self.rows) if self.amounts is None else int(self.amounts.sum())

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
    """The rows that may be dealt. Where time decides, `train_only=` rows are among them."""
    pool = _read(name, is_inner, rows, named)
    if named.train_only is not None:
        is_extra = read_flags(pool.rows, named.train_only)
        if is_extra.all():
            raise FoldframeError(
                f"train_only={named.train_only!r} is true in every row{pool.where}, so none can "
                "validate. It should mark only the rows that must not."
            )
        dealt = pool if pool.times else _read(name, is_inner, pool.rows.where(~is_extra), named)
        pool = replace(dealt, whole=WholePool(pool, is_extra))
    if named.weight is not None:
        pool = replace(pool, weights=read_weights(pool.rows, named.weight))
    return pool


def _read(name: str, is_inner: bool, rows: RowSummary, named: NamedColumns) -> Pool:
    if not len(rows):
        raise no_rows_error(name)
    keyed = [("group", key) for key in named.group] + [("by", key) for key in named.by]
    keyed += [("apart", key) for key in named.apart.keys]
    groups = [read_ids(rows, k.parts) if k.is_either else read_groups(rows, k) for _, k in keyed]
    if near := named.apart.near:
        keyed.append(("apart", near.key))
        groups.append(near.items_of(rows))
    times = None if named.time is None else read_times(rows, named.time, named.label_end)
    lacking = []
    for (argument, key), read in zip(keyed, groups, strict=True):
        if read.has_missing and named.missing in ("error", "skip"):
            mask: Array = np.logical_or.reduce(read.missing.reshape(-1, len(rows)))
            lacking.append((f"{argument}={key!r}", "key", mask))
    for argument, mask in (times.missing if times else {}).items():
        lacking.append((f"{argument}={getattr(named, argument)!r}", "time", mask))
    if lacking and named.missing != "skip":
        named_as, noun, mask = lacking[0]
        raise missing_error(named_as, noun, rows.total_of(mask), can_separate=rows.weights is None)
    if lacking:
        known = ~np.logical_or.reduce([mask for _, _, mask in lacking])
        return _read(name, is_inner, rows.where(known), named)
    keys = [_separated(read, rows) if named.missing == "separate" else read for read in groups]
    ids: dict[str, list[list[Coded]]] = {"group": [], "by": [], "apart": []}
    for (argument, _), own in zip(keyed, keys, strict=True):
        ids[argument].append([Coded(codes, own.size) for codes in own.codes.reshape(-1, len(rows))])
    pool = Pool(name, is_inner, rows, ids["group"], times=times)
    for by in ids["by"]:
        pool = replace(pool, linking=by) if len(by) > 1 else replace(pool, by=by[0])
    if near:
        return replace(pool, items=keys[-1], space=near.space)
    items, space = id_space(ids["apart"]) if ids["apart"] else (None, None)
    return replace(pool, items=items, space=space)


def no_rows_error(name: str) -> FoldframeError:
    return FoldframeError(
        f"No rows are left for {name!r}: every row is held out, on no side, or missing its "
        "key. Pass within=None to use held-out rows too."
    )


def missing_error(named_as: str, noun: str, rows: int, can_separate: bool) -> FoldframeError:
    choices = "missing='skip' to put those rows on no side"
    if noun == "key":
        choices += f", {'' if can_separate else 'or '}missing='together' to make them one group"
    if noun == "key" and can_separate:
        choices += ", or missing='separate' to make each a group of its own"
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
