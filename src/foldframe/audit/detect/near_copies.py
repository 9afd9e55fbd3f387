"""Finds the columns of free text and of embeddings, and when two values are near copies."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.audit.profile.nearness import NearnessSample
from foldframe.audit.profile.table import TableProfile
from foldframe.audit.profile.variable import Variable
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError
from foldframe.keys.nearness import Similar

_MOST_COLUMNS = 3
_GLANCE = 500
_LEAST_WIDTH = 8
# Embeddings are near copies if they are this share of the usual distance apart, or less.
_COPY_GAP = 0.05


def text_columns(profile: TableProfile, variables: Sequence[Variable]) -> list[Hashable]:
    """The columns of free text, the longest first."""
    lengths = {
        v.name: v.values.str.len_chars().sum() / v.known
        for v in variables
        if v.kind == "text" and v.codes.size > 1 and profile[v.name].meaning == "sentences"
    }
    return sorted(lengths, key=lambda name: (-lengths[name], str(name)))[:_MOST_COLUMNS]


def embedding_columns(profile: TableProfile) -> list[Hashable]:
    """Those that may hold embeddings. In memory, only their values can tell."""
    if isinstance(profile.table, MemoryTable):
        return profile.nested
    inner = {name: getattr(profile.table.dtype(name), "inner", None) for name in profile.nested}
    return [name for name, dtype in inner.items() if dtype in (nw.Float32, nw.Float64)]


def near_copy_rules(
    sample: NearnessSample, texts: Sequence[Hashable], lists: Sequence[Hashable]
) -> list[Similar]:
    return [*map(Similar, texts), *_of_embeddings(sample, lists)][:_MOST_COLUMNS]


def _of_embeddings(sample: NearnessSample, names: Sequence[Hashable]) -> Iterator[Similar]:
    for name in names:
        with suppress(FoldframeError):
            column = sample.table.select([name])
            lists = open_memory_table(column.take(column.spaced_rows(_GLANCE))).lists(name)
            widths = np.unique(lists.lengths[lists.lengths > 0])
            if lists.values.dtype.is_float() and len(widths) == 1 and widths[0] >= _LEAST_WIDTH:
                vectors = lists.values.cast(pl.Float64).to_numpy().reshape(-1, widths[0])
                yield Similar(name, _copy_cosine(vectors, sample.table.height), metric="cosine")


def _copy_cosine(vectors: Array, rows: int) -> float:
    """A cosine far above the usual one, and above what so many rows would reach by chance."""
    norms = np.sqrt(np.square(vectors).sum(axis=1))
    is_sound = np.isfinite(norms) & (norms > 0)
    centre = (vectors[is_sound] / norms[is_sound, None]).sum(axis=0) / max(1, is_sound.sum())
    by_chance = (0.01 / rows**2) ** (2 / (vectors.shape[1] - 1)) / 2
    gap = min(_COPY_GAP, by_chance) * (1 - float(centre @ centre))
    return round(1 - float(f"{gap:.0e}"), 10)
