"""How a key lies among the other columns: as a panel's units do, or an experiment's blocks."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import chdtr

from foldframe.arrays import Array, Coded, combine, crosstab, pair, tally
from foldframe.audit.profile.names import hint_of, names_a_sampling_unit
from foldframe.audit.profile.variable import Variable

# Chance would make groups so even this seldom.
_BY_CHANCE = 0.002
_LEAST_AT_A_STEP = 4


@dataclass(frozen=True)
class Design:
    """`steps` are what every key goes through: the years of a panel, or a trial's treatments.

    They are made of the columns `factors`. A key has at most one row at each value of `step`. In a
    panel, that column is in order.
    """

    steps: Coded | None = None
    step: Variable | None = None
    factors: Sequence[Hashable] = ()

    @property
    def is_panel(self) -> bool:
        return self.step is not None and _is_in_order(self.step)

    @property
    def is_over_units(self) -> bool:
        """Each day has one row for each cow, but then it is the days that are the steps."""
        return self.step is not None and names_a_sampling_unit(self.step.name)


def design_of(key: Variable, others: Sequence[Variable]) -> Design:
    """`others` are the columns that could be its steps."""
    if step := _full_step(key, others):
        return Design(step.with_missing, step, [step.name])
    ragged = _ragged_step(key, others)
    factors = [v for v in others if _are_crossed(key, v)] if is_balanced(key) else []
    for columns in (factors, [ragged] if ragged else []):
        steps = combine([column.with_missing for column in columns]) if columns else None
        if steps and steps.size * _LEAST_AT_A_STEP <= key.known:
            return Design(steps, ragged, [column.name for column in columns])
    return Design(None, ragged)


def is_balanced(key: Variable) -> bool:
    """Whether its groups are more equal in size than chance makes them, so that someone did."""
    mean = key.counts.mean()
    # Every group has its first row, or it would not be there.
    return bool(mean >= 1.5 and _is_too_close(key.counts - 1, mean - 1, key.codes.size - 1))


def pairs_within(sizes: Array) -> float:
    return float(sizes @ (sizes - 1)) / 2


def _is_too_close(counts: Array, expected: Array, freedom: int) -> bool:
    """Pearson's test, on its lower tail."""
    return bool(chdtr(freedom, ((counts - expected) ** 2 / expected).sum()) < _BY_CHANCE)


def _are_crossed(key: Variable, other: Variable) -> bool:
    """Whether every key has the other's levels in the same shares."""
    if other.known < len(other.values) or other.codes.size * key.codes.size > 1.25 * key.known:
        return False
    cells = crosstab(key.with_missing, other.codes)[:-1]
    cells = cells[:, cells.any(axis=0)]
    expected = np.outer(key.counts, cells.sum(axis=0)) / key.known
    return _is_too_close(cells, expected, (len(cells) - 1) * (cells.shape[1] - 1))


def _full_step(key: Variable, others: Sequence[Variable]) -> Variable | None:
    """The column, if any, at each of whose values every key has one row. A time comes first."""
    if key.known < 2 * key.codes.size:
        return None
    for step in sorted(others, key=lambda variable: not _is_in_order(variable)):
        fits = key.counts.max() <= step.codes.size <= key.known / (0.7 * key.codes.size)
        if fits and _never_repeats(key, step):
            return step
    return None


def _ragged_step(key: Variable, others: Sequence[Variable]) -> Variable | None:
    """A column in order that never repeats within a key, where chance would often do so."""
    n, mates = key.known, pairs_within(key.counts)
    enough = 4 + 2 * np.log1p(len(others))
    for step in others:
        if _is_in_order(step) and step.counts.max(initial=0) <= key.codes.size:
            by_chance = mates * 2 * pairs_within(step.counts) / (n * (n - 1))
            if by_chance > enough and _never_repeats(key, step):
                return step
    return None


def _is_in_order(column: Variable) -> bool:
    """Each year has one row for each firm too, but the firms' numbers are in no order."""
    return column.is_ordered and hint_of(column.name) != "unit"


def _never_repeats(key: Variable, step: Variable) -> bool:
    return bool(tally(pair(key.with_missing, step.with_missing))[1].max() == 1)
