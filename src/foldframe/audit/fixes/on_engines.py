"""What advice must look like on an engine, whose rows have no positions."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import narwhals as nw
import polars as pl

from foldframe.audit.calls import Call, chained
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.request import Request
from foldframe.audit.words import Argument, Words, with_rows_as
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.tallies import MOST_TALLIED_ROWS
from foldframe.keys.key import Key, KeyPart, columns_of

_MOST_KEY_COLUMNS = 6


def code_for(request: Request, calls: Sequence[Call]) -> str:
    """The calls on the caller's own table. Nearness is worked out in memory."""
    table = request.callers.table
    if table.to_memory and any(map(_nearness_in, calls)):
        return chained([Call(table.to_memory, is_direct=True), *calls])
    return chained(calls, table.has_accessor)


def for_its_engine(request: Request, finding: Finding) -> Finding:
    if request.callers.table.has_accessor and not request.is_on_engine:
        return finding
    fixes = [_runnable(request, fix) if fix.calls else fix for fix in finding.fixes]
    if not request.is_on_engine:
        return replace(finding, fixes=fixes)
    examples = list(map(with_rows_as, finding.examples))
    return replace(finding, fixes=fixes, examples=examples, example_rows=())


def _runnable(request: Request, fix: Fix) -> Fix:
    near = next(filter(None, map(_nearness_in, fix.calls)), None)
    if near and request.is_on_engine and not request.callers.excerpt.is_whole:
        way = Words(" bring its columns into memory, and check with ", Argument("apart", near), ".")
        return Fix(Words(fix.advice, way))
    return replace(fix, code=code_for(request, fix.calls))


def _nearness_in(call: Call) -> Key | None:
    given = [*call.arguments, *call.given.values()]
    values = (value for each in given for value in (each if isinstance(each, list) else [each]))
    return next((key for key in values if isinstance(key, Key) and key.is_by_nearness), None)


def key_of_rows(request: Request) -> Key | None:
    """A few columns that tell the sample's rows apart, to stand in for their positions."""
    table = request.table
    assert isinstance(table, MemoryTable)
    names = [n for n in request.data_columns if n != request.target and not table.is_nested(n)]
    hashes = {name: table.series(name).hash() for name in names}

    def preference(name: Hashable) -> tuple[bool, bool, int]:
        is_hashable = table.holds_text(name) or table.dtype(name).is_integer()
        is_hashable = is_hashable or table.dtype(name) == nw.Date
        return table.series(name).has_nulls(), not is_hashable, -hashes[name].n_unique()

    chosen, distinct = list[Hashable](), 1
    for name in sorted(names, key=preference):
        together = pl.DataFrame({str(n): hashes[n] for n in [*chosen, name]}).n_unique()
        if together > 1.05 * distinct and len(chosen) < _MOST_KEY_COLUMNS:
            chosen, distinct = [*chosen, name], together
        if distinct > 0.95 * table.height:
            break
    return Key(tuple(KeyPart(name) for name in names if name in chosen)) if chosen else None


def are_too_many(request: Request, keys: Sequence[Key]) -> bool:
    """Whether a scheme might have to fetch millions of keys, where `hashed` fetches none."""
    table, rows = request.table, request.callers.n_rows
    assert isinstance(table, MemoryTable)
    if len(keys) != 1 or rows <= MOST_TALLIED_ROWS:
        return False
    names = [table.resolve("group", name) for name in columns_of(keys)]
    single = pl.DataFrame({str(name): table.series(name) for name in names}).is_unique().sum()
    return bool(single / table.height * rows > MOST_TALLIED_ROWS)
