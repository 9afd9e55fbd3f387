"""What a change to a split costs in training rows, and when that is too much."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from foldframe.arrays import Array
from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.assignments.sides import Sides
from foldframe.audit.request import Request
from foldframe.errors import brief, counted, from_table
from foldframe.keys.classes import Spread, read_classes
from foldframe.planning.balance.goal import dense

# With more, counting each in every split would take too long, and few rows have one anyway.
_MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Cost:
    """The rows that are put on no side, in the split that loses most; and any `harm`, in words."""

    rows: float = 0
    harm: str | None = None

    @classmethod
    def worst(cls, costs: Iterable[Cost]) -> Cost:
        costs = list(costs)
        harms = (cost.harm for cost in costs if cost.harm)
        return cls(max((cost.rows for cost in costs), default=0), next(harms, None))

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.rows + other.rows, self.harm or other.harm)


class Census:
    """Counts a request's rows by class. Without classes, all rows are of one."""

    def __init__(self, request: Request) -> None:
        self._request, self._key = request, next(iter(request.classes), None)
        self._name: Callable[[int], str] = str

    def by_part(self, column: SplitColumn) -> Array:
        """Parts × classes."""
        key = self._key
        if key is None:
            return column.counts[:, None]
        rows = self._request.table.summarise([column.name, *key.columns])
        classes = read_classes(rows, key, Spread())
        if classes.numbers is not None or classes.size * len(column.counts) > _MOST_CELLS:
            return column.counts[:, None]
        labelled = np.arange(classes.size)
        labelled = labelled if classes.is_missing is None else labelled[~classes.is_missing]
        self._name = lambda place: classes.name(int(labelled[place]))
        return dense(classes.totals_by(rows.parts(column), rows.weights))[:, labelled]

    def training(self, assignment: Assignment) -> tuple[Array, Array]:
        """For each split, its training rows; and the same by class."""
        totals, by_class = [], []
        for column in assignment.columns:
            sides = Sides.of(column)
            trains = sides.roles == TRAIN
            totals.append(sides.totals(column.counts)[trains])
            by_class.append(sides.totals(self.by_part(column))[trains])
        return np.concatenate(totals), np.vstack(by_class)

    def loss(self, had: tuple[Array, Array], has: tuple[Array, Array]) -> Cost:
        """From the training rows that each split had, to those that it has."""
        (rows, by_class), (left, left_by_class) = had, has
        if not len(rows) or by_class.shape != left_by_class.shape:
            return Cost()
        split = int((rows - left).argmax())
        lost, harm = int((rows - left)[split]), None
        if 2 * lost > rows[split]:
            harm = f"takes {lost:,} of the {counted(int(rows[split]), 'training row')}"
        elif by_class.shape[1] > 1 and (2 * left_by_class < by_class).any():
            split, code = np.argwhere(2 * left_by_class < by_class)[0].tolist()
            name = from_table(brief(self._name(code)))
            harm = f"takes over half of the training rows of the class {name}"
            if not left_by_class[split, code]:
                harm = f"leaves the class {name} no training row"
        return Cost(max(0, lost), harm)


def cost_of_repair(
    before: Request, after: Request, pairs: Sequence[tuple[Assignment, Assignment]]
) -> Cost:
    """`pairs` have each assignment as it was, and as it is."""
    old, new = Census(before), Census(after)
    return Cost.worst(old.loss(old.training(was), new.training(now)) for was, now in pairs)


def cost_of_splitting(request: Request, made: Sequence[Assignment], is_forward: bool) -> Cost:
    """The rows that new assignments leave on no side could all have trained."""
    census, total = Census(request), Cost()
    holdouts = [c for c in request.catalog.holdouts() if not c.is_among_folds]
    for assignment in (a for a in made if not a.is_inner):
        # Early windows are short by design, so the fullest split is the one to judge.
        column = (min if is_forward else max)(assignment.columns, key=lambda c: c.counts[-1])
        by_part = census.by_part(column)
        outside, outside_by_class = 0, np.zeros(by_part.shape[1], np.int64)
        if holdouts and not assignment.is_holdout:
            around = min(holdouts, key=lambda holdout: holdout.counts[TRAIN])
            outside, outside_by_class = (
                around.counts[1:].sum(),
                census.by_part(around)[1:].sum(axis=0),
            )
        trains = slice(-1) if column.kind == "fold" else slice(TRAIN + 1)
        has = column.counts[trains].sum(), by_part[trains].sum(axis=0)
        had = has[0] + column.counts[-1] - outside, has[1] + by_part[-1] - outside_by_class
        if assignment.is_holdout:
            # Nor may a class be held out whole.
            had = had[0], np.where(has[1] > 0, had[1], by_part.sum(axis=0))
        total += census.loss((had[0][None], had[1][None]), (has[0][None], has[1][None]))
    return total


def price(rows: int, tried_on: int | None) -> str:
    about = "about " if tried_on else ""
    return f"at a cost of {about}{counted(rows, 'row')}" if rows else "at no cost in rows"


def on_a_sample(tried_on: int | None) -> str:
    return f" (tried on a sample of {tried_on:,} rows)" if tried_on else ""
