"""Folds that validate at the distances at which the model will predict."""

from collections.abc import Iterator
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from foldframe import arguments
from foldframe.arrays import Array, Coded, count, gather
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.distances import Survey
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import BalanceWarning, FoldframeError, counted
from foldframe.keys.classes import USUAL_TOLERANCE, Spread
from foldframe.keys.distances import Distances
from foldframe.keys.key import Keys
from foldframe.planning.balance import Goal, level, search
from foldframe.planning.distance_matching import (
    Match,
    clusterings,
    gaps_to_other_folds,
    sample_of,
)
from foldframe.planning.nearness.points import distinct_points
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.group_tally import GroupTally, require_groups
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.pool import Pool, read_pool

# Most deals are thrown away, so the search may hurry.
_EFFORT = 0.02


class MatchedScheme[Frame](FrameMethods[Frame]):
    """The method of `.cv` that matches folds to real use."""

    def matched(
        self,
        *columns: ColumnLike,
        to: Any = None,
        lon: ColumnLike = None,
        lat: ColumnLike = None,
        k: int = 5,
        group: Keys = None,
        stratify: Keys = None,
        scale: bool | None = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add a column `fold` that validates at the distances at which the model will predict.

        The distance from a validation row to the nearest training row is then distributed like
        that from the rows of `to`. No row is lost, but the folds may differ in size.

        Args:
            *columns: The axes of a plane, numeric features, or one column of vectors.
            to: A frame of the rows where the model will predict. By default, the test rows.
            lon: In place of `columns`, the longitude in degrees.
            lat: The latitude in degrees.
            k: The number of folds.
            group: Rows that share this key stay in one fold. With a list, no key crosses.
            stratify: Choose only among folds that have their share of every class.
            scale: Whether to divide each column by its standard deviation. By default, this is done
                for three columns or more.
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
            >>> wells = pl.DataFrame({"x": [town * 100 + n for town in range(8) for n in range(5)]})
            >>> places = pl.DataFrame({"x": range(0, 800, 7)})
            >>> folds = wells.cv.matched("x", to=places, k=4)
            >>> folds.cv.check(matched=ff.distances("x", to=places)).ok
            True
        """
        k = arguments.whole("k", k, 2)
        rule = Distances.parse("matched", columns, to, lon, lat, scale)
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        call = SchemeCall(
            self._frame, "matched", "fold", options, seed=seed, group=group, stratify=stratify
        )
        rule = rule.resolved(call.table)
        survey = Survey(call.table, rule, call.all_holdouts)
        for whole in call.pools():
            pool = _located(call, whole, survey, rule)
            (name,) = call.column_names(pool)
            call.write(pool, name, _best_folds(call, pool, survey, k, rule))
        return call.finish()


def _located(call: SchemeCall[Any], pool: Pool, survey: Survey, rule: Distances) -> Pool:
    is_known = pool.rows.pick(survey.is_known)
    if is_known.all():
        return pool
    if call.named.missing != "skip":
        raise FoldframeError(
            f"matched finds no value of {rule.coordinates!r} in "
            f"{counted(int((~is_known).sum()), 'row')}. Pass missing='skip' to put them on no side."
        )
    return read_pool(pool.name, pool.is_inner, pool.rows.where(is_known), call.named)


def _best_folds(
    call: SchemeCall[Any], pool: Pool, survey: Survey, k: int, rule: Distances
) -> Array:
    require_groups(call, pool, k, f"k={k} folds")
    tally, points = GroupTally(call, pool, Spread(k)), survey.points_of(pool.rows)
    sample, deployed = sample_of(points), survey.deployed(pool.rows)
    tally.refuse_chained(0.5)
    each = (gather(labels, pool.groups.codes) for labels in _deals(tally, points, k))
    matches = (
        (Match(gaps_to_other_folds(points, Coded(folds, k), sample), deployed), folds)
        for folds in each
    )
    best, folds = min(matches, key=lambda both: (both[0].is_too_near, both[0].wasserstein))
    if best.is_too_near:
        ours, theirs = map(rule.shown_median, best)
        limits = " or leave stratify= out," if call.named.stratify else ""
        call.warn(
            BalanceWarning(
                f"No {k} folds lie far enough apart: a validation row is a median of {ours} from "
                f"training, and the model will predict at {theirs}. Its score there may be worse. "
                f"Use fewer folds,{limits} or gather data nearer to where it will predict."
            )
        )
    return folds


def _deals(tally: GroupTally, points: Array, k: int) -> Iterator[Array]:
    """Each group's fold: first as `kfold` would deal them, then in ever larger clusters."""
    groups, stream, n = tally.groups, tally.call.stream(tally.pool.name), tally.groups.size
    if tally.pool.ids:
        sums = [np.bincount(groups.codes, axis, n) for axis in points.T]
        centres, order = np.column_stack(sums) / tally.sizes[:, None], np.arange(n)
    else:
        order = np.argsort(distinct_points(list(points.T)).codes, kind="stable")
        centres = points[order]
    plain = None
    for clusters in (own for own in clusterings(centres, k, stream) if own.size >= k):
        member = csr_array((np.ones(n, np.int64), (clusters.codes, order)), (clusters.size, n))
        goal = Goal(member @ tally.counts, np.ones(k))
        dealt = level(goal, search(goal, stream, 1 if plain is None else _EFFORT), stream)
        labels = np.empty_like(dealt, shape=n)
        labels[order] = dealt[clusters.codes]
        sizes = count(labels, k, tally.sizes)
        error = _class_error(goal.loads(dealt), sizes)
        if plain is None:
            tally.warn_if_lopsided(labels, np.ones(k), None)
            plain = error
        elif sizes.max() > max(0.5, 1.25 / k) * sizes.sum() or error > max(plain, USUAL_TOLERANCE):
            continue
        yield labels


def _class_error(loads: Array, sizes: Array) -> float:
    """The most by which a class is off its share of a fold, where that is over a row."""
    expected = sizes[:, None] * loads.sum(axis=0) / sizes.sum()
    excess = np.abs(loads - expected)
    return float((excess / expected)[excess > 1].max(initial=0))
