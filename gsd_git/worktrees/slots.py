"""A number and a port for each running plan, shared with no other in the repository."""

import itertools
import socket
from pathlib import Path

from gsd_git.store.records import Agent, Services, State, WorkRecord
from gsd_git.store.store import Store


def start_in_free_slot(
    store: Store, record: WorkRecord, agent: Agent | None, checkout: Path
) -> None:
    """Slot 0 is the check's."""
    with store.locked("slots"):
        taken = {other.services.slot for other in _live(store) if other.key != record.key}
        slot = next(number for number in itertools.count(1) if number not in taken)
        record.start(agent, checkout, Services(slot, free_port(store)))


def free_port(store: Store) -> int:
    promised = {record.services.port for record in _live(store)}
    while True:
        with socket.socket() as probe:
            probe.bind(("", 0))
            port: int = probe.getsockname()[1]
        if port not in promised:
            return port


def _live(store: Store) -> list[WorkRecord]:
    return [
        record for record in store.all_records() if record.state in (State.RUNNING, State.PREPARED)
    ]
