"""Items that are near when they share an ID."""

from collections.abc import Sequence

import numpy as np

from foldframe.arrays import Array, Coded, combine, each, representatives
from foldframe.planning.nearness.space import Buffering


class SharedIds(Buffering):
    """Each of `keys` is one column of IDs, or several that hold IDs of one kind."""

    def __init__(self, keys: Sequence[Sequence[Coded]]) -> None:
        self._keys, self.size = keys, len(keys[0][0].codes)

    def reached(self, sources: Array, wanted: Array) -> Array:
        found = np.zeros(self.size, np.uint64)
        for columns in self._keys:
            by_id = np.zeros(columns[0].size, np.uint64)
            for column in columns:
                np.bitwise_or.at(by_id, column.codes, sources)
            for column in columns:
                found |= by_id[column.codes]
        found &= wanted
        return found

    def outline(self) -> tuple[Coded, Array, Array]:
        """A chain through the items of each ID stands for all their pairs."""
        left, right = [], []
        for columns in self._keys:
            ids = np.concatenate([column.codes for column in columns])
            order = np.argsort(ids, kind="stable")
            is_shared = ids[order[1:]] == ids[order[:-1]]
            left.append(order[:-1][is_shared] % self.size)
            right.append(order[1:][is_shared] % self.size)
        return each(self.size), np.concatenate(left), np.concatenate(right)


def id_space(keys: Sequence[Sequence[Coded]]) -> tuple[Coded, SharedIds]:
    """Each row's item, and the space of the distinct combinations of IDs."""
    items = combine([column for columns in keys for column in columns])
    firsts = representatives(items)
    return items, SharedIds([[Coded(c.codes[firsts], c.size) for c in own] for own in keys])
