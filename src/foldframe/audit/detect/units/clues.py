"""The signs that tell a unit's key from a category or a measurement, each as a number."""

from collections.abc import Hashable, Sequence

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.audit.detect.units.key_shapes import (
    LEAST_KEYS,
    MANY_KEYS,
    hint_for,
    is_numbered,
    may_name_a_kind,
)
from foldframe.audit.detect.units.likeness import Likeness
from foldframe.audit.profile.names import (
    is_placeholder,
    names_a_code,
    names_a_sampling_unit,
    names_an_id,
)
from foldframe.audit.profile.variable import Variable
from foldframe.backends.computed import Extraction

type Clues = dict[str, float]

# Past these, more says no more, so that a table far larger than any that was fitted is no surprise.
_MOST_KEYS, _MOST_ROWS_EACH, _MOST_RIVALS, _MOST_COLUMNS, _MOST_Z = 200, 200, 30, 6, 10
_TELLING_Z, _SURE_Z, _TELLING_SHARE = 3, 4, 0.15
# The variance of the logs of groups' sizes, under which they count as equal.
_EVEN = 0.02


def plain_clues(key: Variable, rivals: Sequence[Variable]) -> Clues:
    """Those of its name, values and sizes. `rivals` are the columns that make groups."""
    may_measure = key.is_ordered and not names_a_code(key.name)
    return {
        **_of_name(key),
        **(_of_numbers(key) if may_measure else {"codes": is_numbered(key)}),
        "keys": np.log(min(key.codes.size, LEAST_KEYS)),
        "rows_each": np.log(min(key.counts.mean(), _MOST_ROWS_EACH)),
        "singles": (key.counts == 1).mean(),
        "known": key.known / len(key.values),
        "rivals": np.log(np.clip(len(rivals), 1, _MOST_RIVALS)),
        "finest": all(other.codes.size <= key.codes.size for other in rivals),
    }


def _of_name(key: Variable) -> Clues:
    hint = hint_for(key)
    is_a_kind = hint == "unit" and may_name_a_kind(key)
    return {
        "no_name": isinstance(key.name, Extraction) or is_placeholder(key.name),
        "unit_name": hint == "unit" and not is_a_kind,
        "kind_name": is_a_kind,
        "sure_name": hint == "unit" and (names_a_sampling_unit(key.name) or names_an_id(key.name)),
        "category_name": hint == "category",
    }


def _of_numbers(key: Variable) -> Clues:
    """IDs are handed out evenly. Amounts thin out, and lie ever further apart."""
    distinct = key.values.drop_nulls().unique().sort().cast(pl.Float64).to_numpy()
    keys, logs = key.codes.size, np.log(key.counts) - np.log(key.counts).mean()
    fifths = key.counts_by_fifth
    gaps = [max(1, np.median(part)) for part in np.array_split(np.diff(distinct), min(4, keys - 1))]
    return {
        "starts_at_one": distinct[0] == 1,
        "negative": distinct[0] < -1,
        "sparse": np.ptp(distinct) > 20 * keys,
        "thins_out": 1 - min(fifths[0], fifths[-1]) / max(fifths),
        "widening_gaps": min(2, np.log(gaps[-1] / min(gaps))),
        # A measurement's next value is about as common. The next unit may be of any size.
        "smooth_sizes": logs[1:] @ logs[:-1] / (logs @ logs + _EVEN * keys),
    }


def clues_of_rows(key: Variable, likeness: Likeness, target: Hashable) -> Clues:
    """Those that take a pass over the other columns."""
    own = likeness.own
    is_target = np.array([name == target for name in likeness.names], bool)
    alike = np.count_nonzero((own.z > _TELLING_Z) & (own.share > _TELLING_SHARE))
    is_broad = key.codes.size < min(MANY_KEYS, key.counts.mean()) and not is_numbered(key)
    many = np.log(np.clip(key.codes.size, LEAST_KEYS, _MOST_KEYS) / LEAST_KEYS)
    return {
        "panel": likeness.design.is_panel,
        "step_of_units": likeness.design.is_over_units,
        "broad": is_broad and not likeness.design.step and hint_for(key) != "unit",
        "likeness": own.share[own.z > _TELLING_Z].max(initial=0),
        "trend": _trend(likeness, np.ones_like(is_target)),
        "trend_in_target": _trend(likeness, is_target),
        "many_alike": many * (own.z > _SURE_Z).any(),
        "alike_in_target": np.log1p(min(_MOST_Z, own.z[is_target].max(initial=0))),
        "alike_columns": np.log1p(min(_MOST_COLUMNS, int(alike))),
        "traits": np.log1p(min(_MOST_COLUMNS, len(likeness.traits))),
    }


def _trend(likeness: Likeness, columns: Array) -> float:
    """How much of the likeness in these columns only rises or falls with the key."""
    columns = columns & (likeness.overall.z > _TELLING_Z)
    whole = max(1e-9, likeness.overall.share[columns].sum())
    return float(min(1, likeness.trend[columns].sum() / whole))
