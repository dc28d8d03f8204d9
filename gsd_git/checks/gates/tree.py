"""What each gate's `find` is given."""

from typing import NamedTuple

from gsd_git.checks.detect import Detected
from gsd_git.checks.gate import Gate
from gsd_git.config import Config
from gsd_git.planning.files import Files

_OFF = "true"


class ProjectTree(NamedTuple):
    """All that a gate may be chosen from."""

    files: Files
    project_dir: str
    config: Config
    detected: Detected

    def gates(self, name: str, configured: str | None) -> list[Gate]:
        """The configured one, or else those of this name that were detected."""
        if configured:
            return [] if configured == _OFF else [Gate(name, configured)]
        if self.config.test_command:  # A check that a person configured is the whole check.
            return []
        return [gate for gate in self.detected.gates if gate.name == name]
