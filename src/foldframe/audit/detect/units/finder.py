"""Weighs each column that makes groups: is it a unit's key, a category, or neither?"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldframe.arrays import Coded, pair, run_starts, tally
from foldframe.audit.detect.units.clues import Clues, clues_of_rows, plain_clues
from foldframe.audit.detect.units.designs import is_balanced
from foldframe.audit.detect.units.key_shapes import (
    LEAST_KEYS,
    MANY_KEYS,
    has_groups,
    hint_for,
    is_even,
    is_numbered,
    may_name_a_kind,
    would_show_likeness,
)
from foldframe.audit.detect.units.likeness import Evidence, Likeness
from foldframe.audit.detect.units.odds import log_odds
from foldframe.audit.detect.units.path_keys import is_run_of_frames
from foldframe.audit.detect.units.rare_repeats import find_rare_repeats
from foldframe.audit.detect.units.unit_id import UnitId, merged
from foldframe.audit.profile.names import names_a_step
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable

# The logs of the odds from which a key is a unit's, or may well be one. A reader can dismiss an
# `age_group` by its name, but not a `county` or a `v3`, so those stay in doubt for longer.
_LIKELY, _DOUBTFUL, _DOUBTFUL_BY_NAME = 0.0, -1.0, -2.5
# So much longer odds will do for groups that someone laid out, or that only the target speaks for.
_LONGER = 2.0
# A scale has so much of its likeness as a trend. A finer key has so many times the values.
_MOSTLY, _FINER = 0.5, 1.2
# From plain clues that are any worse, no key's rows have brought it back to a note.
_WORTH_MEASURING = -9.0
# A column is alike within a key by this many deviations; or by fewer, where that was expected.
_LEAST_Z, _LEAST_Z_IF_EXPECTED = 4.0, 2.0
_ROWS_TO_A_GRADE = 10
# The least correlation that is worth telling: under a unit's name, any other, and of a category.
_SLIGHT_SHARE, _SOME_SHARE, _CLEAR_SHARE = 0.02, 0.1, 0.2


@dataclass(frozen=True)
class Weighed:
    """A key, and all that was measured of it."""

    key: Variable
    clues: Clues
    likeness: Likeness


def possible_keys(sample: Sample, target: Hashable, columns: Sequence[Variable]) -> list[Variable]:
    """Those that make groups, and are neither named like a measurement nor the target."""
    return [key for key in columns if has_groups(key) and _may_be_a_key(sample, target, key)]


class UnitIdFinder:
    """`rivals` are all the table's possible keys. The more of them, the longer each one's odds."""

    def __init__(self, sample: Sample, target: Hashable, rivals: Sequence[Variable]) -> None:
        self._sample, self._target, self._rivals = sample, target, rivals
        self._evidence = Evidence(sample, target)

    def find(self, candidates: Sequence[Variable]) -> list[UnitId]:
        found = {each.key.name: self._unit_of(each) for each in self.weighed(candidates)}
        for key in candidates:
            unit = found.get(key.name)
            if is_run_of_frames(key):
                found[key.name] = replace(unit or UnitId(key, 0, []), is_broad=False)
            elif unit is None or unit.is_broad:
                found[key.name] = self._by_rare_repeats(key) or unit
        return merged([unit for unit in found.values() if unit])

    def weighed(
        self, candidates: Sequence[Variable], least: float = _WORTH_MEASURING
    ) -> list[Weighed]:
        """The clues of each key, unless its plain ones leave it under the `least` odds."""
        weighed = []
        for key in possible_keys(self._sample, self._target, candidates):
            clues = plain_clues(key, self._rivals)
            if log_odds(clues) >= least and (likeness := self._evidence.likeness(key)):
                clues |= clues_of_rows(key, likeness, self._target)
                weighed.append(Weighed(key, clues, likeness))
        for each in weighed:
            finer = (o for o in weighed if o.key.codes.size > _FINER * each.key.codes.size)
            each.clues["is_a_trait"] = any(each.key.name in o.likeness.traits for o in finer)
        return weighed

    def _unit_of(self, weighed: Weighed) -> UnitId | None:
        key, design, odds = weighed.key, weighed.likeness.design, log_odds(weighed.clues)
        is_designed = is_balanced(key)
        is_laid_out = is_designed or bool(design.factors)
        is_doubtful = odds >= self._least_odds(weighed, is_laid_out)
        # Units are often numbered in the order of some trait, and blocks along a slope.
        is_in_any_order = odds >= _LIKELY or (is_doubtful and is_laid_out)
        alike = self._alike(weighed, is_in_any_order, is_doubtful)
        if not is_doubtful:
            may_be_a_category = key.kind == "text" or weighed.clues["category_name"]
            is_clear = alike and alike[0][1] >= _CLEAR_SHARE and key.codes.size >= LEAST_KEYS
            if not (may_be_a_category and is_clear):
                return None
        elif not (alike or odds >= _LIKELY or is_laid_out):
            return None
        is_shown = alike or _goes_by_name(weighed) or self._goes_by_design(weighed)
        return UnitId(
            key,
            odds,
            alike,
            is_broad=not (odds >= _LIKELY and is_doubtful and is_shown),
            is_doubtful=is_doubtful,
            is_panel=design.is_panel,
            is_designed=is_designed,
            traits=weighed.likeness.traits,
            step=design.step and design.step.name,
            factors=design.factors,
        )

    def _least_odds(self, weighed: Weighed, is_laid_out: bool) -> float:
        """Those from which the key may well be a unit's."""
        clues, likeness = weighed.clues, weighed.likeness
        if clues["category_name"]:
            return math.inf
        is_called_a_unit = hint_for(weighed.key) == "unit"
        if not (is_called_a_unit or clues["no_name"]):
            return _DOUBTFUL
        if is_laid_out:
            return _DOUBTFUL_BY_NAME - _LONGER
        if is_called_a_unit:
            return _DOUBTFUL_BY_NAME
        if clues["trend"] > _MOSTLY:
            return _DOUBTFUL
        by_column = dict(zip(likeness.names, likeness.own.z, strict=True))
        return _DOUBTFUL_BY_NAME - (_LONGER if by_column.get(self._target, 0) > _LEAST_Z else 0)

    def _goes_by_design(self, weighed: Weighed) -> bool:
        """Countries that all go through the same years, or sets that each match one case."""
        factors = weighed.likeness.design.factors
        is_a_panel = weighed.clues["unit_name"] and any(map(names_a_step, factors))
        return weighed.key.codes.size >= LEAST_KEYS and bool(is_a_panel or self._target in factors)

    def _alike(
        self, weighed: Weighed, is_in_any_order: bool, is_doubtful: bool
    ) -> list[tuple[Hashable, float]]:
        """The columns that go with the key beyond chance, the closest first."""
        names = weighed.likeness.names
        found = weighed.likeness.overall if is_in_any_order else weighed.likeness.own
        # That a likely unit is alike in the target is one test, and not a search.
        expected = names if weighed.clues["sure_name"] else [self._target] * is_doubtful
        alike = [
            (name, float(share))
            for name, share, z in zip(names, found.share, found.z, strict=True)
            if z > (_LEAST_Z_IF_EXPECTED if name in expected else _LEAST_Z)
            and share > (_SLIGHT_SHARE if weighed.clues["unit_name"] else _SOME_SHARE)
        ]
        return sorted(alike, key=lambda item: -item[1])

    def _by_rare_repeats(self, key: Variable) -> UnitId | None:
        target = self._sample.variables.get(self._target)
        # With nothing else to tell them apart, such rows are copies.
        if target is None or len(self._evidence.columns) < 2:
            return None
        unit = find_rare_repeats(self._sample, target, key)
        return unit if unit and _may_be_a_key(self._sample, self._target, key) else None


def _goes_by_name(weighed: Weighed) -> bool:
    """Numbered subjects or blocks, too few to show whether their rows are alike."""
    key = weighed.key
    if would_show_likeness(key) or not (weighed.clues["sure_name"] and is_numbered(key)):
        return False
    # A count of children has such a name too, but its values are not equally common.
    return key.kind == "text" or is_even(key)


def _may_be_a_key(sample: Sample, target: Hashable, key: Variable) -> bool:
    labels = sample.variables.get(target)
    return hint_for(key) != "measurement" and not (labels and _is_the_target(key, labels))


def _is_the_target(key: Variable, target: Variable) -> bool:
    """Under another name or code, as a finer form of its classes, or as its bins."""
    is_few = key.codes.size < LEAST_KEYS and target.known >= _ROWS_TO_A_GRADE * key.codes.size
    may_be_grades = is_few and (hint_for(key) != "unit" or may_name_a_kind(key))
    # A few subjects may each be of one class, but they have about as many rows each.
    is_finer = may_be_grades and target.codes.size > 1 and not is_even(key)
    if (key.codes.size > 1.5 * target.codes.size and not is_finer) or not target.known:
        return False
    is_known = (target.codes.codes < target.codes.size) & (key.codes.codes < key.codes.size)
    own, labels = (Coded(v.codes.codes[is_known], v.codes.size) for v in (key, target))
    keys = len(np.unique(own.codes))
    if not target.is_quantity:
        return 0 < len(tally(pair(own, labels))[0]) <= 1.05 * keys
    # A few small units may lie far apart, and each of many may have one value.
    if not (keys >= MANY_KEYS or may_be_grades) or target.codes.size < 2 * keys:
        return False
    runs = np.count_nonzero(run_starts(own.codes[np.argsort(labels.codes, kind="stable")]))
    return bool(runs == keys and 2 * keys <= len(own.codes))
