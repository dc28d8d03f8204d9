"""Starting a project: where it may go, the team's template, and the first files."""

import os
import re
import tempfile
from datetime import date
from pathlib import Path
from typing import Any

from gsd_git.config import Layer, load_config
from gsd_git.config.readers import PROJECT_CODE
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import NoRepository, Repo
from gsd_git.git.run import GitError, git
from gsd_git.git.urls import is_url, without_credentials
from gsd_git.planning import json_file
from gsd_git.planning.discovery import NoProject, layout_in, project_folder
from gsd_git.planning.files import DiskFiles, Files, decode, encode, find, join
from gsd_git.planning.layout import Layout, Patch

_SYSTEM_FOLDERS = re.compile(
    r"(/private)?/(Applications|Library|Users|Volumes|home|media|mnt|opt|root|run|srv|tmp|var|var/\w+)"
    r"|(/private)?/(System|bin|boot|dev|etc|lib\w*|proc|sbin|sys)(/.*)?"
    r"|/usr(?!(/local)?/(src|home)/)(/.*)?"
)
_CODE_VARIABLE = re.compile(
    r"(?i)\{\{ *project_code *\}\}|\$?\{project_code\}|\$PROJECT_CODE\b|<project_code>"
)
_CODE = re.compile(PROJECT_CODE)
_IN_TEMPLATE = ("config.json", ".planning/config.json")


def _is_no_project(folder: Path) -> bool:
    is_temp = folder == Path(tempfile.gettempdir()).resolve()
    return (
        is_temp
        or Path.home().resolve().is_relative_to(folder)
        or bool(_SYSTEM_FOLDERS.fullmatch(str(folder)))
    )


def repository_for(start: Path) -> Repo | None:
    """None if one has to be made here. A home folder that is kept in git does not count."""
    if _is_no_project(start):
        raise InputError(
            f"{start} is a home or system folder", "Make a folder for the project first."
        )
    try:
        repo = Repo.open(start)
    except NoRepository:
        if (
            any((folder / ".git").exists() for folder in (start, *start.parents))
            or (start / "HEAD").exists()
        ):
            raise  # It is one that git will not use, and says why.
        return None
    return None if _is_no_project(repo.path) else repo


def read_template(start: Path, given: str) -> dict[str, Any]:
    """From a file, a folder or a git URL. `URL#path` names a file within the repository."""
    path = start / os.path.expanduser(given)
    shown = without_credentials(given)
    content = None
    if path.exists():
        files = [path] if path.is_file() else [path / name for name in _IN_TEMPLATE]
        content = next((DiskFiles(f.parent).read(f.name) for f in files if f.is_file()), None)
    elif is_url(given):
        content = _fetch(*given.partition("#")[::2])
    if content is None:
        raise InputError(
            f"{shown} is no template: expected a JSON file, or a place with config.json"
        )
    return json_file.parse(decode(content, shown), shown)


def _fetch(url: str, inner: str) -> bytes | None:
    with tempfile.TemporaryDirectory(prefix="gsd-template-") as folder:
        try:
            git(
                Path(folder),
                "clone",
                "--quiet",
                "--bare",
                "--depth=1",
                "--",
                url,
                ".",
                terminal=True,
            )
        except GitError as error:
            raise GsdError(
                f"could not fetch the template: {without_credentials(error.stderr)}"
            ) from error
        for name in [inner] if inner else _IN_TEMPLATE:
            if not (found := git(Path(folder), "cat-file", "blob", f"HEAD:{name}", ok=None)).code:
                return os.fsencode(found.out)
    return None


def needs_code(template: dict[str, Any]) -> bool:
    code = template.get("project_code")
    is_variable = bool(code) and not _CODE.fullmatch(str(code))
    return is_variable or (not code and bool(_CODE_VARIABLE.search(json_file.render(template))))


def fill_in(template: dict[str, Any], code: str | None) -> dict[str, Any]:
    code = code or template.get("project_code")
    if code and not (isinstance(code, str) and _CODE.fullmatch(code)):
        raise InputError(f"{code!r} cannot be a project code", "Use a few letters, such as PAY.")
    text = _CODE_VARIABLE.sub(code or "", json_file.render(template))
    values = json_file.parse(text, "the template") | ({"project_code": code} if code else {})
    load_config([Layer("the template", values)], {})
    return values


def first_files(layout: Layout, files: Files, values: dict[str, Any], *, is_teams: bool) -> Patch:
    """Only files that do not exist. Upstream reads only its own config, so that has it all."""
    patch, home = layout.skeleton(files, date.today()), layout.planning.home
    patch.files |= layout.first_config(files, values).files
    if is_teams and not find(files, home, json_file.TEAM):
        patch.files[join(home, json_file.TEAM)] = encode(json_file.render(values))
    return patch


def has_planning(start: Path) -> bool:
    try:
        return bool(project_folder(start, Repo.open(start).path))
    except NoRepository:
        return bool(layout_in(start))
    except NoProject:
        return False
