"""Carries single columns between pandas and Polars, without needing pyarrow."""

from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array, code_type, gather, representatives
from foldframe.backends.encoding import (
    Encoded,
    encode,
    mostly_distinct,
    taken,
    with_null,
    without_extension,
)
from foldframe.backends.labels import Labels
from foldframe.errors import FoldframeError, brief

_RARE_KEYS = 20
_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def holds_objects(column: pd.Series[Any]) -> bool:
    return column.dtype == object or getattr(column.dtype, "storage", None) == "python"


def holds_containers(column: pd.Series[Any]) -> bool:
    """Whether a column of objects starts with any that cannot be a key."""
    try:
        if pd.api.types.infer_dtype(column.to_numpy()[:1000]) != "string":
            to_encoded(column.iloc[:1000])
    except TypeError:
        return True
    return False


def to_polars(column: pd.Series[Any]) -> pl.Series:
    dtype, array = column.dtype, column.array
    if isinstance(dtype, np.dtype) and dtype.kind in "iubf":
        return pl.Series(column.to_numpy(np.float32 if dtype == np.float16 else None))
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        arrow = array.__arrow_array__()
        if str(arrow.type).startswith("decimal256"):
            # Polars has no such type, and panics.
            return to_polars(column.astype(object))
        return without_extension(pl.Series("", pl.from_arrow(arrow, rechunk=False)))
    if isinstance(dtype, pd.CategoricalDtype) or holds_objects(column):
        try:
            encoded = to_encoded(column)
        except TypeError:
            return _from_nested(column)
        return taken(encoded.values, encoded.codes)
    if isinstance(dtype, pd.PeriodDtype):
        return to_polars(column.dt.start_time)
    if dtype.kind in "mM":
        return _from_times(column)
    if isinstance(array, _MASKED):
        numbers = pl.Series(column.to_numpy(dtype=dtype.type, na_value=0))
        return numbers.set(pl.Series(column.isna().to_numpy()), None) if column.hasnans else numbers
    if isinstance(dtype, pd.SparseDtype):
        return to_polars(pd.Series(np.asarray(array)))
    return to_polars(column.astype(object))


def to_encoded(column: pd.Series[Any]) -> Encoded:
    """Encode categories or Python objects. Raises TypeError for objects that cannot be keys."""
    if isinstance(column.array, pd.Categorical):
        return with_missing(column.array.codes, categories_of(column.array))
    try:
        return _encode_shared(np.asarray(column.array, dtype=object))
    except UnicodeEncodeError as error:
        raise FoldframeError(
            f"Column {column.name!r} holds {brief(error.object)}, which is not valid Unicode. It "
            "was probably read with the wrong encoding."
        ) from None


def categories_of(array: pd.Categorical) -> pl.Series:
    categories = array.categories
    is_cut = isinstance(categories, pd.IntervalIndex)
    return to_polars(pd.Series(categories.astype(str) if is_cut else categories))


def _encode_shared(objects: Array) -> Encoded:
    if len(objects) < 4096 or mostly_distinct(_addresses(objects)):
        return _encode_objects(objects)
    # Readers and joins repeat the same objects, and addresses hash far faster than text does.
    shared = encode(pl.Series(_addresses(objects)))
    inner = _encode_objects(objects[representatives(shared.coded)])
    codes = gather(inner.codes.astype(code_type(len(inner.values))), shared.codes)
    return Encoded(codes, inner.values, inner.all_used)


def _addresses(objects: Array) -> Array:
    return np.frombuffer(np.ascontiguousarray(objects).data.toreadonly(), np.intp)


def _encode_objects(objects: Array) -> Encoded:
    if len(objects) > 100_000 and pd.api.types.infer_dtype(objects, skipna=False) == "string":
        return encode(pl.Series(objects.tolist(), dtype=pl.String))
    codes, values = pd.factorize(objects)
    return replace(with_missing(codes, _from_objects(values)), all_used=True)


def with_missing(codes: Array, values: pl.Series) -> Encoded:
    if len(codes) == 0 or codes.min() >= 0:
        return Encoded(codes, values)
    filled = codes.astype(code_type(len(values)))
    np.putmask(filled, codes < 0, len(values))
    return Encoded(filled, with_null(values))


def _from_objects(values: Array) -> pl.Series:
    """Distinct objects, none missing, in the one type that holds them all exactly."""
    kind = pd.api.types.infer_dtype(values)
    if kind in ("string", "empty"):
        return pl.Series(values.tolist(), dtype=pl.String)
    if kind in ("date", "time", "bytes") and len(set(map(type, values))) == 1:
        return pl.Series(values.tolist())
    typed = pd.Series(values, dtype=object).infer_objects()
    if kind in ("decimal", "mixed-integer-float", "integer") and typed.dtype.kind not in "iu":
        exact = kind != "integer" and np.abs(values).max() < 2**53
        typed = pd.Series(values, dtype=float if exact else object)
    is_foreign = typed.dtype.kind == "c" or isinstance(typed.dtype, pd.IntervalDtype)
    if not holds_objects(typed) and not is_foreign:
        return to_polars(typed)
    if any(isinstance(value, tuple | frozenset) for value in values):
        raise TypeError("nested values")
    texts = (
        v.decode(errors="backslashreplace") if isinstance(v, bytes) else str(v) for v in values
    )
    return pl.Series(list(texts), dtype=pl.String)


def fields_of(column: pd.Series[Any]) -> dict[str, pd.Series[Any]]:
    """Of Arrow structs, or of dicts. Dicts whose keys vary from row to row are maps."""
    if isinstance(column.dtype, pd.ArrowDtype):
        is_struct = str(column.dtype.pyarrow_dtype).startswith("struct")
        return dict(column.struct.explode().items()) if is_struct else {}
    if column.dtype != object:
        return {}
    is_known = column.notna().to_numpy()
    records = column[is_known].tolist()
    if set(map(type, records)) != {dict}:
        return {}
    keys = dict.fromkeys(chain.from_iterable(records))
    if set(map(type, keys)) != {str} or len(keys) > _RARE_KEYS + 2 * max(map(len, records)):
        return {}
    # As objects, whole numbers keep every digit beside a null.
    fields = pd.DataFrame(records, np.flatnonzero(is_known), list(keys), dtype=object)
    fields = fields.reindex(range(len(column))).set_axis(column.index)
    return {key: _narrowed(fields[key]) for key in keys}


def _narrowed(objects: pd.Series[Any]) -> pd.Series[Any]:
    is_whole = pd.api.types.infer_dtype(objects) in ("integer", "integer-na")
    return objects if is_whole and objects.hasnans else objects.infer_objects()


def _from_nested(column: pd.Series[Any]) -> pl.Series:
    """Lists and records as text, for comparing whole rows."""
    plain = (item.tolist() if isinstance(item, np.ndarray) else item for item in column)
    texts = pl.Series(list(map(repr, plain)), dtype=pl.String)
    return texts.set(pl.Series(column.isna().to_numpy()), None)


def _from_times(column: pd.Series[Any]) -> pl.Series:
    array: Any = column.array
    if array.unit == "s":
        array = array.as_unit("ms")
    ticks = pl.Series(array.asi8)
    if len(array) and array.asi8.min() == np.iinfo(np.int64).min:
        ticks = ticks.set(pl.Series(array.isna()), None)
    if column.dtype.kind == "m":
        return ticks.cast(pl.Duration(array.unit))
    return ticks.cast(pl.Datetime(array.unit, None if array.tz is None else "UTC"))


def from_labels(labels: Labels) -> Any:
    if labels.categories is None:
        return pd.arrays.IntegerArray(labels.codes.astype(np.int32), labels.codes < 0)
    return pd.Categorical.from_codes(labels.codes, dtype=_roles(labels.categories), validate=False)


@cache
def _roles(categories: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(categories))


def from_polars(series: pl.Series, zone: Any = None) -> Any:
    """An array that pandas can keep, and the user write to."""
    if series.has_nulls() and (series.dtype.is_integer() or series.dtype == pl.Boolean):
        array = pd.array(series.fill_null(strategy="zero").to_numpy())
        array[series.is_null().to_numpy()] = pd.NA
        return array
    if isinstance(series.dtype, pl.Datetime) and series.dtype.time_zone:
        instants = pd.DatetimeIndex(series.to_numpy()).tz_localize("UTC")
        return instants.tz_convert(zone or series.dtype.time_zone).array
    return series.to_numpy(writable=True)
