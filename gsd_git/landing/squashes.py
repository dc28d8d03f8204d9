"""A squash is undone whole or not at all, since nothing says whose each line is."""

import re
from collections.abc import Sequence

from gsd_git.errors import GsdError
from gsd_git.guards.commit_messages import PLAN, WORK
from gsd_git.guards.quoted_trailers import listed_commits
from gsd_git.landing.reversals import Reversal, Reversals
from gsd_git.planning.files import read_text
from gsd_git.project.history import MERGE_OF_ROLE, Entry
from gsd_git.wording import listing

_WORD = re.compile(r"[^\s`'\",:()*|]+")


def require_whole_squashes(known: Reversals, wanted: Sequence[Reversal], *, whole: bool) -> None:
    """`whole` agrees to lose whatever else they hold."""
    for squash in dict.fromkeys(each.work.squash for each in wanted if each.work.squash):
        own = [each for each in wanted if each.work.squash is squash]
        plans = [work for work in known.plans.values() if work.squash is squash]
        ids = [work.unit.id for work in plans]
        what = f'commit {squash.id[:9]} ("{squash.subject}") is a squash'
        if {work.key for work in plans} - {each.work.key for each in own}:
            raise GsdError(
                f"{what} of {listing(ids, len(ids))}, which cannot be parted",
                f"`git gsd undo {' '.join(ids)}` undoes them together.",
            )
        if not whole and (rest := _rest_of(known, squash, own)):
            raise GsdError(
                f"{what}, and undoing it would also take back {listing(rest, 30)}",
                "Add --whole if that may go too, or else take the work back by hand.",
            )


def _rest_of(known: Reversals, squash: Entry, own: Sequence[Reversal]) -> list[str]:
    """Other commits that its message lists, or else files that the work does not account for."""
    context, units = known.context, [each.unit for each in own]
    changed = context.repo.objects.changes(*own[0].spans[0])
    paths = [change.path for change in changed]
    files = context.files.at(context.tip())
    summaries = " ".join(read_text(files, unit.output) or "" for unit in units if unit.output)
    named = {word.rstrip(".") for word in _WORD.findall(summaries)}
    declared = {path for unit in units for path in unit.declared(paths)}
    unlisted = [path for path in paths if path not in declared and path not in named]

    marks = {f"{PLAN}: {each.unit.id}" for each in own} | {f"{WORK}: {e.work.key}" for e in own}
    listed = listed_commits(squash.commit.message)
    others = [text for text in listed if not marks & set(map(str.strip, text.split("\n")))]
    if listed and not others:
        return []
    # The documents stay, so commits that wrote only those lose nothing.
    changed_at_all = known.history.paths(squash)
    if len(others) == 1 and any(unit.key in changed_at_all for unit in units):
        return unlisted
    subjects = (text.partition("\n")[0] for text in others if not text.startswith("docs"))
    return unlisted or [f'"{each}"' for each in subjects if not MERGE_OF_ROLE.search(each)]
