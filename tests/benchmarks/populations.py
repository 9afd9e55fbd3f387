"""How often a 95% interval covers the final fit's score, with real tables as populations.

A sample is drawn with replacement, by rows or by whole groups. The truth is the final fit's score
on the whole table.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer

import foldframe as ff
from tests.support import dataset

OF_CLASSES = ["accuracy", "neg_brier_score", "neg_log_loss", "roc_auc", "average_precision"]
OF_NUMBERS = ["neg_mean_absolute_error", "r2"]
INTERVALS = ["by default", "with `group=`", "the test score"]


@dataclass(frozen=True)
class Population:
    table: str
    features: str
    label: str
    positive: object
    number: str
    group: str | None
    sizes: tuple[int, ...]

    def frame(self):
        names = [*self.features.split(), self.label, self.number, *filter(None, [self.group])]
        data = pl.DataFrame(dataset(self.table, *dict.fromkeys(names)))
        X = data.select(self.features.split())
        X = X.to_dummies(pl.selectors.string(), drop_first=True).cast(pl.Float64)
        return X.select((pl.all() - pl.all().mean()) / pl.all().std()).with_columns(
            label=(data[self.label] == self.positive).cast(pl.Int8),
            number=data[self.number].cast(pl.Float64),
            unit=data[self.group].rank("dense") if self.group else pl.int_range(len(data)),
        )


# Three with independent rows, and three with groups.
POPULATIONS = [
    Population("ISLR/Default", "balance student", "default", "Yes", "income", None, (400, 1_000)),
    Population(
        "AER/CPS1988", "education experience smsa", "parttime", "yes", "wage", None, (200, 1_000)
    ),
    Population(
        "stevedata/gss_wages",
        "age prestg10 childs",
        "gender",
        "Female",
        "realrinc",
        "occ10",
        (15, 40),
    ),
    Population(
        "modeldata/lending_club",
        "int_rate inq_last_6mths term",
        "Class",
        "bad",
        "funded_amnt",
        None,
        (300, 1_000),
    ),
    Population("mlmRev/Chem97", "gcsescore age", "gender", "F", "score", "lea", (15, 40)),
    Population("mlmRev/Hsb82", "ses sector sx", "minrty", "Yes", "mAch", "school", (15, 40)),
]


def generated(share, signal):
    """Independent rows with one rare class."""
    rng = np.random.default_rng(0)
    label = (rng.random(40_000) < share).astype(int)
    X = rng.normal(size=(3, len(label))) + signal * label
    return pl.DataFrame(
        dict(zip("abc", X, strict=True)) | {"label": label, "unit": range(len(label))}
    )


def settings():
    for share, signal, rows in [(0.12, 0.3, 1_000), (0.1, 0, 1_003), (0.04, 1, 400)]:
        name = f"generated, {share:.0%} positive"
        yield name, generated(share, signal), "label", rows, False
    for each in POPULATIONS:
        frame = each.frame()
        for target in ("label", "number"):
            yield from ((each.table, frame, target, n, bool(each.group)) for n in each.sizes)


def sampled_scores(frame, target, size, is_grouped, seed):
    """The scores of one sample, with a test set as large; and each metric's true value."""
    rng, has_classes = np.random.default_rng([seed, size]), target == "label"
    drawn = pl.DataFrame(
        {
            "unit": rng.choice(frame["unit"].unique().sort(), 2 * size),
            "draw": range(2 * size),
            "set": ["train"] * size + ["test"] * size,
        }
    )
    keys = {"group": "draw" if is_grouped else None, "stratify": target if has_classes else None}
    folds = drawn.join(frame, "unit", maintain_order="left_right").cv.kfold(5, seed=seed, **keys)
    model, metrics = (LogisticRegression(), OF_CLASSES) if has_classes else (Ridge(), OF_NUMBERS)
    X, y = frame.drop("label", "number", "unit", strict=False), frame[target].to_numpy()
    scores = folds.cv.evaluate(model, target, features=X.columns, scoring=metrics)
    return scores, np.array([get_scorer(name)(scores.model, X, y) for name in metrics])


def coverage(runs, frame, target, size, is_grouped):
    """The runs that have scores; and metrics × `INTERVALS` of their coverage."""
    covered = []
    with (
        warnings.catch_warnings(action="ignore"),
        config_context(skip_parameter_validation=True, assume_finite=True),
    ):
        for seed in range(runs):
            try:
                scores, truths = sampled_scores(frame, target, size, is_grouped, seed)
            except ff.FoldframeError:
                # A fold may lack a class, and its AUC is then refused.
                continue
            default = scores.interval().filter(side="valid")
            table = pl.concat([default, scores.interval(group=is_grouped and "draw")])
            low, high = (table[end].to_numpy().reshape(3, -1) for end in ("low", "high"))
            covered.append(np.where(np.isnan(low), np.nan, (low <= truths) & (truths <= high)))
    return len(covered), np.nanmean(covered, axis=0).T


def run(runs=300):
    chosen = list(settings())
    results = Parallel(-1, return_as="generator")(delayed(coverage)(runs, *s[1:]) for s in chosen)
    print(f"\n| population | sample | runs | metric | {' | '.join(INTERVALS)} |")
    print("|---|--:|--:|---|--:|--:|--:|")
    by_metric = {}
    for (name, _, target, size, is_grouped), (n, shares) in zip(chosen, results, strict=True):
        lead = f"{name} | {size:,} {'groups' if is_grouped else 'rows'} | {n}"
        for metric, own in zip(
            OF_CLASSES if target == "label" else OF_NUMBERS, shares, strict=True
        ):
            by_metric.setdefault(metric, []).append(own)
            cells = " | ".join(f"{share:.1%}" + " (missed)" * int(share < 0.9) for share in own)
            print(f"| {lead} | {metric} | {cells} |", flush=True)
    print(f"\n| worst (mean) | {' | '.join(INTERVALS)} |\n|---|--:|--:|--:|")
    for metric, shares in by_metric.items():
        cells = (f"{each.min():.1%} ({each.mean():.1%})" for each in np.transpose(shares))
        print(f"| {metric} | {' | '.join(cells)} |")
