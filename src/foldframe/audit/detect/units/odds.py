"""Adds a key's clues up to the odds that it is a unit's."""

from foldframe.audit.detect.units.clues import Clues

# A logistic regression. `python -m tests.benchmarks --part unit_weights` fits and prints it.
WEIGHTS = {
    "base": -6.54,
    "no_name": 0.32,
    "unit_name": 2.77,
    "kind_name": 0.26,
    "sure_name": 2.89,
    "category_name": -2.3,
    "starts_at_one": 1.27,
    "negative": -1.36,
    "sparse": 0.92,
    "thins_out": -0.9,
    "widening_gaps": -1.15,
    "smooth_sizes": -2.06,
    "keys": 1.81,
    "rows_each": -0.57,
    "singles": -4.09,
    "known": 1.72,
    "rivals": -1.14,
    "finest": 0.94,
    "panel": 0.62,
    "step_of_units": -2.05,
    "broad": -1.63,
    "likeness": 1.0,
    "trend": -1.01,
    "trend_in_target": -1.66,
    "many_alike": 0.45,
    "alike_in_target": 0.93,
    "alike_columns": 0.48,
    "traits": 1.14,
    "is_a_trait": -2.18,
    "codes": 0.59,
}


def log_odds(clues: Clues) -> float:
    return float(sum(WEIGHTS[name] * value for name, value in ({"base": 1} | clues).items()))
