"""Which outputs change with later rows, or with targets that are not known yet."""

import numpy as np

from foldframe.arrays import Array
from foldframe.tracing.alterations import Boldness, Direction
from foldframe.tracing.evidence import Kind
from foldframe.tracing.experiment import Experiment
from foldframe.tracing.outputs import Matched
from foldframe.tracing.probes.held_out_rows import beyond_their_number
from foldframe.tracing.setting import Timing
from foldframe.tracing.variant import Variant

CHECKS = ("look_ahead",)


def probe(experiment: Experiment, timing: Timing) -> None:
    """Only held-out rows are altered, since a fit on the training rows may read any of those."""
    setting, base, steps = experiment.setting, experiment.base, timing.steps
    held = np.unique(steps[setting.is_held & (steps >= 0)])
    if not len(held):
        return
    # Of two cuts in a row, one is inside any week or month that an output may span.
    first, middle, after_it = held[
        [0, (len(held) - 1) // 2, min((len(held) + 1) // 2, len(held) - 1)]
    ]
    cuts: list[tuple[int, Direction]] = [(first, "high"), (middle, "low"), (after_it, "high")]
    has_run = [_cut(experiment, timing, base, *cut) for cut in dict.fromkeys(cuts)]
    gappy = experiment.alter.with_gaps(experiment.plain, setting.is_held & (steps == middle))
    if gappy.picks and (before := experiment.run(gappy)):
        # A backward fill shows only at a gap.
        has_run.append(_cut(experiment, timing, before, middle, "high"))
    if not any(has_run):
        experiment.could_not_probe(*CHECKS)
    if (longer := experiment.alter.with_a_later_end(experiment.plain)) and (
        after := experiment.run(longer)
    ):
        watched = (steps >= 0) & (steps < first)
        experiment.record(Kind.LATER_ROWS, base, after, experiment.moved(base, after, watched))
    for step in dict.fromkeys([first, held[-1]] if timing.has_gap else [held[-1]]):
        _unknown_targets(experiment, timing, step)


def probe_training_rows(experiment: Experiment, timing: Timing) -> None:
    setting, steps = experiment.setting, timing.steps
    trained = np.unique(steps[setting.trains & (steps >= 0)])
    for step in dict.fromkeys(trained[[0, len(trained) // 2]] if len(trained) else []):
        later = setting.trains & (steps > step)
        if later.any() and (after := _altered(experiment, experiment.plain, later, "high")):
            moved = experiment.moved(
                experiment.base, after, setting.trains & (steps >= 0) & (steps <= step)
            )
            experiment.record(Kind.LATER_TRAINING_ROWS, experiment.base, after, moved)


def _altered(
    experiment: Experiment, variant: Variant, mask: Array, direction: Direction
) -> Matched | None:
    def altered(boldness: Boldness) -> Variant:
        own = experiment.alter.with_features(variant, mask, direction, boldness)
        return experiment.alter.with_targets(
            own, mask, "lowest" if direction == "low" else "opposite"
        )

    return experiment.run_boldest(altered)


def _cut(
    experiment: Experiment, timing: Timing, before: Matched, step: int, direction: Direction
) -> bool:
    """Whether the function ran. With no later row, there is nothing for it to read."""
    later = experiment.setting.is_held & (timing.steps > step)
    if not later.any():
        return True
    if not (after := _altered(experiment, before.variant, later, direction)):
        return False
    watched = (timing.steps >= 0) & (timing.steps <= step)
    if before.are_keys:
        # A key that gathers a month is of the month's end.
        watched &= ~np.isin(before.of_inputs, before.of_inputs[later])
    moved = experiment.moved(before, after, watched)
    if moved := {s: move for s, move in moved.items() if experiment.is_open(s, Kind.LATER_ROWS)}:
        moved = beyond_their_number(experiment, before, after, watched, moved)
    experiment.record(Kind.LATER_ROWS, before, after, moved)
    return True


def _unknown_targets(experiment: Experiment, timing: Timing, step: int) -> None:
    """Half of a time's rows are watched, while the other half's targets, and the gap's, change."""
    setting, base, steps = experiment.setting, experiment.base, timing.steps
    now = np.flatnonzero(setting.is_held & (steps == step))
    watched = np.zeros(len(steps), bool)
    watched[now[1::2] if len(now) > 1 else now] = True
    is_now = setting.is_held & (steps == step) & ~watched
    in_gap = (steps >= timing.unknown_from[now[0]]) & (steps < step)
    for kind, mask in ((Kind.TARGETS_OF_ITS_TIME, is_now), (Kind.TARGETS_INSIDE_THE_GAP, in_gap)):
        if (mask & experiment.alter.is_labelled).any() and experiment.has_runs_left:
            if after := experiment.run(experiment.alter.with_targets(experiment.plain, mask)):
                experiment.record(kind, base, after, experiment.moved(base, after, watched))
            else:
                experiment.could_not_probe(*CHECKS)
