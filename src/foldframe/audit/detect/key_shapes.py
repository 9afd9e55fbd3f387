"""What a key's own values and group sizes say of it, whatever its rows are like."""

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, varies
from foldframe.audit.detect.designs import pairs_within
from foldframe.audit.profile.names import Hint, names_a_thing, names_an_area, words_of
from foldframe.audit.profile.variable import Variable

# A key has at least so many values, unless each is seen once at every step of another column.
LEAST_KEYS, LEAST_PANEL, LEAST_BLOCKS = 12, 5, 4
_LEAST_REPEATED, _MOST_IN_ONE = 0.1, 0.5
MANY_KEYS = 30
# So many pairs of rows that share a key measure their correlation to within 0.1.
_TELLING_PAIRS = 100
# The correlation of the sizes of neighbouring groups.
_JAGGED, _SMOOTH = 0.3, 0.7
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


def is_a_counter(key: Variable) -> bool:
    """A `child_no` within each family: every number is at least as common as the next."""
    is_named = words_of(key.name)[-1] in ("no", "nr", "num")
    return bool(is_named and (np.diff(key.counts) <= 0).all() and not is_even(key))


def counts_up(key: Variable) -> bool:
    """From 0 or 1, with hardly a hole, as numbers that were handed out do."""
    return bool(0 <= np.nanmin(key.numbers) <= 1 and np.nanmax(key.numbers) < 1.1 * key.codes.size)


def is_numbered(key: Variable) -> bool:
    """By numbers, letters or codes, where a school's `subject` has words."""
    if key.kind != "text":
        return key.kind == "whole"
    return key.values.drop_nulls().head(200).cast(pl.String).str.contains(_CODE).all()


def is_measurement(key: Variable, is_likely_a_unit: bool) -> bool:
    """Counts and measurements thin out towards their ends. IDs are handed out evenly."""
    if key.codes.size < LEAST_PANEL:
        # Too few values to have a shape.
        return False
    smoothness = _smoothness(key.counts)
    if key.codes.size >= LEAST_KEYS and counts_up(key) and smoothness < _JAGGED:
        return False
    whole = key.values.drop_nulls().unique().sort()
    distinct = whole.cast(pl.Float64).to_numpy()
    fifths = key.counts_by_fifth
    if np.ptp(distinct) < 20 * len(distinct) and min(fifths[0], fifths[-1]) < max(fifths) / 3:
        return not is_likely_a_unit or key.counts.max() > 0.1 * key.known
    if is_likely_a_unit:
        return False
    if key.codes.size >= MANY_KEYS and smoothness > _SMOOTH:
        return True
    # Amounts are often zero, or rounded; and their large values lie far apart.
    is_often_zero = distinct[0] == 0 and key.counts[0] > max(0.05 * key.known, key.counts[1:].max())
    is_rounded = key.counts[(whole % 5 == 0).to_numpy()].sum() > 0.4 * key.known
    gaps = [np.median(part) for part in np.array_split(np.diff(distinct), 4)]
    return bool(is_often_zero or is_rounded or distinct[0] < -1 or gaps[-1] > 2.5 * min(gaps))


def _smoothness(counts: Array) -> float:
    """A measurement's next value is about as common. The next unit may be of any size."""
    sizes = np.log(counts)
    sizes -= sizes.mean()
    return float(sizes[1:] @ sizes[:-1] / max(sizes @ sizes, 1e-9))


def has_another_sense(key: Variable, hint: Hint | None) -> bool:
    """An `area` may be a place as well as a size, and a `class` a school's as well as a kind."""
    if key.codes.size < MANY_KEYS:
        return False
    if words_of(key.name) in (["class"], ["class", "id"]):
        return True
    if hint != "measurement" or key.values.dtype != pl.String:
        return False
    return not key.values.drop_nulls().head(200).str.contains(r"\d").any()


def may_name_a_kind(key: Variable) -> bool:
    """Whether a key with a unit's name may only describe its rows.

    Areas were not sampled if one has much of the table, and a `DiagID` with a few values is a code.
    """
    if names_an_area(key.name):
        return bool(key.counts.max() > 0.2 * key.known + 1)
    return key.codes.size < LEAST_KEYS and not names_a_thing(key.name)


def would_show_likeness(key: Variable) -> bool:
    return key.codes.size >= LEAST_KEYS and pairs_within(key.counts) >= _TELLING_PAIRS


def is_constant_within(key: Variable, other: Variable) -> bool:
    """Wherever both are known."""
    rows = np.flatnonzero(other.codes.codes < other.codes.size)
    keys = Coded(key.codes.codes[rows], key.codes.size + 1)
    return not varies(other.codes.codes[rows], keys)[:-1].any()
