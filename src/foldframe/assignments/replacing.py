"""Makes room for a new assignment: a name that is taken is an error, or is overwritten whole."""

from collections.abc import Hashable, Iterable, Sequence

from foldframe.assignments.catalog import Catalog
from foldframe.assignments.columns import TEST, VALID, SplitColumn
from foldframe.assignments.names import tidy
from foldframe.assignments.nesting import dealt_though_held_out, outer_of
from foldframe.backends.labels import Condition
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, listed

MOST_COLUMNS, MOST_CELLS = 10_000, 2_000_000_000


def taken_error(taken: Iterable[Hashable]) -> FoldframeError:
    return FoldframeError(
        f"The frame already has {listed(taken, 4)}. Pass overwrite=True to replace it, or "
        "prefix='…' to keep both."
    )


def same_names(table: Table, names: Iterable[str]) -> list[Hashable]:
    """The columns that these names would collide with."""
    if not table.ignores_case:
        return [name for name in names if table.is_column(name)]
    lowered = {name.lower() for name in names}
    return [name for name in table.names if str(name).lower() in lowered]


def in_the_way(catalog: Catalog, prefix: str, stem: str) -> list[Hashable]:
    """The columns of an assignment that already goes by this name."""
    if stem == "set":
        wanted = tidy(prefix + stem)
        names = [
            name
            for name in [*catalog.table.names, *catalog.table.levels]
            if tidy(str(name)) == wanted
        ]
    else:
        names = catalog.members(tidy(prefix), stem)
    return [name for name in names if name == prefix + "set" or catalog.found(name)]


def without_named(table: Table, names: list[str]) -> Table:
    """The table without these assignments and their draws, whatever they hold."""
    catalog = Catalog(table)
    columns = catalog.names_in("overwrite", names)
    table.refuse_fields(columns)
    return table.without(
        list(dict.fromkeys([*columns, *filter(None, map(catalog.draws_of, columns))]))
    )


def refuse_losing_holdouts(catalog: Catalog, replaced: list[Hashable]) -> None:
    for holdout in catalog.holdouts():
        if holdout.name in replaced:
            raise FoldframeError(
                f"The frame already has {holdout.name!r}, and it marks held-out rows, which would "
                "be lost with it. Pass prefix='…' to keep both, or rename it."
            )


def restated(table: Table, holdouts: Sequence[SplitColumn], taken: str) -> dict[str, SplitColumn]:
    """New names for the hold-outs that a later call, without `roles=`, would take for data."""
    try:
        plain = Catalog(table).readable_holdouts()
    except FoldframeError:
        # The later call will ask for roles= too.
        return {}
    names: dict[str, SplitColumn] = {}
    for holdout in holdouts:
        differences = table.count([_differs(holdout, other) for other in plain])
        if holdout.counts[[VALID, TEST]].any() and all(differences):
            name = "set"
            while name in (taken, *names) or table.is_readable(name) or same_names(table, [name]):
                name = f"{holdout.name}_{name}"
            names[name] = holdout
    return names


def _differs(one: SplitColumn, other: SplitColumn) -> Condition:
    return lambda read: read(one) != read(other)


def with_dependants(catalog: Catalog, replaced: list[Hashable]) -> list[Hashable]:
    """Those columns, the assignments made inside them, and the draws of all these."""
    gone = dict.fromkeys(replaced)
    holdouts = [column for column in catalog.holdouts() if column.name in gone]
    for assignment in catalog.all():
        first = assignment.columns[0]
        if first.name in gone:
            continue
        outer = outer_of(catalog, assignment) if assignment.is_inner else None
        inside = outer is not None and outer.columns[0].name in gone
        for holdout in holdouts:
            if assignment.is_holdout and not first.counts[first.nowhere]:
                continue
            inside |= not catalog.table.count([dealt_though_held_out(first, holdout)])[0]
        if inside:
            gone |= dict.fromkeys(column.name for column in assignment.columns)
    return [*gone, *filter(None, map(catalog.draws_of, gone))]
