"""Columns under other names that mark held-out rows, in values that we cannot all read.

Taking such a column for data would deal its test rows, so it is refused until `roles=` or
`ignore=` says what it is.
"""

import re
from collections.abc import Hashable, Iterable

from foldframe.assignments.columns import TEST, TRAIN, SplitColumn
from foldframe.assignments.names import tidy
from foldframe.assignments.reading import DistinctValues
from foldframe.assignments.roles import NOWHERE, ROLE_WORDS

_SIDE = r"(?P<side>train(ing)?|test(ing)?|h[oe]ld[ _-]?out|val(id(ation)?)?)"
_FLAG = re.compile(
    rf"(?P<before>(is|in|for|use)[ _.-]?)?{_SIDE}(?P<after>[ _.-]?(set|flag|mask|row|split))?"
)
_NAME_OF_A_SPLIT = re.compile(r"(data[ _.-]?)?(subset|partition|usage)")
_HELD_OUT = re.compile(
    r"(?<![a-z])(test[a-z]?|testing|val|valid|validation|dev|eval|h[oe]ld[ _-]?out)(?![a-z])"
    r"|(public|private)test"
)
_ON_NO_SIDE = re.compile(r"un|extra|exclu|ignor|other|pool|drop|skip|reserve|calib|tun[ei]|ood")
_TRAINS = re.compile(r"train(ing)?(?![a-z])")
_YES, _NO = {"true", "1", "yes", "y"}, {"false", "0", "no", "n"}
# With more words than these, or more that no split would use,
# `train` and `test` are two levels among many.
_MOST_WORDS, _MOST_STRAYS = 20, 1


def may_be_unclear(name: Hashable, sample: Iterable[object]) -> bool:
    """Whether a column's name, or a few of its values, make it worth reading them all."""
    tidied, words = tidy(str(name)), {tidy(value) for value in sample if isinstance(value, str)}
    if _FLAG.fullmatch(tidied) or _NAME_OF_A_SPLIT.fullmatch(tidied):
        return True
    short = [word for word in words if len(word) < 30]
    hinting = sum(bool(_TRAINS.match(word) or _HELD_OUT.search(word)) for word in short)
    return hinting > 0 and len(words) - hinting <= _MOST_STRAYS + 2


def likely_holdout(values: DistinctValues) -> SplitColumn | None:
    """The hold-out that the column probably is, if it has values whose role is not known."""
    if len(values.labels) - values.labels.null_count() > 10 * _MOST_WORDS or not values.others({}):
        return None
    meanings = _of_flags(values) or _of_words(values)
    return values.as_roles("holdout", meanings, None) if meanings else None


def _of_flags(values: DistinctValues) -> dict[str | None, int] | None:
    flag, words = _FLAG.fullmatch(tidy(str(values.name))), values.words
    if not (flag and words <= _YES | _NO):
        return None
    # A bare `test` of 0 and 1 is more often a test's result, and `train` a training course.
    if not (
        flag["before"] or flag["after"] or flag["side"][0] == "h" or words <= {"true", "false"}
    ):
        return None
    yes, rows = values.rows_with(_YES), int(values.counts.sum())
    # Where most rows are `valid`, they are the sound ones.
    if not 0 < yes < (rows / 2 if flag["side"] == "valid" else rows):
        return None
    if_yes, if_no = (TRAIN, TEST) if flag["side"].startswith("train") else (TEST, TRAIN)
    return {None: if_no} | {word: if_yes if word in _YES else if_no for word in words}


def _of_words(values: DistinctValues) -> dict[str | None, int] | None:
    def part(word: str) -> int:
        hinted = TRAIN if _TRAINS.match(word) else TEST if _HELD_OUT.search(word) else NOWHERE
        return ROLE_WORDS.get(word, hinted)

    meanings: dict[str | None, int] = {word: part(word) for word in values.words}
    parts = list(meanings.values())
    if len(parts) > _MOST_WORDS or set(parts) <= {TRAIN, NOWHERE}:
        return None
    is_named = _NAME_OF_A_SPLIT.fullmatch(tidy(str(values.name)))
    strays = [
        word for word in values.words if part(word) == NOWHERE and not _ON_NO_SIDE.match(word)
    ]
    return meanings if is_named or (TRAIN in parts and len(strays) <= _MOST_STRAYS) else None
