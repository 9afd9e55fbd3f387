"""Deals whole groups to folds, through the balance search."""

import numpy as np

from foldframe.arrays import Array, Coded, compact, count, gather
from foldframe.errors import counted
from foldframe.planning.balance import LOPSIDED, Goal, count_classes, level, search, search_avoiding
from foldframe.planning.dealing import deal
from foldframe.planning.quotas import fold_quotas
from foldframe.planning.randomness import Stream
from foldframe.schemes.core.group_tally import GroupTally, require_new_groups
from foldframe.schemes.core.repeats import draw_unseen, too_few_partitions


class GroupDealer:
    """Gives another partition each time that it is asked."""

    def __init__(self, tally: GroupTally, repeats: int = 1) -> None:
        # The last of the search's work gains little, so many repeats share that of two.
        self._effort = min(1, max(0.15, 2 / repeats))
        self._tally, self._groups = tally, tally.groups
        self._seen: set[bytes] = set()
        self._first_imbalance = np.inf

    def folds(self, k: int, name: str, repeats: int, by_rows: bool, kept: Array | None) -> Array:
        stream, shares = self._tally.call.stream(name), np.ones(k)
        if kept is not None:
            # The kept groups already differ from one repeat to the next.
            self._seen.clear()
        if by_rows:
            labels = self._search(Goal(self._tally.counts, shares), stream, kept)
        elif kept is None:
            labels = self._deal_evenly(k, stream)
        else:
            everyone = Coded(np.arange(self._groups.size), self._groups.size)
            ones = count_classes(everyone, [compact(self._tally.strata())], None)
            labels = self._search(Goal(ones, shares), stream, kept)
        if labels is None:
            raise too_few_partitions(
                repeats, len(self._seen), k, counted(self._groups.size, "group")
            )
        if by_rows:
            self._tally.warn_if_lopsided(labels, shares, kept)
        return gather(labels, self._groups.codes)

    def _deal_evenly(self, k: int, stream: Stream) -> Array | None:
        strata = self._tally.strata()
        totals = count(strata.codes, strata.size)
        return draw_unseen(
            lambda: deal(strata, fold_quotas(totals, k, stream), stream), k, self._seen
        )

    def _search(self, goal: Goal, stream: Stream, kept: Array | None) -> Array | None:
        if kept is not None and (kept >= 0).any():
            return search_around(goal, stream, kept)
        labels = search_avoiding(goal, stream, self._seen, self._effort)
        if labels is None:
            return None
        leveled = level(goal, labels.copy(), stream)
        labels = labels if goal.fingerprint(leveled) in self._seen else leveled
        imbalance = goal.imbalance(goal.loads(labels))
        # A partition that is much worse balanced than the first does not count as another one.
        if self._seen and imbalance > self._first_imbalance + LOPSIDED:
            return None
        if not self._seen:
            self._first_imbalance = imbalance
        self._seen.add(goal.fingerprint(labels))
        return labels


def search_around(whole: Goal, stream: Stream, kept: Array) -> Array:
    """Place the new groups, at -1 in `kept`, to even out those that stay."""
    require_new_groups(kept, whole.parts)
    is_new, labels = kept < 0, kept.astype(np.int32)
    if is_new.any():
        base = whole.added_by(whole.counts[np.flatnonzero(~is_new)], kept[~is_new])
        goal = Goal(whole.counts[np.flatnonzero(is_new)], whole.shares, base)
        labels[is_new] = level(goal, search(goal, stream), stream)
    return labels
