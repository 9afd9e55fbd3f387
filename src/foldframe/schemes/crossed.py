"""Splits for crossed keys, such as raters and items."""

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array, gather
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import FoldframeError, brief
from foldframe.keys.key import Keys
from foldframe.planning.balance import Goal, search
from foldframe.planning.randomness import Stream
from foldframe.planning.windows import label_sides
from foldframe.schemes.core.call import TRAIN_AND_VALID, SchemeCall
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.pool import Pool

_ATTEMPTS = 40


class CrossedScheme[Frame](FrameMethods[Frame]):
    """The method of `.cv` that splits on several keys at once."""

    def crossed(
        self,
        groups: Keys,
        k: int = 3,
        *,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add `split_0` … `split_{k-1}`, whose two sides share no value of any key.

        Each key's values are dealt to k folds. Split i validates on the rows whose keys are all in
        fold i, and trains on those with none there. Rows that bridge the two are on no side.

        Args:
            groups: Two or more keys, or an `ff.either` of columns that hold IDs of one kind.
            k: The number of splits.
            seed: The same seed gives the same splits, in every library.
            prefix: Put before the new columns' names: `"site"` gives `site_fold`.
            overwrite: Replace an assignment of the same name, and drop those made inside it. A
                list also drops the assignments that it names.
            within: An assignment to work inside; by default, every hold-out's training rows. Folds
                give `inner_0`, `inner_1` …, one for each training set. None uses every row.
            missing: What to do with a missing key or time, rather than raise an error: `"skip"`
                puts the row on no side, `"together"` makes such rows one group, and `"separate"`
                a group each.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            A new frame of the same type, with the new columns.

        Raises:
            FoldframeError: An argument is unsound, a key is missing, or the rows are too few.

        Examples:
            >>> ratings = pl.DataFrame({"rater": list("aabb"), "item": list("xyxy")})
            >>> splits = ratings.cv.crossed(["rater", "item"], k=2)
            >>> splits.cv.check(group=["rater", "item"]).ok, splits["split_0"].null_count()
            (True, 2)
        """
        k = arguments.whole("k", k, 2)
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        call = SchemeCall(self._frame, "crossed", "split", options, seed=seed, group=groups)
        if len(call.named.group) < 2 and not any(key.is_either for key in call.named.group):
            raise FoldframeError(
                f"groups={brief(groups)} must list two or more keys, as in ['rater', 'item']. "
                "For pairs of one kind, give ff.either('a', 'b'). For one key, use grouped."
            )
        for pool in call.pools():
            names = call.column_names(pool, k, "Use a smaller k.")
            for key, (coded, *_) in zip(call.named.group, pool.ids, strict=True):
                if coded.size < k:
                    raise FoldframeError(
                        f"k={k} splits need {k} values of each key, but {key!r} has only "
                        f"{coded.size}{pool.where}. Use a smaller k."
                    )
            for name, labels in zip(names, _cross(pool, k, call.stream(pool.name)), strict=True):
                call.write(pool, name, labels, TRAIN_AND_VALID)
        return call.finish()


def _cross(pool: Pool, k: int, stream: Stream) -> list[Array]:
    sizes = (np.sum([pool.rows.count(column) for column in own], axis=0) for own in pool.ids)
    goals = [Goal(rows[:, None], np.ones(k)) for rows in sizes]
    # In a sparse table, a deal can leave a split without rows whose keys all meet.
    for _ in range(_ATTEMPTS):
        dealt = zip((search(goal, stream) for goal in goals), pool.ids, strict=True)
        folds = [gather(labels, column.codes) for labels, own in dealt for column in own]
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
        f"The keys meet too rarely for k={k} crossed splits{pool.where}: a side keeps coming out "
        "empty. Use a smaller k; or, if one key lies inside another, use grouped with the outer."
    )
