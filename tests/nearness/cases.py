"""Generated tables for every metric, with the near pairs that brute force finds."""

import functools
import math
import unicodedata
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import cosine_similarity, haversine_distances

import foldframe as ff
from tests.support import partition


def grams(text, n=5):
    text = unicodedata.normalize("NFKC", text).lower()
    words = " ".join("".join(c if c.isalnum() else " " for c in text).split()) or text.strip()
    return {words[i : i + n] for i in range(max(1, len(words) - n + 1))}


def jaccard_pairs(sets, threshold):
    least = Fraction(str(threshold))
    return np.array([[len(a & b) >= least * len(a | b) for b in sets] for a in sets])


def contained_pairs(sets, threshold):
    least = Fraction(str(threshold))
    return np.array([[len(a & b) >= least * min(len(a), len(b)) for b in sets] for a in sets])


def globe(rng, n):
    """Around the date line and a pole, with some points repeated."""
    lon, lat = rng.uniform(170, 190, n).round(1), rng.uniform(-8, 8, n).round(1)
    lon[: n // 4], lat[: n // 4] = rng.uniform(-180, 180, n // 4), rng.uniform(84, 90, n // 4)
    lon[-9:], lat[-9:] = lon[-18:-9], lat[-18:-9]
    near = haversine_distances(np.radians(np.column_stack((lat, lon)))) * 6371.0088 <= 90
    return {"lon": lon, "lat": lat}, ff.near(lon="lon", lat="lat", distance="90km"), near


def lattice(axes, side, distance):
    """Whole numbers, so that many pairs are at exactly the distance."""

    def case(rng, n):
        points = rng.integers(0, side, (n, axes))
        points[: n // 5] //= 3
        names = [f"x{axis}" for axis in range(axes)]
        near = np.array([[math.dist(a, b) <= distance for b in points] for a in points])
        return dict(zip(names, points.T, strict=True)), ff.near(*names, distance=distance), near

    return case


def text(threshold, ngram):
    def case(rng, n):
        words = [
            "Card",
            "top-up",
            "\uff46ee",
            "why",
            "my",
            "déjà",
            "is",
            "卡片",
            "2024",
            "a",
            "lost!",
        ]
        bases = [rng.choice(words, rng.integers(1, 12)) for _ in range(n // 4)]
        edit = lambda own: [rng.choice(words) if rng.random() < 0.1 else word for word in own]  # noqa: E731
        texts = [" ".join(edit(bases[base])) for base in rng.integers(0, len(bases), n)]
        near = jaccard_pairs([grams(each, ngram) for each in texts], threshold)
        return {"text": texts}, ff.similar("text", threshold, ngram=ngram), near

    return case


def quotations(rng, n):
    """Passages, and stretches of them with a word or two changed."""
    words = ["".join(rng.choice(list("abcdefghé"), rng.integers(3, 8))) for _ in range(400)]
    pages = [rng.choice(words, rng.integers(5, 60)) for _ in range(n // 3)]
    texts = []
    for page in rng.integers(0, len(pages), n):
        start = rng.integers(0, len(pages[page]) - 2) * (rng.random() < 0.7)
        quoted = pages[page][start : start + rng.integers(2, 70)]
        texts.append(" ".join(rng.choice(words) if rng.random() < 0.07 else w for w in quoted))
    near = contained_pairs(list(map(grams, texts)), 0.8)
    return {"text": texts}, ff.similar("text", 0.8, metric="containment"), near


def subsets(rng, n):
    bases = rng.integers(0, 60, (n // 4, 20))[rng.integers(0, n // 4, n)]
    sets = [set(rng.choice(base, rng.integers(9, 30)).tolist()) for base in bases]
    rule = ff.similar("tags", 0.9, metric="containment")
    return {"tags": [[f"w{tag}" for tag in own] for own in sets]}, rule, contained_pairs(sets, 0.9)


def given_as(form):
    def case(rng, n):
        pairs = rng.integers(0, n // 6, (n // 2, 1)) * 6 + rng.integers(0, 6, (n // 2, 2))
        one_way = np.zeros((n, n), bool)
        one_way[*pairs.T] = True
        return {}, ff.linked(form(pairs, one_way)), one_way | one_way.T | np.eye(n, dtype=bool)

    return case


def cosine(width):
    def case(rng, n):
        vectors = rng.normal(size=(n // 5, width))[rng.integers(0, n // 5, n)]
        vectors = (vectors + 0.33 * rng.normal(size=(n, width))) * rng.uniform(0.1, 9, (n, 1))
        vectors[-5:] = vectors[:5]
        rule = ff.similar("vector", 0.9, metric="cosine")
        return {"vector": vectors.tolist()}, rule, cosine_similarity(vectors) >= 0.9

    return case


def tanimoto(width, density, spell=None):
    def case(rng, n):
        bits = (rng.random((n // 5, width)) < density)[rng.integers(0, n // 5, n)]
        bits ^= rng.random((n, width)) < density / 7
        bits[np.arange(n), rng.integers(0, width, n)] = True
        sets = [set(np.flatnonzero(row).tolist()) for row in bits]
        rows = [sorted(map(spell, own)) for own in sets] if spell else bits.astype(int).tolist()
        return {"bits": rows}, ff.similar("bits", 0.6, metric="tanimoto"), jaccard_pairs(sets, 0.6)

    return case


CASES = {
    "globe": globe,
    "line": lattice(1, 900, 3),
    "plane": lattice(2, 110, 5),
    "space": lattice(3, 27, 3),
    "five axes": lattice(5, 10, 3),
    "equal points": lattice(2, 25, 0),
    "text": text(0.7, 5),
    "trigrams": text(0.75, 3),
    "long n-grams": text(0.6, 12),
    "quotations": quotations,
    "subsets": subsets,
    "listed pairs": given_as(lambda pairs, _: pairs),
    "a matrix": given_as(lambda _, matrix: matrix),
    "a sparse matrix": given_as(lambda _, matrix: csr_array(matrix.astype(float))),
    "cosine": cosine(12),
    "long vectors": cosine(96),
    "sparse bits": tanimoto(600, 0.03),
    "dense bits": tanimoto(48, 0.4),
    "sets of numbers": tanimoto(200, 0.06, int),
    "sets of words": tanimoto(200, 0.06, "w{}".format),
}


@functools.cache
def case(name, seed=0, n=240):
    rng = np.random.default_rng(seed)
    data, rule, near = CASES[name](rng, n)
    extra = {"row": np.arange(n), "y": rng.choice(["a", "b"], n, p=[0.7, 0.3]).tolist()}
    return data | extra, rule, near


def components(near):
    return partition(connected_components(near)[1].tolist())


def crossing(near, labels):
    """The rows that are near a row with another label. None is no side."""
    codes = np.array([-1 if label is None else hash(label) % 10**9 for label in labels])
    placed = codes >= 0
    return np.flatnonzero((near & (codes[:, None] != codes) & placed).any(axis=1) & placed).tolist()
