"""What a column's name hints at."""

import re
from collections.abc import Hashable
from string import ascii_uppercase
from typing import Literal

from foldframe.audit.profile.vocabulary import (
    AREAS,
    BLOCKS,
    CALENDAR,
    CATEGORIES,
    ID_WORDS,
    INDIVIDUALS,
    KINDS_OR_UNITS,
    KNOWN,
    MAKERS,
    MEASUREMENTS,
    STEPS,
    UNITS,
)

type Hint = Literal["unit", "category", "measurement"]

_HINTS: dict[str, Hint] = {
    **dict.fromkeys(UNITS, "unit"),
    **dict.fromkeys(CATEGORIES, "category"),
    **dict.fromkeys(MEASUREMENTS, "measurement"),
}
# Shorter words end many others by chance.
_GLUED_ENDINGS = {word for word in CATEGORIES | MEASUREMENTS if len(word) > 4}
_GLUED_ENDINGS |= {"time", "pop", "cost", "size", "type", "wgt", "date"}
# What follows one of these only qualifies the name, as in `years_at_company`.
_PREPOSITIONS = {"of", "at", "on", "in", "per", "with", "by", "since"}
_BINNED = re.compile(r"(.+?)(gr|grp|group|cat|cats)")
# Words that are no `schid` or `famid`.
_ENDS_IN_ID = re.compile(
    r"([ao]id|acid|valid|solid|humid|lipid|fluid|liquid|rapid|morbid|covid|hybrid)$"
    r"|^(bid|did|kid|lid|mid|grid|arid)$"
)
_STARTS_WITH_ID = re.compile(r"id(e[aon]|i[os]|l|ol|x|aho)")


def words_of(name: Hashable) -> list[str]:
    """In lower case: `LotArea2` gives lot and area, and `studyid` gives study and id."""
    runs = re.findall(r"[A-Za-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))
    return [word for run in runs for word in _unglued(run)]


def _unglued(run: str) -> list[str]:
    """Only at a known word, since many others hold one by chance."""
    word = run.lower()
    if word in KNOWN:
        return [word]
    if (glued := re.fullmatch(r"(.{2,}?)(id|num|number|no|nr)", word)) and glued[1] in KNOWN:
        return [*glued.groups()]
    if word.startswith("id") and len(word) > 4 and not _STARTS_WITH_ID.match(word):
        return [word[2:], "id"]
    # The last capital of `SATScore` starts a word, and that of `FSfamily` does not.
    capitals = len(run) - len(run.lstrip(ascii_uppercase))
    starts = [capitals, capitals - 1] if 1 < capitals < len(run) else []
    starts += (at for at in range(1, len(word)) if _starts_a_word(word, at))
    if (at := next((at for at in starts if word[at:] in KNOWN), None)) is not None:
        return [word[:at], word[at:]]
    binned = _BINNED.fullmatch(word)
    return [*binned.groups()] if binned and _HINTS.get(binned[1], "unit") != "unit" else [word]


def _starts_a_word(word: str, at: int) -> bool:
    is_after_a_word = 3 < at < len(word) - 2 and word[:at] in KNOWN
    return is_after_a_word or word[at:] in _GLUED_ENDINGS


def hint_of(name: Hashable) -> Hint | None:
    """The last word that is known decides, as in `lot_area` and `area_id`."""
    words = words_of(name)
    if len(words) > 1 and _is_a_count(words):
        return "measurement"
    if words == ["number"]:
        return None
    if STEPS.intersection(words) and set(words) <= STEPS | {"number", "no", "nr", "num"}:
        return "measurement"
    end = next((at for at, word in enumerate(words) if at and word in _PREPOSITIONS), len(words))
    return _by_last_word(words[:end]) or _by_last_word(words)


def _is_a_count(words: list[str]) -> bool:
    """As `n_visits`, `NoOfSites` and `stores_number` are."""
    if words[0] in ("n", "num", "number", "total") or words[:2] in (["no", "of"], ["nr", "of"]):
        return True
    return words[-1] in ("number", "num") and _is_plural_of_a_unit(words[-2])


def _by_last_word(words: list[str]) -> Hint | None:
    if len(words) > 1:
        # A `job_name` is a job, and a `dose_unit` is a milligram.
        is_of_a_kind = words[-1] in {*ID_WORDS, "name"} and words[-2] in CATEGORIES
        if is_of_a_kind or (words[-1] == "unit" and words[-2] in MEASUREMENTS):
            return "category"
    for word in reversed(words):
        if word in _HINTS:
            return _HINTS[word]
        if word.endswith("num") or (word.endswith("id") and not _ENDS_IN_ID.search(word)):
            return "unit"
    return None


def singular_of(word: str) -> str:
    return re.sub(r"ies$", "y", word).removesuffix("s")


def _is_plural_of_a_unit(word: str) -> bool:
    return word not in KNOWN and singular_of(word) in UNITS


def names_part_of_a_date(name: Hashable) -> bool:
    return hint_of(name) == "category" and not CALENDAR.isdisjoint(words_of(name))


def names_a_step(name: Hashable) -> bool:
    """Of a panel. A season may be a show's, with episodes of its own."""
    return not (STEPS | CALENDAR - {"season"} | {"date", "age"}).isdisjoint(words_of(name))


def names_a_kind(name: Hashable) -> bool:
    """As `diagnosis` does however many there are, and `model` does not."""
    return hint_of(name) == "category" and KINDS_OR_UNITS.isdisjoint(words_of(name))


def names_a_thing(name: Hashable) -> bool:
    """A unit, as `driver` and a bare `No` do. `DiagID` and `ship_sp` are less sure."""
    words = [word for word in words_of(name) if word not in {*ID_WORDS, "code"}]
    return hint_of(name) == "unit" and (not words or words[-1] in UNITS)


def names_people(name: Hashable) -> bool:
    """Those who made a row, whose names may be listed at the length of a sentence."""
    return not MAKERS.isdisjoint(map(singular_of, words_of(name)[-1:]))


def names_an_area(name: Hashable) -> bool:
    return not AREAS.isdisjoint(words_of(name))


def names_a_sampling_unit(name: Hashable) -> bool:
    """An individual or a block: as `Subject` and `batch_id` do, but not `patient_group`."""
    words = [word for word in words_of(name) if word not in ID_WORDS]
    return len(words) == 1 and words[0] in INDIVIDUALS | BLOCKS


def names_a_code(name: Hashable) -> bool:
    """As `dcode` and `StoreID` do, whose numbers measure nothing however they are spread."""
    return names_an_id(name) or "".join(words_of(name)).endswith("code")


def names_an_id(name: Hashable) -> bool:
    """A unit's, in so many words, as `StoreID` and `id` do."""
    *before, last = words_of(name) or [""]
    is_units = hint_of(" ".join(before)) == "unit"
    return last in ("id", "num", "no", "nr") and (is_units or (last == "id" and not before))


def is_placeholder(name: Hashable) -> bool:
    """Whether it says nothing, as `a`, `v12` and `column_3` do."""
    return all(len(w) <= 2 or w in ("col", "column", "feature", "var") for w in words_of(name))
