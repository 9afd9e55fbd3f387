"""What `audit` finds in the data, whatever the split: entities, times, and giveaways."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import polars as pl

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.column_traits import are_sentences, is_checksum, is_free_text
from foldframe.audit.entities import Entity, EntityFinder, merged, pieces_of_paths
from foldframe.audit.giveaways import Giveaway, find_giveaways
from foldframe.audit.screen import Screen, Variable
from foldframe.backends.table import Table
from foldframe.keys.group_text import group_text
from foldframe.time.clock import date_layout

MOST_SUSPECTS = 4
_MOST_RESAMPLED = 8
_MOST_PAIRED, _LEAST_SHARED = 40, 3
_TIME_NAME = re.compile(
    r"(?i:(^|[^a-z])(year|yr|date|time|timestamp|ts|epoch)([^a-z]|$))|[a-z](Year|Date|Time)"
)
# For the days since 1900 that a spreadsheet stores.
_DAY_NAME = re.compile(r"(?i:(^|[^a-z])(date|day)([^a-z]|$))|[a-z](Date|Day)$")
_TWIN_MARK = re.compile(r"[\d_ .]|(?<![a-z])([abxy]|left|right|from|to|home|away)(?![a-z])")
_NOT_WHEN_OBSERVED = re.compile(r"(?i)birth|born|dob|built|founded")


@dataclass(frozen=True)
class Suspects:
    """Each kind is sought once, when it is first asked for, in one shared `screen`."""

    table: Table
    names: Sequence[Hashable]
    target: Hashable
    column: SplitColumn | None
    rows: int

    @cached_property
    def screen(self) -> Screen:
        return Screen.of(self.table, self.names, self.column, self.rows)

    @property
    def note(self) -> str:
        return self.screen.note if self.names else ""

    @cached_property
    def others(self) -> list[Variable]:
        return (
            [v for v in self.screen.variables.values() if v.name != self.target]
            if self.names
            else []
        )

    @cached_property
    def times(self) -> list[Variable]:
        """The columns that could say when a row was observed, the finest first."""
        found = (v for v in self.others if v.codes.size > 1 and _is_time(v))
        return sorted(
            found, key=lambda variable: (-variable.codes.size * variable.known, str(variable.name))
        )[:2]

    @cached_property
    def entities(self) -> list[Entity]:
        """The keys that behave like IDs, the strongest first."""
        candidates = [v for v in self.others if v.kind in ("whole", "text") and not _is_time(v)]
        if not candidates:
            return []
        sparse = [v for v in candidates if self.screen.share < 1 and v.codes.size > v.known / 4]
        found = [
            entity for key in sparse[:_MOST_RESAMPLED] for entity in self._by_whole_keys(key.name)
        ]
        finder, weighed = (
            EntityFinder(self.screen, self.target),
            {entity.key.name for entity in found},
        )
        pieces = [piece for variable in candidates for piece in pieces_of_paths(variable)]
        found += finder.find([v for v in [*candidates, *pieces] if v.name not in weighed])
        return merged(found)[:MOST_SUSPECTS]

    def _by_whole_keys(self, name: Hashable) -> Iterator[Entity]:
        """A sample of rows seldom has two of a small group, so this one is drawn by the key."""
        names = list(dict.fromkeys([name, *(w.name for w in self.screen.witnesses(self.target))]))
        screen = Screen.of(self.table, names, None, self.rows, by=name)
        for entity in EntityFinder(screen, self.target).find([screen.variables[name]]):
            # The shared screen's rows are what tells whether two keys are the same.
            yield Entity(self.screen.variables[name], entity.strength, entity.alike)

    @cached_property
    def twin_columns(self) -> list[tuple[Hashable, Hashable]]:
        """Pairs of columns that draw on one set of many IDs, such as the sides of a pair."""
        ids = [v for v in self.others if _may_be_twin(v)][:_MOST_PAIRED]
        keys = {v.name: group_text(v.values.unique()).drop_nulls().unique() for v in ids}
        pairs = []
        for one, other in combinations(ids, 2):
            if one.kind != other.kind or (one.kind == "whole" and _stem(one) != _stem(other)):
                continue
            shared = keys[one.name].filter(keys[one.name].is_in(keys[other.name].implode()))
            is_many = len(shared) >= max(10, 0.1 * min(one.codes.size, other.codes.size))
            is_copy = (one.values == other.values).sum() > one.known / 2
            if (is_many or _are_no_coincidence(shared, one, other)) and not is_copy:
                pairs.append((one.name, other.name))
        return pairs[:2]

    @cached_property
    def giveaways(self) -> list[Giveaway]:
        if self.target is None:
            return []
        # That a patient has one outcome is a reason to group by patient, and is reported as that.
        ids = {name for entity in self.entities for name in (entity.key.name, *entity.other_names)}
        columns = [variable for variable in self.others if variable.name not in ids]
        return find_giveaways(self.screen, self.screen.variables[self.target], columns)[
            :MOST_SUSPECTS
        ]


def _are_no_coincidence(shared: pl.Series, *columns: Variable) -> bool:
    """Two columns do not get the same sentences, or the same checksums, by chance."""
    if len(shared) < _LEAST_SHARED:
        return False
    samples = [column.values.drop_nulls().head(2_000) for column in columns]
    if all(map(is_free_text, samples)):
        return bool(are_sentences(shared).sum() >= _LEAST_SHARED)
    return all(map(is_checksum, samples))


def _may_be_twin(variable: Variable) -> bool:
    """Any two columns of numbers overlap, so those need a name like `qid1` as well."""
    is_id = variable.kind == "text" or (variable.kind == "whole" and _stem(variable).endswith("id"))
    return is_id and variable.codes.size >= max(20, variable.known / 50)


def _stem(variable: Variable) -> str:
    return _TWIN_MARK.sub("", str(variable.name).lower())


def _is_time(variable: Variable) -> bool:
    if _NOT_WHEN_OBSERVED.search(str(variable.name)):
        return False
    if variable.kind != "whole" or not variable.known:
        return variable.kind == "time"
    numbers = variable.values.drop_nulls().cast(pl.Float64).to_numpy()
    low, high = numbers.min(), numbers.max()
    if low > 10**7 and high < 10**14 and date_layout(numbers.astype(np.int64)):
        return True
    if 20_000 <= low <= high <= 60_000 and _DAY_NAME.search(str(variable.name)):
        return True
    # Years and seconds since 1970 look like any other number, unless the name agrees.
    is_plausible = 1800 <= low <= high <= 2100 or any(
        5e8 <= low / u <= high / u <= 4e9 for u in (1, 1e3, 1e6, 1e9)
    )
    return bool(is_plausible and _TIME_NAME.search(str(variable.name)))
