"""What each gate's `find` is given."""

from typing import NamedTuple

from gsd_git.checks.detect import Detected
from gsd_git.config import Config
from gsd_git.planning.files import Files


class ProjectTree(NamedTuple):
    """All that a gate may be chosen from."""

    files: Files
    project_dir: str
    config: Config
    detected: Detected
