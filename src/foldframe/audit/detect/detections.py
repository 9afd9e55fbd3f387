"""All that `audit` finds in the data. Each kind is sought once, when it is first asked for."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.detect.coordinates import Place, find_places
from foldframe.audit.detect.interpolated_rows import Interpolation, find_interpolation
from foldframe.audit.detect.near_copies import near_copy_rules, text_rules
from foldframe.audit.detect.target_leakage.deciding_pairs import find_deciding_pair
from foldframe.audit.detect.target_leakage.leak import TargetLeak
from foldframe.audit.detect.target_leakage.search import find_target_leaks
from foldframe.audit.detect.times import EventTime, find_times, is_time
from foldframe.audit.detect.units.combined_ids import find_combined_ids
from foldframe.audit.detect.units.finder import UnitIdFinder, possible_keys
from foldframe.audit.detect.units.key_shapes import LEAST_KEYS
from foldframe.audit.detect.units.paired_ids import find_paired_ids
from foldframe.audit.detect.units.path_keys import pieces_of_paths
from foldframe.audit.detect.units.unit_id import UnitId, merged, sources_of
from foldframe.audit.profile.names import names_part_of_a_date, names_people, words_of
from foldframe.audit.profile.nearness import NearnessSample
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.table import TableProfile
from foldframe.audit.profile.variable import Variable
from foldframe.backends.memory_table import MemoryTable
from foldframe.keys.nearness import Similar

MOST_SUSPECTS = 4
_MOST_RESAMPLED = 8


@dataclass(frozen=True)
class Detections:
    """`columns` are the split's, whose parts a sample of many rows must keep."""

    profile: TableProfile
    target: Hashable
    columns: Sequence[SplitColumn]

    @property
    def sample(self) -> Sample:
        return self.profile.sample

    @cached_property
    def features(self) -> list[Variable]:
        return [v for v in self.sample.variables.values() if v.name != self.target]

    @cached_property
    def times(self) -> list[EventTime]:
        return find_times(self.features)

    @cached_property
    def candidate_keys(self) -> list[Variable]:
        timed = {name for time in self.times for name in time.names}
        candidates = [v for v in self.features if v.kind in ("whole", "text") and not is_time(v)]
        # Beside a time, its month is only another way to tell it. A season may be a show's.
        calendar = (v.name for v in candidates if timed and names_part_of_a_date(v.name))
        timed |= {name for name in calendar if "season" not in words_of(name)}
        # A row of a grid is part of a place, and is told as that.
        return [v for v in candidates if v.name not in timed and v.name not in self._axes]

    @cached_property
    def rivals(self) -> list[Variable]:
        return possible_keys(self.sample, self.target, self.candidate_keys)

    @cached_property
    def ids(self) -> list[UnitId]:
        """The keys that behave like IDs, the strongest first."""
        if not (candidates := self.candidate_keys):
            return []
        sparse = [v for v in candidates if self.sample.share < 1 and v.codes.size > v.known / 2]
        sparse = [v for v in sparse if not (v.is_row_id and v.codes.size == v.known)]
        found = [unit for key in sparse[:_MOST_RESAMPLED] for unit in self._by_whole_keys(key)]
        weighed = {unit.key.name for unit in found}
        pieces = [piece for variable in candidates for piece in pieces_of_paths(variable)]
        others = [v for v in [*candidates, *pieces] if v.name not in weighed]
        found += UnitIdFinder(self.sample, self.target, self.rivals).find(others)
        if all(unit.is_broad or unit.key.codes.size < LEAST_KEYS for unit in found):
            pairs = list(find_combined_ids(self.sample, self.target, candidates))
            pairs = [pair for pair in pairs if not self._decides_the_target(pair)]
            parts = {name for pair in pairs for name in sources_of(pair.key)}
            found = [
                *(unit for unit in found if unit.is_broad or unit.key.name not in parts),
                *pairs,
            ]
        # Free text is no category, and its repeats are told as near copies.
        texts = {rule.column for rule in self._texts}
        found = [unit for unit in found if not (unit.is_broad and unit.key.name in texts)]
        return merged(found)[:MOST_SUSPECTS]

    def _decides_the_target(self, pair: UnitId) -> bool:
        """Then rows that share it are alike by a formula, and grouping them would mend nothing."""
        variables = self.sample.variables
        if self.target is None:
            return False
        parts = [variables[name] for name in sources_of(pair.key)]
        return any(find_deciding_pair(variables[self.target], parts, np.arange(len(self.sample))))

    @property
    def id_names(self) -> set[Hashable]:
        ids = (unit for unit in self.ids if unit.alike or not unit.is_broad)
        return {name for unit in ids for name in unit.names}

    def _by_whole_keys(self, key: Variable) -> Iterator[UnitId]:
        """A sample of rows seldom has two of a small group, so this one is drawn by the key."""
        profile = self.profile
        names = dict.fromkeys([key.name, *(v.name for v in self.sample.evidence(self.target))])
        sample = Sample.of(profile.table, profile.columns([*names]), None, profile.rows, key.name)
        finder = UnitIdFinder(sample, self.target, [v for v in self.rivals if v is not key])
        for unit in finder.find([sample.variables[key.name]]):
            # The shared sample's rows are what tells whether two keys are the same.
            yield replace(unit, key=key)

    @cached_property
    def paired_ids(self) -> list[tuple[Hashable, Hashable]]:
        units = {unit.key.name for unit in self.ids if not unit.is_broad}
        return find_paired_ids(self.profile, self.features, units)

    @cached_property
    def target_leaks(self) -> list[TargetLeak]:
        target = self.sample.variables[self.target]
        return find_target_leaks(self.sample, target, self.times, self.ids, self.columns)

    @cached_property
    def interpolation(self) -> Interpolation | None:
        return find_interpolation(self.sample, self.features)

    @cached_property
    def places(self) -> list[Place]:
        return find_places(self.sample, self.target)

    @cached_property
    def _axes(self) -> list[Hashable]:
        return [name for place in self.places for name in place.rule.columns]

    @cached_property
    def _texts(self) -> list[Similar]:
        return text_rules(self.profile, self.features)

    @cached_property
    def nearness(self) -> NearnessSample:
        names = dict.fromkeys([*(t.column for t in self._texts), *self.profile.nested, *self._axes])
        profile, at_hand = self.profile, self.profile.at_hand
        assert isinstance(at_hand, MemoryTable)
        return NearnessSample(
            at_hand, at_hand is profile.table, profile.rows, [*names], self.columns
        )

    @cached_property
    def near_copy_rules(self) -> list[Similar]:
        # Equal names of authors are one unit, which is told as that.
        units = {name for unit in self.ids if not unit.is_broad for name in unit.names}
        units |= {name for pair in self.paired_ids for name in pair}
        people = {name for name in units if names_people(name)}
        texts = [rule for rule in self._texts if rule.column not in people]
        return near_copy_rules(self.nearness, texts, self.profile.nested)
