"""Compares whole rows across a split, on the columns that cannot hide a copy."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import narwhals as nw
import polars as pl

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.crossing import Crossing, Crossings
from foldframe.audit import leaks
from foldframe.audit.column_traits import Traits, is_named_like_an_id
from foldframe.audit.finding import (
    MOST_EXAMPLES,
    Finding,
)
from foldframe.audit.request import DataColumns
from foldframe.audit.row_equality import RowEquality, stored_alias
from foldframe.backends.key_counts import MOST_ROW_NUMBERS, KeyCounts, count_by_part
from foldframe.backends.table import Query
from foldframe.errors import brief, counted, listed

_SHOWN_COLUMNS = 4
# Columns on which this share of one side's rows repeat do not tell rows apart.
_COARSE = 0.1
# Related columns agree together, far more often than the product of their chances.
_CORRELATION_ALLOWANCE = 100


@dataclass(frozen=True)
class Comparison:
    """One assignment's rows, compared on some columns. `left_out` says why not on the others."""

    assignment: Assignment
    equality: RowEquality
    left_out: dict[Hashable, str]
    is_chance: bool = False

    @cached_property
    def query(self) -> Query | None:
        return self.equality.query(self.assignment.columns)

    @cached_property
    def crossings(self) -> Crossings | None:
        """None where no row has an equal on another side, or only by chance."""
        if self.is_chance or self.query is None:
            return None
        table, aliases = self.equality.traits.table, self.equality.aliases
        query = table.keep(self.query) if len(self.assignment.columns) > 1 else self.query
        found = Crossings.of(
            Crossing.measure(column, KeyCounts(table, counts, aliases, nulls_match=True))
            for index, column in enumerate(self.assignment.columns)
            for counts in [count_by_part(table, query, aliases, index, column)]
        )
        return found if found.leaking else None

    @property
    def suspects(self) -> list[leaks.Suspect]:
        return [(self.equality.aliases, *each) for each in enumerate(self.assignment.columns)]

    @property
    def basis(self) -> str:
        """The end of a sentence that says what was compared."""
        reasons: dict[str, list[Hashable]] = {}
        for name, reason in self.left_out.items():
            reasons.setdefault(reason, []).append(name)
        without = "; ".join(f"{listed(names, 5)}, {reason}" for reason, names in reasons.items())
        return f"on {counted(len(self.equality.names), 'column')}" + f" (without {without})" * bool(
            without
        )


def compare_rows(
    assignment: Assignment, traits: Traits, asked: DataColumns, allow_for_chance: bool
) -> tuple[Comparison, Finding | None]:
    """The comparison that decides; and a warning, if chance explains the copies."""
    comparison, doubt = _compare(assignment, traits, asked, allow_for_chance)
    if comparison.crossings and _are_namesakes(comparison, comparison.crossings.worst, asked.label):
        names = [*asked.names, asked.label]
        return _compare(assignment, replace(traits, names=names), replace(asked, names=names), True)
    return comparison, doubt


def _are_namesakes(comparison: Comparison, crossing: Crossing, label: Hashable) -> bool:
    """Equal rows that mostly differ in label, and are as common in training, are no copies."""
    equality = comparison.equality
    return (
        conflicting_rows(comparison, label) > crossing.shared_rows / 2
        and not any(map(equality.traits.is_fingerprint, equality.names))
        and bool(_chance_share(comparison, crossing, 0, math.inf))
    )


def conflicting_rows(comparison: Comparison, label: Hashable) -> int:
    """The rows that stop being copies once the label is compared too."""
    equality = comparison.equality
    if label is None or label in equality.names or not comparison.crossings:
        return 0
    traits = replace(equality.traits, names=[*equality.names, label])
    if label in traits.empty or traits.relabelled.get(label) is False:
        return 0
    labelled = replace(comparison, equality=RowEquality(traits, traits.names, equality.exact))
    agreeing = labelled.crossings.worst.shared_rows if labelled.crossings else 0
    return comparison.crossings.worst.shared_rows - agreeing


def _compare(
    assignment: Assignment, traits: Traits, asked: DataColumns, allow_for_chance: bool
) -> tuple[Comparison, Finding | None]:
    def without(left_out: dict[Hashable, str]) -> Comparison:
        names = [name for name in asked.names if name not in left_out]
        equality = RowEquality(traits, names or asked.names, asked.exact)
        return Comparison(assignment, equality, left_out if names else {})

    if not asked.chosen:
        return without({}), None
    respelt = [name for name, is_respelt in traits.relabelled.items() if is_respelt]
    hiding = {name: "which marks a side" for name in traits.side_markers if name not in respelt}
    hiding |= dict.fromkeys(traits.empty, "empty on a whole side")
    ids = [name for name in traits.row_ids if name not in hiding]
    if len(ids) + len(hiding) == len(asked.names):
        # Something must be left to compare, and a name is the surer sign of an ID.
        ids = [name for name in ids if is_named_like_an_id(name)]
    unique = [name for name in traits.unique if name not in (*hiding, *ids)]
    plain = [name for name in asked.names if name not in (*hiding, *ids, *unique)]
    # A checksum that is on two sides is no row's ID: it stands for the row's content.
    checksums = [name for name in traits.checksums if name in (*ids, *unique)]
    if checksums and len(ids + unique) > 1 - bool(ids) and not traits.tell_rows_apart(plain):
        for name in checksums:
            if Comparison(assignment, RowEquality(traits, [name], asked.exact), {}).crossings:
                ids, unique = ([other for other in own if other != name] for own in (ids, unique))
    comparison = without(hiding | dict.fromkeys(ids, "a row ID"))
    # A column that merely never repeats may be an ID too, if it alone keeps rows from matching.
    unsure = dict.fromkeys(traits.relabelled, "labelled differently on each side")
    labels = [name for name in traits.relabelled if name not in (*hiding, *ids, *respelt)]
    for more_ids in ([], unique) if labels and unique else [unique]:
        unsure = dict.fromkeys(labels, "labelled differently on each side")
        unsure |= dict.fromkeys(more_ids, "a row ID")
        content = [name for name in asked.names if name not in (*hiding, *ids, *unsure)]
        if unsure and not comparison.crossings and traits.tell_rows_apart(content):
            comparison = without(hiding | dict.fromkeys(ids, "a row ID") | unsure)
    if not (comparison.crossings and (comparison.left_out or allow_for_chance)):
        return comparison, None
    share = _chance_share(
        comparison, comparison.crossings.worst, 0 if allow_for_chance else _COARSE
    )
    if share is None:
        return comparison, None
    worst = comparison.crossings.worst
    message = (
        f"Rows cannot be told apart {comparison.basis}. {counted(worst.shared_rows, 'row')} have "
        f"an equal on another side, but so few values repeat that often by chance ({share:.0%} do "
        "within one side), and a copy would not show."
    )
    remedy = "Name the columns that identify a row, in duplicates=[...] or group=."
    doubt = Finding("duplicates", "warn", message, assignment.name, remedy=remedy)
    whole = without(dict.fromkeys(traits.empty, "empty on a whole side"))
    if whole.equality.names == comparison.equality.names:
        return replace(whole, is_chance=True), doubt
    return whole, doubt


def _chance_share(
    comparison: Comparison,
    crossing: Crossing,
    least: float,
    allowance: float = _CORRELATION_ALLOWANCE,
) -> float | None:
    """The share of rows with an equal among the training rows, if chance explains the crossing.

    In a random split, a validation row meets its equal in training as often as a training row does.
    That rate is no chance, though, where the columns have values enough to tell all rows apart.
    """
    column, counts = crossing.column, crossing.counts
    query, later = counts.query, column.sides[1:]
    if column.kind == "fold":
        query, later = query.group_by(*counts.aliases).agg(nw.col("rows").sum()), column.sides
        n = column.counts[later].sum()
    else:
        query, n = (
            query.filter(nw.col("part") == int(column.sides[0])),
            column.counts[column.sides[0]],
        )
    repeated = counts.table.fetch(query.filter(nw.col("rows") > 1).select(nw.col("rows").sum()))
    own, m = float(repeated.item() or 0) / n, column.counts[later].sum()
    across = crossing.shared_rows_by_part[later].sum() / m
    noise = math.sqrt(own * (1 - own) * (2 / n + 1 / m))
    expected = n * comparison.equality.traits.chance_of_equal_rows(comparison.equality.names)
    is_explained = across <= min(own + 3 * noise + 2 / m, allowance * expected)
    return own if own >= least and is_explained else None


def examples_of(
    comparison: Comparison, worst: Crossing
) -> tuple[list[str], list[list[int]], Hashable | None]:
    """The rows with the most copies; their places; and a text column that they spell apart."""
    table, names, aliases = (
        comparison.equality.traits.table,
        comparison.equality.names,
        comparison.equality.aliases,
    )
    assert comparison.query is not None
    wanted, places = worst.worst(MOST_EXAMPLES)
    schema = comparison.query.collect_schema()
    # Nested values cannot be looked up, so the others alone find a row again.
    flat = {a: name for a, name in zip(aliases, names, strict=True) if not schema[a].is_nested()}
    if not flat:
        return places, [], None
    plan = wanted.select(*flat).with_row_index("place").cast({"place": pl.Int32})
    texts = [alias for alias in flat if schema[stored_alias(alias)] == nw.String]
    shown = list(flat)[:_SHOWN_COLUMNS]
    rows = table.look_up(comparison.query, plan, list(flat)).filter(~nw.col("place").is_null())
    ends = table.fetch(
        rows.group_by("place").agg(
            *(
                nw.col(stored_alias(alias)).min().alias(alias)
                for alias in dict.fromkeys(shown + texts)
            ),
            *(nw.col(stored_alias(alias)).max() for alias in texts),
        )
    ).sort("place")
    values = [
        [f"{flat[a]}={_shown(v)}" for v in table.as_stored(flat[a], ends[a].alias(""))]
        for a in shown
    ]
    more = ", …" * (len(names) > len(shown))
    examples = [
        f"{', '.join(row)}{more} ({places[i]})"
        for i, *row in zip(ends["place"], *values, strict=True)
    ]
    numbers = table.row_numbers(rows, "place", MOST_ROW_NUMBERS)
    return (
        examples,
        [numbers[place] for place in sorted(numbers)],
        next((flat[a] for a in texts if (ends[a] != ends[stored_alias(a)]).any()), None),
    )


def _shown(value: object) -> str:
    if isinstance(value, dt.date):
        value = str(value).removesuffix(" 00:00:00")
    return "null" if value is None else brief(value, 40)
