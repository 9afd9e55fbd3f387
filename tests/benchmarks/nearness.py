"""Nearness beside its peers: speed, memory, fold sizes, and the rows that a buffer takes."""

import functools
import re
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy.spatial import KDTree
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import NearestNeighbors

import foldframe as ff
from tests.benchmarks.speed import best_times, figure, ms, peak_bytes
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


def texts(n):
    """18 words from 30,000 by Zipf's law. A tenth of the texts copy another but for one word."""
    rng = np.random.default_rng(0)
    letters, shares = list("etaoinshrdlcumwfgypbvkjxqz"), 1 / np.arange(3, 29)
    lengths = 2 + rng.poisson(0.45 * np.log(np.arange(2, 30_002)))
    words = np.array(["".join(rng.choice(letters, k, p=shares / shares.sum())) for k in lengths])
    weights = 1 / np.arange(1, len(words) + 1)
    picks = rng.choice(len(words), (n, 18), p=weights / weights.sum())
    copies = np.arange(n // 10)
    picks[copies] = picks[rng.integers(n // 10, n, len(copies))]
    picks[copies, rng.integers(0, 18, len(copies))] = rng.integers(0, len(words), len(copies))
    return {"text": list(map(" ".join, words[picks].tolist()))}


def embeddings(n):
    """384 numbers whose variance falls off. A tenth of the rows are another with noise."""
    rng = np.random.default_rng(0)
    turn = np.linalg.qr(rng.normal(size=(384, 384)))[0] / np.arange(1, 385)[:, None] ** 0.3
    vectors = rng.standard_normal((n, 384), np.float32) @ turn.astype(np.float32)
    vectors[: n // 10] = 0.4 * vectors[: n // 10] + vectors[rng.integers(n // 10, n, n // 10)]
    return {"vector": vectors}


def fingerprints(n):
    """About 50 of 2,048 bits, some far commoner than others, in series of ten analogues."""
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(5, 2053) ** 0.8
    draw = partial(rng.choice, 2048, p=weights / weights.sum())
    on = np.hstack((draw((n // 10, 46)).repeat(10, axis=0), draw((n, 9))))
    bits = np.zeros((n, 2048), np.uint8)
    np.put_along_axis(bits, on, 1, axis=1)
    return {"bits": rng.permutation(bits)}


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


def min_hashing(frame):
    from datasketch import MinHash, MinHashLSH

    index, pairs = MinHashLSH(0.7, 128), []
    plain = (re.sub(r"\W+", " ", text.lower()).strip().encode() for text in frame["text"])
    grams = ({text[i : i + 5] for i in range(len(text) - 4)} for text in plain)
    for row, digest in enumerate(MinHash.generator(grams, num_perm=128)):
        pairs += index.query(digest)
        index.insert(row, digest)
    return pairs


def radius_neighbours(frame):
    vectors = np.stack(frame["vector"].to_numpy())
    return NearestNeighbors(radius=0.1, metric="cosine").fit(vectors).radius_neighbors(vectors)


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


# The job, its table and size, our call, the peer, and the goal.
JOBS = [
    ("tiles, a 10 km buffer", towns, 100_000, buffered_tiles, tree_for_each_fold, 2),
    ("texts of 18 words", texts, 100_000, grouped_by("text"), min_hashing, 5),
    (
        "cosine ≥ 0.9, 384 numbers",
        embeddings,
        20_000,
        grouped_by("vector", 0.9, metric="cosine"),
        radius_neighbours,
        5,
    ),
    (
        "Tanimoto ≥ 0.7, 2,048 bits",
        fingerprints,
        10_000,
        grouped_by("bits", 0.7, metric="tanimoto"),
        bulk_tanimoto,
        10,
    ),
]


def frames(data):
    yield pl.DataFrame(data)
    yield pd.DataFrame({n: list(c) if getattr(c, "ndim", 1) > 1 else c for n, c in data.items()})


def speed(only, scales):
    print("\n| job | rows | peer | peer's time | Polars | pandas | goal | peak memory |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for name, make, n, ours, peer, goal in (job for job in JOBS if re.search(only, job[0])):
        for scale in scales:
            tables = list(frames(make(int(n * scale))))
            memory = peak_bytes(ours, tables[0])
            calls = [partial(ours, table) for table in tables]
            if scale > 1:
                cells = ["", "", *map(ms, best_times(calls, 0.2)), ""]
            else:
                theirs, *times = best_times([partial(peer, tables[0]), *calls], 2)
                ratios = (f"{ms(own)}, {figure(theirs / own)}×" for own in times)
                cells = [peer.__name__.replace("_", " "), ms(theirs), *ratios, f"{goal}×"]
            row = [name, f"{int(n * scale):,}", *cells, f"{memory / 1e6:,.0f} MB"]
            print(f"| {' | '.join(row)} |", flush=True)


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


def run(only="", scales=(1, 10)):
    speed(only, scales)
    with quietly():
        quality()
