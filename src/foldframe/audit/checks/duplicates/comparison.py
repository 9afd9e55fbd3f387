"""Compares whole rows across a split, on the columns that cannot hide a copy."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import narwhals as nw

from foldframe.assignments.catalog import Assignment, columns_in
from foldframe.assignments.crossing import Crossing, Crossings
from foldframe.audit.checks.duplicates.blank_rows import are_active, are_filled_in
from foldframe.audit.checks.duplicates.chance import (
    highest_chances,
    share_by_chance,
    tell_rows_apart,
)
from foldframe.audit.checks.duplicates.row_equality import RowEquality
from foldframe.audit.checks.shared.crossing_rows import CrossingRows
from foldframe.audit.profile.column import is_named_like_an_id
from foldframe.audit.request import Request
from foldframe.backends.key_counts import KeyCounts, count_by_part
from foldframe.backends.table import Query
from foldframe.errors import counted, listed

# Columns on which this share of one side's rows repeat do not tell rows apart.
_COARSE = 0.1
# In fewer rows, chance could explain any copy.
_LEAST_FOR_CHANCE = 100
_MARKER, _EMPTY, _ROW_ID = "which marks a side", "empty on a whole side", "a row ID"
_RELABELLED = "labelled differently on each side"


@dataclass(frozen=True)
class Comparison:
    """One assignment's rows, compared on some columns. `left_out` says why not on the others."""

    assignment: Assignment
    equality: RowEquality
    left_out: Mapping[Hashable, str]
    # Which rows are compared, if not all.
    among: nw.Expr | None = None

    @cached_property
    def query(self) -> Query | None:
        query = self.equality.query(self.assignment.columns, self.equality.source)
        return query if query is None or self.among is None else query.filter(self.among)

    @cached_property
    def crossings(self) -> Crossings | None:
        """None where no row has an equal on another side."""
        if self.query is None:
            return None
        table, aliases = self.equality.source, self.equality.aliases
        query = table.keep(self.query) if len(self.assignment.columns) > 1 else self.query
        found = Crossings.of(
            Crossing.measure(column, KeyCounts(table, counts, aliases, nulls_match=True))
            for index, column in enumerate(self.assignment.columns)
            for counts in [count_by_part(table, query, aliases, index, column)]
        )
        return found if found.leaking else None

    def crossing_rows(self) -> CrossingRows | None:
        query = self.equality.query(self.assignment.columns, self.equality.table)
        if query is None:
            return None
        rows = CrossingRows(query)
        for index, column in enumerate(self.assignment.columns):
            rows = rows.tested(self.equality.aliases, index, column, nulls_match=True)
        return rows

    def share_by_chance(self) -> float | None:
        assert self.crossings is not None
        chances = highest_chances(self.equality.profile, self.equality.names)
        return share_by_chance(self.crossings.worst, chances)

    def are_nearly_blank(self) -> bool:
        """Whether rows cross, but only ones with few and plain values, as abandoned forms have."""
        if not self.crossings:
            return False
        equality = self.equality
        about = equality.profile, equality.names, equality.aliases
        fuller = (test(*about) for test in (are_filled_in, are_active))
        return any(rows is not None and not replace(self, among=rows).crossings for rows in fuller)

    @property
    def basis(self) -> str:
        """The end of a sentence that says what was compared."""
        reasons: dict[str, list[Hashable]] = {}
        for name, reason in self.left_out.items():
            reasons.setdefault(reason, []).append(name)
        without = "; ".join(f"{listed(names, 5)}, {reason}" for reason, names in reasons.items())
        basis = f"on {counted(len(self.equality.names), 'column')}"
        return f"{basis} (without {without})" if without else basis


@dataclass(frozen=True)
class Copies:
    """The comparison that decides, if any can; and one that chance explains, with its share."""

    decisive: Comparison | None
    coarse: tuple[Comparison, float] | None = None
    # One in which only nearly blank rows cross.
    blank: Comparison | None = None


@dataclass(frozen=True)
class Comparer:
    """Chooses the columns on which to compare one assignment's rows."""

    request: Request
    assignment: Assignment

    @cached_property
    def label(self) -> Hashable:
        """The target, where it is left out so that copies with other labels are found."""
        asked, target = self.request.duplicates, self.request.target
        return target if asked.chosen and target in asked.names and len(asked.names) > 1 else None

    def on(self, names: Sequence[Hashable], left_out: Mapping[Hashable, str]) -> Comparison:
        request, kept = self.request, [name for name in names if name not in left_out]
        sides = request.profile.sides(
            request.table, self.assignment.columns[0], request.duplicates.names
        )
        carried = [column.name for column in columns_in(request.assignments)]
        equality = RowEquality(
            request.profile, sides, kept or names, request.duplicates.exact, self.label, carried
        )
        return Comparison(self.assignment, equality, left_out if kept else {})

    def copies(self) -> Copies:
        names = self.request.duplicates.names
        if not self.request.duplicates.chosen:
            return Copies(self.on(names, {}))
        found = self._compare([name for name in names if name != self.label])
        if found.decisive and self._are_coincidences(found.decisive):
            found = self._compare(names)
        if found.decisive and found.decisive.are_nearly_blank():
            return Copies(None, blank=found.decisive)
        return found

    def conflicting_rows(self, comparison: Comparison) -> int:
        """The rows that stop being copies once the label is compared too."""
        equality, label = comparison.equality, self.label
        if label is None or label in equality.names or not comparison.crossings:
            return 0
        if label in equality.sides.empty or equality.sides.relabelled.get(label) is False:
            return 0
        labelled = self.on([*equality.names, label], {}).crossings
        return comparison.crossings.worst.shared_rows - (
            labelled.worst.shared_rows if labelled else 0
        )

    def _are_coincidences(self, comparison: Comparison) -> bool:
        """Equal rows that mostly differ in label, and are as common in training, are no copies."""
        profile, names = self.request.profile, comparison.equality.names
        return (
            comparison.crossings is not None
            and self.conflicting_rows(comparison) > comparison.crossings.worst.shared_rows / 2
            and not any(profile[name].is_fingerprint for name in names)
            and bool(share_by_chance(comparison.crossings.worst, [1]))
        )

    def _compare(self, names: Sequence[Hashable]) -> Copies:
        comparison, is_large = self._widest(names), self.request.n_rows >= _LEAST_FOR_CHANCE
        is_partial = comparison.left_out or self.label in comparison.equality.sides.empty
        if not (comparison.crossings and (is_partial or is_large)):
            return Copies(comparison)
        share = comparison.share_by_chance()
        if share is None or share < (0 if is_large else _COARSE):
            return Copies(comparison)
        empty = comparison.equality.sides.empty
        whole = self.on(names, {name: _EMPTY for name in names if name in empty})
        is_finer = whole.equality.names != comparison.equality.names
        return Copies(whole if is_finer else None, (comparison, share))

    def _widest(self, names: Sequence[Hashable]) -> Comparison:
        """Without each column that would keep a copy from matching."""
        profile, sides = self.request.profile, self.on(names, {}).equality.sides
        columns = profile.columns(names)
        hiding = {n: _MARKER for n in names if n in sides.markers and not sides.relabelled.get(n)}
        hiding |= {name: _EMPTY for name in names if name in sides.empty}
        ids = [c.name for c in columns if c.is_row_id and c.name not in hiding]
        if len(ids) + len(hiding) == len(names):
            # Something must be left to compare, and a name is the surer sign of an ID.
            ids = [name for name in ids if is_named_like_an_id(name)]
        unique = [c.name for c in columns if c.is_unique and c.name not in (*hiding, *ids)]
        # A checksum that is on two sides is no row's ID: it stands for the row's content.
        checksums = [name for name in (*ids, *unique) if profile[name].is_checksum]
        plain = [name for name in names if name not in (*hiding, *ids, *unique)]
        if checksums and (ids or len(unique) > 1) and not tell_rows_apart(profile, plain):
            shared = [name for name in checksums if self.on([name], {}).crossings]
            ids, unique = ([name for name in own if name not in shared] for own in (ids, unique))
        hiding |= dict.fromkeys(ids, _ROW_ID)
        comparison = self.on(names, hiding)
        # These are left out only if they alone keep rows from matching.
        labels = [n for n in names if sides.relabelled.get(n) is False and n not in hiding]
        for more_ids in ([], unique) if labels and unique else [unique]:
            unsure = dict.fromkeys(labels, _RELABELLED) | dict.fromkeys(more_ids, _ROW_ID)
            content = [name for name in names if name not in hiding and name not in unsure]
            if unsure and not comparison.crossings and tell_rows_apart(profile, content):
                comparison = self.on(names, hiding | unsure)
        return comparison
