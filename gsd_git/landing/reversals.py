"""Finding the landings that an undo would take back, and what depends on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gsd_git.errors import InputError
from gsd_git.git.log import Commit, read_log
from gsd_git.guards.commit_messages import LANDING, PLAN_FILE, UNDOES, WORK
from gsd_git.model import Plan, Progress, Project, Unit
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.store.replaced import Replaced, content_of, fingerprint, place_of, replaced_by_landings
from gsd_git.wording import listing


@dataclass(frozen=True)
class Reversal:
    unit: Unit
    # Newest first: its merge, and before that any state commit that is a role's alone.
    # A role whose work is all outside git has none.
    commits: list[Commit]
    paths: list[str]
    # The planning files outside git that it changed, other than a plan's summary and owned files.
    outside_git: list[str]
    replaced: Replaced | None = field(compare=False)

    @property
    def landing(self) -> str | None:
        return self.commits[-1].id if self.commits else None


def role_reversals(context: Context, name: str | None = None) -> list[Reversal]:
    """The last landing of the work with this id, or of this role, or else of any but a plan."""
    place, found = place_of(context.repo.git_dir, context.planning.root), list[Reversal]()
    for replaced in reversed(replaced_by_landings(context.store)):
        unit = replaced.role_unit(place)
        if not unit or name not in (None, unit.id, unit.role):
            continue
        if found and (last := found[0].replaced) and not replaced.landed_with(last):
            break
        if (reversal := _role_reversal(context, unit, replaced)).paths:
            found.append(reversal)
    return found


def _role_reversal(context: Context, unit: Unit, replaced: Replaced) -> Reversal:
    repo, ownership = context.repo, ownership_in(context.planning, unit)
    commits = read_log(repo, "-F", f"--grep={WORK}: {replaced.folder.name}", context.tip())
    changes = repo.objects.changes(commits[-1].parents[0], commits[0].id) if commits else ()
    # State files that have moved on since belong to later work.
    outside_git = [
        path
        for path, written in replaced.written.items()
        if not ownership.forbids(path) or written == fingerprint(content_of(repo.path / path))
    ]
    paths = [*(change.path for change in changes), *outside_git]
    return Reversal(unit, commits, paths, outside_git, replaced)


def reversals(context: Context, project: Project, plans: Sequence[Plan] | None) -> list[Reversal]:
    """Newest first. With no plans named, those of the last landing."""
    done = {plan.path: plan for plan in project.plans if plan.progress is Progress.DONE}
    log = read_log(
        context.repo, "--extended-regexp", f"--grep=^({LANDING}|{UNDOES}): ", context.tip()
    )
    undone = {id for commit in log for id in commit.values(UNDOES)}
    # By path, since other milestones and workstreams use the same ids. The last landing counts.
    latest: dict[str, Commit] = {}
    for commit in log:
        if commit.values(LANDING):
            for path in commit.values(PLAN_FILE):
                latest.setdefault(path, commit)
    landed = {path: c for path, c in latest.items() if path in done and c.id not in undone}

    if plans is None:
        last = next((commit.values(LANDING) for commit in landed.values()), None)
        wanted = {path for path, commit in landed.items() if commit.values(LANDING) == last}
    else:
        wanted = {plan.path for plan in plans}
        if unknown := [plan.id for plan in plans if plan.path not in landed]:
            raise InputError(
                f"git gsd has no landing of {listing(unknown)} to undo",
                "Use `git revert` on the skip, or on the commits that `git gsd trace PLAN` lists.",
            )
    kept = replaced_by_landings(context.store)
    return [
        _reversal(context, done[path], commit, kept)
        for path, commit in landed.items()
        if path in wanted
    ]


def _reversal(context: Context, plan: Plan, landing: Commit, kept: list[Replaced]) -> Reversal:
    paths = [change.path for change in context.repo.objects.changes(landing.parents[0], landing.id)]
    # The trailer still says what it first landed on when the commit has been rewritten.
    onto = landing.values(LANDING)[0]
    own = (each for each in reversed(kept) if each.is_of(plan.path, onto))
    replaced, ownership = next(own, None), ownership_in(context.planning)
    written = replaced.written if replaced else {}
    outside_git = [p for p in written if p != plan.summary_path and not ownership.forbids(p)]
    return Reversal(Unit.of(plan), [landing], [*paths, *outside_git], outside_git, replaced)


def dependents(project: Project, plans: Sequence[Plan]) -> list[Plan]:
    """Every other plan that needs one of these, however indirectly."""
    needed_by: dict[str, list[Plan]] = {}
    for plan in project.plans:
        for id in plan.depends_on:
            needed_by.setdefault(id, []).append(plan)
    reached, pending = {plan.path for plan in plans}, list(plans)
    while pending:
        more = [plan for plan in needed_by.get(pending.pop().id, ()) if plan.path not in reached]
        reached.update(plan.path for plan in more)
        pending += more
    return [plan for plan in project.plans if plan.path in reached and plan not in plans]
