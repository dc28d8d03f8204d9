"""A tree's check: its setup command, then its gates."""

from dataclasses import dataclass, replace
from functools import lru_cache

from gsd_git.checks.detect import detect
from gsd_git.checks.gate import Gate
from gsd_git.checks.gates import FINDERS, test
from gsd_git.checks.gates.tree import ProjectTree
from gsd_git.config import Config
from gsd_git.planning.files import Files, TreeFiles
from gsd_git.project.context import Context


@dataclass(frozen=True)
class Check:
    setup: str | None = None
    gates: tuple[Gate, ...] = ()

    @property
    def commands(self) -> list[str]:
        return [gate.command for gate in self.gates]

    @property
    def test(self) -> str | None:
        return next((gate.command for gate in self.gates if gate.name == test.NAME), None)

    def with_gates_of(self, other: "Check") -> "Check":
        """Adds those of the kinds that this one lacks."""
        names = {gate.name for gate in self.gates}
        missing = tuple(gate for gate in other.gates if gate.name not in names)
        return replace(self, gates=self.gates + missing)


def find_check(files: Files, project_dir: str, config: Config) -> Check:
    tree = ProjectTree(files, project_dir, config, detect(files, project_dir))
    gates = tuple(gate for find in FINDERS for gate in find(tree))
    return Check(config.setup_command or tree.detected.setup, gates)


def check_at(context: Context, commit: str) -> Check:
    return _check_of_tree(context, context.repo.objects.tree_id(commit))


@lru_cache(maxsize=64)
def _check_of_tree(context: Context, tree: str) -> Check:
    files = TreeFiles(context.repo.objects, tree)
    return find_check(files, context.planning.project_dir, context.config)
