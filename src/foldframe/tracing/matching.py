"""Finds which input row each output row stands for, by the first way that is shown to hold."""

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldframe.arrays import Array, joint_hash, sorted_set
from foldframe.backends.rebuilding import Mark
from foldframe.errors import FoldframeError, listed
from foldframe.tracing.outputs import Matched, Output, comparable, differ
from foldframe.tracing.runner import Runner

# Of the rows, how many a way must account for.
_MOST_ROWS, _LEAST_DISTINCT = 0.5, 0.3


class Unmatched(Exception):
    """A run's rows cannot be followed in the way that the first run's could."""


@dataclass(frozen=True)
class Matcher:
    """By a `mark`; or by the values of some `columns`; or, with neither, by position."""

    runner: Runner
    mark: Mark | None = None
    columns: Sequence[Hashable] = ()
    are_keys: bool = False

    def match(self, output: Output) -> Matched:
        ids = output.variant.ids
        if self.columns:
            if not output.columns.keys() >= set(self.columns):
                raise Unmatched
            return Matched(output, *_by_values(output, self.columns), self.are_keys)
        if self.mark:
            if output.marks is None:
                raise Unmatched
            return Matched(output, ids, np.append(ids, [-1])[output.marks])
        sides = self.runner.sides(output.variant)
        if output.sizes != tuple(map(len, sides)):
            raise Unmatched
        return Matched(output, ids, ids[np.concatenate(sides)])


def find_matcher(
    runner: Runner, first: Output, unsteady: Collection[Hashable]
) -> tuple[Matcher, Matched] | None:
    """And the plain run, matched by it. The `unsteady` outputs differ between equal runs."""
    plain, setting = first.variant, first.variant.setting
    if setting.key:
        if lacking := [name for name in setting.key if name not in first.columns]:
            raise FoldframeError(
                f"key={lacking[0]!r} is not among the function's outputs, which are "
                f"{listed(first.columns, 20)}. Keep it in the result, or leave key= out."
            )
        matcher = Matcher(runner, columns=setting.key, are_keys=True)
        matched = matcher.match(first)
        if len(matched.made_up) > _MOST_ROWS * len(first):
            raise FoldframeError(
                f"key={listed(setting.key)} has other values in the function's result than in the "
                "frame. Name columns that it leaves as they are."
            )
        return matcher, matched
    for mark in setting.rebuilder.marks:
        # A mark counts only if it survives, and changes nothing else.
        with suppress(Exception):
            marked = runner.run(plain, mark)
            is_harmless = first.differs_in_any_order(marked) <= set(unsteady)
            if is_harmless and _are_kept(marked):
                return (matcher := Matcher(runner, mark)), matcher.match(marked)
    columns = _unchanged_columns(first, unsteady) if setting.rebuilder.is_lazy else []
    if not columns and _keeps_positions(runner, first, unsteady):
        return (matcher := Matcher(runner)), matcher.match(first)
    if columns := columns or _unchanged_columns(first, unsteady):
        return (matcher := Matcher(runner, columns=columns)), matcher.match(first)
    return None


def _are_kept(marked: Output) -> bool:
    if marked.marks is None or not len(marked):
        return False
    return bool((marked.marks >= 0).mean() >= _MOST_ROWS)


def _keeps_positions(runner: Runner, first: Output, unsteady: Collection[Hashable]) -> bool:
    """Whether some varied output follows its row when the rows are shuffled."""
    plain, matcher = first.variant, Matcher(runner)
    with suppress(Exception):
        before = matcher.match(first)
        order = plain.setting.stream("positions").permutation(len(plain))
        after = matcher.match(runner.run(plain.taking(order)))
        rows = [np.argsort(run.of_outputs) for run in (before, after)]
        for name in first.columns.keys() - set(unsteady):
            one, other = comparable(
                first.columns[name][rows[0]], after.output.columns[name][rows[1]]
            )
            commonest = one.unique_counts().to_numpy().max()
            if commonest < len(one) - 10 and not differ(one, other, first.tolerance(name)).any():
                return True
    return False


def _by_values(output: Output, names: Sequence[Hashable]) -> tuple[Array, Array]:
    """A hash of each input row's values, and of each output row's, that holds from run to run."""
    pairs = []
    for name in names:
        given, returned = output.variant.values(name), output.columns[name]
        if given.dtype.is_numeric() and not (given.abs() > 2**53).any():
            # A null among the altered rows may turn whole numbers into floats.
            given = given.cast(pl.Float64)
        pairs.append([values.hash().to_numpy() for values in comparable(given, returned)])
    inputs, outputs = (joint_hash(side).view(np.int64) for side in zip(*pairs, strict=True))
    return inputs, outputs


def _unchanged_columns(first: Output, unsteady: Collection[Hashable]) -> list[Hashable]:
    """Those that pass through the function, if together they tell many rows apart."""
    setting = first.variant.setting

    def share_found(names: Sequence[Hashable]) -> float:
        return 1 - len(Matched(first, *_by_values(first, names)).made_up) / max(1, len(first))

    def is_telling(names: Sequence[Hashable]) -> bool:
        inputs = _by_values(first, names)[0]
        return len(sorted_set(inputs)) >= _LEAST_DISTINCT * len(inputs)

    passed = [name for name in setting.table.unique_names() if name in first.columns]
    passed = [name for name in passed if name not in unsteady and name not in setting.targets]
    shares = {name: share_found([name]) for name in passed}
    chosen, found = list[Hashable](), 1.0
    for name in sorted((n for n in passed if shares[n] >= _MOST_ROWS), key=lambda n: -shares[n]):
        share = share_found([*chosen, name])
        # A column that is filled or clipped in a few rows would hide those very rows.
        is_lossless = share >= min(found, len(first.variant) / len(first) - 1e-9)
        if is_lossless or (share >= _MOST_ROWS and not (chosen and is_telling(chosen))):
            chosen, found = [*chosen, name], share
    return chosen if chosen and is_telling(chosen) else []
