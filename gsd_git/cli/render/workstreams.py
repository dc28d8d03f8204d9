"""The list of workstreams."""

import time
from collections.abc import Sequence

from gsd_git.cli.render.tables import say_table
from gsd_git.reports.workstreams import Workstream
from gsd_git.wording import ago, timestamp


def say_workstreams(workstreams: Sequence[Workstream]) -> None:
    say_table(("NAME", "STATUS", "PHASE", "LAST TOUCHED"), [_row(each) for each in workstreams])


def _row(workstream: Workstream) -> tuple[str, ...]:
    name = f"{workstream.name} *" if workstream.is_picked else workstream.name
    status = workstream.status
    folder = workstream.path.rpartition("/")[2]
    if workstream.is_archived and folder != workstream.name:
        status += f" as {folder}"
    return name, status, workstream.phase or "-", ago(time.time() - workstream.last_touched)


def workstream_json(workstream: Workstream) -> dict[str, object]:
    return {
        "name": workstream.name,
        "status": workstream.status,
        "phase": workstream.phase,
        "last_touched": timestamp(workstream.last_touched),
        "path": workstream.path,
        "picked": workstream.is_picked,
    }
