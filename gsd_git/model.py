"""What every layout loads and every other package works on. Ids are always text.

Paths are relative to the top of the repository and use `/`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from gsd_git.globs import Globs, stars_only
from gsd_git.paths import PathSet

_MOST_CYCLES = 10


class Progress(StrEnum):
    """What the planning files alone say about a plan."""

    PENDING = "pending"
    HALTED = "halted"
    DONE = "done"
    SKIPPED = "skipped"


class Reference(NamedTuple):
    """A plan or a phase in a member of a workspace, as it is written: `api:03-01`."""

    # Empty for the plan's own project.
    member: str
    id: str

    def __str__(self) -> str:
        return f"{self.member}:{self.id}" if self.member else self.id


@dataclass(frozen=True)
class Plan:
    """One piece of work, as its file and its summary describe it."""

    id: str
    phase: str
    path: str
    summary_path: str
    title: str = ""
    progress: Progress = Progress.PENDING
    declared_wave: int | None = None
    depends_on: tuple[str, ...] = ()
    # False when the plan is silent on dependencies, so only its place orders it.
    states_dependencies: bool = True
    unplanned_phases: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    needs_person: bool = False
    ticket: str | None = None
    errors: tuple[str, ...] = ()
    closes_gaps: bool = False
    # A GSD 2 task may have no file at `path`, and be only an entry in this one.
    listed_in: str | None = None
    waits_because: str | None = None
    # Another branch that has finished it. Only what decides whether to run it looks that up.
    finished_on: str | None = None
    # From its summary: the day, if it gives one, and its waivers and doubts.
    completed_on: str = ""
    open: tuple["OpenItem", ...] = ()
    # The entries of its `depends_on` that name a member. `depends_on` above has only the others.
    member_dependencies: tuple[Reference, ...] = ()
    lands_with: tuple[Reference, ...] = ()
    # Those of them that keep it from starting. `waits_because` says so in words.
    waits_for: tuple[str, ...] = ()

    @property
    def references(self) -> tuple[Reference, ...]:
        return (*self.member_dependencies, *self.lands_with)

    @property
    def source(self) -> str:
        return self.listed_in or self.path

    @property
    def finished(self) -> bool:
        return self.progress in (Progress.DONE, Progress.SKIPPED)


EXECUTOR_NAME = "executor"
RETHINKER_NAME = "rethinker"
# What a role's agent may use, besides reading and writing files.
WEB, SHELL = "web", "shell"


class TestRule(StrEnum):
    """What a workflow's step may ask of the tests."""

    # Some test has to fail without the step's change to the code.
    FAIL_FIRST = "fail-first"
    UNCHANGED = "unchanged"


class JobStep(NamedTuple):
    """What landing has to know of a unit that is a step of a workflow."""

    workflow: str
    # Those of all the job's steps, as names in its folder.
    outputs: Sequence[str]
    # Each repository's commit before the job skipped the gates, by its path from the project's.
    base: Mapping[str, str]
    # In place of the project's gates.
    check: str = ""
    approve: bool = False
    tests: TestRule | None = None
    # An earlier step landed code without the gates, so the target may fail because of this job.
    follows_own_check: bool = False
    is_last: bool = False


@dataclass(frozen=True)
class Unit:
    """Work for one agent: carrying a plan out, or writing another role's output."""

    id: str
    # Empty for work outside any phase.
    phase: str
    # What its record and its count of attempts go by. For a plan, that is the plan's path.
    key: str
    role: str
    output: str
    # Globs for the planning files, and for the other files, that it may write.
    documents: Sequence[str] = ()
    writes: Sequence[str] = ()
    # Exceptions to `documents`.
    protected: Sequence[str] = ()
    tools: Sequence[str] = ()
    # For the prompt: files to read first, values to fill in, and the role's own text if it has any.
    reading: Sequence[str] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    prompt: str | None = None
    interviews: bool = False
    plan: Plan | None = None
    step: JobStep | None = None

    @classmethod
    def of(cls, plan: Plan) -> "Unit":
        output = plan.summary_path
        return cls(
            plan.id,
            plan.phase,
            plan.path,
            EXECUTOR_NAME,
            output,
            (output,),
            ("*",),
            tools=(SHELL,),
            plan=plan,
        )

    @property
    def title(self) -> str:
        return self.plan.title if self.plan else self.values.get("focus", "")

    @property
    def worker(self) -> str:
        """Who did it, as a commit's subject says."""
        return f"{self.role} step" if self.step else self.role

    @property
    def files(self) -> tuple[str, ...]:
        """Those that it is expected to change."""
        if self.plan:
            return self.plan.files
        return (*self.documents, *(glob for glob in self.writes if glob != "*"))

    @property
    def requirements(self) -> tuple[str, ...]:
        return self.plan.requirements if self.plan else ()

    @property
    def output_is_folder(self) -> bool:
        """Then only its `documents` in that folder are its to write."""
        return self.output not in self.documents

    @property
    def changes_code(self) -> bool:
        """Whether that is what it is for. An auditor may add a test, but need not."""
        return "*" in self.writes or bool(self.step and self.writes)

    @property
    def test_rule(self) -> TestRule | None:
        return self.step.tests if self.step else None

    @property
    def has_own_check(self) -> bool:
        """Then the project's gates do not run for it."""
        return bool(self.step and self.step.check)

    @property
    def folder(self) -> str:
        """The one that its output is in."""
        return self.output.rpartition("/")[0]

    @property
    def commit_scope(self) -> str:
        return self.id if self.plan else self.phase or "project"

    @property
    def for_plugins(self) -> Plan:
        """Their hooks take a Plan, whatever the role."""
        return self.plan or Plan(
            self.id, self.phase, self.key, self.output, self.title, files=self.files
        )

    def declared(self, paths: Iterable[str]) -> list[str]:
        """Those of the paths that its file list covers. Only `*` is special: `[id]` is a name."""
        named = PathSet(self.files)
        globs = Globs(stars_only(file).replace("**/", "*") for file in self.files if "*" in file)
        return [path for path in paths if path in named or path in globs]

    def asked_for(self, paths: Sequence[str]) -> list[str]:
        """The same, and those that a job's request names."""
        declared, request = set(self.declared(paths)), self.values.get("request", "")
        return [path for path in paths if path in declared or path in request]


class OpenItem(NamedTuple):
    """Something that is still to be settled, such as a gap, a finding or a todo."""

    kind: str
    # None if it belongs to no phase.
    phase: str | None
    path: str
    text: str
    # Whether it keeps a milestone from being closed.
    is_blocking: bool = False
    # Whether its milestone was closed even so. Only the list of what is open knows.
    is_shipped: bool = False

    @property
    def line(self) -> str:
        where = f" in {self.phase}" if self.phase else ""
        return f"{self.kind}{where}: {' '.join(self.text.split())}"


@dataclass(frozen=True)
class Phase:
    """Plans that are verified together. In `.gsd/`, it is a slice."""

    id: str
    name: str
    folder: str | None = None
    plans: tuple[Plan, ...] = ()
    has_summaries: bool = False
    closed_in_roadmap: bool = False
    in_milestone: bool = True
    backlog: bool = False
    # passed, gaps_found or human_needed. None also if it is unreadable, or older than the work.
    verification: str | None = None
    plan_review: str | None = None
    review_round: int = 1
    ticket: str | None = None
    milestone: str | None = None
    # Other phases. None if the roadmap does not say, so that it follows all that come before it.
    depends_on: tuple[str, ...] | None = None
    # Why none of it may run, as when its milestone is parked.
    on_hold: str | None = None
    # A finished plan that found that the rest cannot go ahead as written.
    blocker: str | None = None
    # A slice is closed by a summary of its own.
    lacks_summary: bool = False
    # Summaries beyond its plans, which have been deleted since.
    summaries_alone: int = 0
    # The day on which it passed its verification.
    verified_on: str | None = None
    # Requirements that a verdict found wanting, and none has passed since. `*` is all its own.
    wanting: frozenset[str] = frozenset()
    open: tuple[OpenItem, ...] = ()
    # The documents, such as "code_review", that an auditor has to write before it is complete.
    audits_due: tuple[str, ...] = ()
    # Those of `open` that block, were found in its present work, and so need plans.
    to_fix: tuple[OpenItem, ...] = ()
    # The roadmap has it in a milestone that has shipped, or in this later one.
    shipped: bool = False
    planned_for: str | None = None
    # The unbuilt phases that the roadmap says it depends on, and why it runs only when named.
    waits_for: tuple[str, ...] = ()
    waits_because: str | None = None

    @property
    def in_scope(self) -> bool:
        """Whether the milestone in hand has to finish it."""
        return self.in_milestone and not self.backlog

    @property
    def awaits_review(self) -> bool:
        return self.plan_review in ("pending", "issues_found")

    @property
    def unfinished(self) -> list[Plan]:
        return [plan for plan in self.plans if not plan.finished]

    @property
    def counts(self) -> tuple[int, int]:
        """Plans done, and plans that count: a skipped one does not."""
        counted = [plan for plan in self.plans if plan.progress is not Progress.SKIPPED]
        return sum(plan.finished for plan in counted), len(counted)

    @property
    def status(self) -> str:
        if self.unfinished:
            return "in_progress" if self.has_summaries else "planned"
        if self.closed_in_roadmap:
            return "complete"
        if self.to_fix:
            return "gaps_found"
        if self.verification == "passed":
            return "verified" if self.lacks_summary or self.audits_due else "complete"
        if self.verification in ("gaps_found", "human_needed"):
            return self.verification
        return "executed" if self.plans or self.has_summaries else "unplanned"

    @property
    def heading(self) -> str:
        return self.heading_as(self.status)

    def heading_as(self, status: str) -> str:
        done, total = self.counts
        facts = (status.replace("_", " "), f"{done}/{total}" if total else "", self.ticket)
        return f"Phase {self.id} {self.name}: {', '.join(filter(None, facts))}"


class Milestone(NamedTuple):
    id: str
    name: str
    # active, queued, parked or complete
    status: str
    folder: str | None = None
    # Why it is parked, or what it waits for.
    reason: str | None = None
    # None also when slices have been added or reopened since.
    validation: str | None = None
    depends_on: tuple[str, ...] = ()
    # It says which milestones it depends on, if any, so its place in the queue need not.
    states_dependencies: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Project:
    """All that one planning tree says."""

    phases: tuple[Phase, ...] = ()
    problems: tuple[str, ...] = ()
    # In queue order. Empty in a layout that holds one milestone at a time.
    milestones: tuple[Milestone, ...] = ()
    # What milestones' own verdicts leave open. Each phase has its own.
    open: tuple[OpenItem, ...] = ()
    # How the files disagree on which milestone is active. It is among the problems too.
    milestone_doubt: str | None = None
    # Its audit found gaps, and plans have landed since.
    is_audit_due: bool = False
    # Finished work that is archived, or has lost its plans. It is good only for looking names up.
    history: tuple[Phase, ...] = ()

    @property
    def plans_done(self) -> int:
        """In the milestone in hand."""
        return sum(phase.counts[0] for phase in self.phases if phase.in_scope)

    @property
    def active(self) -> Milestone | None:
        return next((each for each in self.milestones if each.status == "active"), None)

    @property
    def plans(self) -> Iterator[Plan]:
        return (plan for phase in self.phases for plan in phase.plans)

    @cached_property
    def _by_id(self) -> dict[str, list[Plan]]:
        found: dict[str, list[Plan]] = {}
        for plan in self.plans:
            found.setdefault(plan.id, []).append(plan)
        return found

    def dependencies(self, plan: Plan) -> list[Plan]:
        return [other for id in plan.depends_on for other in self._by_id.get(id, ())]

    def faults(self, plans: Iterable[Plan]) -> list[str]:
        """What is wrong with these plans, or with unfinished ones that they need."""
        pending = [plan for plan in plans if not plan.finished]
        reached = {plan.path: plan for plan in pending}
        graph: dict[str, list[str]] = {}
        while pending:
            plan = pending.pop()
            needed = [other for other in self.dependencies(plan) if not other.finished]
            graph[plan.path] = [other.path for other in needed]
            pending += [other for other in needed if other.path not in reached]
            reached.update({other.path: other for other in needed})
        faults = [error for plan in reached.values() for error in plan.errors]
        for cycle in cycles(graph):
            chain = " -> ".join(reached[path].id for path in cycle)
            faults.append(f"{cycle[0]}: depends_on makes a cycle: {chain}")
        return faults

    def reopened(self, paths: Iterable[str]) -> "Project":
        wanted = set(paths)

        def reopen(plan: Plan) -> Plan:
            return replace(plan, progress=Progress.PENDING) if plan.path in wanted else plan

        return self.with_plans(reopen) if wanted else self

    def with_plans(self, change: Callable[[Plan], Plan]) -> "Project":
        phases = (replace(phase, plans=tuple(map(change, phase.plans))) for phase in self.phases)
        return replace(self, phases=tuple(phases))

    def phase_with_id(self, id: str) -> Phase | None:
        return next((phase for phase in self.phases if phase.id == id), None)

    @cached_property
    def _phase_by_path(self) -> dict[str, Phase]:
        return {plan.path: phase for phase in self.phases for plan in phase.plans}

    def plan_at(self, path: str) -> Plan | None:
        phase = self._phase_by_path.get(path)
        return next(plan for plan in phase.plans if plan.path == path) if phase else None

    def phase_of(self, plan: Plan) -> Phase:
        return self._phase_by_path[plan.path]

    def phases_of(self, plans: Iterable[Plan]) -> list[Phase]:
        """Once each. A plan that is not in this project has none."""
        found = filter(None, (self._phase_by_path.get(plan.path) for plan in plans))
        return list({phase.folder: phase for phase in found}.values())


def cycles(graph: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """The first few. No two share a node."""
    for _ in range(_MOST_CYCLES):
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
        yield cycle
        graph = {**graph, **dict.fromkeys(cycle, ())}


class Summary(NamedTuple):
    """What an agent says about its own work."""

    status: str = ""
    progress: Progress = Progress.DONE
    cited_commits: tuple[str, ...] = ()
    found_blocker: bool = False
    # Why it stopped, if it did.
    reason: str = ""
    # Verify commands that it holds to be wrong, each with why.
    waived: Mapping[str, str] = {}
    # Why new work cannot land with it, such as "is empty". On the target, only `progress` counts.
    flaw: str = ""
    completed_on: str = ""


class Requirement(NamedTuple):
    id: str
    text: str
    is_met: bool
    phase: str | None = None
    # Its id before a migration, which plans may still cite.
    legacy_id: str | None = None

    @property
    def names(self) -> set[str]:
        return {self.id.lower(), (self.legacy_id or self.id).lower()}


class Candidate(NamedTuple):
    """A plan's finished work, about to be merged. `base..head` are its commits."""

    plan: Plan
    checkout: Path
    target: str
    base: str
    head: str
    changed: tuple[str, ...]


class Event(NamedTuple):
    """Something that happened in a run. docs/plugins.md lists the kinds."""

    kind: str
    plan: str | None = None
    message: str = ""
    data: Mapping[str, object] = {}
