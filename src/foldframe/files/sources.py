"""Which files an argument stands for, and which side of the split they hold."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from foldframe.assignments.columns import ROLES
from foldframe.assignments.roles import ROLE_WORDS
from foldframe.errors import FoldframeError, brief, listed
from foldframe.files.reader import FORMATS, suffix_of
from foldframe.files.table_formats import format_of, refuse_versions

type FileName = str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    """One table's files. `role` is None where they hold the whole split."""

    label: str
    role: str | None
    paths: Sequence[Path]
    kind: str


def find_sources(files: Sequence[FileName]) -> list[Source]:
    if not files:
        raise FoldframeError("Name one table with its split, or one file for each side.")
    named = [_role_and_name(file) for file in files]
    found = [(role, name, _paths(name)) for role, name in named]
    if len(found) == 1:
        return [_source(None, [found[0][1]], found[0][2])]
    sides: dict[str, tuple[list[str], list[Path]]] = {}
    for role, name, paths in found:
        names, files_of_side = sides.setdefault(role or _role_in(name), ([], []))
        names.append(name)
        files_of_side += paths
    if len(sides) == 1:
        raise FoldframeError(
            f"{listed(name for _, name in named)} all hold the {next(iter(sides))} side. "
            "Name the sides, as in train=a.csv test=b.csv."
        )
    return [_source(role, *side) for role, side in sides.items()]


def _role_and_name(file: FileName) -> tuple[str | None, str]:
    if not isinstance(file, str | os.PathLike):
        raise FoldframeError(f"{brief(file)} is not a file name. Give each as an argument.")
    name = os.fspath(file)
    word, _, rest = name.partition("=")
    if rest and word.lower() in ROLE_WORDS and not os.path.exists(name):
        return ROLES[ROLE_WORDS[word.lower()]], os.path.expanduser(rest)
    return None, os.path.expanduser(name)


def _paths(name: str) -> list[Path]:
    if "://" in name:
        raise FoldframeError(f"Cannot read {name}: only local files are read. Download it first.")
    if os.path.isfile(name):
        return [Path(name)]
    if os.path.isdir(name):
        if format_of(Path(name)) == "Delta":
            return [Path(name)]
        # Spark and its kin keep their own notes under names that start with a dot or underscore.
        paths = [
            path
            for path in Path(name).rglob("*")
            if FORMATS.get(suffix_of(path)) == "Parquet"
            and not any(part[0] in "._" for part in path.relative_to(name).parts)
        ]
        cause = "the folder has no Parquet files"
    else:
        paths, cause = [*map(Path, glob.glob(name, recursive=True))], "there is no such file"
    if paths := sorted(filter(Path.is_file, paths)):
        refuse_versions(name, [path for path in paths if FORMATS.get(suffix_of(path)) == "Parquet"])
        return paths
    raise FoldframeError(f"Cannot read {name}: {cause}.")


def _role_in(name: str) -> str:
    """By a word in the file's name, or else in its folder's."""
    for part in Path(name).parts[:-3:-1]:
        words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", part))
        roles = {ROLE_WORDS.get(word.removesuffix("set")) for word in words} - {None}
        if len(roles) == 1:
            return ROLES[roles.pop() or 0]
        if roles:
            break
    raise FoldframeError(
        f"Cannot tell from its name which side {name} is. Say so, as in train={name}. "
        "For one table in many Parquet files, name the folder or quote the pattern."
    )


def _source(role: str | None, names: Sequence[str], paths: Sequence[Path]) -> Source:
    label = f"{names[0]} and {len(names) - 1} more" if len(names) > 1 else names[0]
    kinds = {"Delta" if path.is_dir() else FORMATS.get(suffix_of(path)) for path in paths}
    if len(paths) > 1 and kinds != {"Parquet"}:
        whole = f"the {role} side" if role else "one table"
        raise FoldframeError(
            f"Cannot read {listed(map(str, paths), 3)} as {whole}: "
            "only Parquet may come in several files. Name each side, as in valid=a.csv test=b.csv."
        )
    if (kind := kinds.pop()) is None:
        raise FoldframeError(f"Cannot read {label}: its name must end in {', '.join(FORMATS)}.")
    return Source(label, role, paths, kind)
