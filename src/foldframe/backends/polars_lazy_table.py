"""The primitives of a Polars LazyFrame."""

from collections.abc import Hashable, Sequence
from itertools import chain

import narwhals as nw
import polars as pl

from foldframe.backends.digest import digest_batch
from foldframe.backends.engine_table import UNSEEN_KEY, EngineTable
from foldframe.backends.table import ITEM_MARK, Query
from foldframe.errors import FoldframeError

_BATCH = 4_000_000


class PolarsLazyTable(EngineTable):
    """A Polars LazyFrame, whose row order every result keeps."""

    library = "Polars LazyFrame"
    package = "polars"
    to_memory = "collect"

    def __init__(self, native: pl.LazyFrame) -> None:
        super().__init__(native, native.collect_schema().names())

    def _rename(self, native: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
        return native.select(pl.nth(index).alias(name) for index, name in enumerate(names))

    def _with_expression(
        self, native: pl.LazyFrame, expression: pl.Expr, name: str
    ) -> pl.LazyFrame:
        return native.with_columns(expression.alias(name))

    def _extract(self, name: Hashable, pattern: str) -> pl.Expr:
        return pl.nth(self._place(name)).cast(pl.String).str.extract(pattern)

    def joined_items(self, name: Hashable) -> pl.Expr:
        items = pl.nth(self._place(name)).cast(pl.List(pl.String))
        return ITEM_MARK + items.list.join(ITEM_MARK)

    def _with_ticks(
        self, native: pl.LazyFrame, source: str, target: str, grain: int
    ) -> pl.LazyFrame:
        ticks = pl.col(source).to_physical()
        return native.with_columns((ticks // grain * grain if grain > 1 else ticks).alias(target))

    def _with_digest(self, native: pl.LazyFrame, source: str, target: str) -> pl.LazyFrame:
        digests = pl.col(source).map_batches(digest_batch, pl.Int64, is_elementwise=True)
        return native.with_columns(digests.alias(target))

    def _insisting_on(self, native: pl.LazyFrame, column: str) -> pl.LazyFrame:
        return native.filter(
            pl.col(column).map_batches(_refuse_nulls, pl.Boolean, is_elementwise=True)
        )

    def passes_for(self, keys: int) -> int:
        # Its batches are merged in memory.
        return 2 * super().passes_for(keys) - 1

    def _role_type(self, roles: Sequence[str]) -> nw.dtypes.DType:
        return nw.Enum(roles)

    def aggregate(self, query: Query, keys: Sequence[str], spans: Sequence[str] = ()) -> Query:
        # With many keys, the streaming group-by holds nearly every row, so it is given batches.
        def merged(parts: list[pl.DataFrame]) -> pl.DataFrame:
            if len(filled := [part for part in parts if len(part)]) == 1:
                return filled[0]
            lows, highs = pl.col(spans).min(), pl.col([f"{span}_max" for span in spans]).max()
            return pl.concat(parts).group_by(keys).agg(pl.col("rows").sum(), lows, highs)

        rows: pl.LazyFrame = query.select(*keys, *spans).to_native()
        parts: list[pl.DataFrame] = []
        batches = rows.collect_batches(chunk_size=_BATCH, maintain_order=False)
        for batch in chain([pl.DataFrame(schema=rows.collect_schema())], batches):
            counted = self.fetch(super().aggregate(nw.from_native(batch.lazy()), keys, spans))
            parts.append(counted.cast({"rows": pl.Int64}))
            if sum(map(len, parts[1:])) > 2 * len(parts[0]) + _BATCH // 2:
                parts = [merged(parts)]
        return nw.from_native(merged(parts).lazy())

    def _run(self, query: Query) -> pl.DataFrame:
        frame: pl.DataFrame = query.to_native().collect(engine="streaming")
        return frame


def _refuse_nulls(found: pl.Series) -> pl.Series:
    if found.has_nulls():
        raise FoldframeError(UNSEEN_KEY)
    return found
