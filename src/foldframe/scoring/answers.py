"""Reads what a function or a column predicts, as the methods of an estimator would give it."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.dispatch import open_memory_table
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError, brief, counted, listed
from foldframe.scoring.features import ROW


class UnsoundAnswer(FoldframeError):
    """Its message follows the name of the model and of the split."""


def places_of(wanted: Array, table: MemoryTable) -> Array:
    """Where each of these positions is in a frame's `row`, which must have each just once."""
    rows = pd.Index(table.series(ROW).to_numpy())
    if np.array_equal(rows, wanted):
        return np.arange(len(wanted))
    if lost := np.count_nonzero(~np.isin(wanted, rows)):
        raise UnsoundAnswer(
            f"it dropped {lost:,} of the {counted(len(wanted), 'validation row')}, which would "
            "flatter the score. Keep them all, as a left join does"
        )
    if len(rows) != len(np.unique(wanted)):
        raise UnsoundAnswer(
            f"it gave {counted(len(rows), 'row')} for {len(wanted):,} validation rows. A join on a "
            "key that repeats does that"
        )
    places: Array = rows.get_indexer(pd.Index(wanted))
    return places


def in_order(answer: Any, valid: Any, classes: Array | None) -> Array:
    """A value, or a row of them, for each row of `valid`."""
    answer = answer.collect() if isinstance(answer, pl.LazyFrame) else answer
    if isinstance(answer, pd.DataFrame | pl.DataFrame):
        table = open_memory_table(answer)
        names = [name for name in table.names if name != ROW]
        if classes is not None and len(names) > 1:
            by_label = {str(name).removeprefix("probability_"): name for name in names}
            if set(by_label) == set(map(str, classes)):
                names = [by_label[str(label)] for label in classes]
        if table.is_column(ROW):
            places = places_of(open_memory_table(valid).series(ROW).to_numpy(), table)
            return np.asarray(table.select(names).take(places))
        answer = table.select(names).native
    if isinstance(answer, pd.Series | pd.DataFrame) and isinstance(valid, pd.DataFrame):
        is_reordered = answer.index.is_unique and valid.index.is_unique
        if is_reordered and len(answer) == len(valid) and answer.index.isin(valid.index).all():
            answer = answer.reindex(valid.index)
    return np.asarray(answer)


def by_method(
    values: Array, rows: int, classes: Array | None, seen: Array | None
) -> dict[str, Array]:
    """`classes` are all of the target's, if it has classes; `seen` are those that trained."""
    if values.ndim not in (1, 2) or len(values) != rows:
        given = counted(len(values), "prediction") if values.ndim else brief(values.item())
        raise UnsoundAnswer(f"it gave {given} for {counted(rows, 'row')}")
    if missing := np.count_nonzero(pd.isna(values).reshape(rows, -1).any(axis=1)):
        raise UnsoundAnswer(f"{missing:,} of its {counted(rows, 'prediction')} are null")
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.dtype == object and values.ndim == 1:
        values = pd.Series(values).infer_objects().to_numpy()
    if classes is None:
        return {"predict": values}
    if values.ndim == 2:
        return _of_chances(_over_all_classes(values, classes, seen), classes)
    is_label, is_fraction = np.isin(values, classes).all(), values.dtype.kind == "f"
    may_be_chances = len(classes) == 2 and is_fraction and ((values >= 0) & (values <= 1)).all()
    if may_be_chances and (not is_label or set(classes.tolist()) == {0, 1}):
        return _of_chances(np.column_stack((1 - values, values)), classes)
    if is_label:
        return {"predict": values}
    if len(classes) == 2 and values.dtype.kind in "iuf":
        return {"decision_function": values}
    raise UnsoundAnswer(
        f"it predicts {brief(values[~np.isin(values, classes)][:1].tolist()[0])}, which is none of "
        f"the classes {listed(classes.tolist(), 5)}"
    )


def _of_chances(chances: Array, classes: Array) -> dict[str, Array]:
    return {"predict": classes[chances.argmax(axis=1)], "predict_proba": chances}


def _over_all_classes(values: Array, classes: Array, seen: Array | None) -> Array:
    own = classes if seen is None or values.shape[1] == len(classes) else seen
    if values.shape[1] != len(own):
        raise UnsoundAnswer(f"it gave {values.shape[1]} columns for {len(classes)} classes")
    if not np.allclose(values.sum(axis=1).astype(float), 1, atol=1e-3):
        raise UnsoundAnswer("its columns do not add up to 1, as the chances of the classes would")
    chances = np.zeros((len(values), len(classes)), values.dtype)
    chances[:, np.isin(classes, own)] = values
    return chances
