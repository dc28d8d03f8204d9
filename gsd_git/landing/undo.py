"""Taking landed plans back, through new commits and the same check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from gsd_git.errors import GsdError, InputError
from gsd_git.git import ignored
from gsd_git.git.branches import advance
from gsd_git.git.log import Commit, read_log
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import LANDING, PLAN_FILE, UNDOES
from gsd_git.landing.commits import CommitWriter
from gsd_git.model import Plan, Progress, Project, Unit
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.project.locks import state_locked
from gsd_git.project.unit_hooks import files_after
from gsd_git.run.session import Session
from gsd_git.store.holds import Hold
from gsd_git.wording import listing


@dataclass(frozen=True)
class Reversal:
    plan: Plan
    landing: Commit
    paths: list[str]


def reversals(context: Context, project: Project, plans: Sequence[Plan] | None) -> list[Reversal]:
    """Newest first. With no plans named, those of the last landing."""
    done = {plan.path: plan for plan in project.plans if plan.progress is Progress.DONE}
    log = read_log(
        context.repo, "--extended-regexp", f"--grep=^({LANDING}|{UNDOES}): ", context.tip()
    )
    undone = {id for commit in log for id in commit.values(UNDOES)}
    # By path, since other milestones and workstreams use the same ids. The last landing counts.
    latest: dict[str, Commit] = {}
    for commit in (commit for commit in log if commit.values(LANDING)):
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
    objects = context.repo.objects
    return [
        Reversal(
            done[path], commit, [c.path for c in objects.changes(commit.parents[0], commit.id)]
        )
        for path, commit in landed.items()
        if path in wanted
    ]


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


def undo(session: Session, wanted: Sequence[Reversal]) -> list[str]:
    """Returns notes. Nothing changes unless all of it can be done."""
    run, context = session.run, session.context
    with session.open("undo"), run.turn_to_land():
        tip, project, now = context.tip(), load_project(context), datetime.now().astimezone()
        plans = [reversal.plan for reversal in wanted]
        if reversals(context, project, plans) != list(wanted):
            raise GsdError("those plans have landed again since the preview", "Run this again.")
        trees = _reverted(context, tip, wanted)
        theirs = [
            p for plan in plans for p in (plan.summary_path, *files_after(plan, context.config))
        ]
        outside_git = [
            p
            for p in theirs
            if not context.files.is_on_target(p) and (context.repo.path / p).exists()
        ]
        files = context.files.at(trees[-1], dict.fromkeys(outside_git))
        patch = context.layout.record_reopening(files, context.config, plans, now)
        final = context.repo.objects.draft_commit(context.files.tree_with(trees[-1], patch), [tip])
        notes = _check(session, final, plans)

        commit = _commit(session, project, tip, wanted, trees, final)
        with state_locked(context):
            if not advance(
                context.repo,
                context.target,
                tip,
                commit,
                f"undo {listing(p.id for p in plans)}",
                context.store.move_marker(context.target),
            ):
                raise GsdError(f"{context.target} has moved meanwhile", "Run this again.")
            kept = context.store.rescued / f"undone-{commit[:12]}"
            ignored.move_out(context.repo.path, outside_git, kept)
            notes += [f"their summaries are kept in {kept}"] * bool(outside_git)
            context.files.refresh()
            patch = context.layout.record_reopening(
                context.files.at(commit), context.config, plans, now
            )
            context.files.write_outside_git(patch)
        run.events.emit(
            "target_moved", message=context.target, old=tip, new=commit, plans=[p.id for p in plans]
        )
        folders = {f"{project.phase_of(plan).folder}#" for plan in plans}
        folders |= {f"{each.folder}#" for each in project.milestones}
        context.store.attempts.forget(*(plan.path for plan in plans), *folders)
        for plan in plans:
            run.events.emit("plan_undone", plan.id, commit=commit)
        run.events.emit("wave_ended", checkout=str(context.repo.path))
    return notes + patch.notes


def _reverted(context: Context, tip: str, wanted: Sequence[Reversal]) -> list[str]:
    """The tree after each reversal."""
    objects, trees = context.repo.objects, [tip]
    for reversal in wanted:
        before, summary = reversal.landing.parents[0], reversal.plan.summary_path
        # A merge of "now" and "before the landing", with "after the landing" as their base.
        base = objects.draft_commit(reversal.landing.id, [])
        sides = (objects.draft_commit(tree, [base]) for tree in (trees[-1], before))
        tree, conflicts = context.repo.merge_trees(*sides)
        if conflicts is not None and conflicts != [summary]:
            raise GsdError(
                f"cannot undo {reversal.plan.id}: later commits changed {listing(conflicts)}",
                f"Undo the later work first, or run `git revert -m 1 {reversal.landing.id[:12]}`.",
            )
        # Without their reports, post-unit hooks run again when the plan has.
        paths = [summary, *files_after(reversal.plan, context.config)]
        trees.append(objects.edit(tree, {path: objects.entry(before, path) for path in paths}))
    return trees[1:]


def _check(session: Session, commit: str, plans: Sequence[Plan]) -> list[str]:
    if not session.check:
        return ["nothing was checked: --no-check"]
    context, what = session.context, f"without {listing(plan.id for plan in plans)}"
    # The tests themselves may be among what is undone, so the tree is judged on its own.
    verdict = session.checker.check(commit, commit, f"{context.target} {what}")
    if verdict.failure:
        raise GsdError(
            f"{what}, the check fails: {verdict.failure}\n{verdict.output}".rstrip(),
            "Nothing was changed. Undo the plans that need them too, or use --no-check.",
        )
    return [] if verdict.is_checked else ["nothing was checked: no tests were found"]


def _commit(
    session: Session,
    project: Project,
    tip: str,
    wanted: Sequence[Reversal],
    trees: list[str],
    final: str,
) -> str:
    context = session.context
    writer = CommitWriter(context, session.checker.worktree, tip, final)
    all_trailers = [
        replace(session.run.trailers(project, Unit.of(r.plan)), plan_file=r.plan.path)
        for r in wanted
    ]
    try:
        for reversal, trailers, tree in zip(wanted, all_trailers, trees, strict=True):
            trailers = replace(trailers, undoes=reversal.landing.id)
            text = commit_messages.message(
                context.config,
                "revert",
                reversal.plan.id,
                "undo plan",
                [trailers],
                reversal.plan.title,
            )
            writer.commit(tree, text)
        if (tree := context.repo.objects.tree_id(final)) != trees[-1]:
            scope = f"phase-{wanted[-1].plan.phase}"
            text = commit_messages.message(
                context.config, "docs", scope, "update tracking after undo", all_trailers
            )
            writer.commit(tree, text)
    except Hold as hold:
        raise GsdError(f"{hold.text}\n{hold.evidence}".rstrip(), "Nothing was changed.") from hold
    return writer.head
