"""What holds for every scheme, library and option, on generated frames and arguments."""

import datetime as dt
import inspect
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold

import foldframe as ff
from tests import oracles
from tests.schemes.catalogue import table
from tests.support import added, as_dict, quietly, values

PAIR = ff.combined("site", "item", ordered=False)
EITHER = ff.either("twin", "mate")
GROUPS = st.sampled_from(["g", ["g", "twin"], ff.combined("site", "g"), ff.exact("g"), PAIR])
TARGETS = st.sampled_from(["y", "price", ["y", "site"], ff.bins("price", 3), "tags"])
DAYS = st.sampled_from(["2d", dt.timedelta(3), "1w", ff.steps(2)])
K, SEED, SHARE = st.integers(2, 4), st.integers(0, 9), st.sampled_from([0.2, 0.35, 4])
DRAWN = {"group": GROUPS, "stratify": TARGETS, "seed": SEED}
EXTRA = {"train_only": st.just("extra")}
WEIGHED = {"weight": st.just("price"), **EXTRA, **DRAWN}
TIME, LABEL_END = {"time": st.just("t")}, {"label_end": st.just("end")}
FORWARD = {"gap": DAYS, "by": st.just("site"), "group": st.just("twin"), **LABEL_END}
WINDOWS = {"horizon": DAYS | st.just("rest"), "step": DAYS, **FORWARD}

# The call, the arguments that it always gets, and those that it may get.
CALLS = {
    "holdout": ("holdout", {"test": SHARE}, {"valid": SHARE, **DRAWN}),
    "holdout by time": ("holdout", {"test": SHARE | DAYS, **TIME}, {"valid": DAYS, **FORWARD}),
    "smaller training side": ("holdout", {"test": SHARE, "train": SHARE}, WEIGHED),
    "holdout of each": (
        "holdout",
        {"test": SHARE, "by": st.just("item")},
        {"valid": SHARE, "train": SHARE, **WEIGHED, "group": st.just(ff.combined("item", "g"))},
    ),
    "holdout at a date": (
        "holdout",
        {"cutoffs": st.just("2024-03-20"), **TIME},
        {"train": DAYS, **FORWARD, **EXTRA},
    ),
    "weighted folds": ("kfold", {"k": K, "weight": st.just("price")}, WEIGHED),
    "followers": ("nested", {"outer": K, "inner": st.just(2), **EXTRA}, WEIGHED),
    "linked pairs": ("monte_carlo", {"n": K, "group": st.just(EITHER)}, WEIGHED),
    "crossed pairs": ("crossed", {"groups": st.just(EITHER), "k": st.just(2)}, {"seed": SEED}),
    "as many as fit": (
        "expanding",
        {"initial": st.just("3w"), "horizon": DAYS, **TIME},
        FORWARD | EXTRA,
    ),
    "kfold": ("kfold", {"k": K}, {"repeats": st.just(2), **DRAWN}),
    "grouped": ("grouped", {"group": GROUPS, "k": K}, {"balance": st.just("groups"), **DRAWN}),
    "stratified": ("stratified", {"stratify": TARGETS}, {"shuffle": st.booleans()}),
    "nested": ("nested", {"outer": K, "inner": st.just(2)}, DRAWN),
    "leave_one_out": ("leave_one_out", {}, {"group": GROUPS}),
    "leave_p_out": ("leave_p_out", {"p": K, "sample": K}, {"group": GROUPS, "seed": SEED}),
    "monte_carlo": ("monte_carlo", {"n": K}, {"valid": SHARE | st.just((0.1, 0.4)), **DRAWN}),
    "bootstrap": ("bootstrap", {"n": K}, DRAWN),
    "crossed": ("crossed", {"groups": st.just(["g", "item"]), "k": st.just(2)}, {"seed": SEED}),
    "hashed": ("hashed", {"key": st.just("g"), "k": st.just(2)}, {"seed": SEED}),
    "expanding": ("expanding", {"k": K, **TIME}, WINDOWS),
    "rolling": ("rolling", {"k": K, "history": DAYS, **TIME}, WINDOWS),
    "blocked": ("blocked", {"k": K, **TIME}, {"valid": SHARE | DAYS, "gap": st.just("1d")}),
    "purged": ("purged", {"k": st.just(4), **TIME}, {"p": st.just(2), "embargo": DAYS} | LABEL_END),
}


def generated(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(50, 120))
    groups, days = rng.integers(0, 12, n), rng.integers(0, 40, n)
    start = dt.datetime(2024, 2, 20)
    return {
        "g": [f"P{group}" for group in groups],
        "twin": (groups * 100 + days // 5).tolist(),
        "item": rng.integers(0, 6, n).tolist(),
        "site": rng.integers(0, 2, n).tolist(),
        "y": rng.choice(["a", "b", None], n, p=[0.6, 0.3, 0.1]).tolist(),
        "price": rng.random(n).tolist(),
        "t": [start + dt.timedelta(int(day)) for day in days],
        "end": [start + dt.timedelta(int(day)) for day in days + rng.integers(0, 2, n)],
        "old_set": rng.choice(["train", "test"], n, p=[0.85, 0.15]).tolist(),
        "mate": (groups * 100 + rng.integers(0, 8, n)).tolist(),
        "extra": (rng.random(n) < 0.2).tolist(),
        "tags": [[tag for tag in "pqrs" if rng.random() < 0.4] for _ in range(n)],
    }


def promised(call, arguments):
    """The checks that a scheme's result must pass."""
    checks = {name: arguments.get(name) for name in ("time", "gap", "label_end", "by", "embargo")}
    checks["by"] = checks["time"] and checks["by"]
    checks["train_only"] = arguments.get("train_only")
    checks["group"] = arguments.get("group") or arguments.get("groups") or arguments.get("key")
    return checks | {"order": "purged" if call == "purged" else "forward", "drift": "site"}


@pytest.mark.parametrize("name", CALLS)
def test_every_scheme_keeps_its_promises(name):
    call, always, sometimes = CALLS[name]
    sometimes = {key: value for key, value in sometimes.items() if key not in always}
    options = st.fixed_dictionaries(always, optional={**sometimes, "prefix": st.just("my")})
    succeeded = []

    @settings(max_examples=12)
    @given(st.integers(0, 2**32), options, st.booleans())
    def holds(seed, arguments, has_holdout):
        data = generated(seed)
        held_out = [role == "test" and has_holdout for role in data["old_set"]]
        if not has_holdout:
            del data["old_set"]
        frames = pl.DataFrame(data), pd.DataFrame(data, index=data["item"])
        outcomes = [attempt(frame, call, arguments) for frame in frames]
        assert all(as_dict(frame) == data for frame in frames)
        if any(isinstance(outcome, str) for outcome in outcomes):
            event("refused")
            assert outcomes[0] == outcomes[1]
            return
        succeeded.append(arguments)
        columns = added(frames[0], outcomes[0])
        assert outcomes[1].index.tolist() == data["item"]
        for result in outcomes:
            assert as_dict(result) == data | columns
            report = result.cv.check(list(labels_in(columns)), **promised(call, arguments))
            assert report.ok, report
        for labels in labels_in(columns).values():
            assert all(label is None for label, held in zip(labels, held_out, strict=True) if held)
            assert all(len(sides) > 1 and all(sides) for sides in oracles.sides_of(labels))
        for column in labels_in(columns):
            for train, valid in outcomes[0].cv.splits(column):
                assert set(train).isdisjoint(valid)

    holds()
    assert len(succeeded) >= 4


def labels_in(columns):
    return {name: labels for name, labels in columns.items() if not name.endswith("_draws")}


def attempt(frame, call, arguments):
    try:
        with quietly():
            return getattr(frame.cv, call)(**arguments)
    except ff.FoldframeError as error:
        return str(error)


# fmt: off
NONSENSE = [
    None, True, -1, 0, 1, 1.5, 10**12, 10**30, 1e300, math.nan, math.inf, 2j, "", "nope", "g", "t",
    "price", "lists", "7d", "999999y", "2024-02-30", b"g", [], [None], ["g", "g"], [["g"]], (1, 2),
    {}, {"g": 1}, {1, 2}, np.arange(3), np.float32(0.5), pd.Series([1, 2]), pl.Series([1, 2]),
    pl.col("g"), pd.NA, pd.NaT, dt.timedelta(-1), dt.timedelta.max, dt.date(9999, 1, 1),
    np.timedelta64(1, "M"), ff.steps(0), ff.steps(10**9), ff.bins("g", 2), ff.combined("g", "no"),
    ff.either("g", "t"), ff.combined("g", "y", ordered=False), "extra",
    len, object(), ff.similar("g"), ff.near("price", distance=1), ff.tiles("g", "t", size=1),
]
# fmt: on
SOUND = {
    "holdout": [
        {"group": "g"},
        {"time": "t"},
        {"by": "site"},
        {"time": "t", "cutoffs": "2024-01-08"},
    ],
    "kfold": [{}, {"group": "site", "k": 2}],
    "nested": [{"outer": 2, "inner": 2}],
    "leave_one_out": [{}],
    "leave_p_out": [{"p": 2, "sample": 2}],
    "monte_carlo": [{"n": 1}],
    "bootstrap": [{"n": 1}],
    "rebalance": [{"stratify": "y"}],
    "crossed": [{"groups": ["site", "y"], "k": 2}],
    "hashed": [{"key": "g"}],
    "expanding": [{"time": "t", "k": 2, "horizon": "2d"}, {"time": "price", "k": 2}],
    "rolling": [{"time": "t", "k": 2, "history": "2d"}],
    "blocked": [{"time": "t", "k": 2}],
    "purged": [{"time": "t", "k": 2}],
    "side": [{"role": "train", "folds": "part"}],
    "splits": [{}],
    "frames": [{}],
    "summary": [{}],
    "check": [{"time": "t"}, {"time": "t", "order": "purged"}, {"stratify": "y"}],
    "audit": [{"target": "y", "drift": False, "duplicates": False}],
    "adopt": [{"splits": [([0, 1], [2])]}, {"splits": KFold(2)}],
    "evaluate": [{"model": DummyClassifier(), "target": "y", "features": ["price"]}],
}
USE_FOLDS = ("rebalance", "splits", "frames", "summary", "check", "audit", "evaluate")


@pytest.mark.parametrize("call", SOUND)
@pytest.mark.sweep
def test_any_bad_argument_is_a_foldframe_error(make, call):
    data = table(36) | {"lists": [[row] for row in range(36)], "part": ["train"] * 36}
    frame = make(data | ({"fold": [row % 2 for row in range(36)]} if call in USE_FOLDS else {}))
    parameters = inspect.signature(getattr(frame.cv, call)).parameters
    names = [name for name in [*parameters, "random_state"] if name != "n_jobs"]
    refused, escaped = 0, []
    for sound in SOUND[call]:
        assert not isinstance(attempt(frame, call, sound), str)
        for name in names:
            for value in NONSENSE:
                try:
                    refused += isinstance(attempt(frame, call, sound | {name: value}), str)
                except Exception as error:
                    escaped.append(f"{name}={value!r}: {error!r}")
    assert not escaped, "\n".join(escaped)
    assert refused > len(NONSENSE)


@pytest.mark.parametrize(
    "call",
    [
        ff.cv,
        ff.steps,
        lambda value: ff.near(lon="x", lat="y", distance=value),
        lambda value: ff.tiles(lon="x", lat="y", size=value),
        lambda value: ff.similar("x", value),
        lambda value: ff.bins("x", value),
        lambda value: ff.stack(train=value, test=value),
        lambda value: ff.final_score(value, value, value, value),
    ],
)
def test_the_functions_raise_only_foldframe_errors(call):
    refused = 0
    for value in NONSENSE:
        try:
            call(value)
        except ff.FoldframeError:
            refused += 1
    assert refused > len(NONSENSE) - 6


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("rows", [0, 1])
def test_a_frame_too_small_to_split_is_refused(make, call, rows):
    frame = make({name: column[:rows] for name, column in table().items()})
    name = CALLS[call][0]
    keys = {"grouped": {"group": "g"}, "stratified": {"stratify": "y"}}
    outcome = attempt(frame, name, keys.get(name) or SOUND[name][-1])
    assert isinstance(outcome, str) or (name == "hashed" and len(values(outcome, "fold")) == rows)
