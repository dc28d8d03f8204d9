"""The project as its files and its unlanded work together show it."""

from dataclasses import replace

from gsd_git.model import EXECUTOR_NAME, Plan, Progress, Project, Unit
from gsd_git.planning.files import Files
from gsd_git.project.context import Context
from gsd_git.store.records import WorkRecord


def load_project(context: Context, files: Files | None = None) -> Project:
    """A summary that is not on the target does not finish a plan whose work is unlanded."""
    files = files or context.files.current()
    project = context.layout.load(files, context.config)
    if context.config.pre_dispatch_hooks:
        project = _with_skips(context, files, project)
    records = context.store.unlanded()
    unlanded = {path for path, record in records.items() if not has_landed(context, record)}
    doubtful = [p for p in project.plans if p.path in unlanded and p.progress is Progress.DONE]
    return project.reopened(
        plan.path for plan in doubtful if not context.files.is_on_target(plan.summary_path)
    )


def _with_skips(context: Context, files: Files, project: Project) -> Project:
    from gsd_git.project.unit_hooks import beside, skipped_by

    def marked(plan: Plan) -> Plan:
        why = skipped_by(EXECUTOR_NAME, context.config, lambda name: files.read(beside(plan, name)))
        return replace(plan, waits_because=why) if why else plan

    return project.with_plans(marked)


def has_landed(context: Context, record: WorkRecord) -> bool:
    commit = record.landing and context.repo.resolve(record.landing)
    return bool(commit and context.repo.is_ancestor(commit, context.tip()))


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
