"""The checker against plain loops and planted faults, on generated splits."""

import random

import numpy as np
import pytest

from tests import oracles
from tests.support import finding, values

FAULTS = ["structure", "group", "balance", "time", "duplicates"]


def random_split(rng):
    n = rng.randint(6, 40)
    choices = rng.choice([["train", "test"], ["train", "valid", "test"], [0, 1, 2], [-1, 0, 1]])
    times = sorted(rng.randrange(25) for _ in range(n))
    labels = [choices[row * len(choices) // n] for row in range(n)]
    for row in rng.sample(range(n), rng.choice([0, 0, 1, 2, n // 2])):
        labels[row] = rng.choice([*choices, None])
    for label, row in zip(
        choices, (0, n // 2, n - 1) if len(choices) == 3 else (0, n - 1), strict=True
    ):
        labels[row] = label
    return {
        "row": list(range(n)),
        "g": [rng.choice([None, row // 2, rng.randrange(200)]) for row in range(n)],
        "y": [rng.choice("aab") for _ in range(n)],
        "t": times,
        "end": [t + rng.choice([0, 0, 2]) for t in times],
        "s": [rng.randrange(2) for _ in range(n)],
        "labels": labels,
    }


@pytest.mark.parametrize("batch", range(4))
def test_every_check_agrees_with_a_plain_loop(make, batch):
    verdicts = set()
    for seed in range(30 * batch, 30 * batch + 30):
        rng = random.Random(seed)
        data = random_split(rng)
        labels, gap, by = data["labels"], rng.choice([0, 1]), rng.choice([None, "s"])
        cv = make(data).cv
        report = cv.check(
            "labels",
            group="g",
            stratify="y",
            time="t",
            label_end="end",
            gap=gap,
            by=by,
            duplicates=["y", "t"],
        )
        assert values(report.rows("group"), "row") == oracles.crossing_rows(labels, data["g"])
        pairs = list(zip(data["y"], data["t"], strict=True))
        assert values(report.rows("duplicates"), "row") == oracles.crossing_rows(labels, pairs)
        assert cv.check("labels", stratify="y", tolerance=0.1).ok != oracles.is_out_of_balance(
            labels, data["y"]
        )

        order = (data["t"], data["end"], gap, by and data[by])
        assert ("time" in report.failed) == oracles.is_out_of_order(labels, *order)
        removed = values(report.rows("time"), "row")
        assert not oracles.is_out_of_order(
            [None if r in removed else x for r, x in enumerate(labels)], *order
        )
        splits = oracles.sides_of(labels)
        if by is None and len(splits[0]) == 2:
            fewest = [
                oracles.fewest_to_remove(*sides, data["t"], data["end"], gap) for sides in splits
            ]
            assert removed == sorted({row for rows in fewest for row in rows})

        purged = cv.check("labels", time="t", label_end="end", order="purged", embargo=gap)
        assert values(purged.rows("time"), "row") == oracles.overlapping_rows(
            labels, data["t"], data["end"], gap
        )
        verdicts |= {(check, check in report.failed) for check in ("group", "time", "duplicates")}
    assert len(verdicts) == 6


def sound_split(rng):
    """Sides in order of time, each with its own groups and an exact share of each class."""
    roles = rng.choice([["train", "test"], ["train", "valid", "test"], ["train", "valid"]])
    labels = [role for role in roles for _ in range(8 * rng.randint(3, 8))]
    return {
        "g": [f"P{row // 4}" for row in range(len(labels))],
        "y": [row % 2 for row in range(len(labels))],
        "t": [row // 2 for row in range(len(labels))],
        "x": [rng.random() if row else None for row in range(len(labels))],
        "split": [rng.choice([role, role.upper(), f" {role}"]) for role in labels],
    }


def plant(rng, data, fault):
    early, late = rng.randrange(24), rng.randrange(-24, 0)
    if fault == "structure":
        data["split"] = ["train"] * len(data["split"])
    elif fault == "group":
        data["g"][late] = rng.choice([str, str.lower, "{}\u00a0".format])(data["g"][early])
    elif fault == "balance":
        data["y"][-20:] = [1] * 20
    elif fault == "time":
        data["t"][early] = data["t"][late]
    else:
        # The first is null, which is no copy of anything.
        data["x"][late] = data["x"][early or 1]


@pytest.mark.parametrize("batch", range(10))
@pytest.mark.sweep
def test_a_thousand_splits_half_with_one_planted_fault(make, batch):
    for seed in range(100 * batch, 100 * batch + 100):
        rng = random.Random(seed)
        data = sound_split(rng)
        faults = {rng.choice(FAULTS)} if seed % 2 else set()
        for fault in faults:
            plant(rng, data, fault)
        order = rng.sample(range(len(data["g"])), len(data["g"]))
        frame = make({name: [column[row] for row in order] for name, column in data.items()})
        # Without `group`, balance is judged by its own rule alone.
        failed = frame.cv.check(group="g", time="t", duplicates="x").failed
        assert failed | frame.cv.check(stratify="y", tolerance=0.1).failed == faults, seed


@pytest.mark.parametrize("k", [2, 5])
@pytest.mark.parametrize("scatter", [30, 10**7])
def test_the_fewest_rows_of_a_large_split_are_exact(make, k, scatter):
    rng = np.random.default_rng(scatter)
    folds = np.arange(20_000) * k // 20_000
    start = np.arange(20_000) * 7 + rng.integers(-scatter, scatter, 20_000) - 10**6
    reach = start + rng.integers(0, 50, 20_000)
    removed, most = np.zeros(20_000, bool), 0
    for valid in (folds == fold for fold in range(k)):
        cuts = np.append(np.sort(start[valid]), reach.max() + 1)
        costs = np.searchsorted(cuts, cuts) - np.searchsorted(np.sort(reach[~valid]), cuts)
        rows = np.where(valid, start < cuts[costs.argmin()], reach >= cuts[costs.argmin()])
        removed, most = removed | rows, max(most, rows.sum())
    frame = make({"row": range(20_000), "t": start, "end": reach, "fold": folds})
    report = frame.cv.check(time="t", label_end="end")
    assert finding(report, "time").counts["rows"] == most
    assert values(report.rows("time"), "row") == np.flatnonzero(removed).tolist()
