"""Resolving refs through one git that stays running, since a wave asks hundreds of times."""

import os
import subprocess
import threading
from functools import cache
from pathlib import Path

from gsd_git import timing
from gsd_git.git.run import GitError, clean_environment


class Lookup:
    """Git reads the ref afresh for each question, and ends when we do."""

    def __init__(self, common_dir: Path) -> None:
        self._asking = threading.Lock()
        args = ["cat-file", "--batch-check=%(objectname)"]
        timing.start(["git", *args], common_dir)
        self._process = subprocess.Popen(
            ["git", f"--git-dir={common_dir}", *args],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=clean_environment(),
            start_new_session=True,
        )

    def commit(self, name: str) -> str | None:
        assert self._process.stdin and self._process.stdout
        with self._asking:
            self._process.stdin.write(os.fsencode(f"{name}^{{commit}}\n"))
            self._process.stdin.flush()
            answer = self._process.stdout.readline()
        if not answer:
            raise GitError("cat-file", f"it ended while looking up {name}")
        return None if b" " in answer else answer.decode().strip()


@cache
def lookup_in(common_dir: Path) -> Lookup:
    return Lookup(common_dir)
