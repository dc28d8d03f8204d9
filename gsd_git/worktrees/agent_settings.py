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
    wanted = {join(context.planning.project_dir, path): text for path, text in texts.items()}
    # Writing through a link could change a file outside the working tree.
    wanted = {p: text for p, text in wanted.items() if (tree.path / p).resolve() == tree.path / p}
    if wanted:
        record.replaced_settings = {path: read_text(DiskFiles(tree.path), path) for path in wanted}
        record.has_agent_settings = True
        context.store.save(record)
    for path, text in wanted.items():
        replace_file(tree.path / path, encode(text))


def restore_settings(tree: Repo, record: WorkRecord) -> None:
    for path, original in record.replaced_settings.items() if record.has_agent_settings else ():
        if original is None:
            ignored.delete(tree.path, [path])
        else:
            replace_file(tree.path / path, encode(original))
    record.has_agent_settings = False
