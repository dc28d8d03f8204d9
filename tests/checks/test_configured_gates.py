"""Commands that a person wrote: their names, and what their exit status means."""

import subprocess

import pytest

from gsd_git.checks.check import find_check
from gsd_git.checks.gates.commands import as_one, is_only_pytest
from gsd_git.config import Config, load_config
from gsd_git.planning.dotgsd import preferences
from gsd_git.planning.files import DiskFiles
from gsd_git.process import Ended
from gsd_git.store.evidence import Result


def gates_of(tmp_path, entries):
    layers = preferences.layers(f"---\nverification_commands:{entries}\n---\n", "PREFERENCES.md")
    return find_check(DiskFiles(tmp_path), "", load_config(layers, {})).gates


@pytest.mark.parametrize(
    "entries, commands",
    [
        ("\n  - a # first\n  - b || true", ["a # first", "b || true"]),
        ("\r\n  - ! grep 'a: b' c\r\n  - 'd'\r", ["! grep 'a: b' c", "d"]),
        (" # all must pass\n  - a\n  - b", ["a", "b"]),
        ("\n  - |\n    a\n    b\n  - c", ["a\nb", "c"]),
        (" [a, b]", ["a", "b"]),
        (" []", []),
    ],
)
def test_each_verification_command_is_a_gate(tmp_path, entries, commands):
    assert [gate.command for gate in gates_of(tmp_path, entries)] == commands


def test_a_verification_command_is_named_for_what_it_plainly_is(tmp_path):
    names = {
        "pytest tests/lint": "test",
        "cd web && npm run lint": "lint",
        "npm run lint && npm test": "test",
        "uv run python -m mypy . # types": "typecheck",
        "npx tsc --noEmit": "typecheck",
        "make lint test": "test",
        "cargo build --locked": "build",
        "test -d build": "test",
    }
    gates = gates_of(tmp_path, "".join(f"\n  - {command}" for command in names))
    assert [(gate.command, gate.name) for gate in gates] == list(names.items())


@pytest.mark.parametrize("commands", [["true # a", "false"], ["false", "false || true"]])
def test_commands_that_are_shown_as_one_still_fail_if_any_does(commands):
    assert subprocess.run(as_one(commands), shell=True).returncode == 1


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q -k 'a or b' -n $(nproc) 2>&1 # it's quick",
        "CI=1 .venv/bin/python3.12 -m pytest tests/test_a.py",
        "(cd 'my api' && uv run --locked pytest -x)",
        ". .venv/bin/activate\ncoverage run -m pytest",
        "bash -c 'py.test -q'",
    ],
)
def test_pytest_may_find_no_tests_however_it_is_started(tmp_path, command):
    (gate,) = find_check(DiskFiles(tmp_path), "", Config(test_command=command)).gates
    assert gate.result_of(Ended(5, "exited with 5")) is Result.NONE
    assert gate.result_of(Ended(1, "exited with 1")) is Result.FAILED


@pytest.mark.parametrize(
    "command",
    [
        "./prepare && pytest",
        "pytest; ./report",
        "pytest a && pytest b",
        "pytest | ./filter",
        "./run pytest",
        "python run.py pytest",
        "./check # pytest",
        "pytest '",
    ],
)
def test_another_programs_status_is_not_taken_for_pytests(command):
    assert not is_only_pytest(command)


def test_config_shows_the_detected_gates(project):
    project.write("Makefile", "build lint typecheck:\n")
    listed = project.gsd("config", "list").out
    assert all(f"make {name}" in listed for name in ("build", "lint", "typecheck"))
