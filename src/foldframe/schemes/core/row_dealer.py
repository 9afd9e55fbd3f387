"""Deals single rows to folds or sides, class by class."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from foldframe.arrays import Array, Coded, combine, crosstab, rank, single
from foldframe.errors import BalanceWarning, FoldframeError, LimitError, counted
from foldframe.keys.classes import Classes, Spread, read_classes
from foldframe.keys.tags import as_members
from foldframe.planning.balance import Lottery, Units, divide, draw_sides
from foldframe.planning.dealing import deal, deal_runs
from foldframe.planning.multilabel import deal_labelled
from foldframe.planning.quotas import fold_quotas, side_quotas
from foldframe.planning.randomness import Stream
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.pool import Pool
from foldframe.schemes.core.repeats import draw_unseen, too_few_partitions
from foldframe.schemes.core.sizes import side_sizes

MOST_QUOTAS = 200_000_000
_RARE = 100


class RowDealer:
    """Deals one pool's rows, for one split after another."""

    def __init__(self, call: SchemeCall[Any], pool: Pool, spread: Spread) -> None:
        self._call, self._pool = call, pool
        self._keys = [read_classes(pool.rows, key, spread) for key in call.named.stratify]
        is_multilabel = _are_labels(self._keys)
        self._members = as_members(self._keys) if is_multilabel else None
        has_strata = self._keys and not is_multilabel
        self._strata = combine(self._keys) if has_strata else single(len(pool.rows))
        self._totals = self._keys[0].totals if self._keys else np.array([len(pool.rows)])
        self._seen: set[bytes] = set()

    def sides(self, held: Sequence[Fraction], name: str) -> Array:
        stream, total = self._call.stream(name), len(self._pool.rows)
        sizes = side_sizes(total, held)
        if self._members is not None:
            return deal_labelled(self._members, sizes, stream, are_sides=True)
        if len(self._keys) < 2:
            return deal(self._strata, side_quotas(self._totals, sizes, stream), stream)
        chances = [Fraction(int(rows), total) for rows in sizes[1:]]
        everyone = [np.ones(self._strata.size, bool)] * len(held)
        drawn = next(draw_sides(Lottery(), self._units, everyone, chances, stream))
        return deal(
            self._strata, np.column_stack([self._units.amounts - sum(drawn), *drawn]), stream
        )

    def folds(self, k: int, name: str, *, shuffle: bool = True, repeats: int = 1) -> Array:
        self._admit(k)
        stream = self._call.stream(name)
        if repeats == 1:
            return self._draw(k, stream, shuffle)
        labels = draw_unseen(lambda: self._draw(k, stream, shuffle), k, self._seen)
        if labels is None:
            rows = counted(len(self._pool.rows), "row")
            raise too_few_partitions(repeats, len(self._seen), k, rows)
        return labels

    def _draw(self, k: int, stream: Stream, shuffle: bool) -> Array:
        chance = stream if shuffle else None
        if self._members is not None:
            sizes = fold_quotas(np.array([len(self._pool.rows)]), k, stream)[0]
            labels = deal_labelled(self._members, sizes, stream, are_sides=False)
            return labels if shuffle else _in_order(labels, self._members, k)
        if len(self._keys) > 1:
            quotas = divide(self._units, k, stream).quotas()
        elif shuffle and self._ranks is not None:
            return deal_runs(self._ranks, self._strata.codes, k, stream)
        else:
            quotas = fold_quotas(self._totals, k, chance)
        return deal(self._strata, quotas, chance)

    @cached_property
    def _units(self) -> Units:
        return Units.of_rows(self._strata, self._keys)

    @cached_property
    def _ranks(self) -> Coded | None:
        numbers = self._keys[0].numbers if self._keys else None
        return None if numbers is None else rank(np.where(np.isnan(numbers), np.inf, numbers))

    def _admit(self, k: int) -> None:
        rows = len(self._pool.rows)
        if k > rows:
            raise FoldframeError(
                f"k={k} folds need at least {k} rows, but there are only {rows}"
                f"{self._pool.where}. Use a smaller k or more rows."
            )
        classes = self._strata.size if self._members is None else self._members.shape[1]
        if classes * k > MOST_QUOTAS:
            raise LimitError(
                f"{classes:,} classes in k={k:,} folds are past the limit of "
                f"{MOST_QUOTAS:,} for the two multiplied. Use fewer classes or folds."
            )
        for key, read in zip(self._call.named.stratify, self._keys, strict=True):
            rare = np.flatnonzero(read.totals < k)
            if len(rare) and read.numbers is None and k < rows:
                self._call.warn(
                    BalanceWarning(
                        f"stratify={key!r} has {counted(len(rare), 'class', 'classes')} with fewer "
                        f"than k={k} rows, so some folds lack them: "
                        f"{read.name(int(rare[0]))!r} has "
                        f"{read.totals[rare[0]]}. Merge rare classes, as ff.bins does for "
                        "numbers, or use a smaller k."
                    )
                )


def _are_labels(keys: Sequence[Classes]) -> bool:
    """Tags, or columns of yes and no. A few common ones are dealt faster by their combinations."""
    if any(key.tags is not None for key in keys):
        return True
    are_flags = len(keys) > 1 and all(key.size - (key.is_missing is not None) <= 2 for key in keys)
    return are_flags and (len(keys) > 3 or any(key.totals.min() < _RARE for key in keys))


def _in_order(labels: Array, members: Any, k: int) -> Array:
    """The same numbers of each kind of row in each fold, but in their given order."""
    marks = Stream(0, "labels").raw(members.shape[1])
    kinds = rank(members.astype(np.uint64) @ marks)
    return deal(kinds, crosstab(kinds, Coded(labels, k)), None)
