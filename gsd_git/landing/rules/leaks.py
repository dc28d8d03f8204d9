"""What is the person's, or secret, must not be in any of its commits."""

from collections.abc import Container, Iterator

from gsd_git.git.scanning import Leak, Scanner, paths_added
from gsd_git.landing.submission import Submission
from gsd_git.paths import PathSet
from gsd_git.patterns import regex
from gsd_git.redaction.known import PRIVATE_KEY
from gsd_git.store.holds import HoldKind, Reason
from gsd_git.wording import listing

IN_HISTORY = (
    "A later commit that removes it does not help, since the earlier one would land too. "
    "Start again, or rewrite the commits."
)
HOLDS_SECRETS = "its history holds"
_TEST_FOLDER = regex(r"(?i)(?:^|/)_*(?:tests?|specs?|fixtures?|testdata)_*/")


def files_that_stay_out_of_git(work: Submission) -> Iterator[Reason]:
    never_commit = PathSet(work.record.worktree.never_commit)
    planning = _planning_files(work)
    added = paths_added(work.context.repo, work.tip, work.head)
    leaked = {path for path in added if path in never_commit and path not in work.outside_git}
    if leaked := leaked | (planning - work.dropped.keys()):
        text = f"it committed files that must stay out of git: {listing(sorted(leaked))}"
        yield Reason(text, HoldKind.FRESH, IN_HISTORY)


def planning_files(work: Submission) -> Iterator[Reason]:
    """Those that landing can take out of its commits."""
    if paths := sorted(_planning_files(work) & work.dropped.keys()):
        lead = "it committed planning files that are kept out of git:"
        yield Reason.about(lead, paths, evidence="If accepted, it lands with them left out of git.")


def _planning_files(work: Submission) -> set[str]:
    """Agents often commit their own output from habit, so that is only dropped."""
    own = PathSet([work.unit.output])
    added = paths_added(work.context.repo, work.tip, work.head)
    return {path for path in added if path in work.outside_git and path not in own}


def secrets(work: Submission) -> Iterator[Reason]:
    scanner = Scanner(work.context.repo, work.secrets, work.tip)
    found = scanner.in_commits(work.head)
    leaks = [leak for leak in found if not is_test_key(leak, work.unit.files)]
    if not leaks:
        return
    # Each is named where it first appears, so that accepting one never covers another.
    first = {(leak.value, leak.path): leak for leak in reversed(leaks)}
    places = {
        f"{leak.kind} in {leak.path or 'the message'} ({leak.commit[:12]})"
        for leak in first.values()
    }
    advice = f"{IN_HISTORY} If it is no secret, `git gsd land --accept` lands it."
    yield Reason.about(HOLDS_SECRETS, sorted(places), HoldKind.FRESH, advice)


def is_test_key(leak: Leak, listed: Container[str | None]) -> bool:
    """A new key, in a file that the plan lists among its tests' data."""
    is_listed = leak.kind == PRIVATE_KEY and leak.path in listed
    return is_listed and bool(_TEST_FOLDER.search(leak.path or ""))


def stashed_changes(work: Submission) -> Iterator[Reason]:
    if taken := sorted(set(work.paths).intersection(work.record.stashed_paths)):
        yield Reason.about("it may have taken a stash of yours, since both change", taken)
