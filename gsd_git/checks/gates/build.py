"""The build, if one is configured."""

from gsd_git.checks.gate import Gate, ProjectTree


def find(tree: ProjectTree) -> list[Gate]:
    command = tree.config.build_command
    return [Gate("build", command)] if command else []
