"""`repair` against plain loops."""

import random

import pandas as pd
import pytest

import foldframe as ff
from tests import oracles
from tests.audit.checks.test_generated import random_split
from tests.support import as_dict, finding, quietly, values


def leaks(data, a, b, checks):
    """Whether row `a` on an earlier side and row `b` on a later one may not both stay."""
    late = data["end"][a] + 1 >= data["t"][b]
    if checks.get("order") == "purged":
        late = data["t"][a] <= data["end"][b] + 1 and data["end"][a] >= data["t"][b]
    return (
        ("group" in checks and data["g"][a] is not None and data["g"][a] == data["g"][b])
        or ("duplicates" in checks and (data["y"][a], data["t"][a]) == (data["y"][b], data["t"][b]))
        or ("time" in checks and late and ("by" not in checks or data["s"][a] == data["s"][b]))
    )


CHECKS = [
    {"group": "g"},
    {"group": "g", "duplicates": ["y", "t"]},
    {"time": "t", "label_end": "end", "gap": 1, "by": "s"},
    {"time": "t", "label_end": "end", "embargo": 1, "order": "purged", "group": "g"},
]


@pytest.mark.parametrize("checks", CHECKS)
@pytest.mark.parametrize("side", ["train", "later"])
@pytest.mark.sweep
def test_repair_removes_just_the_rows_that_it_must(make, checks, side):
    repaired = 0
    for seed in range(60):
        data = random_split(random.Random(seed))
        report = make(data).cv.check("labels", **checks)
        splits = oracles.sides_of(data["labels"])
        if report.ok or len(splits[0]) == 3 or "Nothing was compared" in str(report):
            continue
        is_folds = len(splits) > 1
        later = "valid" if is_folds else "test"
        expected = []
        for early, late in splits:
            gone = {
                (a if side == "train" else b)
                for a in early
                for b in late
                if leaks(data, a, b, checks)
            }
            expected.append([sorted(set(rows) - gone) for rows in (early, late)])
        if not all(map(all, expected)):
            with pytest.raises(ff.FoldframeError, match="no rows in"):
                report.repair(later if side == "later" else side)
            continue
        try:
            with quietly():
                mended = report.repair(later if side == "later" else side)
        except ff.FoldframeError as error:
            # What is left may have no key or series in common, so that nothing can be compared.
            assert "compared" in str(error)  # noqa: PT017
            continue
        names = [f"split_{n}" for n in range(len(splits))] if is_folds else ["labels"]
        assert [oracles.sides_of(values(mended, name))[0] for name in names] == expected
        assert mended.cv.check(**checks).ok
        repaired += 1
    assert repaired > 5


def test_the_contaminated_rows_are_counted_for_each_side(make):
    data = {"g": [1, 2, 1, 3, 3, 4, 5], "t": [1, 5, 4, 6, 6, 7, 8]}
    frame = make(data | {"set": ["train"] * 2 + ["valid"] * 2 + ["test"] * 3})
    report = frame.cv.check(group="g", time="t")
    assert "2 of 2 valid rows (100%) and 1 of 3 test rows (33%)" in finding(report, "group").message
    assert "1 of 2 valid rows (50%) and 1 of 3 test rows (33%)" in finding(report, "time").message


def test_a_leak_between_other_sides_needs_them_named(make):
    frame = make({"g": [1, 2, 3, 4, 1, 3], "set": ["train"] * 2 + ["valid"] * 2 + ["test"] * 2})
    report = frame.cv.check(group="g")
    with pytest.raises(ff.FoldframeError, match="other sides leak"):
        report.repair()
    assert values(report.repair(["train", "valid"]), "set") == [
        None,
        "train",
        None,
        "valid",
        "test",
        "test",
    ]
    assert "repair(['train', 'valid'])" in finding(report, "group").remedy


def test_a_row_that_leaves_training_leaves_the_folds_too(make):
    frame = make(
        {"g": [1, 2, 3, 4, 1], "set": ["Train"] * 4 + ["TEST"], "fold": [0, 0, 1, 1, None]}
    )
    mended = frame.cv.check(group="g").repair()
    assert as_dict(mended) == as_dict(frame) | {
        "set": [None, *["Train"] * 3, "TEST"],
        "fold": [None, 0, 1, 1, None],
    }


@pytest.mark.parametrize(
    ("labels", "roles"),
    [
        ([False, False, False, True], {True: "test", False: "train"}),
        (["train", "train", "train", None], {None: "test"}),
        ([0, 0, 1, -1], {-1: "test"}),
    ],
)
def test_repair_of_columns_that_need_roles(make, labels, roles):
    name = "fold" if -1 in labels else "mine"
    mended = make({"g": [1, 2, 3, 1], name: labels}).cv.check(name, group="g", roles=roles).repair()
    told = {"folds": name, "roles": roles} if name in mended.columns else {}
    assert values(mended.cv.side("train", **told), "g") == [2, 3]
    assert values(mended.cv.side("test", **told), "g") == [1]


def test_repair_of_an_index_level():
    both = pd.concat({"train": pd.DataFrame({"g": [1, 2]}), "test": pd.DataFrame({"g": [1]})})
    assert both.cv.check(group="g").repair().cv.side("train")["g"].tolist() == [2]


def test_a_sound_split_is_repaired_into_itself(make):
    frame = make({"g": range(10)}).cv.kfold()
    assert as_dict(frame.cv.check(group="g").repair()) == as_dict(frame)


def test_too_many_cells_are_refused_before_any_is_made(make):
    rows = list(range(300_000))
    report = make({"g": [n // 2 for n in rows], "fold": [n % 9_000 for n in rows]}).cv.check(
        group="g"
    )
    with pytest.raises(ff.LimitError, match="2,700,000,000 cells"):
        report.repair()
