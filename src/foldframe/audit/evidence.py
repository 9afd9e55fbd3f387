"""What lets a report stand as evidence: what was asked, of which data, and a look at the sides."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterator
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from foldframe.assignments.catalog import columns_in
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.sides import Sides
from foldframe.audit.calls import as_code
from foldframe.audit.class_mix import ClassMix
from foldframe.audit.remedies import MOST_TRIED_ROWS, check_call
from foldframe.audit.request import Request
from foldframe.backends.encoding import as_whole_numbers
from foldframe.describe.summary import time_spans
from foldframe.errors import FoldframeError
from foldframe.keys.key import Key, KeyPart, columns_of
from foldframe.keys.reader import GroupReader

_MOST_SIDES, _MOST_CLASSES = 6, 6


def provenance(request: Request) -> dict[str, Any]:
    call = check_call(request.given)
    drift = (
        {"drift": request.given["drift"]} if request.given["drift"] is not request.is_audit else {}
    )
    arguments = {"folds": request.given["folds"], **call.options, **drift}
    return {
        "version": version("foldframe"),
        "call": call.method,
        "arguments": {
            name: as_code(value) for name, value in arguments.items() if value is not None
        },
        "digest": _digest(request),
    }


def _checked_columns(request: Request) -> list[Hashable]:
    rule = request.rule
    names = [
        *columns_of(request.groups, request.classes),
        *request.duplicates.names,
        *request.drift.names,
        *request.counting.columns,
    ]
    names += [*rule.times, *(rule.by.columns if rule.by else [])] if rule else []
    names += request.apart.rule.columns if request.apart else []
    names += request.data_columns if request.is_audit else []
    return sorted((n for n in set(names) if not request.table.is_nested(n)), key=str)


def _digest(request: Request) -> str | None:
    """SHA-256 of the rows that were checked, whatever their order, library or spelling."""
    if request.n_rows > MOST_TRIED_ROWS:
        return None
    table, names, columns = (
        request.table,
        _checked_columns(request),
        columns_in(request.assignments),
    )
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


def charts(request: Request) -> list[dict[str, Any]]:
    """Bars for each side of the first split: `spans` run from `start` to `end`, from 0 to 1."""
    if not request.comparable:
        return []
    column, found = request.comparable[0].columns[0], []
    times = (
        [request.rule.time]
        if request.rule
        else [t.name for t in request.suspects.times[:1]]
        if request.is_audit
        else []
    )
    with suppress(FoldframeError):
        found += [_class_shares(request, column, key) for key in request.classes[:1]]
        found += [_time_spans(request, column, time) for time in times]
    return [chart for chart in found if chart["bars"]]


def _shown_sides(sides: Sides) -> Iterator[int]:
    yield from np.flatnonzero(sides.parts >= 0)[:_MOST_SIDES].tolist()


def _class_shares(request: Request, column: SplitColumn, key: Key) -> dict[str, Any]:
    mix = ClassMix.of(request.table, column, key, counting=request.counting)
    common = np.sort(np.argsort(-mix.classes.totals, kind="stable")[:_MOST_CLASSES])
    legend = [mix.classes.name(code) for code in common] + ["other"] * (
        len(common) < mix.classes.size
    )
    bars = []
    for side in _shown_sides(mix.sides):
        ends = np.append(mix.found[side, common].cumsum() / (mix.found[side].sum() or 1), 1)[
            : len(legend)
        ].round(4)
        spans = [[float(start), float(end)] for start, end in zip([0, *ends], ends, strict=False)]
        bars.append({"side": mix.sides.name(side), "spans": spans})
    return {"title": f"Class shares of {key!r}", "legend": legend, "ends": [], "bars": bars}


def _time_spans(request: Request, column: SplitColumn, time: Hashable) -> dict[str, Any]:
    sides = Sides.of(column)
    clock, first, last = time_spans(request.table, sides, time)
    known = [side for side in _shown_sides(sides) if first[side] is not None]
    low, high = min((first[s] for s in known), default=0), max((last[s] for s in known), default=0)
    bars = [
        {
            "side": sides.name(side),
            "spans": [[round((end[side] - low) / ((high - low) or 1), 4) for end in (first, last)]],
        }
        for side in known
    ]
    return {
        "title": f"Span of {time!r}",
        "legend": [],
        "ends": [clock.show(low), clock.show(high)],
        "bars": bars,
    }
