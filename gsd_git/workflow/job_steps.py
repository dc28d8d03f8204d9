"""A job is one run of a workflow. Its steps' outputs say how far it has got."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from gsd_git.agents.roles.step import step_role
from gsd_git.agents.workflows import Workflows
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import SHELL, WEB, JobStep, Unit
from gsd_git.planning.files import find, join
from gsd_git.planning.job_file import JOB_FILE, JobFile, jobs_folder, read_job
from gsd_git.planning.workflow_file import Workflow, WorkflowStep
from gsd_git.project.children import descendants
from gsd_git.project.context import Context
from gsd_git.run.outcome import command, ways_on
from gsd_git.storage import digest
from gsd_git.store.records import WorkRecord
from gsd_git.store.run_state import RunRequest
from gsd_git.wording import beginning, plain
from gsd_git.workflow.facts import Facts
from gsd_git.workflow.rules import is_to_repair
from gsd_git.workflow.steps import Job, Kind, Step, wait

_BACKGROUND = ("{project}", "{codebase}/*.md")


class Progress(NamedTuple):
    steps: Sequence[WorkflowStep]
    left: Sequence[WorkflowStep]
    base: Mapping[str, str]


def workflows_of(context: Context, host: Host) -> Workflows:
    return Workflows(host, context.files.current(), context.planning.home)


def job_for(context: Context, workflow: str, text: str, only: str = "") -> Job:
    """The same words go on with the same job, until it is finished."""
    # Commits carry 40 characters of a step's id, which is all that `undo` has in another clone.
    slug = beginning(text)[:19].strip("-")
    name = f"{slug}-{digest(workflow, only, plain(text))[:6]}"
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    jobs = (Job(f"{jobs_folder(context.planning)}/{each}", workflow, text, only) for each in names)
    return next(job for job in jobs if not _is_finished(context, job))


def _is_finished(context: Context, job: Job) -> bool:
    files = context.files.current()
    begun = read_job(files, job.folder)
    return bool(begun and all(find(files, job.folder, name) for name in begun.outputs))


def unlanded_steps(context: Context, job: Job) -> Iterator[tuple[Unit, WorkRecord]]:
    for record in context.store.unlanded().values():
        if record.role_unit and record.role_unit.folder == job.folder:
            yield record.role_unit, record


def next_step_of(context: Context, host: Host, facts: Facts, job: Job) -> Step:
    for unit, record in unlanded_steps(context, job):
        if record.was_cut_short or any(each.key == unit.key for each in facts.answered):
            return Step(f"{unit.id} is ready to go on", kind=Kind.RESUME, command=("resume",))
        if is_to_repair(facts, unit, record):
            why = f"it is held: {record.reason}"
            return Step(why, kind=Kind.RETRY, units=[unit], command=("retry", unit.id))
        why = f"{unit.id} is {record.status}: {record.reason}"
        return wait(why, ways_on(record)[0].words, unit.id)
    if not _is_finished(context, job) and (progress := _progress(context, host, job)).left:
        return _to_run(context, job, progress, progress.left[0])
    why = f"every step has landed, and the outputs are in {job.folder}"
    if job.only:
        why = f"{job.only} has landed, and its output is in {job.folder}"
    if _ends_without_gates(context, host, job):
        why += ". The project's check has not run on its code, since the workflow has its own"
        return Step(why, kind=Kind.DONE, command=("check",))
    return Step(why, kind=Kind.DONE)


def _ends_without_gates(context: Context, host: Host, job: Job) -> bool:
    begun = read_job(context.files.current(), job.folder)
    if not (begun and begun.base):
        return False
    with suppress(InputError):  # The workflow may have gone since.
        writers = [step for step in _progress(context, host, job).steps if step.writes]
        return not writers or bool(writers[-1].check)
    return True


def example_step(
    context: Context, host: Host, workflow: Workflow, step: WorkflowStep, text: str | None
) -> Step:
    """As `start` would run it."""
    job = job_for(context, workflow.name, text or "<your text>")
    return _to_run(context, job, _progress(context, host, job), step)


def _progress(context: Context, host: Host, job: Job) -> Progress:
    files = context.files.current()
    try:
        every = workflows_of(context, host).named(job.workflow).steps
    except InputError as error:
        give_up = command(context.planning.workstream, "cleanup", "--abandon", job.name)
        hint = f"{error.hint or ''}\nTo give the job up instead, run `{give_up}`."
        raise InputError(error.message, hint.lstrip()) from error
    outputs = [step.output for step in every if job.only in ("", step.name)]
    begun = read_job(files, job.folder) or JobFile(outputs, {})
    steps = [step for step in every if step.output in begun.outputs]
    missing = {name for name in begun.outputs if not find(files, job.folder, name)}
    if lost := missing.difference(step.output for step in steps):
        raise InputError(
            f"the workflow {job.workflow} no longer has the step that writes {min(lost)}",
            f"Put the step back, or correct `outputs` in {job.folder}/{JOB_FILE}.",
        )
    return Progress(steps, [step for step in steps if step.output in missing], begun.base)


def _tips(context: Context) -> dict[str, str]:
    return {"": context.tip()} | {each.path_from_top: each.tip() for each in descendants(context)}


def _to_run(context: Context, job: Job, progress: Progress, step: WorkflowStep) -> Step:
    earlier = progress.steps[: progress.steps.index(step)]
    # What has landed counts, since the workflow may have been edited or reordered meanwhile.
    skipped_gates = bool(progress.base) or any(each.check and each.writes for each in earlier)
    about = JobStep(
        workflow=job.workflow,
        outputs=[each.output for each in progress.steps],
        base=progress.base or _tips(context),
        check=step.check,
        approve=step.approve,
        tests=step.tests,
        follows_own_check=skipped_gates and bool(step.writes) and not step.check,
        is_last=list(progress.left) == [step],
    )
    role = replace(
        step_role(step.name),
        output="{jobs}/{focus}/" + step.output,
        inputs=(*("{jobs}/{focus}/" + each.output for each in earlier), *_BACKGROUND),
        tools=(WEB, SHELL) if step.web else (SHELL,),
        writes=tuple(_from_top(context, step.writes)),
        prompt=step.prompt,
        step=about,
    )
    why = f"it is step {len(earlier) + 1} of {len(progress.steps)} of {job.workflow}"
    return Step(why, role, values={"request": job.text, "focus": job.name}, command=("resume",))


def _from_top(context: Context, globs: Sequence[str]) -> Iterator[str]:
    for glob in globs:
        yield glob if glob == "*" else join(context.planning.project_dir, glob)


def _job_of(request: RunRequest | None) -> Job | None:
    return Job(*request.goal["job"]) if request and request.goal and "job" in request.goal else None


def unfinished_job(context: Context, name: str) -> Job | None:
    """One that was started here, by its own name or by the id of one of its steps."""
    jobs = filter(None, map(_job_of, context.store.jobs.all()))
    return next((job for job in jobs if f"-{name}".endswith(f"-{job.name}")), None)


def forget_job(context: Context, job: Job) -> None:
    """So that `resume` does not go on with it."""
    context.store.jobs.forget(job.folder)
    if _job_of(context.store.run_state.run_request) == job:
        context.store.run_state.set_run_request(None)


def request_of_job(context: Context, unit: Unit) -> RunRequest | None:
    """How the job that this is a step of was started, if that was here."""
    requests = context.store.jobs.all() if unit.step else ()
    return next((r for r in requests if (job := _job_of(r)) and job.folder == unit.folder), None)


def _next_steps(context: Context, host: Host, facts: Facts) -> Iterator[tuple[RunRequest, Step]]:
    """Of the jobs that were started here."""
    for request in context.store.jobs.all():
        job = _job_of(request)
        assert job
        try:
            yield request, next_step_of(context, host, facts, job)
        except InputError as error:
            yield request, Step(error.message, kind=Kind.RESUME)  # `resume` says the rest.


def job_to_resume(context: Context, host: Host, facts: Facts) -> tuple[RunRequest, Step] | None:
    """One that needs no person for its next step."""
    found = _next_steps(context, host, facts)
    return next((each for each in found if each[1].kind not in (Kind.WAIT, Kind.DONE)), None)


def waiting_step(context: Context, host: Host, facts: Facts) -> Step | None:
    """What a job needs of a person."""
    steps = (step for _, step in _next_steps(context, host, facts))
    return next((step for step in steps if step.kind is Kind.WAIT), None)
