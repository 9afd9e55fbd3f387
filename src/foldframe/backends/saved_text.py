"""Nulls, numbers and times that a trip through a text file has left as text."""

from __future__ import annotations

import polars as pl

PADDING = " \t\r\n\u00a0"
ISO_8601 = (
    r"^\d{4}-\d{2}(-\d{2}([T ]\d{2}:\d{2}(:\d{2}(\.\d+)?)? ?(Z|UTC|[+-]\d{2}(:?\d{2})?)?)?)?$"
)
# What a null turns into when a program writes it as text.
NULL_WORDS = ["", "na", "n/a", "nan", "nat", "<na>", "none", "null"]


def without_null_words(texts: pl.Series) -> pl.Series:
    """Stripped text, for columns in which "NA" cannot be a value as it can in a key."""
    texts = texts.cast(pl.String).str.strip_chars(PADDING)
    return texts.set(texts.str.to_lowercase().is_in(NULL_WORDS).fill_null(False), None)


def as_numbers(texts: pl.Series) -> pl.Series | None:
    """Text as floats, if it is all numbers and words for null."""
    texts = without_null_words(texts)
    numbers = texts.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == texts.null_count() < len(texts) else None


def parse_iso(texts: pl.Series) -> pl.Series:
    """ISO 8601 text as datetimes without a zone, moved to UTC where it has an offset; else null."""
    # One layout for all: a month is its first day, and a day its midnight.
    full = texts.str.replace(r"^(.{7})$", "${1}-01").str.replace(r"^(.{10})$", "${1} 00:00")
    full = full.str.replace(r"^(.{10}).(\d\d:\d\d)([^:].*)?$", "${1} ${2}:00${3}")
    full = full.str.replace(r"^(.{10}).([\d:.]+) ?(Z|UTC)?$", "${1} ${2}+00")
    full = full.str.replace("T", " ", literal=True)
    parsed = full.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%#z", time_unit="us", strict=False)
    return parsed.dt.replace_time_zone(None)
