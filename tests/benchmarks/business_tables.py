"""Generated tables of customers or devices: longer, wider and more skewed than most public ones."""

import numpy as np
import pandas as pd

WORDS = [a + b + c for a in ("al", "bor", "cam", "del", "fen") for b in "aeiou" for c in "lmrx"]


def business_table(seed):
    """Its target is `y`. Every other one has units, whose key is `ref`."""
    rng = np.random.default_rng(seed)
    rows = int(np.exp(rng.uniform(np.log(300), np.log(40_000))))
    unit = _units(rng, rows) if seed % 2 else np.arange(rows)

    def shared(share):
        own, noise = rng.normal(size=unit.max() + 1)[unit], rng.normal(size=rows)
        return np.sqrt(share) * own + np.sqrt(1 - share) * noise

    table, y = {}, shared(rng.uniform(0, 0.9))
    for place in range(int(np.exp(rng.uniform(0, np.log(40))))):
        share = rng.uniform(0.3, 0.9) if place == 0 else rng.choice([0, 0, 0, 0.4, 1])
        table[f"field{place}"], effect = _column(rng, shared(share))
        if rng.random() < 0.2:
            table[f"echo{place}"] = rng.uniform(0.5, 3) * effect + rng.normal(size=rows)
        y = y + rng.choice([0, 0, 0.3, 1]) * effect
    if seed % 2:
        table["ref"] = _written(rng, unit)
    table = pd.DataFrame(table)
    gaps = rng.choice([0, 0, 0, 0.01, 0.25], table.shape[1])
    table = table.mask(rng.random(table.shape) < gaps)
    return table.assign(y=y if rng.random() < 0.6 else (y > 0.5) * 1)


def _units(rng, rows):
    keys = max(15, int(rows / np.exp(rng.uniform(np.log(1.2), np.log(150)))))
    if rng.random() < 0.15:
        return np.arange(rows) % min(keys, rows // 2)
    activity = rng.lognormal(0, rng.choice([0, 0.5, 1, 1.5]), keys)
    return rng.choice(keys, rows, p=activity / activity.sum())


def _written(rng, unit):
    scattered = rng.choice(10**8, unit.max() + 1, replace=False)[unit]
    numbers = [unit, unit + 1, unit + 10_000, scattered][rng.integers(4)]
    form = rng.choice(["", "", "", "C{:05}", "{:x}z", "user {}"])
    return [form.format(number) for number in numbers] if form else numbers


def _column(rng, z):
    """A measurement, a count or a category, and its effect on the target."""
    rank = pd.Series(z).rank(pct=True).to_numpy()
    match rng.integers(9):
        case 0:
            return (rng.uniform(30, 700) * (1 + z / 5)).round(), z
        case 1:
            return np.exp(rng.uniform(0.5, 6) + z).round(), z
        case 2:
            return (np.exp(3 + z / 2).round() * rng.choice([5, 50, 1_000])), z
        case 3:
            return (np.maximum(0, z) * rng.uniform(3, 300)).round(), z
        case 4:
            return rng.choice([0, 1, 18]) + (rank * rng.choice([5, 10, 24, 60, 100])).astype(int), z
        case 5 | 6:
            shares = rng.lognormal(0, rng.choice([0, 1]), rng.integers(3, 25))
            level = np.searchsorted(np.cumsum(shares)[:-1] / shares.sum(), rank)
            names = rng.permutation(WORDS)[level] if rng.random() < 0.8 else level
            return names, rng.normal(0, 0.6, len(shares))[level]
    return z, z
