"""Loading a `.planning/` tree: identity from paths, progress from plans and summaries."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase, Plan, Project
from gsd_git.planning.dotplanning import names, plans
from gsd_git.planning.dotplanning.dependencies import Resolver
from gsd_git.planning.dotplanning.grouping import Mention
from gsd_git.planning.dotplanning.milestone_queue import doubt, stated_version
from gsd_git.planning.dotplanning.own_files import audits_of_milestone, own_file
from gsd_git.planning.dotplanning.phase_needs import Needs
from gsd_git.planning.dotplanning.roadmap import Roadmap, shared_roadmap
from gsd_git.planning.dotplanning.titles import BACKLOG, PLANNED, SHIPPED
from gsd_git.planning.files import Files, find, join, path_of, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.parsed import Parsed
from gsd_git.planning.reviews import with_reviews
from gsd_git.planning.tickets import ticket_in
from gsd_git.planning.verdicts.report import Report
from gsd_git.wording import listing, one_line

_ARCHIVE_DEPTH = 3


class Loader:
    def __init__(
        self, files: Files, planning: PlanningRoot, config: Config, parsed: Parsed
    ) -> None:
        self._parsed = parsed
        self._files = files
        self._planning = planning
        self._config = config
        self._problems: list[str] = []
        # Ids of summaries whose plan is gone. Other plans may still depend on them.
        self._history: list[Phase] = []
        # Folders of another milestone's phases, whose numbers are in use again.
        self._set_aside: list[Phase] = []
        self._path = path_of(files, planning.root, "ROADMAP.md")
        try:
            text = read_text(files, self._path)
        except InputError as error:
            self._problems.append(error.message)
            text = None
        self._roadmap = shared_roadmap(text or "", stated_version(files, planning.root))
        self._roadmap_keys = self._roadmap.keys
        listed = (each for each in self._roadmap.mentions if each.milestone.state != BACKLOG)
        self._last = max((names.order(each.id) for each in listed), default=None)

    def load(self) -> Project:
        phases = list(self._phases_on_disk())
        on_disk: dict[str, list[str]] = {}
        for phase in phases:
            on_disk.setdefault(names.key(phase.id), []).append(phase.folder or "")
        self._problems += [
            f"phase {key} has more than one folder: {listing(folders)}"
            for key, folders in on_disk.items()
            if len(folders) > 1
        ]
        self._problems += dict.fromkeys(
            f"{self._path}: two phases have the number {one.id}: {one.name} and {other.name}"
            for one, other in self._roadmap.doubled()
        )
        for mention in self._roadmap.listed():
            if names.key(mention.id) not in on_disk:
                id = names.padded(mention.id)
                phases.append(self._with_roadmap(Phase(id, mention.name)))
        phases.sort(key=lambda phase: (names.order(phase.id), phase.folder or ""))

        archived = [*self._archived, *self._set_aside]
        numbers = {names.key(phase.id) for phase in archived}
        needs = Needs(self._roadmap, phases, lambda id: names.key(id) in numbers)
        phases, problems = needs.applied(self._path)
        in_doubt = doubt(self._files, self._planning.root, self._roadmap)
        self._problems += [*problems, *filter(None, [in_doubt])]
        history = (*self._history, *archived)
        resolver = Resolver(phases, history)
        resolved = [
            replace(phase, plans=tuple(map(resolver.resolve, phase.plans))) for phase in phases
        ]
        project = Project(
            tuple(resolved), tuple(self._problems), milestone_doubt=in_doubt, history=history
        )
        for path in audits_of_milestone(self._files, self._planning.root):
            from gsd_git.planning.verdicts.milestone import with_audit

            project = with_audit(project, Report.at(self._files, path))
        return project

    def _parse_folder(self, name: str, paths: list[str]) -> names.PhaseName | None:
        prefixed = self._config.phase_id_convention == "milestone-prefixed"
        code = self._config.project_code
        return names.parse_phase_folder(name, paths, self._roadmap_keys, code, prefixed)

    def _phases_on_disk(self) -> Iterator[Phase]:
        parent = find(self._files, self._planning.root, "phases")
        if parent is None:
            return
        for name, is_folder in sorted(self._files.names(parent).items()):
            if not is_folder:
                continue
            folder = join(parent, name)
            paths = plans.phase_files(self._files, folder)
            parsed = self._parse_folder(name, paths)
            if parsed is None:
                if any(names.stem(path, "PLAN") is not None for path in paths):
                    self._problems.append(f"{folder} has plans but no phase number in its name")
                continue
            if self._is_of_another_milestone(parsed):
                self._set_aside.append(_archived_phase(self._files, parsed, folder, paths))
                continue
            where = folder, paths, parsed, self._planning.project_dir
            phase, history, problems = self._parsed.get(
                folder, _read_phase, self._files, *where, self._config
            )
            self._history.append(history)
            self._problems += problems
            yield self._with_roadmap(phase)

    def _is_of_another_milestone(self, folder: names.PhaseName) -> bool:
        """Where numbers restart, a folder goes with the phase whose name is most like its own."""
        current = self._roadmap.current(folder.id)
        if not current or current[0].in_history:
            return False

        def likeness(mentions: Iterable[Mention]) -> float:
            return max((names.likeness(folder.slug, each.name) for each in mentions), default=0)

        own = likeness(current)
        others = set(self._roadmap.numbered(folder.id)) - set(current)
        if others or own or not folder.slug:
            return likeness(others) > own
        if archived := [each for old in self._old_roadmaps for each in old.numbered(folder.id)]:
            return likeness(archived) > 0
        shipped = (each for each in self._roadmap.milestones if each.state == SHIPPED)
        was_used = any(names.covers(span, folder.id) for each in shipped for span in each.spans)
        return was_used and all(names.key(old.id) != names.key(folder.id) for old in self._archived)

    @cached_property
    def _old_roadmaps(self) -> list[Roadmap]:
        folder = join(self._planning.root, "milestones")
        found = (name for name in self._files.names(folder) if name.upper().endswith("ROADMAP.MD"))
        contents = (self._files.read(join(folder, name)) or b"" for name in found)
        return [Roadmap(content.decode(errors="replace")) for content in contents]

    def _with_roadmap(self, phase: Phase) -> Phase:
        roadmap = self._roadmap
        section, box, _ = roadmap.mentions_of(phase)
        milestone = roadmap.milestone_of(phase.id)
        state = milestone.state if milestone else None
        ticked = box.complete if box else any(each.complete for each in roadmap.all_of(phase))
        # A roadmap may drop shipped phases altogether, while their folders stay.
        dropped = not milestone and self._last and self._last > names.order(phase.id)
        return replace(
            phase,
            ticket=phase.ticket or (roadmap.ticket(section) if section else None),
            closed_in_roadmap=ticked or (state == SHIPPED and box is None),
            in_milestone=state not in (SHIPPED, PLANNED) and not dropped,
            backlog=state in (BACKLOG, PLANNED),
            shipped=state == SHIPPED,
            planned_for=milestone.label or "a later milestone"
            if milestone and state == PLANNED
            else None,
        )

    def archived_phases(self) -> list[Phase]:
        """After `load`, also those that have kept their folders while their numbers were reused."""
        return [*self._archived, *self._set_aside]

    @cached_property
    def _archived(self) -> list[Phase]:
        return list(self._in_archives())

    def _in_archives(self) -> Iterator[Phase]:
        roots = dict.fromkeys((self._planning.root, self._planning.home))
        kinds = ("milestones", "archive", "archives", "phases/archive")
        pending = [(join(root, kind), 1) for root in roots for kind in kinds]
        while pending:
            parent, depth = pending.pop()
            for name, is_folder in self._files.names(parent).items():
                # Another workstream's archive has ids of its own.
                if not is_folder or name.startswith("ws-"):
                    continue
                folder = join(parent, name)
                paths = plans.phase_files(self._files, folder)
                parsed = None if name.endswith("-phases") else self._parse_folder(name, paths)
                phase = None
                if parsed and paths:
                    phase = self._parsed.get(
                        folder, _archived_phase, self._files, parsed, folder, paths
                    )
                    yield phase
                # `v1.0/` with a copy of the roadmap in it looks like a phase that has no plans.
                may_hold_phases = not phase or (name[0] in "vV" and not phase.plans)
                if may_hold_phases and depth < _ARCHIVE_DEPTH:
                    pending.append((folder, depth + 1))


def _read_phase(
    files: Files,
    folder: str,
    paths: list[str],
    name: names.PhaseName,
    project_dir: str,
    config: Config,
) -> tuple[Phase, Phase, tuple[str, ...]]:
    """The phase as its folder has it, the ids of its summaries as a stub, and problems."""
    summaries = plans.ids_of(paths, "SUMMARY", name.id)
    found = plans.load_plans(files, folder, paths, name.id, project_dir, config)
    phase = Phase(
        name.id,
        name.slug,
        folder,
        tuple(found),
        has_summaries=bool(summaries),
        summaries_alone=max(0, len(summaries) - len(found)),
    )
    own = partial(own_file, phase, paths)
    problems: tuple[str, ...] = ()
    if path := own("CONTEXT"):
        try:
            value = Frontmatter(Document(read_text(files, path) or ""), path).text(
                config.ticket_field
            )
            phase = replace(phase, ticket=ticket_in(one_line(value) if value else None))
        except InputError as error:
            problems = (error.message,)
    return with_reviews(phase, files, own, config), _stub("", folder, summaries), problems


def _archived_phase(files: Files, name: names.PhaseName, folder: str, paths: list[str]) -> Phase:
    """Known by the names of its files alone."""
    ids = plans.ids_of(paths, "PLAN", name.id) | plans.ids_of(paths, "SUMMARY", name.id)
    return replace(_stub(name.id, folder, ids), name=name.slug)


def _stub(phase_id: str, folder: str, ids: dict[str, str]) -> Phase:
    """A phase that is good only for looking names up."""
    stubs = tuple(Plan(id, phase_id, path, path) for path, id in ids.items())
    return Phase(phase_id, "", folder if phase_id else None, stubs)
