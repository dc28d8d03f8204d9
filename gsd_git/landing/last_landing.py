"""What `undo` means when nothing is named: the last thing that landed, and never an older one."""

from collections.abc import Iterable, Iterator, Sequence

from gsd_git.errors import GsdError
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import WORK
from gsd_git.landing.reversals import Reversals, landed_together, undo_command
from gsd_git.landing.work import Work
from gsd_git.project.context import Context
from gsd_git.project.history import MERGE_OF_ROLE, Entry
from gsd_git.wording import listing

# Roles that report on plans. Undoing the plans is what takes a report out of effect.
_REPORTERS = (
    *("verifier", "diagnoser", "code-reviewer", "security-auditor", "ui-auditor", "reassessor"),
    *("slice-summarizer", "milestone-", "hook-", "reworker"),
)


def last_landing(known: Reversals) -> list[Work]:
    """Empty if nothing has landed. Raises GsdError if it cannot be sure."""
    latest, works = latest_work(known)
    if not latest:
        return []
    last = [each for each in works if landed_together(latest, each)]
    rest = [each for each in works if each not in last]
    newer = _commits_since(known, last)
    rivals = [each for each in rest if _may_be_newer(known, each, latest, newer)]
    if not latest.replaced and not _is_by_me(known, latest):
        rivals += [each for each in rest if _is_by_me(known, each)][-1:]
    strangers = list(_strangers(known, last, newer))
    if rivals or strangers:
        raise unsure(known.context, [*(each.unit.id for each in (*last, *rivals)), *strangers])
    if lost := [each.unit.id for each in last if not each.can_be_undone]:
        raise GsdError(
            f"the last work is {listing(lost, 30)}, and history does not say which commits it made",
            "Use `git revert` on them, or name other work to undo.",
        )
    return last


def latest_work(known: Reversals) -> tuple[Work | None, list[Work]]:
    """What seems to have landed last, and all the work that it is to be compared with."""
    works = known.works
    but_reports = [each for each in works if not _is_report(known, each)]
    latest = _last_here(known, but_reports) or _last_in_history(but_reports)
    if latest and latest.unit.plan:
        return latest, but_reports
    return _last_here(known, works) or _last_in_history(works), works


def _is_report(known: Reversals, work: Work) -> bool:
    if not work.unit.role.startswith(_REPORTERS):
        return False
    commits = work.landed.commits if work.landed and not work.squash else []
    return not any(map(known.history.changes_code, commits))


def unsure(context: Context, candidates: Iterable[str]) -> GsdError:
    command = undo_command(context, ["MEMBER:PLAN" if context.workspace else "PLAN"])
    return GsdError(
        f"cannot be sure what landed last. It may be any of {listing(candidates, 30)}",
        f"Name what to undo, as in `{command}`.",
    )


def _last_here(known: Reversals, works: Sequence[Work]) -> Work | None:
    """By this checkout's notes, which also know of landings that made no commit."""
    by_note = {work.replaced.folder: work for work in works if work.replaced}
    for note in known.notes:
        if note.folder in by_note:
            return by_note[note.folder]
        path = note.plan_path or ""
        is_gone = known.is_in_root(path) and not known.project.plan_at(path)
        if is_gone and known.context.files.is_outside_git(path):
            raise unsure(known.context, [path, *(each.unit.id for each in works)])
    return None


def _last_in_history(works: Sequence[Work]) -> Work | None:
    places = {work.key: work.landed.newest.place for work in works if work.landed}
    found = (work for work in works if work.landed)
    return min(found, key=lambda work: places[work.key], default=None)


def _is_by_me(known: Reversals, work: Work) -> bool:
    email = known.context.repo.identity.get("user.email")
    return bool(work.landed and work.landed.newest.commit.author == email)


def _commits_since(known: Reversals, last: Sequence[Work]) -> dict[str, Entry]:
    """All that came later, and all that a merge has brought from beside it."""
    repo, entries = known.context.repo, known.history.entries
    ends = [work.landed.newest.id for work in last if work.landed]
    if not ends and last[0].replaced and repo.resolve(last[0].replaced.onto):
        ends = [last[0].replaced.onto]
    ids = git(repo.path, "rev-list", known.context.tip(), "--not", *ends, "--").out.split()
    return {id: entries[id] for id in ids if id in entries}


def _may_be_newer(known: Reversals, work: Work, latest: Work, newer: dict[str, Entry]) -> bool:
    if work.landed:
        # The notes give the order of our own, unless commits say otherwise.
        is_noted = work.replaced and not latest.landed
        return work.landed.newest.id in newer and not is_noted
    if work.replaced:
        return False
    context, summary = known.context, work.unit.output
    if context.files.is_on_target(summary):
        # A merge commit brought its summary.
        return not latest.landed or not context.repo.objects.entry(latest.landed.newest.id, summary)
    # It was finished outside git, by other means.
    file = context.repo.path / summary
    since = latest.replaced.time_ns if latest.replaced else 0
    return file.is_file() and file.stat().st_mtime_ns > since


def _strangers(known: Reversals, last: Sequence[Work], newer: dict[str, Entry]) -> Iterator[str]:
    """Newer work that is no finished plan's or role's that we know of."""
    context = known.context
    summaries = {plan.summary_path for plan in known.project.plans}
    summaries |= {work.unit.output for work in last}
    for entry in newer.values():
        if entry.values(WORK):
            continue
        # Release 0.1.0 put no trailer on a role's work.
        merge = MERGE_OF_ROLE.search(entry.subject)
        is_work = merge and not merge[1].startswith(_REPORTERS)
        if is_work and any(map(known.is_in_root, known.history.paths(entry))):
            yield f"commit {entry.id[:9]}"
        for _, path in entry.commit.files:
            is_unknown = path and path not in summaries and known.is_in_root(path)
            if path and is_unknown and context.files.is_on_target(path):
                yield path
