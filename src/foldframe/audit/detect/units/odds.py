"""Adds a key's clues up to the odds that it is a unit's."""

from foldframe.audit.detect.units.clues import Clues

# A logistic regression. `python -m tests.benchmarks --part unit_weights` fits and prints it.
WEIGHTS = {
    "base": -7.77,
    "no_name": 0.42,
    "unit_name": 3.04,
    "kind_name": 0.44,
    "sure_name": 2.73,
    "category_name": -1.4,
    "starts_at_one": 1.19,
    "negative": -1.31,
    "sparse": 0.9,
    "thins_out": -1.4,
    "widening_gaps": -1.37,
    "smooth_sizes": -1.83,
    "keys": 2.19,
    "rows_each": -0.58,
    "singles": -4.11,
    "known": 1.91,
    "rivals": -1.17,
    "finest": 0.83,
    "panel": 0.66,
    "step_of_units": -2.29,
    "broad": -1.49,
    "likeness": 1.01,
    "like_neighbours": -1.24,
    "many_alike": 0.46,
    "alike_in_target": 0.89,
    "alike_columns": 0.56,
    "traits": 1.05,
    "is_a_trait": -2.23,
    "codes": 0.6,
}


def log_odds(clues: Clues) -> float:
    return float(sum(WEIGHTS[name] * value for name, value in ({"base": 1} | clues).items()))
