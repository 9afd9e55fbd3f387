"""What a column's name hints at."""

import re
from collections.abc import Hashable
from string import ascii_uppercase
from typing import Literal

type Hint = Literal["unit", "category", "measurement"]

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "key", "number", "no", "nr", "num", "serial"}
# A table with such a column has repeated measures, however few the individuals.
_INDIVIDUALS = """
    patient subject subj participant person individual respondent child pupil student volunteer
    infant baby athlete worker employee operator judge rater annotator speaker animal rat mouse dog
    cow calf pig sheep goat horse mare bird chick hen fish rabbit monkey specimen
    panelist panellist taster assessor observer examiner referee reviewer listener interviewer
    interviewee donor twin indiv sire ewe lamb steer heifer
"""
# An experiment is carried out in these, and each has conditions of its own.
_BLOCKS = (
    "block batch lot run replicate pair litter lab laboratory plate wafer study expt experiment"
)
_UNITS = """
    teacher instructor user customer client account member household family couple mother parent
    player doctor physician provider hospital clinic centre center
    paper publication consumer retailer site school classroom firm company employer store shop
    seller vendor merchant device sensor
    machine engine unit team herd brood nest plot tree plant ticket order booking session
    encounter case episode recording video clip scan slide document doc article thread
    conversation dialogue dialog match game trip cluster molecule compound protein item
    product name tailnum station farm ward facility hosp fam psu cultivar genotype clone
    colony hive tank cage tray pond lake river transect quadrat ticker permno gvkey cusip isin
    publisher pollster corp corporation airline driver contestant album movie film book
    candidate symbol airport route branch restaurant hotel vehicle vessel ship boat aircraft turbine
    building dwelling pen flock paddock orchard accession pedigree therapist surgeon nurse dyad
    examinee offender borrower shopper visitor subscriber buyer supplier agent broker
    passenger applicant claimant policyholder tenant resident citizen voter reader viewer
    learner trainee coach manager technician inspector interpreter translator singer
    invoice receipt basket shipment claim contract listing campaign project
    repository repo website app sku upc asin isbn vin mrn npi imei cookie terminal atm
    pump borehole trap camera gauge buoy reef cave burrow
    journal newspaper university warehouse outlet depot factory
    pharmacy club venue stadium lesion image photo song
    sibling mom dam kindred strain isolate
"""
_MAKERS = {"author", "writer", "director", "artist", "inventor", "editor", "composer"}
_AREAS = """
    village community comm district county state country region town municipality province
    prefecture canton nation fips tract zipcode postcode precinct constituency neighborhood
    neighbourhood city borough parish commune island
"""
_CATEGORIES = """
    type class subclass category kind grade level rank style condition quality status title job
    occupation occ industry sector purpose reason method material exterior colour color race
    ethnicity religion education major language genre species zone zoning position
"""
_CALENDAR = frozenset(
    ["month", "weekday", "dow", "minute", "hour", "day", "week", "quarter", "season"]
)
_MEASUREMENTS = """
    area sf sqft size length width height depth weight volume mass distance dist miles km price
    cost amount amt value bal balance limit income salary wage pay earnings debt assets tax fee
    total sum count counts n bytes offset duration minutes seconds hours days weeks months years
    age score rate pct percent ratio mean avg max min speed temp pressure dose calories vit
    altitude elevation frontage budget
    population pop expenses spend sales revenue time date dates pulse bmi tstart tstop
    wgt wght wt rpm mpg mph kmh hp horsepower kwh kg cm mm ml kcal frequency capacity quantity qty
"""
_GLUED_ENDINGS = ("time", "pop", "income", "price", "cost", "amount", "weight", "score", "size")
# They order a unit's rows.
_STEPS = {"year", "time", "visit", "wave", "period", "step", "round", "occasion"}
# Words that are no `schid` or `famid`.
_ENDS_IN_ID = re.compile(
    r"([ao]id|acid|valid|solid|humid|lipid|fluid|liquid|rapid|morbid|covid|hybrid)$"
    r"|^(bid|did|kid|lid|mid|grid|arid)$"
)
_STARTS_WITH_ID = re.compile(r"id(e[aon]|i[os]|l|ol|x|aho)")
_SAMPLING_UNITS = frozenset([*_INDIVIDUALS.split(), *_BLOCKS.split()])
_WORDS: dict[Hint, frozenset[str]] = {
    "measurement": frozenset(_MEASUREMENTS.split()),
    "category": _CALENDAR.union(_CATEGORIES.split()),
    "unit": frozenset([*_ID_WORDS, *_SAMPLING_UNITS, *_UNITS.split(), *_MAKERS, *_AREAS.split()]),
}
_KNOWN = frozenset[str]().union(*_WORDS.values())


def words_of(name: Hashable) -> list[str]:
    """In lower case: `LotArea2` gives lot and area, and `studyid` gives study and id."""
    runs = re.findall(r"[A-Za-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))
    return [word for run in runs for word in _unglued(run)]


def _unglued(run: str) -> list[str]:
    """Only at a known word, since many others hold one by chance."""
    word = run.lower()
    if word in _KNOWN:
        return [word]
    if (glued := re.fullmatch(r"(.{2,}?)(id|num|number|no|nr)", word)) and glued[1] in _KNOWN:
        return [*glued.groups()]
    if word.startswith("id") and len(word) > 4 and not _STARTS_WITH_ID.match(word):
        return [word[2:], "id"]
    # The last capital of `SATScore` starts a word, and that of `FSfamily` does not.
    capitals = len(run) - len(run.lstrip(ascii_uppercase))
    starts = [capitals, capitals - 1] if 1 < capitals < len(run) else []
    starts += [len(word) - len(end) for end in _GLUED_ENDINGS if word.endswith(end)]
    return next(([word[:at], word[at:]] for at in starts if word[at:] in _KNOWN), [word])


def hint_of(name: Hashable) -> Hint | None:
    """The last word that is known decides, as in `lot_area` and `area_id`."""
    words = words_of(name)
    if words[:1] in (["n"], ["num"], ["number"], ["total"]) and len(words) > 1:
        return "measurement"
    if len(words) > 1 and words[-1] in ("number", "num") and _is_plural_of_a_unit(words[-2]):
        return "measurement"
    if words == ["number"]:
        return None
    if _STEPS.intersection(words) and set(words) <= _STEPS | {"number", "no", "nr", "num"}:
        return "measurement"
    if len(words) > 1 and words[-1] in _ID_WORDS and words[-2] in _WORDS["category"]:
        return "category"
    for word in reversed(words):
        for hint, known in _WORDS.items():
            if word in known:
                return hint
        if word.endswith("num") or (word.endswith("id") and not _ENDS_IN_ID.search(word)):
            return "unit"
    return None


def singular_of(word: str) -> str:
    return re.sub(r"ies$", "y", word).removesuffix("s")


def _is_plural_of_a_unit(word: str) -> bool:
    return word not in _KNOWN and singular_of(word) in _WORDS["unit"]


def names_part_of_a_date(name: Hashable) -> bool:
    return hint_of(name) == "category" and not _CALENDAR.isdisjoint(words_of(name))


def names_a_thing(name: Hashable) -> bool:
    """A unit, as `driver` and a bare `No` do. `DiagID` has only its ending to say so."""
    words = set(words_of(name)) - _ID_WORDS
    return hint_of(name) == "unit" and not (words and words.isdisjoint(_WORDS["unit"]))


def names_people(name: Hashable) -> bool:
    """Those who made a row, whose names may be listed at the length of a sentence."""
    return not _MAKERS.isdisjoint(map(singular_of, words_of(name)[-1:]))


def names_an_area(name: Hashable) -> bool:
    return not set(_AREAS.split()).isdisjoint(words_of(name))


def names_a_sampling_unit(name: Hashable) -> bool:
    """An individual or a block: as `Subject` and `batch_id` do, but not `patient_group`."""
    words = [word for word in words_of(name) if word not in _ID_WORDS]
    return len(words) == 1 and words[0] in _SAMPLING_UNITS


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
