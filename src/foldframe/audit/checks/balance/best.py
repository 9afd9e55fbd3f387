"""Whether whole groups allow a clearly better balance than a split has."""

import math

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.sides import spread_of
from foldframe.audit.request import Request
from foldframe.keys.classes import class_counts, read_classes
from foldframe.keys.groups import read_groups
from foldframe.planning.balance import MOST_PARTS, Goal, search
from foldframe.planning.balance.goal import dense
from foldframe.planning.linking import link
from foldframe.planning.randomness import Stream

# The search must beat a split by this much before the split is called worse than it need be.
_CLEARLY_BETTER = 0.9


def better_imbalance(
    request: Request, column: SplitColumn, effort: float
) -> tuple[float, float] | None:
    """The search's imbalance and this column's, if the search clearly wins."""
    keys, groups = request.classes, request.groups
    rows = request.counting.rows(request.table, column, [*keys, *groups])
    parts = column.validating if column.kind == "fold" else column.sides
    if column.kind == "fold":
        rows = rows.where(rows.read(column) < len(parts))
    linked = link([read_groups(rows, key) for key in groups])
    is_drawn = column.draws is not None and column.kind != "fold"
    if is_drawn or not 2 <= len(parts) < min(linked.size, MOST_PARTS):
        return None
    classes = [read_classes(rows, key, spread_of(column)) for key in keys]
    weights = request.counting.weighed(rows).weights
    counts = class_counts(linked, classes, weights)
    loads = dense(class_counts(rows.parts(column), classes, weights))[parts]
    results = []
    for shares in _likely_shares(column, parts):
        goal = Goal(counts, shares, are_folds=column.kind == "fold")
        labels = search(goal, Stream(0, str(column.name)), effort)
        ours, theirs = goal.imbalance(goal.loads(labels)), goal.imbalance(loads)
        if ours >= _CLEARLY_BETTER * theirs:
            return None
        results.append((ours, theirs))
    return results[0]


def _likely_shares(column: SplitColumn, parts: Array) -> list[Array]:
    """Whole groups rarely hit the shares that were asked for, so round ones are tried too."""
    if column.kind == "fold":
        return [np.ones(len(parts))]
    shares = column.counts[parts] / column.counts[parts].sum()
    guesses = [tuple(shares[1:])]
    for rounding in (round, math.floor, math.ceil):
        guesses += [tuple(rounding(share * n) / n for share in shares[1:]) for n in (20, 10)]
    held = (guess for guess in dict.fromkeys(guesses) if min(guess) > 0 and sum(guess) < 1)
    return [np.array([1 - sum(guess), *guess]) for guess in held]
