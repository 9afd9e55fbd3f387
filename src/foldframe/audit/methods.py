"""`check`, `audit` and `verify`: which assignments are audited, and by which checks."""

from collections.abc import Hashable
from typing import Any, Literal

from foldframe import arguments
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.roles import Roles
from foldframe.audit.arguments import Arguments
from foldframe.audit.fixes.planner import Planner
from foldframe.audit.report.contents import Contents
from foldframe.audit.report.report import Report, Source, detached
from foldframe.audit.request import Request
from foldframe.audit.running import findings_of, run_checks
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import LeakageError, LimitError
from foldframe.keys.distances import Distances
from foldframe.keys.key import Keys
from foldframe.spelling import keyword
from foldframe.time.lengths import LengthLike

MOST_AUDITED_COLUMNS = 20_000


class CheckMethods[Frame](FrameMethods[Frame]):
    """The methods of `.cv` that audit a split."""

    def check(
        self,
        folds: Folds = None,
        *,
        group: Keys = None,
        against: Any = None,
        stratify: Keys = None,
        apart: Keys = None,
        matched: Distances | None = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
        time: ColumnLike = None,
        gap: LengthLike | None = None,
        label_end: ColumnLike = None,
        embargo: LengthLike | None = None,
        order: Literal["forward", "purged"] = "forward",
        by: Keys = None,
        zone: str | None = None,
        duplicates: bool | Columns = False,
        drift: bool | Columns = False,
        tolerance: float | None = None,
        roles: Roles | None = None,
        ignore: Columns = None,
        within: Hashable = AUTO,
    ) -> Report[Frame]:
        """Audit a split, ours or anyone's, and return a `Report`. Its structure is always checked.

        Args:
            folds: The assignments or columns to audit. By default, all that are found.
            group: No key may be on two sides. With a list, each is checked.
            against: An earlier release of the table, or a list of them. No key of `group` that it
                held out may now train.
            stratify: Every side must have its share of every class.
            apart: No row may be near one on another side, by `ff.near`, `ff.similar` or
                `ff.linked`; or share this key with one.
            matched: `ff.distances(…)`. Validation rows must be at least half as far from training
                as the model will predict.
            weight: Class shares are sums of this column, not counts of rows.
            train_only: No row where this is true may validate. They do not count towards balance.
            time: Each side must end before the next begins.
            gap: It must end at least this much before.
            label_end: The column with the time at which a row's label is known.
            embargo: With `order="purged"`, no training row may start this soon after validation.
            order: `"purged"` allows later training rows, as long as they do not overlap.
            by: Judge the order in each series apart. With `ff.either` and no `time`, every ID of
                a held-out row must also train.
            zone: The time zone whose days and months count. By default, the column's own.
            duplicates: No row may have its equal on another side: on these columns, or with
                True on all that could not hide a copy.
            drift: Warn of these columns, or with True of any, that differ from side to side.
            tolerance: A hard limit on how far a class's count may be off, as a share of the count
                expected. Without it, a count fails if it is both 10% off and beyond chance.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments, or included by `True`.
            within: The outer assignment of the inner columns, or a hold-out under another name.
                None allows held-out rows to have folds.

        Returns:
            A `Report`, which is true if no check failed.

        Raises:
            FoldframeError: An argument is unsound, or the frame has no such assignment.

        Examples:
            >>> rows = pl.DataFrame({"id": ["p1", "p2", "P2"], "set": ["train", "train", "test"]})
            >>> report = rows.cv.check(group="id")
            >>> report.ok, report.failed, report.rows("group")["id"].to_list()
            (False, {'group'}, ['p2', 'P2'])
        """
        request = Request.of(self._frame, Arguments("check", **arguments.given(locals())))
        return detached(self._report(request))

    def _report(self, request: Request) -> Report[Frame]:
        is_fetched = request.is_audit and request.table.to_memory and request.excerpt.is_whole
        checked = request.in_memory if is_fetched else request
        outcomes = run_checks(checked)
        audited = [
            {
                "name": assignment.name,
                "kind": assignment.columns[0].kind,
                "columns": [str(column.name) for column in assignment.columns],
                "splits": assignment.n_splits,
            }
            for assignment in request.assignments
        ]
        findings = findings_of(checked, outcomes)
        planner = Planner(checked, findings, type(self))
        return Report(Contents(request.n_rows, audited, findings), Source(outcomes, planner))

    def audit(
        self,
        folds: Folds = None,
        *,
        target: ColumnLike = None,
        accept: Columns = None,
        group: Keys = None,
        against: Any = None,
        stratify: Keys = None,
        apart: Keys = None,
        matched: Distances | None = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
        time: ColumnLike = None,
        gap: LengthLike | None = None,
        label_end: ColumnLike = None,
        embargo: LengthLike | None = None,
        order: Literal["forward", "purged"] = "forward",
        by: Keys = None,
        zone: str | None = None,
        duplicates: bool | Columns = True,
        drift: bool | Columns = True,
        tolerance: float | None = None,
        roles: Roles | None = None,
        ignore: Columns = None,
        within: Hashable = AUTO,
    ) -> Report[Frame]:
        """`check`, which also looks for the leaks that you did not name.

        It finds copied rows and near copies, columns that behave like an ID, a time or a place and
        cross the split, and columns that give the target away. The frame need not have a split yet.

        Args:
            folds: The assignments or columns to audit. By default, all that are found.
            target: The column that a model will predict. It sharpens the search, adds the
                `target_leak` check, and gives each leak its `impact`.
            accept: Columns whose suspects you know to be harmless. They become notes.
            group: No key may be on two sides. With a list, each is checked.
            against: An earlier release of the table, or a list of them. No key of `group` that it
                held out may now train.
            stratify: Every side must have its share of every class.
            apart: No row may be near one on another side, by `ff.near`, `ff.similar` or
                `ff.linked`; or share this key with one.
            matched: `ff.distances(…)`. Validation rows must be at least half as far from training
                as the model will predict.
            weight: Class shares are sums of this column, not counts of rows.
            train_only: No row where this is true may validate. They do not count towards balance.
            time: Each side must end before the next begins.
            gap: It must end at least this much before.
            label_end: The column with the time at which a row's label is known.
            embargo: With `order="purged"`, no training row may start this soon after validation.
            order: `"purged"` allows later training rows, as long as they do not overlap.
            by: Judge the order in each series apart. With `ff.either` and no `time`, every ID of
                a held-out row must also train.
            zone: The time zone whose days and months count. By default, the column's own.
            duplicates: No row may have its equal on another side: on these columns, or with
                True on all that could not hide a copy.
            drift: Warn of these columns, or with True of any, that differ from side to side.
            tolerance: A hard limit on how far a class's count may be off, as a share of the count
                expected. Without it, a count fails if it is both 10% off and beyond chance.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments, or included by `True`.
            within: The outer assignment of the inner columns, or a hold-out under another name.
                None allows held-out rows to have folds.

        Returns:
            A `Report`, with its `suspects` and the `recommended` way to split.

        Raises:
            FoldframeError: An argument is unsound, or the frame has no rows.
            LimitError: There are over 20,000 columns to look at.

        Examples:
            >>> visits = pl.DataFrame({"who": [n // 4 for n in range(120)]}).with_columns(
            ...     height=pl.col("who") * 37 % 31 + 150.5, pulse=pl.int_range(120) * 7 % 120 / 3
            ... )
            >>> report = visits.cv.kfold().cv.audit()
            >>> report.ok, [suspect.subject for suspect in report.suspects]
            (True, ['who'])
        """
        request = Request.of(self._frame, Arguments("audit", **arguments.given(locals())))
        if len(request.data_columns) > MOST_AUDITED_COLUMNS:
            raise LimitError(
                f"audit would look at {len(request.data_columns):,} columns, and the limit is "
                f"{MOST_AUDITED_COLUMNS:,}. Leave some out with {keyword('ignore')}, or use check."
            )
        if not request.n_rows:
            raise request.table.empty_error()
        return detached(self._report(request))

    def verify(
        self,
        folds: Folds = None,
        *,
        group: Keys = None,
        against: Any = None,
        stratify: Keys = None,
        apart: Keys = None,
        matched: Distances | None = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
        time: ColumnLike = None,
        gap: LengthLike | None = None,
        label_end: ColumnLike = None,
        embargo: LengthLike | None = None,
        order: Literal["forward", "purged"] = "forward",
        by: Keys = None,
        zone: str | None = None,
        duplicates: bool | Columns = False,
        drift: bool | Columns = False,
        tolerance: float | None = None,
        roles: Roles | None = None,
        ignore: Columns = None,
        within: Hashable = AUTO,
        strict: bool = False,
    ) -> Frame:
        """`check` as a gate in a chain: raise `LeakageError` if it fails, else return this frame.

        Args:
            folds: The assignments or columns to audit. By default, all that are found.
            group: No key may be on two sides. With a list, each is checked.
            against: An earlier release of the table, or a list of them. No key of `group` that it
                held out may now train.
            stratify: Every side must have its share of every class.
            apart: No row may be near one on another side, by `ff.near`, `ff.similar` or
                `ff.linked`; or share this key with one.
            matched: `ff.distances(…)`. Validation rows must be at least half as far from training
                as the model will predict.
            weight: Class shares are sums of this column, not counts of rows.
            train_only: No row where this is true may validate. They do not count towards balance.
            time: Each side must end before the next begins.
            gap: It must end at least this much before.
            label_end: The column with the time at which a row's label is known.
            embargo: With `order="purged"`, no training row may start this soon after validation.
            order: `"purged"` allows later training rows, as long as they do not overlap.
            by: Judge the order in each series apart. With `ff.either` and no `time`, every ID of
                a held-out row must also train.
            zone: The time zone whose days and months count. By default, the column's own.
            duplicates: No row may have its equal on another side: on these columns, or with
                True on all that could not hide a copy.
            drift: Warn of these columns, or with True of any, that differ from side to side.
            tolerance: A hard limit on how far a class's count may be off, as a share of the count
                expected. Without it, a count fails if it is both 10% off and beyond chance.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments, or included by `True`.
            within: The outer assignment of the inner columns, or a hold-out under another name.
                None allows held-out rows to have folds.
            strict: Raise on warnings too.

        Returns:
            The frame itself.

        Raises:
            LeakageError: A check failed. Its `report` has the findings.
            FoldframeError: An argument is unsound, or the frame has no such assignment.

        Examples:
            >>> visits = pl.DataFrame({"patient": ["a", "a", "b", "b"]})
            >>> visits.cv.grouped("patient", k=2).cv.verify(group="patient").shape
            (4, 2)
        """
        given = arguments.given(locals())
        strict = arguments.flag("strict", given.pop("strict"))
        request = Request.of(self._frame, Arguments("check", **given))
        report = self._report(request)
        try:
            report.raise_if_failed(strict=strict)
        except LeakageError:
            # Only a report that outlives the call needs the data to itself.
            detached(report)
            raise
        return self._frame
