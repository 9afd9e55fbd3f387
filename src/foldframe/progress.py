"""The bar that long work shows."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from contextvars import ContextVar, Token
from typing import Any

lazy from tqdm import tqdm

_QUIET_SECONDS = 2
_IS_HIDDEN: ContextVar[bool] = ContextVar("bars are hidden", default=False)


def without_bars() -> Token[bool]:
    """For a caller that shows progress of its own, which a bar would garble."""
    return _IS_HIDDEN.set(True)


def progress_bar(
    total: int | None, unit: str, is_wanted: bool = True, title: str | None = None
) -> Any:
    # A notebook is no terminal, but draws the bar. In a log file it would be noise.
    is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    is_shown = is_wanted and is_watched and not _IS_HIDDEN.get()
    return tqdm(
        desc=title, total=total, unit=unit, delay=_QUIET_SECONDS, leave=False, disable=not is_shown
    )


def steps_of(items: Sequence[Any], unit: str, title: str, is_wanted: bool = True) -> Any:
    """A context that gives the items, and shows a bar once going through them has taken long."""
    if not is_wanted:
        return nullcontext(items)
    bar = progress_bar(len(items), unit, title=title)
    bar.iterable = items
    return bar
