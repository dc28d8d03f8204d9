"""After a person's own merge, rebase or cherry-pick: one commit with what no merge driver can see.

A driver gets one file at a time, and none that both sides changed alike. hooks/merging.sh lists
the merges in a file, where each stays until its patch could be recorded.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from gsd_git.errors import GsdError, Interrupted
from gsd_git.git.branches import write_commit
from gsd_git.git.repo import Repo
from gsd_git.git.run import GitError, git
from gsd_git.guards import merge_driver
from gsd_git.guards.scripts import ALREADY_HANDLED
from gsd_git.planning.discovery import layouts_holding
from gsd_git.planning.files import DiskFiles, TreeFiles
from gsd_git.planning.layout import Layout, Patch
from gsd_git.planning.merging.settle import Sides, clashing_phases, settle
from gsd_git.project import upstream
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.discovery import config_in, record_at
from gsd_git.project.merge_sides import unpublished_side
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.storage import replace_file
from gsd_git.store.replaced import Replaced, content_of
from gsd_git.store.store import Store
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.host import Host

_LATER = "That follows your next commit, or `git gsd hook settle`."


class _Merge(NamedTuple):
    is_pick: bool
    base: str
    unpublished: str
    published: str
    result: str

    @property
    def line(self) -> str:
        return " ".join(["pick" if self.is_pick else "merge", *self[1:]]) + "\n"


def settle_merges(repo: Repo, host: "Host") -> list[str]:
    """Gives what the person is to be told."""
    merge_driver.refresh(repo)
    file = repo.git_dir / "gsd-merged"
    if not file.exists():
        return []
    lines = os.fsdecode(file.read_bytes()).splitlines()
    file.unlink()
    if repo.object_format != "sha1" or record_at(repo, repo.branch()):
        return []
    said: list[str] = []
    waiting = []
    # Only `git commit` ends a series before this hook. If `cherry-pick --continue` has started
    # that, it would fail on finding that HEAD has moved again.
    is_series = bool(lines) and lines[-1].startswith("series ")
    must_wait = is_series and not (repo.git_dir / "sequencer").exists()
    for merge in _still_here(repo, lines):
        for layout in _layouts(repo, merge):
            try:
                if must_wait:
                    said.append(f"the planning files are not yet up to date. {_LATER}")
                if must_wait or not _settle_in_turn(repo, host, merge, layout, said):
                    waiting.append(merge.line)
            except GsdError as error:
                said.append(f"{layout.planning.root} may be out of date: {error.message}")
    if waiting:
        file.write_text("".join(dict.fromkeys(waiting)))
    return list(dict.fromkeys(said))


def _still_here(repo: Repo, lines: list[str]) -> list[_Merge]:
    """Those that were not aborted or reset away. A series of cherry-picks counts as one."""
    found: list[_Merge] = []
    for merge in (merge for line in lines for merge in _read(repo, line)):
        if found and merge.is_pick and found[-1].is_pick:
            last = found[-1]
            if last.result == merge.published and repo.is_ancestor(last.unpublished, merge.base):
                merge = merge._replace(base=last.base, published=found.pop().published)
        found.append(merge)
    return found


def _read(repo: Repo, line: str) -> Iterator[_Merge]:
    kind, _, rest = line.partition(" ")
    ids, is_pick = rest.split(), kind in ("pick", "series")
    if len(ids) < 2 or repo.missing_commits(ids) or not repo.is_ancestor(ids[-1], repo.head()):
        return
    if len(ids) == 4:  # It has waited.
        yield _Merge(is_pick, *ids)
        return
    unpublished, result = ids[0], ids[-1]
    published = ids[1] if kind == "rebase" else repo.resolve(f"{result}^")
    if not published:
        return
    base = repo.resolve(f"{unpublished}^") if is_pick else repo.merge_base(unpublished, published)
    if kind == "merge" and unpublished_side(repo, published, unpublished) == "ours":
        unpublished, published = published, unpublished
    if base:
        yield _Merge(is_pick, base, unpublished, published, result)


def _layouts(repo: Repo, merge: _Merge) -> list[Layout]:
    """Those that both sides changed. A cherry-pick may leave its plan's tracking behind."""

    def changed(side: str) -> list[Layout]:
        return layouts_holding(change.path for change in repo.objects.changes(merge.base, side))

    theirs = {layout.planning.home for layout in changed(merge.published)}
    ours = changed(merge.unpublished)
    return [layout for layout in ours if merge.is_pick or layout.planning.home in theirs]


def _settle_in_turn(
    repo: Repo, host: "Host", merge: _Merge, layout: Layout, said: list[str]
) -> bool:
    """False if some of it has to wait. A run has this lock only while it moves its branch."""
    no_waiting = Event()
    no_waiting.set()
    with suppress(Interrupted), Store(repo.common_dir).locked("state", no_waiting):
        return _settle(repo, host, merge, layout, said)
    said.append(f"a run is writing the planning files, so they are not yet up to date. {_LATER}")
    return False


def _settle(repo: Repo, host: "Host", merge: _Merge, layout: Layout, said: list[str]) -> bool:
    objects, head, target = repo.objects, repo.head(), repo.branch() or DETACHED
    config = config_in(repo, layout, TreeFiles(objects, head))
    context = Context(repo, target, layout, config)
    upstream.require_adopted(context)
    files = context.files.at(head)
    base, published, unpublished, *stashed = (
        TreeFiles(objects, id)
        for id in (merge.base, merge.published, merge.unpublished, *_autostashes(repo))
    )
    sides = Sides(base, published, unpublished, [DiskFiles(repo.path), *stashed])
    patch = settle(layout, config, files, sides)
    said += patch.notes
    edited = _edited(repo)
    blocked = sorted(patch.files.keys() & edited)
    free = Patch({path: text for path, text in patch.files.items() if path not in edited})
    replaced = Replaced(context.store, f"state-merge-{head[:12]}")
    for path, text in context.files.part_outside_git(free).items():
        replaced.keep(path, content_of(repo.path / path), text)
        replace_file(repo.path / path, text)
    tree = context.files.tree_with(head, free)
    if changed := [change.path for change in objects.changes(head, tree)]:
        what = "update tracking after a merge"
        message = TicketResolver.of(context, host).message("planning", what)
        said.append(_record(repo, head, tree, message, changed))
    if blocked:
        said.append(f"{listing(blocked)} cannot be updated while you have edits there. {_LATER}")
    workstream = layout.planning.workstream
    for clash, arguments in clashing_phases(layout, config, files, unpublished):
        option = f" --ws {workstream}" if workstream else ""
        said.append(f"{clash}\nNext: git gsd {arguments}{option}")
    return not blocked


def _autostashes(repo: Repo) -> list[str]:
    """What `--autostash` has put away, and is about to put back."""
    files = (repo.git_dir / name / "autostash" for name in ("rebase-merge", "rebase-apply"))
    names = ["MERGE_AUTOSTASH", *(file.read_text().strip() for file in files if file.exists())]
    return list(filter(None, map(repo.resolve, names)))


def _edited(repo: Repo) -> set[str]:
    found = set(repo.status().uncommitted)
    for stash in _autostashes(repo):
        before = repo.resolve(f"{stash}^")
        found |= {change.path for change in repo.objects.changes(before, stash)}
    return found


def _record(repo: Repo, head: str, tree: str, message: str, paths: list[str]) -> str:
    """`git commit` would take the merge, which git has yet to tidy away, for one to conclude."""
    git(repo.path, "update-index", "-q", "--refresh", ok=None)
    git(repo.path, "read-tree", "-m", "-u", head, tree)
    names = listing(Path(path).name for path in paths)
    try:
        commit = write_commit(repo, tree, [head], _after_hook(repo, message))
        repo.update_ref("HEAD", commit, head, "update tracking after a merge")
    except GitError as error:
        return (
            f"updated and staged {names}. Commit that yourself, since ours failed: {error.stderr}"
        )
    return f"updated {names} in {commit[:7]}"


def _after_hook(repo: Repo, message: str) -> str:
    file = repo.git_dir / "COMMIT_EDITMSG"
    file.write_bytes(os.fsencode(message))
    args = ("hook", "run", "--ignore-missing", "commit-msg", "--", str(file))
    git(repo.path, *args, env={ALREADY_HANDLED: "1"}, hooks=True)
    return os.fsdecode(file.read_bytes())
