"""`Finding.impact` against the gap that a forest and a boosted model really show."""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

from tests.benchmarks.audit_tables import CLUSTERED, FURTHER, SMALL, entries, loaded

MOST_ROWS, TABLES, DRAWS = 2_500, 30, 3
MODELS = {
    "forest": RandomForestRegressor(40, max_features=0.5, random_state=0),
    "boosting": HistGradientBoostingRegressor(max_iter=60, random_state=0),
}


def as_matrix(table):
    numbers = table.apply(lambda c: c if c.dtype.kind in "iufb" else pd.factorize(c, sort=True)[0])
    return numbers.to_numpy(float)


def grouped_tables(half):
    """Whole units, with a target of numbers or two classes, and no column that is the unit."""
    for name, unit, target in entries((CLUSTERED + SMALL[1:], FURTHER)[half]):
        table = loaded(name).dropna(subset=[unit, target])
        if table[target].dtype.kind not in "iuf" and table[target].nunique() > 2:
            continue
        sizes = table[unit].value_counts().sort_index().sample(frac=1, random_state=0)
        table = table[table[unit].isin(sizes.index[sizes.cumsum() <= MOST_ROWS])]
        n = table[unit].nunique()
        twins = [
            c
            for c in table
            if c != unit and table[c].nunique() == n == table.groupby([unit, c]).ngroups
        ]
        if n >= 5:
            yield name, table.drop(columns=twins).reset_index(drop=True), unit, target


def impact_of(table, unit, target):
    findings = table.cv.kfold().cv.audit(target=target, group=unit, duplicates=False).findings
    leaks = [name for f in findings if f.check == "target_leak" for name in f.compared]
    return next(f.impact for f in findings if f.check == "group"), leaks


def true_gap(model, table, unit, target):
    x, y = as_matrix(table.drop(columns=[unit, target])), as_matrix(table[[target]])[:, 0]
    gaps = []
    # One draw of the folds is too noisy to be called the truth.
    for seed in range(DRAWS):
        leaky, honest = (
            cross_val_predict(model, x, y, cv=folds(shuffle=True, random_state=seed), groups=groups)
            for folds, groups in ((KFold, None), (GroupKFold, table[unit]))
        )
        gaps.append(r2_score(y, leaky) - r2_score(y, honest))
    return np.mean(gaps)


def run(half=1):
    impacts, gaps, random_keys = [], [], []
    for name, table, unit, target in grouped_tables(half):
        impact, leaks = impact_of(table, unit, target)
        if impact is None or len(impacts) == TABLES:
            continue
        own = [
            true_gap(m, table.drop(columns=list({*leaks} - {unit})), unit, target)
            for m in MODELS.values()
        ]
        if not impact.low <= own[0] <= impact.high or (own[0] > 0.1 and impact.low <= 0):
            print(
                f"- {name}: {impact.low:.3f} to {impact.high:.3f}; the forest's gap is {own[0]:.3f}"
            )
        shuffled = table.assign(**{unit: np.random.default_rng(0).permutation(table[unit])})
        random_keys.append(impact_of(shuffled, unit, target)[0])
        if random_keys[-1].low > 0:
            print(f"- {name}: a random key is called a leak")
        impacts.append(impact)
        gaps.append(own)
    for model, own in zip(MODELS, np.transpose(gaps), strict=True):
        pairs = list(zip(impacts, own, strict=True))
        found = [impact.low > 0 for impact, gap in pairs if gap > 0.1]
        covered = sum(impact.low <= gap <= impact.high for impact, gap in pairs)
        rank = spearmanr([impact.gap for impact in impacts], own).statistic
        print(f"| {model} | {rank:.2f} | {sum(found)} of {len(found)} | {covered} of {len(own)} |")
    print(f"The two models' gaps agree at {spearmanr(gaps).statistic:.2f}.")
    print(f"Random keys called leaks: {sum(i.low > 0 for i in random_keys)} of {len(random_keys)}.")
