"""Finds the assignments on a frame, by their names and values."""

import re
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from foldframe.arrays import Array
from foldframe.assignments.columns import TRAIN, Split, SplitColumn
from foldframe.assignments.names import Name
from foldframe.assignments.reading import DistinctValues, totals_by_part
from foldframe.assignments.recognition import interpret, may_hold_roles, recognise
from foldframe.assignments.roles import Meanings, Roles, parse_roles
from foldframe.assignments.unclear import likely_holdout, may_be_unclear
from foldframe.backends.labels import Condition
from foldframe.backends.saved_text import PADDING
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, brief, listed, suggestion
from foldframe.spelling import keyword


class Auto:
    """The default of `within=`, where None has a meaning of its own."""

    def __repr__(self) -> str:
        return "auto"


AUTO = Auto()
# More columns could have too many combinations of values.
_MOST_TOGETHER = 8
type Folds = Hashable | Sequence[Hashable] | None


@dataclass(frozen=True)
class Assignment:
    """One column, or a family of them."""

    name: str
    columns: tuple[SplitColumn, ...]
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


def with_holdouts(assignments: Iterable[Assignment]) -> list[Assignment]:
    """Where a column mixes folds with a test set, its hold-out comes first, as one more."""
    listing = []
    for assignment in assignments:
        mixed = (column.holdout for column in assignment.columns if column.holdout)
        listing += [*(Assignment(f"{c.name} (held out)", (c,)) for c in mixed), assignment]
    return listing


def columns_in(assignments: Iterable[Assignment]) -> list[SplitColumn]:
    return [column for assignment in assignments for column in assignment.columns]


def _trains_on(held_out: SplitColumn, other: SplitColumn) -> Condition:
    return lambda read: held_out.is_held_out(read) & (read(other) == TRAIN)


class Catalog:
    """A frame's assignments. A column's values are read only when they matter, and once."""

    def __init__(
        self, table: Table, roles: Roles | None = None, ignore: Any = None, named: Any = None
    ) -> None:
        """`named` lists the values of `folds=` and `within=`, to which `roles` may apply."""
        self.table = table
        self.ignored = set(table.require_all("ignore", ignore, may_be_empty=True))
        self._given = [given for given in named or () if given is not None and given is not AUTO]
        self._roles = parse_roles(roles)
        self._open = [name for name in [*table.names, *table.levels] if name not in self.ignored]
        self._parsed = {name: parsed for name in self._open if (parsed := Name.parse(name))}
        self._values: dict[Hashable, DistinctValues] = {}
        self._found: dict[Hashable, SplitColumn | None] = {}
        self._interpreted: dict[Hashable, SplitColumn] = {}
        self._kin: dict[Hashable, tuple[SplitColumn, Array]] = {}

    @classmethod
    def open(cls, table: Table, roles: Roles | None, ignore: Any, *named: Any) -> Catalog:
        """The catalog for a user's call, whose `roles` must find a use."""
        catalog = cls(table, roles, ignore, named)
        if catalog._roles and not catalog._meanings:
            for given in catalog._given:
                catalog.names_in("folds", given)
            raise FoldframeError(
                f"{keyword('roles', brief(roles))} matches no value in any assignment column. "
                f"Name the column that it is for, with {keyword('folds')} or {keyword('within')}, "
                f"or leave {keyword('roles')} out."
            )
        return catalog

    def tally(self, keys: Iterable[Sequence[Hashable]], most: int | None = None) -> None:
        """Have an engine count each key by the assignments, so that reading those needs no scan."""
        if self.table.to_memory is None:
            return
        names = [name for name in self._likely if not self.table.is_nested(name)]
        names += [given for given in self._given if self.table.is_column(given)]
        names = [name for name in self.table.unique_names() if name in names]
        together = [names] if len(names) <= _MOST_TOGETHER else [[name] for name in names]
        self.table.tally(([*key, *own] for key in keys for own in together), most)

    def values(self, name: Hashable) -> DistinctValues:
        if name not in self._values:
            self._values[name] = DistinctValues.of(
                self.table, self.table.require("The assignment", name)
            )
        return self._values[name]

    @cached_property
    def _meanings(self) -> dict[Hashable, Meanings]:
        """What `roles=` says of each column that it is for.

        Its words count wherever they occur. Its numbers and its null could also be taken for
        folds, so they count only in the columns that they suit best.
        """
        if not self._roles:
            return {}
        named = {name for given in self._given for name in self.names_in("folds", given)}
        suits, meanings = {}, dict[Hashable, Meanings]()
        for name in dict.fromkeys([*self._parsed, *named, *self._unclear]):
            parsed = Name.parse(name)
            is_fold = parsed is not None and (parsed.is_fold or parsed.stem == "inner")
            if self.table.is_nested(name):
                continue
            values = self.values(name)
            own = values.own_meanings(self._roles, as_booleans=not is_fold)
            if name not in named and parsed and parsed.numbers and not parsed.is_fold:
                is_for_it = not (is_fold and values.are_whole_numbers)
                own = {word: part for word, part in own.items() if word and is_for_it}
            if own:
                meanings[name] = own
                suits[name] = (not values.others(own), not is_fold, name in named)
        return {
            name: own
            for name, own in meanings.items()
            if suits[name] == max(suits.values())
            or (suits[name][1] and name in self._parsed)
            or all(word and not word[-1].isdigit() for word in own)
        }

    def needs_roles(self, without: Container[Hashable]) -> bool:
        """Whether `roles=` is for any column but these."""
        return any(name not in without for name in self._meanings)

    @cached_property
    def _likely(self) -> set[Hashable]:
        """The columns that are named like assignments, or whose first values look like roles."""
        return {
            *self._parsed,
            *(n for n, sample in self._samples.items() if may_hold_roles(sample)),
        }

    @cached_property
    def _candidates(self) -> list[Hashable]:
        return [name for name in self._open if name in self._likely or name in self._unclear]

    @cached_property
    def _samples(self) -> Mapping[Hashable, Sequence[object]]:
        return self.table.sample_texts([name for name in self._open if name not in self._parsed])

    @cached_property
    def _unclear(self) -> dict[Hashable, SplitColumn]:
        """The columns that are probably hold-outs, but that cannot be read without `roles=`."""
        repeated = set(self.table.names).difference(self.table.unique_names())
        likely = (
            (name, likely_holdout(self.values(name)))
            for name in self._open
            if name not in self._parsed and name not in repeated
            if may_be_unclear(name, self._samples.get(name, ())) and not self.table.is_nested(name)
        )
        return {name: column for name, column in likely if column}

    def _refuse_unclear(self) -> None:
        """One whose test rows another hold-out keeps from training can be left as data."""
        for name, likely in self._unclear.items():
            if name not in self._meanings and all(
                self.table.count([_trains_on(likely, known) for known in self.readable_holdouts()])
            ):
                raise self.values(name).unknown_roles_error({})

    def holdouts(self) -> list[SplitColumn]:
        """Every hold-out that is found, and any that is mixed into folds that the call names."""
        self._refuse_unclear()
        return self.readable_holdouts()

    def readable_holdouts(self) -> list[SplitColumn]:
        def may_hold_out(name: Hashable) -> bool:
            parsed = self._parsed.get(name)
            if parsed is None or parsed.is_holdout:
                return True
            return parsed.is_fold and (name in self._meanings or self.table.holds_text(name))

        found = (self.found(name) for name in self._candidates if may_hold_out(name))
        holdouts = [c if c.kind == "holdout" else c.holdout for c in found if c]
        holdouts += [column.holdout for column in self._interpreted.values()]
        return [holdout for holdout in holdouts if holdout]

    def all(self) -> list[Assignment]:
        self._refuse_unclear()
        return self._families(self._candidates)

    def cross_validations(self) -> list[Assignment]:
        outer = self._families(n for n, parsed in self._parsed.items() if parsed.stem != "inner")
        return [assignment for assignment in outer if not assignment.is_holdout]

    def _families(self, candidates: Iterable[Hashable]) -> list[Assignment]:
        families: dict[Hashable, list[Hashable]] = {}
        for name in candidates:
            if column := self.found(name):
                family = name if column.kind == "holdout" else self._parsed[name].family
                families.setdefault(family, []).append(name)
        return [self._family(names) for names in families.values()]

    def members(self, prefix: str, stem: str, numbers: tuple[int, ...] = ()) -> list[Hashable]:
        """Columns whose names put them in a family, whatever they hold. Hold-outs are in none."""
        return [
            name
            for name, parsed in self._parsed.items()
            if parsed.family == (prefix, stem, False) and parsed.numbers[: len(numbers)] == numbers
        ]

    def named(self, argument: str, given: Any) -> list[Assignment]:
        assignments = {}
        for name in self.table.each(argument, given):
            columns = tuple(map(self._read, self._columns_of(argument, name)))
            assignments[columns] = Assignment(str(name), columns, Name.parse(columns[0].name))
        return list(assignments.values())

    def names_in(self, argument: str, given: Any) -> list[Hashable]:
        """The columns that `named` would read."""
        each = self.table.each(argument, given)
        return [column for name in each for column in self._columns_of(argument, name)]

    def _columns_of(self, argument: str, name: Any) -> list[Hashable]:
        """The one column of this name, or the members of the family."""
        if self.table.is_readable(name):
            return [self.table.require(argument, name)]
        if isinstance(name, str):
            family = Name.parse_family(name.removesuffix("_*"))
            if family and (members := self.members(family.prefix, family.stem, family.numbers)):
                return sorted(members, key=lambda member: self._parsed[member].numbers)
            pattern = re.compile(re.escape(name) + r"_(\d+)")
            numbered = {
                int(found[1]): column
                for column in self.table.names
                if isinstance(column, str) and (found := pattern.fullmatch(column))
            }
            if numbered:
                return [numbered[number] for number in sorted(numbered)]
        known = [assignment.name for assignment in Catalog(self.table)._listing()]
        raise FoldframeError(
            f"{keyword(argument, brief(name))} is not an assignment or a column."
            f"{suggestion(name, [*known, *self.table.names])} "
            f"The assignments on this frame are: {listed(known) or 'none'}."
        )

    def _listing(self) -> list[Assignment]:
        """For a message, which must not give way to an error about some other column."""
        try:
            return self.all()
        except FoldframeError:
            return []

    def _family(self, names: list[Hashable]) -> Assignment:
        parsed = self._parsed.get(names[0])
        if parsed is None or (len(names) == 1 and not parsed.numbers):
            return Assignment(str(names[0]), (self._read(names[0]),), parsed)
        ordered = sorted(names, key=lambda member: self._parsed[member].numbers)
        name = re.sub(r"(_\d+)+$", "", str(ordered[0]).strip(PADDING))
        # A colleague's `split` hold-out may stand beside our `split_0`, `split_1` …
        if self.table.is_column(name) and name not in ordered:
            name += "_*"
        return Assignment(name, tuple(map(self._read, ordered)), self._parsed[ordered[0]])

    def found(self, name: Hashable) -> SplitColumn | None:
        """The column, if its name and values make it an assignment without being named."""
        if name not in self._found:
            is_candidate = name in self._parsed or name in self._candidates
            self._found[name] = self._discover(name) if is_candidate else None
        return self._found[name]

    def _discover(self, name: Hashable) -> SplitColumn | None:
        parsed = self._parsed.get(name)
        if self.table.is_nested(self.table.require("The assignment", name)):
            return None
        meanings = self._meanings.get(name, {})
        if meanings and parsed is None:
            return interpret(self.values(name), None, meanings, self.draws_of(name))
        if (
            parsed
            and parsed.numbers
            and not meanings
            and (column := self._like_its_kin(name, parsed))
        ):
            return column
        column = recognise(self.values(name), parsed, meanings, self.draws_of(name), vouched=False)
        if parsed and column and column.kind == "role" and not meanings:
            self._kin[parsed.family] = column, self.values(name).counts > 0
        if column is None and parsed and parsed.prefix in self._vouched_prefixes:
            return recognise(self.values(name), parsed, meanings, self.draws_of(name), vouched=True)
        return column

    def _like_its_kin(self, name: Hashable, parsed: Name) -> SplitColumn | None:
        """A family's columns mostly hold the same few words, which need be read only once."""
        if parsed.family not in self._kin:
            return None
        (kin, is_used), rows = self._kin[parsed.family], self.table.summarise([name])
        encoded = rows.encode(name)
        if encoded.values is not kin.stored and not encoded.values.equals(kin.stored):
            return None
        counts = rows.count(encoded.coded)
        if ((counts > 0) != is_used).any():
            return None
        parts = kin.parts_of_stored
        totals = totals_by_part(parts, counts, len(kin.counts))
        return SplitColumn(name, encoded.values, parts, totals, kin.kind, None, self.draws_of(name))

    @cached_property
    def _vouched_prefixes(self) -> set[str]:
        """Those that some numbered column shows to be ours. Filtering may leave holes in others."""
        vouched = set()
        for name, parsed in self._parsed.items():
            is_telling = parsed.prefix and parsed.numbers and parsed.prefix not in vouched
            if (
                is_telling
                and not self.table.is_nested(name)
                and recognise(self.values(name), parsed, self._meanings.get(name, {}), None, False)
            ):
                vouched.add(parsed.prefix)
        return vouched

    def _read(self, name: Hashable) -> SplitColumn:
        """A column that the user has named, and so is an assignment whatever it holds."""
        column = self.found(name) or self._interpreted.get(name)
        if column is None:
            meanings = self._meanings.get(name, {})
            column = interpret(self.values(name), Name.parse(name), meanings, self.draws_of(name))
            self._interpreted[name] = column
        return column

    def draws_of(self, name: Hashable) -> str | None:
        draws = f"{name}_draws"
        return draws if self.table.is_column(draws) and draws not in self.ignored else None

    def own_names(self, others: Iterable[SplitColumn]) -> set[Hashable]:
        """The columns that are not data: every assignment's, these others, and their draws."""
        columns = [*columns_in(self.all()), *others]
        return {name for column in columns for name in column.names}

    def every(self, folds: Folds) -> list[Assignment]:
        """What `folds=` means to a call that looks at any number of assignments."""
        assignments = self.all() if folds is None else self.named("folds", folds)
        if not assignments:
            raise self._none_error()
        return with_holdouts(assignments)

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
                f"Say which, as in {keyword('folds', repr(names[0]))}."
            )
        if not outer:
            raise self._none_error()
        return outer

    def _none_error(self) -> FoldframeError:
        lookalikes = ""
        if self._parsed:
            lookalikes = (
                f" The values of {listed(self._parsed)} are neither role words nor consecutive "
                f"fold numbers; {keyword('folds')} can name such a column, and {keyword('roles')} "
                "say what its values mean."
            )
        return FoldframeError(
            f"The frame has no assignment.{lookalikes} Make one, as in df.cv.kfold(), or name "
            f"the column that holds the split, as in {keyword('folds', repr('partition'))}."
        )
