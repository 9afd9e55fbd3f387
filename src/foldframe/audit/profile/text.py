"""What a column of text means: numbers, amounts, times, sentences, checksums, or just labels."""

from typing import Literal

import numpy as np
import polars as pl

from foldframe.backends.saved_text import as_amounts, as_numbers, without_null_words
from foldframe.time.time_text import UnreadableTimes, parse_times

type Meaning = Literal["numbers", "amounts", "times", "sentences", "checksums", "labels"]

QUANTITIES = ("numbers", "amounts", "times")
_GLANCE, _FEW_LEVELS = 50, 10
_DATE = r"\d[-/. ]\w+[-/. ]\d|[A-Za-z]{3}.*\b\d{4}\b|^\d{4}-\d\d$"
# Four words, or a run of letters in a script that has no spaces.
_SENTENCE = r"\S\s+\S+\s+\S+\s+\S|([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\S?){8}"
_LONG_TEXT, _MANY_TEXTS = 8, 50
_LEAST_CHECKSUMS, _CHECKSUM_BITS = 8, 30


def meaning_of(texts: pl.Series) -> Meaning:
    """From a sample of the column."""
    glance = without_null_words(texts.drop_nulls().unique(maintain_order=True).head(_GLANCE))
    glance = glance.drop_nulls()
    if glance.str.contains(r"\d").sum() > len(glance) / 2:
        if as_numbers(glance) is not None:
            return "numbers"
        if glance.str.contains(_DATE).all() and _are_times(glance):
            return "times"
        # Among a few values, a word is a level like the others, and no stray.
        amounts = as_amounts(glance)
        if amounts is not None and (len(glance) > _FEW_LEVELS or not amounts.has_nulls()):
            return "amounts"
    return (
        "sentences" if _is_free_text(texts) else "checksums" if _are_checksums(texts) else "labels"
    )


def read_quantities(texts: pl.Series, meaning: Meaning | None) -> pl.Series | None:
    """Numbers, amounts or times as what they are; None if these texts are not all such."""
    if meaning not in QUANTITIES:
        return None
    if meaning != "times" and (numbers := as_numbers(texts)) is not None:
        return numbers
    distinct = texts.unique()
    try:
        values = parse_times(distinct) if meaning == "times" else as_amounts(distinct)
    except UnreadableTimes:
        return None
    return None if values is None else texts.replace_strict(distinct, values)


def are_sentences(texts: pl.Series) -> pl.Series:
    return texts.str.contains(_SENTENCE)


def _are_times(texts: pl.Series) -> bool:
    try:
        parse_times(texts)
    except UnreadableTimes as error:
        # Dates that have two readings are still dates, and other rows may settle which is right.
        return bool(error.layouts)
    return True


def _is_free_text(sample: pl.Series) -> bool:
    """Sentences that mostly differ, or many long ones, which nobody writes twice by chance."""
    texts = sample.drop_nulls().unique()
    if len(texts) >= 0.5 * len(sample):
        return bool(are_sentences(sample).sum() > len(sample) / 2)
    if len(texts) < min(_MANY_TEXTS, max(10, sample.count() / 10)):
        return False
    is_long = (texts.str.count_matches(r"\S+") >= _LONG_TEXT) | (texts.str.len_chars() > 100)
    # One stock phrase in most rows would make them agree by chance.
    commonest = sample.drop_nulls().unique_counts().to_numpy().max(initial=0)
    return bool(is_long.sum() > len(texts) / 2 and commonest < sample.count() / 5)


def _are_checksums(sample: pl.Series) -> bool:
    """Codes with so many possible values that two rows would not get the same one by chance."""
    texts = sample.drop_nulls().unique()
    if len(texts) < max(_LEAST_CHECKSUMS, sample.count() / 10):
        return False
    texts = texts.sort().gather_every(1 + len(texts) // 64)
    if texts.str.contains(r"[\s\\]|\.\w{1,5}$").any():
        return False
    places = pl.DataFrame({"text": texts}).select(
        pl.col("text").str.slice(place, 1).n_unique().alias(str(place)) for place in range(40)
    )
    return bool(np.log2(places.row(0)).sum() >= _CHECKSUM_BITS * min(1, np.log2(len(texts)) / 6))
