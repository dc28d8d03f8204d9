"""A person's changes of course: made at once, or by the run that owns the files."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from gsd_git.errors import GsdError, InputError
from gsd_git.git import ignored
from gsd_git.model import Milestone, Phase, Project
from gsd_git.planning import queue_order
from gsd_git.planning.files import Files, path_of, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.stamps import new_frontmatter
from gsd_git.planning.memory import inbox, learning, registers
from gsd_git.planning.memory.registers import Entry
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_owned, editing
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.records import State
from gsd_git.store.requests import Request
from gsd_git.store.run_lock import Busy
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.host import Host

# It needs an agent, so the pipeline takes it.
TRIAGE = "triage"
_MAKERS = dict.fromkeys(("reorder", "park", "unpark", "discard"), ("queue", "park")) | {
    "remember": ("remember",),
    "classify": ("capture",),
}
# The patch, and what it does, in words that fit a commit's subject.
Change = tuple[Patch, str]


def submit(
    context: Context, host: "Host", request: Request, *, later: bool = False
) -> list[str] | None:
    """What was done, then notes. None if it is left for the run, or with `later`, for anyone."""
    if not later:
        with suppress(Busy), editing(context, request.kind):
            return [*_apply(context, host, request), *apply_requests(context, host)]
    steer = _Steer(context, context.files.current(), request)
    request = steer.pinned()
    try:
        steer.change()  # What cannot work is refused now.
    except InputError:
        # Unless it may be about something that is itself still waiting.
        if not any(
            each.kind in _MAKERS.get(request.kind, ()) for _, each in context.store.requests
        ):
            raise
    context.store.requests.add(request)
    # The run may have ended just then.
    return None if later else apply_when_free(context, host) or None


def apply_when_free(context: Context, host: "Host") -> list[str]:
    if any(request.kind != TRIAGE for _, request in context.store.requests):
        with suppress(GsdError), editing(context, "steer"):
            return list(apply_requests(context, host))
    return []


def apply_requests(context: Context, host: "Host") -> Iterator[str]:
    """The caller holds the run lock and the state lock. Gives lines for the person."""
    for path, request in context.store.requests:
        if request.kind == TRIAGE or context.repo.branch() != context.target:
            continue
        try:
            said = _apply(context, host, request)
        except GsdError as error:
            kept = context.store.rescued / "requests"
            ignored.move_out(path.parent, [path.name], kept)
            said = [f"could not {request.kind}: {error.message}. The request is kept in {kept}"]
        path.unlink(missing_ok=True)
        yield from said


def _apply(context: Context, host: "Host", request: Request) -> list[str]:
    done: list[str] = []

    def change(files: Files) -> tuple[Patch, str]:
        patch, what = _Steer(context, files, request).change()
        done.append(what)
        return patch, TicketResolver.of(context, host).message("planning", what)

    notes = edit_owned(context, change).notes
    return [f"Done: {done[0]}", *notes]


@dataclass
class _Steer:
    context: Context
    files: Files
    request: Request

    def change(self) -> Change:
        # These kinds and keys are stored in queued requests, so they never change.
        given = self.request.values
        kinds: dict[str, Callable[[], Change]] = {
            "remember": lambda: self._remember(
                given["kind"], given["text"], given["why"], given.get("replaces", "")
            ),
            "steer": lambda: self._steer(given["text"]),
            "capture": lambda: self._capture(given["text"], given["role"]),
            "classify": lambda: self._classify(given["name"], given["kind"]),
            "skip": lambda: self._skip(given["name"], given["is_phase"]),
            "queue": lambda: self._queue(given["brief"]),
            "reorder": lambda: self._reorder(given["names"]),
            "park": lambda: self._park(given["name"], given["reason"]),
            "unpark": lambda: self._unpark(given["name"]),
            "discard": lambda: self._discard(given["name"]),
        }
        return kinds[self.request.kind]()

    def pinned(self) -> Request:
        """Another milestone may be active by the time that it is applied."""
        if self.request.kind not in ("park", "discard") or self.request.values["name"]:
            return self.request
        active = self._milestone(None)
        name = active.id if active.folder else active.name or active.id
        return replace(self.request, values={**self.request.values, "name": name})

    @cached_property
    def _project(self) -> Project:
        return load_project(self.context)

    @property
    def _now(self) -> datetime:
        return datetime.fromisoformat(self.request.time)

    @property
    def _position(self) -> str:
        own = (phase for phase in self._project.phases if phase.in_milestone)
        return next((phase.id for phase in own if phase.status != "complete"), "")

    def _text(self, name: str) -> tuple[str, str | None]:
        path = path_of(self.files, self.context.planning.root, name)
        return path, read_text(self.files, path)

    def _remember(self, kind: str, text: str, why: str, replaces: str = "") -> Change:
        home = self.context.planning.home
        if replaces:
            known = {e.id: e for e in registers.read(self.files, home, registers.DECISIONS)}
            if (old := known.get(replaces.upper())) is None:
                raise InputError(f"there is no decision {replaces}", "`git gsd decide` lists them.")
            text += f" (supersedes {old.id})"
            if old.superseded_by and known[old.superseded_by].text != text:
                raise InputError(f"{old.id} is already superseded by {old.superseded_by}")
        entry = Entry(kind, text, why=why, scope=self._position * (kind == "decision"), by="human")
        texts, ids = registers.add(self.files, home, [entry])
        notes = [] if texts else ["That was recorded already, so nothing was added."]
        return replace(
            Patch.of(self.files, texts), notes=notes
        ), f"record {kind if texts else 'it as'} {ids[0]}".strip()

    def _steer(self, text: str) -> Change:
        path, before = self._text(inbox.OVERRIDES)
        after = inbox.with_override(before, self.request.time, text, self._position or "none")
        return Patch.of(self.files, {path: after}), "record an override"

    def _capture(self, text: str, role: str) -> Change:
        (path, before), id = self._text(inbox.CAPTURES), f"CAP-{self.request.token}"
        after = inbox.with_capture(before, id, text, self.request.time, role)
        return Patch.of(self.files, {path: after}), f"capture {id}"

    def _classify(self, name: str, kind: str) -> Change:
        planning = self.context.planning
        pending = (
            i
            for i in inbox.read(self.files, planning.root, inbox.CAPTURES)
            if i.status == "pending"
        )
        ids = [
            item.id
            for item in pending
            if item.id.lower().removeprefix("cap-") == name.lower().removeprefix("cap-")
        ]
        if not ids:
            raise InputError(f"no pending capture is named {name}", "`git gsd capture` lists them.")
        texts = learning.triaged(
            self.files, planning, {ids[0]: (kind, "A person's choice")}, self._now
        )
        return Patch.of(self.files, texts), f"triage {ids[0]} as {kind}"

    def _skip(self, name: str, is_phase: bool) -> Change:
        context, layout = self.context, self.context.layout
        phase = layout.find_phase(self._project, name) if is_phase else None
        plans = phase.unfinished if phase else [layout.find_plan(self._project, name)]
        if phase.status == "complete" if phase else plans[0].finished:
            raise InputError(f"{name} is finished already")
        records = context.store.unlanded()
        if busy := [
            p.id for p in plans if p.path in records and records[p.path].state is not State.HELD
        ]:
            raise GsdError(
                f"{listing(busy)} is being worked on",
                "Wait for it to land or be held, or stop the run.",
            )
        patch = layout.skip(self.files, context.config, plans, phase, self._now)
        ids = {plan.id for plan in plans}
        others = (plan for plan in self._project.plans if not plan.finished and plan.id not in ids)
        if needing := [plan.id for plan in others if ids.intersection(plan.depends_on)]:
            patch.notes.append(f"These came after it, and will run without it: {listing(needing)}")
        patch.notes += [
            f"The work on {p.id} stays in {records[p.path].ref}" for p in plans if p.path in records
        ]
        return patch, f"skip {f'phase {phase.id}' if phase else plans[0].id}"

    @cached_property
    def _open(self) -> list[Milestone]:
        found = self.context.layout.milestones(self.files, self._project)
        return [milestone for milestone in found if milestone.status != "complete"]

    def _milestone(self, name: str | None) -> Milestone:
        """The one with this id or name, or else the active one."""
        for each in self._open:
            names = (each.id.lower(), each.name.lower())
            if name.lower() in names if name else each.status == "active":
                return each
        cause = f"no open milestone is named {name}" if name else "no milestone is active"
        raise InputError(cause, "`git gsd queue` lists them.")

    def _phases(self, milestone: Milestone) -> list[Phase]:
        is_active = milestone.status == "active"
        return [
            p
            for p in self._project.phases
            if p.milestone == milestone.id or (is_active and p.in_scope)
        ]

    def _require_idle(self, milestone: Milestone) -> None:
        own = {phase.id for phase in self._phases(milestone)} | (
            {""} if milestone.status == "active" else set()
        )
        # What is running now will have landed, or be held, by the time that this is applied.
        left = (
            r
            for r in self.context.store.unlanded().values()
            if r.state is not State.RUNNING or r.is_abandoned
        )
        if ids := [record.unit_id for record in left if record.phase in own]:
            raise GsdError(
                f"{milestone.id} has work that has not landed: {listing(ids)}",
                "Land it, or give it up with `git gsd cleanup --abandon`.",
            )

    def _queue(self, brief: str) -> Change:
        name = queue_order.title_of(brief)
        if any(each.name.lower() == name.lower() for each in self._open):
            raise InputError(f"a milestone named {name} is in the queue already")
        id, patch = self.context.layout.add_milestone(self.files, self._project, brief)
        return patch, f"queue milestone {id}"

    def _reorder(self, names: list[str]) -> Change:
        first = list(dict.fromkeys(map(self._milestone, names)))
        every = self.context.layout.milestones(self.files, self._project)
        ordered = sorted(
            every,
            key=lambda m: (m.status != "complete", first.index(m) if m in first else len(first)),
        )
        ids = [milestone.id for milestone in ordered if milestone.folder]
        patch = queue_order.reordered(self.files, self.context.planning.root, ids)
        for active in (each for each in self._open if each.status == "active" and each != first[0]):
            if active.folder:
                self._require_idle(active)
            else:
                patch.notes.append(
                    f"{active.id} stays active until it is complete, or you park it."
                )
        return patch, f"put {listing((milestone.id for milestone in first), 4)} first"

    def _park(self, name: str | None, reason: str) -> Change:
        milestone = self._milestone(name)
        if milestone.status == "parked":
            raise InputError(f"{milestone.id} is parked already")
        self._require_idle(milestone)
        marker = new_frontmatter({"parked_at": self._now, "reason": reason})
        patch = self.context.layout.park(self.files, self._project, milestone, marker)
        return patch, f"park {milestone.id}"

    def _unpark(self, name: str | None) -> Change:
        parked = [each for each in self._open if each.status == "parked"]
        milestone = self._milestone(name) if name else parked[0] if len(parked) == 1 else None
        if milestone is None or milestone not in parked:
            raise InputError(
                f"name a parked milestone: {listing(m.id for m in parked) or 'there is none'}"
            )
        return self.context.layout.unpark(
            self.files, self._project, milestone
        ), f"unpark {milestone.id}"

    def _discard(self, name: str | None) -> Change:
        milestone = self._milestone(name)
        self._require_idle(milestone)
        if any(phase.has_summaries for phase in self._phases(milestone)):
            raise GsdError(
                f"{milestone.id} has been worked on, so it stays as a record", "Park it instead."
            )
        if needing := [each.id for each in self._open if milestone.id in each.depends_on]:
            raise GsdError(f"other milestones depend on {milestone.id}: {listing(needing)}")
        return self.context.layout.discard(
            self.files, self._project, milestone
        ), f"discard {milestone.id}"
