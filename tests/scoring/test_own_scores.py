"""Scorers as scikit-learn takes them, and what a model's own `score` means."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    PoissonRegressor,
    RANSACRegressor,
    Ridge,
    TweedieRegressor,
)
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import foldframe as ff
from tests.scoring.test_outputs import FEATURES, data, evaluate, matrix
from tests.support import pairs, values

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


class ByHand(LogisticRegression):
    def score(self, X, y):
        return np.mean(self.predict(X) == y)


class Balanced(LogisticRegression):
    def score(self, X, y):
        return metrics.balanced_accuracy_score(y, self.predict(X))


@pytest.mark.parametrize(
    ("models", "target", "grid"),
    [
        ({"a": LogisticRegressionCV(scoring="neg_log_loss"), "b": DummyClassifier()}, "y", None),
        ({"a": PoissonRegressor(), "b": Ridge()}, "w", None),
        ({"a": Balanced(), "b": LogisticRegression()}, "y", None),
        ({"a": GridSearchCV(Ridge(), {}, scoring="neg_max_error"), "b": Ridge()}, "w", None),
        ({"a": Ridge(), "b": LogisticRegression()}, "y", None),
        (TweedieRegressor(), "w", {"power": [1, 2]}),
    ],
)
def test_models_that_score_themselves_differently_need_one_metric(make, models, target, grid):
    with pytest.raises(ff.FoldframeError, match="Name one metric"):
        evaluate(make(data()).cv.kfold(), models, target, grid=grid)


@pytest.mark.parametrize(
    ("model", "target", "name"),
    [
        (KNeighborsClassifier(), "y", "accuracy"),
        (DummyClassifier(), "y", "accuracy"),
        (ByHand(), "y", "accuracy"),
        (RFE(LogisticRegression()), "y", "accuracy"),
        (DummyRegressor(), "z", "r2"),
        (RANSACRegressor(random_state=0), "z", "r2"),
    ],
)
def test_an_own_score_that_is_the_usual_one_can_be_pooled(make, model, target, name):
    folds = make(data(14)).cv.leave_one_out()
    y = values(folds, target)
    guesses = cross_val_predict(model, matrix(folds, FEATURES), y, cv=pairs(folds))
    scores = evaluate(folds, model, target)
    assert (scores.metric, scores.mean) == (
        name,
        pytest.approx(getattr(metrics, f"{name}_score")(y, guesses)),
    )


def test_a_score_of_another_kind_is_the_models_own(make):
    folds = make(data()).cv.kfold()
    for model, target, label in [
        (Balanced(), "y", "Balanced.score"),
        (PoissonRegressor(), "w", "d2_tweedie"),
    ]:
        scores = evaluate(folds, model, target)
        peer = cross_val_score(model, folds[FEATURES], data()[target], cv=pairs(folds))
        assert scores.mean == pytest.approx(peer.mean())
        assert f"valid {label}" in str(scores)
    with pytest.raises(ff.FoldframeError, match=r"Balanced\.score computes is not known"):
        evaluate(folds, Balanced(), pooled=True)


def both(model, X, y):
    guesses = model.predict(X)
    return {"accuracy": metrics.accuracy_score(y, guesses), "f1": metrics.f1_score(y, guesses)}


@pytest.mark.parametrize(
    "scoring", [["accuracy", "f1"], {"accuracy": "accuracy", "f1": "f1"}, both]
)
def test_a_search_is_pooled_by_the_metric_that_it_refits_on(make, scoring):
    folds, search = (
        make(data()).cv.kfold(3),
        GridSearchCV(LogisticRegression(), {}, scoring=scoring, refit="f1", cv=2),
    )
    scores = evaluate(folds, search, pooled=True)
    wanted = metrics.f1_score(data()["y"], values(scores.predictions, "prediction"))
    assert (scores.metric, scores.mean) == ("f1", pytest.approx(wanted))


@pytest.mark.parametrize("scoring", [both, {"f1", "accuracy"}])
def test_a_set_of_metrics_and_a_scorer_that_gives_a_dict(make, scoring):
    folds = make(data()).cv.holdout().cv.kfold()
    scores, train = (
        evaluate(folds, LogisticRegression(), scoring=scoring, train_scores=True),
        folds.cv.side("train"),
    )
    peer = cross_validate(
        LogisticRegression(),
        train[FEATURES],
        train["y"],
        cv=pairs(train),
        scoring=both,
        return_train_score=True,
    )
    for name in ("accuracy", "f1"):
        assert values(scores.table, f"valid_{name}") == pytest.approx(peer[f"test_{name}"])
        assert values(scores.table, f"train_{name}") == pytest.approx(peer[f"train_{name}"])
    assert list(scores.test_scores) == ["accuracy", "f1"]
    assert len(scores.interval(group=False)) == 4


def test_the_first_entry_of_a_dict_decides_and_a_set_has_no_first(make):
    nested, grid = make(data()).cv.nested(3, 2), {"C": [1e-6, 1]}
    ours, plain = (
        evaluate(nested, LogisticRegression(), scoring=s, grid=grid) for s in (both, "accuracy")
    )
    assert (ours.metric, ours.mean) == ("accuracy", plain.mean)
    with pytest.raises(ff.FoldframeError, match="Give a list"):
        evaluate(nested, LogisticRegression(), scoring={"f1", "accuracy"}, grid=grid)


def test_a_frozen_model_is_scored_as_it_is(make):
    folds = make(data()).cv.kfold()
    fitted = Ridge().fit(make(data(30))[FEATURES], data(30)["z"])
    wanted = [fitted.score(valid[FEATURES], valid["z"]) for _, valid in folds.cv.frames()]
    assert values(evaluate(folds, FrozenEstimator(fitted), "z").table, "valid_r2") == pytest.approx(
        wanted
    )


@pytest.mark.parametrize("labels", [(1, 2), (-1, 0), ("no", "yes"), (False, True)])
@pytest.mark.parametrize("scoring", ["neg_brier_score", metrics.get_scorer("neg_log_loss")])
def test_a_fold_of_one_class_scores_the_same_under_any_labels(make, labels, scoring):
    y = np.where(np.arange(120) < 20, 0, np.where(np.arange(120) < 40, 1, data()["y"]))
    plain, named = (
        evaluate(
            make(data() | {"y": own, "fold": np.arange(120) // 20}),
            LogisticRegression(),
            scoring=scoring,
        )
        for own in (y, [labels[code] for code in y])
    )
    assert named.mean == pytest.approx(plain.mean)


@pytest.mark.parametrize(
    ("model", "target", "scoring", "message"),
    [
        (
            LinearSVC(),
            "y",
            "neg_log_loss",
            "LinearSVC has no predict_proba.*CalibratedClassifierCV",
        ),
        (Ridge(), "y", "roc_auc", "Ridge has no .* It is no classifier"),
        (LogisticRegression(), "word", "f1", r"make_scorer\(f1_score, .*pos_label='up'\)"),
        (LogisticRegression(), "kind", "recall", "for two classes.*'recall_macro'"),
        (LogisticRegression(), "kind", "roc_auc", "for two classes.*'roc_auc_ovr'"),
        (Ridge(), "z", "accuracy", "could not be scored on fold=0: .*continuous"),
    ],
)
def test_an_unsuited_metric_gives_the_real_cause(make, model, target, scoring, message):
    folds = make(data() | {"word": [["down", "up"][y] for y in data()["y"]]}).cv.kfold()
    with pytest.raises(ff.FoldframeError, match=message) as raised:
        evaluate(folds, model, target, scoring=scoring)
    assert not any(word in str(raised.value) for word in ("Replay", "pooled"))


@pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
def test_a_function_that_scores_a_fold_without_positives_as_zero_is_refused(make):
    folds = make(data() | {"y": data()["y"] * (np.arange(120) >= 40), "fold": np.arange(120) // 40})
    with pytest.raises(ff.FoldframeError, match="right and wrong predictions score the same"):
        evaluate(folds, LogisticRegression(), scoring=both)
    for sound in (lambda model, X, y: np.mean(model.predict(X) == y), lambda model, X, y: 1.0):
        assert evaluate(folds, LogisticRegression(), scoring=sound).mean > 0
