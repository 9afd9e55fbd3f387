"""Finds pairs of columns that draw on one set of many IDs, such as the two sides of a pair."""

import re
from collections.abc import Collection, Hashable, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from foldframe.audit.detect.units.key_shapes import LEAST_KEYS, hint_for
from foldframe.audit.profile.column import ColumnProfile
from foldframe.audit.profile.names import hint_of, names_a_kind
from foldframe.audit.profile.table import TableProfile
from foldframe.audit.profile.text import are_sentences
from foldframe.audit.profile.variable import Variable
from foldframe.keys.group_text import group_text

_MOST_PAIRED, _LEAST_SHARED = 40, 3
_TWIN_MARK = re.compile(r"[\d_ .]|(?<![a-z])([abxy]|left|right|from|to|home|away)(?![a-z])")


def find_paired_ids(
    profile: TableProfile, variables: Sequence[Variable], units: Collection[Hashable]
) -> list[tuple[Hashable, Hashable]]:
    """The columns in `units` are known to hold IDs, however few."""
    likely = {
        v.name for v in variables if _may_be_twin(v) or (v.kind == "text" and v.name in units)
    }
    ids = [v for v in variables if v.name in likely or _may_be_opponents(v)]
    kept = {v.name for v in sorted(ids, key=lambda v: v.name not in likely)[:_MOST_PAIRED]}
    ids = [v for v in ids if v.name in kept]
    keys = {
        v.name: group_text(v.values.unique()).drop_nulls().unique() for v in ids if len(ids) > 1
    }
    pairs = []
    for one, other in combinations(ids, 2):
        if one.kind != other.kind or (one.kind == "whole" and not _are_twins(one, other)):
            continue
        shared = keys[one.name].filter(keys[one.name].is_in(keys[other.name].implode()))
        is_many = len(shared) >= max(10, 0.1 * min(one.codes.size, other.codes.size))
        is_telling = is_many or _are_no_coincidence(shared, profile[one.name], profile[other.name])
        # Two columns of categories often agree, but no team plays itself.
        most_equal = one.known / 2 if likely >= {one.name, other.name} else 0
        if is_telling and (one.values == other.values).sum() <= most_equal:
            pairs.append((one.name, other.name))
    return pairs[:2]


def _are_no_coincidence(shared: pl.Series, *columns: ColumnProfile) -> bool:
    """Two columns do not get the same sentences, or the same checksums, by chance."""
    if all(column.meaning == "sentences" for column in columns):
        return bool(are_sentences(shared).sum() >= _LEAST_SHARED)
    return len(shared) >= _LEAST_SHARED and all(column.is_checksum for column in columns)


def _may_be_twin(variable: Variable) -> bool:
    """Any two columns of numbers overlap, so those need a name like `qid1` as well."""
    is_id = variable.kind == "text" or (variable.kind == "whole" and _stem(variable).endswith("id"))
    is_id = is_id and hint_of(variable.name) != "measurement"
    is_id = is_id and (hint_for(variable) == "unit" or not names_a_kind(variable.name))
    return is_id and variable.codes.size >= max(20, variable.known / 50)


def _may_be_opponents(variable: Variable) -> bool:
    is_open = hint_of(variable.name) in (None, "unit") and variable.kind == "text"
    return is_open and LEAST_KEYS <= variable.codes.size <= variable.known / 10


def _are_twins(one: Variable, other: Variable) -> bool:
    """Pupils and their classes are numbered from the same start, but one rises with the other."""
    if _stem(one) != _stem(other):
        return False
    coarse, fine = sorted((one, other), key=lambda variable: variable.codes.size)
    steps = np.diff(coarse.codes.codes[np.argsort(fine.codes.codes, kind="stable")])
    is_nested = 2 * coarse.codes.size <= fine.codes.size and (steps >= 0).all()
    return not is_nested


def _stem(variable: Variable) -> str:
    return _TWIN_MARK.sub("", str(variable.name).lower())
