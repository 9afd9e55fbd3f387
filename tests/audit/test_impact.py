"""What a leak adds to a score, against scikit-learn's own cross-validation."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GroupKFold, KFold, cross_val_score

import foldframe as ff


def patients(effect, people=100, visits=6):
    rng, who = np.random.default_rng(0), np.arange(people).repeat(visits)
    x = rng.normal(size=len(who))
    traits = {name: rng.normal(size=people)[who] for name in ("height", "weight")}
    y = x + effect * rng.normal(size=people)[who] + rng.normal(0, 0.5, len(who))
    return {"patient": [f"P{n:03}" for n in who], "x": x, **traits, "y": y}


@pytest.mark.parametrize("effect", [0, 1.5])
def test_the_interval_holds_a_forests_gap(make, effect):
    data = patients(effect)
    (suspect,) = make(data).cv.kfold().cv.audit(target="y").suspects
    x, forest = (
        np.column_stack([data[n] for n in ("x", "height", "weight")]),
        RandomForestRegressor(30, random_state=0),
    )
    leaky, honest = (
        cross_val_score(forest, x, data["y"], groups=groups, cv=cv).mean()
        for cv, groups in (
            (KFold(shuffle=True, random_state=0), None),
            (GroupKFold(), data["patient"]),
        )
    )
    impact = suspect.impact
    assert impact.low <= leaky - honest <= impact.high
    assert (impact.low > 0) == bool(effect)
    assert str(impact) in suspect.message


def test_it_follows_how_much_of_the_side_the_leak_touches(make):
    gaps = []
    for crossing in (10, 20):
        sides = ["test" if row < 120 else "train" for row in range(600)]
        for person in range(crossing):
            sides[6 * person] = "train"
        frame = make(patients(1.5) | {"set": sides})
        gaps.append(frame.cv.audit(target="y", group="patient").findings[0].impact.gap)
    assert gaps[0] / gaps[1] == pytest.approx(50 / 110, abs=0.01)


def test_classes_get_brier_skill_and_the_report_opens_with_it(make):
    data = patients(2)
    report = make(data | {"y": data["y"] > 0}).cv.holdout().cv.audit(target="y")
    impact = report.suspects[0].impact
    assert (impact.metric, impact.low > 0.05) == ("Brier skill", True)
    opening = " ".join(str(report).split("\n\n")[0].split())
    assert str(impact) in opening
    assert report.recommended in opening
    assert ff.Report.from_json(report.to_json()).suspects[0].impact == impact


def test_suspects_come_in_order_of_impact(make):
    data, rng = patients(1.5), np.random.default_rng(1)
    device = rng.integers(0, 150, 600)
    data |= {"device": [f"D{n:03}" for n in device], "gain": rng.normal(size=150)[device]}
    data |= {f"offset{n}": rng.normal(size=150)[device] for n in range(3)}
    report = make(data).cv.holdout().cv.audit(target="y")
    assert [f.subject for f in report.suspects] == ["patient", "device"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"x": None, "height": None, "weight": None}, "no other column"),
        ({"y": [1.5] * 600}, "does not vary"),
        ({"y": [row * 0.5 if row % 60 == 0 else None for row in range(600)]}, "rows have a target"),
        ({"patient": ["P1"] * 600}, "fewer than 3 units"),
    ],
)
def test_it_says_what_it_could_not_measure(make, change, reason):
    data = {name: own for name, own in (patients(1) | change).items() if own is not None}
    report = make(data).cv.holdout().cv.audit(target="y", group="patient")
    (leak,) = [f for f in report.findings if (f.check, f.status) == ("group", "fail")]
    assert leak.impact is None
    assert reason in leak.message
    assert str(report).startswith("Failed: group")


def test_a_very_wide_table_says_what_was_not_searched(make, monkeypatch):
    for module in ("request", "running", "checks.drift.check"):
        monkeypatch.setattr(f"foldframe.audit.{module}.MOST_SEARCHED_COLUMNS", 3)
    report = make(patients(1.5)).cv.holdout().cv.audit(target="y")
    assert "Only the first 3 columns" in str(report)
    assert report.suspects[0].subject == "patient"


def test_it_leaves_the_global_generator_alone(make):
    before = np.random.get_state()[1].copy()
    make(patients(1)).cv.holdout().cv.audit(target="y")
    assert (np.random.get_state()[1] == before).all()


@pytest.mark.parametrize("effect", [0, 1.5])
def test_a_gap_is_sure_among_few_units_of_which_one_lies_far_out(make, effect):
    data = patients(0, people=6, visits=100)
    data["y"] = data["y"] + effect * np.repeat([0, 0.2, -0.2, 0.1, -0.1, 3], 100)
    impact = make(data).cv.kfold().cv.audit(target="y", group="patient").findings[0].impact
    assert (impact.low > 0) == (effect > 0)


def test_columns_that_give_the_target_away_do_not_bury_a_unit(make):
    data = patients(1.5)
    data |= {f"copy{n}": data["y"] * (n + 2) for n in range(4)}
    checks = [finding.check for finding in make(data).cv.kfold().cv.audit(target="y").suspects]
    assert checks == ["target_leak", "suspect_group", *["target_leak"] * 3]
