"""One split: training rows, test rows, and validation rows where asked for."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Unpack, cast

from foldframe import arguments
from foldframe.frames.classes import Spread
from foldframe.frames.dispatch import Bound, Frame
from foldframe.frames.keys import Keys
from foldframe.frames.lengths import LengthLike, SizeLike, parse_length
from foldframe.schemes.axis import Axis, Size, allow_rounding, parse_size
from foldframe.schemes.group_drawer import GroupDrawer
from foldframe.schemes.group_tally import GroupTally
from foldframe.schemes.job import Job
from foldframe.schemes.keeping import Keeper
from foldframe.schemes.options import Options
from foldframe.schemes.row_dealer import RowDealer
from foldframe.schemes.sizes import held_rows, parse_rows, side_sizes
from foldframe.schemes.tail import hold_out_latest


class HoldoutScheme(Bound[Frame]):
    def holdout(
        self,
        test: SizeLike = 0.2,
        *,
        valid: SizeLike | None = None,
        group: Keys = None,
        stratify: Keys = None,
        time: Hashable = None,
        gap: LengthLike | None = None,
        label_end: Hashable = None,
        by: Keys = None,
        keep: Any = None,
        seed: int = 0,
        **options: Unpack[Options],
    ) -> Frame:
        """Add a column `set` of `train` and `test`. Later schemes deal only the `train` rows.

        Args:
            test: A share of the rows, or a count of them, also with `group`. With `time`, it may
                be a duration or `ff.steps(n)` too; if that time is a number, a count must be
                written `ff.rows(n)`.
            valid: The size of a third side, `valid`.
            group: Rows that share this key stay on one side, and every group has the same chance.
                With `time`, later sides keep only the groups that earlier sides have not seen.
            stratify: Give each side its share of every class. Not with `time`.
            time: Hold out the latest rows by this column, cutting at the nearest timestamp.
            gap: Leave out this much time at the end of each earlier side.
            label_end: The column with the time at which a row's label is known. Rows whose
                label reaches the next side are left out.
            by: Hold out the latest rows of each series apart.
            keep: An earlier result of this call. Its groups stay where they were.
            seed: The same seed gives the same sides, in every library.
            **options: `prefix`, `overwrite`, `within`, `missing`, `roles` and `ignore`.

        Examples:
            >>> sets = pl.DataFrame({"x": range(100)}).cv.holdout(0.2, valid=0.1)
            >>> dict(sets["set"].value_counts(sort=True).rows())
            {'train': 70, 'test': 20, 'valid': 10}
        """
        held = {"test": test} if valid is None else {"valid": valid, "test": test}
        roles = ("train", *held)
        if time is None:
            arguments.refuse("without time=", gap=gap, label_end=label_end, by=by)
            sizes = {role: parse_rows(role, size) for role, size in held.items()}
            job = Job(
                self._frame, "holdout", "set", options, seed=seed, group=group, stratify=stratify
            )
            keeper = None if keep is None else Keeper(job, keep)
            for sample in job.samples():
                (name,), rows = job.column_names(sample), held_rows(sample, sizes)
                spread = Spread.over(side_sizes(sample.rows.total, rows))
                if sample.keys:
                    kept = keeper.parts(sample, name, roles) if keeper else None
                    labels = GroupDrawer(GroupTally(job, sample, spread)).sides(rows, name, kept)
                else:
                    labels = RowDealer(job, sample, spread).sides(rows, name)
                job.write(sample, name, labels, roles)
            return cast(Frame, job.finish())

        arguments.refuse(
            "with time=, where the dates alone decide. Leave one of them out",
            stratify=stratify,
            keep=keep,
            seed=arguments.whole("seed", seed, 0) or None,
        )
        tails: dict[str, Size] = {role: parse_size(role, size) for role, size in held.items()}
        pause = parse_length("gap", gap, may_be_zero=True)
        keys: dict[str, Any] = {"time": time, "label_end": label_end, "group": group, "by": by}
        job = Job(self._frame, "holdout", "set", options, **keys)
        allow_rounding(job, [*tails.values(), pause])
        for sample in job.samples():
            (name,), axis = job.column_names(sample), Axis(job, sample)
            axis.refuse_bare_counts(held)
            job.write(sample, name, hold_out_latest(axis, tails, pause), roles)
        return cast(Frame, job.finish())
