"""Reads multilabel tags: a list column, its text from a file, or several columns of two classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
lazy from scipy.sparse import csc_array, csr_array, hstack

from foldframe.arrays import Array, count, ranges
from foldframe.backends.lists import Lists
from foldframe.backends.table import ITEM_MARK

_QUOTED = "'[^']*'|\"[^\"]*\""
_SAVED_LIST = rf"^\s*[\[{{(]\s*(({_QUOTED})[\s,]*)*[\]}})]\s*$"
_BITS = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}


def as_lists(values: pl.Series) -> pl.Series | None:
    """Distinct texts as lists of tags, if that is what they are."""
    if values.dtype != pl.String or not len(first := values.drop_nulls().head(1)):
        return None
    if first[0].startswith(ITEM_MARK):
        return values.str.strip_prefix(ITEM_MARK).str.split(ITEM_MARK)
    if first[0].lstrip()[:1] in "[{(" and values.str.contains(_SAVED_LIST).all():
        return values.str.extract_all(_QUOTED).list.eval(pl.element().str.slice(1).str.head(-1))
    return None


def tag_matrix(lists: pl.Series, is_used: Array) -> tuple[Any, list[str | None]]:
    """Lists × tags, and the tags in order. None, the last, is the tag of a null list."""
    flat = Lists.of_series("", lists)
    owners, texts = flat.owners(), flat.values
    is_kept = (texts != "").to_numpy() & is_used[owners]
    lengths = flat.lengths[is_used & ~flat.is_null]
    if len(lengths) and 1 < lengths.min() == lengths.max() and texts.is_in(list(_BITS)).all():
        # Indicator vectors: a tag is a place in them.
        is_kept &= texts.is_in([text for text, is_set in _BITS.items() if is_set]).to_numpy()
        places = ranges(0 * flat.lengths, flat.lengths)
        texts = pl.Series(places).cast(pl.String)
    texts, nulls = texts.filter(is_kept), np.flatnonzero(flat.is_null & is_used)
    names: list[str | None] = texts.unique().sort().to_list()
    codes = np.append(
        texts.rank("dense").to_numpy().astype(np.int64) - 1, [len(names)] * len(nulls)
    )
    names += [None] if len(nulls) else []
    cells = np.append(owners[is_kept], nulls), codes.astype(np.int64)
    matrix = csr_array((np.ones(len(codes), bool), cells), (len(lists), len(names)))
    return matrix.astype(np.int8), names


def _rarest_first(members: Any) -> Any:
    order = np.argsort(count(members.indices, members.shape[1]), kind="stable")
    places = np.argsort(order).astype(members.indices.dtype)
    ordered = csr_array((members.data, places[members.indices], members.indptr), members.shape)
    ordered.sort_indices()
    return ordered


def as_members(keys: Sequence[Any]) -> Any:
    """Rows × labels for several keys. A key's commonest class follows from the others."""
    rows = [
        np.flatnonzero(key.codes == code)
        for key in keys
        if key.tags is None
        for code in np.argsort(key.totals, kind="stable")[:-1].tolist()
    ]
    ends, listed = np.cumsum([0, *map(len, rows)]), np.concatenate([np.zeros(0, np.intp), *rows])
    plain = csc_array(
        (np.ones(len(listed), np.int8), listed, ends), (len(keys[0].codes), len(rows))
    )
    tagged = [key.tags for key in keys if key.tags is not None]
    return _rarest_first(hstack([plain, *tagged], format="csr") if tagged else plain.tocsr())
