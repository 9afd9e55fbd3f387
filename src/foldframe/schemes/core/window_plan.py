"""Turns the lengths of forward validation into the boundaries of its windows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array
from foldframe.assignments.catalog import AUTO
from foldframe.assignments.replacing import MOST_COLUMNS
from foldframe.errors import FoldframeError, brief
from foldframe.schemes.core.time_axis import TimeAxis
from foldframe.time.lengths import Length, Steps, list_points, parse_length

USUAL_WINDOWS = 5


@dataclass(frozen=True)
class WindowPlan:
    """The lengths and points that a call gave, before they meet the data."""

    # 0 stands for as many as fit.
    k: int
    # How much history a window needs. Where it `grows`, the window trains on all that there is.
    history: Length | None
    grows: bool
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
        grows: bool,
        horizon: Any,
        step: Any,
        gap: Any,
        end: Any,
        cutoffs: Any,
    ) -> WindowPlan:
        if k is AUTO:
            k = None if cutoffs is not None or (grows and history) else USUAL_WINDOWS
        k, points = 0 if k is None else arguments.whole("k", k, 1), []
        if cutoffs is not None:
            points = list_points(cutoffs)
            arguments.refuse(
                "with cutoffs=, which say where every window starts. Leave one of them out",
                step=step,
                k=None if k in (0, USUAL_WINDOWS, len(points)) else k,
            )
        to_the_end = isinstance(horizon, str) and horizon.strip().lower() == "rest"
        length = None if to_the_end else parse_length("horizon", horizon)
        if not (k or points or length):
            if step is None:
                raise FoldframeError(
                    "For as many windows as fit, say how far apart they are: give horizon=, such "
                    "as '1mo', or step=."
                )
            length = None if to_the_end else parse_length("step", step)
        return cls(
            len(points) or k,
            history,
            grows,
            length,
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
class Windows:
    """Windows × series: training is from `starts` to `stops`, validation `cutoffs` to `ends`."""

    starts: Array | None
    stops: Array
    cutoffs: Array
    ends: Array


def lay(axis: TimeAxis, plan: WindowPlan) -> Windows:
    clock, line = axis.clock, axis.line
    clock.admit(plan.history, plan.horizon, plan.step, plan.gap)
    if plan.end is None:
        end = axis.end_after(line.last, plan.horizon or plan.step)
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
    return Windows(starts, stops, cutoffs, ends)


def fitting(axis: TimeAxis, plan: WindowPlan) -> WindowPlan:
    """The plan with as many windows as the longest history allows, and at least one."""
    for k in (2**n for n in range(1, MOST_COLUMNS.bit_length() + 1)):
        if early := int(_too_early(axis, lay(axis, replace(plan, k=k))).all(axis=1).sum()):
            break
    return replace(plan, k=max(1, k - early))


def _too_early(axis: TimeAxis, windows: Windows) -> Array:
    is_early: Array = windows.stops <= axis.line.first
    return is_early if windows.starts is None else is_early | (windows.starts < axis.earliest)


def unfit_error(axis: TimeAxis, plan: WindowPlan, windows: Windows, index: int) -> FoldframeError:
    """Explain the latest window that has no split; all those after it have one."""
    show, fit = axis.clock.show, plan.k - 1 - index
    cutoff, end = windows.cutoffs[index], windows.ends[index]
    longest = int((axis.line.last - axis.line.first).argmax())
    if _too_early(axis, windows)[index, longest]:
        cause = "there is too little history before the earlier ones"
        way_out = "shorten the horizon, the history or the gap"
    elif not axis.ruler.between(cutoff, end).any():
        cause = f"the window from {show(cutoff[longest])} up to {show(end[longest])} is empty"
        way_out = "lengthen the horizon, count it with ff.steps(n), or choose the cutoffs="
    else:
        cause = f"the window from {show(cutoff[longest])} has no rows to train on"
        way_out = "lengthen the history, or shorten the gap or the labels"
    count = f"Only the last {fit} of" if fit else "None of"
    if fit:
        fewer = f"Keep the last {fit} cutoffs" if plan.cutoffs else f"Use k={fit}"
        way_out = f"{fewer}, or {way_out}"
    return FoldframeError(
        f"{count} the {plan.k} windows fit: {cause} ({axis.describe()}). "
        f"{way_out[0].upper()}{way_out[1:]}."
    )
