"""The tests: configured, or else detected."""

from gsd_git.checks.gate import Gate, Result
from gsd_git.checks.gates.tree import ProjectTree
from gsd_git.process import Ended

NAME = "test"
_PYTEST_FOUND_NO_TESTS = 5


class _Tests(Gate):
    def result_of(self, ended: Ended) -> Result:
        found_none = ended.code == _PYTEST_FOUND_NO_TESTS and not ended.was_killed
        if found_none and self.command.endswith("pytest"):
            return Result.NONE
        return super().result_of(ended)


def find(tree: ProjectTree) -> list[Gate]:
    command = tree.config.test_command or tree.detected.test
    return [_Tests(NAME, command)] if command else []
