"""The `foldframe` command."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from foldframe.errors import MissingExtraError, require_extra
lazy from foldframe.cli.commands import foldframe

FAILED, COULD_NOT_RUN = 1, 2


class CheckFailed(SystemExit):
    """The one way to exit with 1. Python and click also use that status for their own errors."""

    def __init__(self) -> None:
        super().__init__(FAILED)


def main() -> None:
    gc.freeze()
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _stop)
    try:
        _run()
    except SystemExit as stop:
        is_verdict = isinstance(stop, CheckFailed) or stop.code != FAILED
        _exit(stop.code if is_verdict else COULD_NOT_RUN)
    except BaseException as error:
        cause = error if isinstance(error, MissingExtraError) else repr(error)
        with suppress(OSError):
            print(f"Error: {cause}", file=sys.stderr)
        _exit(COULD_NOT_RUN)


def _run() -> None:
    for module in ("click", "rich"):
        require_extra(module, "cli", "The command")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A pattern must reach us whole, to be one table.
    foldframe(prog_name="foldframe", windows_expand_args=False)


def _stop(number: int, _frame: object) -> NoReturn:
    """Unwind, so that the temporary copies of the data are removed."""
    sys.exit(128 + number)


def _exit(status: str | int | None) -> NoReturn:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try again as it exits, and replace the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    # Else Python would search every library's objects for cycles on its way out.
    gc.freeze()
    sys.exit(status)
