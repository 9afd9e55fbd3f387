"""Honest tables get no warning, and every figure is true."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from tests.audit.clinic import clinic
from tests.audit.fixes.rules import broken_rules
from tests.audit.reading import loud, noted, suspected
from tests.benchmarks.audit_tables import loaded
from tests.support import as_dict, dataset, finding


def real(make, name):
    return make(as_dict(loaded(name))).cv.holdout()


def noise(rows, columns=4, seed=0):
    rng = np.random.default_rng(seed)
    return {f"x{n}": rng.normal(size=rows) for n in range(columns)}


def test_a_column_that_is_mostly_zero_explains_nothing(make):
    rng = np.random.default_rng(1)
    data = noise(3_000) | {"porch": rng.random(3_000) * (rng.random(3_000) > 0.96)}
    assert not loud(make(data).cv.holdout().cv.audit(target="x0"))


def test_rows_drawn_many_times_are_only_copies(make):
    rows = np.r_[np.arange(1_000), np.random.default_rng(1).integers(0, 40, 920)]
    data = noise(1_000) | {"y": (np.arange(1_000) < 40) * 1, "n": np.arange(1_000) * 7 % 331}
    frame = make({name: column[rows] for name, column in data.items()}).cv.holdout()
    report = frame.cv.audit(target="y")
    assert loud(report) == [("duplicates", None)]
    assert "group=" in report.recommended
    assert report.findings[0].impact.low > 0


@pytest.mark.parametrize(
    ("name", "target", "allowed"),
    [
        ("modeldata/ames", "Sale_Price", {"Neighborhood", "Longitude+Latitude", "Year_Sold"}),
        ("modeldata/concrete", "compressive_strength", {None}),
        ("wooldridge/crime1", "narr86", set()),
        ("Ecdat/Computers", "price", {None}),
    ],
)
@pytest.mark.thorough
def test_measurements_and_categories_are_no_suspects(make, name, target, allowed):
    report = real(make, name).cv.audit(target=target)
    assert {subject for _, subject in loud(report)} <= allowed
    assert "crossed" not in (report.recommended or "")


@pytest.mark.parametrize(("name", "status"), [("occupation", "note"), ("clinic", "warn")])
def test_a_broad_category_is_a_note_unless_it_is_named_like_a_unit(make, name, status):
    rng = np.random.default_rng(0)
    levels = rng.integers(0, 15, 900)
    data = noise(900) | {name: [f"kind {chr(97 + level)}" for level in levels]}
    data["x1"] = data["x1"] + 2 * rng.normal(size=15)[levels]
    report = make(data).cv.holdout().cv.audit(target="x0")
    (found,) = [f for f in report.findings if f.check == "suspect_group"]
    assert (found.subject, found.status) == (name, status)
    assert f"group={name!r}" in found.message + (found.remedy or "")
    assert (report.recommended == "df") == (status == "note")


@pytest.mark.parametrize("name", ["lot_area", "total_bal", "bytes", "clock_offset", "distance"])
def test_an_amount_is_never_an_id(make, name):
    data = clinic()
    data[name] = [int(who[1:]) * 37 % 101 for who in data.pop("who")]
    assert not suspected(make(data).cv.holdout().cv.audit(target="y"))


def test_scores_saved_as_text_are_numbers(make):
    scores = np.random.default_rng(0).integers(0, 6, 600)
    texts = [f"{score}.000" if row < 480 else str(score) for row, score in enumerate(scores)]
    frame = make(noise(600) | {"y": texts, "set": ["train"] * 480 + ["test"] * 120})
    assert not loud(frame.cv.audit(target="y"))


def test_the_target_under_another_code_is_one_target_leak(make):
    codes = np.random.default_rng(0).integers(0, 20, 1_000)
    data = noise(1_000) | {"code": codes, "label": [f"c{code}" for code in codes]}
    data["x0"] = data["x0"] + codes * 7 % 20
    report = make(data).cv.holdout(stratify="label").cv.audit(target="label")
    assert loud(report) == [("target_leak", "code")]
    assert report.recommended == "df"


def test_a_manifest_with_a_stock_phrase_has_no_copies(make):
    rng = np.random.default_rng(0)
    data = {f"label{n}": rng.integers(0, 2, 2_000) for n in range(3)}
    data["path"] = [f"images/{row:05}.png" for row in rng.permutation(2_000)]
    phrase = "This image could not be read by the second reviewer at all"
    data["note"] = [phrase if luck < 0.03 else None for luck in rng.random(2_000)]
    frame = make(data).cv.holdout()
    assert not loud(frame.cv.audit())
    assert frame.cv.check(duplicates=True).ok


def test_short_phrases_are_no_near_copies(make):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 6)) for _ in range(900)]
    texts = [" ".join(rng.choice(words, 9)) for _ in range(500)] + ["Oh, hey!", "oh hey"] * 20
    assert not loud(make(noise(540) | {"text": texts}).cv.holdout().cv.audit())


@pytest.mark.parametrize("is_same_unit", [False, True])
def test_a_counter_that_restarts_in_each_file_is_no_leak(make, is_same_unit):
    rng = np.random.default_rng(0)
    counter = np.r_[np.arange(200).repeat(8), np.arange(50).repeat(8)]
    units = counter + np.repeat([0, 0 if is_same_unit else 200], [1_600, 400])
    data = {"dialogue_id": counter, "set": ["train"] * 1_600 + ["test"] * 400} | noise(2_000)
    data["x1"] = data["x1"] + 2 * rng.normal(size=250)[units]
    assert suspected(make(data).cv.audit()) == ["dialogue_id"] * is_same_unit


def test_series_that_are_each_in_order_pass(make):
    days = [
        dt.date(start, 1, 1) + dt.timedelta(7 * n) for start in (1990, 2000) for n in range(400)
    ]
    sides = (["train"] * 300 + ["test"] * 100) * 2
    data = noise(800) | {"city": ["sj"] * 400 + ["iq"] * 400, "week": days, "set": sides}
    report = make(data).cv.audit(target="x0")
    assert not loud(report)
    assert any("in order by 'city'" in f.message for f in report.findings)


def panel(stores=30, months=60):
    rng = np.random.default_rng(0)
    sales = rng.uniform(100, 900, (stores, 1)) + rng.normal(0, 9, (stores, months + 12)).cumsum(1)
    dates = [dt.date(2015 + month // 12, 1 + month % 12, 1) for month in range(months)]
    return {
        "store": [f"S{n:02}" for n in range(stores) for _ in dates],
        "date": dates * stores,
        "sales": sales[:, 12:].ravel(),
        "lag1": sales[:, 11:-1].ravel(),
        "lag12": sales[:, :-12].ravel(),
    }


def test_a_sound_backtest_passes_and_a_leak_beside_its_lags_does_not(make):
    report = make(panel()).cv.expanding("date", k=3).cv.audit(target="sales")
    assert (loud(report), report.recommended) == ([], "df")
    assert not [f for f in report.findings if (f.check, f.subject) == ("drift", "date")]
    leaky = make(panel() | {"tax": panel()["sales"] * 0.2}).cv.expanding("date", k=3)
    assert suspected(leaky.cv.audit(target="sales")) == ["tax"]


def test_a_suspect_in_two_assignments_is_one_finding(make):
    report = make(clinic()).cv.holdout().cv.kfold().cv.audit(target="y")
    assert [(f.subject, f.assignments) for f in report.suspects] == [("who", ("set", "fold"))]
    assert str(report).count("behaves like an ID") == 1


def test_what_is_true_and_harmless_is_a_note(make):
    data = noise(600) | {"y": [0] * 300 + [1] * 300, "colour": ["red", "blue"] * 299 + ["a", "b"]}
    data["set"] = ["test" if row % 5 == 4 else "train" for row in range(600)]
    data["source"] = [None if side == "test" else "web" for side in data["set"]]
    report = make(data).cv.audit(target="y")
    assert set(noted(report)) == {
        ("unseen", "colour"),
        ("target_leak", "row order"),
        ("drift", "source"),
    }
    report.raise_if_failed(strict=True)
    assert str(report).startswith("Passed (600 rows")
    assert ("drift", "source") in loud(make(data).cv.audit(drift="source"))


def test_drift_is_judged_over_the_units_that_stay_whole(make):
    frame = make(clinic(30, 100)).cv.holdout(group="who", seed=1)
    assert not loud(frame.cv.audit(target="y"))
    assert not loud(frame.cv.check(group="who", drift=True))
    assert ("drift", "height") in loud(frame.cv.check(drift=True))


def test_accept_turns_a_suspect_into_a_note(make):
    frame = make(clinic()).cv.holdout()
    assert "accept='who'" in frame.cv.audit().suspects[0].remedy
    report = frame.cv.audit(accept="who")
    assert (report.suspects, report.recommended) == ((), "df")
    assert ("suspect_group", "who") in noted(report)
    (copies,) = [f for f in report.findings if f.check == "duplicates"]
    assert "who" in copies.compared
    assert not frame.cv.audit(accept="who", group="who").ok


def test_ids_past_a_floats_digits_and_endless_windows_are_read(make):
    data = clinic()
    data["k"] = [2**63 - 1 - int(who[1:]) for who in data.pop("who")]
    data["start"] = data["end"] = np.r_[np.inf, data["pulse"][1:]]
    assert suspected(make(data).cv.holdout().cv.audit(target="y")) == ["k"]


def test_a_measurement_in_whole_numbers_is_not_taken_for_classes(make):
    frame = make(dataset("openintro/nba_players_19", "height", "position")).cv.holdout()
    assert finding(frame.cv.audit(target="height"), "balance").status == "skipped"


def weather():
    rng, day, city = np.random.default_rng(0), np.arange(730).repeat(5), np.arange(3_650) % 5
    dates = [dt.date(2016, 1, 1) + dt.timedelta(days) for days in day.tolist()]
    month = np.array([date.month for date in dates])
    heat = rng.normal(size=(5, 13))[city, month] + 0.3 * rng.normal(size=3_650)
    years = [date.year for date in dates]
    return {"city": city, "date": dates, "year": years, "month": month, "heat": heat} | noise(3_650)


@pytest.mark.parametrize("named", [{}, {"time": "date"}])
def test_the_parts_of_a_date_are_no_leak_in_a_split_by_that_date(make, named):
    report = make(weather()).cv.holdout(0.2, time="date").cv.audit(target="heat", **named)
    assert not loud(report)


def test_a_random_split_of_dated_rows_is_suspected_by_the_date_alone(make):
    report = make(weather()).cv.holdout().cv.audit(target="heat")
    assert [subject for check, subject in loud(report) if check == "suspect_time"] == ["date"]


def test_times_of_day_are_no_ids(make):
    rng = np.random.default_rng(0)
    start = rng.integers(8 * 60, 12 * 60, 2_000)
    data = {"dep_time": start // 60 * 100 + start % 60, "minute": start % 60}
    for name, minutes in {"CaptureTime": start, "ReleaseTime": start + 20}.items():
        data[name] = [f"{own // 60}:{own % 60:02}" for own in minutes]
    assert not loud(make(data | {"y": rng.normal(size=2_000)}).cv.holdout().cv.audit(target="y"))


def test_no_remedy_leaves_a_handful_of_test_rows(make):
    pollster = np.r_[np.arange(980) % 20, np.arange(20, 30), np.arange(10)]
    polls = make({"day": np.arange(1_000), "pollster": pollster}).cv.holdout(0.3, time="day")
    report = polls.cv.check(time="day", group="pollster")
    assert not any(fix.code for fix in finding(report, "group").fixes)


@pytest.mark.parametrize(("copies", "status"), [(0, "note"), (150, "fail")])
def test_equal_rows_among_many_nearly_equal_ones_are_coincidence(make, copies, status):
    rng = np.random.default_rng(0)
    # Each answer follows the last, so that no one column accounts for the ties.
    steps = np.round(rng.normal(0, 1, (1_500, 7))).cumsum(axis=1)
    answers = steps + rng.integers(0, 30, (1_500, 1))
    answers = answers[np.r_[np.arange(1_500), np.arange(copies)]]
    frame = make({f"q{n}": column for n, column in enumerate(answers.T)}).cv.holdout()
    assert finding(frame.cv.check(duplicates=True), "duplicates").status == status


@pytest.mark.parametrize(
    ("copies", "edited", "status"), [(0, 0, "note"), (200, 0, "fail"), (200, 200, "fail")]
)
def test_rows_that_repeat_only_in_a_crowd_are_coincidence(make, copies, edited, status):
    rng = np.random.default_rng(0)
    # Party members seldom stray from their line, and the others vote at random.
    strays = rng.random((1_500, 30)) < np.where(np.arange(1_500) < 900, 0.5, 0.05)[:, None]
    votes = (rng.random((6, 30)) < 0.5)[rng.integers(0, 6, 1_500)] ^ strays
    votes = np.vstack((votes, votes[:copies], votes[:edited] ^ (np.arange(30) == 0)))
    frame = make({f"bill{n}": column for n, column in enumerate(votes.T)}).cv.holdout()
    assert finding(frame.cv.check(duplicates=True), "duplicates").status == status


def test_dummies_beside_their_category_tell_no_more_rows_apart(make):
    rng = np.random.default_rng(0)
    data = {name: rng.integers(0, 5, 400) for name in ("income", "travel", "region")}
    data |= {f"{name}{n}": (own == n).astype(int) for name, own in data.items() for n in range(5)}
    assert finding(make(data).cv.holdout().cv.check(duplicates=True), "duplicates").status == "note"


def test_equal_passengers_on_one_ticket_are_coincidence(make):
    rng = np.random.default_rng(0)
    ticket = np.r_[np.arange(700), np.arange(700, 800).repeat(3)]
    shared = {f"x{n}": rng.integers(0, 200, 800)[ticket] for n in range(4)}
    own = {"age": rng.integers(0, 5, 1_000), "sex": rng.integers(0, 2, 1_000)}
    frame = make({"ticket": ticket * 13} | shared | own).cv.holdout()
    assert finding(frame.cv.check(duplicates=True), "duplicates").status == "note"


@pytest.mark.parametrize(("spread", "is_leak"), [(1.1, False), (0.001, True)])
def test_a_growth_curve_is_no_target_leak_unless_it_is_exact(make, spread, is_leak):
    rng = np.random.default_rng(0)
    tree, age = np.divmod(np.arange(400), 20)
    height = age + spread * (rng.normal(size=40)[tree] + rng.normal(size=400)) / 1.5
    data = {"tree": tree, "age": age, "height": height, "soil": rng.random(40)[tree]}
    report = make(data).cv.holdout().cv.audit(target="height")
    assert (("target_leak", "age") in loud(report)) == is_leak


def test_a_trait_is_no_mean_of_a_target_whose_means_are_all_equal(make):
    rng = np.random.default_rng(0)
    choice, option = np.divmod(np.arange(600), 4)
    won = (option == rng.integers(0, 4, 200)[choice]) * 1
    data = noise(600) | {"choice": choice, "income": rng.random(200)[choice], "won": won}
    assert ("target_leak", "income") not in loud(make(data).cv.holdout().cv.audit(target="won"))


def test_a_score_with_few_rows_to_a_value_is_no_class(make):
    score = np.r_[np.arange(21, 39), np.random.default_rng(0).integers(27, 39, 50)]
    report = make(noise(68) | {"esteem": score}).cv.holdout().cv.audit(target="esteem")
    assert not loud(report) + noted(report)


def test_the_days_of_each_cow_are_no_units(make):
    rng = np.random.default_rng(0)
    cow, day = np.divmod(np.arange(3_000), 150)
    data = {"cowno": cow, "dfc": day, "milk": rng.normal(size=20)[cow] - day / 30}
    frame = make(noise(3_000) | data | {"fat": day / 50 + rng.normal(size=3_000)}).cv.holdout()
    assert suspected(frame.cv.audit(target="milk")) == ["cowno"]


@pytest.mark.parametrize("is_scaled", [False, True])
def test_a_column_standardised_within_groups_is_no_oversampling(make, is_scaled):
    rng = np.random.default_rng(0)
    school, score = np.arange(600) // 50, rng.normal(size=600)
    data = {"score": score, "own": score - rng.normal(size=12)[school], "y": rng.normal(size=600)}
    if is_scaled:
        data["own"] *= rng.uniform(0.5, 2, 12)[school]
        data["age"] = rng.integers(20, 60, 600)
    assert not loud(make(data).cv.holdout().cv.audit(target="y"))


def test_two_columns_in_line_by_a_formula_are_no_oversampling(make):
    rng = np.random.default_rng(0)
    months = rng.random(600) * 30
    is_followed = np.arange(600) % 2 == 0
    data = {
        "months": months,
        "score": np.where(is_followed, rng.random(600) * 30, months * 1.7),
        "later": np.where(is_followed, 50 + rng.random(600), 0.0),
        "y": rng.normal(size=600),
    }
    assert not loud(make(data).cv.holdout().cv.audit(target="y"))


def test_a_column_with_two_common_values_is_no_mean_of_the_target(make):
    rng = np.random.default_rng(0)
    x = np.r_[np.zeros(150), np.full(100, 2.5), 5 + rng.random(30)]
    y = np.r_[rng.random(150) < 0.2, rng.random(100) < 0.7, np.ones(30)].astype(int)
    report = make(noise(280) | {"x": x, "y": y}).cv.kfold().cv.audit(target="y")
    assert ("target_leak", "x") not in loud(report)


@pytest.mark.parametrize("axes", [("x_box", "y_box"), ("x2", "y2")])
def test_scores_and_numbered_variables_are_no_places(make, axes):
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, 8, (2, 2_000)) if "box" in axes[0] else rng.random((2, 2_000)) * 8
    data = dict(zip(axes, (x, y), strict=True))
    data["z"] = np.sin(x) * np.sin(y) + rng.normal(0, 0.3, 2_000)
    report = make(data | {"w": rng.random(2_000)}).cv.holdout().cv.audit(target="z")
    assert "suspect_place" not in dict(loud(report))


def test_a_small_table_with_an_unlabelled_test_side_has_equal_rows_by_chance(make):
    rng = np.random.default_rng(0)
    data = {"sex": rng.integers(0, 2, 70), "age": rng.integers(30, 60, 70)}
    data |= {"pressure": [*rng.normal(130, 10, 55), *[None] * 15]}
    report = make(data | {"set": ["train"] * 55 + ["test"] * 15}).cv.audit(target="pressure")
    assert finding(report, "duplicates").status == "note"


def test_a_failure_does_not_hide_the_suspects_and_the_page_says_why_it_skipped(make):
    rng = np.random.default_rng(0)
    patient = np.arange(300) // 5
    data = noise(300) | {"patient": patient, "age": rng.random(60)[patient]}
    data = {name: np.r_[column, column[:1]] for name, column in data.items()}
    report = make(data | {"set": ["train"] * 242 + ["test"] * 59}).cv.audit(target="x0")
    assert str(report).startswith("Failed: duplicates")
    assert "Also suspect: 'patient'." in str(report).split("\n\n")[0]
    assert "suspect_place (no columns hold coordinates)" in report.to_html()


def test_a_few_equal_groups_of_noise_are_seldom_suspected(make):
    tables = (noise(36, 2, seed) | {"v1": np.arange(36) // 6} for seed in range(8))
    assert sum(len(make(data).cv.holdout().cv.audit(target="x0").suspects) for data in tables) < 2


@pytest.mark.parametrize(("early", "target"), [(17, "x0"), (70, "ill")])
def test_no_recommendation_holds_out_most_rows_of_a_class_or_of_all(make, early, target):
    ill = (np.arange(150) < 80) & (np.arange(150) % 3 > 0)
    data = noise(150) | {"year": 2014 + (np.arange(150) >= early), "ill": ill * 1}
    frame = make(data).cv.holdout()
    report = frame.cv.audit(target=target)
    assert suspected(report) == ["year"]
    assert not broken_rules(frame, report, target)


def survey(rows=400):
    """Its last 40 forms were given up after the first answer."""
    rng = np.random.default_rng(0)
    data = {f"q{n}": rng.integers(1, 6, rows).tolist() for n in range(20)}
    data["email"] = [f"someone {n}" for n in range(rows)]
    for name in list(data)[1:]:
        data[name][-40:] = [None] * 40
    return data | {"set": ["train", "test"] * (rows // 2)}


@pytest.mark.parametrize("lazily", [False, True])
@pytest.mark.parametrize(
    ("change", "status"), [(None, "note"), ("a copy", "fail"), ("a name", "fail")]
)
def test_nearly_blank_rows_are_no_copies(make, lazily, change, status):
    data = survey()
    if change == "a copy":
        for name in list(data)[:-1]:
            data[name][1] = data[name][0]
    if change == "a name":
        data["q0"][-2:], data["email"][-2:] = [1, 1], ["someone else"] * 2
    frame = pl.LazyFrame(data) if lazily else make(data)
    found = finding(frame.cv.audit(), "duplicates")
    assert (found.status, "nearly blank" in found.message) == (status, status == "note")


def test_nearly_blank_rows_fail_on_columns_that_were_listed(make):
    data = survey()
    assert not make(data).cv.check(duplicates=list(data)[:-1]).ok


def test_rows_that_only_a_name_tells_apart_are_not_said_to_keep_to_one_side(make):
    rng = np.random.default_rng(0)
    parents = {n: np.r_[np.zeros(570, int), rng.permutation(30) + 1] for n in "pqrstu"}
    data = {"hg": [f"HG{n}" for n in rng.choice(10**6, 600, replace=False)]} | parents
    data |= {f"snp{n}": rng.integers(0, 3, 600) for n in range(3)} | {"y": rng.integers(0, 2, 600)}
    assert "none across the split" not in str(make(data).cv.holdout().cv.audit(target="y"))


@pytest.mark.parametrize(("copies", "status"), [(0, "note"), (1, "fail")])
def test_customers_who_bought_nothing_are_no_copies(make, copies, status):
    rng = np.random.default_rng(0)
    is_active = np.arange(1_000) % 3 < 2
    data = {f"spend{n}": is_active * rng.gamma(2, 50, 1_000).round(2) for n in range(4)}
    data |= {"age": rng.integers(18, 80, 1_000)}
    data = {name: np.r_[own, own[:copies]] for name, own in data.items()}
    frame = make(data | {"set": ["train"] * 800 + ["test"] * (200 + copies)})
    assert finding(frame.cv.check(duplicates=True), "duplicates").status == status


def test_edited_copies_do_not_excuse_exact_ones(make):
    rng, rows = np.random.default_rng(0), np.r_[np.arange(1_000), np.arange(120)]
    data = {f"x{n}": rng.permutation(9_000)[rows] / 100 for n in range(5)}
    data["source"] = np.r_[np.zeros(1_060, int), np.ones(60, int)]
    assert not make(data).cv.holdout().cv.check(duplicates=True).ok
