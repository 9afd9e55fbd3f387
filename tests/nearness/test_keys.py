"""What counts as near: edges, the globe, text, the forms of a vector, and bad input."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from foldframe.planning.nearness import search
from foldframe.planning.nearness.sets import Sets
from tests.nearness.cases import case
from tests.support import dataset, finding, partition, through_csv, values

PLACE = {"lon": "lon", "lat": "lat"}


def two_sides(make, **columns):
    return make({"set": ["train", "test"], **columns})


def are_near(make, rule, **columns):
    return not two_sides(make, **columns).cv.check(apart=rule).ok


@pytest.mark.parametrize(
    ("lon", "lat", "km"),
    [
        ([179.99, -179.99], [0.0, 0.0], 2.2239),
        ([0.0, 180.0], [89.99, 89.99], 2.2239),
        ([0.0, 1.0], [0.0, 0.0], 111.1951),
        ([0.0, 1.0], [60.0, 60.0], 55.597),
    ],
)
def test_distances_are_great_circles(make, lon, lat, km):
    for margin in (0.0005, -0.0005):
        rule = ff.near(**PLACE, distance=f"{km + margin:.4f}km")
        assert are_near(make, rule, lon=lon, lat=lat) == (margin > 0)
    report = two_sides(make, lon=lon, lat=lat).cv.check(apart=ff.near(**PLACE, distance="200km"))
    assert f"({km:.5g} km apart)" in finding(report, "apart").examples[0]


@pytest.mark.parametrize(
    ("lon", "lat"),
    [
        ([181, -179], [5, 5]),
        ([181.62, -178.38], [5, 5]),
        ([180, -180], [5, 5]),
        ([3, 99], [-90, -90]),
    ],
)
def test_one_place_written_in_two_ways(make, lon, lat):
    assert are_near(make, ff.near(**PLACE, distance="0m"), lon=lon, lat=lat)
    frame = two_sides(make, lon=lon, lat=lat)
    assert not frame.cv.check(group=ff.tiles(**PLACE, size="10km")).ok


def test_edges_are_inclusive(make):
    assert are_near(make, ff.near("x", "y", distance=5), x=[0, 3], y=[0, 4])
    assert not are_near(make, ff.near("x", "y", distance=4.999999), x=[0, 3], y=[0, 4])
    assert are_near(make, ff.near("x", "y", distance=0), x=[0, 0], y=[0, 0])
    assert not are_near(make, ff.near("x", "y", distance=0), x=[0, 0], y=[0, 1e-9])
    assert are_near(make, ff.near("x", distance=0.1), x=[1000.1, 1000.2])
    sets = [list(range(77)), list(range(22, 100))]
    assert are_near(make, ff.similar("s", 0.55, metric="tanimoto"), s=sets)
    assert not are_near(make, ff.similar("s", 0.551, metric="tanimoto"), s=sets)
    vector = np.random.default_rng(0).normal(size=50)
    for factor in (1, 3.3, -1):
        vectors = [vector.tolist(), (factor * vector).tolist()]
        assert are_near(make, ff.similar("v", 1, metric="cosine"), v=vectors) == (factor > 0)


@pytest.mark.parametrize(
    ("texts", "are"),
    [
        (["!!!", "😀"], False),
        (["❤️", "☺️"], False),
        (["!!!", " !!!"], True),
        (["ok", "OK."], True),
        (["ok", "no"], False),
        (["Where’s my card?", "  where's MY\u200b card"], True),  # noqa: RUF001
        (["Jose\u0301 ﬁle_name", "José file name"], True),
    ],
)
def test_text(make, texts, are):
    assert are_near(make, ff.similar("t"), t=texts) == are


def test_text_with_ten_thousand_letters(make):
    letters = [chr(0x4E00 + n) for n in range(10_000)]
    texts = ["".join(letters), "".join(letters[100:]), "".join(reversed(letters))]
    folds = values(make({"t": texts}).cv.leave_one_out(ff.similar("t", ngram=9)), "fold")
    assert folds[0] == folds[1] != folds[2]


def test_tiles_are_of_about_equal_area(make):
    rng = np.random.default_rng(0)
    data = {"lon": rng.uniform(-180, 180, 300_000)}
    data["lat"] = np.degrees(np.arcsin(rng.uniform(-1, 1, 300_000)))
    sizes = np.bincount(
        values(make(data).cv.leave_one_out(ff.tiles(**PLACE, size="2000km")), "fold")
    )
    assert abs(len(sizes) * 2000**2 / 510e6 - 1) < 0.03
    assert 0.85 < sizes.min() / sizes.mean() < sizes.max() / sizes.mean() < 1.15


def test_flat_tiles_are_squares(make):
    x, y = np.random.default_rng(0).integers(-30, 30, (2, 500))
    folds = make({"x": x / 10, "y": y / 10}).cv.leave_one_out(ff.tiles("x", "y", size=0.3))
    assert partition(values(folds, "fold")) == partition(zip(x // 3, y // 3, strict=True))


def test_folds_of_tiles_are_even_and_their_hashed_labels_are_fixed(make):
    quakes, key = (
        make(dataset("datasets/quakes", "long", "lat")),
        ff.tiles(lon="long", lat="lat", size="200km"),
    )
    assert np.bincount(values(quakes.cv.grouped(key), "fold")).tolist() == [200] * 5
    places = make({"long": [0.0, 13.4, -70.6], "lat": [0.0, 52.5, -33.4]})
    numbers = make({"tile": [50_000_000_100, 79_000_000_064, 31_000_000_050]})
    assert values(places.cv.hashed(key, 1000), "fold") == values(
        numbers.cv.hashed("tile", 1000), "fold"
    )


def test_every_form_of_a_vector_gives_the_same_folds():
    data, rule, _ = case("cosine")
    matrix = np.array(data["vector"], np.float32)
    wanted = values(pl.DataFrame({"vector": matrix}).cv.grouped(rule), "fold")
    frames = [
        pl.DataFrame({"vector": matrix.tolist()}),
        pd.DataFrame({"vector": list(matrix)}),
        pd.DataFrame({"vector": list(map(tuple, matrix.tolist()))}),
        through_csv(pd.DataFrame({"vector": matrix.tolist()})),
    ]
    assert all(values(frame.cv.grouped(rule), "fold") == wanted for frame in frames)
    beside = ff.similar(np.asfortranarray(matrix), 0.9, metric="cosine")
    assert all(values(frame.cv.grouped(beside), "fold") == wanted for frame in frames)


def test_every_form_of_a_fingerprint_gives_the_same_folds():
    data, rule, _ = case("sparse bits")
    bits = np.array(data["bits"])
    wanted = values(pl.DataFrame({"bits": bits}).cv.grouped(rule), "fold")
    forms = [
        list(bits.astype(bool)),
        list(bits.astype(float)),
        ["".join(map(str, row)) for row in bits],
        [set(np.flatnonzero(row).tolist()) for row in bits],
    ]
    assert all(
        values(pd.DataFrame({"bits": rows}).cv.grouped(rule), "fold") == wanted for rows in forms
    )


def test_coordinates_as_padded_text(make):
    data, rule, _ = case("globe")
    typed = {name: [f" {value!r}" for value in data[name].tolist()] for name in PLACE}
    for key in (rule, ff.tiles(**PLACE, size="300km")):
        assert values(make(typed).cv.grouped(key), "fold") == values(
            make(data).cv.grouped(key), "fold"
        )


LACKING = {
    "coordinates": (ff.near("v", distance=1), [0.0, 0.5, 9.0, None, float("nan")]),
    "tiles": (ff.tiles("v", "v", size=1), [0.0, 0.5, 9.0, None, float("nan")]),
    "text": (ff.similar("v"), ["same text", "Same text!", "another", None, "  "]),
    "vectors": (
        ff.similar("v", 0.9, metric="cosine"),
        [[1.0, 0.0], [2.0, 0.0], [0.0, 1.0], None, [0.0, 0.0]],
    ),
    "bits": (ff.similar("v", 0.9, metric="tanimoto"), [[1, 0], [1, 0], [0, 1], None, [0, 0]]),
    "sets": (ff.similar("v", 0.9, metric="tanimoto"), [["a"], ["a", "a"], ["A"], None, []]),
}


@pytest.mark.parametrize("name", LACKING)
def test_missing_values_follow_missing(make, name):
    rule, column = LACKING[name]
    frame = make({"v": column})
    with pytest.raises(ff.FoldframeError, match="2 missing keys"):
        frame.cv.leave_one_out(rule)
    for missing, groups, lost in [
        ("skip", "aabcc", 2),
        ("together", "aabcc", 1),
        ("separate", "aabcd", 0),
    ]:
        folds = values(frame.cv.leave_one_out(rule, missing=missing), "fold")
        assert partition(folds) == partition(groups)
        assert (folds[-1] is None) == (missing == "skip")
        if name != "tiles":
            splits = frame.cv.leave_one_out(apart=rule, missing=missing)
            last = values(splits, splits.columns[-1])
            assert last.count(None) == lost


@pytest.mark.parametrize(
    ("rule", "columns", "message"),
    [
        (lambda: ff.near(**PLACE, distance=10), {}, "needs a unit"),
        (lambda: ff.tiles(**PLACE, size=1.0), {}, "needs a unit"),
        (lambda: ff.near("lon", "lat", distance="10km"), {}, "pass them as lon= and lat="),
        (lambda: ff.near("lon", lat="lat", distance=1), {}, "either lon= and lat="),
        (lambda: ff.near("lon", distance=-1), {}, "0 or more"),
        (lambda: ff.tiles("lon", "lat", size=0), {}, "more than 0"),
        (lambda: ff.tiles("lon", "lat", size=1e-12), {}, "larger size"),
        (lambda: ff.near(**PLACE, distance="1km"), {"lat": [120.0, 0.0]}, "may be swapped"),
        (lambda: ff.tiles(**PLACE, size="1km"), {"lat": [120.0, 0.0]}, "may be swapped"),
        (lambda: ff.near(**PLACE, distance="1km"), {"lon": [5e5, 6e5]}, "in metres"),
        (lambda: ff.near(**PLACE, distance="1km"), {"lon": [np.inf, 0.0]}, "infinite"),
        (lambda: ff.near(**PLACE, distance="1km"), {"lon": ["1,5", "2,5"]}, "decimal comma"),
        (lambda: ff.near(lon="lng", lat="lat", distance="1km"), {}, "Did you mean 'lon'"),
        (lambda: ff.similar("lon"), {}, "use ff.near"),
        (lambda: ff.similar("v", 70), {}, "at most 1"),
        (lambda: ff.similar("v", metric="cosine"), {}, "needs a threshold"),
        (lambda: ff.similar("v"), {"v": [[1.5], [2.5]]}, "metric='cosine'"),
        (lambda: ff.similar("v", 0.9, metric="cosine"), {"v": [[1.0], [1.0, 2.0]]}, "one length"),
        (lambda: ff.similar("v", 0.9, metric="cosine"), {"v": [[np.inf], [1.0]]}, "infinite"),
        (
            lambda: ff.similar("v", 0.9, metric="cosine"),
            {"v": ["[1 ... 2]", "[3 4]"]},
            "no whole list",
        ),
        (
            lambda: ff.similar("v", 0.9, metric="cosine"),
            {"v": [[0.0], [0.0]]},
            "nothing to compare",
        ),
        (lambda: ff.similar("v", 0.9, metric="tanimoto"), {"v": [[0, 1, 1], [1, 0]]}, "one length"),
        (lambda: ff.similar("v", 0.9, metric="tanimoto"), {"v": [[0, 0, 2], [0, 1, 0]]}, "counts"),
        (lambda: ff.similar("v", 0.9, metric="tanimoto"), {"v": [[0.5], [0.7]]}, "fractions"),
        (lambda: ff.similar(np.ones((3, 2)), 0.9, metric="cosine"), {}, "3 vectors for 2 rows"),
    ],
)
def test_bad_input(make, rule, columns, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"lon": [1.0, 50.0], "lat": [1.0, 50.0]} | columns).cv.leave_one_out(rule())


@pytest.mark.thorough
def test_a_million_rows_at_fifty_stations(make):
    stations = np.arange(1_000_000) % 50
    frame = make({"lon": stations * 0.5, "lat": stations % 7 * 1.0})
    rule = ff.near(**PLACE, distance="10km")
    splits = frame.cv.kfold(apart=rule)
    assert splits.cv.summary()["left_out"].sum() == 0
    assert splits.cv.check(apart=rule).ok
    assert finding(frame.cv.kfold().cv.check(apart=rule), "apart").counts["rows"] == 1_000_000


def test_texts_from_one_template_are_not_compared_pair_by_pair(make, monkeypatch):
    compared, candidates = [], Sets._candidates

    def counting(self, rows, prepared, in_order):
        compared.append(len(rows) * len(prepared[0]))
        return candidates(self, rows, prepared, in_order)

    monkeypatch.setattr(Sets, "_candidates", counting)
    texts = [
        f"Dear customer, your order {n} has been shipped and will arrive soon" for n in range(4_000)
    ]
    frame = make({"t": [*texts, "something else"], "fold": np.arange(4_001) % 5})
    assert finding(frame.cv.check(apart=ff.similar("t")), "apart").counts["rows"] == 4_000
    with pytest.raises(ff.FoldframeError, match=r"chains 4,000 of the 4,001 rows.*nearer pairs"):
        frame.cv.grouped(ff.similar("t"), overwrite=True)
    assert sum(compared) < 4_000**2 / 2


@pytest.mark.parametrize("limit", ["MOST_VERIFIED", "MOST_STEPS"])
def test_a_search_past_a_limit_is_refused(make, monkeypatch, limit):
    monkeypatch.setattr(search, limit, 10)
    data, rule, _ = case("text")
    with pytest.raises(ff.LimitError, match="the limit is"):
        make(data).cv.grouped(rule)


def test_a_long_search_shows_a_bar(make, monkeypatch, capsys):
    monkeypatch.setattr(search, "_STEPS_WORTH_A_BAR", 0)
    monkeypatch.setattr("foldframe.progress._QUIET_SECONDS", 0)
    data, rule, _ = case("text")
    make(data).cv.leave_one_out(rule)
    assert not capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    make(data).cv.leave_one_out(rule)
    assert "Finding near pairs" in capsys.readouterr().err


@pytest.mark.parametrize("argument", ["group", "apart"])
def test_one_crowd_is_refused_before_any_cut_with_a_threshold_that_works(make, argument):
    rng = np.random.default_rng(0)
    frame = make({"v": (rng.normal(size=32) + rng.normal(size=(1_500, 32)) / 4).tolist()})
    with pytest.raises(ff.FoldframeError, match=r"near (very many|nearly every)") as raised:
        frame.cv.kfold(**{argument: ff.similar("v", 0.8, metric="cosine")})
    advised = float(re.search(r"threshold of ([\d.]+),", str(raised.value))[1])
    nearer = ff.similar("v", advised, metric="cosine")
    assert frame.cv.kfold(**{argument: nearer}).cv.check(apart=nearer).ok
