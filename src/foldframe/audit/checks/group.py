"""The group check: no key is on two sides of a split."""

from __future__ import annotations

import unicodedata
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import witnesses
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, SplitColumn
from foldframe.assignments.crossing import Crossing, Crossings
from foldframe.audit import leaks
from foldframe.audit.finding import (
    MOST_EXAMPLES,
    Finding,
    Outcome,
    contaminated,
    in_splits,
    mostly_missing,
    side_names,
    unjudged,
)
from foldframe.audit.request import Request
from foldframe.audit.storage import stored_apart
from foldframe.backends.key_counts import spellings
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.saved_text import as_numbers
from foldframe.backends.table import SAMPLED_ROWS, Query, Table
from foldframe.errors import brief, counted
from foldframe.keys.groups import read_ids
from foldframe.keys.key import Key, exact
from foldframe.keys.nearness import Neighbourhood, derivation
from foldframe.keys.reader import GroupReader

_MOST_PAIRED = 6


def run(request: Request) -> Outcome:
    table, findings, guilty = request.table, list[Finding](), list[SplitColumn]()
    for assignment in request.comparable:
        unplaced = list(leaks.with_nulls_as_test(request.catalog, assignment))
        shared = {}
        for key in request.groups:
            found = Crossings.of(Crossing.of_key(table, key, c) for c in assignment.columns)
            shared[key] = found.worst.shared
            findings += _judge(table, assignment, key, found)
            findings += (f for c in unplaced for f in _on_no_side(table, assignment, key, c))
            guilty += found.leaking
        findings += _of_one_kind(table, assignment, shared)

    def rows() -> Any:
        query, suspects = _suspects(request, list(dict.fromkeys(guilty)))
        return table.restore(leaks.crossing_rows(query, suspects, nulls_match=False))

    return Outcome(findings, rows if guilty else None)


def flag(request: Request, columns: Sequence[SplitColumn], side: int) -> Query:
    return leaks.flag_crossings(*_suspects(request, columns), nulls_match=False, side=side)


def _suspects(
    request: Request, columns: Sequence[SplitColumn]
) -> tuple[Query, list[leaks.Suspect]]:
    return leaks.key_suspects(request.table, [(k, c) for c in columns for k in request.groups])


def _judge(table: Table, assignment: Assignment, key: Key, found: Crossings) -> Iterator[Finding]:
    worst, about = found.worst, (assignment.name, key.label)
    counts = {"keys": worst.shared, "rows": worst.shared_rows, "distinct_keys": worst.keys}
    if worst.shared:
        yield _leak(table, assignment, key, found, counts)
    if found.blind:
        column = found.blind.column
        where = side_names(
            column, column.sides_without(found.blind.keys_by_part), len(assignment.columns) > 1
        )
        remedy = "If the key has another name there, rename it before joining the frames."
        yield unjudged(
            "group", assignment, key.label, f"{key!r} is missing throughout {where}", remedy
        )
        return
    if sparse := found.sparse:
        yield mostly_missing(
            "group", assignment, repr(key), key.label, sparse.column, sparse.missing_by_part
        )
        return
    if not worst.shared:
        for name in key.columns:
            if forms := stored_apart(table, name, worst.column):
                remedy = "Write the key the same way on both sides."
                yield unjudged(
                    "group", assignment, key.label, f"{name!r} is stored {forms}", remedy
                )
                return
        message = f"None of the {counted(worst.keys, 'key')} of {key!r} is on two sides."
        yield Finding("group", "pass", message, *about, counts=counts)
    if found.missing_rows:
        missing = counted(found.missing_rows, "row")
        yield Finding(
            "group",
            "warn",
            f"{key!r} is missing in {missing}, which could belong to any group.",
            *about,
            counts={"rows": found.missing_rows},
            remedy="Fill in the keys, or split with missing='skip' to leave those rows out.",
        )


def _leak(
    table: Table, assignment: Assignment, key: Key, found: Crossings, counts: dict[str, int]
) -> Finding:
    worst = found.worst
    examples, numbers, is_respelt = examples_of(table, key, worst)
    touched, rows = contaminated(worst.column, worst.shared_rows_by_part)
    message = (
        f"{found.up_to}{worst.shared:,} of the {counted(worst.keys, 'key')} of {key!r} "
        f"{'is' if worst.shared == 1 else 'are'} on two sides, with "
        f"{counted(worst.shared_rows, 'row')}{in_splits(assignment, found.splits)}. {touched}"
    )
    if is_respelt:
        by_spelling = worst.shared - Crossing.of_key(table, exact(key), worst.column).shared
        if by_spelling > 0:
            which = "It matches" if worst.shared == 1 else f"{by_spelling:,} of those keys match"
            message += (
                f" {which} only once spelling is set aside; if that tells keys apart, use "
                f"{exact(key)!r}."
            )
    about = assignment.name, key.label
    return Finding(
        "group", "fail", message, *about, found.splits, counts | rows, None, examples, None, numbers
    )


def examples_of(
    table: Table, key: Key, crossing: Crossing
) -> tuple[list[str], list[list[int]], bool]:
    """The keys with the most rows, as stored; their first rows; whether any has two spellings."""
    wanted, places = crossing.worst(MOST_EXAMPLES)
    if key.is_either:
        ids = wanted.to_series()
        if isinstance(table, MemoryTable):
            example = witnesses(read_ids(RowSummary(table), key.parts))[ids.to_numpy()]
            cells = zip(*np.divmod(example, table.height), strict=True)
            ids = pl.Series(
                [table.series(key.columns[c], row[None])[0] for c, row in cells], dtype=pl.Object
            )
        return (
            [f"{_shown(one)} ({place})" for one, place in zip(ids, places, strict=True)],
            [],
            False,
        )
    stored, rows = spellings(table, GroupReader(table, key), wanted)
    if isinstance(near := derivation(key), Neighbourhood) and isinstance(table, MemoryTable):
        texts = (near.row_text(table, own[0]) for own in rows)
        return (
            [f"{t} and those linked to it ({p})" for t, p in zip(texts, places, strict=True)],
            rows,
            False,
        )
    pairs = zip(stored, places, strict=True)
    examples = [f"{' = '.join(map(_shown, each))} ({place})" for each, place in pairs]
    return examples, rows, any(len(each) > 1 for each in stored)


def _shown(value: object) -> str:
    """A combining accent would look like its composed twin, so it is spelt out."""
    text = brief(value)
    return text if unicodedata.is_normalized("NFC", text) else ascii(value)


def _of_one_kind(
    table: Table, assignment: Assignment, shared: Mapping[Key, int]
) -> Iterator[Finding]:
    """Names that are in one column on one side, and in another on the other."""
    plain = {key.columns[0]: key for key in shared if len(key.parts) == 1}
    # Any two columns of numbers overlap, even if they are saved as text.
    texts = [
        key
        for name, key in list(plain.items() if len(plain) > 1 else ())[:_MOST_PAIRED]
        if table.holds_text(name) and _has_words(table, name, assignment.columns[0])
    ]
    for one, other in combinations(texts, 2):
        both = Key((*one.parts, *other.parts), is_either=True).with_parts(exact=one.parts[0].exact)
        worst = Crossings.of(Crossing.of_key(table, both, c) for c in assignment.columns).worst
        if (keys := worst.shared - shared[one] - shared[other]) > 0:
            yield Finding(
                "group",
                "warn",
                f"{'At least ' * (keys < worst.shared)}{counted(keys, 'key')} of {one!r} on one "
                f"side {'turns' if keys == 1 else 'turn'} up in {other!r} on another.",
                assignment.name,
                both.label,
                counts={"keys": keys},
                remedy=f"If the two hold IDs of one kind, check and split with group={both!r}.",
            )


def _has_words(table: Table, name: Hashable, column: SplitColumn) -> bool:
    (sample,) = table.first_rows([name], column, column.sides.tolist(), SAMPLED_ROWS)
    return sample.dtype == pl.String and as_numbers(sample) is None


def _on_no_side(
    table: Table, assignment: Assignment, key: Key, column: SplitColumn
) -> Iterator[Finding]:
    if rows := int(Crossing.of_key(table, key, column).shared_rows_by_part[TEST]):
        yield Finding(
            "group",
            "warn",
            f"{counted(rows, 'row')} on no side (null) {'shares' if rows == 1 else 'share'} a key "
            f"of {key!r} with the folds.",
            assignment.name,
            key.label,
            counts={"rows": rows},
            remedy=leaks.NULL_AS_TEST,
        )
