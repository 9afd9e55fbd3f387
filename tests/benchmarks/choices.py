"""The winner's corrected score, `compare` over time, and the cost of those and of `prepare=`."""

import time

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldframe as ff
from tests.benchmarks.speed import best_times

FEATURES = [f"x{n}" for n in range(12)]
# A tree's settings differ in their luck alone, which is the hardest case.
MODELS = {
    "ridge": lambda n: (Ridge(), {"alpha": np.logspace(-2, 3, n)}),
    "tree": lambda n: (
        DecisionTreeRegressor(max_depth=3, max_features=3),
        {"random_state": range(n)},
    ),
    "classifying tree": lambda n: (
        DecisionTreeClassifier(max_depth=3, max_features=3, min_samples_leaf=5),
        {"random_state": range(n)},
    ),
}
SETTINGS = [
    ("ridge", "r2", 20, 40),
    ("tree", "r2", 5, 200),
    ("tree", "neg_root_mean_squared_error", 20, 40),
    ("classifying tree", "accuracy", 100, 200),
    ("classifying tree", "roc_auc", 20, 40),
]


def sample(rng, rows, units, has_classes=False):
    unit = np.arange(rows) % units
    x = rng.normal(size=(rows, len(FEATURES))) + 0.5 * rng.normal(size=(units, len(FEATURES)))[unit]
    y = 0.4 * x[:, :4].sum(axis=1) + rng.normal(size=rows) + 0.5 * rng.normal(size=units)[unit]
    return pl.DataFrame(x, FEATURES).with_columns(unit=unit, y=y > 0 if has_classes else y)


def winners(runs):
    print(
        "| model | metric | settings | units | plain bias | corrected | covered |\n|---|---|"
        + "--:|" * 5
    )
    for name, metric, settings, units in SETTINGS:
        rng, found, (model, grid) = np.random.default_rng(0), [], MODELS[name](settings)
        world = sample(rng, 20_000, 20_000, name.startswith("class"))
        for _ in range(min(runs, 4_000 // settings)):
            frame = sample(rng, 200, units, name.startswith("class")).cv.grouped("unit")
            scores = frame.cv.evaluate(
                model, "y", features=FEATURES, scoring=metric, grid=grid, progress=False
            )
            truth = get_scorer(metric)(scores.model, world[FEATURES], world["y"])
            *_, score, low, high = scores.interval(group="unit").row(0)
            found.append((scores.mean - truth, score - truth, low <= truth <= high))
        plain, corrected, covered = np.mean(found, axis=0)
        cells = f"{settings} | {units} | {plain:+.3f} | {corrected:+.3f} | {covered:.0%}"
        print(f"| {name} | {metric} | {cells} |", flush=True)


def windows(runs):
    """Two models with a feature each, of equal worth or not, under noise that persists."""
    for model in (Ridge(), DecisionTreeRegressor(max_depth=3, min_samples_leaf=30, random_state=0)):
        rng, shares = np.random.default_rng(0), []
        for worth in (0.5, 0.74):
            found = []
            for _ in range(runs):
                a, b, noise = (
                    np.convolve(own, 0.6 ** np.arange(20) * 0.8, "valid")
                    for own in rng.normal(size=(3, 1_619))
                )
                frame = pl.DataFrame(
                    {"a": a, "b": b, "y": worth * a + 0.5 * b + noise}
                ).with_row_index("t")
                scores = frame.cv.expanding("t", 12, horizon=ff.steps(100)).cv.evaluate(
                    {"a": model, "b": model},
                    "y",
                    features={"a": ["a"], "b": ["b"]},
                    scoring="neg_mean_squared_error",
                    progress=False,
                )
                found.append(scores.compare()["p"][0] < 0.05)
            shares.append(np.mean(found))
        print(
            f"- {type(model).__name__}: {shares[0]:.1%} false differences, {shares[1]:.0%} power",
            flush=True,
        )


def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def cost_of_each(frame, model, task):
    """A plain search, a nested one, and printing the first."""
    made = []
    plain = seconds(lambda: made.append(frame.cv.kfold().cv.evaluate(model, "y", **task)))
    nested = seconds(lambda: frame.cv.nested(5, 4).cv.evaluate(model, "y", **task))
    return plain, nested, seconds(lambda: str(made[0]))


def costs():
    rng = np.random.default_rng(0)
    for metric in ("accuracy", "roc_auc", "neg_log_loss", "neg_root_mean_squared_error", "r2"):
        is_numeric = metric in ("r2", "neg_root_mean_squared_error")
        frame = sample(rng, 2_000, 2_000, not is_numeric)
        model = Ridge() if is_numeric else LogisticRegression()
        task = {"features": FEATURES, "scoring": metric, "grid": {"alpha": np.logspace(-2, 2, 20)}}
        plain, nested, ours = np.min([cost_of_each(frame, model, task) for _ in range(3)], axis=0)
        print(f"- {metric}: printing takes {ours / (nested - plain):.2f} of nested CV's extra time")


def with_usual_target(train, valid):
    if isinstance(train, pl.DataFrame):
        means = train.group_by("unit").agg(usual=pl.col("y").mean())
        return [side.join(means, "unit", "left").fill_null(0) for side in (train, valid)]
    means = train.groupby("unit")["y"].mean()
    return [side.assign(usual=side["unit"].map(means).fillna(0)) for side in (train, valid)]


PREPARED = {
    "ridge": (Ridge(), "alpha"),
    "a tree": (DecisionTreeRegressor(max_features=2, random_state=0), "max_depth"),
}


def preparing(frame, name):
    names, values, (model, setting) = [*FEATURES, "usual"], range(1, 9), PREPARED[name]
    task = {"features": names, "prepare": with_usual_target, "grid": {setting: values}}

    def fitted(value, train):
        return type(model)(**model.get_params() | {setting: value}).fit(train[names], train["y"])

    def search():
        scores = dict.fromkeys(values, 0)
        for sides in frame.cv.frames():
            train, valid = with_usual_target(*sides)
            for value in values:
                scores[value] += r2_score(valid["y"], fitted(value, train).predict(valid[names]))
        return max(scores, key=scores.get)

    def ours():
        return frame.cv.evaluate(model, "y", **task, progress=False)

    calls = [
        ours,
        search,
        lambda: ours().model,
        lambda: fitted(search(), with_usual_target(frame, frame.head(1))[0]),
    ]
    times = best_times(calls, 7)
    print(
        f"- prepare= with 8 settings of {name}, on {type(frame).__module__.partition('.')[0]}, is "
        f"{times[1] / times[0]:.2f} times as fast as a loop by hand, and "
        f"{times[3] / times[2]:.2f} with the final fit",
        flush=True,
    )


def run(runs=100):
    winners(runs)
    windows(2 * runs)
    costs()
    frame = sample(np.random.default_rng(0), 100_000, 2_000)
    for own in (frame, frame.to_pandas()):
        for name in PREPARED:
            preparing(own.cv.kfold(), name)
