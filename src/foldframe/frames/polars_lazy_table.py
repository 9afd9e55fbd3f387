"""The primitives of a Polars LazyFrame."""

from __future__ import annotations

from collections.abc import Sequence

import narwhals as nw
import polars as pl

from foldframe.frames.digest import digest_batch
from foldframe.frames.engine import EngineTable
from foldframe.frames.table import View


class PolarsLazyTable(EngineTable):
    library = "Polars LazyFrame"

    def __init__(self, native: pl.LazyFrame) -> None:
        super().__init__(native, native.collect_schema().names())

    def _rename(self, native: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
        return native.select(pl.nth(index).alias(name) for index, name in enumerate(names))

    def _with_ticks(
        self, native: pl.LazyFrame, source: str, target: str, grain: int
    ) -> pl.LazyFrame:
        ticks = pl.col(source).to_physical()
        return native.with_columns((ticks // grain * grain if grain > 1 else ticks).alias(target))

    def _with_digest(self, native: pl.LazyFrame, source: str, target: str) -> pl.LazyFrame:
        digests = pl.col(source).map_batches(digest_batch, pl.Int64, is_elementwise=True)
        return native.with_columns(digests.alias(target))

    def _look_up(self, native: pl.LazyFrame, plan: pl.DataFrame, on: Sequence[str]) -> pl.LazyFrame:
        return native.join(plan.lazy(), on, "left", nulls_equal=True, maintain_order="left")

    def _role_type(self, roles: Sequence[str]) -> nw.dtypes.DType:
        return nw.Enum(roles)

    def fetch(self, view: View) -> pl.DataFrame:
        frame: pl.DataFrame = view.to_native().collect(engine="streaming")
        return frame
