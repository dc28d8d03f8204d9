"""Which workstream was switched to. Each terminal has its own pointer, where upstream keeps it."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.storage import replace_file

SHARED = "active-workstream"
_REUSED = ("tty-", "tmux-pane-")
# In upstream's order, so that both programs identify a session by the same variable.
_SESSION_VARIABLES = (
    "GSD_SESSION_KEY",
    "CODEX_THREAD_ID",
    "CLAUDE_SESSION_ID",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "OPENCODE_SESSION_ID",
    "GEMINI_SESSION_ID",
    "CURSOR_SESSION_ID",
    "WINDSURF_SESSION_ID",
    "TERM_SESSION_ID",
    "WT_SESSION",
    "TMUX_PANE",
    "ZELLIJ_SESSION_NAME",
)


def _token(value: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "_", value).strip("_")[:160]


def _session() -> str | None:
    for name in _SESSION_VARIABLES:
        if token := _token(os.environ.get(name, "")):
            return f"{name.lower().replace('_', '-')}-{token}"
    terminal = os.environ.get("TTY") or os.environ.get("SSH_TTY") or _terminal()
    return f"tty-{_token(terminal.removeprefix('/dev/'))}" if terminal else None


def _terminal() -> str | None:
    if os.isatty(0):
        return os.ttyname(0)
    # A git hook, or a command in a pipeline, is still in the person's terminal.
    import psutil

    return psutil.Process().terminal()


def _folder(base: Path) -> Path:
    import tempfile

    project = hashlib.sha1(os.fsencode(base.resolve())).hexdigest()[:16]
    return Path(tempfile.gettempdir(), "gsd-workstream-sessions", project)


def _own_pointer(base: Path) -> Path | None:
    folder = _folder(base)
    if folder.exists() and folder.stat().st_uid != os.getuid():
        raise GsdError(f"{folder} belongs to another user", "Use --ws or GSD_WORKSTREAM.")
    session = _session()
    return folder / session if session else None


def _is_from_closed_terminal(pointer: Path) -> bool:
    """Names of terminals and panes are reused. A pointer older than our session is not ours."""
    import psutil

    if not pointer.name.startswith(_REUSED) or not _terminal():
        return False
    with suppress(psutil.Error):
        # Start times are rounded, and drift against the clock.
        return pointer.stat().st_mtime < psutil.Process(os.getsid(0)).create_time() - 2
    return False


def read(base: Path, *, for_terminal: bool) -> tuple[str, str] | None:
    """The name, and what holds it."""
    own = _own_pointer(base) if for_terminal else None
    if own and own.is_file() and _is_from_closed_terminal(own):
        own = None
    for file, source in ((own, "this terminal's choice"), (base / SHARED, SHARED)):
        if file and file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as stream:
                if name := stream.read(400).strip():
                    return name, source
    return None


def sources(base: Path) -> tuple[list[Path], list[str], Path | None, bool]:
    """What `read` goes by: paths, variables, its own pointer, and whether the terminal counts."""
    variables = ["TMPDIR", "TEMP", "TMP"]
    if not (folder := _folder(base)).exists():
        return [base / SHARED, folder], variables, None, False
    own = _own_pointer(base)
    variables += [*_SESSION_VARIABLES, "TTY", "SSH_TTY"]
    return [base / SHARED], variables, own, not own or own.name.startswith(_REUSED)


def write(base: Path, name: str) -> bool:
    """False if there is no terminal, so that the shared pointer was set."""
    own = _own_pointer(base)
    if own:
        own.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(own or base / SHARED, os.fsencode(name + "\n"))
    return own is not None


def clear(base: Path, only: str | None = None) -> None:
    """This terminal's pointer and the shared one; with `only`, just those that name it."""
    for file in (_own_pointer(base), base / SHARED):
        if file is None:
            continue
        with suppress(FileNotFoundError):
            if only in (None, file.read_text(encoding="utf-8-sig", errors="replace").strip()):
                file.unlink()
