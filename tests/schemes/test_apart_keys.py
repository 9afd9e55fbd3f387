"""`apart=` with group keys, such as the patients that sites share."""

import numpy as np
import polars as pl
import pytest

import foldframe as ff
from tests.support import MAKERS, added, quietly, take, values


def visits(seed=0, n=300):
    rng = np.random.default_rng(seed)
    patient = rng.integers(0, 150, n)
    return {
        "row": np.arange(n),
        "site": np.where(rng.random(n) < 0.9, patient % 5, rng.integers(0, 5, n)),
        "patient": [f"p{each}" if rng.random() < 0.8 else f" P{each}" for each in patient],
        "donor": [f"p{each}" for each in rng.integers(100, 3000, n)],
        "y": rng.choice(["a", "b"], n).tolist(),
    }


def ids(data, row, *names):
    return {data[name][row].strip().lower() for name in names}


KEYS = {
    "one": ("patient", lambda data, row: ids(data, row, "patient")),
    "either": (ff.either("patient", "donor"), lambda d, row: ids(d, row, "patient", "donor")),
    "two": (["patient", "donor"], lambda d, row: {*ids(d, row, "patient"), (d["donor"][row],)}),
}
CALLS = {
    "each site": lambda cv, key: cv.leave_one_out("site", apart=key),
    "folds of sites": lambda cv, key: cv.grouped("site", 2, stratify="y", apart=key),
    "no groups": lambda cv, key: cv.stratified("y", 3, apart=key),
    "hold-out": lambda cv, key: cv.holdout(0.2, group="site", apart=key),
    "latest rows": lambda cv, key: cv.holdout(0.1, time="row", apart=key),
    "monte carlo": lambda cv, key: cv.monte_carlo(2, apart=key),
    "nested": lambda cv, key: cv.nested(2, 2, group="site", apart=key),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("key", KEYS)
def test_just_the_rows_that_share_a_key_with_validation_are_lost(call, key):
    data, (key, ids_of) = visits(), KEYS[key]
    with quietly():
        results = [CALLS[call](make(data).cv, key) for make in MAKERS.values()]
    columns, other = (added(pl.DataFrame(data), result) for result in results)
    assert columns == other
    assert all(result.cv.check(apart=key).ok for result in results)
    for name, sides in columns.items():
        is_held = [side in ("valid", "test") for side in sides]
        held = set().union(*(ids_of(data, row) for row in np.flatnonzero(is_held)))
        for row, side in enumerate(sides):
            if side == "train" or (side is None and not name.startswith("inner")):
                assert held.isdisjoint(ids_of(data, row)) == (side == "train")


def test_without_groups_one_key_loses_no_row_whatever_the_order(make):
    frame = make(visits())
    results = (f.cv.kfold(3, apart="patient") for f in (frame, take(frame, range(299, -1, -1))))
    first, second = (values(result, "split_0") for result in results)
    assert first == second[::-1]
    assert (first.count(None), first.count("valid")) == (0, 100)


def test_the_check_finds_a_leak_and_its_repair_is_the_scheme(make):
    frame = make(visits())
    report = frame.cv.leave_one_out("site").cv.check(group="site", apart="patient")
    assert report.failed == {"apart"}
    assert added(frame, report.repair()) == added(
        frame, frame.cv.leave_one_out("site", apart="patient")
    )
    assert len(report.rows("apart")) == report.findings[2].counts["rows"]
    mended = eval(
        report.findings[2].fixes[-1].code, {"df": frame.cv.leave_one_out("site"), "ff": ff}
    )
    assert mended.cv.check(group="site", apart="patient").ok


def test_audit_does_not_also_suspect_the_key(make):
    report = make(visits()).cv.kfold().cv.audit(apart="patient")
    assert [f.check for f in report.findings if f.subject == "patient" and f.is_fault] == ["apart"]


def test_missing_keys_follow_missing(make):
    frame = make({"site": [0, 0, 1, 1, 2, 2], "patient": ["a", None, None, "b", "c", "a"]})
    with pytest.raises(ff.FoldframeError, match="apart='patient' has 2 missing keys"):
        frame.cv.leave_one_out("site", apart="patient")
    for missing, second, third in [
        ("separate", "valid", "train"),
        ("together", "valid", None),
        ("skip", None, None),
    ]:
        with quietly():
            splits = frame.cv.leave_one_out("site", apart="patient", missing=missing)
        assert values(splits, "split_0") == ["valid", second, third, "train", "train", None]


def test_the_plot_marks_what_crosses(make):
    folds = make(visits()).cv.kfold()
    for apart, legend in [
        ("patient", "on two sides"),
        (ff.near("row", distance=1), "near another"),
    ]:
        assert any(legend in t.get_text() for t in folds.cv.plot(apart=apart).legends[0].texts)


def test_engines_check_it_too(load):
    frame = pl.DataFrame(visits()).cv.leave_one_out("site")
    report = ff.cv(load(frame)).check(apart="patient")
    assert report.findings[1].counts == frame.cv.check(apart="patient").findings[1].counts
    assert ff.cv(report.repair()).check(apart="patient").ok
