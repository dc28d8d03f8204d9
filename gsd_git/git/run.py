"""Running a git command."""

import os
import subprocess
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from contextvars import ContextVar
from pathlib import Path
from typing import IO, NamedTuple

from gsd_git import timing
from gsd_git.errors import GsdError, InputError

# A hook or alias that starts us sets these for its own repository and index.
_CALLERS_REPOSITORY = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_GLOB_PATHSPECS",
        "GIT_ICASE_PATHSPECS",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_LITERAL_PATHSPECS",
        "GIT_NAMESPACE",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REFLOG_ACTION",
        "GIT_WORK_TREE",
    }
)

# Hooks that are set in the config run whatever the path is. From 2.55, git can turn these off.
_EVENTS = (
    "reference-transaction",
    "post-index-change",
    "post-checkout",
    "post-merge",
    "pre-merge-commit",
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
)
# Git's own merge of a text file, as a merge driver's command. A status over 128 would be fatal.
PLAIN_MERGE = "git merge-file -q --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1"
# Our own merges come out the same, and as fast, whether or not our merge driver is installed.
_DRIVER_OFF = {"merge.gsd.driver": PLAIN_MERGE}
_HOOKS_OFF = {"core.hooksPath": os.devnull} | {f"hook.{name}.enabled": "false" for name in _EVENTS}

# Everything that a run starts has its id in this variable, so that it can be found after a kill.
RUN_MARK = "GSD_RUN"
current_run: ContextVar[str | None] = ContextVar("current_run", default=None)


class GitError(GsdError):
    def __init__(self, command: str, stderr: str) -> None:
        super().__init__(f"git {command} failed: {stderr.strip()}")
        self.stderr = stderr.strip()


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def line(self) -> str:
        return self.out.removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The output of a `-z` command."""
        return self.out.split("\0")[:-1]


def blanking_hooks() -> list[str]:
    """The variables that turn every hook off, if we were started from Gemini CLI's shell."""
    count = os.environ.get("GIT_CONFIG_COUNT", "")
    return [
        f"GIT_CONFIG_KEY_{number}"
        for number in range(min(int(count), len(os.environ)) if count.isdecimal() else 0)
        if os.environ.get(f"GIT_CONFIG_KEY_{number}", "").lower() == "core.hookspath"
        and not os.environ.get(f"GIT_CONFIG_VALUE_{number}")
    ]


def clean_environment() -> dict[str, str]:
    """For any process that we start."""
    env = {name: value for name, value in os.environ.items() if name not in _CALLERS_REPOSITORY}
    env |= dict.fromkeys(blanking_hooks(), "gsd.unused")
    if run := current_run.get():
        env[RUN_MARK] = run
    return env


def nul_separated(items: Iterable[str]) -> str:
    return "".join(item + "\0" for item in items)


def _temporary_file() -> IO[bytes]:
    from tempfile import TemporaryFile

    return TemporaryFile()


def git(
    cwd: Path,
    *args: str,
    stdin: str = "",
    config: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    ok: Collection[int] | None = (0,),
    hooks: bool = False,
    terminal: bool = False,
) -> Result:
    """Run git in `cwd`. `ok` lists the exit codes that are answers; None accepts any.

    Hooks are off unless asked for. Git runs in a session of its own, so that Ctrl-C cannot
    stop it halfway through a checkout, unless it needs the `terminal` to ask for a passphrase.
    """
    settings = {} if hooks else _HOOKS_OFF | _DRIVER_OFF
    argv = ["git", "-C", str(cwd)]
    for key, value in {**settings, **(config or {})}.items():
        argv += ["-c", f"{key}={value}"]
    ended = timing.start(["git", *args], cwd, is_brief=not (hooks or terminal))
    with ExitStack() as stack:
        # A hook's background job would hold a pipe open, so then output goes to files.
        files = [stack.enter_context(_temporary_file()) for _ in ("out", "err")] if hooks else []
        try:
            done = subprocess.run(
                [*argv, *args],
                input=os.fsencode(stdin),
                stdout=files[0] if hooks else subprocess.PIPE,
                stderr=files[1] if hooks else subprocess.PIPE,
                env={**clean_environment(), **(env or {})},
                start_new_session=not terminal,
            )
        except FileNotFoundError as error:
            raise InputError("git is not on PATH") from error
        out, err = done.stdout, done.stderr
        if hooks:
            out, err = (os.pread(file.fileno(), 1 << 24, 0) for file in files)
    ended(done.returncode)
    result = Result(done.returncode, os.fsdecode(out), os.fsdecode(err))
    if ok is not None and result.code not in ok:
        raise GitError(args[0], result.err or result.out)
    return result
