"""A plan needs a summary which says that it is done, and which is true to git."""

from collections.abc import Iterator, Sequence

from gsd_git.errors import InputError
from gsd_git.landing.submission import Submission
from gsd_git.paths import PathSet
from gsd_git.planning.checkpoints import question_in
from gsd_git.planning.files import read_text
from gsd_git.project.children import descendants
from gsd_git.store.holds import HoldKind, Reason
from gsd_git.wording import listing


def unfinished_plan(work: Submission) -> Iterator[Reason]:
    if not work.unit.plan:
        return
    try:
        summary = work.summary
    except InputError as error:
        yield Reason(f"its summary cannot be read: {error.message}")
        return
    if summary is None:
        yield Reason(f"it has no summary at {work.unit.output}")
    elif work.is_at_checkpoint:
        text = read_text(work.summary_files, work.unit.output) or ""
        question = question_in(text, work.plan_text, len(work.record.answers))
        yield Reason("it has reached a checkpoint that needs a person", HoldKind.ANSWER, question)
    elif summary.flaw:
        cause = f": {summary.reason}" if summary.reason else ""
        yield Reason(f"its summary {summary.flaw}{cause}")
    elif missing := _missing(work, summary.cited_commits):
        yield Reason(f"its summary cites commits that do not exist: {listing(missing)}")


def _missing(work: Submission, commits: Sequence[str]) -> Sequence[str]:
    missing = work.context.repo.missing_commits(commits)
    for child in descendants(work.context) if missing else ():
        missing = child.repo.missing_commits(missing)
    return missing


def only_a_summary(work: Submission) -> Iterator[Reason]:
    if not (work.unit.plan and work.claims_to_be_done and work.summary):
        return
    if work.summary.found_blocker:
        return
    home = PathSet([work.context.planning.home])
    listed = [path for path in work.unit.files if path not in home]
    sources = [path for path in listed if not work.ownership.forbids(path)]
    if sources and all(path in home for path in work.paths_with_children):
        text = f"it brings only a summary, though the plan lists {listing(sources, 4)}"
        yield Reason(text, HoldKind.ACCEPT)
