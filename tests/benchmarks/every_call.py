"""Each public call on each interface, to the result that a user reads, on real tables in CSV."""

import io
import re
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import duckdb
import pandas as pd
import polars as pl
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import foldframe as ff
from tests.benchmarks.audit_tables import loaded
from tests.support import quietly


class Roles(NamedTuple):
    group: str
    other_group: str
    classes: str
    time: str
    numbers: list[str]


STOPS = Roles("neighborhood", "policePrecinct", "problem", "date", ["lat", "long"])
TABLES = [
    ("carData/MplsStops", 2_000, STOPS),
    ("carData/MplsStops", None, STOPS),
    ("mosaicData/Birthdays", None, Roles("state", "year", "wday", "date", ["births", "day"])),
]


def schemes(r):
    return {
        "kfold": lambda cv: cv.kfold(),
        "stratified": lambda cv: cv.stratified(r.classes),
        "grouped": lambda cv: cv.grouped(r.group, stratify=r.classes),
        "holdout": lambda cv: cv.holdout(group=r.group),
        "holdout by time": lambda cv: cv.holdout(time=r.time),
        "nested": lambda cv: cv.nested(group=r.group),
        "leave_one_out": lambda cv: cv.leave_one_out(r.group),
        "leave_p_out": lambda cv: cv.leave_p_out(2, group=r.group, sample=10),
        "monte_carlo": lambda cv: cv.monte_carlo(10, group=r.group),
        "bootstrap": lambda cv: cv.bootstrap(10, group=r.group),
        "crossed": lambda cv: cv.crossed([r.group, r.other_group]),
        "hashed": lambda cv: cv.hashed(r.group),
        "expanding": lambda cv: cv.expanding(r.time),
        "rolling": lambda cv: cv.rolling(r.time, history="3d", horizon="1d"),
        "blocked": lambda cv: cv.blocked(r.time),
        "purged": lambda cv: cv.purged(r.time),
        "hashed, then side": lambda cv: ff.cv(cv.hashed(r.group, test=0.2)).side("test"),
        "adopt": lambda cv: cv.adopt(KFold()),
    }


def uses(r):
    """Of grouped folds."""
    target, feature = r.numbers
    return {
        "rebalance": lambda cv: cv.rebalance(r.classes),
        "check": lambda cv: str(cv.check(group=r.group, stratify=r.classes, time=r.time)),
        "check of copies and drift": lambda cv: str(cv.check(duplicates=True, drift=True)),
        "audit": lambda cv: str(cv.audit(target=r.classes)),
        "trace": lambda cv: str(cv.trace(lambda rows: rows, target=r.classes)),
        "summary": lambda cv: cv.summary(),
        "plot": lambda cv: cv.plot(time=r.time).savefig(io.BytesIO()),
        "splits": lambda cv: list(cv.splits()),
        "frames": lambda cv: [read(side) for sides in cv.frames() for side in sides],
        "evaluate": lambda cv: str(cv.evaluate(Ridge(), target, features=[feature])),
    }


def read(result):
    """An engine's result is worked out only now."""
    if isinstance(result, pl.LazyFrame):
        return result.collect()
    if isinstance(result, duckdb.DuckDBPyRelation):
        return result.pl()
    if hasattr(result, "sparkSession"):
        result.write.format("noop").mode("overwrite").save()
    return result


def interfaces(path, spark):
    parquet = path.with_suffix(".parquet")
    pl.read_csv(path, infer_schema_length=None).write_parquet(parquet)
    yield "Polars", pl.read_parquet(parquet)
    yield "pandas", pd.read_csv(path)
    yield "lazy", pl.scan_parquet(parquet)
    yield "DuckDB", duckdb.connect().read_parquet(str(parquet))
    if spark:
        yield "Spark", spark.read.parquet(str(parquet))


def timed(call, table):
    """The better of two runs, unless the first is long. A dash for a call that is refused."""
    times = []
    while len(times) < 2 and sum(times) < 1:
        started = time.perf_counter()
        try:
            read(call(ff.cv(table)))
        except ff.FoldframeError:
            return "–"
        times.append(time.perf_counter() - started)
    return f"{min(times) * 1000:,.0f}"


def run(only=""):
    spark = None
    if find_spec("pyspark"):
        from tests.backends.spark import local_session

        spark = local_session(partitions=2)
    for name, rows, roles in TABLES:
        with tempfile.TemporaryDirectory() as folder, quietly():
            frame, path = loaded(name)[:rows], Path(folder) / "table.csv"
            frame.to_csv(path, index=False)
            tables = dict(interfaces(path, spark))
            folds = [ff.cv(table).grouped(roles.group) for table in tables.values()]
            print(f"\n| {name}, {len(frame):,} rows, in ms | {' | '.join(tables)} |")
            print("|---|" + "--:|" * len(tables))
            for calls, frames in ((schemes(roles), tables.values()), (uses(roles), folds)):
                for label in filter(partial(re.search, only), calls):
                    cells = (timed(calls[label], own) for own in frames)
                    print(f"| {label} | {' | '.join(cells)} |", flush=True)
