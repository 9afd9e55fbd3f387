"""`adopt`: anyone's split, written as columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldframe import arguments
from foldframe.arrays import Array, code_type
from foldframe.assignments import replacing
from foldframe.assignments.catalog import Catalog
from foldframe.assignments.columns import ROLES, TRAIN
from foldframe.assignments.names import parse_prefix
from foldframe.assignments.roles import Roles, parse_role
from foldframe.backends.computed import Columns
from foldframe.backends.dispatch import FrameMethods, in_memory
from foldframe.backends.labels import Labels
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, LeakageError, LimitError, brief, counted
from foldframe.keys.groups import read_groups
from foldframe.keys.key import Key, Keys, combined, parse_keys


class AdoptMethod[Frame](FrameMethods[Frame]):
    """The method of `.cv` that takes over a split that was made elsewhere."""

    def adopt(
        self,
        splits: Any,
        *,
        group: Keys = None,
        stratify: Keys = None,
        prefix: str | None = None,
        overwrite: bool = False,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Write a splitter's splits, or stored row positions, as columns, to be audited or used.

        Splits that validate each row once and train on the rest give `fold`. Other splits give
        `split_…`, and a dict gives `set`. A training row that is listed again gets draws.

        Args:
            splits: A scikit-learn splitter, which splits the rows that are not held out; pairs of
                `(train, valid)` positions; or a dict such as `{"train": a, "test": b}`. A pandas
                `Index` holds labels of the frame's index, not positions.
            group: What a splitter gets as `groups`.
            stratify: What a splitter gets as `y`.
            prefix: Put before the new columns' names: `"site"` gives `site_fold`.
            overwrite: Replace an assignment of the same name, and drop those made inside it.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            A new frame of the same type, with the new columns.

        Raises:
            LeakageError: A row is on two sides of one split.
            FoldframeError: The positions do not fit the frame, or the splitter fails.

        Examples:
            >>> df = pl.DataFrame({"x": range(3)})
            >>> df.cv.adopt({"train": [0, 2], "test": [1]})["set"].to_list()
            ['train', 'test', 'train']
        """
        table, prefix = in_memory(self._frame, "adopt"), parse_prefix(prefix)
        catalog, rows = Catalog.open(table, roles, ignore), table.summarise()
        if hasattr(splits, "split") and not isinstance(splits, str | bytes):
            keys = [
                parse_keys(table, name, given)
                for name, given in (("stratify", stratify), ("group", group))
            ]
            splits = _run_splitter(splits, catalog, rows, keys)
        else:
            arguments.refuse("unless splits is a splitter", group=group, stratify=stratify)
        if isinstance(splits, Mapping):
            stem, labels = "set", _as_columns("set", _by_role(splits), table)
        else:
            stem, labels = _of_pairs(splits, table)
        labels = {prefix + name: column for name, column in labels.items()}
        taken = replacing.in_the_way(catalog, prefix, stem)
        if stem != "set":
            replacing.refuse_losing_holdouts(catalog, taken)
        taken = replacing.with_dependants(catalog, taken) if taken else []
        taken += replacing.same_names(table, [*labels, *(f"{name}_draws" for name in labels)])
        if not arguments.flag("overwrite", overwrite) and taken:
            raise replacing.taken_error(taken)
        adopted: Frame = table.without(list(dict.fromkeys(taken))).attach(rows, [], labels)
        return adopted


def _run_splitter(
    splitter: Any, catalog: Catalog, rows: RowSummary, keys: Sequence[Sequence[Key]]
) -> Iterable[Any]:
    in_play = np.ones(len(rows), bool)
    for holdout in catalog.holdouts():
        in_play &= rows.read(holdout) == TRAIN
    rows, places = rows.where(in_play), np.flatnonzero(in_play)
    y, groups = (_as_stored(rows, combined(*each)) if each else None for each in keys)
    try:
        for train, valid in splitter.split(np.zeros((len(rows), 1)), y, groups):
            yield places[train], places[valid]
    except Exception as error:
        raise FoldframeError(
            f"{type(splitter).__name__} could not split the rows: {error} It gets its y from "
            "stratify=, and its groups from group=."
        ) from error


def _as_stored(rows: RowSummary, key: Key) -> Array:
    """Values as they are, so that the splitter makes the very mistakes that it would make alone."""
    return (
        rows.series(key.columns[0]).to_numpy()
        if len(key.parts) == 1
        else read_groups(rows, key).codes
    )


def _by_role(sides: Mapping[Any, Any]) -> dict[int, Any]:
    by_part = {parse_role("A key of splits", role): positions for role, positions in sides.items()}
    if len(by_part) < max(2, len(sides)):
        raise FoldframeError("splits= needs positions for two or three different roles.")
    return dict(sorted(by_part.items()))


def _of_pairs(splits: Any, table: MemoryTable) -> tuple[str, dict[str, Labels]]:
    """Folds take no more memory than one column, however many there are."""
    if not isinstance(splits, Iterable) or isinstance(splits, str | bytes):
        raise _shape_error(splits)
    folds, k, others = np.full(table.height, -1, np.int32), 0, dict[str, Labels]()
    members: Array | None = None
    for index, pair in enumerate(splits):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise _shape_error(pair)
        columns = _as_columns(f"split_{index}", dict(enumerate(pair)), table)
        codes = columns[f"split_{index}"].codes
        members = codes >= 0 if members is None else members
        if (
            k == index
            and len(columns) == 1
            and ((codes >= 0) == members).all()
            and (folds[codes == 1] < 0).all()
        ):
            folds[codes == 1], k = index, k + 1
            continue
        others |= columns
        if (index + 1) * table.height > replacing.MOST_CELLS:
            raise LimitError(
                f"adopt would add over {replacing.MOST_CELLS:,} cells, which is the limit. "
                "Pass fewer splits."
            )
        if index >= replacing.MOST_COLUMNS:
            raise LimitError(
                f"adopt would add over {replacing.MOST_COLUMNS:,} columns, which is the limit. "
                "Pass fewer splits."
            )
    if members is None:
        raise FoldframeError("splits= is empty. A generator can be read only once.")
    if not others and k > 1 and (folds[members] >= 0).all():
        return "fold", {"fold": Labels(folds.astype(code_type(k)))}
    first = {
        f"split_{n}": Labels(np.where(members, folds == n, -1).astype(np.int8), ROLES[:2])
        for n in range(k)
    }
    return "split", first | others


def _shape_error(given: Any) -> FoldframeError:
    return FoldframeError(
        f"splits= has {brief(given)}. Give a splitter, a list of (train, valid) pairs of row "
        "positions, or a dict such as {'train': positions, 'test': positions}."
    )


def _as_columns(name: str, sides: Mapping[int, Any], table: MemoryTable) -> dict[str, Labels]:
    """One split's column, and its draws if any training row is repeated."""
    codes, columns = np.full(table.height, -1, np.int8), {}
    for code, (part, given) in enumerate(sides.items()):
        counts = np.bincount(_positions(given, table, ROLES[part]), minlength=table.height)
        if shared := int(np.count_nonzero(counts[codes >= 0])):
            row = int(np.argmax((counts > 0) & (codes >= 0)))
            raise LeakageError(
                f"{counted(shared, 'row')} of {name} are on two sides, such as row {row}."
            )
        if counts.max() > 1:
            if part != TRAIN:
                raise FoldframeError(
                    f"Row {counts.argmax()} is listed twice in {ROLES[part]} of {name}. "
                    "Only training rows can be drawn again."
                )
            columns[f"{name}_draws"] = Labels(counts)
        codes[counts > 0] = code
    return {name: Labels(codes, tuple(ROLES[part] for part in sides)), **columns}


def _positions(given: Any, table: MemoryTable, role: str) -> Array:
    height, is_mask = table.height, getattr(getattr(given, "dtype", None), "kind", None) == "b"
    if is_mask:
        table.require_aligned(f"The {role} side", given)
    elif isinstance(given, pd.Index):
        given = table.positions_of(f"The {role} side", given)
    positions = np.asarray(
        given if hasattr(given, "__array__") or not isinstance(given, Iterable) else [*given]
    )
    if positions.dtype == bool and positions.shape == (height,):
        positions = np.flatnonzero(positions)
    if (
        positions.ndim != 1
        or not len(positions)
        or positions.dtype.kind not in "iu"
        or positions.min() < 0
        or positions.max() >= height
    ):
        raise FoldframeError(
            f"The {role} side is {brief(given)}. It must be row positions "
            f"from 0 to {height - 1:,}, "
            "a mask of the rows, or a pandas Index of their labels."
        )
    return positions.astype(np.intp)
