import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from foldframe.backends import repeated_rows as repeats
from tests.support import as_dict, dataset, finding, from_counts, quietly, values


def sides(train, test):
    return ["train"] * train + ["test"] * test


def test_a_shared_key_fails_and_is_named(make):
    report = make({"id": ["p1", "p2", "p2", "p3"], "set": sides(2, 2)}).cv.check(group="id")
    found = finding(report, "group")
    assert (report.failed, found.counts["keys"], found.counts["rows"]) == ({"group"}, 1, 2)
    assert found.examples == ("'p2' (2 rows, in train and test)",)
    assert values(report.rows("group"), "id") == ["p2", "p2"]


@pytest.mark.parametrize("spelling", ["p17", "P17 ", "P17\u00a0"])
def test_keys_matched_by_spelling_are_shown_as_stored(make, spelling):
    frame = make({"id": ["P17", "a", spelling], "set": sides(2, 1)})
    (example,) = finding(frame.cv.check(group="id"), "group").examples
    assert repr(spelling) in example
    assert "'P17'" in example
    assert frame.cv.check(group=ff.exact("id")).ok


def test_missing_keys_warn_and_do_not_cross(make):
    report = make({"id": ["a", None, None, "b"], "set": sides(2, 2)}).cv.check(group="id")
    assert report.ok
    assert finding(report, "group", "warn").counts == {"rows": 2}


def test_a_list_checks_each_key_and_combined_checks_the_pair(make):
    frame = make({"site": [1, 1, 2, 2], "id": [1, 2, 1, 3], "set": sides(2, 2)})
    report = frame.cv.check(group=["site", "id"])
    assert [(f.subject, f.status) for f in report.findings if f.check == "group"] == [
        ("site", "pass"),
        ("id", "fail"),
    ]
    assert frame.cv.check(group=ff.combined("site", "id")).ok


@pytest.mark.parametrize(
    "column", [{"set": ["train"] * 4}, {"set": ["test"] * 4}, {"fold": [3] * 4}]
)
def test_an_empty_side_fails_and_nothing_else_passes(make, column):
    report = make({"id": range(4), **column}).cv.check(
        group="id", stratify="id", time="id", duplicates=True, drift=True
    )
    assert report.failed == {"structure"}
    assert "pass" not in {found.status for found in report.findings}


def test_a_holdout_filtered_down_to_train_is_skipped_beside_folds(make):
    report = make({"id": range(4), "set": ["train"] * 4, "fold": [0, 1] * 2}).cv.check(group="id")
    assert report.ok
    assert finding(report, "structure", "skipped").assignment == "set"


def test_a_held_out_row_with_a_fold_fails(make):
    frame = make({"id": range(5), "set": sides(3, 2), "fold": [0, 1, 0, 1, None]})
    for folds in (None, "fold"):
        assert values(frame.cv.check(folds, group="id").rows("structure"), "id") == [3]


def test_an_inner_split_that_touches_outer_validation_rows_fails(make):
    data = as_dict(make({"id": range(12)}).cv.nested(3, 2))
    row = data["fold"].index(1)
    data["inner_1"][row] = 0
    report = make(data).cv.check(group="id")
    assert (report.failed, values(report.rows("structure"), "id")) == ({"structure"}, [row])
    data["outer"] = data.pop("fold")
    assert finding(make(data).cv.check(group="id"), "structure", "skipped")
    assert make(data).cv.check(group="id", within="outer").failed == {"structure"}


def test_five_late_training_rows_are_the_offenders(make):
    times = [*range(95), *range(150, 155), *range(100, 200)]
    report = make({"t": times, "set": sides(100, 100)}).cv.check(time="t")
    assert values(report.rows("time"), "t") == [150, 151, 152, 153, 154]
    assert "5 training rows" in finding(report, "time").message


def test_ten_backdated_test_rows_are_blamed_rather_than_the_training_rows(make):
    times = [*range(4000), *range(10), *range(4000, 5000)]
    report = make({"t": times, "set": sides(4000, 1010)}).cv.check(time="t")
    assert as_dict(report.rows("time")) == {"t": list(range(10)), "set": ["test"] * 10}
    assert "10 test rows" in finding(report, "time").message


def test_a_shared_timestamp_fails_and_the_training_row_is_blamed(make):
    report = make({"t": [1, 2, 2, 3], "set": sides(2, 2)}).cv.check(time="t")
    assert as_dict(report.rows("time")) == {"t": [2], "set": ["train"]}


def test_valid_must_precede_test(make):
    frame = make({"t": [1, 2, 9, 3, 4], "set": ["train", "valid", "valid", "test", "test"]})
    assert values(frame.cv.check(time="t").rows("time"), "t") == [9]


def test_gap_and_label_end_move_the_boundary(make):
    day = [dt.date(2024, 1, n) for n in (1, 3, 5)]
    frame = make({"t": [day[0], day[2]], "end": [day[1], day[2]], "set": sides(1, 1)})
    verdicts = [
        frame.cv.check(time="t", gap=gap, label_end=end).ok
        for gap, end in (("3d", None), ("4d", None), ("1d", "end"), ("2d", "end"))
    ]
    assert verdicts == [True, False, True, False]


def test_missing_times_warn(make):
    report = make({"t": [1, None, 3], "set": sides(2, 1)}).cv.check(time="t")
    assert report.ok
    assert finding(report, "time", "warn").counts == {"rows": 1}


def test_a_shuffled_split_is_not_waved_through_as_purged(make):
    report = make({"t": range(200)}).cv.kfold().cv.check(time="t", order="purged")
    assert "separate stretches" in finding(report, "time", "warn").message


def test_a_rare_class_missing_from_validation_fails(make):
    target = [1] * 592 + [0] * 7408 + [1] * 8 + [0] * 1992
    frame = make({"y": target, "set": ["train"] * 8000 + ["valid"] * 2000})
    report = frame.cv.check(stratify="y")
    assert (
        "'1' in valid: 8 rows (0.4%), against 120.0 (6.0%)"
        in finding(report, "balance", "fail").examples[0]
    )
    assert set(values(report.rows("balance"), "y")) == {1}
    assert frame.cv.check(stratify="y", tolerance=0.95).ok


def test_a_lacking_class_fails_whatever_the_tolerance(make):
    frame = make({"y": list("aaaabbbbbbbb"), "set": sides(6, 6)})
    assert frame.cv.check(stratify="y", tolerance=5).failed == {"balance"}


def test_imbalance_that_the_groups_force_is_no_failure(make):
    with quietly():
        frame = make(dataset("survival/cgd", "center", "status"))
        chain = frame.cv.holdout(0.2, group="center", stratify="status").cv.grouped(
            "center", stratify="status"
        )
    report = chain.cv.check(group="center", stratify="status")
    assert report.ok
    assert any("no better" in f.message for f in report.findings if f.status != "fail")
    assert chain.cv.check(stratify="status", tolerance=0.1).failed == {"balance"}


def test_imbalance_that_the_groups_do_not_force_fails(make):
    data = from_counts([[10, 0], [10, 0], [0, 10], [0, 10]])
    report = make({**data, "fold": [0] * 20 + [1] * 20}).cv.check(
        group="g", stratify="y", tolerance=0.1
    )
    assert (
        "allow better: imbalance 0.000, against 1.000" in finding(report, "balance", "fail").message
    )


def test_duplicates_with_nulls_are_found(make):
    data = {"a": [1.5, float("nan"), 0.0, None, 1.5, -0.0], "b": ["x", "w", "z", "w", "y", "z"]}
    frame = make({**data, "set": sides(3, 3)})
    assert values(frame.cv.check(duplicates=True).rows("duplicates"), "b") == ["w", "z", "w", "z"]
    assert values(frame.cv.check(duplicates="a").rows("duplicates"), "b") == ["x", "z", "y", "z"]


def test_rows_that_are_wholly_null_are_no_copies(make):
    rng = np.random.default_rng(0)
    data = {name: [None if n % 5 == 0 else rng.normal() for n in range(200)] for name in "abc"}
    report = make({**data, "set": sides(150, 50)}).cv.audit()
    assert [f.status for f in report.findings if f.check == "duplicates"] == ["pass"]


def test_duplicates_within_one_side_pass_and_lists_are_compared(make):
    frame = make({"a": [[1, 2], [1, 2], [1, 3]], "set": sides(2, 1), "other_set": sides(1, 2)})
    assert frame.cv.check("set", duplicates=True, drift=True).ok
    assert frame.cv.check("other_set", duplicates=True).failed == {"duplicates"}


def test_a_hash_collision_makes_no_finding(make, monkeypatch):
    rng = np.random.default_rng(0)
    data = {
        "few": rng.integers(0, 3, 9000),
        "text": [f"t{n}" for n in range(9000)],
        "x": rng.random(9000),
    }
    data["text"][-1], data["x"][-1], data["few"][-1] = data["text"][0], data["x"][0], data["few"][0]
    data["x"][-2] = data["x"][1]
    frame = make({**data, "set": sides(8000, 1000)})
    assert values(frame.cv.check(duplicates=True).rows("duplicates"), "text") == ["t0", "t0"]
    monkeypatch.setattr(repeats, "comparable", lambda series: series.is_null())
    assert values(frame.cv.check(duplicates=True).rows("duplicates"), "text") == ["t0", "t0"]


def features(rng, n):
    return {
        "normal": rng.normal(size=n),
        "skewed": rng.lognormal(sigma=4, size=n),
        "far": np.where(rng.random(n) < 0.01, -999_999, 40.7 + rng.random(n)),
        "level": rng.choice(list("abcde"), n),
        "id": [f"id{i}" for i in range(n)],
        "flag": rng.random(n) < 0.1,
        "gappy": np.where(rng.random(n) < 0.2, np.nan, rng.random(n)),
        "moment": np.datetime64("2024-01-01", "ms") + rng.integers(0, 10**10, n).astype("m8[ms]"),
        "constant": np.ones(n),
        "endless": np.where(rng.random(n) < 0.1, np.inf, 1),
    }


@pytest.mark.parametrize(("n", "seeds"), [(12, 5), (100, 5), (2_000, 3), (50_000, 1)])
def test_a_random_split_raises_no_drift_alarm(make, n, seeds):
    for seed in range(seeds):
        report = (
            make(features(np.random.default_rng(seed), n))
            .cv.holdout(seed=seed)
            .cv.kfold(3)
            .cv.check(drift=True)
        )
        assert {found.status for found in report.findings if found.check == "drift"} == {"pass"}


def test_drift_warns_largest_first_with_the_right_effect(make):
    from scipy.stats import ks_2samp

    data = features(np.random.default_rng(0), 4000)
    data["normal"][3000:] += 0.5
    data["skewed"][3000:] *= 500
    data["level"][3000:3400] = "a"
    data["gappy"][3000:] = np.nan
    report = make({**data, "set": sides(3000, 1000)}).cv.check(drift=True)
    effects = {f.subject: f.effect for f in report.findings if f.status in ("warn", "note")}
    assert report.ok
    assert list(effects) == ["skewed", "level", "normal", "gappy"]
    for name in ("skewed", "normal"):
        assert effects[name] == pytest.approx(
            ks_2samp(data[name][:3000], data[name][3000:])[0], abs=0.015
        )


def test_a_mixed_chain_is_shown_how_to_ask(make):
    chain = (
        make({"t": range(60), "g": [n % 6 for n in range(60)]})
        .cv.holdout(time="t")
        .cv.grouped("g", 3)
    )
    with pytest.raises(ff.LeakageError) as caught:
        chain.cv.verify(time="t", group="g")
    assert ".cv.verify('set', time='t').cv.verify('fold', group='g')" in str(caught.value)
    assert caught.value.report.failed == {"time", "group"}
    assert chain.cv.verify("set", time="t").cv.verify("fold", group="g") is chain


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to check"),
        ({"group": "x", "gap": 1}, "without time="),
        ({"time": "x", "embargo": 1}, "order='purged'"),
        ({"time": "x", "gap": 1, "order": "purged"}, "embargo="),
        ({"time": "x", "order": "backward"}, "order="),
        ({"group": "x", "tolerance": 0.5}, "without stratify="),
        ({"stratify": "x", "tolerance": -1}, "tolerance=-1"),
        ({"duplicates": ["nope"]}, "not the name of a column"),
        ({"group": "x", "roles": {1: "tset"}}, "Use 'train'"),
    ],
)
def test_bad_arguments_name_the_cause(make, arguments, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"x": range(10)}).cv.kfold().cv.check(**arguments)


@pytest.mark.parametrize("read", [pl.read_csv, pd.read_csv])
def test_an_index_saved_to_csv_does_not_hide_duplicates(read, tmp_path):
    pd.DataFrame({"x": [1, 2, 1], "set": ["train", "train", "test"]}).to_csv(tmp_path / "x.csv")
    assert read(tmp_path / "x.csv").cv.check(duplicates=True).failed == {"duplicates"}


def test_a_row_whose_label_end_is_missing_still_has_its_own_time(make):
    frame = make({"t": [1, 9, 5], "end": [2, None, 6], "set": sides(2, 1)})
    assert values(frame.cv.check(time="t", label_end="end").rows("time"), "t") == [9]


@pytest.mark.parametrize(("shift", "status"), [(0.04, "pass"), (0.06, "warn")])
def test_drift_warns_from_a_twentieth_up(make, shift, status):
    x = np.linspace(0, 1, 50_000)
    frame = make({"x": np.r_[x, x + shift], "set": sides(50_000, 50_000)})
    assert finding(frame.cv.check(drift="x"), "drift").status == status


@pytest.mark.parametrize(("misplaced", "status"), [(3, "warn"), (6, "fail")])
def test_grouped_folds_fail_only_where_the_search_is_a_tenth_better(make, misplaced, status):
    # The two large groups leave the folds 80 positives apart; the third adds to it or not.
    data = from_counts([[200, 180], [200, 100], [0, misplaced]])
    folds = [int(group == 1) for group in data["g"]]
    report = make({**data, "fold": folds}).cv.check(group="g", stratify="y", tolerance=0.05)
    assert finding(report, "balance").status == status
