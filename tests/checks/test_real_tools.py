"""Detected commands, run by the real tools. `make test-detection` runs these."""

import json
import os
import subprocess

import pytest
from real_tools import TOOLS, real_tools  # noqa: F401

from gsd_git.checks.check import find_check
from gsd_git.config import Config
from gsd_git.planning.files import DiskFiles

pytestmark = pytest.mark.detection


class Tree:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.sh("git init -q")

    def sh(self, command):
        return subprocess.run(
            command, shell=True, cwd=self.path, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            (self.path / name).write_text(text)

    def failures(self, folder=""):
        """The names of the gates that fail in a fresh clone."""
        self.sh("git add -A -- . ':!*node_modules/*' ':!*.venv/*'; git clean -qffdx")
        check = find_check(DiskFiles(self.path), folder, Config())
        assert check.gates

        def fails(command):
            return subprocess.run(command, shell=True, cwd=self.path / folder).returncode

        if check.setup and fails(check.setup):
            return ["setup"]
        assert self.sh("git ls-files --modified --others --exclude-standard") == ""
        return [gate.name for gate in check.gates if fails(gate.command)]


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path / "the project")


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn", "berry", "bun"])
def test_a_node_workspace(tree, manager, monkeypatch):
    version = "1.0.0" if manager in ("npm", "yarn") else "workspace:*"
    scripts = {"build": "node -e 'require(`ui`)'", "test": "node test.js"}
    app = {"name": "app", "version": "1.0.0", "scripts": scripts, "dependencies": {"ui": version}}
    build = {"build": "cp source.js index.js"}
    tree.write(
        {
            ".gitignore": "index.js\n.yarn\n",
            "package.json": {"private": True, "workspaces": ["parts/*"]},
            "parts/app/package.json": app,
            "parts/app/test.js": "process.exit(require('ui'))",
            "parts/ui/package.json": {"name": "ui", "version": "1.0.0", "scripts": build},
            "parts/ui/source.js": "module.exports = 0",
            "extra/package.json": {"name": "extra", "version": "1.0.0"},
        }
    )
    install = f"{manager} install"
    if manager == "pnpm":
        tree.write({"pnpm-workspace.yaml": "packages: [parts/*]"})
    elif manager == "berry":
        monkeypatch.setenv("PATH", f"{TOOLS}/berry/node_modules/.bin:{os.environ['PATH']}")
        tree.write({".yarnrc.yml": "nodeLinker: node-modules\nenableTelemetry: false"})
        install = "yarn install --no-immutable"
    tree.sh(install)
    assert tree.failures() == [] and tree.failures("parts/ui") == []
    tree.write({"parts/ui/source.js": "module.exports = 1"})
    assert tree.failures() == ["test"]
    app["dependencies"]["extra"] = "file:../../extra"
    tree.write({"parts/app/package.json": app})
    assert tree.failures() == ["setup"]


def test_buns_own_runner(tree):
    test = "require('bun:test').test('it', () => { %s })"
    tree.write({"package.json": {"packageManager": "bun@1"}, "a.test.js": test % ""})
    assert tree.failures() == []
    tree.write({"a.test.js": test % "throw 1"})
    assert tree.failures() == ["test"]


PROJECT = "[project]\nname = 'till'\nversion = '1'\nrequires-python = '>=3.11'\ndependencies = []\n"
POETRY = (
    "[tool.poetry]\npackage-mode = false\n"
    "[tool.poetry.group.qa]\noptional = true\ndependencies = {pytest = '*', six = '*'}\n"
)
GROUP = "[dependency-groups]\ntest = ['pytest', 'six']\n"
EXTRA = "[project.optional-dependencies]\ndev = ['pytest', 'six']\n"
PYTHON = {
    ".gitignore": "__pycache__\n*.egg-info\n",
    "src/till/__init__.py": "TOTAL: int = 1\n",
    "tests/test_till.py": "import six\n\n\ndef test_it():\n    assert six.b('') == b''\n",
}


@pytest.mark.parametrize(
    "needs, lock",
    [(GROUP, "uv lock"), (EXTRA, "uv lock"), (POETRY, "poetry lock"), (POETRY, ""), (GROUP, "")],
    ids=["uv group", "uv extra", "poetry", "poetry without a lock", "pip group"],
)
def test_a_python_project(tree, needs, lock):
    settings = PROJECT + needs + "[tool.ruff]\nfix = true\n[tool.mypy]\n"
    tree.write({**PYTHON, "pyproject.toml": settings})
    tree.sh(lock)
    assert tree.failures() == [] and (tree.path / ".venv").is_dir()
    tree.write({"src/till/__init__.py": "import os\n\nTOTAL: int = ''\n"})
    assert tree.failures() == ["lint", "typecheck"]
    if lock:
        tree.write({"pyproject.toml": settings.replace("[]", "['idna']")})
        assert tree.failures() == ["setup"]


def test_a_uv_workspace(tree):
    tree.write({f"libs/till/{name}": text for name, text in PYTHON.items()})
    root = "[tool.uv.workspace]\nmembers = ['libs/*']"
    tree.write({"pyproject.toml": root, "libs/till/pyproject.toml": PROJECT + GROUP})
    tree.sh("uv lock")
    assert tree.failures() == [] and tree.failures("libs/till") == []
    tree.write({"libs/till/tests/test_more.py": "def test_it(): assert 0"})
    assert tree.failures() == ["test"]


def test_pixi(tree):
    settings = (
        "[workspace]\nchannels = ['conda-forge']\nplatforms = ['linux-64']\n[dependencies]\n"
        "[feature.qa.dependencies]\npytest = '*'\nsix = '*'\n[environments]\nci = ['qa']\n"
    )
    tree.write({**PYTHON, "pixi.toml": settings})
    tree.sh("pixi lock")
    assert tree.failures() == []
    tree.write({"pixi.toml": settings.replace("six", "idna")})
    assert tree.failures() == ["setup"]


def test_django(tree):
    test = "import django.test\nclass It(django.test.SimpleTestCase):\n  def test_it(self): %s"
    tree.write(
        {
            "requirements/base.txt": "django",
            "src/manage.py": "import django.conf, django.core.management as m\n"
            "django.conf.settings.configure()\nm.execute_from_command_line()",
            "src/shop/__init__.py": "",
            "src/shop/tests.py": test % "pass",
        }
    )
    assert tree.failures() == []
    tree.write({"src/shop/tests.py": test % "assert 0"})
    assert tree.failures() == ["test"]


def test_a_cargo_workspace(tree):
    crate = "[package]\nname = '%s'\nversion = '0.1.0'\n"
    root = crate % "till" + "[workspace]\nmembers = ['crates/*']"
    tree.write({".gitignore": "target", "Cargo.toml": root, "src/lib.rs": ""})
    tree.write({"crates/a/Cargo.toml": crate % "a", "crates/a/src/lib.rs": ""})
    tree.sh("cargo generate-lockfile --offline")
    assert tree.failures() == []
    tree.write({"crates/a/src/lib.rs": "#[test] fn it() { panic!() }"})
    assert tree.failures() == ["test"]
    tree.write({"crates/a/src/lib.rs": "", "crates/a/Cargo.toml": crate % "b"})
    assert tree.failures() == ["test"]


def test_a_go_workspace_and_just(tree):
    tree.write({"go.work": "go 1.21\nuse ./a", "a/go.mod": "module a\ngo 1.21"})
    tree.write({"a/a.go": "package a", "justfile": "build *flags:\n  cd a && go build {{flags}}"})
    assert tree.failures() == []
    tree.write({"a/a.go": "package a\nvar X int = missing"})
    assert tree.failures() == ["build", "lint", "test"]
