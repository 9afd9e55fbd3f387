"""Finds the columns that behave like a unit's ID, from the data alone."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldframe.arrays import Array, Coded, count, gather, lowest, pair, run_starts, tally
from foldframe.audit.detect.designs import design_of, is_balanced
from foldframe.audit.detect.key_shapes import (
    LEAST_BLOCKS,
    LEAST_KEYS,
    LEAST_PANEL,
    MANY_KEYS,
    counts_up,
    has_another_sense,
    has_groups,
    is_a_counter,
    is_constant_within,
    is_even,
    is_measurement,
    is_numbered,
    may_name_a_kind,
    would_show_likeness,
)
from foldframe.audit.detect.path_keys import is_run_of_frames, is_stem
from foldframe.audit.detect.same_keys import adds_little, is_nearly_same_key, is_same_key
from foldframe.audit.profile.names import (
    Hint,
    hint_of,
    is_placeholder,
    names_a_code,
    names_a_sampling_unit,
    names_a_thing,
    names_an_area,
    names_an_id,
    words_of,
)
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.variable import Variable
from foldframe.backends.computed import Extraction
from foldframe.keys.key import Key
from foldframe.planning.intraclass_correlation import GroupMeans, less_means
from foldframe.planning.randomness import Stream

# A column is alike within a key if this share of it goes with the key, by this many deviations.
_LEAST_SHARE, _LEAST_Z = 0.2, 4.0
# Any less is not worth telling, even of a key that is called an ID.
_SLIGHT_SHARE = 0.02
# Where the name says unit and the column is the target, that is one test and not a search.
_LEAST_Z_IF_EXPECTED = 2.0
# Without a name to go by, a unit has very many keys, or many that a column goes closely with.
_VERY_MANY_KEYS, _CLOSE_SHARE = 100, 0.5
_SHUFFLES, _LEAST_CHANCE = 2_000, 0.02
_MOSTLY, _NEARLY_ALL = 0.75, 0.95
# A formula of a measurement rises and falls less often.
_LEAST_TURNS = 6


@dataclass(frozen=True)
class UnitId:
    """A key whose rows are alike. `alike` has the columns that go with it, the closest first.

    It `is_broad` unless its name or its form says that it is a unit, and not just a category.
    """

    key: Variable
    strength: float
    alike: Sequence[tuple[Hashable, float]]
    is_broad: bool = False
    # It has a few uneven groups, as most categories do.
    is_doubtful: bool = False
    other_names: Sequence[Hashable] = ()
    # Its rows are one for each step of another column.
    is_panel: bool = False
    # Its groups are of equal size beyond chance, as in an experiment.
    is_designed: bool = False
    # The columns that are constant within each key.
    traits: Sequence[Hashable] = ()
    # The column, such as an age or a dose, along which each key has its rows.
    step: Hashable = None

    @property
    def names(self) -> list[Hashable]:
        return [self.key.name, *self.other_names]


class UnitIdFinder:
    """Weighs each candidate key against the same evidence, so that time grows with the columns."""

    def __init__(self, sample: Sample, target: Hashable) -> None:
        self._sample, self._target = sample, target
        self._evidence = sample.evidence(target)

    @cached_property
    def _features(self) -> tuple[Array, Array]:
        """Rows × features, and the column that each feature is of."""
        each = [other.features() for other in self._evidence]
        return np.hstack(each), np.arange(len(each)).repeat([block.shape[1] for block in each])

    def find(self, candidates: Sequence[Variable]) -> list[UnitId]:
        found = [unit for key in candidates if (unit := self.weigh(key))]
        return merged(found)

    def weigh(self, key: Variable) -> UnitId | None:
        hint = None if isinstance(key.name, Extraction) else hint_of(key.name)
        if has_another_sense(key, hint):
            hint = "unit" if words_of(key.name)[-1] == "id" else None
        if hint == "measurement" or self._is_the_target(key):
            return None
        if is_run_of_frames(key):
            return self._by_likeness(key, "unit") or UnitId(key, 1, [])
        return (
            self._by_likeness(key, hint)
            or self._by_name(key)
            or _by_balance(key, hint)
            or self._by_rare_repeats(key)
        )

    def _by_name(self, key: Variable) -> UnitId | None:
        """Numbered subjects or blocks, too few to show whether their rows are alike."""
        is_named = names_a_sampling_unit(key.name) or words_of(key.name) == ["id"]
        if not is_named or key.is_row_id or not is_numbered(key):
            return None
        if would_show_likeness(key):
            return None
        repeated = _repeated(key, self._sample.is_copy)
        # A count of children or of runs has such a name too, but its values are not equally common.
        is_no_count = key.kind == "text" or is_even(key)
        is_unit = is_no_count and repeated.size >= max(LEAST_BLOCKS, key.codes.size / 2)
        return UnitId(key, 0, []) if is_unit else None

    def _is_the_target(self, key: Variable) -> bool:
        """Under another name or code, as a finer form of its classes, or as its many bins."""
        target = self._sample.variables.get(self._target)
        if target is None or key.codes.size > 1.5 * target.codes.size or not target.known:
            return False
        is_known = (target.codes.codes < target.codes.size) & (key.codes.codes < key.codes.size)
        own, labels = (Coded(v.codes.codes[is_known], v.codes.size) for v in (key, target))
        keys = len(np.unique(own.codes))
        if not target.is_quantity:
            return 0 < len(tally(pair(own, labels))[0]) <= 1.05 * keys
        # A few units may lie far apart, and each of many may have one value.
        if keys < MANY_KEYS or target.codes.size < 2 * keys:
            return False
        runs = np.count_nonzero(run_starts(own.codes[np.argsort(labels.codes, kind="stable")]))
        return bool(runs == keys and 2 * keys <= len(own.codes))

    def _by_rare_repeats(self, key: Variable) -> UnitId | None:
        """Names that few rows share, by a permutation test of those rows' targets."""
        target = self._sample.variables.get(self._target)
        if target is None or key.kind != "text" or key.codes.size < 0.8 * key.known:
            return None
        if len(self._evidence) < 2:
            # With nothing else to tell them apart, such rows are copies.
            return None
        is_labelled = (target.codes.codes < target.codes.size) & ~self._sample.is_copy
        repeated = _repeated(key, ~is_labelled)
        rows = np.flatnonzero(repeated.codes < repeated.size)
        if repeated.size < LEAST_PANEL or isinstance(key.name, Extraction):
            return None
        rows = rows[np.argsort(repeated.codes[rows], kind="stable")][:100]
        features, is_mate = target.features(by_class=True), np.diff(repeated.codes[rows]) == 0
        labelled = np.flatnonzero(is_labelled)
        luck = Stream(0, "repeats").uniform(_SHUFFLES * len(rows)).reshape(_SHUFFLES, -1)
        drawn = np.vstack((rows, labelled[(luck * len(labelled)).astype(int)]))
        gaps = (np.diff(features[drawn], axis=1)[:, is_mate] ** 2).sum(axis=(1, 2))
        share = 1 - gaps[0] / max(gaps[1:].mean(), 1e-12)
        if (gaps <= gaps[0]).mean() > _LEAST_CHANCE or share < _CLOSE_SHARE:
            return None
        return UnitId(key, share * len(rows) / len(self._sample), [(target.name, share)])

    def _by_likeness(self, key: Variable, hint: Hint | None) -> UnitId | None:
        if not self._evidence or not has_groups(key):
            return None
        design, is_named = design_of(key, self._evidence), hint == "unit"
        is_panel, steps = design.is_panel, design.steps
        is_sampled = is_named and names_a_sampling_unit(key.name)
        is_declared = is_sampled or names_an_id(key.name)
        if key.codes.size < LEAST_PANEL and not (is_declared or (is_named and is_panel)):
            return None
        is_no_count = is_declared or (is_named and self._is_no_count(key))
        may_be_few = is_panel or is_no_count or is_stem(key)
        is_doubtful = key.codes.size < LEAST_KEYS and not may_be_few
        is_doubtful = is_doubtful and not self._may_be_blocks(key, hint)
        is_worth_a_guess = names_a_thing(key.name) or is_placeholder(key.name)
        if is_doubtful and not (is_worth_a_guess and key.codes.size > LEAST_PANEL):
            return None
        is_whole = key.kind == "whole" and (not names_a_code(key.name) or is_a_counter(key))
        if is_whole and is_measurement(key, is_named or is_panel) and not self._fixes_a_zigzag(key):
            return None
        # A panel's units outnumber its steps, and are often numbered in order of some trait.
        outnumbers_steps = steps and steps.size <= key.codes.size + 1 and not design.is_over_units
        may_measure = is_whole and not (is_no_count or outnumbers_steps)
        is_designed = hint != "category" and is_balanced(key)
        expected = {self._target} if is_named or is_designed else set()
        alike = [
            (other.name, float(share))
            for other, share, z in self._likeness(key, steps, may_measure)
            if z > (_LEAST_Z_IF_EXPECTED if is_sampled or other.name in expected else _LEAST_Z)
            and share > _SLIGHT_SHARE
            and other.name not in sources_of(key)
            and not is_same_key(key, other)
        ]
        alike.sort(key=lambda item: -item[1])
        is_likely = is_panel or is_named or key.codes.size >= MANY_KEYS
        least = _SLIGHT_SHARE if is_declared else _LEAST_SHARE / (2 if is_likely else 1)
        if not alike or alike[0][1] < least:
            return None
        evidence = sum(share / (place + 1) for place, (_, share) in enumerate(alike[:5]))
        evidence += dict(alike).get(self._target, 0)
        strength = evidence * np.log(key.codes.size) * key.known / len(self._sample)
        is_named = is_declared or (is_named and not is_doubtful and not may_name_a_kind(key))
        is_replicated = is_designed and key.codes.size >= max(LEAST_KEYS, key.counts.max())
        has_form = is_panel or is_replicated or self._has_a_units_form(key, alike)
        close = (self._sample.variables[name] for name, share in alike if share > _NEARLY_ALL)
        traits = [other.name for other in close if is_constant_within(key, other)]
        # A category has few levels, and many rows in each.
        is_fine = bool(traits) and key.codes.size >= max(_VERY_MANY_KEYS, key.known / 4)
        return UnitId(
            key,
            float(strength * (1 + is_panel / 2)),
            alike,
            is_broad=not (is_named or is_fine or (hint is None and has_form)),
            is_doubtful=is_doubtful,
            is_panel=is_panel,
            is_designed=is_designed,
            traits=traits,
            step=design.step and design.step.name,
        )

    def _likeness(
        self, key: Variable, steps: Coded | None, may_measure: bool
    ) -> Iterable[tuple[Variable, float, float]]:
        """Each column's intraclass correlation within the key, and its deviations beyond chance."""
        repeated, (features, owners) = _repeated(key, self._sample.is_copy), self._features
        if repeated.size < LEAST_BLOCKS:
            return ()
        sizes, found = np.bincount(owners), []
        # Taking the steps out shows a likeness that they hide, but may blur a plain one.
        for own in (features, _beyond_steps(features, steps)) if steps else (features,):
            means = GroupMeans(repeated, own)
            correlation = means.beyond_neighbours() if may_measure else means.overall()
            shares = np.bincount(owners, np.minimum(correlation.share, 1)) / sizes
            found.append((shares, np.bincount(owners, correlation.z) / np.sqrt(sizes)))
        shares, sure = np.where(found[0][0] >= found[-1][0], found[0], found[-1])
        return zip(self._evidence, shares, sure, strict=True)

    def _is_no_count(self, key: Variable) -> bool:
        """A `plant` may number the plants or count them. A few regions are no sample of them."""
        if is_even(key) or self._fixes_a_column(key):
            return True
        is_spread = key.kind == "text" or bool(key.counts.max() <= 3 * key.counts.min())
        return is_spread and key.codes.size >= 2 * LEAST_BLOCKS and not names_an_area(key.name)

    def _may_be_blocks(self, key: Variable, hint: Hint | None) -> bool:
        """A name such as `v3` leaves open whether a few equal groups are blocks or treatments."""
        if not is_even(key):
            return False
        return is_placeholder(key.name) or (hint is None and self._fixes_a_column(key))

    def _fixes_a_column(self, key: Variable) -> bool:
        """Whether large groups each have one value of some coarser column."""
        coarser = (other for other in self._evidence if other.codes.size < key.codes.size)
        is_telling = key.counts.min() >= LEAST_PANEL
        return bool(is_telling and any(is_constant_within(key, other) for other in coarser))

    def _fixes_a_zigzag(self, key: Variable) -> bool:
        """Whether it fixes a column that jumps from one key to the next, as no measurement does."""
        if key.codes.size < LEAST_KEYS or key.known - key.codes.size < MANY_KEYS:
            return False
        for other in self._evidence:
            is_coarser = other.codes.size <= key.codes.size and other is not key
            if is_coarser and other.known == len(other.values) and is_constant_within(key, other):
                steps = np.diff(lowest(other.codes.codes, key.with_missing)[:-1])
                turns = np.count_nonzero(np.diff(np.sign(steps[steps != 0])))
                # An age in months fixes the months beyond its years, which count up and restart.
                is_remainder = other.is_ordered and (steps == 1).mean() > _MOSTLY
                if turns >= max(_LEAST_TURNS, key.codes.size / 10) and not is_remainder:
                    return True
        return False

    def _has_a_units_form(self, key: Variable, alike: Sequence[tuple[Hashable, float]]) -> bool:
        """Many keys, none of them common, that look like codes or whose rows are much alike."""
        if key.codes.size < MANY_KEYS:
            return False
        # A name that all but fixes a quantity is a unit's with a level of its own, not a leak.
        fixes_the_target = dict(alike).get(self._target, 0) > _NEARLY_ALL and key.kind == "text"
        if fixes_the_target and self._sample.variables[self._target].is_quantity:
            return True
        if key.counts.max() > 0.1 * key.known:
            return False
        if key.kind == "text" and key.codes.size >= max(_VERY_MANY_KEYS, key.known / 4):
            return True
        if key.codes.size >= _VERY_MANY_KEYS and np.median(key.counts) >= key.counts.max() / 10:
            return key.kind == "text" or bool(np.median(key.counts) > 1)
        if key.kind == "text":
            is_coded = key.values.drop_nulls().head(200).str.contains(r"^\S*\d\d\S*$").all()
            return is_coded or alike[0][1] >= _CLOSE_SHARE
        is_close = alike[0][1] >= _CLOSE_SHARE or counts_up(key)
        return bool(is_close and (key.counts == 1).mean() < 0.5)


def _by_balance(key: Variable, hint: Hint | None) -> UnitId | None:
    """Equal groups, too few to show a likeness. A handful with a name are mostly treatments."""
    least = LEAST_BLOCKS if is_placeholder(key.name) else LEAST_KEYS
    if hint == "category" or key.codes.size < least or would_show_likeness(key):
        return None
    return UnitId(key, 0, [], is_broad=True, is_designed=True) if is_balanced(key) else None


def _beyond_steps(features: Array, steps: Coded) -> Array:
    """Growth over time, or a treatment, would hide how alike a unit's rows are."""
    left = less_means(features, steps.codes)
    scaled: Array = left / np.maximum(left.std(axis=0), 1e-3)
    return scaled


def sources_of(key: Variable) -> Sequence[Hashable]:
    """The columns that a key is made of."""
    if isinstance(key.name, Extraction):
        return [key.name.column]
    return key.name.columns if isinstance(key.name, Key) else [key.name]


def _repeated(key: Variable, is_left_out: Array) -> Coded:
    """The key with its single rows as missing: they say nothing, and differ from the others."""
    codes = np.where(is_left_out, key.codes.size, key.codes.codes)
    repeats = np.append(count(codes, key.codes.size + 1)[:-1] > 1, False)
    size = int(repeats.sum())
    return Coded(gather(np.where(repeats, np.cumsum(repeats) - 1, size), codes), size)


def _standing(unit: UnitId) -> tuple[int, float, int, str]:
    doubt = unit.is_broad + unit.is_doubtful
    return doubt, -round(unit.strength, 6), -unit.key.codes.size, str(unit.key.name)


def merged(ids: Sequence[UnitId]) -> list[UnitId]:
    """The strongest first, with each key once under whatever names it has.

    A doubtful one is kept only as the best guess, where no unit is plain.
    """
    kept: list[UnitId] = []
    for unit in sorted(ids, key=_standing):
        if unit.is_doubtful and any(other.is_doubtful or not other.is_broad for other in kept):
            break
        twins = (i for i, other in enumerate(kept) if is_nearly_same_key(other.key, unit.key))
        twin = next(twins, None)
        if twin is None:
            kept += [] if any(adds_little(unit.key, other.key) for other in kept) else [unit]
        elif isinstance(kept[twin].key.name, Extraction):
            # A column is a plainer name for the key than a piece of a path.
            is_plain = not isinstance(unit.key.name, Extraction)
            kept[twin] = replace(unit, strength=kept[twin].strength) if is_plain else kept[twin]
        else:
            kept[twin] = replace(kept[twin], other_names=[*kept[twin].other_names, unit.key.name])
    return kept
