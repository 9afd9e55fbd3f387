"""`ff.inner()`: an estimator's own cross-validation, taken from the frame's columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.splits.positions import Splits, partition_around
lazy from foldframe.scoring.preparing import Prepared


class Inner:
    """What `ff.inner()` gives. `evaluate` puts each split's own positions in its place."""

    def __init__(self, pairs: Sequence[tuple[Array, Array]] = (), rows: int = 0) -> None:
        self._pairs, self._rows = pairs, rows

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if not self._pairs:
            raise FoldframeError(
                "ff.inner() works only inside df.cv.evaluate. Elsewhere, pass cv=df.cv.splits()."
            )
        return len(self._pairs)

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        self.get_n_splits()
        if X is not None and (X.shape[0] if hasattr(X, "shape") else len(X)) != self._rows:
            raise FoldframeError(
                "ff.inner() was given other rows than the split's training rows. It cannot be "
                "inside another cross-validation, or after a step that drops rows. To tune around "
                "it, use evaluate's grid=."
            )
        return iter(self._pairs)

    def __deepcopy__(self, memo: Any) -> Inner:
        return self

    def __repr__(self) -> str:
        return "ff.inner()"


def inner() -> Inner:
    """For an estimator's own `cv=`, so that stacking, calibration and encoding keep groups whole.

    In `evaluate`, it stands for each split's inner columns, or else for its other folds.

    Examples:
        >>> from sklearn.linear_model import RidgeCV
        >>> line = pl.DataFrame({"x": range(40), "y": range(40)}).cv.kfold(4)
        >>> line.cv.evaluate(RidgeCV(cv=ff.inner()), "y", features=["x"]).mean > 0.99
        True
    """
    return Inner()


@dataclass(frozen=True)
class Job:
    """The rows of one fit. `inner` is set where a model needs it, and `seed` on a thread.

    `matrices` are by model name, where the fits are only scored and so may share their input.
    """

    name: str
    train: Array
    valid: Array
    inner: Inner | None = None
    seed: int | None = None
    prepared: Prepared | None = None
    matrices: dict[str, Any] | None = None

    @property
    def fitted(self) -> Array:
        """The training rows, as `prepare=` has left them."""
        rows = self.prepared.train_rows if self.prepared else None
        return self.train if rows is None else rows


@dataclass(frozen=True)
class Jobs:
    """Splits to fit on. If a model `nests`, each has its `inner` splits, or else the others."""

    splits: Splits
    inner: Sequence[Splits]
    nests: bool

    def of_split(self, index: int, name: str) -> Job:
        train, valid = self.splits[index]
        if not self.nests:
            return Job(name, train, valid)
        around = (self.inner[index], 0) if self.inner else (self.splits, index)
        return Job(name, train, valid, _within(partition_around(*around), train, name))

    def final(self, name: str, train: Array, valid: Array) -> Job:
        """The final fit, whose inner splits are the outer ones."""
        nested = _within(partition_around(self.splits, 0), train, name) if self.nests else None
        return Job(name, train, valid, nested)


def _within(splits: Splits, train: Array, name: str) -> Inner:
    """Those of the splits that have both sides among these rows, as places among them."""
    pairs = [
        (np.flatnonzero(np.isin(train, a)), np.flatnonzero(np.isin(train, b))) for a, b in splits
    ]
    pairs = [(a, b) for a, b in pairs if len(a) and len(b)]
    if not pairs:
        raise FoldframeError(
            f"ff.inner() finds no split among the training rows of {name}. Use three folds or "
            "more, or add inner columns with within=."
        )
    return Inner(pairs, len(train))
