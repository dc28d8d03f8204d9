"""Showing long text as `git diff` would."""

import os
import signal
import subprocess
import sys

import click

from gsd_git.cli import output
from gsd_git.git.repo import Repo
from gsd_git.git.run import clean_environment, git


def has_colour(repo: Repo) -> bool:
    if os.environ.get("NO_COLOR") or (_pager(repo) and _is_off(repo, "color.pager")):
        return False
    is_terminal = str(output.is_terminal()).lower()
    return git(repo.path, "config", "--get-colorbool", "color.diff", is_terminal).line == "true"


def page(repo: Repo, text: str) -> None:
    """The text has to be safe for a terminal already."""
    content = text.encode(errors="replace")
    if not (pager := _pager(repo)):
        click.echo(content, nl=False)
        return
    sys.stdout.flush()
    env = {"LESS": "FRX", "LV": "-c", "GIT_PAGER_IN_USE": "true", **clean_environment()}
    # Ctrl-C is the pager's to act on.
    earlier = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        done = subprocess.run(["sh", "-c", pager], input=content, env=env)
    finally:
        signal.signal(signal.SIGINT, earlier)
    if done.returncode == 127:  # There is no such program.
        click.echo(content, nl=False)


def _pager(repo: Repo) -> str | None:
    if not output.is_terminal() or _is_off(repo, "pager.diff"):
        return None
    # That setting is a boolean or a command.
    own = git(repo.path, "config", "--type=bool-or-str", "pager.diff", ok=None).line
    config = {"core.pager": own} if own not in ("", "true") else {}
    pager = git(repo.path, "var", "GIT_PAGER", config=config, ok=None).line
    return None if pager in ("", "cat") else pager


def _is_off(repo: Repo, key: str) -> bool:
    return git(repo.path, "config", "--type=bool", key, ok=None).line == "false"
