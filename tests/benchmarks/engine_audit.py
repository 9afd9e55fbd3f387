"""A printed audit of nycflights13/flights on each engine, beside the same in memory and in SQL."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

import foldframe as ff
from tests.backends.counting import queries, spark_jobs
from tests.benchmarks.audit_speed import seconds
from tests.benchmarks.audit_tables import loaded
from tests.benchmarks.speed import PeakMemory
lazy from tests.backends.spark import local_session

TARGET, COPIED = "arr_delay", 100


def write_flights(folder, rows):
    """Each multiple is a later year, with aircraft of its own. The hold-out is random."""
    year = pl.from_pandas(loaded("nycflights13/flights"))
    year = year.with_columns(pl.col("time_hour").str.to_datetime(time_zone="UTC"))
    rng = np.random.default_rng(0)
    folder.mkdir()
    for later in range(-(-rows // len(year))):
        part = year.head(rows - later * len(year)).with_columns(
            pl.col("year") + later,
            pl.col("time_hour").dt.offset_by(f"{later}y"),
            pl.col("tailnum") + f"-{later}",
        )
        part = pl.concat([part.head(-COPIED), part.head(COPIED)])
        sides = np.where(rng.random(len(part)) < 0.2, "test", "train")
        part.with_columns(set=pl.Series(sides)).write_parquet(folder / f"{later:03}.parquet")
    return str(folder / "*.parquet")


def connected():
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    return connection


OPENERS = {
    "DuckDB": lambda files: connected().read_parquet(files),
    "Polars lazy": pl.scan_parquet,
}


def printed(table):
    return str(ff.cv(table).audit(target=TARGET))


def by_hand(files):
    """Someone who knows that the aircraft, the flight and the hour leak, and that rows repeat."""
    table = connected().read_parquet(files)
    crossing = "SELECT count(*), sum(n) FROM (SELECT count(*) n FROM t GROUP BY {} {})"
    both = "HAVING min(set) <> max(set)"
    for key in ("tailnum", "flight", ", ".join(table.columns[:-1])):
        table.query("t", crossing.format(key, both)).fetchall()
    last = "SELECT max(time_hour) FROM t WHERE set = 'train'"
    table.query("t", f"SELECT count(*) FROM t WHERE set = 'test' AND time_hour <= ({last})").df()


def compare(files, rows, peer_name, peer):
    for name, opened in OPENERS.items():
        with queries() as sent:
            printed(opened(files))
        # In turns, so that a slow spell of the machine hits both.
        calls = peer, lambda opened=opened: printed(opened(files))
        theirs, ours = np.min([list(map(seconds, calls)) for _ in range(3)], axis=0)
        cells = f"{ours:.1f} s | {sent.call_count} | {peer_name}, {theirs:.1f} s"
        print(f"| {name} | {rows:,} | {cells} | {ours / theirs:.1f} times its time |", flush=True)


def with_memory(name, files):
    with PeakMemory() as memory:
        taken = seconds(lambda: printed(OPENERS[name](files)))
    return taken, memory.peak


def on_spark(files, scratch):
    session = local_session(partitions=8, memory="4g")
    table, path = session.read.parquet(files), str(scratch / "folds")
    unsplit = table.drop("set").dropna(subset="tailnum")

    def split():
        sets = ff.cv(unsplit).holdout(group="tailnum")
        ff.cv(sets).grouped("tailnum").write.parquet(path)

    jobs = [spark_jobs(session, split)]
    folds = session.read.parquet(path)
    jobs.append(spark_jobs(session, lambda: ff.cv(folds).verify(group="tailnum")))
    jobs.append(spark_jobs(session, lambda: printed(table)))
    session.stop()
    return jobs


def run(sizes=(80_000, 3_000_000, 50_000_000)):
    print("| engine | rows | printed audit | queries | peer | |\n|---|--:|--:|--:|---|--:|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small, large, huge = (write_flights(scratch / str(rows), rows) for rows in sizes)
        compare(small, sizes[0], "in memory", lambda: printed(pl.read_parquet(small)))
        compare(large, sizes[1], "SQL by hand", lambda: by_hand(large))
        for engine in OPENERS:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                taken, peak = process.submit(with_memory, engine, huge).result()
            print(f"| {engine} | {sizes[2]:,} | {taken:.0f} s | | | {peak / 1e9:.2f} GB |")
        for rows, files in ((sizes[0], small), (sizes[1], large)) if find_spec("pyspark") else ():
            jobs = on_spark(files, Path(tempfile.mkdtemp(dir=scratch)))
            print(
                "Spark jobs at {:,} rows: {} to split, {} to verify, {} to audit.".format(
                    rows, *jobs
                )
            )
