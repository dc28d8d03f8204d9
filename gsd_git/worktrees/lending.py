"""Settings that an agent's program reads only from its working tree. They never land."""

from collections.abc import Mapping

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.planning.files import DiskFiles, encode, join, read_text
from gsd_git.project.site import Site
from gsd_git.storage import replace_file
from gsd_git.store.records import Record


def lend(site: Site, tree: Repo, record: Record, texts: Mapping[str, str]) -> None:
    wanted = {join(site.layout.place.project_dir, path): text for path, text in texts.items()}
    # Writing through a link could change a file outside the working tree.
    wanted = {p: text for p, text in wanted.items() if (tree.path / p).resolve() == tree.path / p}
    if wanted:
        record.lent = {path: read_text(DiskFiles(tree.path), path) for path in wanted}
        record.is_lending = True
        site.store.save(record)
    for path, text in wanted.items():
        replace_file(tree.path / path, encode(text))


def take_back(tree: Repo, record: Record) -> None:
    for path, original in record.lent.items() if record.is_lending else ():
        if original is None:
            ignored.delete(tree.path, [path])
        else:
            replace_file(tree.path / path, encode(original))
    record.is_lending = False
