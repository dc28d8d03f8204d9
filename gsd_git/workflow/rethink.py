"""Getting a proposal from the rethinker, and applying the very one that the person was shown.

Until then it is that unit's unlanded work, so it costs no second agent run to come back to it.
"""

import hashlib
from collections.abc import Sequence
from textwrap import fill
from typing import NamedTuple

from gsd_git.agents.roles.rethinker import RETHINKER
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import BRANCHES
from gsd_git.guards import commit_messages
from gsd_git.paths import PathSet
from gsd_git.planning.files import read_text
from gsd_git.planning.overview import overview
from gsd_git.planning.proposal import Unusable, parse
from gsd_git.project.context import Context
from gsd_git.project.edit_steps import Editor
from gsd_git.project.edits import apply_patches, editing
from gsd_git.project.loading import load_project
from gsd_git.project.proposed_changes import Effects, effects_of
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.run import preflight
from gsd_git.run.abandon import give_up
from gsd_git.run.branching import require_work_here
from gsd_git.run.outcome import command
from gsd_git.run.session import Session
from gsd_git.storage import digest, replace_file
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing, one_line
from gsd_git.workflow.advice import with_units
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.steps import Kind, Step


class Applied(NamedTuple):
    effects: Effects
    # None if the files that it changed are all outside git.
    commit: str | None
    notes: Sequence[str]


def unlanded_proposal(context: Context) -> WorkRecord | None:
    return next((r for r in context.store.unlanded().values() if r.is_proposal), None)


def request_of(record: WorkRecord) -> str:
    return record.role_unit.values.get("words", "") if record.role_unit else ""


def all_that_was_asked(record: WorkRecord) -> str:
    """The request, and what the person said each time that they sent a proposal back."""
    return "\n\n".join(filter(None, (request_of(record), *record.review.messages)))


def first_step(context: Context, request: str) -> Step:
    """Raises GsdError if an agent could not do it now."""
    project, values = load_project(context), _values(context)
    if not (request or overview(context.layout, context.files.current(), project)):
        start = command(context.planning.workstream, "new-milestone")
        hint = f"Say what you want to add, or run `{start}`."
        raise InputError("there is no open milestone or phase to rethink", hint)
    # The files here would not show what has been built there.
    require_work_here(context, (phase for phase in project.phases if phase.in_scope))
    if busy := {record.phase for record in context.store.unlanded().values()} - {""}:
        values["unlanded"] = (
            f"These phases have work that has not landed: {listing(sorted(busy), 100)}. "
            "Leave them as they are, and do not park, discard or put off their milestone."
        )
    step = with_units(context, Step(ASKED, RETHINKER, values=values).with_words(request))
    preflight.require_committed(context, project, step.units)
    return step


def step_to_go_on(record: WorkRecord, message: str = "") -> Step:
    """For work that was cut short or cannot be used, or with what the person wants changed."""
    units = [record.role_unit] if record.role_unit else []
    if record.was_cut_short and record.attempt.finished:
        return Step("it did not get to the end", kind=Kind.LAND, units=units)
    why = "you asked for changes" if message else "its proposal is not ready"
    return Step(why, kind=Kind.RETRY, units=units, values={"message": message})


def _values(context: Context) -> dict[str, str]:
    context.files.refresh()
    files = context.files.current()
    return RETHINKER.values_when_asked(files, context.layout, context.config, None)


def is_of_use(context: Context, record: WorkRecord) -> bool:
    """Whether to go on with it, rather than have the agent start again."""
    if record.held_for is HoldKind.PROPOSAL:
        return effects_now(context, record) is not None
    return record.held_for is not HoldKind.FRESH and _is_about_this_roadmap(context, record)


def _is_about_this_roadmap(context: Context, record: WorkRecord) -> bool:
    """Otherwise the ids in it may have come to mean other things."""
    unit = record.role_unit
    return unit is not None and unit.values["overview"] == _values(context)["overview"]


def effects_now(context: Context, record: WorkRecord) -> Effects | None:
    """None if the proposal is out of date."""
    unit, head = record.role_unit, context.repo.resolve(BRANCHES + record.branch)
    if not (unit and head and _is_about_this_roadmap(context, record)):
        return None
    own_files = context.files.at(head, context.store.waiting_outputs(record))
    try:
        proposal = parse(read_text(own_files, unit.output) or "", unit.output)
        return effects_of(context, context.files.current(), proposal)
    except Unusable:
        return None


def note_as_shown(context: Context, record: WorkRecord, effects: Effects) -> str:
    """Gives the fingerprint of the list, and of the planning files that it was made from."""
    fingerprint = _fingerprint(_planning_digest(context), effects)
    replace_file(context.store.shown_proposal(record), fingerprint.encode())
    return fingerprint


def last_shown(context: Context, record: WorkRecord) -> str | None:
    file = context.store.shown_proposal(record)
    return file.read_text() if file.exists() else None


def _fingerprint(planning_digest: str, effects: Effects) -> str:
    return digest(planning_digest, *map("".join, effects.lines), *effects.afterwards)


def _planning_digest(context: Context) -> str:
    repo, files, root = context.repo, context.files, context.planning.root
    files.refresh()
    paths = {*files.documents_outside_git()}
    if root not in PathSet(files.paths_outside_git()):
        paths |= {*repo.tracked([root]), *repo.status(within=root).untracked}
    own, others = PathSet([root]), PathSet([f"{root}/workstreams"])
    return digest(
        *(
            f"{path} {hashlib.sha256(files.disk.read(path) or b'').hexdigest()}"
            for path in sorted(paths)
            if path in own and path not in others and not context.layout.is_scratch(path)
        )
    )


def apply(session: Session, shown: str) -> Applied:
    """`shown` is the fingerprint of what the person agreed to."""
    context = session.context
    with session.open("rethink"):
        with editing(context, "rethink"):
            # Upstream's lock is a file among these, so it is taken only afterwards.
            planning_digest = _planning_digest(context)
            with context.layout.state_lock(context.repo.path):
                record = unlanded_proposal(context)
                effects = effects_now(context, record) if record else None
                if not (record and effects and _fingerprint(planning_digest, effects) == shown):
                    again = command(context.planning.workstream, "rethink")
                    raise GsdError(
                        "the planning files or the proposal have changed since it was shown",
                        f"Nothing was applied. Run `{again}` to see a list that is up to date.",
                    )
                applied = _write(session, record, effects)
        let_go(session)
    return applied


def _write(session: Session, record: WorkRecord, effects: Effects) -> Applied:
    context, before = session.context, session.context.tip()
    require_work_here(context, (each for each in load_project(context).phases if each.in_scope))
    resolver = TicketResolver.of(context, session.run.host)
    trailers = [resolver.of_phase(phase) for phase in (None, *effects.phases)]
    message = commit_messages.message(
        context.config, "docs", "planning", "rethink the roadmap", trailers, _body(record, effects)
    )
    is_outside_git = context.files.is_outside_git
    # `git revert` cannot bring back a file that is outside git, so a copy has to.
    if any(is_outside_git(path) for patch in effects.patches for path in patch.files):
        for patch in effects.patches:
            patch.takes_out_text = True
    editor = Editor.logged(context, "rethink")
    notes = apply_patches(
        context.repo, effects.patches, message, is_outside_git, must_commit=True, editor=editor
    )
    context.files.refresh()
    return Applied(effects, tip if (tip := context.tip()) != before else None, notes)


def _body(record: WorkRecord, effects: Effects) -> str:
    """Wrapped, since a project's commit-msg hook may refuse long lines."""

    def wrapped(lead: str, text: str) -> str:
        return fill(
            text, 72, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False
        )

    changes = "\n".join(wrapped(lead, text) for lead, text in effects.lines)
    request = one_line(all_that_was_asked(record), 1000)
    return f"{wrapped('You asked: ', request)}\n\n{changes}" if request else changes


def let_go(session: Session) -> None:
    """The proposal waits no longer. Like all work that is given up, it stays under its ref."""
    context = session.context
    with session.open("rethink"):
        if record := unlanded_proposal(context):
            context.store.shown_proposal(record).unlink(missing_ok=True)
            give_up(session.run, session.worktrees.of(record), record.role_unit, says_where=False)
