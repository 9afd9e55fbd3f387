"""The command's flags. Each is named after the argument that it becomes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from foldframe.assignments.catalog import AUTO
from foldframe.errors import FoldframeError
from foldframe.files.options import KINDS, Options
from foldframe.keys.key import Key, combined, either, exact
from foldframe.keys.nearness import METRICS, near, similar
from foldframe.time.lengths import steps

READING = tuple(field.name for field in fields(Options))
_LIKENESS = ("threshold", "metric", "ngram")
_NEARNESS = ("similar", "near", "lon", "lat", "distance")
_Decorator = Callable[[Any], Any]


def _length(_context: object, _option: object, text: str | None) -> Any:
    if text and text.removesuffix("steps").isdecimal() and text.endswith("steps"):
        return steps(int(text.removesuffix("steps")))
    for number in (int, float):
        with suppress(TypeError, ValueError):
            return number(text)  # type: ignore[arg-type]
    return text


def _roles(_context: object, _option: object, pairs: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write VALUE=ROLE, as in 1=test.")
    return {value: role for value, _, role in (pair.rpartition("=") for pair in pairs)} or None


def _key(text: str) -> Any:
    kind, _, rest = text.partition(":")
    if kind in ("either", "pair", "combined") and "," in rest:
        names = rest.split(",")
        return either(*names) if kind == "either" else combined(*names, ordered=kind != "pair")
    return exact(rest) if kind == "exact" and rest else text


def _columns(flag: str, text: str) -> _Decorator:
    def listed(_context: object, _option: object, names: tuple[str, ...]) -> Any:
        keys = list(map(_key, names))
        return keys[0] if len(keys) == 1 else keys or None

    return click.option(
        flag, metavar="COLUMN", multiple=True, callback=listed, help=f"{text} Repeatable."
    )


def _report(flag: str, text: str) -> _Decorator:
    return click.option(flag, type=click.Path(dir_okay=False, path_type=Path), help=text)


def shared_options(is_audit: bool) -> _Decorator:
    column: dict[str, Any] = {"metavar": "COLUMN"}
    length: dict[str, Any] = {"metavar": "LENGTH", "callback": _length}
    switch: dict[str, Any] = {"default": is_audit, "show_default": True}
    options: list[_Decorator] = [
        click.argument("files", metavar="FILE...", nargs=-1, required=True),
        _columns(
            "--group",
            "No key may be on two sides. Also exact:COLUMN, combined:A,B, either:A,B and pair:A,B.",
        ),
        click.option(
            "--against",
            metavar="FILE",
            multiple=True,
            help="A file of the last release, whose held-out keys may not train. Repeatable.",
        ),
        _columns("--stratify", "Every side must have its share of every class."),
        click.option(
            "--similar", **column, help="No text or vector may be like one on another side."
        ),
        click.option("--threshold", type=float, help="How similar; for text, 0.7 by default."),
        click.option("--metric", type=click.Choice(METRICS), help="By default, jaccard, for text."),
        click.option("--ngram", type=int, help="The characters in an n-gram; 5 by default."),
        click.option("--lon", **column, help="With --lat, no point may be near another side."),
        click.option("--lat", **column, help="The latitude, in degrees."),
        click.option(
            "--near", **column, multiple=True, help="The same for an axis of a plane. Repeatable."
        ),
        click.option("--distance", **length, help="How near, such as 10km, or 250 on a plane."),
        click.option("--weight", **column, help="Class shares are sums of this column."),
        click.option("--train-only", **column, help="Rows where this is true may not validate."),
        click.option("--time", **column, help="Each side must end before the next begins."),
        click.option("--gap", **length, help="It must end this much before, such as 7d or 3steps."),
        click.option("--label-end", **column, help="When a row's label is known."),
        click.option(
            "--order",
            type=click.Choice(["forward", "purged"]),
            default="forward",
            help="purged allows later training rows that do not overlap.",
        ),
        click.option("--embargo", **length, help="With purged, the wait after validation."),
        _columns("--by", "Judge the order in each series apart."),
        click.option("--zone", help="The time zone whose days count. By default, UTC."),
        click.option("--duplicates/--no-duplicates", **switch, help="Look for copied rows."),
        _columns("--duplicates-on", "Compare rows on these columns."),
        click.option("--drift/--no-drift", **switch, help="Warn of columns that differ."),
        _columns("--drift-on", "Look for drift in these columns."),
        click.option("--tolerance", type=float, help="How far a class may be off, such as 0.1."),
        _columns("--folds", "The split, if it is not found by itself."),
        click.option(
            "--roles",
            metavar="VALUE=ROLE",
            multiple=True,
            callback=_roles,
            help="What a value of the split means, such as 1=test. Repeatable.",
        ),
        click.option("--within", **column, help="The outer split of the inner ones."),
        _columns("--ignore", "Leave this column out."),
        click.option("--format", type=click.Choice(list(KINDS)), help="Whatever the extension."),
        click.option("--header/--no-header", default=None, help="Whether line 1 has the names."),
        click.option(
            "--names",
            metavar="A,B,C",
            callback=lambda _context, _option, text: text if text is None else text.split(","),
            help="The columns of files without a header.",
        ),
        click.option("--separator", help="What is between CSV fields; ' ' is any run of spaces."),
        click.option("--quote", help="What encloses CSV fields, or '' if nothing does."),
        click.option("--encoding", help="That of text files, such as cp1252. By default, UTF-8."),
        click.option("--sheet", help="The sheet of a workbook that has several."),
        click.option("--memory", metavar="SIZE", help="Past this, work on disk. By default, 1GB."),
        _report("--html", "Write the report as one page."),
        _report("--json", "Write the report as JSON."),
        _report("--rows", "Write every offending row, with its file and line, as CSV or Parquet."),
        click.option(
            "--examples/--no-examples",
            default=True,
            help="Whether the report and any message may hold values from the table.",
        ),
        click.option("--strict", is_flag=True, help="Fail on warnings and suspects too."),
    ]

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _apart(flags: dict[str, Any]) -> Key | None:
    likeness = {name: flags[name] for name in _LIKENESS if flags[name] is not None}
    column, axes, lon, lat, distance = (flags[name] for name in _NEARNESS)
    is_place = bool(axes or lon or lat)
    if column and not is_place and distance is None:
        return similar(column, **likeness)
    if (axes or (lon and lat)) and distance is not None and not (column or likeness):
        return near(*axes, lon=lon, lat=lat, distance=distance)
    if column or likeness or is_place or distance is not None:
        raise FoldframeError(
            "Give --similar, with any of --threshold, --metric and --ngram; or give --distance, "
            "with --lon and --lat or with --near."
        )
    return None


def as_arguments(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that are left, as the arguments of `check` or `audit`."""
    asked = {
        name: value
        for name, value in flags.items()
        if not name.endswith("_on") and name not in (*_LIKENESS, *_NEARNESS)
    }
    chosen = {name: flags[f"{name}_on"] or flags[name] for name in ("duplicates", "drift")}
    return asked | chosen | {"within": flags["within"] or AUTO, "apart": _apart(flags)}
