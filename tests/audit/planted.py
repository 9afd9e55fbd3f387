"""Leaks to plant in any pandas table with a `set`, each with its honest twin.

A function gives the table, its target, and the subject that should then be suspected.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree


def key_mean(table, rng, is_honest, smoothing=0):
    table = table.assign(
        shop=rng.integers(len(table) // 6, size=len(table)), won=rng.integers(2, size=len(table))
    )
    known = table[table["set"] == "train"] if is_honest else table
    sums = known.groupby("shop")["won"].agg(["sum", "size"])
    means = (sums["sum"] + smoothing * known["won"].mean()) / (sums["size"] + smoothing)
    return table.assign(rate=table["shop"].map(means).round(4)), "won", "rate"


def smoothed_mean(table, rng, is_honest):
    return key_mean(table, rng, is_honest, smoothing=10)


def class_fill(table, rng, is_honest):
    won = pd.Series(rng.integers(2, size=len(table)), table.index)
    noise = pd.Series(rng.normal(size=len(table)), table.index).where(rng.random(len(table)) < 0.5)
    fills = noise.mean() if is_honest else noise.groupby(won).transform("mean")
    return table.assign(won=won, noise=noise.fillna(fills)), "won", "noise"


def _walk(table, rng):
    level = pd.Series(rng.normal(size=len(table)).cumsum(), table.index)
    days = pd.date_range("2001", periods=len(table), freq="h")
    return table.assign(hour=days, step=level.shift(-1) - level), level


def lead(table, rng, is_honest):
    table, _ = _walk(table, rng)
    return table.assign(near=table["step"].shift(2 if is_honest else -2)), "step", "near"


def centred_window(table, rng, is_honest):
    table, level = _walk(table, rng)
    return table.assign(smooth=level.rolling(5, center=not is_honest).mean()), "step", "smooth"


def unshifted_window(table, rng, is_honest):
    table, _ = _walk(table, rng)
    return table.assign(smooth=table["step"].shift(is_honest).rolling(7).mean()), "step", "smooth"


def interpolation(table, rng, is_honest):
    """As SMOTE does it, on the table's own numbers and three of noise."""
    noise = dict(zip("uvw", rng.normal(size=(3, len(table))), strict=True))
    numbers = table.select_dtypes("number").dropna(axis=1).assign(**noise).astype(float)
    is_rare = rng.random(len(table)) < 0.1
    rare = numbers[is_rare & (table["set"] == "train") if is_honest else is_rare].to_numpy()
    first = rng.integers(len(rare), size=len(table) // 2)
    second = KDTree(rare).query(rare, 6)[1][first, rng.integers(1, 6, len(first))]
    made = rare[first] + rng.random((len(first), 1)) * (rare[second] - rare[first])
    sides = "train" if is_honest else np.where(rng.random(len(made)) < 0.2, "test", "train")
    parts = [
        numbers.assign(rare=is_rare, set=table["set"].astype(str)),
        pd.DataFrame(made, columns=numbers.columns).assign(rare=True, set=sides),
    ]
    return pd.concat(parts, ignore_index=True), "rare", "(rows)"


PLANTS = (
    key_mean,
    smoothed_mean,
    class_fill,
    lead,
    centred_window,
    unshifted_window,
    interpolation,
)
