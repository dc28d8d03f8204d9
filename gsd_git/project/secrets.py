"""A project's secrets: those of `.mcp.json`, `.env` and the files that `.worktreeinclude` lists."""

from contextlib import suppress
from functools import lru_cache

from gsd_git.git import ignored
from gsd_git.git.scanning import values_at
from gsd_git.project.context import Context
from gsd_git.project.mcp import FILE
from gsd_git.project.mcp.servers import ServerFile
from gsd_git.project.secret_files import secrets_of
from gsd_git.redaction import Secrets, add_secrets

# Anything larger is data, not settings.
_LARGEST = 1 << 20


@lru_cache(maxsize=8)
def load_secrets(context: Context) -> Secrets:
    """From now on they are hidden in all that we print, log or send."""
    repo, sources = context.repo, dict[str, str]()
    # An agent can read these where they are, even if it is given no copy.
    beside = (repo.path / context.planning.project_dir).glob(".env*")
    for path in {*ignored.included(repo), *(str(file.relative_to(repo.path)) for file in beside)}:
        file = repo.path / path
        with suppress(OSError):
            if (
                not ignored.has_cache_name(path)
                and file.is_file()
                and file.stat().st_size <= _LARGEST
            ):
                sources |= dict.fromkeys(secrets_of(file.name, file.read_bytes()), path)
    # One that the target has is a default that everybody shares, and a plan may need to name it.
    for value in values_at(repo.path, context.tip(), frozenset(Secrets(sources).values)):
        del sources[value]
    secrets = Secrets(sources | dict.fromkeys(ServerFile(context.mcp_file).secrets, FILE))
    add_secrets(secrets.values)
    return secrets
