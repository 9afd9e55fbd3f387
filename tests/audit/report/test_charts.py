"""What the page shows beside the findings."""

import json

import numpy as np

import foldframe as ff


def charts(report):
    return json.loads(report.to_json())["charts"]


def test_every_fold_has_a_bar_beside_the_hold_outs(make):
    frame = make({"y": [0, 1] * 100}).cv.holdout().cv.kfold(10)
    assert [len(chart["bars"]) for chart in charts(frame.cv.check(stratify="y"))] == [2, 10]


def test_a_rare_class_that_is_off_is_in_the_chart(make):
    y = [*"abcdefgh" * 100, *["rare"] * 12]
    frame = make({"y": y, "fold": [n // 8 % 10 for n in range(800)] + [3] * 12})
    assert "rare" in charts(frame.cv.check(stratify="y"))[0]["legend"]


def test_near_copies_are_shown_down_to_the_threshold(make):
    turns = np.arange(20) * 0.3
    gaps = np.append(np.zeros(14), np.linspace(0.02, 0.13, 6))
    vectors = [[np.cos(t), np.sin(t)] for t in (*turns, *(turns + gaps))]
    frame = make({"v": vectors, "set": ["train"] * 20 + ["test"] * 20})
    report = frame.cv.check(apart=ff.similar("v", 0.99, metric="cosine"))
    pairs = next(f.example_rows for f in report.findings if f.check == "apart")
    cosines = [np.dot(vectors[a], vectors[b]) for a, b in pairs]
    assert (len(pairs), round(cosines[0], 6), round(cosines[-1], 3)) == (5, 1, 0.992)
