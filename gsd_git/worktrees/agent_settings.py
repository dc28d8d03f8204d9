"""Settings that an agent's program reads only from its working tree. They never land."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.model import Unit
from gsd_git.planning.files import DiskFiles, encode, join, read_text
from gsd_git.project.context import Context
from gsd_git.storage import make_private, replace_file, unused_name
from gsd_git.store.records import WorkRecord


def install_settings(
    context: Context, tree: Repo, record: WorkRecord, unit: Unit, texts: Mapping[str, str]
) -> list[str]:
    """Returns why any file was left as it is."""
    wanted, problems = {}, []
    for name, text in texts.items():
        named = join(context.planning.project_dir, name)
        path = join(ignored.real_path(tree.path, os.path.dirname(named)), os.path.basename(named))
        if path.startswith("../"):
            problems.append(f"a link leads {named} out of the repository")
        elif unit.asked_for([named, path]):
            # Its edits could not be told from ours.
            problems.append(f"{unit.id} is to change {named}")
        else:
            wanted[path] = text
    if wanted:
        _replace(tree, record, wanted)
    return problems


def _replace(tree: Repo, record: WorkRecord, texts: Mapping[str, str]) -> None:
    root = tree.path
    links = {path: os.readlink(root / path) for path in texts if (root / path).is_symlink()}
    replaced = {path: None if path in links else read_text(DiskFiles(root), path) for path in texts}
    record.update(
        record.worktree._replace(
            replaced_settings=replaced,
            replaced_links=links,
            written_settings=texts,
            has_agent_settings=True,
        )
    )
    for path, text in texts.items():
        if path in links:  # Writing through it could change a file outside the working tree.
            (root / path).unlink()
            make_private(root / path)
        replace_file(root / path, encode(text))


def restore_settings(context: Context, tree: Repo, record: WorkRecord) -> None:
    state = record.worktree
    if not state.has_agent_settings:
        return
    for path, original in state.replaced_settings.items():
        file = tree.path / path
        known = [encode(text) for text in (original, state.written_settings.get(path)) if text]
        if file.is_file() and file.read_bytes() not in known:
            _keep_edit(context, record, file, path)
        if original is None or file.is_symlink():
            ignored.delete(tree.path, [path])
        if path in state.replaced_links:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.symlink_to(state.replaced_links[path])
        elif original is not None:
            replace_file(file, encode(original))
    record.update(state._replace(has_agent_settings=False))


def _keep_edit(context: Context, record: WorkRecord, file: Path, path: str) -> None:
    copy = unused_name(context.store.rescue_folder(record) / path)
    make_private(copy)
    shutil.copyfile(file, copy)
    record.note(f"undid a change to {path} while it had the agent's settings; it is in {copy}")
