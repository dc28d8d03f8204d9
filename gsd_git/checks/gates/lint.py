"""The linters: configured, or else detected."""

from gsd_git.checks.gate import Gate
from gsd_git.checks.gates.tree import ProjectTree


def find(tree: ProjectTree) -> list[Gate]:
    return tree.gates("lint", tree.config.lint_command)
