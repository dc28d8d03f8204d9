"""Telling a tree's setup and gates from its files. Each ecosystem has a file, with a `find`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from gsd_git.checks.detect import cargo, go, node, others, python, python_environments, task_runners
from gsd_git.checks.detect.folder import Folder, Found, Tree
from gsd_git.checks.detect.parts import needed_by_scripts, parts_of
from gsd_git.checks.gate import Gate
from gsd_git.planning.files import Files

_ECOSYSTEMS = (task_runners.find, node.find, python.find, cargo.find, go.find, others.find)


class Detected(NamedTuple):
    """Commands are for the shell, in the project's folder."""

    # The steps that make the environments. A gate's own `setup` may add its tool.
    setup: tuple[str, ...] = ()
    gates: tuple[Gate, ...] = ()
    # Declared too, but one of `gates` stands in for each.
    covered: tuple[Gate, ...] = ()


def detect(files: Files, project_dir: str, *, has_own_setup: bool = False) -> Detected:
    project = Tree(files, project_dir, has_own_setup).folder(project_dir)
    own = _detect_in(project, parts_of(project))
    if _has_tests(own):
        return own
    # A project in a subfolder may be built from a folder above it.
    above = next(filter(_has_tests, (_detect_in(each, []) for each in project.above())), None)
    if above is None:
        return own
    names = {gate.name for gate in own.gates}
    return Detected(
        _each_once((*above.setup, *own.setup)),
        (*own.gates, *(gate for gate in above.gates if gate.name not in names)),
        (*own.covered, *(gate for gate in above.gates if gate.name in names), *above.covered),
    )


def lock_command(files: Files, folder: str, lock: str) -> str | None:
    """What brings this lock file up to date, in its folder, with no needless upgrade."""
    here = Tree(files, folder, has_own_setup=False).folder(folder)
    commands = (each.lock_commands(here) for each in (node, python_environments, cargo, go))
    return next((each[lock] for each in commands if lock in each), None)


def _has_tests(detected: Detected) -> bool:
    return any(gate.name == "test" for gate in detected.gates)


def _detect_in(top: Folder, parts: list[Folder]) -> Detected:
    at_top = _find(top)
    gates, covered = _divide(at_top, [])
    used = list(at_top)
    needed = needed_by_scripts(top, parts)
    of_parts: list[Gate] = []
    for part in parts:
        in_part = _find(part)
        running, standing_by = _divide(in_part, at_top)
        of_parts += _with_needs(running, in_part, in_part)
        covered += _with_needs(standing_by, in_part, in_part)
        if running or part in needed:
            used += in_part
    setup = _each_once(step for found in used for step in found.setup)
    return Detected(setup, (*_with_needs(gates, at_top, used), *of_parts), tuple(covered))


def _divide(here: list[Found], at_top: list[Found]) -> tuple[list[Gate], list[Gate]]:
    """The folder's gates that run, and those that another stands in for."""
    running: list[Gate] = []
    covered: list[Gate] = []
    for found in here:
        # A Makefile speaks for every language, and the top folder for its parts in the same one.
        wider = [each for each in at_top if each.ecosystem in (task_runners.NAME, found.ecosystem)]
        wider += [e for e in here if e.ecosystem == task_runners.NAME and e is not found]
        names = {gate.name for each in wider for gate in each.gates}
        running += [gate for gate in found.gates if gate.name not in names]
        covered += [gate for gate in found.gates if gate.name in names]
    return running, covered


def _with_needs(gates: list[Gate], here: list[Found], used: list[Found]) -> list[Gate]:
    """There is no telling what a Makefile's target needs, so it gets every step."""
    targets = [gate for each in here if each.ecosystem == task_runners.NAME for gate in each.gates]
    return [replace(gate, setup=_all_steps(used)) if gate in targets else gate for gate in gates]


def _find(folder: Folder) -> list[Found]:
    return [found for find in _ECOSYSTEMS for found in find(folder)]


def _all_steps(ecosystems: list[Found]) -> tuple[str, ...]:
    steps = [step for found in ecosystems for step in found.setup]
    steps += [step for found in ecosystems for gate in found.gates for step in gate.setup]
    return _each_once(steps)


def _each_once(steps: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(steps))
