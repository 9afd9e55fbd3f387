"""Reads the values of one assignment column, as anyone might have typed them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array, rank
from foldframe.errors import FoldframeError, brief, listed
from foldframe.frames.columns import TEST, TRAIN, VALID, Column, Kind
from foldframe.frames.encoding import as_whole_numbers, without_nan
from foldframe.frames.groups import rank_keys
from foldframe.frames.key_text import key_text
from foldframe.frames.table import Table

NOWHERE = 3
ROLE_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("valid", "val", "validation", "dev"), VALID),
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
}
# What a null turns into when it is written as text.
_NULL_WORDS = ["na", "n/a", "nan", "<na>", "none", "null"]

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
    texts = _spell(tuple(map(str, roles)))
    return {
        text: NOWHERE if role is None else parse_role(f"roles[{brief(value)}]", role)
        for text, (value, role) in zip(texts, roles.items(), strict=True)
        if text is not None
    }


@lru_cache(maxsize=64)
def _spell(words: tuple[str | None, ...]) -> pl.Series:
    """Families of columns repeat the same few words."""
    return key_text(pl.Series(words, dtype=pl.String))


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
            labels = _spell(tuple(stored)) if few_words else key_text(stored)
        blank = counts == 0
        if labels.dtype == pl.String:
            blank |= labels.is_in(_NULL_WORDS).fill_null(False).to_numpy()
        if blank.any():
            labels = labels.set(pl.Series(blank), None)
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
        return bool(self.labels.cast(pl.String).is_in([*ROLE_WORDS, *roles]).any())

    def as_roles(self, kind: Kind, roles: Mapping[str, int], draws: Hashable | None) -> Column:
        meaning = {None: NOWHERE, **ROLE_WORDS, **roles}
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
        labels = self.labels
        always_trains = (labels.cast(pl.String) == "-1").fill_null(False).to_numpy()
        is_fold = labels.is_not_null().to_numpy() & ~always_trains
        folds = labels.filter(is_fold)
        if folds.dtype.is_integer():
            order, shown = rank(folds.to_numpy()), folds
        else:
            # Padding the digits puts Fold2 before Fold10.
            digits = folds.str.extract(r"(\d*)$").str.zfill(20)
            natural = folds.str.replace(r"\d*$", "") + digits + " " + folds
            order, shown = rank_keys(natural, exact=True), self.stored.filter(is_fold)
        parts = np.where(always_trains, order.size, order.size + 1)
        parts[is_fold] = order.codes
        names = shown.gather(np.unique(order.codes, return_index=True)[1])
        counts = self._totals(parts, order.size + 2)
        return Column(self.name, "fold", self.stored, parts, counts, names, draws)

    def _totals(self, parts: Array, size: int) -> Array:
        return np.bincount(parts, self.counts, size).astype(np.int64)
