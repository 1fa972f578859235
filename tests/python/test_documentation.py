"""The manual's examples, the docstrings and the type stub agree with the package."""

import ast
import doctest
import inspect
import re
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image

import ricci
from ricci import _native

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = {
    page.name: blocks
    for page in sorted(DOCS.glob("*.md"))
    if (blocks := re.findall(r"```pycon\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", sorted({"python.md", "networks.md", *EXAMPLES}))
def test_examples_of_the_manual(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest("\n".join(EXAMPLES[page]), {}, page, None, 0)
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted > 0
    assert results.failed == 0


def test_the_tutorial_shows_what_its_code_makes() -> None:
    folder = DOCS / "tutorial"
    pictures = runpy.run_path(str(folder / "pictures.py"))["run_tutorial"]()
    text = folder.with_suffix(".md").read_text(encoding="utf-8")
    assert re.findall(r"\(tutorial/(\w+)\.png\)", text) == list(pictures)
    assert {file.stem for file in folder.glob("*.png")} == set(pictures)
    for name, picture in pictures.items():
        with Image.open(folder / f"{name}.png") as saved:
            np.testing.assert_array_equal(np.asarray(saved), picture, name, strict=True)


def test_every_public_name_has_a_docstring() -> None:
    for module in (ricci, ricci.linalg, ricci.sparse):
        assert all(getattr(module, name).__doc__ for name in module.__all__)


def test_every_public_method_and_property_has_a_docstring() -> None:
    public = [getattr(m, name) for m in (ricci, ricci.linalg, ricci.sparse) for name in m.__all__]
    classes = [*filter(inspect.isclass, public), _native.Sparse]
    for owner in classes:
        for name, member in vars(owner).items():
            function = member.fget if isinstance(member, property) else getattr(owner, name, None)
            if name[0] != "_" and callable(function):
                # nanobind makes a `__doc__` of the signature alone.
                native = getattr(function, "__nb_signature__", None)
                assert native[0][1] if native else function.__doc__, f"{owner.__name__}.{name}"


def assert_declares(body: list[ast.stmt], owner: Any) -> None:
    """The same public names, and for each callable the same parameters with the same defaults."""
    nodes = {node.name: node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert {name for name in nodes if name[0] != "_"} == {n for n in vars(owner) if n[0] != "_"}
    for name, node in nodes.items():
        member = getattr(owner, name)
        if isinstance(node, ast.ClassDef):
            assert_declares(node.body, member)
        elif "property" in map(ast.unparse, node.decorator_list):
            assert isinstance(member, property)
        elif inspect.ismethoddescriptor(member) and not hasattr(member, "__nb_signature__"):
            # A slot has no signature of its own, so its class tells it.
            (text,) = re.findall(r"``\w+\((.*)\)``\n", owner.__doc__)[:1]
            assert parameters_of(node) == f"self, {text}"
        else:
            assert parameters_of(node) == parameters_of(runtime_declaration(member))


def runtime_declaration(function: Any) -> ast.FunctionDef:
    if inspect.isbuiltin(function):
        text = f"def f{inspect.signature(function)}"
    else:
        text, _, defaults = function.__nb_signature__[0]
        text = re.sub(r"\\=?(\d+)", lambda match: repr(defaults[int(match[1])]), text)
    (node,) = ast.parse(f"{text}: ...").body
    assert isinstance(node, ast.FunctionDef)
    return node


def parameters_of(node: ast.FunctionDef) -> str:
    for parameter in ast.walk(node.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    return ast.unparse(node.args)


def test_the_stub_matches_the_native_module() -> None:
    stub = Path(ricci.__file__).with_name("_native.pyi").read_text(encoding="utf-8")
    assert_declares(ast.parse(stub).body, _native)
