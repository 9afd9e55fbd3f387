"""The public tables that the functions work on, and the list of cases."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import polars as pl

import foldframe  # noqa: F401
from tests.benchmarks.audit_tables import loaded

table = functools.cache(loaded)


def staff(seed):
    rows = table("modeldata/attrition").drop(columns=["Attrition"])
    left = (table("modeldata/attrition")["Attrition"] == "Yes").astype(int)
    return rows.assign(left=left).cv.holdout(seed=seed), {"target": "left"}


def penguins(seed):
    return table("palmerpenguins/penguins").cv.holdout(0.25, seed=seed), {"target": "species"}


def visits(seed):
    rows = table("survival/pbcseq").drop(columns=["futime", "status"])
    return rows.cv.holdout(group="id", seed=seed), {"target": "albumin", "group": "id"}


def homes(seed):
    return table("modeldata/Sacramento").cv.kfold(seed=seed), {"target": "price"}


def states(seed):
    rows = table("plm/Cigar").cv.holdout(0.2 + seed / 20, time="year")
    return rows, {"target": "sales", "time": "year", "by": "state"}


def air(seed):
    rows = table("datasets/airquality")
    days = pd.to_datetime({"year": 1973, "month": rows["Month"], "day": rows["Day"]})
    return rows.assign(date=days).cv.holdout(0.25 + seed / 20, time="date"), {
        "target": "Temp",
        "time": "date",
    }


def train(d):
    return d[d["set"] == "train"]


@dataclass
class Case:
    function: Callable
    table: Callable
    truth: dict
    arguments: dict

    def traced(self, seed):
        frame, roles = self.table(seed)
        frame = (
            pl.from_pandas(frame)
            if self.function.__name__.startswith(("polars", "lazy"))
            else frame
        )
        frame = frame.lazy() if self.function.__name__.startswith("lazy") else frame
        calls = []
        counted = functools.wraps(self.function)(
            lambda *sides: (calls.append(1), self.function(*sides))[1]
        )
        return frame.cv.trace(counted, **roles, **self.arguments), len(calls)


CASES = []


def on(table, truth=None, **arguments):
    """`truth` has each leaking output, or a pattern for several, and its worst check."""
    return lambda function: CASES.append(Case(function, table, truth or {}, arguments))
