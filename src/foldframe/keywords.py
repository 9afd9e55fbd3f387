"""Turns a wrong keyword into an error that gives the right one, from the call's own signature."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from foldframe.errors import FoldframeError, brief, listed, suggestion

# What other libraries call an argument, and our names for it, of which a call has at most one.
_OUR_NAMES = {
    "n_splits": ("k", "n", "outer", "sample"),
    "n_folds": ("k", "outer"),
    "k": ("n", "outer"),
    "n": ("k",),
    "random_state": ("seed",),
    "groups": ("group", "key"),
    "group": ("groups", "key"),
    "test_size": ("test", "horizon", "valid"),
    "test": ("valid",),
    "n_repeats": ("repeats",),
    "y": ("stratify", "target"),
    "target": ("stratify",),
    "X": ("features",),
    "max_train_size": ("history",),
    **dict.fromkeys(("end", "until", "t1"), ("label_end",)),
    "estimator": ("model",),
    "param_grid": ("grid",),
    "cv": ("folds",),
}


def with_hints[Class: type](cls: Class) -> Class:
    """A class whose public methods all explain a wrong keyword."""
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("_"):
            setattr(cls, name, _checked(method))
    return cls


def _checked(method: Callable[..., Any]) -> Callable[..., Any]:
    parameters = list(inspect.signature(method).parameters.values())[1:]
    names = [each.name for each in parameters if each.kind != each.VAR_POSITIONAL]
    known = frozenset(names)

    @wraps(method)
    def checked(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if not known.issuperset(keywords):
            wrong = next(name for name in keywords if name not in known)
            raise _unknown_error(method.__name__, wrong, keywords[wrong], names)
        return method(self, *arguments, **keywords)

    return checked


def _unknown_error(call: str, wrong: str, value: Any, names: Sequence[str]) -> FoldframeError:
    ours = next((name for name in _OUR_NAMES.get(wrong, ()) if name in names), None)
    hint = f" Its name here is {ours}=." if ours else suggestion(wrong, names)
    taken = listed(names, len(names)) if names else "no arguments"
    return FoldframeError(f"{call} does not take {wrong}={brief(value)}.{hint} It takes {taken}.")
