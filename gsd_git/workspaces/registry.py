"""Finding workspaces: those in the usual folder, those made elsewhere, and the one we are in."""

from contextlib import suppress
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.git.repo import NoRepository
from gsd_git.project import manifest
from gsd_git.project.discovery import checkout_of, workspace_root
from gsd_git.project.manifest import Workspace
from gsd_git.storage import data_folder, locked, read_json, write_json
from gsd_git.wording import listing


def usual_folder() -> Path:
    return Path.home() / "gsd-workspaces"


def _remembered() -> list[Path]:
    saved = read_json(data_folder() / "workspaces.json") or {}
    return [Path(path) for path in saved.get("paths", [])]


def remember(folder: Path, *, wanted: bool = True) -> None:
    with locked(data_folder() / "locks/workspaces"):
        paths = [str(path) for path in _remembered() if path != folder]
        if wanted:
            paths.append(str(folder))
        write_json(data_folder() / "workspaces.json", {"paths": paths})


def around(start: Path) -> Path | None:
    return next(filter(manifest.is_in, (start, *start.parents)), None)


def folders(start: Path) -> list[Path]:
    candidates = [*sorted(usual_folder().glob("*")), *_remembered()]
    if here := around(start):
        candidates.append(here)
    found = [folder.resolve() for folder in candidates if (folder / manifest.NAME).is_file()]
    return list(dict.fromkeys(found))


def find(start: Path, name: str | None) -> Workspace:
    """By name or path. With no name, the one we are in, or the only one."""
    if name is None and (here := around(start)):
        return manifest.read(here)
    known = folders(start)
    found = [folder for folder in known if name is None or name in _names(folder)]
    if not found and name and "/" in name and (start / name / manifest.NAME).is_file():
        found = [(start / name).resolve()]
    if len(found) == 1:
        return manifest.read(found[0])
    if found:
        paths = listing(map(str, found))
        raise InputError(
            f"several workspaces could be meant: {paths}", "Name one, or give its path."
        )
    cause = f"there is no workspace named {name}" if name else "there is no workspace"
    raise InputError(
        cause, "`git gsd list-workspaces` shows them; `git gsd new-workspace` makes one."
    )


def find_from_here(name: str | None) -> Workspace:
    """A plan's worktree counts as its checkout."""
    start = Path.cwd()
    if not name:
        with suppress(NoRepository):
            start = workspace_root(start) or checkout_of(start).path
    return find(start, name)


def _names(folder: Path) -> list[str]:
    with suppress(InputError):
        return [manifest.read(folder).name, folder.name]
    return [folder.name]
