"""Copying a file so that it shares its blocks with the original, where the file system can."""

import fcntl
import shutil
import sys
from contextlib import suppress
from pathlib import Path

_FICLONE = 0x40049409


def copy_on_write(source: Path, copy: Path) -> None:
    if not clone(source, copy):
        shutil.copy2(source, copy)


def clone(source: Path, copy: Path) -> bool:
    """False if the file system cannot. An empty file may then be left."""
    with suppress(OSError):
        if _clone(source, copy):
            shutil.copystat(source, copy)
            return True
    return False


def _clone(source: Path, copy: Path) -> bool:
    if sys.platform == "darwin":
        import ctypes

        return not ctypes.CDLL(None).clonefile(bytes(source), bytes(copy), 0)
    with source.open("rb") as original, copy.open("wb") as new:
        return not fcntl.ioctl(new, _FICLONE, original.fileno())
