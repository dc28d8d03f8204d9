"""Python's gates: pytest or Django's runner, ruff, mypy and pyright."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from gsd_git.checks.detect import pixi, python_needs
from gsd_git.checks.detect.folder import PYTHON_MANIFESTS, TEST_FOLDERS, Folder, Found, table
from gsd_git.checks.detect.python_environments import environment
from gsd_git.patterns import regex

_TEST_FILE = regex(r"test_.*\.py|.*_test\.py")
_DJANGO_TEST_FILE = regex(r"test.*\.py")
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini")
_STOPS_EARLY = regex(r"""--exitfirst|--maxfail|[ "'=]-x[svq]{0,4}\b""")


class _Tool(NamedTuple):
    gate: str
    # What follows `python` in its command.
    arguments: str
    declared_in: tuple[str, ...]


def find(folder: Folder) -> list[Found]:
    tools = dict(_tools(folder))
    if pixi.manifest(folder) is not None:
        return [pixi.find(folder, tools)]
    made = environment(folder, tools.keys() - {"django"})
    setup = tuple(map(folder.step, made.setup))
    gates = []
    for package, tool in tools.items():
        command = f"{made.python} {tool.arguments}"
        if package == "pyright" and made.python.startswith(".venv"):
            command += f" --pythonpath {made.python}"  # It would ask the one on PATH.
        steps = setup
        if package in made.missing:
            requirement = shlex.quote(python_needs.pinned(folder, package))
            steps += (folder.step(f"{made.add} {requirement}"),)
        files = (*tool.declared_in, *folder.paths("pyproject.toml", "setup.py"), *made.files)
        gates.append(folder.gate(tool.gate, command, files, steps))
    # Tests that belong to no manifest cannot stand in for a part's, which has its own environment.
    ecosystem = "python tests" if PYTHON_MANIFESTS.isdisjoint(folder.names) else "python"
    return [Found(ecosystem, setup, gates)] if setup or gates else []


def _tools(folder: Folder) -> Iterator[tuple[str, _Tool]]:
    """Each with the name of its package."""
    settings = table(folder.parsed("pyproject.toml"), "tool")
    files = folder.paths("ruff.toml", ".ruff.toml")
    if files or "ruff" in settings:
        # With `fix = true` it would mend the tree, and pass what was never committed.
        yield "ruff", _Tool("lint", "-m ruff check --no-fix .", files)
    if mypy := _mypy(folder):
        yield "mypy", mypy
    files = folder.paths("pyrightconfig.json")
    if files or "pyright" in settings:
        yield "pyright", _Tool("typecheck", "-m pyright", files)
    if django := _django(folder):
        yield "django", django
    elif _has_tests(folder):
        yield "pytest", _pytest(folder)


def _mypy(folder: Folder) -> _Tool | None:
    settings = table(folder.parsed("pyproject.toml"), "tool")
    ini: list[str] = [name for name in ("mypy.ini", ".mypy.ini") if name in folder.names]
    if not ini and "mypy" not in settings and "[mypy]" in folder.text("setup.cfg"):
        ini = ["setup.cfg"]
    if ini:
        section = folder.text(ini[0]).partition("[mypy]")[2].partition("\n[")[0]
        keys = set(re.findall(r"(?m)^\w+", section))
    elif "mypy" in settings:
        keys = set(table(settings, "mypy"))
    else:
        return None
    aim = [] if keys & {"files", "packages", "modules"} else _sources(folder)
    return _Tool("typecheck", shlex.join(["-m", "mypy", *aim]), folder.paths(*ini[:1]))


def _sources(folder: Folder) -> list[str]:
    """Given all of `.`, mypy stops at the first two scripts or conftests of one name."""
    if folder.names.get("src"):
        return ["src"]
    packages = [child.name for child in folder.children if "__init__.py" in child.names]
    return [name for name in packages if name.isidentifier() and name not in TEST_FOLDERS] or ["."]


def _pytest(folder: Folder) -> _Tool:
    # A failure that the target already has must not hide a new one.
    arguments = "-m pytest --continue-on-collection-errors"
    files = [name for name in (*_PYTEST_FILES, *_SHARED_FILES) if "pytest" in folder.text(name)]
    if any(_STOPS_EARLY.search(folder.text(name)) for name in files):
        arguments += " --maxfail=0"
    return _Tool("test", arguments, folder.paths(*_PYTEST_FILES, *files))


def _django(folder: Folder) -> _Tool | None:
    places = (folder, *(child for child in folder.children if not child.has_manifest))
    site = next((place for place in places if "manage.py" in place.names), None)
    if not site or not site.holds(_DJANGO_TEST_FILE.fullmatch):
        return None
    lines = [line for each in python_needs.requirement_files(folder).values() for line in each]
    said = "\n".join([site.text("manage.py"), *map(folder.text, _SHARED_FILES), *lines]).lower()
    if "django" not in said or "pytest" in said or folder.paths(*_PYTEST_FILES):
        return None
    # It looks for tests below the folder that it is started in, unless it is given another.
    where = [] if site is folder else [f"./{site.name}"]
    arguments = ["/".join([*where, "manage.py"]), "test", "--noinput", *where]
    return _Tool("test", shlex.join(arguments), site.paths("manage.py"))


def _has_tests(folder: Folder) -> bool:
    if folder.paths(*_PYTEST_FILES):
        return True
    # A workspace's root may list pytest only for its members.
    is_root = table(folder.parsed("pyproject.toml"), "tool", "uv", "workspace")
    if ("tool.pytest" if is_root else "pytest") in folder.text("pyproject.toml"):
        return True
    if not folder.has_manifest or not PYTHON_MANIFESTS.isdisjoint(folder.names):
        return folder.holds(_TEST_FILE.fullmatch)
    # A stray script in another language's project is not its test suite.
    suites = [child for child in folder.children if child.name in TEST_FOLDERS]
    return any(map(_TEST_FILE.fullmatch, folder.names)) or any(
        suite.holds(_TEST_FILE.fullmatch) for suite in suites if not suite.has_manifest
    )
