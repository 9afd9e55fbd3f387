"""`train_only=`: rows that train where their group does, and are otherwise on no side."""

from collections.abc import Iterable, Iterator

import numpy as np

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.planning.windows import unseen
from foldframe.schemes.core.pool import Pool


def with_train_only(pool: Pool, splits: Iterable[tuple[str, Array]]) -> Iterator[tuple[str, Array]]:
    """The sides of a pool's rows, as those of its whole."""
    assert pool.whole is not None
    whole, is_extra = pool.whole
    for name, sides in splits:
        if pool.times:
            labels = np.where(is_extra & (sides > 0), -1, sides).astype(np.int8)
            if not np.bincount(labels + 1, minlength=sides.max() + 2)[1:].all():
                raise FoldframeError(
                    f"A side of {name!r} would have only train_only= rows. Hold out more."
                )
        else:
            labels = np.zeros(len(is_extra), np.int8)
            labels[~is_extra] = sides
            labels[is_extra > unseen(is_extra, labels != 0, whole.ids)] = -1
        yield name, labels
