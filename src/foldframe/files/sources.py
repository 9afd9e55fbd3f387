"""Which files an argument stands for, and which side of the split they hold."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from foldframe.assignments.columns import ROLES
from foldframe.assignments.roles import ROLE_WORDS
from foldframe.errors import FoldframeError, brief, listed
from foldframe.files.options import KINDS, Options
from foldframe.files.table_formats import format_of, refuse_versions
from foldframe.spelling import keyword
lazy from foldframe.files.partitions import partitions_of

type FileName = str | os.PathLike[str]
_TYPED = ("Parquet", "Delta")


@dataclass(frozen=True)
class File:
    """A file, or a Delta table's folder. `partitions` are the columns in its folders' names."""

    path: Path
    kind: str
    partitions: dict[str, str | None]


@dataclass(frozen=True)
class Source:
    """A table's files, and the `names` that led to them. With no `role`, it holds the split."""

    names: Sequence[str]
    role: str | None
    files: Sequence[File]

    @property
    def label(self) -> str:
        first, *others = self.names
        return f"{first} and {len(others)} more" if others else first

    @property
    def is_typed(self) -> bool:
        return self.files[0].kind in _TYPED


def find_sources(files: Sequence[FileName], options: Options) -> list[Source]:
    if not files:
        raise FoldframeError("Name one table with its split, or one file for each side.")
    named = [_role_and_name(file) for file in files]
    found = [(role, name, _files(name, options)) for role, name in named]
    if len(found) == 1:
        return [_source(None, [found[0][1]], found[0][2])]
    sides: dict[str, tuple[list[str], list[File]]] = {}
    for role, name, own in found:
        names, files_of_side = sides.setdefault(role or _role_in(name), ([], []))
        names.append(name)
        files_of_side += own
    if len(sides) == 1:
        raise FoldframeError(
            f"{listed(name for _, name in named)} all hold the {next(iter(sides))} side. "
            "Name the sides, as in train=a.csv test=b.csv."
        )
    return [_source(role, *side) for role, side in sides.items()]


def kinds_in(sources: Iterable[Source]) -> set[str]:
    return {file.kind for source in sources for file in source.files}


def _role_and_name(file: FileName) -> tuple[str | None, str]:
    if not isinstance(file, str | os.PathLike):
        raise FoldframeError(f"{brief(file)} is not a file name. Give each as an argument.")
    name = os.fspath(file)
    word, _, rest = name.partition("=")
    if rest and word.lower() in ROLE_WORDS and not os.path.exists(name):
        return ROLES[ROLE_WORDS[word.lower()]], os.path.expanduser(rest)
    return None, os.path.expanduser(name)


def _files(name: str, options: Options) -> list[File]:
    if "://" in name:
        raise FoldframeError(f"Cannot read {name}: only local files are read. Download it first.")
    root, cause = Path(name), "there is no such file"
    if os.path.isfile(name):
        return [File(root, _kind_of(root, options), {})]
    if os.path.isdir(name):
        if format_of(root) == "Delta":
            return [File(root, "Delta", {})]
        # Spark and its kin keep their own notes under names that start with a dot or underscore.
        paths = [
            path
            for path in root.rglob("*")
            if (options.format or KINDS.get(options.format_of(path)) == "Parquet")
            and not any(p[0] in "._" and "=" not in p for p in path.relative_to(root).parts)
        ]
        cause = f"the folder has no Parquet files. For others, pass {keyword('format', "'csv'")}"
    else:
        paths = [*map(Path, glob.glob(name, recursive=True))]
        root = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), root.parts))
    if not (paths := sorted(filter(Path.is_file, paths))):
        raise FoldframeError(f"Cannot read {name}: {cause}.")
    files = [File(path, _kind_of(path, options), partitions_of(path, root)) for path in paths]
    refuse_versions(name, [file.path for file in files if file.kind == "Parquet"])
    return files


def _kind_of(path: Path, options: Options) -> str:
    if (kind := KINDS.get(options.format_of(path))) is None:
        raise FoldframeError(
            f"Cannot read {path}: its name does not tell its format. Pass "
            f"{keyword('format', "'csv'")}, or one of {', '.join(list(KINDS)[1:])}."
        )
    return kind


def _role_in(name: str) -> str:
    """By a word in the file's name, or else in its folder's."""
    for part in Path(name).parts[:-3:-1]:
        words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", part))
        stems = (re.sub(r"^data(set)?|(data)?(set)?$", "", word) for word in words)
        roles = {ROLE_WORDS.get(stem) for stem in stems} - {None}
        if len(roles) == 1:
            return ROLES[roles.pop() or 0]
        if roles:
            break
    raise FoldframeError(
        f"Cannot tell from its name which side {name} is. Say so, as in train={name}. "
        "For one table in many files, name the folder or quote the pattern."
    )


def _source(role: str | None, names: Sequence[str], files: Sequence[File]) -> Source:
    """A file that two names lead to is read once."""
    source = Source(names, role, list({file.path.resolve(): file for file in files}.values()))
    kinds = kinds_in([source])
    if len(source.files) > 1 and kinds != {"Parquet"} and not kinds.isdisjoint(_TYPED):
        whole = f"the {role} side" if role else "one table"
        raise FoldframeError(
            f"Cannot join {listed((str(file.path) for file in files), 3)} as {whole}: Parquet "
            "files join only each other, and a Delta table nothing."
        )
    return source
