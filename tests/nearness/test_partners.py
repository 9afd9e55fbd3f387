"""`rows` gives each row's nearest partner across the split."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_similarity, haversine_distances

import foldframe as ff
from foldframe.planning.nearness import search
from tests.nearness.cases import case, crossing, grams
from tests.support import dataset, values


def of_sets(data, whole):
    sets = list(map(grams, data["text"]))
    return np.array([[len(a & b) / whole(a, b) for b in sets] for a in sets])


def of_axes(data):
    points = np.column_stack([data[name] for name in data if name.startswith("x")])
    return cdist(points, points)


MEASURES = {
    "globe": lambda d: haversine_distances(np.radians(np.c_[d["lat"], d["lon"]])) * 6_371_008.8,
    "plane": of_axes,
    "five axes": of_axes,
    "text": lambda data: of_sets(data, lambda a, b: len(a | b)),
    "quotations": lambda data: of_sets(data, lambda a, b: min(len(a), len(b))),
    "cosine": lambda data: cosine_similarity(data["vector"]),
}


@pytest.mark.usefixtures("searching")
@pytest.mark.parametrize("name", MEASURES)
def test_partners_are_the_nearest_on_another_side(make, name):
    data, rule, near = case(name)
    folds, measures = data["row"] * 7 % 5, MEASURES[name](data)
    found = make(data | {"fold": folds}).cv.check(apart=rule).rows("apart")
    rows, partners = values(found, "row"), values(found, "partner")
    assert rows == crossing(near, folds.tolist())
    assert (folds[rows] != folds[partners]).all()
    column = found.columns[-1]
    best = np.nanmax if column == "similarity" else np.nanmin
    wanted = best(np.where(folds[:, None] != folds, measures, np.nan), axis=1)[rows]
    assert values(found, column) == pytest.approx(wanted, rel=1e-6, abs=1e-6)
    assert measures[rows, partners] == pytest.approx(wanted, rel=1e-6, abs=1e-6)


@pytest.mark.usefixtures("searching")
def test_among_very_many_pairs_every_row_still_has_a_near_partner(make, monkeypatch):
    monkeypatch.setattr(search, "_MOST_RANKED", 0)
    data, rule, near = case("cosine")
    folds = data["row"] % 2
    found = make(data | {"fold": folds}).cv.check(apart=rule).rows("apart")
    assert values(found, "row") == crossing(near, folds.tolist())
    assert near[values(found, "row"), values(found, "partner")].all()


def test_the_users_columns_keep_their_names_and_a_pass_has_the_same_columns(make):
    frame = make({"distance": [0, 3, 50], "set": ["train", "test", "test"]})
    for reach, partners in ((5, [1, 0]), (1, [])):
        found = frame.cv.check(apart=ff.near("distance", distance=reach)).rows("apart")
        assert list(found.columns) == ["distance", "set", "_partner", "_distance"]
        assert values(found, "_partner") == partners


def test_near_copies_that_audit_finds_have_partners(make):
    reviews = dataset("modeldata/tate_text", "title", "medium")
    texts = list(dict.fromkeys(t for t in reviews["title"] if len(t) > 30))[:300]
    texts += [f"{text}!" for text in texts[:20]]
    frame = make({"text": texts, "set": ["train"] * 300 + ["test"] * 20})
    found = frame.cv.audit().rows("near_duplicates")
    assert values(found, "partner")[-20:] == list(range(20))
    assert values(found, "similarity")[-20:] == [1] * 20


def test_linked_rows_have_partners_and_an_impact(make):
    rng = np.random.default_rng(0)
    twins = {"x": rng.normal(size=100).repeat(2), "y": rng.normal(size=100).repeat(2)}
    frame, rule = make(twins | {"fold": np.arange(200) % 2}), np.arange(200).reshape(-1, 2)
    report = frame.cv.audit(apart=ff.linked(rule), target="y", duplicates=False)
    assert values(report.rows("apart"), "partner") == [row ^ 1 for row in range(200)]
    assert report.findings[0].impact.low > 0.3
    assert "row 0 in fold 0 and row 1 in fold 1 (linked)" in report.findings[0].examples


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(0, 5)], "rows are 0 to 4"),
        ([(0, -1)], "got -1 among"),
        ([(0, 1.5)], "got 1.5 among"),
        ([(0, np.nan)], "got nan among"),
        ([("a", "b")], "no table of numbers"),
        ([(0, 1), (2,)], "no table of numbers"),
        (np.zeros((2, 4), int), "2 × 4"),
        (np.zeros((5, 2), bool), "5 × 2"),
        (np.eye(4, dtype=bool), "4 × 4 for a frame of 5 rows"),
        (np.full((5, 5), 0.3), "threshold"),
    ],
)
def test_unsound_pairs_are_refused(make, pairs, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"x": range(5)}).cv.kfold(2, apart=ff.linked(pairs))


def test_pairs_are_read_when_they_are_given(make):
    pairs = np.array([[0, 1]])
    rule = ff.linked(pairs)
    pairs[0] = 2, 3
    assert values(make({"x": range(4)}).cv.leave_one_out(rule), "fold") == [0, 0, 1, 2]
