"""A case on either side of each threshold that the manual gives."""

import datetime as dt

import numpy as np
import pytest
from scipy.stats import norm

from tests.support import finding


def suspected(frame, check, **options):
    return [each.subject for each in frame.cv.audit(**options).suspects if each.check == check]


def alike_within_keys(keys, rows, share, is_even=True):
    """Of the variance of `x`, this share goes with the key, beyond what chance gives."""
    rng, key = np.random.default_rng(0), np.arange(keys * rows) // rows
    within = rng.normal(size=(keys, rows))
    within -= within.mean(axis=1, keepdims=True)
    within *= np.sqrt((1 - share) * (rows - 1) / rows) / within.std()
    means = rng.permutation(norm.ppf((np.arange(keys) + 0.5) / keys))
    means *= np.sqrt(share + (1 - share) / rows) / means.std(ddof=1)
    order = rng.permutation(len(key))
    if not is_even:
        order = order[(key[order] % 2 == 0) | (order % rows < rows / 2)]
    return {"k": [f"k{n}" for n in key[order]], "x": (means[:, None] + within).ravel()[order]}


@pytest.mark.parametrize(
    ("name", "keys", "rows", "share", "is_suspect"),
    [
        ("kennel", 300, 10, 0.15, True),
        ("kennel", 300, 30, 0.06, False),
        ("clinic", 300, 30, 0.06, True),
        ("clinic", 300, 30, 0.01, False),
        # The likeness is five deviations beyond chance in the first, and two in the second.
        ("kennel", 200, 2, 0.4, True),
        ("kennel", 100, 2, 0.2, False),
    ],
)
def test_an_id_needs_a_tenth_of_a_column_and_four_deviations(
    make, name, keys, rows, share, is_suspect
):
    data = alike_within_keys(keys, rows, share)
    frame = make({name: data.pop("k"), **data}).cv.kfold()
    assert suspected(frame, "suspect_group") == [name] * is_suspect


@pytest.mark.parametrize(("keys", "is_noted"), [(4, True), (3, False)])
def test_a_unit_has_four_keys(make, keys, is_noted):
    data = alike_within_keys(keys, 30, 0.9)
    findings = make({"site": data.pop("k"), **data}).cv.kfold().cv.audit().findings
    assert [f.subject for f in findings if f.status in ("warn", "note")] == ["site"] * is_noted


@pytest.mark.parametrize(
    ("keys", "share", "is_suspect"), [(5, 0.9, False), (30, 0.9, True), (100, 0.3, True)]
)
def test_a_nameless_unit_has_many_keys(make, keys, share, is_suspect):
    frame = make(alike_within_keys(keys, 16, share, is_even=False)).cv.kfold()
    assert suspected(frame, "suspect_group") == ["k"] * is_suspect


@pytest.mark.parametrize(("share", "is_suspect"), [(0.97, True), (0.9, False)])
def test_a_target_leak_explains_95_percent(make, share, is_suspect):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 4000)
    y = x + rng.normal(0, x.std() * np.sqrt(1 / share - 1), 4000)
    assert (
        suspected(make({"x": x, "y": y}).cv.kfold(), "target_leak", target="y")
        == ["x"] * is_suspect
    )


@pytest.mark.parametrize(("on_top", "is_suspect"), [(70, True), (50, False)])
def test_a_place_is_suspect_from_60_percent_of_the_rows(make, on_top, is_suspect):
    rng = np.random.default_rng(0)
    towns = np.append(
        np.arange(500) % 40, [n % 40 if n < on_top else 40 + n % 5 for n in range(100)]
    )
    lon, lat = rng.uniform(-60, 60, (2, 45))[:, towns] + rng.normal(0, 0.001, (2, 600))
    sides = ["train"] * 500 + ["test"] * 100
    frame = make(
        {
            "lon": lon,
            "lat": lat,
            "rain": rng.normal(size=45)[towns] + rng.normal(0, 0.1, 600),
            "set": sides,
        }
    )
    assert suspected(frame, "suspect_place") == ["lon+lat"] * is_suspect


@pytest.mark.parametrize(("early", "is_suspect"), [(12, True), (8, False)])
def test_a_time_is_suspect_from_a_tenth_of_the_later_rows(make, early, is_suspect):
    days = [*range(400), *range(400 - early, 500 - early)]
    when = [dt.date(2020, 1, 1) + dt.timedelta(day) for day in days]
    frame = make({"when": when, "x": np.arange(500) / 7, "set": ["train"] * 400 + ["test"] * 100})
    assert suspected(frame, "suspect_time") == ["when"] * is_suspect


@pytest.mark.parametrize(("changed", "is_suspect"), [(12, True), (22, False)])
def test_a_near_copy_shares_70_percent_of_its_5_grams(make, changed, is_suspect):
    letters = np.random.default_rng(0).choice([*"abcdefghijklmnopqrstuvwxyz"], (101, 100))
    letters[:, 9::10] = " "
    letters[100, changed:] = letters[0, changed:]
    frame = make({"text": ["".join(row) for row in letters], "set": ["train"] * 80 + ["test"] * 21})
    assert suspected(frame, "near_duplicates") == ["text"] * is_suspect


@pytest.mark.parametrize(("shift", "status"), [(0.06, "warn"), (0.04, "pass")])
def test_drift_warns_from_a_distance_of_a_twentieth(make, shift, status):
    x = np.linspace(0, 1, 10_000)
    frame = make({"x": np.append(x, x + shift), "set": ["train"] * 10_000 + ["test"] * 10_000})
    assert finding(frame.cv.check(drift=True), "drift").status == status


@pytest.mark.parametrize(("positives", "status"), [(4_560, "fail"), (4_440, "pass")])
def test_a_class_is_off_from_a_tenth_of_its_count(make, positives, status):
    y = np.concatenate([np.arange(80_000) < 20_500 - positives, np.arange(20_000) < positives])
    frame = make({"y": y, "set": ["train"] * 80_000 + ["test"] * 20_000})
    assert finding(frame.cv.check(stratify="y"), "balance").status == status
