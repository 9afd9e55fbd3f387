"""Imports point down the list of layers, and only `backends` knows a caller's library."""

import ast
import graphlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import foldframe as ff
from foldframe.audit.checks import CHECKS

PACKAGE = Path(ff.__file__).parent
BASICS = {"errors", "arguments", "arrays"}
# fmt: off
LAYERS = [
    "__main__", "cli", "__init__", "files",
    "accessor", "tracing", "schemes", "audit", "scoring", "describe", "splits", "display",
    "assignments", "keys", "time", "backends", "planning",
    "progress", "keywords", "arguments", "spelling", "arrays", "errors",
]
AUDIT_LAYERS = [
    "__init__", "methods", "report", "running", "fixes", "checks", "request", "earlier", "impact",
    "detect", "profile", "arguments", "finding", "citation", "witness", "words", "calls",
]
# fmt: on
MAY_IMPORT = {layer: set(LAYERS[place + 1 :]) for place, layer in enumerate(LAYERS)}


def imports_of(layer):
    for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_part_of_the_package_has_its_place():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} == set(MAY_IMPORT)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_down(layer):
    used = {parts[1] for parts in imports_of(layer) if parts[0] == "foldframe"}
    assert used - {layer} <= MAY_IMPORT[layer]


def test_every_part_of_the_audit_has_its_place():
    parts = {path.stem for path in (PACKAGE / "audit").glob("*") if path.stem != "__pycache__"}
    assert parts == set(AUDIT_LAYERS)


@pytest.mark.parametrize("layer", AUDIT_LAYERS)
def test_the_audits_imports_point_down(layer):
    imports = imports_of(f"audit/{layer}")
    used = {parts[2] for parts in imports if parts[:2] == ["foldframe", "audit"]}
    assert used <= set(AUDIT_LAYERS[AUDIT_LAYERS.index(layer) :])


def test_no_code_outside_a_check_names_it():
    own = {check.name for check in CHECKS} - set(inspect.signature(ff.CV.audit).parameters)
    paths = [*(PACKAGE / "audit").rglob("*.py"), *(PACKAGE / "cli").glob("*.py")]
    naming = re.compile("|".join(f'"{name}"' for name in own))
    outside = (path for path in paths if "checks" not in path.parts)
    assert [p.name for p in outside if naming.search(p.read_text("utf-8"))] == ["migration.py"]


@pytest.mark.parametrize("layer", ["planning", "display", *sorted(BASICS)])
def test_the_planner_and_the_display_know_no_frame_library(layer):
    libraries = {parts[0] for parts in imports_of(layer)}
    assert libraries.isdisjoint({"polars", "pandas", "narwhals", "duckdb", "pyspark"})


def test_no_module_imports_itself_by_any_route():
    modules = {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {
        name: {
            target
            for parts in imports_of(name.replace(".", "/"))
            if parts[0] == "foldframe"
            for target in (".".join(parts[1:]), ".".join(parts[1:-1]))
            if target in modules
        }
        for name in modules
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)


def test_only_backends_ask_which_library_a_frame_is_from():
    asking = re.compile(
        r"(Pandas|Polars|PolarsLazy|DuckDB|Spark|Engine)Table|\.library [=!]=|to_native"
    )
    paths = (path for path in PACKAGE.rglob("*.py") if "backends" not in path.parts)
    # Key text runs its narwhals steps on a Polars frame of its own.
    assert [p.name for p in paths if asking.search(p.read_text("utf-8"))] == ["key_text.py"]


def test_extras_are_imported_only_on_use():
    script = """
import sys, polars, foldframe
polars.DataFrame({"g": range(9)}).cv.grouped("g").cv.verify(group="g")
print(*{"sklearn", "matplotlib", "duckdb", "pyspark", "tqdm"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
