"""Forward validation: train on the past, validate on what came next."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Unpack, cast

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array
from foldframe.errors import FoldframeError, brief
from foldframe.frames.dispatch import Bound, Frame
from foldframe.frames.keys import Keys
from foldframe.frames.lengths import Length, LengthLike, PointLike, Steps, parse_length
from foldframe.planning.windows import label_sides
from foldframe.schemes.axis import Axis, allow_rounding
from foldframe.schemes.job import TRAIN_AND_VALID, Job
from foldframe.schemes.options import Options

_USUAL_K = 5


class ForwardSchemes(Bound[Frame]):
    def expanding(
        self,
        time: Hashable,
        k: int = _USUAL_K,
        *,
        horizon: LengthLike | None = None,
        step: LengthLike | None = None,
        gap: LengthLike | None = None,
        end: PointLike | None = None,
        cutoffs: Iterable[PointLike] | None = None,
        label_end: Hashable = None,
        group: Keys = None,
        by: Keys = None,
        **options: Unpack[Options],
    ) -> Frame:
        """Add `split_0` … `split_{k-1}`, each validating on a window and training on all before it.

        The rows need not be sorted, and rows with one timestamp always share a side. A length is
        a duration such as `"7d"` or `"1mo"`, a `timedelta`, a number on a numeric column, or
        `ff.steps(n)`.

        Args:
            time: The column that orders the rows.
            k: The number of windows. They are laid back from `end`.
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
            **options: `prefix`, `overwrite`, `within`, `missing` and `roles`.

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
        plan = _Plan.parse(k, None, horizon=horizon, step=step, gap=gap, end=end, cutoffs=cutoffs)
        keys = {"time": time, "label_end": label_end, "group": group, "by": by}
        return cast(Frame, _run(self._frame, "expanding", plan, keys, options))

    def rolling(
        self,
        time: Hashable,
        k: int = _USUAL_K,
        *,
        history: LengthLike | None = None,
        **options: Any,
    ) -> Frame:
        """`expanding`, with a history of fixed length. It takes the same other arguments.

        Args:
            history: How much time each split trains on, counted back from the gap. Required.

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
        lengths = {
            name: options.pop(name, None) for name in ("horizon", "step", "gap", "end", "cutoffs")
        }
        keys = {name: options.pop(name, None) for name in ("label_end", "group", "by")}
        plan = _Plan.parse(k, parse_length("history", history), **lengths)
        return cast(
            Frame,
            _run(self._frame, "rolling", plan, {"time": time, **keys}, cast(Options, options)),
        )


@dataclass(frozen=True)
class _Plan:
    k: int
    history: Length | None
    horizon: Length | None
    to_the_end: bool
    step: Length | None
    gap: Length | None
    end: Any
    cutoffs: list[Any]

    @classmethod
    def parse(
        cls,
        k: Any,
        history: Length | None,
        *,
        horizon: Any,
        step: Any,
        gap: Any,
        end: Any,
        cutoffs: Any,
    ) -> _Plan:
        k, points = arguments.whole("k", k, 1), []
        if cutoffs is not None:
            is_many = isinstance(cutoffs, Iterable) and not isinstance(cutoffs, str)
            points = list(cutoffs) if is_many else [cutoffs]
            if not points:
                raise FoldframeError("cutoffs= is empty. List the times at which windows start.")
            arguments.refuse(
                "with cutoffs=, which say where every window starts. Leave one of them out",
                step=step,
                k=None if k in (_USUAL_K, len(points)) else k,
            )
        to_the_end = isinstance(horizon, str) and horizon.strip().lower() == "rest"
        return cls(
            len(points) or k,
            history,
            None if to_the_end else parse_length("horizon", horizon),
            to_the_end,
            parse_length("step", step),
            parse_length("gap", gap, may_be_zero=True),
            end,
            points,
        )

    @property
    def counts_steps(self) -> bool:
        """Whether a length is left to its default, which is a count of timestamps."""
        return self.horizon is None and not (self.to_the_end and (self.step or self.cutoffs))


@dataclass(frozen=True)
class _Windows:
    """Windows × series: training is from `starts` to `stops`, validation `cutoffs` to `ends`."""

    starts: Array | None
    stops: Array
    cutoffs: Array
    ends: Array


def _run(frame: object, call: str, plan: _Plan, keys: dict[str, Any], options: Options) -> Any:
    arguments.required(call, time=keys["time"])
    job = Job(frame, call, "split", options, **keys)
    if not plan.counts_steps:
        points = [("cutoffs", cutoff) for cutoff in plan.cutoffs]
        points += [] if plan.end is None else [("end", plan.end)]
        allow_rounding(job, (plan.history, plan.horizon, plan.step, plan.gap), points)
    for sample in job.samples():
        names = job.column_names(sample, plan.k, "Use fewer windows.")
        axis = Axis(job, sample)
        windows = _lay(axis, plan)
        short, unfit = np.zeros(sample.series.size, bool), []
        for index, name in enumerate(names):
            train = axis.ruler.ends_before(windows.stops[index])
            fits: Array | bool = True
            if windows.starts is not None:
                train = train > axis.ruler.starts_before(windows.starts[index])
                fits = windows.starts[index] >= axis.earliest
            valid = axis.ruler.between(windows.cutoffs[index], windows.ends[index])
            sides, whole = axis.settle([train, valid], fits)
            short |= ~whole
            if not whole.any():
                unfit.append(index)
            job.write(sample, name, label_sides(sides), TRAIN_AND_VALID)
        if unfit:
            raise _unfit_error(axis, plan, windows, unfit[-1])
        axis.warn_of_short_series(short)
    return job.finish()


def _lay(axis: Axis, plan: _Plan) -> _Windows:
    clock, line = axis.clock, axis.line
    clock.admit(plan.history, plan.horizon, plan.step, plan.gap)
    if plan.end is None:
        end = clock.default_end(line.last, plan.horizon or plan.step)
    else:
        end = np.full(len(line.last), clock.ticks_of("end", plan.end))
    horizon = plan.horizon
    if plan.counts_steps:
        stamps = line.position(end) - line.starts
        horizon = Length("horizon", None, Steps(np.maximum(1, stamps // (plan.k + 1))))

    moves: list[tuple[Length | None, Any]] = []
    if plan.cutoffs:
        points = np.unique([clock.ticks_of("cutoffs", cutoff) for cutoff in plan.cutoffs])
        if len(points) < plan.k:
            raise FoldframeError(f"cutoffs={brief(plan.cutoffs)} repeats a time. List each once.")
        origin = points[:, None].repeat(len(end), axis=1)
        ends = np.broadcast_to(end, origin.shape)
        if not plan.to_the_end:
            ends = np.minimum(ends, axis.move(origin, (horizon, 1)))
    else:
        origin = ends = np.broadcast_to(end, (plan.k, len(end)))
        behind = np.arange(1 - plan.k, 1)[:, None]
        step = plan.step or horizon
        moves = [(step, behind - 1)]
        if not plan.to_the_end:
            ends = axis.move(origin, (step, behind))
            if plan.step and (plan.horizon is None or plan.step.size != plan.horizon.size):
                moves = [(step, behind), (horizon, -1)]
    cutoffs = axis.move(origin, *moves)
    stops = axis.move(cutoffs, (plan.gap, -1))
    starts = None
    if plan.history:
        origin, moves = (stops, []) if plan.gap else (origin, moves)
        starts = axis.move(origin, *moves, (plan.history, -1))
    return _Windows(starts, stops, cutoffs, ends)


def _unfit_error(axis: Axis, plan: _Plan, windows: _Windows, index: int) -> FoldframeError:
    """Explain the latest window that has no split; all those after it have one."""
    show, fitting = axis.clock.show, plan.k - 1 - index
    cutoff, end = windows.cutoffs[index], windows.ends[index]
    longest = int((axis.line.last - axis.line.first).argmax())
    is_early = windows.stops[index] <= axis.line.first
    if windows.starts is not None:
        is_early |= windows.starts[index] < axis.earliest
    if is_early[longest]:
        cause = "there is too little history before the earlier ones"
        way_out = "shorten the horizon, the history or the gap"
    elif not axis.ruler.between(cutoff, end).any():
        cause = f"the window from {show(cutoff[longest])} up to {show(end[longest])} is empty"
        way_out = "lengthen the horizon, count it with ff.steps(n), or choose the cutoffs="
    else:
        cause = f"the window from {show(cutoff[longest])} has no rows to train on"
        way_out = "lengthen the history, or shorten the gap or the labels"
    count = f"Only the last {fitting} of" if fitting else "None of"
    if fitting:
        fewer = f"Keep the last {fitting} cutoffs" if plan.cutoffs else f"Use k={fitting}"
        way_out = f"{fewer}, or {way_out}"
    return FoldframeError(
        f"{count} the {plan.k} windows fit: {cause} ({axis.describe()}). "
        f"{way_out[0].upper()}{way_out[1:]}."
    )
