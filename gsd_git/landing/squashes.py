"""A commit is undone whole or not at all, since nothing says whose each line is.

A `fixup` or an amend leaves no sign in the message, so what the commits change is looked at too.
"""

from collections.abc import Iterator, Sequence

from gsd_git.errors import GsdError
from gsd_git.guards.commit_messages import PLAN, PLAN_FILE, WORK
from gsd_git.guards.quoted_trailers import listed_commits
from gsd_git.landing.reversals import Reversal, Reversals, sharing, undo_command
from gsd_git.landing.shares import Share
from gsd_git.landing.work import Work
from gsd_git.model import Progress
from gsd_git.patterns import regex
from gsd_git.planning.files import read_text
from gsd_git.project.history import (
    JOB_NOTES,
    MERGE_OF_ROLE,
    Entry,
    Shape,
    are_notes_of,
    read_entries,
)
from gsd_git.project.ownership import ownership_in
from gsd_git.wording import listing

_WORD = regex(r"[^\s`'\",:()*|]+")
_SUMMARY = regex(
    r"(?i)(?:^|/)(?:\.planning/(?:workstreams/[^/]+/)?phases/[^/]+(?:/plans)?"
    r"|\.gsd/milestones/[^/]+/slices/[^/]+/tasks)/[^/]*SUMMARY[^/]*\.md$"
)


def require_whole_squashes(known: Reversals, wanted: Sequence[Reversal], *, whole: bool) -> None:
    """`whole` agrees to lose whatever else they hold, if that is no other plan's or job's."""
    # The plans of one squash have the same change.
    for reversal in {tuple(e.work.commits): e for e in wanted if e.work.commits}.values():
        work, commit = reversal.work, reversal.work.commits[0]
        own = sharing(work, (each.work for each in wanted))
        what = f'commit {commit.id[:9]} ("{commit.subject}")'
        if others := _others(known, work, own):
            ids = sorted(each.unit.id for each in (*own, *others))
            command = undo_command(known.context, map(known.context.full_name, ids))
            raise GsdError(
                f"{what} is a squash of {listing(ids, len(ids))}, which cannot be parted",
                f"`{command}` undoes them together.",
            )
        if notes := _others_notes(known, work, own):
            raise GsdError(
                f"{what} also holds other work, which would be lost: {listing(notes, 30)}",
                "Take the work back by hand.",
            )
        if not whole and (rest := _rest_of(known, reversal, own)):
            kind = "is a squash" if work.squash else "may have been added to"
            raise GsdError(
                f"{what} {kind}, and undoing it would also take back {listing(rest, 30)}",
                "Add --whole if that may go too, or else take the work back by hand.",
            )
    for reversal in wanted:
        for share in reversal.shares:
            _require_whole_in_child(known, share, wanted, whole=whole)


def _require_whole_in_child(
    known: Reversals, share: Share, wanted: Sequence[Reversal], *, whole: bool
) -> None:
    if not share.landed or share.landed.shape is not Shape.SQUASH:
        return
    [squash], works = share.landed.commits, [each.work for each in wanted]
    what = f'commit {squash.id[:9]} ("{squash.subject}") in {share.child.path} is a squash'
    ids = {*squash.values(PLAN), *(key.rpartition("-")[0] for key in squash.values(WORK))}
    if not ids <= {each.unit.id for each in works}:
        command = undo_command(known.context, map(known.context.full_name, sorted(ids)))
        raise GsdError(
            f"{what} of {listing(sorted(ids), len(ids))}, which cannot be parted",
            f"`{command}` undoes them together.",
        )
    listed = listed_commits(squash.commit.message)
    others = [text for text in listed if f"{PLAN}: " not in text and f"{WORK}: " not in text]
    rest = ['"' + text.partition("\n")[0] + '"' for text in others]
    if not listed:
        declared = {path for each in works for path in each.unit.declared(share.paths)}
        rest = [path for path in share.paths if path not in declared]
    if rest and not whole:
        raise GsdError(
            f"{what}, and undoing it would also take back {listing(rest, 30)}",
            "Add --whole if that may go too, or else take the work back by hand.",
        )


def _others(known: Reversals, work: Work, own: Sequence[Work]) -> list[Work]:
    """The plans and jobs in the same commits that could be undone with them."""
    paths = [path for entry in work.commits for path in known.history.paths(entry)]
    notes = list(filter(JOB_NOTES.search, paths))
    jobs = [job for key, job in known.roles.items() if any(are_notes_of(key, p) for p in notes)]
    found = sharing(work, [*known.plans.values(), *jobs])
    return [each for each in found if each not in own and each.can_be_undone]


def _others_notes(known: Reversals, work: Work, own: Sequence[Work]) -> list[str]:
    """The summaries and notes that its commits add, in any workstream or project."""
    objects = known.context.repo.objects
    changes = [c for entry in work.commits for c in objects.changes(entry.parent, entry.id)]
    moved = {change.old for change in changes if not change.new}
    skips = {
        plan.summary_path for plan in known.project.plans if plan.progress is not Progress.DONE
    }
    notes = [
        change.path
        for change in changes
        if not change.old and change.new not in moved and change.path not in skips
        if _SUMMARY.search(change.path) or JOB_NOTES.search(change.path)
        if not any(change.path == e.unit.output or are_notes_of(e.key, change.path) for e in own)
    ]
    as_landed = (_paths_as_landed(known, work) if notes else None) or ()
    return [path for path in notes if path not in as_landed]


def _paths_as_landed(known: Reversals, work: Work) -> set[str] | None:
    """What its own commits changed. None if this clone does not have the merge that landed them."""
    context, repo = known.context, known.context.repo
    found = None
    for merge in read_entries(
        context, "--reflog", "--merges", "-F", f"--grep={work.key}", context.tip()
    ):
        if {*merge.values(PLAN_FILE), *merge.values(WORK)} == {work.key}:
            # Merged afresh, since the merge itself may have been amended.
            tree = repo.merge_trees(*merge.commit.parents[:2])[0]
            found = {*(found or ()), *(c.path for c in repo.objects.changes(merge.parent, tree))}
    return found


def _rest_of(known: Reversals, reversal: Reversal, own: Sequence[Work]) -> list[str]:
    """Files that the work does not account for, or else other commits that a squash lists."""
    work, units = reversal.work, [each.unit for each in own]
    squash, unlisted = work.squash, _unlisted(known, reversal, own)
    listed = listed_commits(squash.commit.message) if squash else []
    others = list(_of_others(known, squash, listed, own)) if squash else []
    if unlisted:
        as_landed = [_paths_as_landed(known, each) for each in own]
        unlisted = [p for p in unlisted if not any(p in (paths or ()) for paths in as_landed)]
        if None in as_landed:
            # With nothing to compare with, a commit is its own unless there is a sign of folding.
            is_alone = bool(work.landed and work.landed.state)
            if squash and listed and not others:
                is_alone = {*squash.values(PLAN)} <= {unit.id for unit in units}
            home = f"{known.context.planning.home}/"
            unlisted = [] if is_alone else [p for p in unlisted if not p.startswith(home)]
    if not squash or unlisted:
        return unlisted
    # The documents stay, so commits that wrote only those lose nothing.
    if len(others) == 1 and any(unit.key in known.history.paths(squash) for unit in units):
        return []
    subjects = (text.partition("\n")[0] for text in others)
    return [f'"{s}"' for s in subjects if not (s.startswith("docs") or MERGE_OF_ROLE.search(s))]


def _unlisted(known: Reversals, reversal: Reversal, own: Sequence[Work]) -> list[str]:
    """The files that would change, and that no plan or summary names."""
    context, units = known.context, [each.unit for each in own]
    paths = [c.path for span in reversal.spans for c in context.repo.objects.changes(*span)]
    outputs = [p for p in paths if any(are_notes_of(each.key, p) for each in own)]
    outputs += [unit.output for unit in units if unit.output]
    files = context.files.at(context.tip())
    summaries = " ".join(read_text(files, path) or "" for path in outputs)
    named = {*outputs, *(word.rstrip(".") for word in _WORD.findall(summaries))}
    named.update(path for unit in units for path in unit.declared(paths))
    is_owned = ownership_in(context.planning).forbids
    return [path for path in dict.fromkeys(paths) if path not in named and not is_owned(path)]


def _of_others(
    known: Reversals, squash: Entry, listed: list[str], own: Sequence[Work]
) -> Iterator[str]:
    """A second squash of a branch also lists what the first one took, which does not count."""
    before = [each for each in known.works if each.commits and each.commits[0].place > squash.place]
    marks = {f"{PLAN}: {e.unit.id}" if e.unit.plan else f"{WORK}: {e.key}" for e in (*own, *before)}
    marks |= {f"{PLAN}: {each.unit.id}" for each in own}
    keys = {f"{PLAN_FILE}: {each.key}" for each in (*own, *before)}
    older = (each for each in known.history.entries.values() if each.place > squash.place)
    taken = {text for e in older if e.is_squash for text in listed_commits(e.commit.message)}
    for text in (each for each in listed if each not in taken):
        lines = set(map(str.strip, text.split("\n")))
        # Another workstream's plan may have the same id.
        is_namesake = any(line.startswith(f"{PLAN_FILE}: ") for line in lines - keys)
        if (is_namesake or not marks & lines) and not text.startswith("chore(sync): merge "):
            yield text
