"""How evenly groups reach a held-out side, and how well balanced that side is."""

import statistics

import numpy as np
import polars as pl
from sklearn.model_selection import GroupShuffleSplit

import foldframe as ff
from tests.benchmarks.balance import FLOOR, HEADLINE, imbalance, real

SPLITS, SEEDS = 1000, 10


def spread(frame, share):
    """The least and greatest chance over the mean, by quartile of size and of class share."""
    drawn = frame.cv.monte_carlo(SPLITS, valid=share, group="g", stratify=ff.exact("y"))
    chance = pl.mean_horizontal(pl.col("^split_.*$") == "valid").first()
    common = (pl.col("y") == frame["y"].mode().min()).mean()
    groups = drawn.group_by("g").agg(pl.len(), common=common, chance=chance).sort("g")
    groups = groups.filter(pl.col("len") <= share * len(frame))
    means = [
        quarter.mean() / groups["chance"].mean()
        for trait in ("len", "common")
        for quarter in np.array_split(groups.sort(trait, "g")["chance"].to_numpy(), 4)
    ]
    return min(means), max(means)


def imbalances(frame, share):
    """Ours and GroupShuffleSplit's, as means over seeds."""
    groups, classes, ours, theirs = frame["g"].to_numpy(), frame["y"].to_numpy(), [], []
    peer = GroupShuffleSplit(SEEDS, test_size=share, random_state=0).split(groups, groups=groups)
    for seed, (_, test) in enumerate(peer):
        sets = frame.cv.holdout(share, group="g", stratify=ff.exact("y"), seed=seed)["set"]
        ours.append(imbalance(sets.to_physical().to_numpy(), classes, [1 - share, share]))
        held = np.isin(np.arange(len(frame)), test).astype(int)
        theirs.append(imbalance(held, classes, [1 - share, share]))
    return np.mean(ours), np.mean(theirs)


def run(quick):
    for share in (0.2,) if quick else (0.2, 0.1, 0.15, 0.3):
        print(f"\nHold-outs of {share:.0%}\n")
        print("| table | imbalance (GroupShuffleSplit's) | chance by quartile |\n|---|--:|--:|")
        ratios, extremes = [], []
        for name, groups, classes in real(HEADLINE):
            frame = pl.DataFrame({"g": groups, "y": classes})
            (ours, theirs), (least, most) = imbalances(frame, share), spread(frame, share)
            ratios.append(max(theirs, FLOOR) / max(ours, FLOOR))
            extremes += [least, most]
            print(f"| {name} | {ours:.4f} ({theirs:.4f}) | {least:.2f} to {most:.2f} |", flush=True)
        print(
            f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}× lower; least "
            f"{min(ratios):.1f}×. Chances: {min(extremes):.2f} to {max(extremes):.2f} of the mean."
        )
