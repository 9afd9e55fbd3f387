"""Intervals and comparisons, against their formulas written out."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_absolute_error, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import foldframe as ff
from tests.scoring.test_outputs import data, evaluate
from tests.support import as_dict, values, where

MAE = "neg_mean_absolute_error"


def ends(scores, row=0, **options):
    table = as_dict(scores.interval(**options))
    return table["low"][row], table["high"][row]


@pytest.mark.parametrize(
    ("split", "ratio"),
    [
        (lambda cv: cv.kfold(5), 1 / 4),
        (lambda cv: cv.kfold(4, repeats=3), 1 / 3),
        (lambda cv: cv.monte_carlo(7, valid=0.1), 1 / 9),
        (lambda cv: cv.purged("row", 4, p=2), 1),
    ],
)
def test_the_default_is_the_corrected_t_interval(make, split, ratio):
    scores = evaluate(split(make(data()).cv), Ridge(), "z", scoring=MAE)
    own = np.array(values(scores.table, f"valid_{MAE}"))
    error = own.std(ddof=1) * np.sqrt(1 / len(own) + ratio)
    assert ends(scores, level=0.9) == pytest.approx(
        stats.t.interval(0.9, len(own) - 1, own.mean(), error)
    )
    assert f"95% interval {ends(scores)[0]:.4f} to" in str(scores)


def test_a_pooled_mean_has_the_interval_of_its_splits(make):
    folds = make(data()).cv.kfold()
    pooled, averaged = (evaluate(folds, Ridge(), "z", scoring=MAE, pooled=p) for p in (True, False))
    for group in (None, False):
        assert ends(pooled, group=group) == pytest.approx(ends(averaged, group=group))


def unbounded(model, X, y):
    return -mean_absolute_error(y, model.predict(X))


@pytest.mark.parametrize(
    "scoring", [unbounded, make_scorer(mean_absolute_error, greater_is_better=False)]
)
@pytest.mark.parametrize("split", ["grouped", "leave_one_out"])
def test_with_groups_it_is_a_widened_t_interval_of_their_losses(make, scoring, split):
    folds = getattr(make(data()).cv, split)("g")
    scores, k = evaluate(folds, Ridge(), "z", scoring=scoring), 5 if split == "grouped" else 30
    losses = (
        -np.abs(data()["z"] - values(scores.predictions, "prediction")).reshape(30, 4).mean(axis=1)
    )
    reach = stats.t.ppf(0.975, 29) * stats.sem(losses) * np.sqrt(k / (k - 1))
    worse = reach * (1 + (11 / 30) ** 2)
    assert ends(scores, group="g") == pytest.approx((losses.mean() - worse, losses.mean() + reach))


def test_a_test_accuracy_gets_wilsons_interval_and_only_with_a_unit(make):
    folds = make(data(300)).cv.holdout(50).cv.kfold()
    scores = evaluate(folds, LogisticRegression(), scoring=["accuracy", "roc_auc"])
    table = as_dict(scores.interval())
    assert list(table) == ["model", "metric", "side", "score", "low", "high"]
    assert (table["side"], table["low"][2:]) == (["valid"] * 2 + ["test"] * 2, [None] * 2)
    wilson = stats.binomtest(round(scores.test * 50), 50).proportion_ci(method="wilson")
    assert ends(scores, 2, group=False) == pytest.approx(tuple(wilson), abs=0.01)
    test = where(folds, "set", "test")
    y, chances = data(300)["y"][test], np.array(values(scores.to_frame(), "probability_1")[-50:])
    left_out = [roc_auc_score(np.delete(y, n), np.delete(chances, n)) for n in range(50)]
    width = 2 * stats.t.ppf(0.975, 49) * np.sqrt(49 * np.var(left_out))
    assert np.ptp(ends(scores, 3, group=False)) == pytest.approx(width, rel=0.1)


def test_a_perfect_score_is_not_certain(make):
    frame = make({"a": [0.0, 1.0] * 15, "y": [0, 1] * 15}).cv.stratified("y")
    scores = evaluate(frame, DecisionTreeClassifier(), features=["a"])
    for group in (None, False):
        low, high = ends(scores, group=group)
        assert (0.7 < low < 0.9, high) == (True, 1)


def test_many_units_are_left_out_in_blocks(make):
    scores = evaluate(make(data(3000)).cv.kfold(), Ridge(), "z", scoring=MAE)
    losses = np.abs(data(3000)["z"] - values(scores.predictions, "prediction"))
    assert np.ptp(ends(scores, group=False)) == pytest.approx(
        4 * stats.sem(losses) * 1.25**0.5, rel=0.2
    )


def test_comparisons_are_paired_and_allow_for_their_number(make):
    folds = make(data(400)).cv.grouped("g")
    features = {"both": ["a", "b"], "all": ["a", "b", "c"], "noise": ["c"]}
    scores = evaluate(folds, dict.fromkeys(features, Ridge()), "z", features=features, scoring=MAE)
    by_model = dict(
        zip(features, np.reshape(values(scores.table, f"valid_{MAE}"), (3, 5)), strict=True)
    )
    table = as_dict(scores.compare())
    assert list(table) == ["model", "difference", "low", "high", "p"]
    gaps = by_model["noise"] - by_model[scores.best_model]
    error = gaps.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4)
    wanted = (
        gaps.mean(),
        *stats.t.interval(1 - 0.05 / 3, 4, gaps.mean(), error),
        6 * stats.t.cdf(gaps.mean() / error, 4),
    )
    assert [column[1] for column in table.values()] == ["noise", *map(pytest.approx, wanted)]
    assert [p < 0.05 for p in values(scores.compare(group="g"), "p")] == [False, True]
    assert "cannot be told from the runner-up" in str(scores)
    assert "interval are optimistic" in str(scores)
    line = scores.plot(group="g").axes[0].get_lines()[2]
    assert tuple(line.get_xdata()) == ends(scores, group="g")


def test_a_clear_winner_and_a_tie(make):
    folds = make(data(400)).cv.kfold()
    assert "is ahead of the runner-up, guess" in str(
        evaluate(folds, {"line": LogisticRegression(), "guess": DummyClassifier()})
    )
    twins = evaluate(folds, dict.fromkeys("ab", LogisticRegression()))
    assert list(as_dict(twins.compare(group=False)).values())[1:] == [[0], [0], [0], [1]]


def test_nested_folds_have_an_interval_and_nothing_to_compare(make):
    scores = evaluate(
        make(data()).cv.nested(4, 2, group="g"), Ridge(), "z", grid={"alpha": [1, 30]}
    )
    low, high = ends(scores, group="g")
    assert low < scores.mean < high < 1
    with pytest.raises(ff.FoldframeError, match="Nested CV scores the choice"):
        scores.compare()


@pytest.mark.parametrize(
    ("split", "options", "message"),
    [
        (lambda cv: cv.expanding("row", 4), {}, "forward in time"),
        (lambda cv: cv.expanding("row", 2), {"group": False}, "forward in time"),
        (lambda cv: cv.rolling("row", 9, history=20, horizon=10), {}, "forward in time"),
        (lambda cv: cv.blocked("row", 3), {}, "share no rows"),
        (lambda cv: cv.bootstrap(5), {"group": False}, "bootstrap"),
        (lambda cv: cv.holdout(0.2, valid=0.2), {}, "One split is too few"),
        (lambda cv: cv.holdout(0.2), {}, "needs group="),
        (lambda cv: cv.holdout(12, group="g"), {"group": "g"}, "only 3 units"),
        (lambda cv: cv.kfold(), {"group": "g"}, "both sides of fold=0"),
        (lambda cv: cv.holdout(), {"group": "g"}, "both sides of the hold-out"),
        (lambda cv: cv.kfold(), {"level": 95}, "between 0 and 1"),
        (lambda cv: cv.kfold(), {"group": "nope"}, "not the name of a column"),
    ],
)
def test_where_no_method_holds_there_is_no_interval(make, split, options, message):
    scores = evaluate(split(make(data()).cv), Ridge(), "z", scoring=MAE)
    with pytest.raises(ff.FoldframeError, match=message):
        scores.interval(**options)
    assert str(scores)
    with pytest.raises(ff.FoldframeError, match="two models"):
        scores.compare()


def test_a_wrong_keyword_gets_the_right_one(make):
    scores = evaluate(make(data()).cv.kfold(), Ridge(), "z")
    with pytest.raises(ff.FoldframeError, match="Its name here is group="):
        scores.interval(groups="row")
