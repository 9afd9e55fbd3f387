"""Nulls, numbers and times that a trip through a text file has left as text."""

import re

import polars as pl

PADDING = " \t\r\n\u00a0"
ISO_8601 = (
    r"^\d{4}-\d{2}(-\d{2}([T ]\d{2}:\d{2}(:\d{2}(\.\d+)?)? ?(Z|UTC|[+-]\d{2}(:?\d{2})?)?)?)?$"
)
# What a null turns into when a program writes it as text.
NULL_WORDS = ["", "na", "n/a", "nan", "nat", "<na>", "none", "null"]
_AMOUNT = (
    r"^(?<sign>[-(]?)(?<before>[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|BRL) |)"
    r" ?(?<inner_sign>-?)(?<number>NUMBER)"
    r"\s?(?<after>[%\p{Sc}]|[\p{Ll}°][\pL/²³]{0,5}|\pL[\pL/²³]{1,5}|)\)?$"
)
# With a decimal point, then with a decimal comma; and the thousands mark of each.
_NUMBERS = {
    r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?": ",",
    r"(?:[0-9]{1,3}(?:[.\s][0-9]{3})+|[0-9]+)(?:,[0-9]+)?": r"[.\s]",
}
_MOST_STRAYS = 2
_FIRST_TRIED = 20


def without_null_words(texts: pl.Series) -> pl.Series:
    """Stripped text, for columns in which "NA" cannot be a value as it can in a key."""
    texts = texts.cast(pl.String).str.strip_chars(PADDING)
    return texts.set(texts.str.to_lowercase().is_in(NULL_WORDS).fill_null(False), None)


def as_numbers(texts: pl.Series) -> pl.Series | None:
    """Text as floats, if it is all numbers and words for null."""
    # Most text shows in its first values that it is not.
    for some in (texts.head(_FIRST_TRIED), texts):
        stripped = without_null_words(some)
        numbers = stripped.cast(pl.Float64, strict=False)
        if numbers.null_count() > stripped.null_count():
            return None
    return numbers if numbers.null_count() < len(texts) else None


def as_amounts(texts: pl.Series) -> pl.Series | None:
    """Text as floats, if it is numbers with one currency or unit. A few stray words become null."""
    texts = without_null_words(texts)
    least = max(1, texts.count() - max(_MOST_STRAYS, texts.count() // 20), texts.count() // 2 + 1)
    for number, thousands in _NUMBERS.items():
        parts = texts.str.extract_groups(_AMOUNT.replace("NUMBER", number)).struct.unnest()
        parts = parts.with_columns(unit=pl.concat_str("before", "after", separator="|"))
        if parts["unit"].count() < least:
            continue
        is_usual = pl.col("unit") == parts["unit"].drop_nulls().mode().sort()[0]
        digits = pl.col("number").str.replace_all(thousands, "").str.replace(",", ".", literal=True)
        is_negative = pl.concat_str("sign", "inner_sign") != ""
        amount = digits.cast(pl.Float64) * pl.when(is_negative).then(-1).otherwise(1)
        amounts = parts.select(pl.when(is_usual).then(amount).alias(texts.name)).to_series()
        if amounts.count() >= least:
            return amounts
    return None


def parse_iso(texts: pl.Series) -> pl.Series:
    """ISO 8601 text as datetimes without a zone, moved to UTC where it has an offset; else null."""
    if texts.null_count() == len(texts):
        return texts.cast(pl.Datetime("us"))
    # Most columns have one layout, which is read some twenty times as fast as a mixture.
    parsed = _as_datetimes(texts, _layout_of(texts.drop_nulls()[0]))
    others = (parsed.is_null() & texts.is_not_null()).arg_true()
    return parsed.scatter(others, _in_any_layout(texts.gather(others))) if len(others) else parsed


def _layout_of(text: str) -> str:
    clock = re.sub(r"[+-].*", "%#z", text[10:])
    for field, directive in ((r"\d\d:\d\d", "%H:%M"), (r":\d\d", ":%S"), (r"\.\d+", "%.f")):
        clock = re.sub(field, directive, clock)
    return f"%Y-%m-%d{clock}"


def _in_any_layout(texts: pl.Series) -> pl.Series:
    # A month is its first day, and a day its midnight.
    full = texts.str.replace(r"^(.{7})$", "${1}-01").str.replace(r"^(.{10})$", "${1} 00:00")
    full = full.str.replace(r"^(.{10}).(\d\d:\d\d)([^:].*)?$", "${1} ${2}:00${3}")
    full = full.str.replace(r"^(.{10}).([\d:.]+) ?(Z|UTC)?$", "${1} ${2}+00")
    return _as_datetimes(full.str.replace("T", " ", literal=True), "%Y-%m-%d %H:%M:%S%.f%#z")


def _as_datetimes(texts: pl.Series, layout: str) -> pl.Series:
    parsed = texts.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
    return parsed.dt.replace_time_zone(None)
