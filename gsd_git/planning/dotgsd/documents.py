"""Where each document that a role names is, and what code can tell is wrong with one."""

from collections.abc import Iterator

from gsd_git.model import Phase, Plan, Project, Requirement
from gsd_git.planning import reviews
from gsd_git.planning.dotgsd import paths
from gsd_git.planning.dotgsd.paths import Folder, key
from gsd_git.planning.dotgsd.requirements import requirements_in
from gsd_git.planning.dotgsd.roadmap import Roadmap
from gsd_git.planning.dotgsd.tasks import entries, says_how_to_verify
from gsd_git.planning.files import Files, find, join, path_of, read_text
from gsd_git.planning.layout import OF_A_PHASE
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.requirement_ids import requirements_of
from gsd_git.wording import listing

_OF_A_SLICE = {**OF_A_PHASE, "slice_summary": "SUMMARY", "uat": "UAT"}
_OF_A_SLICE |= {"assessment": "ASSESSMENT", "uat_results": "ASSESSMENT"}
_OF_A_MILESTONE = {
    "brief": "CONTEXT",
    "draft": "CONTEXT-DRAFT",
    "research": "RESEARCH",
    "project_research": "RESEARCH",
    "milestone_validation": "VALIDATION",
    "milestone_summary": "SUMMARY",
}


def documents(root: str, milestone: Folder, phase: Phase | None) -> dict[str, str]:
    files = milestone.files
    names = ("PROJECT.md", "REQUIREMENTS.md", "CAPTURES.md")
    found = {name[:-3].lower(): path_of(files, root, name) for name in names}
    found |= {
        name: join(root, name) for name in ("codebase", "debug", "quick", "prompts", "triage")
    }
    found |= {name: milestone.at(kind) for name, kind in _OF_A_MILESTONE.items()}
    found["roadmap"] = next(iter(paths.roadmaps(milestone)), milestone.at("ROADMAP"))
    found |= {"milestone": milestone.path, "findings": join(milestone.path, "research")}
    found["slice_summaries"] = join(milestone.path, "S*SUMMARY.md")
    if phase is None:
        return found
    folder = milestone.slice(phase.id.partition("/")[2])
    found |= {name: folder.at(kind) for name, kind in _OF_A_SLICE.items()}
    within = {"findings": "research", "plans": "*PLAN.md", "summaries": "*SUMMARY.md"}
    return (
        found | {"folder": folder.path} | {k: join(folder.path, name) for k, name in within.items()}
    )


def requirements(files: Files, root: str) -> list[Requirement]:
    """Those that are in scope."""
    entries = requirements_in(
        Document(read_text(files, find(files, root, "REQUIREMENTS.md")) or "")
    )
    return [entry.requirement for entry in entries if entry.status in ("active", "validated")]


def slice_brief(files: Files, root: str, phase: Phase) -> str:
    milestone, _, id = phase.id.partition("/")
    path = next(iter(paths.roadmaps(paths.milestone_folder(files, root, milestone))), None)
    roadmap = Roadmap(read_text(files, path) or "")
    entry = roadmap.slices.get(key(id))
    text = roadmap.brief(entry) if entry else f"{id}: {phase.name}"
    owned = [r.id for r in requirements(files, root) if r.phase == phase.id and not r.is_met]
    if owned and not requirements_of(text):
        text += f"\n\nRequirements: {', '.join(owned)}"
    return text


def plan_flaws(files: Files, root: str, project: Project, phase: Phase) -> Iterator[str]:
    path = paths.slice_folder(files, root, phase.id).find("PLAN")

    def unverified(plan: Plan) -> list[str]:
        return [] if says_how_to_verify(files, plan, path) else ["its work"]

    yield from reviews.plan_flaws(
        project, phase, requirements_of(slice_brief(files, root, phase)), unverified
    )
    listed = entries(Document(read_text(files, path) or ""))
    unlisted = [
        p.id for p in phase.unfinished if p.path != path and key(p.id.split("/")[2]) not in listed
    ]
    if unlisted:
        yield f"The slice's plan does not list {listing(unlisted)} under `## Tasks`."


def roadmap_flaws(files: Files, root: str, project: Project, before: Project) -> Iterator[str]:
    yield from reviews.slice_flaws(project, before, needs_work=True)
    ahead = {each.id for each in project.phases if each.in_milestone and each.status != "complete"}
    if not any(each.phase in ahead and not each.is_met for each in requirements(files, root)):
        yield "No active requirement has one of these slices as its `Primary owning slice`."
