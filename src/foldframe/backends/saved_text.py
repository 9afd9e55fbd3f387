"""Nulls, numbers and times that a trip through a text file has left as text."""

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


def without_null_words(texts: pl.Series) -> pl.Series:
    """Stripped text, for columns in which "NA" cannot be a value as it can in a key."""
    texts = texts.cast(pl.String).str.strip_chars(PADDING)
    return texts.set(texts.str.to_lowercase().is_in(NULL_WORDS).fill_null(False), None)


def as_numbers(texts: pl.Series) -> pl.Series | None:
    """Text as floats, if it is all numbers and words for null."""
    texts = without_null_words(texts)
    numbers = texts.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == texts.null_count() < len(texts) else None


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
    # One layout for all: a month is its first day, and a day its midnight.
    full = texts.str.replace(r"^(.{7})$", "${1}-01").str.replace(r"^(.{10})$", "${1} 00:00")
    full = full.str.replace(r"^(.{10}).(\d\d:\d\d)([^:].*)?$", "${1} ${2}:00${3}")
    full = full.str.replace(r"^(.{10}).([\d:.]+) ?(Z|UTC)?$", "${1} ${2}+00")
    full = full.str.replace("T", " ", literal=True)
    parsed = full.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%#z", time_unit="us", strict=False)
    return parsed.dt.replace_time_zone(None)
