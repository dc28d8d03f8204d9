"""The placeholders that take some looking up. Each is worked out only if a prompt has it."""

import shutil
from collections.abc import Callable, Sequence

from gsd_git.checks.check import Check
from gsd_git.model import Phase, Project, Unit
from gsd_git.planning.files import Files
from gsd_git.planning.memory.earlier import Earlier
from gsd_git.planning.requirement_texts import requirement_texts
from gsd_git.planning.todos import Todos
from gsd_git.planning.verdicts.kinds import USUAL_BLOCK_ON
from gsd_git.project.context import Context
from gsd_git.run.changes import describe_changes
from gsd_git.wording import listing

_MOST_TODOS = 20
_TOOLS = (
    "node", "npm", "pnpm", "yarn", "bun", "deno", "python3", "pip", "uv", "poetry", "pytest",
    "cargo", "go", "java", "mvn", "gradle", "dotnet", "ruby", "php", "swift", "cc", "cmake", "make",
    "docker", "sqlite3", "psql",
)  # fmt: skip
# How many phases a milestone usually has, and how many plans a phase.
_SIZES = {"coarse": ("two to four", "one to three"), "fine": ("six to ten", "four to eight")}
_STANDARD = ("four to six", "two to five")
_MEMBERS = """\
## The workspace

This repository is the member `{own}` of a workspace. The others are {others}. Each can be read at
`../NAME`, with its own planning files. A plan changes only its own repository, but its frontmatter
can name another member's plan, which must exist there, as `NAME:ID`.

- `depends_on: ["{one}:{id}"]` has the plan wait for that one. This does not change its wave.
- `lands_with: ["{one}:{id}"]` has both land together or not at all. It is for changes that break
  each other's checks when apart, such as a field that is renamed in a server and in its client."""


def background(
    context: Context, project: Project, unit: Unit, files: Files, check: Check
) -> dict[str, Callable[[], str]]:
    """For a role that has no phase, they are about the whole milestone."""
    config, layout = context.config, context.layout
    phase = project.phase_with_id(unit.phase)
    phases = [phase] if phase else [each for each in project.phases if each.in_scope]
    earlier = Earlier(files, layout, config, project, phase)
    phase_count, plan_count = _SIZES.get(config.granularity, _STANDARD)
    return {
        "earlier_decisions": earlier.decisions,
        "earlier_work": earlier.work,
        "requirements_text": lambda: _requirements(context, files, phases, unit),
        "changes": lambda: describe_changes(context, (p for each in phases for p in each.plans)),
        "todos": lambda: _todos(context, files),
        "project_commands": lambda: _commands(check),
        "other_members": lambda: _other_members(context),
        "installed_tools": _installed_tools,
        "asvs_level": lambda: str(config.asvs_level),
        "blocking_severity": lambda: config.security_block_on or USUAL_BLOCK_ON,
        "granularity": lambda: config.granularity,
        "phase_count": lambda: phase_count,
        "plan_count": lambda: plan_count,
    }


def _requirements(context: Context, files: Files, phases: Sequence[Phase], unit: Unit) -> str:
    texts = requirement_texts(files, context.layout, context.config, phases, unit.plan)
    return "\n".join(texts) or "No requirement is listed for this work, so go by its goal."


def _todos(context: Context, files: Files) -> str:
    pending = Todos(files, context.planning).pending()[-_MOST_TODOS:]
    lines = "\n".join(f"- {note.title} (`{note.path}`)" for note in pending)
    lead = "These todos are open. Take one up only if it falls within the goal, and then say so."
    return f"{lead}\n\n{lines}" if lines else ""


def _commands(check: Check) -> str:
    setup = f"Each fresh copy of the project is set up with `{check.setup}`."
    gates = listing((f"`{command}`" for command in check.commands), 30)
    sentences = (
        setup if check.setup else "The project has no setup command yet.",
        f"Work lands only if it passes the project's check: {gates}."
        if gates
        else "It has no check yet. One is detected once it has a manifest and tests, such as a "
        "`package.json` with a `test` script, or a `pyproject.toml`. For Python, setup then "
        "installs pytest, which runs tests written with `unittest` too.",
    )
    return " ".join(sentences)


def _other_members(context: Context) -> str:
    members = context.workspace.members if context.workspace else ()
    others = [member.name for member in members if member.name != context.place]
    if not others:
        return ""
    return _MEMBERS.format(
        own=context.place,
        others=", ".join(f"`{name}`" for name in others),
        one=others[0],
        id="M001/S01/T01" if context.planning.layout == "gsd" else "03-01",
    )


def _installed_tools() -> str:
    found = ", ".join(name for name in _TOOLS if shutil.which(name)) or "none"
    missing = ", ".join(name for name in _TOOLS if not shutil.which(name)) or "none"
    return (
        f"Of the usual tools, these are on this machine's PATH: {found}. These are not: {missing}."
    )
