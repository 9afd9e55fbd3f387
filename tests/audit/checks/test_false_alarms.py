"""Sound splits pass, and what a report advises works."""

import datetime as dt
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

import foldframe as ff
from tests.schemes.test_properties import generated
from tests.support import dataset, finding, pairs, quietly, values, where


def test_a_plain_random_split_gets_only_a_note_that_it_is_not_stratified(make):
    frame = make({"y": [0, 0, 0, 0, 1] * 200})
    reports = [frame.cv.kfold(seed=seed).cv.check(stratify="y") for seed in range(40)]
    assert all(reports)
    noted = next(r for r in reports if finding(r, "balance").status == "note")
    assert "not stratified" in finding(noted, "balance").message
    assert "groups that were not named" in finding(noted, "balance").remedy
    noted.raise_if_failed(strict=True)


def test_a_side_that_lacks_a_class_by_chance_still_warns(make):
    frame = make({"y": [1] * 12 + [0] * 88, "set": ["train"] * 80 + ["test"] * 20})
    with pytest.raises(ff.LeakageError, match="Passed, with warnings"):
        frame.cv.verify(stratify="y", strict=True)


@pytest.mark.parametrize(
    ("source", "is_grouped"),
    [
        (("COUNT/medpar", "provnum", "type"), False),
        (("COUNT/medpar", "provnum", "died"), True),
        (("ggplot2/mpg", "model", "drv"), True),
        (("ggplot2/mpg", "model", "manufacturer"), False),
    ],
)
@pytest.mark.sweep
def test_honest_random_splits_fail_at_most_once_in_two_hundred(make, source, is_grouped):
    groups, target = dataset(*source).values()
    units = np.unique(groups, return_inverse=True)[1] if is_grouped else np.arange(len(target))
    failures = 0
    for seed in range(200):
        folds = np.random.default_rng(seed).permutation(units.max() + 1)[units] % 5
        split = {"fold": folds} if seed % 2 else {"set": np.where(folds, "train", "test")}
        frame = make({"g": groups, "y": target, **split})
        failures += not frame.cv.check(stratify="y", group="g" if is_grouped else None).ok
    assert failures <= 1


def test_groups_sorted_by_class_are_beyond_chance(make):
    frame = make(
        {"g": np.arange(400) // 4, "y": np.arange(400) >= 300, "fold": np.arange(400) // 200}
    )
    assert frame.cv.check(group="g", stratify="y").failed == {"balance"}


@pytest.mark.parametrize(("positives", "status"), [(30, "note"), (34, "fail")])
def test_the_line_between_chance_and_fault_is_one_in_a_thousand(make, positives, status):
    # By the hypergeometric law, twice the tails are 0.016 and 0.0007.
    target = (
        [1] * (200 - positives)
        + [0] * (700 + positives)
        + [1] * positives
        + [0] * (100 - positives)
    )
    frame = make({"y": target, "set": ["train"] * 900 + ["test"] * 100})
    assert finding(frame.cv.check(stratify="y"), "balance").status == status


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"], [0.5, 1.25]])
def test_a_side_without_labels_is_skipped_and_never_sent_to_train(make, labels):
    train = make({"g": list(range(20)), "y": labels * 10})
    both = ff.stack(train=train, test=make({"g": list(range(18, 30))}))
    report = both.cv.check(group="g", stratify="y")
    assert [f.status for f in report.findings if f.check == "balance"] == ["skipped"]
    assert report.failed == {"group"}
    assert "repair()" in finding(report, "group").remedy
    assert "holdout" not in finding(both.cv.check(group="g"), "group").remedy
    three = ff.stack(train=train, valid=train, test=make({"g": [99, 98]}))
    assert finding(three.cv.check(stratify="y"), "balance", "pass")


def test_zeros_and_ones_ask_for_roles_as_booleans_do(make):
    frame = make({"id": [1, 2, 3], "is_train": [1, 1, 0]})
    with pytest.raises(ff.FoldframeError, match=r"roles=\{False: 'test', True: 'train'\}"):
        frame.cv.check("is_train", group="id")


def test_valid_and_test_alone_are_compared(make):
    x = np.linspace(0, 1, 200)
    report = ff.stack(
        valid=make({"x": x, "z": x}), test=make({"x": x + 0.5, "z": x + 0.5})
    ).cv.check(duplicates=True, drift=True, time="x")
    assert report.failed == {"time"}
    assert (finding(report, "drift").subject, finding(report, "drift").status) == ("z", "note")


def test_a_match_in_letter_case_alone_names_exact(make):
    frame = make({"smiles": ["c1ccccc1", "C1CCCCC1"], "set": ["train", "test"]})
    for check in ("group", "duplicates"):
        assert "ff.exact('smiles')" in finding(frame.cv.check(**{check: "smiles"}), check).message
        assert frame.cv.check(**{check: ff.exact("smiles")}).ok


def test_coarse_columns_beside_an_id_do_not_fail_by_chance(make):
    rng = np.random.default_rng(0)
    data = {"id": range(400), "age": rng.integers(20, 80, 400), "sex": rng.integers(0, 2, 400)}
    report = make(data).cv.holdout().cv.check(duplicates=True)
    assert "cannot be told apart" in finding(report, "duplicates", "note").message
    molecules = {"smiles": [f"C{n}O" for n in range(400)], "active": data["sex"]}
    assert finding(make(molecules).cv.holdout().cv.check(duplicates=True), "duplicates", "pass")


@pytest.mark.thorough
def test_a_report_stays_short(make):
    labels = {f"y{n}": np.arange(200) >= 150 + n % 20 for n in range(300)}
    frame = make(labels | {"set": ["train"] * 160 + ["test"] * 40})
    holdouts = {f"s{n}": np.roll(["train", "test"] * 20, n) for n in range(60)}
    for report in (
        frame.cv.check(stratify=list(labels), drift=True),
        make(holdouts | {"g": np.arange(40) // 2}).cv.check(group="g"),
    ):
        assert not report.ok
        assert len(str(report).splitlines()) < 75
        assert len(str(report)) < 6_000
        assert len(report.to_html()) < 16_000


def test_a_purged_split_checked_in_forward_order_is_offered_its_own(make):
    df = make({"t": range(60)}).cv.purged("t", 3, embargo=2)
    first = finding(df.cv.check(time="t"), "time").remedy.splitlines()[0]
    assert first.endswith("df.cv.verify(time='t', order='purged')")


def test_inner_columns_belong_to_the_split_that_they_fit(make):
    frame = make({"x": range(60)}).cv.monte_carlo(2).cv.kfold(3, prefix="b")
    assert frame.cv.kfold(2, prefix="b", within="split").cv.check(group="x").ok


DAYS = [dt.datetime(2024, 3, 1, 15, 30) + dt.timedelta(n) for n in (3, 28, 0, 40)]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y/%m/%d",
        "%-d %b %Y",
        "%d.%m.%Y",
        "%m/%d/%Y %I:%M %p",
        "%B %d, %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%d-%b-%y",
        "%d/%m/%Y %H:%M +0100",
    ],
)
def test_time_text_with_one_reading_is_read(make, spelling):
    frame = make({"t": [day.strftime(spelling) for day in DAYS] + ["NA"]})
    sets = frame.cv.holdout(ff.steps(2), time="t", missing="skip")
    assert values(sets, "set") == ["train", "test", "train", "test", None]
    assert [sets.cv.check(time="t", gap=gap).ok for gap in ("24d", "25d")] == [True, False]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["01/02/2024", "03/04/2024"], "day first or month first.*%d/%m/%Y.*%m/%d/%Y"),
        (["13/02/2024", "02/13/2024"], "no one order"),
        (["29/03/24", "28/03/24"], "day first or year first"),
        (["5 Jan", "6 Jan"], "not a date, such as '5 Jan'"),
        (["2024/01/05", "soon"], "not a date, such as 'soon'"),
        (["2024/01/05", "2024/31/01"], "not a date, such as '2024/31/01'"),
    ],
)
def test_other_time_text_is_refused_with_its_readings(make, texts, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"t": texts, "set": ["train", "test"]}).cv.check(time="t")


def test_serial_numbers_beside_dates_are_an_error_that_names_both(make):
    both = ff.stack(train=make({"t": [45292]}), test=make({"t": [dt.date(2024, 1, 5)]}))
    with pytest.raises(ff.FoldframeError, match=r"'45292'.*'2024-01-05'.*serial"):
        both.cv.check(time="t")


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda cv: cv.monte_carlo(n_splits=3), "here is n="),
        (lambda cv: cv.monte_carlo(test_size=0.3), "here is valid="),
        (lambda cv: cv.kfold(n_splits=3), "here is k="),
        (lambda cv: cv.grouped("x", stratfy="x"), "grouped does not.*mean 'stratify'"),
        (lambda cv: cv.rolling("x", max_train_size=3), "here is history="),
        (lambda cv: cv.verify(groups="x"), "verify does not.*here is group="),
        (lambda cv: cv.evaluate(Ridge(), "x", featurs=["x"]), "mean 'features'"),
        (lambda cv: cv.splits(fold="fold"), "mean 'folds'"),
    ],
)
def test_a_wrong_keyword_is_answered_from_the_calls_own_signature(make, call, hint):
    with pytest.raises(ff.FoldframeError, match=hint):
        call(make({"x": range(10)}).cv)


def test_splits_and_frames_can_be_sliced(make):
    folds = make({"x": range(10)}).cv.kfold()
    some = folds.cv.splits()[1:3]
    assert (some.names, some.get_n_splits()) == (["fold=1", "fold=2"], 2)
    assert [(a.tolist(), b.tolist()) for a, b in some.split(folds)] == pairs(folds)[1:3]
    assert [values(valid, "x") for _, valid in folds.cv.frames()[:2]] == [
        where(folds, "fold", n) for n in (0, 1)
    ]


SPLITS = {
    "holdout": lambda cv: cv.holdout(),
    "three sides": lambda cv: cv.holdout(0.2, valid=0.2, prefix="a"),
    "holdout and folds": lambda cv: cv.holdout().cv.kfold(3),
    "repeats": lambda cv: cv.kfold(3, repeats=2),
    "nested": lambda cv: cv.nested(2, 2, prefix="a"),
    "leave_one_out": lambda cv: cv.leave_one_out(),
    "monte_carlo": lambda cv: cv.monte_carlo(2),
    "bootstrap": lambda cv: cv.bootstrap(2),
    "purged": lambda cv: cv.purged("t", 3),
    "by time": lambda cv: cv.holdout(time="t"),
    "dealt though held out": lambda cv: cv.holdout().cv.kfold(3, within=None),
}
GROUPS = st.sampled_from(["g", "twin", "gappy", ["twin", "gappy"], ff.combined("site", "g")])
TIMES = st.sampled_from(
    [
        {},
        {},
        {"time": "t"},
        {"time": "t", "gap": dt.timedelta(2), "label_end": "end"},
        {"time": "t", "by": "site"},
        {"time": "t", "order": "purged", "label_end": "end", "embargo": "1d"},
    ]
)
PROSE = "No split|not named|could not be compared|Give every|Check the|another name"
OTHERS = {"group": GROUPS, "stratify": st.just("y"), "duplicates": st.just(["item", "t"])}


@pytest.mark.parametrize("split", SPLITS)
def test_every_remedy_runs_and_passes_what_was_asked_for(make, split):
    tried = []

    @settings(max_examples=6)
    @given(st.integers(0, 2**32), st.fixed_dictionaries({}, optional=OTHERS), TIMES)
    def holds(seed, others, times):
        data = generated(seed)
        data["gappy"] = [None if row % 9 == 0 else key for row, key in enumerate(data["twin"])]
        del data["old_set"]
        checks = others | times or {"group": "g"}
        checks |= {"tolerance": 0.2} if "stratify" in checks and seed % 2 else {}
        with quietly():
            df = SPLITS[split](make(data).cv)
            failed = [f for f in df.cv.check(**checks).findings if f.status == "fail"]
            assert all(f.remedy for f in failed)
            for line in {line for f in failed for line in f.remedy.splitlines()}:
                if call := re.search(r"df\.cv\..*", line):
                    mended = eval(call[0], {"df": df, "ff": ff})
                    # Lines that start with "If" ask another question, and raise unless it passes.
                    assert line.startswith("If") or mended.cv.check(**checks).ok, line
                    tried.append(line)
                else:
                    assert re.search(PROSE, line)

    holds()
    assert len(tried) >= 4


def test_groups_that_span_all_times_are_told_that_no_split_can(make):
    panel = make({"g": [0, 1, 2] * 20, "t": np.arange(60) // 3}).cv.holdout()
    assert "No split" in finding(panel.cv.check(group="g", time="t"), "group").remedy


def test_the_remedy_for_leaving_one_row_out_leaves_one_group_out(make):
    df = make({"g": [0, 1, 2] * 20}).cv.leave_one_out()
    assert (
        "df.cv.leave_one_out(group='g', overwrite=True)"
        in finding(df.cv.check(group="g"), "group").remedy
    )


@pytest.mark.parametrize(
    ("labels", "told"),
    [
        ([False] * 30 + [True] * 10, {"folds": "mine", "roles": {True: "test", False: "train"}}),
        (["A", "B", "C", "D"] * 10, {"folds": "mine"}),
        (["TRAIN"] * 30 + ["Eval"] * 10, {}),
    ],
)
def test_a_remedy_replaces_a_column_of_any_name(make, labels, told):
    df = make({"g": np.arange(40) % 15, "mine": labels})
    call = finding(df.cv.check(group="g", **told), "group").remedy.partition("again: ")[2]
    mended = eval(call, {"df": df})
    assert "mine" not in mended.columns
    assert mended.cv.check(group="g").ok
