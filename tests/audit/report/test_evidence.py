"""A report that is filed: what it records, and what it leaves out on request."""

import json
import pickle
from importlib.metadata import version

import numpy as np
import pytest

import foldframe as ff
from tests.audit.clinic import clinic
from tests.support import as_dict, take, values


def filed(frame, **asked):
    return json.loads(frame.cv.audit(target="y", **asked).to_json())


def test_it_records_the_call(make):
    record = filed(make(clinic()).cv.holdout(), group="ward")["provenance"]
    assert (record["version"], record["call"]) == (version("foldframe"), "audit")
    assert record["arguments"] == {"target": "'y'", "group": "'ward'"}


@pytest.mark.thorough
def test_the_digest_follows_the_data_and_the_split_but_not_row_order(make):
    frame = make(clinic()).cv.holdout()
    data, digest = as_dict(frame), filed(frame)["provenance"]["digest"]
    assert filed(take(frame, range(399, -1, -1)))["provenance"]["digest"] == digest
    for name in data:
        other = next(value for value in data[name] if value != data[name][0])
        changed = make(data | {name: [other, *data[name][1:]]})
        assert filed(changed)["provenance"]["digest"] != digest


def test_the_charts_show_each_side(make):
    frame = make(clinic(times=True)).cv.holdout(0.25, time="when")
    shares, spans = filed(frame)["charts"]
    y, sides = np.array(values(frame, "y")), np.array(values(frame, "set"))
    for bar in shares["bars"]:
        assert bar["spans"][0][1] == pytest.approx(1 - y[sides == bar["side"]].mean(), abs=1e-4)
    assert [bar["spans"][0] for bar in spans["bars"]] == [
        pytest.approx([0, 0.75], abs=0.01),
        pytest.approx([0.75, 1], abs=0.01),
    ]


@pytest.fixture
def secretive(make):
    """Every check has something to say of values that start with `secret`, or are in 2024."""
    data = clinic(paths=True, times=True)
    data["y"] = [f"secret{y}" for y in data["y"]]
    data["y"][300:] = ["secret1"] * 99 + ["secret<b>"]
    data["ward"][300:] = ["w1"] * 99 + ["annex"]
    data |= {name: [f"secret{value}" for value in data[name]] for name in ("who", "ward", "file")}
    data = {name: [column[350], *column[1:]] for name, column in data.items()}
    return make(data | {"set": ["train"] * 300 + ["test"] * 100})


@pytest.mark.parametrize("asked", [{}, {"group": "who", "time": "when", "stratify": "ward"}])
def test_without_examples_no_value_is_left(secretive, asked):
    report = secretive.cv.audit(target="y", **asked)
    for each in (report, ff.Report.from_json(report.to_json()), pickle.loads(pickle.dumps(report))):
        for render in (each.to_json, each.to_html):
            assert "secret" in render()
            assert "2024-" in render()
            assert "secret" not in render(examples=False)
            assert "2024-" not in render(examples=False)
    stored = ff.Report.from_json(report.to_json(examples=False))
    assert [f.counts for f in stored.findings] == [f.counts for f in report.findings]


def test_the_page_is_self_contained_and_text_stays_text(secretive):
    page = secretive.cv.audit(target="y").to_html()
    assert "secret&lt;b&gt;" in page
    assert not any(mark in page for mark in ("secret<b>", "<script", "src=", "href=", "url("))
