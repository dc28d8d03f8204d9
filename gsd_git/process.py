"""Running an agent, a setup or a check so that nothing it starts outlives it."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Protocol

import psutil

from gsd_git import timing
from gsd_git.git.run import RUN_MARK, clean_environment, current_run
from gsd_git.idleness import Idleness
from gsd_git.redaction.mask import Mask

# Inherited by every descendant, so one that leaves the process group is still found.
_MARK = "GSD_PROCESS_MARK"
# Far more than any real agent or test suite prints, and little enough not to fill a disk.
MOST_OUTPUT = 256 << 20
_KEPT_OUTPUT = 1 << 20
# Started on demand, and then shared by all of the person's programs.
_SHARED_DAEMONS = ("gpg-agent", "keyboxd", "scdaemon", "dirmngr", "ssh-agent")
# Agent programs that use several percent of a core while they only wait.
_RESTLESS = ("codex", "opencode")
# SIGINT comes first because hook managers put hidden edits back when they get it.
_ESCALATION = ((signal.SIGINT, 1.5), (signal.SIGTERM, 1.5), (signal.SIGKILL, 5.0))


@dataclass(frozen=True)
class Ended:
    code: int = 0
    # As in "exited with 2". None if it ended well.
    failure: str | None = None
    # We ended it: because the run was asked to stop, or for any reason at all.
    was_stopped: bool = False
    was_killed: bool = False


class Dialogue(Protocol):
    """Talks to a program over its stdin and stdout, while it runs."""

    def begin(self, process: "subprocess.Popen[bytes]") -> None: ...

    def end(self) -> None:
        """The last word, before the program is sent any signal."""


@dataclass(frozen=True)
class ProcessRunner:
    """Runs programs in one folder, with a time limit, until `stop` is set."""

    cwd: Path
    env: Mapping[str, str]
    log: Path
    timeout: float
    stop: Event
    # What `end_processes` and `is_at_work` know its processes by.
    mark: str
    # Called several times a second while a program runs.
    meanwhile: Callable[[], None] = lambda: None
    # Folders to put first on PATH. The program that is started is itself never taken from them.
    programs: Sequence[Path] = ()
    # Seconds after which a program that shows no sign of work is ended. Zero is never.
    idle_timeout: float = 0
    # Asked several times a second. The program is ended if it says so.
    is_in_vain: Callable[[], bool] = lambda: False

    def run(
        self,
        argv: Sequence[str],
        *,
        stdin: Path = Path(os.devnull),
        env: Mapping[str, str] | None = None,
        leave_running: bool = False,
        dialogue: Dialogue | None = None,
    ) -> Ended:
        """Output goes straight to the end of the log, so its size costs us no memory.

        With `leave_running`, what it starts in the background lives on, until its mark is ended.
        """
        ended = timing.start(argv, self.cwd)
        with self.log.open("ab") as output, stdin.open("rb") as source:
            start = output.tell()
            try:
                process = subprocess.Popen(
                    argv,
                    executable=self._executable(argv, env),
                    cwd=self.cwd,
                    env={**self._environment(env), _MARK: self.mark},
                    stdin=subprocess.PIPE if dialogue else source,
                    stdout=subprocess.PIPE if dialogue else output,
                    stderr=output,
                    start_new_session=True,
                )
            except OSError as error:
                output.write(os.fsencode(f"{error}\n"))
                ended(127)
                return _exited(127)
        has_exited = False
        idleness = Idleness(self.idle_timeout, self.log, self.cwd, partial(_cpu_time, self.mark))
        mask = Mask(self.log, start)
        try:
            if dialogue:
                dialogue.begin(process)
            has_exited = self._wait(process, start, mask, idleness)
        finally:
            if dialogue:
                dialogue.end()
            if not has_exited or not leave_running:
                end_processes(self.mark, process.pid)
        code = process.wait()
        ended(code)
        if is_flooded := self._is_flooded(start):
            _cut_middle(self.log, start)
            mask = Mask(self.log, start)
        mask.finish()
        if not has_exited and self.stop.is_set():
            return Ended(code, "was interrupted", was_stopped=True, was_killed=True)
        if is_flooded:
            failure = f"printed more than the limit of {MOST_OUTPUT >> 20} MiB"
            return Ended(code, failure, was_killed=not has_exited)
        return _exited(code) if has_exited else Ended(code, self._why(idleness), was_killed=True)

    def _why(self, idleness: Idleness) -> str:
        """Of a program that we have ended."""
        if idleness.has_passed_limit:
            return f"printed, changed and computed nothing for {self.idle_timeout:g} s"
        if self.is_in_vain():
            return "waited in vain for its provider"
        return f"timed out after {self.timeout:g} s"

    def run_on_terminal(
        self, argv: Sequence[str], *, stdin: Path | None, env: Mapping[str, str]
    ) -> None:
        """For an agent that talks to the person. How it is left is no sign of how it did."""
        ended = timing.start(argv, self.cwd)
        with stdin.open("rb") if stdin else nullcontext() as source:
            done = subprocess.run(
                argv,
                executable=self._executable(argv, env),
                cwd=self.cwd,
                env=self._environment(env),
                stdin=source,
            )
        ended(done.returncode)
        self.stop.clear()  # Ctrl-C is how people leave some agents.

    def _environment(self, extra: Mapping[str, str] | None) -> dict[str, str]:
        env = {**clean_environment(), "PWD": str(self.cwd), **(extra or {}), **self.env}
        if self.programs:
            env["PATH"] = os.pathsep.join([*map(str, self.programs), env.get("PATH", os.defpath)])
        return env

    def _executable(self, argv: Sequence[str], extra: Mapping[str, str] | None) -> str | None:
        if not self.programs or os.sep in argv[0]:
            return None
        return shutil.which(argv[0], path=(extra or {}).get("PATH"))

    def _wait(
        self, process: "subprocess.Popen[bytes]", start: int, mask: Mask, idleness: Idleness
    ) -> bool:
        """False if it has to be ended."""
        deadline = time.monotonic() + self.timeout
        # A thread that blocks sees the end at once, where polling would see it late.
        waiter = Thread(target=process.wait, daemon=True)
        waiter.start()
        while waiter.is_alive():
            if self.stop.is_set() or self._is_flooded(start) or time.monotonic() > deadline:
                break
            if self.is_in_vain() or idleness.look():
                break
            mask.advance()
            self.meanwhile()
            waiter.join(0.1)
        return process.returncode is not None

    def _is_flooded(self, start: int) -> bool:
        return self.log.stat().st_size - start > MOST_OUTPUT


def _exited(code: int) -> Ended:
    if code < 0:
        return Ended(code, f"was killed by signal {-code}")
    return Ended(code, f"exited with {code}" if code else None)


def _cut_middle(log: Path, start: int) -> None:
    with log.open("r+b") as file:
        file.seek(-_KEPT_OUTPUT, os.SEEK_END)
        end = file.read(_KEPT_OUTPUT)
        file.truncate(file.seek(start + _KEPT_OUTPUT))
        file.write(b"\n[much output is left out here]\n" + end)


def threads(count: int) -> ThreadPoolExecutor:
    """What they start carries the mark of the caller's run."""
    return ThreadPoolExecutor(count, initializer=current_run.set, initargs=(current_run.get(),))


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


def _cpu_time(mark: str) -> float:
    """With that of children which have ended."""
    seconds = 0.0
    for process in _find(_MARK, mark):
        with suppress(psutil.Error):
            times = process.cpu_times()
            seconds += times.children_user + times.children_system
            if Path(process.exe()).stem not in _RESTLESS:
                seconds += times.user + times.system
    return seconds


def is_at_work(mark: str) -> bool:
    return any(map(_is_alive, _find(_MARK, mark)))


def _end(find: Callable[[], set[psutil.Process]]) -> bool:
    known: set[psutil.Process] = set()
    for number, patience in _ESCALATION:
        known |= set(filter(_is_alive, find()))
        if not any(map(_is_alive, known)):
            break
        # The oldest first, or a script could see its command end, and go on to the next line.
        for process in sorted(known, key=lambda each: each.pid):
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
            own_session = os.getsid(pid)
            # The kernel's threads are in none, and a program that we mark gets one of its own.
            if not own_session and variable == _MARK:
                continue
            if own_session != session and _surely_lacks(pid, mark):
                continue
            process = psutil.Process(pid)
            ours = own_session == session or process.environ().get(variable) == mark
            if ours and pid != os.getpid() and process.name() not in _SHARED_DAEMONS:
                found.add(process)
                found.update(process.children(recursive=True))
    return found


def _surely_lacks(pid: int, text: str) -> bool:
    """A glance at its environment, where Linux shows it, in a tenth of psutil's time."""
    with suppress(OSError), open(f"/proc/{pid}/environ", "rb", buffering=0) as environment:
        return os.fsencode(text) not in environment.read()
    return False


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
