"""Settings that an agent's program reads only from its working tree. They never land."""

from collections.abc import Mapping

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.planning.files import DiskFiles, encode, join, read_text
from gsd_git.project.context import Context
from gsd_git.storage import replace_file
from gsd_git.store.records import WorkRecord


def install_settings(
    context: Context, tree: Repo, record: WorkRecord, texts: Mapping[str, str]
) -> None:
    wanted = {}
    for name, text in texts.items():
        path = join(context.planning.project_dir, name)
        # Writing through a link could change a file outside the working tree.
        if (tree.path / path).resolve() == tree.path / path:
            wanted[path] = text
    if not wanted:
        return
    replaced = {path: read_text(DiskFiles(tree.path), path) for path in wanted}
    record.update(record.worktree._replace(replaced_settings=replaced, has_agent_settings=True))
    for path, text in wanted.items():
        replace_file(tree.path / path, encode(text))


def restore_settings(tree: Repo, record: WorkRecord) -> None:
    if not record.worktree.has_agent_settings:
        return
    for path, original in record.worktree.replaced_settings.items():
        if original is None:
            ignored.delete(tree.path, [path])
        else:
            replace_file(tree.path / path, encode(original))
    record.update(record.worktree._replace(has_agent_settings=False))
