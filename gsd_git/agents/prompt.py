"""Filling in a role's prompt."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from gsd_git.model import TestRule, Unit
from gsd_git.patterns import regex
from gsd_git.planning.relocation import relocate
from gsd_git.wording import printable

_ROLES = Path(__file__).with_name("roles")
# The frame around a role's prompt, the parts that roles share, and each layout's file formats.
_PARTS = Path(__file__).with_name("prompts")
_PLACEHOLDER = regex(r"\{\{(\w+)\}\}")

_UNATTENDED = (
    "Nobody can answer while you run. If you cannot go on without a person (a credential, a change "
    "of architecture, a tool that is refused), commit what is sound and write a blocked summary. "
    "Put your question in its `reason`, which is what the person is shown."
)
_ATTENDED = "At a checkpoint task, or a change of architecture, stop and ask the person."
_TEST_RULES = {
    TestRule.FAIL_FIRST: (
        "The tests are also run with your test files and the old code, and one has to fail then. "
        "So put your test in a test file, and not in the file that you fix."
    ),
    TestRule.UNCHANGED: "It does not land if you add, change or delete any test file.",
}


@dataclass(frozen=True)
class Assignment:
    """Everything that a prompt says about one unit of work. Paths are within the repository."""

    unit: Unit
    # The plan's text, or for another role, the phase's.
    text: str
    layout: str
    checkout: Path
    worktree: Path
    target: str
    reading: Sequence[str]
    earlier_summaries: Sequence[str]
    # The commands of the project's gates, and what the landings of the phase's plans recorded.
    gates: Sequence[str]
    landings: str
    port: int
    # Makes a commit subject in the project's form from a type, a scope and a description.
    subject: Callable[[str, str, str], str]
    commit_summary: bool
    attended: bool
    # The project's memory and its own instructions.
    guidance: str = ""
    # Placeholders that are worked out only if the prompt has them.
    background: Mapping[str, Callable[[], str]] = field(default_factory=dict)
    # Applies the project's pre-dispatch hooks to the role's own text.
    hooked: Callable[[str], str] = str
    # The project's own prompt for this role.
    override: str | None = None
    # What a person has said at the plan's checkpoints.
    answers: Sequence[str] = ()
    # Why an earlier attempt was held, and the output or conflict that goes with it.
    held_because: str | None = None
    evidence: str = ""


def render_prompt(work: Assignment) -> str:
    reading = [f"- `{work.worktree / path}`" for path in work.reading]
    reading += [f"- `{work.worktree / path}` (earlier work)" for path in work.earlier_summaries]
    port = work.port if work.attended else "$GSD_PORT"
    environment = f"If you start a server, use port {port}: no other plan has it."
    if work.gates:
        environment += f" The project's check is {_commands(work.gates)}."
    values = {
        "plan_id": work.unit.id,
        "subject": work.subject("feat", work.unit.id, "what the task achieved"),
        "phase": work.unit.phase,
        "worktree": str(work.worktree),
        "target": work.target,
        "environment": environment,
        "reading": "\n".join(reading) or "Nothing but the code.",
        "when_stuck": _ATTENDED if work.attended else _UNATTENDED + _checkpoints(work),
        "guidance": work.guidance,
        "slice": work.unit.phase.rpartition("/")[2],
        "task": work.unit.id.rpartition("/")[2],
        "milestone_id": work.unit.phase.partition("/")[0],
        "summary": str(work.worktree / work.unit.output),
        "summary_handling": (
            f"Commit it last, as `{work.subject('docs', work.unit.id, 'complete plan')}`."
            if work.commit_summary
            else "Do not commit it: this project keeps it out of git."
        ),
        "earlier_attempt": _earlier_attempt(work),
        "plan_path": work.unit.plan.source if work.unit.plan else work.unit.key,
        "plan": relocate(work.text, work.checkout, work.worktree).strip(),
    }
    unit = work.unit
    template = _role_template(work)
    if not unit.plan:
        values |= _role_values(work)
    template = _with_formats(template, work.layout)
    if unit.step:
        asked = "" if "{{request}}" in template else "## The person's request\n\n{{request}}\n\n"
        template = f"{template.rstrip()}\n\n{asked}{_part('step')}"
    # A project's own prompt may have no place for these, and they must not be lost.
    for name in ("earlier_attempt", "guidance") if unit.plan else ("request",):
        if values[name] and f"{{{{{name}}}}}" not in template:
            template += f"\n\n{{{{{name}}}}}"
    wanted = work.background.keys() & set(_PLACEHOLDER.findall(template))
    values |= {name: work.background[name]() for name in wanted - values.keys()}
    if unit.plan:
        # The rules of the worktree stay, whatever a hook puts in the plan's place.
        return _fill(template, {**values, "plan": work.hooked(values["plan"])})
    body = work.hooked(_fill(template, values).strip())
    if words := unit.values.get("words"):
        body += f"\n\n## The person's request\n\nThey asked for this, so it is in scope:\n\n{words}"
    return _fill(_part("frame"), {**values, "body": body}).rstrip() + "\n"


def _role_template(work: Assignment) -> str:
    if own := work.override or work.unit.prompt:
        return own.removeprefix("\ufeff").replace("\r\n", "\n")
    return (_ROLES / f"{work.unit.role}.md").read_text(encoding="utf-8")


def _part(name: str) -> str:
    return (_PARTS / f"{name}.md").read_text(encoding="utf-8")


def _with_formats(template: str, layout: str) -> str:
    def text(match: re.Match[str]) -> str:
        is_shared = match[1] in ("method", "packages", "evidence")
        return _part(match[1] if is_shared else f"{layout}/{match[1]}").strip()

    return re.sub(r"\{\{format_(plan|roadmap|summary|method|packages|evidence)\}\}", text, template)


def _fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value is never read as a template. An empty paragraph goes."""
    kept = re.sub(
        r"(?<=\n\n)\{\{(\w+)\}\}\n\n", lambda m: "" if values.get(m[1]) == "" else m[0], template
    )
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), kept)


def _role_values(work: Assignment) -> dict[str, str]:
    unit = work.unit
    others = ", ".join(
        f"`{path}`" for path in (*unit.documents, *unit.writes) if path != unit.output
    )
    may_write = f"You may also write {others}." if others else "Write nothing else."
    if unit.output_is_folder:
        may_write = f"You may write only {others}."
    committing = "You need not commit."
    if "*" in unit.writes:
        may_write = "You may change the project's files, but no other planning file."
    if unit.changes_code:
        may_write += (
            " Do not delete, empty or skip an existing test, and name in your output each test, "
            "or file that configures a check, that you change."
        )
        committing = (
            "Commit your changes, staging files by name, with a subject such as "
            f"`{work.subject('fix', unit.role, 'what changed')}`. Use the type that fits: `feat` "
            "for something new, or `fix`, `test`, `refactor`, `docs` or `chore`."
        )
    afterwards = (
        f"An orchestrator lands your work when you exit, and drops every other change. {committing}"
    )
    check = ""
    if work.gates:
        check = f"Run the project's check with `git gsd check`, which runs {_commands(work.gates)}."
    experiments = "Files for an experiment go in a temporary folder, and not in the project."
    if unit.step and "*" not in unit.writes:
        may_write = may_write.replace("Write nothing else.", "No other file lands.")
        experiments = (
            "You may change other files here to try something out, but do not commit them."
        )
    return {
        "experiments": experiments,
        "judged": _how_judged(unit, check),
        "request": "",
        "milestone": "",
        "colleagues": "",
        "afterwards": afterwards,
        **unit.values,
        "role": unit.role,
        "about": f", for phase {work.unit.phase}" if work.unit.phase else "",
        "output": str(work.worktree / unit.output),
        "write": "Put your files in the folder" if unit.output_is_folder else "Write",
        "phase_brief": "\n".join(f"> {line}".rstrip() for line in work.text.splitlines()),
        "check": check,
        "landings": work.landings or "No landing has a check on record.",
        "may_write": may_write,
        "committing": committing,
        "manner": (
            "Once the file is written, tell the person to quit this session."
            if unit.interviews
            else "Nobody can answer while you run: decide, and note what you assumed."
        ),
    }


def _how_judged(unit: Unit, check: str) -> str:
    if not (step := unit.step):
        return ""
    number = step.outputs.index(unit.output.rpartition("/")[2]) + 1
    lines = [f"This is step {number} of {len(step.outputs)} of the workflow `{step.workflow}`."]
    if number > 1:
        lines.append("The earlier steps' outputs are listed under Read first.")
    if number < len(step.outputs):
        lines.append("Other agents do the later steps, from what you write.")
    if step.check:
        lines.append(f"It lands only if `{step.check}` passes, which `git gsd check` runs.")
    elif unit.writes:
        lines.append(check)
    if step.follows_own_check:
        lines.append("Any test that an earlier step left failing has to pass now.")
    if step.tests:
        lines.append(_TEST_RULES[step.tests])
    return " ".join(filter(None, lines))


def _commands(commands: Sequence[str]) -> str:
    return ", ".join(f"`{command}`" for command in commands)


def _checkpoints(work: Assignment) -> str:
    if not (work.unit.plan and work.unit.plan.needs_person):
        return ""
    said = "".join(
        f"\n   - {indent(printable(answer), ' ' * 5).lstrip()}" for answer in work.answers
    )
    return (
        "\n   At an unanswered checkpoint, commit, and write the summary with `status: paused`"
        "\n   and exactly what the person must look at or decide. "
        + (
            f"Their answers, one to each checkpoint in turn:{said}"
            if said
            else "There is no answer yet."
        )
    )


def _earlier_attempt(work: Assignment) -> str:
    if not work.held_because:
        return ""
    evidence = "".join(f"    {line}\n" for line in work.evidence.splitlines())
    if evidence:
        evidence += "\n"
    return (
        f"\n## This is a retry\n\nAn earlier attempt did not land: {work.held_because}\n\n"
        f"{evidence}Any work that it did is in your folder. Look at `git status` and `git log` "
        "first. Keep what is sound, do not redo finished tasks, fix the cause, and bring your "
        "output up to date.\n"
    )
