"""Defining a milestone, and closing it."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from textwrap import fill

from gsd_git.agents.choice import choose_runtime, known_runtimes
from gsd_git.agents.roles import ROLES
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.host import Host
from gsd_git.model import OpenItem, Phase, Project
from gsd_git.patterns import regex
from gsd_git.planning import accepted, closing, project_file
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.layout import Patch
from gsd_git.project.brief import write_brief
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project, unlanded_work
from gsd_git.project.open_items import open_in_milestone
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.run.branching import require_work_here
from gsd_git.wording import listing, one_line
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.facts import Facts, read_facts
from gsd_git.workflow.loop import Goal
from gsd_git.workflow.steps import Step

_AFTER_THE_ROADMAP = (
    "plan",
    "review",
    "execute",
    "audit",
    "gaps",
    "verify",
    "done",
    "phase-research",
)
_OF_VERIFYING = ("gap", "uat", "verdict")
_GSD_ID = regex(r"(?i)M\d")
_VERSION = regex(r"(?!.*\.\.)[A-Za-z0-9][\w.-]{0,60}\w", re.A)


def define(context: Context, host: Host, command: str, brief: str | None) -> tuple[Goal, list[str]]:
    """The goal that leads to a roadmap, and notes. Without a brief it starts with an interview."""
    facts = read_facts(context, host)
    if any(phase.in_scope for phase in facts.project.phases):
        raise InputError(
            "the roadmap has phases already",
            "Close them with `git gsd complete-milestone`, or use `git gsd queue add`.",
        )
    # A missing agent stops it now.
    choose_runtime(context.config, known_runtimes(host), "roadmapper")
    goal = Goal(command, _AFTER_THE_ROADMAP)
    if brief is not None:
        return goal, write_brief(context, host, brief, None)
    if "brief" not in facts.documents:
        goal.first = interview(facts)
    return goal, []


def interview(facts: Facts) -> Step:
    milestone = " in the next milestone" if "project" in facts.documents else ""
    return Step(ASKED, ROLES["interviewer"], values={"milestone": milestone})


def other_than(context: Context, version: str) -> str | None:
    """The active milestone, if the files name one and this version is another's."""
    named = _named_version(context)
    # GSD 2's ids are no versions, so there any tag will do but another milestone's id.
    if not named or (_GSD_ID.match(named) and not _GSD_ID.match(version)):
        return None
    return None if version.lower().removeprefix("v") == named.lower().removeprefix("v") else named


def close(
    context: Context, host: Host, given: str | None, name: str | None, *, accept: bool = False
) -> tuple[str, list[str]]:
    """Archives the milestone and tags it. Gives its version, and notes."""
    layout = context.layout
    known_version, known_name = layout.current_milestone(context.files.disk)
    is_guessed = not given and not _named_version(context)
    version = given or known_version
    name = name or known_name
    if not _VERSION.fullmatch(version):
        raise InputError(f"{version} cannot be a version", "Give one such as v1.0.")
    items: list[OpenItem] = []
    resolver, today = TicketResolver.of(context, host), date.today()
    label = known_version if context.planning.layout == "gsd" else version
    records: list[closing.Record] = []
    late_notes: list[str] = []
    # A person's edits to PROJECT.md would keep the whole closing from being committed.
    overview = find(context.files.disk, context.planning.home, "PROJECT.md")
    is_edited = overview in context.repo.status().uncommitted

    def update_overview(files: Files) -> tuple[Patch, str]:
        patch = project_file.brought_up_to_date(
            files, context.planning, records[0], label, name, today
        )
        return patch, resolver.message("milestone", f"record {version} in PROJECT.md")

    def change(files: Files) -> tuple[Patch, str]:
        project = load_project(context)
        phases = _phases_to_close(context, project, accept=accept)
        if project.milestone_doubt and not given:
            raise GsdError(project.milestone_doubt, "Correct that, or give the version to close.")
        items.extend(open_in_milestone(layout, files, project))
        records.append(closing.gather(layout, files, context.config, project, phases, items))
        patch = layout.archive_milestone(files, phases, version, name, today, records[0].lines())
        if not is_edited:
            of_overview, _ = update_overview(files)
            patch.files |= of_overview.files
            late_notes.extend(of_overview.notes)
        body = ""
        if accept and items:
            accepted.record(files, context.planning, known_version, items, patch)
            body = f"Accepted as open:\n{_bullets(items)}"
        return patch, resolver.message("milestone", f"close {version}", body, kind="chore")

    notes = edit_planning(context, "complete-milestone", change).notes
    context.store.attempts.forget("")
    # A note may mean that nothing was committed.
    if context.config.create_tag and not notes:
        notes.append(_tag(context, version, is_guessed=is_guessed))
    if is_edited:
        late_notes += edit_planning(context, "complete-milestone", update_overview).notes
    return version, [*notes, *late_notes, *_what_is_left(context, items, accept=accept)]


def _what_is_left(context: Context, items: list[OpenItem], *, accept: bool) -> Iterator[str]:
    if items:
        yield f"{'Accepted as' if accept else 'Still'} open:\n{_bullets(items)}"
    if context.config.branching_strategy != "none":
        yield f"The work is on {context.target}, for you to merge."


def _named_version(context: Context) -> str | None:
    """None if the version is only the next number."""
    files, root = context.files.disk, context.planning.root
    version, _ = context.layout.current_milestone(files)
    if context.planning.layout == "gsd":
        return version
    number = re.escape(version.removeprefix("v"))
    # In a heading, at the start of an entry, or after that word. Prose has other things' versions.
    before = r"^#.{0,80}\bv|^(?:[^\w\n]|<summary>){0,20}v|\bmilestone\W{1,5}v?"
    mention = re.compile(rf"(?im)(?:{before}){number}(?!\.?\d)")
    texts = (read_text(files, find(files, root, name)) for name in ("STATE.md", "ROADMAP.md"))
    return version if any(mention.search(text or "") for text in texts) else None


def _bullets(items: Iterable[OpenItem]) -> str:
    """Hooks such as commitlint refuse long lines."""
    lines = (one_line(item.line, 400) for item in items)
    return "\n".join(fill(line, 78, initial_indent="- ", subsequent_indent="  ") for line in lines)


def has_active_milestone(context: Context) -> bool:
    found = context.layout.milestones(context.files.current(), load_project(context))
    return any(milestone.status == "active" for milestone in found)


def _phases_to_close(context: Context, project: Project, *, accept: bool) -> list[Phase]:
    phases = [phase for phase in project.phases if phase.in_scope]
    if not phases:
        raise GsdError("this milestone has no phases")
    if operation := context.repo.operation():
        raise GsdError(f"a {operation} is under way", "Finish it, or abort it.")
    require_work_here(context, phases)
    items = open_in_milestone(context.layout, context.files.disk, project)
    blocking = _bullets(item for item in items if item.is_blocking)
    if incomplete := [phase.id for phase in phases if not _is_at_its_end(phase)]:
        also = f"\nThis is open too:\n{blocking}" if blocking else ""
        raise GsdError(
            f"these phases are not complete: {listing(incomplete)}{also}", "Run `git gsd auto`."
        )
    if not any(map(closing.was_built, phases)):
        raise GsdError(
            "this milestone was never built: none of its phases has a plan that is done",
            "Set it aside with `git gsd park`, or add work with `git gsd phase add`.",
        )
    if unlanded := [unit.id for unit, r in unlanded_work(context, project) if not r.is_proposal]:
        hint = "Land it, or give it up with `git gsd cleanup --abandon`."
        raise GsdError(f"this work has not landed: {listing(unlanded)}", hint)
    if blocking and not accept:
        raise GsdError(
            f"the milestone is not complete while this is open:\n{blocking}",
            "Settle it, or close it as it is with `git gsd complete-milestone --accept`.",
        )
    return phases


def _is_at_its_end(phase: Phase) -> bool:
    """It is complete, or all that it lacks is on the list of what is open."""
    if phase.status == "complete" or (phase.milestone and phase.closed_in_roadmap):
        return True
    has_failed = any(item.is_blocking and item.kind in _OF_VERIFYING for item in phase.open)
    if phase.verification == "passed":
        has_failed = any(item.is_blocking for item in phase.open)
    return has_failed and phase.has_summaries and not phase.unfinished


def _tag(context: Context, version: str, *, is_guessed: bool) -> str:
    """Says how it went."""
    workstream = context.planning.workstream
    tag = f"{workstream}/{version}" if workstream else version
    # The next number is right unless the project has been tagging later versions some other way.
    if is_guessed and (later := _later_tag(context, tag)):
        return f"It was not tagged: no file names its version, and there is a tag {later}."
    args = ("tag", "-a", "-m", f"Milestone {version}", tag, BRANCHES + context.target)
    result = git(context.repo.path, *args, ok=None, terminal=True)
    return f"It was not tagged: {result.err.strip()}" if result.code else f"Tagged {tag}"


def _later_tag(context: Context, tag: str) -> str | None:
    def numbers(name: str) -> list[int]:
        return [int(each) for each in re.findall(r"\d{1,9}", name.rpartition("/")[2])]

    pattern = re.sub(r"v[^/]*$", "v[0-9]*", tag)
    tags = git(context.repo.path, "tag", "--list", "--no-column", pattern).out.split()
    return next((each for each in tags if numbers(each) > numbers(tag)), None)
