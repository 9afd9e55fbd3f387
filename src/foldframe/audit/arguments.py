"""The arguments of `check` and `audit`, as a value that can be passed again."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from typing import Any, Literal

from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.roles import Roles
from foldframe.audit.calls import Call
from foldframe.backends.computed import Columns
from foldframe.keys.distances import Distances
from foldframe.keys.key import Keys
from foldframe.time.lengths import LengthLike

# A name, an expression or values, as the caller gave it. In a request, it is resolved to a name.
type Column = Any


@dataclass(frozen=True, eq=False)
class Arguments:
    """Each means what the method's argument of its name does."""

    method: Literal["check", "audit"] = "check"
    folds: Folds = None
    target: Column = None
    accept: Columns = None
    group: Keys = None
    against: Any = None
    stratify: Keys = None
    apart: Keys = None
    matched: Distances | None = None
    weight: Column = None
    train_only: Column = None
    time: Column = None
    gap: LengthLike | None = None
    label_end: Column = None
    embargo: LengthLike | None = None
    order: Literal["forward", "purged"] = "forward"
    by: Keys = None
    zone: str | None = None
    duplicates: bool | Columns | Keys = False
    drift: bool | Columns | Keys = False
    tolerance: float | None = None
    roles: Roles | None = None
    ignore: Columns = None
    within: Hashable = AUTO

    @property
    def changed(self) -> dict[str, Any]:
        """Those that differ from the method's defaults."""
        defaults = {field.name: field.default for field in fields(self)[1:]}
        if self.method == "audit":
            defaults |= {"duplicates": True, "drift": True}
        given = ((name, getattr(self, name), default) for name, default in defaults.items())
        return {
            name: value
            for name, value, default in given
            if not (value is default or (isinstance(value, str) and value == default))
        }

    def call(self, method: str | None = None) -> Call:
        """The call that checks again. Drift never fails, so it is left as the method has it."""
        options = {n: value for n, value in self.changed.items() if n not in ("folds", "drift")}
        return Call(method or self.method, [] if self.folds is None else [self.folds], options)
