"""Any other role has to write its output, and to meet that role's own rules."""

from collections.abc import Iterator

from gsd_git.agents.registry import known_roles
from gsd_git.agents.role import Output
from gsd_git.errors import InputError
from gsd_git.host import PLUGIN_FAILURES, describe_failure
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import Reason


def unusable_output(work: Submission) -> Iterator[Reason]:
    unit = work.unit
    if unit.plan:
        return
    if not work.has_written_output:
        yield Reason(f"it did not write {unit.output}")
        return
    try:
        problems = list(known_roles(work.host).of(unit).problems(_output(work)))
    except InputError as error:
        problems = [error.message]
    except PLUGIN_FAILURES as error:  # The role may be a plugin's.
        problems = [f"the rules of {unit.role} failed: {describe_failure(error)}"]
    if problems:
        yield Reason(f"its output cannot be used: {problems[0]}", evidence="\n".join(problems[1:]))


def doubtful_output(work: Submission) -> Iterator[Reason]:
    if work.unit.plan or not work.has_written_output:
        return
    try:
        doubts = tuple(known_roles(work.host).of(work.unit).doubts(_output(work)))
    except InputError as error:
        doubts = (error.message,)
    except PLUGIN_FAILURES as error:
        doubts = (f"the rules of {work.unit.role} failed: {describe_failure(error)}",)
    if doubts:
        evidence = "\n".join([*doubts[1:], "A person can allow it with `land --accept`."])
        yield Reason(f"its output cannot be used: {doubts[0]}", evidence=evidence, parts=doubts)


def dropped_lines(work: Submission) -> Iterator[Reason]:
    if work.unit.plan or not work.has_written_output:
        return
    if lines := known_roles(work.host).of(work.unit).dropped_lines(_output(work)):
        text = "its roadmap has lost lines about shipped work or the backlog"
        parts = tuple(f"{text}: {line}" for line in lines)
        advice = "which must go back unless a person allows it with `land --accept`"
        yield Reason(f"{text}, {advice}", evidence="\n".join(lines), parts=parts)


def _output(work: Submission) -> Output:
    context = work.context
    files, earlier = context.files.at(work.permitted, work.outputs), context.files.at(work.base)
    folder = context.repo.path / context.planning.project_dir
    return Output(work.unit, files, context.layout, context.config, work.project, earlier, folder)
