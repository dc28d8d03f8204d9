"""What a gate really runs, and the files that decide it."""

import json
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from gsd_git.checks.gate import Gate
from gsd_git.checks.shell import scripts_run_by
from gsd_git.checks.test_files import is_test
from gsd_git.paths import lineage
from gsd_git.patterns import regex
from gsd_git.planning.files import Files, join

# Wherever they stand, these say which checks there are, or what counts as passing them.
_SETTINGS_FILES = """
    makefile gnumakefile *.mk justfile .justfile *.just
    package.json pnpm-workspace.yaml .npmrc bunfig.toml turbo.json nx.json tsconfig*.json
    jsconfig.json biome.json* .eslintrc* .eslintignore eslint.config.* .prettierignore .mocharc*
    jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.* vite.config.*
    playwright.config.* setuptests.*
    pyproject.toml setup.cfg tox.ini noxfile.py pixi.toml conftest.py pytest.ini .pytest.ini
    pytest.toml .coveragerc ruff.toml .ruff.toml .flake8 mypy.ini .mypy.ini pyrightconfig.json
    cargo.toml clippy.toml go.mod go.work .golangci.*
    pom.xml build.gradle* settings.gradle* *.sln *.slnx *.csproj .rspec mix.exs package.swift
"""
_LOCK_FILES = {
    "package.json": (
        *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"),
        *("bun.lock", "bun.lockb"),
    ),
    "pyproject.toml": ("uv.lock", "poetry.lock", "pixi.lock"),
    "pixi.toml": ("pixi.lock",),
    "Cargo.toml": ("Cargo.lock",),
    "go.mod": ("go.sum",),
    "mix.exs": ("mix.lock",),
}
_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_PACKAGE_SCRIPT = regex(r"(?:npm|pnpm|yarn|bun) +(?:-\S+ +)*(?:run(?:-script)? +)?([\w:.-]+)")
_RECIPE = regex(r"(make|just|\$\(MAKE\)) +(?:-\S+ +)*([\w:.-]+)")
_DOES_NOTHING = regex(r"#|(echo|exit|fi|done|esac)\b")
_DEEPEST = 8
_LONGEST_STEP = 2000


def is_settings_file(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return any(fnmatch(name, pattern) for pattern in _SETTINGS_FILES.split())


def is_lock_file(path: str) -> bool:
    return any(posixpath.basename(path) in locks for locks in _LOCK_FILES.values())


def lock_files_of(path: str) -> list[str]:
    folder, name = posixpath.split(path)
    return [join(folder, lock) for lock in _LOCK_FILES.get(name, ())]


def nearest_locks(files: Files, manifest: str) -> list[str]:
    """Where its lock file may be. A workspace's is in a folder above."""
    folder, name = posixpath.split(manifest)
    nearest_first = [lock_files_of(join(above, name)) for above in (*lineage(folder), "")]
    found = (locks for locks in nearest_first if any(files.read(p) is not None for p in locks))
    return next(found, nearest_first[0])


class Definition:
    """A gate's command, followed through package scripts, recipes and shell scripts."""

    def __init__(self, files: Files, project_dir: str, gate: Gate) -> None:
        self._files = files
        self._followed: set[tuple[str, str]] = set()
        # The script files that it runs.
        self.scripts: set[str] = set()
        self.steps = list(self._steps(gate.command, project_dir, 0))

    def _steps(self, text: str, folder: str, depth: int) -> Iterator[str]:
        for piece in re.split(r"&&|\|\||[;\n]", text):
            step = piece.strip(" \t\r()@")[:_LONGEST_STEP]
            if step.startswith("cd "):
                folder = _within(folder, step.removeprefix("cd ").strip("'\" "))
            elif step and not _DOES_NOTHING.match(step):
                bodies = list(self._bodies(step, folder)) if depth < _DEEPEST else []
                for body in bodies:
                    yield from self._steps(body, folder, depth + 1)
                if not bodies:
                    yield step

    def _bodies(self, step: str, folder: str) -> Iterator[str]:
        """The shell text that this step stands for. Each is given only once."""
        if (folder, step) in self._followed:
            return
        self._followed.add((folder, step))
        if script := _PACKAGE_SCRIPT.match(step):
            yield from self._package_scripts(folder, script[1])
        elif recipe := _RECIPE.match(step):
            yield from self._recipe(folder, "just" if recipe[1] == "just" else "make", recipe[2])
        for name in scripts_run_by(step):
            path = _within(folder, name)
            self.scripts.add(path)
            # What a test runs is the code that it tests.
            is_shell = posixpath.splitext(path)[1] in ("", ".sh", ".bash")
            if is_shell and not is_test(path) and (text := self._text(path)):
                yield text

    def _package_scripts(self, folder: str, name: str) -> list[str]:
        try:
            scripts = json.loads(self._text(join(folder, "package.json")))["scripts"]
            return [
                str(scripts[key]) for key in (f"pre{name}", name, f"post{name}") if key in scripts
            ]
        except (ValueError, KeyError, TypeError, RecursionError):
            return []

    def _recipe(self, folder: str, program: str, name: str) -> Iterator[str]:
        text = "\n".join(self._text(join(folder, file)) for file in _RECIPE_FILES[program])
        for rule in re.finditer(r"(?m)^([^\s:#][^:\n]*):(?!=)(.*)((?:\n[ \t].*)*)", text):
            if name in rule[1].split():
                needed, _, inline = rule[2].partition("#")[0].partition(";")
                yield from (f"{program} {each}" for each in needed.split())
                yield inline + rule[3]

    def _text(self, path: str) -> str:
        return (self._files.read(path) or b"").decode("utf-8-sig", errors="replace")


def _within(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined
