"""Cross-validation as plain columns. Importing this adds `.cv` to Polars and pandas frames."""

from foldframe.accessor import CV, cv
from foldframe.accessor import register as _register
from foldframe.audit.finding import Finding
from foldframe.audit.report import Report
from foldframe.errors import (
    BalanceWarning,
    FoldframeError,
    FoldframeWarning,
    LeakageError,
    LimitError,
    MissingExtraError,
)
from foldframe.frames.keys import bins, combined, exact
from foldframe.frames.lengths import rows, steps
from foldframe.frames.stack import stack
from foldframe.scoring.final import final_score
from foldframe.scoring.scores import Scores
from foldframe.scoring.splits import Splits

__version__ = "0.1.0"
__all__ = [
    "CV",
    "BalanceWarning",
    "Finding",
    "FoldframeError",
    "FoldframeWarning",
    "LeakageError",
    "LimitError",
    "MissingExtraError",
    "Report",
    "Scores",
    "Splits",
    "bins",
    "combined",
    "cv",
    "exact",
    "final_score",
    "rows",
    "stack",
    "steps",
]

_register()
