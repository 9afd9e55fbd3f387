"""One split: training rows, test rows, and validation rows where asked for."""

from collections.abc import Iterable, Mapping
from typing import Any

from foldframe import arguments
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.keys.key import Keys
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.earlier_split import EarlierSplit
from foldframe.schemes.core.known_ids import hold_out_known_ids
from foldframe.schemes.core.latest_rows import Cutoff, hold_out_latest, parse_cutoffs
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.random_rows import hold_out_at_random, hold_out_of_each
from foldframe.schemes.core.sizes import parse_rows, refuse_row_counts
from foldframe.schemes.core.time_axis import Size, TimeAxis, allow_rounding, parse_size
from foldframe.time.lengths import LengthLike, PointLike, SizeLike, parse_length

_USUAL_TEST = 0.2


class HoldoutScheme[Frame](FrameMethods[Frame]):
    """The method of `.cv` that holds rows out."""

    def holdout(
        self,
        test: SizeLike = _USUAL_TEST,
        *,
        valid: SizeLike | None = None,
        train: SizeLike | None = None,
        group: Keys = None,
        stratify: Keys = None,
        apart: Keys = None,
        weight: ColumnLike = None,
        train_only: ColumnLike = None,
        time: ColumnLike = None,
        cutoffs: PointLike | Iterable[PointLike] | None = None,
        gap: LengthLike | None = None,
        label_end: ColumnLike = None,
        by: Keys = None,
        keep: Any = None,
        seed: int = 0,
        zone: str | None = None,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add a column `set` of `train` and `test`. Later schemes deal only the `train` rows.

        Args:
            test: A share of the rows, or a count of them, also with `group`. With `time`, it may
                be a duration or `ff.steps(n)` too; if that time is a number, a count must be
                written `ff.rows(n)`.
            valid: The size of a third side, `valid`.
            train: A size for the training side, with the rest on no side. With `time`, it takes
                the latest of the earlier rows.
            group: Rows that share this key stay on one side, and every group has the same chance.
                With `time`, later sides keep only the groups that earlier sides have not seen.
            stratify: Give each side its share of every class. Not with `time`.
            apart: Rows that share this key with a validation row do not train. With `ff.near`,
                `ff.similar` or `ff.linked`, it is the rows near one.
                Without `group`, the rows are cut so that few are lost.
            weight: Sizes and class shares are sums of this column, not counts of rows.
            train_only: Rows where this is true, such as augmented copies, never validate. They
                train where their group does, and are otherwise on no side.
            time: Hold out the latest rows by this column, cutting at the nearest timestamp.
            cutoffs: In place of sizes, the time at which `test` starts; or two, for `valid` and
                then `test`.
            gap: Leave out this much time at the end of each earlier side.
            label_end: The column with the time at which a row's label is known. Rows whose
                label reaches the next side are left out.
            by: Hold out that much of each series: its latest rows with `time`, else random ones.
                With `ff.either`, sizes are of the whole table, and every held-out ID also trains.
            keep: An earlier result of this call, or a list of them. Their groups keep their sides.
            seed: The same seed gives the same sides, in every library.
            zone: The time zone whose days and months count. By default, the column's own.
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
            >>> sets = pl.DataFrame({"x": range(100)}).cv.holdout(0.2, valid=0.1)
            >>> dict(sets["set"].value_counts(sort=True).rows())
            {'train': 70, 'test': 20, 'valid': 10}
        """
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        refuse_row_counts(weight, test=test, valid=valid, train=train)
        held = {"test": test} if valid is None else {"valid": valid, "test": test}
        keys: dict[str, Any] = {"group": group, "by": by, "apart": apart, "weight": weight}
        keys["train_only"] = train_only
        if time is None:
            arguments.refuse(
                "without time=", gap=gap, label_end=label_end, cutoffs=cutoffs, zone=zone
            )
            sizes = {role: parse_rows(role, size) for role, size in held.items()}
            trained = None if train is None else parse_rows("train", train)
            call = SchemeCall(
                self._frame, "holdout", "set", options, seed=seed, stratify=stratify, **keys
            )
            for key in (key for key in call.named.by if key.is_either):
                reason = f"with by={key!r}, since an ID could then be left without a training row"
                arguments.refuse(reason, train=train, apart=apart, keep=keep)
            earlier = None if keep is None else EarlierSplit(call, keep)
            for pool in call.pools():
                (name,), words = call.column_names(pool), ("train", *held)
                kept = earlier.parts(pool, name, words) if earlier else None
                if pool.linking:
                    labels = hold_out_known_ids(call, pool, name, sizes)
                else:
                    draw = hold_out_of_each if pool.by else hold_out_at_random
                    labels = draw(call, pool, name, sizes, trained, kept)
                call.write_sides(pool, [(name, labels)], words)
            return call.finish()
        arguments.refuse(
            "with time=, where the dates alone decide. Leave one of them out",
            stratify=stratify,
            keep=keep,
            seed=arguments.whole("seed", seed, 0) or None,
        )
        tails: Mapping[str, Size | Cutoff]
        if cutoffs is None:
            tails = {role: parse_size(role, size) for role, size in held.items()}
        else:
            sized = None if test is _USUAL_TEST else test
            arguments.refuse(
                "with cutoffs=, which say where each side starts", test=sized, valid=valid
            )
            tails, held = parse_cutoffs(cutoffs), {}
        history = None if train is None else parse_size("train", train)
        if weight is not None and not any(
            isinstance(s, int | float) for s in [*tails.values(), history]
        ):
            arguments.refuse("where every size is a time", weight=weight)
        pause = parse_length("gap", gap, may_be_zero=True)
        call = SchemeCall(
            self._frame,
            "holdout",
            "set",
            options,
            time=time,
            label_end=label_end,
            zone=zone,
            **keys,
        )
        points = [("cutoffs", size.point) for size in tails.values() if isinstance(size, Cutoff)]
        lengths = [size for size in tails.values() if not isinstance(size, Cutoff)]
        allow_rounding(call, [*lengths, history, pause], points)
        for pool in call.pools():
            (name,), axis = call.column_names(pool), TimeAxis(call, pool)
            if weight is None:
                axis.refuse_bare_counts(held | {"train": train})
            labels = hold_out_latest(axis, tails, history, pause)
            call.write_sides(pool, [(name, labels)], ("train", *tails))
        return call.finish()
