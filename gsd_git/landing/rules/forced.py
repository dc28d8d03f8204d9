"""Files that the target ignores, and that the work committed all the same."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from gsd_git.git.scanning import ignored_at, paths_added, written_between
from gsd_git.landing.rules.leaks import IN_HISTORY
from gsd_git.landing.submission import Submission
from gsd_git.paths import PathSet
from gsd_git.patterns import regex
from gsd_git.project.secret_files import secrets_of
from gsd_git.store.holds import HoldKind, Reason

_LOCAL_SETTINGS = regex(r"(?:^|/)\.env$|\.local(?:\.\w+)?$")
_PRIVATE_NAME = regex(
    r"(?i)(?!.*(?:example|sample|template)).*(?:\.env|\.local\b|secret|credential|\.pem$|\.key$)"
)


def ignored_files(work: Submission) -> Iterator[Reason]:
    repo = work.context.repo
    # Other rules see to these.
    covered = PathSet([*work.record.worktree.never_commit, *work.dropped, work.unit.output])
    added = [path for path in paths_added(repo, work.tip, work.head) if path not in covered]
    rules = ignored_at(repo, work.tip, added)
    if not rules:
        return
    planning = PathSet([work.context.planning.home])
    meant = _listed(work, rules) | _no_longer_ignored(work, rules)
    meant = {path for path in meant if path not in planning} | _moved(work)
    if forced := sorted(rules.keys() - meant):
        lead = f"it committed files that {work.context.target} ignores:"
        advice = f"{IN_HISTORY} If they belong in git, `git gsd land --accept` lands them."
        yield Reason.about(lead, forced, HoldKind.FRESH, advice)


def _listed(work: Submission, rules: Mapping[str, str]) -> set[str]:
    """Listing `dist/` is leave to commit it, but listing `src/` is none for `src/.env`."""
    repo, unit = work.context.repo, work.unit
    names = [name.rstrip("/") for name in unit.files if unit.plan]
    names = [name for name in names if not {"", ".."} & set(name.split("/"))]
    ignored = ignored_at(repo, work.tip, [*names, *(f"{name}/" for name in names)])
    listed = set(replace(unit, plan=None, documents=tuple(ignored), writes=()).declared(rules))
    # Plans list local settings that they change, without meaning them for git.
    return listed - {
        change.path
        for _, changes in written_between(repo, work.tip, work.head)
        for change in changes
        if change.path in listed
        and _LOCAL_SETTINGS.search(change.path)
        and secrets_of(change.path, work.text(change.new).encode())
    }


def _no_longer_ignored(work: Submission, rules: Mapping[str, str]) -> set[str]:
    """It put right a rule that hid the plan's own files, or that the plan is about."""
    still = ignored_at(work.context.repo, work.head, rules)
    wrong = {rules[path] for path in work.named_in_plan(rules)}
    is_asked = work.named_in_plan(path for path in work.paths if path.endswith(".gitignore"))
    return {
        path
        for path, rule in rules.items()
        if path not in still
        and (is_asked or rule in wrong)
        and not _PRIVATE_NAME.match(path.rpartition("/")[2])
    }


def _moved(work: Submission) -> set[str]:
    """Files that were in git already, under another name."""
    removed = {change.old for change in work.changes if not change.new}
    return {change.path for change in work.changes if change.new in removed}
