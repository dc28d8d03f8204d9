"""The tests: configured, or else detected. A configured list may hold gates of any name."""

from gsd_git.checks.gate import Gate
from gsd_git.checks.gates.commands import is_only_pytest, name_of_gate
from gsd_git.checks.gates.tree import ProjectTree
from gsd_git.process import Ended
from gsd_git.store.evidence import Result

NAME = "test"
_PYTEST_FOUND_NO_TESTS = 5


class _Tests(Gate):
    def result_of(self, ended: Ended) -> Result:
        found_none = ended.code == _PYTEST_FOUND_NO_TESTS and not ended.was_killed
        if found_none and is_only_pytest(self.command):
            return Result.NONE
        return super().result_of(ended)


def find(tree: ProjectTree) -> list[Gate]:
    configured = tree.config.test_command
    if not configured:
        gates = tree.gates(NAME, None)
    elif isinstance(configured, str):
        gates = [Gate(NAME, configured)]
    else:
        gates = [Gate(name_of_gate(command) or NAME, command) for command in configured]
    return [_Tests(**vars(gate)) if gate.name == NAME else gate for gate in gates]
