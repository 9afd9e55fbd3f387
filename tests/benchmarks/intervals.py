"""Simulates how often an interval covers the refitted model's true score, and how wide it is."""

import warnings
from itertools import product

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from scipy import stats
from sklearn import config_context
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.tree import DecisionTreeRegressor

import foldframe

FEATURES = ["a", "b", "c", "d"]
K, ROWS_A_GROUP, NEW_ROWS = 5, 8, 40_000
# The model, the metric, and whether the target is a class.
TASKS = {
    "ridge, squared error": (Ridge(), "neg_mean_squared_error", False),
    "tree, absolute error": (DecisionTreeRegressor(max_depth=3), "neg_mean_absolute_error", False),
    "logistic, accuracy": (LogisticRegression(), "accuracy", True),
    "logistic, AUC": (LogisticRegression(), "roc_auc", True),
}
UNITS = (15, 60, 300, 2_000)


def table(rng, units, is_grouped, has_classes):
    """Four equally useful features. A group shares half of each, and half of the noise."""
    keys = np.arange(units).repeat(ROWS_A_GROUP if is_grouped else 1)
    values = (rng.normal(size=(units, 5))[keys] + rng.normal(size=(len(keys), 5))) / np.sqrt(2)
    y = values[:, :4].sum(axis=1) / 2 + values[:, 4]
    data = dict(zip(FEATURES, values.T, strict=False))
    data |= {name: rng.normal(size=len(keys)) for name in ("noise", "other noise")}
    return pl.DataFrame(data | {"g": keys, "y": (y > 0).astype(int) if has_classes else y})


def once(seed, task, units, is_grouped, split):
    """Each method's coverage and width, and whether `compare` sees a false difference."""
    rng, (model, metric, has_classes) = np.random.default_rng([seed, units]), TASKS[task]
    frame, group = table(rng, units, is_grouped, has_classes), "g" if is_grouped else False
    keys = {"group": group or None, "stratify": "y" if has_classes else None}
    folds = frame.cv.holdout(0.3, **keys) if split == "hold-out" else frame
    folds = folds.cv.kfold(K, repeats=3 if split == "3 repeats" else 1, **keys)
    scores = folds.cv.evaluate(model, "y", features=FEATURES, scoring=metric)
    new = table(rng, NEW_ROWS, False, has_classes)
    truth = get_scorer(metric)(scores.model, new.select(FEATURES), new["y"])
    own = scores.table[f"valid_{metric}"].to_numpy()
    naive = 1.96 * own.std() / np.sqrt(K)
    corrected = (
        stats.t.ppf(0.975, len(own) - 1) * own.std(ddof=1) * np.sqrt(1 / len(own) + 1 / (K - 1))
    )
    ends = [
        (scores.mean - naive, scores.mean + naive),
        (scores.mean - corrected, scores.mean + corrected),
        scores.interval().select("low", "high").row(0),
        scores.interval(group=group).select("low", "high").row(-1),
    ]
    false = [np.nan] * 2
    if split == "k=5":
        # Every second pair differs only in a useless feature, so that its errors nearly agree.
        own_features = ("noise", "other noise") if seed % 2 else ("c", "d")
        features = {name: ["a", "b", name] for name in own_features}
        rivals = folds.cv.evaluate(
            dict.fromkeys(features, model), "y", features=features, scoring=metric
        )
        false = [rivals.compare(group=each)["p"][0] < 0.05 for each in (None, group)]
    return [
        *(low <= truth <= high for low, high in ends),
        *(high - low for low, high in ends),
        *false,
    ]


def setting(runs, *arguments):
    results = []
    with (
        warnings.catch_warnings(action="ignore"),
        config_context(skip_parameter_validation=True, assume_finite=True),
    ):
        for seed in range(runs):
            try:
                results.append(once(seed, *arguments))
            except foldframe.FoldframeError:
                # A fold of three units may lack a class, and its AUC is then refused.
                continue
    return len(results), np.mean(results, axis=0)


def run(runs=300):
    settings = [
        *product(TASKS, UNITS, (False, True), ["k=5"]),
        *product([*TASKS][::2], [60], (False, True), ["3 repeats", "hold-out"]),
    ]
    results = Parallel(-1, return_as="generator")(
        delayed(setting)(runs, *each) for each in settings
    )
    print(
        "\n| task | units | split | runs | naive | corrected t | by default "
        "| with `group=` | its width | false differences |"
    )
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|--:|")
    rows = []
    for (task, units, is_grouped, split), (n, means) in zip(settings, results, strict=True):
        rows.append([*means[:4], means[7] / means[5] if split == "k=5" else np.nan, *means[8:]])
        lead = f"{task} | {units:,} {'groups' if is_grouped else 'rows'} | {split} | {n}"
        print(f"| {lead} | {_cells(rows[-1])} |", flush=True)
    for name, summary in (("least", np.nanmin), ("mean", np.nanmean), ("most", np.nanmax)):
        print(f"| {name} | | | | {_cells(summary(rows, axis=0))} |")


def _cells(row):
    paired = " | " if np.isnan(row[4]) else f"{row[4]:.2f}× | {row[5]:.1%}, {row[6]:.1%}"
    return " | ".join([*(f"{share:.1%}" for share in row[:4]), paired])
