"""K-fold cross-validation: plain, grouped, stratified, repeated and nested."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.names import stem_of_folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import FoldframeError
from foldframe.keys.classes import Spread
from foldframe.keys.key import Keys
from foldframe.schemes.core.call import TRAIN_AND_VALID, SchemeCall
from foldframe.schemes.core.dealers import row_dealer
from foldframe.schemes.core.earlier_split import EarlierSplit
from foldframe.schemes.core.group_dealer import GroupDealer
from foldframe.schemes.core.group_tally import GroupTally, require_groups
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.pool import Pool, read_pool


class FoldSchemes[Frame](FrameMethods[Frame]):
    """The methods of `.cv` that make k folds."""

    def kfold(
        self,
        k: int = 5,
        *,
        group: Keys = None,
        stratify: Keys = None,
        apart: Keys = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
        repeats: int = 1,
        shuffle: bool = True,
        balance: Literal["rows", "groups"] = "rows",
        keep: Any = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add a column `fold` of 0 … k-1. Each fold validates once, while the others train.

        With `apart` or `train_only`, a row may be on no side of some splits, so the folds are
        written as `split_0`, `split_1` …

        Args:
            k: The number of folds.
            group: Rows that share this key stay in one fold. With a list, no key crosses.
            stratify: Give each fold its share of every class. With a list, each is balanced.
                A numeric target is dealt in sorted runs of k, or in quantile bins with `group`.
            apart: Rows that share this key with a validation row do not train. With `ff.near`,
                `ff.similar` or `ff.linked`, it is the rows near one.
                Without `group`, the rows are cut so that few are lost.
            weight: Sizes and class shares are sums of this column, not counts of rows.
            train_only: Rows where this is true, such as augmented copies, never validate. They
                train where their group does, and are otherwise on no side.
            repeats: Make this many different partitions, as `fold_0`, `fold_1` …
            shuffle: False cuts the rows in their given order. Not with `group`.
            balance: With `group`, whether folds get equal numbers of `"rows"` or of `"groups"`.
            keep: An earlier result of this call, or a list of them. Their groups keep their sides.
            seed: The same seed gives the same folds, in every library.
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
            >>> pl.DataFrame({"x": range(6)}).cv.kfold(3, shuffle=False)["fold"].to_list()
            [0, 0, 1, 1, 2, 2]
        """
        k, repeats = arguments.whole("k", k, 2), arguments.whole("repeats", repeats, 1)
        by_rows = arguments.choice("balance", balance, ("rows", "groups")) == "rows"
        if not arguments.flag("shuffle", shuffle):
            arguments.refuse(
                "with shuffle=False, which cuts the rows in their given order. Leave one out",
                group=group,
                weight=weight,
                repeats=None if repeats == 1 else repeats,
                seed=arguments.whole("seed", seed, 0) or None,
            )
        if not by_rows:
            arguments.refuse("with balance='groups', which counts groups", weight=weight)
        if group is None and not by_rows:
            raise FoldframeError("balance='groups' needs group=, the key whose groups to count.")
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        keys: dict[str, Any] = {"group": group, "stratify": stratify, "apart": apart}
        keys |= {"weight": weight, "train_only": train_only}
        stem = stem_of_folds(apart, train_only)
        call = SchemeCall(self._frame, "kfold", stem, options, seed=seed, **keys)
        earlier = None if keep is None else EarlierSplit(call, keep)
        for pool in call.pools():
            _write(call, pool, k, repeats, _deal(call, pool, k, repeats, shuffle, by_rows, earlier))
        return call.finish()

    def grouped(
        self,
        group: Keys,
        k: int = 5,
        *,
        stratify: Keys = None,
        apart: Keys = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
        repeats: int = 1,
        shuffle: bool = True,
        balance: Literal["rows", "groups"] = "rows",
        keep: Any = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """`kfold` with the group key first: rows that share it stay in one fold.

        Args:
            group: Rows that share this key stay in one fold. With a list, no key crosses.
            k: The number of folds.
            stratify: Give each fold its share of every class. With a list, each is balanced.
                A numeric target is dealt in sorted runs of k, or in quantile bins with `group`.
            apart: Rows that share this key with a validation row do not train. With `ff.near`,
                `ff.similar` or `ff.linked`, it is the rows near one.
                Without `group`, the rows are cut so that few are lost.
            weight: Sizes and class shares are sums of this column, not counts of rows.
            train_only: Rows where this is true, such as augmented copies, never validate. They
                train where their group does, and are otherwise on no side.
            repeats: Make this many different partitions, as `fold_0`, `fold_1` …
            shuffle: False cuts the rows in their given order. Not with `group`.
            balance: With `group`, whether folds get equal numbers of `"rows"` or of `"groups"`.
            keep: An earlier result of this call, or a list of them. Their groups keep their sides.
            seed: The same seed gives the same folds, in every library.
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
            >>> visits = pl.DataFrame({"patient": ["a", "b", "a", "c", "a", "b"]})
            >>> folds = visits.cv.grouped("patient", k=2)
            >>> [valid["patient"].to_list() for _, valid in folds.cv.frames()]
            [['b', 'c', 'b'], ['a', 'a', 'a']]
        """
        given = arguments.given(locals())
        arguments.required("grouped", group=group)
        return self.kfold(**given)

    def stratified(
        self,
        stratify: Keys,
        k: int = 5,
        *,
        group: Keys = None,
        apart: Keys = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
        repeats: int = 1,
        shuffle: bool = True,
        balance: Literal["rows", "groups"] = "rows",
        keep: Any = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """`kfold` with the target first: each fold gets its share of every class.

        Args:
            stratify: Give each fold its share of every class. With a list, each is balanced.
                A numeric target is dealt in sorted runs of k, or in quantile bins with `group`.
            k: The number of folds.
            group: Rows that share this key stay in one fold. With a list, no key crosses.
            apart: Rows that share this key with a validation row do not train. With `ff.near`,
                `ff.similar` or `ff.linked`, it is the rows near one.
                Without `group`, the rows are cut so that few are lost.
            weight: Sizes and class shares are sums of this column, not counts of rows.
            train_only: Rows where this is true, such as augmented copies, never validate. They
                train where their group does, and are otherwise on no side.
            repeats: Make this many different partitions, as `fold_0`, `fold_1` …
            shuffle: False cuts the rows in their given order. Not with `group`.
            balance: With `group`, whether folds get equal numbers of `"rows"` or of `"groups"`.
            keep: An earlier result of this call, or a list of them. Their groups keep their sides.
            seed: The same seed gives the same folds, in every library.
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
            >>> cases = pl.DataFrame({"ill": [1, 1, 1] + [0] * 57})
            >>> cases.cv.stratified("ill", k=3).filter(ill=1)["fold"].sort().to_list()
            [0, 1, 2]
        """
        given = arguments.given(locals())
        arguments.required("stratified", stratify=stratify)
        return self.kfold(**given)

    def nested(
        self,
        outer: int = 5,
        inner: int = 3,
        *,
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
        """Add `fold` to score on, and `inner_0`, `inner_1` … to tune on within each training set.

        It gives the same columns as `kfold(outer)` followed by `kfold(inner, within="fold")`.
        With `apart` or `train_only`, each outer and inner split is a column of its own.

        Args:
            outer: The number of folds to score on.
            inner: The number of folds to tune on, in each training set.
            group: Rows that share this key stay in one fold. With a list, no key crosses.
            stratify: Give each fold its share of every class. With a list, each is balanced.
                A numeric target is dealt in sorted runs of k, or in quantile bins with `group`.
            apart: Rows that share this key with a validation row do not train. With `ff.near`,
                `ff.similar` or `ff.linked`, it is the rows near one.
                Without `group`, the rows are cut so that few are lost.
            weight: Sizes and class shares are sums of this column, not counts of rows.
            train_only: Rows where this is true, such as augmented copies, never validate. They
                train where their group does, and are otherwise on no side.
            seed: The same seed gives the same folds, in every library.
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
            >>> pl.DataFrame({"x": range(12)}).cv.nested(3, 2).columns
            ['x', 'fold', 'inner_0', 'inner_1', 'inner_2']
        """
        outer, inner = arguments.whole("outer", outer, 2), arguments.whole("inner", inner, 2)
        keys: dict[str, Any] = {"group": group, "stratify": stratify, "apart": apart}
        keys |= {"weight": weight, "train_only": train_only}
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        stem = stem_of_folds(apart, train_only)
        call = SchemeCall(self._frame, "nested", stem, options, seed=seed, adds_inner=True, **keys)
        if call.is_inner:
            raise FoldframeError(
                "nested makes its own outer folds, so within= can only name a hold-out. "
                "For inner folds alone, use kfold(within=...)."
            )
        call.reserve(1 + outer, "Use fewer outer folds.")
        for pool in call.pools():
            (labels,) = _deal(call, pool, outer)
            splits: Iterable[tuple[str, Array]] = (
                (f"{pool.name}_{n}", (labels == n).view(np.int8)) for n in range(outer)
            )
            if stem == "fold":
                call.write(pool, pool.name, labels)
            else:
                splits = list(call.cleared(pool, splits, TRAIN_AND_VALID))
                for name, sides in splits:
                    call.write(pool.in_full, name, sides, TRAIN_AND_VALID)
            for fold, (_, sides) in enumerate(splits):
                rows = pool.in_full.rows.where(sides == 0)
                part = read_pool(call.inner_name(fold), True, rows, call.named)
                _write(call, part, inner, 1, _deal(call, part, inner))
        return call.finish()


def _deal(
    call: SchemeCall[Any],
    pool: Pool,
    k: int,
    repeats: int = 1,
    shuffle: bool = True,
    by_rows: bool = True,
    earlier: EarlierSplit | None = None,
) -> Iterator[Array]:
    """The folds of each repeat."""
    names, spread = call.column_names(pool, repeats, "Use fewer repeats."), Spread(k)
    if call.stem == "split" and not pool.is_inner:
        # The draws go by these names, and the same call without a buffer has the same folds.
        names = [f"{call.prefix}fold" + (f"_{n}" if repeats > 1 else "") for n in range(repeats)]
    if dealer := row_dealer(call, pool, spread, may_cut=shuffle):
        yield from (dealer.folds(k, name, shuffle=shuffle, repeats=repeats) for name in names)
        return
    tally = GroupTally(call, pool, spread)
    tally.refuse_chained(max(1.25 / k, min(2 / k, 0.5)) if by_rows else 0.5)
    require_groups(call, pool, k, f"k={k} folds")
    groups = GroupDealer(tally, repeats)
    for repeat, name in enumerate(names):
        kept = None
        if earlier and call.stem == "split":
            kept = earlier.folds(pool, call.column_names(pool, k * repeats)[repeat * k :][:k])
        elif earlier:
            kept = earlier.parts(pool, name, range(k))
        yield groups.folds(k, name, repeats, by_rows, kept)


def _write(
    call: SchemeCall[Any], pool: Pool, k: int, repeats: int, partitions: Iterable[Array]
) -> None:
    if call.stem == "split":
        names = call.column_names(pool, k * repeats, "Use fewer folds or repeats.")
        sides = ((labels == fold).view(np.int8) for labels in partitions for fold in range(k))
        call.write_sides(pool, zip(names, sides, strict=True), TRAIN_AND_VALID)
        return
    for name, labels in zip(
        call.column_names(pool, repeats, "Use fewer repeats."), partitions, strict=True
    ):
        call.write(pool, name, labels)
