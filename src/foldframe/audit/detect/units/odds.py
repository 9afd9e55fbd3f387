"""Adds a key's clues up to the odds that it is a unit's."""

from foldframe.audit.detect.units.clues import Clues

# A logistic regression. `python -m tests.benchmarks --part unit_weights` fits and prints it.
WEIGHTS = {
    "base": -8.29,
    "no_name": 0.41,
    "unit_name": 2.95,
    "kind_name": 0.91,
    "sure_name": 2.61,
    "category_name": -1.6,
    "starts_at_one": 1.22,
    "negative": -1.06,
    "sparse": 0.95,
    "thins_out": -1.13,
    "widening_gaps": -1.83,
    "smooth_sizes": -1.99,
    "keys": 2.39,
    "rows_each": -0.57,
    "singles": -3.83,
    "known": 1.83,
    "rivals": -1.15,
    "finest": 0.75,
    "panel": 0.63,
    "step_of_units": -2.28,
    "broad": -1.44,
    "likeness": 1.24,
    "like_neighbours": -1.18,
    "many_alike": 0.49,
    "alike_in_target": 0.89,
    "alike_columns": 0.59,
    "traits": 0.96,
    "is_a_trait": -2.29,
    "codes": 0.73,
}


def log_odds(clues: Clues) -> float:
    return float(sum(WEIGHTS[name] * value for name, value in ({"base": 1} | clues).items()))
