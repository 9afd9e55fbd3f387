"""What `audit` finds with nothing named, and what it leaves alone."""

import numpy as np
import polars as pl
import pytest

import foldframe as ff
from foldframe.audit.profile import sample
from tests.audit.clinic import clinic, crossing_keys, without
from tests.support import as_dict, dataset, finding, take, through_csv, values


def subjects(report, check=None):
    return [each.subject for each in report.suspects if check in (None, each.check)]


def follow(text, frame):
    return eval(text[text.index("df.") :], {"df": frame, "ff": ff})


def test_an_unnamed_id_is_found_counted_and_confirmed(make):
    frame = make(clinic()).cv.holdout()
    report, crossing = frame.cv.audit(target="y"), crossing_keys(frame, "who")
    (suspect,) = report.suspects
    rows = list(zip(values(frame, "who"), values(frame, "set"), strict=True))
    assert (suspect.check, suspect.subject) == ("suspect_group", "who")
    assert suspect.counts["keys"] == len(crossing)
    assert suspect.counts["contaminated_test_rows"] == sum(
        who in crossing and side == "test" for who, side in rows
    )
    assert "'height'" in suspect.message
    assert "'pulse'" not in suspect.message
    assert set(values(report.rows("suspect_group"), "who")) == crossing
    assert follow(suspect.remedy, frame).failed == {"group"}
    assert report.ok
    assert str(report).startswith("Suspect: 'who'")
    with pytest.raises(ff.LeakageError):
        report.raise_if_failed(strict=True)


def test_an_example_gives_the_rows_that_it_is_in(make):
    frame = make(clinic()).cv.holdout()
    (suspect,) = frame.cv.audit().suspects
    for example, rows in zip(suspect.examples, suspect.example_rows, strict=True):
        assert {repr(values(frame, "who")[row]) for row in rows} == {example.split()[0]}


@pytest.mark.parametrize(
    "spell",
    [
        lambda who, row: int(who[1:]),
        lambda who, row: float(who[1:]) * 7919,
        lambda who, row: f" {who.lower()}" if row % 2 else who,
        lambda who, row: None if who < "P0008" else who,
    ],
)
def test_the_id_is_found_however_it_is_saved(make, spell):
    data = clinic()
    data["who"] = [spell(who, row) for row, who in enumerate(data["who"])]
    assert subjects(through_csv(make(data).cv.holdout()).cv.audit()) == ["who"]


@pytest.mark.parametrize("seed", range(5))
def test_a_name_is_no_evidence(make, seed):
    data = clinic(seed=seed)
    data["patient_id"] = np.random.default_rng(seed).permutation(data.pop("who")).tolist()
    report = make(data).cv.kfold().cv.audit(target="y")
    assert (report.suspects, report.ok) == ((), True)
    assert str(report).startswith("Passed")


def test_a_measurement_that_goes_with_another_is_no_id(make):
    rng = np.random.default_rng(0)
    data = without(clinic(400), "who") | {"age": rng.integers(20, 80, 2000)}
    data["pay"] = data["age"] + rng.normal(0, 3, 2000)
    assert make(data).cv.holdout().cv.audit().suspects == ()


def test_the_target_alone_can_give_an_id_away(make):
    data = without(clinic(), "height")
    data["y"] = [int(who[1:]) * 7 % 11 % 2 for who in data["who"]]
    (suspect,) = make(data).cv.kfold().cv.audit(target="y").suspects
    assert (suspect.check, suspect.subject) == ("suspect_group", "who")
    assert "have the same 'y'" in suspect.message


def test_an_id_that_is_kept_apart_or_named_is_no_suspect(make):
    report = make(clinic()).cv.grouped("who").cv.audit()
    assert not report.suspects
    assert "already kept apart" in finding(report, "suspect_group", "pass").message
    report = make(clinic()).cv.kfold().cv.audit(group="who")
    assert (report.failed, report.suspects) == ({"group"}, ())


def test_one_key_under_two_names_is_one_finding(make):
    data = clinic()
    data["chart"] = [int(who[1:]) * 37 % 83 for who in data["who"]]
    (suspect,) = make(data).cv.holdout().cv.audit().suspects
    assert "'who'" in suspect.message
    assert "'chart'" in suspect.message


def test_an_id_inside_a_path(make):
    frame = make(clinic(paths=True)).cv.holdout()
    hidden = make(without(as_dict(frame), "who"))
    report = hidden.cv.audit()
    (suspect,) = report.suspects
    assert (suspect.subject, suspect.counts["keys"]) == ("file", len(crossing_keys(frame, "who")))
    assert follow(suspect.remedy, hidden).failed == {"group"}
    mended = as_dict(follow(report.recommended, hidden)) | {"who": values(frame, "who")}
    assert not crossing_keys(make(mended), "who")


@pytest.mark.parametrize(
    ("names", "spell", "expected"),
    [
        (("home", "away"), "team {}".format, ["home+away"]),
        (("qid1", "qid2"), int, ["qid1+qid2"]),
        (("user_id", "item_id"), int, []),
    ],
)
def test_two_columns_with_one_kind_of_id(make, names, spell, expected):
    ids = np.random.default_rng(0).integers(0, 600, (2, 400))
    data = {name: [spell(n) for n in row] for name, row in zip(names, ids, strict=True)}
    report = make(data | {"set": ["train"] * 300 + ["test"] * 100}).cv.audit()
    assert subjects(report) == expected
    crossing = set(ids[:, :300].ravel()) & set(ids[:, 300:].ravel())
    assert [each.counts["keys"] for each in report.suspects] == [len(crossing)] * len(expected)


def test_a_time_is_suspect_only_where_the_sides_interleave(make):
    frame = make(without(clinic(times=True), "who"))
    for shuffled in (frame.cv.holdout(), through_csv(frame.cv.kfold())):
        (suspect,) = shuffled.cv.audit().suspects
        assert (suspect.check, suspect.subject) == ("suspect_time", "when")
        assert follow(suspect.remedy, shuffled).failed == {"time"}
    for sound in (frame.cv.holdout(time="when"), frame.cv.purged("when")):
        assert finding(sound.cv.audit(), "suspect_time").status == "pass"


@pytest.mark.parametrize(
    "spell", [lambda n: f"{n % 12 + 1}/{n % 11 + 1}/2024", lambda n: 45_000 + n]
)
def test_a_date_that_is_unclear_or_a_serial_number_is_still_suspect(make, spell):
    frame = make(without(clinic(), "who") | {"date": [spell(n) for n in range(400)]})
    report = frame.cv.holdout().cv.audit()
    assert subjects(report) == ["date"]
    assert "Suspect" in report.to_html()


@pytest.mark.parametrize("unit", ["{}", "${}", "{} cm"])
def test_a_measurement_with_units_or_a_stray_word_is_still_evidence(make, unit):
    data = clinic()
    data["height"] = ["#DIV/0!", *(unit.format(height) for height in data["height"][1:].round(2))]
    assert subjects(make(data).cv.holdout().cv.audit()) == ["who"]


def test_columns_that_give_the_target_away(make):
    data, rng = without(clinic(), "who"), np.random.default_rng(1)
    data["score"] = data["y"] + rng.normal(0, 0.1, 400)
    data["note"] = ["died" if y else "home" for y in data["y"]]
    data["paid"] = [rng.random() if y else None for y in data["y"]]
    data["helpful"] = data["y"] + rng.normal(0, 0.5, 400)
    report = make(data).cv.holdout().cv.audit(target="y")
    assert sorted(subjects(report, "target_leak")) == ["note", "paid", "score"]
    assert "is missing" in next(f.message for f in report.suspects if f.subject == "paid")


def test_a_column_that_only_one_class_has(make):
    data = without(clinic(), "who") | {"y": [row * 7 % 4 for row in range(400)]}
    data["cause"] = ["heart" if y == 2 else None for y in data["y"]]
    (suspect,) = make(data).cv.holdout().cv.audit(target="y").suspects
    assert (suspect.subject, "one class" in suspect.message) == ("cause", True)


def test_row_order_that_gives_the_target_away(make):
    frame = make(without(clinic(), "who"))
    ordered = take(frame, np.argsort(values(frame, "y"), kind="stable"))
    assert (
        finding(ordered.cv.kfold().cv.audit(target="y"), "target_leak", "note").subject
        == "row order"
    )


def test_copies_whose_labels_conflict_are_copies(make):
    data = without(clinic(), "who")
    data = {name: [*column, *column[:3]] for name, column in data.items()}
    data["y"][-3:] = [1 - y for y in data["y"][:3]]
    report = make(data | {"set": ["train"] * 300 + ["test"] * 103}).cv.audit(target="y")
    assert finding(report, "duplicates", "fail").counts["contaminated_test_rows"] == 3
    assert report.repair().cv.audit(target="y").ok
    assert values(report.repair(), "set")[:4] == [None, None, None, "train"]


def test_a_few_copied_sentences_fail_though_more_repeat_in_training(make):
    texts = [f"where is my card number {n % 1980}" for n in range(2000)]
    data = {"text": texts + texts[50:52] + [f"how do I top up {n}" for n in range(498)]}
    report = make(data | {"set": ["train"] * 2000 + ["test"] * 500}).cv.audit()
    assert finding(report, "duplicates", "fail").counts["contaminated_test_rows"] == 2


@pytest.mark.parametrize(
    "columns",
    [
        "carData/TitanicSurvival sex passengerClass survived",
        "HistData/Galton parent child",
        "nlme/MathAchieve School Minority Sex SES MEANSES MathAch",
    ],
)
def test_rows_that_agree_by_chance_do_not_fail(make, columns):
    *_, target = names = columns.split()
    report = make(dataset(*names)).cv.holdout().cv.audit(target=target)
    assert report.ok
    assert report.recommended


def test_relabelled_copies_fail_though_the_split_is_random(make):
    data = without(clinic(), "who")
    data = {name: [*column, *column[:100]] for name, column in data.items()}
    data["y"][400:] = [1 - y for y in data["y"][:100]]
    counts = finding(make(data).cv.holdout().cv.audit(target="y"), "duplicates", "fail").counts
    assert counts["conflicting_rows"] == counts["rows"]


def test_a_level_that_never_trains(make):
    data = clinic() | {"set": ["train"] * 300 + ["test"] * 100}
    data["ward"][-1] = "annex"
    unseen = finding(make(data).cv.audit(), "unseen", "note")
    assert (unseen.subject, "'annex'" in unseen.message) == ("ward", True)


@pytest.mark.parametrize(("step", "warns"), [(1, True), (10, False)])
def test_a_rare_number_is_an_unseen_class_only_among_codes(make, step, warns):
    y = [row % 30 * step for row in range(399)] + [30 * step]
    frame = make({"y": y, "x": np.arange(400.0), "set": ["train"] * 300 + ["test"] * 100})
    found = [f for f in frame.cv.audit(target="y").findings if f.check == "unseen"]
    assert any(f.status == "warn" for f in found) == warns


def test_a_recommendation_never_leaves_out_most_rows(make):
    data = clinic(200, 2, times=True)
    data["when"] = [when if row % 10 < 3 else None for row, when in enumerate(data["when"])]
    frame = make(data).cv.holdout()
    report = frame.cv.audit(target="y")
    assert "when" in subjects(report)
    assert values(follow(report.recommended, frame), "set").count("train") >= 320 / 2


def test_a_large_side_without_labels_still_gets_a_recommendation(make):
    data = clinic(200, 2) | {"set": ["train"] * 140 + ["test"] * 260}
    frame = make(data | {"y": [*data["y"][:140].tolist(), *[None] * 260]})
    assert values(follow(frame.cv.audit(target="y").recommended, frame), "set")[-1] == "test"


def test_balance_only_warns_and_drift_has_a_direction(make):
    data = without(clinic(), "who") | {"id": range(400), "set": ["train"] * 300 + ["test"] * 100}
    data["y"][310:] = 1
    data["pulse"][300:] -= 20
    report = make(data).cv.audit(target="y")
    drifted = {f.subject: f.message for f in report.findings if f.check == "drift"}
    assert (report.ok, finding(report, "balance").status) == (True, "warn")
    assert "lower in test" in drifted["pulse"]
    assert "id" not in drifted


@pytest.mark.parametrize("split", [lambda f: f, lambda f: f.cv.holdout().cv.kfold()])
@pytest.mark.parametrize("times", [False, True])
def test_the_recommended_chain_leaves_no_suspect(make, split, times):
    frame = split(make(clinic(200, 2, times=times)))
    report = frame.cv.audit(target="y")
    assert set(subjects(report)) == {"who", *["when"] * times}
    result = follow(report.recommended, frame)
    assert not crossing_keys(result, "who")
    assert result.cv.check(group="who", time="when" if times else None).ok
    assert not result.cv.audit(target="y").suspects
    assert result.cv.check(group="who").recommended is None


def test_a_test_side_without_labels_is_kept_by_the_recommendation(make):
    data = clinic(200, 2) | {"set": ["train"] * 300 + ["test"] * 100}
    frame = make(data | {"y": [*data["y"][:300].tolist(), *[None] * 100]})
    result = follow(frame.cv.audit(target="y").recommended, frame)
    assert values(result, "set")[300:] == ["test"] * 100
    assert not crossing_keys(result, "who")


def test_a_sample_keeps_small_groups_whole_and_counts_exactly(make, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 600)
    frame = make(clinic(10_000, 2)).cv.holdout()
    (suspect,) = frame.cv.audit().suspects
    assert (suspect.subject, suspect.counts["keys"]) == ("who", len(crossing_keys(frame, "who")))
    assert "seeded sample" in suspect.message
    assert frame.cv.audit().suspects == (suspect,)


@pytest.mark.parametrize(
    "odd",
    [[None] * 400, [[1, 2]] * 400, [{"a": n} for n in range(400)], [b"\xff", b"\0"] * 200],
    ids=["null", "list", "struct", "binary"],
)
def test_odd_columns_hide_nothing(make, odd):
    report = make(clinic() | {"odd": odd}).cv.holdout().cv.audit(target="y")
    assert (report.ok, subjects(report)) == (True, ["who"])
    assert "group='who'" in report.recommended
    assert ff.Report.from_json(report.to_json()).recommended == report.recommended


@pytest.mark.parametrize("y", [[1] * 400, [None] * 400], ids=["constant", "null"])
def test_a_target_without_variety_is_skipped(make, y):
    report = make(clinic() | {"y": y}).cv.holdout().cv.audit(target="y")
    assert (finding(report, "target_leak").status, subjects(report)) == ("skipped", ["who"])
    assert "Suspect" in report.to_html()


@pytest.mark.parametrize("sides", [{}, {"set": ["train", "train", "test"]}])
def test_three_rows_are_too_few_to_pass(make, sides):
    report = make({"x": [0.5, 1.5, 2.5], "y": [0, 1, 0]} | sides).cv.audit(target="y")
    for check in ("suspect_group", "target_leak"):
        assert finding(report, check).status == "skipped"
    assert "too few" in report.to_html()


def test_too_many_columns_or_no_rows_are_refused(make):
    with pytest.raises(ff.LimitError, match="20,001 columns"):
        make({f"x{n}": [1, 2] for n in range(20_001)}).cv.audit()
    with pytest.raises(ff.FoldframeError, match="no rows"):
        make(clinic()).head(0).cv.audit()


def test_the_plot_marks_leaking_keys_and_only_those(make):
    def labels(frame):
        figure = frame.cv.plot(group="who")
        return " ".join(
            text.get_text() for text in figure.findobj(lambda a: hasattr(a, "get_text"))
        )

    frame = make(clinic()).cv.holdout()
    assert f"{len(crossing_keys(frame, 'who'))} keys of who on two sides" in labels(frame)
    assert "two sides" not in labels(make(clinic()).cv.holdout(group="who"))


def test_pandas_and_polars_agree(make):
    data = clinic(paths=True, times=True)
    reports = (f.cv.holdout().cv.audit(target="y") for f in (make(data), pl.DataFrame(data)))
    assert len({report.to_json() for report in reports}) == 1
