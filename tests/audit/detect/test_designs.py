"""Keys that show what they are by how their rows were laid out, with no likeness among them."""

import numpy as np
import pytest

from tests.audit.detect.test_uneven_units import audit, table
from tests.audit.reading import noted, suspected

both = pytest.mark.parametrize("is_laid_out", [True, False])


def noise(rows):
    return dict(zip("xy", np.random.default_rng(1).normal(size=(2, rows)), strict=True))


@both
def test_units_that_all_go_through_the_same_steps(make, is_laid_out):
    wave = np.arange(240) % 6
    wave = wave if is_laid_out else np.random.default_rng(0).permutation(wave)
    report = audit(make, firm=[f"F{n // 6}" for n in range(240)], wave=wave, **noise(240))
    assert suspected(report) == ["firm"] * is_laid_out
    assert ("go through the same values of 'wave'" in str(report)) == is_laid_out


def test_pupils_numbered_within_each_school_are_no_panel(make):
    row = np.arange(600)
    assert not suspected(audit(make, school=row // 20 + 1, pupil=row % 20 + 1, **noise(600)))


@both
def test_sets_that_each_match_one_case(make, is_laid_out):
    rng, case = np.random.default_rng(0), (np.arange(450) % 3 == 0).astype(int)
    case = case if is_laid_out else rng.permutation(case)
    report = audit(make, stratum=np.arange(450) // 3 + 1, x=rng.random(450), y=case)
    assert suspected(report) == ["stratum"] * is_laid_out


@both
def test_nameless_blocks_get_a_note(make, is_laid_out):
    block = np.arange(60) // 12 if is_laid_out else np.random.default_rng(0).integers(0, 5, 60)
    report = audit(make, v1=[f"block {n}" for n in block], **noise(60))
    assert not report.suspects
    assert (("suspect_group", "v1") in noted(report)) == is_laid_out


@pytest.mark.parametrize(("levels", "is_suspect"), [(5, False), (8, True)])
def test_a_handful_of_levels_is_a_category_whatever_its_impact(make, levels, is_suspect):
    rng = np.random.default_rng(0)
    key = np.array([f"kind of {letter}" for letter in "abcdefgh"])[rng.integers(0, levels, 400)]
    assert suspected(audit(make, v1=key, **table(key))) == ["v1"] * is_suspect


@pytest.mark.parametrize(
    ("name", "sizes", "check"),
    [
        ("scan_result", [18, 12, 17, 5, 23, 32], "target_leak"),
        ("v1", [18, 12, 17, 5, 23, 32], "target_leak"),
        ("patient", [18, 12, 17, 5, 23, 32], "suspect_group"),
        ("v1", [12] * 10, "suspect_group"),
    ],
)
def test_a_few_grades_of_the_target_are_no_units(make, name, sizes, check):
    grade = np.arange(len(sizes)).repeat(sizes)
    x = grade % 3 + np.random.default_rng(0).normal(0, 0.3, len(grade))
    report = audit(make, **{name: [f"g{n}" for n in grade]}, x=x, y=(grade > 3).astype(int))
    assert [(f.check, f.subject) for f in report.suspects] == [(check, name)]
    assert (f"group={name!r}" in report.recommended) == (check == "suspect_group")


def test_a_few_bins_of_the_target_are_no_units(make):
    data = noise(400)
    tenth = np.argsort(np.argsort(data["y"])) // 40
    report = audit(make, v1=[f"q{n * 7 % 10}" for n in tenth], **data)
    assert [(f.check, f.subject) for f in report.suspects] == [("target_leak", "v1")]
