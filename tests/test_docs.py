"""Everything that the docs show is run, and prints what they say."""

import doctest
import importlib
import re
import runpy

import polars as pl
import pytest

import foldframe as ff
from tests import manual
from tests.schemes.catalogue import table

DOCS, SOURCE = manual.ROOT / "docs", manual.ROOT / "src"
MODULES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples(module):
    results = doctest.testmod(importlib.import_module(module), extraglobs={"pl": pl, "ff": ff})
    assert results.attempted
    assert not results.failed


@pytest.mark.parametrize("page", [*filter(manual.blocks, manual.PAGES)], ids=lambda p: p.name)
def test_code_blocks(page):
    names = {}
    for code, shown in manual.blocks(page):
        # The engine tests run the block that needs Spark.
        if "spark." not in code:
            assert manual.run(code, names) == shown
    for name, test in names.items():
        if name.startswith("test_"):
            test()


def test_the_equivalents_of_scikit_learns_splitters_run(make):
    page = (DOCS / "scikit-learn.md").read_text(encoding="utf-8")
    calls = re.findall(r"^\| `\w.*?` \| `(.*?)`", page, re.MULTILINE)
    data = table(30) | {"g": list("abcdefghij") * 3, "y": [0, 0, 1] * 10, "t": range(30)}
    assert len(calls) == 20
    for call in calls:
        assert len(eval(f"df.cv.{call}", {"df": make(data), "ff": ff})) > 1


@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("hospitals", r"1,495 stays in 54 hospitals.*\nPassed.*\nFailed: group"),
        ("flights", r"2013-12-31.*\nPassed.*\nFailed: time"),
        ("audit", r"Failed: group, time, duplicates.*Removing 40 training rows"),
        ("leakage", r"random folds: 0\.9[123] .* by patient: 0\.(79|80|81) "),
    ],
)
def test_examples(example, printed, capsys):
    runpy.run_path(DOCS / "examples" / f"{example}.py")
    assert re.search(printed, capsys.readouterr().out, re.DOTALL)


def test_the_reference_is_what_the_docstrings_say(tmp_path):
    runpy.run_path(DOCS / "write_reference.py")
    written = (tmp_path / "reference.md").read_text(encoding="utf-8")
    assert written == (DOCS / "reference.md").read_text(encoding="utf-8")
    assert all(re.search(rf"^#+ `(ff\.)?{name}`$", written, re.MULTILINE) for name in ff.__all__)


@pytest.mark.thorough
def test_every_picture_is_drawn_by_the_script(tmp_path):
    runpy.run_path(DOCS / "pictures" / "draw.py")
    pages = "".join(page.read_text(encoding="utf-8") for page in manual.PAGES)
    shown = set(re.findall(r"pictures/(\w+\.png)", pages))
    assert shown == {path.name for path in tmp_path.iterdir()}
    assert shown == {path.name for path in DOCS.glob("pictures/*.png")}
