"""What earlier phases decided and built, cut to a size that a prompt can carry."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase, Progress, Project
from gsd_git.patterns import regex
from gsd_git.planning.archives import Archive, archives
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.summaries import gist
from gsd_git.wording import listing, one_line, printable

_MOST_PHASES, _MOST_SUMMARIES = 30, 20
_DECISIONS = regex(r"(?i)<decisions>")
_END = regex(r"(?i)</decisions>|<(?:specifics|deferred|code_context|canonical_refs)>")


class _Record(NamedTuple):
    """The paths of a phase's or a milestone's files, as they are now."""

    name: str
    context: str
    summaries: list[str]


@dataclass(frozen=True, eq=False)
class Earlier:
    """The nearest work comes first. With no phase, all of it is earlier."""

    files: Files
    layout: Layout
    config: Config
    project: Project
    phase: Phase | None

    def decisions(self) -> str:
        budget, parts, left_out = self.config.memory_budget, [], []
        for name, path, _ in self._records:
            if not (text := self._text(path)):
                continue
            said = decisions_in(text)
            if said and len(said) <= budget:
                budget -= len(said)
                quoted = "\n".join(f"> {line}" for line in said.split("\n"))
                parts.append(f"{name}, in `{path}`:\n\n{quoted}")
            else:
                left_out.append(f"`{path}`")
        if left_out:
            parts.append(f"Read the decisions in {listing(left_out, _MOST_PHASES)}.")
        lead = (
            "These decisions were made for earlier work, and still hold. The latest come first. "
            "Where two conflict, the later one wins."
        )
        return printable("\n\n".join([lead, *parts])) if parts else ""

    def work(self) -> str:
        found = ((path, self._text(path)) for each in self._records for path in each.summaries)
        lines = (f"- `{path}`: {one_line(gist(text), 240)}" for path, text in found if text)
        listed = "\n".join(islice(lines, _MOST_SUMMARIES))
        lead = "This was built before, the latest first. Read the summaries that bear on your work."
        return f"{lead}\n\n{listed}" if listed else ""

    @cached_property
    def _records(self) -> list[_Record]:
        return list(islice(self._walk(), _MOST_PHASES))

    def _walk(self) -> Iterator[_Record]:
        phases = list(self.project.phases)
        if self.phase:
            at = phases.index(self.phase)
            # Phases are not always built in the order of their numbers.
            phases[at:] = [each for each in phases[at + 1 :] if each.has_summaries]
        yield from self._of_phases(self.files, phases)
        for archive in archives(self.files, self.layout.planning.root):
            yield from self._of_archive(archive)

    def _of_archive(self, archive: Archive) -> Iterator[_Record]:
        phases = list(self.layout.load(archive, self.config).phases)
        for name, context, summaries in self._of_phases(archive, phases):
            moved = [archive.where(path) for path in summaries]
            yield _Record(f"{name} of {archive.version}", archive.where(context), moved)

    def _of_phases(self, files: Files, phases: list[Phase]) -> Iterator[_Record]:
        seen = {None, self.phase.milestone if self.phase else None}
        for phase in reversed(phases):
            if not phase.folder or phase.backlog or not (phase.in_milestone or phase.has_summaries):
                continue
            paths = self.layout.documents(files, self.config, phase)
            if phase.milestone not in seen:
                seen.add(phase.milestone)
                name = f"Milestone {phase.milestone}"
                yield _Record(name, paths["brief"], [paths["milestone_summary"]])
            done = [plan.summary_path for plan in phase.plans if plan.progress is Progress.DONE]
            if (own := paths.get("slice_summary")) and self._text(own):
                done = [own]
            yield _Record(f"Phase {phase.id}", paths["context"], done[::-1])

    def _text(self, path: str) -> str:
        try:
            return read_text(self.files, path) or ""
        except InputError:
            return ""  # An old file that cannot be read must not stop new work.


def decisions_in(context: str) -> str:
    """A CONTEXT file's `<decisions>`, or else its sections on decisions, without blank lines."""
    if start := _DECISIONS.search(context):
        lines = Document(_END.split(context[start.end() :], maxsplit=1)[0]).lines
    else:
        document, lines, end = Document(context), [], 0
        for heading in document.headings:
            if heading.level > 1 and heading.line >= end and "decisions" in heading.text.lower():
                end = heading.end
                lines += document.lines[heading.line + 1 : end]
    return "\n".join(line.rstrip() for line in lines if line.strip())
