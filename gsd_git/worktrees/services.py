"""Setup and teardown. What setup starts, such as a database, runs until after teardown."""

from pathlib import Path
from threading import Event

from gsd_git.process import ProcessRunner, end_processes
from gsd_git.project.context import Context
from gsd_git.store import logs
from gsd_git.store.records import WorkRecord


def slot_variables(slot: int, port: int) -> dict[str, str]:
    return {"GSD_SLOT": str(slot), "GSD_PORT": str(port)}


def setup_mark(record: WorkRecord) -> str:
    return f"{record.key}-setup"


def run_teardown(
    context: Context, tree: Path, env: dict[str, str], log: Path, mark: str
) -> str | None:
    """Says how it failed, if it did. It runs even when the run has been asked to stop."""
    command = context.config.teardown_command
    if not command:
        end_processes(mark)
        return None
    logs.begin(log, "teardown", command)
    folder, timeout = tree / context.planning.project_dir, context.config.test_gate_timeout
    ended = ProcessRunner(folder, env, log, timeout, Event(), mark).run(["sh", "-c", command])
    return f"teardown (`{command}`) {ended.failure}" if ended.failure else None
