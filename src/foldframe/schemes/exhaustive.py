"""Leave-one-out and leave-p-out, by row or by group."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import Any, Unpack, cast

import numpy as np

from foldframe import arguments
from foldframe.arrays import gather
from foldframe.errors import FoldframeError
from foldframe.frames.dispatch import Bound, Frame
from foldframe.frames.keys import Keys
from foldframe.planning.sampling import count_combinations, sample_combinations
from foldframe.schemes.group_tally import require_groups
from foldframe.schemes.job import TRAIN_AND_VALID, Job
from foldframe.schemes.options import Options
from foldframe.schemes.sample import Sample


class ExhaustiveSchemes(Bound[Frame]):
    def leave_one_out(self, group: Keys = None, **options: Unpack[Options]) -> Frame:
        """Add a column `fold` in which each row, or each group, is a fold of its own.

        Args:
            group: Leave out whole groups. They are numbered in order of their keys.
            **options: `prefix`, `overwrite`, `within`, `missing`, `roles` and `ignore`.

        Examples:
            >>> pl.DataFrame({"site": ["b", "a", "b"]}).cv.leave_one_out("site")["fold"].to_list()
            [1, 0, 1]
        """
        job = Job(self._frame, "leave_one_out", "fold", options, group=group)
        for sample in job.samples():
            (name,), units = job.column_names(sample), _units(job, sample, 1)
            labels = sample.groups.codes if sample.keys else np.arange(units, dtype=np.int32)
            job.write(sample, name, labels)
        return cast(Frame, job.finish())

    def leave_p_out(
        self,
        p: int,
        *,
        group: Keys = None,
        sample: int | None = None,
        seed: int = 0,
        **options: Unpack[Options],
    ) -> Frame:
        """Add a `split_…` column for every choice of `p` rows, or groups, to validate on.

        Args:
            p: How many rows or groups validate in each split.
            group: Leave out whole groups.
            sample: Make only this many of the splits, all different, chosen at random.
            seed: Decides which splits `sample` picks.
            **options: `prefix`, `overwrite`, `within`, `missing`, `roles` and `ignore`.

        Examples:
            >>> pl.DataFrame({"x": [1, 2, 3]}).cv.leave_p_out(2).row(0)
            (1, 'valid', 'valid', 'train')
        """
        p = arguments.whole("p", p, 1)
        job = Job(self._frame, "leave_p_out", "split", options, seed=seed, group=group)
        if sample is None:
            arguments.refuse("without sample=, since nothing is drawn", seed=job.seed or None)
        way_out = "Pass sample=100 for a random hundred of them."
        for rows in job.samples():
            units = _units(job, rows, p)
            choices: Iterable[Any]
            if sample is None:
                names = job.column_names(rows, count_splits(job, units, p, way_out), way_out)
                choices = map(list, combinations(range(units), p))
            else:
                wanted = arguments.whole("sample", sample, 1, count_combinations(units, p))
                names = job.column_names(rows, wanted, "Use a smaller sample.")
                choices = sample_combinations(units, p, wanted, job.stream(rows.name))
            for name, chosen in zip(names, choices, strict=True):
                labels = np.zeros(units, np.int8)
                labels[chosen] = 1
                labels = gather(labels, rows.groups.codes) if rows.keys else labels
                job.write(rows, name, labels, TRAIN_AND_VALID)
        return cast(Frame, job.finish())


def count_splits(job: Job, n: int, p: int, way_out: str) -> int:
    total = count_combinations(n, p)
    if total is None:
        raise job.too_many_columns("over 10³⁰", way_out)
    return total


def _units(job: Job, sample: Sample, p: int) -> int:
    """How many rows or groups there are, if that is enough to leave out p."""
    if sample.keys:
        require_groups(job, sample, p + 1, f"leaving out {p}")
        return sample.groups.size
    if len(sample.rows) <= p:
        raise FoldframeError(
            f"Leaving out {p} needs at least {p + 1} rows, but there are only "
            f"{len(sample.rows)}{sample.where}. Leave out fewer, or use more rows."
        )
    return len(sample.rows)
