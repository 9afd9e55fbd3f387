"""What a key's own values and group sizes say of it, whatever its rows are like."""

import numpy as np
import polars as pl

from foldframe.arrays import Coded, varies
from foldframe.audit.detect.units.designs import pairs_within
from foldframe.audit.profile.names import (
    Hint,
    hint_of,
    names_a_thing,
    names_an_area,
    singular_of,
    words_of,
)
from foldframe.audit.profile.variable import Variable
from foldframe.audit.profile.vocabulary import KINDS_OR_UNITS
from foldframe.backends.computed import Extraction

# Under the first, a key has few values. Under the second, it makes no groups.
LEAST_KEYS, LEAST_BLOCKS = 12, 4
_LEAST_REPEATED, _MOST_IN_ONE = 0.1, 0.5
MANY_KEYS = 30
# So many pairs of rows that share a key measure their correlation to within 0.1.
_TELLING_PAIRS = 100
_CODE = r"^\s*(\S*\d\S*|\w+ \d+|\w{1,2}|(?i:[ivx]+))\s*$"


def has_groups(key: Variable) -> bool:
    if key.kind not in ("whole", "text"):
        return False
    repeated = key.counts[key.counts > 1]
    if len(repeated) < LEAST_BLOCKS or repeated.sum() < max(8, _LEAST_REPEATED * key.known):
        return False
    # Among many names, one may have most of the rows, as a guest account does.
    is_guest = key.kind == "text" and len(repeated) > MANY_KEYS
    is_guest = is_guest and repeated.sum() - repeated.max() >= _LEAST_REPEATED * key.known
    return bool(is_guest or repeated.max() <= _MOST_IN_ONE * key.known)


def is_even(key: Variable) -> bool:
    return bool(key.counts.max() <= 2 * key.counts.min())


def is_numbered(key: Variable) -> bool:
    """By numbers, letters or codes, where a school's `subject` has words."""
    if key.kind != "text":
        return key.kind == "whole"
    return key.values.drop_nulls().head(200).cast(pl.String).str.contains(_CODE).all()


def hint_for(key: Variable) -> Hint | None:
    """An `area` may be a place as well as a size, and a `class` a school's as well as a kind."""
    if isinstance(key.name, Extraction):
        return None
    hint, words = hint_of(key.name), words_of(key.name)
    if words and words[-1] in ("no", "nr", "num") and _counts_within_something(key):
        return "measurement"
    if hint is None and words and (singular := hint_of(singular_of(words[-1]))):
        # Numbers under `patients` count them.
        return "measurement" if key.is_ordered else singular
    if key.codes.size < MANY_KEYS:
        return hint
    if hint == "category" and words[-1] == "id":
        return "unit"
    if len(words) == 1 and words[0] in KINDS_OR_UNITS:
        return None
    if hint != "measurement" or key.values.dtype != pl.String:
        return hint
    return hint if key.values.drop_nulls().head(200).str.contains(r"\d").any() else None


def _counts_within_something(key: Variable) -> bool:
    """As a `child_no` does in each family: every number is at least as common as the next."""
    return bool((np.diff(key.counts) <= 0).all() and not is_even(key))


def may_name_a_kind(key: Variable) -> bool:
    """Whether a key with a unit's name may only describe its rows.

    Areas were not sampled if one has much of the table, or if they are its few regions.
    A `DiagID` with a few values is a code.
    """
    name = " ".join(map(singular_of, words_of(key.name)))
    if names_an_area(key.name) or names_an_area(name):
        is_the_whole = key.codes.size < LEAST_KEYS and name.endswith("region")
        return bool(is_the_whole or key.counts.max() > 0.2 * key.known + 1)
    return key.codes.size < LEAST_KEYS and not (names_a_thing(key.name) or names_a_thing(name))


def would_show_likeness(key: Variable) -> bool:
    return key.codes.size >= LEAST_KEYS and pairs_within(key.counts) >= _TELLING_PAIRS


def is_constant_within(key: Variable, other: Variable) -> bool:
    """Wherever both are known."""
    rows = np.flatnonzero(other.codes.codes < other.codes.size)
    keys = Coded(key.codes.codes[rows], key.codes.size + 1)
    return not varies(other.codes.codes[rows], keys)[:-1].any()
