"""The parts that a project is made of, each in a folder with its own manifest."""

import re
from collections.abc import Iterator

from gsd_git.checks.detect import go, node_workspaces, python_environments, task_runners
from gsd_git.checks.detect.folder import TEST_FOLDERS, Folder

# Beside a manifest, these hold what goes with the project, and often need more than a checkout.
_ACCESSORIES = frozenset(
    ("android", "ios", "e2e", "fuzz", "bench", "benchmarks", "scripts", "tools", "site", "website")
)
_HOLDERS = ("apps", "libs", "packages", "services", "src")


def parts_of(top: Folder) -> list[Folder]:
    """The members of its workspaces, then folders such as `backend` and `apps/web`."""
    found = (
        *node_workspaces.members(top),
        *python_environments.uv_members(top),
        *go.members(top),
        *_with_manifests(top),
    )
    return [part for part in dict.fromkeys(found) if part is not top]


def _with_manifests(top: Folder) -> Iterator[Folder]:
    for child in top.children:
        if top.has_manifest and child.name in _ACCESSORIES:
            continue
        if child.has_manifest:
            yield child
        elif child.name in _HOLDERS or not (top.has_manifest or child.name in TEST_FOLDERS):
            yield from (inner for inner in child.children if inner.has_manifest)


def needed_by_scripts(top: Folder, parts: list[Folder]) -> set[Folder]:
    """Those to set up even if none of their own gates runs, since the top folder's may use them."""
    if not top.has_manifest:
        return set(parts)
    scripts = "\n".join(map(top.text, (*task_runners.files(top), "package.json")))
    words = set(re.findall(r"[\w.-]+", scripts))
    return {part for part in parts if words.issuperset(part.name.split())}
