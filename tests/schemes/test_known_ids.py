"""`holdout(by=ff.either(…))`: every ID of a held-out row also trains."""

import re
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import foldframe as ff
from tests.support import MAKERS, values

ENTITY = ff.either("head", "tail")


def graph(seed, n=600, entities=400):
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(3, entities + 3)
    head, tail = rng.choice(entities, (2, n), p=weights / weights.sum())
    # Rare entities have a relation of their own, so those are the rows that must stay.
    relation = np.where(np.maximum(head, tail) > entities / 3, "born", "knows")
    return {"head": head, "tail": [f"{each}" for each in tail], "relation": relation.tolist()}


def unseen_rows(data, sides):
    ends = [{int(head), int(tail)} for head, tail in zip(data["head"], data["tail"], strict=True)]
    trained = set().union(*(own for own, side in zip(ends, sides, strict=True) if side == "train"))
    return [row for row, own in enumerate(ends) if not own <= trained]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("test", "valid"), [(0.1, 0.1), (0.6, None), (37, None)])
def test_sizes_are_exact_and_every_id_trains(seed, test, valid):
    data = graph(seed)
    results = [m(data).cv.holdout(test, valid=valid, by=ENTITY, seed=seed) for m in MAKERS.values()]
    sides, other = (values(result, "set") for result in results)
    assert sides == other
    assert not unseen_rows(data, sides)
    assert sides.count("test") == (test if test > 1 else round(600 * test))
    assert sides.count("valid") == round(600 * (valid or 0))
    assert all(result.cv.check(by=ENTITY).ok for result in results)


def test_it_composes_with_classes_groups_and_folds(make):
    data, pair = graph(0), ff.combined("head", "tail", ordered=False)
    sets = make(data).cv.holdout(0.15, by=ENTITY, stratify="relation", group=pair)
    assert sets.cv.check(by=ENTITY, group=pair, stratify="relation", tolerance=0.1).ok
    assert abs(values(sets, "set").count("test") - 90) <= 4
    assert sets.cv.kfold().cv.check("set", by=ENTITY).ok


@pytest.mark.parametrize("seed", range(12))
def test_the_error_offers_what_brute_force_can_spare(seed):
    data = graph(seed, n=11, entities=14)
    frame, rows = pl.DataFrame(data), range(11)
    fewest = next(
        size
        for size in range(1, 12)
        for some in combinations(rows, size)
        if not unseen_rows(data, ["train" if row in some else "test" for row in rows])
    )
    with pytest.raises(ff.FoldframeError, match="too many IDs") as raised:
        frame.cv.holdout(10, by=ENTITY)
    assert int(re.search(r"\((\d+) rows?\)", str(raised.value))[1]) == 11 - fewest
    assert not unseen_rows(data, frame.cv.holdout(11 - fewest, by=ENTITY)["set"])


def test_the_check_finds_the_rows_of_a_plain_split_and_mends_it(make):
    data = graph(0)
    sets = make(data | {"row": range(600)}).cv.holdout(0.2)
    report = sets.cv.check(by=ENTITY)
    assert report.failed == {"seen"}
    assert values(report.rows("seen"), "row") == unseen_rows(data, values(sets, "set"))
    mended = eval(report.findings[1].fixes[0].code, {"df": sets, "ff": ff})
    assert not unseen_rows(data, values(mended, "set"))


def test_the_check_judges_each_fold(make):
    frame = make({"head": [1, 2, 1, 3], "tail": [2, 1, 3, 3], "fold": [0, 1, 2, 2]})
    assert frame.cv.check(by=ENTITY).findings[1].splits == ("fold=2",)


@pytest.mark.parametrize("option", [{"train": 0.5}, {"apart": "relation"}, {"time": "head"}])
def test_what_could_take_an_ids_last_row_is_refused(make, option):
    with pytest.raises(ff.FoldframeError, match="cannot be used"):
        make(graph(0)).cv.holdout(by=ENTITY, **option)
