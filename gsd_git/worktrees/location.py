"""Where worktrees go.

Code that works in a checkout has to work there. A space in the path breaks ordinary Makefiles and
scripts, and file servers and glob libraries pass over whatever is below a hidden folder.
"""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from gsd_git.project.context import Context
from gsd_git.storage import data_folder, digest
from gsd_git.store.records import slug

# Anyone may make a folder in these, and it outlasts a restart.
_SHARED = (Path("/Users/Shared"), Path("/var/tmp"))
# Among the worktrees: the folder of stored dependencies.
INSTALLS = "installs"


def worktree_folder(context: Context) -> Path:
    if chosen := context.config.worktree_dir:
        parent = context.repo.path / context.planning.project_dir / os.path.expanduser(chosen)
    else:
        parent = default_parent()
    name = f"{slug(context.repo.path.name)}-{digest(str(context.repo.common_dir))[:8]}"
    return parent.resolve() / name


def has_only_installs(folder: Path) -> bool:
    """Whether it is such a folder as `worktree_folder` gives, with no worktree left in it."""
    is_ours = re.search(r"-[0-9a-f]{8}$", folder.name) and folder.is_dir()
    return bool(is_ours) and {*os.listdir(folder)} == {".gitignore", INSTALLS}


def default_parent() -> Path:
    usual = data_folder() / "worktrees"
    if not re.search(r" |/\.", str(usual.resolve())):
        return usual
    in_home = Path.home() / "gsd-worktrees"
    if " " not in str(in_home.resolve()):
        with suppress(OSError):
            in_home.mkdir(mode=0o700, exist_ok=True)
            return in_home
    private = (shared / f"gsd-git-{os.getuid()}" for shared in _SHARED)
    return next((folder / "worktrees" for folder in private if _make_private(folder)), usual)


def _make_private(folder: Path) -> bool:
    """False if that cannot be done, as when someone else has taken the name."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o77
