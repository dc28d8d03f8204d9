"""What to use in place of each command of GSD 1 and GSD 2 that has no namesake here."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

# The command that does the same job.
RENAMED = {
    "add-phase": "phase add",
    "add-todo": "todo add",
    "analyze-codebase": "map-codebase",
    "autonomous": "auto",
    "check-todos": "todo list",
    "code-review-fix": "code-review --fix",
    "codebase": "map-codebase",
    "discuss": "discuss-phase",
    "discuss-milestone": "new-milestone",
    "edit-phase": "phase edit",
    "execute-plan": "dispatch PLAN",
    "export": "report",
    "extensions": "plugins",
    "health": "doctor",
    "insert-phase": "phase insert",
    "list-phase-assumptions": "discuss-phase --assumptions",
    "note": "capture",
    "pause-work": "pause",
    "pr-branch": "ship --code-only",
    "prefs": "config",
    "remove-phase": "phase remove",
    "reset-slice": "undo --phase SLICE",
    "resume-task": "resume",
    "resume-work": "resume",
    "scan": "map-codebase",
    "session-report": "history",
    "settings": "config",
    "settings-advanced": "config",
    "undo-task": "undo TASK",
    "visualize": "graph",
    "widget": "status --watch",
    # The command is here, but not this way of using it.
    "doctor fix": "doctor --fix",
    "mcp status": "mcp check",
    "workspace --list": "list-workspaces",
    "workspace --new": "new-workspace",
    "workspace --remove": "remove-workspace",
    "workstreams progress": "workstreams list",
    "workstreams resume": "workstreams switch",
    "workstreams status": "status --ws NAME",
}
_AGENTS_OWN = "Your agent program keeps its own login and keys, so set them up there."
# What comes nearest, for each group of commands that have no counterpart.
_INSTEAD = {
    ("add-backlog", "backlog", "review-backlog"): (
        "`git gsd phase add` adds a phase, and `git gsd phase move PHASE --to backlog` moves it to "
        "the backlog. `--to active` brings it back."
    ),
    ("add-tests",): "`git gsd validate-phase` has a test written for each requirement of a phase.",
    ("ai-integration-phase", "spec-phase"): (
        "`git gsd discuss-phase` records what a phase must do before it is planned."
    ),
    ("analyze-dependencies",): (
        "`git gsd graph` draws the dependencies, and `git gsd phase edit --depends-on` sets them."
    ),
    ("audit-fix",): "`git gsd code-review --fix` finds problems in a phase and has them fixed.",
    ("audit-uat", "consider-issues"): "`git gsd status --open` lists everything that is open.",
    ("changelog", "whats-new"): "The changes in each release are in git gsd's CHANGELOG.md.",
    ("cmux",): "`git gsd status --watch` follows a run from any terminal.",
    ("create-roadmap", "define-requirements", "research-project"): (
        "`git gsd new-project` does the research, and writes the requirements and the roadmap."
    ),
    ("do",): "`git gsd quick TEXT` does a small job, and `git gsd status` says what to run next.",
    ("docs-update",): "Ask for it as a small job: `git gsd quick 'Update the documentation'`.",
    ("eval-review",): "`git gsd code-review` and `git gsd validate-phase` audit a phase.",
    ("explore",): "`git gsd research-phase TEXT` has an agent look into a topic.",
    ("extract-learnings", "extract_learnings", "sketch-wrap-up", "spike-wrap-up"): (
        "`git gsd knowledge` lists and records lessons, and `git gsd decide` records decisions."
    ),
    ("fast",): (
        "For a small job, use `git gsd quick TEXT`. GSD 2's service tier is set in your agent "
        "program."
    ),
    ("from-gsd2",): "git gsd works on .gsd/ as it is, so just run `git gsd status`.",
    ("graphify", "intel", "query-intel"): "`git gsd map-codebase` has the existing code described.",
    ("import", "ingest-docs"): (
        "To start from a document, use `git gsd new-project --brief FILE`, or for one phase, "
        "`git gsd discuss-phase --brief FILE`."
    ),
    ("inbox",): "Note an issue with `git gsd capture`, then sort the notes with `git gsd triage`.",
    ("inspect",): "`git gsd doctor` compares gsd.db with the planning files.",
    ("join-discord",): "`git gsd help COMMAND` explains any command.",
    ("keys",): _AGENTS_OWN,
    ("language",): "Use `git gsd config set response_language NAME`.",
    ("manager",): "`git gsd` by itself offers a menu, and `git gsd status` shows every phase.",
    ("mcp init",): "`git gsd mcp serve` is the server to add to your agent's settings.",
    ("mempalace-capture", "mempalace-recall", "thread"): (
        "`git gsd capture`, `git gsd decide` and `git gsd knowledge` keep notes between sessions."
    ),
    ("milestone-summary", "stats"): (
        "`git gsd status` shows progress, and `git gsd report` writes the project up as a page."
    ),
    ("mode",): (
        "There is no solo or team mode, and nothing is pushed unless you ask. "
        "`git gsd config` changes the settings."
    ),
    ("model", "rate"): "`git gsd set-profile` chooses the models that the roles get.",
    ("mvp-phase", "ultraplan-phase"): (
        "`git gsd plan-phase PHASE TEXT` plans a phase in the way that TEXT asks for."
    ),
    tuple(f"ns-{x}" for x in ("context", "ideate", "manage", "project", "review", "workflow")): (
        "`git gsd help` lists the commands in groups."
    ),
    ("onboard",): "In existing code, run `git gsd map-codebase` and then `git gsd new-project`.",
    ("onboarding", "setup"): f"`git gsd init` sets a project up. {_AGENTS_OWN}",
    ("parallel",): "`git gsd auto` runs independent phases and milestones side by side.",
    ("plan-fix", "plan-milestone-gaps"): (
        "`git gsd next` plans fixes for the gaps that a verification or an audit has found."
    ),
    ("plan-review-convergence", "review"): (
        "`git gsd plan-phase` has plans reviewed, and `git gsd code-review` has code reviewed."
    ),
    ("plant-seed",): "Keep an idea for later with `git gsd capture` or `git gsd todo add`.",
    ("profile-user",): "Record how you like things done with `git gsd knowledge TEXT`.",
    ("quick-batch",): "Run `git gsd quick TEXT` once for each job.",
    ("reapply-patches", "surface", "sync-skills"): (
        "`git gsd skills install` updates the skills for every agent, and keeps your edits."
    ),
    ("remote",): (
        "`git gsd notifications` lists what waits for you, and `git gsd answer` answers it. "
        "The notify plugin does the same through Slack or Discord."
    ),
    ("settings-integrations",): f"`git gsd mcp check` checks your MCP servers. {_AGENTS_OWN}",
    ("sketch",): "`git gsd ui-phase` has the design of a phase's screens written down.",
    ("skill-health",): "`git gsd skills list` shows the installed skills, and any that are broken.",
    ("spike",): "`git gsd start spike TEXT` tries an idea out, and lands no code.",
    ("update",): "Upgrade git gsd the way you installed it, such as with `pipx upgrade gsd-git`.",
    ("workflow",): "`git gsd start NAME TEXT` runs a workflow, and `git gsd templates` lists them.",
    ("worktree",): (
        "`git gsd path PLAN` prints a plan's worktree, `git gsd land` lands its work, and "
        "`git gsd cleanup` removes old worktrees."
    ),
}
INSTEAD = {name: advice for names, advice in _INSTEAD.items() for name in names}


class Advice(NamedTuple):
    sentence: str
    # Ours, if one does the same job.
    command: str | None = None


def without_prefix(words: Sequence[str]) -> list[str]:
    """`/gsd:x`, `gsd-x`, `$gsd-x` and `/gsd x` are all `x`."""
    return re.sub(r"(?i)^[/$]?gsd(?:[:\s-]|$)", "", " ".join(words).strip()).split()


def advice_on(names: Sequence[str], commands: Container[str]) -> Advice | None:
    """None also if there is a command with that name, such as a plugin's."""
    name = " ".join(names[:2] if names and names[0] in commands else names[:1])
    if name in commands:
        return None
    if command := RENAMED.get(name):
        return Advice(f"GSD's `{name}` is called `git gsd {command}` here.", command)
    if name in INSTEAD:
        return Advice(f"GSD's `{name}` is not a command here. {INSTEAD[name]}")
    return None
