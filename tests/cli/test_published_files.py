"""Splits as they are published: a leak fails and is cited where it is, and its twin passes."""

import csv
import gzip
import hashlib
import json
import re
import shlex
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pytest
from python_calamine import load_workbook

import foldframe as ff
from foldframe.files import loading
from tests import manual
from tests.cli.test_commands import run

TRAIN = [("p1", "Springfield, IL, US"), ("p2", "Salem, OR, US"), ("p2", "Dover, DE, US")]
NAMES = ["id", "place"]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return shlex.quote(name)


def text(name, line='{},"{}"\n', header="id,place\n"):
    return lambda side, rows: save(
        name.format(side), header + "".join(line.format(*row, n) for n, row in enumerate(rows, 1))
    )


def frame(rows):
    return pd.DataFrame(rows, columns=NAMES)


def two_files(side, rows):
    write = text("{}.csv")
    return f"{write(f'{side}_a', rows[:1])} {side}={write(f'more_{len(side)}', rows[1:])}"


def partitioned(side, rows):
    folder = f"year=2020/{side}"
    pl.DataFrame(rows, NAMES, orient="row").write_parquet(folder, partition_by="id", mkdir=True)
    for path in Path(folder).rglob("*.parquet"):
        pl.read_parquet(path, hive_partitioning=False).drop("id").write_parquet(path)
    return folder


def merged(side, rows):
    frame(rows).assign(x=1.5).set_index(NAMES).to_excel(f"{side}.xlsx", startrow=2, startcol=1)
    return f"{side}.xlsx"


def records(side, rows):
    return save(f"{side}.json", frame(rows).to_json(orient="records", indent=2))


WAYS = {
    "csv": (text("{}.csv"), ""),
    "gzip": (text("{}.csv.gz"), ""),
    "a title and blank lines": (text("{}.csv", '\n{},"{}"\n \n', "Places\n\nid,place\n"), ""),
    "line breaks in quotes": (text("{}.csv", '{},"{}\n\nEarth\n"\r\n'), ""),
    "a lone return": (text("{}.csv", "{0},a\rb\n"), ""),
    "returns as line ends": (text("{}.csv", '{},"{}"\r', "id,place\r"), ""),
    "tabs in .txt": (text("{}.txt", "{}\t{}\n", "id\tplace\n"), ""),
    "bare quotes": (text("{}.tsv", '{}\t"5 {}\n', "id\tplace\n"), "--quote ''"),
    "no header": (text("{}.csv", header=""), "--names id,place"),
    "spaces": (
        text("places.{}", '  {}   "{}"\t1 \n', ""),
        "--format csv --separator ' ' --names id,place,n",
    ),
    "row names": (text("data{}.txt", '"{2}",{0},"{1}"\n'), ""),
    "two files": (two_files, ""),
    "partitions": (partitioned, ""),
    "merged cells": (merged, ""),
    "json lines": (text("{}.jsonl", '{{"id": "{}", "at": {{"place": "{}"}}}}\n\n', ""), ""),
    "json": (records, ""),
}


def split(way, is_leaky):
    write, flags = WAYS[way]
    test = [("p3", "Troy, NY, US"), ("p2" if is_leaky else "p4", "Reno, NV, US")]
    return f"check {write('train', TRAIN)} {write('test', test)} --group id {flags}"


def found_at(file, number, unit, sheet):
    """What a reviewer would see there."""
    if file.endswith(".parquet"):
        return f"{file} {pl.read_parquet(file).row(number - 1)}"
    if sheet:
        with load_workbook(file) as book:
            rows = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(False)
        return next(row[1] for row in rows[number - 1 :: -1] if row[1])
    content = Path(file).read_bytes()
    content = (gzip.decompress(content) if file.endswith(".gz") else content).decode()
    if unit == "record":
        return str(json.loads(content)[number - 1])
    return content.split("\n" if "\n" in content else "\r")[number - 1]


@pytest.mark.parametrize("way", WAYS)
def test_the_clean_twin_passes(way):
    result = run(split(way, is_leaky=False))
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("Passed (5 rows")


@pytest.mark.parametrize("way", WAYS)
def test_a_leak_fails_and_is_on_the_lines_that_are_cited(way):
    line = split(way, is_leaky=True)
    result = run(f"{line} --json report.json --rows rows.csv")
    assert (result.exit_code, result.stderr) == (1, "")
    report = json.loads(Path("report.json").read_text("utf-8"))
    (citations,) = next(f["citations"] for f in report["findings"] if f["status"] == "fail")
    assert len(citations) == 3
    for citation in citations:
        assert "p2" in found_at(**citation)
        assert citation["file"] in result.stdout
    rows = pl.read_csv("rows.csv")
    assert sorted(rows.select("check", "file", "line", "id").rows()) == sorted(
        ("group", c["file"], c["number"], "p2") for c in citations
    )
    assert "year" not in rows.columns
    assert shlex.split(report["command"])[1:-4] == shlex.split(line)
    for file in report["files"]:
        content = Path(file["name"]).read_bytes()
        assert (file["size"], file["sha256"]) == (len(content), hashlib.sha256(content).hexdigest())
        assert file["sha256"] in result.stdout


def test_a_key_with_many_rows_is_cited_on_each_side():
    save("train.csv", "id,x\n" + "a,1\n" * 20 + "b,2\n")
    save("test.csv", "id,x\nc,3\n\na,1\n")
    for flag in ("--group id", "--duplicates-on id --duplicates-on x"):
        assert (
            "train.csv:2, 3, 4, 5, 6; test.csv:4" in run(f"check train.csv test.csv {flag}").stdout
        )


def test_embeddings_are_cited_by_line_and_not_by_position():
    save("train.jsonl", '{"v": [1.0, 0.0]}\n{"v": [0.0, 1.0]}\n')
    save("test.jsonl", '{"v": [-1.0, 0.0]}\n{"v": [0.01, 1.0]}\n')
    result = run("check train.jsonl test.jsonl --similar v --metric cosine --threshold 0.9")
    assert "test.jsonl:2 in test and train.jsonl:2 in train" in result.stdout


def test_a_large_table_gives_the_same_rows(monkeypatch):
    line = f"{split('line breaks in quotes', is_leaky=True)} --rows rows.parquet"
    run(line)
    small = pl.read_parquet("rows.parquet")
    monkeypatch.setattr(loading, "MOST_ROWS", 1)
    assert run(line).exit_code == 1
    assert (len(small), pl.read_parquet("rows.parquet").rows()) == (3, small.rows())


def test_text_in_the_rows_is_never_a_formula():
    for side in ("train", "test"):
        save(f"{side}.csv", 'file,=x,n\n=1+1,@a,-1\n=1+1," -b",2\n')
    run("check train.csv test.csv --group file --rows rows.csv")
    with open("rows.csv", newline="") as file:
        header, first, second, *_ = csv.reader(file)
    assert header == ["_check", "_file", "_line", "file", "'=x", "n", "set"]
    assert (first[3:6], second[4]) == (["'=1+1", "'@a", "-1"], "' -b")
    assert run("check train.csv test.csv --group file --rows rows.csv").exit_code == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rows rows.csv --no-examples", "--no-examples"),
        ("--rows mine.csv", "Will not write over"),
        ("--rows rows.txt", ".parquet"),
        ("--rows year=2020/test/rows.parquet", "among the files"),
    ],
)
def test_rows_are_not_written_where_they_would_do_harm(flags, cause):
    line = split("partitions", is_leaky=True)
    save("mine.csv", "a,b\n1,2\n")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    result = run(f"{line} {flags}")
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_without_examples_the_names_of_partitions_hold_no_value():
    result = run(f"{split('partitions', is_leaky=True)} --no-examples --html a.html --json a.json")
    for shown in (result.stdout, Path("a.html").read_text("utf-8"), Path("a.json").read_text()):
        assert not re.search(r"\bp[123]\b", shown)


def test_the_page_has_the_files_and_lines_as_text():
    line = f"check {save('<b>train.csv', 'id\na\n')} {save('test.csv', 'id\na\n')} --group id"
    run(f"{line} --html a.html")
    page = Path("a.html").read_text("utf-8")
    assert ("&lt;b&gt;train.csv:2; test.csv:2" in page, "<b>" in page) == (True, False)


def workbook():
    with pd.ExcelWriter("t.xlsx") as book:
        frame([]).to_excel(book, sheet_name="notes")
        pd.DataFrame({"id": [1, 2], "set": ["train", "test"]}).to_excel(book, sheet_name="data")
    return "t.xlsx"


def cp1252():
    Path("t.csv").write_bytes("id,set\né,train\nb,test\n".encode("cp1252"))
    return "t.csv"


def sides(train, test, name="{}.csv"):
    return f"{save(name.format('train'), train)} {save(name.format('test'), test)}"


@pytest.mark.parametrize(
    ("files", "flag", "key"),
    [
        (lambda: sides("a,0,0\nb,1,0\n", "c,0,0\n"), "--no-header", "column_1"),
        (lambda: sides("a,x,y,1.5\nb,x,y,2\n", "c,x,y,7\nd,x,y,1\n"), "--no-header", "column_1"),
        (lambda: sides("id\na\n", "id\nb\n", "x.{}"), "--format 'csv'", "id"),
        (lambda: save("d/a.csv", "id,set\na,train\nb,test\n")[:1], "--format 'csv'", "id"),
        (lambda: save("t.txt", "id set\na train\nb test\n"), "--separator ' '", "id"),
        (
            lambda: save("t.txt", "id\tx,y\tset\t,,\na\t1,2\ttrain\t,,\nb\t1,2\ttest\t,,\n"),
            "--separator '\\t'",
            "id",
        ),
        (lambda: sides('id\tx\na\t"Hi" he said\n', "id\tx\nb\tc\n", "{}.tsv"), "--quote ''", "id"),
        (lambda: sides('id\tx\na\t"Hi\nc\td\n', "id\tx\nb\tc\n", "{}.tsv"), "--quote ''", "id"),
        (lambda: sides('id\tx\na\t"Hi\nc\td"\n', "id\tx\nb\tc\n", "{}.tsv"), "--quote ''", "id"),
        (lambda: sides('id\tx\na\t"Hi\nc\td"\n', "id\tx\nb\tc\n", "{}.tsv"), "--quote '\"'", "id"),
        (cp1252, "--encoding 'cp1252'", "id"),
        (workbook, "--sheet 'data'", "id"),
    ],
)
def test_the_flag_that_an_error_advises_works(files, flag, key):
    line = f"check {files()} --group {key}"
    result = run(line)
    assert (result.exit_code, flag in result.stderr) == (2, True)
    assert run(f"{line} {flag}").exit_code == 0


@pytest.mark.parametrize("extra", ["\tx", "\tx\ty\tz"])
@pytest.mark.parametrize("above", [1, 500])
def test_a_line_with_extra_fields_is_named_and_no_quote_is_blamed(extra, above):
    save("t.tsv", "id\tx\n\n" + 'a\t5"\n' * above + f"b\tc{extra}\n")
    with pytest.raises(ff.FoldframeError, match=f"line {above + 3}") as caught:
        ff.read("t.tsv", quote="")
    assert "quote" not in str(caught.value)


def test_a_confirming_command_keeps_the_flags_that_read_the_files():
    rows = [f"u{n // 4} {n // 4 * 37 % 101}.5 {n % 7}\n" for n in range(400)]
    files = sides("".join(rows[1:][::2] + rows[2::4]), "".join(rows[::4]), "x.{}")
    printed = run(f"audit {files} --format csv --separator ' ' --no-header").stdout
    command = next(line for line in printed.splitlines() if "foldframe check" in line)
    assert run(command.strip().removeprefix("foldframe")).stdout.startswith("Failed: group")


def test_the_split_may_be_in_the_names_of_folders():
    for side, code in (("train", "007"), ("train", "a%2Fb"), ("test", "7")):
        Path(f"d/set={side}/id={code}").mkdir(parents=True)
        pl.DataFrame({"x": [1]}).write_parquet(f"d/set={side}/id={code}/0.parquet")
    for name in ("d", "d/*/*/*.parquet"):
        assert ff.read(name).rows() == [(1, "test", "7"), (1, "train", "007"), (1, "train", "a/b")]
    assert ff.read("d/set=train", "d/set=test").columns == ["x", "id", "set"]


def test_parquet_parts_never_merge_long_ids():
    Path("d").mkdir()
    pl.DataFrame({"id": [2**53 + 1, 2**53]}).write_parquet("d/0.parquet")
    pl.DataFrame({"id": [1.0]}).write_parquet("d/1.parquet")
    with pytest.raises(ff.FoldframeError, match="'id' has whole numbers"):
        ff.read("d")
    pl.DataFrame({"id": [5]}).write_parquet("d/0.parquet")
    assert ff.read("d")["id"].to_list() == [5, 1]


def test_parquet_columns_of_any_type_and_name():
    columns = "INTERVAL 3 DAY AS i, [INTERVAL 1 MONTH] AS l, 7 AS file_index, 9 AS file_row_number"
    duckdb.sql(f"SELECT {columns}").write_parquet("t.parquet")
    assert ff.read("t.parquet").rows() == [("3 days", ["1 month"], 7, 9)]


def test_nested_json_is_kept_as_written():
    ids = [10**26 + 1, 10**26 + 2]
    rows = [{"u": {"id": n, "a": "13-02-2024", "b": ["10-11-12"]}, "v": [0.5]} for n in ids]
    save("t.jsonl", "\n".join(map(json.dumps, rows)))
    for row in rows:
        row["u"]["id"] = str(row["u"]["id"])
    assert ff.read("t.jsonl").to_dicts() == rows


def test_a_workbooks_cells_are_as_written_whatever_the_quote():
    frame([("a", '5" disk'), ("b", "x\ny")]).to_excel("train.xlsx", index=False)
    save("test.csv", 'id,place\nc,5" disk\nd,x\ry\n')
    places = ff.read("train.xlsx", "test.csv", quote="")["place"]
    assert places.to_list() == ['5" disk', "x\ny", '5" disk', "x\ry"]


def test_a_key_of_two_columns():
    line = f"check {sides('a,b\n1,2\n2,1\n', 'a,b\n1,1\n')} --group"
    assert [run(f"{line} {key}").exit_code for key in ("combined:a,b", "a")] == [0, 1]


def test_a_new_release_against_the_last():
    sides("id\na\nb\n", "id\nc\nd\n", "old/{}.csv")
    line = f"check {sides('id\na\nb\nc\n', 'id\nd\ne\n')} --group id"
    result = run(f"{line} --against old/train.csv --against old/test.csv")
    assert (run(line).exit_code, result.exit_code) == (0, 1)
    assert "train.csv:4" in result.stdout
    lines, names = [line.strip() for line in result.stdout.splitlines()], {}
    exec(lines[-1], names)
    mended = eval(next(line for line in lines if line.startswith("df.")), names)
    assert mended["set"].to_list() == ["train", "train", None, "test", "test"]


def test_the_manuals_job_gates_a_repository():
    page = (manual.ROOT / "docs" / "command.md").read_text("utf-8")
    line = re.search(r"run: >\s+foldframe (.*?)- if", page, re.DOTALL)[1]
    sides("patient,x\na,1\n", "patient,x\nb,2\nc,3\n", "released/data/{}.csv")
    for trains, status in (("d", 0), ("b", 1)):
        sides(f"patient,x\na,1\n{trains},4\n", "patient,x\nc,3\n", "data/{}.csv")
        assert run(line).exit_code == status
    assert pl.read_csv("rows.csv").row(0)[:4] == ("against", "data/train.csv", 3, "b")
