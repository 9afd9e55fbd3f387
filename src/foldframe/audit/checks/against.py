"""The against check: what an earlier release held out is still held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldframe.arrays import Array, Coded, highest, lowest
from foldframe.assignments.catalog import Assignment, Catalog
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.finding import MOST_EXAMPLES, Finding, Fix, Need
from foldframe.audit.request import Request
from foldframe.backends.key_counts import MOST_ROW_NUMBERS
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Query
from foldframe.errors import FoldframeError, counted
from foldframe.keys.groups import read_groups, read_ids, shown_key
from foldframe.keys.key import Key, columns_of
from foldframe.keys.matching import places_among
from foldframe.spelling import keyword

NAME = "against"
_KEEP = "Split the new release with keep=, and pass it the earlier one."


@dataclass(frozen=True)
class _Comparison:
    """The rows of a summary, against one earlier release on one key."""

    rows: RowSummary
    earlier: Catalog
    key: Key

    def _keys(self, rows: RowSummary) -> Coded:
        """For `ff.either`, one column's codes after another's."""
        return read_ids(rows, self.key.parts) if self.key.is_either else read_groups(rows, self.key)

    def _old(self, column: SplitColumn) -> tuple[Array, Array]:
        """For each row's key, or each of its IDs, the least and the greatest part that it had."""
        table = self.earlier.table
        names = [table.resolve(f"In {keyword(NAME)}, group", n) for n in columns_of([self.key])]
        old = table.summarise([column.name, *names])
        old = old.where(column.is_placed(old.read))
        keys, now = self._keys(old), self._keys(self.rows)
        parts = np.tile(old.read(column), len(keys.codes) // max(1, len(old))).astype(np.int64)
        places = places_among(self.key, (old, keys), (self.rows, now), may_lack=True)
        if getattr(now, "has_missing", False):
            places[-1] = -1
        least, most = (np.append(f(parts, keys), [-1])[places] for f in (lowest, highest))
        shape = (-1, len(self.rows))
        return least[now.codes].reshape(shape), most[now.codes].reshape(shape)

    def namesake(self, column: SplitColumn) -> SplitColumn | None:
        if column.kind == "holdout":
            holdouts = self.earlier.holdouts()
            return next((h for h in holdouts if h.name == column.name), self._named(column))
        return self._named(column)

    def _named(self, column: SplitColumn) -> SplitColumn | None:
        if not self.earlier.table.is_readable(column.name):
            return self.holdout if column.kind == "holdout" else None
        found = (a.columns[0] for a in self.earlier.named(NAME, column.name))
        return next((own for own in found if own.kind == column.kind), None)

    @cached_property
    def holdout(self) -> SplitColumn | None:
        return next(iter(self.earlier.holdouts()), None)

    def changes(self, column: SplitColumn, is_outermost: bool) -> dict[str, Array] | None:
        """A mask of rows for each kind of change; None if the earlier release has no such split."""
        parts, old = self.rows.read(column), self.namesake(column)
        held = old if column.kind == "holdout" else self.holdout if is_outermost else None
        if not (old or held):
            return None
        is_placed, nothing = parts != column.nowhere, np.zeros(len(parts), bool)
        trains = is_placed if column.kind == "fold" else parts == TRAIN
        ranges = {own: self._old(own) for own in dict.fromkeys(filter(None, (old, held)))}
        # A key that trained as well was never really held out.
        leaks = trains & (ranges[held][0] > TRAIN).any(axis=0) if held else nothing
        moved = nothing
        if old:
            now = {column.part_name(part): part for part in range(column.nowhere)}
            same = np.array([*(now.get(old.part_name(p), -2) for p in range(old.nowhere)), -1])
            least, most = ranges[old]
            moved = is_placed & ((least == most) & (most >= 0) & (same[most] != parts)).any(axis=0)
        known = np.logical_or.reduce([(most >= 0).any(axis=0) for _, most in ranges.values()])
        unplaced = ~is_placed & ~known if is_outermost else nothing
        return {"leaks": leaks, "moved": moved & ~leaks, "unplaced": unplaced, "known": known}

    def described(self, mask: Array) -> tuple[int, list[str], list[list[int]]]:
        """How many keys those rows have; and the first few, with their rows."""
        groups = read_groups(self.rows, self.key)
        codes = np.unique(groups.codes[mask])
        some = codes[:MOST_EXAMPLES]
        rows = (np.flatnonzero(mask & (groups.codes == code))[:MOST_ROW_NUMBERS] for code in some)
        texts = [shown_key(self.rows, self.key, groups, code) for code in some]
        return len(codes), texts, [r.tolist() for r in rows if self.rows.weights is None]


def _compared(
    request: Request, columns: Sequence[SplitColumn]
) -> tuple[RowSummary, list[_Comparison]]:
    rows = request.table.summarise([*columns_of(request.groups), *(c.name for c in columns)])
    catalogs = request.arguments.against.catalogs
    return rows, [_Comparison(rows, own, key) for own in catalogs for key in request.groups]


def _is_outermost(request: Request, column: SplitColumn) -> bool:
    return column.kind == "holdout" or not request.catalog.holdouts()


def run(request: Request) -> Outcome:
    rows, comparisons = _compared(request, [c for a in request.comparable for c in a.columns])
    findings, offending = list[Finding](), np.zeros(len(rows), bool)
    for assignment in request.comparable:
        for comparison in comparisons:
            each = (comparison.changes(c, _is_outermost(request, c)) for c in assignment.columns)
            if found := list(filter(None, each)):
                masks = {k: np.logical_or.reduce([own[k] for own in found]) for k in found[0]}
                masks["unplaced"] = np.logical_and.reduce([own["unplaced"] for own in found])
                findings += _judge(assignment, comparison, masks)
                offending |= masks["leaks"] | masks["moved"] | masks["unplaced"]
    if request.comparable and not findings and not request.origin:
        raise FoldframeError(
            f"{keyword(NAME)} has no hold-out, and no assignment that this table has. Give the "
            "whole earlier release, with all its sides."
        )
    return Outcome(
        findings, (lambda: request.table.matching(rows, offending)) if offending.any() else None
    )


def _judge(
    assignment: Assignment, comparison: _Comparison, masks: dict[str, Array]
) -> Iterator[Finding]:
    key, rows = comparison.key, comparison.rows
    about = assignment.name, key.label
    if not masks["known"].any():
        advice = "Write the key the same way in both. If all are new, there is nothing to check."
        statement = f"The earlier release has no key of {key!r} that this one has."
        yield Finding(NAME, "fail", statement, *about, fixes=[Fix(advice)], is_inconclusive=True)
        return
    side = "fold" if assignment.columns[0].kind == "fold" else "side"
    told = {
        "leaks": "that the earlier release held out now train",
        "moved": f"are on another {side} than in the earlier release",
        "unplaced": "are new, and on no side",
    }
    for kind in (kind for kind in told if masks[kind].any()):
        keys, examples, positions = comparison.described(masks[kind])
        total, is_leak = rows.total_of(masks[kind]), kind == "leaks"
        statement = f"Keys of {key!r} {told[kind]}: {keys:,}, with {counted(total, 'row')}."
        yield Finding(
            NAME,
            "fail" if is_leak else "warn",
            statement,
            *about,
            summary=statement,
            splits=[str(column.name) for column in assignment.columns] if is_leak else (),
            counts={"keys": keys, "rows": total},
            compared=key.labels,
            examples=examples,
            example_rows=positions,
            fixes=[] if is_leak else [Fix(_KEEP)],
            need=Need(caveat=f"Or start again. {_KEEP}", otherwise="") if is_leak else None,
        )
    if not any(masks[kind].any() for kind in told):
        keys = comparison.described(masks["known"])[0]
        statement = (
            f"The earlier release has {counted(keys, 'key')} of {key!r}, and none has moved."
        )
        yield Finding(NAME, "pass", statement, *about, counts={"keys": keys}, compared=key.labels)


def flag(request: Request, columns: Sequence[SplitColumn], side: int) -> Query | None:
    if side != TRAIN:
        return None
    rows, comparisons = _compared(request, columns)
    masks = [np.zeros(len(rows), bool) for _ in columns]
    for mask, column in zip(masks, columns, strict=True):
        for comparison in comparisons:
            if changes := comparison.changes(column, _is_outermost(request, column)):
                mask |= changes["leaks"]
    return request.table.flagged(rows, masks)


CHECK = Check(
    NAME,
    run,
    is_asked=lambda request: request.arguments.against is not None,
    judges_splits=True,
    flag=flag,
)
