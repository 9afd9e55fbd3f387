"""Splits for crossed keys, such as raters and items."""

from __future__ import annotations

from typing import Unpack, cast

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array, gather
from foldframe.errors import FoldframeError, brief
from foldframe.frames.dispatch import Bound, Frame
from foldframe.frames.keys import Keys
from foldframe.planning.balance import Goal, search
from foldframe.planning.randomness import Stream
from foldframe.planning.windows import label_sides
from foldframe.schemes.job import TRAIN_AND_VALID, Job
from foldframe.schemes.options import Options
from foldframe.schemes.sample import Sample

_ATTEMPTS = 40


class CrossedScheme(Bound[Frame]):
    def crossed(
        self, groups: Keys, k: int = 3, *, seed: int = 0, **options: Unpack[Options]
    ) -> Frame:
        """Add `split_0` … `split_{k-1}`, whose two sides share no value of any key.

        Each key's values are dealt to k folds. Split i validates on the rows whose keys are all in
        fold i, and trains on those with none there. Rows that bridge the two are on no side.

        Args:
            groups: Two or more keys.
            k: The number of splits.
            seed: The same seed gives the same splits, in every library.
            **options: `prefix`, `overwrite`, `within`, `missing`, `roles` and `ignore`.

        Examples:
            >>> ratings = pl.DataFrame({"rater": list("aabb"), "item": list("xyxy")})
            >>> splits = ratings.cv.crossed(["rater", "item"], k=2)
            >>> splits.cv.check(group=["rater", "item"]).ok, splits["split_0"].null_count()
            (True, 2)
        """
        k = arguments.whole("k", k, 2)
        job = Job(self._frame, "crossed", "split", options, seed=seed, group=groups)
        if len(job.request.group) < 2:
            raise FoldframeError(
                f"groups={brief(groups)} must list two or more keys, as in ['rater', 'item']. "
                "For one key, use grouped."
            )
        for sample in job.samples():
            names = job.column_names(sample, k, "Use a smaller k.")
            for key, coded in zip(job.request.group, sample.keys, strict=True):
                if coded.size < k:
                    raise FoldframeError(
                        f"k={k} splits need {k} values of each key, but {key!r} has only "
                        f"{coded.size}{sample.where}. Use a smaller k."
                    )
            for name, labels in zip(names, _cross(sample, k, job.stream(sample.name)), strict=True):
                job.write(sample, name, labels, TRAIN_AND_VALID)
        return cast(Frame, job.finish())


def _cross(sample: Sample, k: int, stream: Stream) -> list[Array]:
    goals = [Goal(sample.rows.count(key)[:, None], np.ones(k)) for key in sample.keys]
    # In a sparse table, a deal can leave a split without rows whose keys all meet.
    for _ in range(_ATTEMPTS):
        pairs = zip(goals, sample.keys, strict=True)
        folds = [gather(search(goal, stream), key.codes) for goal, key in pairs]
        splits = []
        for fold in range(k):
            hits = [labels == fold for labels in folds]
            sides = [~np.logical_or.reduce(hits), np.logical_and.reduce(hits)]
            if not all(side.any() for side in sides):
                break
            splits.append(label_sides(sides))
        else:
            return splits
    raise FoldframeError(
        f"The keys meet too rarely for k={k} crossed splits{sample.where}: a side keeps coming out "
        "empty. Use a smaller k; or, if one key lies inside another, use grouped with the outer."
    )
