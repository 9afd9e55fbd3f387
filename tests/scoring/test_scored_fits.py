"""What is read from `Scores` comes from the fits that were scored, or is an error."""

import pickle

import joblib
import narwhals as nw
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import foldframe as ff
from tests.scoring.test_outputs import FEATURES, data, evaluate, matrix
from tests.support import as_dict, pairs, take, values, where


@pytest.mark.parametrize("features", [["a"], FEATURES])
def test_a_step_that_works_in_place_never_touches_the_callers_frame(make, features):
    columns = data() | {"a": np.arange(120.0), "z": 2 * np.arange(120.0) + 1}
    frame = make(columns)
    folds, model = frame.cv.kfold(), make_pipeline(StandardScaler(copy=False), LinearRegression())
    scores = evaluate(folds, model, "z", features=features)
    assert scores.model.predict(take(make(columns), [29])[features]) == pytest.approx([59])
    for each in (frame, folds):
        assert values(scores.predict(each), "prediction") == pytest.approx(columns["z"])
        assert values(each, "a") == list(range(120))


def test_a_target_that_a_training_side_lacks_has_no_chance(make):
    columns = data() | {"rare": (np.arange(120) < 3) * 1, "fold": np.arange(120) // 40}
    targets = ["rare", "y", "g3"]
    folds = make(columns | {"g3": np.arange(120) % 3})
    scores = evaluate(folds, KNeighborsClassifier(), targets[:2], scoring="roc_auc", pooled=True)
    chances = matrix(scores.probabilities)
    assert chances[:40, 0].tolist() == [0] * 40
    assert scores.mean == pytest.approx(roc_auc_score(matrix(folds, targets[:2]), chances))
    wider = evaluate(folds, KNeighborsClassifier(), targets, scoring=lambda model, X, y: 0)
    names = [f"probability_{name}" for name in ("rare", "y", "g3_0", "g3_1", "g3_2")]
    assert list(wider.probabilities.columns) == list(wider.predict(folds).columns)[3:] == names
    assert matrix(wider.probabilities, names[2:]).sum(axis=1) == pytest.approx(1)


class Constant(RegressorMixin, BaseEstimator):
    def __init__(self, shift=0):
        self.shift = shift

    def fit(self, X, y, level=None):
        self.level_ = np.random.default_rng().normal() if level is None else level
        return self

    def predict(self, X):
        return np.full(len(X), self.level_ + self.shift)


@pytest.mark.parametrize("given", ["function", "dict"])
def test_a_variable_that_changes_later_does_not_reach_the_final_fit(make, given):
    folds, results, params = make(data()).cv.kfold(), {}, {}
    for level in (1, 50):
        params["level"] = level
        fit_params = params if given == "dict" else lambda train: dict(params)
        results[level] = evaluate(folds, Constant(), "z", fit_params=fit_params)
    assert {model.level_ for model in (results[1].model, *results[1].models)} == {1}


def test_a_steps_function_is_read_while_it_still_means_the_same(make):
    folds, scale = make(data()).cv.kfold(), [1]
    model = make_pipeline(FunctionTransformer(lambda X: X * scale[0]), LogisticRegression())
    grid = {"logisticregression__C": [0.01, 0.02]}
    scores, early = (evaluate(folds, model, grid=grid) for _ in range(2))
    wanted = matrix(early.probabilities), early.model[-1].coef_
    scale[0] = 50
    assert matrix(scores.probabilities) == pytest.approx(wanted[0])
    assert scores.model[-1].coef_ == pytest.approx(wanted[1])
    with pytest.raises(ff.FoldframeError, match="other predictions than were scored"):
        _ = scores.models


def test_a_fit_that_cannot_be_made_again_is_an_error(make):
    scores = evaluate(make(data()).cv.kfold(), Constant(), "z", grid={"shift": [0, 1]})
    assert len(scores.predictions) == 120
    with pytest.raises(ff.FoldframeError, match="Give the model a seed"):
        _ = scores.models


def test_later_fits_have_the_settings_of_the_call(make):
    folds, grid = make(data()).cv.kfold(), {"logisticregression__C": [0.1, 1]}
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        model = make_pipeline(scaler, LogisticRegression().set_fit_request(sample_weight=True))
        late, early = (evaluate(folds, model, weight="w", grid=grid) for _ in range(2))
        wanted = matrix(early.probabilities)
    assert matrix(late.probabilities) == pytest.approx(wanted)
    assert late.model[0].mean_ == pytest.approx(np.average(matrix(folds, FEATURES), 0, data()["w"]))


def test_an_unseeded_forest_on_threads_is_made_again_as_it_was_scored(make):
    folds = make(data()).cv.kfold(4)
    with joblib.parallel_config(backend="threading"):
        scores = evaluate(folds, RandomForestClassifier(8), grid={"max_depth": [3, 4]}, n_jobs=2)
    assert (
        matrix(scores.probabilities).argmax(axis=1) == values(scores.predictions, "prediction")
    ).all()
    sides = (valid for _, valid in folds.cv.frames())
    again = [m.score(v[FEATURES], v["y"]) for m, v in zip(scores.models, sides, strict=True)]
    assert np.mean(again) == pytest.approx(scores.mean)


def test_each_setting_draws_what_it_would_draw_alone(make):
    folds, model = (
        make(data()).cv.kfold(3),
        make_pipeline(StandardScaler(), RandomForestClassifier(3)),
    )
    grid = {"randomforestclassifier__verbose": [0, False]}
    table = evaluate(folds, model, grid=grid, scoring="neg_brier_score").table
    first, second = np.reshape(values(table, "valid_neg_brier_score"), (2, 3))
    assert first.tolist() == second.tolist()


def test_refitting_a_model_that_was_handed_out_changes_no_result(make):
    folds = make(data()).cv.holdout().cv.kfold()
    scores, untouched = (evaluate(folds, LogisticRegression()) for _ in range(2))
    for model in (scores.model, *scores.models):
        model.fit(folds[FEATURES], folds["v"])
    assert as_dict(scores.to_frame()) == as_dict(untouched.to_frame())


def test_labelled_test_rows_have_the_final_fits_probabilities(make):
    folds = make(data()).cv.holdout().cv.kfold()
    scores, test = evaluate(folds, LogisticRegression()), where(folds, "set", "test")
    wanted = scores.model.predict_proba(take(folds, test)[FEATURES])
    assert matrix(scores.probabilities)[test] == pytest.approx(wanted)


@pytest.mark.parametrize("kind", [tuple, list, np.array])
def test_values_for_each_row_are_cut_whatever_holds_them(make, kind):
    folds = make(data()).cv.kfold()
    given = evaluate(folds, Ridge(), "z", fit_params={"sample_weight": kind(data()["w"])})
    assert given.models[0].coef_ == pytest.approx(
        evaluate(folds, Ridge(), "z", weight="w").models[0].coef_
    )


def test_a_series_in_another_order_is_refused():
    folds = pd.DataFrame(data()).cv.kfold()
    for params in (
        {"sample_weight": folds["w"][::-1]},
        lambda t: {"sample_weight": t["w"].sort_values()},
    ):
        with pytest.raises(ff.FoldframeError, match="another index"):
            evaluate(folds, Ridge(), "z", fit_params=params)
    assert evaluate(
        folds, Ridge(), "z", fit_params=lambda t: {"sample_weight": t.reset_index()["w"]}
    )


def flipped(make):
    rng, t = np.random.default_rng(0), np.arange(1000)
    a = rng.normal(size=1000)
    return make({"t": t, "a": a, "z": np.where(t < 550, -a, a) + rng.normal(0, 0.1, 1000)})


def test_the_final_fit_after_rolling_takes_the_last_window(make):
    folds = flipped(make).cv.holdout(0.1, time="t").cv.rolling("t", 3, history=100, horizon=50)
    scores, whole = (
        evaluate(folds, Ridge(), "z", features=["a"], refit=r) for r in ("validated", "all")
    )
    rows = take(folds, range(750, 900))
    assert scores.model.coef_ == pytest.approx(Ridge().fit(rows[["a"]], rows["z"]).coef_)
    assert (scores.test > 0.95, whole.test < 0) == (True, True)
    assert "the 150 rows of the last split" in str(scores)
    assert "650 rows on no side" in str(scores)
    assert "last split" not in str(whole)


@pytest.mark.parametrize(
    "split",
    [
        lambda cv: cv.expanding("t", 3, gap=20),
        lambda cv: cv.purged("t", 4, embargo=20),
        lambda cv: cv.monte_carlo(3),
        lambda cv: cv.bootstrap(3),
    ],
)
def test_after_other_splits_it_takes_every_row(make, split):
    frame = flipped(make)
    scores = evaluate(split(frame.cv), Ridge(), "z", features=["a"])
    assert scores.model.coef_ == pytest.approx(Ridge().fit(frame[["a"]], frame["z"]).coef_)


def test_the_final_fit_takes_the_draws_that_the_folds_took(make):
    folds = make(data()).cv.kfold(3).cv.rebalance("y")
    rows = take(folds, sorted(row for _, valid in pairs(folds) for row in valid))
    assert len(rows) > 120
    wanted = Ridge().fit(rows[FEATURES], rows["z"]).coef_
    assert evaluate(folds, Ridge(), "z").model.coef_ == pytest.approx(wanted)


def weights_of(train):
    return {"sample_weight": train["w"].to_numpy()}


@pytest.mark.parametrize("fit_params", [None, weights_of])
def test_a_pickle_holds_no_column_that_the_model_never_used(make, fit_params):
    folds = make(data() | {"name": [f"secret {n}" for n in range(120)]}).cv.holdout().cv.kfold()
    scores = evaluate(folds, LogisticRegression(), fit_params=fit_params)
    stored = pickle.dumps(scores)
    assert b"secret" not in stored
    again = pickle.loads(stored)
    assert str(again) == str(scores)
    for read in (
        lambda s: s.probabilities,
        lambda s: s.interval(group=False),
        lambda s: s.predict(folds),
    ):
        assert as_dict(read(again)) == as_dict(read(scores))
    assert len(scores.interval(group="name")) == 2


def test_a_summary_names_its_metric_and_shows_a_loss_as_positive(make):
    scores = evaluate(
        make(data()).cv.kfold(),
        Ridge(),
        "z",
        scoring="neg_mean_squared_error",
        grid={"alpha": [1, 99]},
    )
    assert f"valid mean_squared_error  {-scores.mean:.4f} ±" in str(scores)
    assert "-1." not in str(scores)
    assert "-0." not in str(scores)


@pytest.mark.parametrize(
    ("model", "setting", "kinds"),
    [
        (Ridge(), "alpha", (float, float)),
        (Ridge(), "alpha", (float, int)),
        (Ridge(), "alpha", (np.float32, np.float32)),
        (Ridge(copy_X=False), "alpha", (float, float)),
        (HistGradientBoostingRegressor(monotonic_cst={"a": 1}), "max_iter", (float, float)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_settings_that_share_a_matrix_score_as_each_would_alone(make, model, setting, kinds):
    a, b, noise = 10 * np.random.default_rng(0).normal(2, size=(3, 90))
    frame = make({"a": a.astype(kinds[0]), "b": b.astype(kinds[1]), "y": a + b + noise}).cv.kfold(3)
    scores = frame.cv.evaluate(model, "y", features=["a", "b"], grid={setting: [1, 2, 3]})
    alone = [
        frame.cv.evaluate(sklearn.clone(model).set_params(**{setting: n}), "y", features=["a", "b"])
        for n in (1, 2, 3)
    ]
    assert sorted(values(scores.ranking, "mean")) == sorted(each.mean for each in alone)
    assert all(list(m.feature_names_in_) == ["a", "b"] for m in (scores.model, *scores.models))


def test_the_final_fit_uses_what_prepare_gave_at_the_call(make):
    scale, a = [1], np.arange(60.0)

    def prepare(*sides):
        return [nw.from_native(s).with_columns(b=nw.col("a") * scale[0]).to_native() for s in sides]

    frame = make({"a": a, "y": 2 * a}).cv.kfold(3)
    scores = frame.cv.evaluate(LinearRegression(), "y", features=["b"], prepare=prepare)
    scale[0] = 10
    assert scores.model.coef_ == pytest.approx([2])
