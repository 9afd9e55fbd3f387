"""Writes reference.md, in the current folder, from the docstrings."""

import inspect
from annotationlib import Format
from collections import Counter
from functools import cached_property
from pathlib import Path

from griffe import Docstring

import foldframe as ff

METHODS = {
    "Schemes": "holdout kfold grouped stratified nested leave_one_out leave_p_out monte_carlo "
    "bootstrap rebalance crossed matched hashed expanding rolling blocked purged adopt",
    "Using a split": "side splits frames summary plot evaluate",
    "Checking a split": "check audit verify trace",
}
NAMES = {
    "Frames and files": "cv stack read",
    "Keys and lengths": "combined either bins exact extract tiles near similar linked distances "
    "steps rows",
    "Reports": "Report Finding Fix Impact Witness",
    "Scores and splitters": "Scores Splits Frames inner final_score",
    "Errors and warnings": "FoldframeError LeakageError LimitError MissingExtraError "
    "FoldframeWarning BalanceWarning",
    "Types, for annotations": "CV Key Distances Steps RowCount Inner",
}
OPENING = """# Reference

This page is written from the docstrings, so `help()` shows the same. The examples assume
`import polars as pl` and `import foldframe as ff`. Bad input raises `FoldframeError`."""


def parsed(thing):
    return Docstring(inspect.getdoc(thing) or "").parse("google", warnings=False)


def described(section):
    return [(entry.name, " ".join(entry.description.split())) for entry in section.value]


def arguments_of(thing):
    return [pair for s in parsed(thing) if s.kind.value == "parameters" for pair in described(s)]


CALLS = [getattr(ff.CV, name) for names in METHODS.values() for name in names.split()]
# An argument that many calls describe alike is described once.
SHARED = [pair for pair, n in Counter(p for c in CALLS for p in arguments_of(c)).items() if n > 9]


def table(heading, pairs):
    rows = (f"| `{name}` | {text.replace('|', '\\|')} |" for name, text in pairs)
    return "\n".join([f"| {heading} | means |", "|---|---|", *rows])


def signature(name, function):
    whole = inspect.signature(function, annotation_format=Format.STRING)
    bare = [p.replace(annotation=p.empty) for p in whole.parameters.values()]
    shown = whole.replace(
        parameters=[p for p in bare if p.name != "self"], return_annotation=whole.empty
    )
    return f"`{name}{shown}`"


def body(thing):
    for section in parsed(thing):
        match section.kind.value:
            case "text":
                yield section.value
            case "parameters":
                if own := [pair for pair in described(section) if pair not in SHARED]:
                    yield table("argument", own)
            case "attributes":
                yield table("attribute", described(section))
            case "returns":
                text = " ".join(" ".join(each.description for each in section.value).split())
                yield f"It returns {text[0].lower()}{text[1:]}"
            case "examples":
                yield "\n".join(["```pycon", *(text for _, text in section.value), "```"])


def members(kind):
    for name, member in vars(kind).items():
        if name.startswith("_") or not (member := getattr(kind, name)).__doc__:
            continue
        if isinstance(member, property | cached_property):
            yield f"**`{name}`**: {inspect.getdoc(member)}"
        elif inspect.isroutine(member):
            yield from (f"**{signature(name, member)}**", *body(member))


def paragraphs():
    yield OPENING
    yield "## Shared arguments"
    yield "These mean the same in every call that takes them, so they are not described again."
    yield table("argument", SHARED)
    for title, names in METHODS.items():
        yield f"## {title}"
        for name in names.split():
            call = getattr(ff.CV, name)
            yield from (f"### `{name}`", signature(f"df.cv.{name}", call), *body(call))
    for title, names in NAMES.items():
        yield f"## {title}"
        for name in names.split():
            thing = getattr(ff, name)
            if inspect.isfunction(thing):
                yield from (f"### `ff.{name}`", signature(f"ff.{name}", thing), *body(thing))
            else:
                yield from (f"### `{name}`", *body(thing))
                yield from (
                    members(thing) if name in ("Report", "Scores", "Splits", "Impact") else ()
                )


Path("reference.md").write_text("\n\n".join(paragraphs()) + "\n", encoding="utf-8")
