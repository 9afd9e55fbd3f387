"""`against=`: earlier releases of the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from foldframe.assignments.catalog import Catalog
from foldframe.assignments.roles import Roles
from foldframe.backends.dispatch import open_table
from foldframe.errors import FoldframeError
from foldframe.keys.key import Key
from foldframe.keys.matching import refuse_unfindable
from foldframe.spelling import keyword


@dataclass(frozen=True, eq=False)
class Earlier:
    """A catalog for each release."""

    catalogs: Sequence[Catalog]

    @classmethod
    def of(cls, given: Any, keys: Sequence[Key], roles: Roles | None) -> Earlier | None:
        if given is None or isinstance(given, Earlier):
            return given
        if not keys:
            raise FoldframeError(
                f"{keyword('against')} needs {keyword('group')}, to know a row again in the "
                "earlier release. For single rows, give their ID column as the group."
            )
        refuse_unfindable("against", keys)
        frames = given if isinstance(given, list | tuple) and given else [given]
        tables = [open_table(frame, "against=") for frame in frames]
        for table in tables:
            table.detach()
        return cls([Catalog(table, roles) for table in tables])

    def __repr__(self) -> str:
        """What stands for it in a call that is shown."""
        return "earlier"
