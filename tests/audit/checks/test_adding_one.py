"""A check is one file and one line of registration."""

import json
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pytest
from click.testing import CliRunner

from foldframe.audit.checks import CHECKS
from foldframe.cli.commands import foldframe
from tests import manual
from tests.audit.checks import no_negatives
from tests.audit.clinic import clinic

DATA = clinic() | {"dose": [-7.125] + [row + 0.5 for row in range(399)]}


@pytest.fixture
def register():
    run, before = Mock(wraps=no_negatives.run), list(CHECKS)
    yield lambda: CHECKS.append(replace(no_negatives.CHECK, run=run)) or run
    CHECKS[:] = before


def advice(report):
    remedies = [(f.check, f.remedy) for f in report.findings if f.check != "no_negatives"]
    return remedies, report.recommended


def test_it_runs_once_shows_everywhere_and_changes_no_other_remedy(make, register):
    frame = make(DATA).cv.holdout().cv.kfold()
    before = frame.cv.audit(group="who")
    wanted, run = advice(before), register()
    report = frame.cv.audit(group="who")
    assert report.failed == before.failed | {"no_negatives"} == {"group", "no_negatives"}
    assert advice(report) == wanted
    for render in (report.to_text, report.to_json, report.to_html):
        assert all(word in render() for word in ("no_negatives", "-7.125", "Make them null."))
        assert "has negative values" in render(examples=False)
        assert "-7.125" not in render(examples=False)
    assert "no_negatives" in json.loads(report.to_json())["failed"]
    assert run.call_count == 1


def test_the_command_runs_it(register, tmp_path):
    pl.DataFrame(DATA).cv.holdout(group="who").write_csv(path := tmp_path / "all.csv")
    register()
    result = CliRunner().invoke(foldframe, ["audit", str(path)])
    assert result.exit_code == 1
    assert result.stdout.startswith("Failed: no_negatives")


def test_the_manual_shows_this_very_file():
    ((code, _),) = manual.blocks(manual.ROOT / "docs" / "development.md")
    assert code == Path(no_negatives.__file__).read_text(encoding="utf-8")
