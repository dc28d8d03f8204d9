"""What we remember about work that has started and not landed, in files under the git dir."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.liveness import is_running
from gsd_git.model import Project, Unit
from gsd_git.planning.layout import PlanningRoot
from gsd_git.storage import REFS, read_json, write_json

PLAN_BRANCHES = "gsd-plan/"


class State(StrEnum):
    RUNNING = "running"
    PREPARED = "prepared"
    HELD = "held"
    # Or given up. Such a record lasts only while its worktree is kept.
    LANDED = "landed"


class Remedy(StrEnum):
    """What gets a held plan moving again."""

    RETRY = "retry"
    RESUME = "resume"
    ANSWER = "answer"
    FRESH = "fresh"
    LAND = "land"
    ACCEPT = "accept"
    NO_CHECK = "no-check"


class Hold(Exception):
    """This plan cannot land as it is. `evidence` is output for the person and the next agent."""

    def __init__(self, reason: str, remedy: Remedy = Remedy.RETRY, evidence: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.remedy = remedy
        self.evidence = evidence


@dataclass(eq=False, repr=False)
class WorkRecord:
    key: str
    role: str
    unit_id: str
    unit_key: str
    checkout: str
    target: str
    planning: PlanningRoot
    # The target's tip when the work started, or when it was last brought up to date.
    base: str
    state: State = State.RUNNING
    phase: str = ""
    # Kept whole, for a role other than the executor, since no plan file can give it again.
    role_unit: Unit | None = None
    # What a person has said at its checkpoints, and whether one did the work.
    answers: list[str] = field(default_factory=list)
    by_hand: bool = False
    # The agent that last worked on it: a name, or else a command.
    agent: str | None = None
    agent_command: str | None = None
    in_checkout: bool = False
    worktree: str | None = None
    slot: int = 0
    port: int = 0
    attempt: int = 0
    # The orchestrator's pid and start time.
    owner: tuple[int, float] = (0, 0.0)
    # Paths that never enter git: copies of ignored files, or the user's own untracked ones.
    never_commit: list[str] = field(default_factory=list)
    # Ignored files that changed after this file time are the agent's, not setup's.
    ready_ns: int = 0
    # The file time at which this attempt's agent began, and whether it got to its end.
    started_ns: int = 0
    finished: bool = False
    # Tool calls that the agent was not allowed to make.
    refused: list[str] = field(default_factory=list)
    # MCP calls and servers that failed, and never worked afterwards.
    tool_errors: list[str] = field(default_factory=list)
    # Settings files put in its working tree for the agent's program, each with what was there.
    replaced_settings: dict[str, str | None] = field(default_factory=dict)
    has_agent_settings: bool = False
    # Teardown is still to run.
    is_set_up: bool = False
    # It has landed, and its worktree stays on purpose.
    kept: bool = False
    # These are only in the snapshot.
    uncommitted: list[str] = field(default_factory=list)
    # Nested repositories and unreadable files, for which the worktree itself has to stay.
    unsaved: list[str] = field(default_factory=list)
    # Files that the plan lists and the agent wrote, but that git ignores.
    ignored_work: list[str] = field(default_factory=list)
    # Planning files that stay out of git: those that it lists and was given, and those it removed.
    given: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    # Paths in stashes that vanished while it was being worked on.
    stashed_paths: list[str] = field(default_factory=list)
    reason: str | None = None
    remedy: Remedy = Remedy.RETRY
    evidence: str = ""
    notes: list[str] = field(default_factory=list)
    # Written just before the target moves to this commit, so that a crash can be told apart.
    landing: str | None = None

    @property
    def branch(self) -> str:
        return PLAN_BRANCHES + self.key

    @property
    def ref(self) -> str:
        return f"{REFS}work/{self.key}"

    def unit_in(self, project: Project) -> Unit | None:
        """None if its plan is gone."""
        if self.role_unit:
            return self.role_unit
        plan = project.plan_at(self.unit_key)
        return Unit.of(plan) if plan else None

    @property
    def was_cut_short(self) -> bool:
        return self.is_abandoned or (self.state, self.remedy) == (State.HELD, Remedy.RESUME)

    @property
    def is_abandoned(self) -> bool:
        return self.state is State.RUNNING and not is_running(self.owner)

    @property
    def ways_on(self) -> list[tuple[str, str]]:
        """Arguments for `git gsd`, each with when to use it. The plan's id goes after the first."""
        if self.state is State.PREPARED:
            return [("land", "when the work and its summary are done")]
        if self.state is State.RUNNING:
            return [("resume", "to go on where the run left off")]
        giving_up = [("cleanup --abandon", "to give it up")] if self.role_unit else []
        retry = ("retry", "to have the agent go on")
        by_hand = ("land", "after you fix it by hand")
        if not self.worktree and not self.in_checkout:
            by_hand = ("retry --manual", "for a worktree in which to fix it by hand")
        return {
            Remedy.RETRY: [retry, by_hand, *giving_up],
            Remedy.RESUME: [("resume", "to go on where the run left off")],
            Remedy.ANSWER: [("dispatch --answer TEXT", "to have the agent go on with your answer")],
            Remedy.FRESH: [("retry --fresh", "to start again")],
            Remedy.LAND: [("land", "once that is sorted out")],
            Remedy.ACCEPT: [("land --accept", "if that is intended"), retry],
            Remedy.NO_CHECK: [
                ("land", "once the target passes"),
                ("land --no-check", "regardless"),
            ],
        }[self.remedy]

    def folder(self, checkout: Repo) -> str | None:
        """The one in which it is being worked on."""
        in_checkout = self.in_checkout and checkout.branch() == self.branch
        return self.checkout if in_checkout else self.worktree

    def add_answer(self, text: str) -> None:
        self.answers.append(text)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def slug(name: str) -> str:
    """A name that is safe in a ref and in a path."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40] or "plan"


def read_record(path: Path) -> WorkRecord | None:
    values = read_json(path)
    try:
        return None if values is None else _decode(values)
    except (KeyError, TypeError, ValueError) as error:
        raise GsdError(f"{path} is damaged", f"Move it away. Work stays in {REFS}.") from error


def write_record(path: Path, record: WorkRecord) -> None:
    write_json(path, _encode(record))


def _encode(record: WorkRecord) -> dict[str, Any]:
    """The keys are format 1's, and stay whatever the attributes are called."""
    return {
        "key": record.key,
        "role": record.role,
        "plan_id": record.unit_id,
        "plan_path": record.unit_key,
        "checkout": record.checkout,
        "target": record.target,
        "base": record.base,
        "phase": record.phase,
        "answers": record.answers,
        "by_hand": record.by_hand,
        "agent": record.agent,
        "agent_command": record.agent_command,
        "in_checkout": record.in_checkout,
        "worktree": record.worktree,
        "slot": record.slot,
        "port": record.port,
        "attempt": record.attempt,
        "owner": record.owner,
        "private": record.never_commit,
        "ready_ns": record.ready_ns,
        "started_ns": record.started_ns,
        "finished": record.finished,
        "refused": record.refused,
        "tool_errors": record.tool_errors,
        "lent": record.replaced_settings,
        "is_lending": record.has_agent_settings,
        "is_set_up": record.is_set_up,
        "kept": record.kept,
        "uncommitted": record.uncommitted,
        "unsaved": record.unsaved,
        "ignored_work": record.ignored_work,
        "given": record.given,
        "removed": record.removed,
        "stashed_paths": record.stashed_paths,
        "reason": record.reason,
        "evidence": record.evidence,
        "notes": record.notes,
        "landing": record.landing,
        "state": record.state,
        "remedy": record.remedy,
        "place": _encode_root(record.planning),
        "role_work": record.role_unit and _encode_unit(record.role_unit),
    }


def _decode(values: dict[str, Any]) -> WorkRecord:
    return WorkRecord(
        key=values["key"],
        role=values["role"],
        unit_id=values["plan_id"],
        unit_key=values["plan_path"],
        checkout=values["checkout"],
        target=values["target"],
        base=values["base"],
        phase=values["phase"],
        answers=values["answers"],
        by_hand=values["by_hand"],
        agent=values["agent"],
        agent_command=values["agent_command"],
        in_checkout=values["in_checkout"],
        worktree=values["worktree"],
        slot=values["slot"],
        port=values["port"],
        attempt=values["attempt"],
        owner=values["owner"],
        never_commit=values["private"],
        ready_ns=values["ready_ns"],
        started_ns=values["started_ns"],
        finished=values["finished"],
        refused=values["refused"],
        tool_errors=values["tool_errors"],
        replaced_settings=values["lent"],
        has_agent_settings=values["is_lending"],
        is_set_up=values["is_set_up"],
        kept=values["kept"],
        uncommitted=values["uncommitted"],
        unsaved=values["unsaved"],
        ignored_work=values["ignored_work"],
        given=values["given"],
        removed=values["removed"],
        stashed_paths=values["stashed_paths"],
        reason=values["reason"],
        evidence=values["evidence"],
        notes=values["notes"],
        landing=values["landing"],
        state=State(values["state"]),
        remedy=Remedy(values["remedy"]),
        planning=_decode_root(values["place"]),
        role_unit=values["role_work"] and _decode_unit(values),
    )


def _encode_root(planning: PlanningRoot) -> dict[str, Any]:
    return {
        "layout": planning.layout,
        "project_dir": planning.project_dir,
        "home": planning.home,
        "root": planning.root,
        "workstream": planning.workstream,
        "archived": planning.archived,
    }


def _decode_root(values: dict[str, Any]) -> PlanningRoot:
    return PlanningRoot(
        layout=values["layout"],
        project_dir=values["project_dir"],
        home=values["home"],
        root=values["root"],
        workstream=values["workstream"],
        archived=values["archived"],
    )


def _encode_unit(work: Unit) -> dict[str, Any]:
    return {
        "role": work.role,
        "output": work.output,
        "documents": work.documents,
        "writes": work.writes,
        "protected": work.protected,
        "reading": work.reading,
        "tools": work.tools,
        "values": work.values,
        "interviews": work.interviews,
        "prompt": work.prompt,
    }


def _decode_unit(record: dict[str, Any]) -> Unit:
    values = record["role_work"]
    return Unit(
        id=record["plan_id"],
        phase=record["phase"],
        key=record["plan_path"],
        role=values["role"],
        output=values["output"],
        documents=values["documents"],
        writes=values["writes"],
        protected=values["protected"],
        reading=values["reading"],
        tools=values["tools"],
        values=values["values"],
        interviews=values["interviews"],
        prompt=values["prompt"],
    )
