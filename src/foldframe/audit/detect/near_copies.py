"""Finds the columns of free text and of embeddings, and when two values are near copies."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.audit.profile.nearness import NearnessSample
from foldframe.audit.profile.table import TableProfile
from foldframe.audit.profile.text import are_sentences
from foldframe.audit.profile.variable import Variable
from foldframe.backends.dispatch import open_memory_table
from foldframe.errors import FoldframeError
from foldframe.keys.nearness import Similar

_MOST_COLUMNS = 3
_GLANCE = 500
_LEAST_WIDTH = 8
_LEAST_WORDS, _LEAST_SEQUENCE = 3, 40
# Embeddings are near copies if they are this share of the usual distance apart, or less.
_COPY_GAP = 0.05


def text_rules(profile: TableProfile, variables: Sequence[Variable]) -> list[Similar]:
    """For the columns of free text and of sequences, the longest first."""
    lengths = {}
    for v in (v for v in variables if v.kind == "text" and v.codes.size > 1):
        if v.values.dtype != pl.String:
            continue
        length = v.values.str.len_chars().sum() / v.known
        if profile[v.name].meaning == "sentences":
            lengths[Similar(v.name)] = length
        elif length >= _LEAST_SEQUENCE and _are_sequences(v.values):
            # Four letters make so few 5-grams that any two long sequences share most.
            lengths[Similar(v.name, ngram=8 if length < 2_000 else 12)] = length
    return sorted(lengths, key=lambda rule: (-lengths[rule], rule.label))[:_MOST_COLUMNS]


def _are_sequences(texts: pl.Series) -> bool:
    """Of bases or amino acids."""
    return texts.drop_nulls().head(_GLANCE).str.contains(r"^\s*[A-Za-z*-]+\s*$").all()


def are_short_phrases(sample: NearnessSample, rule: Similar) -> Array:
    """The rows whose text is so short that many people would write the same."""
    texts = sample.table.series(rule.column).cast(pl.String)
    is_short = (texts.str.count_matches(r"\w+") < _LEAST_WORDS) & ~are_sentences(texts)
    return (is_short & (texts.str.len_chars() < _LEAST_SEQUENCE)).fill_null(False).to_numpy()


def near_copy_rules(
    sample: NearnessSample, texts: Sequence[Similar], lists: Sequence[Hashable]
) -> list[Similar]:
    return [*texts, *_of_embeddings(sample, lists)][:_MOST_COLUMNS]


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
    centre = (vectors[is_sound] / norms[is_sound, None]).sum(axis=0) / max(1, int(is_sound.sum()))
    by_chance = (0.01 / rows**2) ** (2 / (vectors.shape[1] - 1)) / 2
    gap = min(_COPY_GAP, by_chance) * (1 - float(centre @ centre))
    return round(1 - float(f"{gap:.0e}"), 10)
