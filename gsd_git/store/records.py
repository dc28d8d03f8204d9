"""What we remember about work that has started and not landed."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol

from gsd_git.git.repo import Repo
from gsd_git.liveness import is_running, this_process
from gsd_git.model import RETHINKER_NAME, Project, Unit
from gsd_git.planning.layout import PlanningRoot
from gsd_git.redaction import Place
from gsd_git.storage import REFS, changed_checkouts
from gsd_git.store.evidence import Evidence, GateResult
from gsd_git.store.holds import Hold, HoldKind, Reason

PLAN_BRANCHES = "gsd-plan/"


class State(StrEnum):
    RUNNING = "running"
    PREPARED = "prepared"
    HELD = "held"
    # Or given up. Such a record lasts only while its worktree is kept.
    LANDED = "landed"


class Agent(NamedTuple):
    """A runtime's name, or else a shell command, or `acp` with its command."""

    name: str | None = None
    command: str | None = None


class Attempt(NamedTuple):
    """The latest one."""

    number: int = 0
    agent: Agent = Agent()
    # The orchestrator's pid and start time.
    owner: Sequence[float] = (0, 0.0)
    # The file time at which its agent began, and whether that got to its end.
    started_ns: int = 0
    finished: bool = False
    # Tool calls that the agent was not allowed to make.
    refused: Sequence[str] = ()
    # MCP calls and servers that failed, and never worked afterwards.
    tool_errors: Sequence[str] = ()


class WorktreeState(NamedTuple):
    """Where it is worked on, and what we put there."""

    # In the checkout, or else in a linked worktree, which is at `path` while there is one.
    in_place: bool = False
    path: str | None = None
    # Copies of ignored files, or the user's own untracked ones.
    never_commit: Sequence[str] = ()
    # Ignored files that changed after this file time are the agent's, not setup's.
    ready_ns: int = 0
    # Planning files outside git that it may change, and was given copies of.
    given: Sequence[str] = ()
    # Settings files for the agent's program, each with what was there, and whether they still are.
    replaced_settings: Mapping[str, str | None] = {}
    has_agent_settings: bool = False
    # What we wrote in those, and where any that was a link led.
    written_settings: Mapping[str, str] = {}
    replaced_links: Mapping[str, str] = {}
    # Its copies of the person's instructions for agents, each with a digest of what it was given.
    instructions: Mapping[str, str] = {}
    # It has landed, and the worktree stays on purpose.
    kept: bool = False


class Services(NamedTuple):
    """What setup may have started, and teardown has yet to stop."""

    slot: int = 0
    port: int = 0
    is_set_up: bool = False


class Uncommitted(NamedTuple):
    """The work that its branch lacks, as of the last snapshot."""

    in_snapshot: Sequence[str] = ()
    # Nested repositories and unreadable files, for which the worktree itself has to stay.
    unsaved: Sequence[str] = ()
    # Files that the plan lists and the agent wrote, but that git ignores.
    ignored: Sequence[str] = ()
    # Planning files outside git that it was given, and removed.
    removed: Sequence[str] = ()


class Shown(NamedTuple):
    """What its agent and its owner have been shown."""

    # A digest of the plan that the latest attempt was given.
    plan: str | None = None
    # The reasons, from all of its holds, that `--accept` covers. One that lists things is in parts.
    reasons: Sequence[str] = ()
    # The gate results and notes of the attempt before this one.
    notes: Sequence[str] = ()


class Review(NamedTuple):
    """A person's say in whether it lands."""

    is_wanted: bool = False
    # By `land`. It holds until the next attempt.
    is_approved: bool = False
    # The head of its branch when it last began to wait.
    head: str | None = None
    # What they said each time that they sent it back.
    messages: Sequence[str] = ()


class RecordFile(Protocol):
    def write(self, record: "WorkRecord") -> None: ...

    def delete(self) -> None: ...


@dataclass(frozen=True, eq=False, repr=False)
class WorkRecord:
    """It changes only through its methods, which save it."""

    file: RecordFile
    key: str
    unit_id: str
    unit_key: str
    role: str
    phase: str
    # Kept whole for a role other than the executor, since no plan file can give it again.
    role_unit: Unit | None
    checkout: str
    target: str
    planning: PlanningRoot
    # The target's tip when the work started, or when it was last brought up to date.
    base: str
    state: State = State.RUNNING
    # It stays while the work is tried again, for the next agent's prompt.
    hold: Hold | None = None
    attempt: Attempt = field(default_factory=Attempt)
    worktree: WorktreeState = field(default_factory=WorktreeState)
    services: Services = field(default_factory=Services)
    uncommitted: Uncommitted = field(default_factory=Uncommitted)
    shown: Shown = field(default_factory=Shown)
    review: Review = field(default_factory=Review)
    # What a person has said at its checkpoints, and whether one did the work.
    answers: Sequence[str] = ()
    by_hand: bool = False
    # Paths in stashes that vanished while it was being worked on.
    stashed_paths: Sequence[str] = ()
    # Where its commits have secrets, which stay secrets even if their files lose them.
    secret_places: Sequence[Place] = ()
    # A summary for it reached the target, past the guards, while its agent ran.
    has_stray_summary: bool = False
    # Paths that conflicted when it was carried over a rewrite, each with the commit to be merged.
    unmerged: Mapping[str, str] = field(default_factory=dict)
    # A pull brought its plan in finished, so it was closed without landing. This is not stored.
    is_needless: bool = False
    notes: list[str] = field(default_factory=list)
    # The command that `workspace wave --check` gave, which holds for it until it lands.
    workspace_check: str | None = None
    # What the latest check of it showed.
    gates: Sequence[GateResult] = ()
    # The commit that release 0.1.0 was moving the target to, if it was killed just then.
    landing: str | None = None
    # When the target had the name that is stored, and that name if it has been renamed since.
    named_at: int = field(default_factory=lambda: int(time.time()))
    former_target: str | None = None
    # Its shares in the project's children, by their paths.
    children: Mapping[str, "ChildRecord"] = field(default_factory=dict)

    def _save(self, **changes: object) -> None:
        vars(self).update(changes)
        self.file.write(self)
        changed_checkouts.add(Path(self.checkout))

    # From one state to another.

    def start(self, agent: Agent | None, checkout: Path, services: Services) -> None:
        """A new attempt, by this agent or else by a person. The checkout may have been moved."""
        if self.hold and not self.attempt.number:  # There is no earlier attempt to speak of.
            left = [each for each in self.hold.reasons if each.kind is not HoldKind.RESUME]
            vars(self)["hold"] = Hold(*left) if left else None
        attempt = self.attempt._replace(
            number=self.attempt.number + 1,
            agent=agent or self.attempt.agent,
            owner=this_process(),
            started_ns=0,
            finished=False,
        )
        self._save(
            state=State.RUNNING,
            attempt=attempt,
            checkout=str(checkout),
            services=services,
            shown=self.shown._replace(notes=self.earlier_notes),
            review=self.review._replace(is_approved=False),
            notes=[],
            gates=(),
        )

    def leave_for_person(self) -> None:
        self._save(state=State.PREPARED, hold=None, by_hand=True)

    def take_over(self) -> None:
        """To land what a person, or an earlier run, has finished."""
        attempt = self.attempt._replace(owner=this_process(), finished=True)
        self._save(state=State.RUNNING, attempt=attempt, notes=[], gates=())

    def put_on_hold(self, hold: Hold) -> None:
        self._save(state=State.HELD, hold=hold, landing=None)

    def send_back(self) -> None:
        """Until its next attempt starts, it counts as cut short, so `resume` would start that."""
        earlier = self.hold.reasons if self.hold else ()
        kept = [each for each in earlier if each.kind not in (HoldKind.REVIEW, HoldKind.RESUME)]
        why = "it was sent back" if self.attempt.number else "it has yet to start"
        self._save(
            state=State.HELD,
            hold=Hold(Reason(why, HoldKind.RESUME), *kept),
            attempt=self.attempt._replace(finished=False),
            shown=self.shown._replace(notes=self.earlier_notes),
        )

    def close(self) -> None:
        """It has landed, or has been given up."""
        self._save(state=State.LANDED, services=Services(is_set_up=self.services.is_set_up))

    def close_as_needless(self) -> None:
        vars(self)["is_needless"] = True
        self.close()

    def forget(self) -> None:
        self.file.delete()
        changed_checkouts.add(Path(self.checkout))

    # What is learnt along the way.

    def update(
        self, part: Attempt | WorktreeState | Services | Uncommitted | Shown | Review
    ) -> None:
        self._save(**{_FIELD_OF[type(part)]: part})

    def add_child(
        self, path: str, *, checkout: Path, target: str, base: str, is_clone: bool
    ) -> "ChildRecord":
        child = ChildRecord.of(self, path, str(checkout), target, base, is_clone=is_clone)
        self._save(children={**self.children, path: child})
        return child

    def set_gates(self, gates: Sequence[GateResult]) -> None:
        self._save(gates=gates)

    def set_workspace_check(self, command: str) -> None:
        self._save(workspace_check=command)

    def move_base(self, commit: str) -> None:
        self._save(base=commit)

    def carry_over(self, base: str, unmerged: Mapping[str, str]) -> None:
        self._save(base=base, unmerged=unmerged)

    def settle_target(self) -> None:
        """Once all that was stored under the target's former name has been moved."""
        self._save(former_target=None, named_at=int(time.time()))

    def add_answer(self, text: str) -> None:
        self._save(answers=(*self.answers, text))

    def add_message(self, text: str) -> None:
        self.update(self.review._replace(messages=(*self.review.messages, text)))

    def add_stashed_paths(self, paths: Iterable[str]) -> None:
        self._save(stashed_paths=sorted({*self.stashed_paths, *paths}))

    def add_secret_places(self, places: Iterable[Place]) -> None:
        """They are saved with the hold."""
        vars(self)["secret_places"] = sorted({*self.secret_places, *places})

    def note_stray_summary(self) -> None:
        self._save(has_stray_summary=True)

    def add_shown_reasons(self, parts: Iterable[str]) -> None:
        """They are saved with the hold that shows them."""
        vars(self)["shown"] = self.shown._replace(reasons=sorted({*self.shown.reasons, *parts}))

    def note(self, text: str) -> None:
        """It is saved with the next change, since it may be about a disk that is full."""
        if text not in self.notes:
            self.notes.append(text)

    def save_notes(self) -> None:
        self._save()

    # What follows from the rest.

    @property
    def top(self) -> "WorkRecord":
        """The unit's own, which alone has its state."""
        return self

    @property
    def branch(self) -> str:
        return PLAN_BRANCHES + self.key

    @property
    def ref(self) -> str:
        return f"{REFS}work/{self.key}"

    @property
    def reason(self) -> str | None:
        return self.hold.text if self.hold else None

    @property
    def held_for(self) -> HoldKind | None:
        """None unless it is held now."""
        return self.hold.kind if self.hold and self.state is State.HELD else None

    @property
    def is_proposal(self) -> bool:
        """Such work never lands, so no milestone has to wait for it."""
        return self.role == RETHINKER_NAME

    @property
    def is_waiting(self) -> bool:
        """For a person, and through no fault of its own."""
        return self.held_for in (HoldKind.ANSWER, HoldKind.REVIEW, HoldKind.PROPOSAL)

    @property
    def status(self) -> str:
        return "waiting" if self.is_waiting else self.state

    @property
    def needs_review(self) -> bool:
        return self.review.is_wanted and not self.review.is_approved

    @property
    def question(self) -> str | None:
        """What it asks at its checkpoint."""
        reasons = self.hold.reasons if self.hold and self.state is State.HELD else ()
        return next((each.evidence for each in reasons if each.kind is HoldKind.ANSWER), None)

    @property
    def earlier_notes(self) -> Sequence[str]:
        """What the person was shown of the last attempt that got to its end."""
        if self.state is not State.HELD:
            return self.shown.notes
        before = self.shown.notes if self.was_cut_short else ()
        return list(dict.fromkeys([*before, *Evidence(self.gates, None, self.notes).lines]))

    @property
    def is_abandoned(self) -> bool:
        return self.state is State.RUNNING and not is_running(self.attempt.owner)

    @property
    def was_cut_short(self) -> bool:
        return self.is_abandoned or self.held_for is HoldKind.RESUME

    def unit_in(self, project: Project) -> Unit | None:
        """None if its plan is gone."""
        if self.role_unit:
            return self.role_unit
        plan = project.plan_at(self.unit_key)
        return Unit.of(plan) if plan else None

    def reviewed_snapshot(self, repo: Repo) -> str | None:
        """If it waits for review, all that its worktree had when it began to."""
        return repo.resolve(self.ref) if self.held_for is HoldKind.REVIEW else None

    def folder(self, checkout: Repo) -> str | None:
        """The one in which it is being worked on."""
        if self.worktree.in_place and checkout.branch() == self.branch:
            return self.checkout
        return self.worktree.path


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChildRecord(WorkRecord):
    """A unit's share in a child, where its branch and its ref have the same names."""

    parent: WorkRecord
    path: str
    # Its working tree is a clone of the person's copy, and not a linked worktree.
    is_clone: bool
    # The commit of its remote's that a submodule was moved to. Any work of its own comes after.
    moved_to: str | None = None

    @classmethod
    def of(
        cls, parent: WorkRecord, path: str, checkout: str, target: str, base: str, *, is_clone: bool
    ) -> "ChildRecord":
        unit = (parent.key, parent.unit_id, parent.unit_key, parent.role, parent.phase)
        return cls(
            *(parent.file, *unit, parent.role_unit, checkout, target, parent.planning, base),
            parent=parent,
            path=path,
            is_clone=is_clone,
        )

    @property
    def top(self) -> WorkRecord:
        return self.parent.top

    def _save(self, **changes: object) -> None:
        vars(self).update(changes)
        self.parent._save()

    def note_move(self, commit: str | None) -> None:
        self._save(moved_to=commit)

    def note(self, text: str) -> None:
        self.parent.note(f"in {self.path}: {text}")

    def forget(self) -> None:
        others = {path: each for path, each in self.parent.children.items() if each is not self}
        self.parent._save(children=others)


_FIELD_OF = {
    Attempt: "attempt",
    WorktreeState: "worktree",
    Services: "services",
    Uncommitted: "uncommitted",
    Shown: "shown",
    Review: "review",
}


def slug(name: str) -> str:
    """A name that is safe in a ref and in a path."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40] or "plan"
