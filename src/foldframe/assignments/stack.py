"""Joins separate frames into one with a hold-out column."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.assignments.columns import ROLES
from foldframe.assignments.names import tidy
from foldframe.assignments.roles import parse_role
from foldframe.backends.dispatch import open_table
from foldframe.backends.labels import Labels
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, listed
from foldframe.keys.reconciling import reconcile

_SIGNED, _FLOATS = (nw.Int8, nw.Int16, nw.Int32, nw.Int64), (nw.Float32, nw.Float64)


def stack[Frame](by_role: Mapping[str, Frame] | None = None, /, **frames: Frame) -> Frame:
    """Join separate frames into one with a `set` column, so that the split can be checked.

    Where the frames store a column differently, it gets a type that loses nothing: IDs that are
    integers in one frame and floats or text in another keep every digit. A column that a frame
    lacks is null in that frame's rows. pandas indexes are kept, unless all are the default one.
    Lazy frames, DuckDB relations and Spark frames stay in their engine.

    Args:
        by_role: The frames as one mapping, such as `{"train": a, "test": b}`.
        **frames: Two or three frames of one library, as `train=`, `valid=` and `test=`, or under
            other role words.

    Examples:
        >>> train, test = pl.DataFrame({"id": [1, 2]}), pl.DataFrame({"id": ["2", "3"]})
        >>> ff.stack(train=train, test=test).cv.check(group="id").failed
        {'group'}
    """
    if by_role is not None and (frames or not isinstance(by_role, Mapping)):
        raise FoldframeError(
            "ff.stack takes frames by role, as in ff.stack(train=a, test=b), or one dict of them."
        )
    tables = _open(frames if by_role is None else by_role)
    names = list(dict.fromkeys(name for table in tables.values() for name in table.names))
    _refuse_clashes(names, list(tables.values()))
    in_memory = isinstance(next(iter(tables.values())), MemoryTable)
    stacked: Frame = _join(tables, names) if in_memory else _unite(tables, names)
    return stacked


def _unite(tables: dict[int, Any], names: Sequence[Hashable]) -> Any:
    """Only a column that is stored in unlike ways is read: its distinct values are reconciled."""
    sides: dict[str, Any] = {ROLES[part]: table for part, table in tables.items()}
    dtypes = {}
    for name in names:
        holders = {role: table for role, table in sides.items() if table.is_column(name)}
        common = _common_type(name, list(holders.values()))
        if common is None:
            rows = [table.summarise([name]) for table in holders.values()]
            values = reconcile(name, [each.series(name) for each in rows])
            for (role, table), each, new in zip(holders.items(), rows, values, strict=True):
                sides[role] = open_table(table.replaced(each, name, new))
            common = sides[next(iter(holders))].dtype(name)
        dtypes[name] = common
    return next(iter(sides.values())).union(sides, dtypes, "set")


def _common_type(name: Hashable, tables: Sequence[Table]) -> nw.dtypes.DType | None:
    first, *others = (table.dtype(name) for table in tables)
    if all(other == first for other in others):
        return first
    alike = (kin for kin in (_SIGNED, _FLOATS) if all(d in kin for d in (first, *others)))
    return next((kin[-1]() for kin in alike), None)


def _join(tables: dict[int, MemoryTable], names: Sequence[Hashable]) -> Any:
    changed: dict[int, dict[Hashable, Labels | pl.Series]] = {part: {} for part in tables}
    for name in names:
        holders = [table for table in tables.values() if table.is_column(name)]
        if holders[0].stores_alike(name, list(tables.values())):
            continue
        found = iter(reconcile(name, [table.series(name) for table in holders]))
        columns = {part: next(found) for part, table in tables.items() if table.is_column(name)}
        blank = next(iter(columns.values())).clear
        for part, table in tables.items():
            changed[part][name] = columns[part] if part in columns else blank(table.height)

    roles = tuple(ROLES[part] for part in tables)
    for code, (part, table) in enumerate(tables.items()):
        changed[part]["set"] = Labels(np.full(table.height, code, np.int8), roles)
    natives = [table.with_columns(changed[part]) for part, table in tables.items()]
    return next(iter(tables.values())).concat(natives, [*names, "set"])


def _open[Frame](frames: Mapping[str, Frame]) -> dict[int, Any]:
    tables = {
        parse_role("A name in ff.stack", role): open_table(frame, f"{role}=")
        for role, frame in frames.items()
    }
    if len(tables) < max(2, len(frames)):
        raise FoldframeError(
            "ff.stack needs frames for two or three different roles, as in "
            f"ff.stack(train=a, test=b), but got {listed(frames) or 'none'}."
        )
    if len(kinds := sorted({table.library for table in tables.values()})) > 1:
        raise FoldframeError(f"ff.stack got frames of two kinds, {listed(kinds)}. Use one.")
    return dict(sorted(tables.items()))


def _refuse_clashes(names: Sequence[Hashable], tables: Sequence[Table]) -> None:
    if "set" in names:
        raise FoldframeError("A frame already has a column 'set'. Rename or drop it first.")
    spellings: dict[str, Hashable] = {}
    for name in names:
        for table in tables:
            if table.is_column(name):
                table.require("ff.stack's column", name)
        if not all(table.is_column(name) for table in tables):
            other = spellings.setdefault(tidy(str(name)), name)
            if other != name:
                raise FoldframeError(
                    f"One frame has a column {other!r} where another has {name!r}. "
                    "Rename one, so that their values are compared."
                )
