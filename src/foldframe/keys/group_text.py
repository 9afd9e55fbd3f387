"""Group text: key text, widened to what looks the same to a person.

Unlike key text, it decides no stored label, so it may grow.
"""

from collections.abc import Hashable

import narwhals as nw
import polars as pl

from foldframe.backends.encoding import is_text
from foldframe.backends.saved_text import ISO_8601, parse_iso
from foldframe.backends.table import Query, Table, own_name, value_alias
from foldframe.keys.key_text import (
    key_text,
    plain_text,
    settle,
    where_matching,
    where_unsettled,
    with_key_text,
)

# Key text that widening may change: anything but plain ASCII, double spaces, and times.
_UNUSUAL = r"[^ -~]|  |^ ?[0-9]{4}-[0-9]{2}-[0-9]{2}[tT ]"
INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\p{Cf}\x00-\x08\x0e-\x1f\x7f]"
_WIDE, _IS_WIDENED = own_name("wide"), own_name("widened")


def group_text(values: pl.Series, exact: bool = False) -> pl.Series:
    """The group text of values in memory. Blank text becomes null."""
    if exact or not (is_text(values.dtype) or values.dtype == pl.Binary):
        return key_text(values, exact)
    return where_unsettled(
        plain_text(values), lambda texts: where_matching(settle(texts), _UNUSUAL, widen)
    )


def widen(texts: pl.Series) -> pl.Series:
    """Key text as group text."""
    texts = texts.str.replace_all(INVISIBLE, "").str.normalize("NFKC")
    # Capitals have fewer forms than small letters: ß and ss are both SS.
    texts = texts.str.to_uppercase().str.normalize("NFKC")
    texts = texts.str.replace_all(r"\s+", " ").str.strip_chars()
    is_time = texts.str.contains(ISO_8601) & (texts.str.len_bytes() > len("2024-01-01"))
    if is_time.any():
        texts = plain_text(parse_iso(texts.set(~is_time, None))).fill_null(texts)
    return key_text(texts)


def with_group_text(table: Table, query: Query, alias: str) -> Query:
    """Replace a query's column of text or bytes with its group text.

    Engines normalise Unicode differently or not at all, so the unusual spellings are fetched,
    widened here and joined back.
    """
    value, is_bytes = nw.col(alias), query.collect_schema()[alias] == nw.Binary
    if not is_bytes:
        query = with_key_text(table.with_new_letters_lowered(query, alias), alias)
    unusual = query.select(alias).filter(
        ~value.is_null() if is_bytes else value.str.contains(_UNUSUAL)
    )
    stored = table.fetch_summary(table.aggregate(unusual, [alias]), "spellings of a text column")[
        alias
    ]
    wide = group_text(stored) if is_bytes else widen(stored)
    plan = pl.DataFrame({alias: stored, _WIDE: wide}).with_columns(**{_IS_WIDENED: True})
    plan = plan if is_bytes else plan.filter(wide.ne_missing(stored))
    if plan.is_empty():
        return query
    widened = nw.col(_WIDE)
    if not is_bytes:
        widened = nw.when(nw.col(_IS_WIDENED).is_null()).then(value).otherwise(widened)
    return (
        table.look_up(query, plan, [alias])
        .with_columns(widened.alias(alias))
        .drop(_WIDE, _IS_WIDENED)
    )


def two_spellings(table: Table, name: Hashable) -> tuple[str, str] | None:
    """Two key texts in a text column that have one group text, if there are any."""
    alias = value_alias(0)
    stored = table.distinct(name)
    if stored.collect_schema()[alias] != nw.String:
        return None
    # Most columns have no unusual text, which is quicker to see before it is made key text.
    if table.fetch(stored.filter(nw.col(alias).str.contains(_UNUSUAL)).head(1)).is_empty():
        return None
    texts = with_key_text(table.with_new_letters_lowered(stored, alias), alias)
    both = with_group_text(table, texts.with_columns(narrow=nw.col(alias)), alias).drop_nulls()
    ends = both.group_by(alias).agg(first=nw.col("narrow").min(), last=nw.col("narrow").max())
    found = table.fetch(ends.filter(nw.col("first") != nw.col("last")).top_k(1, by="first"))
    return None if found.is_empty() else (found["first"][0], found["last"][0])
