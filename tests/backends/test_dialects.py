"""Types and settings that only one engine has must still give the answers of memory."""

import datetime as dt
import decimal
import uuid

import duckdb
import pandas as pd
import polars as pl
import pytest

import foldframe as ff
from foldframe.backends.engine_table import NEW_CAPITALS, NEW_SMALL_LETTERS
from tests.backends.engines import verdicts
from tests.backends.test_engines import FRAME, MOMENTS, assert_same, plain
from tests.support import values

SPELLINGS = ["a", "A", "á", "b", "B ", "c", "d", "D"] * 3
KEYED_CALLS = [
    lambda cv: cv.leave_one_out("g"),
    lambda cv: cv.leave_one_out(ff.exact("g")),
    lambda cv: cv.grouped("row", 3, stratify="g"),
    lambda cv: cv.hashed(ff.exact("g"), 99),
]


def assert_labels_of_memory(engine_frame, collect):
    memory = pl.DataFrame({"row": range(24), "g": SPELLINGS})
    for call in KEYED_CALLS:
        assert plain(collect(call(ff.cv(engine_frame))), "fold") == plain(call(memory.cv), "fold")
    for key in ("g", ff.exact("g")):
        checks = {"group": key, "duplicates": "g", "drift": "g"}
        reports = [ff.cv(ff.cv(f).hashed("row", 2)).check(**checks) for f in (engine_frame, memory)]
        assert verdicts(reports[0]) == verdicts(reports[1])


@pytest.mark.parametrize("collation", ["NOCASE", "NOACCENT", "by default"])
def test_duckdb_collations_do_not_decide_what_is_equal(collation):
    connection = duckdb.connect()
    clause = f"COLLATE {collation}"
    if collation == "by default":
        clause = connection.execute("SET default_collation = 'nocase'") and ""
    connection.execute(f"CREATE TABLE t (row BIGINT, g VARCHAR {clause})")
    connection.executemany("INSERT INTO t VALUES (?, ?)", list(enumerate(SPELLINGS)))
    assert_labels_of_memory(connection.table("t"), pl.DataFrame)


def test_spark_collations_do_not_decide_what_is_equal(spark):
    frame = spark.session.createDataFrame(list(enumerate(SPELLINGS)), "row long, g string")
    collated = frame.selectExpr("row", "g COLLATE UTF8_LCASE AS g")
    assert_labels_of_memory(collated, lambda result: spark.collect(result.drop("g")))


@pytest.mark.parametrize("unit", ["S", "MS", "NS"])
def test_duckdb_timestamps_in_any_unit(unit):
    relation = duckdb.connect().sql(
        f"SELECT i AS row, (TIMESTAMP '2024-01-01' + to_hours(7 * i))::TIMESTAMP_{unit} AS t "
        "FROM range(60) r(i)"
    )
    memory = pl.DataFrame(relation)
    for call in (lambda cv: cv.expanding("t", 2, horizon="2d"), lambda cv: cv.leave_one_out("t")):
        assert plain(pl.DataFrame(call(ff.cv(relation)))) == plain(call(memory.cv))
    assert ff.cv(ff.cv(relation).holdout(time="t")).check(time="t", duplicates=True, drift="t").ok


@pytest.mark.parametrize("setting", ["enable_external_access", "python_enable_replacements"])
def test_a_locked_duckdb_connection(setting):
    relation = duckdb.connect(config={setting: False}).sql(
        "SELECT i AS row, CASE WHEN i > 2 THEN 'it''s ' || i % 7 END AS g, (i % 5) / 10 AS x, "
        "DATE '2024-01-01' + i::INT AS t FROM range(40) r(i)"
    )
    memory = pl.DataFrame(relation)
    for call in (
        lambda cv: ff.cv(cv.holdout(group="g", missing="together")).grouped("x", 2),
        lambda cv: cv.expanding("t", 2),
    ):
        assert plain(pl.DataFrame(call(ff.cv(relation)))) == plain(call(memory.cv))


@pytest.mark.parametrize(("name", "dtype"), [("HUGEINT", pl.Int128), ("UHUGEINT", pl.UInt128)])
def test_keys_of_128_bits(name, dtype):
    top = 2**127 - 1 if dtype == pl.Int128 else 2**128 - 1
    relation = duckdb.connect().sql(
        f"SELECT i AS row, '{top}'::{name} - (i % 9)::{name} AS g FROM range(36) r(i)"
    )
    keys = pl.Series([str(top - row % 9) for row in range(36)]).cast(dtype)
    memory = pl.DataFrame({"row": range(36), "g": keys})
    for call in (lambda cv: cv.grouped("g", 3), lambda cv: cv.hashed("g")):
        expected = plain(call(memory.cv), "fold")
        assert plain(pl.DataFrame(call(ff.cv(relation)).select("row, fold")), "fold") == expected
        assert plain(call(memory.lazy().cv).collect(), "fold") == expected
    for frame in (relation, memory, memory.lazy()):
        report = ff.cv(ff.cv(frame).hashed("row", 2)).check(group="g", duplicates="g")
        assert report.failed == {"group", "duplicates"}


def test_a_lazy_fold_column_of_128_bits():
    for first in (0, 5):
        frame = pl.DataFrame(
            {"x": range(4), "fold": pl.Series([first, first + 1] * 2).cast(pl.Int128)}
        )
        assert frame.lazy().cv.frames()[1][1].collect()["x"].to_list() == [1, 3]


@pytest.mark.parametrize(
    ("zone", "same"), [("GMT+8", "Asia/Shanghai"), ("+05:30", "Asia/Kolkata"), ("-03", "Etc/GMT+3")]
)
def test_spark_follows_the_zone_that_the_session_has_now(spark, tmp_path, zone, same):
    frame = pl.DataFrame({"row": range(300), "t": MOMENTS.dt.replace_time_zone("UTC")})
    loaded, conf = spark.load(frame, tmp_path / "t.parquet"), spark.session.conf
    before = conf.get("spark.sql.session.timeZone")
    ff.cv(loaded).holdout("1d", time="t")
    conf.set("spark.sql.session.timeZone", zone)
    try:
        ours = spark.collect(ff.cv(loaded).holdout("1d", time="t").drop("t"))
    finally:
        conf.set("spark.sql.session.timeZone", before)
    local = frame.with_columns(pl.col("t").dt.convert_time_zone(same))
    assert plain(ours, "set") == plain(local.cv.holdout("1d", time="t"), "set")


def test_spark_results_keep_the_callers_own_columns(spark, tmp_path):
    frame = spark.load(FRAME.with_columns(text=1, digits=2), tmp_path / "frame.parquet")
    folds = ff.cv(ff.cv(frame).hashed("g", test=0.2)).grouped("g", 3)
    leaking = ff.cv(folds).check("fold", group="item").rows("group")
    for result in (folds, ff.cv(folds).side("train"), ff.cv(folds).frames()[0][0], leaking):
        assert result.groupBy(frame.g, frame.text, frame.digits).count().count() > 10


def test_spark_maps_are_compared_whatever_their_order(spark):
    frame = spark.session.sql(
        "SELECT *, array(m) AS maps FROM VALUES (map('a', 1, 'b', 2), 'train'), "
        "(map('a', 2), 'train'), (map('b', 2, 'a', 1), 'test'), (map('a', 2), 'test'), "
        "(map('c', 2), 'test') AS t(m, `set`)"
    )
    assert ff.cv(frame).check(duplicates="m").rows("duplicates").count() == 4
    assert ff.cv(frame).check(duplicates=True, drift=True).failed == {"duplicates"}


def test_letters_that_engines_lower_differently(engine, load):
    keys = [f"{letter}x" for letter in NEW_CAPITALS + NEW_SMALL_LETTERS]
    frame = pl.DataFrame({"row": range(len(keys)), "g": keys})
    labelled = frame.cv.hashed("g", 1000)
    assert labelled["fold"].head(len(NEW_CAPITALS)).equals(labelled["fold"].tail(len(NEW_CAPITALS)))
    assert_same(engine, ff.cv(load(frame)).hashed("g", 1000), labelled)


def test_hashed_refuses_a_key_that_is_null_throughout(load):
    frame = pl.DataFrame({"g": [None, None]}, schema={"g": pl.String})
    for each in (frame, load(frame)):
        with pytest.raises(ff.FoldframeError, match="No rows are left"):
            ff.cv(each).hashed("g", missing="skip")


@pytest.mark.parametrize("lift", [pl.DataFrame.lazy, lambda frame: duckdb.sql("FROM frame")])
def test_times_of_day_drift_as_they_do_in_memory(lift):
    pytest.importorskip("pyarrow", reason="DuckDB needs it to read a Polars frame")
    clock = [dt.time(row // 60, row % 60) for row in range(1200)]
    frame = pl.DataFrame({"at": clock, "set": ["train"] * 900 + ["test"] * 300})
    checks = {"drift": "at", "group": "at"}
    assert verdicts(ff.cv(lift(frame)).check(**checks)) == verdicts(frame.cv.check(**checks))


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Asia/Kathmandu"])
def test_a_lazy_day_starts_at_local_midnight_off_the_hour(zone):
    minutes = [dt.datetime(2024, 1, 1) + dt.timedelta(minutes=5 * n) for n in range(1500)]
    frame = pl.DataFrame({"t": minutes}).with_columns(pl.col("t").dt.replace_time_zone(zone))
    lazy = frame.lazy().cv.expanding("t", 2, horizon="1d").collect()
    assert lazy.equals(frame.cv.expanding("t", 2, horizon="1d"))
    assert lazy.filter(split_0="valid")["t"].dt.day().n_unique() == 1


def test_odd_pandas_types_work_or_are_refused():
    assert values(pd.DataFrame({"g": [1j, 2 + 1j, 1j]}).cv.leave_one_out("g"), "fold") == [1, 0, 1]
    broken = pd.DataFrame({"g": pd.Series(["a", "b\udc80", "a"], dtype=object)})
    with pytest.raises(ff.FoldframeError, match="not valid Unicode"):
        broken.cv.leave_one_out("g")
    assert len(broken.cv.kfold(2)) == 3


def test_odd_arrow_types():
    pa = pytest.importorskip("pyarrow")
    amounts = pa.array([decimal.Decimal(10**50 + n % 2) for n in range(4)], pa.decimal256(60, 0))
    ids = pa.array([uuid.UUID(int=2**127 + n % 2).bytes for n in range(4)], pa.uuid())
    for array in (amounts, ids):
        frame = pd.DataFrame({"g": pd.arrays.ArrowExtensionArray(array)})
        assert values(frame.cv.leave_one_out("g"), "fold") == [0, 1, 0, 1]


def test_a_categorical_with_categories_of_its_own():
    dtype = pl.Categorical(pl.Categories("wards"))
    frame = pl.DataFrame({"g": pl.Series(["b", "a", "B"], dtype=dtype)})
    assert frame.cv.leave_one_out("g")["fold"].to_list() == [1, 0, 1]


@pytest.mark.parametrize(
    "pattern",
    [r"/(\w+)_", r"/([^\W_]+)", r"(\d+)", r"/(\S+)", r"/([\w-]+)\s", r"(\W)", r"(?P<who>\D+)$"],
)
def test_a_pattern_takes_letters_beyond_ascii_as_in_memory(engine, load, pattern):
    paths = [
        "x/José_1",
        "x/Josè_2",
        "x/Jos_3",
        "x/李_\u0663",
        "é/Zoë\u00a0b_4",
        "x/Zoë\u2003c",
        "x/a b",
    ]
    frame, key = pl.DataFrame({"p": paths}), ff.extract("p", pattern)
    ours = engine.collect(ff.cv(load(frame)).hashed(key, k=1000, missing="skip"))
    assert dict(ours.rows()) == dict(frame.cv.hashed(key, k=1000, missing="skip").rows())


def test_duckdb_refuses_a_word_boundary_that_it_would_misplace():
    key = ff.extract("p", r"\b(\w+)_")
    plain, accented = (duckdb.sql(f"SELECT 'x/{name}_1' AS p") for name in ("Zoe", "Émile"))
    assert len(ff.cv(plain).hashed(key)) == 1
    with pytest.raises(ff.FoldframeError, match="beyond ASCII"):
        ff.cv(accented).hashed(key)
