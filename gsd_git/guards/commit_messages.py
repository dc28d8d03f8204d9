"""The project, plan and ticket that a commit carries."""

import os
import re
import subprocess
from collections.abc import Container, Iterable, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

from gsd_git.config import Config
from gsd_git.guards.scripts import SCRIPTS, assignments
from gsd_git.patterns import regex
from gsd_git.wording import one_line

PROJECT, PLAN, TICKET = "GSD-Project", "GSD-Plan", "Ticket"
# On a landing's commits, since ids repeat between milestones and workstreams.
PLAN_FILE = "GSD-Plan-File"
# The commit that a landing was made on, which its merges share; and the merge that a commit undoes.
LANDING, UNDOES = "GSD-Landing", "GSD-Undoes"
# On the commits of a role other than the executor, and those that land them: its record's key.
WORK = "GSD-Work"
# On the commits that one landing or undo makes in several repositories: an id that they share.
CHANGE = "GSD-Change"
# On a commit that reverts one repository's share of such a change: the last commit of that share.
TAKES_BACK = "GSD-Takes-Back"
CHECK, NOTE = "GSD-Check", "GSD-Check-Note"
# On the state commit, which a rebase keeps: how many commits each unit had, and then its checks.
LANDED, LANDED_CHECK, LANDED_NOTE = "GSD-Landed", "GSD-Landed-Check", "GSD-Landed-Note"
ORDER = (PROJECT, PLAN, TICKET, PLAN_FILE, LANDING, UNDOES, WORK, CHANGE)
_PLACEHOLDER = regex(r"(\(\{scope\}\)|: \{description\}|\{\w+\})")
_PARTS = {
    "{type}": "[A-Za-z]+",
    "({scope})": r"(\([^()]*\))?",
    "{scope}": "[^()]*",
    ": {description}": "!?: .+",
    "{description}": ".+",
    "{subject}": ".+",
}


@dataclass(frozen=True)
class Trailers:
    project: str | None = None
    plan: str | None = None
    ticket: str | None = None
    plan_file: str | None = None
    landing: str | None = None
    undoes: str | None = None
    work: str | None = None
    change: str | None = None

    @property
    def lines(self) -> list[str]:
        pairs = zip(ORDER, astuple(self), strict=True)
        return [f"{key}: {one_line(value, 4096)}" for key, value in pairs if value]


def subject_form(config: Config, trailers: Trailers) -> str:
    """`commit_template` with these trailers' values in. An unknown one goes, with its brackets."""
    form = config.commit_template or ""
    values = {"project": trailers.project, "plan": trailers.plan, "ticket": trailers.ticket}
    for name, value in values.items():
        if not value:
            placeholder = rf"\{{{name}\}}"
            with_brackets = (
                rf"\({placeholder}\)| ?\[{placeholder}\]|^{placeholder}:| ?{placeholder}"
            )
            form = re.sub(with_brackets, "", form)
    # Braces in a value would be read as another placeholder.
    known = {name: re.sub("[{}]", "", value) for name, value in values.items() if value}
    return re.sub(r"\{(\w+)\}", lambda match: known.get(match[1], match[0]), form).strip()


def subject(config: Config, trailers: Trailers, kind: str, scope: str, description: str) -> str:
    usual = f"{kind}({scope}): {description}"
    parts = {"subject": usual, "type": kind, "scope": scope, "description": description}
    form = subject_form(config, trailers) or "{subject}"
    return one_line(re.sub(r"\{(\w+)\}", lambda match: parts[match[1]], form), 4096)


def message(
    config: Config,
    kind: str,
    scope: str,
    what: str,
    all_trailers: Iterable[Trailers],
    body: str = "",
    more_trailers: Iterable[str] = (),
) -> str:
    """For a commit of our own."""
    all_trailers = list(all_trailers)
    lines = dict.fromkeys(line for trailers in all_trailers for line in trailers.lines)
    ordered = sorted(lines, key=lambda line: ORDER.index(_key(line)))
    # A commit for several plans has room in its subject for one ticket.
    lead = next((trailers for trailers in all_trailers if trailers.ticket), all_trailers[0])
    parts = (subject(config, lead, kind, scope, what), body, "\n".join([*ordered, *more_trailers]))
    return "\n\n".join(part for part in parts if part) + "\n"


def _key(trailer: str) -> str:
    return trailer.partition(":")[0]


def script_settings(
    config: Config, trailers: Trailers, except_keys: Container[str] = ()
) -> dict[str, str]:
    """What hooks/thread.sh needs to know."""
    form = subject_form(config, trailers)
    pieces = (
        _PARTS.get(piece) or re.sub(r"[\[\\.^$*+?(){|]", r"\\\g<0>", piece)
        for piece in _PLACEHOLDER.split(form)
    )
    lines = [line for line in trailers.lines if _key(line) not in except_keys]
    return {
        "gsd_trailers": "\n".join(lines),
        "gsd_template": form,
        "gsd_conforms": f"^{''.join(pieces)}$",
    }


def missing_from(message: str, trailers: Trailers) -> list[str]:
    """The lines whose keys its last paragraph lacks."""
    last = message.strip().partition("\n\n")[2].rpartition("\n\n")[2]
    present = set(map(_key, last.split("\n")))
    return [line for line in trailers.lines if _key(line) not in present]


def with_trailers(message: str, trailers: Trailers) -> str:
    """A finished commit's message, with those that it lacks where the hook would put them."""
    from tempfile import TemporaryDirectory

    lines = "\n".join(missing_from(message, trailers))
    with TemporaryDirectory(prefix="gsd-message-") as folder:
        file = Path(folder, "message")
        file.write_bytes(os.fsencode(message))
        settings = {"gsd_trailers": lines, "gsd_template": "", "GIT_EDITOR": ":"}
        add_to_message(settings, file, "message")
        text = os.fsdecode(file.read_bytes())
    return text.rstrip("\n") + "\n" if text and text != message else message


def add_to_message(settings: Mapping[str, str], file: Path, source: str) -> None:
    """In a hook, it runs in the environment that git gave that."""
    script = assignments(settings) + '. "$1" && gsd_thread "$2" "$3"'
    subprocess.run(["sh", "-c", script, "sh", SCRIPTS / "thread.sh", file, source], check=True)
