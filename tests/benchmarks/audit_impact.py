"""`Finding.impact` against the gap that a forest and a boosted model really show."""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

import foldframe  # noqa: F401
from tests.benchmarks.audit_tables import TRIALS, entries, loaded

MOST_ROWS, DRAWS = 2_500, 3
MODELS = {
    "forest": RandomForestRegressor(40, max_features=0.5, random_state=0),
    "boosting": HistGradientBoostingRegressor(max_iter=60, random_state=0),
}


def as_matrix(table):
    numbers = table.apply(lambda c: c if c.dtype.kind in "iufb" else pd.factorize(c, sort=True)[0])
    return numbers.replace([np.inf, -np.inf], np.nan).to_numpy(float)


def as_grouped(name, unit, target):
    """Whole units, with a target of numbers or two classes, and no column that is the unit."""
    table = loaded(name).dropna(subset=[unit, target])
    if table[target].dtype.kind not in "iuf" and table[target].nunique() > 2:
        return None
    sizes = table[unit].value_counts().sort_index().sample(frac=1, random_state=0)
    table = table[table[unit].isin(sizes.index[sizes.cumsum() <= MOST_ROWS])]
    n = table[unit].nunique()
    twins = [
        c
        for c in table
        if c != unit and table[c].nunique() == n == table.groupby([unit, c]).ngroups
    ]
    return table.drop(columns=twins).reset_index(drop=True) if n >= 5 else None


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


def true_gaps(table, unit, target):
    """Each model's, without the target leaks. None if no feature is left."""
    table = table.drop(columns=list({*impact_of(table, unit, target)[1]} - {unit}))
    return (
        [true_gap(m, table, unit, target) for m in MODELS.values()] if table.shape[1] > 2 else None
    )


def run(trial=-1):
    impacts, gaps, random_keys = [], [], []
    for name, unit, target in entries(TRIALS[trial]):
        table = as_grouped(name, unit, target)
        impact = None if table is None else impact_of(table, unit, target)[0]
        if impact is None:
            continue
        own = true_gaps(table, unit, target)
        if not impact.low <= own[0] <= impact.high or (own[0] > 0.1 and impact.low <= 0):
            print(
                f"- {name}: {impact.low:.3f} to {impact.high:.3f}; the forest's gap is {own[0]:.3f}"
            )
        shuffled = table.assign(**{unit: np.random.default_rng(0).permutation(table[unit])})
        by_chance = impact_of(shuffled, unit, target)[0]
        random_keys.append(by_chance is not None and by_chance.low > 0)
        if random_keys[-1]:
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
    print(f"Random keys called leaks: {sum(random_keys)} of {len(random_keys)}.")
