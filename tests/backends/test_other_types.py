"""A pyarrow Table is taken as it is. Any other type is told how to convert."""

import polars as pl
import pytest

import foldframe as ff
from tests.backends.test_audits import advice, events, run
from tests.schemes.catalogue import KEYED, table


@pytest.mark.parametrize("name", KEYED)
def test_an_arrow_table_gets_the_same_labels_and_keeps_its_schema(name):
    pa = pytest.importorskip("pyarrow")
    given = pa.table(table()).replace_schema_metadata({"source": "ward"})
    split, expected = KEYED[name](ff.cv(given)), KEYED[name](pl.DataFrame(table()).cv)
    assert split.select(given.column_names).equals(given, check_metadata=True)
    assert pl.DataFrame(split).to_dict(as_series=False) == expected.to_dict(as_series=False)


def test_an_arrow_table_is_audited_repaired_and_stacked():
    pa = pytest.importorskip("pyarrow")
    rows = events().drop("at").to_arrow()
    given = ff.stack(train=rows.slice(0, 1_195), test=rows.slice(1_195))
    report = ff.cv(given).audit(target="churned")
    assert report.failed == {"duplicates"}
    made = [report.rows("duplicates"), report.repair(), ff.cv(given).side("test")]
    assert [(type(each), len(each)) for each in made] == [(pa.Table, n) for n in (10, 1_200, 5)]
    assert ff.cv(made[1]).check(duplicates=True).ok
    assert isinstance([run(code, given) for code in advice(report)][0], pa.Table)  # noqa: RUF015


@pytest.mark.parametrize(
    ("module", "conversion"),
    [
        ("ibis.expr.types.relations", r"table.to_polars\(\)"),
        ("pyspark.pandas.frame", r"to_spark\(\)"),
        ("datasets.arrow_dataset", "Hugging Face"),
        ("ibisco", r"pl.DataFrame\(data\)"),
    ],
)
def test_another_type_is_shown_its_conversion(module, conversion):
    with pytest.raises(ff.FoldframeError, match=conversion):
        ff.cv(type("Table", (), {"__module__": module})())
