"""What foldframe raises and warns of, and the wording that its messages share."""

import importlib
import sys
import warnings
from collections.abc import Iterable
from contextvars import ContextVar, Token
from difflib import get_close_matches
from itertools import islice
from types import FrameType
from typing import Any


class FoldframeError(ValueError):
    """Bad input. The message gives the argument, the value found and the way out."""


class LimitError(FoldframeError):
    """The call is past one of the stated limits."""


class NeedsPositionsError(FoldframeError):
    """The call goes by row position, and the frame is in an engine whose rows have none."""


class NoRowsError(FoldframeError):
    """The frame is empty."""


class MissingExtraError(FoldframeError, ImportError):
    """The call needs an optional package that is not installed."""


class LeakageError(FoldframeError):
    """A check failed.

    Attributes:
        report: The `Report` with every finding.
    """

    def __init__(self, message: str, report: Any = None) -> None:
        super().__init__(message)
        self.report = report


class FoldframeWarning(UserWarning):
    """The result is sound, but probably not what was hoped for."""


class BalanceWarning(FoldframeWarning):
    """The data force a lopsided split."""


_IS_SILENT = ContextVar("is_silent", default=False)
_HIDES_VALUES = ContextVar("hides_values", default=False)


def silenced() -> Token[bool]:
    """Give none of our warnings on this thread. The warning filters are shared by all threads."""
    return _IS_SILENT.set(True)


def hiding_values(is_hiding: bool) -> Token[bool]:
    """Leave the table's values out of errors and warnings."""
    return _HIDES_VALUES.set(is_hiding)


def from_table(text: str) -> str:
    """Text for an error or a warning that may hold a value from the table."""
    return "[not shown]" if _HIDES_VALUES.get() else text


def warn(warning: FoldframeWarning) -> None:
    """Warn at the first line outside this package."""
    if _IS_SILENT.get():
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("foldframe."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def require_extra(module: str, extra: str, call: str) -> None:
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{call} needs {module}, which is not installed. "
            f"Install foldframe with its {extra!r} extra: foldframe[{extra}]."
        ) from error


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def brief(value: object, width: int = 60) -> str:
    text = repr(value)
    if "\n" in text:
        return f"<{type(value).__name__}>"
    return shortened(text, width)


def shortened(text: str, width: int = 24) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def listed(values: Iterable[object], most: int = 8) -> str:
    shown = [brief(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def suggestion(wanted: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    by_text = {str(name).strip().lower(): name for name in known}
    nearest = get_close_matches(str(wanted).strip().lower(), by_text, n=1)
    return f" Did you mean {by_text[nearest[0]]!r}?" if nearest else ""
