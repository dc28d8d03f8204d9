"""A tree's check: its setup command, then its gates."""

import os
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

from gsd_git.checks.detect import Detected, detect
from gsd_git.checks.gate import Gate
from gsd_git.checks.gates import FINDERS, test
from gsd_git.checks.gates.commands import as_one
from gsd_git.checks.gates.tree import ProjectTree
from gsd_git.config import Config
from gsd_git.git import submodules
from gsd_git.planning.files import DiskFiles, Files, NestedFiles, TreeFiles
from gsd_git.project.children import Child, sub_repos
from gsd_git.project.context import Context


@dataclass(frozen=True)
class Check:
    setup: str | None = None
    gates: tuple[Gate, ...] = ()
    # Gates that the tree declares too, but that one of `gates` stands in for.
    covered: tuple[Gate, ...] = ()
    # The work was allowed to change tests, so it is no failure if fewer of them pass.
    may_lose_tests: bool = False
    # What a detected `setup` is made of.
    steps: tuple[str, ...] = field(default=(), compare=False)

    @property
    def commands(self) -> list[str]:
        return [gate.command for gate in self.gates]

    @property
    def test(self) -> str | None:
        return self.command_for(test.NAME)

    def command_for(self, name: str) -> str | None:
        """All the gates of this name as one command, for a person or an agent to read."""
        return as_one([gate.command for gate in self.gates if gate.name == name]) or None


def find_check(files: Files, project_dir: str, config: Config) -> Check:
    detected = detect(files, project_dir, has_own_setup=bool(config.setup_command))
    tree = ProjectTree(files, project_dir, config, detected)
    gates = _gates_of(tree)
    others = _gates_of(tree._replace(detected=Detected(gates=detected.covered)))
    # The configured ones are in both lists.
    running = set(gates)
    covered = tuple(gate for gate in others if gate not in running)
    steps = dict.fromkeys((*detected.setup, *(step for gate in gates for step in gate.setup)))
    setup = config.setup_command or " && ".join(steps) or None
    return Check(setup, gates, covered, steps=tuple(steps))


def _gates_of(tree: ProjectTree) -> tuple[Gate, ...]:
    gates = (gate for find in FINDERS for gate in find(tree))
    # A configured setup is the whole setup.
    return tuple(replace(gate, setup=()) if tree.config.setup_command else gate for gate in gates)


def check_at(context: Context, commit: str) -> Check:
    with _finding:  # A wave's plans all ask at once, and the first answer serves the rest.
        return _check_of_tree(context, context.repo.objects.tree_id(commit))


_finding = Lock()


@lru_cache(maxsize=64)
def _check_of_tree(context: Context, tree: str) -> Check:
    return _check_in(context, TreeFiles(context.repo.objects, tree))


def check_on_disk(context: Context, folder: Path) -> Check:
    """Of the working tree there, without its children, which have checks of their own."""
    inner = [child.path for child in sub_repos(context)]
    inner += submodules.declared(context.repo, context.tip())
    nothing = DiskFiles(Path(os.devnull))
    return _check_in(context, NestedFiles(DiskFiles(folder), dict.fromkeys(inner, nothing)))


def _check_in(context: Context, files: Files) -> Check:
    """What is detected in a child gives way to the commands that the project has set."""
    check = find_check(files, context.planning.project_dir, context.config)
    if not isinstance(context, Child):
        return check
    config = context.top.config
    if config.test_command:
        return Check()
    own = {
        "build": config.build_command,
        "lint": config.lint_command,
        "typecheck": config.typecheck_command,
    }
    gates = [gate for gate in check.gates if not own.get(gate.name)]
    if config.setup_command:
        return Check(None, tuple(replace(gate, setup=()) for gate in gates))
    return replace(check, gates=tuple(gates))
