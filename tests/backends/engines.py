import os
import shutil
from dataclasses import replace
from importlib.util import find_spec

import duckdb
import polars as pl
import pytest


class PolarsLazy:
    kind = pl.LazyFrame

    def load(self, frame, path):
        frame.write_parquet(path, row_group_size=50)
        return pl.scan_parquet(path)

    def collect(self, lazy):
        return lazy.collect()


class DuckDB:
    kind = duckdb.DuckDBPyRelation

    def __init__(self):
        self.connection = duckdb.connect()
        self.connection.execute("SET TimeZone = 'America/New_York'")

    def load(self, frame, path):
        frame.write_parquet(path, row_group_size=50)
        return self.connection.read_parquet(str(path))

    def collect(self, relation):
        return pl.DataFrame(relation)


class Spark:
    def __init__(self):
        from pyspark.sql import DataFrame

        from tests.backends.spark import local_session

        self.kind, self.session = DataFrame, local_session(partitions=3)

    def load(self, frame, path):
        frame.write_parquet(path)
        return self.session.read.parquet(str(path)).repartition(3)

    def collect(self, frame):
        return pl.DataFrame(frame.toArrow())


@pytest.fixture(scope="session")
def spark():
    if not (find_spec("pyspark") and shutil.which("java")):
        reason = "Spark needs the pyspark extra and Java"
        (pytest.fail if os.environ.get("FOLDFRAME_REQUIRE_SPARK") else pytest.skip)(reason)
    engine = Spark()
    yield engine
    engine.session.stop()


@pytest.fixture(params=["lazy", "duckdb", "spark"], scope="session")
def engine(request):
    if request.param == "spark":
        return request.getfixturevalue("spark")
    return PolarsLazy() if request.param == "lazy" else DuckDB()


@pytest.fixture
def load(engine, tmp_path):
    """Puts a Polars frame into the engine, by way of a Parquet file."""
    return lambda frame: engine.load(frame, tmp_path / f"{len(os.listdir(tmp_path))}.parquet")


def verdicts(report):
    """What was found, without the advice, which must suit the engine."""
    return [replace(finding, fixes=()) for finding in report.findings]
