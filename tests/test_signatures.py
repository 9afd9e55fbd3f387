"""Every option is in its call's signature and docstring, and shared ones agree."""

import ast
import inspect
import re
from annotationlib import Format, get_annotations
from dataclasses import fields
from pathlib import Path

import pytest

import foldframe as ff
from foldframe.schemes.core.options import Options

CALLS = {n: call for n, call in inspect.getmembers(ff.CV, inspect.isfunction) if n[0] != "_"}
SCHEMES = [n for n, call in CALLS.items() if ".schemes." in call.__module__ and n != "rebalance"]


def parameters(name):
    return dict(list(inspect.signature(CALLS[name]).parameters.items())[1:])


def described(name):
    section = re.search(r"Args:\n(.*?)\n\n", inspect.getdoc(CALLS[name]), re.DOTALL)[1]
    entries = re.split(r"^ {4}\*?(\w+): ", section, flags=re.MULTILINE)[1:]
    return {
        key: " ".join(text.split()) for key, text in zip(entries[::2], entries[1::2], strict=True)
    }


@pytest.mark.parametrize("name", CALLS)
def test_every_argument_is_visible_and_described(name):
    assert all(p.kind != p.VAR_KEYWORD for p in parameters(name).values())
    assert list(described(name)) == list(parameters(name))
    assert all(
        f"\n{part}:\n" in inspect.getdoc(CALLS[name]) for part in ("Returns", "Raises", "Examples")
    )


@pytest.mark.parametrize("option", [field.name for field in fields(Options)])
def test_the_shared_options_are_alike_in_every_scheme(option):
    assert len(SCHEMES) == 16
    assert len({(str(parameters(name)[option]), described(name)[option]) for name in SCHEMES}) == 1


@pytest.mark.parametrize(
    ("short", "full", "own"),
    [
        ("grouped", "kfold", set()),
        ("stratified", "kfold", set()),
        ("rolling", "expanding", {"history"}),
        ("verify", "check", {"strict"}),
    ],
)
def test_a_variant_has_every_option_of_its_original(short, full, own):
    # A fixed history is its own least history.
    shared = {name: text for name, text in described(full).items() if name != "initial"}
    assert set(parameters(short)) == set(shared) | own
    assert described(short).items() >= shared.items()
    for name, parameter in parameters(short).items():
        if name not in own and parameter.default is not parameter.empty:
            assert parameter.default == parameters(full)[name].default


def test_audit_has_every_option_of_check():
    assert set(parameters("audit")) == {*parameters("check"), "target", "accept"}
    assert described("audit").items() >= described("check").items()


def test_every_type_that_a_public_call_returns_is_exported():
    functions = [f for name in ff.__all__ if inspect.isfunction(f := getattr(ff, name))]
    returned = {
        re.match(r"\w+", get_annotations(f, format=Format.STRING)["return"])[0]
        for f in [*CALLS.values(), *functions]
    }
    assert returned - {"Frame", "EagerFrame", "Any", "Figure", "float"} <= set(ff.__all__)


def test_every_class_has_a_docstring():
    trees = (ast.parse(path.read_text("utf-8")) for path in Path(ff.__file__).parent.rglob("*.py"))
    classes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    assert [node.name for node in classes if not ast.get_docstring(node)] == []
