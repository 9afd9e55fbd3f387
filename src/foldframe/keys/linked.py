"""`ff.linked`: nearness that the user has worked out."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy import sparse

from foldframe.arrays import Array, each
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError, brief, counted
from foldframe.keys import contents
from foldframe.keys.key import Key
from foldframe.keys.nearness import Nearness
from foldframe.planning.nearness import PairList, Pairs

_FORMS = "Give an n × 2 array of row positions, or a square boolean matrix, dense or sparse."


def linked(pairs: Any) -> Key:
    """Rows that another tool has found to be near each other. For `apart=` and `group=`.

    Args:
        pairs: An n × 2 array of row positions, counted from 0; or a square boolean matrix, dense
            or sparse, with a row for each row of the frame. A link goes both ways.

    Examples:
        >>> proteins = pl.DataFrame({"name": ["p", "q", "r", "s"]})
        >>> proteins.cv.leave_one_out(ff.linked([(0, 3)]))["fold"].to_list()
        [0, 1, 2, 0]
    """
    if sparse.issparse(pairs):
        return _of_matrix(pairs).key
    try:
        array = np.asarray(list(pairs) if isinstance(pairs, set | frozenset) else pairs)
    except ValueError:
        array = np.asarray(None)
    array = array.reshape(0, 2) if array.shape == (0,) else array
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise FoldframeError(f"ff.linked({brief(pairs)}) is no table of numbers. {_FORMS}")
    if array.dtype == bool or array.shape[1] != 2:
        return _of_matrix(array).key
    is_position = (array >= 0) & (array < 2**62) & (np.floor(array) == array)
    if not is_position.all():
        raise FoldframeError(
            f"ff.linked got {array[~is_position][0]} among its pairs. A row's position is a whole "
            "number, counted from 0. Leave out any entry that stands for no neighbour."
        )
    return Linked(array.astype(np.intp)).key


def _of_matrix(matrix: Any) -> Linked:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        shape = " × ".join(f"{length:,}" for length in matrix.shape)
        raise FoldframeError(f"ff.linked got an array of {shape}. {_FORMS}")
    values = matrix.tocoo().data if sparse.issparse(matrix) else matrix
    if values.dtype != bool and not ((values == 0) | (values == 1)).all():
        raise FoldframeError(
            "ff.linked got a matrix with values other than 0 and 1. Compare it with a threshold "
            "first, as in similarity >= 0.9."
        )
    return Linked(np.column_stack(matrix.nonzero()).astype(np.intp), matrix.shape[0])


@dataclass(frozen=True, eq=False, repr=False)
class Linked(Nearness):
    """Pairs of positions, and the `rows` of the matrix that they came from, if they did."""

    pairs: Array
    rows: int | None = None
    measure = None

    def __repr__(self) -> str:
        return "ff.linked(pairs)"

    @property
    def columns(self) -> list[Hashable]:
        return []

    @property
    def label(self) -> str:
        return "pairs"

    def _read(self, table: MemoryTable) -> tuple[Linked, contents.Read]:
        rows = table.height
        if self.rows not in (None, rows):
            raise FoldframeError(
                f"ff.linked has a matrix of {self.rows:,} × {self.rows:,} for a frame of "
                f"{counted(rows, 'row')}. It needs a row and a column for each, in their order."
            )
        if (last := int(self.pairs.max(initial=0))) >= rows:
            raise FoldframeError(
                f"ff.linked names row {last:,}, but the frame's rows are 0 to {rows - 1:,}. Give "
                "positions in this very frame, counted from 0, and not IDs or index labels."
            )
        left, right = self.pairs[self.pairs[:, 0] != self.pairs[:, 1]].T
        space = PairList(rows, Pairs(left, right), lambda pairs: np.zeros(len(pairs.left)))
        return self, (np.ones(rows, bool), each(rows), space)

    def measured(self, distances: Array) -> Array:
        return distances

    def shown(self, distance: float, digits: int) -> str:
        return "linked"
