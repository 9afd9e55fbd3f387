"""Nearness beside its peers: speed, memory, fold sizes, and the rows that a buffer takes."""

import functools
import itertools
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy.spatial import KDTree
from sklearn.model_selection import GroupKFold

import foldframe as ff
from tests.benchmarks import corpora
from tests.benchmarks.speed import PeakMemory, best_times, figure, ms
from tests.support import dataset, quietly

RADIUS = 6371.0088
PLACE = {"lon": "lon", "lat": "lat"}


def towns(n):
    """200 towns of weight 1/rank and σ 0.1°, and a fifth of the points scattered."""
    rng = np.random.default_rng(0)
    corner, extent, weights = np.array([0, 40]), np.array([20, 15]), 1 / np.arange(1, 201)
    centres = corner + extent * rng.random((200, 2))
    points = centres[rng.choice(200, n, p=weights / weights.sum())] + rng.normal(0, 0.1, (n, 2))
    is_scattered = rng.random(n) < 0.2
    points[is_scattered] = corner + extent * rng.random((is_scattered.sum(), 2))
    return {"lon": points[:, 0].copy(), "lat": points[:, 1].copy()}


def tree_for_each_fold(frame):
    lon, lat = (np.radians(frame[name].to_numpy()) for name in PLACE)
    points = RADIUS * np.column_stack(
        (np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat))
    )
    tiles = (RADIUS * lat // 100) * 1000 + RADIUS * lon * np.cos(lat.mean()) // 100
    columns = []
    for train, valid in GroupKFold(5).split(points, groups=tiles):
        gaps = KDTree(points[valid]).query(points[train], distance_upper_bound=10)[0]
        columns.append(np.ones(len(points), np.int8))
        columns[-1][train] = np.where(gaps < np.inf, -1, 0)
    return columns


def rensa(frame):
    """MinHash in Rust, on the same 5-grams. It estimates, so it misses some pairs."""
    from rensa import RMinHash, RMinHashLSH

    plain = (re.sub(r"[\W_]+", " ", text.lower()).strip() for text in frame["text"])
    grams = ([text[i : i + 5] for i in range(max(1, len(text) - 4))] for text in plain)
    digests, index = [], RMinHashLSH(0.7, 128, 16)
    for batch in itertools.batched(grams, 32, strict=False):
        digests += RMinHash.from_token_sets(batch, num_perm=128, seed=0)
    index.insert_many(digests)
    return [
        (row, other)
        for row, others in enumerate(index.query_all(digests))
        for other in others
        if other < row and digests[row].jaccard(digests[other]) >= 0.7
    ]


def blocked_products(threshold):
    def numpy_in_blocks(frame):
        vectors = frame["vector"].to_numpy()
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return [
            np.flatnonzero(units[start : start + 512] @ units[start:].T >= threshold)
            for start in range(0, len(units), 512)
        ]

    return numpy_in_blocks


def bulk_tanimoto(frame):
    from rdkit import DataStructs

    packed = np.packbits(np.stack(frame["bits"].to_numpy()), axis=1)
    prints = [DataStructs.CreateFromBinaryText(row.tobytes()) for row in packed]
    return [
        np.flatnonzero(np.array(DataStructs.BulkTanimotoSimilarity(own, prints[:row])) >= 0.7)
        for row, own in enumerate(prints)
    ]


def buffered_tiles(frame):
    return frame.cv.grouped(
        ff.tiles(**PLACE, size="100km"), apart=ff.near(**PLACE, distance="10km")
    )


def grouped_by(*arguments, **options):
    return lambda frame: frame.cv.grouped(ff.similar(*arguments, **options))


def apart_at(threshold):
    return lambda frame: frame.cv.kfold(apart=ff.similar("vector", threshold, metric="cosine"))


TEXTS = (corpora.tweets, corpora.titles, corpora.docstrings, corpora.source_files)
# The job, its table, our call, the peer, and the goal.
JOBS = [
    ("tiles, a 10 km buffer", partial(towns, 100_000), buffered_tiles, tree_for_each_fold, 2),
    *(
        (f"near copies in {t.__name__.replace('_', ' ')}", t, grouped_by("text"), rensa, 2)
        for t in TEXTS
    ),
    *(
        (f"apart, cosine ≥ {t}", corpora.embedded_tweets, apart_at(t), blocked_products(t), goal)
        for t, goal in ((0.95, 2), (0.9, 1.5), (0.8, 1))
    ),
    (
        "Tanimoto ≥ 0.7, 2,048 bits",
        corpora.molecules,
        grouped_by("bits", 0.7, metric="tanimoto"),
        bulk_tanimoto,
        2,
    ),
]


def frames(data):
    yield pl.DataFrame(data)
    yield pd.DataFrame({n: list(c) if getattr(c, "ndim", 1) > 1 else c for n, c in data.items()})


def added_memory(job, whose):
    """In a fresh process, since freed pages are reused and Rust's are not traced."""
    _, make, *calls, _ = JOBS[job]
    frame = pl.DataFrame(make())
    with quietly():
        calls[whose](frame.sample(min(300, len(frame) // 4), seed=0))
        with PeakMemory() as memory:
            calls[whose](frame)
    return f"{(memory.peak - memory.before) / 1e6:,.0f} MB"


def speed(only):
    print("\n| job | rows | peer | its time | Polars | pandas | goal | our memory | its memory |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    for job, (name, make, ours, peer, goal) in enumerate(JOBS):
        if not re.search(only, name):
            continue
        tables = list(frames(make()))
        calls = [partial(ours, table) for table in tables]
        theirs, *times = best_times([partial(peer, tables[0]), *calls], 2)
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            memory = list(pool.map(added_memory, [job] * 2, (0, 1)))
        ratios = (f"{ms(own)}, {figure(theirs / own)}×" for own in times)
        row = [name, f"{len(tables[0]):,}", peer.__name__.replace("_", " "), ms(theirs), *ratios]
        print(f"| {' | '.join([*row, f'{goal}×', *memory])} |", flush=True)


@functools.cache
def places(name, lon, lat):
    return dict(zip(PLACE, dataset(name, lon, lat).values(), strict=True))


def lost(splits):
    table = splits.cv.summary().filter(side="train")
    return table["left_out"].sum() / (table["rows"] + table["left_out"]).sum()


def chains():
    quakes, ames = (
        places("datasets/quakes", "long", "lat"),
        places("modeldata/ames", "Longitude", "Latitude"),
    )
    for name, data, distances in [
        ("datasets/quakes", quakes, ["10km", "50km", "100km"]),
        ("modeldata/ames", ames, ["50m", "200m"]),
        ("100,000 points in towns", towns(100_000), ["10km"]),
    ]:
        yield from ((f"{name}, {d}", data, ff.near(**PLACE, distance=d)) for d in distances)
    rng = np.random.default_rng(0)
    plane = dict(zip("xy", rng.random((2, 20_000)), strict=True))
    yield "20,000 even points", plane, ff.near("x", "y", distance=0.009)
    lines = {"text": dataset("modeldata/tate_text", "title")["title"]}
    yield "modeldata/tate_text titles, 3-grams, 0.2", lines, ff.similar("text", 0.2, ngram=3)
    vectors = {"vector": rng.normal(size=(10_000, 8))}
    yield (
        "10,000 even directions in 8-D, 0.92",
        vectors,
        ff.similar("vector", 0.92, metric="cosine"),
    )


def quality():
    print("\n| table | largest chain | lost by random folds | lost by the cut | sizes off by |")
    print("|---|--:|--:|--:|--:|")
    for name, data, rule in chains():
        frame = pl.DataFrame(data).with_row_index("row")
        cut, random = frame.cv.kfold(apart=rule), frame.cv.grouped("row", apart=rule)
        chain = "all"
        try:
            sizes = frame.cv.leave_one_out(rule)["fold"].value_counts()["count"]
            chain = f"{sizes.max() / len(frame):.0%}"
        except ff.FoldframeError:
            pass
        row = f"{lost(random):.1%} | {lost(cut):.1%} | {size_error(cut):.1%}"
        print(f"| {name} | {chain} | {row} |", flush=True)
    print("\n| table | tiles | fold sizes off by |\n|---|--:|--:|")
    for name, data, size in [
        ("datasets/quakes", places("datasets/quakes", "long", "lat"), "200km"),
        ("modeldata/ames", places("modeldata/ames", "Longitude", "Latitude"), "1km"),
        ("100,000 points in towns", towns(100_000), "100km"),
    ]:
        folds = pl.DataFrame(data).cv.grouped(ff.tiles(**PLACE, size=size))
        print(f"| {name} | {size} | {size_error(folds):.2%} |")


def size_error(splits):
    sizes = splits.cv.summary().filter(side="valid")["rows"].to_numpy()
    return np.abs(sizes / sizes.mean() - 1).max()


def run(only=""):
    speed(only)
    if not only:
        with quietly():
            quality()
