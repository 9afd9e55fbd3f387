"""Intervals and comparisons, against their formulas written out."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import (
    average_precision_score,
    get_scorer,
    make_scorer,
    mean_absolute_error,
    r2_score,
    roc_auc_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import foldframe as ff
from foldframe.scoring.metrics import Metric
from foldframe.scoring.weighted_metrics import weighted_form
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
def test_the_default_spans_the_corrected_t_interval_and_that_of_the_rows(make, split, ratio):
    scores = evaluate(split(make(data()).cv), Ridge(), "z", scoring=MAE)
    own = np.array(values(scores.table, f"valid_{MAE}"))
    error = own.std(ddof=1) * np.sqrt(1 / len(own) + ratio)
    corrected = stats.t.interval(0.9, len(own) - 1, own.mean(), error)
    lows, highs = zip(corrected, ends(scores, level=0.9, group=False), strict=True)
    # Beyond five splits, a few outlying ones can lower the degrees of freedom.
    assert ends(scores, level=0.9) == pytest.approx(
        (min(lows), max(highs)), abs=0.015 * (len(own) > 5) + 1e-9
    )
    low, high = ends(scores)
    assert f"95% interval {-high:.4f} to {-low:.4f} (lower is better)" in str(scores)


def test_a_pooled_mean_has_the_interval_of_its_splits(make):
    folds = make(data()).cv.kfold()
    pooled, averaged = (evaluate(folds, Ridge(), "z", scoring=MAE, pooled=p) for p in (True, False))
    for group in (None, False):
        assert ends(pooled, group=group) == pytest.approx(ends(averaged, group=group))


def unbounded(model, X, y):
    return -mean_absolute_error(y, model.predict(X))


def with_the_model(model, X, y):
    return -mean_absolute_error(y, np.asarray(X) @ model.coef_ + model.intercept_)


def own_error(y, guesses):
    return np.abs(y - guesses).mean()


def degrees_of_freedom(losses):
    n = len(losses)
    return min(n - 1, max(4, 2 * n / (stats.kurtosis(losses, fisher=False) - (n - 3) / (n - 1))))


@pytest.mark.parametrize(
    "scoring", [unbounded, with_the_model, make_scorer(own_error, greater_is_better=False)]
)
@pytest.mark.parametrize("split", ["grouped", "leave_one_out"])
def test_with_groups_it_is_a_widened_t_interval_of_their_losses(make, scoring, split):
    folds = getattr(make(data()).cv, split)("g")
    scores, k = evaluate(folds, Ridge(), "z", scoring=scoring), 5 if split == "grouped" else 30
    losses = (
        -np.abs(data()["z"] - values(scores.predictions, "prediction")).reshape(30, 4).mean(axis=1)
    )
    reach = (
        stats.t.ppf(0.975, degrees_of_freedom(losses)) * stats.sem(losses) * np.sqrt(k / (k - 1))
    )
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
    width = 2 * stats.t.ppf(0.975, degrees_of_freedom(left_out)) * np.sqrt(49 * np.var(left_out))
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
    assert "The interval allows for that" in str(scores)
    line = scores.plot(group="g").axes[0].get_lines()[2]
    assert tuple(line.get_xdata()) == ends(scores, group="g")


def test_a_clear_winner_and_a_tie(make):
    folds = make(data(400)).cv.kfold()
    assert "is ahead of the runner-up, guess" in str(
        evaluate(folds, {"line": LogisticRegression(), "guess": DummyClassifier()})
    )
    twins = evaluate(folds, dict.fromkeys("ab", LogisticRegression()))
    assert list(as_dict(twins.compare(group=False)).values())[1:] == [[0], [0], [0], [1]]


def test_nested_folds_have_an_interval_and_no_settings_to_compare(make):
    scores = evaluate(
        make(data()).cv.nested(4, 2, group="g"), Ridge(), "z", grid={"alpha": [1, 30]}
    )
    low, high = ends(scores, group="g")
    assert low < scores.mean < high < 1
    with pytest.raises(ff.FoldframeError, match="nested CV scores a model with its tuning"):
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


def classes(n, share, signal, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) < round(n * share)
    return dict(zip("abc", rng.normal(size=(3, n)) + signal * y, strict=True)) | {"y": y * 1}


def test_stratified_folds_do_not_hide_the_chance_in_the_class_shares(make):
    scores = evaluate(make(classes(1003, 100 / 1003, 0)).cv.stratified("y"), LogisticRegression())
    assert scores.std < 0.003
    assert ends(scores) == pytest.approx((0.88, 0.92), abs=0.004)


@pytest.mark.sweep
def test_the_default_interval_covers_on_stratified_folds(make):
    names, new = ["accuracy", "neg_brier_score", "neg_log_loss"], make(classes(40_000, 0.12, 0.3))
    covered = []
    for seed in range(1, 61):
        share = np.random.default_rng(seed).binomial(1000, 0.12) / 1000
        folds = make(classes(1000, share, 0.3, seed)).cv.stratified("y")
        scores = evaluate(folds, LogisticRegression(), scoring=names)
        truths = np.array(
            [get_scorer(n)(scores.model, new[["a", "b", "c"]], new["y"]) for n in names]
        )
        table = as_dict(scores.interval())
        covered.append((table["low"] <= truths) & (truths <= table["high"]))
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize("scoring", ["accuracy", None, get_scorer("accuracy")])
def test_equal_scores_on_all_folds_are_not_certain(make, scoring):
    rows = np.arange(200)
    frame = make({"a": (rows % 2) * 1.0, "y": rows % 2 ^ (rows % 20 == 0), "fold": rows // 20})
    scores = evaluate(frame, KNeighborsClassifier(91), features=["a"], scoring=scoring)
    assert (scores.mean, scores.std) == pytest.approx((0.95, 0))
    wilson = stats.binomtest(190, 200).proportion_ci(method="wilson")
    assert ends(scores) == pytest.approx(tuple(wilson), abs=0.01)
    perfect = make({"a": (rows % 2) * 1.0, "y": rows % 2}).cv.kfold()
    low, high = ends(evaluate(perfect, KNeighborsClassifier(), features=["a"], scoring=scoring))
    assert (0.96 < low < 0.99, high) == (True, 1)


def test_a_difference_of_one_row_in_each_fold_is_no_proof(make):
    rows = np.arange(150)
    guesses = {"a": rows % 2, "b": rows % 2 ^ (rows % 50 == 7)}
    frame = make(guesses | {"y": rows % 2, "fold": rows // 50})
    models = dict.fromkeys("ab", DecisionTreeClassifier())
    table = as_dict(evaluate(frame, models, features={"a": ["a"], "b": ["b"]}).compare())
    assert table["difference"] == pytest.approx([-0.02])
    assert table["low"][0] < -0.02 < 0 < table["high"][0]
    assert 0.1 < table["p"][0] < 0.5


def test_paired_differences_by_group_are_widened_by_half_their_variance(make):
    folds, features = make(data()).cv.grouped("g"), {"both": ["a", "b"], "noise": ["c"]}
    scores = evaluate(folds, dict.fromkeys(features, Ridge()), "z", features=features, scoring=MAE)
    long = as_dict(scores.to_frame())
    losses = np.abs(np.subtract(long["truth"], long["prediction"])).reshape(2, 120)
    gaps = np.bincount(np.array(long["row"][:120]) // 4, losses[0] - losses[1]) / 4
    reach = stats.t.ppf(0.975, degrees_of_freedom(gaps)) * stats.sem(gaps) * np.sqrt(1.25 * 1.5)
    table = as_dict(scores.compare(group="g"))
    assert (table["low"][0], table["high"][0]) == pytest.approx(
        (gaps.mean() - reach, gaps.mean() + reach)
    )


def test_r2_of_few_groups_is_centred_on_the_pooled_score(make):
    rng, g = np.random.default_rng(2), np.arange(400) // 20
    a, noise = rng.normal(size=(2, 20))[:, g] + rng.normal(0, 0.2, (2, 400))
    folds = make({"a": a, "z": a + noise / 2, "g": g}).cv.grouped("g", 10)
    scores = evaluate(folds, Ridge(), "z", features=["a"])
    pooled = r2_score(a + noise / 2, values(scores.predictions, "prediction"))
    assert scores.mean < pooled - 0.14
    assert f"pooled {pooled:.4f}" in str(scores)
    for group in (None, "g"):
        assert values(scores.interval(group=group), "score") == pytest.approx([pooled])
        assert ends(scores, group=group)[1] > pooled


def test_average_precision_of_few_positives_is_centred_on_the_pooled_score(make):
    columns = classes(400, 13 / 400, 0.7)
    folds = make(columns).cv.stratified("y")
    scores = evaluate(folds, LogisticRegression(), scoring="average_precision")
    pooled = average_precision_score(columns["y"], values(scores.probabilities, "probability_1"))
    assert scores.mean > pooled + 0.05
    assert values(scores.interval(), "score") == pytest.approx([pooled])


@pytest.mark.parametrize("scoring", [MAE, unbounded])
def test_patients_inside_sites_give_the_interval_of_a_bootstrap_of_patients(make, scoring):
    rng, patient = np.random.default_rng(0), np.arange(2400) // 2
    site, a = patient // 200, rng.normal(size=2400)
    z = a + rng.normal(size=2400) * 3.0**site / 50
    folds = make({"a": a, "z": z, "site": site, "patient": patient}).cv.leave_one_out("site")
    scores = evaluate(folds, Ridge(), "z", features=["a"], scoring=scoring)
    losses = np.abs(z - values(scores.predictions, "prediction")).reshape(-1, 2).mean(axis=1)
    means = rng.choice(losses, (1000, 1200)).mean(axis=1)
    width = np.ptp(np.quantile(means, [0.025, 0.975]))
    assert 0.85 < np.ptp(ends(scores, group="patient")) / width < 1.45


def test_a_scorer_that_has_changed_since_gets_no_interval(make):
    cost = [1]
    scoring = make_scorer(lambda y, guesses: -cost[0] * own_error(y, guesses))
    scores = evaluate(make(data()).cv.kfold(), Ridge(), "z", scoring=scoring)
    cost[0] = 50
    with pytest.raises(ff.FoldframeError, match="no longer gives the scores"):
        scores.interval(group=False)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *((name, "y") for name in ("neg_brier_score", "roc_auc", "average_precision")),
        *((name, target) for name in ("accuracy", "neg_log_loss") for target in ("y", "kind")),
        *(
            (name, "z")
            for name in (MAE, "neg_mean_squared_error", "neg_root_mean_squared_error", "r2")
        ),
    ],
)
def test_the_weighted_metrics_equal_scikit_learns(name, target):
    columns, metric = data(), Metric(name, get_scorer(name))
    X, y = np.column_stack([columns["a"].round(1)]), np.array(columns[target])
    model = (Ridge() if target == "z" else LogisticRegression()).fit(X, y)
    answers = getattr(model, metric.methods[0])(X)
    weights = np.random.default_rng(0).poisson(1, (5, len(y))) * columns["w"]
    form = weighted_form(metric, y, answers, getattr(model, "classes_", None))
    assert form(weights) == pytest.approx(
        [metric.scorer(model, X, y, sample_weight=w) for w in weights]
    )


def test_the_default_finds_the_groups_that_stratified_folds_keep_whole(make):
    rng, school = np.random.default_rng(0), np.arange(1600) // 40
    y = (rng.random(1600) < np.where(school % 4, 0.05, 0.9)) * 1
    columns = dict(zip("abc", rng.normal(size=(3, 1600)), strict=True)) | {"y": y}
    folds = make(columns | {"school": school}).cv.grouped("school", stratify="y")
    scores = evaluate(folds, DummyClassifier())
    assert scores.std < 0.01
    assert ends(scores) == ends(scores, group="school")
    assert np.ptp(ends(scores)) > 4 * np.ptp(ends(scores, group=False))
