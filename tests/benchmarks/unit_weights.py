"""Fits the weights of `audit`'s clues to a unit, and scores them on packages that were left out."""

import math

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from foldframe.audit.detect.detections import Detections
from foldframe.audit.detect.units.finder import UnitIdFinder
from foldframe.audit.profile.names import hint_of
from foldframe.audit.profile.table import TableProfile
from foldframe.backends.dispatch import open_memory_table
from tests.benchmarks import audit_tables, ordinary_tables
from tests.benchmarks.audit_tables import disguised, entries, is_same_key, loaded
from tests.benchmarks.business_tables import business_table

GENERATED = 400
ABOUT = ["table", "column", "is_renamed", "is_unit", "has_unit"]


def labelled_tables():
    """Each with its name, its target, its unit, and the columns that may or may not be units."""
    for name, unit, target in entries("\n".join(map(str.strip, audit_tables.TRIALS))):
        table = loaded(name)
        yield name, table, target, unit, [c for c in table if hint_of(c) == "unit"]
    for name, target, *wanted in entries("\n".join(map(str.strip, ordinary_tables.TRIALS))):
        yield name, loaded(name), target, None, wanted
    for seed in range(GENERATED):
        yield f"generated {seed}/", business_table(seed), "y", "ref" if seed % 2 else None, []


def clues_of(table, target):
    profile = TableProfile(open_memory_table(table), None, len(table), list(table))
    keys = Detections(profile, target, []).rivals
    weighed = UnitIdFinder(profile.sample, target, keys).weighed(keys, -math.inf)
    return {each.key.name: each.clues for each in weighed}


def examples_of(name, table, target, unit, unsure):
    """A row for each key under its own name, and one under a name that says nothing."""
    renamed, names = disguised(table)
    ways = {False: clues_of(table, target), True: clues_of(renamed, names[target])}
    for column in table:
        for is_renamed, clues in ways.items():
            if own := clues.get(names[column] if is_renamed else column):
                is_unit = unit is not None and is_same_key(table, [column], unit)
                if is_unit or column not in unsure:
                    about = {"table": name, "column": column, "is_renamed": is_renamed}
                    yield about | {"is_unit": is_unit, "has_unit": bool(unit)} | own


def run():
    examples = pd.DataFrame([row for table in labelled_tables() for row in examples_of(*table)])
    x, y = examples.drop(columns=ABOUT).astype(float).fillna(0), examples["is_unit"]
    model = LogisticRegression(solver="newton-cholesky")
    packages = examples["table"].str.split("/").str[0]
    examples["odds"] = cross_val_predict(
        model, x, y, groups=packages, cv=GroupKFold(8), method="decision_function"
    )
    model.fit(x, y)
    for clue, weight in zip(["base", *x], [*model.intercept_, *model.coef_[0]], strict=True):
        print(f'    "{clue}": {weight:.2f},')
    print("\n| tables | names | units at even odds or better | other tables with such a key |")
    print("|---|---|--:|--:|")
    origin = packages.str.startswith("generated").map({True: "generated", False: "public"})
    for (kind, is_renamed), own in examples.groupby([origin, "is_renamed"]):
        units, others = (
            own[rows].groupby("table")["odds"].max() >= 0
            for rows in (own["is_unit"], ~own["has_unit"])
        )
        names = "renamed" if is_renamed else "own"
        print(f"| {kind} | {names} | {units.sum()} of {len(units)} | {others.sum()} |")
