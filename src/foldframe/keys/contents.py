"""Reads texts, embeddings, bit vectors and sets into a space of distinct items.

Each function gives the rows that have a value, their items, and the space.
"""

import sys
from fractions import Fraction

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, blocks, count, representatives
from foldframe.backends.encoding import Encoded, as_whole_numbers, encode, taken, without_nan
from foldframe.backends.lists import Lists
from foldframe.errors import FoldframeError, LimitError, brief, from_table
from foldframe.keys.groups import rank_keys
from foldframe.keys.key import KeyPart
from foldframe.keys.words import is_ascii, plain_words
from foldframe.planning.nearness import Sets, Space, ngram_members, set_space, spans, vector_space
from foldframe.spelling import keyword

type Read = tuple[Array, Coded, Space] | None
MOST_TOKENS = 400_000_000
_NUMBER = r"(?i)[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|-?inf"
_FILLER = "\x00"


def read_texts(encoded: Encoded, name: str, n: int, threshold: Fraction, kind: type[Sets]) -> Read:
    is_used = pl.Series(count(encoded.codes, len(encoded.values)) > 0)
    words = plain_words(encoded.values.set(~is_used, None))
    if words.null_count() == len(words):
        return None
    ranks = words.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    texts = words.gather(representatives(Coded(ranks, int(ranks.max()) + 1))[1:])
    sizes = texts.str.len_chars().to_numpy().astype(np.int64)
    if len(tiny := np.flatnonzero(sizes < n)):
        texts, sizes = (
            texts.scatter(tiny, texts.gather(tiny).str.pad_end(n, _FILLER)),
            sizes.clip(n),
        )
    _admit(name, int(sizes.sum()), "characters")
    is_letter = np.zeros(sys.maxunicode + 1, bool)
    is_letter[:128] = True
    others = texts.filter(~is_ascii(texts))
    for part in spans(others.str.len_bytes().to_numpy()):
        is_letter[_code_points(others[part])] = True
    members = ngram_members(
        lambda some: _code_points(taken(texts, some)), sizes, n, np.flatnonzero(is_letter)
    )
    items = ranks[encoded.codes] - 1
    return items >= 0, Coded(items[items >= 0], len(texts)), kind(members, threshold)


def _code_points(texts: pl.Series) -> Array:
    return np.frombuffer("".join(texts.to_list()).encode("utf-32-le"), "<u4")


def _admit(name: str, tokens: int, what: str) -> None:
    if tokens > MOST_TOKENS:
        raise LimitError(
            f"{name} has {tokens:,} {what} to compare, and the limit is {MOST_TOKENS:,}. Compare "
            "the start of each value, or use fewer rows."
        )


def parse_lists(texts: pl.Series, name: str) -> Lists:
    """Numbers that a text file has left as `[0.1, 0.2]` or as a string of bits."""
    texts = texts.cast(pl.String).str.strip_chars()
    if texts.str.contains(r"^[01]*$").all():
        return Lists.of_series(name, texts.str.split("").cast(pl.List(pl.UInt8)))
    unfit = texts.filter(~texts.str.replace_all(_NUMBER, "").str.contains(r"^[\s,;()\[\]{}]*$"))
    if len(unfit):
        raise FoldframeError(
            f"{name} holds text such as {from_table(brief(unfit[0]))}, which is no whole list of "
            f"numbers. To compare it as text, leave {keyword('metric')} out."
        )
    return Lists.of_series(name, texts.str.extract_all(_NUMBER).cast(pl.List(pl.Float64)))


def as_matrix(lists: Lists, name: str) -> Array:
    """A row of floats for each list that is not empty."""
    values = lists.values
    if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
        raise FoldframeError(f"{name} holds {values.dtype}, and a vector needs numbers.")
    values = values if values.dtype == pl.Float32 else values.cast(pl.Float64)
    return values.to_numpy().reshape(-1, _one_length(lists, name))


def read_vectors(lists: Lists, name: str, threshold: Fraction) -> Read:
    is_known = lists.lengths > 0
    if not is_known.any():
        return None
    vectors = as_matrix(lists, name)
    largest = np.concatenate(
        [np.abs(vectors[block]).max(axis=1) for block in blocks(len(vectors), 512)]
    )
    if (largest > np.finfo(np.float32).max).any():
        raise FoldframeError(f"{name} has infinite values. Null marks a missing vector.")
    # A vector of zeros has no direction, and one with a NaN no known one.
    has_direction = largest > 1e-100
    is_known[is_known] = has_direction
    if not has_direction.any():
        return None
    vectors = vectors if has_direction.all() else vectors[has_direction]
    return is_known, *vector_space(vectors, float(threshold))


def _one_length(lists: Lists, name: str) -> int:
    lengths = lists.lengths[lists.lengths > 0]
    if lengths.min() < lengths.max():
        raise FoldframeError(
            f"{name} has vectors of {lengths.min()} numbers and of {lengths.max()}. They must all "
            "be of one length."
        )
    return int(lengths[0])


def read_sets(lists: Lists, name: str, threshold: Fraction, kind: type[Sets]) -> Read:
    values, rows = without_nan(lists.values), len(lists.lengths)
    if values.null_count() == len(values):
        return None
    if (bits := _as_bits(values)) is not None and lists.lengths.max() > 1:
        width = _one_length(lists, name)
        owners, codes = np.divmod(np.flatnonzero(bits), width)
        owners, tokens = np.flatnonzero(lists.lengths)[owners], codes
    else:
        _refuse_quantities(lists, name)
        encoded = encode(values)
        # Letter case tells tokens apart, as it does atoms.
        ranks = rank_keys(encoded.values, KeyPart(name, exact=True))
        codes = ranks.codes[encoded.codes]
        owners, tokens = (lists.owners()[codes < ranks.size], codes[codes < ranks.size])
    lengths = np.bincount(owners, minlength=rows)
    if not len(owners):
        return None
    _admit(name, len(owners), "members")
    return lengths > 0, *set_space(tokens, lengths[lengths > 0], threshold, kind)


def _as_bits(values: pl.Series) -> Array | None:
    if values.dtype != pl.Boolean:
        if (
            not values.dtype.is_numeric()
            or values.min() not in (0, 1)
            or values.max() not in (0, 1)
        ):
            return None
        if not values.dtype.is_integer() and as_whole_numbers(values) is None:
            return None
    values = values.fill_null(strategy="zero") if values.has_nulls() else values
    bits = values.to_numpy()
    return bits.view(bool) if bits.itemsize == 1 else bits != 0


def _refuse_quantities(lists: Lists, name: str) -> None:
    """Counts or embeddings, read as sets of their values, would all seem alike or all unlike."""
    values = without_nan(lists.values)
    if not values.dtype.is_numeric():
        return
    if as_whole_numbers(values) is None:
        raise FoldframeError(
            f"{name} holds fractions. For embeddings, pass {keyword('metric', repr('cosine'))}."
        )
    if (values == 0).sum() > np.count_nonzero(lists.lengths):
        raise FoldframeError(
            f"{name} repeats 0 within a row, as counts do, so it is neither bits nor sets. Make "
            f"each count 0 or 1, or pass {keyword('metric', repr('cosine'))}."
        )
