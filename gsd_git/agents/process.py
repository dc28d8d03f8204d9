"""Running an agent, a setup or a check so that nothing it starts outlives it."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import psutil

from gsd_git.git.run import clean_environment

# Inherited by every descendant, so one that leaves the process group is still found.
_MARK = "GSD_PROCESS_MARK"
# Started on demand, and then shared by all of the person's programs.
_SHARED_DAEMONS = ("gpg-agent", "keyboxd", "scdaemon", "dirmngr", "ssh-agent")
# SIGINT comes first because hook managers put hidden edits back when they get it.
_ESCALATION = ((signal.SIGINT, 1.5), (signal.SIGTERM, 1.5), (signal.SIGKILL, 5.0))


@dataclass(frozen=True)
class Ended:
    code: int
    timed_out: bool = False
    stopped: bool = False

    def failure(self, timeout: float) -> str | None:
        if self.stopped:
            return "was interrupted"
        if self.timed_out:
            return f"timed out after {timeout:g} s"
        if self.code < 0:
            return f"was killed by signal {-self.code}"
        return f"exited with {self.code}" if self.code else None


def run_process(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    log: Path,
    timeout: float,
    stop: Event,
    mark: str,
    stdin: Path = Path(os.devnull),
) -> Ended:
    """Output goes straight to the end of `log`, so its size costs us no memory."""
    with log.open("ab") as output, stdin.open("rb") as source:
        try:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**clean_environment(), "PWD": str(cwd), **env, _MARK: mark},
                stdin=source,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            output.write(os.fsencode(f"{error}\n"))
            return Ended(127)
    deadline = time.monotonic() + timeout
    try:
        while process.poll() is None and not stop.is_set() and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        cut_short = process.poll() is None
    finally:
        end_processes(mark, process.pid)
    stopped = cut_short and stop.is_set()
    return Ended(process.wait(), timed_out=cut_short and not stopped, stopped=stopped)


def end_processes(mark: str, session: int | None = None) -> None:
    """End everything that carries the mark or is in the session, and their descendants."""
    known: set[psutil.Process] = set()
    for number, patience in _ESCALATION:
        known |= _find(mark, session)
        if not any(map(_is_alive, known)):
            return
        for process in known:
            with suppress(psutil.Error):
                process.send_signal(number)
        deadline = time.monotonic() + patience
        while any(map(_is_alive, known)) and time.monotonic() < deadline:
            time.sleep(0.02)


def _find(mark: str, session: int | None) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            ours = os.getsid(pid) == session or process.environ().get(_MARK) == mark
            if ours and pid != os.getpid() and process.name() not in _SHARED_DAEMONS:
                found.add(process)
                found.update(process.children(recursive=True))
    return found


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
