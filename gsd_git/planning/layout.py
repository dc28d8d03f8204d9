"""What the rest of the product may ask of a layout. Nothing else knows a file format."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gsd_git.config import Config, Layer
from gsd_git.errors import InputError
from gsd_git.model import Milestone, Phase, Plan, Project, Requirement, Unit
from gsd_git.planning.files import EditedFiles, Files, MovedFiles, encode
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.planning.derivation import Occasion
    from gsd_git.planning.namesakes import Clash, Namesake

# A phase's documents, each with how its file's name ends.
OF_A_PHASE = {
    "context": "CONTEXT",
    "spec": "SPEC",
    "patterns": "PATTERNS",
    "rationale": "RATIONALE",
    "assumptions": "ASSUMPTIONS",
    "research": "RESEARCH",
    "domain": "DOMAIN",
    "ui_spec": "UI-SPEC",
    # Upstream passes over this name when it looks for plans.
    "plan_review": "PLAN-REVIEW",
    "verification": "VERIFICATION",
    "validation": "VALIDATION",
    "code_review": "REVIEW",
    "security": "SECURITY",
    "ui_review": "UI-REVIEW",
    "replan": "REPLAN",
    "diagnosis": "DIAGNOSIS",
}


class WorkstreamNeeded(InputError):
    """The layout is known, but it is not clear which workstream is meant."""

    def __init__(self, message: str, names: list[str]) -> None:
        choices = f"Pick one with --ws or `git gsd workstreams switch`: {listing(names, 20)}."
        super().__init__(message, choices if names else "Run `git gsd workstreams switch --root`.")


class PlanningRoot(NamedTuple):
    """Which planning tree is meant. It is chosen once, so a run stays pinned to it."""

    layout: str
    # The folder that holds the planning folder; empty at the top of the repository.
    project_dir: str
    # The planning folder, and the folder within it that has this timeline's state and phases.
    home: str
    root: str
    workstream: str | None = None
    archived: bool = False


def folder_in(documents: Mapping[str, str], planning: PlanningRoot) -> str:
    """That of the phase whose documents these are, or else of the milestone or planning root."""
    return documents.get("folder") or documents.get("milestone") or planning.root


@dataclass
class Patch:
    """Changes to planning files, and notes on what could not be updated."""

    files: dict[str, bytes] = field(default_factory=dict)
    # Files or folders, each with where it goes. None takes it out of the planning tree.
    moves: dict[str, str | None] = field(default_factory=dict)
    # Then the files' earlier versions are kept, since git may not have them.
    takes_out_text: bool = False
    # Files whose uncommitted changes are the command's own, and so go into its commit.
    own_edits: Collection[str] = ()
    notes: list[str] = field(default_factory=list)
    # What was out of line in the state files, for `doctor`.
    corrected: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, files: Files, texts: Mapping[str, str]) -> "Patch":
        """With those of the texts that are not there already."""
        encoded = {path: encode(text) for path, text in texts.items()}
        return cls({path: new for path, new in encoded.items() if new != files.read(path)})

    def applied_to(self, files: Files) -> Files:
        """The files as it would leave them."""
        return EditedFiles(MovedFiles(files, self.moves), self.files)

    def then(self, later: "Patch") -> "Patch":
        """With a patch that was made from the files as this one leaves them."""
        files, notes = self.files | later.files, [*self.notes, *later.notes]
        return replace(self, files=files, notes=notes, corrected=later.corrected)


class PhaseChange(NamedTuple):
    """What is None stays as it is."""

    name: str | None = None
    goal: str | None = None
    depends_on: Sequence[Phase] | None = None
    requirements: Sequence[str] | None = None
    # Once work has begun, records and commits have its paths.
    keeps_folder: bool = False


class Database(NamedTuple):
    """Another program's store, which it treats as the truth and writes the files from."""

    path: str
    # It changes when the content does.
    fingerprint: str
    # What only the database holds, with a note on each disagreement.
    compare: Callable[[], Patch]


class Shipped(NamedTuple):
    """A milestone that is closed. Its id is empty if the files do not say which one it was."""

    milestone: Milestone
    # Without those in its `Archive`, which is read as a tree of its own.
    phases: list[Phase]


class Brief(NamedTuple):
    """A plan as an agent should read it."""

    text: str
    reading: list[str]
    verify_commands: list[str]


class Layout(Protocol):
    planning: PlanningRoot

    def config_layers(self, files: Files) -> list[Layer]: ...

    def load(self, files: Files, config: Config) -> Project:
        """Never fails on one bad file: that becomes a plan's error or a problem."""

    def find_phase(self, project: Project, name: str) -> Phase: ...

    def find_plan(self, project: Project, name: str) -> Plan: ...

    def look_up(self, project: Project, name: str) -> Sequence[Plan | Phase] | None:
        """What another member means by a name. It is empty if archived, and None if unknown."""

    def ticketless_paths(self, files: Files, project: Project, plans: Collection[Plan]) -> set[str]:
        """Files whose text bears neither on what a name means, nor on these plans' tickets."""

    def brief(self, files: Files, plan: Plan) -> Brief: ...

    def is_scratch(self, path: str) -> bool:
        """Whether this is upstream's own working data, which we neither copy nor restore."""

    def rival(self, checkout: Path) -> str | None:
        """Says how upstream is at work on these files now, if it is."""

    def database(self, checkout: Path, config: Config) -> Database | None: ...

    def state_paths(self, files: Files, plans: Sequence[Plan | Unit]) -> list[str]:
        """The existing files that landing these plans may patch."""

    def record_landing(
        self, files: Files, config: Config, landed: Sequence[Unit], now: datetime
    ) -> Patch:
        """`files` already has the units' outputs."""

    def record_reopening(
        self, files: Files, config: Config, undone: Sequence[Plan], now: datetime
    ) -> Patch:
        """`files` no longer has the plans' summaries."""

    def update_state(
        self, files: Files, project: Project, occasion: "Occasion | None" = None
    ) -> Patch:
        """Make the state files say what is derived from `project`, which is what `files` hold."""

    def dead_locks(self, checkout: Path) -> list[Path]:
        """Other programs' lock files, whose holders have gone."""

    def documents(self, files: Files, config: Config, phase: Phase | None) -> dict[str, str]:
        """Where each document that a role names is, or would go. Plans and summaries are globs."""

    def phase_brief(self, files: Files, phase: Phase) -> str: ...

    def phase_titles(self, files: Files, phases: Sequence[Phase]) -> list[str]:
        """Their names for people, where `name` may be a folder's."""

    def shipped(self, files: Files, config: Config, project: Project) -> list[Shipped]:
        """The newest first. `project` has some of their phases, and the rest are archived."""

    def requirements(self, files: Files) -> list[Requirement]: ...

    def taken_ids(self, files: Files, config: Config) -> list[str]:
        """The numbered ids that are in use. Another branch's can be given as `taken` below."""

    def next_phase_number(self, files: Files, config: Config, taken: Sequence[str] = ()) -> int: ...

    def plan_flaws(self, files: Files, project: Project, phase: Phase) -> list[str]:
        """What code can tell is wrong with a phase's plans."""

    def roadmap_flaws(self, files: Files, project: Project, before: Project) -> list[str]:
        """What code can tell is wrong with a new milestone's roadmap."""

    def approve(self, files: Files, config: Config, phase: Phase, now: datetime) -> Patch:
        """Record that a person has verified the phase."""

    def record_uat(
        self, files: Files, config: Config, phase: Phase, now: datetime, *, reopen: bool
    ) -> Patch:
        """`files` already has what the person said. With `reopen`, a closed phase opens again."""

    def current_milestone(self, files: Files) -> tuple[str, str]:
        """Its version and its name."""

    def milestones(self, files: Files, project: Project) -> Sequence[Milestone]:
        """In queue order."""

    def add_milestone(
        self, files: Files, project: Project, brief: str, taken: Sequence[str] = ()
    ) -> tuple[str, Patch]:
        """At the end of the queue. Also gives its id."""

    def park(self, files: Files, project: Project, milestone: Milestone, marker: str) -> Patch: ...

    def unpark(self, files: Files, project: Project, milestone: Milestone) -> Patch: ...

    def discard(self, files: Files, project: Project, milestone: Milestone) -> Patch: ...

    def skip(
        self,
        files: Files,
        config: Config,
        plans: Sequence[Plan],
        phase: Phase | None,
        now: datetime,
    ) -> Patch:
        """With a phase, that is closed too."""

    def archive_milestone(
        self,
        files: Files,
        phases: Sequence[Phase],
        version: str,
        name: str,
        today: date,
        record: Sequence[str] = (),
    ) -> Patch:
        """`record` are the lines that say what it built and learned."""

    def set_ticket(self, files: Files, config: Config, phase: Phase, ticket: str) -> Patch: ...

    def skeleton(self, files: Files, today: date) -> Patch:
        """Those of a new planning tree's files that do not exist yet."""

    def first_config(self, files: Files, values: Mapping[str, object]) -> Patch:
        """Nothing, if the project has a config file."""

    def set_config(self, files: Files, key: str, value: object) -> Patch: ...

    def add_phase(
        self,
        files: Files,
        config: Config,
        name: str,
        goal: str | None,
        after: Phase | None,
        taken: Sequence[str] = (),
    ) -> tuple[str, Patch]:
        """At the end, or else between `after` and the next. Also gives the new phase's id."""

    def remove_phase(self, files: Files, config: Config, phase: Phase) -> Patch: ...

    def edit_phase(
        self, files: Files, config: Config, phase: Phase, change: PhaseChange
    ) -> Patch: ...

    def move_phase(
        self, files: Files, config: Config, phase: Phase, to: str | None, after: Phase | None
    ) -> tuple[str, Patch]:
        """To a milestone, which may be `active` or `backlog`. Also gives its id there."""

    def renumber_phase(self, files: Files, config: Config, phase: Phase, number: str) -> Patch: ...

    def clashes(self, files: Files, config: Config) -> Sequence["Clash"]:
        """The numbers that more than one phase has."""

    def part_phase(
        self, files: Files, config: Config, clash: "Clash", phase: "Namesake", number: str
    ) -> Patch:
        """Give one of those phases another number. What only names the number stays as it is."""

    def close_gaps(
        self, files: Files, config: Config, begun: Collection[str]
    ) -> tuple[dict[str, str], Patch]:
        """Renumber the phases after the last of these. Also gives the new ids, by the old."""

    def state_lock(self, checkout: Path) -> AbstractContextManager[None]:
        """Keep other programs that write the state files out, briefly."""
