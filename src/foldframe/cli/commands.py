"""`foldframe audit` and `foldframe check`: read the files, call the library, print its report."""

import shlex
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from foldframe.accessor import cv
from foldframe.audit.report.evidence import Evidence
from foldframe.audit.report.report import outline_of, with_evidence
from foldframe.cli import COULD_NOT_RUN, CheckFailed
from foldframe.cli.fingerprints import fingerprints
from foldframe.cli.options import READING, as_arguments, shared_options
from foldframe.cli.outputs import refuse_overwriting
from foldframe.cli.shell import Shell, coloured
from foldframe.display import text
from foldframe.errors import FoldframeError, FoldframeWarning, from_table, hiding_values, shortened
from foldframe.files.loading import load
from foldframe.files.options import Options
from foldframe.files.sources import find_sources, kinds_in
from foldframe.progress import without_bars
from foldframe.spelling import spelt_by
lazy from foldframe.cli.offending_rows import write_rows

_EXIT = "Exit status: 0 passed, 1 failed, 2 could not run."
_TYPED = "foldframe.typed"


class _Commands(click.Group):
    """Keeps the words as they were typed, for the report."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = list(args)
        return super().parse_args(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]}, epilog=_EXIT)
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

    Give one table that holds its split, or the files of each side: CSV, TSV, JSON Lines, Excel,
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

    Give one table that holds its split, or the files of each side: CSV, TSV, JSON Lines, Excel,
    Parquet or Delta.

    \b
    foldframe check train.csv test.csv --group patient --duplicates
    foldframe check 'folds/*.parquet' --time day --gap 7d --strict
    """
    _run("check", **flags)


def _run(
    call: str,
    files: Sequence[str],
    against: Sequence[str],
    examples: bool,
    strict: bool,
    **flags: Any,
) -> None:
    reading = {name: value for name in READING if (value := flags.pop(name)) is not None}
    outputs = {kind: path for kind in ("html", "json", "rows") if (path := flags.pop(kind))}
    shell = Shell(files, reading, against)
    with spelt_by(shell), hiding_values(not examples), _plain_messages([*files, *against]):
        if "rows" in outputs and not examples:
            raise FoldframeError("--rows writes the table's values, which --no-examples forbids.")
        with _progress() as show, without_bars():
            options = Options(**reading)
            releases = [find_sources(own, options) for own in (files, against) if own]
            sources = [source for release in releases for source in release]
            options.refuse_unused(kinds_in(sources))
            refuse_overwriting(sources, outputs)
            show("Reading")
            loaded, *earlier = (load(release, options) for release in releases)
            show("Checking")
            given = as_arguments(flags) | {"against": earlier[0].frame if earlier else None}
            report = getattr(cv(loaded.frame), call)(**given)
            show("Trying remedies")
            command = shlex.join(["foldframe", *click.get_current_context().meta[_TYPED]])
            evidence = Evidence(command, list(fingerprints(sources)), loaded.cite)
            cited = with_evidence(report, evidence, is_filed=bool(outputs.keys() - {"rows"}))
            printed = text.report(outline_of(cited, examples, shell), coloured)
            for kind, path in outputs.items():
                show("Writing")
                if kind == "rows":
                    write_rows(path, report, loaded, options.memory)
                else:
                    path.write_text(getattr(cited, f"to_{kind}")(examples=examples), "utf-8")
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
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    columns = (SpinnerColumn(), "{task.description}", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda step: bar.update(task, description=step)
