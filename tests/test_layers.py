"""Imports point down the list in docs/architecture.md, wherever in a file they stand."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "gsd_git"


def name_of(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(file): file for file in PACKAGE.rglob("*.py")}


def imported_by(file):
    found = set()
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                found.add(submodule if submodule in FILES else node.module)
    return found & FILES.keys()


@pytest.fixture(scope="module")
def imports():
    return {name: imported_by(file) for name, file in FILES.items()}


def layers():
    """The names in the first column of the page's table of packages, top first."""
    page = (ROOT / "docs/architecture.md").read_text()
    table = page.split("## Packages")[1].split("\n## ")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", table)
    return [name for cell in cells for name in re.findall(r"`(\w+)(?:/|\.py)`", cell)]


def layer_of(module):
    return module.split(".")[1] if "." in module else "__init__"


def test_the_page_lists_every_package_and_module():
    assert sorted(layers()) == sorted({layer_of(name) for name in FILES})


def test_no_import_points_up(imports):
    depth = {name: number for number, name in enumerate(layers())}
    upward = [
        f"{module} imports {other}"
        for module, others in imports.items()
        for other in others
        if depth[layer_of(other)] < depth[layer_of(module)]
    ]
    assert upward == []


def test_no_modules_import_one_another_in_a_circle(imports):
    assert set(TopologicalSorter(imports).static_order()) == FILES.keys()


def test_neither_layout_knows_the_other():
    for one, other in (("dotgsd", "dotplanning"), ("dotplanning", "dotgsd")):
        files = list((PACKAGE / "planning" / one).glob("*.py"))
        assert files and not [file for file in files if other in file.read_text()]
