"""Notices keys that are one group only because letter case is set aside, where case may matter."""

import polars as pl

from foldframe.arrays import count
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeWarning, brief
from foldframe.keys.groups import value_ranks
from foldframe.keys.key import Key, KeyPart, exact

# Nobody types a word or a numbered ID like this, while molecules and base64 codes are so written.
_CODE = r"\d\pL+\d|\pL\d+\pL|\pL[=#(\[]|\p{Ll}\p{Lu}+(\p{Ll}\p{Lu}|\d|$)|\p{Lu}{2}\p{Ll}"
_HEXADECIMAL = r"^\s*(0[xX])?[0-9a-fA-F-]{16,}\s*$"


def case_warning(rows: RowSummary, key: Key) -> FoldframeWarning | None:
    for part in key.parts:
        if not part.exact and (pair := _merged_codes(rows, part)):
            return FoldframeWarning(
                f"{key!r} has keys that differ only in letter case, such as {brief(pair[0])} and "
                f"{brief(pair[1])}, and each such pair is one group. If case tells them apart, "
                f"as it does molecules, use {exact(key)!r}."
            )
    return None


def _merged_codes(rows: RowSummary, part: KeyPart) -> list[str] | None:
    encoded = rows.encode(part.column)
    values = encoded.values
    if values.dtype != pl.String:
        return None
    ranks = value_ranks(rows, part)
    if ranks.size >= len(values) - values.null_count():
        return None
    is_merged = count(ranks.codes, ranks.size + 1)[ranks.codes] > 1
    is_merged &= count(encoded.codes, len(values)) > 0
    merged = pl.DataFrame({"text": values.str.strip_chars(), "key": ranks.codes}).filter(is_merged)
    text = pl.col("text")
    by_key = merged.group_by("key", text.str.to_lowercase().alias("lowered")).agg(
        text.unique().sort(),
        is_code=(text.str.contains(_CODE) & ~text.str.contains(_HEXADECIMAL)).any(),
    )
    found = by_key.filter("is_code", text.list.len() > 1).sort("key")
    return None if found.is_empty() else found["text"][0].to_list()
