"""`.cv`: the schemes, the checks and the ways of using a split, on one object."""

from typing import Any

import pandas as pd
import polars as pl

from foldframe.audit.methods import CheckMethods
from foldframe.backends.dispatch import open_table
from foldframe.describe.plot import PlotMethod
from foldframe.describe.summary import SummaryMethod
from foldframe.errors import FoldframeError
from foldframe.keywords import with_hints
from foldframe.schemes.blocks import BlockSchemes
from foldframe.schemes.crossed import CrossedScheme
from foldframe.schemes.folds import FoldSchemes
from foldframe.schemes.forward import ForwardSchemes
from foldframe.schemes.hashed import HashedScheme
from foldframe.schemes.holdout import HoldoutScheme
from foldframe.schemes.leave_out import LeaveOutSchemes
from foldframe.schemes.matched import MatchedScheme
from foldframe.schemes.rebalance import RebalanceScheme
from foldframe.schemes.resampling import ResamplingSchemes
from foldframe.scoring.evaluate import EvaluateMethod
from foldframe.splits.adopt import AdoptMethod
from foldframe.splits.sides import SideMethods
from foldframe.tracing.method import TraceMethod


@with_hints
class CV[Frame](
    HoldoutScheme[Frame],
    FoldSchemes[Frame],
    LeaveOutSchemes[Frame],
    ResamplingSchemes[Frame],
    RebalanceScheme[Frame],
    CrossedScheme[Frame],
    MatchedScheme[Frame],
    HashedScheme[Frame],
    ForwardSchemes[Frame],
    BlockSchemes[Frame],
    AdoptMethod[Frame],
    SideMethods[Frame],
    SummaryMethod[Frame],
    PlotMethod[Frame],
    CheckMethods[Frame],
    TraceMethod[Frame],
    EvaluateMethod[Frame],
):
    """Cross-validation on a frame. A scheme returns a new frame; the caller's is never changed."""

    def __repr__(self) -> str:
        return "<a frame's .cv; scikit-learn's cv= takes .cv.splits()>"


def cv[Frame](frame: Frame) -> CV[Frame]:
    """The same as `frame.cv`, but visible to type checkers, and the way in for DuckDB and Spark.

    Examples:
        >>> ff.cv(pl.DataFrame({"x": range(4)})).kfold(2).columns
        ['x', 'fold']
    """
    open_table(frame)
    return CV(frame)


class _Namespace:
    """The libraries' own registries cache the accessor on its frame. That cycle would keep every
    frame of a chain in memory until the garbage collector ran, so nothing is cached here."""

    def __get__(self, frame: Any, owner: type) -> Any:
        return CV if frame is None else CV(frame)

    def __set__(self, frame: Any, values: Any) -> None:
        # pandas lets `df.name = values` set a column, but not one that an attribute hides.
        if not (isinstance(frame, pd.DataFrame) and "cv" in frame.columns):
            raise FoldframeError("df.cv is foldframe's accessor. For a column, use its name: 'cv'.")
        frame["cv"] = values


def register() -> None:
    for frame_type in (pl.DataFrame, pl.LazyFrame, pd.DataFrame):
        setattr(frame_type, "cv", _Namespace())  # noqa: B010
