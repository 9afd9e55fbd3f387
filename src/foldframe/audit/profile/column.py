"""One column's profile: what its text means, and whether it is a row ID or a fingerprint."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.audit.profile.heads import Heads
from foldframe.audit.profile.text import Meaning, meaning_of
from foldframe.backends.encoding import as_whole_numbers
from foldframe.backends.table import part_alias, value_alias

_GLANCE = 8
# What CSV readers call an index that pandas or R wrote.
_SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|rownames|__index_level_\d__")
_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uu?id|guid|idx|index|row|serial)([^a-z]|$))|[a-z](Id|ID)$"
)
_LEAST_COUNTED = 8


@dataclass(frozen=True)
class ColumnProfile:
    """Each fact is worked out from the first rows of each side, when it is first asked for."""

    name: Hashable
    _heads: Heads

    @property
    def sides(self) -> Sequence[pl.Series]:
        return self._heads[self.name]

    @cached_property
    def head(self) -> pl.Series:
        """The first values of the side that has most."""
        return max(self.sides, key=lambda side: side.count())

    @cached_property
    def hashes(self) -> Array:
        """Of the first values of the side that has most rows."""
        return max(self.sides, key=len).hash().to_numpy()

    @cached_property
    def _is_plain(self) -> bool:
        return not self._heads.unclear([self.name]) or self.head.dtype.is_nested()

    @cached_property
    def meaning(self) -> Meaning | None:
        """None unless it holds text."""
        if self._is_plain or self.head.dtype != pl.String:
            return None
        if self.head.count() < _GLANCE:
            # A column that is seldom filled, or sorted with its nulls first.
            table, value = self._heads.at_hand, nw.col(value_alias(0))
            filled = table.query([self.name], []).select(value).drop_nulls().head(2_048)
            return meaning_of(table.fetch(filled).to_series())
        return meaning_of(self.head)

    @cached_property
    def is_checksum(self) -> bool:
        if self._is_plain or self.head.dtype == pl.String:
            return self.meaning == "checksums"
        if self.head.dtype == pl.Binary:
            return meaning_of(self.head.bin.encode("hex")) == "checksums"
        if not self.head.dtype.is_integer() or self._heads.table.holds_times(self.name):
            return False
        # The gaps between numbers that were handed out, or measured, are far smaller.
        numbers = np.unique(self.head.drop_nulls().cast(pl.Float64).to_numpy())
        is_varied = len(numbers) >= max(_LEAST_COUNTED, self.head.count() / 10)
        return bool(is_varied and np.median(np.diff(numbers)) * len(numbers) > 2**48)

    @cached_property
    def is_fingerprint(self) -> bool:
        """Free text, checksums, or fractions too fine for two rows to agree by chance."""
        if not self.head.dtype.is_float():
            return self.meaning == "sentences" or self.is_checksum
        fine = self.head.filter(self.head.cast(pl.Float64).round_sig_figs(6) != self.head)
        return fine.n_unique() > len(self.head) / 2

    @cached_property
    def is_unique(self) -> bool:
        """Whole numbers or single words that hardly repeat within a side, as IDs do not."""
        if self._is_plain or not all(map(_may_be_ids, self.sides)):
            return False
        return not (self._heads.table.holds_times(self.name) or self.meaning == "times")

    @cached_property
    def is_row_id(self) -> bool:
        """Whether it numbers or names the rows, as far as that is beyond doubt."""
        if _SAVED_INDEX.fullmatch(str(self.name)):
            return True
        return self.is_unique and (is_named_like_an_id(self.name) or self._is_counter())

    def _is_counter(self) -> bool:
        """Whether the numbers run on with few holes: on each side, or over all of them."""
        if not self.head.dtype.is_numeric():
            return False
        table, column = self._heads.table, self._heads.column
        query = table.query([self.name], [column] if column else [])
        query = query.with_columns(x=nw.col(value_alias(0)).cast(nw.Float64))
        query = query.with_columns(part=nw.col(part_alias(0)) if column else nw.lit(0))
        ends = table.fetch(table.aggregate(query.select("part", "x"), ["part"], ["x"]))
        span, rows = pl.col("x_max").max() - pl.col("x").min() + 1, pl.col("rows").sum()
        is_dense = (span <= 1.25 * rows) | ((span <= 1.25 * rows).over("part").all())
        # A handful of small numbers is dense by chance, so those must be all different too.
        return bool(ends.select(is_dense & ((rows >= _LEAST_COUNTED) | (span == rows))).item())

    @cached_property
    def has_float32_digits(self) -> bool:
        """Whether the fractions on some side are no finer than Float32 holds, or prints."""

        def fit(values: pl.Series) -> bool:
            single = values.cast(pl.Float32)
            return ((values == single) | (values == single.cast(pl.String).cast(pl.Float64))).all()

        return any(side.count() and fit(side.head(_GLANCE)) and fit(side) for side in self.sides)


def is_named_like_an_id(name: Hashable) -> bool:
    return bool(_SAVED_INDEX.fullmatch(str(name)) or _ID_NAME.search(str(name)))


def _may_be_ids(sample: pl.Series) -> bool:
    if not (sample.dtype == pl.String or sample.dtype.is_numeric()):
        return False
    if sample.n_unique() - sample.has_nulls() < 0.98 * len(sample):
        return False
    if sample.dtype == pl.String:
        return not sample.str.strip_chars().str.contains(r"\s").any()
    return as_whole_numbers(sample) is not None
