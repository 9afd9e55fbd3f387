"""`matched`, its check and its plot, against distances that brute force finds."""

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance
from sklearn.metrics.pairwise import haversine_distances

import foldframe as ff
from foldframe.planning import distance_matching
from tests.support import MAKERS, dataset, partition, quietly, take, values


def sampled(clumps, axes=2, n=400, seed=0):
    """Points in a unit cube, in so many clumps or scattered; and places all over it."""
    rng = np.random.default_rng(seed)
    points = rng.random((n, axes))
    if clumps:
        points = rng.random((clumps, axes))[np.arange(n) % clumps] + points / 25
    return points, rng.random((500, axes))


def columns(points):
    return {f"x{axis}": own for axis, own in enumerate(points.T)}


def mismatch(points, places, folds, measure=cdist):
    """The Wasserstein distance, as a share of the mean distance of real use."""
    folds = np.array(folds)
    validating = np.where(folds[:, None] != folds, measure(points, points), np.inf).min(axis=1)
    deployed = measure(places, points).min(axis=1)
    return wasserstein_distance(validating, deployed) / deployed.mean()


@pytest.mark.parametrize(("clumps", "axes"), [(0, 2), (25, 2), (80, 2), (30, 4), (40, 12)])
def test_validation_distances_are_like_those_of_real_use(clumps, axes):
    points, places = sampled(clumps, axes)
    data, to = columns(points), columns(places)
    results = [make(data).cv.matched(*data, to=make(to)) for make in MAKERS.values()]
    folds, other = (values(result, "fold") for result in results)
    assert folds == other
    assert mismatch(points, places, folds) < (0.4 if clumps else 0.15)
    assert np.bincount(folds).max() <= 200
    assert len(set(folds)) == 5
    rule = ff.distances(*data, to=pl.DataFrame(to))
    assert results[0].cv.check(matched=rule).findings[1].status == "pass"
    assert pl.DataFrame(data).cv.kfold().cv.check(matched=rule).ok == (not clumps)


def test_a_large_table_takes_the_cells_around_a_sample(make, monkeypatch):
    monkeypatch.setattr(distance_matching, "_IN_THE_TREE", 20)
    monkeypatch.setattr(distance_matching, "_MEASURED", 150)
    points, places = sampled(80)
    folds = make(columns(points)).cv.matched("x0", "x1", to=make(columns(places)))
    assert mismatch(points, places, values(folds, "fold")) < 0.4


def test_the_globe_has_no_seam_at_the_date_line(make):
    def on_globe(points):
        return {"lon": (170 + 20 * points[:, 0] + 180) % 360 - 180, "lat": 50 + 20 * points[:, 1]}

    def arcs(a, b):
        return haversine_distances(*(np.radians(np.c_[p["lat"], p["lon"]]) for p in (a, b)))

    data, to = map(on_globe, sampled(25))
    folds = make(data).cv.matched(lon="lon", lat="lat", to=make(to))
    assert mismatch(data, to, values(folds, "fold"), arcs) < 0.4
    report = folds.cv.check(matched=ff.distances(lon="lon", lat="lat", to=make(to)))
    kilometres = round(np.median(arcs(to, data).min(axis=1)) * 6371, -1)
    assert report.findings[1].message.endswith(f"predict at {kilometres:g} km.")


@pytest.mark.thorough
def test_features_count_alike_whatever_their_units_and_vectors_are_one_column(make):
    points, places = sampled(30, 3)

    def folds(units, **options):
        data, to = columns(points * units), columns(places * units)
        with quietly():
            return values(make(data).cv.matched(*data, to=make(to), **options), "fold")

    assert folds([1, 1024, 1]) == folds(1) != folds([1, 1024, 1], scale=False)
    vectors = make({"v": points.tolist()}).cv.matched("v", to=make({"v": places.tolist()}))
    assert values(vectors, "fold") == folds(1, scale=False)


def test_row_order_does_not_matter_and_the_seed_does(make):
    points, places = sampled(80)
    frame, to = make(columns(points)), make(columns(places))
    first = values(frame.cv.matched("x0", "x1", to=to), "fold")
    backwards = take(frame, range(399, -1, -1)).cv.matched(
        "x0", "x1", to=take(to, range(499, -1, -1))
    )
    assert values(backwards, "fold")[::-1] == first
    assert partition(values(frame.cv.matched("x0", "x1", to=to, seed=1), "fold")) != partition(
        first
    )


@pytest.mark.thorough
def test_it_composes_with_groups_classes_a_holdout_and_inner_folds(make):
    points, places = sampled(50)
    rows = np.arange(900)
    data = columns(np.vstack((points, places))) | {"plot": rows % 100 + 100 * (rows >= 400)}
    data |= {"y": rows // 7 % 2, "set": np.where(rows < 400, "train", "test").tolist()}
    keys = {"group": "plot", "stratify": "y"}
    folds = make(data).cv.matched("x0", "x1", **keys)
    assert values(folds, "fold")[400:] == [None] * 500
    assert mismatch(points, places, values(folds, "fold")[:400]) < 0.4
    inner = folds.cv.matched("x0", "x1", k=3, within="fold", **keys)
    assert inner.cv.check(matched=ff.distances("x0", "x1"), **keys).ok
    assert len(folds.cv.splits()) == 5


def test_test_rows_that_get_folds_too_are_not_measured_from_themselves(make):
    points, _ = sampled(25)
    frame = make(columns(points) | {"set": ["test" if n % 25 < 5 else "train" for n in range(400)]})
    folds = np.array(values(frame.cv.matched("x0", "x1", within=None), "fold"))
    is_test, apart = np.arange(400) % 25 < 5, cdist(points, points)
    validating = np.where(folds[:, None] != folds, apart, np.inf).min(axis=1)
    assert np.median(validating) > 0.5 * np.median(apart[is_test][:, ~is_test].min(axis=1))


def test_the_remedy_runs_and_too_far_is_only_a_note(make):
    points, places = sampled(25)
    frame, places = make(columns(points)), make(columns(places))
    rule = ff.distances("x0", "x1", to=places)
    report = frame.cv.kfold().cv.audit(matched=rule)
    assert (report.failed, report.suspects) == ({"matched"}, ())
    mended = eval(report.recommended, {"df": frame.cv.kfold(), "places": places})
    assert mended.cv.check(matched=rule).ok
    assert mended.cv.check(matched=ff.distances("x0", "x1", to=frame)).findings[1].status == "note"


def test_places_out_of_reach_warn_and_fail(make):
    points, places = sampled(0)
    frame, far = make(columns(points)), make(columns(places + 5))
    with pytest.warns(ff.BalanceWarning, match="No 5 folds lie far enough apart"):
        folds = frame.cv.matched("x0", "x1", to=far)
    assert not folds.cv.check(matched=ff.distances("x0", "x1", to=far)).ok


@pytest.mark.parametrize("k", [5, 11])
def test_the_plot_draws_both_distributions(make, k):
    points, places = sampled(25)
    to = make(columns(places))
    folds = make(columns(points)).cv.matched("x0", "x1", to=to, k=k)
    deployed, validating = folds.cv.plot(matched=ff.distances("x0", "x1", to=to)).axes[0].lines
    labels = np.array(values(folds, "fold"))
    across = np.where(labels[:, None] != labels, cdist(points, points), np.inf).min(axis=1)
    assert deployed.get_xdata()[1:] == pytest.approx(np.sort(cdist(places, points).min(axis=1)))
    assert validating.get_xdata()[1:] == pytest.approx(np.sort(across))


def test_the_place_finding_offers_it(make):
    quakes = make(dataset("datasets/quakes", "long", "lat", "depth"))
    for frame in (quakes, quakes.cv.kfold()):
        assert "matched(lon='long', lat='lat', to=places)" in frame.cv.audit().suspects[0].remedy


def test_missing_coordinates_need_a_decision(make):
    frame, to = make({"x": [None, *range(20)]}), make({"x": [None, 4.5, 9]})
    with pytest.raises(ff.FoldframeError, match=r"in 1 row\. Pass missing='skip'"):
        frame.cv.matched("x", to=to)
    assert values(frame.cv.matched("x", to=to, missing="skip"), "fold").count(None) == 1


@pytest.mark.parametrize(
    ("to", "message"),
    [
        (None, "needs to=.*no test rows"),
        (pl.DataFrame(schema={"x": float}), "to= must be a frame.*no rows"),
        (pl.DataFrame({"z": [1]}), "to= must be a frame.*'x'.*'z'"),
        (pl.DataFrame({"x": [np.nan]}), "No row of to="),
        (pl.DataFrame({"x": [np.inf]}), "infinite"),
        (pl.LazyFrame({"x": [1]}), "in memory"),
        (np.zeros((3, 1)), "to="),
    ],
)
def test_an_unsound_to_is_refused(make, to, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"x": range(20)}).cv.matched("x", to=to)
