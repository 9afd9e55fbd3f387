"""Functions, columns, plain objects and `prepare=`, against estimators and loops by hand."""

import pickle

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, r2_score

import foldframe as ff
from tests.support import as_dict

X = ["a", "b"]


def table(rows=120):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, rows))
    y = a + noise
    return {
        "a": a.tolist(),
        "b": b.tolist(),
        "site": [f"s{n % 12}" for n in range(rows)],
        "t": list(range(rows)),
        "w": rng.uniform(1, 3, rows).tolist(),
        "y": y.tolist(),
        "won": np.where(y > 0, "yes", "no").tolist(),
        "grade": np.digitize(y, [-0.7, 0.7]).tolist(),
    }


def ridge(train, valid, alpha=1):
    return Ridge(alpha).fit(train[X], train["y"]).predict(valid[X])


def same(one, other):
    for name, values in as_dict(one).items():
        if name not in ("model", "fit_time"):
            assert as_dict(other)[name] == pytest.approx(values, nan_ok=True)


SCHEMES = {
    "folds and a hold-out": lambda f: f.cv.holdout().cv.kfold(3),
    "nested": lambda f: f.cv.holdout().cv.nested(3, 2),
    "a valid side": lambda f: f.cv.holdout(0.2, valid=0.2),
    "bootstrap": lambda f: f.cv.bootstrap(3),
    "windows": lambda f: f.cv.holdout(0.2, time="t").cv.expanding("t", 3),
    "one site out": lambda f: f.cv.leave_one_out("site"),
}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_function_around_an_estimator_gives_that_estimators_results(make, scheme):
    frame, task = SCHEMES[scheme](make(table())), {"scoring": "r2", "grid": {"alpha": [1, 300]}}
    ours = frame.cv.evaluate(ridge, "y", **task)
    theirs = frame.cv.evaluate(Ridge(), "y", features=X, **task)
    assert (ours.mean, ours.test, ours.best_params) == (
        theirs.mean,
        theirs.test,
        theirs.best_params,
    )
    for read in (lambda s: s.table, lambda s: s.predictions, lambda s: s.predict(frame[:5])):
        same(read(ours), read(theirs))


@pytest.mark.parametrize(
    ("target", "answer", "scoring"),
    [
        ("won", lambda model, x: model.predict(x), "accuracy"),
        (
            "won",
            lambda model, x: model.predict_proba(x)[:, 1],
            ["roc_auc", "accuracy", "neg_log_loss"],
        ),
        ("won", lambda model, x: 9 * model.decision_function(x), "roc_auc"),
        ("grade", lambda model, x: model.predict_proba(x), ["neg_log_loss", "f1_macro"]),
        (
            "won",
            lambda model, x: pd.DataFrame(model.predict_proba(x), columns=model.classes_)[
                ["yes", "no"]
            ].set_axis(getattr(x, "index", range(len(x)))),
            "neg_log_loss",
        ),
    ],
)
def test_a_function_may_give_labels_or_chances(make, target, answer, scoring):
    def function(train, valid):
        return answer(LogisticRegression().fit(train[X], train[target]), valid[X])

    frame = make(table()).cv.holdout().cv.kfold(3)
    ours = frame.cv.evaluate(function, target, scoring=scoring)
    theirs = frame.cv.evaluate(LogisticRegression(), target, features=X, scoring=scoring)
    same(ours.table, theirs.table)
    assert ours.test_scores == pytest.approx(theirs.test_scores)


def test_predictions_may_come_back_in_another_order(make):
    def with_rows(train, valid):
        valid = nw.from_native(valid).sort("b")
        guesses = ridge(train, valid.to_native())
        return pl.DataFrame({"row": valid["row"].to_numpy(), "guess": guesses})

    def with_index(train, valid):
        return pd.Series(ridge(train, valid), valid.index).sort_values()

    frame = make(table()).cv.kfold()
    expected = frame.cv.evaluate(ridge, "y", scoring="r2").mean
    for function in (with_rows, with_index)[: 1 + isinstance(frame, pd.DataFrame)]:
        assert frame.cv.evaluate(function, "y", scoring="r2").mean == pytest.approx(expected)


def site_means(train, valid):
    train, valid = nw.from_native(train), nw.from_native(valid)
    means = train.group_by("site").agg(usual=nw.col("y").mean())
    return [
        side.join(means, "site", "left")
        .with_columns(nw.col("usual").fill_null(0))
        .sort("b")
        .to_native()
        for side in (train.filter(nw.col("a") < 2), valid)
    ]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_no_held_out_target_reaches_user_code(make, scheme):
    frame, seen = SCHEMES[scheme](make(table())), []

    def spy(train, valid):
        assert {"y", "set", "fold"}.isdisjoint(valid.columns)
        assert list(train.columns) == [*table(), "row"]
        assert set(train["row"]).isdisjoint(valid["row"]) or len(valid) == 1
        seen.extend(train["row"])
        return train, valid

    def function(train, valid, alpha):
        return ridge(*spy(train, valid), alpha)

    frame.cv.evaluate(function, "y", prepare=spy, scoring="r2", grid={"alpha": [1, 2]}).to_frame()
    sides = as_dict(frame).get("set", ["train"] * len(frame))
    assert {sides[row] for row in seen} == {"train"}


def test_prepare_equals_a_loop_by_hand_and_runs_once_a_split(make):
    frame, calls, features = make(table()).cv.holdout().cv.kfold(3), [], ["a", "usual"]

    def prepare(train, valid):
        calls.append(len(valid))
        return site_means(train, valid)

    scores = frame.cv.evaluate(
        Ridge(), "y", features=features, prepare=prepare, weight="w", grid={"alpha": [1, 1e3, 1e4]}
    )
    assert len(calls) == 4
    by_hand, new = [], []
    for train, valid in frame.cv.frames():
        fitted, scored = site_means(train, valid)
        model = Ridge().fit(fitted[features], fitted["y"], sample_weight=fitted["w"])
        guesses = model.predict(scored[features])
        by_hand.append(r2_score(scored["y"], guesses, sample_weight=scored["w"]))
        new.append(model.predict(site_means(train, frame[:1])[1][features])[0])
    assert as_dict(scores.table)["valid_r2"][:3] == pytest.approx(by_hand)
    assert as_dict(scores.predict(frame[:4]))["prediction"][0] == pytest.approx(np.mean(new))
    fitted, scored = site_means(frame.cv.side("train"), frame.cv.side("test"))
    guesses = scores.model.predict(scored[features])
    assert scores.test == pytest.approx(r2_score(scored["y"], guesses, sample_weight=scored["w"]))


def test_prepare_may_make_up_training_rows(make):
    def doubled(train, valid):
        rows = nw.from_native(train).drop("row")
        return nw.concat([rows, rows]).to_native(), valid

    frame = make(table()).cv.kfold()
    scores = frame.cv.evaluate(Ridge(2), "y", features=X, prepare=doubled)
    assert scores.mean == pytest.approx(frame.cv.evaluate(Ridge(1), "y", features=X).mean)


def test_a_random_prepare_is_not_used_with_other_fits(make):
    def noisy(train, valid):
        shift = nw.col("a") + np.random.default_rng().normal()
        return [nw.from_native(side).with_columns(shift).to_native() for side in (train, valid)]

    frame = make(table()).cv.kfold(3)
    with pytest.raises(ff.FoldframeError, match="no longer gives"):
        frame.cv.evaluate(Ridge(), "y", features=X, prepare=noisy).predict(frame)


def test_a_column_is_a_baseline(make):
    frame = make(table()).cv.holdout().cv.kfold(3)
    half = (pd.col("a") if isinstance(frame, pd.DataFrame) else pl.col("a")) / 2
    models = {"a": "a", "half": half, "ridge": Ridge(1e6)}
    scores = frame.cv.evaluate(models, "y", features=X, scoring="r2", weight="w")
    for name, times in (("a", 1), ("half", 0.5)):
        sides = [valid for _, valid in frame.cv.frames()]
        by_hand = [r2_score(v["y"], v["a"] * times, sample_weight=v["w"]) for v in sides]
        assert scores[name].mean == pytest.approx(np.mean(by_hand))
    assert as_dict(scores["half"].predict(make({"a": [4.0]}))) == {"prediction": [2.0]}


class Shrunk:
    """No scikit-learn in it."""

    alpha = 1

    def fit(self, x, y):
        self.inner = Ridge(self.alpha).fit(x, y)

    def predict(self, x):
        return self.inner.predict(x)


def test_any_object_with_fit_and_predict_is_copied_for_each_fit(make):
    frame, model = make(table()).cv.kfold(3), Shrunk()
    task = {"features": X, "scoring": "r2", "grid": {"alpha": [300, 1]}}
    scores = frame.cv.evaluate(model, "y", **task)
    same(scores.table, frame.cv.evaluate(Ridge(), "y", **task).table)
    assert (type(scores.model), hasattr(model, "inner")) == (Shrunk, False)


def test_functions_and_prepare_run_in_parallel_and_can_be_stored(make):
    frame = make(table()).cv.holdout().cv.kfold(3)
    one, two = (
        frame.cv.evaluate({"f": ridge, "a": "a"}, "y", prepare=site_means, scoring="r2", n_jobs=n)
        for n in (None, 2)
    )
    same(one.table, two.table)
    same(pickle.loads(pickle.dumps(one)).predict(frame), one.predict(frame))


def test_a_target_may_be_computed_or_structured(make):
    frame = make(table()).cv.kfold(3)
    y = np.array(table()["y"])
    plain = frame.cv.evaluate(Ridge(), "y", features=X).mean
    assert frame.cv.evaluate(Ridge(), lambda f: f["y"] * 2, features=X).mean == pytest.approx(plain)
    records = np.array([(True, value) for value in y], [("event", bool), ("y", float)])
    scorer = make_scorer(lambda truth, guesses: r2_score(truth["y"], guesses))
    scores = frame.cv.evaluate(ridge, records, features=X, scoring=scorer)
    assert scores.mean == pytest.approx(plain)
    stored = pickle.loads(pickle.dumps(frame.cv.evaluate(Ridge(), y, features=X)))
    assert len(stored.interval(group=np.arange(120))) == 1
    assert list(scores.to_frame().columns)[3:5] == ["truth_event", "truth_y"]
    with pytest.raises(ff.FoldframeError, match="give it away"):
        frame.cv.evaluate(ridge, lambda f: f["y"] * 2, scoring="r2")


def changed(side, how):
    return lambda *sides: [
        how(nw.from_native(own)).to_native() if place == side else own
        for place, own in enumerate(sides)
    ]


@pytest.mark.parametrize(
    ("model", "prepare", "cause"),
    [
        (lambda t, v: [1.0], None, "mine failed on fold=0: it gave 1 prediction for 40 rows"),
        (lambda t, v: [np.nan] * len(v), None, "mine failed on fold=0: 40 of its 40 .* null"),
        (lambda t, v: None, None, "it gave None"),
        (lambda t: None, None, r"must take \(train, valid\)"),
        ("y", None, "the target itself"),
        (ridge, changed(1, lambda v: v[1:]), "fold=0: it dropped 1 of the 40"),
        (ridge, changed(1, lambda v: nw.concat([v, v])), "80 rows for 40"),
        (ridge, changed(1, lambda v: v.drop("row")), "lost the column 'row'"),
        (ridge, changed(0, lambda t: t.with_columns(nw.col("y") + 1)), "changed the target"),
        (ridge, lambda t, v: t, "two frames"),
    ],
)
def test_an_unsound_answer_names_the_model_the_split_and_the_cause(make, model, prepare, cause):
    with pytest.raises(ff.FoldframeError, match=cause):
        make(table()).cv.kfold(3).cv.evaluate({"mine": model}, "y", prepare=prepare, scoring="r2")


def test_an_error_in_user_code_keeps_its_traceback(make):
    def broken(train, valid):
        return 1 / 0

    frame = make(table()).cv.kfold(3)
    with pytest.raises(ff.FoldframeError, match="broken failed on fold=0") as caught:
        frame.cv.evaluate(broken, "y", scoring="r2")
    assert caught.value.__cause__.__traceback__ is not None
    with pytest.raises(ZeroDivisionError, match="prepare=, on fold=0"):
        frame.cv.evaluate(ridge, "y", prepare=broken, scoring="r2")
