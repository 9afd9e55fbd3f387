"""Validation of plain arguments: numbers, flags and choices."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from foldframe.errors import FoldframeError, brief, listed, suggestion
from foldframe.spelling import keyword


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool | np.timedelta64)


def is_number(value: Any) -> bool:
    """Whether `value` is a finite real number that fits the arrays we put it in."""
    if is_whole(value):
        return abs(int(value)) < 2**63
    return isinstance(value, Real) and not isinstance(value, Integral) and math.isfinite(value)


def whole(argument: str, value: Any, least: int, most: int | None = None) -> int:
    if not is_whole(value) or value < least or value > (2**63 if most is None else most):
        span = f"{least} or more" if most is None else f"from {least} to {most:,}"
        # As in `grouped("site", "ward")`, where the second name lands on `k`.
        is_a_name = argument == "k" and isinstance(value, str) and not value.isdigit()
        hint = (
            " Several columns go in one list, and a key goes by its keyword." if is_a_name else ""
        )
        raise FoldframeError(
            f"{keyword(argument, brief(value))} must be a whole number, {span}.{hint}"
        )
    return int(value)


def non_negative(argument: str, value: Any) -> float:
    if not is_number(value) or value < 0:
        raise FoldframeError(f"{keyword(argument, brief(value))} must be a number, 0 or more.")
    return float(value)


def flag(argument: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise FoldframeError(f"{keyword(argument, brief(value))} must be True or False.")
    return bool(value)


def choice[T](argument: str, value: T, allowed: Sequence[str]) -> T:
    if not isinstance(value, str) or value not in allowed:
        raise FoldframeError(
            f"{keyword(argument, brief(value))} must be one of {listed(allowed)}."
            f"{suggestion(value, allowed)}"
        )
    return value


def refuse(reason: str, **arguments: object) -> None:
    """Refuse any of these arguments that is set: nothing is silently ignored."""
    for argument, value in arguments.items():
        if value is not None:
            raise FoldframeError(f"{keyword(argument, brief(value))} cannot be used {reason}.")


def required(call: str, **arguments: object) -> None:
    for argument, value in arguments.items():
        if value is None:
            raise FoldframeError(
                f"{call} needs {keyword(argument)}, but it is None. Name a column."
            )


def given(local_names: Mapping[str, Any]) -> dict[str, Any]:
    """A method's arguments by name, from `locals()` on its first line."""
    return {name: value for name, value in local_names.items() if name != "self"}
