"""What a call of `check` asks for, once its arguments are known to be sound."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.assignments.catalog import Assignment, Catalog, columns_in
from foldframe.assignments.counting import Counting
from foldframe.audit.closeness import Closeness
from foldframe.audit.suspects import Suspects
from foldframe.audit.time_order import TimeRule
from foldframe.backends.dispatch import open_table
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError
from foldframe.keys.key import Key, KeyPart, as_argument, parse_keys, parse_series, resolve_keys
from foldframe.keys.nearness import Neighbourhood, parse_apart
from foldframe.time.lengths import parse_length


@dataclass(frozen=True)
class DataColumns:
    """The columns for `duplicates=` or `drift=`. They are `chosen` by us where it was True.

    `label` is the target, where it was left out so that copies with other labels are found.
    """

    names: Sequence[Hashable] = ()
    chosen: bool = False
    exact: frozenset[Hashable] = frozenset()
    label: Hashable = None

    @property
    def keys(self) -> list[Key]:
        return [Key((KeyPart(name, name in self.exact),)) for name in self.names]

    def __bool__(self) -> bool:
        return bool(self.names)


@dataclass(frozen=True)
class Request:
    """`given` has the call's arguments by name, ready to be passed again."""

    given: Mapping[str, Any]
    catalog: Catalog
    assignments: Sequence[Assignment]
    groups: Sequence[Key]
    classes: Sequence[Key]
    tolerance: float | None
    rule: TimeRule | None
    duplicates: DataColumns
    drift: DataColumns
    # Only `audit` has one. It then stands in for `classes`, whose balance can only warn.
    target: Hashable
    apart: Neighbourhood | None
    counting: Counting

    @classmethod
    def of(cls, frame: object, given: Mapping[str, Any], *, is_users: bool = True) -> Request:
        """On a frame that we made ourselves, `roles=` may have lost its use."""
        table, tolerance = open_table(frame), given["tolerance"]
        groups = parse_keys(table, "group", given["group"])
        classes = parse_keys(table, "stratify", given["stratify"])
        if tolerance is not None:
            tolerance = arguments.non_negative("tolerance", tolerance)
            if not classes:
                arguments.refuse("without stratify=", tolerance=given["tolerance"])
        rule = _time_rule(table, given)
        named, reading = (given["folds"], given["within"]), (given["roles"], given["ignore"])
        catalog = (
            Catalog.open(table, *reading, *named) if is_users else Catalog(table, *reading, named)
        )
        is_audit, target = "target" in given, given.get("target")
        target = table.resolve_any("target", target)
        table.refuse_nested([] if target is None else [target])
        has_split = not is_audit or given["folds"] is not None or catalog.all()
        assignments = catalog.every(given["folds"]) if has_split else []
        columns = {
            a: _data_columns(catalog, assignments, a, given[a]) for a in ("duplicates", "drift")
        }
        # Resolved keys can be shown in a remedy, and hold their own copy of any given values.
        resolved = {"group": as_argument(groups), "stratify": as_argument(classes)}
        resolved |= {
            argument: as_argument(c.keys) for argument, c in columns.items() if c and not c.chosen
        }
        given = {**given, **resolved, "ignore": sorted(catalog.ignored, key=str) or None}
        apart = parse_apart(table, given["apart"])
        given["apart"] = apart and apart.key
        counting = Counting.parse(table, given["weight"], given["train_only"])
        if not classes and target is None:
            arguments.refuse("without stratify=, whose shares it weighs", weight=given["weight"])
        given |= vars(counting)
        if rule:
            given |= {"time": rule.time, "label_end": rule.label_end, "by": rule.by}
        if target is not None:
            given["target"] = target
            classes = classes or [Key((KeyPart(target),))]
            # Copies whose labels conflict are copies too.
            copies = columns["duplicates"]
            if copies.chosen and (others := [name for name in copies.names if name != target]):
                columns["duplicates"] = replace(copies, names=others, label=target)
        duplicates, drift = columns.values()
        return cls(
            given,
            catalog,
            assignments,
            groups,
            classes,
            tolerance,
            rule,
            duplicates,
            drift,
            target,
            apart,
            counting,
        )

    @property
    def table(self) -> Table:
        return self.catalog.table

    @property
    def is_audit(self) -> bool:
        return "target" in self.given

    @property
    def first_name(self) -> str | None:
        """The assignment under which a finding about the whole table is listed."""
        return self.assignments[0].name if self.assignments else None

    def folds_for(self, assignment: Assignment) -> list[str]:
        """What `check` must be given to look at just this assignment."""
        return [assignment.name] * (self.given["folds"] is not None or len(self.assignments) > 1)

    @cached_property
    def n_rows(self) -> int:
        return (
            int(self.assignments[0].columns[0].counts.sum())
            if self.assignments
            else self.table.count_rows()
        )

    @cached_property
    def data_columns(self) -> list[Hashable]:
        ours = self.catalog.own_names(columns_in(self.assignments)) | self.catalog.ignored
        return self.table.unique_names(ours)

    @cached_property
    def suspects(self) -> Suspects:
        names = [name for name in self.data_columns if not self.table.is_nested(name)]
        names = list(dict.fromkeys([*names, *([] if self.target is None else [self.target])]))
        column = self.comparable[0].columns[0] if self.comparable else None
        return Suspects(self.table, names, self.target, column, self.n_rows)

    @cached_property
    def closeness(self) -> Closeness:
        nested = [name for name in self.data_columns if self.table.is_nested(name)]
        return Closeness(self.suspects, nested, columns_in(self.comparable))

    @cached_property
    def comparable(self) -> list[Assignment]:
        """With only the columns that have two sides. The structure check reports the others."""
        kept = (
            replace(assignment, columns=tuple(c for c in assignment.columns if len(c.sides) > 1))
            for assignment in self.assignments
        )
        return [assignment for assignment in kept if assignment.columns]


def _time_rule(table: Table, given: Mapping[str, Any]) -> TimeRule | None:
    purged = arguments.choice("order", given["order"], ("forward", "purged")) == "purged"
    time, label_end = given["time"], given["label_end"]
    if time is None:
        others = {name: given[name] for name in ("gap", "label_end", "embargo", "by")}
        arguments.refuse("without time=", **others, order="purged" if purged else None)
        return None
    if purged:
        arguments.refuse("with order='purged'. Use label_end= and embargo=", gap=given["gap"])
    else:
        reason = "without order='purged'. In forward order, use gap="
        arguments.refuse(reason, embargo=given["embargo"])
    margin = "embargo" if purged else "gap"
    return TimeRule(
        table,
        table.resolve("time", time),
        table.resolve_any("label_end", label_end),
        parse_series(table, given["by"]),
        parse_length(margin, given[margin], may_be_zero=True),
        purged,
    )


def _data_columns(
    catalog: Catalog, audited: Sequence[Assignment], argument: str, given: Any
) -> DataColumns:
    table = catalog.table
    if not (given is None or isinstance(given, bool | np.bool_)):
        parts = [
            part
            for key in resolve_keys(table, argument, table.select_each(argument, given))
            for part in key.parts
        ]
        if not parts:
            raise FoldframeError(f"{argument}= selects no column.")
        exact = frozenset(part.column for part in parts if part.exact)
        return DataColumns(list(dict.fromkeys(part.column for part in parts)), exact=exact)
    if not given:
        return DataColumns()
    ours = catalog.own_names(columns_in(audited)) | catalog.ignored
    names = [table.require(argument, name) for name in table.names if name not in ours]
    if not names:
        raise FoldframeError(f"{argument}=True has no columns to look at but the assignments.")
    return DataColumns(names, chosen=True)
