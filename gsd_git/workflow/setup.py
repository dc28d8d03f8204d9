"""Starting a project: where it may go, the team's template, and the first files."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from gsd_git.config import Config, Layer, load_config
from gsd_git.config.readers import PROJECT_CODE
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import NoRepository, Repo
from gsd_git.git.run import GitError, git
from gsd_git.git.urls import is_url, without_credentials
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.patterns import regex
from gsd_git.planning import json_file
from gsd_git.planning.discovery import NoProject, layout_in, project_folder, root_layout
from gsd_git.planning.files import DiskFiles, decode, encode, find, join
from gsd_git.planning.layout import Layout, Patch
from gsd_git.project import upstream
from gsd_git.project.context import Context
from gsd_git.project.edits import apply_patch
from gsd_git.store.store import Store

_SYSTEM_FOLDERS = regex(
    r"(/private)?/(Applications|Library|Users|Volumes|home|media|mnt|opt|root|run|srv|tmp|var|var/\w+)"
    r"|(/private)?/(System|bin|boot|dev(?!/shm/)|etc|lib\w*|proc|sbin|sys)(/.*)?"
    r"|/usr(?!(/local)?/(src|home)/)(/.*)?"
)
_CODE_VARIABLE = regex(
    r"(?i)\{\{ *project_code *\}\}|\$?\{project_code\}|\$PROJECT_CODE\b|<project_code>"
)
_CODE = regex(PROJECT_CODE)
_IN_TEMPLATE = ("config.json", ".planning/config.json")


def _is_home_or_system(folder: Path) -> bool:
    is_temp = folder == Path(tempfile.gettempdir()).resolve()
    return (
        is_temp
        or Path.home().resolve().is_relative_to(folder)
        or bool(_SYSTEM_FOLDERS.fullmatch(str(folder)))
    )


def repository_for(start: Path) -> Repo | None:
    """None if one has to be made here. A home folder that is kept in git does not count."""
    if _is_home_or_system(start):
        raise InputError(
            f"{start} is a home or system folder", "Make a folder for the project first."
        )
    try:
        repo = Repo.open(start)
    except NoRepository:
        # Codex's sandbox leaves empty ones behind.
        gits = (folder / ".git" for folder in (start, *start.parents))
        has_git_folder = any(each.is_file() or any(each.glob("*")) for each in gits)
        if has_git_folder or (start / "HEAD").exists():
            raise  # It is one that git will not use, and says why.
        return None
    return None if _is_home_or_system(repo.path) else repo


def read_template(start: Path, given: str) -> dict[str, Any]:
    """From a file, a folder or a git URL. `URL#path` names a file within the repository."""
    path = start / os.path.expanduser(given)
    shown = without_credentials(given)
    content = None
    if path.exists():
        content = _read_local(path)
    elif is_url(given):
        url, _, inner = given.partition("#")
        content = _fetch(url, inner)
    if content is None:
        raise InputError(
            f"{shown} is no template: expected a JSON file, or a place with config.json"
        )
    return json_file.parse(decode(content, shown), shown)


def _read_local(path: Path) -> bytes | None:
    for file in (path, *(path / name for name in _IN_TEMPLATE)):
        if file.is_file():
            return DiskFiles(file.parent).read(file.name)
    return None


def _fetch(url: str, inner: str) -> bytes | None:
    with tempfile.TemporaryDirectory(prefix="gsd-template-") as temporary:
        folder = Path(temporary)
        try:
            git(folder, "clone", "--quiet", "--bare", "--depth=1", "--", url, ".", terminal=True)
        except GitError as error:
            cause = without_credentials(error.stderr)
            raise GsdError(f"could not fetch the template: {cause}") from error
        names = [inner] if inner else _IN_TEMPLATE
        for name in names:
            found = git(folder, "cat-file", "blob", f"HEAD:{name}", ok=None)
            if found.code == 0:
                return os.fsencode(found.out)
    return None


def needs_code(template: dict[str, Any]) -> bool:
    if code := template.get("project_code"):
        return not _CODE.fullmatch(str(code))
    return bool(_CODE_VARIABLE.search(json_file.render(template)))


def fill_in(template: dict[str, Any], code: str | None) -> dict[str, Any]:
    code = code or template.get("project_code")
    if code and not (isinstance(code, str) and _CODE.fullmatch(code)):
        raise InputError(f"{code!r} cannot be a project code", "Use a few letters, such as PAY.")
    text = _CODE_VARIABLE.sub(code or "", json_file.render(template))
    values = json_file.parse(text, "the template")
    if code:
        values["project_code"] = code
    load_config([Layer("the template", values)], {})  # It refuses a bad setting.
    return values


@dataclass(frozen=True)
class NewProject:
    """Where a project is being set up. It may have some of its files already."""

    top: Path
    # None if one has to be made.
    repo: Repo | None
    layout: Layout

    @classmethod
    def at(cls, folder: Path, kind: str | None) -> "NewProject":
        repo = repository_for(folder)
        top = repo.path if repo else folder
        layout = root_layout(top, folder, kind or "planning")
        if kind not in (None, layout.planning.layout):
            hint = "`git gsd migrate` turns it into .gsd/." if kind == "gsd" else None
            raise InputError(f"this project has {layout.planning.home}/ already", hint)
        if repo:
            repo.require_sha1()
            repo.require_recent_git()
        return cls(top, repo, layout)

    def config(self, *defaults: Layer) -> Config:
        return load_config([*defaults, *self.layout.config_layers(DiskFiles(self.top))], {})

    def write(self, values: dict[str, Any], *, is_teams: bool) -> tuple[Context, Patch]:
        """Commits the files that are missing, in a new repository if need be."""
        config = self.config(Layer("the template", values))
        patch = self._missing_files(values, is_teams=is_teams)
        if self.repo is None:
            git(self.top, "init", "--quiet")
        repo = self.repo or Repo.open(self.top)
        context = Context(repo, repo.branch() or "", self.layout, config)
        if patch.files:
            upstream.require_stopped(context)
            upstream.require_adopted(context)
        trailers = [Trailers(config.project_code)]
        message = commit_messages.message(config, "docs", "planning", "start planning", trailers)
        with Store(repo.common_dir).locked("state"):
            apply_patch(repo, patch, message, context.files.is_outside_git)
        return context, patch

    def _missing_files(self, values: dict[str, Any], *, is_teams: bool) -> Patch:
        files = DiskFiles(self.top)
        home = self.layout.planning.home
        patch = self.layout.skeleton(files, date.today())
        # Upstream reads only its own config, so that gets the team's values too.
        patch.files |= self.layout.first_config(files, values).files
        if is_teams and not find(files, home, json_file.TEAM):
            patch.files[join(home, json_file.TEAM)] = encode(json_file.render(values))
        return patch


def usual_folder(start: Path) -> Path:
    """That of the project which `start` is in, or else the top of its repository."""
    repo = repository_for(start)
    top = repo.path if repo else start
    with suppress(NoProject):
        return project_folder(start, top)
    return top


def has_planning(start: Path) -> bool:
    try:
        return bool(project_folder(start, Repo.open(start).path))
    except NoRepository:
        return bool(layout_in(start))
    except NoProject:
        return False
