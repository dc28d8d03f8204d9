"""A tree's check: its setup command, then its gates."""

from dataclasses import dataclass, replace
from functools import lru_cache

from gsd_git.checks.detect import Detected, detect
from gsd_git.checks.gate import Gate
from gsd_git.checks.gates import FINDERS, test
from gsd_git.checks.gates.commands import as_one
from gsd_git.checks.gates.tree import ProjectTree
from gsd_git.config import Config
from gsd_git.planning.files import Files, TreeFiles
from gsd_git.project.context import Context


@dataclass(frozen=True)
class Check:
    setup: str | None = None
    gates: tuple[Gate, ...] = ()
    # Gates that the tree declares too, but that one of `gates` stands in for.
    covered: tuple[Gate, ...] = ()
    # The work was allowed to change tests, so it is no failure if fewer of them pass.
    may_lose_tests: bool = False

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
    return Check(config.setup_command or " && ".join(steps) or None, gates, covered)


def _gates_of(tree: ProjectTree) -> tuple[Gate, ...]:
    gates = (gate for find in FINDERS for gate in find(tree))
    # A configured setup is the whole setup.
    return tuple(replace(gate, setup=()) if tree.config.setup_command else gate for gate in gates)


def check_at(context: Context, commit: str) -> Check:
    return _check_of_tree(context, context.repo.objects.tree_id(commit))


@lru_cache(maxsize=64)
def _check_of_tree(context: Context, tree: str) -> Check:
    files = TreeFiles(context.repo.objects, tree)
    return find_check(files, context.planning.project_dir, context.config)
