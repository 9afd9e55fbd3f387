"""The words for the sides of a split: the usual ones, and those that `roles=` adds."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import polars as pl

from foldframe.assignments.columns import TEST, TRAIN, VALID
from foldframe.backends.saved_text import without_null_words
from foldframe.errors import FoldframeError, brief
from foldframe.keys.group_text import group_text
from foldframe.spelling import keyword

NOWHERE = 3
ROLE_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("valid", "val", "validation", "validate", "dev", "eval"), VALID),
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
}

type Roles = Mapping[Any, str | None]
# Parts by key text, in which None stands for null.
type Meanings = Mapping[str | None, int]


def parse_role(argument: str, role: object) -> int:
    part = ROLE_WORDS.get(role.strip().lower()) if isinstance(role, str) else None
    if part is None:
        raise FoldframeError(f"{argument} is {brief(role)}. Use 'train', 'valid' or 'test'.")
    return part


def parse_roles(roles: Roles | None) -> Meanings:
    if roles is None:
        return {}
    if not isinstance(roles, Mapping):
        raise FoldframeError(
            f"{keyword('roles', brief(roles))} must be a dict from the column's values to "
            "their roles, such as {True: 'test', False: 'train'}."
        )
    texts = read_few_words(tuple(map(str, roles)))
    return {
        text: NOWHERE if role is None else parse_role(f"roles[{brief(value)}]", role)
        for text, (value, role) in zip(texts, roles.items(), strict=True)
    }


def read_words(stored: pl.Series) -> pl.Series:
    return without_null_words(group_text(stored))


@lru_cache(maxsize=64)
def read_few_words(words: tuple[str | None, ...]) -> pl.Series:
    """Families of columns repeat the same few words."""
    return read_words(pl.Series(words, dtype=pl.String))
