"""Probabilities, weights, fold models and shared steps, against scikit-learn's own results."""

import gc
import pickle
import weakref
from collections import Counter
from typing import ClassVar

import numpy as np
import pytest
import sklearn
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_absolute_error, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import LinearSVC

import foldframe as ff
from tests.support import as_dict, pairs, take, values, where

FEATURES = ["a", "b", "c"]


def data(n=120):
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.normal(size=(4, n))
    z = a + b / 2 + noise
    columns = {"a": a, "b": b, "c": c, "z": z, "y": (z > 0) * 1, "v": (b + noise > 0) * 1}
    kinds = np.array(["low", "mid", "top"])[np.digitize(z, [-0.5, 0.5])].tolist()
    return columns | {
        "kind": kinds,
        "w": rng.uniform(0.1, 5, n),
        "row": np.arange(n),
        "g": np.arange(n) // 4,
    }


def evaluate(frame, model, target="y", **options):
    return frame.cv.evaluate(model, target, **{"features": FEATURES} | options)


def matrix(frame, names=None):
    return np.array([values(frame, name) for name in names or frame.columns], float).T


@pytest.mark.parametrize("grid", [None, {"C": [0.001, 1]}])
def test_probabilities_equal_cross_val_predicts(make, grid):
    folds = take(make(data()), range(119, -1, -1)).cv.kfold()
    scores = evaluate(folds, LogisticRegression(), "kind", grid=grid)
    peer = cross_val_predict(
        LogisticRegression(),
        matrix(folds, FEATURES),
        values(folds, "kind"),
        cv=pairs(folds),
        method="predict_proba",
    )
    assert list(scores.probabilities.columns) == [f"probability_{k}" for k in ("low", "mid", "top")]
    assert matrix(scores.probabilities) == pytest.approx(peer)
    assert list(getattr(scores.probabilities, "index", [])) == list(getattr(folds, "index", []))
    with pytest.raises(ff.FoldframeError, match="no predict_proba"):
        _ = evaluate(folds, LinearSVC()).probabilities


def test_a_class_that_a_split_never_trains_on_has_no_chance(make):
    columns = data()
    columns["kind"][0] = "alone"
    chances = evaluate(
        make(columns).cv.kfold(repeats=2), LogisticRegression(), "kind"
    ).probabilities
    assert len(chances.columns) == 8
    assert values(chances, "probability_alone_fold_1")[0] == 0
    assert matrix(chances).sum(axis=1) == pytest.approx(2)


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.thorough
def test_an_unseeded_model_is_made_again_as_it_was_scored(make, n_jobs):
    folds = make(data()).cv.kfold(3)
    model = make_pipeline(PCA(2, svd_solver="randomized"), RandomForestClassifier(5))
    grid = {"randomforestclassifier__max_depth": [1, 2, 3]}
    scores = evaluate(folds, model, grid=grid, scoring="roc_auc", n_jobs=n_jobs)
    state, long = np.random.get_state()[1].copy(), as_dict(scores.to_frame())
    assert (np.random.get_state()[1] == state).all()
    truth, chance = (np.reshape(long[name], (9, 40)) for name in ("truth", "probability_1"))
    assert [*map(roc_auc_score, truth, chance, strict=True)] == pytest.approx(
        values(scores.table, "valid_roc_auc")
    )


def test_the_long_form(make):
    folds = make(data()).cv.holdout(20).cv.kfold(2, repeats=2)
    scores = evaluate(folds, {"line": LogisticRegression(), "margin": LinearSVC()})
    long = as_dict(scores.to_frame())
    assert list(long) == [
        "row",
        "model",
        "split",
        "truth",
        "prediction",
        "probability_0",
        "probability_1",
    ]
    assert long["truth"] == [values(folds, "y")[row] for row in long["row"]]
    counts = Counter(zip(long["model"], long["split"], strict=True))
    assert (counts["margin", "fold_1=0"], counts[scores.best_model, "test"], len(counts)) == (
        50,
        20,
        9,
    )
    assert np.equal(long["truth"], long["prediction"])[-20:].mean() == scores.test


def test_fold_models_and_their_average(make):
    folds, new = make(data()).cv.kfold(3), make(data(7))
    for model, target in [(Ridge(), "z"), (LogisticRegression(), "kind"), (LinearSVC(), "y")]:
        scores = evaluate(folds, model, target)
        own = [sklearn.clone(model).fit(t[FEATURES], t[target]) for t, _ in folds.cv.frames()]
        assert np.array([m.coef_ for m in scores.models]) == pytest.approx(
            np.array([m.coef_ for m in own]), abs=1e-4
        )
        found, each = scores.predict(new), [m.predict(new[FEATURES]) for m in own]
        if target == "kind":
            chances = np.mean([m.predict_proba(new[FEATURES]) for m in own], axis=0)
            assert matrix(found, list(found.columns)[1:]) == pytest.approx(chances)
            assert values(found, "prediction") == own[0].classes_[chances.argmax(axis=1)].tolist()
        else:
            mean = np.mean(each, axis=0)
            assert values(found, "prediction") == pytest.approx(
                mean if target == "z" else mean.round()
            )
    with pytest.raises(ff.FoldframeError, match="not the name of a column"):
        scores.predict(make({"a": [1.0]}))


class Counted(RegressorMixin, BaseEstimator):
    alive: ClassVar = weakref.WeakSet()
    most, predictions = 0, 0

    def __init__(self, level=0):
        self.level = level

    def fit(self, X, y):
        gc.collect(0)
        self.fitted_ = True
        Counted.alive.add(self)
        Counted.most = max(Counted.most, len(Counted.alive))
        return self

    def predict(self, X):
        Counted.predictions += 1
        return np.full(len(X), self.level)


def test_a_grid_holds_no_fits_and_predicts_once_for_all_metrics(make):
    gc.collect()
    Counted.most = Counted.predictions = 0
    metrics, grid = ["r2", "neg_mean_absolute_error"], {"counted__level": range(8)}
    scores = evaluate(
        make(data()).cv.kfold(4),
        make_pipeline(StandardScaler(), Counted()),
        "z",
        grid=grid,
        scoring=metrics,
    )
    assert (Counted.predictions, Counted.most <= 4) == (32, True)
    assert not any(name.startswith("train_") for name in scores.table.columns)
    assert [model[-1].level for model in scores.models] == [0] * 4


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_weights_equal_routed_ones(make, in_pipeline):
    folds, names = make(data()).cv.kfold(), ["neg_log_loss", "roc_auc", "accuracy"]
    model = (
        make_pipeline(MinMaxScaler(), LogisticRegression()) if in_pipeline else LogisticRegression()
    )
    scores = evaluate(folds, model, weight="w", scoring=names, train_scores=True)
    with sklearn.config_context(enable_metadata_routing=True):
        (model[-1] if in_pipeline else model).set_fit_request(sample_weight=True)
        scorers = {
            n: sklearn.metrics.get_scorer(n).set_score_request(sample_weight=True) for n in names
        }
        peer = cross_validate(
            model,
            folds[FEATURES],
            folds["y"],
            cv=pairs(folds),
            scoring=scorers,
            params={"sample_weight": data()["w"]},
            return_train_score=True,
        )
        assert evaluate(folds, model, weight="w", scoring=names).mean == scores.mean
    for name in names:
        assert values(scores.table, f"valid_{name}") == pytest.approx(peer[f"test_{name}"])
        assert values(scores.table, f"train_{name}") == pytest.approx(peer[f"train_{name}"])


def test_weights_on_the_test_rows_and_pooled(make):
    folds, w = make(data()).cv.holdout().cv.kfold(), data()["w"]
    scores = evaluate(
        folds, LogisticRegression(), weight="w", scoring=["neg_log_loss", "accuracy"], pooled=True
    )
    train, test, y = where(folds, "set", "train"), where(folds, "set", "test"), data()["y"]
    assert scores.mean == pytest.approx(
        -log_loss(y[train], matrix(scores.probabilities)[train], sample_weight=w[train])
    )
    model = LogisticRegression().fit(matrix(folds, FEATURES)[train], y[train], w[train])
    accuracy = model.score(matrix(folds, FEATURES)[test], y[test], w[test])
    assert scores.test_scores["accuracy"] == pytest.approx(accuracy)
    assert "test log_loss" in str(scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": KNeighborsClassifier(), "weight": "w"}, "takes no sample_weight"),
        ({"weight": "w", "scoring": lambda model, X, y: 1.0}, "takes no weights"),
        ({"weight": "a"}, "negative weight"),
        ({"features": {"other": ["a"]}}, "an entry for each model"),
        ({"fit_params": 3}, "must be a dict"),
        ({"fit_params": lambda train: train["nope"]}, "gave no dict"),
        ({"fit_params": {"nope": 1}}, "could not be fitted"),
        ({"target": ["y", "a"]}, "which is the target"),
    ],
)
def test_bad_arguments(make, options, message):
    with pytest.raises(ff.FoldframeError, match=message):
        evaluate(make(data()).cv.kfold(), **{"model": LogisticRegression()} | options)


class Shift(TransformerMixin, BaseEstimator):
    """Changes its input in place."""

    fits: ClassVar = Counter()

    def __init__(self, by=1):
        self.by = by

    def fit(self, X, y=None, note=None):
        Shift.fits[self.by, note] += 1
        self.fitted_ = True
        return self

    def transform(self, X):
        X[:, 0] **= self.by
        return X


def test_shared_steps_fit_once_and_score_as_a_grid_search(make):
    folds = make(data()).cv.kfold(3)
    model = Pipeline(
        [
            ("scale", MinMaxScaler(clip=True)),
            ("first", Shift(2)),
            ("next", Shift()),
            ("last", LogisticRegression()),
        ]
    )
    grid = [
        {"next__by": [3, 5], "last__C": [0.1, 10, -1]},
        {"next": ["passthrough"], "last": [KNeighborsClassifier(), LogisticRegression()]},
    ]
    Shift.fits.clear()
    with pytest.warns(ff.FoldframeWarning, match="2 of 8 settings failed"):
        scores = evaluate(
            folds, model, grid=grid, scoring="neg_brier_score", fit_params={"first__note": "x"}
        )
    assert Shift.fits == {(2, "x"): 3, (3, None): 3, (5, None): 3}
    with pytest.warns(Warning, match="fail|non-finite"):
        peer = GridSearchCV(model, grid, cv=pairs(folds), scoring="neg_brier_score").fit(
            folds[FEATURES], folds["y"]
        )
    means = peer.cv_results_["mean_test_score"]
    assert values(scores.ranking, "mean")[:6] == pytest.approx(
        sorted(means[~np.isnan(means)])[::-1]
    )
    assert scores.model.predict_proba(folds[FEATURES]) == pytest.approx(
        peer.predict_proba(folds[FEATURES])
    )


def test_one_column_of_text_and_features_by_model(make):
    columns = data()
    folds = make(columns | {"title": [f"a {kind} one" for kind in columns["kind"]]}).cv.kfold()
    models = {
        "words": make_pipeline(TfidfVectorizer(), LogisticRegression()),
        "line": LogisticRegression(),
    }
    scores = evaluate(folds, models, "kind", features={"words": "title", "line": FEATURES})
    assert (scores.best_model, scores.mean) == ("words", 1)
    assert values(scores.predict(make({"title": ["top"]})), "prediction") == ["top"]


@pytest.mark.parametrize(
    ("model", "targets", "metric"),
    [
        (Ridge(), ["z", "w"], "r2"),
        (KNeighborsClassifier(), ["y", "v"], "roc_auc"),
        (KNeighborsClassifier(), ["y", "v"], "f1_macro"),
        (OneVsRestClassifier(LogisticRegression()), ["y", "v"], "f1_micro"),
    ],
)
def test_several_targets(make, model, targets, metric):
    folds = make(data()).cv.kfold()
    scores, y = (
        evaluate(folds, model, targets, scoring=metric),
        np.column_stack([data()[t] for t in targets]),
    )
    peer = cross_validate(model, folds[FEATURES], y, cv=pairs(folds), scoring=metric)["test_score"]
    assert values(scores.table, f"valid_{metric}") == pytest.approx(peer)
    assert list(scores.predictions.columns) == [f"prediction_{name}" for name in targets]
    assert matrix(scores.predictions) == pytest.approx(
        cross_val_predict(model, folds[FEATURES], y, cv=pairs(folds))
    )
    assert f"truth_{targets[1]}" in scores.to_frame().columns
    assert len(scores.interval(group=False)) == 1
    assert len(scores.predict(folds).columns) == (2 if metric == "r2" else 4)


def test_test_rows_without_labels_are_predicted_not_scored(make):
    columns = data()
    for labelled in (0, 10):
        z = [*columns["z"][: 100 + labelled], *[None] * (20 - labelled)]
        folds = make(columns | {"z": z, "set": ["train"] * 100 + ["test"] * 20}).cv.kfold()
        scores = evaluate(folds, Ridge(), "z", scoring="neg_mean_absolute_error")
        wanted = scores.model.predict(folds[FEATURES])[100:]
        assert values(scores.predictions, "prediction")[100 + labelled :] == pytest.approx(
            wanted[labelled:]
        )
        assert values(scores.to_frame(), "truth")[100:] == z[100:]
        error = pytest.approx(-mean_absolute_error(z[100:110], wanted[:10])) if labelled else None
        assert scores.test == error
        assert "predicted but not scored" in str(scores)
    assert pickle.loads(pickle.dumps(scores)).test == scores.test


class Spy(RegressorMixin, BaseEstimator):
    seen: ClassVar[list] = []

    def __init__(self, level=0, cv=None):
        self.level, self.cv = level, cv

    def fit(self, X, y, rows=None, sample_weight=None):
        self.rows_ = np.array(values(X, "row"))
        assert list(rows) == self.rows_.tolist()
        assert sample_weight == pytest.approx(data()["w"][self.rows_])
        self.inner_ = [(set(self.rows_[a]), set(self.rows_[b])) for a, b in self.cv.split(X)]
        return self

    def predict(self, X):
        Spy.seen.append((set(self.rows_), self.inner_, set(values(X, "row"))))
        return np.full(len(X), self.level)


@pytest.mark.parametrize("grid", [None, {"level": [0, 1]}])
@pytest.mark.parametrize("given", ["function", "dict"])
@pytest.mark.parametrize(
    ("split", "n_inner"),
    [
        (lambda cv: cv.grouped("g", 4), 3),
        (lambda cv: cv.grouped("g", 4, repeats=2), 3),
        (lambda cv: cv.nested(2, 3, group="g"), 3),
        (lambda cv: cv.bootstrap(2, group="g").cv.grouped("g", 4, within="split"), 4),
    ],
)
def test_no_fit_inner_split_or_fit_params_sees_a_scored_row(make, split, n_inner, given, grid):
    folds = split(make(data()).cv.holdout(group="g").cv)
    params = (
        (lambda train: {"rows": values(train, "row")})
        if given == "function"
        else {"rows": data()["row"]}
    )
    Spy.seen.clear()
    scores = evaluate(
        folds, Spy(cv=ff.inner()), "z", features=["row"], weight="w", fit_params=params, grid=grid
    )
    test = set(where(folds, "set", "test"))
    for fitted, inner, asked in Spy.seen:
        assert fitted.isdisjoint(asked | test)
        assert all(
            a | b <= fitted and {r // 4 for r in a}.isdisjoint(r // 4 for r in b) for a, b in inner
        )
    assert [len(model.inner_) for model in scores.models] == [n_inner] * len(scores.models)


def test_inner_needs_evaluate_and_splits_to_give(make):
    frame, model = make(data()), CalibratedClassifierCV(LinearSVC(), cv=ff.inner())
    assert len(evaluate(frame.cv.kfold(4), model).models[0].calibrated_classifiers_) == 3
    with pytest.raises(ff.FoldframeError, match="only inside"):
        model.fit(frame[FEATURES], frame["y"])
    for folds, message in [
        (frame.cv.kfold(2), "three folds"),
        (frame.cv.holdout(), "needs splits"),
    ]:
        with pytest.raises(ff.FoldframeError, match=message):
            evaluate(folds, model)
    with pytest.raises(ff.FoldframeError, match="other rows"):
        evaluate(frame.cv.kfold(4), GridSearchCV(model, {}, cv=ff.inner(), error_score="raise"))
