"""Making a Python environment in the worktree, with uv, Poetry or pip.

One elsewhere would be shared, and an editable install in it would test other code.
"""

import shlex
from typing import NamedTuple

from gsd_git.checks.detect import python_needs as needs
from gsd_git.checks.detect.folder import Folder, table, texts
from gsd_git.planning.files import join

_VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore"
_PYTHON = ".venv/bin/python"
# Poetry would install into whatever environment is active, or one that it finds in its cache.
_POETRY_HERE = (
    "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_PATH=.venv"
    " POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry"
)
# Poetry 1 upgrades everything without an option that Poetry 2 refuses.
_POETRY_LOCK = (
    "POETRY_VIRTUALENVS_IN_PROJECT=true poetry lock --no-interaction"
    " $(case $(poetry --version) in (*'version 1.'*) echo --no-update;; esac)"
)


class Environment(NamedTuple):
    # Commands for the project's own folder.
    setup: list[str]
    python: str
    # Followed by a requirement, it installs one of the `missing` tools.
    add: str
    missing: set[str]
    files: tuple[str, ...]


def environment(folder: Folder, tools: set[str]) -> Environment:
    project = folder.parsed("pyproject.toml")
    missing = tools - needs.packages(texts(project, "project", "dependencies"))
    root = next((each for each in folder.above() if folder in each.once(uv_members)), folder)
    if "uv.lock" in root.names:
        return _uv(folder, root, missing)
    poetry = table(project, "tool", "poetry")
    if "poetry.lock" in folder.names or poetry.keys() & {"name", "dependencies", "group"}:
        return _poetry(folder, missing)
    return _pip(folder, missing)


def lock_commands(folder: Folder) -> dict[str, str]:
    commands = {"uv.lock": "uv lock", "poetry.lock": _POETRY_LOCK}
    return commands if "pyproject.toml" in folder.names else {}


def uv_members(root: Folder) -> dict[Folder, None]:
    workspace = table(root.parsed("pyproject.toml"), "tool", "uv", "workspace")
    patterns = [*texts(workspace, "members"), *(f"!{each}" for each in texts(workspace, "exclude"))]
    return dict.fromkeys(each for each in root.matching(patterns) if "pyproject.toml" in each.names)


def _options(option: str, names: list[str]) -> list[str]:
    return [word for name in names for word in (option, name)]


def _uv(folder: Folder, root: Folder, missing: set[str]) -> Environment:
    project, top = folder.parsed("pyproject.toml"), root.parsed("pyproject.toml")
    sync = ["uv", "sync", "--locked"]
    if root.once(uv_members):
        # The members share one environment, and none may take another's packages out of it.
        sync += ["--all-packages", "--inexact"]
    for each in (project, top):
        missing -= needs.packages(texts(each, "tool", "uv", "dev-dependencies"))
        missing -= needs.packages(needs.in_groups(each, ["dev"]))
    sync += _options("--group", needs.choose(needs.groups(project), missing))
    sync += _options("--extra", needs.choose(needs.extras(project), missing))
    add = f"uv pip install -q --python {folder.way_to(root)}/.venv"
    files = root.paths("pyproject.toml", "uv.lock")
    return Environment([shlex.join(sync)], "uv run --locked python", add, missing, files)


def _poetry(folder: Folder, missing: set[str]) -> Environment:
    project = folder.parsed("pyproject.toml")
    poetry = table(project, "tool", "poetry")
    groups = needs.groups(project)
    for name in table(poetry, "group"):
        groups[name] = [*groups.get(name, ()), *table(poetry, "group", name, "dependencies")]
    optional = {name for name in groups if table(poetry, "group", name).get("optional")}
    missing -= needs.packages(table(poetry, "dev-dependencies"))
    missing -= needs.packages(each for name in groups.keys() - optional for each in groups[name])
    extras = needs.extras(project) | {
        n: texts(poetry, "extras", n) for n in table(poetry, "extras")
    }
    options = [
        *_options("--with", needs.choose({n: groups[n] for n in sorted(optional)}, missing)),
        *_options("--extras", needs.choose(extras, missing)),
    ]
    install = f"{_POETRY_HERE} {shlex.join(['install', '--no-interaction', *options])}"
    if "poetry.lock" in folder.names:
        setup = ["poetry check --lock", install]
    else:
        setup = [f"{install} && rm poetry.lock"]
    # A configured setup leaves the environment where only Poetry can find it.
    python = "poetry run python" if folder.tree.has_own_setup else _PYTHON
    add = f"{_PYTHON} -m pip install -q"
    return Environment(setup, python, add, missing, folder.paths("poetry.lock"))


def _pip(folder: Folder, missing: set[str]) -> Environment:
    project = folder.parsed("pyproject.toml")
    files = needs.requirement_files(folder)
    missing -= needs.packages(line for lines in files.values() for line in lines)
    wanted = _options("-r", list(files))
    # Only the newest pip has `--group`, so the requirements are spelt out.
    grouped = needs.in_groups(project, needs.choose(needs.groups(project), missing))
    if project is None or "project" in project or "setup.py" in folder.names:
        extras = ",".join(needs.choose(needs.extras(project) or _old_extras(folder), missing))
        wanted += ["-e", f".[{extras}]" if extras else "."]
    wanted += grouped
    paths = tuple(join(folder.path, path) for path in files)
    add = ".venv/bin/pip install -q"
    if not wanted and missing <= {"pytest"}:
        return Environment([], "python3", add, set(), paths)
    install = f"{_VENV} && {add} {shlex.join([*wanted, 'pytest'])}"
    return Environment([install], _PYTHON, add, missing - {"pytest"}, paths)


def _old_extras(folder: Folder) -> dict[str, list[str]]:
    """setup.py would have to be run to tell. pip only warns of an extra that is not there."""
    is_declared = "extras_require" in folder.text("setup.py") + folder.text("setup.cfg")
    return {name: [] for name in ("test", "tests", "testing", "dev")} if is_declared else {}
