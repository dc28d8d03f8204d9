"""The build, if one is configured."""

from gsd_git.checks.gate import Gate
from gsd_git.checks.gates.tree import ProjectTree


def find(tree: ProjectTree) -> list[Gate]:
    command = tree.config.build_command
    return [Gate("build", command)] if command else []
