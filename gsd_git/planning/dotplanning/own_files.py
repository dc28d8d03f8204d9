"""Which of the files in a phase's folder is the phase's own of a kind."""

import re

from gsd_git.model import Phase
from gsd_git.planning.dotplanning import names
from gsd_git.planning.files import join
from gsd_git.planning.reviews import VERDICT_FILES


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
