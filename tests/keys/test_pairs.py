"""Pairs of one kind: `ff.either`, and `ff.combined(ordered=False)`."""

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import foldframe as ff
from foldframe.cli.commands import foldframe as command
from tests.backends.test_engines import assert_same
from tests.support import added, finding, partition, quietly, take, values, where

EITHER, PAIR = ff.either("a", "b"), ff.combined("a", "b", ordered=False)


def pairs(seed=0, n=120, ids=150):
    a, b = np.random.default_rng(seed).integers(0, ids, (2, n)).tolist()
    return {"a": [f"P{x}" for x in a], "b": [f" p{x}" for x in b], "row": list(range(n))}, [
        {x, y} for x, y in zip(a, b, strict=True)
    ]


def linked(sets):
    labels = list(range(len(sets)))
    for row, own in enumerate(sets):
        for other in range(row):
            if own & sets[other]:
                labels = [labels[row] if label == labels[other] else label for label in labels]
    return partition(labels)


@pytest.mark.parametrize("seed", range(3))
def test_groups_equal_a_plain_loop(make, seed):
    data, sets = pairs(seed)
    assert partition(values(make(data).cv.leave_one_out(EITHER), "fold")) == linked(sets)
    data, sets = pairs(seed, ids=9)
    for call in (lambda cv: cv.leave_one_out(PAIR), lambda cv: cv.hashed(PAIR, 10**6)):
        assert partition(values(call(make(data).cv), "fold")) == partition(map(frozenset, sets))


def test_columns_of_different_types_and_a_pair_inside_a_key(make):
    frame = make(
        {"a": [1, 2, 3, 1], "b": [2.0, 1.0, 4.0, 2.0], "c": ["4", "9", "8", "7"], "s": list("xxxy")}
    )
    for key, groups in [
        (PAIR, "aaba"),
        (ff.combined("s", PAIR), "aabc"),
        (ff.either("b", "c"), "abaa"),
        (ff.combined("a", "b", "c", ordered=False), "abcd"),
    ]:
        assert partition(values(frame.cv.leave_one_out(key), "fold")) == partition(groups)
        assert repr(eval(repr(key))) == repr(key)


def test_a_missing_id(make):
    frame = make({"a": ["p", "p", "q", "r", "s"], "b": ["x", None, None, "y", "z"]})
    with pytest.raises(ff.FoldframeError, match="2 missing keys"):
        frame.cv.leave_one_out(EITHER)
    for missing, groups in [("together", "aaabc"), ("separate", "aabcd"), ("skip", "abbcd")]:
        assert partition(
            values(frame.cv.leave_one_out(EITHER, missing=missing), "fold")
        ) == partition(groups)


def test_crossed_pairs_share_no_id_and_waste_no_row(make):
    data, sets = pairs(n=400, ids=40)
    frame = make(data)
    splits = frame.cv.crossed(EITHER, 3).cv.verify(group=EITHER)
    for name, labels in added(frame, splits).items():
        train, valid = (
            set().union(*(sets[r] for r in where(splits, name, s))) for s in ("train", "valid")
        )
        assert train.isdisjoint(valid)
        assert all(
            not (own <= train or own <= valid)
            for own, s in zip(sets, labels, strict=True)
            if s is None
        )
    with pytest.raises(ff.FoldframeError, match=r"Use crossed\(ff.either"):
        frame.cv.grouped(EITHER)


def test_later_windows_keep_only_unseen_ids(make):
    frame = make({"a": list("pqxzu"), "b": list("qrrxv"), "t": [1, 1, 2, 2, 2]})
    sets = frame.cv.holdout(time="t", cutoffs=2, group=EITHER)
    assert values(sets, "set") == ["train", "train", None, "test", "test"]


@pytest.mark.parametrize("key", [EITHER, PAIR])
def test_keep_knows_a_pair_the_other_way_round(make, key):
    a, b = [f"a{n}" for n in range(40)], [f"b{n}" for n in range(40)]
    old = take(make({"a": a, "b": b}), range(30)).cv.grouped(key, 3)
    new = make({"a": b, "b": a}).cv.grouped(key, 3, keep=old, seed=5)
    assert values(new, "fold")[:30] == values(old, "fold")


def with_sides(seed):
    data, sets = pairs(seed)
    sides = np.random.default_rng(seed).choice(["train", "test", None], len(sets)).tolist()
    ids = {
        s: set().union(*(own for own, x in zip(sets, sides, strict=True) if x == s)) for s in sides
    }
    shared = ids["train"] & ids["test"]
    rows = [row for row, own in enumerate(sets) if own & shared and sides[row]]
    return data | {"set": sides}, shared, rows


@pytest.mark.parametrize("seed", range(3))
def test_the_check_its_rows_and_its_repair(make, seed):
    data, shared, rows = with_sides(seed)
    report = make(data).cv.check(group=EITHER)
    counts = finding(report, "group").counts
    assert (counts["keys"], counts["rows"]) == (len(shared), len(rows))
    assert values(report.rows("group"), "row") == rows
    wanted = [None if r in rows and side == "train" else side for r, side in enumerate(data["set"])]
    with quietly():
        assert values(report.repair(), "set") == wanted


def test_engines_agree(engine, load):
    data, _, rows = with_sides(0)
    numbers = {"n": [int(a[1:]) for a in data["a"]], "m": [float(b[2:]) for b in data["b"]]}
    frame = pl.DataFrame(data | numbers)
    table = ff.cv(load(frame))
    for key in (
        EITHER,
        ff.either("n", "m"),
        ff.either("n", "row"),
        PAIR,
        ff.combined("m", "n", ordered=False),
    ):
        ours, theirs = (cv.check(group=key)._verdicts.findings[1] for cv in (table, frame.cv))
        assert (ours.status, ours.counts) == (theirs.status, theirs.counts)
    report = table.check(group=EITHER)
    assert sorted(engine.collect(report.rows("group"))["row"]) == rows
    with quietly():
        assert_same(engine, report.repair(), frame.cv.check(group=EITHER).repair())


def test_a_reversed_pair_fails_or_warns(make):
    frame = make({"a": ["p1", "p2"], "b": ["p2", "p1"], "set": ["train", "test"]})
    assert not frame.cv.check(group=PAIR).ok
    assert not frame.cv.check(group=EITHER).ok
    warning = finding(frame.cv.check(group=["a", "b"]), "group", "warn")
    assert "2 keys of 'a' on one side turn up in 'b'" in warning.message
    assert "ff.either('a', 'b')" in warning.remedy
    for a, b in [([1, 2], [2, 1]), (["1", "2"], ["2", "1"]), (["p", "q"], ["p", "q"])]:
        make({"a": a, "b": b, "set": ["train", "test"]}).cv.verify(group=["a", "b"], strict=True)


def test_remedies_and_the_recommendation_part_a_dense_table_of_pairs(make):
    df = make(pairs(n=900, ids=60)[0]).cv.kfold()
    remedy = finding(df.cv.check(group=EITHER), "group").remedy
    report = df.cv.audit(duplicates=False)
    assert "check(group=ff.either('a', 'b'))" in report.suspects[0].remedy
    for code in (remedy[remedy.index("df.") :], report.recommended):
        assert "crossed(ff.either('a', 'b')" in code
        with quietly():
            assert eval(code).cv.check(group=EITHER).ok


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cv: cv.grouped(ff.either("a")), "two or more"),
        (lambda cv: cv.grouped(ff.combined("row", EITHER)), "cannot be part of a key"),
        (lambda cv: cv.grouped(ff.either(ff.exact("a"), "b")), "around all of it"),
        (lambda cv: cv.stratified(EITHER), "it is for group="),
        (lambda cv: cv.kfold().cv.check(duplicates=PAIR), "it is for group="),
        (lambda cv: cv.hashed(EITHER), "cannot be hashed"),
    ],
)
def test_refusals(make, call, message):
    with pytest.raises(ff.FoldframeError, match=message):
        call(make(pairs()[0]).cv)


def test_flags_and_the_plot(tmp_path):
    frame = pl.DataFrame({"a": ["p1", "p2"], "b": ["p2", "p1"], "set": ["train", "test"]})
    frame.write_csv(tmp_path / "t.csv")
    for flags, status in [("either:a,b", 1), ("pair:a,b", 1), ("a --group b", 0)]:
        result = CliRunner().invoke(
            command, ["check", str(tmp_path / "t.csv"), "--group", *flags.split()]
        )
        assert result.exit_code == status
    assert "--group either:a,b" in " ".join(result.output.split())
    legend = frame.cv.plot(group=EITHER).legends[0].get_texts()
    assert any("2 keys of a+b on two sides" in text.get_text() for text in legend)
