"""What a role is: a prompt, tools, the paths that it may write, and rules for its output."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from gsd_git.config import Config
from gsd_git.model import JobStep, OpenItem, Phase, Project, Unit
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.stamps import stamped, stated
from gsd_git.planning.summaries import first_sentence
from gsd_git.planning.verdicts.report import Report

TIERS = ("opus", "sonnet", "haiku")
# The tier under the profiles quality, balanced and budget.
THINKER = ("opus", "opus", "sonnet")
BUILDER = ("opus", "sonnet", "sonnet")
READER = ("sonnet", "sonnet", "haiku")

# Inputs. A name in braces is a planning document, whose path the layout gives.
ABOUT_PROJECT = ("{project}", "{brief}", "{requirements}", "{roadmap}", "{context}")
ABOUT_PHASE = (*ABOUT_PROJECT, "{plans}", "{summaries}")
FOR_PLANNING = (
    *ABOUT_PHASE,
    *("{spec}", "{assumptions}", "{research}", "{domain}", "{patterns}", "{ui_spec}"),
    *("{rationale}", "{codebase}/*.md"),
)
ABOUT_MILESTONE = (*ABOUT_PROJECT, "{slice_summaries}")


class Scope(Enum):
    """What a role's work is about, which says when it can run."""

    PHASE = auto()
    # A phase whose plans are verified, and which this role closes; and one that is closed.
    VERIFIED_PHASE = auto()
    CLOSED_PHASE = auto()
    # A milestone with no phases yet; one whose phases are closed; one that this role closes.
    NEW_MILESTONE = auto()
    BUILT_MILESTONE = auto()
    VALIDATED_MILESTONE = auto()
    PROJECT = auto()
    # Work that a person asks for in words. While it is held, the loop goes on.
    JOB = auto()
    # Work that only a post-unit hook starts.
    REWORK = auto()
    # A role that only reads. Its own command starts it, and nothing of it lands.
    READ_ONLY = auto()

    @property
    def has_phase(self) -> bool:
        return self in (Scope.PHASE, Scope.VERIFIED_PHASE, Scope.CLOSED_PHASE)


@dataclass(frozen=True, eq=False, repr=False)
class Output:
    """The planning files as they are with one unit's work in them."""

    unit: Unit
    files: Files
    layout: Layout
    config: Config
    # The project without that work, where a role's rules are being asked about it.
    before: Project = field(default_factory=Project)
    # And the files that it started from.
    files_before: Files | None = None
    # The project's folder in the person's checkout, which has their settings for its tools.
    folder: Path | None = None

    @cached_property
    def project(self) -> Project:
        return self.layout.load(self.files, self.config)

    @property
    def phase(self) -> Phase | None:
        return self.project.phase_with_id(self.unit.phase)

    @property
    def text(self) -> str:
        return read_text(self.files, self.unit.output) or ""

    @property
    def report(self) -> Report:
        return Report.at(self.files, self.unit.output)

    @property
    def open_items(self) -> list[OpenItem]:
        """Those that come from its output."""
        phases = self.project.phases
        every = [*self.project.open, *(item for phase in phases for item in phase.open)]
        return [item for item in every if item.path == self.unit.output]

    def path_of(self, document: str) -> str:
        return self.layout.documents(self.files, self.config, self.phase)[document]

    def says(self, key: str) -> str:
        """A value in the output's frontmatter, in lower case."""
        return stated(self.files, self.unit.output, key).lower()

    def with_values(self, values: Mapping[str, str]) -> dict[str, str]:
        """The output's path and its text, with these set in the frontmatter."""
        return {self.unit.output: stamped(self.text, values)}

    def verdict_problems(self, key: str, verdicts: Sequence[str]) -> Iterator[str]:
        report = self.report
        if report.flaw:
            yield f"{self.unit.output} {report.flaw}."
        elif report.value(key).lower() not in verdicts:
            wanted = " or ".join(verdicts)
            yield f"{self.unit.output} must begin with frontmatter whose {key} is {wanted}."


@dataclass(frozen=True)
class Role:
    """A role with rules of its own overrides the methods."""

    name: str
    # What `GSD_OUTPUT` names.
    output: str = ""
    inputs: tuple[str, ...] = ABOUT_PROJECT
    tools: tuple[str, ...] = ()
    # More planning files that it may write, even owned ones.
    documents: tuple[str, ...] = ()
    # Globs for the other files that it may write.
    writes: tuple[str, ...] = ()
    # One agent runs for each of these at once, with `{focus}` in its output.
    sides: Mapping[str, str] = field(default_factory=dict)
    tiers: tuple[str, ...] = READER
    interviews: bool = False
    # In place of `roles/<name>.md`, for a plugin's role.
    prompt: str | None = None
    scope: Scope = Scope.PHASE
    # Its output is a summary, whose decisions and lessons go into the project's memory.
    summarizes: bool = False
    # For a workflow's step, in one job.
    step: JobStep | None = None

    def problems(self, output: Output) -> Iterable[str]:
        """Why this output cannot land."""
        return ()

    def doubts(self, output: Output) -> Iterable[str]:
        """As `problems`, but a person may allow these with `land --accept`."""
        return ()

    def dropped_lines(self, output: Output) -> list[str]:
        """Those about shipped work or the backlog that its rewrite of the roadmap lacks."""
        return []

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        """New texts for planning files, once it lands. Doing it twice must do no harm."""
        return {}

    def found(self, output: Output) -> list[str]:
        """What its landed work comes to, in a few lines for the person."""
        report = output.report
        stated = report.status("verdict" if "verdict" in report.front else "status")
        return [stated.replace("_", " ") or first_sentence(output.text)]

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        """For its prompt, when a person asks for it and no rule says why it is due."""
        return {}

    def turn(self, phase: Phase | None) -> str:
        """Its attempts are counted afresh whenever this changes."""
        return ""

    def is_moot(self, phase: Phase) -> bool:
        """Whether its unlanded work on this phase no longer matters."""
        return False
