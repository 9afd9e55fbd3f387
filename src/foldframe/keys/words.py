"""Reduces free text to its words, before texts are compared."""

import string

import numpy as np
import polars as pl

from foldframe.arrays import in_threads
from foldframe.keys.group_text import INVISIBLE
from foldframe.keys.key_text import plain_text
from foldframe.planning.nearness import spans

_GAP = r"[^\p{L}\p{N}\p{M}\x00-\x7f]"
_KEPT = (string.ascii_letters + string.digits).encode() + bytes(range(128, 256))
_BYTES = bytes(byte if byte in _KEPT else ord(" ") for byte in range(256)).lower()
_CONTROLS = bytes([*range(9), *range(14, 32), 127])
# No UTF-8 text has this byte.
_BETWEEN = b"\xff"
_BYTES_AT_ONCE = 1 << 18


def is_ascii(texts: pl.Series) -> pl.Series:
    return texts.str.len_bytes() == texts.str.len_chars()


def plain_words(texts: pl.Series) -> pl.Series:
    """Text in lower case, with one space for whatever is between its words. Blank is null."""
    texts = plain_text(texts).fill_null("")
    parts = spans(texts.str.len_bytes().to_numpy(), _BYTES_AT_ONCE)
    words = pl.concat([texts.clear(), *in_threads(lambda part: _words(texts[part]), parts)])
    # Rows gathered from several chunks would be copied.
    words = words.rechunk()
    if len(wordless := (words == "").arg_true()):
        # Text without a word would be near all other such text, so it stands for itself.
        words = words.scatter(wordless, _folded(texts.gather(wordless)).str.strip_chars())
    return words.set(words == "", None)


def _words(texts: pl.Series) -> pl.Series:
    if len(others := (~is_ascii(texts)).arg_true()):
        spaced = _folded(texts.gather(others)).str.replace_all(_GAP, " ")
        texts = texts.clone().scatter(others, spaced)
    return _with_ascii_settled(texts)


def _folded(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.replace_all(INVISIBLE, "").str.to_lowercase()


def _with_ascii_settled(texts: pl.Series) -> pl.Series:
    """A table of bytes is ten times as fast as a pattern that matches after every word."""
    joined = _BETWEEN.join(texts.cast(pl.Binary).to_list()).translate(_BYTES, _CONTROLS)
    letters = np.frombuffer(joined, np.uint8)
    is_kept = letters != ord(" ")
    is_kept[1:] |= is_kept[:-1] & (letters[:-1] != ord(_BETWEEN))
    settled = letters[is_kept].tobytes().removesuffix(b" ").replace(b" " + _BETWEEN, _BETWEEN)
    return pl.Series(texts.name, settled.split(_BETWEEN), pl.Binary).cast(pl.String)
