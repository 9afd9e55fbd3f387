"""The options that every scheme takes."""

from dataclasses import dataclass
from typing import Literal

from foldframe.assignments.catalog import Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import Columns

type Missing = Literal["error", "skip", "together", "separate"] | None


@dataclass(frozen=True)
class Options:
    """As the user gave them. Each scheme's docstring describes them, in the same words."""

    prefix: str | None
    overwrite: bool | list[str]
    within: Folds
    missing: Missing
    roles: Roles | None
    ignore: Columns
