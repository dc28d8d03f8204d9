"""Which of the files in a folder is a phase's, or a milestone's, own of a kind."""

import re
from collections.abc import Iterator

from gsd_git.model import Phase
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.milestone_queue import current_milestone
from gsd_git.planning.dotplanning.titles import version_key
from gsd_git.planning.files import Files, join
from gsd_git.planning.reviews import VERDICT_FILES
from gsd_git.planning.verdicts.report import Report

# A suffix such as -beta may follow the version, and upstream may write both twice.
_AUDIT = r"(?i)(?:(v?\d[^-]*)-(?:.*-)?)?MILESTONE-AUDIT\.md"


def own_file(phase: Phase, present: list[str], kind: str) -> str | None:
    """`01-VERIFICATION.md` or `VERIFICATION.md`, and never a plan's or a topic's verdict."""
    ending = f"-{kind}.md".lower()
    stems = {name: name[: -len(ending)] for name in present if f"-{name}".lower().endswith(ending)}
    folder = phase.folder or ""
    for wanted in (phase.id, folder.rpartition("/")[2], "") if stems else ():
        for name, stem in stems.items():
            if names.key(wanted) in (names.key(stem), names.key(names.without_code(stem))):
                return join(folder, name)
    # Other documents may have kept the number that the phase had before.
    numbered = [name for name, stem in stems.items() if re.search(r"\d[A-Za-z]?$", stem)]
    return join(folder, numbered[0]) if numbered and kind not in VERDICT_FILES else None


def audits_of_milestone(files: Files, root: str) -> Iterator[str]:
    """Those that are about the active one."""
    for name in sorted(files.names(root)):
        if audit := re.fullmatch(_AUDIT, name):
            path = join(root, name)
            version = audit[1] or Report.at(files, path).value("milestone")
            if version_key(version) == version_key(current_milestone(files, root)[0]):
                yield path
