"""`foldframe audit` and `foldframe check`: read the files, call the library, print its report."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from foldframe.accessor import cv
from foldframe.audit.report.report import outline_of
from foldframe.cli import COULD_NOT_RUN, CheckFailed
from foldframe.cli.options import READING, as_arguments, shared_options
from foldframe.cli.outputs import refuse_overwriting
from foldframe.cli.shell import Shell, coloured
from foldframe.display import text
from foldframe.errors import FoldframeError, FoldframeWarning, from_table, hiding_values, shortened
from foldframe.files.read import read
from foldframe.progress import without_bars
from foldframe.spelling import spelt_by

_EXIT = "Exit status: 0 passed, 1 failed, 2 could not run."


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, epilog=_EXIT)
@click.version_option(package_name="foldframe", message="foldframe %(version)s")
def foldframe() -> None:
    """Find the leaks in a split of a table.

    \b
    foldframe audit train.csv test.csv --target label
    foldframe check folds.parquet --group patient --time day
    """


@foldframe.command(epilog=_EXIT)
@click.option("--target", metavar="COLUMN", help="What a model will predict.")
@click.option("--accept", metavar="COLUMN", multiple=True, help="Its suspects are only notes.")
@shared_options(is_audit=True)
def audit(**flags: Any) -> None:
    """Look for leaks, with nothing named.

    Give one table that holds its split, or one file for each side: CSV, TSV, JSON Lines, Excel,
    Parquet or Delta.

    \b
    foldframe audit train.csv test.csv --target label
    foldframe audit train=2023.xlsx test=2024.xlsx --html report.html
    """
    flags["accept"] = list(flags["accept"]) or None
    _run("audit", **flags)


@foldframe.command(epilog=_EXIT)
@shared_options(is_audit=False)
def check(**flags: Any) -> None:
    """Verify what you name.

    Give one table that holds its split, or one file for each side: CSV, TSV, JSON Lines, Excel,
    Parquet or Delta.

    \b
    foldframe check train.csv test.csv --group patient --duplicates
    foldframe check 'folds/*.parquet' --time day --gap 7d --strict
    """
    _run("check", **flags)


def _run(
    call: str,
    files: Sequence[str],
    html: Path | None,
    json: Path | None,
    examples: bool,
    strict: bool,
    **flags: Any,
) -> None:
    reading = {name: value for name in READING if (value := flags.pop(name)) is not None}
    outputs = {kind: path for kind, path in (("html", html), ("json", json)) if path}
    shell = Shell(files, reading)
    with spelt_by(shell), hiding_values(not examples), _plain_messages(files):
        with _progress() as show, without_bars():
            refuse_overwriting(files, outputs)
            show("Reading")
            frame = read(*files, **reading)
            show("Checking")
            report = getattr(cv(frame), call)(**as_arguments(flags))
            show("Trying remedies")
            printed = text.report(outline_of(report, examples, shell), coloured)
            for kind, path in outputs.items():
                show("Writing the report")
                path.write_text(getattr(report, f"to_{kind}")(examples=examples), encoding="utf-8")
        # A reader that has seen enough, as `head` has, does not change the verdict.
        with suppress(BrokenPipeError):
            click.echo(printed)
    if not report.ok or (strict and any(each.status == "warn" for each in report.findings)):
        raise CheckFailed


@contextmanager
def _plain_messages(files: Sequence[str]) -> Iterator[None]:
    """Nothing but a failed check may exit with 1, as an error or an interruption would."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", FoldframeWarning)
        try:
            yield
        except BaseException as error:
            # DuckDB answers a signal with an error of its own.
            for cause in (error, error.__cause__, error.__context__):
                if isinstance(cause, SystemExit):
                    raise cause from None
            message = str(error)
            if not isinstance(error, FoldframeError):
                told = message if isinstance(error, OSError) else from_table(message)
                message = shortened(f"{type(error).__name__}: {told}".splitlines()[0], 300)
            if not any(file.rpartition("=")[2] in message for file in files):
                message = f"{', '.join(files[:3])}: {message}"
            click.echo(f"Error: {message}", err=True)
            sys.exit(COULD_NOT_RUN)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        with suppress(OSError):
            click.echo(f"Warning: {message}", err=True)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    console = Console(stderr=True)
    columns = (SpinnerColumn(), "{task.description}", TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("")
        yield lambda step: bar.update(task, description=step)
