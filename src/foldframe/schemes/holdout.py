"""One split: training rows, test rows, and validation rows where asked for."""

from __future__ import annotations

from typing import Any

from foldframe import arguments
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import Frame, FrameMethods
from foldframe.keys.classes import Spread
from foldframe.keys.key import Key, Keys
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.earlier_split import EarlierSplit
from foldframe.schemes.core.group_drawer import GroupDrawer
from foldframe.schemes.core.group_tally import GroupTally
from foldframe.schemes.core.latest_rows import hold_out_latest
from foldframe.schemes.core.near_cutter import row_dealer
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.sizes import held_rows, parse_rows, side_sizes
from foldframe.schemes.core.time_axis import Size, TimeAxis, allow_rounding, parse_size
from foldframe.time.lengths import LengthLike, SizeLike, parse_length


class HoldoutScheme(FrameMethods[Frame]):
    """The method of `.cv` that holds rows out."""

    def holdout(
        self,
        test: SizeLike = 0.2,
        *,
        valid: SizeLike | None = None,
        group: Keys = None,
        stratify: Keys = None,
        apart: Key | None = None,
        time: ColumnLike = None,
        gap: LengthLike | None = None,
        label_end: ColumnLike = None,
        by: Keys = None,
        keep: Any = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add a column `set` of `train` and `test`. Later schemes deal only the `train` rows.

        Args:
            test: A share of the rows, or a count of them, also with `group`. With `time`, it may
                be a duration or `ff.steps(n)` too; if that time is a number, a count must be
                written `ff.rows(n)`.
            valid: The size of a third side, `valid`.
            group: Rows that share this key stay on one side, and every group has the same chance.
                With `time`, later sides keep only the groups that earlier sides have not seen.
            stratify: Give each side its share of every class. Not with `time`.
            apart: `ff.near(…)` or `ff.similar(…)`. Rows near a validation row do not train.
                Without `group`, the rows are cut so that few are lost.
            time: Hold out the latest rows by this column, cutting at the nearest timestamp.
            gap: Leave out this much time at the end of each earlier side.
            label_end: The column with the time at which a row's label is known. Rows whose
                label reaches the next side are left out.
            by: Hold out the latest rows of each series apart.
            keep: An earlier result of this call. Its groups stay where they were.
            seed: The same seed gives the same sides, in every library.
            prefix: Put before the new columns' names: `"site"` gives `site_fold`.
            overwrite: Replace an assignment of the same name, and drop those made inside it. A
                list also drops the assignments that it names.
            within: An assignment to work inside; by default, every hold-out's training rows. Folds
                give `inner_0`, `inner_1` …, one for each training set. None uses every row.
            missing: What to do with a missing key or time, rather than raise an error: `"skip"`
                puts the row on no side, `"together"` makes such rows one group, and `"separate"`
                a group each.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            A new frame of the same type, with the new columns.

        Raises:
            FoldframeError: An argument is unsound, a key is missing, or the rows are too few.

        Examples:
            >>> sets = pl.DataFrame({"x": range(100)}).cv.holdout(0.2, valid=0.1)
            >>> dict(sets["set"].value_counts(sort=True).rows())
            {'train': 70, 'test': 20, 'valid': 10}
        """
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        held = {"test": test} if valid is None else {"valid": valid, "test": test}
        words = ("train", *held)
        if time is None:
            arguments.refuse("without time=", gap=gap, label_end=label_end, by=by)
            sizes = {role: parse_rows(role, size) for role, size in held.items()}
            call = SchemeCall(
                self._frame,
                "holdout",
                "set",
                options,
                seed=seed,
                group=group,
                stratify=stratify,
                apart=apart,
            )
            earlier = None if keep is None else EarlierSplit(call, keep)
            for pool in call.pools():
                (name,), rows = call.column_names(pool), held_rows(pool, sizes)
                spread = Spread.over(side_sizes(pool.rows.total, rows))
                if pool.keys:
                    kept = earlier.parts(pool, name, words) if earlier else None
                    labels = GroupDrawer(GroupTally(call, pool, spread)).sides(rows, name, kept)
                else:
                    labels = row_dealer(call, pool, spread).sides(rows, name)
                call.write_sides(pool, [(name, labels)], words)
            return call.finish()

        arguments.refuse(
            "with time=, where the dates alone decide. Leave one of them out",
            stratify=stratify,
            keep=keep,
            seed=arguments.whole("seed", seed, 0) or None,
        )
        tails: dict[str, Size] = {role: parse_size(role, size) for role, size in held.items()}
        pause = parse_length("gap", gap, may_be_zero=True)
        keys: dict[str, Any] = {"time": time, "label_end": label_end, "group": group, "by": by}
        call = SchemeCall(self._frame, "holdout", "set", options, apart=apart, **keys)
        allow_rounding(call, [*tails.values(), pause])
        for pool in call.pools():
            (name,), axis = call.column_names(pool), TimeAxis(call, pool)
            axis.refuse_bare_counts(held)
            call.write_sides(pool, [(name, hold_out_latest(axis, tails, pause))], words)
        return call.finish()
