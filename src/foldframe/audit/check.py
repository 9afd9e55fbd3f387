"""`check` and `verify`: which assignments are audited, and by which checks."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Any, Literal

import numpy as np

from foldframe import arguments
from foldframe.assignments.catalog import AUTO, Assignment, Catalog, Folds, columns_in
from foldframe.assignments.roles import Roles
from foldframe.audit.checks.balance import check_balance
from foldframe.audit.checks.drift import check_drift
from foldframe.audit.checks.duplicates import check_duplicates
from foldframe.audit.checks.group import check_group
from foldframe.audit.checks.structure import check_structure
from foldframe.audit.checks.time import check_time
from foldframe.audit.finding import Finding, Outcome
from foldframe.audit.remedies import with_remedies
from foldframe.audit.report import Report
from foldframe.audit.time_order import TimeRule
from foldframe.backends.dispatch import Frame, FrameMethods, open_table
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError
from foldframe.keys.key import Keys, parse_keys, parse_series
from foldframe.time.lengths import LengthLike, parse_length

_ASKED_FOR_BY = {
    "group": "group=",
    "balance": "stratify=",
    "time": "time=",
    "duplicates": "duplicates=True",
    "drift": "drift=True",
}
_TOLERANCE = 0.1
# What CSV readers call an index that pandas wrote. It would make every row look different.
_SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?")


class CheckMethods(FrameMethods[Frame]):
    def check(
        self,
        folds: Folds = None,
        *,
        group: Keys = None,
        stratify: Keys = None,
        time: Hashable = None,
        gap: LengthLike | None = None,
        label_end: Hashable = None,
        embargo: LengthLike | None = None,
        order: Literal["forward", "purged"] = "forward",
        by: Keys = None,
        duplicates: bool | Folds = False,
        drift: bool | Folds = False,
        tolerance: float = _TOLERANCE,
        roles: Roles | None = None,
        ignore: Folds = None,
        within: Hashable = AUTO,
    ) -> Report[Frame]:
        """Audit a split, ours or anyone's, and return a `Report`. Its structure is always checked.

        Args:
            folds: The assignments or columns to audit. By default, all that are found.
            group: No key may be on two sides. With a list, each is checked.
            stratify: Every side must have its share of every class.
            time: Each side must end before the next begins.
            gap: It must end at least this much before.
            label_end: The column with the time at which a row's label is known.
            embargo: With `order="purged"`, no training row may start this soon after validation.
            order: `"purged"` allows later training rows, as long as they do not overlap.
            by: Judge the order in each series apart.
            duplicates: No row may have its equal on another side: on these columns, or with
                True on all but the assignments.
            drift: Warn of these columns, or with True of any, that differ from side to side.
            tolerance: How far a class's count may be off, as a share of the count expected.
            roles: What the column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments, or included by `True`.
            within: The outer assignment of the inner columns, or a hold-out under another name.
                None allows held-out rows to have folds.

        Examples:
            >>> rows = pl.DataFrame({"id": ["p1", "p2", "P2"], "set": ["train", "train", "test"]})
            >>> report = rows.cv.check(group="id")
            >>> report.ok, report.failed, report.rows("group")["id"].to_list()
            (False, {'group'}, ['p2', 'P2'])
        """
        table = open_table(self._frame)
        groups, classes = parse_keys(table, "group", group), parse_keys(table, "stratify", stratify)
        if arguments.non_negative("tolerance", tolerance) != _TOLERANCE and not classes:
            arguments.refuse("without stratify=", tolerance=tolerance)
        rule = _time_rule(table, time, gap, label_end, embargo, order, by)
        catalog = Catalog.open(table, roles, ignore, folds, within)
        assignments = catalog.every(folds)
        compared = _data_columns(catalog, assignments, "duplicates", duplicates)
        watched = _data_columns(catalog, assignments, "drift", drift)
        if not (groups or classes or rule or compared or watched):
            raise FoldframeError(
                "There is nothing to check for. Name at least one of "
                f"{', '.join(_ASKED_FOR_BY.values())}."
            )

        outcomes = {"structure": check_structure(catalog, assignments, within)}
        whole = [a for a in map(_with_two_sides, assignments) if a.columns]
        if groups:
            outcomes["group"] = check_group(table, whole, groups)
        if classes:
            outcomes["balance"] = check_balance(table, whole, classes, groups, tolerance)
        if rule:
            outcomes["time"] = check_time(rule, whole)
        if compared:
            outcomes["duplicates"] = (
                check_duplicates(table, whole, compared) if whole else Outcome([])
            )
        if watched:
            outcomes["drift"] = check_drift(table, whole, watched) if whole else Outcome([])

        findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
        findings = list(with_remedies(findings, catalog, whole, groups, classes, rule))
        for check, argument in _ASKED_FOR_BY.items():
            if check not in outcomes:
                findings.append(
                    Finding(check, "skipped", "Not asked for.", remedy=f"Pass {argument}")
                )
            elif not outcomes[check].findings:
                findings.append(Finding(check, "skipped", "No split has two sides to compare."))
        offenders = {check: outcome.rows for check, outcome in outcomes.items()}
        # Offending rows are looked up later, and only they need the frame's data.
        table = table if any(offenders.values()) else open_table(table.nothing())
        table.detach()
        return Report(table, assignments, findings, offenders)

    def verify(self, folds: Folds = None, **checks: Any) -> Frame:
        """`check` as a gate in a chain: raise `LeakageError` if it fails, else return this frame.

        Examples:
            >>> visits = pl.DataFrame({"patient": ["a", "a", "b", "b"]})
            >>> visits.cv.grouped("patient", k=2).cv.verify(group="patient").shape
            (4, 2)
        """
        self.check(folds, **checks).raise_if_failed()
        return self._frame


def _time_rule(
    table: Table, time: Any, gap: Any, label_end: Any, embargo: Any, order: Any, by: Any
) -> TimeRule | None:
    purged = arguments.choice("order", order, ("forward", "purged")) == "purged"
    if time is None:
        given = {"gap": gap, "label_end": label_end, "embargo": embargo, "by": by}
        arguments.refuse("without time=", **given, order=order if purged else None)
        return None
    if purged:
        arguments.refuse("with order='purged'. Use label_end= and embargo=", gap=gap)
    else:
        arguments.refuse("without order='purged'. In forward order, use gap=", embargo=embargo)
    return TimeRule(
        table,
        table.require("time", time),
        None if label_end is None else table.require("label_end", label_end),
        parse_series(table, by),
        parse_length("embargo" if purged else "gap", embargo if purged else gap, may_be_zero=True),
        purged,
    )


def _data_columns(
    catalog: Catalog, audited: Sequence[Assignment], argument: str, given: Any
) -> list[Hashable]:
    table = catalog.table
    if isinstance(given, bool | np.bool_) or given is None:
        if not given:
            return []
        ours = catalog.own_names(columns_in(audited)) | catalog.ignored
        names = [table.require(argument, name) for name in table.names if name not in ours]
        names = list(dropwhile(lambda name: _SAVED_INDEX.fullmatch(str(name)), names)) or names
        if not names:
            raise FoldframeError(f"{argument}=True has no columns to look at but the assignments.")
        return names
    return table.require_all(argument, given)


def _with_two_sides(assignment: Assignment) -> Assignment:
    """Only the columns in which something could cross; the structure check reports the rest."""
    kept = (column for column in assignment.columns if np.count_nonzero(column.counts[:-1]) > 1)
    return replace(assignment, columns=tuple(kept))
