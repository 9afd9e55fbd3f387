"""Joins separate frames into one with a hold-out column."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import polars as pl

from foldframe.assignments.columns import ROLES
from foldframe.assignments.names import tidy
from foldframe.assignments.roles import parse_role
from foldframe.backends.dispatch import open_table
from foldframe.backends.labels import Labels
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError, listed
from foldframe.keys.reconciling import reconcile

EagerFrame = TypeVar("EagerFrame", pl.DataFrame, pd.DataFrame)


def stack(by_role: Mapping[str, EagerFrame] | None = None, /, **frames: EagerFrame) -> EagerFrame:
    """Join separate frames into one with a `set` column, so that the split can be checked.

    Where the frames store a column differently, it gets a type that loses nothing: IDs that are
    integers in one frame and floats or text in another keep every digit. A column that a frame
    lacks is null in that frame's rows. pandas indexes are kept, unless all are the default one.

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
    stacked: EagerFrame = _join(_open(frames if by_role is None else by_role))
    return stacked


def _join(tables: dict[int, MemoryTable]) -> Any:
    names = list(dict.fromkeys(name for table in tables.values() for name in table.names))
    _refuse_clashes(names, list(tables.values()))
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


def _open(frames: Mapping[str, EagerFrame]) -> dict[int, MemoryTable]:
    tables = {}
    for role, frame in frames.items():
        table = open_table(frame, f"{role}=")
        if not isinstance(table, MemoryTable):
            raise FoldframeError(
                f"{role}= is a {table.library}, and ff.stack joins frames in memory. Give each "
                "table a column 'set' that holds its role, and union them in the engine."
            )
        tables[parse_role("A name in ff.stack", role)] = table
    if len(tables) < max(2, len(frames)):
        raise FoldframeError(
            "ff.stack needs frames for two or three different roles, as in "
            f"ff.stack(train=a, test=b), but got {listed(frames) or 'none'}."
        )
    if len({table.library for table in tables.values()}) > 1:
        raise FoldframeError("ff.stack got both Polars and pandas frames. Convert them to one.")
    return dict(sorted(tables.items()))


def _refuse_clashes(names: Sequence[Hashable], tables: Sequence[MemoryTable]) -> None:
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
