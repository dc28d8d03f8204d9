"""The project as its files and its unlanded work together show it."""

from dataclasses import replace

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo, ref_of
from gsd_git.model import EXECUTOR_NAME, Plan, Progress, Project, Unit
from gsd_git.paths import PathSet
from gsd_git.planning.files import Files
from gsd_git.project.context import Context
from gsd_git.store.records import WorkRecord
from gsd_git.store.store import Store
from gsd_git.store.transactions import Move, Transaction, Unsettled
from gsd_git.wording import listing


def load_project(context: Context, files: Files | None = None) -> Project:
    """Its plans say which of other members' plans they wait for."""
    project = load_alone(context, files)
    if not any(plan.references and not plan.finished for plan in project.plans):
        return project
    from gsd_git.project.member_plans import MemberIndex

    return MemberIndex([(context, project)], load_alone).with_waits(context.place)


def load_alone(context: Context, files: Files | None = None) -> Project:
    """A summary that is not on the target does not finish a plan that is unlanded or undone."""
    files = files or context.files.current()
    project = context.layout.load(files, context.config)
    if context.config.pre_dispatch_hooks:
        project = _with_skips(context, files, project)
    cut_short = transactions_to_finish(context)
    landed = {key for transaction in cut_short for key in transaction.landed}
    doubtful = {path for transaction in cut_short for path in transaction.undone}
    records = context.store.unlanded()
    doubtful |= {path for path, record in records.items() if record.key not in landed}
    done = [
        plan for plan in project.plans if plan.path in doubtful and plan.progress is Progress.DONE
    ]
    stray = {path for path, record in records.items() if record.has_stray_summary}
    return project.reopened(
        plan.path
        for plan in done
        if plan.path in stray or not context.files.is_on_target(plan.summary_path)
    )


def _with_skips(context: Context, files: Files, project: Project) -> Project:
    from gsd_git.project.unit_hooks import beside, skipped_by

    def marked(plan: Plan) -> Plan:
        why = skipped_by(EXECUTOR_NAME, context.config, lambda name: files.read(beside(plan, name)))
        return replace(plan, waits_because=why) if why else plan

    return project.with_plans(marked)


def transactions_to_finish(context: Context) -> list[Transaction]:
    """Those that have moved the target, and have not done all that follows from that."""
    found = context.store.unfinished_transactions()
    return [each for each in found if _has_happened(context.repo, each)]


def _has_happened(repo: Repo, transaction: Transaction) -> bool:
    return transaction.joint.is_made if transaction.joint else is_made(repo, transaction.move)


def unsettled(repo: Repo, branch: str | None) -> list[Transaction]:
    """This checkout's shares of changes to several repositories that were cut off."""
    return [
        each
        for each in Store(repo.common_dir).all_transactions()
        if each.joint and (each.move.branch == branch or each.move.checkout == str(repo.path))
        if not each.joint.is_live
    ]


def about_unsettled(repo: Repo, branch: str | None) -> str | None:
    for each in unsettled(repo, branch):
        places = listing(share.place for share in each.joint.shares) if each.joint else ""
        return f"`{each.why}` was cut off, as part of one change to {places}"
    return None


def resume_words(context: Context) -> str:
    """Of the command that settles a change to several repositories."""
    return "workspace resume" if context.workspace else "resume"


def require_settled(context: Context) -> None:
    if about := about_unsettled(context.repo, context.target):
        raise Unsettled(about, f"Run `git gsd {resume_words(context)}` first.")


def is_made(repo: Repo, move: Move) -> bool:
    new, tip = repo.resolve(move.new), repo.resolve(ref_of(move.branch))
    if not new or not tip:
        return False
    if repo.is_ancestor(new, tip):
        return True
    # The person may have reworded the commit since.
    tree_of = repo.objects.tree_id
    return tree_of(tip) == tree_of(new) != tree_of(move.old)


def require_finished(context: Context, *, can_recover: bool = False) -> None:
    """Planning files outside git lag behind a transaction that was cut off, on every branch.

    With `can_recover`, the caller is about to finish those of its own target.
    """
    if context.workspace or not can_recover:
        require_settled(context)
    if not can_recover and (edit := context.store.edit_log.read()):
        raise GsdError(
            f"`{edit.command}` was cut off while it changed the planning files",
            "Run `git gsd resume` first.",
        )
    root = PathSet([context.planning.root])
    for transaction in context.store.all_transactions():
        move = transaction.move
        is_own = move.branch == context.target
        if transaction.joint or move.checkout != str(context.repo.path) or (is_own and can_recover):
            continue
        paths = [change.path for change in move.files]
        paths += [path for path in transaction.undone if context.files.is_outside_git(path)]
        if any(path in root for path in paths) and is_made(context.repo, move):
            how = "Run" if is_own else f"Switch to {move.branch}, and run"
            raise GsdError(
                f"`{transaction.why}` was cut off before it had updated the planning files",
                f"{how} `git gsd resume` first.",
            )


def unlanded_work(context: Context, project: Project) -> list[tuple[Unit, WorkRecord]]:
    """Plans in their order, then other roles' work."""
    records = context.store.unlanded()
    plans = [
        (Unit.of(plan), records[plan.path])
        for plan in project.plans
        if plan.path in records and plan.progress is not Progress.SKIPPED
    ]
    others = [(record.role_unit, record) for record in records.values() if record.role_unit]
    return plans + others


def find_unit(context: Context, name: str) -> Unit:
    """A plan, or another role's unlanded work."""
    for record in context.store.unlanded().values():
        if record.unit_id == name and record.role_unit:
            return record.role_unit
    return Unit.of(context.layout.find_plan(load_project(context), name))
