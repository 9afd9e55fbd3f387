"""The groups of a sample by class, and what to say when they cannot be split well."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded, count
from foldframe.errors import BalanceWarning, FoldframeError, counted
from foldframe.keys.classes import Spread, class_counts, read_classes
from foldframe.keys.groups import shown_key
from foldframe.keys.key import Key, as_code
from foldframe.keys.nearness import Neighbourhood, derivation
from foldframe.planning.balance import LOPSIDED, Goal
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.pool import Pool


class GroupTally:
    """`counts` has each group's rows in each class, with the classes of all keys side by side."""

    def __init__(self, call: SchemeCall[Any], pool: Pool, spread: Spread) -> None:
        self.call, self.pool, self.groups = call, pool, pool.groups
        self._keys = [read_classes(pool.rows, key, spread) for key in call.named.stratify]
        self.counts = class_counts(self.groups, self._keys, pool.amounts)
        self._unit = "weight" if pool.weights else "rows"

    @cached_property
    def sizes(self) -> Array:
        if len(self._keys) < 2 and all(key.tags is None for key in self._keys):
            sizes: Array = self.counts @ np.ones(self.counts.shape[1], np.int64)
            return sizes
        return count(self.groups.codes, self.groups.size, self.pool.amounts)

    def strata(self) -> Coded:
        """The groups by class, for schemes that draw groups as they would draw rows."""
        return Goal(self.counts, np.ones(1)).dominant

    def largest(self, among: Array | bool = True) -> str:
        keys, group = self.call.named.group, (self.sizes * among).argmax()
        share = f"holds {self.sizes[group] / self.sizes.sum():.0%} of the {self._unit}"
        if not keys:
            return f"one row {share}"
        if keys[0].is_by_nearness:
            return f"one chain of near rows, which apart= could cut, {share}"
        if keys[0].is_either:
            return f"one chain of pairs, which crossed could cut, {share}"
        name = shown_key(self.pool.rows, keys[0], self.groups, group)
        linked = " with the rows linked to it" if len(keys) > 1 else ""
        return f"{keys[0].label} {name}{linked} {share}"

    def refuse_chained(self, most: float) -> None:
        """Refuse a group that near pairs have chained into more than this share of the rows."""
        keys = self.call.named.group
        if any(key.is_by_nearness for key in keys) and self.sizes.max() > most * self.sizes.sum():
            raise chained_error(keys, self.pool)

    def warn_if_lopsided(self, labels: Array, shares: Array, kept: Array | None) -> None:
        if self.call.has_warned(BalanceWarning):
            return
        goal = Goal(self.counts, shares)
        if problem := uneven_side(goal, count(labels, len(shares), self.sizes), self._unit):
            cause = self._size_cause(goal.shares.max(), kept)
        elif len(lacking := lacking_classes(goal, labels, self.pool.total / self.pool.rows.total)):
            holders = int((self.counts[:, [lacking[0]]] > 0).sum())
            problem = f"some sides lack class {self._class_name(int(lacking[0]))}"
            cause = f"it occurs in only {counted(holders, 'group')}"
        else:
            return
        self.call.warn(
            BalanceWarning(
                f"Groups stay whole, so the split is lopsided: {problem}, as {cause}. "
                "Fewer folds or a finer group key would balance better."
            )
        )

    def _size_cause(self, largest_side: float, kept: Array | None) -> str:
        groups = counted(len(self.sizes), "group")
        if self.sizes.max() > largest_side * self.sizes.sum():
            cause = f"{self.largest()} (the largest of {groups})"
        else:
            cause = f"the {groups} are too coarse to divide better ({self.largest()})"
        return cause if kept is None else f"keep= fixes the earlier groups and {cause}"

    def _class_name(self, index: int) -> str:
        for key, classes in zip(self.call.named.stratify, self._keys, strict=True):
            if index < classes.size:
                return f"{classes.name(index)!r} of {key!r}"
            index -= classes.size
        raise AssertionError(index)


def uneven_side(goal: Goal, rows: Array, unit: str) -> str | None:
    """How far off its share the worst side is, if that is lopsided."""
    ideal = goal.shares * rows.sum()
    worst = int((np.abs(rows - ideal) / ideal).argmax())
    if abs(rows[worst] - ideal[worst]) <= max(1, LOPSIDED * ideal[worst]):
        return None
    return (
        f"one side has {rows[worst] / rows.sum():.0%} of the {unit}, not {goal.shares[worst]:.0%}"
    )


def lacking_classes(goal: Goal, labels: Array, a_row: float) -> Array:
    """Those of which a side has none, where it should have two rows."""
    return np.flatnonzero(((goal.loads(labels) == 0) & (goal.targets >= 2 * a_row)).any(axis=0))


def chained_error(keys: Sequence[Key], pool: Pool) -> FoldframeError:
    largest = pool.rows.count(pool.groups).max()
    way_out = (
        "Pass it as apart= instead, which cuts the chain and leaves out the rows along the cut; "
        "or ask for nearer pairs."
    )
    for near in map(derivation, keys):
        if isinstance(near, Neighbourhood) and near.is_crowded(0.2, of_items=0.75):
            way_out = f"Most values are near very many others. {near.way_out_of_crowding()}"
    return FoldframeError(
        f"group={as_code(keys)} chains {largest:,} of the {counted(pool.rows.total, 'row')}"
        f"{pool.where} into one group, which is too large to deal. {way_out}"
    )


def require_groups(call: SchemeCall[Any], pool: Pool, needed: int, wanted: str) -> None:
    keys = call.named.group
    found = pool.groups.size
    if found >= needed:
        return
    if not keys:
        raise FoldframeError(
            f"There are only {counted(found, 'row')}{pool.where}, too few for {wanted}."
        )
    for key in (key for key in keys if key.is_either and pool.rows.total >= needed):
        raise FoldframeError(
            f"group={key!r} links the rows into {counted(found, 'set')}{pool.where}, too few for "
            f"{wanted}. Use crossed({key!r}), which leaves out the pairs that bridge two sides."
        )
    if any(key.is_by_nearness for key in keys) and pool.rows.total >= needed:
        raise chained_error(keys, pool)
    if len(keys) > 1 and min(key.size for key in pool.keys) > found:
        joined = "all rows are linked" if found == 1 else f"the rows form only {found} linked sets"
        inner = ", ".join(map(repr, keys))
        raise FoldframeError(
            f"group={as_code(call.named.group)} keeps together rows that share any of the keys, "
            f"and {joined}{pool.where}, too few for {wanted}. If the keys are crossed, as raters "
            f"and items are, use crossed([{inner}]). If they make one key, use "
            f"ff.combined({inner})."
        )
    raise FoldframeError(
        f"At least {needed} groups are needed for {wanted}, but group={as_code(call.named.group)} "
        f"has only {found}{pool.where}. Ask for fewer, or use a finer group key."
    )


def require_new_groups(kept: Array, parts: int) -> None:
    empty, new = parts - len(np.unique(kept[kept >= 0])), int((kept < 0).sum())
    if empty > new:
        raise FoldframeError(
            f"keep= leaves {counted(empty, 'side')} empty, and there are only "
            f"{counted(new, 'new group')} to put there. Ask for the same folds "
            "or sides as before, or split afresh without keep=."
        )
