"""Never from a tracked file: some are secrets, and the others say who hears and who may answer."""

import os
import subprocess
from contextlib import suppress

from gsd_git import GsdError


def setting(name: str) -> str:
    if value := os.environ.get(f"GSD_NOTIFY_{name.upper()}"):
        return value.strip()
    found = subprocess.run(["git", "config", f"gsd-notify.{name}"], capture_output=True, text=True)
    return found.stdout.strip()


def timeout() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(setting("timeout") or 5)) < float("inf"):
            return seconds
    raise GsdError("gsd-notify.timeout must be a number of seconds")
