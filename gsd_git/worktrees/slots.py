"""A number and a port for each running plan, its own in its repository and its workspace."""

import itertools
import socket
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from gsd_git.project.context import Context
from gsd_git.project.repositories import other_members
from gsd_git.store.records import Agent, Services, State, WorkRecord
from gsd_git.store.store import Store


def start_in_free_slot(context: Context, record: WorkRecord, agent: Agent | None) -> None:
    """Slot 0 is the check's."""
    stores = _stores(context)
    with ExitStack() as stack:
        # Whoever chooses in this workspace takes the first, and in this repository the other.
        for folder in dict.fromkeys((min(stores), context.repo.common_dir)):
            stack.enter_context(stores[folder].locked("slots"))
        live = _live(stores.values())
        taken = {other.services.slot for other in live if other.key != record.key}
        slot = next(number for number in itertools.count(1) if number not in taken)
        record.start(agent, context.repo.path, Services(slot, _port_besides(live)))


def free_port(context: Context) -> int:
    return _port_besides(_live(_stores(context).values()))


def _stores(context: Context) -> dict[Path, Store]:
    members = (context, *other_members(context).values())
    return {member.repo.common_dir: member.store for member in members}


def _port_besides(live: Iterable[WorkRecord]) -> int:
    promised = {record.services.port for record in live}
    while True:
        with socket.socket() as probe:
            probe.bind(("", 0))
            port: int = probe.getsockname()[1]
        if port not in promised:
            return port


def _live(stores: Iterable[Store]) -> list[WorkRecord]:
    records = (record for store in stores for record in store.all_records())
    return [record for record in records if record.state in (State.RUNNING, State.PREPARED)]
