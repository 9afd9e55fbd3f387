"""Forward validation: train on the past, validate on what came next."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array
from foldframe.assignments.catalog import AUTO, Auto, Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import FoldframeError
from foldframe.keys.key import Keys
from foldframe.planning.windows import label_sides
from foldframe.schemes.core.call import TRAIN_AND_VALID, SchemeCall
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.time_axis import TimeAxis, allow_rounding
from foldframe.schemes.core.window_plan import WindowPlan, fitting, lay, unfit_error
from foldframe.time.lengths import LengthLike, PointLike, parse_length


class ForwardSchemes[Frame](FrameMethods[Frame]):
    """The methods of `.cv` that lay windows along time."""

    def expanding(
        self,
        time: ColumnLike,
        k: int | Auto | None = AUTO,
        *,
        initial: LengthLike | None = None,
        horizon: LengthLike | None = None,
        step: LengthLike | None = None,
        gap: LengthLike | None = None,
        end: PointLike | None = None,
        cutoffs: Iterable[PointLike] | None = None,
        label_end: ColumnLike = None,
        group: Keys = None,
        by: Keys = None,
        train_only: ColumnLike = None,
        zone: str | None = None,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add `split_0` … `split_{k-1}`, each validating on a window and training on all before it.

        The rows need not be sorted, and rows with one timestamp always share a side. A length is
        a duration such as `"7d"` or `"1mo"`, a `timedelta`, a number on a numeric column, or
        `ff.steps(n)`.

        Args:
            time: The column that orders the rows.
            k: The number of windows. They are laid back from `end`. None gives as many as fit.
                By default it is 5, unless other arguments decide.
            initial: The least history to train on. Without `k`, as many windows as fit follow it.
            horizon: The length of a validation window, or `"rest"` for all that follows its
                cutoff. By default, the distinct timestamps divided by `k + 1`.
            step: How far apart the cutoffs are. By default, the horizon.
            gap: Leave out this much time before each cutoff.
            end: Where the last window stops. By default, the midnight after the latest row.
            cutoffs: The times at which the windows start, in place of `k` and `step`.
            label_end: The column with the time at which a row's label is known. Training rows
                whose label reaches the gap or the window are left out.
            group: Validate only on groups that the split's training rows have not seen.
            by: Lay the windows for each series apart.
            train_only: Rows where this is true, such as augmented copies, never validate.
            zone: The time zone whose days and months count. By default, the column's own.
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
            >>> pl.DataFrame({"day": [3, 1, 2, 2]}).cv.expanding("day", k=2)
            shape: (4, 3)
            ┌─────┬─────────┬─────────┐
            │ day ┆ split_0 ┆ split_1 │
            │ --- ┆ ---     ┆ ---     │
            │ i64 ┆ enum    ┆ enum    │
            ╞═════╪═════════╪═════════╡
            │ 3   ┆ null    ┆ valid   │
            │ 1   ┆ train   ┆ train   │
            │ 2   ┆ valid   ┆ train   │
            │ 2   ┆ valid   ┆ train   │
            └─────┴─────────┴─────────┘
        """
        plan = WindowPlan.parse(
            k,
            parse_length("initial", initial),
            grows=True,
            horizon=horizon,
            step=step,
            gap=gap,
            end=end,
            cutoffs=cutoffs,
        )
        keys = {
            "time": time,
            "label_end": label_end,
            "zone": zone,
            "group": group,
            "by": by,
            "train_only": train_only,
        }
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        return _run(self._frame, "expanding", plan, keys, options)

    def rolling(
        self,
        time: ColumnLike,
        k: int | Auto | None = AUTO,
        *,
        history: LengthLike | None = None,
        horizon: LengthLike | None = None,
        step: LengthLike | None = None,
        gap: LengthLike | None = None,
        end: PointLike | None = None,
        cutoffs: Iterable[PointLike] | None = None,
        label_end: ColumnLike = None,
        group: Keys = None,
        by: Keys = None,
        train_only: ColumnLike = None,
        zone: str | None = None,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """`expanding`, with a history of fixed length.

        Args:
            time: The column that orders the rows.
            k: The number of windows. They are laid back from `end`. None gives as many as fit.
                By default it is 5, unless other arguments decide.
            history: How much time each split trains on, counted back from the gap. Required.
            horizon: The length of a validation window, or `"rest"` for all that follows its
                cutoff. By default, the distinct timestamps divided by `k + 1`.
            step: How far apart the cutoffs are. By default, the horizon.
            gap: Leave out this much time before each cutoff.
            end: Where the last window stops. By default, the midnight after the latest row.
            cutoffs: The times at which the windows start, in place of `k` and `step`.
            label_end: The column with the time at which a row's label is known. Training rows
                whose label reaches the gap or the window are left out.
            group: Validate only on groups that the split's training rows have not seen.
            by: Lay the windows for each series apart.
            train_only: Rows where this is true, such as augmented copies, never validate.
            zone: The time zone whose days and months count. By default, the column's own.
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
            >>> days = pl.DataFrame({"day": [1, 2, 3, 4]})
            >>> days.cv.rolling("day", k=2, history=2, horizon=1)["split_1"].to_list()
            [None, 'train', 'train', 'valid']
        """
        if history is None:
            raise FoldframeError(
                "rolling needs history=, the length of each training window, such as '90d'. "
                "For a history that grows, use expanding."
            )
        length = parse_length("history", history)
        plan = WindowPlan.parse(
            k, length, grows=False, horizon=horizon, step=step, gap=gap, end=end, cutoffs=cutoffs
        )
        keys = {
            "time": time,
            "label_end": label_end,
            "zone": zone,
            "group": group,
            "by": by,
            "train_only": train_only,
        }
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        return _run(self._frame, "rolling", plan, keys, options)


def _run[Frame](
    frame: Frame, scheme: str, plan: WindowPlan, keys: dict[str, Any], options: Options
) -> Frame:
    arguments.required(scheme, time=keys["time"])
    call = SchemeCall(frame, scheme, "split", options, **keys)
    if not plan.counts_steps:
        points = [("cutoffs", cutoff) for cutoff in plan.cutoffs]
        points += [] if plan.end is None else [("end", plan.end)]
        allow_rounding(call, (plan.history, plan.horizon, plan.step, plan.gap), points)
    for pool in call.pools():
        axis = TimeAxis(call, pool)
        laid = plan if plan.k else fitting(axis, plan)
        way_out = "Use fewer windows." if plan.k else "Use a longer step, or give k."
        call.reserve(laid.k, way_out)
        splits = _label(axis, laid, may_skip=not plan.k)
        names = call.column_names(pool, len(splits), way_out)
        call.write_sides(pool, zip(names, splits, strict=True), TRAIN_AND_VALID)
    return call.finish()


def _label(axis: TimeAxis, plan: WindowPlan, may_skip: bool) -> list[Array]:
    """Each window's sides. With `may_skip`, one that falls in a hole of the data is left out."""
    windows, splits = lay(axis, plan), []
    axis.ruler.expect([bounds for bounds in vars(windows).values() if bounds is not None])
    short, unfit = np.zeros(axis.pool.series.size, bool), []
    for index in range(plan.k):
        train = axis.ruler.ends_before(windows.stops[index])
        fits: Array | bool = True
        if windows.starts is not None:
            fits = windows.starts[index] >= axis.earliest
            train = train if plan.grows else train > axis.ruler.starts_before(windows.starts[index])
        valid = axis.ruler.between(windows.cutoffs[index], windows.ends[index])
        sides, whole = axis.settle([train, valid], fits)
        if whole.any():
            short |= ~whole
            splits.append(label_sides(sides))
        else:
            unfit.append(index)
    if unfit and not (may_skip and splits):
        raise unfit_error(axis, plan, windows, unfit[-1])
    axis.warn_of_short_series(short)
    return splits
