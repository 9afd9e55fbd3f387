"""Reads the values of one assignment column, as anyone might have typed them."""

from collections.abc import Container, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array, rank, representatives
from foldframe.assignments.columns import TEST, TRAIN, VALID, Kind, SplitColumn
from foldframe.assignments.roles import NOWHERE, ROLE_WORDS, Meanings, read_few_words, read_words
from foldframe.backends.encoding import as_whole_numbers, without_nan
from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, listed
from foldframe.keys.groups import rank_keys
from foldframe.keys.key import KeyPart
from foldframe.spelling import current, keyword

_BOOLEANS: dict[str | None, str] = {"0": "false", "1": "true", "false": "0", "true": "1"}
_UNKNOWN = -1


@dataclass(frozen=True)
class DistinctValues:
    """The distinct values of a column that may be an assignment."""

    name: Hashable
    stored: pl.Series
    counts: Array
    # Whole numbers if they all are, else key text; null for blanks and for values in no row.
    labels: pl.Series

    @classmethod
    def of(cls, table: Table, name: Hashable) -> DistinctValues:
        rows = table.summarise([name])
        encoded = rows.encode(name)
        stored, counts = without_nan(encoded.values), rows.count(encoded.coded)
        labels = as_whole_numbers(stored)
        if labels is None:
            few_words = stored.dtype == pl.String and len(stored) <= 8
            labels = read_few_words(tuple(stored.to_list())) if few_words else read_words(stored)
        if not counts.all():
            labels = labels.set(pl.Series(counts == 0), None)
        return cls(name, stored, counts, _numbers_if_all(labels))

    @property
    def is_blank(self) -> bool:
        return self.labels.null_count() == len(self.labels)

    @property
    def are_whole_numbers(self) -> bool:
        return self.labels.dtype.is_integer() and not self.is_blank

    @cached_property
    def _texts(self) -> list[str | None]:
        return self.labels.cast(pl.String).to_list()

    @cached_property
    def words(self) -> set[str]:
        """The labels as text, without null."""
        return {text for text in self._texts if text is not None}

    @property
    def are_booleans(self) -> bool:
        return not self.is_blank and (self.words <= {"true", "false"} or self.words <= {"0", "1"})

    @property
    def are_consecutive(self) -> bool:
        """Whether those that are numbers run on from 0 or 1, as folds do."""
        numbers = self.labels.cast(pl.Int64, strict=False).drop_nulls().unique().to_numpy()
        numbers = numbers[numbers != -1]
        return len(numbers) > 1 and numbers.min() in (0, 1) and np.ptp(numbers) < len(numbers)

    def own_meanings(self, meanings: Meanings, as_booleans: bool) -> Meanings:
        """Those of `meanings` that occur here. With `as_booleans`, 1 is True and 0 is False."""
        if as_booleans and self.are_booleans:
            twins = {_BOOLEANS.get(word, word): part for word, part in meanings.items()}
            meanings = twins | dict(meanings)
        has_nulls = self.counts[self.labels.is_null().to_numpy()].any()
        return {w: p for w, p in meanings.items() if w in self.words or (w is None and has_nulls)}

    def roles(self, meanings: Meanings) -> set[int]:
        """The parts that the labels stand for."""
        known = (meanings.get(word, ROLE_WORDS.get(word)) for word in self.words)
        return {part for part in known if part is not None}

    def others(self, meanings: Meanings) -> set[str]:
        """The labels that stand for no role."""
        return self.words.difference(ROLE_WORDS, meanings)

    def rows_with(self, words: Container[str | None]) -> int:
        return int(self.counts[[text in words for text in self._texts]].sum())

    def _parts(self, meanings: Meanings) -> Array:
        known: dict[Any, int] = {None: NOWHERE, **ROLE_WORDS, **meanings}
        return np.array([known.get(text, _UNKNOWN) for text in self._texts])

    def as_roles(self, kind: Kind, meanings: Meanings, draws: Hashable | None) -> SplitColumn:
        parts = self._parts(meanings)
        if (parts == _UNKNOWN).any():
            raise self.unknown_roles_error(meanings)
        return SplitColumn(
            self.name, self.stored, parts, totals_by_part(parts, self.counts, 4), kind, None, draws
        )

    def unknown_roles_error(self, meanings: Meanings) -> FoldframeError:
        unknown = self.stored.filter(self._parts(meanings) == _UNKNOWN).sort()
        example: dict[object, str] = {unknown[0]: "test"}
        otherwise = ""
        if self.are_booleans:
            trains = "train" in str(self.name).lower()
            example = {not trains: "test", trains: "train"}
            otherwise = " If they are two folds, call the column 'fold'."
        return FoldframeError(
            f"Column {self.name!r} holds {listed(unknown)}, whose role is not known. Say what "
            f"each means, as in {current().roles(example)}; None puts a value on no "
            f"side.{otherwise} If the column is no split, pass "
            f"{keyword('ignore', repr(self.name))}."
        )

    def as_mixed(self, meanings: Meanings, draws: Hashable | None) -> SplitColumn:
        """Folds among which some values have roles. Those that are held out make a hold-out."""
        parts = self._parts(meanings)
        texts = self.labels.cast(pl.String).set(pl.Series(parts != _UNKNOWN), None)
        texts = texts.set(pl.Series(parts == TRAIN), "-1")
        folds = replace(self, labels=_numbers_if_all(texts)).as_folds(draws)
        parts[parts == _UNKNOWN] = TRAIN
        totals = totals_by_part(parts, self.counts, 4)
        if not totals[[VALID, TEST]].any():
            return folds
        holdout = SplitColumn(self.name, self.stored, parts, totals, "holdout", is_among_folds=True)
        return replace(folds, holdout=holdout)

    def as_folds(self, draws: Hashable | None) -> SplitColumn:
        is_label = self.labels.is_not_null().to_numpy()
        if self.labels.dtype.is_integer():
            numbers = self.labels.fill_null(0).to_numpy()
            is_fold = is_label & (numbers != -1)
            order, shown = rank(numbers[is_fold]), self.labels
        else:
            is_fold = (self.labels != "-1").fill_null(False).to_numpy()
            folds = self.labels.filter(is_fold)
            # Padding the digits puts Fold2 before Fold10.
            digits = folds.str.extract(r"(\d*)$").str.zfill(20)
            natural = folds.str.replace(r"\d*$", "") + digits + " " + folds
            order, shown = rank_keys(natural, KeyPart(self.name, exact=True)), self.stored
        parts = np.where(is_label & ~is_fold, order.size, order.size + 1)
        parts[is_fold] = order.codes
        names = shown[np.flatnonzero(is_fold)[representatives(order)]]
        counts = totals_by_part(parts, self.counts, order.size + 2)
        return SplitColumn(self.name, self.stored, parts, counts, "fold", names, draws)


def totals_by_part(parts: Array, counts: Array, size: int) -> Array:
    """From the part and the rows of each stored value."""
    return np.bincount(parts, counts, size).astype(np.int64)


def _numbers_if_all(labels: pl.Series) -> pl.Series:
    if labels.dtype != pl.String:
        return labels
    numbers = labels.cast(pl.Int64, strict=False)
    return numbers if numbers.null_count() == labels.null_count() else labels
