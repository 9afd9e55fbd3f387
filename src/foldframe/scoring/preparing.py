"""`prepare=`: the user's wrangling, run on each split's own rows."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array, are_all_in_order
from foldframe.backends.dispatch import open_memory_table, take_rows
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError, brief
from foldframe.scoring.answers import UnsoundAnswer, places_of
from foldframe.scoring.features import ROW, Features, copied
from foldframe.scoring.targets import as_array


@dataclass(frozen=True)
class Prepared:
    """One split's inputs, by model name. `valid` has the rows at `valid_rows`, in that order.

    `train_rows` are None if some training row stands for no row of the frame.
    """

    train: Mapping[str, Features]
    y: Array
    train_rows: Array | None
    valid: Mapping[str, Features]
    valid_rows: Array

    def of_rows(self, name: str, rows: Array) -> Any:
        if np.array_equal(rows, self.valid_rows):
            return self.valid[name].take()
        order = np.argsort(self.valid_rows)
        return self.valid[name].take(order[np.searchsorted(self.valid_rows[order], rows)])


@dataclass(frozen=True)
class Preparation:
    """`features` name the function's outputs for each model; for code, None is all of them."""

    function: Callable[[Any, Any], Any]
    source: Features
    targets: Sequence[Hashable]
    features: Mapping[str, Any]
    functions: Sequence[str]

    def run(
        self, name: str, y: Array, train: Array, valid: Array, new: Features | None = None
    ) -> Prepared:
        """`valid` are rows of the frame, or of a `new` one. Without any, it gets one to ignore."""
        asked = valid if len(valid) else train[:1]
        given = take_rows(self.source.labelled, train), (new or self.source).take(asked)
        try:
            result = self.function(*given)
        except Exception as error:
            error.add_note(f"This was in prepare=, on {name}.")
            raise
        try:
            return self._read(result, y, valid)
        except UnsoundAnswer as error:
            raise FoldframeError(f"prepare= failed on {name}: {error}.") from None

    def _read(self, result: Any, y: Array, valid_rows: Array) -> Prepared:
        sides = list(result) if isinstance(result, tuple | list) else [result]
        sides = [side.collect() if isinstance(side, pl.LazyFrame) else side for side in sides]
        if len(sides) != 2 or not all(isinstance(s, pd.DataFrame | pl.DataFrame) for s in sides):
            raise UnsoundAnswer(f"it must return two frames, and gave {brief(type(result))}")
        train, valid = map(open_memory_table, sides)
        if len(valid_rows):
            if not valid.is_column(ROW):
                raise UnsoundAnswer(
                    f"its validation frame has lost the column {ROW!r}, by which rows are matched"
                )
            places = places_of(valid_rows, valid)
            if not are_all_in_order(places, valid.height):
                valid = open_memory_table(valid.take(places))
        train_rows = _positions_in(train, len(y))
        return Prepared(
            self._features(train),
            self._targets(train, y, train_rows),
            train_rows,
            self._features(valid) if len(valid_rows) else {},
            valid_rows,
        )

    def _features(self, table: MemoryTable) -> dict[str, Features]:
        features = {}
        for model, given in self.features.items():
            if model not in self.functions:
                own = Features.of(table, given)
                # pandas packs the columns as it copies, so each fit's own copy is then quick.
                features[model] = replace(own, frame=copied(own.frame))
                if leaked := [name for name in own.names if name in self.targets]:
                    raise UnsoundAnswer(f"features= includes {leaked[0]!r}, which is the target")
                continue
            names = table.names if given is None else table.require_all("features", given)
            kept = [n for n in (*self.targets, ROW) if n not in names and table.is_column(n)]
            features[model] = Features(table.select([*names, *kept]).native, names, "rows")
        return features

    def _targets(self, train: MemoryTable, y: Array, rows: Array | None) -> Array:
        if not all(map(train.is_column, self.targets)):
            if rows is None:
                raise UnsoundAnswer(f"its training frame has lost both the target and {ROW!r}")
            return y[rows]
        returned = as_array([train.series(name) for name in self.targets], y.dtype)
        if not y.dtype.names and pd.isna(returned).any():
            raise UnsoundAnswer("its training frame has rows with no target")
        if rows is not None and not np.array_equal(returned, y[rows]):
            raise UnsoundAnswer(
                "it changed the target, so predictions would not be on its scale. Leave that to "
                "the model, as TransformedTargetRegressor does"
            )
        return returned


def _positions_in(train: MemoryTable, height: int) -> Array | None:
    if not (train.is_column(ROW) and train.series(ROW).dtype.is_numeric()):
        return None
    rows = train.series(ROW).cast(pl.Float64).to_numpy()
    is_position = (rows >= 0) & (rows < height) & (rows == np.floor(rows))
    return rows.astype(np.intp) if is_position.all() else None
