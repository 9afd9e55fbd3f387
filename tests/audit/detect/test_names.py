"""What a column's name says, and what it leaves to the values."""

import numpy as np
import pytest

from foldframe.audit.profile.names import hint_of
from foldframe.audit.profile.vocabulary import CATEGORIES, MEASUREMENTS, UNITS
from tests.audit.detect.test_uneven_units import audit, table
from tests.audit.reading import suspected


def test_no_word_hints_two_ways():
    assert len(UNITS | CATEGORIES | MEASUREMENTS) == sum(
        map(len, (UNITS, CATEGORIES, MEASUREMENTS))
    )


@pytest.mark.parametrize(
    ("hint", "names"),
    [
        ("unit", "companyname name_of_school SampleID proband id_of_patient"),
        ("category", "category_name dose_unit gcolor soiltype educcats job_at_company"),
        ("measurement", "YearsAtCompany months_on_book NoOfSites agegr fnlwgt ceotenure"),
        (None, "garage substrate kennel group"),
    ],
)
def test_a_name_is_read_by_its_head(hint, names):
    assert {name: hint_of(name) for name in names.split()} == dict.fromkeys(names.split(), hint)


@pytest.mark.parametrize(
    ("name", "keys", "is_unit"),
    [("channel", 8, False), ("channel", 80, True), ("job_id", 80, True), ("job", 80, False)],
)
def test_a_word_for_a_kind_names_a_unit_where_there_are_many(make, name, keys, is_unit):
    key = np.array([f"k{n}" for n in np.arange(640) % keys])
    assert suspected(audit(make, **{name: key}, **table(key, effect=0))) == [name] * is_unit


@pytest.mark.parametrize(("stem", "is_a_pair"), [("model", True), ("diagnosis", False)])
def test_two_columns_of_one_category_are_no_pair_of_ids(make, stem, is_a_pair):
    rng = np.random.default_rng(0)
    both = {f"{stem}_{n}": [f"c{k}" for k in rng.integers(0, 60, 600)] for n in (1, 2)}
    assert suspected(audit(make, **both, y=rng.random(600))) == ["+".join(both)] * is_a_pair
