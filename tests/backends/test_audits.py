"""An audit on an engine: the findings of one in memory, few scans, and advice that runs there."""

import datetime as dt
import os

import narwhals as nw
import numpy as np
import polars as pl
import pytest

import foldframe as ff
from foldframe.audit.checks.duplicates import candidates
from foldframe.audit.profile import excerpt, sample
from foldframe.backends import table as table_module
from tests.backends.counting import queries, spark_jobs
from tests.backends.engines import verdicts
from tests.support import quietly


def events(rows=1_200, users=120, copies=12):
    rng = np.random.default_rng(rows)
    user = rng.integers(users, size=rows)
    taste = rng.normal(size=users)[user]
    frame = pl.DataFrame(
        {
            "user": [f"u{n:04}" for n in user],
            "height": (170 + 9 * rng.normal(size=users)[user]).round(3),
            "spent": (taste + rng.normal(size=rows) / 3).round(6),
            "at": [
                dt.datetime(2024, 1, 1) + dt.timedelta(minutes=int(n))
                for n in rng.permutation(rows)
            ],
            "shop": rng.choice(["north", "south", "west"], rows),
            "churned": taste > 0.3,
        }
    )
    return pl.concat([frame.head(rows - copies), frame.head(copies)])


def nested(frame):
    refund = pl.col("churned").cast(pl.Int8) * 5
    return frame.with_columns(
        user=pl.struct(id="user", body=pl.struct("height")),
        outcome=pl.struct(refund=refund),
        tags=pl.concat_list("shop"),
    ).drop("height")


def sentences(frame):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.integers(5_000, size=14)) for _ in range(300)]
    said = [f"{texts[n % 300]} {n // 300}" for n in range(len(frame))]
    return frame.select("churned", said=pl.Series(said))


def unsplit(frame):
    return frame.select("spent", "shop", "churned")


TABLES = {
    "flat": lambda: events().cv.holdout().cv.kfold(3),
    "nested": lambda: nested(events()).cv.holdout(),
    "copies": lambda: unsplit(events()).cv.holdout(),
    "no split": lambda: unsplit(events()),
    "missing keys": lambda: (
        events(copies=0).drop("at").with_columns(pl.col("user").replace("u0001", None)).cv.kfold(3)
    ),
    "near copies": lambda: sentences(events()).cv.holdout(),
}


def advice(report):
    codes = [fix.code for finding in report.findings for fix in finding.fixes]
    return [code for code in dict.fromkeys([report.recommended, *codes]) if code]


def run(code, table):
    with quietly():
        return eval(code, {"df": table, "ff": ff})


@pytest.fixture
def sampled(monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 2_500)
    monkeypatch.setattr(excerpt, "HEAD_ROWS", 50)
    monkeypatch.setattr(table_module, "_KEYS_IN_A_PASS", 4_000)


@pytest.mark.parametrize("name", ["flat", "nested", "missing keys", "near copies"])
def test_findings_equal_those_in_memory(engine, load, name):
    table = load(TABLES[name]())
    there, here = (ff.cv(t).audit(target="churned") for t in (table, engine.collect(table)))
    assert here.suspects
    assert verdicts(there) == verdicts(here)


@pytest.mark.parametrize("name", [name for name in TABLES if name != "nested"])
@pytest.mark.thorough
def test_advice_runs_on_its_own_engine(engine, load, name):
    table = load(TABLES[name]())
    report = ff.cv(table).audit(target="churned")
    assert report.recommended not in (None, "df")
    results = [run(code, table) for code in advice(report)]
    assert isinstance(results[0], engine.kind) == (name != "near copies")
    assert ff.cv(results[0]).check(duplicates=True).ok


def test_a_printed_audit_of_a_small_table_takes_three_queries(engine, load):
    table = load(TABLES["flat"]())
    with queries() as sent:
        report = ff.cv(table).audit(target="churned")
        assert "Recommended" in str(report) + report._repr_html_()
    # A LazyFrame is counted in batches, each of which is a query in memory.
    assert sent.call_count == (5 if engine.kind is pl.LazyFrame else 3)


@pytest.mark.usefixtures("sampled")
@pytest.mark.thorough
def test_a_sampled_audit_counts_the_whole_table_and_prints_without_it(engine, load):
    frame = nested(events(10_000, 400, 40)).cv.holdout()
    table, key = load(frame), "user.id"
    with queries() as sent:
        report = ff.cv(table).audit(target="churned")
        scans = sent.call_count
        assert "tried on a sample of" in str(report) + report._repr_html_()
    assert sent.call_count == scans <= (36 if engine.kind is pl.LazyFrame else 14)
    exact = frame.cv.audit(group=key, time="at", target="churned").findings
    by_check = {finding.check: finding.counts for finding in exact}
    found = {(f.check, f.subject): f.counts for f in report.findings}
    assert found["suspect_group", key] == by_check["group"]
    assert found["suspect_time", "at"] == by_check["time"]
    assert found["duplicates", None] == by_check["duplicates"]
    for code in advice(report):
        run(code, table)
    assert ff.cv(run(report.recommended, table)).check(duplicates=True).ok


@pytest.mark.usefixtures("sampled")
@pytest.mark.thorough
def test_counts_hold_where_keys_times_and_copies_are_too_many_to_fetch(engine, load, monkeypatch):
    for module in ("audit.request", "audit.fixes.on_engines", "backends.engine_table"):
        monkeypatch.setattr(f"foldframe.{module}.MOST_TALLIED_ROWS", 100)
    monkeypatch.setattr(candidates, "_MOST_CELLS", 10)
    frame = events(8_000, 3_000, 40).cv.holdout()
    table = load(frame)
    report = ff.cv(table).audit(target="churned", accept="at")
    by_check = {
        f.check: f.counts
        for f in frame.cv.audit(group="user", time="at", target="churned").findings
    }
    found = {f.check: f.counts for f in report.findings if f.counts}
    assert found["suspect_group"] == by_check["group"]
    assert found["duplicates"] == by_check["duplicates"]
    assert found["suspect_time"].items() < by_check["time"].items()
    assert ff.cv(run(report.recommended, table)).check(group="user").ok


@pytest.mark.usefixtures("sampled")
def test_a_repair_that_only_the_sample_finds_cheap_is_not_advised(engine, load):
    rows = np.arange(40_000)
    frame = pl.DataFrame({"user": rows // 8, "x": rows / 7}).cv.holdout()
    (leak,) = (f for f in ff.cv(load(frame)).check(group="user").findings if f.status == "fail")
    assert [fix.calls[-1].method for fix in leak.fixes] == ["holdout"]


@pytest.mark.usefixtures("sampled")
def test_a_key_that_is_missing_only_outside_the_sample(engine, load):
    frame = events(10_000, 400, 0).drop("at")
    frame = frame.with_columns(user=pl.when(pl.int_range(pl.len()) != 77).then("user")).cv.kfold(3)
    table = load(frame)
    assert ff.cv(run(ff.cv(table).audit().recommended, table)).check(group="user").ok


def test_the_message_of_a_failed_verify_takes_one_query_more(engine, load):
    counts = []
    for split in (events().cv.grouped("user"), events().cv.kfold()):
        with queries() as sent:
            try:
                ff.cv(load(split)).verify(group="user")
            except ff.LeakageError as error:
                assert "split again" in str(error) + str(error.report)  # noqa: PT017
        counts.append(sent.call_count)
    assert counts[1] == counts[0] + 1


@pytest.mark.usefixtures("sampled")
def test_an_engines_own_expression_is_a_key_of_the_sample_too(engine, load):
    frame = events(6_000, 200, 0).drop("at").cv.kfold(3)
    report = ff.cv(load(frame)).audit(group=nw.col("user").str.slice(0, 4), target="churned")
    assert report.failed == {"group"}
    assert report.findings[0].impact is not None
    assert "kfold(3, group=" in report.recommended


@pytest.mark.skipif(bool(os.environ.get("FOLDFRAME_SPARK_CONNECT")), reason="no job tracker")
@pytest.mark.usefixtures("sampled")
def test_spark_jobs(spark, tmp_path):
    session, written = spark.session, str(tmp_path / "folds")
    events(10_000, 400, 40).write_parquet(tmp_path / "events.parquet")
    table = session.read.parquet(str(tmp_path / "events.parquet"))
    before = dict(session.conf.getAll), session.catalog.listTables()

    def split():
        ff.cv(ff.cv(table).holdout(group="user")).grouped("user").write.parquet(written)

    jobs = [spark_jobs(session, split)]
    folds = session.read.parquet(written)
    jobs.append(spark_jobs(session, lambda: ff.cv(folds).verify(group="user")))
    jobs.append(spark_jobs(session, lambda: str(ff.cv(folds).audit(target="churned"))))
    assert [min(n, most) for n, most in zip(jobs, (8, 8, 40), strict=True)] == jobs
    assert (dict(session.conf.getAll), session.catalog.listTables()) == before
    assert session._jsparkSession.sharedState().cacheManager().isEmpty()


def test_a_release_against_the_last_on_an_engine(engine, load):
    old = pl.DataFrame({"id": [1, 2, 3], "set": ["train", "test", "test"]})
    new = pl.DataFrame({"id": [1, 1, 1, 2, 2, 3, 4], "set": ["train"] * 5 + ["test", None]})
    report = ff.cv(load(new)).check(group="id", against=load(old))
    assert verdicts(report) == verdicts(new.cv.check(group="id", against=old))
    assert report.failed == {"against"}
    assert ff.cv(report.repair()).check(group="id", against=old).ok
