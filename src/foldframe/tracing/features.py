"""What may be done to each column, so that altered rows stay held out and stay in the future."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, compact, pair, run_starts, tally
from foldframe.backends.encoding import as_whole_numbers, encode, is_text, taken, without_nan
from foldframe.tracing.setting import Setting

# A `free` column takes any value. A `key` is only ever renamed, one for one. One that is `rising`
# only moves further from the training rows.
type Freedom = Literal["free", "key", "rising", "fixed"]

# With so few values that never train, a column may be how the function tells the sides apart.
_MOST_MARKS = 3
# Equal high values would make `qcut` raise.
HIGH_VALUES = 16
_CALENDAR = ("year", "quarter", "month", "week", "day", "ordinal_day", "weekday", "hour", "minute")


@dataclass(frozen=True, eq=False)
class Feature:
    """A column on the setting's rows. Its values are physical numbers, or text, or else opaque."""

    setting: Setting
    name: Hashable

    @cached_property
    def stored(self) -> pl.Series:
        setting = self.setting
        return setting.table.series(self.name, setting.rows if setting.is_sampled else None)

    @cached_property
    def values(self) -> pl.Series:
        stored = self.stored
        if is_text(stored.dtype):
            return stored.cast(pl.String)
        if stored.dtype.is_nested() or stored.dtype in (pl.Object, pl.Binary, pl.Null):
            return (
                stored.hash()
                if stored.dtype != pl.Object
                else pl.int_range(len(stored), eager=True)
            )
        is_plain = stored.dtype.is_integer() or stored.dtype.is_temporal()
        return stored.to_physical() if is_plain else without_nan(stored.cast(pl.Float64))

    @cached_property
    def is_number(self) -> bool:
        return self.stored.dtype.is_numeric() or self.stored.dtype in (pl.Date, pl.Datetime)

    @cached_property
    def is_whole(self) -> bool:
        return (
            not self.values.dtype.is_float()
            or as_whole_numbers(self.values.drop_nulls().head(1_000)) is not None
        )

    @cached_property
    def range(self) -> tuple[float, float]:
        """Of its finite numbers."""
        values = self.values
        finite = values.filter(values.is_finite()) if values.dtype.is_float() else values
        return finite.min() or 0, finite.max() or 0  # type: ignore[return-value]

    @cached_property
    def beyond(self) -> dict[str, pl.Series | None]:
        """Numbers past its range. A positive column stays positive, and a whole one whole."""
        low, high = self.range
        span = (high - low) or 1
        below = low - span if low - span > 0 or low <= self.is_whole else low / 2
        both = {
            "high": high + span * (1 + np.arange(HIGH_VALUES) / HIGH_VALUES),
            "low": np.array([below], float),
        }
        return {
            direction: self.as_stored(pl.Series(np.floor(numbers) if self.is_whole else numbers))
            for direction, numbers in both.items()
        }

    def as_stored(self, numbers: pl.Series) -> pl.Series | None:
        """None where the column's type cannot hold them."""
        fitted = numbers.cast(self.values.dtype, strict=False).cast(self.stored.dtype, strict=False)
        is_finite = np.isfinite(numbers.cast(pl.Float64).to_numpy()).all()
        return fitted if is_finite and not fitted.has_nulls() else None

    @cached_property
    def takes_new_values(self) -> bool:
        return self.setting.rebuilder.takes_new_values(self.name)

    @cached_property
    def codes(self) -> Coded:
        """In order of value. A missing value has the code `size`."""
        ranks = self.values.rank("dense").cast(pl.Int64)
        size = int(ranks.drop_nulls().to_numpy().max(initial=0))
        return Coded(ranks.fill_null(size + 1).to_numpy() - 1, size)

    @cached_property
    def holders(self) -> Array:
        """For each code, a row that has it: a position in the caller's frame."""
        rows = np.zeros(self.codes.size + 1, np.int64)
        rows[self.codes.codes] = self.setting.rows
        return rows

    @cached_property
    def _by_rarity(self) -> pl.Series:
        return self.values.alias("x").drop_nulls().value_counts().sort("count", "x")["x"]

    def holder(self, which: Literal["highest", "lowest", "missing"]) -> int:
        """Of text, the highest is the second commonest value, and the lowest the rarest."""
        values = self.values
        if which == "missing":
            place = values.is_null().arg_max()
        elif self.is_number or self.stored.dtype == pl.Boolean:
            place = values.arg_max() if which == "highest" else values.arg_min()
        else:
            place = values.index_of(
                self._by_rarity[0 if which == "lowest" else -min(2, len(self._by_rarity))]
            )
        return int(self.setting.rows[place or 0])

    @cached_property
    def freedom(self) -> Freedom:
        setting, values = self.setting, self.values
        held, trained = (values.filter(s).drop_nulls() for s in (setting.is_held, setting.trains))
        if self.name in setting.fixed or not values.count():
            return "fixed"
        if setting.timing and (freedom := self._in_time()):
            return freedom
        is_named = self.name in setting.groups
        may_be_key = not self.is_number or (self.is_whole and not self.stored.dtype.is_temporal())
        if not (len(held) and len(trained)):
            return "fixed" if is_named else "free"
        is_above = self.is_number and held.to_numpy().min() > trained.to_numpy().max()
        is_below = self.is_number and held.to_numpy().max() < trained.to_numpy().min()
        if not (is_above or is_below):
            if not (is_named or may_be_key):
                return "free"
            if any(trained.head(n).is_in(held.head(n).implode()).any() for n in (500, len(values))):
                return "fixed" if is_named else "free"
        if is_below or (held.n_unique() <= _MOST_MARKS and len(held) > 2 * _MOST_MARKS):
            return "fixed"
        return "key" if may_be_key or is_named else "rising"

    def _in_time(self) -> Freedom | None:
        """The function may sort by a column that tells the time, or the series, in another way."""
        setting, timing = self.setting, self.setting.timing
        assert timing is not None
        if self.stored.dtype.is_integer() and self._is_of_the_calendar():
            return "fixed"
        in_order = taken(self.values, timing.order).drop_nulls()
        if in_order.is_sorted() and in_order[0] != in_order[-1]:
            return "rising" if self.is_number else "fixed"
        if setting.series or self.stored.dtype.is_float() or (np.diff(timing.steps) >= 0).all():
            return None
        codes = compact(encode(self.values).coded)
        levels = codes.size - self.values.has_nulls()
        if not 1 < levels < len(in_order) / 2:
            return None
        steps = Coded(timing.steps + 1, int(timing.steps.max()) + 2)
        is_in_blocks = run_starts(codes.codes).sum() <= levels + 1
        has_room = codes.size * steps.size >= len(codes.codes)
        is_series = is_in_blocks or (has_room and tally(pair(codes, steps))[1].max() == 1)
        return "fixed" if is_series else None

    def _is_of_the_calendar(self) -> bool:
        assert self.setting.timing is not None
        rows = np.arange(0, len(self.values), 1 + len(self.values) // 500)
        times = self.setting.table.series(self.setting.timing.column, self.setting.rows[rows])
        if times.dtype not in (pl.Date, pl.Datetime):
            return False
        own, clock = self.values.gather(rows), times.cast(pl.Datetime("us")).dt
        return any(own.eq_missing(getattr(clock, part)()).all() for part in _CALENDAR)
