"""Which outputs change with held-out targets: with their own row's, or with another's."""

from collections.abc import Collection, Hashable, Mapping

import numpy as np

from foldframe.arrays import Array
from foldframe.tracing.evidence import Kind
from foldframe.tracing.experiment import Experiment
from foldframe.tracing.outputs import COLUMNS, Matched, Move, comparable, made_up_moves

CHECKS = ("own_target", "held_out_target")
_FIRST_GUESSES, _HALVES, _THINNINGS = 2, 3, 3


def probe(experiment: Experiment) -> None:
    setting, base = experiment.setting, experiment.base
    held = setting.is_held & experiment.alter.is_labelled
    if not held.any():
        return
    if not (flipped := _flip(experiment, held)):
        experiment.could_not_probe(*CHECKS)
        return
    record_training_rows(experiment, base, flipped)
    moved = experiment.moved(base, flipped, held)
    pending = {s: move.places for s, move in moved.items() if s not in setting.targets}
    for guess in range(_FIRST_GUESSES):
        pending = _try_one_row(experiment, pending, guess)
    # A target that is scaled may read the others.
    worked = [name for name in setting.targets if name in moved and not _is_as_given(base, name)]
    if pending or worked:
        pending = _try_halves(experiment, held, pending)
    for _ in range(_THINNINGS):
        pending = _thin_out(experiment, pending)
    for guess in range(len(pending)):
        pending = _try_one_row(experiment, pending, guess)
    _try_a_gap(experiment, held)
    # They moved with held-out targets, though no smaller experiment showed whose.
    unexplained = {
        s: move for s, move in moved.items() if s not in (*setting.targets, *experiment.found)
    }
    experiment.record(_of_others(experiment), base, flipped, unexplained)


def record_training_rows(
    experiment: Experiment, before: Matched, after: Matched, unless: Collection[Hashable] = ()
) -> None:
    """For two runs that differ only in held-out targets. Nothing is said of those in `unless`."""
    setting, timing = experiment.setting, experiment.setting.timing

    def record(kind: Kind, found: Mapping[Hashable, Move]) -> None:
        experiment.record(kind, before, after, {s: m for s, m in found.items() if s not in unless})

    moved = experiment.moved(before, after, setting.trains, frames=2)
    shared: dict[Hashable, Move] = {
        subject: moved.pop(subject) for subject in [COLUMNS] if subject in moved
    }
    if timing and moved:
        record(Kind.LATER_ROWS, experiment.moved(before, after, setting.trains_earlier))
    record(Kind.OTHER_TARGETS, shared if timing else shared | made_up_moves(before, after))
    record(Kind.OTHER_TARGETS_IN_TRAINING, moved)


def probe_training_rows(experiment: Experiment) -> None:
    """An encoding that is fitted on the training rows reads each one's own target."""
    setting, base = experiment.setting, experiment.base
    trained = setting.trains & experiment.alter.is_labelled
    if not (trained.any() and (flipped := _flip(experiment, trained))):
        return
    moved = experiment.moved(base, flipped, trained)
    places = {
        s: m.places for s, m in moved.items() if s not in (*setting.targets, *experiment.found)
    }
    if places and (single := _flip(experiment, mask := _mask(experiment, [_likeliest(places, 0)]))):
        own = {s: move for s, move in experiment.moved(base, single, mask).items() if s in places}
        experiment.record(Kind.OWN_TARGET_IN_TRAINING, base, single, own)


def _flip(experiment: Experiment, mask: Array) -> Matched | None:
    if not experiment.has_runs_left:
        return None
    return experiment.run(experiment.alter.with_targets(experiment.plain, mask))


def _mask(experiment: Experiment, places: Array | list[int]) -> Array:
    mask = np.zeros(len(experiment.plain), bool)
    mask[places] = True
    return mask


def _is_as_given(base: Matched, name: Hashable) -> bool:
    given, returned = comparable(base.variant.values(name), base.output.columns[name])
    return returned.drop_nulls().is_in(given.implode()).all()


def _of_others(experiment: Experiment) -> Kind:
    """In time, the cuts tell whether the other rows are later ones."""
    return Kind.STEP_AHEAD if experiment.setting.timing else Kind.OTHER_TARGETS


def _likeliest(pending: Mapping[Hashable, Array], guess: int) -> int:
    """A row of the subject that has fewest, at which as many others as possible moved too."""
    votes = np.bincount(np.concatenate(list(pending.values())))
    by_size = sorted(pending.values(), key=len)
    own = by_size[guess % len(by_size)]
    best = own[votes[own] == votes[own].max()]
    return int(best[(len(best) // 2 + 7 * guess) % len(best)])


def _see(experiment: Experiment, mask: Array) -> tuple[Matched, dict[Hashable, Move]] | None:
    """Flips some held-out targets. Gives what moved at those rows, and records the rest."""
    if not (run := _flip(experiment, mask)):
        return None
    base, others = experiment.base, experiment.setting.is_held & ~mask
    if base.are_keys:
        others &= ~np.isin(base.of_inputs, base.of_inputs[mask])
    experiment.record(_of_others(experiment), base, run, experiment.moved(base, run, others))
    return run, experiment.moved(base, run, _with_twins(base, mask))


def _with_twins(base: Matched, mask: Array) -> Array:
    """Rows that only their values tell apart can be watched only together."""
    return np.isin(base.of_inputs, base.of_inputs[mask])


def _try_one_row(
    experiment: Experiment, pending: dict[Hashable, Array], guess: int
) -> dict[Hashable, Array]:
    """Only this shows beyond doubt that an output reads its own target."""
    if not pending:
        return pending
    if seen := _see(experiment, _mask(experiment, [_likeliest(pending, guess)])):
        own = {s: move for s, move in seen[1].items() if s not in experiment.setting.targets}
        experiment.record(Kind.OWN_TARGET, experiment.base, seen[0], own)
    return {s: places for s, places in pending.items() if experiment.is_open(s, Kind.OWN_TARGET)}


def _try_a_gap(experiment: Experiment, held: Array) -> None:
    """A fill by class reads a row's own target, but the held-out rows may happen to have no gap."""
    found = experiment.found.items()
    subjects = {s for s, own in found if own.kind is Kind.OTHER_TARGETS_IN_TRAINING}
    mask = _mask(experiment, np.flatnonzero(held)[:1])
    subjects -= set(experiment.setting.targets)
    if not (subjects and (gappy := experiment.alter.with_gaps(experiment.plain, mask)).picks):
        return
    before, after = map(experiment.run, (gappy, experiment.alter.with_targets(gappy, mask)))
    if before and after:
        moved = experiment.moved(before, after, mask)
        own = {s: moved[s] for s in subjects if s in moved}
        experiment.record(Kind.OWN_TARGET, before, after, own)


def _try_halves(
    experiment: Experiment, held: Array, pending: dict[Hashable, Array]
) -> dict[Hashable, Array]:
    """A few rows may read their own target among many that read another's. They move if it does."""
    luck = experiment.setting.stream("halves").raw(len(held))
    for bit in range(_HALVES if pending else 1):
        half = held & (luck >> bit & 1 > 0)
        if not (run := _flip(experiment, half)):
            continue
        base = experiment.base
        rest = held & ~_with_twins(base, half)
        outside, inside = (experiment.moved(base, run, mask) for mask in (rest, held & ~rest))
        experiment.record(_of_others(experiment), base, run, outside)
        for subject, places in pending.items():
            is_moved = np.zeros(len(held), bool)
            for own in (own[subject] for own in (outside, inside) if subject in own):
                is_moved[own.places] = True
            pending[subject] = places[is_moved[places] == half[places]]
    return {subject: places for subject, places in pending.items() if len(places)}


def _thin_out(experiment: Experiment, pending: dict[Hashable, Array]) -> dict[Hashable, Array]:
    """With only these rows flipped, one that moved for its neighbour's sake no longer does."""
    if not pending or not (
        seen := _see(experiment, _mask(experiment, np.concatenate(list(pending.values()))))
    ):
        return pending
    kept = {
        s: np.intersect1d(places, seen[1][s].places)
        for s, places in pending.items()
        if s in seen[1]
    }
    return {subject: places for subject, places in kept.items() if len(places)}
