"""Bad input gets a clear error at the call, and leaves everything of the caller's as it was."""

import inspect
import random
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold

import foldframe as ff
from tests.schemes.catalogue import table
from tests.support import as_dict, quietly

BAD = [
    object(),
    "nope",
    "",
    -1,
    1e99,
    float("nan"),
    [],
    ["nope"],
    [[1]],
    {"a": 1},
    b"\xff",
    (None,),
]
FOREST = RandomForestClassifier(2)
# Sound arguments for each public call, of which the test spoils one.
ON_THE_FRAME = {
    "adopt": {"splits": KFold(2)},
    "audit": {"target": "y"},
    "blocked": {"time": "t", "k": 2},
    "bootstrap": {"n": 2},
    "crossed": {"groups": ["g", "item"], "k": 2},
    "expanding": {"time": "t", "k": 2},
    "grouped": {"group": "g"},
    "hashed": {"key": "g"},
    "holdout": {},
    "kfold": {},
    "leave_one_out": {"group": "site"},
    "leave_p_out": {"p": 2, "group": "site"},
    "matched": {"columns": "price", "to": pl.DataFrame({"price": [3, 50]})},
    "monte_carlo": {"n": 2},
    "nested": {},
    "purged": {"time": "t"},
    "rolling": {"time": "t", "k": 2, "history": "5d"},
    "stratified": {"stratify": "y"},
}
ON_A_SPLIT = {
    "check": {"group": "g"},
    "evaluate": {"model": FOREST, "target": "y", "features": ["price"]},
    "frames": {},
    "plot": {},
    "rebalance": {"stratify": "y"},
    "side": {"role": "train"},
    "splits": {},
    "summary": {},
    "trace": {"prepare": lambda rows: rows, "target": "y"},
    "verify": {"group": "row"},
}
ON_A_REPORT = {
    "raise_if_failed": {},
    "repair": {},
    "rows": {"check": "group"},
    "to_frame": {},
    "to_html": {},
    "to_json": {},
    "to_text": {},
    "from_json": {"text": "{}"},
}
ON_SCORES = {
    "by": {"key": "site"},
    "compare": {},
    "interval": {},
    "plot": {},
    "predict": {"frame": None},
    "to_frame": {},
}
# These make keys or lengths, which are judged in the call that gets them.
KEYS = {
    "bins": {"column": "price"},
    "combined": {"columns": "g"},
    "either": {"columns": "g"},
    "exact": {"column": "g"},
    "extract": {"column": "g", "pattern": "(p.)"},
    "linked": {"pairs": [(0, 1)]},
    "near": {"axes": "price", "distance": 1},
    "similar": {"column": "g"},
    "tiles": {"lon": "price", "lat": "item", "size": "900km"},
}
FUNCTIONS = {
    "cv": {"frame": None},
    "distances": {"columns": "price"},
    "final_score": {"valid_scores": [1], "test": 1},
    "inner": {},
    "read": {"files": "data.csv"},
    "rows": {"n": 1},
    "stack": {"by_role": None},
    "steps": {"n": 1},
}
CALLS = {
    "frame": ON_THE_FRAME,
    "split": ON_A_SPLIT,
    "report": ON_A_REPORT,
    "scores": ON_SCORES,
    "key": KEYS,
    "ff": FUNCTIONS,
}


def public(owner):
    return {n for n, _ in inspect.getmembers(owner, inspect.isroutine) if not n.startswith("_")}


def test_every_public_call_is_listed():
    assert public(ff.CV) == {*ON_THE_FRAME, *ON_A_SPLIT}
    assert public(ff) == {*KEYS, *FUNCTIONS}
    assert (public(ff.Report) - {"of", "findings", "recommended"}) == set(ON_A_REPORT)
    assert public(ff.Scores) >= set(ON_SCORES)


def state(*frames):
    files = {path: path.read_bytes() for path in Path().iterdir()}
    numpy_state = np.random.get_state()
    generators = numpy_state[1].tobytes(), numpy_state[2:], random.getstate()
    return [*map(as_dict, frames)], files, list(warnings.filters), generators


@pytest.fixture(scope="module")
def owners(make):
    frame = make(table(60))
    split = frame.cv.holdout().cv.kfold(2)
    scores = split.cv.evaluate(FOREST, "y", features=["price"], grid={"random_state": [0, 1]})
    # Some libraries set a filter as they are first imported.
    str(scores), scores.plot(), split.cv.audit().to_html()
    return {"frame": frame, "split": split, "report": split.cv.check(group="row"), "scores": scores}


@pytest.mark.filterwarnings("ignore::foldframe.FoldframeWarning")
@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in CALLS for name in CALLS[kind]])
def test_bad_input_gets_a_clear_error_and_changes_nothing(
    owners, kind, name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(table(9)).write_csv("data.csv")
    ff.read("data.csv")
    owner, frames = owners.get(kind, ff), (owners["frame"], owners["split"])
    function = getattr(owner.cv if kind in ("frame", "split") else owner, name)
    parameters, refused = inspect.signature(function).parameters, []

    @settings(max_examples=min(60, len(BAD) * len(parameters)) or 1)
    @given(st.sampled_from([*parameters] or ["nothing"]), st.sampled_from(BAD))
    def holds(argument, value):
        arguments = CALLS[kind][name] | {argument: value}
        listed = [
            arguments.pop(n)
            for n, p in parameters.items()
            if n in arguments and p.kind in (p.VAR_POSITIONAL, p.POSITIONAL_ONLY)
        ]
        before = state(*frames)
        try:
            result = function(*listed, **arguments)
            if kind == "key":
                frames[0].cv.kfold(2, **{"stratify" if name == "bins" else "group": result})
        except ff.FoldframeError as error:
            refused.append(str(error))
            assert state(*frames) == before

    if parameters:
        holds()
        assert refused
        assert all(len(message) < 1_000 for message in refused)


def test_a_refusal_after_some_fits_leaves_the_generator_as_it_was(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folds = make({"x": range(12), "y": [0, 1] * 4 + [0] * 4, "fold": np.arange(12) // 4})
    before = state(folds)
    with pytest.raises(ff.FoldframeError, match="undefined"):
        folds.cv.evaluate(FOREST, "y", features=["x"], scoring="roc_auc")
    assert state(folds) == before


def test_reports_on_threads_touch_no_warning_filter(make, monkeypatch):
    lopsided = make({"g": [0] * 50 + list(range(10)), "x": np.arange(60) / 7})
    with quietly():
        split = lopsided.cv.kfold()
        str(split.cv.audit(group="g"))
    entered, enter = [], warnings.catch_warnings.__enter__

    def spy(context):
        entered.append(inspect.stack()[1].frame.f_globals["__name__"])
        return enter(context)

    monkeypatch.setattr(warnings.catch_warnings, "__enter__", spy)
    together = threading.Barrier(4)

    def report(_):
        together.wait()
        return str(split.cv.audit(group="g"))

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(report, range(8)))) == 1
    assert not [module for module in entered if module.startswith("foldframe")]
    with pytest.raises(ff.BalanceWarning):
        lopsided.cv.grouped("g")
