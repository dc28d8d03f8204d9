"""A member's `sub_repos`, which are made and removed along with it as if they were members."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.project.children import Child, sub_repos
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.discovery import discover_root
from gsd_git.project.manifest import Member, Workspace


def sub_repos_in(folder: Path) -> list[Child]:
    with suppress(InputError):
        found = discover_root(folder)
        found.target = found.target or DETACHED
        if found.repo and found.repo.path == folder.resolve():
            return sub_repos(Context.at(found, found.config()))
    return []


def inner_members(workspace: Workspace, member: Member) -> list[Member]:
    return [
        replace(
            member,
            name=f"{member.name}/{child.path}",
            source=f"{member.source}/{child.path}",
            branch=child.target,
        )
        for child in sub_repos_in(workspace.folder(member))
    ]
