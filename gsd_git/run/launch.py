"""Starting a unit's agent, and taking in what it reports."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from gsd_git.agents.mcp.selection import servers_for
from gsd_git.agents.registry import known_roles
from gsd_git.agents.role_settings import model_for
from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.errors import GsdError
from gsd_git.git import submodules
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.guards import agent_config
from gsd_git.landing.pulled import was_pulled
from gsd_git.model import Unit
from gsd_git.process import Ended, ProcessRunner
from gsd_git.project.children import sub_repos
from gsd_git.project.context import Context
from gsd_git.project.repositories import other_members
from gsd_git.project.unit_hooks import model_from_hooks
from gsd_git.run.run import Run
from gsd_git.store import logs
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing
from gsd_git.worktrees import links
from gsd_git.worktrees.agent_settings import install_settings, restore_settings
from gsd_git.worktrees.environment import with_environment
from gsd_git.worktrees.services import slot_variables
from gsd_git.worktrees.worktree import Worktree


def run_agent(
    run: Run, worktree: Worktree, tree: Repo, unit: Unit, runtime: Runtime, commands: Sequence[str]
) -> None:
    """Raises Hold unless the agent gets to its end."""
    record = worktree.record
    runner = with_environment(runner_for(run, tree, record, record.key), tree.path)
    members = (run.context, *other_members(run.context).values())
    others = (each.repo for member in members for each in (member, *sub_repos(member)))
    inner = [each for _, each in worktree.open_descendants()]
    guards = agent_config.for_agent(tree, run.context.repo.identity.items(), others, inner)
    env = {**_variables(tree, unit), **guards, **runner.env}
    runner = replace(runner, env=env, meanwhile=_snapshotter(worktree, tree))
    runner = replace(runner, idle_timeout=run.context.config.idle_timeout)
    start = logs.begin(runner.log, runtime.name, f"attempt {record.attempt.number} at {unit.id}")
    facts = {"runtime": runtime.name, "worktree": str(tree.path), "log_start": start}
    run.events.emit("agent_started", unit.id, runtime.label(), **facts)
    with worktree.while_agent_runs(unit), _noticing_stray_summary(run.context, record, unit):
        report = Report(run_instead=runtime)
        while report.run_instead:
            runtime = report.run_instead
            restore_settings(run.context, tree, record)
            launch = _launch(run, tree, inner, record, unit, runtime, commands)
            for problem in install_settings(run.context, tree, record, unit, runtime.files(launch)):
                run.events.warn(f"{runtime.name} goes without the project's MCP servers: {problem}")
            report = runtime.run(launch, runner)
    _take_in(run, record, report)

    ended = report.ended
    if report.outage and not ended.was_stopped:
        run.outages.append(report)
        run.pause()  # Now, since another plan could start while this one's work is saved.
        raise Hold.because(f"the agent met {report.outage}: {report.error}", HoldKind.RESUME)
    if ended.failure or report.error:
        reason = f"the agent {ended.failure or 'failed'}"
        if report.error:
            reason += f": {report.error}"
        raise Hold.because(
            reason, kind_of(ended), logs.excerpt(runner.log, start, runtime.describe)
        )
    worktree.require_on_branch()
    record.update(record.attempt._replace(finished=True))


@contextmanager
def _noticing_stray_summary(context: Context, record: WorkRecord, unit: Unit) -> Iterator[None]:
    """An agent that turns hooks off can commit one in the checkout. That must finish nothing."""
    objects, target = context.repo.objects, BRANCHES + context.target
    before = context.repo.resolve(target)
    yield
    after = context.repo.resolve(target)
    if not (unit.plan and before and after):
        return
    is_new = objects.entry(after, unit.output) not in (None, objects.entry(before, unit.output))
    if is_new and not was_pulled(context.repo, after, unit.output):
        record.note(f"a summary for it was committed on {context.target}, and counts for nothing")
        record.note_stray_summary()


def runner_for(run: Run, tree: Repo, record: WorkRecord, mark: str) -> ProcessRunner:
    context = run.context
    return ProcessRunner(
        cwd=tree.path / context.planning.project_dir,
        env=slot_variables(record.services.slot, record.services.port),
        log=context.store.log(record),
        timeout=context.config.plan_timeout,
        stop=run.stop,
        mark=mark,
    )


def kind_of(ended: Ended) -> HoldKind:
    return HoldKind.RESUME if ended.was_stopped else HoldKind.RETRY


def _variables(tree: Repo, unit: Unit) -> dict[str, str]:
    return {
        "GSD_ROLE": unit.role,
        "GSD_PHASE": unit.phase,
        "GSD_PLAN_ID": unit.id,
        "GSD_PLAN": str(tree.path / unit.plan.source) if unit.plan else "",
        "GSD_OUTPUT": str(tree.path / unit.output),
    }


def _launch(
    run: Run,
    tree: Repo,
    inner: Sequence[Repo],
    record: WorkRecord,
    unit: Unit,
    runtime: Runtime,
    commands: Sequence[str],
) -> Launch:
    config, role = run.context.config, known_roles(run.host)[unit.role]
    model = model_from_hooks(unit, config) or model_for(role, config)
    if run.is_on_fallback:
        # Models that are named outright are the usual agent's.
        model = model_for(role, replace(config, model_overrides={}))
    launch = Launch(
        role=unit.role,
        worktree=tree.path,
        scratch=run.context.store.folder_of(record),
        model=model,
        commands=commands,
        tools=unit.tools,
        full_access=config.full_access,
        git_folders=_git_folders(tree, inner),
        project_dir=run.context.planning.project_dir,
        is_interview=unit.interviews and sys.stdin.isatty(),
        checkout=run.context.repo.path,
        port=record.services.port,
        plan_files=unit.files,
        readable=links.readable_folders(tree.path),
    )
    servers, left_out = servers_for(runtime, launch, run.mcp)
    for problem in left_out:
        run.events.warn(f"an MCP server is left out: {problem}")
    for warning in runtime.warnings(launch):
        run.events.warn(warning)
    return replace(launch, mcp=servers)


def _git_folders(tree: Repo, inner: Sequence[Repo]) -> list[Path]:
    """Those that a commit writes to, in the tree or in a child."""
    found = []
    for each in (tree, *inner):
        shared = (each.common_dir / name for name in ("objects", "refs", "logs", "reftable", "lfs"))
        clones = (each.path / path / ".git" for path in submodules.declared(each, each.head()))
        found += [each.git_dir, *(folder for folder in (*shared, *clones) if folder.is_dir())]
    return list(dict.fromkeys(found))


def _take_in(run: Run, record: WorkRecord, report: Report) -> None:
    run.spend(report.cost_usd)
    facts = {"code": report.ended.code, "cost_usd": report.cost_usd, "tokens": report.tokens}
    run.events.emit("agent_ended", record.unit_id, "", **facts)
    refused, tool_errors = tuple(dict.fromkeys(report.refused)), tuple(report.tool_errors)
    if refused:
        record.note(f"the agent was refused: {listing(refused, 4)}")
    if tool_errors:
        record.note(f"a tool failed: {listing(tool_errors, 4)}")
    record.update(record.attempt._replace(refused=refused, tool_errors=tool_errors))


def _snapshotter(worktree: Worktree, tree: Repo) -> Callable[[], None]:
    last = time.monotonic()

    def snapshot_if_due() -> None:
        nonlocal last
        if time.monotonic() - last >= worktree.context.config.snapshot_interval:
            # Files may vanish as we read them. The next snapshot will see the result.
            with suppress(GsdError, OSError):
                worktree.snapshot(tree)
            last = time.monotonic()

    return snapshot_if_due
