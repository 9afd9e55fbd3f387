"""Reads the values of one assignment column, as anyone might have typed them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array, rank, witnesses
from foldframe.errors import FoldframeError, brief, listed
from foldframe.frames.columns import TEST, TRAIN, VALID, Column, Kind
from foldframe.frames.encoding import as_whole_numbers, without_nan
from foldframe.frames.groups import rank_keys
from foldframe.frames.key_text import key_text
from foldframe.frames.saved_text import without_null_words
from foldframe.frames.table import Table

NOWHERE = 3
ROLE_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("valid", "val", "validation", "dev"), VALID),
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
}

Roles = Mapping[Any, str | None]


def parse_role(argument: str, role: object) -> int:
    part = ROLE_WORDS.get(role.strip().lower()) if isinstance(role, str) else None
    if part is None:
        raise FoldframeError(f"{argument} is {brief(role)}. Use 'train', 'valid' or 'test'.")
    return part


def parse_roles(roles: Roles | None) -> dict[str, int]:
    """A user's `roles=`, as parts by key text."""
    if roles is None:
        return {}
    if not isinstance(roles, Mapping):
        raise FoldframeError(
            f"roles={brief(roles)} must be a dict from the column's values to their roles, "
            "such as {True: 'test', False: 'train'}."
        )
    texts = _read_few_words(tuple(map(str, roles)))
    return {
        text: NOWHERE if role is None else parse_role(f"roles[{brief(value)}]", role)
        for text, (value, role) in zip(texts, roles.items(), strict=True)
        if text is not None
    }


def _read_words(stored: pl.Series) -> pl.Series:
    return without_null_words(key_text(stored))


@lru_cache(maxsize=64)
def _read_few_words(words: tuple[str | None, ...]) -> pl.Series:
    """Families of columns repeat the same few words."""
    return _read_words(pl.Series(words, dtype=pl.String))


@dataclass(frozen=True)
class Values:
    """The distinct values of a column that may be an assignment."""

    name: Hashable
    stored: pl.Series
    counts: Array
    # Whole numbers if they all are, else key text; null for blanks and for values in no row.
    labels: pl.Series

    @classmethod
    def of(cls, table: Table, name: Hashable) -> Values:
        rows = table.summarise([name])
        encoded = rows.encode(name)
        stored, counts = without_nan(encoded.values), rows.count(encoded.coded)
        labels = as_whole_numbers(stored)
        if labels is None:
            few_words = stored.dtype == pl.String and len(stored) <= 8
            labels = _read_few_words(tuple(stored.to_list())) if few_words else _read_words(stored)
        if not counts.all():
            labels = labels.set(pl.Series(counts == 0), None)
        if labels.dtype == pl.String:
            numbers = labels.cast(pl.Int64, strict=False)
            labels = numbers if numbers.null_count() == labels.null_count() else labels
        return cls(name, stored, counts, labels)

    @property
    def is_blank(self) -> bool:
        return self.labels.null_count() == len(self.labels)

    @property
    def are_whole_numbers(self) -> bool:
        return self.labels.dtype.is_integer() and not self.is_blank

    def has_roles(self, roles: Mapping[str, int]) -> bool:
        texts = self.labels.cast(pl.String)
        return not {*ROLE_WORDS, *roles}.isdisjoint(texts.to_list())

    def as_roles(self, kind: Kind, roles: Mapping[str, int], draws: Hashable | None) -> Column:
        meaning: dict[Any, int] = {None: NOWHERE, **ROLE_WORDS, **roles}
        parts = np.array([meaning.get(text, -1) for text in self.labels.cast(pl.String)])
        if (parts < 0).any():
            unknown = self.stored.filter(parts < 0).sort()
            example = f"{{{brief(unknown[0])}: 'test'}}"
            if set(self.labels.drop_nulls()) <= {"true", "false"}:
                example = "{True: 'test', False: 'train'}"
            raise FoldframeError(
                f"Column {self.name!r} holds {listed(unknown)}, whose role is not known. Say what "
                f"each means, as in roles={example}; None puts a value on no side."
            )
        return Column(self.name, kind, self.stored, parts, self._totals(parts, 4), None, draws)

    def as_folds(self, draws: Hashable | None) -> Column:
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
            order, shown = rank_keys(natural, exact=True), self.stored
        parts = np.where(is_label & ~is_fold, order.size, order.size + 1)
        parts[is_fold] = order.codes
        names = shown[np.flatnonzero(is_fold)[witnesses(order)]]
        counts = self._totals(parts, order.size + 2)
        return Column(self.name, "fold", self.stored, parts, counts, names, draws)

    def _totals(self, parts: Array, size: int) -> Array:
        return np.bincount(parts, self.counts, size).astype(np.int64)
