"""`git gsd check`: the gates, on the files as they are in one working tree."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from gsd_git.checks.check import Check, check_at, check_on_disk
from gsd_git.checks.gate import GateRun
from gsd_git.checks.proof import proof_of, text_asked
from gsd_git.checks.required import Permission, required_check
from gsd_git.checks.runner import UNATTENDED, GateRunner
from gsd_git.checks.runs import Runs, recall_target
from gsd_git.checks.verdict import CheckResult, results_of
from gsd_git.errors import Interrupted
from gsd_git.git.repo import Repo
from gsd_git.model import Unit
from gsd_git.planning.files import DiskFiles, TreeFiles
from gsd_git.planning.markdown.mentions import mentioned
from gsd_git.planning.summaries import read_summary
from gsd_git.process import ProcessRunner
from gsd_git.project.children import Child, recorded_descendants, sub_repos
from gsd_git.project.context import Context
from gsd_git.project.discovery import record_at
from gsd_git.project.loading import load_project
from gsd_git.store import logs
from gsd_git.store.records import State, WorkRecord
from gsd_git.worktrees.services import run_teardown, slot_variables
from gsd_git.worktrees.slots import free_port


def check_here(
    context: Context, here: Repo, stop: Event, on_start: Callable[[str], None], *, setup: bool
) -> CheckResult:
    """It writes nothing of ours, since an agent's sandbox may allow only its own worktree."""
    check = check_on_disk(context, here.path)
    on_target = Runs()
    record = record_at(here, here.branch())
    unit = record.unit_in(load_project(context)) if record else None
    if record and unit:
        check = _for_unit(context, here, record, unit, check)
        if not (unit.step and unit.step.follows_own_check):  # Its job's failures are no excuse.
            on_target = recall_target(context, here.objects.tree_id(record.base))
    if record and record.state in (State.RUNNING, State.PREPARED):
        env = slot_variables(record.services.slot, record.services.port)
    else:
        env = slot_variables(0, free_port(context))

    result = _run(context, here, check, on_target, env, stop, on_start, setup=setup)
    by_gate = dict(result.by_gate)
    for child in () if unit and unit.has_own_check else _children_at_work(context, record):
        if not (folder := here.path / child.path_from_top).joinpath(".git").exists():
            continue
        own = check_on_disk(child, folder)
        found = _run(child, Repo.open(folder), own, Runs(), env, stop, on_start, setup=setup)
        by_gate |= {replace(g, place=child.path_from_top): r for g, r in found.by_gate.items()}
    return CheckResult(by_gate).seen_from("")


def _children_at_work(context: Context, record: WorkRecord | None) -> list[Child]:
    """Those that a unit has changed. With no unit, every sub_repo."""
    if not record:
        return sub_repos(context)
    found = []
    for child, own in recorded_descendants(context, record):
        if (folder := own.worktree.path) and Path(folder, ".git").exists():
            tree = Repo.open(Path(folder))
            found += [child] if tree.head() != own.base or tree.status().uncommitted else []
    return found


def _run(
    context: Context,
    here: Repo,
    check: Check,
    on_target: Runs,
    env: dict[str, str],
    stop: Event,
    on_start: Callable[[str], None],
    *,
    setup: bool,
) -> CheckResult:
    runs = Runs()
    with TemporaryDirectory(prefix="gsd-check-") as scratch:
        process = ProcessRunner(
            cwd=here.path / context.planning.project_dir,
            env={**UNATTENDED, **env},
            log=Path(scratch, "check.log"),
            timeout=context.config.test_gate_timeout,
            stop=stop,
            mark=f"check-{os.urandom(6).hex()}",
        )
        for_setup = replace(
            process, timeout=context.config.plan_timeout, mark=f"{process.mark}-setup"
        )
        try:
            if setup and check.setup:
                on_start(check.setup)
                runs.setup_failures += _set_up(for_setup, check.setup)
            for gate in check.gates:
                if not runs.setup_failures and not runs.of(gate):
                    on_start(gate.command)
                    runs.add(gate, GateRunner(context, here, process).run(gate, "here"))
        finally:
            if setup:
                run_teardown(context, here.path, env, process.log, for_setup.mark)
    return results_of(check, runs, on_target)


def _set_up(process: ProcessRunner, command: str) -> list[GateRun]:
    """Gives its failure, if it has one."""
    start = logs.begin(process.log, "setup", command)
    ended = process.run(["sh", "-c", command], leave_running=True)
    if ended.was_stopped:
        raise Interrupted
    return [GateRun(None, ended.failure, logs.excerpt(process.log, start))] if ended.failure else []


def _for_unit(context: Context, here: Repo, record: WorkRecord, unit: Unit, own: Check) -> Check:
    """What landing will hold it to: the target's gates too, and its proof."""
    disk, before = DiskFiles(here.path), TreeFiles(here.objects, record.base)
    target = check_at(context, record.base)
    sources = {path for gate in target.gates for path in gate.declared_in}
    changed = [path for path in sources if disk.read(path) != before.read(path)]
    deleted = {path for path in changed if disk.read(path) is None}
    text = text_asked(context, context.tip(), unit)
    named = set(unit.declared(changed)) | mentioned(
        text, changed, project_dir=context.planning.project_dir
    )
    check = required_check(own, target, [Permission(deleted, named, text)])
    summary = read_summary(disk, unit.output, in_full=True) if unit.plan else None
    proof = proof_of(context, context.tip(), unit, summary.waived if summary else None)
    gates = () if unit.has_own_check else check.gates
    # Whether it may remove a test is judged when it lands.
    return replace(check, gates=(*gates, *proof), may_lose_tests=True)
