"""Every time scheme against a plain loop, on unsorted, tied, irregular panels in a real zone."""

import datetime as dt
import itertools
import random
from zoneinfo import ZoneInfo

import pytest

from tests.support import added, quietly

ZONE = ZoneInfo("Europe/London")
DAY = dt.timedelta(days=1)


def panel(seed):
    """Aware datetimes in one zone add and compare by the wall clock: the rule under test."""
    rng = random.Random(seed)
    start = dt.datetime(2024, rng.choice([3, 10]), 1, tzinfo=ZONE)
    series = [rng.choice("abc") for _ in range(400)]
    times = [
        start
        + dt.timedelta(days=rng.randrange(40 + 3 * "abc".index(s)), hours=rng.choice([0, 5, 23]))
        for s in series
    ]
    return {"t": times, "end": [t + rng.randrange(3) * DAY for t in times], "s": series}


def midnight_after(times):
    return max(times).replace(hour=0) + DAY


def for_each_series(data, by, label):
    labels = [None] * len(data["t"])
    for name in set(data["s"]) if by else [None]:
        rows = [row for row, s in enumerate(data["s"]) if name in (s, None)]
        times = [data["t"][row] for row in rows]
        for row in rows:
            labels[row] = label(data["t"][row], data["end"][row], times)
    return labels


def forward(data, by, history):
    def window(behind):
        def label(t, end, times):
            cutoff = midnight_after(times) - 4 * DAY * behind - 6 * DAY
            if cutoff <= t < cutoff + 6 * DAY:
                return "valid"
            is_recent = history is None or t >= cutoff - 2 * DAY - history * DAY
            return "train" if is_recent and end < cutoff - 2 * DAY else None

        return for_each_series(data, by, label)

    return {f"split_{index}": window(2 - index) for index in range(3)}


def nearest_cut(times, share):
    candidates = sorted(set(times))[1:]
    return min(candidates, key=lambda cut: abs(sum(t >= cut for t in times) - share * len(times)))


def holdout(data, by):
    cuts = {}

    def label(t, end, times):
        cut = cuts.get(id(times)) or cuts.setdefault(id(times), (nearest_cut(times, 0.3), times))
        return "test" if t >= cut[0] else "train" if end < cut[0] - 2 * DAY else None

    return {"set": for_each_series(data, by, label)}


def blocks(times, k):
    stamps = sorted(set(times))
    sizes = [len(stamps) // k + (index < len(stamps) % k) for index in range(k)]
    edges = [0, *itertools.accumulate(sizes)]
    return [stamps[a:b] for a, b in itertools.pairwise(edges)]


def blocked(data):
    columns = {}
    for index, block in enumerate(blocks(data["t"], 3)):
        cut = nearest_cut([t for t in data["t"] if t in block], 0.25)
        columns[f"split_{index}"] = [
            None
            if t not in block
            else "valid"
            if t >= cut
            else "train"
            if t < cut - 2 * DAY
            else None
            for t in data["t"]
        ]
    return columns


def purged(data):
    rows, columns = list(zip(data["t"], data["end"], strict=True)), {}
    for index, chosen in enumerate(itertools.combinations(blocks(data["t"], 4), 2)):
        stamps = set(chosen[0] + chosen[1])
        valid = {(t, end + 2 * DAY) for t, end in rows if t in stamps}
        columns[f"split_{index}"] = [
            "valid"
            if t in stamps
            else None
            if any(t <= b and end >= a for a, b in valid)
            else "train"
            for t, end in rows
        ]
    return columns


WINDOWS = {"k": 3, "horizon": "6d", "step": "4d"}
LABELS = {"gap": "2d", "label_end": "end"}
CASES = {
    **{
        f"{name} by {by}": case
        for by in (None, "s")
        for name, case in {
            "expanding": (
                "expanding",
                WINDOWS,
                {**LABELS, "by": by},
                lambda d, by=by: forward(d, by, None),
            ),
            "rolling": (
                "rolling",
                {**WINDOWS, "history": "10d"},
                {**LABELS, "by": by},
                lambda d, by=by: forward(d, by, 10),
            ),
            "holdout": (
                "holdout",
                {"test": 0.3},
                {**LABELS, "by": by},
                lambda d, by=by: holdout(d, by),
            ),
        }.items()
    },
    "blocked": ("blocked", {"k": 3, "valid": 0.25}, {"gap": "2d"}, blocked),
    "purged": ("purged", {"k": 4, "p": 2}, {"label_end": "end", "embargo": "2d"}, purged),
}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("scheme", "shape", "rules", "oracle"), CASES.values(), ids=CASES)
def test_a_scheme_agrees_with_its_oracle_and_its_check(make, seed, scheme, shape, rules, oracle):
    data = panel(seed)
    frame = make(data)
    with quietly():
        result = getattr(frame.cv, scheme)(time="t", **shape, **rules)
    columns = added(frame, result)
    assert columns == oracle(data)

    checks = {"time": "t", "order": "purged" if scheme == "purged" else "forward", **rules}
    assert result.cv.check(**checks).ok
    name, labels = random.Random(seed).choice(list(columns.items()))
    late = [row for row, label in enumerate(labels) if label in ("valid", "test")]
    labels[max(late, key=data["t"].__getitem__)] = "train"
    assert make({**data, name: labels}).cv.check(**checks).failed == {"time"}
