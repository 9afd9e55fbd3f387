"""The options that every scheme takes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from foldframe.assignments.roles import Roles
from foldframe.errors import FoldframeError, brief, listed, suggestion


class Options(TypedDict, total=False):
    """The options that every scheme takes.

    Attributes:
        prefix: Put before the new columns' names: `"site"` gives `site_fold`.
        overwrite: Replace an assignment of the same name, and drop those made inside it. A list
            also drops the assignments that it names.
        within: An assignment to work inside. A cross-validation gives `inner_0`, `inner_1` …,
            one for each of its training sets. None uses every row, held out or not.
        missing: What to do with a missing group key or time, rather than raise an error:
            `"skip"` puts the row on no side; `"together"` makes such rows one group, and
            `"separate"` makes each a group of its own.
        roles: What the values of a colleague's hold-out column mean, as in
            `{True: "test", False: "train"}`.
        ignore: Columns that are not to be taken for assignments, whatever they hold.
    """

    prefix: str | None
    overwrite: bool | list[Hashable]
    within: Hashable | None
    missing: Literal["error", "skip", "together", "separate"] | None
    roles: Roles | None
    ignore: Hashable | Sequence[Hashable] | None


_INSTEAD = {
    "random_state": "seed",
    "n_splits": "k",
    "groups": "group",
    "test_size": "test",
    "n_repeats": "repeats",
    "y": "stratify",
    "max_train_size": "history",
}


def refuse_unknown(scheme: str, options: Mapping[str, Any]) -> None:
    known = list(Options.__annotations__)
    for name, value in options.items():
        if name not in known:
            hint = f" Its name here is {_INSTEAD[name]}=." if name in _INSTEAD else ""
            raise FoldframeError(
                f"{scheme} does not take {name}={brief(value)}.{hint or suggestion(name, known)} "
                f"Beside the arguments in its signature, it takes {listed(known)}."
            )
