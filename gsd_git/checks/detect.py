"""The setup and check commands for a tree: configured, or else told from its files."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gsd_git.config import Config
from gsd_git.git.ignored import is_cache
from gsd_git.model import lineage
from gsd_git.planning.files import Files, TreeFiles, join
from gsd_git.project.context import Context

_NODE_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun run", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun run", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_PYTHON_MANAGERS = {
    "uv.lock": ("uv run", "uv sync"),
    "poetry.lock": ("poetry run", "poetry install"),
}
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_ONE_FILE = {
    "Cargo.toml": (None, "cargo test"),
    "go.mod": (None, "go test ./..."),
    "pom.xml": (None, "mvn --batch-mode test"),
    "gradlew": (None, "./gradlew test"),
    "Package.swift": (None, "swift test"),
    "mix.exs": ("mix deps.get", "mix test"),
    ".rspec": ("bundle install", "bundle exec rspec"),
}
_PYTHON_MANIFESTS = frozenset(("pyproject.toml", "setup.py", *_REQUIREMENTS, *_PYTHON_MANAGERS))
_MANIFESTS = _PYTHON_MANIFESTS | {"package.json", *_ONE_FILE}
_NOT_THE_PROJECT = ("docs", "example", "examples", "samples", "third_party", "vendor")
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py")

Found = tuple[str | None, str | None]


@dataclass(frozen=True)
class Commands:
    """Shell commands, to be run in the project's folder."""

    setup: str | None = None
    build: str | None = None
    test: str | None = None

    @property
    def check(self) -> list[str]:
        return [command for command in (self.build, self.test) if command]


def commands_at(context: Context, commit: str) -> Commands:
    return _commands_in_tree(context, context.repo.objects.tree_id(commit))


@lru_cache(maxsize=64)
def _commands_in_tree(context: Context, tree: str) -> Commands:
    files = TreeFiles(context.repo.objects, tree)
    return commands_for(files, context.planning.project_dir, context.config)


def commands_for(files: Files, project_dir: str, config: Config) -> Commands:
    setup = test = None
    # A project in a subfolder may be built from a folder above it.
    for depth, path in enumerate((*lineage(project_dir), "")):
        found = _detect(_Folder(files, path), f"cd {'../' * depth} && " if depth else "")
        setup, test = setup or found[0], test or found[1]
    if not test:
        # Or it may be made of parts, such as `backend` and `frontend`.
        parts = _Folder(files, project_dir).children()
        each = [_detect(p, f"cd {shlex.quote('./' + p.name)} && ") for p in parts if p.has_manifest]
        tested = [found for found in each if found[1]]
        setup = _joined("", [setup, *(f"({command})" for command, _ in tested if command)])
        test = _joined("", [f"({command})" for _, command in tested])
    return Commands(
        config.setup_command or setup, config.build_command, config.test_command or test
    )


def _detect(folder: "_Folder", prefix: str) -> Found:
    found = [*_node(folder), *_python(folder), *_others(folder)]
    tests = [make] if (make := _make(folder)) else [test for _, test in found]
    return _joined(prefix, [setup for setup, _ in found]), _joined(prefix, tests)


def _joined(prefix: str, commands: Sequence[str | None]) -> str | None:
    return prefix + " && ".join(filter(None, commands)) if any(commands) else None


class _Folder:
    def __init__(self, files: Files, path: str) -> None:
        self.files = files
        self.path = path
        self.name = path.rpartition("/")[2]
        self.names = files.names(path)
        self.has_manifest = not _MANIFESTS.isdisjoint(self.names)

    def children(self) -> list["_Folder"]:
        names = (name for name, is_folder in self.names.items() if is_folder and name[0] != ".")
        wanted = (name for name in names if name not in _NOT_THE_PROJECT and not is_cache(name))
        return [_Folder(self.files, join(self.path, name)) for name in sorted(wanted)]

    def text(self, name: str) -> str:
        content = self.files.read(join(self.path, name)) if name in self.names else None
        return (content or b"").decode("utf-8-sig", errors="replace")

    def parsed(self, name: str, parse: Callable[[str], Any]) -> dict[str, Any] | None:
        """None if the file is broken. Its tools then run all the same, and say what is wrong."""
        try:
            values = parse(self.text(name))
        except (ValueError, RecursionError):
            return None
        return values if isinstance(values, dict) else None


def _table(values: dict[str, Any] | None, *keys: str) -> dict[str, Any]:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values if isinstance(values, dict) else {}


def _make(folder: _Folder) -> str | None:
    text = folder.text("GNUmakefile") or folder.text("Makefile") or folder.text("makefile")
    return "make test" if re.search(r"(?m)^test[ \t]*:(?!=)", text) else None


def _node(folder: _Folder) -> Iterator[Found]:
    if "package.json" not in folder.names:
        return
    package = folder.parsed("package.json", json.loads)
    needs_any = any(
        (package or {}).get(k) for k in ("dependencies", "devDependencies", "workspaces")
    )
    unlocked = ("npm", "npm install --no-package-lock" if needs_any else None)
    run, install = next((v for k, v in _NODE_MANAGERS.items() if k in folder.names), unlocked)
    script = str(_table(package, "scripts").get("test") or "")
    has_tests = package is None or (script and "no test specified" not in script)
    yield install, f"{run} test" if has_tests else None


def _python(folder: _Folder) -> Iterator[Found]:
    has_tests = _has_python_tests(folder)
    for lock, (run, install) in _PYTHON_MANAGERS.items():
        if lock in folder.names:
            yield install, f"{run} python -m pytest" if has_tests else None
            return
    project = folder.parsed("pyproject.toml", tomllib.loads)
    wanted = [word for name in _REQUIREMENTS if name in folder.names for word in ("-r", name)]
    if project is None or "project" in project or "setup.py" in folder.names:
        offered = _table(project, "project", "optional-dependencies")
        extras = ",".join(name for name in ("test", "tests", "dev") if name in offered)
        wanted += ["-e", f".[{extras}]" if extras else "."]
    if not wanted:
        yield None, "python3 -m pytest" if has_tests else None
        return
    # An environment of its own, since an editable install elsewhere would test other code.
    install = f".venv/bin/pip install -q {shlex.join(wanted)} pytest"
    setup = f"python3 -m venv .venv && echo '*' > .venv/.gitignore && {install}"
    yield setup, ".venv/bin/python -m pytest" if has_tests else None


def _has_python_tests(top: _Folder) -> bool:
    if "pytest" in top.text("pyproject.toml"):
        return True
    # A stray script in another language's project is not its test suite.
    is_foreign = top.has_manifest and _PYTHON_MANIFESTS.isdisjoint(top.names)
    folders = [top]
    for depth in range(5):
        if any(_PYTHON_TEST.fullmatch(name) for folder in folders for name in folder.names):
            return True
        folders = [child for f in folders for child in f.children() if not child.has_manifest]
        if is_foreign and not depth:
            folders = [folder for folder in folders if folder.name in ("test", "tests")]
    return False


def _others(folder: _Folder) -> Iterator[Found]:
    yield from (found for name, found in _ONE_FILE.items() if name in folder.names)
    if any(name.endswith(".sln") for name in folder.names):
        yield None, "dotnet test"
