"""Telling git to merge planning files through us, in files that it does not track."""

import os
import re
import shlex
import sys

from gsd_git.git.repo import Repo
from gsd_git.git.run import PLAIN_MERGE, git, nul_separated
from gsd_git.globs import literal
from gsd_git.guards.install import Health, can_run
from gsd_git.patterns import regex
from gsd_git.storage import replace_file
from gsd_git.store.store import Store

# Neither is a status that a broken installation gives. Even an empty program exits with 0.
CONFLICT, MERGED = 3, 4
_KEY = "merge.gsd.driver"
_PATTERNS = [f"**/{home}/**/*.{end}" for home in (".planning", ".gsd") for end in ("md", "json")]
_FIRST, _LAST = "# From `git gsd hooks install`\n", "# End of git gsd's lines\n"
_OUR_LINES = regex(rf"(?s){_FIRST[:-1]}\r?\n.*?{_LAST[:-1]}(\r?\n|$)")


def _command() -> str:
    """It needs no file of ours, so that it outlives this installation."""
    python = shlex.quote(sys.executable).replace("%", "%%")
    return (
        f"python={python}; "
        'if [ -x "$python" ]; then set -- "$python" -P -m gsd_git; else set -- git-gsd; fi; '
        'command -v "$1" >/dev/null && "$@" hook merge %O %A %B %L %P %X %S %Y; '
        f"case $? in {MERGED}) exit 0;; {CONFLICT}) exit 1;; esac; "
        f"echo git gsd: leaving %P to git >&2; {PLAIN_MERGE}"
    )


def _configured(repo: Repo) -> str:
    return git(repo.path, "config", "--local", _KEY, ok=(0, 1)).line


def _attributes(repo: Repo) -> str:
    file = repo.common_dir / "info/attributes"
    return os.fsdecode(file.read_bytes()) if file.exists() else ""


def _write_attributes(repo: Repo, text: str) -> None:
    file = repo.common_dir / "info/attributes"
    if text or file.is_symlink():
        replace_file(file, os.fsencode(text))
    else:
        file.unlink(missing_ok=True)


def _projects_choices(repo: Repo) -> str:
    """Our file outranks the project's own, so it has to repeat what those say."""
    paths = git(repo.path, "ls-files", "-z", *(f":(glob){each}" for each in _PATTERNS)).fields
    said = git(repo.path, "check-attr", "-z", "--stdin", "merge", stdin=nul_separated(paths)).fields
    lines = ""
    for path, value in dict(zip(said[::3], said[2::3], strict=True)).items():
        if value != "unspecified":
            attribute = {"set": "merge", "unset": "-merge"}.get(value, f"merge={value}")
            lines += "/" + re.sub(r"\s", "?", literal(path)) + f" {attribute}\n"
    return lines


def _set_attributes(repo: Repo) -> bool:
    before = _attributes(repo)
    others = _OUR_LINES.sub("", before)
    _write_attributes(repo, others)
    ours = "".join(f"{pattern} merge=gsd\n" for pattern in _PATTERNS) + _projects_choices(repo)
    # The last line that matches wins, so ours come first.
    after = _FIRST + ours + _LAST + others
    _write_attributes(repo, after)
    return after != before


def install(repo: Repo) -> bool:
    """Whether anything changed."""
    with Store(repo.common_dir).locked("config"):
        is_new = _configured(repo) != _command()
        if is_new:
            git(repo.path, "config", "--local", "--replace-all", _KEY, _command())
        return _set_attributes(repo) or is_new


def refresh(repo: Repo) -> None:
    """For when the project's own attributes, or the files that they match, may have changed."""
    if _OUR_LINES.search(_attributes(repo)):
        with Store(repo.common_dir).locked("config"):
            _set_attributes(repo)


def uninstall(repo: Repo) -> bool:
    with Store(repo.common_dir).locked("config"):
        others, had_lines = _OUR_LINES.subn("", _attributes(repo))
        if had_lines:
            _write_attributes(repo, others)
        removal = git(repo.path, "config", "--local", "--remove-section", "merge.gsd", ok=None)
        return bool(had_lines) or not removal.code


def health(repo: Repo) -> Health:
    command, has_lines = _configured(repo), _OUR_LINES.search(_attributes(repo))
    if not command and not has_lines:
        return Health.MISSING
    python = re.match("python=(.*?); if ", command)
    if not python or not has_lines:
        return Health.REPLACED
    return Health.INSTALLED if can_run(python[1].replace("%%", "%")) else Health.BROKEN
