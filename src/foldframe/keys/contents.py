"""Reads texts, embeddings, bit vectors and sets into a space of distinct items.

Each function gives the rows that have a value, their items, and the space.
"""

from fractions import Fraction

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, blocks, count
from foldframe.backends.encoding import Encoded, as_whole_numbers, encode, without_nan
from foldframe.backends.lists import Lists
from foldframe.errors import FoldframeError, LimitError, brief, from_table
from foldframe.keys.group_text import INVISIBLE
from foldframe.keys.groups import rank_keys
from foldframe.keys.key import KeyPart
from foldframe.keys.key_text import plain_text
from foldframe.planning.nearness import Space, set_space, text_space, vector_space
from foldframe.spelling import keyword

type Read = tuple[Array, Coded, Space] | None
MOST_TOKENS = 400_000_000
_NUMBER = r"(?i)[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|-?inf"
_FILLER = "\x00"


def plain_words(texts: pl.Series) -> pl.Series:
    """Text in lower case, with one space for whatever is between its words. Blank is null."""
    texts = (
        plain_text(texts).str.normalize("NFKC").str.replace_all(INVISIBLE, "").str.to_lowercase()
    )
    # Most gaps are one space already, and leaving those alone is several times faster.
    gap = r"[^\p{L}\p{N}\p{M}]"
    words = texts.str.replace_all(rf"{gap}{{2,}}|[{gap}&&[^ ]]", " ").str.strip_chars(" ")
    if (words == "").any():
        # Text without a word would be near all other such text, so it stands for itself.
        words = words.zip_with((words != "").fill_null(True), texts.str.strip_chars())
    return words.set((words == "").fill_null(False), None)


def read_texts(encoded: Encoded, name: str, n: int, threshold: Fraction) -> Read:
    is_used = pl.Series(count(encoded.codes, len(encoded.values)) > 0)
    words = plain_words(encoded.values).set(~is_used, None)
    ranks = (words.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1)[encoded.codes]
    if words.null_count() == len(words):
        return None
    texts = words.drop_nulls().unique().sort().str.pad_end(n, _FILLER)
    lengths = texts.str.len_chars().to_numpy().astype(np.int64)
    _admit(name, int(lengths.sum()), "characters")
    letters = np.frombuffer(texts.str.join("").item().encode("utf-32-le"), "<u4")
    space = text_space(letters, lengths, n, threshold)
    return ranks >= 0, Coded(ranks[ranks >= 0], space.size), space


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


def read_sets(lists: Lists, name: str, threshold: Fraction) -> Read:
    values, rows = without_nan(lists.values), len(lists.lengths)
    if values.null_count() == len(values):
        return None
    if (bits := _as_bits(values)) is not None and lists.lengths.max() > 1:
        width = _one_length(lists, name)
        owners, codes = np.divmod(np.flatnonzero(bits), width)
        owners, tokens = np.flatnonzero(lists.lengths)[owners], Coded(codes, width)
    else:
        _refuse_quantities(lists, name)
        encoded = encode(values)
        # Letter case tells tokens apart, as it does atoms.
        ranks = rank_keys(encoded.values, KeyPart(name, exact=True))
        codes = ranks.codes[encoded.codes]
        owners, tokens = (
            lists.owners()[codes < ranks.size],
            Coded(codes[codes < ranks.size], ranks.size),
        )
    lengths = np.bincount(owners, minlength=rows)
    if not len(owners):
        return None
    _admit(name, len(owners), "members")
    return lengths > 0, *set_space(tokens, lengths[lengths > 0], threshold)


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
