import inspect
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import foldframe as ff
from foldframe.cli.commands import foldframe
from foldframe.files.delimited import DelimitedFile
from tests.audit.clinic import clinic


@pytest.fixture(autouse=True)
def split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pl.DataFrame(clinic(times=True)).sort("when")
    frame[:300].write_csv("train.csv")
    frame[300:].write_csv("test.csv")
    frame.with_columns(late=(pl.int_range(400) >= 300).cast(pl.Int8)).write_parquet("all.parquet")
    return ff.stack(train=frame[:300], test=frame[300:])


def run(line, **options):
    return CliRunner().invoke(foldframe, shlex.split(line), **options)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("check train.csv test.csv --time when --duplicates", 0),
        ("check train.csv test.csv --time when --gap 2h", 1),
        ("check train.csv test.csv --time when --gap 2steps", 1),
        ("check train.csv test.csv --group exact:who --group ward", 1),
        ("check train.csv test.csv --duplicates-on ward --duplicates-on y", 1),
        ("check all.parquet --folds late --roles 1=test --roles 0=train --time when", 0),
        ("check test=train.csv train=test.csv --time when", 1),
        ("audit train.csv test.csv", 0),
        ("audit train.csv test.csv --strict", 1),
    ],
)
def test_the_exit_status_is_the_verdict(line, status):
    result = run(line)
    assert (result.exit_code, result.stderr) == (status, "")
    assert result.stdout.startswith(("Passed", "Suspect") if status == 0 else ("Failed", "Suspect"))


@pytest.mark.parametrize("call", ["check", "audit"])
def test_every_argument_has_its_flag(call):
    flags = {option.name for option in foldframe.commands[call].params}
    assert set(inspect.signature(getattr(ff.CV, call)).parameters) - flags == {
        "self",
        "apart",
        "matched",
    }
    assert {"similar", "near", "lon", "lat", "distance"} <= flags
    assert f"foldframe {call} train.csv test.csv" in run(f"{call} --help").stdout


def test_the_reports_are_the_librarys(split):
    run("audit train.csv test.csv --target y --json r.json --html r.html --no-examples")
    report = split.cv.audit(target="y")
    stored = json.loads(Path("r.json").read_text("utf-8"))
    assert Path("r.html").read_text("utf-8") == ff.Report.from_json(json.dumps(stored)).to_html()
    del stored["command"], stored["files"]
    assert stored == json.loads(report.to_json(examples=False))
    assert {path.stem for path in Path().iterdir()} == {"train", "test", "all", "r"}


def test_remedies_can_be_followed_from_the_shell():
    printed = run("audit train.csv test.csv --ignore when").stdout
    lines = [line.strip() for line in printed.splitlines()]
    command = next(line for line in lines if line.startswith("foldframe check"))
    assert run(command.removeprefix("foldframe")).stdout.startswith("Failed: group")
    assert "group (pass --group)" in " ".join(lines)
    names = {}
    exec(lines[-1], names)
    mended = eval(next(line for line in lines if line.startswith("df.")), names)
    assert mended.cv.check(group="who").ok


def test_colour_is_for_terminals_only():
    line = "check train.csv test.csv --group who"
    assert "\x1b[31m" in run(line, color=True).stdout
    assert "\x1b" not in run(line).stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check train.csv gone.csv", "gone.csv: there is no such file"),
        ("check train.csv all.parquet", "which side all.parquet"),
        ("check train.csv test.csv --group woh", "--group 'woh' is not"),
        ("check all.parquet", "all.parquet"),
        ("check all.parquet --memory lots", "4GB"),
        ("audit train.csv test.csv --json test.csv", "Will not write"),
        ("audit --html train.csv test.csv", "Will not write"),
        ("audit train.csv test.csv --html link.html", "Will not write"),
        ("audit train.csv test.csv --html r --json r", "both name"),
        ("audit train.csv test.csv --html gone/r.html", "no such folder"),
    ],
)
def test_bad_input_gives_one_message_and_changes_no_file(line, message):
    Path("link.html").hardlink_to("test.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.thorough
def test_as_a_module_and_without_the_extra():
    def python(*words):
        return subprocess.run([sys.executable, *words], capture_output=True, text=True)

    assert python("-m", "foldframe", "--version").stdout == f"foldframe {ff.__version__}\n"
    hidden = python("-c", "import sys, foldframe.cli as c; sys.modules['click'] = None; c.main()")
    assert (hidden.returncode, "foldframe[cli]" in hidden.stderr) == (2, True)


@pytest.mark.parametrize("flag", ["--json", "--html"])
def test_a_report_replaces_only_an_empty_file_or_a_report_of_its_kind(split, flag):
    for name in ("train", "valid", "test"):
        split.head(20).drop("set").write_json(f"{name}.json")
    Path("notes.html").write_text("<!doctype html><title>Mine</title>")
    other = "--html" if flag == "--json" else "--json"
    run(f"check train.csv test.csv --time when {other} other")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for name in ("train.json", "notes.html", "other"):
        result = run(f"check {flag} {name} valid.json test.json --group who")
        assert (result.exit_code, f"Will not write over {name}" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    Path("ours").touch()
    for check, status in (("--time when", 0), ("--group who", 1)):
        assert run(f"check train.csv test.csv {check} {flag} ours").exit_code == status
    assert "who" in Path("ours").read_text("utf-8")


def test_without_examples_no_value_is_printed():
    line = "audit train.csv test.csv --group who --time when"
    assert "P00" in run(line).stdout
    assert "P00" not in run(f"{line} --no-examples").stdout
    assert "P00" in run("check train.csv test.csv --time who").stderr
    result = run("check train.csv test.csv --time who --no-examples")
    assert (result.exit_code, "P00" in result.stderr, "not a date" in result.stderr) == (
        2,
        False,
        True,
    )


def test_an_error_spells_steps_as_the_shell_does():
    assert "3steps" in run("check train.csv test.csv --time when --gap soon").stderr


def command(*words, before="", **options):
    script = f"{before}\nfrom foldframe.cli import main; main()"
    return subprocess.run([sys.executable, "-c", script, *words], check=False, **options)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_only_a_failed_check_exits_with_one():
    passing = ["check", "train.csv", "test.csv", "--time", "when"]
    reading, writing = os.pipe()
    os.close(reading)
    assert command(*passing, stdout=writing).returncode == 0
    assert command(*passing, "--group", "who", stdout=writing).returncode == 1
    assert command("--help", stdout=writing).returncode == 2
    os.close(writing)
    with open("/dev/full", "w") as full:
        assert command(*passing, stdout=full, stderr=full).returncode == 2


def test_a_panic_in_a_reader_is_a_damaged_file(monkeypatch):
    def panic(*_):
        raise type("PanicException", (BaseException,), {})("index out of bounds")

    monkeypatch.setattr(DelimitedFile, "lines", panic)
    result = run("check train.csv test.csv --time when")
    assert (result.exit_code, "train.csv: it is damaged" in result.stderr) == (2, True)


@pytest.mark.skipif(os.name != "posix", reason="needs signals and modes")
def test_copies_of_the_data_are_private_and_go_on_sigterm(tmp_path):
    stopping = """
import os, signal, time
from foldframe.files.delimited import DelimitedFile
def stop(self, database):
    spill = database.sql("SELECT current_setting('temp_directory')").fetchall()[0][0]
    folder = self.copy.parent
    print(oct(folder.stat().st_mode & 0o777), spill.startswith(str(folder)), flush=True)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(5)
DelimitedFile.lines = stop
"""
    (scratch := tmp_path / "scratch").mkdir()
    words, env = (
        ["check", "train.csv", "test.csv", "--time", "when"],
        os.environ | {"TMPDIR": str(scratch)},
    )
    result = command(*words, before=stopping, env=env, capture_output=True, text=True)
    assert (result.stderr, result.returncode, result.stdout.split()) == ("", 143, ["0o700", "True"])
    assert not list(scratch.iterdir())
