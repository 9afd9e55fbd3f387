"""Bootstrap stratification: extra draws that give every fold the overall class ratio."""

from collections.abc import Hashable, Sequence
from typing import cast

import numpy as np

from foldframe import arguments
from foldframe.arrays import Array, Coded, combine, count, pair
from foldframe.assignments.catalog import Catalog, columns_in
from foldframe.assignments.columns import SplitColumn
from foldframe.assignments.names import parse_prefix
from foldframe.assignments.replacing import same_names, taken_error
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import Columns
from foldframe.backends.dispatch import FrameMethods, in_memory
from foldframe.backends.labels import Labels
from foldframe.backends.rows import RowSummary
from foldframe.errors import FoldframeError, LimitError
from foldframe.keys.classes import Spread, read_classes
from foldframe.keys.key import Key, Keys, as_code, parse_keys
from foldframe.planning.randomness import Stream
from foldframe.planning.sampling import Urn

MOST_DRAWS = 200_000_000


class RebalanceScheme[Frame](FrameMethods[Frame]):
    """The method of `.cv` that evens out folds by drawing rows again."""

    def rebalance(
        self,
        stratify: Keys,
        folds: Hashable = "fold",
        *,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool = False,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add `fold_draws`, which repeats rows in each fold to give it the overall class ratio.

        No row is dropped and none changes fold. Use it where groups leave the folds unbalanced.

        Args:
            stratify: The classes. With a list, each combination of classes is one.
            folds: The fold column, or a family of them.
            seed: The same seed gives the same draws, in every library.
            prefix: Put before the fold column's name.
            overwrite: Replace draws that the frame already has.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            A new frame of the same type, with the new columns.

        Raises:
            FoldframeError: An argument is unsound, a key is missing, or the rows are too few.

        Examples:
            >>> folds = pl.DataFrame({"fold": [0, 0, 0, 1, 1, 1], "y": [0, 0, 1, 0, 1, 1]})
            >>> folds.cv.rebalance("y")["fold_draws"].to_list()
            [1, 1, 2, 2, 1, 1]
        """
        arguments.required("rebalance", stratify=stratify, folds=folds)
        seed, prefix = arguments.whole("seed", seed, 0), parse_prefix(prefix)
        table = in_memory(self._frame, "rebalance")
        keys = parse_keys(table, "stratify", stratify)
        folds = f"{prefix}{folds}" if prefix else folds
        catalog = Catalog.open(table, roles, ignore, folds)
        named = catalog.named("folds", folds)
        columns = {f"{c.name}_draws": c for c in columns_in(named)}
        taken = same_names(table, columns)
        if not arguments.flag("overwrite", overwrite) and taken:
            raise taken_error(taken)
        rows = table.summarise([])
        labels = {
            name: Labels(_draws(rows, column, keys, Stream(seed, name)))
            for name, column in columns.items()
        }
        return cast(Frame, table.attach(rows, [], labels))


def _draws(rows: RowSummary, column: SplitColumn, keys: Sequence[Key], stream: Stream) -> Array:
    if column.kind != "fold":
        raise FoldframeError(
            f"rebalance needs a column of folds, but {column.name!r} holds roles. "
            "For such splits, pass stratify= to the scheme that makes them."
        )
    k = len(column.validating)
    rows = rows.where(column.is_placed(rows.read))
    each = [read_classes(rows, key, Spread(k)) for key in keys]
    if any(key.tags is not None for key in each):
        raise FoldframeError(
            f"rebalance cannot even out the tags of {as_code(keys)} by drawing rows."
        )
    classes = combine(each)
    totals = count(classes.codes, classes.size)
    cells = pair(Coded(rows.read(column), k + 1), classes)
    urn = Urn(cells) if k * classes.size <= len(rows) else None
    if urn is None or not urn.sizes[: k * classes.size].all():
        lacking = int(np.setdiff1d(np.arange(min(cells.size, len(rows) + 1)), cells.codes)[0])
        fold, row = lacking // classes.size, np.argmax(classes.codes == lacking % classes.size)
        label = ", ".join(key.name(int(key.codes[row])) for key in each)
        raise FoldframeError(
            f"{column.split_names(np.array([fold]))[0]} has no row of class {label!r} of "
            f"stratify={as_code(keys)}, so none can be drawn. Make the folds with stratify=, use "
            "fewer folds, or merge rare classes."
        )
    held = urn.sizes.reshape(k + 1, classes.size)
    extra = np.floor((held / totals).max(axis=1)[:, None] * totals + 0.5).astype(np.int64) - held
    extra[k] = 0
    if extra.sum() > MOST_DRAWS:
        raise LimitError(
            f"rebalance would draw {extra.sum():,} more rows, and the limit is {MOST_DRAWS:,}. "
            "Make the folds with stratify= first."
        )
    draws = 1 + count(urn.pick(extra.ravel(), stream), len(rows))
    return rows.spread(draws.astype(np.int32))
