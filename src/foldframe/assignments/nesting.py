"""Which outer split each inner column belongs to, and which rows are held out."""

from collections.abc import Sequence
from typing import Any

from foldframe.assignments.catalog import AUTO, Assignment, Catalog, columns_in
from foldframe.assignments.columns import Split, SplitColumn
from foldframe.assignments.names import Name
from foldframe.backends.labels import Condition


def enclosing(catalog: Catalog, within: Any) -> tuple[list[SplitColumn], list[Assignment]]:
    """The hold-outs and the cross-validations that `within=` puts a split inside."""
    if within is None:
        return [], []
    named = [] if within is AUTO else catalog.named("within", within)
    holdouts = [*catalog.holdouts(), *(a.columns[0] for a in named if a.is_holdout)]
    return list(dict.fromkeys(holdouts)), [a for a in named if not a.is_holdout]


def outer_of(catalog: Catalog, inner: Assignment) -> Assignment | None:
    """The one cross-validation that it fits inside; else that with its prefix, or the only one."""
    assert inner.parsed is not None
    found = catalog.cross_validations()
    if len(found) > 1 and len(fitting := [a for a in found if _fits(catalog, inner, a)]) == 1:
        return fitting[0]
    same = [a for a in found if a.parsed and a.parsed.prefix == inner.parsed.prefix]
    candidates = same or found
    if len(candidates) > 1:
        candidates = [a for a in candidates if a.n_splits == _outer_count(catalog, inner)]
    return candidates[0] if len(candidates) == 1 else None


def _fits(catalog: Catalog, inner: Assignment, outer: Assignment) -> bool:
    if outer.n_splits != _outer_count(catalog, inner):
        return False
    pairs = zip(inner.columns, outer_splits(catalog, inner, [outer]), strict=True)
    return not any(
        catalog.table.count([trespass(column, split) for column, split in pairs if split])
    )


def outer_splits(
    catalog: Catalog, inner: Assignment, outer: Sequence[Assignment]
) -> list[Split | None]:
    """For each inner column, its outer split; None where the frame has no rows of that fold."""
    splits: dict[int, Split] = dict(enumerate(s for a in outer for s in a.splits()))
    columns = columns_in(outer)
    made = _outer_count(catalog, inner)
    labels = [column.fold_labels for column in columns]
    if len(splits) < made and all(s is not None and s.dtype.is_integer() for s in labels):
        # Some folds were filtered away, as on an outer training frame, so go by their numbers.
        k = made // len(columns)
        splits = {
            index * k + label: split
            for index, (column, numbers) in enumerate(zip(columns, labels, strict=True))
            for label, split in zip(
                [] if numbers is None else numbers, column.splits(), strict=True
            )
        }
    return [splits.get(_number(column.name)) for column in inner.columns]


def trespass(column: SplitColumn, outer: Split) -> Condition:
    """Rows that an inner column uses although its outer split does not train on them."""
    return lambda read: column.is_placed(read) & ~outer.trains(read)


def dealt_though_held_out(column: SplitColumn, holdout: SplitColumn) -> Condition:
    return lambda read: column.is_placed(read) & holdout.is_held_out(read)


def _number(name: object) -> int:
    parsed = Name.parse(name)
    return parsed.numbers[0] if parsed and parsed.numbers else 0


def _outer_count(catalog: Catalog, inner: Assignment) -> int:
    family = catalog.members(inner.parsed.prefix, "inner") if inner.parsed else []
    return 1 + max(map(_number, family), default=0)
