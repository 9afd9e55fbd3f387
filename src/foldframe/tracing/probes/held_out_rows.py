"""Which outputs of training rows change with the held-out rows, as any fit on all rows does."""

from collections.abc import Collection, Hashable
from functools import partial

import numpy as np

from foldframe.arrays import Array
from foldframe.tracing.alterations import Direction
from foldframe.tracing.evidence import Kind
from foldframe.tracing.experiment import Experiment
from foldframe.tracing.outputs import COLUMNS, ROWS, Matched, Move
from foldframe.tracing.probes.targets import record_training_rows

_MOST_FAVOURED, _RESHUFFLED = 3, 0.1
CHECKS = ("fitted_on_all",)
DIRECTIONS: tuple[Direction, ...] = ("high", "low", "missing")


def probe(experiment: Experiment) -> None:
    setting, base, alter = experiment.setting, experiment.base, experiment.alter
    flood = next(filter(None, map(experiment.run, alter.floods(experiment.plain))), base)
    by_number = {} if flood is base else experiment.moved(base, flood, setting.trains, frames=1)
    experiment.record(Kind.NUMBER_OF_ROWS, base, flood, by_number)
    has_run, is_shaken = not alter.features, False
    for direction in DIRECTIONS if alter.features else ():
        after = _altered(experiment, flood, direction)
        moved = _new(experiment, flood, after) if after else {}
        # Without the copies, the witness is plainer. And a function that takes the first four
        # fifths of the rows for its training side is not accused.
        is_shaken = is_shaken or any(subject in by_number for subject in moved)
        is_wanted = flood is not base and (moved or is_shaken or not after)
        if is_wanted and (plainer := _altered(experiment, base, direction)):
            _record(experiment, base, plainer, _new(experiment, base, plainer))
            has_run = True
        if after:
            unshaken = (
                {s: m for s, m in _new(experiment, flood, after).items() if s not in by_number}
                if moved
                else {}
            )
            _record(experiment, flood, after, unshaken)
            has_run = True
    if not has_run:
        experiment.could_not_probe(*CHECKS)
    if flood is not base:
        _flood_with_targets(experiment, flood, by_number)


def _flood_with_targets(
    experiment: Experiment, flood: Matched, by_number: Collection[Hashable]
) -> None:
    """A fifth of the targets seldom move a median, or change which features are the best."""
    alter = experiment.alter
    held = flood.variant.of(experiment.setting.is_held & alter.is_labelled)
    if not held.any():
        return
    variants = [alter.with_targets(flood.variant, held, "mostly highest")]
    if COLUMNS in experiment.found:
        unused = (f for f in alter.features if f.name not in flood.output.columns)
        numbers = [f for f in unused if f.is_number and f.freedom == "free"]
        numbers.sort(key=lambda feature: -feature.codes.size)
        variants += [
            alter.with_targets_like(flood.variant, held, f) for f in numbers[:_MOST_FAVOURED]
        ]
    shaken = [s for s in by_number if experiment.found[s].kind is Kind.NUMBER_OF_ROWS]
    for turn, variant in enumerate(variants):
        is_wanted = not turn or experiment.is_open(COLUMNS, Kind.OTHER_TARGETS)
        if is_wanted and experiment.has_runs_left and (after := experiment.run(variant)):
            record_training_rows(
                experiment, flood, after, unless=[s for s in shaken if s != COLUMNS]
            )


def _altered(experiment: Experiment, before: Matched, direction: Direction) -> Matched | None:
    held = before.variant.of(experiment.setting.is_held)
    altered = partial(experiment.alter.with_features, before.variant, held, direction)
    return experiment.run_boldest(altered)


def _new(experiment: Experiment, before: Matched, after: Matched) -> dict[Hashable, Move]:
    moved = experiment.moved(before, after, experiment.setting.trains, frames=1)
    return {s: move for s, move in moved.items() if experiment.is_open(s, Kind.HELD_OUT_FEATURES)}


def _record(
    experiment: Experiment, before: Matched, after: Matched, moved: dict[Hashable, Move]
) -> None:
    setting, timing = experiment.setting, experiment.setting.timing
    if not moved:
        return
    moved = beyond_their_number(experiment, before, after, setting.trains, moved)
    if timing and moved:
        earlier = experiment.moved(before, after, setting.trains_earlier)
        ahead = {subject: move for subject, move in earlier.items() if subject in moved}
        experiment.record(Kind.LATER_ROWS, before, after, ahead)
    experiment.record(Kind.HELD_OUT_FEATURES, before, after, moved)


def beyond_their_number(
    experiment: Experiment,
    before: Matched,
    after: Matched,
    watched: Array,
    moved: dict[Hashable, Move],
) -> dict[Hashable, Move]:
    """A filter may drop other altered rows, and so shift row numbers, seeded noise and `sample`.

    Such a column stays put once both runs have only the altered rows that both keep.
    """
    if ROWS in moved and _is_drawn(experiment):
        experiment.record(Kind.NUMBER_OF_ROWS, before, after, {ROWS: moved.pop(ROWS)})
    is_kept = [np.isin(run.of_inputs, run.of_outputs) for run in (before, after)]
    is_steady = before.variant.of(watched) | (is_kept[0] == is_kept[1])
    if (
        is_steady.all()
        or before.are_keys
        or not (moved.keys() - {ROWS, COLUMNS} and experiment.has_runs_left)
    ):
        return moved
    places = np.flatnonzero(is_steady)
    one, other = (experiment.run(run.variant.taking(places)) for run in (before, after))
    if not (one and other):
        return moved
    still = experiment.moved(one, other, watched)
    shifted = {s: move for s, move in moved.items() if s not in (*still, ROWS, COLUMNS)}
    experiment.record(Kind.NUMBER_OF_ROWS, before, after, shifted)
    return {subject: move for subject, move in moved.items() if subject not in shifted}


def _is_drawn(experiment: Experiment) -> bool:
    """Whether a few held-out rows fewer change many of the training rows that are kept."""
    if experiment.base.are_keys or not experiment.has_runs_left:
        return False
    base, setting = experiment.base, experiment.setting
    held = np.flatnonzero(setting.is_held & np.isin(base.of_inputs, base.of_outputs))
    held = held[: 2 + len(base.output) // 50]
    if not (fewer := experiment.run(base.variant.taking(np.delete(base.variant.origins, held)))):
        return False
    move = experiment.moved(base, fewer, setting.trains).get(ROWS)
    kept = np.count_nonzero(base.outputs_of_only(setting.trains))
    return move is not None and len(move.places) > _RESHUFFLED * int(kept)
