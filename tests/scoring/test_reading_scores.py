"""One model's scores, scores by a key or by steps ahead, and fair figures after a choice."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error

import foldframe as ff
from tests.scoring.test_user_code import X, same, table
from tests.support import as_dict

MAE = "neg_mean_absolute_error"
MODELS = {"good": Ridge(), "poor": Ridge()}
TASK = {
    "features": {"good": X, "poor": ["b"]},
    "grid": {name: {"alpha": [1, 90]} for name in MODELS},
}


@pytest.mark.parametrize("is_nested", [False, True])
def test_one_models_scores_are_those_that_it_would_get_alone(make, is_nested):
    frame = make(table()).cv.holdout()
    frame = frame.cv.nested(4, 2) if is_nested else frame.cv.kfold(4)
    scores = frame.cv.evaluate(MODELS, "y", **TASK)
    for name in MODELS:
        alone = frame.cv.evaluate(
            Ridge(), "y", features=TASK["features"][name], grid=TASK["grid"][name]
        )
        assert (scores[name].mean, scores[name].best_params) == (alone.mean, alone.best_params)
        assert scores[name].test == (alone.test if name == "good" else None)
        same(scores[name].predictions, alone.predictions)
        assert name in str(scores[name])
    assert scores.model.n_features_in_ == 2
    assert all(difference < 0 for difference in as_dict(scores.compare())["difference"])
    with pytest.raises(ff.FoldframeError, match="'good'"):
        scores["god"]


def test_scores_by_a_key_are_those_of_its_out_of_fold_predictions(make):
    frame = make(table()).cv.kfold(4)
    scores = frame.cv.evaluate(MODELS, "y", scoring=MAE, **TASK)
    found = pd.DataFrame(as_dict(scores.by("site")))
    assert list(found) == ["model", "site", "rows", "metric", "score", "low", "high"]
    for name in MODELS:
        rows = pd.DataFrame(table() | as_dict(scores[name].predictions))
        errors = (rows["y"] - rows["prediction"]).abs().groupby(rows["site"]).mean()
        own = found[found["model"] == name].set_index("site")
        assert own["score"].to_dict() == pytest.approx((-errors).to_dict())
    assert ((found["low"] < found["score"]) & (found["score"] < found["high"])).all()
    assert len(scores.plot(by="site").axes[0].get_yticklabels()) == 12


def test_a_score_that_a_keys_rows_cannot_give_is_null(make):
    scores = make(table()).cv.kfold(4).cv.evaluate("a", "won", scoring="roc_auc")
    assert all(pd.isna(as_dict(scores.by("won"))["score"]))


def windows(make, **options):
    return make(table() | {"t": [n // 4 for n in range(120)]}).cv.expanding(
        "t", 5, horizon=ff.steps(3), **options
    )


def test_scores_by_steps_ahead(make):
    scores = windows(make).cv.evaluate("a", "y", scoring=MAE)
    found, rows = as_dict(scores.by(ahead="t")), pd.DataFrame(table())
    assert (found["ahead"], found["rows"]) == ([1, 2, 3], [20] * 3)
    second = rows[(rows.index >= 60) & (rows.index // 4 % 3 == 1)]
    assert found["score"][1] == pytest.approx(-mean_absolute_error(second["y"], second["a"]))
    assert scores.plot(ahead="t").axes[0].get_xlabel() == "steps ahead"
    with pytest.raises(ff.FoldframeError, match="last training time"):
        make(table()).cv.kfold().cv.evaluate("a", "y", scoring=MAE).by(ahead="t")


def test_models_are_compared_over_time_by_a_paired_t_test(make):
    scores = windows(make).cv.evaluate({"a": "a", "b": "b"}, "y", scoring=MAE)
    by_window = np.reshape(as_dict(scores.table)[f"valid_{MAE}"], (2, 5))
    assert as_dict(scores.compare())["p"] == pytest.approx([stats.ttest_rel(*by_window).pvalue])
    overlapping = windows(make, step=ff.steps(1)).cv.evaluate(
        {"a": "a", "b": "b"}, "y", scoring=MAE
    )
    with pytest.raises(ff.FoldframeError, match="validates twice"):
        overlapping.compare()


@pytest.mark.parametrize(
    ("scoring", "models"), [("accuracy", 60), ("roc_auc", 60), ("balanced_accuracy", 25)]
)
@pytest.mark.thorough
def test_the_luckiest_of_many_coins_is_corrected_to_a_coin(make, scoring, models):
    rng = np.random.default_rng(1)
    coins = {f"c{n}": rng.random(200).tolist() for n in range(models)}
    frame = make(coins | {"y": [0, 1] * 100}).cv.stratified("y", 4)
    scores = frame.cv.evaluate({name: name for name in coins}, "y", scoring=scoring)
    corrected, alone = (
        {name: values[0] for name, values in as_dict(own.interval()).items()}
        for own in (scores, scores[scores.best_model])
    )
    assert corrected["low"] < 0.5 < corrected["high"]
    assert abs(corrected["score"] - 0.5) < abs(scores.mean - 0.5) / 2
    assert corrected["high"] - corrected["low"] >= alone["high"] - alone["low"] - 1e-9
    assert "corrected" in str(scores)
