"""One call of `check` or `audit` on one table: all that a check is given."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldframe.assignments.catalog import Assignment, Catalog, columns_in
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.counting import Counting
from foldframe.audit.arguments import Arguments
from foldframe.audit.calls import Call
from foldframe.audit.detect.detections import Detections
from foldframe.audit.earlier import Earlier
from foldframe.audit.profile.excerpt import Excerpt
from foldframe.audit.profile.table import TableProfile
from foldframe.backends.computed import Computed
from foldframe.backends.dispatch import open_table
from foldframe.backends.table import Table
from foldframe.backends.tallies import MOST_TALLIED_ROWS
from foldframe.errors import FoldframeError
from foldframe.keys.apart import Apart
from foldframe.keys.distances import parse_matched
from foldframe.keys.key import (
    Key,
    KeyPart,
    as_argument,
    columns_of,
    parse_keys,
    parse_series,
    resolve_keys,
)
from foldframe.spelling import keyword

MOST_SEARCHED_COLUMNS = 2_000
_MOST_CHARTED = 3


@dataclass(frozen=True)
class DataColumns:
    """The columns that an argument such as `duplicates=` lists. For True, they are `chosen`."""

    names: Sequence[Hashable] = ()
    chosen: bool = False
    exact: frozenset[Hashable] = frozenset()

    @property
    def keys(self) -> list[Key]:
        return [Key((KeyPart(name, name in self.exact),)) for name in self.names]

    def __bool__(self) -> bool:
        return bool(self.names)


@dataclass(frozen=True)
class Request:
    """Its `arguments` are resolved: they can be shown, and hold their own copy of any values."""

    arguments: Arguments
    catalog: Catalog
    assignments: Sequence[Assignment]
    groups: Sequence[Key]
    stratify: Sequence[Key]
    apart: Apart
    duplicates: DataColumns
    drift: DataColumns
    # The request whose table this one's is a new split of.
    origin: Request | None = field(default=None, repr=False)
    # The request on an engine, if this one's rows were fetched from there.
    fetched_from: Request | None = field(default=None, repr=False)

    @classmethod
    def of(cls, frame: object, given: Arguments, origin: Request | None = None) -> Request:
        table = open_table(frame)
        groups = parse_keys(table, "group", given.group)
        stratify = parse_keys(table, "stratify", given.stratify)
        apart = Apart.parse(table, given.apart)
        resolved: dict[str, Any] = {
            name: table.resolve_any(name, getattr(given, name))
            for name in ("time", "label_end", "target", "weight", "train_only")
        }
        table.set_zone(given.zone, resolved["time"], resolved["label_end"])
        resolved["zone"] = getattr(given.zone, "key", given.zone)
        resolved["by"] = parse_series(table, given.by, may_link=given.time is None)
        table.refuse_nested([] if resolved["target"] is None else [resolved["target"]])
        named = given.folds, given.within
        # On a frame that we made ourselves, `roles=` may have lost its use.
        catalog = (
            Catalog.open(table, given.roles, given.ignore, *named)
            if origin is None
            else Catalog(table, given.roles, given.ignore, named)
        )
        catalog.tally([key.columns for key in [*groups, *apart.keys, *stratify]] or [[]])
        has_split = given.method == "check" or given.folds is not None or catalog.all()
        assignments = catalog.every(given.folds) if has_split else []
        listed = {
            name: _data_columns(catalog, assignments, name, getattr(given, name))
            for name in ("duplicates", "drift")
        }
        resolved |= {n: c.chosen or as_argument(c.keys) or False for n, c in listed.items()}
        accepted = [] if given.accept is None else table.select_each("accept", given.accept)
        accepted = [table.require("accept", name) for name in accepted]
        arguments = replace(
            given,
            group=as_argument(groups),
            against=Earlier.of(given.against, groups, given.roles),
            stratify=as_argument(stratify),
            apart=apart.argument,
            matched=parse_matched(table, given.matched),
            ignore=sorted(catalog.ignored, key=str) or None,
            accept=accepted or None,
            **resolved,
        )
        duplicates, drift = listed.values()
        return cls(
            arguments, catalog, assignments, groups, stratify, apart, duplicates, drift, origin
        )

    def on(self, frame: object, arguments: Arguments | None = None) -> Request:
        """For the same rows under another split, with this request's profile of them."""
        return Request.of(frame, arguments or self.arguments, self.origin or self)

    @property
    def callers(self) -> Request:
        """The request on the caller's own table."""
        earlier = self.fetched_from or self.origin
        return earlier.callers if earlier else self

    @property
    def is_on_engine(self) -> bool:
        return self.callers.table.to_memory is not None

    @cached_property
    def excerpt(self) -> Excerpt:
        table, given = self.table, self.arguments
        keys = [*self.parted, *self.stratify, *self.duplicates.keys, *self.drift.keys]
        named = [*columns_of(keys, [given.by] if isinstance(given.by, Key) else []), given.target]
        named += [
            given.time,
            given.label_end,
            *self.counting.columns,
            *table.require_all("accept", given.accept, may_be_empty=True),
        ]
        others = {*self.catalog.own_names(columns_in(self.assignments)), *named}
        if any(isinstance(name, Computed) for name in table.computed):
            others |= self.catalog.ignored
        stored = [
            name for name in [*table.names, *table.computed] if not isinstance(name, Computed)
        ]
        column = self.comparable[0].columns[0] if self.comparable else None
        in_order = [name for name in stored if name in others and table.is_readable(name)]
        return Excerpt.of(table, self.data_columns, in_order, column, self.n_rows)

    @cached_property
    def in_memory(self) -> Request:
        """The same request on the excerpt."""
        excerpt, given = self.excerpt, self.arguments
        changed = {name: excerpt.readable(value) for name, value in given.changed.items()}
        frame = excerpt.frame(sorted(self.catalog.ignored, key=str))
        made = Request.of(frame, replace(given, **changed), None if excerpt.is_whole else self)
        return replace(made, fetched_from=self)

    @property
    def table(self) -> Table:
        return self.catalog.table

    @property
    def is_audit(self) -> bool:
        return self.arguments.method == "audit"

    @property
    def target(self) -> Hashable:
        target: Hashable = self.arguments.target
        return target

    @property
    def parted(self) -> list[Key]:
        """The keys that may not be on two sides."""
        return [*self.groups, *self.apart.keys]

    @property
    def linking(self) -> Key | None:
        """`by=`, if it is an `ff.either` whose IDs must all train."""
        by = self.arguments.by
        return by if isinstance(by, Key) and by.is_either else None

    @property
    def classes(self) -> Sequence[Key]:
        """The keys of `stratify=`, for which a target of classes stands in."""
        if self.stratify or self.target is None:
            return self.stratify
        is_quantity = self.profile.sample.variables[self.target].is_quantity
        return [] if is_quantity else [Key((KeyPart(self.target),))]

    @property
    def counting(self) -> Counting:
        return Counting(self.arguments.weight, self.arguments.train_only)

    @property
    def first_name(self) -> str | None:
        """The assignment under which a finding about the whole table is listed."""
        return self.assignments[0].name if self.assignments else None

    def check_of(self, assignment: Assignment, **options: Any) -> Call:
        """The `check` of just this assignment, with these options."""
        first, folds = assignment.columns[0], [assignment.name]
        if first.is_among_folds:
            folds = [str(first.name)]
        elif self.arguments.folds is None and len(self.assignments) == 1:
            folds = []
        return Call("check", folds, options | {"roles": self.arguments.roles})

    def tally(self, keys: Iterable[Sequence[Hashable]]) -> None:
        """Have an engine count those keys by side that the sample shows to have few values."""
        if self.table.to_memory is None:
            return
        sample, columns = self.profile.sample, columns_in(self.comparable)
        parts = max((len(column.sides) for column in columns), default=1)
        few = (k for k in keys if sample.most_values(k) * min(parts, 5) <= MOST_TALLIED_ROWS)
        self.catalog.tally(few)

    @cached_property
    def n_rows(self) -> int:
        if self.assignments:
            return int(self.assignments[0].columns[0].counts.sum())
        return self.table.count_rows()

    @cached_property
    def data_columns(self) -> list[Hashable]:
        ours = self.catalog.own_names(columns_in(self.assignments)) | self.catalog.ignored
        return self.table.flattened(self.table.unique_names(), ours)

    @cached_property
    def comparable(self) -> list[Assignment]:
        """With only the columns that have two sides. The structure check reports the others."""
        kept = (
            replace(assignment, columns=tuple(c for c in assignment.columns if len(c.sides) > 1))
            for assignment in self.assignments
        )
        return [assignment for assignment in kept if assignment.columns]

    @property
    def charted(self) -> list[SplitColumn]:
        """The first column of each of the first few assignments."""
        return [assignment.columns[0] for assignment in self.comparable[:_MOST_CHARTED]]

    @cached_property
    def profile(self) -> TableProfile:
        if self.origin:
            return self.origin.profile
        column = self.comparable[0].columns[0] if self.comparable else None
        names = self.data_columns[:MOST_SEARCHED_COLUMNS]
        names += [] if self.target is None else [self.target]
        sampled = list(dict.fromkeys(names)) if self.is_audit else []
        excerpt = self.excerpt if self.is_audit and self.table.to_memory else None
        return TableProfile(self.table, column, self.n_rows, sampled, excerpt)

    @cached_property
    def detected(self) -> Detections:
        if self.origin:
            return self.origin.detected
        return Detections(self.profile, self.target, columns_in(self.comparable))


def _data_columns(
    catalog: Catalog, audited: Sequence[Assignment], argument: str, given: Any
) -> DataColumns:
    table = catalog.table
    if not (given is None or isinstance(given, bool | np.bool_)):
        keys = resolve_keys(table, argument, table.select_each(argument, given))
        parts = [part for key in keys for part in key.parts]
        if not parts:
            raise FoldframeError(f"{keyword(argument)} selects no column.")
        exact = frozenset(table.flattened([part.column for part in parts if part.exact]))
        return DataColumns(table.flattened([part.column for part in parts]), exact=exact)
    if not given:
        return DataColumns()
    ours = catalog.own_names(columns_in(audited)) | catalog.ignored
    names = [table.require(argument, name) for name in table.names if name not in ours]
    names = table.flattened(names, ours)
    if not names:
        raise FoldframeError(
            f"{keyword(argument, 'True')} has no columns to look at but the assignments."
        )
    return DataColumns(names, chosen=True)
