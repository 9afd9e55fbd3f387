"""Leave-one-out and leave-p-out, by row or by group."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array, gather
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.names import stem_of_folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import FoldframeError
from foldframe.keys.key import Keys
from foldframe.planning.sampling import count_combinations, sample_combinations
from foldframe.schemes.core.call import TRAIN_AND_VALID, SchemeCall
from foldframe.schemes.core.group_tally import require_groups
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.pool import Pool


class LeaveOutSchemes[Frame](FrameMethods[Frame]):
    """The methods of `.cv` that leave out each row or group in turn."""

    def leave_one_out(
        self,
        group: Keys = None,
        *,
        apart: Keys = None,
        train_only: ColumnLike = None,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add a column `fold` in which each row, or each group, is a fold of its own.

        With `apart` or `train_only`, the folds are written as `split_0`, `split_1` …

        Args:
            group: Leave out whole groups. They are numbered in order of their keys.
            apart: Rows that share this key with a validation row do not train. With `ff.near`,
                `ff.similar` or `ff.linked`, it is the rows near one.
            train_only: Rows where this is true, such as augmented copies, never validate. They
                train where their group does, and are otherwise on no side.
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
            >>> pl.DataFrame({"site": ["b", "a", "b"]}).cv.leave_one_out("site")["fold"].to_list()
            [1, 0, 1]
        """
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        stem = stem_of_folds(apart, train_only)
        call = SchemeCall(
            self._frame,
            "leave_one_out",
            stem,
            options,
            group=group,
            apart=apart,
            train_only=train_only,
        )
        if stem == "split":
            return _leave_out(call, 1, None, "Use leave_p_out(1, sample=100), or kfold.")
        for pool in call.pools():
            (name,), units = call.column_names(pool), _units(call, pool, 1)
            labels = pool.groups.codes if pool.keys else np.arange(units, dtype=np.int32)
            call.write(pool, name, labels)
        return call.finish()

    def leave_p_out(
        self,
        p: int,
        *,
        group: Keys = None,
        apart: Keys = None,
        train_only: ColumnLike = None,
        sample: int | None = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add a `split_…` column for every choice of `p` rows, or groups, to validate on.

        Args:
            p: How many rows or groups validate in each split.
            group: Leave out whole groups.
            apart: Rows that share this key with a validation row do not train. With `ff.near`,
                `ff.similar` or `ff.linked`, it is the rows near one.
            train_only: Rows where this is true, such as augmented copies, never validate. They
                train where their group does, and are otherwise on no side.
            sample: Make only this many of the splits, all different, chosen at random.
            seed: Decides which splits `sample` picks.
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
            >>> pl.DataFrame({"x": [1, 2, 3]}).cv.leave_p_out(2).row(0)
            (1, 'valid', 'valid', 'train')
        """
        p = arguments.whole("p", p, 1)
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        call = SchemeCall(
            self._frame,
            "leave_p_out",
            "split",
            options,
            seed=seed,
            group=group,
            apart=apart,
            train_only=train_only,
        )
        if sample is None:
            arguments.refuse("without sample=, since nothing is drawn", seed=call.seed or None)
        return _leave_out(call, p, sample, "Pass sample=100 for a random hundred of them.")


def _leave_out[Frame](call: SchemeCall[Frame], p: int, sample: int | None, way_out: str) -> Frame:
    for pool in call.pools():
        units = _units(call, pool, p)
        choices: Iterable[Any]
        if sample is None:
            names = call.column_names(pool, count_splits(call, units, p, way_out), way_out)
            choices = map(list, combinations(range(units), p))
        else:
            wanted = arguments.whole("sample", sample, 1, count_combinations(units, p))
            names = call.column_names(pool, wanted, "Use a smaller sample.")
            choices = sample_combinations(units, p, wanted, call.stream(pool.name))
        sides = (_validating(pool, units, chosen) for chosen in choices)
        call.write_sides(pool, zip(names, sides, strict=True), TRAIN_AND_VALID)
    return call.finish()


def _validating(pool: Pool, units: int, chosen: Any) -> Array:
    labels = np.zeros(units, np.int8)
    labels[chosen] = 1
    return gather(labels, pool.groups.codes) if pool.keys else labels


def count_splits(call: SchemeCall[Any], n: int, p: int, way_out: str) -> int:
    total = count_combinations(n, p)
    if total is None:
        raise call.too_many_columns("over 10³⁰", way_out)
    return total


def _units(call: SchemeCall[Any], pool: Pool, p: int) -> int:
    """How many rows or groups there are, if that is enough to leave out p."""
    if pool.keys:
        require_groups(call, pool, p + 1, f"leaving out {p}")
        return pool.groups.size
    if len(pool.rows) <= p:
        raise FoldframeError(
            f"Leaving out {p} needs at least {p + 1} rows, but there are only "
            f"{len(pool.rows)}{pool.where}. Leave out fewer, or use more rows."
        )
    return len(pool.rows)
