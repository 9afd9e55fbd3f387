"""The fitted odds, on generated tables that they were not fitted on."""

import numpy as np
import pytest

from foldframe.audit.detect.units.odds import WEIGHTS
from tests.audit.clinic import clinic
from tests.audit.reading import suspected
from tests.benchmarks.business_tables import business_table
from tests.benchmarks.unit_weights import GENERATED, clues_of
from tests.support import as_dict


def test_every_weight_has_a_clue():
    tables = (business_table(seed).head(500) for seed in range(6))
    clues = {name for table in tables for own in clues_of(table, "y").values() for name in own}
    assert {"base", *clues} == set(WEIGHTS)


@pytest.mark.thorough
def test_units_are_told_from_counts_amounts_and_categories(make):
    found, accused = [], []
    for seed in range(GENERATED, GENERATED + 40):
        frame = make(as_dict(business_table(seed).head(3_000))).cv.holdout()
        report = frame.cv.audit(target="y", drift=False, duplicates=False)
        keys = [f.subject for f in report.suspects if f.check == "suspect_group"]
        (found if seed % 2 else accused).append("ref" in keys if seed % 2 else bool(keys))
    assert sum(found) >= 16
    assert sum(accused) <= 2


@pytest.mark.parametrize(("name", "is_unit"), [("store_number", True), ("stores_number", False)])
def test_a_number_of_stores_is_no_stores_number(make, name, is_unit):
    rng = np.random.default_rng(0)
    key = np.arange(440) % 11
    data = {name: key, "y": rng.normal(size=11)[key] + rng.normal(size=440)}
    assert suspected(make(data).cv.holdout().cv.audit(target="y")) == [name] * is_unit


def test_a_coordinate_of_a_place_is_no_part_of_a_key(make):
    rng = np.random.default_rng(0)
    x, y = (own.ravel() for own in np.indices((24, 24)))
    band = x // 6
    z = rng.normal(size=(4, 24))[band, y] + 2 * np.sin(x / 3) * np.cos(y / 3)
    data = {"x": x + 100, "y": y + 100, "band": band, "z": z + 0.1 * rng.normal(size=576)}
    assert suspected(make(data).cv.holdout().cv.audit(target="z")) == ["x+y"]


@pytest.mark.parametrize("name", ["authors", "article"])
def test_repeated_authors_are_a_unit_and_not_near_copies_too(make, name):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 7)) for _ in range(2_000)]
    lists = np.array([" ".join(rng.choice(words, 6)) for _ in range(300)])
    key = np.r_[np.arange(300), np.arange(150)]
    data = {name: lists[key], "x": rng.random(450), "y": rng.normal(size=300)[key]}
    data["y"] += 0.5 * rng.normal(size=450)
    report = make(data).cv.holdout().cv.audit(target="y")
    checks = {finding.check for finding in report.suspects}
    assert checks == {"suspect_group", *["near_duplicates"] * (name == "article")}
    assert str(report).count("confirm the leak") == 1
    assert "suspect_group" in checks


@pytest.mark.parametrize("is_a_scale", [True, False])
def test_a_few_numbers_with_which_the_target_only_rises_are_a_scale(make, is_a_scale):
    rng = np.random.default_rng(0)
    key = np.arange(1, 8).repeat([20, 35, 60, 45, 50, 30, 25])
    level = np.arange(8) if is_a_scale else np.array([0, 6, 1, 4, 7, 2, 5, 3])
    data = {
        "v1": key,
        "x": level[key] + rng.normal(size=265),
        "y": level[key] + rng.normal(size=265),
    }
    report = make(data).cv.holdout().cv.audit(target="y")
    assert suspected(report) == ["v1"] * (not is_a_scale)


def test_an_account_that_ends_in_a_letter_is_no_amount(make):
    data = clinic()
    data["account"] = [f"{4_000 + 37 * int(who[1:])}B" for who in data.pop("who")]
    assert suspected(make(data).cv.holdout().cv.audit(target="y")) == ["account"]
