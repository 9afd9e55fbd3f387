"""When two rows are the same: text as groups compare it, and fractions to the digits that survive.

Rounding alone would part two values that lie either side of a step. So rows are first gathered by
rough values, and then each fraction is moved onto a neighbour there that it all but equals.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import narwhals as nw
import polars as pl

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.checks.duplicates.candidates import repeated_rows
from foldframe.audit.profile.sides import SPELLING_MARKS, SideProfile
from foldframe.audit.profile.table import TableProfile
from foldframe.backends.encoding import encode
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.repeated_rows import possible_repeats
from foldframe.backends.saved_text import NULL_WORDS
from foldframe.backends.table import Query, Table, value_alias
from foldframe.keys.group_text import group_text, with_group_text

# Half a unit in the 15th digit, with room for a reader that is a bit or two off.
_FIFTEEN_DIGITS = 6e-15
_LARGEST_SINGLE = 3e38
_HASHED_FIRST = 6


@dataclass(frozen=True)
class RowEquality:
    """Rows of these columns, of which those in `exact` are compared as they are stored.

    The `label` is left out of some comparisons. Rows that are fetched bring `carried` with them.
    """

    profile: TableProfile
    sides: SideProfile
    names: Sequence[Hashable]
    exact: frozenset[Hashable]
    label: Hashable
    carried: Sequence[Hashable]

    @property
    def table(self) -> Table:
        return self.sides.heads.table

    @cached_property
    def aliases(self) -> list[str]:
        return [value_alias(index) for index in range(len(self.names))]

    @cached_property
    def respelt(self) -> list[Hashable]:
        """The columns whose labels match across the sides only without their punctuation."""
        relabelled = self.sides.relabelled
        return [name for name in self.names if relabelled.get(name) and name not in self.exact]

    @cached_property
    def source(self) -> Table:
        """The table in which equal rows are counted: in memory, unless they are very many."""
        if isinstance(self.table, MemoryTable) or self.table is not self.profile.table:
            return self.table
        flat = [name for name in self.names if not self.table.is_nested(name)]
        # Text is slow to compare as groups do, and IDs are left out of some comparisons.
        cheap = [
            name
            for name in flat
            if name not in (*self.sides.texts, self.label) and not self.profile[name].is_unique
            if self.table.dtype(name) != nw.Binary
        ]
        self.profile.fetch(cheap)
        varied = sorted(cheap, key=lambda name: -self.profile[name].head.n_unique())[:_HASHED_FIRST]
        tries = dict.fromkeys(tuple(n for n in flat if n in own) for own in (varied, cheap, flat))
        found = (self._candidates(names) for names in tries if names)
        return next((table for table in found if table is not None), self.table)

    def _candidates(self, rough: tuple[Hashable, ...]) -> MemoryTable | None:
        def fetch() -> MemoryTable | None:
            names = list(dict.fromkeys([*self.sides.names, *self.carried]))
            own = replace(self, names=rough)
            query = self.table.query([*rough, *names], [])
            query = own._normalised(query, self.table, is_rough=True).with_columns(
                **{f"rough{i}": nw.col(alias) for i, alias in enumerate(own.aliases)}
            )
            shifted = {
                value_alias(i): nw.col(value_alias(len(rough) + i)) for i in range(len(names))
            }
            hashed = [f"rough{i}" for i in range(len(rough))]
            query = query.select(*hashed, **shifted)
            return repeated_rows(self.table, query, hashed, names, self.profile.rows)

        respelt = tuple(name for name in self.respelt if name in rough)
        return self.profile.once(("candidates", rough, respelt), fetch)

    def query(self, columns: Sequence[SplitColumn], table: Table) -> Query | None:
        """At least every row that has an equal, with `aliases` alike for those that are equal.

        None if there can be none. The stored values are kept under `stored_alias`.
        """
        if not isinstance(table, MemoryTable):
            stored = (nw.col(alias).alias(stored_alias(alias)) for alias in self.aliases)
            return self._normalised(table.query(self.names, columns).with_columns(stored), table)
        # Which rows are equal does not depend on the split, and the planner tries many.
        question = (
            "repeats",
            tuple(self.names),
            self.exact,
            tuple(self.respelt),
            table is self.table,
        )
        rows = self.profile.once(question, lambda: self._repeats(table)) if table.height else None
        if rows is None:
            return None
        parts = table.fetch(table.query([], columns, rows["row"].to_numpy())).drop("row")
        return nw.from_native(rows.hstack(parts).lazy())

    def _repeats(self, table: MemoryTable) -> pl.DataFrame | None:
        positions = possible_repeats(table, self.names, self._roughly)
        if not len(positions):
            return None
        rows = table.fetch(table.query(self.names, [], positions))
        rows = rows.with_columns(pl.col(a).alias(stored_alias(a)) for a in self.aliases)
        if texts := [alias for _, alias in self._loose if rows[alias].dtype == pl.String]:
            # All at once, since each pass over text has a cost of its own.
            keys, n = _as_keys(pl.concat(rows.select(texts).get_columns())), len(rows)
            rows = rows.with_columns(keys.slice(i * n, n).alias(a) for i, a in enumerate(texts))
        return table.fetch(self._normalised(nw.from_native(rows.lazy()), table, texts))

    @property
    def _loose(self) -> list[tuple[Hashable, str]]:
        """The names and aliases of the columns that are not compared as stored."""
        both = zip(self.names, self.aliases, strict=True)
        return [(name, alias) for name, alias in both if name not in self.exact]

    def _normalised(
        self, query: Query, table: Table, are_keys: Sequence[str] = (), is_rough: bool = False
    ) -> Query:
        schema, singles, fine = query.collect_schema(), {}, {}
        for name, alias in self._loose:
            if schema[alias] in (nw.String, nw.Binary):
                if alias not in are_keys:
                    query = with_group_text(table, query, alias)
                    query = query.with_columns(
                        nw.when(~nw.col(alias).is_in(NULL_WORDS)).then(alias).alias(alias)
                    )
                if name in self.respelt:
                    query = query.with_columns(nw.col(alias).str.replace_all(SPELLING_MARKS, ""))
            elif schema[alias].is_float():
                single = nw.col(alias).cast(nw.Float64).clip(-_LARGEST_SINGLE, _LARGEST_SINGLE)
                singles[alias] = single.cast(nw.Float32)
                if not is_rough and not self.profile[name].has_float32_digits:
                    fine[alias] = nw.col(stored_alias(alias))
        query = query.with_columns(**singles) if singles else query
        return self._snapped(query, fine) if fine else query

    def _snapped(self, query: Query, fine: dict[str, nw.Expr]) -> Query:
        for end in ("min", "max"):
            ends = {f"{a}_{end}": getattr(x, end)().over(self.aliases) for a, x in fine.items()}
            query = query.with_columns(**ends)
        snapped = {}
        for alias, value in fine.items():
            low, high = nw.col(f"{alias}_min"), nw.col(f"{alias}_max")
            near_high = nw.when(_all_but_equal(value, high)).then(high).otherwise(value)
            snapped[alias] = nw.when(_all_but_equal(low, value)).then(low).otherwise(near_high)
        return query.with_columns(**snapped)

    def _roughly(self, name: Hashable, values: pl.Series) -> pl.Series:
        """Values in memory, made equal wherever `query` might make them so."""
        if name in self.exact:
            return values
        if values.dtype.is_float():
            return values.cast(pl.Float32)
        if values.dtype not in (pl.String, pl.Binary):
            return values
        encoded = encode(values)
        texts = _distinct_as_keys(encoded.values)
        if name in self.respelt:
            texts = texts.str.replace_all(SPELLING_MARKS, "")
        return texts.hash().gather(encoded.codes)


def _distinct_as_keys(values: pl.Series) -> pl.Series:
    texts = group_text(values)
    return texts.set(texts.is_in(NULL_WORDS).fill_null(False), None)


def _as_keys(values: pl.Series) -> pl.Series:
    encoded = encode(values)
    return _distinct_as_keys(encoded.values).gather(encoded.codes)


def _all_but_equal(low: nw.Expr, high: nw.Expr) -> nw.Expr:
    # Whole numbers of up to 15 digits may be IDs, and survive as they are.
    is_fraction = (high - low < 1) | (low.abs() >= 1e15)
    return is_fraction & (high - low <= low.abs() * _FIFTEEN_DIGITS)


def stored_alias(alias: str) -> str:
    return f"{alias}_stored"
