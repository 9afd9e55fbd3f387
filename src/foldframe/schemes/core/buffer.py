"""`apart=`: takes off each side the rows that are near a later side, or share a key with it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from foldframe.arrays import Array
from foldframe.errors import BalanceWarning, FoldframeError, FoldframeWarning
from foldframe.keys.apart import Apart
from foldframe.planning.nearness import near_rows
from foldframe.schemes.core.pool import Pool

_SPLITS_AT_ONCE = 64
_WORRYING_LOSS = 0.5


def buffered(
    apart: Apart,
    pool: Pool,
    splits: Iterable[tuple[str, Array]],
    roles: tuple[str, ...],
    warn: Callable[[FoldframeWarning], None],
) -> Iterator[tuple[str, Array]]:
    """The same splits, with -1 for those rows. The last side loses none."""
    assert pool.items is not None
    assert pool.space is not None
    splits = iter(splits)
    while batch := {name: sides.astype(np.int8) for name, sides in islice(splits, _SPLITS_AT_ONCE)}:
        for side in reversed(range(len(roles) - 1)):
            questions = [(sides == side, sides > side) for sides in batch.values()]
            answers = near_rows(pool.space, pool.items, questions)
            for name, (own, _), lost in zip(batch, questions, answers, strict=True):
                np.putmask(batch[name], lost, -1)
                share = np.count_nonzero(lost) / np.count_nonzero(own)
                where = f"the {roles[side]} rows of {name!r}"
                way_out = f"{apart.looser}, or hold out fewer rows"
                if pool.keys:
                    way_out += "; or leave group= out, so that the cut follows the data"
                if share == 1:
                    raise FoldframeError(f"apart={apart!r} would take all {where}. {way_out}.")
                if share > _WORRYING_LOSS:
                    warn(
                        BalanceWarning(f"apart={apart!r} takes {share:.0%} of {where}. {way_out}.")
                    )
        yield from batch.items()
