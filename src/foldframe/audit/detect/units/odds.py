"""Adds a key's clues up to the odds that it is a unit's."""

from foldframe.audit.detect.units.clues import Clues

# A logistic regression. `python -m tests.benchmarks --part unit_weights` fits and prints it.
WEIGHTS = {
    "base": -7.05,
    "no_name": 0.41,
    "unit_name": 2.95,
    "kind_name": 0.36,
    "sure_name": 2.86,
    "category_name": -1.44,
    "starts_at_one": 1.32,
    "negative": -1.33,
    "sparse": 0.93,
    "thins_out": -0.91,
    "widening_gaps": -1.11,
    "smooth_sizes": -2.07,
    "keys": 1.9,
    "rows_each": -0.55,
    "singles": -4.07,
    "known": 1.98,
    "rivals": -1.14,
    "finest": 0.77,
    "panel": 0.61,
    "step_of_units": -2.06,
    "broad": -1.64,
    "likeness": 1.02,
    "trend": -1.04,
    "trend_in_target": -1.64,
    "many_alike": 0.46,
    "alike_in_target": 0.87,
    "alike_columns": 0.47,
    "traits": 1.09,
    "is_a_trait": -2.25,
    "codes": 0.49,
}


def log_odds(clues: Clues) -> float:
    return float(sum(WEIGHTS[name] * value for name, value in ({"base": 1} | clues).items()))
