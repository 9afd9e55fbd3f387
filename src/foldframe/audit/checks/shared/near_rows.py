"""Measures where the sides of a split touch: the rows that are near a row on another side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from foldframe.arrays import Array, Coded, count, gather, lowest, pair, varies
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.halves import bits_of, halves, known_parts
from foldframe.audit.checks.shared.wording import Touched
from foldframe.audit.finding import MOST_EXAMPLES
from foldframe.audit.words import Row, Words
from foldframe.backends.memory_table import MemoryTable
from foldframe.keys.nearness import Neighbourhood
from foldframe.planning.nearness import near_rows

_MEASURED_ROWS = 5_000


@dataclass(frozen=True)
class NearRows:
    """`parts` has each row's part, or no side where its value is missing."""

    near: Neighbourhood
    column: SplitColumn
    parts: Array
    touched: Array

    @cached_property
    def by_part(self) -> Array:
        return count(self.parts[self.touched], len(self.column.counts))

    @cached_property
    def known_by_part(self) -> Array:
        return count(self.parts, len(self.column.counts))

    @cached_property
    def is_judged(self) -> Array:
        """The rows that validate."""
        mask: Array = self.column.validates_anywhere(lambda _: self.parts)
        return mask

    @property
    def share(self) -> float:
        """Of the rows that validate, those that are touched."""
        return float(np.count_nonzero(self.touched & self.is_judged) / max(1, self.is_judged.sum()))

    @property
    def equal_rows(self) -> int:
        """The rows that validate, and whose very item is on another side."""
        placed, items = self.parts != self.column.nowhere, self.near.items
        crosses = varies(self.parts[placed], Coded(items.codes[placed], items.size))
        return int(np.count_nonzero(gather(crosses, items.codes) & self.is_judged))

    def faulty_splits(self) -> list[str]:
        parts = self.column.validating
        if self.column.kind == "fold":
            return self.column.split_names(parts[self.by_part[parts] > 0])
        return self.column.split_names() if self.by_part.any() else []

    @cached_property
    def _measured(self) -> Array:
        """The rows that validate, or an even sample of them that their order does not change."""
        rows = np.flatnonzero(self.is_judged)
        every = -(-len(rows) // _MEASURED_ROWS)
        if every <= 1:
            return rows
        items = Coded(self.near.items.codes[rows], self.near.items.size)
        cells = pair(items, Coded(self.parts[rows], len(self.column.counts)))
        chosen: Array = rows[np.argsort(cells.codes)[::every]]
        return chosen

    @cached_property
    def _nearest(self) -> tuple[Array, Array]:
        wanted = self.touched & self.is_judged
        wanted[self._measured] = True
        return self.partners(wanted, thorough=False)

    def partners(self, wanted: Array, thorough: bool) -> tuple[Array, Array]:
        """For each row in a mask, the nearest row on another side and how far it is."""
        codes, space = self.near.items.codes, self.near.space
        partners, distances = np.zeros(len(codes), np.intp), np.full(len(codes), np.inf)
        for asking, offering in halves(self.column, self.parts):
            rows, offered = np.flatnonzero(asking & wanted), np.flatnonzero(offering)
            first_rows = lowest(offered, Coded(codes[offered], space.size))
            found, gaps = space.nearest(codes[rows], first_rows < len(codes), thorough)
            is_nearer = gaps < distances[rows]
            partners[rows[is_nearer]] = first_rows[found[is_nearer]]
            distances[rows[is_nearer]] = gaps[is_nearer]
        return partners, distances

    def spread(self) -> str:
        """A sentence on how near the validating rows come to another side, if that is known."""
        distances = self._nearest[1][self._measured]
        known = distances[distances < np.inf]
        if not (len(known) and self.near.space.knows_nearest and self.near.rule.measure):
            return ""
        shares = [0.9, 0.5, 0.1] if self.near.rule.is_similarity else [0.1, 0.5, 0.9]
        tenth, half, most = (self.near.rule.shown(d, 3) for d in np.quantile(known, shares))
        lead = (
            "In the rows touched, the best similarity to another side"
            if self.near.rule.is_similarity
            else "The distance to another side"
        )
        if tenth == most:
            return f" {lead} is {'mostly ' * bool(np.ptp(known))}{half}."
        return f" {lead} has a median of {half}, and is mostly from {tenth} to {most}."

    def closest(
        self, table: MemoryTable, most: int = MOST_EXAMPLES
    ) -> tuple[list[str], list[list[int]]]:
        """The closest pairs across the split, and their rows.

        Similar pairs are spread down to the threshold, so that a reader can judge that.
        """
        (partners, distances), codes = self._nearest, self.near.items.codes
        rows, partners = np.flatnonzero(self.touched & (distances < np.inf)), codes[partners]
        # Sorting all of them would take longer than the search.
        if self.near.rule.is_similarity and len(rows):
            levels = np.unique(distances[rows])
            shown = levels[np.linspace(0, len(levels) - 1, most).round().astype(int)]
            rows = rows[np.isin(distances[rows], shown)]
        elif len(rows) > 1_000:
            rows = rows[distances[rows] <= np.partition(distances[rows], 1_000)[1_000]]
        rows = rows[np.lexsort((self.parts[rows], codes[rows], distances[rows]))]
        ends = np.sort(np.column_stack((codes[rows], partners[rows])), axis=1).astype(np.int64)
        firsts = np.unique(ends[:, 0] * self.near.items.size + ends[:, 1], return_index=True)[1]
        rows, examples, pairs = rows[np.sort(firsts)], list[str](), []
        if self.near.rule.is_similarity:
            turns = np.arange(len(rows)) - np.searchsorted(distances[rows], distances[rows])
            rows = rows[np.sort(np.argsort(turns, kind="stable")[:most])]
        for row in rows[:most].tolist():
            elsewhere = (self.parts != self.parts[row]) & (self.parts != self.column.nowhere)
            others = np.flatnonzero(elsewhere & (codes == partners[row]))
            pairs.append([row, int(others[self.parts[others].argmin()])])
            one, other = (
                Words(
                    self.near.row_text(table, r) or Row(r),
                    f" in {self.column.part_name(int(self.parts[r]))}",
                )
                for r in pairs[-1]
            )
            measure = self.near.rule.shown(distances[row], 5)
            ways = {"similarity": f"similarity {measure}", "distance": f"{measure} apart"}
            how = ways.get(str(self.near.rule.measure), measure)
            examples.append(Words(one, " and ", other, f" ({how})"))
        return examples, pairs


@dataclass(frozen=True)
class NearRowsByColumn:
    """Those of an assignment's columns. `worst` has the most rows touched."""

    assignment: Assignment
    each: Sequence[NearRows]

    @classmethod
    def of(
        cls, near: Neighbourhood, assignment: Assignment, parts: Sequence[Array]
    ) -> NearRowsByColumn:
        pairs = [
            (c, known_parts(near, c, p)) for c, p in zip(assignment.columns, parts, strict=True)
        ]
        answers = near_rows(near.space, near.items, (q for both in pairs for q in halves(*both)))
        each = [
            NearRows(
                near, column, own, np.logical_or.reduce([*islice(answers, 2 * bits_of(column))])
            )
            for column, own in pairs
        ]
        return cls(assignment, each)

    @cached_property
    def worst(self) -> NearRows:
        return max(self.each, key=lambda own: own.by_part.sum())

    @cached_property
    def splits(self) -> list[str]:
        return [name for own in self.each for name in own.faulty_splits()]

    @property
    def leaking(self) -> list[NearRows]:
        return [own for own in self.each if own.by_part.any()]

    @property
    def without_values(self) -> tuple[SplitColumn, list[int]] | None:
        """The first column, if any, with sides that have no value at all; and those sides."""
        lacking = ((c.column, c.column.sides_without(c.known_by_part)) for c in self.each)
        return next((both for both in lacking if both[1]), None)

    @property
    def touched_rows(self) -> Touched:
        return Touched.of(self.worst.column, self.worst.by_part)

    @property
    def counts(self) -> dict[str, int]:
        return {"rows": int(self.worst.by_part.sum()), **self.touched_rows.counts}

    @property
    def extent(self) -> str:
        """Sentences on how many rows are touched, and how closely."""
        return f"{self.touched_rows.sentence}{self.worst.spread()}"
