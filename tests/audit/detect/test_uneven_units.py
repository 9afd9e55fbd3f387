"""Units with few keys or very uneven sizes, beside the categories and measurements like them."""

import numpy as np
import pytest

from tests.audit.reading import suspected


def table(key, effect=2.0):
    """A feature tells the keys apart, and each has a level of its own in the target."""
    rng, key = np.random.default_rng(0), np.unique(key, return_inverse=True)[1]
    mark, level = rng.normal(size=(2, key.max() + 1))[:, key]
    noise = rng.normal(size=(2, len(key)))
    return {"mark": mark + 0.05 * noise[0], "y": effect * level + noise[1]}


def audit(make, **columns):
    return make(columns).cv.holdout().cv.audit(target="y")


SEVEN = np.repeat([f"the {letter}" for letter in "abcdefg"], [20, 90, 35, 60, 25, 80, 45])


@pytest.mark.parametrize(
    ("name", "effect", "status"),
    [("driver", 0, "warn"), ("v3", 0, "note"), ("v3", 2, "warn"), ("colour", 2, None)],
)
def test_a_few_uneven_groups_go_by_their_name_and_impact(make, name, effect, status):
    columns = table(SEVEN, effect)
    report = audit(make, **{name: SEVEN}, **columns)
    own = [f.status for f in report.findings if f.subject == name and f.check == "suspect_group"]
    assert own == [status] * bool(status)


def test_a_few_uneven_groups_that_cut_across_a_plain_unit_are_no_suspect(make):
    patient = np.arange(355) % 71
    report = audit(make, v3=SEVEN, patient=patient, weight=table(patient)["y"], **table(SEVEN))
    assert suspected(report) == ["patient"]


@pytest.mark.parametrize("is_its_own", [True, False])
def test_a_coarser_key_is_a_suspect_if_it_leaks_beyond_its_units(make, is_its_own):
    sample = np.arange(600) // 10
    lot = np.random.default_rng(1).permutation(60)[sample] // 3
    columns = table(lot if is_its_own else sample) | {"own": table(sample)["mark"].round(1)}
    report = audit(make, sample_id=sample, v3=[f"k{n}" for n in lot], **columns)
    (found,) = [f for f in report.findings if f.subject == "v3"]
    assert found.impact.gap > 0.2
    assert set(suspected(report)) == {"sample_id", *["v3"] * is_its_own}


@pytest.mark.parametrize(("name", "is_suspect"), [("DiagID", False), ("clinic_id", True)])
def test_a_few_codes_are_no_ids(make, name, is_suspect):
    key = np.array([f"k{n % 8}" for n in range(400)])
    report = audit(make, **{name: key}, age=table(key)["y"], y=np.random.default_rng(1).random(400))
    assert suspected(report) == [name] * is_suspect


@pytest.mark.parametrize(("name", "is_suspect"), [("country", True), ("colour", False)])
def test_a_panel_of_four_needs_a_units_name(make, name, is_suspect):
    key = np.repeat(list("abcd"), 30)
    report = audit(make, **{name: key}, wave=np.tile(np.arange(30), 4), **table(key))
    assert suspected(report) == [name] * is_suspect


@pytest.mark.parametrize("is_jagged", [True, False])
def test_numbers_with_jagged_sizes_are_ids_and_smooth_ones_a_count(make, is_jagged):
    sizes = np.array([90, 3, 30, 2, 9, 3, 14, 2, 3, 12, 2, 7, 3, 10, 2, 6, 2, 8, 2, 4])
    key = np.arange(1, 21).repeat(sizes if is_jagged else np.sort(sizes)[::-1])
    columns = table(key) | {"y": np.random.default_rng(1).random(len(key))}
    columns["mark"] += 0 if is_jagged else key
    assert suspected(audit(make, v1=key, **columns)) == ["v1"] * is_jagged


@pytest.mark.parametrize(("effect", "is_suspect"), [(2, True), (0, False)])
def test_a_dozen_uneven_groups_are_a_suspect_by_their_impact(make, effect, is_suspect):
    names = [f"the {letter}" for letter in "abcdefghijklm"]
    key = np.repeat(names, [40, 3, 5, 2, 9, 3, 14, 2, 3, 4, 2, 7, 3]).repeat(3)
    report = audit(make, kennel=key, **table(key, effect))
    assert suspected(report) == ["kennel"] * is_suspect


def test_a_guest_account_does_not_hide_the_customers(make):
    key = np.repeat(["guest", *(f"c{n}" for n in range(60))], [600, *[6] * 60])
    assert suspected(audit(make, customer=key, **table(key))) == ["customer"]


def test_names_that_fix_a_quantity_are_one_suspect(make):
    key = np.repeat([f"name {n}" for n in range(40)], [150, *[10] * 39])
    report = audit(make, runner=key, **table(key, 30))
    assert [(f.check, f.subject) for f in report.suspects] == [("suspect_group", "runner")]


def test_an_age_in_months_is_no_id_for_fixing_the_month(make):
    rng = np.random.default_rng(0)
    months = rng.normal(160, 13, 300).astype(int)
    assert not audit(
        make, agemo=months, mo=months % 12, yr=months // 12, y=rng.random(300)
    ).suspects


def test_bins_of_the_target_are_a_target_leak_and_no_unit(make):
    y = np.random.default_rng(0).normal(size=800)
    report = audit(make, band=[f"b{n}" for n in (y // 0.12).astype(int)], y=y)
    assert [(f.check, f.subject) for f in report.suspects] == [("target_leak", "band")]


def test_four_numbered_patients_are_weighed(make):
    key = np.arange(4).repeat(30)
    (found,) = audit(make, patient=key, **table(key)).suspects
    assert found.subject == "patient"
    assert "alike in" in found.message
