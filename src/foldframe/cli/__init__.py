"""The `foldframe` command."""

from __future__ import annotations

import io
import sys

from foldframe.errors import MissingExtraError, require_extra

COULD_NOT_RUN = 2


def main() -> None:
    try:
        for module in ("click", "rich"):
            require_extra(module, "cli", "The command")
    except MissingExtraError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(COULD_NOT_RUN)
    from foldframe.cli.commands import foldframe

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    foldframe(prog_name="foldframe")
