"""Decides whether a column is an assignment, and of which kind, from its name and values."""

from collections.abc import Hashable, Iterable

from foldframe.assignments.columns import TEST, TRAIN, VALID, SplitColumn
from foldframe.assignments.names import Name
from foldframe.assignments.reading import DistinctValues
from foldframe.assignments.roles import ROLE_WORDS, Meanings
from foldframe.backends.saved_text import NULL_WORDS, PADDING

_ROLE_OR_NULL = {*ROLE_WORDS, *NULL_WORDS}


def may_hold_roles(sample: Iterable[object]) -> bool:
    """Whether a few values of a column leave it open that all are role words."""
    return all(str(value).strip(PADDING).lower() in _ROLE_OR_NULL for value in sample)


def recognise(
    values: DistinctValues,
    name: Name | None,
    meanings: Meanings,
    draws: Hashable | None,
    vouched: bool,
) -> SplitColumn | None:
    """The assignment that a column is without being named, if any.

    A prefixed name, such as `skin_fold`, counts for little unless other columns have `vouched`.
    """
    is_sure = vouched or (name is not None and not name.prefix)
    if (
        name
        and (name.is_fold or name.stem == "inner")
        and values.are_whole_numbers
        and not meanings
    ):
        return values.as_folds(draws) if is_sure or values.are_consecutive else None
    roles, others = values.roles(meanings), values.others(meanings)
    has_two_sides = TRAIN in roles and not roles.isdisjoint((VALID, TEST))
    if name is None:
        return values.as_roles("holdout", {}, draws) if has_two_sides and not others else None
    if _are_folds_with_roles(values, name, meanings) and (
        is_sure or meanings or values.are_consecutive
    ):
        return values.as_mixed(meanings, draws)
    if name.is_holdout and name.stem == "split" and not roles and values.are_whole_numbers:
        is_fold = values.are_consecutive and not values.are_booleans
        return values.as_folds(draws) if is_fold else None
    if values.is_blank and not meanings:
        # Filtering rows can leave one column of a family blank, and that must not hide it.
        is_role = bool(name.numbers) and not name.is_fold and is_sure
    elif meanings or has_two_sides:
        is_role = True
    elif name.is_fold:
        is_role = False
    else:
        is_role = bool(roles) if is_sure else not others and (TRAIN in roles or name.stem == "set")
    return (
        values.as_roles("role" if name.numbers else "holdout", meanings, draws) if is_role else None
    )


def interpret(
    values: DistinctValues, name: Name | None, meanings: Meanings, draws: Hashable | None
) -> SplitColumn:
    """The assignment in a column that the user has named, whatever it holds."""
    if _are_folds_with_roles(values, name, meanings):
        return values.as_mixed(meanings, draws)
    are_sides = values.are_booleans and not (name and (name.is_fold or name.stem == "inner"))
    if meanings or values.is_blank or are_sides or values.roles(meanings):
        is_role = (values.is_blank and not meanings) or (name is not None and bool(name.numbers))
        return values.as_roles("role" if is_role else "holdout", meanings, draws)
    return values.as_folds(draws)


def _are_folds_with_roles(values: DistinctValues, name: Name | None, meanings: Meanings) -> bool:
    """Such as 0, 1, 2 and "test". A single number beside roles is more likely another role."""
    if (name and name.stem == "set") or not (meanings or values.roles(meanings)):
        return False
    others = values.others(meanings)
    enough = 1 if name and name.is_fold else 2
    return len(others) >= enough and all(label[-1].isdigit() for label in others)
