"""A call as a value, which can be both run and shown."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldframe.backends.encoding import NANOSECONDS


@dataclass(frozen=True)
class Call:
    """A method of `.cv`; or if it `is_direct`, of a report or a table. None is no option."""

    method: str
    arguments: Sequence[Any] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    is_direct: bool = False

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if value is not None}

    def run(self, owner: Any) -> Any:
        return getattr(owner, self.method)(*self.arguments, **self.given)

    def __str__(self) -> str:
        options = (f"{name}={as_code(value)}" for name, value in self.given.items())
        return f"{self.method}({', '.join([*map(as_code, self.arguments), *options])})"


def chained(calls: Sequence[Call], has_accessor: bool = True) -> str:
    """The calls as one expression on `df`."""
    code = "df"
    for call in calls:
        owner = code if call.is_direct else f"{code}.cv" if has_accessor else f"ff.cv({code})"
        code = f"{owner}.{call}"
    return code


def as_code(value: Any) -> str:
    """A value as a user would type it, with nothing imported but `ff`."""
    if isinstance(value, list | pd.Index):
        return f"[{', '.join(map(as_code, value))}]"
    if isinstance(value, dt.timedelta | np.timedelta64):
        length = pd.Timedelta(value)
        ticks = int(length.asm8.view(np.int64)) * NANOSECONDS[length.unit]
        unit = next(unit for unit, size in NANOSECONDS.items() if ticks % size == 0)
        return repr(f"{ticks // NANOSECONDS[unit]}{unit}")
    return repr(value.item() if isinstance(value, np.generic) else value)
