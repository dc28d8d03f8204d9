"""Where each planning document is, or would go, and what code can tell is wrong with one."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from gsd_git.config import Config
from gsd_git.model import Phase, Plan, Project, Requirement
from gsd_git.planning import reviews
from gsd_git.planning.dotplanning import names, plans
from gsd_git.planning.dotplanning.grouping import Mention
from gsd_git.planning.dotplanning.milestone_queue import current_milestone, stated_version
from gsd_git.planning.dotplanning.own_files import audits_of_milestone, own_file
from gsd_git.planning.dotplanning.requirements import Register
from gsd_git.planning.dotplanning.roadmap import Roadmap, shared_roadmap
from gsd_git.planning.files import Files, find, join, path_of, read_text
from gsd_git.planning.layout import OF_A_PHASE, PlanningRoot
from gsd_git.planning.markdown import verify
from gsd_git.planning.requirement_ids import requirement_key, requirements_of
from gsd_git.planning.verdicts.report import Report
from gsd_git.wording import listing, slugify


def folder_name(config: Config, id: str, name: str) -> str:
    code = config.project_code if names.can_prefix(config.project_code or "") else None
    return "-".join(filter(None, (code, id, slugify(name).lower() or "phase")))


def documents(
    files: Files, planning: PlanningRoot, config: Config, phase: Phase | None
) -> dict[str, str]:
    at = partial(path_of, files)
    home, root = planning.home, planning.root
    found = {name.lower(): at(root, f"{name}.md") for name in ("ROADMAP", "REQUIREMENTS")}
    found |= {name: join(home, name) for name in ("codebase", "debug", "quick", "prompts")}
    found |= {"triage": join(root, "triage"), "captures": at(root, "CAPTURES.md")}
    found |= {"project": at(home, "PROJECT.md"), "brief": at(root, "MILESTONE-CONTEXT.md")}
    found |= {
        "findings": join(root, "research"),
        "research": at(join(root, "research"), "SUMMARY.md"),
    }
    found |= {"project_research": found["research"], "history": at(root, "MILESTONES.md")}
    # A project's first milestone is described by PROJECT.md itself.
    is_first = not planning.workstream and not find(files, root, "MILESTONES.md")
    is_first &= not files.names(join(root, "queue"))
    if is_first and files.read(found["brief"]) is None:
        found["brief"] = found["project"]
    found["milestone_audit"] = next(audits_of_milestone(files, root), None) or join(
        root, f"{current_milestone(files, root)[0]}-MILESTONE-AUDIT.md"
    )
    found["verifications"] = join(at(root, "phases"), "*VERIFICATION.md")
    if phase is None:
        return found
    folder = phase.folder or join(at(root, "phases"), folder_name(config, phase.id, phase.name))
    present = plans.phase_files(files, folder)
    for key, kind in OF_A_PHASE.items():
        found[key] = own_file(phase, present, kind) or join(folder, f"{phase.id}-{kind}.md")
    found["uat_results"] = _uat_in_hand(files, phase, present) or join(folder, f"{phase.id}-UAT.md")
    within = {"findings": "research", "plans": "*PLAN.md", "summaries": "*SUMMARY.md"}
    return found | {"folder": folder} | {key: join(folder, name) for key, name in within.items()}


def _uat_in_hand(files: Files, phase: Phase, present: list[str]) -> str | None:
    """Upstream may have left several. One that has a failure comes first, then any that is open."""
    items = sorted(phase.open, key=lambda item: not item.is_blocking)
    path = next((item.path for item in items if item.kind == "uat"), None)
    rounds = filter(None, (own_file(phase, present, kind) for kind in ("UAT-RETEST", "UAT")))
    return path or max(rounds, key=lambda each: Report.at(files, each).last_run, default=None)


def roadmap_of(files: Files, root: str) -> Roadmap:
    """A copy of its own, which the caller may change."""
    return Roadmap(_roadmap_text(files, root), stated_version(files, root))


def roadmap_to_read(files: Files, root: str) -> Roadmap:
    return shared_roadmap(_roadmap_text(files, root), stated_version(files, root))


def _roadmap_text(files: Files, root: str) -> str:
    return read_text(files, find(files, root, "ROADMAP.md")) or ""


def register_of(files: Files, root: str) -> Register:
    return Register(read_text(files, find(files, root, "REQUIREMENTS.md")) or "")


def requirements(files: Files, root: str) -> list[Requirement]:
    if not (listed := register_of(files, root).listed()):
        return []
    roadmap = roadmap_to_read(files, root)
    sections = sorted(chain(*roadmap.sections.values()), key=lambda each: not each.in_history)
    owners = {
        requirement_key(id): names.padded(section.id)
        for section in sections
        for id in requirements_under(roadmap, section)
    }
    return [each._replace(phase=owners.get(requirement_key(each.id))) for each in listed]


def requirements_under(roadmap: Roadmap, section: Mention | None) -> list[str]:
    document, body = roadmap.document, section.body if section else ()
    return requirements_of("\n".join(document.lines[n] for n in body if n in document.prose))


def phase_brief(files: Files, root: str, phase: Phase) -> str:
    """Its section of the roadmap."""
    roadmap = roadmap_to_read(files, root)
    section = next((each for each in roadmap.all_of(phase) if not each.table), None)
    lines = roadmap.document.lines[section.line : section.body.stop] if section else []
    return "\n".join(lines).strip() or f"Phase {phase.id}: {phase.name}"


def plan_flaws(files: Files, root: str, project: Project, phase: Phase) -> Iterator[str]:
    def unverified(plan: Plan) -> list[str]:
        return verify.tasks_without_verify(read_text(files, plan.path) or "")

    wanted = requirements_of(phase_brief(files, root, phase))
    yield from reviews.plan_flaws(project, phase, wanted, unverified)
    writers: dict[tuple[int | None, str], Plan] = {}
    for plan in phase.unfinished:
        for file in plan.files:
            other = writers.setdefault((plan.declared_wave, file), plan)
            if other is not plan and other.id not in plan.depends_on:
                yield f"{other.id} and {plan.id} are in one wave, and both change {file}."


def roadmap_flaws(files: Files, root: str, project: Project) -> Iterator[str]:
    phases = [
        phase for phase in project.phases if phase.in_milestone and phase.status != "complete"
    ]
    sections = {phase.id: phase_brief(files, root, phase) for phase in phases if not phase.backlog}
    if not sections:
        yield "The roadmap has no `### Phase N: Name` section for work that is still to do."
    for id, section in sections.items():
        if not re.search(r"(?i)\bGoal\b", section):
            yield f"Phase {id} has no Goal."
    yield from (problem for problem in project.problems if "epends on" in problem)
    wanted = [each.id for each in requirements(files, root) if not each.is_met]
    later = [phase_brief(files, root, phase) for phase in project.phases if phase.planned_for]
    mapped = {
        requirement_key(id) for text in (*sections.values(), *later) for id in requirements_of(text)
    }
    if not wanted:
        yield "REQUIREMENTS.md has no unticked requirement, such as `- [ ] **EXP-01**: …`."
    elif missing := [id for id in wanted if requirement_key(id) not in mapped]:
        yield f"No phase's Requirements line has {listing(missing, 30)}."


def next_number(taken: Iterable[str]) -> int:
    """Never 999, which would be taken for the backlog once the phases before it have gone."""
    numbers = (order[1] for order in map(names.order, taken) if not order[0])
    last = max((number for number in numbers if number != 999), default=0)
    return 1000 if last == 998 else last + 1
