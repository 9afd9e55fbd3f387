"""The columns that one model is given, in the caller's type of frame."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.dispatch import open_memory_table, take_rows
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError

ROW = "row"


@dataclass(frozen=True)
class Features:
    """A `table`; one `flat` column; a `guess` that is itself the prediction; or `rows` for code.

    Code also gets each row's position, and for training the `labelled` frame, with the targets.
    """

    frame: Any
    names: Sequence[Any]
    kind: Literal["table", "flat", "guess", "rows"]
    labelled: Any = None

    @classmethod
    def of(cls, table: MemoryTable, given: Any) -> Features:
        names = table.require_all("features", given)
        return cls(_detached(table, names), names, "flat" if table.is_readable(given) else "table")

    @classmethod
    def of_guess(cls, table: MemoryTable, given: Any) -> Features:
        values = table.series(table.resolve("model", given))
        return cls(pl.DataFrame({"guess": values}), [given], "guess")

    @classmethod
    def for_code(
        cls, table: MemoryTable, names: Sequence[Hashable], targets: Mapping[Hashable, pl.Series]
    ) -> Features:
        """`names` may include the `targets`, to keep their place among the columns."""
        positions = pl.Series(np.arange(table.height))
        if ROW in names and not table.series(ROW).equals(positions):
            raise FoldframeError(
                f"A function gets each row's position as the column {ROW!r}, and the frame has "
                "another of that name. Rename it, or leave it out of features=."
            )
        added = {name: values for name, values in targets.items() if name not in names}
        labelled = table.select(names).with_columns({**added, ROW: positions})
        own = open_memory_table(labelled)
        unlabelled = [name for name in own.names if name not in targets]
        return cls(_detached(own, unlabelled), unlabelled, "rows", _detached(own, own.names))

    def of_another(self, table: MemoryTable) -> Features:
        if self.kind == "guess":
            return Features.of_guess(table, self.names[0])
        if self.kind == "rows":
            # Only the code knows which of the columns it needs.
            names = [name for name in self.names if name != ROW and table.is_column(name)]
            return Features.for_code(table, names, {})
        return Features.of(table, self.names[0] if self.kind == "flat" else list(self.names))

    def take(self, rows: Array | None = None) -> Any:
        """A new copy of some rows, or of all."""
        taken = copied(self.frame) if rows is None else take_rows(self.frame, rows)
        return taken[taken.columns[0]] if self.kind in ("flat", "guess") else taken


def copied(rows: Any) -> Any:
    """A frame, a Series or an array that a model may change."""
    return rows.copy() if hasattr(rows, "copy") else copy.copy(rows)


def _detached(table: MemoryTable, names: Sequence[Hashable]) -> Any:
    chosen = table.select(names)
    chosen.detach()
    return chosen.native
