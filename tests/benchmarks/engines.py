"""Takes a Parquet table through `grouped`, `check` and a write, in each engine's own process."""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

import foldframe as ff
from tests.benchmarks.speed import PeakMemory

GROUPS = 1_000_000
FILE_ROWS = 5_000_000


def write_table(folder, rows):
    rng = np.random.default_rng(0)
    keys = rng.choice(10**12, GROUPS, replace=False)
    folder.mkdir()
    for index in range(rows // FILE_ROWS):
        columns = {
            "g": rng.choice(keys, FILE_ROWS),
            "y": rng.random(FILE_ROWS) < 0.1,
            "x": rng.random(FILE_ROWS),
        }
        pl.DataFrame(columns).write_parquet(folder / f"{index:03}.parquet")


def open_engine(name, folder, output):
    if name == "Polars lazy":
        return pl.scan_parquet(folder / "*.parquet"), lambda frame: frame.sink_parquet(output)
    if name == "DuckDB":
        import duckdb

        connection = duckdb.connect()
        connection.execute("SET enable_progress_bar = false")
        relation = connection.read_parquet(str(folder / "*.parquet"))
        return relation, lambda frame: frame.write_parquet(str(output))
    from tests.backends.spark import local_session

    table = local_session(partitions=8, memory="4g").read.parquet(str(folder))
    return table, lambda frame: frame.write.parquet(str(output))


def pipeline(name, folder):
    with tempfile.TemporaryDirectory() as scratch, PeakMemory() as memory:
        output = Path(scratch) / "folds.parquet"
        table, write = open_engine(name, folder, output)
        moments = [time.perf_counter()]
        folds = ff.cv(table).grouped("g", stratify="y")
        moments.append(time.perf_counter())
        ff.cv(folds).verify(group="g", stratify="y")
        moments.append(time.perf_counter())
        write(folds)
        moments.append(time.perf_counter())
        written = pl.scan_parquet(output / "*.parquet" if output.is_dir() else output)
        rows = written.select(pl.len()).collect().item()
    return rows, np.diff(moments), memory.peak


def run():
    print(
        "| engine | rows | `grouped` | `check` | write | peak memory |\n|---|--:|--:|--:|--:|--:|"
    )
    engines = {
        100_000_000: ["Polars lazy", "DuckDB"],
        10_000_000: ["Spark"] * bool(find_spec("pyspark")),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for rows, names in engines.items():
            write_table(folder := Path(scratch) / str(rows), rows)
            for name in names:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    written, seconds, peak = process.submit(pipeline, name, folder).result()
                steps = " | ".join(f"{step:.1f} s" for step in seconds)
                note = ", and the JVM" * (name == "Spark")
                print(f"| {name} | {written:,} | {steps} | {peak / 1e9:.2f} GB{note} |", flush=True)
