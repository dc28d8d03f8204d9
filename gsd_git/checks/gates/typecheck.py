"""The type checkers: configured, or else detected."""

from gsd_git.checks.gate import Gate
from gsd_git.checks.gates.tree import ProjectTree


def find(tree: ProjectTree) -> list[Gate]:
    return tree.gates("typecheck", tree.config.typecheck_command)
