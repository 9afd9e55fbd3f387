import io
import sys
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldframe as ff
from tests.support import as_dict, pairs, take, values

FEATURES = ["a", "b"]
GRID = {"C": [0.001, 0.03, 10]}


@pytest.fixture
def frame(make):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 120))
    target = a + b / 2 + noise
    return make(
        {
            "row": range(120),
            "a": a,
            "b": b,
            "y": (target > 0.4).astype(int),
            "z": target,
            "word": np.where(target > 0, "up", "down"),
        }
    )


def evaluate(frame, model=None, target="y", **options):
    return frame.cv.evaluate(
        model or LogisticRegression(), target, **{"features": FEATURES, **options}
    )


@pytest.mark.parametrize(
    "split",
    [lambda cv: cv.stratified("y"), lambda cv: cv.bootstrap(3), lambda cv: cv.expanding("row", 3)],
)
def test_scores_equal_cross_validates(frame, split):
    folds, names = split(frame.cv), ["roc_auc", "neg_log_loss", "f1"]
    scores = evaluate(folds, scoring=names, train_scores=True)
    peer = cross_validate(
        LogisticRegression(),
        folds[FEATURES],
        folds["y"],
        cv=folds.cv.splits(),
        scoring=names,
        return_train_score=True,
    )
    for name in names:
        assert values(scores.table, f"valid_{name}") == pytest.approx(peer[f"test_{name}"])
        assert values(scores.table, f"train_{name}") == pytest.approx(peer[f"train_{name}"])
    assert (scores.mean, scores.std) == pytest.approx(
        (peer["test_roc_auc"].mean(), peer["test_roc_auc"].std())
    )
    assert (scores.test, scores.final, scores.best_params) == (None, None, {})
    assert min(values(scores.table, "fit_time")) > 0


def test_the_test_score_and_the_final_score(frame):
    folds = frame.cv.holdout(0.2, valid=0.1).cv.kfold(4)
    scores = evaluate(folds, Ridge(), "z", alpha=2)
    train, test = folds.cv.side("train"), folds.cv.side("test")
    model = Ridge().fit(train[FEATURES], train["z"])
    assert scores.model.coef_ == pytest.approx(model.coef_)
    assert scores.test == pytest.approx(model.score(test[FEATURES], test["z"]))
    assert scores.final == pytest.approx(
        ff.final_score(values(scores.table, "valid_r2"), scores.test, 2)
    )
    for shown in (str(scores), scores._repr_html_()):
        assert not any(f"{score:.4f}"[:5] in shown for score in (scores.test, scores.final))
        assert "24 rows" in shown


def test_final_score_adds_the_penalty_for_a_loss():
    assert ff.final_score([1, 3], 2.5) == 1.5
    assert ff.final_score(np.array([1, 3]), 2.5, alpha=0.5, higher_is_better=False) == 3
    for arguments in (([], 1), ([1, np.nan], 1), ([1], None), ([1], 1, -1), (3, 1)):
        with pytest.raises(ff.FoldframeError):
            ff.final_score(*arguments)


@pytest.mark.thorough
def test_tuning_equals_a_grid_search_and_is_called_optimistic(frame):
    folds = frame.cv.kfold()
    scores = evaluate(folds, grid=GRID, scoring="neg_log_loss", n_jobs=2)
    peer = GridSearchCV(
        LogisticRegression(), GRID, cv=folds.cv.splits(), scoring="neg_log_loss"
    ).fit(folds[FEATURES], folds["y"])
    assert (scores.best_params, scores.mean) == (peer.best_params_, pytest.approx(peer.best_score_))
    assert values(scores.ranking, "mean") == pytest.approx(
        sorted(peer.cv_results_["mean_test_score"])[::-1]
    )
    assert scores.model.coef_ == pytest.approx(peer.best_estimator_.coef_)
    assert len(scores.table) == 15
    assert "optimistic" in str(scores)


def test_nested_equals_a_double_loop(frame):
    nested = frame.cv.holdout().cv.nested(4, 3, stratify="y")
    scores = evaluate(nested, grid=GRID, scoring="roc_auc")
    expected, chosen = [], []
    for index, (train, valid) in enumerate(nested.cv.frames()):
        search = GridSearchCV(
            LogisticRegression(), GRID, cv=pairs(train, f"inner_{index}"), scoring="roc_auc"
        )
        expected.append(search.fit(train[FEATURES], train["y"]).score(valid[FEATURES], valid["y"]))
        chosen.append(f"C={search.best_params_['C']}")
    assert values(scores.table, "valid_roc_auc") == pytest.approx(expected)
    assert values(scores.table, "setting") == chosen
    assert scores.mean == pytest.approx(np.mean(expected))
    assert f"{max(map(chosen.count, chosen))} of 4" in str(scores)
    assert "optimistic" not in str(scores)


def test_named_models_are_compared_with_their_own_grids(frame):
    models = {"<b>guess</b>": DummyClassifier(), "line": LogisticRegression()}
    scores = evaluate(frame.cv.holdout(0.2, valid=0.3), models, grid={"line": {"C": [1, 10]}})
    assert (scores.best_model, len(scores.ranking), scores.std) == ("line", 3, 0)
    assert "&lt;b&gt;guess" in scores._repr_html_()
    assert scores.plot().axes[0].get_yticklabels()[-1].get_text() == "<b>guess</b>"


class Spy(RegressorMixin, BaseEstimator):
    log: ClassVar[list] = []

    def __init__(self, level=0):
        self.level = level

    def fit(self, X, y):
        assert not hasattr(self, "seen_")
        self.seen_, self.kind_ = frozenset(values(X, "row")), type(X)
        return self

    def predict(self, X):
        Spy.log.append((self.seen_, frozenset(values(X, "row"))))
        return np.full(len(X), self.level)


@pytest.mark.parametrize(
    "split",
    [
        lambda cv: cv.kfold(3),
        lambda cv: cv.nested(3, 2),
        lambda cv: cv.bootstrap(2).cv.kfold(2, within="split"),
    ],
)
def test_no_fit_sees_a_validation_or_test_row(frame, split):
    folds = split(frame.cv.holdout().cv)
    Spy.log.clear()
    scores = evaluate(folds, Spy(), "z", features=["row"], grid={"level": [0, 1]})
    test = frozenset(values(folds.cv.side("test"), "row"))
    outer = [frozenset(train) for train, _ in pairs(folds)]
    assert [asked for _, asked in Spy.log if asked & test] == [test]
    assert not any(seen & test for seen, _ in Spy.log)
    for seen, asked in Spy.log[:-1]:
        assert asked == seen or not asked & seen
        assert seen in outer or any(seen | asked <= train for train in outer)
    assert scores.model.kind_ is type(frame)


def test_predictions_are_out_of_fold_and_aligned(frame):
    folds = take(frame, range(119, -1, -1)).cv.kfold()
    ours = evaluate(folds, target="word").predictions
    peer = cross_val_predict(
        LogisticRegression(), folds[FEATURES], values(folds, "word"), cv=folds.cv.splits()
    )
    assert as_dict(ours) == {"prediction": peer.tolist()}
    assert list(getattr(ours, "index", [])) == list(getattr(folds, "index", []))


def test_predictions_for_time_splits_and_repeats(frame):
    in_time = values(evaluate(frame.cv.expanding("row", 2)).predictions, "prediction")
    assert [p is None for p in in_time] == [True] * 40 + [False] * 80
    assert list(evaluate(frame.cv.kfold(repeats=2)).predictions.columns) == [
        "prediction_fold_0",
        "prediction_fold_1",
    ]


@pytest.mark.filterwarnings("error")
def test_leave_one_out_pools_what_one_row_cannot_give(frame):
    folds = frame[:30].cv.leave_one_out()
    X, y = folds[FEATURES], values(folds, "y")
    chances = cross_val_predict(
        LogisticRegression(), X, y, cv=LeaveOneOut(), method="predict_proba"
    )[:, 1]
    scoring = {
        "auc": "roc_auc",
        "acc": "accuracy",
        "f1": metrics.make_scorer(metrics.f1_score),
        "loss": "neg_log_loss",
    }
    scores = evaluate(folds, scoring=scoring)
    assert (scores.mean, scores.std) == (pytest.approx(metrics.roc_auc_score(y, chances)), None)
    ranking = as_dict(scores.ranking)
    assert ranking["mean_f1"] == pytest.approx([metrics.f1_score(y, chances > 0.5)])
    assert ranking["mean_loss"] == pytest.approx([-metrics.log_loss(y, chances)])
    assert ranking["std_acc"][0] > 0
    assert "pooled" in str(scores)
    guesses = cross_val_predict(Ridge(), X, folds["z"], cv=LeaveOneOut())
    assert evaluate(folds, Ridge(), "z").mean == pytest.approx(
        metrics.r2_score(folds["z"], guesses)
    )


@pytest.mark.filterwarnings("ignore:Only one class")
def test_an_undefined_score_names_the_split_and_the_cause(make):
    folds = make(
        {
            "a": range(9),
            "b": range(9),
            "y": [0, 1, 0, 0, 0, 0, 1, 1, 0],
            "fold": [0, 0, 0, 1, 1, 1, 2, 2, 2],
        }
    )
    with pytest.raises(
        ff.FoldframeError, match=r"roc_auc is undefined on fold=1.*one target value 0"
    ):
        evaluate(folds, scoring="roc_auc")


def test_a_pipeline_picks_columns_by_name(frame):
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["word"])), LogisticRegression()
    )
    assert evaluate(frame.cv.kfold(), model, features=["word", "a"]).mean > 0.8


def test_a_holdout_alone_scores_one_model_but_cannot_choose(frame):
    sets = frame.cv.holdout()
    scores = evaluate(sets)
    assert (scores.mean, scores.final, len(scores.table)) == (None, scores.test, 0)
    is_null = [guess is None for guess in values(scores.predictions, "prediction")]
    assert is_null == [side == "train" for side in values(sets, "set")]
    assert "test accuracy" in str(scores)
    for folds in (None, "set"):
        with pytest.raises(ff.FoldframeError, match="must not influence"):
            evaluate(sets, grid=GRID, folds=folds)


def test_leaky_inner_columns_are_refused(make, frame):
    data = as_dict(frame.cv.nested(2, 2))
    data["inner_0"], data["inner_1"] = data["inner_1"], data["inner_0"]
    with pytest.raises(ff.FoldframeError, match="does not train on"):
        evaluate(make(data), grid=GRID)


@pytest.mark.parametrize(
    ("terminal", "progress", "shown"),
    [(True, True, True), (True, False, False), (False, True, False)],
)
def test_progress_shows_in_a_terminal(frame, monkeypatch, terminal, progress, shown):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr("foldframe.progress._QUIET_SECONDS", 0)
    evaluate(frame.cv.kfold(), progress=progress)
    assert ("0/5" in screen.getvalue()) == shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": None}, "needs features="),
        ({"features": ["a", "y"]}, "the target"),
        ({"features": ["a", "fold"]}, "an assignment column"),
        ({"features": ["word"]}, "could not be fitted on the training rows of fold=0"),
        ({"features": "a"}, r"for a table, pass features=\['a'\]"),
        ({"model": LogisticRegression}, "Pass an instance"),
        ({"scoring": "roc-auc"}, "Did you mean 'roc_auc'"),
        ({"scoring": metrics.f1_score}, "make_scorer"),
        ({"grid": {"depth": [1]}}, "does not suit"),
        ({"grid": {"C": 1}}, "does not suit"),
        ({"model": {"a": Ridge()}, "grid": GRID}, "grids by model name"),
        ({"n_jobs": 0}, "n_jobs=0"),
        ({"alpha": -1}, "alpha=-1"),
    ],
)
def test_bad_arguments_name_the_cause(frame, arguments, message):
    with pytest.raises(ff.FoldframeError, match=message):
        evaluate(frame.cv.kfold(), **arguments)


def test_a_missing_target_is_refused(make):
    with pytest.raises(ff.FoldframeError, match="missing in 1 row"):
        evaluate(make({"a": range(4), "b": range(4), "y": [0, 1, None, 1]}).cv.kfold(2))


def test_pandas_predictions_can_be_edited():
    folds = pd.DataFrame({"a": range(10), "b": range(10), "z": range(10)}).cv.kfold()
    predictions = evaluate(folds, Ridge(), "z").predictions
    predictions.iloc[0, 0] = -1.0
    assert values(predictions, "prediction")[0] == -1
