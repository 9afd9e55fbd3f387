"""Deals whole groups to folds or sides, through the balance search."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foldframe.arrays import Array, Coded, compact, count, gather, single
from foldframe.errors import BalanceWarning, FoldframeError, counted
from foldframe.frames.classes import read_classes
from foldframe.frames.groups import shown_key
from foldframe.frames.keys import as_code
from foldframe.planning.balance import Goal, count_classes, search, search_avoiding
from foldframe.planning.dealing import deal
from foldframe.planning.quotas import fold_quotas
from foldframe.planning.randomness import Stream
from foldframe.schemes.job import Job
from foldframe.schemes.repeating import draw_unseen, too_few_partitions
from foldframe.schemes.sample import Sample

# A side this far from its share is lopsided; a repeat this much worse than the first is no repeat.
_LOPSIDED = 0.25


class GroupDealer:
    def __init__(self, job: Job, sample: Sample, k: int) -> None:
        self._job, self._sample, self._groups = job, sample, sample.groups
        rows = sample.rows
        self._keys = [read_classes(rows, key, k) for key in job.request.stratify]
        self._counts = count_classes(self._groups, self._keys or [single(len(rows))], rows.weights)
        self._seen: set[bytes] = set()
        self._first_imbalance = np.inf

    def strata(self) -> Coded:
        """The groups by class, for schemes that draw groups as they would draw rows."""
        return Goal(self._counts, np.ones(1)).dominant

    def sides(self, sizes: Array, name: str, kept: Array | None = None) -> Array:
        """A placing not given before, for as long as there is a well-balanced one."""
        require_groups(self._job, self._sample, len(sizes), f"{len(sizes)} sides")
        stream = self._job.stream(name)
        labels = self._search(self._counts, sizes, stream, kept)
        if labels is None:
            self._seen.clear()
            labels = self._search(self._counts, sizes, stream, kept)
            assert labels is not None
        self._warn_if_lopsided(labels, sizes, kept)
        return gather(labels, self._groups.codes)

    def folds(self, k: int, name: str, repeats: int, by_rows: bool, kept: Array | None) -> Array:
        stream, shares = self._job.stream(name), np.ones(k)
        if kept is not None:
            # The kept groups already differ from one repeat to the next.
            self._seen.clear()
        if by_rows:
            labels = self._search(self._counts, shares, stream, kept, are_folds=True)
        elif kept is None:
            labels = self._deal_evenly(k, stream)
        else:
            everyone = Coded(np.arange(self._groups.size), self._groups.size)
            ones = count_classes(everyone, [compact(self.strata())], None)
            labels = self._search(ones, shares, stream, kept, are_folds=True)
        if labels is None:
            raise too_few_partitions(
                repeats, len(self._seen), k, counted(self._groups.size, "group")
            )
        if by_rows:
            self._warn_if_lopsided(labels, shares, kept)
        return gather(labels, self._groups.codes)

    def _deal_evenly(self, k: int, stream: Stream) -> Array | None:
        strata = self.strata()
        totals = count(strata.codes, strata.size)
        return draw_unseen(
            lambda: deal(strata, fold_quotas(totals, k, stream), stream), k, self._seen
        )

    def _search(
        self,
        counts: Array,
        shares: Array,
        stream: Stream,
        kept: Array | None,
        are_folds: bool = False,
    ) -> Array | None:
        goal = Goal(counts, shares, are_folds=are_folds)
        if kept is not None and (kept >= 0).any():
            return self._search_around(goal, stream, kept)
        labels = search_avoiding(goal, stream, self._seen)
        if labels is None:
            return None
        imbalance = goal.imbalance(goal.loads(labels))
        if self._seen and imbalance > self._first_imbalance + _LOPSIDED:
            return None
        if not self._seen:
            self._first_imbalance = imbalance
        self._seen.add(goal.fingerprint(labels))
        return labels

    def _search_around(self, whole: Goal, stream: Stream, kept: Array) -> Array:
        is_new = kept < 0
        base = whole.added_by(whole.counts[np.flatnonzero(~is_new)], kept[~is_new])
        empty = int((~base.any(axis=1)).sum())
        if empty > is_new.sum():
            raise FoldframeError(
                f"keep= leaves {counted(empty, 'side')} empty, and there are only "
                f"{counted(int(is_new.sum()), 'new group')} to put there. Ask for the same folds "
                "or sides as before, or split afresh without keep=."
            )
        labels = kept.astype(np.int32)
        if is_new.any():
            goal = Goal(whole.counts[np.flatnonzero(is_new)], whole.shares, base)
            labels[is_new] = search(goal, stream)
        return labels

    def _warn_if_lopsided(self, labels: Array, shares: Array, kept: Array | None) -> None:
        goal = Goal(self._counts, shares)
        loads, keys = goal.loads(labels), max(1, len(self._keys))
        rows, ideal = loads.sum(axis=1) / keys, goal.targets.sum(axis=1) / keys
        worst = int((np.abs(rows - ideal) / ideal).argmax())
        lacking = np.flatnonzero(((loads == 0) & (goal.targets >= 2)).any(axis=0))
        if abs(rows[worst] - ideal[worst]) > max(1, _LOPSIDED * ideal[worst]):
            share = rows[worst] / rows.sum()
            problem = f"one side has {share:.0%} of the rows, not {goal.shares[worst]:.0%}"
            cause = self._size_cause(goal.shares.max(), kept)
        elif len(lacking):
            holders = int((self._counts[:, [lacking[0]]] > 0).sum())
            problem = f"some sides lack class {self._class_name(int(lacking[0]))}"
            cause = f"it occurs in only {counted(holders, 'group')}"
        else:
            return
        self._job.warn(
            BalanceWarning(
                f"Groups stay whole, so the split is lopsided: {problem}, as {cause}. "
                "Fewer folds or a finer group key would balance better."
            )
        )

    def _size_cause(self, largest_side: float, kept: Array | None) -> str:
        sizes, keys = self._sample.rows.count(self._groups), self._job.request.group
        groups, share = counted(len(sizes), "group"), sizes.max() / sizes.sum()
        name = shown_key(self._sample.rows, keys[0], self._groups, sizes.argmax())
        largest = f"{keys[0].label} {name}"
        if len(keys) > 1:
            largest += " with the rows linked to it"
        cause = f"{largest} holds {share:.0%} of the rows"
        if share > largest_side:
            cause += f" (the largest of {groups})"
        else:
            cause = f"the {groups} are too coarse to divide better ({cause})"
        return cause if kept is None else f"keep= fixes the earlier groups and {cause}"

    def _class_name(self, index: int) -> str:
        for key, classes in zip(self._job.request.stratify, self._keys, strict=True):
            if index < classes.size:
                return f"{classes.name(index)!r} of {key!r}"
            index -= classes.size
        raise AssertionError(index)


def require_groups(job: Job, sample: Sample, needed: int, wanted: str) -> None:
    keys: Sequence[object] = job.request.group
    found = sample.groups.size
    if found >= needed:
        return
    if len(keys) > 1 and min(key.size for key in sample.keys) > found:
        joined = "all rows are linked" if found == 1 else f"the rows form only {found} linked sets"
        inner = ", ".join(map(repr, keys))
        raise FoldframeError(
            f"group={as_code(job.request.group)} keeps together rows that share any of the keys, "
            f"and {joined}{sample.where}, too few for {wanted}. If the keys are crossed, as raters "
            f"and items are, use crossed([{inner}]). If they make one key, use "
            f"ff.combined({inner})."
        )
    raise FoldframeError(
        f"At least {needed} groups are needed for {wanted}, but group={as_code(job.request.group)} "
        f"has only {found}{sample.where}. Ask for fewer, or use a finer group key."
    )
