"""`weight=` and `train_only=`, in the schemes, `check` and `summary`."""

import numpy as np
import polars as pl
import pytest

import foldframe as ff
from tests.support import added, finding, quietly, take, through_csv, values, where


def clips(seed=0, n=400):
    rng = np.random.default_rng(seed)
    y = rng.choice(["a", "b"], n)
    seconds = rng.lognormal(0, 0.9, n) * np.where(y == "a", 1, 4)
    return {
        "seconds": seconds,
        "y": y.tolist(),
        "g": rng.integers(0, 80, n),
        "x": np.arange(n) * 2.0,
    }


def shares(frame, name, label):
    """Of the weight in all, and of each class's."""
    weights, y = np.array(values(frame, "seconds")), np.array(values(frame, "y"))
    inside = np.equal(values(frame, name), label)
    return [
        weights[inside & rows].sum() / weights[rows].sum() for rows in (y != "", y == "a", y == "b")
    ]


@pytest.mark.parametrize("group", [None, "g"])
@pytest.mark.thorough
def test_sizes_and_classes_are_sums_of_weights(make, group):
    frame, keys = make(clips()), {"group": group, "stratify": "y", "weight": "seconds"}
    folds = frame.cv.holdout(0.2, **keys).cv.kfold(4, **keys).cv.verify(**keys, tolerance=0.02)
    for name, label in [("set", "test"), *(("fold", fold) for fold in range(4))]:
        assert shares(folds, name, label) == pytest.approx([0.2] * 3, abs=0.003)
    assert shares(frame.cv.monte_carlo(1, **keys), "split_0", "valid") == pytest.approx(
        [0.2] * 3, abs=0.003
    )
    total = clips()["seconds"].sum()
    sets = frame.cv.holdout(100, train=300, **keys)
    for side, seconds in [("test", 100), ("train", 300)]:
        assert shares(sets, "set", side)[0] * total == pytest.approx(seconds, rel=0.05)


def test_weights_in_time_in_series_and_in_a_cut(make):
    frame = make({"t": np.arange(10.0), "w": [1] * 8 + [6, 2]})
    assert where(frame.cv.holdout(0.5, time="t", weight="w"), "set", "test") == [8, 9]
    frame = make(clips() | {"user": np.arange(400) % 2})
    assert shares(frame.cv.holdout(0.25, by="user", weight="seconds"), "set", "test")[
        0
    ] == pytest.approx(0.25, abs=0.03)
    splits = frame.cv.kfold(4, apart=ff.near("x", distance=2), weight="seconds")
    assert [shares(splits, f"split_{n}", "valid")[0] for n in range(4)] == pytest.approx(
        [0.25] * 4, abs=0.01
    )


def test_the_unit_and_the_storage_of_a_weight_do_not_matter(make):
    data = clips()
    data["seconds"] = data["seconds"].round(2)
    data["seconds"][:5] = 0
    forms = [data["seconds"], data["seconds"] * 1024, [f" {w}" for w in data["seconds"]]]
    folds = [
        values(make(data | {"seconds": w}).cv.grouped("g", weight="seconds"), "fold") for w in forms
    ]
    assert folds[0] == folds[1] == folds[2]


@pytest.mark.parametrize(
    ("weights", "options", "message"),
    [
        ([1.0, -1.0] * 5, {}, "5 negative weights"),
        ([1.0, None] * 5, {}, "5 missing weights"),
        ([1.0, np.inf] * 5, {}, "5 infinite weights"),
        ([0] * 10, {}, "is 0 in every row"),
        (["a"] * 10, {}, "must hold numbers"),
        ([1] * 10, {"test": ff.rows(2)}, "counts rows"),
        ([2] * 10, {"test": 20}, "of a weight of 20"),
        ([1] * 10, {"test": ff.steps(1), "time": "t"}, "every size is a time"),
    ],
)
def test_bad_weights(make, weights, options, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"w": weights, "t": range(10)}).cv.holdout(weight="w", **options)


def test_one_heavy_row_is_named(make):
    with pytest.warns(ff.BalanceWarning, match="one row holds 91% of the weight"):
        make({"w": [100] + [1] * 10}).cv.kfold(2, weight="w")


def test_the_check_and_the_summary_go_by_weight(make):
    sides, y = ["train", "test"] * 200, ["a", "a", "b", "b"] * 100
    data = {"set": sides, "y": y, "w": [1.0, 3.0, 3.0, 1.0] * 100}
    for frame in (make(data), pl.LazyFrame(data)):
        assert frame.cv.check(stratify="y").ok
        failure = finding(frame.cv.check(stratify="y", weight="w"), "balance", "fail")
        assert "% of the weight, against 50.0% expected" in failure.examples[0]
        table = frame.cv.summary(stratify="y", weight="w")
        assert values(table, "weight") == [400, 400]
        assert values(table, "y=a") == pytest.approx([0.25, 0.75])
    assert "weight='w'" in finding(make(data).cv.check(stratify="y", weight="w"), "balance").remedy
    for seed in range(20):
        assert make(clips(seed)).cv.kfold(seed=seed).cv.check(stratify="y", weight="seconds").ok
    with pytest.raises(ff.FoldframeError, match="without stratify"):
        make(data).cv.check(group="y", weight="w")


def images(seed=0):
    """Originals, copies of the rare class, and copies whose original is not there."""
    rng = np.random.default_rng(seed)
    sources = np.concatenate((np.arange(60), rng.integers(0, 15, 70), [98, 99]))
    y = np.where(sources < 15, "rare", "common").tolist()
    return {"source": sources, "copy": np.arange(132) >= 60, "y": y, "t": sources % 30 * 1.0}


CALLS = {
    "holdout": lambda cv, **keys: cv.holdout(0.2, valid=0.2, stratify="y", **keys),
    "kfold": lambda cv, **keys: cv.kfold(3, repeats=2, stratify="y", **keys),
    "monte_carlo": lambda cv, **keys: cv.monte_carlo(3, stratify="y", **keys),
    "leave_one_out": lambda cv, **keys: cv.leave_one_out(**keys),
    "leave_p_out": lambda cv, **keys: cv.leave_p_out(2, sample=5, **keys),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("group", ["source", None])
def test_copies_follow_their_original_and_change_nothing_else(make, name, group):
    data = images()
    frame, originals = make(data), take(make(data), range(60))
    result = CALLS[name](frame.cv, group=group, train_only="copy")
    alone = CALLS[name](originals.cv, group=group, train_only="copy")
    columns = added(frame, result)
    assert {n: labels[:60] for n, labels in columns.items()} == added(originals, alone)
    for labels in columns.values():
        is_held = [bool(group) and s < 60 and labels[s] != "train" for s in data["source"][60:]]
        assert labels[60:] == [None if held else "train" for held in is_held]
    classes = None if name.startswith("leave") else "y"
    result.cv.verify(group=group, stratify=classes, train_only="copy", strict=True)


def test_copies_in_nested_folds_in_time_and_with_keep(make):
    frame, keys = make(images()), {"group": "source", "train_only": "copy"}
    nested = frame.cv.nested(3, 2, **keys).cv.verify(**keys)
    assert nested.equals(frame.cv.kfold(3, **keys).cv.kfold(2, within="split", **keys))
    sets = frame.cv.holdout(0.6, time="t", train_only="copy").cv.verify(time="t", train_only="copy")
    assert len(where(sets, "set", "test")) == 36
    frame.cv.expanding("t", 2, train_only="copy").cv.verify(time="t", train_only="copy")
    old = take(frame, range(40)).cv.kfold(3, **keys)
    new = frame.cv.kfold(3, keep=old, seed=4, **keys)
    assert all(values(new, f"split_{n}")[:40] == values(old, f"split_{n}") for n in range(3))
    with pytest.raises(ff.FoldframeError, match="each validate once"):
        frame.cv.kfold(2, keep=old, **keys)


def test_a_blend_of_two_originals_leaves_when_either_validates(make):
    frame = make({"a": [0, 1, 2, 0], "b": [0, 1, 2, 1], "copy": [False] * 3 + [True]})
    splits = frame.cv.leave_one_out(ff.either("a", "b"), train_only="copy")
    assert [values(splits, f"split_{n}")[3] for n in range(3)] == [None, None, "train"]


def test_a_copy_that_validates_fails_the_check(make):
    df = make(images()).cv.grouped("source", 3)
    for frame in (df, pl.DataFrame({name: values(df, name) for name in df.columns}).lazy()):
        report = frame.cv.check(train_only="copy", group="source")
        assert "72 of 72 rows" in finding(report, "structure", "fail").message
    report = df.cv.check(train_only="copy", group="source")
    assert len(report.rows("structure")) == 72
    with quietly():
        mended = eval(finding(report, "structure").remedy.partition(": ")[2])
    assert mended.cv.check(train_only="copy").ok
    table = mended.cv.summary(train_only="copy", stratify="y")
    assert values(table, "train_only")[1::2] == [0] * 3
    assert values(table, "share")[1::2] == pytest.approx([1 / 3] * 3)


def test_flags_as_files_spell_them(make):
    data = images()
    wanted = values(make(data).cv.holdout(group="source", train_only="copy"), "set")
    for flags in (data["copy"] * 1.0, np.where(data["copy"], " Yes", "NO").tolist()):
        frame = through_csv(make(data | {"copy": flags}))
        assert values(frame.cv.holdout(group="source", train_only="copy"), "set") == wanted
    for flags, message in [
        ([True, None], "but has None"),
        ([0, 2], "but has 2"),
        ([1, 1], "true in every row"),
    ]:
        with pytest.raises(ff.FoldframeError, match=message):
            make({"copy": flags * 5}).cv.holdout(train_only="copy")
