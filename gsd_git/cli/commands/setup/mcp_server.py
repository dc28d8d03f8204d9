"""The tools of `mcp serve`. Each runs the command itself, so the same rules and locks apply."""

import json
import subprocess
import sys
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from pydantic import Field

server = MCPServer(
    "git-gsd",
    instructions="Runs a GSD project's plans in guarded git worktrees. Start with `status`. To "
    "build a wave: `prepare_wave`, do each plan in its worktree as its prompt says, then `land`. "
    "Never edit STATE.md or the roadmap yourself.",
    log_level="WARNING",
)
_READS = ToolAnnotations(read_only_hint=True)
_ADDS = ToolAnnotations(destructive_hint=False)
Workstream = Annotated[str | None, Field(description="Only for a project with several.")]
PlanId = Annotated[str, Field(description="Such as 03-02, or M001/S02/T01.")]
Answer = dict[str, Any]


def _run(command: list[str], workstream: str | None, *names: str | None) -> str:
    options = [f"--ws={workstream}"] if workstream else []
    arguments = [name for name in names if name]
    argv = [sys.executable, "-P", "-m", "gsd_git", *command, *options, "--", *arguments]
    done = subprocess.run(
        argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    # Held work exits with 1, and is an answer like any other.
    if not done.stdout.strip():
        raise ToolError(done.stderr.strip())
    return done.stdout


def _ask(command: list[str], workstream: str | None, *names: str | None) -> Answer:
    return dict(json.loads(_run([*command, "--json"], workstream, *names)))


@server.tool(annotations=_READS)
def status(workstream: Workstream = None) -> Answer:
    """Every phase and plan with its status, what is open or held and why, and what to run next."""
    return _ask(["status"], workstream)


@server.tool(annotations=_READS)
def next_unit(workstream: Workstream = None) -> Answer:
    """Which unit of work is next, and why. It starts nothing."""
    return _ask(["next", "--dry-run"], workstream)


@server.tool(annotations=_READS)
def schedule(phase: str | None = None, workstream: Workstream = None) -> Answer:
    """A phase's unfinished plans in waves, why any waits, and the check that they must pass."""
    return _ask(["wave", "--dry-run", "--manual"], workstream, phase)


@server.tool(annotations=_READS)
def read_plan(plan: PlanId, workstream: Workstream = None) -> str:
    """One plan, with the instructions and project memory that its executor gets."""
    return _run(["prompt"], workstream, "executor", plan)


@server.tool(annotations=_ADDS)
def prepare_wave(phase: str | None = None, workstream: Workstream = None) -> Answer:
    """Make a worktree and a prompt file for each plan of the next wave. Finish with `land`."""
    return _ask(["wave", "--manual"], workstream, phase)


@server.tool(annotations=_ADDS)
def prepare_retry(plan: PlanId, message: str = "", workstream: Workstream = None) -> Answer:
    """Bring a held or waiting plan's worktree up to date, with a prompt that says what went wrong.

    `message` is what the person wants changed.
    """
    said = [f"--message={message}"] if message else []
    return _ask(["retry", "--manual", *said], workstream, plan)


@server.tool(annotations=_READS)
def diff(plan: PlanId, workstream: Workstream = None) -> Answer:
    """The change that a plan would land, with its evidence. Only the person approves a review."""
    return _ask(["diff"], workstream, plan)


@server.tool(annotations=_ADDS)
def land(plans: list[PlanId] | None = None, workstream: Workstream = None) -> Answer:
    """Merge prepared plans, run the project's check, and land those that pass. Others are held.

    Work that waits for review lands only if it is named, which takes the person's word.
    """
    names = [name for name in plans or () if name]
    return _ask(["land"] if names else ["land", "--skip-waiting"], workstream, *names)


@server.tool(annotations=_ADDS)
def capture(text: Annotated[str, Field(min_length=1)], workstream: Workstream = None) -> Answer:
    """Jot down a thought that is not part of the work in hand."""
    return _ask(["capture"], workstream, text)


@server.tool(annotations=_ADDS)
def decide(
    text: Annotated[str, Field(min_length=1)],
    why: str = "",
    supersedes: str = "",
    workstream: Workstream = None,
) -> Answer:
    """Record a decision that the person has made. `supersedes` is an id such as D003."""
    return _ask(["decide", f"--why={why}", f"--supersedes={supersedes}"], workstream, text)


@server.tool(annotations=_ADDS)
def add_knowledge(
    text: Annotated[str, Field(min_length=1)],
    kind: Literal["rule", "pattern", "lesson"] = "lesson",
    why: str = "",
    workstream: Workstream = None,
) -> Answer:
    """Record something that later agents should know."""
    return _ask(["knowledge", f"--kind={kind}", f"--why={why}"], workstream, text)


@server.tool(annotations=_READS)
def recall(
    what: Literal["decisions", "knowledge", "captures"], workstream: Workstream = None
) -> Answer:
    """List what has been recorded."""
    commands = {"decisions": "decide", "knowledge": "knowledge", "captures": "capture"}
    return _ask([commands[what]], workstream)
