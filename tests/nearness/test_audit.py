"""`check(apart=)`, what `audit` finds by itself, the command's flags, and the map."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import foldframe as ff
from foldframe.cli.commands import foldframe as command
from tests.nearness.cases import case, crossing, grams, jaccard_pairs
from tests.support import dataset, finding, quietly, values

LINE = ff.near("x", distance=1)


def run(text, frame):
    with quietly():
        return eval(text[text.index("df.cv") :], {"df": frame, "ff": ff})


def test_the_check_judges_pairs_not_chains(make):
    assert make({"x": [0, 1, 2], "set": ["train", None, "test"]}).cv.check(apart=LINE).ok
    assert not make({"x": [0, 1, 2], "set": ["train", "train", "test"]}).cv.check(apart=LINE).ok


def test_the_closest_pairs_and_the_spread(make):
    frame = make({"x": [0, 10, 20, 0.75, 10.25, 25], "set": ["train"] * 3 + ["test"] * 3})
    found = finding(frame.cv.check(apart=LINE), "apart")
    assert found.example_rows == [[4, 1], [3, 0]]
    assert found.examples[0] == "10.25 in test and 10.0 in train (0.25 apart)"
    assert "2 of 3 test rows" in found.message
    assert "median of 0.75" in found.message


def test_nothing_compared_is_no_pass(make):
    report = make({"x": [0, 5, None], "set": ["train", "train", "test"]}).cv.check(apart=LINE)
    assert "Nothing was compared" in finding(report, "apart", "fail").message
    report = make({"x": [0, None, 9, None], "set": ["train"] * 2 + ["test"] * 2}).cv.check(
        apart=LINE
    )
    assert report.ok
    assert finding(report, "apart", "warn").counts == {"rows": 2}


@pytest.mark.parametrize("name", ["plane", "text", "cosine"])
@pytest.mark.parametrize("split", ["holdout", "kfold", "monte_carlo", "bootstrap"])
def test_remedies_and_repair(make, name, split):
    data, rule, near = case(name)
    frame = getattr(make(data).cv, split)(*[] if split == "holdout" else [3])
    report = frame.cv.check(apart=rule)
    remedies = finding(report, "apart", "fail").remedy.splitlines()
    assert len(remedies) == 1 + (split == "holdout")
    assert all(run(line, frame).cv.check(apart=rule).ok for line in remedies)
    if split == "holdout":
        was = values(frame, "set")
        leaking = set(crossing(near, was))
        wanted = [None if r in leaking and side == "train" else side for r, side in enumerate(was)]
        assert values(report.repair(), "set") == wanted
    else:
        with quietly():
            assert report.repair().cv.check(apart=rule).ok


def questions(n=300):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 5)) for _ in range(400)]
    return [" ".join(rng.choice(words, 12)) for _ in range(n)]


def test_near_copies_of_text(make):
    texts = questions()
    texts[-3:] = [texts[0].upper() + "?", texts[1].replace(" ", ", "), texts[2] + " please"]
    sides = ["train"] * 250 + ["test"] * 50
    frame = make({"q": texts, "set": sides})
    report = frame.cv.audit()
    (suspect,) = report.suspects
    assert (suspect.check, suspect.subject, report.ok) == ("near_duplicates", "q", True)
    assert (suspect.counts["contaminated_test_rows"], suspect.counts["equal_rows"]) == (3, 2)
    near = jaccard_pairs(list(map(grams, texts)), 0.7)
    assert values(report.rows("near_duplicates"), "q") == [texts[r] for r in crossing(near, sides)]
    assert run(suspect.remedy, frame).failed == {"apart"}
    assert not run(report.recommended, frame).cv.audit().suspects
    assert texts[0][:20] not in report.to_json(examples=False) + report.to_html(examples=False)
    assert pickle.loads(pickle.dumps(report)).suspects == report.suspects
    assert finding(make({"q": texts}).cv.audit(), "near_duplicates").status == "warn"
    clean = make({"q": questions(), "set": sides}).cv.audit()
    assert finding(clean, "near_duplicates").status == "pass"
    lazy = pl.LazyFrame({"q": texts, "set": sides}).cv.audit()
    assert lazy.suspects[0].counts == suspect.counts


@pytest.mark.parametrize("offset", [0, 9])
def test_near_copies_of_embeddings_even_if_all_point_one_way(make, offset):
    rng = np.random.default_rng(0)
    vectors, sides = rng.normal(size=(300, 64)) + offset, ["train"] * 250 + ["test"] * 50
    assert not make({"v": vectors.tolist(), "set": sides}).cv.audit().suspects
    vectors[-4:] = vectors[:4] + rng.normal(size=(4, 64)) / 20
    (suspect,) = make({"v": vectors.tolist(), "set": sides}).cv.audit().suspects
    assert (suspect.subject, suspect.counts["contaminated_test_rows"]) == ("v", 4)


def test_a_large_table_is_sampled_and_says_so(make, monkeypatch):
    monkeypatch.setattr("foldframe.audit.profile.nearness.MOST_ROWS", 400)
    texts = questions()
    report = make(
        {"q": texts + [t + " x" for t in texts], "set": ["train"] * 300 + ["test"] * 300}
    ).cv.audit()
    assert "sample of 400 rows" in report.suspects[0].message
    with pytest.raises(ff.FoldframeError, match="a copy of some rows"):
        report.rows("near_duplicates")


@pytest.mark.parametrize("names", [("long", "lat"), ("startLng", "startLat"), ("a", "b")])
def test_a_place_is_found_with_or_without_its_name(make, names):
    columns = dataset("datasets/quakes", "long", "lat", "depth").values()
    frame = make(dict(zip([*names, "depth"], columns, strict=True))).cv.kfold()
    report = frame.cv.audit(target="depth")
    suspect = finding(report, "suspect_place", "warn")
    assert suspect in report.suspects
    assert suspect.subject == "+".join(names)
    assert "alike in 'depth'" in suspect.message
    assert ("distance=1)" if names[0] == "a" else "distance='100km')") in suspect.remedy
    assert run(suspect.remedy, frame).failed == {"apart"}
    again = run(report.recommended, frame).cv.audit(target="depth")
    assert "already kept apart" in finding(again, "suspect_place").message
    assert not again.suspects


@pytest.mark.parametrize("names", [("lon", "lat"), ("x", "y"), ("a", "b")])
def test_a_name_alone_is_no_place(make, names):
    x, y, noise = np.random.default_rng(0).uniform(0, 50, (3, 600))
    target = noise if names[0] == "lon" else x + y + noise / 5
    frame = make({names[0]: x, names[1]: y, "z": target}).cv.kfold()
    assert not frame.cv.audit(target="z").suspects


def test_a_report_says_what_its_recommendation_gives_up(make):
    frame = make(dataset("AER/Fatalities", "state", "year", "fatal", "pop", "income")).cv.holdout()
    report = frame.cv.audit(target="fatal")
    assert [suspect.subject for suspect in report.suspects] == ["state", "year"]
    assert "no harmless change that also mends 'year'" in str(report)
    assert "no harmless change" in report.to_html()
    assert "no harmless change" not in str(frame.cv.audit(target="fatal", ignore="year"))


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--lon long --lat lat --distance 50km", 1),
        ("--lon long --lat lat --distance 1km", 0),
        ("--near long --near lat --distance 0.2", 1),
        ("--similar q", 1),
        ("--similar q --threshold 0.99 --ngram 3", 0),
        ("--lon long --lat lat", 2),
        ("--lon long --lat lat --distance 5", 2),
        ("--threshold 0.5 --group q", 2),
    ],
)
def test_flags(tmp_path, flags, status):
    texts = ["where is my new card today", "Where is my new card today then"]
    data = {"long": [1.0, 1.1], "lat": [2.0, 2.0], "q": texts, "set": ["train", "test"]}
    pl.DataFrame(data).write_csv(tmp_path / "t.csv")
    result = CliRunner().invoke(command, ["check", str(tmp_path / "t.csv"), *flags.split()])
    assert result.exit_code == status, result.output


def test_the_command_that_confirms_a_suspect_runs(tmp_path):
    path, page = str(tmp_path / "t.csv"), tmp_path / "r.json"
    pl.DataFrame(dataset("datasets/quakes", "long", "lat", "depth")).cv.kfold().write_csv(path)
    output = CliRunner().invoke(command, ["audit", path, "--target", "depth"]).output
    flags = ["--lon", "long", "--lat", "lat", "--distance", "100km"]
    assert f"foldframe check {path} {' '.join(flags)}" in output
    CliRunner().invoke(command, ["check", path, *flags, "--json", str(page)])
    assert json.loads(page.read_text())["failed"] == ["apart"]


def drawn(figure):
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    panels = [axes for axes in figure.axes if axes.get_visible()]
    return labels, [sum(len(dots.get_offsets()) for dots in axes.collections) for axes in panels]


def test_the_map(make):
    frame = make(
        {"lon": np.linspace(179, 181, 50) % 360 - 360 * (np.arange(50) > 24), "lat": [0.0] * 50}
    )
    rule, tiles = (
        ff.near(lon="lon", lat="lat", distance="5km"),
        ff.tiles(lon="lon", lat="lat", size="20km"),
    )
    figure = frame.cv.kfold(2, apart=rule).cv.plot(apart=rule)
    assert drawn(figure) == (["train", "valid", "on no side"], [50, 50])
    assert np.ptp(figure.axes[0].get_xlim()) < 3
    for keys in ({"apart": rule}, {"group": tiles}):
        assert "validates, but leaks" in drawn(frame.cv.kfold(4).cv.plot(**keys))[0]
    assert drawn(frame.cv.grouped(tiles, 4).cv.plot(group=tiles)) == (["train", "valid"], [50] * 4)
