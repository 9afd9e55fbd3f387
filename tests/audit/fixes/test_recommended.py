"""`recommended` is the smallest change that mends a split, and is safe to paste."""

import datetime as dt

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import foldframe as ff
from tests.audit.clinic import clinic
from tests.audit.fixes.rules import broken_rules
from tests.support import quietly, values


def follow(report, frame):
    with quietly():
        return eval(report.recommended, {"df": frame, "ff": ff})


def unlabelled(data, rows):
    n = len(data["y"])
    sides = {"set": ["train"] * (n - rows) + ["test"] * rows}
    return data | sides | {"y": [*map(float, data["y"][: n - rows]), *[None] * rows]}


def test_a_sound_split_stays(make):
    frame = make(clinic()).cv.holdout(group="who").cv.grouped("who")
    assert frame.cv.audit(target="y").recommended == "df"


def test_only_the_folds_change_inside_a_sound_hold_out(make):
    frame = make(clinic()).cv.holdout(group="who").cv.kfold(4)
    result = follow(frame.cv.audit(target="y"), frame)
    assert values(result, "set") == values(frame, "set")
    assert len(result.cv.splits()) == 4
    assert result.cv.check(group="who").ok


def test_an_unlabelled_file_stays_and_training_gets_grouped_folds(make):
    frame = make(unlabelled(clinic(100, 10), 400))
    result = follow(frame.cv.audit(target="y"), frame)
    assert values(result, "set") == values(frame, "set")
    assert result.cv.check("fold", group="who").ok


@pytest.mark.parametrize("named", [{}, {"time": "when", "gap": "5h"}])
def test_an_unlabelled_file_that_interleaves_gets_forward_folds(make, named):
    data = clinic(400, 1, times=True)
    frame = make(unlabelled(data, 100))
    report = frame.cv.audit(target="y", **named)
    assert "expanding('when'" in report.recommended
    assert values(follow(report, frame), "set") == values(frame, "set")


def test_a_sound_unlabelled_file_needs_no_change(make):
    days = [dt.date(2024, 1, 1) + dt.timedelta(n) for n in range(400)]
    frame = make(unlabelled(clinic(400, 1) | {"day": days}, 100))
    assert frame.cv.audit(target="y").recommended == "df"


def test_sites_that_share_patients_get_a_remedy(make):
    site = np.arange(400) // 100
    patient = np.arange(400) // 4
    patient[[0, 150]] = 99
    frame = make({"site": site, "patient": patient}).cv.leave_one_out("site")
    fixes = frame.cv.check(group=["site", "patient"]).findings[2].fixes
    with quietly():
        result = eval(fixes[0].code, {"df": frame, "ff": ff})
    assert result.cv.check(group=["site", "patient"]).ok


def test_a_frame_with_no_split_always_gets_one(make):
    for data in (clinic(), clinic(400, 1), clinic(times=True)):
        assert len(follow(make(data).cv.audit(target="y"), make(data)).cv.splits()) > 1


@settings(max_examples=12, derandomize=True, suppress_health_check=list(HealthCheck), deadline=None)
@given(
    visits=st.sampled_from([1, 2, 12]),
    times=st.booleans(),
    rare=st.sampled_from([0.04, 0.5]),
    copies=st.sampled_from([0, 5, 200]),
    split=st.sampled_from(["holdout", "kfold", "both", "sound", "unlabelled"]),
)
@pytest.mark.thorough
def test_it_keeps_its_rules(make, visits, times, rare, copies, split):
    data, rng = clinic(360 // visits, visits, times=times), np.random.default_rng(visits)
    data["y"] = (rng.random(360) < rare) * 1
    rows = rng.permutation(np.r_[np.arange(360), rng.choice(np.flatnonzero(data["y"]), copies)])
    data = {name: np.array(column)[rows].tolist() for name, column in data.items()}
    frame = make(unlabelled(data, 150) if split == "unlabelled" else data)
    with quietly():
        if split in ("holdout", "both", "sound"):
            frame = frame.cv.holdout(group="who" if split == "sound" else None)
        if split in ("kfold", "both"):
            frame = frame.cv.kfold()
    assert broken_rules(frame, frame.cv.audit(target="y"), "y") == []


def test_folds_keep_one_unit_apart_where_they_cannot_keep_both(make):
    rng = np.random.default_rng(0)
    site = np.r_[np.zeros(240, int), np.arange(260) % 65 + 1]
    other = np.r_[np.arange(260) % 65 + 1, np.zeros(240, int)]
    data = {"site": [f"s{n}" for n in site], "clinic": [f"c{n}" for n in other]}
    data |= {"x": rng.normal(size=66)[site], "z": rng.normal(size=66)[other], "w": rng.random(500)}
    data["y"] = rng.normal(size=500)
    data = {name: [*column, column[0]] for name, column in data.items()}
    data["set"] = ["test" if row % 5 == 4 or row == 500 else "train" for row in range(501)]
    data["y"] = [
        y if side == "train" else None for y, side in zip(data["y"], data["set"], strict=True)
    ]
    report = make(data).cv.audit(target="y")
    assert len(report.suspects) == 2
    assert report.recommended.endswith(".repair().cv.kfold(5, group='clinic')")
    assert "also mends 'site'" in " ".join(str(report).split())


@pytest.mark.parametrize("has_leak", [True, False])
def test_the_conclusion_says_that_no_split_mends_a_target_leak(make, has_leak):
    data = clinic()
    data |= {"refund": data["y"] * 30} if has_leak else {}
    conclusion = " ".join(
        str(make(data).cv.holdout().cv.audit(target="y")).split("\n\n")[0].split()
    )
    assert "group='who'" in conclusion
    assert ("That leaves 'refund', which no split can mend." in conclusion) == has_leak
