"""Schemes that draw afresh for every split: Monte Carlo and the bootstrap."""

from fractions import Fraction
from typing import Any

import numpy as np

from foldframe import arguments
from foldframe.arrays import Coded, combine, gather, single
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import FoldframeError, brief
from foldframe.keys.classes import Spread, read_classes
from foldframe.keys.key import Keys
from foldframe.planning.sampling import Urn
from foldframe.schemes.core.call import TRAIN_AND_VALID, SchemeCall
from foldframe.schemes.core.dealers import side_dealer
from foldframe.schemes.core.group_tally import GroupTally
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.pool import Pool
from foldframe.schemes.core.sizes import (
    held_rows,
    parse_rows,
    refuse_row_counts,
    side_sizes,
    spread_over,
)
from foldframe.time.lengths import RowCount


class ResamplingSchemes[Frame](FrameMethods[Frame]):
    """The methods of `.cv` that draw any number of splits."""

    def monte_carlo(
        self,
        n: int = 10,
        *,
        valid: float | RowCount | tuple[float | RowCount, float | RowCount] = 0.2,
        group: Keys = None,
        stratify: Keys = None,
        apart: Keys = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add `split_0` … `split_{n-1}`, each a fresh random split into `train` and `valid`.

        Args:
            n: The number of splits.
            valid: A share or a count of the rows. A pair is a range to draw each split's size from.
            group: Rows that share this key stay on one side. Every group has the same chance, and
                the splits come in rounds whose validation sides do not overlap.
            stratify: Give each side its share of every class.
            apart: Rows that share this key with a validation row do not train. With `ff.near`,
                `ff.similar` or `ff.linked`, it is the rows near one.
                Without `group`, the rows are cut so that few are lost.
            weight: Sizes and class shares are sums of this column, not counts of rows.
            train_only: Rows where this is true, such as augmented copies, never validate. They
                train where their group does, and are otherwise on no side.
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
            >>> splits = pl.DataFrame({"x": range(10)}).cv.monte_carlo(3, valid=0.3)
            >>> [len(valid) for _, valid in splits.cv.splits()]
            [3, 3, 3]
        """
        n, bounds = arguments.whole("n", n, 1), _parse_range(valid)
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        refuse_row_counts(weight, valid=valid)
        keys: dict[str, Any] = {"group": group, "stratify": stratify, "apart": apart}
        keys |= {"weight": weight, "train_only": train_only}
        call = SchemeCall(self._frame, "monte_carlo", "split", options, seed=seed, **keys)
        for pool in call.pools():
            names = call.column_names(pool, n, "Use a smaller n.")
            least, most = (held_rows(pool, {"valid": size})[0] for size in bounds)
            if least > most:
                raise FoldframeError(f"valid={brief(valid)} must give the smaller size first.")
            low, high = (int(side_sizes(pool.total, [rows])[1]) for rows in (least, most))
            dealer = side_dealer(
                call, pool, spread_over(pool, np.array([low, pool.total - high])), n
            )
            sizes = [
                Fraction(low + call.stream(f"{name}:size").integer(high - low + 1))
                if low < high
                else least
                for name in names
            ]
            splits = ((n, dealer.sides([rows], n)) for n, rows in zip(names, sizes, strict=True))
            call.write_sides(pool, splits, TRAIN_AND_VALID)
        return call.finish()

    def bootstrap(
        self,
        n: int = 10,
        *,
        group: Keys = None,
        stratify: Keys = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Draw training rows with replacement, and validate on those never drawn.

        Adds `split_i` and `split_i_draws` for each split. `splits`, `frames` and `evaluate` repeat
        each training row as often as it was drawn.

        Args:
            n: The number of splits.
            group: Draw whole groups.
            stratify: Draw each class to its own size. With `group`, a group counts as the class
                of which it holds the largest share.
            seed: The same seed gives the same draws, in every library.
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
            >>> drawn = pl.DataFrame({"x": range(100)}).cv.bootstrap(1)
            >>> drawn.columns, drawn["split_0_draws"].sum()
            (['x', 'split_0', 'split_0_draws'], 100)
        """
        n = arguments.whole("n", n, 1)
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        call = SchemeCall(
            self._frame, "bootstrap", "split", options, seed=seed, group=group, stratify=stratify
        )
        call.reserve(2 * n, "Use a smaller n.")
        for pool in call.pools():
            urn = Urn(_strata(call, pool))
            if urn.sizes.max() < 2:
                unit = "group" if pool.keys else "row"
                each_class = " of each class" if call.named.stratify else ""
                raise FoldframeError(
                    f"No {unit} could ever be out of bag: there is only one {unit}"
                    f"{each_class}{pool.where}. "
                    f"A bootstrap needs more {unit}s, or fewer classes."
                )
            for name in call.column_names(pool, n):
                stream = call.stream(name)
                while (draws := urn.resample(stream)).all():
                    pass
                draws = gather(draws, pool.groups.codes) if pool.keys else draws
                call.write(pool, name, (draws == 0).view(np.int8), TRAIN_AND_VALID)
                call.write(pool, f"{name}_draws", draws)
        return call.finish()


def _parse_range(valid: Any) -> tuple[int | float, int | float]:
    low, high = valid if isinstance(valid, tuple | list) and len(valid) == 2 else (valid, valid)
    return parse_rows("valid", low), parse_rows("valid", high)


def _strata(call: SchemeCall[Any], pool: Pool) -> Coded:
    if pool.keys:
        return GroupTally(call, pool, Spread()).strata()
    keys = [read_classes(pool.rows, key, Spread()) for key in call.named.stratify]
    return combine(keys) if keys else single(len(pool.rows))
