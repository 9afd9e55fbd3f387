"""Leaks that no single, well-filled ID column shows. Each has an honest twin."""

import numpy as np
import pytest

from tests.audit.reading import loud, suspected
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
