"""Which rows hold enough to be told apart, where others are nearly blank."""

from collections.abc import Hashable, Sequence

import narwhals as nw

from foldframe.audit.checks.duplicates.chance import expected_coincidences
from foldframe.audit.profile.column import ColumnProfile
from foldframe.audit.profile.table import TableProfile

_NEARLY_BLANK, _LEAST_FILLED, _PLAIN_VALUES = 1 / 3, 2, 30
_MOST_ZEROS = 0.9


def are_filled_in(
    profile: TableProfile, names: Sequence[Hashable], aliases: Sequence[str]
) -> nw.Expr | None:
    """The rows with a good part of a usual row's values, or any that could tell who it is.

    None where no row could be so blank.
    """
    profile.fetch(names)
    heads = [profile[name].head for name in names]
    least = _NEARLY_BLANK * sum(head.count() / max(1, len(head)) for head in heads)
    always = sum(not any(side.has_nulls() for side in profile[name].sides) for name in names)
    if least < _LEAST_FILLED or always >= least:
        return None
    weights = (1 if _has_few_values(profile[name]) else len(names) for name in names)
    filled = (
        (~nw.col(alias).is_null()).cast(nw.Int32) * weight
        for alias, weight in zip(aliases, weights, strict=True)
    )
    return nw.sum_horizontal(filled) >= float(least)


def are_active(
    profile: TableProfile, names: Sequence[Hashable], aliases: Sequence[str]
) -> nw.Expr | None:
    """The rows with any amount but zero. Customers who bought nothing are equal, but no copies.

    None where the other columns would tell such rows apart.
    """
    profile.fetch(names)
    amounts = {a: n for n, a in zip(names, aliases, strict=True) if _is_often_zero(profile[n])}
    others = [name for name in names if name not in amounts.values()]
    if not amounts or expected_coincidences(profile, others) < 1:
        return None
    return nw.any_horizontal((nw.col(alias) != 0 for alias in amounts), ignore_nulls=True)


def _is_often_zero(column: ColumnProfile) -> bool:
    """Yet not so often that real copies would all be among those rows."""
    if not column.head.dtype.is_numeric() or _has_few_values(column):
        return False
    return 0 < (column.head == 0).sum() <= _MOST_ZEROS * len(column.head)


def _has_few_values(column: ColumnProfile) -> bool:
    return not column.is_fingerprint and column.head.n_unique() <= _PLAIN_VALUES
