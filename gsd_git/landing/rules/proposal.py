"""The rethinker's proposal never lands. It waits, and `rethink` applies what it says."""

from collections.abc import Iterator

from gsd_git.errors import InputError
from gsd_git.landing.submission import Submission
from gsd_git.planning.files import read_text
from gsd_git.planning.proposal import Unusable, parse
from gsd_git.store.holds import HoldKind, Reason


def waits_for_agreement(work: Submission) -> Iterator[Reason]:
    if not work.record.is_proposal or not work.has_written_output:
        return
    from gsd_git.project.proposed_changes import effects_of

    context, path = work.context, work.unit.output
    try:
        text = read_text(context.files.at(work.permitted, work.outputs), path) or ""
        effects_of(context, context.files.current(), parse(text, path))
    except InputError as error:
        first, *rest = error.problems if isinstance(error, Unusable) else [error.message]
        yield Reason(f"its output cannot be used: {first}", evidence="\n".join(rest))
    else:
        yield Reason("its proposal is ready for your decision", HoldKind.PROPOSAL)
