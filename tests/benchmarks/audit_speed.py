"""`audit` to the printed report, beside one five-fold cross-validation of a boosted model."""

import time

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_score

from tests.benchmarks.audit_impact import as_matrix
from tests.benchmarks.audit_tables import loaded

# A table, its target, and whether its test file is without labels.
TABLES = [
    ("AER/CreditCard", "card", False),
    ("modeldata/cells", "class", False),
    ("openintro/ames", "price", True),
    ("plm/Males", "wage", False),
    ("ISLR/Caravan", "Purchase", True),
    ("openintro/loans_full_schema", "interest_rate", False),
    ("modeldata/hotel_rates", "avg_price_per_room", False),
    ("ggplot2/diamonds", "price", False),
    ("lme4/InstEval", "y", False),
]


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run(tables=TABLES):
    print("| table | rows × columns | boosting | audit, pandas | audit, Polars |")
    print("|---|--:|--:|--:|--:|")
    ratios = []
    str(loaded("lme4/sleepstudy").cv.holdout().cv.audit(target="Reaction"))
    for name, target, is_unlabelled in tables:
        table = loaded(name)
        x, y = as_matrix(table.drop(columns=target)), as_matrix(table[[target]])[:, 0]
        peer = seconds(lambda x=x, y=y: cross_val_score(HistGradientBoostingRegressor(), x, y))
        frame = table.cv.holdout()
        if is_unlabelled:
            frame[target] = frame[target].where(frame["set"] == "train")
        ours = [
            seconds(lambda own=own, target=target: str(own.cv.audit(target=target)))
            for own in (frame, pl.from_pandas(frame))
        ]
        ratios.append([peer / own for own in ours])
        cells = " | ".join(f"{own:.2f} s ({peer / own:.1f}×)" for own in ours)
        print(
            f"| {name} | {len(table):,} × {table.shape[1]} | {peer:.2f} s | {cells} |", flush=True
        )
    means = np.exp(np.log(ratios).mean(axis=0))
    print(f"| geometric mean | | | {means[0]:.1f}× | {means[1]:.1f}× |")
