"""Adds a key's clues up to the odds that it is a unit's."""

from foldframe.audit.detect.units.clues import Clues

# A logistic regression. `python -m tests.benchmarks --part unit_weights` fits and prints it.
WEIGHTS = {
    "base": -6.45,
    "no_name": 0.35,
    "unit_name": 2.95,
    "kind_name": -0.24,
    "sure_name": 2.71,
    "category_name": -2.12,
    "starts_at_one": 1.21,
    "negative": -1.36,
    "sparse": 0.9,
    "thins_out": -1.21,
    "widening_gaps": -1.13,
    "smooth_sizes": -1.59,
    "keys": 1.72,
    "rows_each": -0.56,
    "singles": -4.49,
    "known": 1.83,
    "rivals": -1.01,
    "finest": 0.91,
    "panel": 0.71,
    "step_of_units": -2.01,
    "broad": -1.5,
    "likeness": 1.19,
    "trend": -1.15,
    "trend_in_target": -1.48,
    "many_alike": 0.45,
    "alike_in_target": 0.79,
    "alike_columns": 0.44,
    "traits": 0.93,
    "is_a_trait": -1.97,
    "codes": 0.57,
}


def log_odds(clues: Clues) -> float:
    return float(sum(WEIGHTS[name] * value for name, value in ({"base": 1} | clues).items()))
