"""Keeping logs, prompts and the journal to their owner, and free of secrets."""

from contextlib import suppress

from gsd_git.redaction.mask import Mask
from gsd_git.storage import make_private
from gsd_git.store.store import LOG, PROMPT, Store

_FOLDERS = ("plans", "checks", "records", "rescued", "runs")
_FILES = (f"plans/*/{LOG}", f"plans/*/{PROMPT}", "checks/*.log")


def close_folders(store: Store) -> bool:
    """Says whether any was open to others, as an older release left them."""
    top, was_open = store.journal.parent, False
    for folder in (top / name for name in _FOLDERS):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
            was_open = True
    for file in top.glob(f"{store.journal.stem}.*"):
        with suppress(FileNotFoundError):
            file.chmod(0o600)
    return was_open


def mask_logs(store: Store, since: float) -> None:
    """Those written since then. A program may have outlived the run that was watching it."""
    for pattern in _FILES:
        for file in store.journal.parent.glob(pattern):
            with suppress(FileNotFoundError):  # Another run has removed it.
                if file.stat().st_mtime >= since:
                    make_private(file)
                    Mask(file).finish()
