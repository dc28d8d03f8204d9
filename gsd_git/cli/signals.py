"""Ctrl-C and its like ask a run to stop, so that it can save its work."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event, Lock


@contextmanager
def stop_on_signals() -> Iterator[Event]:
    stop, setting = Event(), Lock()

    def ask_to_stop(*_: object) -> None:
        # A second signal can interrupt this, and would wait for ever for the event's own lock.
        if setting.acquire(blocking=False):
            stop.set()
            setting.release()

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                before = signal.signal(number, ask_to_stop)
                stack.callback(signal.signal, number, before)
        yield stop
