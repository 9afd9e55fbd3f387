"""Finds the assignments on a frame, by their names and values."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from foldframe.errors import FoldframeError, brief, listed, suggestion
from foldframe.frames.columns import Column, Kind, Split
from foldframe.frames.key_text import PADDING
from foldframe.frames.reading import Roles, Values, parse_roles
from foldframe.frames.table import Table

_NAME = re.compile(r"(.*_|)(set|split|fold|inner)((?:_\d+){0,2})", re.DOTALL)
_DEPTHS = {"set": (0,), "split": (0, 1), "fold": (0, 1), "inner": (1, 2)}


class Auto:
    """The default of `within=`, where None has a meaning of its own."""

    def __repr__(self) -> str:
        return "auto"


AUTO = Auto()
Folds = Hashable | Sequence[Hashable] | None


@dataclass(frozen=True)
class Name:
    """A column name of ours, taken apart: `site_inner_2_0` is `site_`, `inner` and (2, 0)."""

    prefix: str
    stem: str
    numbers: tuple[int, ...]

    @classmethod
    def parse(cls, name: object) -> Name | None:
        match = _NAME.fullmatch(tidy(name)) if isinstance(name, str) else None
        if match is None:
            return None
        numbers = tuple(map(int, match[3].split("_")[1:]))
        return cls(match[1], match[2], numbers) if len(numbers) in _DEPTHS[match[2]] else None

    @property
    def is_holdout(self) -> bool:
        return self.stem in ("set", "split") and not self.numbers

    @property
    def family(self) -> tuple[str, str, bool]:
        return self.prefix, self.stem, self.is_holdout


def tidy(name: str) -> str:
    return name.strip(PADDING).lower()


@dataclass(frozen=True)
class Assignment:
    """One column, or a family of them."""

    name: str
    columns: tuple[Column, ...]
    parsed: Name | None = None

    @property
    def is_holdout(self) -> bool:
        return self.columns[0].kind == "holdout"

    @property
    def is_inner(self) -> bool:
        return self.parsed is not None and self.parsed.stem == "inner"

    @property
    def n_splits(self) -> int:
        return sum(len(column.validating) for column in self.columns)

    def splits(self) -> list[Split]:
        return [split for column in self.columns for split in column.splits()]


def columns_in(assignments: Iterable[Assignment]) -> list[Column]:
    return [column for assignment in assignments for column in assignment.columns]


class Catalog:
    """A frame's assignments. A column's values are read only when they matter, and once."""

    def __init__(self, table: Table, roles: Roles | None = None) -> None:
        self.table = table
        self._roles = parse_roles(roles)
        self._parsed = {name: parsed for name in table.names if (parsed := Name.parse(name))}
        self._found: dict[Hashable, Column | None] = {}

    def holdouts(self) -> list[Column]:
        names = [name for name, parsed in self._parsed.items() if parsed.is_holdout]
        return [column for name in names if (column := self.found(name))]

    def all(self) -> list[Assignment]:
        return self._families(self._parsed)

    def cross_validations(self) -> list[Assignment]:
        outer = (name for name, parsed in self._parsed.items() if parsed.stem != "inner")
        return self._families(name for name in outer if not self._parsed[name].is_holdout)

    def _families(self, candidates: Iterable[Hashable]) -> list[Assignment]:
        families: dict[Hashable, list[Hashable]] = {}
        for name in filter(self.found, candidates):
            parsed = self._parsed[name]
            families.setdefault(name if parsed.is_holdout else parsed.family, []).append(name)
        return [self._family(names) for names in families.values()]

    def members(self, prefix: str, stem: str, numbers: tuple[int, ...] = ()) -> list[Hashable]:
        """Columns whose names put them in a family, whatever they hold. Hold-outs are in none."""
        return [
            name
            for name, parsed in self._parsed.items()
            if parsed.family == (prefix, stem, False) and parsed.numbers[: len(numbers)] == numbers
        ]

    def named(self, argument: str, given: Any) -> list[Assignment]:
        return [self._named(argument, name) for name in self.table.each(argument, given)]

    def _named(self, argument: str, name: Any) -> Assignment:
        if self.table.is_readable(name):
            column = self._read(self.table.require(argument, name))
            if column.kind == "fold" and self._roles:
                values = Values.of(self.table, name)
                if values.labels.cast(pl.String).is_in(list(self._roles)).all():
                    column = values.as_roles("holdout", self._roles, column.draws)
            return Assignment(str(name), (column,), Name.parse(name))
        match = _NAME.fullmatch(tidy(name).removesuffix("_*")) if isinstance(name, str) else None
        if match:
            numbers = tuple(map(int, match[3].split("_")[1:]))
            if members := self.members(match[1], match[2], numbers):
                return self._family(members, name)
        if isinstance(name, str):
            pattern = re.compile(re.escape(name) + r"_(\d+)")
            numbered = {
                int(found[1]): column
                for column in self.table.names
                if isinstance(column, str) and (found := pattern.fullmatch(column))
            }
            if numbered:
                return Assignment(name, tuple(self._read(numbered[n]) for n in sorted(numbered)))
        known = [assignment.name for assignment in self.all()]
        raise FoldframeError(
            f"{argument}={brief(name)} is not an assignment or a column."
            f"{suggestion(name, [*known, *self.table.names])} "
            f"The assignments on this frame are: {listed(known) or 'none'}."
        )

    def _family(self, names: Iterable[Hashable], name: str | None = None) -> Assignment:
        ordered = sorted(names, key=lambda member: self._parsed[member].numbers)
        parsed = self._parsed[ordered[0]]
        if name is None:
            name = str(ordered[0])
            if parsed.numbers:
                name = re.sub(r"(_\d+)+$", "", name.strip(PADDING))
                # A colleague's `split` hold-out may stand beside our `split_0`, `split_1` …
                name += "_*" * (self.table.is_column(name) and name not in ordered)
        return Assignment(name, tuple(map(self._read, ordered)), parsed)

    def found(self, name: Hashable) -> Column | None:
        """The column, if its name and values make it an assignment without being named."""
        if name not in self._found:
            self._found[name] = self._discover(name) if name in self._parsed else None
        return self._found[name]

    def _discover(self, name: Hashable) -> Column | None:
        parsed = self._parsed[name]
        self.table.require("The assignment", name)
        if self.table.is_nested(name):
            return None
        values = Values.of(self.table, name)
        if parsed.stem in ("fold", "inner") and values.are_whole_numbers:
            return values.as_folds(self.draws_of(name))
        # Filtering rows can leave one column of a family blank, and that must not hide it.
        if parsed.stem != "fold" and (
            values.has_roles(self._roles) or (values.is_blank and parsed.numbers)
        ):
            kind: Kind = "holdout" if parsed.is_holdout else "role"
            return values.as_roles(kind, self._roles, self.draws_of(name))
        return None

    def _read(self, name: Hashable) -> Column:
        """A column that the user has named, and so is an assignment whatever it holds."""
        column = self.found(name)
        if column is not None:
            return column
        values, parsed = Values.of(self.table, name), self._parsed.get(name)
        is_boolean = (
            values.labels.dtype == pl.String and values.labels.is_in(["true", "false"]).any()
        )
        if values.has_roles(self._roles) or values.is_blank or is_boolean:
            is_role = values.is_blank or (parsed is not None and not parsed.is_holdout)
            return values.as_roles(
                "role" if is_role else "holdout", self._roles, self.draws_of(name)
            )
        return values.as_folds(self.draws_of(name))

    def draws_of(self, name: Hashable) -> str | None:
        draws = f"{name}_draws"
        return draws if self.table.is_column(draws) else None

    def own_names(self, others: Iterable[Column]) -> set[Hashable]:
        """The columns that are not data: every assignment's, these others, and their draws."""
        columns = [*columns_in(self.all()), *others]
        return {name for column in columns for name in column.names}

    def every(self, folds: Folds) -> list[Assignment]:
        """What `folds=` means to a call that looks at any number of assignments."""
        assignments = self.all() if folds is None else self.named("folds", folds)
        if not assignments:
            raise self._none_error()
        return assignments

    def choose(self, folds: Folds) -> list[Assignment]:
        """What `folds=` means to a call that uses one assignment."""
        if folds is not None:
            return self.named("folds", folds)
        found = self.cross_validations() or self.all()
        outer = [assignment for assignment in found if not assignment.is_inner] or found
        if len(outer) > 1:
            names = [assignment.name for assignment in outer]
            raise FoldframeError(
                f"The frame has several assignments: {listed(names)}. "
                f"Say which, as in folds={names[0]!r}."
            )
        if not outer:
            raise self._none_error()
        return outer

    def _none_error(self) -> FoldframeError:
        lookalikes = ""
        if self._parsed:
            lookalikes = (
                f" The values of {listed(self._parsed)} are neither role words nor fold numbers; "
                "roles= can say what they mean."
            )
        return FoldframeError(
            f"The frame has no assignment.{lookalikes} Make one, as in df.cv.kfold(), or name "
            "the column that holds the split, as in folds='partition'."
        )
