"""Ctrl-C and its like ask a run to stop, so that it can save its work."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event


@contextmanager
def stop_on_signals() -> Iterator[Event]:
    stop = Event()
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                before = signal.signal(number, lambda *_: stop.set())
                stack.callback(signal.signal, number, before)
        yield stop
