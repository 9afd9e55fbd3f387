"""A generated table with a known unit, for `audit` to find."""

import datetime as dt

import numpy as np

from tests.support import values


def clinic(people=80, visits=5, *, paths=False, times=False, seed=0):
    """`height` goes with `who`. `ward`, `age` and `pulse` are drawn for each row."""
    rng, n = np.random.default_rng(seed), people * visits
    who = rng.permutation(n) // visits
    data = {
        "who": [f"P{code:04}" for code in who],
        "height": rng.normal(170, 10, people)[who] + rng.normal(0, 2, n),
        "pulse": rng.normal(70, 9, n),
        "age": rng.normal(50, 9, n).round().astype(np.int64),
        "ward": [f"w{code}" for code in rng.integers(0, 15, n)],
        "y": rng.integers(0, 2, n),
    }
    if paths:
        data["file"] = [f"scans/{name}/{row}.png" for row, name in enumerate(data["who"])]
    if times:
        start = dt.datetime(2024, 1, 1)
        data["when"] = [start + dt.timedelta(hours=int(hours)) for hours in rng.permutation(n)]
    return data


def without(data, *names):
    return {name: column for name, column in data.items() if name not in names}


def crossing_keys(frame, key, column="set"):
    sides = {}
    for value, side in zip(values(frame, key), values(frame, column), strict=True):
        sides.setdefault(value, set()).add(side)
    return {value for value, seen in sides.items() if len(seen - {None}) > 1}
