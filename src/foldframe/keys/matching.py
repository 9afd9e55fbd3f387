"""Finds a frame's keys in an earlier frame, which a file may since have changed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded
from foldframe.backends.computed import VALUES, Computed
from foldframe.backends.encoding import as_whole_numbers, is_text
from foldframe.backends.rows import RowSummary
from foldframe.backends.saved_text import NULL_WORDS, as_numbers
from foldframe.errors import FoldframeError, brief
from foldframe.keys.group_text import group_text
from foldframe.keys.groups import id_names, joined, stored_keys
from foldframe.keys.key import Key, KeyPart, columns_of
from foldframe.keys.reconciling import reconcile, refuse_lost_digits


def refuse_unfindable(argument: str, keys: Sequence[Key]) -> None:
    for key in (key for key in keys if key.is_by_nearness):
        raise FoldframeError(
            f"{argument}= cannot be used with group={key!r}: new rows could link old ones. Group "
            "by ff.tiles or an ID, and pass this as apart=."
        )
    for name in columns_of(keys):
        if isinstance(name, Computed) and isinstance(name.source, VALUES):
            raise FoldframeError(
                f"{argument}= cannot find group={name!r} in the earlier frame. Put those values in "
                "a column of both frames, or give an expression."
            )


def places_among(
    key: Key, earlier: tuple[RowSummary, Coded], now: tuple[RowSummary, Coded], may_lack: bool
) -> Array:
    """`match_keys` for rows and their groups; for `ff.either`, their IDs."""
    if key.is_either:
        old, new = ([id_names(rows, key.parts)] for rows, _ in (earlier, now))
        return match_keys(Key(key.parts[:1]), old, new, may_lack)
    old, new = (stored_keys(rows, key, groups) for rows, groups in (earlier, now))
    return match_keys(key, old, new, may_lack)


def match_keys(key: Key, earlier: list[pl.Series], now: list[pl.Series], may_lack: bool) -> Array:
    """For each distinct key `now`, its place among the `earlier` ones, or -1.

    Both have a Series for each of the key's columns. With `may_lack`, the earlier call could have
    placed rows without a key.
    """
    pairs = [_comparable(*each) for each in zip(key.parts, earlier, now, strict=True)]
    old, new = (joined(key, texts) for texts in zip(*pairs, strict=True))
    for texts, other in ((old, new), (new, old)):
        repeated = texts.drop_nulls().filter(texts.drop_nulls().is_duplicated())
        if repeated.is_in(other.implode()).any():
            raise _changed_error(key, f"several keys have become {brief(repeated[0])}")
    if old.has_nulls() and not may_lack:
        for was, texts in pairs:
            words = texts.filter(texts.str.to_lowercase().is_in(NULL_WORDS))
            if was.has_nulls() and len(words):
                raise _changed_error(key, f"the key {brief(words[0])} may have become null")
    places = old.to_frame("text").with_row_index("place").unique("text")
    found = new.to_frame("text").join(
        places, "text", "left", nulls_equal=True, maintain_order="left"
    )
    return found["place"].cast(pl.Int64).fill_null(-1).to_numpy().astype(np.intp)


def _comparable(part: KeyPart, old: pl.Series, new: pl.Series) -> list[pl.Series]:
    both = [old, new]
    refuse_lost_digits(part.column, both)
    dtypes = [values.dtype for values in both]
    if any(dtype.is_float() for dtype in dtypes):
        both = [_as_floats(values) for values in both]
    both = reconcile(part.column, both)
    if both[0].dtype.is_float() and any(as_whole_numbers(values) is None for values in both):
        # Writers and readers of text round the last digits of a fraction.
        both = [values.round_sig_figs(6 if pl.Float32 in dtypes else 12) for values in both]
    # Once a reader has taken "007" for a number, its exact spelling is gone.
    is_exact = part.exact and is_text(dtypes[0]) == is_text(dtypes[1])
    return [group_text(values, is_exact) for values in both]


def _as_floats(values: pl.Series) -> pl.Series:
    numbers = as_numbers(values) if is_text(values.dtype) else None
    is_whole = numbers is not None and numbers.null_count() == values.null_count()
    return (
        numbers if numbers is not None and is_whole and (numbers.abs() < 2.0**53).all() else values
    )


def _changed_error(key: Key, change: str) -> FoldframeError:
    return FoldframeError(
        f"The two frames store group={key!r} differently, and {change}, so nothing tells "
        "which groups are old. Read that column as text in both."
    )
