"""Choosing the logs to show, and following them."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from gsd_git.agents.runtime import Runtime
from gsd_git.errors import GsdError
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.project.loading import find_unit, load_project
from gsd_git.store.logs import Reader
from gsd_git.store.records import State, WorkRecord
from gsd_git.store.store import LOG


def log_lines(
    context: Context,
    runtimes: Mapping[str, Runtime],
    name: str | None,
    *,
    check: bool,
    follow: bool,
) -> Iterator[tuple[str, str]]:
    """Each line with the id of its unit. With `follow`, until the work ends."""
    if check:
        files = {"check": context.store.check_log}
    else:
        files = named_log(context, name) if name else _latest(context)
    by_runtime = {key: runtime.describe for key, runtime in runtimes.items()}
    readers: dict[str, Reader] = {}
    with ExitStack() as stack:
        while True:
            running = _running(context) if follow else {}
            if not name and not check:
                files |= running
            goes_on = bool(running if check else running.keys() & files.keys())
            for id, file in files.items():
                if id not in readers and file.exists():
                    readers[id] = Reader(stack.enter_context(file.open("rb")), by_runtime)
                if id in readers:
                    yield from ((id, line) for line in readers[id].lines(wait_for_more=goes_on))
            if not goes_on:
                break
            time.sleep(0.2)
    if not readers:
        raise GsdError(f"there is no log for {name} yet" if name else "there is no log yet")


def log_of_record(context: Context, record: WorkRecord) -> Path:
    return context.store.log(replace(record, target=record.former_target or record.target))


def log_of_unit(context: Context, unit: Unit) -> Path:
    logs = [store.unit_folder(unit) / LOG for store in (context.store, *context.former_stores)]
    return next(filter(Path.exists, logs), logs[0])


def _running(context: Context) -> dict[str, Path]:
    return {
        record.unit_id: log_of_record(context, record)
        for record in context.store.unlanded().values()
        if record.state is State.RUNNING and not record.is_abandoned
    }


def named_log(context: Context, name: str) -> dict[str, Path]:
    """By the id of its unit. The file may not exist."""
    # Another role's work has no plan file, and once it has landed, no record either.
    is_plan = any(plan.id == name for plan in load_project(context).plans)
    has_word = re.search("[a-z]{4}", name)
    if has_word and not is_plan and (earlier := context.store.logs_named(name)):
        return {name: earlier[-1]}
    unit = find_unit(context, name)
    return {unit.id: log_of_unit(context, unit)}


def _latest(context: Context) -> dict[str, Path]:
    """Those of unlanded work, or else that of the plan that ran last."""
    if records := context.store.unlanded():
        return {record.unit_id: log_of_record(context, record) for record in records.values()}
    files = ((plan.id, log_of_unit(context, Unit.of(plan))) for plan in load_project(context).plans)
    written = [(file.stat().st_mtime_ns, id, file) for id, file in files if file.exists()]
    if not written:
        return {}
    _, id, file = max(written)
    return {id: file}
