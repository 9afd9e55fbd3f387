"""A score is the metric that it is called, or else an error."""

import time
import warnings

import joblib
import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    cross_val_predict,
    cross_val_score,
    permutation_test_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

import foldframe as ff
from tests.support import pairs, take, values

RNG = np.random.default_rng(0)
A, B, NOISE = RNG.normal(size=(3, 24))
Z = np.exp((A + NOISE) / 2) + 1
DATA = {"a": A, "b": B, "z": Z, "y": (Z > 2).astype(int), "g": np.arange(24) // 3, "t": range(24)}
X = np.column_stack((A, B))
IS_REGRESSION = ("error", "deviance", "r2", "explained", "d2_absolute")
SCORERS = [name for name in metrics.get_scorer_names() if not name.endswith("_samples")]


def evaluate(frame, model, target, **options):
    return frame.cv.evaluate(model, target, features=["a", "b"], **options)


class Pooled(BaseEstimator):
    """Gives scikit-learn's own out-of-fold results as if one model had made them."""

    def __init__(self, model, y):
        self.model, self.y = model, y

    def predict(self, X):
        return cross_val_predict(self.model, X, self.y, cv=LeaveOneOut())


class PooledClassifier(ClassifierMixin, Pooled):
    classes_ = np.array([0, 1])

    def predict_proba(self, X):
        return cross_val_predict(self.model, X, self.y, cv=LeaveOneOut(), method="predict_proba")


@pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
@pytest.mark.parametrize("name", SCORERS)
def test_leave_one_out_equals_the_metric_of_the_pooled_predictions(make, name):
    model, target, peer = GaussianNB(), "y", PooledClassifier
    if any(word in name for word in IS_REGRESSION):
        model, target, peer = KNeighborsRegressor(3), "z", Pooled
    scores = evaluate(make(DATA).cv.leave_one_out(), model, target, scoring=name)
    y = DATA[target]
    assert scores.mean == pytest.approx(metrics.get_scorer(name)(peer(model, y), X, y))
    if scores.std is not None:
        assert np.mean(values(scores.table, f"valid_{name}")) == pytest.approx(scores.mean)


def custom_f1(model, X, y):
    return metrics.f1_score(y, model.predict(X), zero_division=0)


@pytest.mark.parametrize(
    "scoring", [custom_f1, metrics.make_scorer(metrics.f1_score, zero_division=0)]
)
def test_a_custom_metric_on_single_rows_is_pooled(make, scoring):
    guesses = cross_val_predict(GaussianNB(), X, DATA["y"], cv=LeaveOneOut())
    scores = evaluate(make(DATA).cv.leave_one_out(), GaussianNB(), "y", scoring=scoring)
    assert (scores.mean, scores.std) == (pytest.approx(metrics.f1_score(DATA["y"], guesses)), None)


def test_windows_of_one_row_are_pooled(make):
    windows = make(DATA).cv.expanding("t", 8, horizon=1)
    errors = [Ridge().fit(X[:row], Z[:row]).predict(X[[row]])[0] - Z[row] for row in range(16, 24)]
    scores = evaluate(windows, Ridge(), "z", scoring="neg_root_mean_squared_error")
    assert scores.mean == pytest.approx(-np.sqrt(np.mean(np.square(errors))))


def test_a_search_is_pooled_by_its_own_metric(make):
    search = GridSearchCV(Ridge(), {"alpha": [1]}, scoring="neg_max_error", cv=2)
    guesses = cross_val_predict(Ridge(), X, Z, cv=LeaveOneOut())
    scores = evaluate(make(DATA).cv.leave_one_out(), search, "z")
    assert scores.mean == pytest.approx(-metrics.max_error(Z, guesses))


def test_a_scorer_that_asks_about_other_rows_cannot_be_pooled(make):
    def shifted(model, X, y):
        return np.mean(model.predict(np.asarray(X) + 1))

    with pytest.raises(ff.FoldframeError, match="other rows"):
        evaluate(make(DATA).cv.leave_one_out(), Ridge(), "z", scoring=shifted)


@pytest.mark.parametrize(
    "scoring", ["recall", "f1", "precision", "average_precision", "matthews_corrcoef", "roc_auc"]
)
@pytest.mark.parametrize("model", [GaussianNB(), DummyClassifier(strategy="constant", constant=1)])
def test_a_group_without_positives_is_an_error_that_offers_pooling(make, scoring, model):
    target = np.where(DATA["g"] == 2, 0, np.arange(24) % 3 == 0)
    folds = make(DATA | {"y": target}).cv.leave_one_out("g")
    with pytest.raises(ff.FoldframeError, match=r"undefined on fold=2.*pooled=True"):
        evaluate(folds, model, "y", scoring=scoring)
    guesses = cross_val_predict(model, X, target, cv=pairs(folds))
    scores = evaluate(folds, model, "y", scoring="recall", pooled=True)
    assert (scores.mean, scores.std) == (pytest.approx(metrics.recall_score(target, guesses)), None)


def test_r2_of_a_constant_group_is_an_error_but_its_error_is_not(make):
    folds = make(DATA | {"z": np.where(DATA["g"] == 2, 1.0, Z)}).cv.leave_one_out("g")
    with pytest.raises(ff.FoldframeError, match="r2 is undefined on fold=2"):
        evaluate(folds, Ridge(), "z")
    assert evaluate(folds, Ridge(), "z", scoring="neg_mean_absolute_error").mean < 0


@pytest.mark.filterwarnings("ignore:Precision is ill-defined")
def test_a_model_that_predicts_no_positives_just_scores_zero(make):
    never = DummyClassifier(strategy="constant", constant=0)
    assert evaluate(make(DATA).cv.stratified("y", 3), never, "y", scoring="precision").mean == 0


def test_a_scorer_may_change_its_rows_in_place(make):
    def importance(model, X, y):
        before = model.score(X, y)
        if isinstance(X, pl.DataFrame):
            X.replace_column(0, X["a"].reverse())
        else:
            X["a"] = X["a"].to_numpy()[::-1]
        return before - model.score(X, y)

    folds = make(DATA).cv.kfold(3)
    scores = evaluate(folds, Ridge(), "z", scoring={"drop": importance, "r2": "r2"})
    for name, scoring in (("drop", importance), ("r2", "r2")):
        peer = cross_val_score(Ridge(), folds[["a", "b"]], Z, cv=pairs(folds), scoring=scoring)
        assert values(scores.table, f"valid_{name}") == pytest.approx(peer)


class Echo(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return pl.Series(np.asarray(X)[:, 0])


def test_a_model_may_predict_a_polars_series(make):
    folds = make(DATA).cv.kfold(3)
    assert evaluate(folds, Echo(), "z").mean == pytest.approx(
        cross_val_score(Echo(), X, Z, cv=pairs(folds)).mean()
    )


@pytest.mark.filterwarnings("ignore:Number of classes in training fold")
def test_log_loss_where_a_side_lacks_a_class(make):
    target = np.where(np.arange(24) == 5, 1, 2 * DATA["y"])
    folds = make(DATA | {"y": target}).cv.kfold(3)
    model = LogisticRegression()
    chances = cross_val_predict(model, X, target, cv=pairs(folds), method="predict_proba")
    losses = [metrics.log_loss(target[v], chances[v], labels=[0, 1, 2]) for _, v in pairs(folds)]
    scores = evaluate(folds, model, "y", scoring="neg_log_loss")
    assert values(scores.table, "valid_neg_log_loss") == pytest.approx(-np.array(losses))


@pytest.mark.parametrize("split", [lambda cv: cv.kfold(3), lambda cv: cv.nested(3, 2)])
@pytest.mark.parametrize("bad", [-1, 500])
def test_an_invalid_setting_is_reported_and_cannot_win(make, split, bad):
    with pytest.warns(ff.FoldframeWarning, match=f"1 of 2 settings failed.*n_neighbors={bad}"):
        scores = evaluate(
            split(make(DATA).cv), KNeighborsRegressor(), "z", grid={"n_neighbors": [bad, 3]}
        )
    assert scores.best_params == {"n_neighbors": 3}
    assert [mean is None for mean in values(scores.ranking, "mean")] == [False, True]
    assert "cannot win" in str(scores)
    assert len(scores.table) == 3
    assert scores.plot()


def test_a_precomputed_kernel(make):
    kernel = X @ X.T
    names = [f"k{row}" for row in range(24)]
    frame = make(dict(zip(names, kernel.T, strict=True)) | DATA)
    folds = frame.cv.holdout(0.25, stratify="y").cv.stratified("y", 3)
    ours = folds.cv.evaluate(SVC(kernel="precomputed"), "y", features=names, scoring="roc_auc")
    plain = evaluate(folds, SVC(kernel="linear"), "y", scoring="roc_auc")
    assert (ours.mean, ours.test) == pytest.approx((plain.mean, plain.test))


class Slow(GaussianNB):
    def predict(self, X):
        # Threads that are both inside restore the filters out of turn.
        with warnings.catch_warnings(action="ignore", category=BytesWarning):
            time.sleep(0.002)
            return super().predict(X)


@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
@pytest.mark.thorough
def test_other_backends_give_the_same_scores_and_leave_no_warning_filter(make, backend):
    folds = make(DATA).cv.leave_one_out()
    expected = evaluate(folds, GaussianNB(), "y", scoring=["f1", "accuracy"])
    before = list(warnings.filters)
    with joblib.parallel_config(backend=backend):
        scores = evaluate(folds, Slow(), "y", scoring=["f1", "accuracy"], n_jobs=2)
    assert warnings.filters == before
    assert (scores.mean, values(scores.table, "valid_accuracy")) == (
        expected.mean,
        values(expected.table, "valid_accuracy"),
    )


def test_nested_cv_refits_the_setting_that_the_inner_splits_like_best(make):
    nested = make(DATA | {"z": 3 * A + B}).cv.nested(3, 2)
    scores = evaluate(nested, Ridge(), "z", grid={"alpha": [1e4, 0.01, 100]})
    assert scores.best_params == {"alpha": 0.01}
    assert scores.model.alpha == 0.01


def test_tuning_may_not_use_the_test_rows_of_a_second_holdout(make):
    roles = {"set": ["train"] * 18 + ["test"] * 6, "other_set": ["train", "valid"] * 12}
    with pytest.raises(ff.FoldframeError, match="another hold-out keeps for testing"):
        evaluate(make(DATA | roles), Ridge(), "z", folds="other_set", grid={"alpha": [1, 2]})


@pytest.mark.parametrize("n", [24, 3000])
def test_an_x_in_another_order_is_refused_even_without_an_index(make, n):
    rng = np.random.default_rng(0)
    data = {"a": rng.normal(size=n), "b": rng.integers(0, 2, n), "z": rng.normal(size=n)}
    splits, order = make(data).cv.kfold().cv.splits(), np.argsort(data["a"])
    for names in (["a", "b"], ["b"]):
        with pytest.raises(ff.FoldframeError, match="another order"):
            splits.split(make({name: data[name][order] for name in names}))
    for changed in ({"a": data["a"] * 2}, {"a": data["a"][order]}, {"a": data["a"].clip(0)}):
        assert len(list(splits.split(make(data | changed)))) == 5


def test_a_permutation_test_may_shuffle_y(make):
    folds = take(make(DATA), range(23, -1, -1)).cv.kfold(3)
    ours, theirs = (
        permutation_test_score(Ridge(), folds[["a"]], folds["z"], cv=cv, n_permutations=3)[1]
        for cv in (folds.cv.splits(), pairs(folds))
    )
    assert ours.tolist() == theirs.tolist()
