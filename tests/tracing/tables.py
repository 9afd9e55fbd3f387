"""Small tables, and a way to write one function for both libraries."""

import datetime as dt
import functools

import narwhals as nw
import numpy as np

TRAINS = nw.col("set") == "train"


def on_both(function):
    return functools.wraps(function)(lambda frame: function(nw.from_native(frame)).to_native())


def loans(rows=300):
    rng = np.random.default_rng(0)
    debt = np.where(rng.random(rows) < 0.7, 0, rng.integers(1, 900, rows))
    return {
        "id": list(range(rows)),
        "shop": [f"shop {n}" for n in rng.integers(12, size=rows)],
        "age": rng.integers(18, 80, rows).tolist(),
        "income": [
            None if n % 17 == 3 else x for n, x in enumerate(rng.gamma(2, 50, rows).tolist())
        ],
        "debt": [None if n % 23 == 5 else float(x) for n, x in enumerate(debt)],
        "bad": rng.integers(2, size=rows).tolist(),
        "set": np.where(rng.random(rows) < 0.25, "test", "train").tolist(),
    }


def sales(days=80, cities=("ayr", "bath", "cork")):
    rng, rows = np.random.default_rng(1), days * len(cities)
    day = [n for _ in cities for n in range(days)]
    return {
        "city": [city for city in cities for _ in range(days)],
        "date": [dt.datetime(2024, 1, 1) + dt.timedelta(days=n) for n in day],
        "month": [(dt.date(2024, 1, 1) + dt.timedelta(days=n)).month for n in day],
        "price": [
            None if n == 9 else x for n, x in zip(day, rng.random(rows).tolist(), strict=True)
        ],
        "sold": rng.normal(100, 20, rows).tolist(),
        "set": ["test" if n >= 0.75 * days else "train" for n in day],
    }


def accused(report):
    return {f.subject: (f.check, f.status) for f in report.findings if f.status in ("fail", "warn")}


def notes(report):
    return {f.subject: f.check for f in report.findings if f.status == "note" and f.subject}
