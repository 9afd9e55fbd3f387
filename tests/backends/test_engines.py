"""One suite for Polars lazy, DuckDB and Spark, which compares each with the in-memory result."""

import datetime as dt
import json

import polars as pl
import pytest

import foldframe as ff
from foldframe.audit.profile import sample
from foldframe.backends import polars_lazy_table
from foldframe.backends import table as table_module
from tests import manual
from tests.audit.clinic import clinic, crossing_keys
from tests.backends.engines import verdicts
from tests.schemes.catalogue import KEYED, table
from tests.schemes.test_growing import GOLDEN, KEYS
from tests.support import quietly

FRAME = pl.DataFrame(table())


def plain(frame, names=None):
    return frame.sort("row").select(names or pl.all()).to_dict(as_series=False)


def assert_same(engine, lazy, eager):
    assert isinstance(lazy, engine.kind)
    collected = engine.collect(lazy)
    assert collected.columns == eager.columns
    assert plain(collected) == plain(eager)


@pytest.mark.parametrize("name", KEYED)
def test_a_scheme_gives_the_in_memory_labels(engine, load, name):
    assert_same(engine, KEYED[name](ff.cv(load(FRAME))), KEYED[name](FRAME.cv))


def test_a_chain_is_the_same_each_time_it_is_evaluated(engine, load):
    def chain(frame):
        sets = ff.cv(frame).holdout(0.2, group="g", stratify="y")
        folds = ff.cv(sets).grouped("g", k=2, stratify="y")
        return ff.cv(ff.cv(folds).hashed("item", k=2, within="fold")).verify("fold", group="g")

    lazy = chain(load(FRAME))
    for _ in range(2):
        assert_same(engine, lazy, chain(FRAME))
    assert_same(engine, ff.cv(lazy).side("test"), chain(FRAME).cv.side("test"))
    assert_same(
        engine, ff.cv(lazy).hashed("g", test=0.3, overwrite=True), FRAME.cv.hashed("g", test=0.3)
    )


def test_a_lazy_frame_keeps_its_order_and_types():
    big = pl.concat([FRAME] * 2000).with_row_index("n")
    assert (
        big.lazy()
        .cv.holdout(group="g")
        .cv.grouped("g")
        .collect()
        .equals(big.cv.holdout(group="g").cv.grouped("g"))
    )


@pytest.mark.parametrize("missing", ["skip", "together"])
def test_messy_and_missing_keys(engine, load, missing):
    texts = [*KEYS, "ANN", "12.0", None, " "]
    numbers = [1.0, 2.0, float("nan"), None, 1e15] * 3
    frame = pl.DataFrame({"row": range(15), "text": texts, "n": numbers}).with_columns(
        kind=pl.col("text").cast(pl.Categorical)
    )
    lazy = load(frame)
    for call in (
        lambda cv: cv.leave_one_out("kind", missing=missing),
        lambda cv: cv.leave_one_out("n", missing=missing),
        lambda cv: cv.hashed(ff.combined("text", "n"), 99, missing=missing),
    ):
        assert plain(engine.collect(call(ff.cv(lazy))), "fold") == plain(call(frame.cv), "fold")
    for call in ("grouped", "hashed"):
        with pytest.raises(ff.FoldframeError, match="2 missing keys"):
            getattr(ff.cv(lazy), call)("text", missing="error")


def test_hashed_has_its_golden_values(engine, load):
    labelled = ff.cv(load(pl.DataFrame({"row": range(len(KEYS)), "key": KEYS}))).hashed("key", 1000)
    assert plain(engine.collect(labelled))["fold"] == GOLDEN


def test_keep_reads_an_earlier_table_in_the_engine(engine, load):
    old = FRAME.head(30).cv.grouped("g", k=3)
    assert_same(
        engine,
        ff.cv(load(FRAME)).grouped("g", 3, keep=load(old)),
        FRAME.cv.grouped("g", 3, keep=old),
    )


MOMENTS = pl.Series(
    [dt.datetime(2024, 3, 7) + dt.timedelta(seconds=1777.123 * n) for n in range(300)]
)
TIMES = {
    "naive": MOMENTS,
    "before 1970": MOMENTS.dt.offset_by("-60y"),
    "zoned": MOMENTS.dt.replace_time_zone("UTC").dt.convert_time_zone("America/New_York"),
    "text": MOMENTS.cast(pl.String),
}


@pytest.mark.parametrize("times", TIMES.values(), ids=TIMES)
def test_times_are_cut_on_the_columns_calendar(engine, load, times):
    frame = pl.DataFrame({"row": range(300), "t": times})
    lazy, eager = (
        ff.cv(f).rolling("t", 3, history="2d", horizon="1d", gap="50m")
        for f in (load(frame), frame)
    )
    assert plain(engine.collect(lazy), "^split.*$") == plain(eager, "^split.*$")
    assert ff.cv(lazy).summary("split_2", time="t").equals(eager.cv.summary("split_2", time="t"))


def test_a_plan_over_too_many_keys_is_refused_but_durations_and_hashes_serve(
    engine, load, monkeypatch
):
    monkeypatch.setattr(table_module, "MOST_SUMMARY_ROWS", 100)
    seconds = [dt.datetime(2024, 1, 1) + dt.timedelta(seconds=20 * n) for n in range(600)]
    frame = pl.DataFrame({"row": range(600), "t": seconds})
    cv = ff.cv(load(frame))
    with pytest.raises(ff.LimitError, match=r"over 100 distinct values of 'row'.*hashed"):
        cv.grouped("row")
    assert_same(engine, cv.holdout("1h", time="t"), frame.cv.holdout("1h", time="t"))
    report = ff.cv(cv.hashed("row")).check(group="row", time="t", duplicates=True)
    assert report.failed == {"time"}


@pytest.mark.parametrize(
    "split",
    [lambda cv: cv.holdout(0.2, valid=0.3), lambda cv: cv.kfold(3), lambda cv: cv.bootstrap(1)],
)
def test_the_report_and_its_rows_equal_those_in_memory(engine, load, split):
    messy = FRAME.with_columns(
        g=pl.when(pl.col("row") % 9 == 0)
        .then(pl.col("g").str.to_uppercase() + " ")
        .when(pl.col("row") > 3)
        .then("g")
    )
    frame = split(messy.cv)
    checks = {
        "group": "g",
        "stratify": "item",
        "time": "t",
        "label_end": "end",
        "by": "site",
        "duplicates": ["y", "t"],
        "drift": ["price", "g", "t"],
    }
    lazy, eager = ff.cv(load(frame)).check(**checks), frame.cv.check(**checks)
    assert verdicts(lazy) == verdicts(eager)
    for part in ("provenance", "charts"):
        assert json.loads(lazy.to_json())[part] == json.loads(eager.to_json())[part]
    assert eager.failed >= {"group", "time", "duplicates"}
    for check in ("structure", "group", "balance", "time", "duplicates"):
        assert_same(engine, lazy.rows(check), eager.rows(check))


def test_an_audit_is_the_in_memory_one(engine, load):
    data = clinic(paths=True, times=True)
    frame = pl.DataFrame(data | {"row": range(400), "refund": data["y"]}).cv.holdout()
    lazy, eager = ff.cv(load(frame)).audit(target="y"), frame.cv.audit(target="y")
    assert [each.subject for each in eager.suspects] == ["refund", "when", "who"]
    assert [(f.subject, f.message, f.counts) for f in lazy.suspects] == [
        (f.subject, f.message, f.counts) for f in eager.suspects
    ]
    assert_same(engine, lazy.rows("suspect_group"), eager.rows("suspect_group"))
    hidden = ff.cv(load(frame.drop("who", "when"))).audit()
    assert hidden.suspects[0].counts == eager.suspects[-1].counts


def test_a_sampled_audit_counts_the_whole_table(engine, load, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 600)
    frame = pl.DataFrame(clinic(people=3_000, visits=2)).cv.holdout()
    suspect = ff.cv(load(frame)).audit(drift=False).suspects[0]
    assert (suspect.subject, suspect.counts["keys"]) == ("who", len(crossing_keys(frame, "who")))
    assert "seeded sample" in suspect.message


def test_frames_and_summary_equal_those_in_memory(engine, load):
    frame = FRAME.cv.holdout().cv.grouped("g", k=2).cv.rebalance("y")
    cv, keys = ff.cv(load(frame)), {"group": "g", "stratify": "y", "time": "t"}
    assert cv.summary(**keys).equals(frame.cv.summary(**keys))
    for lazy, eager in zip(cv.frames()[1], frame.cv.frames()[1], strict=True):
        assert_same(engine, lazy, eager)
    assert len(cv.plot(**keys).axes[0].images) == 6


def test_other_peoples_labels_and_a_held_out_row_with_a_fold(engine, load):
    folds = [f"Fold{n}" for n in range(19)] + [None]
    frame = pl.DataFrame({"row": range(20), "Split": ["train "] * 18 + ["TEST"] * 2, "cv": folds})
    report = ff.cv(load(frame)).check("cv", group="row")
    assert plain(engine.collect(report.rows("structure")))["row"] == [18]


def test_names_and_keys_stay_data(engine, load):
    name, prefix = 'a.b `c` "d"; --', "it's \"x`."
    keys = ["O'Hara", 'say "hi"', "`t`", "a\\b", "x.y", "'); DROP TABLE t; --"] * 4
    frame = pl.DataFrame({"row": range(24), name: keys, "^c.*$": 1, "c0": 2, "*": 3})
    lazy = ff.cv(ff.cv(load(frame)).hashed(name, test=0.4, prefix=prefix)).grouped(
        name, 2, prefix=prefix
    )
    with quietly():
        eager = frame.cv.hashed(name, test=0.4, prefix=prefix).cv.grouped(name, 2, prefix=prefix)
    assert sorted(engine.collect(lazy).rows()) == eager.rows()
    assert engine.collect(lazy).columns == eager.columns
    leaky = frame.cv.kfold(2)
    checks = {"group": name, "drift": name}
    assert verdicts(ff.cv(load(leaky)).check(**checks)) == verdicts(leaky.cv.check(**checks))


@pytest.mark.parametrize(
    "call",
    [
        lambda cv: cv.kfold(prefix="b"),
        lambda cv: cv.stratified("y", prefix="b"),
        lambda cv: cv.leave_one_out(prefix="b"),
        lambda cv: cv.bootstrap(),
        lambda cv: cv.rebalance("y"),
        lambda cv: cv.splits(),
        lambda cv: cv.evaluate(None, "y", features=["price"]),
    ],
)
def test_calls_that_need_row_positions_point_to_hashed(load, call):
    with pytest.raises(ff.FoldframeError, match=r"row positions.*hashed"):
        call(ff.cv(load(FRAME.cv.kfold())))


def test_bad_tables_are_refused(load):
    with pytest.raises(ff.FoldframeError, match="no rows"):
        ff.cv(load(FRAME.head(0))).grouped("g")
    for call in ("grouped", "hashed"):
        with pytest.raises(ff.FoldframeError, match="lists"):
            getattr(ff.cv(load(pl.DataFrame({"g": [[1], [2]]}))), call)("g")
    with pytest.raises(ff.FoldframeError, match="fractions"):
        ff.cv(load(FRAME)).hashed("price")


def test_duckdb_types_of_its_own_and_a_connection_left_clean():
    import duckdb

    connection = duckdb.connect()
    relation = connection.sql(
        "SELECT md5((i % 9)::VARCHAR)::UUID AS id, (i % 6)::HUGEINT AS big, to_hours(i) AS elapsed,"
        "(i % 4)::DECIMAL(5, 2) AS amount, 'helix' AS \"FOLD\" FROM range(36) t(i)"
    )
    for key in ("id", "big", "amount"):
        assert ff.cv(ff.cv(relation).leave_one_out(key, prefix="a")).check(group=key).ok
    assert ff.cv(ff.cv(relation).holdout("1d", time="elapsed")).side("test").shape[0] == 12
    with pytest.raises(ff.FoldframeError, match="already has 'FOLD'"):
        ff.cv(relation).grouped("id", 3)
    assert connection.sql("SHOW TABLES").fetchall() == []


def test_spark_never_gathers_the_rows_or_calls_python(spark, tmp_path, monkeypatch, capsys):
    from foldframe.backends.spark_table import SparkTable

    def plan(frame):
        frame.explain()
        return capsys.readouterr().out

    fetched, fetch = [], SparkTable.fetch
    monkeypatch.setattr(
        SparkTable,
        "fetch",
        lambda self, view: fetched.append(plan(view.to_native())) or fetch(self, view),
    )
    sets = ff.cv(spark.load(FRAME, tmp_path / "frame.parquet")).hashed("g", test=0.2)
    folds = ff.cv(ff.cv(sets).grouped("g", k=3)).expanding("t", k=2, horizon="1w")
    report = ff.cv(folds).check("fold", group="item", time="t", duplicates=["y"])
    results = [folds, *ff.cv(folds).frames("fold")[0], *map(report.rows, report.failed)]
    assert len(results) == 6
    for text in map(plan, results):
        assert "Physical Plan" in text
        assert "SinglePartition" not in text
        assert "Python" not in text
    for lines in (text.splitlines() for text in fetched):
        # A total is gathered in one place, but only after each partition has added up its own.
        assert all(
            "partial_" in lines[i + 1] for i, line in enumerate(lines) if "SinglePartition" in line
        )


def test_spark_durations(spark):
    frame = spark.session.sql(
        "SELECT make_dt_interval(0, CAST(id AS INT)) AS elapsed FROM range(36)"
    )
    assert ff.cv(ff.cv(frame).holdout("1d", time="elapsed")).side("test").count() == 12


def test_the_manuals_spark_example(spark, tmp_path):
    names = {"spark": spark.session}
    for code, _ in manual.blocks(manual.ROOT / "docs" / "engines.md"):
        # Spark keeps the working folder in which it started, so the paths are made absolute.
        manual.run(code.replace('parquet("', f'parquet("{tmp_path.as_posix()}/'), names)
    expected = pl.read_parquet(tmp_path / "events.parquet").cv.hashed("user", test=0.2)
    written = pl.read_parquet(tmp_path / "train" / "*.parquet")
    assert written.sort("user").equals(expected.cv.side("train").sort("user"))
    assert names["test_error"] < 1e-6 > names["search"].avgMetrics[0]


def test_a_lazy_frame_counted_in_many_batches_gives_the_same_answers(monkeypatch):
    monkeypatch.setattr(polars_lazy_table, "_BATCH", 7)
    keys = {"group": "g", "stratify": "y"}
    lazy, eager = (frame.cv.kfold(3, **keys) for frame in (FRAME.lazy(), FRAME))
    assert lazy.collect().equals(eager)
    assert lazy.cv.summary(time="t", **keys).equals(eager.cv.summary(time="t", **keys))
    assert lazy.cv.check(group="item").to_json() == eager.cv.check(group="item").to_json()


@pytest.mark.thorough
def test_disguised_leaks_are_found_as_in_memory(engine, load):
    x = [1 / (n + 3) for n in range(40)]
    train = {"id": [f"José {n}" for n in range(40)], "x": x, "y": [0, 1] * 20, "n": range(40)}
    test = {
        "id": [f"\ufeffJOSE\u0301\u3000 {n}" for n in range(30, 70)],
        "x": [float(f"{1 / (n + 3):.15g}") for n in range(30, 70)],
        "n": range(40, 80),
    }
    frame = ff.stack(train=pl.DataFrame(train), test=pl.DataFrame(test)).rename({"n": "row"})
    frame = frame.with_columns(blob=pl.col("id").cast(pl.Binary))
    checks = {"group": ["id", "blob"], "duplicates": True, "stratify": "y"}
    lazy, eager = ff.cv(load(frame)).check(**checks), frame.cv.check(**checks)
    assert verdicts(lazy) == verdicts(eager)
    assert [f.counts["contaminated_test_rows"] for f in lazy.findings if f.status == "fail"] == [
        10
    ] * 3
    assert_same(engine, lazy.repair(), eager.repair())
    with pytest.raises(ff.FoldframeError, match="two labels"):
        ff.cv(load(frame)).hashed("id", within=None)


def test_checks_with_nothing_to_compare_fail_as_in_memory(engine, load):
    train = {"a": range(30), "b": [f"P{n}" for n in range(30)]}
    frame = ff.stack(train=pl.DataFrame(train), test=pl.DataFrame({"b": range(30)}))
    checks = {"group": ["a", "b"], "time": "a", "duplicates": ["a", "b"]}
    report = ff.cv(load(frame)).check(**checks)
    assert report.findings == frame.cv.check(**checks).findings
    assert sum("Nothing was compared" in f.message for f in report.findings) == 5


def test_folds_mixed_with_a_test_set_and_time_text_as_in_memory(engine, load):
    days = [f"{day:%d.%m.%Y}" for day in FRAME["t"]]
    frame = FRAME.with_columns(t=pl.Series(days), fold=pl.Series([0, 1, 2, None] * 60))
    checks = {"time": "t", "group": "g", "roles": {None: "test"}, "drift": "t"}
    assert verdicts(ff.cv(load(frame)).check(**checks)) == verdicts(frame.cv.check(**checks))
    plain_folds = frame.drop("fold").cv.expanding("t", 2, horizon="1w")
    assert_same(
        engine, ff.cv(load(frame.drop("fold"))).expanding("t", 2, horizon="1w"), plain_folds
    )


def test_a_holdout_under_any_name_is_found(engine, load):
    frame = FRAME.with_columns(
        part=pl.Series([None] * 40 + ["train", "test"] * 100), flag=pl.col("item") == 0
    )
    assert_same(engine, ff.cv(load(frame)).grouped("g", 2), frame.cv.grouped("g", 2))
    told = {"within": "flag", "roles": {True: "test", False: "train"}}
    assert_same(engine, ff.cv(load(frame)).hashed("g", 2, **told), frame.cv.hashed("g", 2, **told))


def test_repaired_folds_equal_those_in_memory(engine, load):
    frame = FRAME.with_columns(fold=pl.col("t").dt.month() - 1)
    checks = {"time": "t", "label_end": "end", "order": "purged"}
    assert_same(
        engine, ff.cv(load(frame)).check(**checks).repair(), frame.cv.check(**checks).repair()
    )


@pytest.mark.thorough
def test_an_outlier_hides_no_drift_in_a_large_table(engine, load):
    frame = pl.DataFrame({"t": [0, *range(10**12, 10**12 + 119_999)]}).with_columns(
        set=pl.when(pl.col("t") < 10**12 + 100_000).then(pl.lit("train")).otherwise(pl.lit("test"))
    )
    lazy, eager = (ff.cv(each).check(drift="t").findings[1] for each in (load(frame), frame))
    assert lazy.effect == eager.effect > 0.98


def test_a_source_that_gives_other_rows_later_is_an_error(engine, load):
    if engine.kind is pl.LazyFrame:
        offsets = iter(range(0, 10**6, 100))
        shifted = pl.col("g").map_batches(lambda keys: keys + next(offsets), pl.Int64)
        source = pl.LazyFrame({"g": range(100)}).select(shifted)
    else:
        source = load(pl.DataFrame({"g": range(100)}))
        changing = "CAST(floor(random() * 1e12) AS BIGINT) AS g"
        if hasattr(type(source), "project"):
            source = source.project(changing)
        else:
            source = source.selectExpr("reflect('java.util.UUID', 'randomUUID') AS g")
    folds = ff.cv(source).grouped("g")
    with pytest.raises(ff.FoldframeError, match="did not see"):
        ff.cv(folds).verify(group="g")
    with pytest.raises(Exception, match="did not see"):
        engine.collect(folds)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (pl.Series([1, 2], dtype=pl.Int16), [2, 10**17 + 1]),
        ([1.0, None], [1, 10**17 + 1]),
        ([1, 2], ["2", "x"]),
        (pl.Series([0.5, 1.5], dtype=pl.Float32), [0.1, 1.5]),
        ([dt.date(2024, 1, 1), None], ["2024-01-01", "2024-01-02"]),
        ([dt.date(2024, 1, 1), None], [dt.datetime(2024, 1, 1, 5)] * 2),
    ],
)
def test_stacking_gives_the_in_memory_rows(engine, load, one, other):
    train = pl.DataFrame({"row": [0, 1], "x": one, "y": [0.5, 1.5]})
    test = pl.DataFrame({"x": other, "row": [2, 3]})
    lazy, eager = ff.stack(train=load(train), test=load(test)), ff.stack(train=train, test=test)
    assert_same(engine, lazy, eager)
    assert ff.cv(lazy).check(group="x").failed == eager.cv.check(group="x").failed
