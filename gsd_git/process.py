"""Running an agent, a setup or a check so that nothing it starts outlives it."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil

from gsd_git.git.run import clean_environment

# Inherited by every descendant, so one that leaves the process group is still found.
_MARK = "GSD_PROCESS_MARK"
# Inherited by everything that one run starts, its own git commands too.
RUN_MARK = "GSD_RUN"
# Far more than any real agent or test suite prints, and little enough not to fill a disk.
MOST_OUTPUT = 256 << 20
_KEPT_OUTPUT = 1 << 20
# Started on demand, and then shared by all of the person's programs.
_SHARED_DAEMONS = ("gpg-agent", "keyboxd", "scdaemon", "dirmngr", "ssh-agent")
# SIGINT comes first because hook managers put hidden edits back when they get it.
_ESCALATION = ((signal.SIGINT, 1.5), (signal.SIGTERM, 1.5), (signal.SIGKILL, 5.0))


@dataclass(frozen=True)
class Ended:
    code: int
    timed_out: bool = False
    stopped: bool = False
    flooded: bool = False

    def failure(self, timeout: float) -> str | None:
        if self.stopped:
            return "was interrupted"
        if self.flooded:
            return f"printed more than the limit of {MOST_OUTPUT >> 20} MiB"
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
    leave_running: bool = False,
    meanwhile: Callable[[], None] = lambda: None,
) -> Ended:
    """Output goes straight to the end of `log`, so its size costs us no memory.

    With `leave_running`, what it starts in the background lives on, until its mark is ended.
    """
    with log.open("ab") as output, stdin.open("rb") as source:
        start = output.tell()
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
    deadline, code = time.monotonic() + timeout, None

    def is_flooded() -> bool:
        return log.stat().st_size - start > MOST_OUTPUT

    # A thread that blocks sees the end at once, where polling would see it late.
    waiter = Thread(target=process.wait, daemon=True)
    waiter.start()
    try:
        while waiter.is_alive() and not (
            stop.is_set() or is_flooded() or time.monotonic() > deadline
        ):
            meanwhile()
            waiter.join(0.1)
        code = process.returncode
    finally:
        if code is None or not leave_running:
            end_processes(mark, process.pid)
    if flooded := is_flooded():
        _cut_middle(log, start)
    stopped = code is None and stop.is_set()
    return Ended(process.wait(), code is None and not stopped, stopped, flooded)


def _cut_middle(log: Path, start: int) -> None:
    with log.open("r+b") as file:
        file.seek(-_KEPT_OUTPUT, os.SEEK_END)
        end = file.read(_KEPT_OUTPUT)
        file.truncate(file.seek(start + _KEPT_OUTPUT))
        file.write(b"\n[much output is left out here]\n" + end)


def end_run(run: str) -> None:
    """End what a dead run left. Its own git commands first get time to finish whole."""
    own_git = set()
    for process in _find(RUN_MARK, run):
        with suppress(psutil.Error):
            if process.name() == "git" and _MARK not in process.environ():
                own_git.add(process)
    _wait_for(own_git, 60)
    _end(lambda: _find(RUN_MARK, run))


def end_processes(mark: str, session: int | None = None) -> bool:
    """End all that carries the mark or is in the session. Says whether there was any."""
    return _end(lambda: _find(_MARK, mark, session))


def is_at_work(mark: str) -> bool:
    return any(map(_is_alive, _find(_MARK, mark)))


def _end(find: Callable[[], set[psutil.Process]]) -> bool:
    known: set[psutil.Process] = set()
    for number, patience in _ESCALATION:
        known |= set(filter(_is_alive, find()))
        if not any(map(_is_alive, known)):
            break
        for process in known:
            with suppress(psutil.Error):
                process.send_signal(number)
        _wait_for(known, patience)
    return bool(known)


def _wait_for(processes: set[psutil.Process], patience: float) -> None:
    deadline = time.monotonic() + patience
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)


def _find(variable: str, mark: str, session: int | None = None) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            ours = os.getsid(pid) == session or process.environ().get(variable) == mark
            if ours and pid != os.getpid() and process.name() not in _SHARED_DAEMONS:
                found.add(process)
                found.update(process.children(recursive=True))
    return found


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def run_on_terminal(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], stdin: Path | None
) -> Ended:
    """For an agent that talks to the person. Ctrl-C is the agent's to handle, as it sees fit."""
    with stdin.open("rb") if stdin else nullcontext() as source:
        environment = {**clean_environment(), "PWD": str(cwd), **env}
        return Ended(subprocess.run(argv, cwd=cwd, env=environment, stdin=source).returncode)
