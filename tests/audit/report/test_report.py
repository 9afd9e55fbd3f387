import datetime as dt
import json
import pickle
from html.parser import HTMLParser
from pathlib import Path

import pytest

import foldframe as ff
from tests.schemes.catalogue import table
from tests.support import as_dict, values

HOSTILE = "<script>alert(1)</script>\x1b[31m"


@pytest.fixture
def report(make):
    data = {
        HOSTILE: [HOSTILE, "b", HOSTILE, "c"],
        "t": [1, 2, 3, 4],
        "set": ["train", "train", "test", "test"],
    }
    return make(data).cv.check(group=HOSTILE, time="t", duplicates=[HOSTILE], drift=True)


def test_a_report_is_its_verdict(report):
    assert (bool(report), report.ok, report.failed) == (False, False, {"group", "duplicates"})
    with pytest.raises(ff.LeakageError, match="Failed: group, duplicates") as caught:
        report.raise_if_failed()
    assert pickle.loads(pickle.dumps(caught.value)).report.failed == report.failed


def test_what_did_not_run_is_skipped_and_said(report):
    assert [f.check for f in report.findings if f.status == "skipped"] == ["apart", "balance"]
    assert "Not checked: apart (pass apart=), balance (pass stratify=)" in str(report)
    assert "preprocessing" in str(report)
    assert len(report.rows("time")) == 0
    with pytest.raises(ff.FoldframeError, match="did not run"):
        report.rows("balance")


def test_the_json_format_is_version_two(report):
    data = json.loads(report.to_json())
    assert list(data) == [
        "format_version",
        "ok",
        "failed",
        "rows",
        "assignments",
        "findings",
        "beyond_columns",
        "provenance",
        "charts",
    ]
    assert (data["format_version"], data["ok"], data["rows"]) == (2, False, 4)
    assert data["assignments"] == [
        {"name": "set", "kind": "holdout", "columns": ["set"], "splits": 1}
    ]
    group = data["findings"][1]
    assert list(group) == [
        "check",
        "status",
        "message",
        "assignment",
        "subject",
        "splits",
        "counts",
        "effect",
        "examples",
        "remedy",
        *("statement", "summary", "compared", "values", "also_in", "is_suspect", "fixes"),
        "impact",
        "citations",
    ]
    touched = {"contaminated_test_rows": 1, "test_rows": 2}
    assert group["counts"] == {"keys": 1, "rows": 2, "distinct_keys": 3, "splits": 1, **touched}


def test_findings_as_a_frame_of_the_callers_type(make, report):
    frame = report.to_frame()
    assert type(frame) is type(make({"x": [1]}))
    assert values(frame, "status")[:4] == ["pass", "fail", "pass", "fail"]
    assert values(frame, "keys")[:2] == [None, 1]


@pytest.mark.parametrize("render", ["to_html", "_repr_html_"])
def test_user_text_stays_text_in_html(report, render):
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attrs: tags.append((tag, dict(attrs))),
        text.append,
    )
    parser.feed(getattr(report, render)())
    assert "<script>alert(1)</script>" in "".join(text)
    assert not [
        tag for tag, attrs in tags if tag in ("script", "link") or {"src", "href"} & set(attrs)
    ]


def test_notebook_styles_are_scoped(report):
    styles = report._repr_html_().split("<style>")[1].split("</style>")[0]
    selectors = [s for rule in styles.split("}")[:-1] for s in rule.split("{")[0].split(",")]
    assert all(selector.strip().startswith(".foldframe") for selector in selectors)


def test_control_characters_do_not_reach_the_terminal(report):
    assert "\x1b" not in str(report)


def test_many_splits_with_one_fault_are_one_finding(make):
    report = make({"g": [n % 4 for n in range(40)]}).cv.monte_carlo(120).cv.check(group="g")
    (found,) = [f for f in report.findings if f.check == "group"]
    assert (found.counts["splits"], len(found.splits)) == (120, 100)
    assert "in all 120 splits" in found.message


def test_summary_of_folds(make):
    data = {
        "fold": [0, 0, 1, 1, -1, None],
        "g": list("abbcdz"),
        "y": [0, 1, 1, 1, 0, 0],
        "t": [5, 6, 1, None, 3, 9],
    }
    assert as_dict(make(data).cv.summary(group="g", stratify="y", time="t")) == {
        "split": ["fold=0", "fold=0", "fold=1", "fold=1"],
        "side": ["train", "valid"] * 2,
        "rows": [3, 2, 3, 2],
        "share": [0.6, 0.4, 0.6, 0.4],
        "left_out": [1] * 4,
        "groups": [3, 2, 3, 2],
        "y=0": [1 / 3, 0.5, 2 / 3, 0],
        "y=1": [2 / 3, 0.5, 1 / 3, 1],
        "first": [1, 5, 3, 1],
        "last": [3, 6, 6, 1],
    }


def test_summary_keeps_the_time_zone_and_counts_draws(make):
    from zoneinfo import ZoneInfo

    times = [dt.datetime(2024, 1, n, tzinfo=ZoneInfo("Asia/Tokyo")) for n in (1, 2, 3)]
    frame = make({"t": times, "split_0": ["train", "train", "valid"], "split_0_draws": [2, 1, 0]})
    summary = frame.cv.summary(time="t")
    assert (values(summary, "rows"), values(summary, "last")) == ([3, 1], times[1:])
    assert values(summary, "last")[0].hour == 0


@pytest.mark.parametrize(
    "checks",
    [
        {"group": "g", "stratify": "y"},
        {"group": "visit", "time": "t", "gap": "1d"},
        {"time": "t", "order": "purged", "label_end": "end", "embargo": "2d"},
    ],
)
@pytest.mark.parametrize("scheme", ["holdout", "monte_carlo"])
def test_a_remedy_passes_every_check_that_was_asked_for(make, scheme, checks):
    data = table()
    df = getattr(make(data | {"visit": [day.toordinal() // 4 for day in data["t"]]}).cv, scheme)()
    faults = [finding for finding in df.cv.check(**checks).findings if finding.status == "fail"]
    assert faults
    for fault in faults:
        mended = eval(fault.remedy.partition("again: ")[2], {"df": df})
        assert mended.cv.check(**checks).ok


@pytest.mark.parametrize("checks", [{"group": "g"}, {"time": "t"}])
@pytest.mark.parametrize("outer", ["kfold", "monte_carlo"])
def test_the_remedy_for_inner_splits_names_their_own_outer_ones(make, outer, checks):
    df = getattr(make(table()).cv, outer)(2, prefix="a")
    df = df.cv.kfold(2, prefix="a", within="a_fold" if outer == "kfold" else "a_split")
    (fault,) = [f for f in df.cv.check("a_inner", **checks).findings if f.status == "fail"]
    assert eval(fault.remedy.partition("again: ")[2], {"df": df}).cv.check("a_inner", **checks).ok


def test_the_remedy_for_a_broken_nesting_replaces_the_prefixed_columns(make):
    data = as_dict(make({"id": range(12)}).cv.nested(2, 2, prefix="a"))
    df = make(data | {"a_inner_0": data["a_inner_1"]})
    (fault,) = [f for f in df.cv.check(group="id").findings if f.status == "fail"]
    assert eval(fault.remedy.partition("again: ")[2], {"df": df}).cv.check(group="id").ok


def test_a_report_of_format_one_is_read_whole():
    stored = (Path(__file__).parent / "report_format_1.json").read_text(encoding="utf-8")
    report = ff.Report.from_json(stored)
    assert (report.failed, report.assignments) == (
        {"group", "balance", "time", "duplicates"},
        ("set", "fold"),
    )
    old, new = json.loads(stored), json.loads(report.to_json())
    for was, now in zip(old.pop("findings"), new["findings"], strict=True):
        assert was == {name: now[name] for name in was}
    assert old | {"format_version": 2} == {name: new[name] for name in old}
    redacted = json.loads(report.to_json(examples=False))["findings"]
    assert any(f["examples"] for f in new["findings"])
    assert not any(f["examples"] or "Namely" in f["message"] for f in redacted)
    assert str(report).startswith("Failed: group, balance, time, duplicates (240 rows")
    assert "ff-fail" in report.to_html()
    assert len(report.to_frame()) == len(json.loads(stored)["findings"])
    with pytest.raises(ff.FoldframeError, match="not its rows"):
        report.repair()


def test_todays_report_survives_json(report):
    again = ff.Report.from_json(report.to_json())
    assert (again.findings, str(again)) == (report.findings, str(report))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("report.json", "not the JSON of a report"),
        ("[1]", "not the JSON of a report"),
        ('{"format_version": 1}', "not the JSON of a report"),
        ('{"format_version": 99}', "Upgrade"),
        (None, "not the JSON of a report"),
    ],
)
def test_other_text_is_no_report(text, message):
    with pytest.raises(ff.FoldframeError, match=message):
        ff.Report.from_json(text)
