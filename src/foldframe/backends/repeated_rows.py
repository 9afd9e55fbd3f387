"""Narrows a table down to the rows that may equal another."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import polars as pl

from foldframe.arrays import Array, joint_hash
from foldframe.backends.encoding import mostly_distinct
from foldframe.backends.memory_table import MemoryTable, comparable

type Roughly = Callable[[Hashable, pl.Series], pl.Series]
_FEW_TEXTS, _FEW_CELLS = 4, 200_000


def possible_repeats(table: MemoryTable, names: Sequence[Hashable], roughly: Roughly) -> Array:
    """At least the rows that `roughly` equal another. Most columns are read for only a few.

    Equal rows hash alike. Those that remain are compared exactly, so a collision does no harm.
    """
    positions: Array | None = None
    hashes = np.zeros(table.height, np.uint64)
    # Cheap columns first: text is then rarely hashed in full.
    ordered = sorted(names, key=table.holds_text)
    for index, name in enumerate(ordered, 1):
        left = len(names) - index + 1
        if left > _FEW_TEXTS and table.holds_text(name) and left * len(hashes) < _FEW_CELLS:
            # Many short columns of text are compared sooner than they are hashed.
            kept = _repeated(hashes)
            return kept if positions is None else positions[kept]
        own = roughly(name, comparable(table.series(name, positions))).hash().to_numpy()
        hashes = joint_hash([hashes, own])
        if index == len(names) or mostly_distinct(hashes):
            kept = _repeated(hashes)
            if len(kept) < len(hashes) or index == len(names):
                hashes, positions = hashes[kept], kept if positions is None else positions[kept]
            if not len(kept):
                break
    assert positions is not None
    return positions


def _repeated(hashes: Array) -> Array:
    in_order = np.sort(hashes)
    twice = in_order[1:][in_order[1:] == in_order[:-1]]
    if not len(twice):
        return np.zeros(0, np.intp)
    return np.flatnonzero(pl.Series(hashes).is_in(pl.Series(twice).unique().implode()).to_numpy())
