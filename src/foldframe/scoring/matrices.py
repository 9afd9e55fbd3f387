"""Turns a split's frames into arrays once, where each setting of a search would do so again."""

from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from foldframe.arrays import Array
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.inner import Job


class Matrices(NamedTuple):
    """What scikit-learn would make of one model's training and validation frames."""

    train: Array
    y: Array
    valid: Array


def shared_matrices(candidate: Candidate, data: Data, job: Job) -> Matrices | None:
    """None unless the job has room for them, and the model could not tell them from its frames."""
    if job.matrices is None or not candidate.only_reads_numbers:
        return None
    if candidate.name not in job.matrices:
        job.matrices[candidate.name] = _made(candidate, data, job)
    matrices: Matrices | None = job.matrices[candidate.name]
    return matrices


def _made(candidate: Candidate, data: Data, job: Job) -> Matrices | None:
    train, y = data.training(candidate, job)
    first = _as_doubles(train)
    second = None if first is None else _as_doubles(data.X(candidate, job))
    return None if first is None or second is None else Matrices(first, y, second)


def _as_doubles(given: Any) -> Array | None:
    """A model may treat other types, such as categories, in a way of its own."""
    frame = nw.from_native(given, pass_through=True)
    types = frame.schema.dtypes() if isinstance(frame, nw.DataFrame) else []
    if nw.Float64 not in types or not all(own.is_float() or own.is_integer() for own in types):
        return None
    # Polars would do this on its threads, which must wait for those that a fit has left spinning.
    matrix = np.empty(frame.shape, order="F")
    for place, column in enumerate(frame.iter_columns()):
        matrix[:, place] = column.to_numpy()
    return matrix
