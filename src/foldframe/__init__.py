"""Cross-validation as plain columns. Importing this adds `.cv` to Polars and pandas frames."""

from foldframe.accessor import CV, cv
from foldframe.accessor import register as _register
from foldframe.assignments.stack import stack
from foldframe.audit.finding import Finding, Fix, Impact
from foldframe.audit.report.report import Report
from foldframe.audit.witness import Witness
from foldframe.errors import (
    BalanceWarning,
    FoldframeError,
    FoldframeWarning,
    LeakageError,
    LimitError,
    MissingExtraError,
)
from foldframe.files.read import read
from foldframe.keys.distances import Distances, distances
from foldframe.keys.key import Key, bins, combined, either, exact, extract
from foldframe.keys.linked import linked
from foldframe.keys.nearness import near, similar
from foldframe.keys.tiles import tiles
from foldframe.scoring.final import final_score
from foldframe.scoring.inner import Inner, inner
from foldframe.scoring.scores import Scores
from foldframe.splits.positions import Splits
from foldframe.splits.sides import Frames
from foldframe.time.lengths import RowCount, Steps, rows, steps

__version__ = "0.3.0"
__all__ = [
    "CV",
    "BalanceWarning",
    "Distances",
    "Finding",
    "Fix",
    "FoldframeError",
    "FoldframeWarning",
    "Frames",
    "Impact",
    "Inner",
    "Key",
    "LeakageError",
    "LimitError",
    "MissingExtraError",
    "Report",
    "RowCount",
    "Scores",
    "Splits",
    "Steps",
    "Witness",
    "bins",
    "combined",
    "cv",
    "distances",
    "either",
    "exact",
    "extract",
    "final_score",
    "inner",
    "linked",
    "near",
    "read",
    "rows",
    "similar",
    "stack",
    "steps",
    "tiles",
]

_register()
