"""Tells `measure_impact` which of the sample's rows a leak ties together."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import polars as pl

from foldframe.arrays import Coded
from foldframe.audit.finding import Impact
from foldframe.audit.impact import measure_impact, scaled
from foldframe.audit.request import Request
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, resolve_keys
from foldframe.keys.nearness import Near, Nearness, Neighbourhood
from foldframe.planning.nearness.points import tree_of
from foldframe.planning.randomness import Stream

_REGIONS = 40
type Measured = Impact | str | None


def of_units(
    request: Request,
    leak: Hashable,
    units: Callable[[], Coded | None],
    touched: float,
    keys: Sequence[Hashable] = (),
) -> Measured:
    """None without a target, and for a split that is only being tried. The `keys` are no features.

    A `leak` is measured once, and scaled to each assignment by the share of rows that it touches.
    """
    if request.target is None or request.origin:
        return None

    def measure() -> Impact | str:
        if (codes := units()) is None:
            return "its columns are not among those that were sampled"
        left_out = {*keys, *(name for each in request.detected.target_leaks for name in each.names)}
        return measure_impact(request.profile, request.target, codes, left_out)

    whole = request.profile.once(("impact", leak), measure)
    return whole if isinstance(whole, str) else scaled(whole, touched)


def of_key(request: Request, key: Key, touched: float) -> Measured:
    sources = [] if key.is_by_nearness else key.columns
    return of_units(request, key, lambda: _units_of(request, key), touched, sources)


def of_copies(request: Request, names: Sequence[Hashable], touched: float) -> Measured:
    return of_units(request, tuple(names), lambda: _equal_rows(request, names), touched)


def of_nearness(request: Request, near: Neighbourhood, touched: float) -> Measured:
    if isinstance(near.rule, Near):
        return of_units(request, near.rule, lambda: _regions(request, near.rule), touched)
    return of_units(request, near.rule, lambda: _near_copies(request, near), touched)


def _units_of(request: Request, key: Key) -> Coded | None:
    table, positions = request.profile.at_hand, request.profile.sample.positions
    assert isinstance(table, MemoryTable)
    groups = read_groups(RowSummary(table), resolve_keys(table, "group", [key])[0])
    return Coded(groups.codes[positions], groups.size - groups.has_missing)


def _equal_rows(request: Request, names: Sequence[Hashable]) -> Coded | None:
    variables = request.profile.sample.variables
    if not (own := [variables[name].codes for name in names if name in variables]):
        return None
    if len(own) == 1:
        return own[0]
    hashes = pl.DataFrame({str(place): each.codes for place, each in enumerate(own)}).hash_rows()
    _, firsts, codes = np.unique(hashes.to_numpy(), return_index=True, return_inverse=True)
    # By their first rows, since the hashes differ between versions of Polars.
    return Coded(firsts[codes], len(codes))


def _near_copies(request: Request, near: Neighbourhood) -> Coded | None:
    sample, table, names = request.profile.sample, request.profile.at_hand, near.rule.columns
    if names and sample.share < 1 and table is request.table:
        (name,) = names
        if name not in sample.variables or not isinstance(name, str):
            return None
        table = open_memory_table(sample.variables[name].values.to_frame(name))
        near = near.rule.bound(table)
    labels = near.values(table)
    labels = (labels if names else labels.gather(np.asarray(sample.positions))).rank("dense")
    return Coded(labels.fill_null(len(labels) + 1).to_numpy().astype(np.int64) - 1, len(labels))


def _regions(request: Request, rule: Nearness) -> Coded | None:
    """Near rows chain across a map, so it is cut into the cells around some of them."""
    variables = request.profile.sample.variables
    if not set(rule.columns) <= variables.keys():
        return None
    axes = [variables[name].values.cast(pl.Float64, strict=False) for name in rule.columns]
    points = np.column_stack(axes)
    is_known = np.isfinite(points).all(axis=1)
    places = np.unique(points[is_known], axis=0)
    seeds = places[Stream(0, "regions").permutation(len(places))[:_REGIONS]]
    codes = np.full(len(points), len(seeds))
    codes[is_known] = tree_of(seeds).query(points[is_known])[1]
    return Coded(codes, len(seeds))
