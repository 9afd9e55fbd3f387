"""Files as people save them give the clean table, or an error that names the cause."""

import datetime as dt
import gzip
import json

import duckdb
import polars as pl
import pytest
import xlsxwriter

import foldframe as ff
from foldframe.files import loading
from tests.support import as_dict

CLEAN = {
    "id": [7, 8, 9],
    "name": ["José", 'a "b"', None],
    "cost": [1234.5, 2.25, 3.0],
    "day": [dt.date(2024, 1, n) for n in (1, 2, 3)],
}
HEADER = "id,name,cost,day\n"
ROWS = '7,José,1234.5,2024-01-01\n8,"a ""b""",2.25,2024-01-02\n9,,3,2024-01-03\n'
CSV = HEADER + ROWS


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text, encoding="utf-8"):
    with open(name, "wb") as file:
        file.write(text if isinstance(text, bytes) else text.encode(encoding))
    return name


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV,
        CSV.replace("\n", "\r\n", 2),
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", ";").replace("1234.5", "1.234,5").replace("2.25", "2,25"),
        CSV.replace("1234.5", '"1,234.5"'),
        "Visits\n\n" + CSV,
        "Visits,,,\nExported,today,,\n,,,\n" + CSV,
        "sep=;\n" + CSV.replace(",", ";"),
        " id , name,cost ,day\n" + ROWS,
        HEADER + ",,,\n  \n\n" + ROWS + ",,,\n",
        CSV.replace("\n", ",\n"),
        CSV.replace("7,", "7.0,"),
    ],
)
def test_layouts(text):
    assert as_dict(ff.read(save("t.csv", text))) == CLEAN


def test_a_file_of_decimal_commas_alone():
    frame = ff.read(save("t.csv", "a;b\n" + "1,5;2,5\n" * 5))
    assert as_dict(frame) == {"a": [1.5] * 5, "b": [2.5] * 5}


def test_every_format(tmp_path):
    frame = pl.DataFrame(CLEAN)
    frame.write_ndjson("t.jsonl")
    frame.write_excel("t.XLSX", position="B3")
    (tmp_path / "parts").mkdir()
    frame[:2].write_parquet("parts/[0].parquet")
    frame[2:].write_parquet("parts/[1].parquet")
    save("parts/_SUCCESS", "")
    save("t.tsv.gz", gzip.compress(CSV.replace(",", "\t").encode()))
    for name in ("t.jsonl", "t.XLSX", tmp_path / "parts", "parts/*.parquet", "t.tsv.gz"):
        assert as_dict(ff.read(name)) == CLEAN
    odd = save("odd.csv", CSV.replace(",", "~"), "cp1252")
    assert as_dict(ff.read(odd, encoding="cp1252", separator="~")) == CLEAN


def test_a_workbook_of_several_sheets_needs_one_named():
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "read me")
        pl.DataFrame(CLEAN).write_excel(book, "data")
    with pytest.raises(ff.FoldframeError, match="'notes', 'data'"):
        ff.read("t.xlsx")
    assert as_dict(ff.read("t.xlsx", sheet="data")) == CLEAN


@pytest.mark.parametrize("ids", [[10**18 + 1, 10**18 + 2], [10**24 + 1, 10**24 + 2], ["007", "7"]])
def test_ids_keep_every_digit(ids):
    save("t.csv", "id,x\n" + "".join(f"{each},1\n" for each in [*ids, ""]))
    save("t.jsonl", "".join(json.dumps({"id": each, "x": 1}) + "\n" for each in [*ids, None]))
    for name in ("t.csv", "t.jsonl"):
        assert ff.read(name)["id"].cast(pl.String).to_list() == [*map(str, ids), None]


def test_dotted_codes_are_not_fractions():
    assert ff.read(save("t.csv", "id\n1.1\n1.10\n"))["id"].to_list() == ["1.1", "1.10"]


def test_a_workbook_that_has_rounded_its_ids_warns():
    pl.DataFrame({"id": [10**17 + 1]}).write_excel("t.xlsx")
    with pytest.warns(ff.FoldframeWarning, match="15 digits"):
        ff.read("t.xlsx")


def test_quotes_that_are_only_text():
    save("t.tsv", 'text\ty\n"Hi" he said\t1\n"open\t0\n')
    with pytest.raises(ff.FoldframeError, match="quote"):
        ff.read("t.tsv")
    assert ff.read("t.tsv", quote="")["text"].to_list() == ['"Hi" he said', '"open']


def test_sides_may_still_have_their_own_set_column():
    files = save("train.csv", "x,set\n1,train\n"), save("test.csv", "x,set\n2,test\n")
    assert as_dict(ff.read(*files)) == {"x": [1, 2], "set": ["train", "test"]}
    with pytest.raises(ff.FoldframeError, match="'set'"):
        ff.read("test=train.csv", "train=test.csv")


def test_files_without_headers_are_refused():
    with pytest.raises(ff.FoldframeError, match="header"):
        ff.read(save("train.csv", "a,b,1\nc,d,0\n"), save("test.csv", "e,f,1\ng,h,0\n"))


def test_a_late_value_or_the_other_file_decides_a_type_too():
    save("train.csv", "id\n" + "1\n" * 3000)
    save("test.csv", "id\n" + "2\n" * 3000 + "02\n")
    assert set(ff.read("train.csv", "test.csv")["id"]) == {"1", "2", "02"}
    save("test.csv", "id\n" + "2\n" * 3000 + "2.5\n")
    assert set(ff.read("train.csv", "test.csv")["id"]) == {1, 2, 2.5}


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_date_with_two_readings_is_never_guessed(suffix):
    frame = pl.DataFrame({"day": ["01-02-2024", "02-01-2024"], "set": ["train", "test"]})
    save(f"t.{suffix}", frame.write_csv() if suffix == "csv" else frame.write_ndjson())
    with pytest.raises(ff.FoldframeError, match="01-02-2024"):
        ff.read(f"t.{suffix}").cv.check(time="day")


@pytest.mark.parametrize(
    ("values", "cause"), [(['"1,234"', "5"], "two readings"), (["1.5", "2.5", "#N/A!"], "#N/A!")]
)
def test_numbers_that_stay_text_are_named(values, cause):
    with pytest.warns(ff.FoldframeWarning, match=cause):
        assert ff.read(save("t.csv", "\n".join(["x", *values])))["x"].dtype == pl.String


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", HEADER, "no rows"),
        ("t.csv", CSV + "10,Bo", "cut short"),
        ("t.csv", CSV + '10,"Bo', "cut short"),
        ("t.csv", CSV + "1,a,2,2024-01-04,5\n" + ROWS, "no name|Expected Number"),
        ("t.csv", "id,ID\n1,2\n", "'id' 2 times"),
        ("t.csv", CSV.encode("cp1252"), "encoding="),
        ("t.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-12], "cut short"),
        ("t.parquet", b"PAR1" + bytes(40), "cut short"),
        ("t.jsonl", '{"a": 1}\n{"a": ', "cut short"),
        ("t.xlsx", b"PK\x03\x04", "cut short"),
        ("t.sav", CSV, "format="),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(name, text, cause):
    with pytest.raises(ff.FoldframeError, match=f"{name}.*({cause})"):
        ff.read(save(name, text))


@pytest.mark.parametrize(
    ("files", "sides"),
    [
        (["test.csv", "X_Train2.csv", "devSet.csv"], ["train", "valid", "test"]),
        (["training=a.csv", "test=train.csv"], ["train", "test"]),
        (["train/part.csv", "test/part.csv"], ["train", "test"]),
    ],
)
def test_sides_are_told_by_name(files, sides, tmp_path):
    for name in (file.rpartition("=")[2] for file in files):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        save(name, CSV)
    assert ff.read(*files)["set"].to_list() == [side for side in sides for _ in range(3)]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["train.csv", "latest.csv"], "which side latest.csv"),
        (["train.csv", "train_test.csv"], "which side train_test.csv"),
        (["train.csv", "train2.csv"], "all hold the train side"),
        (["train.csv", "test=other.csv"], "share no column"),
        (["train.csv", "test.csv"], "test.csv: there is no such file"),
        (["s3://bucket/train.csv"], "only local files"),
    ],
)
def test_files_that_are_no_split(files, cause):
    for name in ("train.csv", "train2.csv", "latest.csv", "train_test.csv"):
        save(name, CSV)
    save("other.csv", "a,b\n1,2\n")
    with pytest.raises(ff.FoldframeError, match=cause):
        ff.read(*files)


def test_large_files_stay_in_duckdb_with_the_same_rows(monkeypatch, tmp_path):
    save("train.csv", CSV)
    pl.DataFrame(CLEAN).cast({"id": pl.Float64, "day": pl.String}).write_parquet("test.parquet")
    small = ff.read("train.csv", "test.parquet").cast({"set": pl.String})
    monkeypatch.setattr(loading, "MOST_ROWS", 1)
    large = ff.read("train.csv", "test.parquet")
    assert isinstance(large, duckdb.DuckDBPyRelation)
    assert pl.DataFrame(large).sort("set", "id").equals(small.sort("set", "id"))
    assert ff.cv(large).check(duplicates=True).failed == {"duplicates"}
    assert {path.name for path in tmp_path.iterdir()} == {"train.csv", "test.parquet"}


def test_a_header_is_never_code():
    name = 'a"); DROP TABLE x; --'
    assert ff.read(save("t.csv", '"a""); DROP TABLE x; --",b\n1,2\n')).columns == [name, "b"]
