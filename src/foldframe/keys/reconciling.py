"""Gives one type to a column that separate frames store differently, losing nothing."""

from collections.abc import Hashable, Sequence
from contextlib import suppress

import polars as pl

from foldframe.backends.encoding import as_whole_numbers, encode, is_text, without_nan
from foldframe.backends.saved_text import as_numbers
from foldframe.errors import FoldframeError, listed
from foldframe.keys.key_text import plain_text
from foldframe.time.time_text import UnreadableTimes, parse_times

_UUID = r"^\s*[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\s*$"


def reconcile(name: Hashable, columns: list[pl.Series]) -> list[pl.Series]:
    stored = [column for column in columns if column.null_count() < len(column)]
    columns = [_like_the_others(column, stored) for column in columns]
    filled = [column for column in columns if column.null_count() < len(column)] or columns
    dtypes = [column.dtype for column in filled]
    if any(dtype.is_nested() or dtype == pl.Object for dtype in dtypes):
        common = dtypes[0]
    elif all(dtype.is_float() for dtype in dtypes):
        common = pl.Float64()
    elif all(dtype.is_numeric() or dtype == pl.Boolean for dtype in dtypes):
        refuse_lost_digits(name, filled)
        common = _common_number([c.cast(pl.Int8) if c.dtype == pl.Boolean else c for c in filled])
    elif all(dtype in (pl.Date, pl.Datetime) for dtype in dtypes):
        common = _common_datetime(name, dtypes)
    elif all(dtype == dtypes[0] for dtype in dtypes) and not is_text(dtypes[0]):
        common = dtypes[0]
    else:
        refuse_lost_digits(name, filled)
        common = pl.String()
    if common == pl.String:
        return [plain_text(column) for column in columns]
    try:
        return [without_nan(column).cast(common) for column in columns]
    except pl.exceptions.PolarsError:
        raise FoldframeError(
            f"Column {name!r} holds {listed(dtypes)} in different frames. Cast it to one type."
        ) from None


def refuse_lost_digits(name: Hashable, columns: Sequence[pl.Series]) -> None:
    for column in columns:
        exact_below = 2.0**24 if column.dtype == pl.Float32 else 2.0**53
        is_whole = column.dtype.is_float() and (column.floor() == column).all()
        if is_whole and (column.abs().filter(column.is_finite()) > exact_below).any():
            raise FoldframeError(
                f"Column {name!r} is stored as floats in one frame, with values too large for a "
                "float to keep every digit, so they cannot be matched with the other frame's. "
                "Read that column again as text or integers."
            )


def _common_number(columns: Sequence[pl.Series]) -> pl.DataType:
    wide = [column.cast(pl.Float64).fill_nan(None).abs() for column in columns]
    if all(as_whole_numbers(column) is not None for column in columns):
        return pl.String() if any((column >= 2.0**63).any() for column in wide) else pl.Int64()
    integers = (w for w, column in zip(wide, columns, strict=True) if not column.dtype.is_float())
    return pl.String() if any((column >= 2.0**53).any() for column in integers) else pl.Float64()


def _common_datetime(name: Hashable, dtypes: Sequence[pl.DataType]) -> pl.DataType:
    if all(dtype == pl.Date for dtype in dtypes):
        return pl.Date()
    zones = [getattr(dtype, "time_zone", None) for dtype in dtypes]
    if any(zones) and not all(zones):
        raise FoldframeError(
            f"Column {name!r} has a time zone in one frame and none in another. "
            "Give it a zone in both."
        )
    is_fine = any(getattr(dtype, "time_unit", None) == "ns" for dtype in dtypes)
    # Text with offsets is read as UTC, which says nothing of the place.
    return pl.Datetime("ns" if is_fine else "us", max(zones, key=lambda zone: zone != "UTC"))


def _like_the_others(column: pl.Series, others: Sequence[pl.Series]) -> pl.Series:
    """Undo what a file did to a column: bytes for text, or text for times and fractions."""
    if column.dtype == pl.Binary:
        texts = [other.cast(pl.String) for other in others if is_text(other.dtype)]
        if any(text.str.contains(_UUID).all() for text in texts):
            dashed = column.bin.encode("hex").str.replace(
                "^(.{8})(.{4})(.{4})(.{4})(.{12})$", "$1-$2-$3-$4-$5"
            )
            return dashed if (column.bin.size() == 16).all() else column
    if not is_text(column.dtype):
        return column
    times = [other.dtype for other in others if other.dtype in (pl.Date, pl.Datetime)]
    if times and as_numbers(column) is None:
        with suppress(UnreadableTimes):
            encoded = encode(column)
            parsed = parse_times(encoded.values).gather(encoded.codes)
            is_zoned = {bool(getattr(dtype, "time_zone", None)) for dtype in [*times, parsed.dtype]}
            if len(is_zoned) == 1:
                are_days = times == [pl.Date] * len(times) and (parsed == parsed.dt.date()).all()
                return parsed.dt.date() if are_days else parsed
    if any(other.dtype.is_float() and as_whole_numbers(other) is None for other in others):
        numbers = as_numbers(column)
        if numbers is not None and (numbers.abs() < 2.0**53).all():
            return numbers
    return column
