"""The role that says why work has gone wrong. Its answer is printed, and never lands."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gsd_git.agents.role import BUILDER, Role, Scope
from gsd_git.model import Unit
from gsd_git.patterns import regex
from gsd_git.planning.files import join
from gsd_git.wording import one_line, printable

FORENSICS = Role("forensics", "FORENSICS.md", (), tiers=BUILDER, scope=Scope.READ_ONLY)

_AFTERWARDS = "When you exit, your output is shown to the person, and nothing lands. Do not commit."
_LONGEST_CAUSE, _LONGEST_COMMAND = 4000, 2000
# `## Cause` and `**Next command:**`, but not a sentence that begins with such a word.
_LABEL = regex(
    r"(?im)^[#*_ \t]*+(?:(?:root )?(cause)|(next)(?: command| step)?)[*_ \t]*+(?::[*_]*+|$)"
)
_CODE = regex(r"(?s)```[^\n`]*\n(.*?)(?:```|\Z)|`([^`\n]+)`")
# A paragraph that is all one command. It may be wrapped, and have backticks of its own.
_WHOLE = regex(r"(?s)(`+) ?(git[ -]gsd .*[^`]) ?\1\.?")
_QUOTED = regex(r"""(?:"[^"]*"|'[^']*')""")
_NOTHING = regex(r"(?i)\W*(?:none|nothing|no command|n/a)\b")


class Diagnosis(NamedTuple):
    cause: str
    # As the agent wrote it, on one line. It is never run.
    command: str | None


def forensics_unit(
    project_dir: str, root: str, facts: Iterable[str], files: str, plans: Iterable[str] = ()
) -> Unit:
    """`files` says whose files are in its folder. Each line of `facts` is marked as a quotation."""
    output = join(project_dir, FORENSICS.output)
    quoted = "\n".join(f"> {line}".rstrip() for each in facts for line in each.splitlines() or [""])
    return Unit(
        id=FORENSICS.name,
        phase="",
        key=f"{root}#{FORENSICS.name}",
        role=FORENSICS.name,
        output=output,
        documents=(output,),
        reading=tuple(plans),
        values={"request": quoted, "files": files, "milestone_id": "", "afterwards": _AFTERWARDS},
    )


def read_diagnosis(text: str) -> Diagnosis:
    """Text that lacks the form is all taken for the cause."""
    text = printable(text.removeprefix("\ufeff"))
    labels = list(_LABEL.finditer(text))
    cause = next((each for each in labels if each[1]), None)
    start = cause.end() if cause else 0
    # The last, since the cause may quote a log that has such a line.
    command = next((each for each in reversed(labels) if each[2] and each.end() > start), None)
    said = text[start : command.start() if command else None].strip()
    if len(said) > _LONGEST_CAUSE:
        said = said[:_LONGEST_CAUSE].rstrip() + "…"
    return Diagnosis(said, _command_in(text[command.end() :]) if command else None)


def _command_in(text: str) -> str | None:
    first = text.strip().partition("\n")[0]
    if _NOTHING.match(first):
        return None
    whole = _WHOLE.fullmatch(text.strip().partition("\n\n")[0])
    if whole and "`" not in _QUOTED.sub("", whole[2]):
        return one_line(whole[2], _LONGEST_COMMAND)
    is_bare = re.match(r"(\$ )?git[ -]gsd ", first)
    code = None if is_bare else _CODE.search(text)
    lines = ((code[1] or code[2] or "") if code else first).replace("\\\n", " ").splitlines()
    commands = [line.strip().removeprefix("$ ") for line in lines if line.strip()[:1] not in "#"]
    command = one_line("; ".join(commands), _LONGEST_COMMAND)
    return command if re.search(r"\w", command) and not _NOTHING.match(command) else None
