"""Loading a `.planning/` tree: identity from paths, progress from plans and summaries."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase, Plan, Project
from gsd_git.planning.dotplanning import names, plans
from gsd_git.planning.dotplanning.dependencies import Resolver
from gsd_git.planning.dotplanning.own_files import own_file
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.files import Files, find, join, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.reviews import with_reviews
from gsd_git.planning.tickets import ticket_in
from gsd_git.wording import listing, one_line

_ARCHIVE_DEPTH = 3


class Loader:
    def __init__(self, files: Files, planning: PlanningRoot, config: Config) -> None:
        self._files = files
        self._planning = planning
        self._config = config
        self._problems: list[str] = []
        # Ids of summaries whose plan is gone. Other plans may still depend on them.
        self._history: list[Phase] = []
        try:
            text = read_text(files, find(files, planning.root, "ROADMAP.md"))
        except InputError as error:
            self._problems.append(error.message)
            text = None
        self._roadmap = Roadmap(text or "")
        self._roadmap_keys = self._roadmap.keys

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
        for mention in self._roadmap.listed():
            if names.key(mention.id) not in on_disk:
                id = names.padded(mention.id)
                phases.append(self._with_roadmap(Phase(id, mention.name)))
        phases.sort(key=lambda phase: (names.order(phase.id), phase.folder or ""))

        resolver = Resolver(phases, [*self._history, *self.archived_phases()])
        resolved = [
            replace(phase, plans=tuple(map(resolver.resolve, phase.plans))) for phase in phases
        ]
        return Project(tuple(resolved), tuple(self._problems))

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
            project_dir = self._planning.project_dir
            found = plans.load_plans(
                self._files, folder, paths, parsed.id, project_dir, self._config
            )
            summaries = plans.ids_of(paths, "SUMMARY", parsed.id)
            self._history.append(_stub("", folder, summaries))
            phase = Phase(
                parsed.id,
                parsed.slug,
                folder,
                tuple(found),
                has_summaries=bool(summaries),
            )
            own = partial(own_file, phase, paths)
            ticket = ticket_in(self._value(own("CONTEXT"), self._config.ticket_field))
            phase = with_reviews(replace(phase, ticket=ticket), self._files, own, self._config)
            yield self._with_roadmap(phase)

    def _value(self, path: str | None, key: str) -> str | None:
        if path is None:
            return None
        try:
            value = Frontmatter(Document(read_text(self._files, path) or ""), path).text(key)
        except InputError as error:
            self._problems.append(error.message)
            return None
        return one_line(value) if value else None

    def _with_roadmap(self, phase: Phase) -> Phase:
        roadmap = self._roadmap
        section, box, row = roadmap.mentions_of(phase)
        mentions = [mention for mention in (section, box, row) if mention]
        outline = [mention for mention in (section, box) if mention]
        in_history = bool(outline) and all(mention.in_history for mention in outline)
        ticked = box.complete if box else any(mention.complete for mention in mentions)
        # A roadmap may drop shipped phases altogether, while their folders stay.
        dropped = not mentions and any(
            names.order(key) > names.order(phase.id) for key in self._roadmap_keys
        )
        return replace(
            phase,
            ticket=phase.ticket or (roadmap.ticket(section) if section else None),
            closed_in_roadmap=ticked or (in_history and box is None),
            in_milestone=not in_history and not dropped,
            backlog=names.order(phase.id)[:2] == ("", 999),
        )

    def archived_phases(self) -> Iterator[Phase]:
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
                if parsed and paths:
                    ids = plans.ids_of(paths, "PLAN", parsed.id)
                    ids |= plans.ids_of(paths, "SUMMARY", parsed.id)
                    yield replace(_stub(parsed.id, folder, ids), name=parsed.slug)
                elif depth < _ARCHIVE_DEPTH:
                    pending.append((folder, depth + 1))


def _stub(phase_id: str, folder: str, ids: dict[str, str]) -> Phase:
    """A phase that is good only for looking names up."""
    stubs = tuple(Plan(id, phase_id, path, path) for path, id in ids.items())
    return Phase(phase_id, "", folder if phase_id else None, stubs)
