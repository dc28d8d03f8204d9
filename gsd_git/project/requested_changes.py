"""What each kind of request changes in the planning files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial

from gsd_git.errors import GsdError, InputError
from gsd_git.model import Milestone, Project
from gsd_git.planning import queue_order
from gsd_git.planning.files import Files, path_of, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.stamps import new_frontmatter
from gsd_git.planning.memory import inbox, learning, registers
from gsd_git.planning.memory.paths import CAPTURES, DECISIONS, OVERRIDES
from gsd_git.planning.memory.registers import Entry
from gsd_git.planning.overview import open_milestones, phases_in
from gsd_git.planning.todos import Todos
from gsd_git.project.context import Context
from gsd_git.project.elsewhere import with_free_id
from gsd_git.project.loading import load_project
from gsd_git.store.records import State
from gsd_git.store.requests import Request
from gsd_git.wording import listing

# The patch, and what it does, in words that fit a commit's subject.
Change = tuple[Patch, str]


@dataclass
class RequestedChange:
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
            "todo": lambda: self._todo(given["text"], given["area"]),
            "todo-done": lambda: self._todo_done(given["name"]),
            "classify": lambda: self._classify(given["name"], given["kind"]),
            "skip": lambda: self._skip(given["name"], given["is_phase"]),
            "queue": lambda: self._queue(given["brief"]),
            "reorder": lambda: self._reorder(given["names"]),
            "park": lambda: self._park(given["name"], given["reason"]),
            "unpark": lambda: self._unpark(given["name"]),
            "discard": lambda: self._discard(given["name"]),
        }
        patch, what = kinds[self.request.kind]()
        if self.request.kind in ("queue", "reorder", "park", "unpark", "discard"):
            layout, after = self.context.layout, patch.applied_to(self.files)
            derived = layout.update_state(after, layout.load(after, self.context.config)).files
            patch.files |= {p: new for p, new in derived.items() if p.lower().endswith("/state.md")}
        return patch, what

    def pinned(self) -> Request:
        """Another milestone may be active by the time that it is applied."""
        if self.request.kind not in ("park", "discard") or self.request.values["name"]:
            return self.request
        active = self._milestone(None)
        name = active.id if active.folder else active.name or active.id
        return replace(self.request, values={**self.request.values, "name": name})

    @cached_property
    def _project(self) -> Project:
        return load_project(self.context, self.files)

    @property
    def _now(self) -> datetime:
        return datetime.fromisoformat(self.request.time)

    @property
    def _position(self) -> str:
        """A phase that the work has passed over may be a teammate's."""
        own = [phase for phase in self._project.phases if phase.in_milestone]
        if all(phase.status == "complete" for phase in own):
            return ""
        reached = max((n for n, phase in enumerate(own) if phase.has_summaries), default=0)
        return next((p for p in own[reached:] if p.status != "complete"), own[reached]).id

    def _text(self, name: str) -> tuple[str, str | None]:
        path = path_of(self.files, self.context.planning.root, name)
        return path, read_text(self.files, path)

    def _remember(self, kind: str, text: str, why: str, replaces: str = "") -> Change:
        home = self.context.planning.home
        if replaces:
            known = {e.id: e for e in registers.read(self.files, home, DECISIONS)}
            if (old := known.get(replaces.upper())) is None:
                raise InputError(f"there is no decision {replaces}", "`git gsd decide` lists them.")
            text += f" (supersedes {old.id})"
            if old.superseded_by and known[old.superseded_by].text != text:
                raise InputError(f"{old.id} is already superseded by {old.superseded_by}")
        scope = self._position if kind == "decision" else ""
        texts, ids = registers.add(
            self.files, home, [Entry(kind, text, why=why, scope=scope, by="human")]
        )
        if not texts:
            note = "That was recorded already, so nothing was added."
            return Patch(notes=[note]), f"record it as {ids[0]}".strip()
        return Patch.of(self.files, texts), f"record {kind} {ids[0]}".strip()

    def _steer(self, text: str) -> Change:
        path, before = self._text(OVERRIDES)
        after = inbox.with_override(before, self.request.time, text, self._position or "none")
        return Patch.of(self.files, {path: after}), "record an override"

    def _capture(self, text: str, role: str) -> Change:
        path, before = self._text(CAPTURES)
        id = f"CAP-{self.request.token}"
        after = inbox.with_capture(before, id, text, self.request.time, role)
        return Patch.of(self.files, {path: after}), f"capture {id}"

    def _todo(self, text: str, area: str) -> Change:
        id, patch = Todos(self.files, self.context.planning).add(text, area, self._now)
        return patch, f"add todo {id}"

    def _todo_done(self, name: str) -> Change:
        todos = Todos(self.files, self.context.planning)
        note = todos.find(name)
        return todos.complete(note, self._now.date()), f"finish todo {note.id}"

    def _classify(self, name: str, kind: str) -> Change:
        planning = self.context.planning
        token = name.lower().removeprefix("cap-")
        ids = [
            item.id
            for item in inbox.read(self.files, planning.root, CAPTURES)
            if item.status == "pending" and item.id.lower().removeprefix("cap-") == token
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
        is_finished = phase.status == "complete" if phase else plans[0].finished
        if is_finished:
            raise InputError(f"{name} is finished already")
        unlanded = context.store.unlanded()
        records = [unlanded[plan.path] for plan in plans if plan.path in unlanded]
        if busy := [record.unit_id for record in records if record.state is not State.HELD]:
            raise GsdError(
                f"{listing(busy)} is being worked on",
                "Wait for it to land or be held, or stop the run.",
            )
        patch = layout.skip(self.files, context.config, plans, phase, self._now)
        ids = {plan.id for plan in plans}
        others = (plan for plan in self._project.plans if not plan.finished and plan.id not in ids)
        if needing := [plan.id for plan in others if ids.intersection(plan.depends_on)]:
            patch.notes.append(f"These came after it, and will run without it: {listing(needing)}")
        patch.notes += [f"The work on {record.unit_id} stays in {record.ref}" for record in records]
        return patch, f"skip phase {phase.id}" if phase else f"skip {plans[0].id}"

    @cached_property
    def _open(self) -> list[Milestone]:
        return open_milestones(self.context.layout, self.files, self._project)

    def _milestone(self, name: str | None) -> Milestone:
        """The one with this id or name, or else the active one."""
        for each in self._open:
            names = (each.id.lower(), each.name.lower())
            is_meant = name.lower() in names if name else each.status == "active"
            if is_meant:
                return each
        cause = f"no open milestone is named {name}" if name else "no milestone is active"
        raise InputError(cause, "`git gsd queue` lists them.")

    def _require_idle(self, milestone: Milestone) -> None:
        own = {phase.id for phase in phases_in(self._project, milestone)}
        if milestone.status == "active":
            own.add("")  # Work outside any phase.
        # What is running now will have landed, or be held, by the time that this is applied.
        left = (
            r
            for r in self.context.store.unlanded().values()
            if (r.state is not State.RUNNING or r.is_abandoned) and not r.is_proposal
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
        add = partial(self.context.layout.add_milestone, self.files, self._project, brief)
        id, patch = with_free_id(self.context, self.files, add)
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
        active = next((each for each in self._open if each.status == "active"), None)
        if active and active != first[0]:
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
        only = parked[0] if len(parked) == 1 else None
        milestone = self._milestone(name) if name else only
        if milestone is None or milestone not in parked:
            raise InputError(
                f"name a parked milestone: {listing(m.id for m in parked) or 'there is none'}"
            )
        patch = self.context.layout.unpark(self.files, self._project, milestone)
        return patch, f"unpark {milestone.id}"

    def _discard(self, name: str | None) -> Change:
        milestone = self._milestone(name)
        self._require_idle(milestone)
        if any(phase.has_summaries for phase in phases_in(self._project, milestone)):
            raise GsdError(
                f"{milestone.id} has been worked on, so it stays as a record", "Park it instead."
            )
        if needing := [each.id for each in self._open if milestone.id in each.depends_on]:
            raise GsdError(f"other milestones depend on {milestone.id}: {listing(needing)}")
        patch = self.context.layout.discard(self.files, self._project, milestone)
        return patch, f"discard {milestone.id}"
