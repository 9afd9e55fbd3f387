"""Splits of a history into contiguous blocks: blocked and purged."""

from itertools import combinations

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array, Coded, highest
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import FoldframeError
from foldframe.keys.key import Keys
from foldframe.planning.windows import label_sides
from foldframe.schemes.core.call import TRAIN_AND_VALID, SchemeCall
from foldframe.schemes.core.latest_rows import cut_back
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.time_axis import TimeAxis, parse_size
from foldframe.schemes.leave_out import count_splits
from foldframe.time.lengths import Length, LengthLike, SizeLike, Steps, parse_length


class BlockSchemes[Frame](FrameMethods[Frame]):
    """The methods of `.cv` that cut time into blocks."""

    def blocked(
        self,
        time: ColumnLike,
        k: int = 5,
        *,
        valid: SizeLike = 0.2,
        gap: LengthLike | None = None,
        by: Keys = None,
        zone: str | None = None,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Cut time into k stretches that share no row, each training and then validating.

        Adds `split_0` … `split_{k-1}`. The stretches hold equal numbers of distinct timestamps.

        Args:
            time: The column that orders the rows.
            k: The number of stretches.
            valid: How much of the end of each stretch validates: a share of its rows,
                `ff.rows(n)`, a duration, or `ff.steps(n)`.
            gap: Leave out this much time before each validation window.
            by: Cut each series apart. One that is too short is on no side.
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
            >>> days = pl.DataFrame({"day": range(6)})
            >>> days.cv.blocked("day", k=2, valid=ff.rows(1))["split_1"].to_list()
            [None, None, None, 'train', 'train', 'valid']
        """
        arguments.required("blocked", time=time)
        k, size = arguments.whole("k", k, 1), parse_size("valid", valid)
        pause = parse_length("gap", gap, may_be_zero=True)
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        call = SchemeCall(self._frame, "blocked", "split", options, zone=zone, by=by, time=time)
        for pool in call.pools():
            names = call.column_names(pool, k, "Use fewer stretches.")
            axis = TimeAxis(call, pool)
            axis.refuse_bare_counts({"valid": valid})
            edges, fits = _edges(axis, k, least=2)
            starts, ends = axis.at(edges[:-1]), axis.at(edges[1:])
            horizon = size if isinstance(size, Length) else None
            stops = np.minimum(ends, axis.end_after(axis.at(edges[1:] - 1), horizon))
            stops[-1] = axis.end_after(axis.line.last, horizon)
            cuts = cut_back(axis, starts, ends, stops, size)
            pauses = axis.move(cuts, (pause, -1))
            short = ~fits
            for index, name in enumerate(names):
                train = axis.ruler.between(starts[index], pauses[index])
                validate = axis.ruler.between(cuts[index], ends[index])
                sides, whole = axis.settle([train, validate], fits)
                if not whole.any():
                    start = axis.clock.show(starts[index, fits.argmax()])
                    raise FoldframeError(
                        f"The stretch that starts at {start} is too short for valid={valid!r}"
                        f"{f' and {pause}' if pause else ''}, and has a side empty "
                        f"({axis.describe()}). Use a smaller k, valid or gap."
                    )
                short |= ~whole
                call.write(pool, name, label_sides(sides), TRAIN_AND_VALID)
            axis.warn_of_short_series(short)
        return call.finish()

    def purged(
        self,
        time: ColumnLike,
        k: int = 5,
        *,
        p: int = 1,
        label_end: ColumnLike = None,
        embargo: LengthLike | None = None,
        by: Keys = None,
        zone: str | None = None,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Validate on contiguous blocks, and train on the rows around them that do not overlap.

        Adds one `split_…` column for each choice of `p` blocks. The blocks hold equal numbers of
        distinct timestamps. Later rows train too, so check it with `order="purged"`.

        Args:
            time: The column that orders the rows.
            k: The number of blocks.
            p: How many blocks validate at once.
            label_end: The column with the time at which a row's label is known. Rows whose span
                overlaps a validation block's are left out.
            embargo: Also leave out rows that start this soon after a block's last label ends.
            by: Cut each series apart. One that is too short is on no side.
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
            >>> days = pl.DataFrame({"day": range(6)})
            >>> days.cv.purged("day", k=3, embargo=1)["split_1"].to_list()
            ['train', 'train', 'valid', 'valid', None, 'train']
        """
        arguments.required("purged", time=time)
        k = arguments.whole("k", k, 2)
        p = arguments.whole("p", p, 1, k - 1)
        pause = parse_length("embargo", embargo, may_be_zero=True)
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        call = SchemeCall(
            self._frame,
            "purged",
            "split",
            options,
            zone=zone,
            by=by,
            time=time,
            label_end=label_end,
        )
        way_out = "Use a smaller k or p."
        for pool in call.pools():
            names = call.column_names(pool, count_splits(call, k, p, way_out), way_out)
            axis = TimeAxis(call, pool)
            edges, fits = _edges(axis, k, least=1)
            (inside, banned), short = _purge(axis, edges, pause), ~fits
            for name, blocks in zip(names, combinations(range(k), p), strict=True):
                train = ~np.logical_or.reduce([banned[block] for block in blocks])
                validate = np.logical_or.reduce([inside[block] for block in blocks])
                sides, whole = axis.settle([train, validate], fits)
                if not whole.any():
                    raise FoldframeError(
                        f"Nothing is left to train on in {name}: the labels and the embargo of its "
                        f"blocks cover every other row ({axis.describe()}). Use a larger k, a "
                        "smaller p or a shorter embargo."
                    )
                short |= ~whole
                call.write(pool, name, label_sides(sides), TRAIN_AND_VALID)
            axis.warn_of_short_series(short)
        return call.finish()


def _edges(axis: TimeAxis, k: int, least: int) -> tuple[Array, Array]:
    """The positions between k blocks, with a column for each series; and which are long enough."""
    stamps = axis.line.stops - axis.line.starts
    if (most := int(stamps.max())) < k * least:
        there = "the longest series has" if axis.pool.by else "there are"
        raise FoldframeError(
            f"k={k} blocks need {k * least} distinct timestamps, but {there} only {most} "
            f"({axis.describe()}). At most k={most // least} would fit."
        )
    return axis.line.blocks(k), stamps >= k * least


def _purge(axis: TimeAxis, edges: Array, embargo: Length | None) -> tuple[list[Array], list[Array]]:
    """For each block, its rows, and the rows that may not train while it validates."""
    times, series = axis.times, axis.pool.series
    starts, ends = axis.at(edges[:-1]), axis.at(edges[1:])
    inside = [axis.ruler.between(start, end) for start, end in zip(starts, ends, strict=True)]
    reaches = axis.at(edges[1:] - 1)
    if times.reach is not times.start:
        each = map(np.flatnonzero, inside)
        latest = [highest(times.reach[own], Coded(series.codes[own], series.size)) for own in each]
        reaches = np.maximum(reaches, latest)
    if embargo and isinstance(embargo.size, Steps):
        reaches = axis.line.advance(reaches, embargo.size.n, np.arange(series.size))
    else:
        reaches = axis.move(reaches, (embargo, 1))
    banned = [
        axis.ruler.starts_by(reach) > axis.ruler.ends_before(start)
        for start, reach in zip(starts, reaches, strict=True)
    ]
    return inside, banned
