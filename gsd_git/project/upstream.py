"""Not writing files that upstream GSD 2 is using, or would overwrite from its database."""

import os
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.planning.layout import Database
from gsd_git.project.site import Site
from gsd_git.storage import digest, read_json, write_json
from gsd_git.wording import listing

GOING_BACK = "Before you use GSD itself here again, run its `/gsd recover`."


def _marker(site: Site, database: Database) -> Path:
    name = digest(os.fspath((site.repo.path / database.path).resolve()))
    return site.store.folder / "adopted" / f"{name}.json"


def is_adopted(site: Site, database: Database) -> bool:
    """No longer, once upstream has written to it again."""
    return read_json(_marker(site, database)) == {"fingerprint": database.fingerprint}


def mark_adopted(site: Site, database: Database) -> None:
    write_json(_marker(site, database), {"fingerprint": database.fingerprint})


def require_stopped(site: Site) -> None:
    if rival := site.layout.rival(site.repo.path):
        raise GsdError(rival, "Stop it first: two programs must not write the same files.")


def require_adopted(site: Site) -> None:
    database = site.layout.database(site.repo.path, site.config)
    if database and not is_adopted(site, database):
        raise GsdError(
            f"GSD writes these files from {database.path}, and would overwrite any change",
            "To make the Markdown the truth, run `git gsd migrate --adopt`.",
        )


def findings(site: Site) -> tuple[list[str], list[str]]:
    """Notes, and problems."""
    problems = list(filter(None, [site.layout.rival(site.repo.path)]))
    try:
        database = site.layout.database(site.repo.path, site.config)
        if database is None:
            return [], problems
        if is_adopted(site, database):
            return [f"{database.path} is adopted, and no longer read. {GOING_BACK}"], problems
        if differences := database.compare().notes:
            problems.append(
                f"{database.path} disagrees with the Markdown: {listing(differences, 20)}"
            )
    except GsdError as error:
        return [], [*problems, error.message]
    return [], [
        *problems,
        f"nothing is written while {database.path} is in charge: `git gsd migrate --adopt`",
    ]
