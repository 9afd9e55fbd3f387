"""What lets a report stand as evidence: what was asked, and of which data."""

import hashlib
from collections.abc import Hashable, Iterable
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from foldframe.assignments.catalog import columns_in
from foldframe.audit.calls import as_code
from foldframe.audit.checks.check import Outcome
from foldframe.audit.fixes.trying import MOST_TRIED_ROWS
from foldframe.audit.request import Request
from foldframe.backends.encoding import as_whole_numbers
from foldframe.keys.key import Key, KeyPart, columns_of
from foldframe.keys.reader import GroupReader


def provenance(request: Request, outcomes: Iterable[Outcome]) -> dict[str, Any]:
    names = [*columns_of(request.parted, request.classes), *request.counting.columns]
    names += [name for outcome in outcomes for name in outcome.columns]
    names += request.data_columns if request.is_audit else []
    checked = sorted((name for name in set(names) if not request.table.is_nested(name)), key=str)
    return {
        "version": version("foldframe"),
        "call": request.arguments.method,
        "arguments": {name: as_code(value) for name, value in request.arguments.changed.items()},
        "digest": _digest(request, checked),
    }


def _digest(request: Request, names: list[Hashable]) -> str | None:
    """SHA-256 of the rows that were checked, whatever their order, library or spelling."""
    if request.n_rows > MOST_TRIED_ROWS:
        return None
    table, columns = request.table, columns_in(request.assignments)
    rows = table.summarise([*names, *(column.name for column in columns)])
    digest, numbers = hashlib.sha256(), [pl.Series(rows.parts(column).codes) for column in columns]
    digest.update(repr([*map(str, [*(column.name for column in columns), *names])]).encode())
    for name in names:
        values = rows.series(name)
        if values.dtype.is_float() and as_whole_numbers(values) is None:
            # Adding zero gives -0.0 the bits of 0.0.
            numbers.append((values.cast(pl.Float64) + 0.0).fill_nan(None).fill_null(np.inf))
            continue
        reader = GroupReader(table, Key((KeyPart(name),)))
        groups = reader.groups(rows)
        digest.update(reader.texts(rows, groups).fill_null("").str.join("\x1e").item().encode())
        numbers.append(pl.Series(groups.codes))
    keys = {str(place): each for place, each in enumerate(numbers)}
    weights = np.ones(len(rows), np.int64) if rows.weights is None else rows.weights
    distinct = pl.DataFrame({**keys, "rows": weights}).group_by(*keys).sum().sort(*keys)
    for each in distinct:
        digest.update(each.to_numpy().astype("<f8").tobytes())
    return digest.hexdigest()
