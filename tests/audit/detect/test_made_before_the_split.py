"""Leaks that wrangling leaves in a finished table, each beside its honest twin."""

import numpy as np
import pandas as pd
import pytest

from tests.audit import planted


def noise(rows=900):
    return pd.DataFrame(
        np.random.default_rng(9).normal(size=(rows, 2)).round(2), columns=["a", "b"]
    )


def suspects(make, table, target, **arguments):
    data = {n: c.to_numpy() if c.dtype.kind in "iufbM" else c.tolist() for n, c in table.items()}
    found = make(data).cv.audit(target=target, **arguments).suspects
    return {f.subject: f for f in found if f.check in ("target_leak", "synthetic_rows")}


@pytest.mark.parametrize("plant", planted.PLANTS)
@pytest.mark.parametrize("is_honest", [False, True])
def test_a_planted_leak_is_found_in_any_row_order_and_its_twin_is_not(make, plant, is_honest):
    table, target, subject = plant(noise().cv.holdout(), np.random.default_rng(0), is_honest)
    found = suspects(make, table.sample(frac=1, random_state=0), target)
    assert list(found) == ([] if is_honest else [subject])


@pytest.mark.parametrize(
    ("plant", "said"),
    [
        (planted.smoothed_mean, "mean of 'won' for each 'shop'"),
        (planted.lead, "later rows' 'step'"),
        (planted.unshifted_window, "holds the row's own"),
    ],
)
def test_the_finding_names_the_kind(make, plant, said):
    table, target, subject = plant(noise().cv.holdout(), np.random.default_rng(0), False)
    assert said in suspects(make, table, target)[subject].message


def test_a_keys_mean_leaks_once_the_key_is_grouped_or_dropped_too(make):
    table, target, _ = planted.key_mean(noise().cv.holdout(), np.random.default_rng(0), False)
    assert "rate" in suspects(make, table.drop(columns="shop"), target)
    assert "rate" in suspects(
        make, table.drop(columns="set").cv.grouped("shop"), target, group="shop"
    )


def test_a_mean_over_the_training_rows_leaks_into_their_folds(make):
    table, target, _ = planted.key_mean(noise().cv.holdout(), np.random.default_rng(0), True)
    assert "rate" in suspects(make, table.cv.kfold(), target)


def test_a_window_within_each_series_of_a_panel(make):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"firm": np.tile(list("abcdefgh"), 60), "year": np.arange(1950, 2010).repeat(8)}
    )
    sales = pd.Series(rng.normal(size=len(table))).groupby(table["firm"])
    table = table.assign(
        sales=sales.obj,
        ahead=sales.shift(-1),
        behind=sales.shift(1),
        usual=sales.transform(lambda s: s.ewm(alpha=0.3, adjust=False).mean()),
    )
    assert set(suspects(make, table.cv.holdout(time="year"), "sales")) == {"ahead", "usual"}


@pytest.mark.parametrize(
    ("target", "is_leak"),
    [
        (lambda took, promised, luck: took > promised, True),
        (lambda took, promised, luck: np.where(took > 1.2 * promised, "late", "fine"), True),
        (lambda took, promised, luck: took * promised, True),
        (lambda took, promised, luck: took + luck > promised, False),
    ],
)
def test_two_columns_that_decide_the_target(make, target, is_leak):
    rng = np.random.default_rng(0)
    took, promised = rng.integers(1, 15, (2, 900))
    table = noise().assign(
        took=took, promised=promised, y=target(took, promised, rng.normal(0, 2, 900))
    )
    assert list(suspects(make, table.cv.holdout(), "y")) == (["took+promised"] if is_leak else [])


@pytest.mark.parametrize("is_leak", [True, False])
def test_a_source_that_supplies_one_whole_class(make, is_leak):
    rng = np.random.default_rng(0)
    label = rng.choice(["cat", "dog", "fox", "owl"], 900)
    is_ours = (label == "owl") & (is_leak | (rng.random(900) < 0.7))
    table = noise().assign(
        label=label, source=np.where(is_ours, "zoo", rng.choice(["web", "vet"], 900))
    )
    assert list(suspects(make, table.cv.holdout(), "label")) == (["source"] if is_leak else [])


@pytest.mark.parametrize(
    "columns",
    [
        lambda t: {"x": t, "y": 3 * t + 1, "z": -t},
        lambda t: {"x": t, "y": np.sin(t), "z": np.exp(t / 9)},
        lambda t: {"x": np.arange(len(t)) // 60 / 7, "y": np.arange(len(t)) % 60 / 7},
        lambda t: {"grade": t.round(1), "usual": t[::-1], "above": t.round(1) - t[::-1]},
        lambda t: {"x": t.round(1), "y": t[::-1].round(1)},
    ],
)
def test_lines_curves_and_grids_are_not_synthetic(make, columns):
    table = pd.DataFrame(columns(np.random.default_rng(0).random(3_000) * 10))
    assert not suspects(make, table.cv.holdout(), None)
