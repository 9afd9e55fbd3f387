"""The final score: the test score, less a penalty for instability."""

from collections.abc import Iterable

import numpy as np

from foldframe import arguments
from foldframe.errors import FoldframeError, brief


def final_score(
    valid_scores: Iterable[float], test: float, alpha: float = 1, higher_is_better: bool = True
) -> float:
    """The test score, made worse by `alpha` standard deviations of the validation scores.

    Args:
        valid_scores: One score for each split. Their deviation is divided by k, not k - 1.
        test: The score on the test rows.
        alpha: The weight of the penalty.
        higher_is_better: False for a loss, to which the penalty is added.

    Examples:
        >>> round(ff.final_score([0.80, 0.90], test=0.84), 2)
        0.79
    """
    scores = list(valid_scores) if isinstance(valid_scores, Iterable) else []
    if not scores or not all(map(arguments.is_number, scores)):
        raise FoldframeError(
            f"valid_scores={brief(valid_scores)} must be finite numbers, one for each split."
        )
    if not arguments.is_number(test):
        raise FoldframeError(f"test={brief(test)} must be a finite number.")
    penalty = arguments.non_negative("alpha", alpha) * float(np.std(scores))
    return float(
        test - penalty if arguments.flag("higher_is_better", higher_is_better) else test + penalty
    )
