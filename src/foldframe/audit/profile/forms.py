"""Notices a text column whose sides are written so differently that no value could match."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import narwhals as nw
import polars as pl

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.profile.heads import Heads
from foldframe.backends.saved_text import NULL_WORDS
from foldframe.backends.table import Query, part_alias, value_alias
from foldframe.errors import brief

# The first pattern that a value matches gives its form. What matches none is text.
_FORMS = {
    "rounded numbers": r"^\s*[0-9]\.[0-9]{1,6}[eE]\+[0-9][0-9]\s*$",
    "numbers": r"^\s*[-+]?[0-9]*\.?[0-9]+\.?([eE][-+]?[0-9]+)?\s*$",
    "numbers with commas": r"^\s*-?[0-9][0-9.]*(,[0-9]+)+(\.[0-9]+)?\s*$",
    "ISO dates": r"^\s*[0-9]{4}-[0-9]{2}-[0-9]{2}",
    "other dates": r"^\s*[0-9]{1,4}[-/. ]([0-9]{1,2}|[A-Za-z]{3,9})[-/. ][0-9]{2,4}",
}
_NAMES = [*_FORMS, "text"]
_SAMPLED = 8
# With fewer ways than this to share out the values, chance could part them so.
_LEAST_ARRANGEMENTS = 1_000


@dataclass(frozen=True)
class StoredApart:
    """How two sides are written, in words, and an example from each."""

    ways: str
    examples: Sequence[str]


def stored_apart(heads: Heads, name: Hashable) -> StoredApart | None:
    """How two sides of a hold-out differ in form, if they have no form in common."""
    table, column = heads.table, heads.column
    if column is None or column.kind != "holdout" or not table.holds_text(name):
        return None
    samples = _from_summary(heads, name) or heads[name]
    if any(sample.dtype != pl.String for sample in samples):
        return None
    if _share_a_form(samples):
        return None
    forms = table.fetch(_forms(table.query([name], [column])))
    if not (pair := _disjoint_sides(forms, column)):
        return None
    sides = [forms.filter(part=part).sort("values", "form", descending=True) for part in pair]
    one, other = (int(side["values"].sum()) for side in sides)
    if math.comb(one + other, min(one, other, 10)) < _LEAST_ARRANGEMENTS:
        return None
    found = [side.select("part", "form", "example").row(0) for side in sides]
    ways = " and ".join(f"as {_NAMES[form]} in {column.part_name(part)}" for part, form, _ in found)
    return StoredApart(ways, [brief(example, 30) for *_, example in found])


def _from_summary(heads: Heads, name: Hashable) -> list[pl.Series] | None:
    """Some values of each side, if an engine has counted them already."""
    table, column = heads.table, heads.column
    if column is None or table.to_memory is None or not table.has_summary([name, column.name]):
        return None
    rows = table.summarise([name, column.name])
    values = rows.join_keys[name]
    return [values.filter(rows.read(column) == part).drop_nulls() for part in column.sides]


def _share_a_form(samples: Sequence[pl.Series]) -> bool:
    """Whether the first side's sample has a form in common with each of the others'."""

    def forms(sample: pl.Series) -> set[str]:
        firsts = filter(None, sample.head(_SAMPLED).to_list())
        texts = {text for text in firsts if text.strip().lower() not in NULL_WORDS}
        return {
            next((name for name, p in _FORMS.items() if re.search(p, text)), "") for text in texts
        }

    first, *others = map(forms, samples)
    return all(first & other for other in others)


def _forms(query: Query) -> Query:
    value = nw.col(value_alias(0))
    form = nw.lit(len(_FORMS))
    for index, pattern in reversed(list(enumerate(_FORMS.values()))):
        form = nw.when(value.str.contains(pattern)).then(index).otherwise(form)
    known = query.filter(~value.str.strip_chars().str.to_lowercase().is_in(NULL_WORDS))
    formed = known.select(part=part_alias(0), form=form, example=value)
    return formed.group_by("part", "form").agg(nw.col("example").min(), nw.len().alias("values"))


def _disjoint_sides(forms: pl.DataFrame, column: SplitColumn) -> tuple[int, int] | None:
    by_part = {part: set(forms.filter(part=part)["form"]) for part in column.sides.tolist()}
    first, *others = [part for part, found in by_part.items() if found] or [0]
    return next(
        ((first, part) for part in others if by_part[first].isdisjoint(by_part[part])), None
    )
