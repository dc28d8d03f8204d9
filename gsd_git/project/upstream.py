"""Not writing files that upstream GSD 2 is using, or would overwrite from its database."""

from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.planning.layout import Database
from gsd_git.project.context import Context
from gsd_git.storage import read_json, write_json
from gsd_git.wording import listing

GOING_BACK = "Before you use GSD itself here again, run its `/gsd recover`."


def _marker(context: Context, database: Database) -> Path:
    return context.store.adoption(context.repo.path / database.path)


def is_adopted(context: Context, database: Database) -> bool:
    """An adoption lapses when upstream writes to the database again."""
    return read_json(_marker(context, database)) == {"fingerprint": database.fingerprint}


def mark_adopted(context: Context, database: Database) -> None:
    write_json(_marker(context, database), {"fingerprint": database.fingerprint})


def require_stopped(context: Context) -> None:
    if rival := context.layout.rival(context.repo.path):
        raise GsdError(rival, "Stop it first: two programs must not write the same files.")


def require_adopted(context: Context) -> None:
    database = context.layout.database(context.repo.path, context.config)
    if database and not is_adopted(context, database):
        raise GsdError(
            f"GSD writes these files from {database.path}, and would overwrite any change",
            "To make the Markdown the truth, run `git gsd migrate --adopt`.",
        )


def findings(context: Context) -> tuple[list[str], list[str]]:
    """Notes, and problems."""
    rival = context.layout.rival(context.repo.path)
    problems = [rival] if rival else []
    try:
        database = context.layout.database(context.repo.path, context.config)
        if database is None:
            return [], problems
        if is_adopted(context, database):
            return [f"{database.path} is adopted, and no longer read. {GOING_BACK}"], problems
        if differences := database.compare().notes:
            problems.append(
                f"{database.path} disagrees with the Markdown: {listing(differences, 20)}"
            )
    except GsdError as error:
        return [], [*problems, error.message]
    problems.append(
        f"nothing is written while {database.path} is in charge: `git gsd migrate --adopt`"
    )
    return [], problems
