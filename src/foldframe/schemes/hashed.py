"""Labels that depend on a row's key alone. The formula is frozen: users store its results."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import narwhals as nw

from foldframe import arguments
from foldframe.assignments.catalog import AUTO, Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import Columns
from foldframe.backends.dispatch import FrameMethods, open_table
from foldframe.backends.key_counts import count_known
from foldframe.backends.key_reader import Hashing
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table, value_alias
from foldframe.errors import FoldframeError, NoRowsError, brief
from foldframe.keys.group_text import two_spellings
from foldframe.keys.key import Key, Keys
from foldframe.keys.reader import GroupReader
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.options import Missing, Options
from foldframe.schemes.core.pool import missing_error, no_rows_error

_MOST_FOLDS = 1_000_000


class HashedScheme[Frame](FrameMethods[Frame]):
    """The method of `.cv` that splits by a hash."""

    def hashed(
        self,
        key: Keys,
        k: int | None = None,
        *,
        test: float | None = None,
        seed: int = 0,
        prefix: str | None = None,
        overwrite: bool | list[str] = False,
        within: Folds = AUTO,
        missing: Missing = None,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Frame:
        """Add `fold`, or `set` with `test=`, from a hash of the key: a label never changes.

        Rows can come and go, in any engine, and every key keeps its label. Sizes are right only on
        average. The manual gives the SQL that reproduces it.

        Args:
            key: A column of whole numbers, text or dates, or `ff.combined` of several.
            k: The number of folds; 5 unless `test` is given.
            test: Make a hold-out with this share of the keys.
            seed: Another seed gives unrelated labels.
            prefix: Put before the new columns' names: `"site"` gives `site_fold`.
            overwrite: Replace an assignment of the same name, and drop those made inside it. A
                list also drops the assignments that it names.
            within: An assignment to work inside; by default, every hold-out's training rows. Folds
                give `inner_0`, `inner_1` …, one for each training set. None uses every row.
            missing: What to do with a missing key or time, rather than raise an error: `"skip"`
                puts the row on no side, `"together"` makes such rows one group, and `"separate"`
                a group each.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            A new frame of the same type, with the new columns.

        Raises:
            FoldframeError: An argument is unsound, a key is missing, or the rows are too few.

        Examples:
            >>> users = pl.DataFrame({"user": ["ann", "bob", "ANN "]})
            >>> users.cv.hashed("user", k=10)["fold"].to_list()
            [3, 5, 3]
        """
        arguments.required("hashed", key=key)
        words, label = _formula(k, test)
        options = Options(prefix, overwrite, within, missing, roles, ignore)
        opened = partial(SchemeCall, self._frame, "hashed", "set" if words else "fold")
        try:
            call = opened(options, seed=seed, group=key)
        except NoRowsError:
            # A batch may be empty, and then its hold-out has no values to be known by.
            if within is not AUTO and within is not None:
                raise
            plain = replace(options, roles=None, ignore=open_table(self._frame).unique_names())
            call = opened(plain, seed=seed, group=key)
        if len(call.named.group) > 1 or isinstance(key, list):
            raise FoldframeError(
                f"key={brief(key)} cannot be a list: new rows could link old ones and move them. "
                "Name one column, or make one key of several with ff.combined(...)."
            )
        if call.named.missing == "separate":
            raise FoldframeError(
                "missing='separate' cannot be used in hashed: a row without a key has nothing to "
                "hash. Use missing='together' or 'skip'."
            )
        (named,) = call.named.group
        if named.is_by_nearness or named.is_either:
            raise FoldframeError(
                f"key={named!r} cannot be hashed: new rows could link old ones and move them. "
                "For a map, use ff.tiles; for pairs, ff.combined(..., ordered=False)."
            )
        reader = GroupReader(call.table, named.with_parts(frozen=True))
        _refuse_unstable(call.table, named)
        columns = {
            scope.name: Hashing(
                f"{call.seed}:{scope.name}:",
                label,
                words,
                scope.condition if scope.splits else None,
                hashes_missing=call.named.missing == "together",
            )
            for scope in call.scopes()
        }
        _refuse_missing(call, reader, columns)
        _refuse_two_spellings(call.table, named)
        if isinstance(call.table, MemoryTable) and call.table.height:
            call.warn_of_letter_case(RowSummary(call.table))
        return call.finish_hashed(reader, columns)


def _formula(k: Any, test: Any) -> tuple[tuple[str, ...] | None, Callable[[Any], Any]]:
    """The roles, and the label for a 32-bit digest, as an array or an expression."""
    if test is None:
        folds = 5 if k is None else arguments.whole("k", k, 2, _MOST_FOLDS)
        return None, lambda digest: digest * folds // 2**32
    arguments.refuse("with test=. Call hashed once for the hold-out and once for the folds", k=k)
    if not (arguments.is_number(test) and 0 < test < 1):
        raise FoldframeError(
            f"test={brief(test)} must be a share between 0 and 1. A hash cannot hit a count."
        )
    return ("train", "test"), lambda digest: digest < math.ceil(float(test) * 2**32)


def _refuse_unstable(table: Table, key: Key) -> None:
    """Refuse keys whose text could differ from one engine or file format to the next."""
    for name in key.columns:
        table.refuse_nested([name])
        dtype = table.dtype(name)
        problem = None
        if dtype in (nw.Datetime, nw.Duration, nw.Time, nw.Binary):
            problem = f"{str(dtype).split('(')[0].lower()} values, which engines write differently"
        elif dtype.is_float() or dtype == nw.Decimal:
            value = nw.col(value_alias(0))
            size = value.cast(nw.Float64).abs()
            flaws = table.query([name], []).select(
                fractions=(value != value.floor()).cast(nw.Int32), size=size
            )
            fractions, largest = table.fetch(flaws.select(nw.all().max())).row(0)
            if fractions:
                problem = "fractions, which engines write differently"
            elif dtype.is_float() and (largest or 0) > 2 ** (24 if dtype == nw.Float32 else 53):
                problem = "floats too large to have kept every digit of the ID"
        if problem:
            raise FoldframeError(
                f"key={name!r} holds {problem}, so its labels would not be stable. "
                "Use a column of whole numbers, text or dates."
            )


def _refuse_missing(
    call: SchemeCall[Any], reader: GroupReader, columns: Mapping[str, Hashing]
) -> None:
    total, missing, known = count_known(
        call.table, reader, [h.in_play for h in columns.values()], call.around
    )
    if not total:
        return
    if missing and call.named.missing == "error":
        raise missing_error(f"key={reader.key!r}", "key", missing, can_separate=False)
    for name, rows in zip(columns, known, strict=True):
        if not rows and not (missing and columns[name].hashes_missing):
            raise no_rows_error(name)


def _refuse_two_spellings(table: Table, key: Key) -> None:
    for part in key.parts:
        if (
            not part.exact
            and table.holds_text(part.column)
            and (pair := two_spellings(table, part.column))
        ):
            raise FoldframeError(
                f"key={part.column!r} holds {pair[0]!a} and {pair[1]!a}, which are one group but "
                "would get two labels, since the formula of hashed never changes. Spell them alike "
                "first, as with .str.normalize('NFKC'); or, if they differ, use ff.exact."
            )
