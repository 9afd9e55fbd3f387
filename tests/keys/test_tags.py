"""Multilabel tags: in a list column, in its text, and as columns of 0 and 1."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from tests.backends.test_engines import assert_same
from tests.support import finding, quietly, through_csv, values, where


def tagged(seed=0, n=600, labels=12):
    matrix = np.random.default_rng(seed).random((n, labels)) < 0.4 / np.arange(1, labels + 1)
    return [[f"t{tag:02}" for tag in np.flatnonzero(row)] for row in matrix], matrix


def counts_by(labels, matrix):
    return np.array([matrix[np.equal(labels, label)].sum(axis=0) for label in sorted(set(labels))])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("as_columns", [False, True])
def test_every_tag_is_within_a_row_of_its_share(make, seed, as_columns):
    tags, matrix = tagged(seed, 603)
    data = {f"l{n}": column for n, column in enumerate(matrix.T)} if as_columns else {"tags": tags}
    frame = make(data)
    folds = values(frame.cv.stratified(list(data), seed=seed), "fold")
    assert np.ptp(np.bincount(folds)) <= 1
    assert np.abs(counts_by(folds, matrix) - matrix.sum(axis=0) / 5).max() < 1
    sets = frame.cv.holdout(0.2, valid=0.1, stratify=list(data))
    assert [len(where(sets, "set", side)) for side in ("test", "valid")] == [121, 60]
    shares = np.array([[121], [422], [60]]) / 603
    assert np.abs(counts_by(values(sets, "set"), matrix) - shares * matrix.sum(axis=0)).max() < 1.5
    assert sets.cv.check(stratify=list(data), tolerance=0.1).ok


@pytest.mark.parametrize("columns", [0, 2, 9])
def test_a_label_of_two_rows_reaches_both_sides_and_one_of_one_row_trains(make, columns):
    tags = [
        [f"pair{row // 2}"] * (row < 18) + [f"own{row}"] * (row in (30, 31)) for row in range(80)
    ]
    flags = {f"pair{n}": [f"pair{n}" in own for own in tags] for n in range(columns)}
    for seed in range(5):
        sets = values(
            make(flags or {"tags": tags}).cv.holdout(stratify=[*flags] or "tags", seed=seed), "set"
        )
        assert all(sets[2 * n] != sets[2 * n + 1] for n in range(columns or 9))
        assert columns or sets[30] == sets[31] == "train"


def test_every_form_of_a_list_gives_the_same_folds():
    tags, matrix = tagged(labels=9)
    wanted = values(pl.DataFrame({"tags": tags}).cv.stratified("tags"), "fold")
    forms = [
        tags,
        [*map(set, tags)],
        [np.array(own[::-1] * 2) for own in tags],
        list(matrix),
        list(matrix * 1),
    ]
    frames = [pd.DataFrame({"tags": form}) for form in forms]
    for frame in [*frames, through_csv(frames[0])]:
        assert values(frame.cv.stratified("tags"), "fold") == wanted


def test_tags_with_groups_and_other_schemes(make):
    tags, matrix = tagged()
    frame = make({"tags": tags, "g": np.arange(600) // 3, "x": np.arange(600) // 2 * 9})
    folds = values(frame.cv.grouped("g", 4, stratify="tags").cv.verify(group="g"), "fold")
    assert np.abs(counts_by(folds, matrix) - matrix.sum(axis=0) / 4).max() <= 2
    assert np.ptp(np.bincount(folds)) <= 12
    with quietly():
        assert (
            frame.cv.kfold(3, stratify="tags", apart=ff.near("x", distance=1))
            .cv.check(stratify="tags")
            .ok
        )
        assert frame.cv.bootstrap(2, stratify="tags").cv.check(stratify="tags").ok
    assert frame.cv.stratified("tags", shuffle=False).cv.check(stratify="tags", tolerance=0.1).ok
    for call, message in [
        (lambda: frame.cv.kfold().cv.rebalance("tags"), "cannot even out"),
        (lambda: frame.cv.stratified(ff.combined("tags", "g")), "cannot combine tags"),
        (lambda: make({"tags": [[]] * 9}).cv.stratified("tags"), "every list is empty"),
    ]:
        with pytest.raises(ff.FoldframeError, match=message):
            call()


def test_the_check_and_the_summary_judge_each_tag(make):
    tags, matrix = tagged()
    sides = np.where(matrix[:, 3] | (np.arange(600) % 5 == 0), "test", "train").tolist()
    frame = make({"tags": tags, "set": sides, "row": range(600)})
    report = frame.cv.check(stratify="tags")
    failure = finding(report, "balance", "fail")
    assert (failure.subject, failure.examples[0][:13]) == ("tags", "'t03' in test")
    assert set(np.flatnonzero(matrix[:, 3])) <= set(values(report.rows("balance"), "row"))
    assert "holdout(" in failure.remedy
    shares = values(frame.cv.summary(stratify="tags"), "tags=t01")
    assert shares == pytest.approx(
        [matrix[np.equal(sides, s), 1].mean() for s in ("train", "test")]
    )
    for seed in range(10):
        assert make({"tags": tags}).cv.kfold(seed=seed).cv.check(stratify="tags").ok


def test_a_side_of_null_lists_is_unlabelled(make):
    frame = make({"tags": tagged()[0][:50] + [None] * 10, "set": ["train"] * 50 + ["test"] * 10})
    assert "no labels in test" in finding(frame.cv.check(stratify="tags"), "balance").message


def test_engines_agree(engine, load):
    tags = tagged()[0]
    frame = pl.DataFrame({"row": range(600), "tags": [None, *tags[1:]], "g": np.arange(600) // 3})
    with quietly():
        ours, theirs = (
            ff.cv(each).grouped("g", 3, stratify="tags") for each in (load(frame), frame)
        )
    assert_same(engine, ours, theirs)
    assert ff.cv(ours).summary(stratify="tags").equals(theirs.cv.summary(stratify="tags"))
