"""The sizes that most users have: small tables with many splits, and a wide one in DuckDB."""

import re
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from sklearn import model_selection as sk

import foldframe as ff
from tests.benchmarks import peers
from tests.benchmarks.speed import best_times, figure, ms
from tests.support import MAKERS, dataset

MEDPAR = ("COUNT/medpar", "provnum", "died", "los")


def as_frame(frame, columns):
    if isinstance(frame, pl.DataFrame):
        return frame.hstack(pl.DataFrame(columns))
    return pd.concat([frame, pd.DataFrame(columns)], axis=1)


def numpy_bootstrap(frame, n):
    rng, columns = np.random.default_rng(0), {}
    for index in range(n):
        draws = np.bincount(rng.integers(0, len(frame), len(frame)), minlength=len(frame))
        columns[f"split_{index}"], columns[f"split_{index}_draws"] = draws == 0, draws
    return as_frame(frame, columns)


def numpy_shuffles(frame, n):
    rng = np.random.default_rng(0)
    return as_frame(
        frame, {f"split_{i}": rng.permutation(len(frame)) < len(frame) // 5 for i in range(n)}
    )


def by_hand(frame):
    rows = np.arange(len(frame))
    return [
        (rows.repeat(frame[f"{name}_draws"].to_numpy()), np.flatnonzero(frame[name] == "valid"))
        for name in (f"split_{index}" for index in range(500))
    ]


def repeated_groups(frame):
    splitters = (sk.StratifiedGroupKFold(10, shuffle=True, random_state=n) for n in range(10))
    return [peers.folds(splitter, frame, "score", "lea") for splitter in splitters]


# The job, its table, what is done to it first, our call, the peer's name and its call.
JOBS = [
    (
        "bootstrap(2000)",
        MEDPAR,
        None,
        lambda f: f.cv.bootstrap(2000),
        "NumPy draws",
        partial(numpy_bootstrap, n=2000),
    ),
    (
        "bootstrap(200)",
        MEDPAR,
        None,
        lambda f: f.cv.bootstrap(200),
        "NumPy draws",
        partial(numpy_bootstrap, n=200),
    ),
    (
        "monte_carlo(3000)",
        MEDPAR,
        None,
        lambda f: f.cv.monte_carlo(3000),
        "NumPy draws",
        partial(numpy_shuffles, n=3000),
    ),
    (
        "iterating over 500 bootstraps",
        MEDPAR,
        lambda f: f.cv.bootstrap(500),
        lambda f: list(f.cv.splits()),
        "repeat, flatnonzero",
        by_hand,
    ),
    (
        "monte_carlo(200), grouped",
        MEDPAR,
        None,
        lambda f: f.cv.monte_carlo(200, group="provnum"),
        "GroupShuffleSplit",
        lambda f: peers.roles(sk.GroupShuffleSplit(200), f, None, "provnum"),
    ),
    (
        "10 repeats of 10 stratified groups",
        ("mlmRev/Chem97", "lea", "score"),
        None,
        lambda f: f.cv.grouped("lea", 10, stratify="score", repeats=10),
        "StratifiedGroupKFold",
        repeated_groups,
    ),
]


def drift_in_duckdb(columns):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(100_000, columns))).cv.holdout()
    connection = duckdb.connect()
    connection.register("frame", frame)
    connection.execute("CREATE TABLE wide AS FROM frame")
    return lambda: ff.cv(connection.table("wide")).check(drift=True)


def run(only=""):
    print("\n| call | table | peer | Polars | pandas |\n|---|---|---|--:|--:|")
    for name, table, prepare, ours, peer_name, peer in JOBS:
        if re.search(only, name):
            cells = []
            for make in MAKERS.values():
                frame = (prepare or (lambda f: f))(make(dataset(*table)))
                own, theirs = best_times([partial(ours, frame), partial(peer, frame)], 0.5)
                cells.append(f"{ms(own)}, {figure(theirs / own)}×")
            print(f"| {name} | {table[0]} | {peer_name} | {' | '.join(cells)} |", flush=True)
    if re.search(only, "drift"):
        narrow, wide = best_times([drift_in_duckdb(15), drift_in_duckdb(150)], 1)
        print(f"\n`drift=True` in DuckDB: {ms(narrow)} for 15 columns, and {ms(wide)} for 150.")
