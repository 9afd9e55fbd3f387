"""Key text: the spelling under which `12`, `12.0` and `" 012"` are one key.

`hashed` labels are made from it, so it must never change.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import narwhals as nw
import polars as pl

from foldframe.backends.encoding import as_whole_numbers, without_nan
from foldframe.backends.saved_text import PADDING
from foldframe.backends.table import own_name

SEPARATOR = "\x1f"
# Anything but lower-case printable ASCII that could not be a number.
_MAY_CHANGE = r"[^!-@\[-~]|^[-+.0-9]*$"
# Printable ASCII with a letter and no padding, which only its case can change.
_PLAIN_WORDS = r"^([!-~][ -~]*)?[A-Za-z]([ -~]*[!-~])?\z"
_DIGITS = own_name("digits")


def with_key_text[AnyFrame: (nw.DataFrame[Any], nw.LazyFrame[Any])](
    frame: AnyFrame, name: str, exact: bool = False
) -> AnyFrame:
    """Replace a text column with its key text. Blank text becomes null."""
    for step in _steps(name, exact):
        frame = frame.with_columns(**step)
    return frame if exact else frame.drop(_DIGITS)


@cache
def _steps(name: str, exact: bool) -> list[dict[str, nw.Expr]]:
    text, digits = nw.col(name), nw.col(_DIGITS)
    stripped = text.str.strip_chars(PADDING)
    if exact:
        return [{name: nw.when(stripped != "").then(text)}]
    # The engines disagree on how to lower these two letters.
    lowered = stripped.str.replace_all("İ", "i", literal=True).str.to_lowercase()
    lowered = lowered.str.replace_all("ς", "σ", literal=True)
    # Only numbers with something to remove are rewritten. \z, unlike $, means the same everywhere.
    untidy = text.str.contains(r"^(\+[0-9]+(\.0*)?|-?0[0-9]*(\.0*)?|-?[0-9]+\.0*)\z")
    bare = nw.when(untidy).then(text).str.replace_all(r"\.0*\z", "").str.replace_all("^[+-]?0*", "")
    signed = nw.when(text.str.starts_with("-")).then(nw.concat_str(nw.lit("-"), digits))
    number = nw.when(digits == "").then(nw.lit("0")).otherwise(signed.otherwise(digits))
    return [
        {name: lowered},
        {_DIGITS: bare},
        {name: nw.coalesce(number, nw.when(text != "").then(text))},
    ]


def key_text(values: pl.Series, exact: bool = False) -> pl.Series:
    """The key text of values in memory."""
    whole = as_whole_numbers(values)
    if whole is not None:
        return whole.cast(pl.String)
    return where_unsettled(plain_text(values), lambda texts: settle(texts, exact))


def settle(texts: pl.Series, exact: bool = False) -> pl.Series:
    if not exact and texts.str.contains(_PLAIN_WORDS).all():
        return texts.str.to_lowercase()
    frame = nw.from_native(texts.to_frame("text"), eager_only=True)
    settled: pl.DataFrame = with_key_text(frame, "text", exact).to_native()
    return settled.to_series()


def where_unsettled(texts: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Change only the texts that might not be their own key text, which are mostly few."""
    return where_matching(texts, _MAY_CHANGE, change)


def where_matching(
    texts: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    places = texts.str.contains(pattern).arg_true()
    if len(places) == len(texts):
        return change(texts)
    return texts.clone().scatter(places, change(texts.gather(places))) if len(places) else texts


def plain_text(values: pl.Series) -> pl.Series:
    """Values of any type as text, with whole floats as integers and midnights as dates."""
    dtype = values.dtype
    if dtype.is_float():
        values = without_nan(values)
        whole = values.set(values != values.floor(), None).cast(pl.Int64, strict=False)
        return whole.cast(pl.String).fill_null(values.cast(pl.String))
    if isinstance(dtype, pl.Datetime):
        # pandas keeps dates as datetimes, and the unit must not show.
        if dtype.time_zone:
            values = values.dt.convert_time_zone("UTC")
        return values.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if dtype in (pl.Duration, pl.Time):
        return values.dt.to_string("iso")
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        # Bytes that are not UTF-8.
        return values.bin.encode("hex")
