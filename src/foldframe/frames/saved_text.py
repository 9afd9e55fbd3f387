"""Nulls and numbers that a trip through a text file has left as text."""

from __future__ import annotations

import polars as pl

from foldframe.frames.key_text import PADDING

# What a null turns into when a program writes it as text.
_NULL_WORDS = ["", "na", "n/a", "nan", "nat", "<na>", "none", "null"]


def without_null_words(texts: pl.Series) -> pl.Series:
    """Stripped text, for columns in which "NA" cannot be a value as it can in a key."""
    texts = texts.cast(pl.String).str.strip_chars(PADDING)
    return texts.set(texts.str.to_lowercase().is_in(_NULL_WORDS).fill_null(False), None)


def as_numbers(texts: pl.Series) -> pl.Series | None:
    """Text as floats, if it is all numbers and words for null."""
    texts = without_null_words(texts)
    numbers = texts.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == texts.null_count() < len(texts) else None
