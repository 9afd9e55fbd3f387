"""Leaks that no single, well-filled ID column shows. Each has an honest twin."""

import numpy as np
import pytest

from tests.audit.fixes.rules import broken_rules
from tests.audit.reading import loud, noted, suspected
from tests.support import dataset, quietly

both = pytest.mark.parametrize("leaks", [True, False])


def mended(frame, report, target):
    import foldframe as ff

    with quietly():
        return eval(report.recommended, {"df": frame, "ff": ff}).cv.audit(target=target)


@both
def test_two_columns_that_make_one_key(make, leaks):
    rng, episode = np.random.default_rng(0), np.arange(60).repeat(20)
    data = {"season": episode // 10 + 1, "episode": episode % 10 + 1, "x": rng.normal(size=1_200)}
    data["y"] = rng.normal(size=1_200) + 2 * leaks * rng.normal(size=60)[episode]
    frame = make(data).cv.holdout()
    report = frame.cv.audit(target="y")
    assert suspected(report) == ["season+episode"] * leaks
    assert not mended(frame, report, "y").suspects


def test_an_episode_of_a_season_is_found_beside_a_year(make):
    rng, episode = np.random.default_rng(0), np.arange(60).repeat(20)
    data = {"season": episode // 10 + 1, "episode": episode % 10 + 1, "year": 2001 + episode // 20}
    data["y"] = rng.normal(size=1_200) + 2 * rng.normal(size=60)[episode]
    assert "season+episode" in suspected(make(data).cv.holdout().cv.audit(target="y"))


@both
def test_a_few_shared_names(make, leaks):
    rng = np.random.default_rng(0)
    names, y = [f"name {n}" for n in range(900)], rng.normal(size=906)
    y[900:] = y[:6] + rng.normal(0, 0.1, 6) if leaks else y[900:]
    data = {"title": names + names[:6], "x": rng.normal(size=906), "y": y}
    report = make(data | {"set": ["train"] * 720 + ["test"] * 186}).cv.audit(target="y")
    assert suspected(report) == ["title"] * leaks


@pytest.mark.parametrize("has_label", [True, False])
def test_the_stem_of_file_names(make, has_label):
    videos = [f"{city}-{take}" for city in ("lisbon", "oslo", "rome", "bern") for take in "abc"]
    data = {"file": [f"{video}_frame_{n:06}.jpg" for video in videos for n in range(0, 400, 10)]}
    if has_label:
        data["y"] = np.random.default_rng(0).integers(0, 2, 480)
    frame, target = make(data).cv.holdout(), "y" if has_label else None
    report = frame.cv.audit(target=target)
    assert [(f.subject, f.counts["distinct_keys"]) for f in report.suspects] == [("file", 12)]
    assert not mended(frame, report, target).suspects


@both
def test_runs_of_one_label_beside_a_row_number(make, leaks):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 12, 400).repeat(rng.integers(1, 8, 400))
    labels = labels if leaks else rng.permutation(labels)
    data = {"row_id": np.arange(len(labels)), "x": rng.normal(size=len(labels))}
    report = make(data | {"y": [f"c{n}" for n in labels]}).cv.holdout().cv.audit(target="y")
    assert suspected(report) == ["row_id"] * leaks


def test_overlapping_windows_get_a_purged_split(make):
    rng, starts = np.random.default_rng(0), np.arange(600) * 0.5
    x, y = (np.convolve(rng.normal(size=609), np.ones(10), "valid") for _ in range(2))
    data, order = {"start_s": starts, "end_s": starts + 5, "x": x, "y": y > 0}, rng.permutation(600)
    frame = make({name: column[order] for name, column in data.items()}).cv.kfold()
    report = frame.cv.audit(target="y")
    assert loud(report) == [("suspect_time", "start_s+end_s")]
    assert "purged('start_s', k=5, label_end='end_s'" in report.recommended
    assert not mended(frame, report, "y").suspects


@both
def test_sequences_with_a_few_changes(make, leaks):
    rng = np.random.default_rng(0)
    bases = rng.integers(0, 4, (400, 256))
    if leaks:
        bases[300:340] = bases[:40]
        bases[300:340, [30, 120, 200]] += 1
    data = {"dna": ["".join("ACGT"[base % 4] for base in row) for row in bases]}
    report = make(data | {"set": ["train"] * 300 + ["test"] * 100}).cv.audit()
    found = [(f.check, f.counts["contaminated_test_rows"]) for f in report.suspects]
    assert found == [("near_duplicates", 40)] * leaks


def test_a_few_named_individuals_are_units_and_a_treatment_is_not(make):
    scores = dataset("nlme/Machines", "Worker", "Machine", "score")
    report = make(scores).cv.holdout().cv.audit(target="score")
    assert [suspect.subject for suspect in report.suspects] == ["Worker"]


def test_a_ragged_panel_is_known_by_times_that_never_repeat_within_a_unit(make):
    columns = dataset("nlme/Ovary", "Mare", "Time", "follicles")
    frame = make(dict(zip(("v0", "v1", "v2"), columns.values(), strict=True)))
    assert [s.subject for s in frame.cv.holdout().cv.audit(target="v2").suspects] == ["v0"]


def trial(name, keys, rows_each):
    """The target is noise, so only the name could say that the key is a unit."""
    rng, rows = np.random.default_rng(3), len(keys) * rows_each
    noise = rng.normal(size=(len(keys), rows_each))
    noise -= noise.mean(axis=1, keepdims=True)
    return {name: np.repeat(keys, rows_each), "x": rng.normal(size=rows), "y": noise.ravel()}


@pytest.mark.parametrize(
    ("name", "keys", "rows_each", "is_suspect"),
    [
        ("Block", ["I", "II", "III", "IV"], 12, True),
        ("Block", ["I", "II", "III"], 16, False),
        ("batch_id", range(11), 10, True),
        ("batch_id", range(12), 10, False),
        ("Subject", range(99), 2, True),
        ("Subject", range(100), 2, False),
        ("subject", ["maths", "music", "history", "physics", "sport"], 12, False),
        ("Variety", ["I", "II", "III", "IV"], 12, False),
    ],
)
def test_a_name_counts_where_units_are_too_few_to_measure(make, name, keys, rows_each, is_suspect):
    frame = make(trial(name, keys, rows_each)).cv.holdout()
    report = frame.cv.audit(target="y")
    assert suspected(report) == [name] * is_suspect
    assert "are alike, and" not in str(report)
    assert not mended(frame, report, "y").suspects


@pytest.mark.parametrize("effect", [0.5, 0])
def test_a_likeness_that_two_treatments_hide_is_found(make, effect):
    rng = np.random.default_rng(1)
    who, drug, dose = (own.ravel() for own in np.indices((20, 2, 3)))
    y = 20 * drug + 10 * dose + effect * 4 * rng.normal(size=20)[who] + rng.normal(size=120)
    data = {"strip": [f"s{n}" for n in who], "drug": [f"d{n}" for n in drug], "dose": dose / 2}
    findings = make(data | {"y": y}).cv.holdout().cv.audit(target="y").suspects
    assert [f.subject for f in findings if f.check == "suspect_group"] == ["strip"] * (effect > 0)


@pytest.mark.parametrize(("name", "is_noted"), [("v1", True), ("Variety", False)])
def test_a_few_equal_groups_without_a_name_get_a_note(make, name, is_noted):
    report = make(trial(name, [*"ABCDEF"], 6)).cv.holdout().cv.audit(target="y")
    assert not report.suspects
    assert (("suspect_group", name) in noted(report)) == is_noted


@pytest.mark.parametrize("is_key", [True, False])
def test_round_numbers_are_a_key_unless_close_ones_are_alike(make, is_key):
    rng = np.random.default_rng(0)
    room = np.arange(120).repeat(rng.integers(8, 30, 120))
    y = (rng.normal(size=120)[room] if is_key else room / 35) + rng.normal(size=len(room))
    report = make({"v1": 80 + 100 * room, "y": y}).cv.holdout().cv.audit(target="y")
    assert suspected(report) == ["v1"] * is_key


@pytest.mark.parametrize(("name", "is_unit"), [("distid", True), ("humid", False)])
def test_a_word_that_ends_in_id(make, name, is_unit):
    rng = np.random.default_rng(0)
    key = rng.binomial(40, 0.5, 600)
    y = rng.normal(size=41)[key] + rng.normal(size=600)
    data = {name: key, "y": y}
    assert suspected(make(data).cv.holdout().cv.audit(target="y")) == [name] * is_unit


@pytest.mark.parametrize("column", ["area", "dcode"])
def test_places_and_round_codes_are_no_measurements(make, column):
    shop, data = shops()
    words = ["".join("abcdefghij"[int(digit)] for digit in str(n)) + "ton" for n in shop]
    data[column] = words if column == "area" else 1_010 + 10 * shop**2
    assert suspected(make(data).cv.holdout().cv.audit(target="y")) == [column]


def test_the_two_teams_of_a_match_are_one_suspect(make):
    rng = np.random.default_rng(0)
    home, away = np.tile(np.nonzero(~np.eye(18, dtype=bool)), 4)
    data = {"HomeTeam": [f"Club {n}" for n in home], "AwayTeam": [f"Club {n}" for n in away]}
    strength = rng.normal(size=18)
    data["y"] = strength[home] - strength[away] + rng.normal(size=len(home))
    frame = make(data).cv.holdout()
    report = frame.cv.audit(target="y")
    assert suspected(report) == ["HomeTeam+AwayTeam"]
    assert "crossed" in report.recommended
    assert not broken_rules(frame, report, "y")
    assert not mended(frame, report, "y").suspects


@pytest.mark.parametrize("may_agree", [False, True])
def test_two_columns_of_a_few_names_are_a_pair_if_they_never_agree(make, may_agree):
    rng = np.random.default_rng(0)
    one, other = np.tile(np.nonzero(~np.eye(18, dtype=bool) | may_agree), 4)
    data = {"left": [f"Club {n}" for n in one], "right": [f"Club {n}" for n in other]}
    report = make(data | {"y": rng.normal(size=len(one))}).cv.holdout().cv.audit(target="y")
    assert suspected(report) == ["left+right"] * (not may_agree)


def test_a_count_of_children_is_no_unit(make):
    data = trial("child", range(5), 40)
    data["child"] = np.repeat(range(5), [80, 60, 35, 15, 10])
    assert not make(data).cv.holdout().cv.audit(target="y").suspects


def test_pairs_whose_two_rows_differ_by_a_step_are_not_taken_for_a_counter(make):
    rng = np.random.default_rng(0)
    level = rng.normal(size=60).repeat(2) + rng.normal(0, 0.3, 120)
    data = {"state": [f"s{n // 2}" for n in range(120)], "kind": ["rent", "income"] * 60}
    frame = make(data | {"y": level + np.tile([0, 50], 60)}).cv.holdout()
    assert suspected(frame.cv.audit(target="y")) == ["state"]


def test_two_keys_that_tie_nearly_the_same_rows_are_one_suspect(make):
    rng, units = np.random.default_rng(0), np.arange(150).repeat(8)
    misspelt = [f"p{unit}" for unit in units]
    misspelt[0] = "q0"
    data = {"patient": units, "patient_name": misspelt, "x": rng.normal(size=1_200)}
    frame = make(data | {"y": rng.normal(size=150)[units] + rng.normal(size=1_200)}).cv.holdout()
    assert len(frame.cv.audit(target="y").suspects) == 1


def shops(rows_each=8, n=60):
    rng, shop = np.random.default_rng(0), np.arange(n).repeat(rows_each)
    y = 10 * rng.normal(size=n)[shop] + rng.normal(size=len(shop))
    return shop, {"x": rng.normal(size=len(shop)), "y": y}


def test_only_a_constant_column_is_said_to_be_the_same(make):
    shop, data = shops()
    data |= {"shop": shop, "floor": shop % 7 / 2, "staff": 1000.0 * shop + np.arange(480) % 8}
    message = make(data).cv.holdout().cv.audit().suspects[0].message
    assert "have the same 'floor', and are alike in 'staff'" in message


def test_another_name_of_a_unit_is_no_target_leak(make):
    shop, data = shops()
    codes = [None if own == 0 else f"c{own}" for own in shop]
    report = make(data | {"shop": shop, "code": codes}).cv.holdout().cv.audit(target="y")
    assert [(f.check, f.subject) for f in report.suspects] == [("suspect_group", "shop")]
    assert "(like 'code')" in report.suspects[0].message


def test_the_steps_of_a_panel_are_no_units(make):
    shop, data = shops()
    measure = np.tile(np.arange(8), 60)
    data["y"] += 20 * np.random.default_rng(1).normal(size=8)[measure]
    frame = make(data | {"shop_id": shop, "measure": [f"m{own}" for own in measure]})
    assert suspected(frame.cv.holdout().cv.audit(target="y")) == ["shop_id"]


def test_a_trait_of_a_unit_does_not_borrow_its_impact(make):
    shop, data = shops(n=80)
    rng = np.random.default_rng(2)
    data |= {"floor": rng.normal(size=80)[shop], "shop_id": shop}
    data["kind"] = [f"k{own}" for own in rng.integers(0, 14, 80)[shop]]
    assert suspected(make(data).cv.holdout().cv.audit(target="y")) == ["shop_id"]


def uneven(name, sizes):
    rng = np.random.default_rng(0)
    key = np.arange(1, len(sizes) + 1).repeat(sizes)
    noise = {column: rng.normal(size=len(key)) for column in ("y", "x")}
    return noise | {
        name: key,
        "z": rng.normal(size=len(sizes) + 1)[key] + rng.normal(size=len(key)) / 2,
    }


@pytest.mark.parametrize("name", ["studyid", "studynum", "idstud", "FSfamily", "class"])
def test_a_unit_is_known_by_a_name_without_spaces(make, name):
    sizes = [2, 1, 2, 1, 1, 1, 3, 1, 40, 9, 12, 30, 8, 11, 7, 3, 1, 2, 1, 1]
    sizes = [9, 14] * 20 if name == "class" else sizes if "study" in name else [8, 19] * 8
    assert suspected(make(uneven(name, sizes)).cv.holdout().cv.audit(target="y")) == [name]


def test_a_number_within_each_family_is_no_unit(make):
    sizes = [200, 170, 140, 110, 80, 50, 30, 20, 10, 8, 5, 3, 2, 1]
    assert not suspected(make(uneven("child_no", sizes)).cv.holdout().cv.audit(target="y"))


@pytest.mark.parametrize(("name", "is_unit"), [("publisher", True), ("material", False)])
def test_one_large_key_leaves_it_to_the_name(make, name, is_unit):
    data = uneven(name, [10] * 10 + [90] + [10] * 9)
    data[name] = [f"the {chr(97 + key)}" for key in data[name]]
    assert bool(suspected(make(data).cv.holdout().cv.audit(target="y"))) == is_unit


@pytest.mark.parametrize("is_text", [True, False])
def test_a_plural_names_units_in_words_and_counts_them_in_numbers(make, is_text):
    data = uneven("plants", [20, 90, 60, 41, 70, 88, 50, 65])
    data["plants"] = [f"the {chr(96 + n)}" if is_text else n for n in data["plants"].tolist()]
    assert suspected(make(data).cv.holdout().cv.audit(target="y")) == ["plants"] * is_text


@pytest.mark.parametrize(("name", "is_unit"), [("id", True), ("v1", False)])
def test_a_slight_likeness_is_enough_for_a_key_that_is_called_an_id(make, name, is_unit):
    rng = np.random.default_rng(0)
    key = np.arange(6_000) // 200
    data = {name: key, "x": rng.random(6_000)}
    data["y"] = rng.normal(size=6_000) + rng.normal(0, 0.25, 30)[key]
    assert suspected(make(data).cv.holdout().cv.audit(target="y")) == [name] * is_unit


def test_many_pairs_are_no_category_though_most_lack_their_twin(make):
    rng = np.random.default_rng(0)
    key = np.r_[np.arange(900), np.arange(0, 900, 3)]
    data = {"tvparnr": key, "age": rng.integers(20, 60, 900)[key], "x": rng.random(1_200)}
    frame = make(data | {"y": rng.random(1_200)}).cv.holdout()
    assert suspected(frame.cv.audit(target="y")) == ["tvparnr"]


def test_nine_herds_of_uneven_size_are_units(make):
    frame = make(uneven("herd", [3, 8, 5, 7, 8, 4, 6, 8, 7])).cv.holdout()
    assert suspected(frame.cv.audit(target="y")) == ["herd"]


def test_ids_that_are_numbered_within_one_another_are_no_pair(make):
    data = uneven("id2", [10] * 40)
    frame = make(data | {"id1": np.arange(1, 401)}).cv.holdout()
    assert suspected(frame.cv.audit(target="y")) == ["id2"]


def test_numbers_that_thin_out_are_a_key_if_a_flag_jumps_with_them(make):
    data = uneven("v1", [1, 2, 1, 2, 1, 2] + [30, 9, 12, 20] * 5 + [1, 2, 1, 2, 1, 2])
    data["flag"] = np.random.default_rng(0).integers(0, 2, 33)[data["v1"]]
    report = make(data).cv.holdout().cv.audit(target="y")
    assert ("suspect_group", "v1") in loud(report) + noted(report)
