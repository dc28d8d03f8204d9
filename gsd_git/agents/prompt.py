"""Filling in a role's prompt."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gsd_git.agents.roles import Role
from gsd_git.model import Plan

_PROMPTS = Path(__file__).with_name("prompts")
_CD = re.compile(r"""\bcd\s+(?:"([^"\n]{1,400})"|'([^'\n]{1,400})'|([^\s;&|<>`)"']{1,400}))""")
_SOMEONES_MACHINE = re.compile(r"/(Users|home|mnt|workspaces?|[a-z])/|[A-Za-z]:[\\/]")

_UNATTENDED = (
    "Nobody can answer questions. If you cannot go on without a person (a credential, a change "
    "of architecture, a tool that is refused), commit what is sound and write a blocked summary."
)
_ATTENDED = "At a checkpoint task, or a change of architecture, stop and ask the person."


@dataclass(frozen=True)
class Assignment:
    """Everything that a prompt says about one unit of work. Paths are within the repository."""

    plan: Plan
    plan_text: str
    checkout: Path
    worktree: Path
    target: str
    reading: Sequence[str]
    earlier_summaries: Sequence[str]
    test_command: str | None
    port: int
    # Makes a commit subject in the project's form from a type, a scope and a description.
    subject: Callable[[str, str, str], str]
    commit_summary: bool
    attended: bool
    # Why an earlier attempt was held, and the output or conflict that goes with it.
    held_because: str | None = None
    evidence: str = ""


def render_prompt(role: Role, work: Assignment) -> str:
    reading = [f"- `{work.worktree / path}`" for path in work.reading]
    reading += [f"- `{work.worktree / path}` (earlier work)" for path in work.earlier_summaries]
    environment = f"If you start a server, use port {work.port}: no other plan has it."
    if work.test_command:
        environment += f" The check is `{work.test_command}`. Run it before you finish."
    values = {
        "plan_id": work.plan.id,
        "subject": work.subject("feat", work.plan.id, "what the task achieved"),
        "phase": work.plan.phase,
        "worktree": str(work.worktree),
        "target": work.target,
        "environment": environment,
        "reading": "\n".join(reading) or "The files that the plan names.",
        "when_stuck": _ATTENDED if work.attended else _UNATTENDED,
        "summary": str(work.worktree / work.plan.summary_path),
        "summary_handling": (
            f"Commit it last, as `{work.subject('docs', work.plan.id, 'complete plan')}`."
            if work.commit_summary
            else "Do not commit it: this project keeps it out of git."
        ),
        "earlier_attempt": _earlier_attempt(work),
        "plan_path": work.plan.path,
        "plan": relocate(work.plan_text, work.checkout, work.worktree).strip(),
    }
    template = (_PROMPTS / f"{role.name}.md").read_text(encoding="utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda match: values[match[1]], template)


def _earlier_attempt(work: Assignment) -> str:
    if not work.held_because:
        return ""
    evidence = "".join(f"    {line}\n" for line in work.evidence.splitlines())
    return (
        f"\n## This is a retry\n\nAn earlier attempt did not land: {work.held_because}\n\n"
        + (evidence and evidence + "\n")
        + "Its work is in your folder. Look at `git status` and `git log` first. Keep what is "
        "sound, do not redo finished tasks, mend the cause, and bring the summary up to date.\n"
    )


def relocate(text: str, checkout: Path, worktree: Path) -> str:
    """Point absolute paths to the project, here or on its author's machine, at the worktree."""
    folders = {"".join(match).rstrip("/") for match in _CD.findall(text)}
    roots = {str(checkout), *filter(None, (_root(f, checkout, worktree) for f in folders))}
    either = "|".join(map(re.escape, sorted(roots, key=len, reverse=True)))
    return re.sub(rf"(?<![\w./-])(?:{either})(?![\w-]|\.\w)", lambda _: str(worktree), text)


def _root(folder: str, checkout: Path, worktree: Path) -> str | None:
    """The part of a `cd` target that stood for the top of the project, if any did."""
    if not _SOMEONES_MACHINE.match(folder) or Path(folder).is_relative_to(checkout):
        return None
    parts = folder.split("/")
    if checkout.name in parts[3:]:
        return "/".join(parts[: parts.index(checkout.name, 3) + 1])
    if Path(folder).exists():
        return None
    inner = (n for n in range(4, len(parts)) if worktree.joinpath(*parts[n:]).is_dir())
    return "/".join(parts[: next(inner, len(parts))])
