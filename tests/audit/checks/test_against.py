"""A new release of a table, against the last."""

import numpy as np
import pytest

import foldframe as ff
from tests.support import as_dict


def said(report):
    found = [f for f in report.findings if f.check == "against"]
    return [(f.status, f.counts.get("keys"), f.counts.get("rows")) for f in found]


@pytest.mark.parametrize("seed", range(8))
def test_it_agrees_with_a_plain_loop(make, seed):
    rng = np.random.default_rng(seed)
    was = dict(enumerate(rng.choice(["train", "valid", "test"], 30).tolist()))
    sides = [None, "train", "valid", "test"]
    now = {
        k: sides[rng.integers(4)] if rng.random() < 0.5 or k not in was else was[k]
        for k in range(5, 45)
    }
    old = make({"id": [f"P{k} " for k in was], "set": list(was.values())})
    new = make({"id": [f"p{k}" for k in now] * 2, "set": list(now.values()) * 2})
    leaks = {k for k in now if now[k] == "train" and was.get(k, "train") != "train"}
    moved = {k for k in now if now[k] and was.get(k, now[k]) != now[k]} - leaks
    unplaced = {k for k in now if k not in was and not now[k]}
    report = new.cv.check(group="id", against=old)
    expected = zip(("fail", "warn", "warn"), (leaks, moved, unplaced), strict=True)
    assert said(report) == [(status, len(own), 2 * len(own)) for status, own in expected if own]
    assert set(as_dict(report.rows("against"))["id"]) == {f"p{k}" for k in leaks | moved | unplaced}
    assert report.repair().cv.check(group="id", against=old).ok


def test_a_release_that_keeps_its_split_passes_and_one_that_is_split_afresh_does_not(make):
    old = make({"id": list(range(200))}).cv.holdout(group="id").cv.grouped("id")
    grown = make({"id": list(range(300))})
    kept = grown.cv.holdout(group="id", keep=old).cv.grouped("id", keep=old)
    assert {status for status, *_ in said(kept.cv.check(group="id", against=old))} == {"pass"}
    refolded = grown.cv.holdout(group="id", keep=old).cv.grouped("id", seed=5)
    assert [s for s, *_ in said(refolded.cv.check(group="id", against=old))] == ["pass", "warn"]
    for afresh in (grown.cv.holdout(group="id", seed=5), grown.cv.grouped("id")):
        report = afresh.cv.audit(group="id", against=[old, old])
        assert report.failed == {"against"}
        mended = eval(report.recommended, {"df": afresh, "earlier": old, "ff": ff})
        assert mended.cv.check(group="id", against=old).ok


def test_a_key_that_leaked_before_may_be_moved_to_training(make):
    old = make({"id": [1, 1, 2, None], "set": ["train", "test", "test", "test"]})
    new = make({"id": [1, 1, 2, 3, None], "set": ["train", "train", "test", "test", "train"]})
    assert said(new.cv.check(group="id", against=old)) == [("pass", 2, None)]


def test_ids_that_changed_column(make):
    old = make({"a": ["x", "p"], "b": ["y", "q"], "set": ["train", "test"]})
    new = make({"a": ["q", "r"], "b": ["x", "s"], "set": ["train", "test"]})
    assert new.cv.check(group=ff.either("a", "b"), against=old).failed == {"against"}


def test_nothing_to_compare_is_no_pass(make):
    old, new = (make({"id": ids, "set": ["train", "test"]}) for ids in (["a", "b"], ["c", "d"]))
    assert new.cv.check(group="id", against=old).failed == {"against"}
    with pytest.raises(ff.FoldframeError, match="needs group="):
        new.cv.check(duplicates=True, against=old)
    with pytest.raises(ff.FoldframeError, match="no hold-out"):
        new.cv.check(group="id", against=make({"id": ["c"]}))


def test_an_earlier_release_of_the_same_height_is_read_by_its_own_keys(make):
    sides = ["test"] * 3 + ["train"] * 17
    earlier = make({"patient": [*range(20)], "set": sides})
    release = make({"patient": [*range(19, -1, -1)], "set": sides})
    report = release.cv.check(group="patient", against=earlier)
    assert [fix.rows_lost for f in report.findings for fix in f.fixes if fix.code][:1] == [3]
