import click

from gsd_git.cli import completers, options
from gsd_git.cli.commands.jobs.start import run_job
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.cli.words import phase_and_text, words_argument
from gsd_git.errors import InputError
from gsd_git.project.unit_hooks import role_name
from gsd_git.workflow.asked import dispatch_step, workflow_step
from gsd_git.workflow.jobs import debug_step, quick_step


@loop_command("dispatch")
@click.argument("unit", metavar="ROLE|STAGE|PLAN|next", shell_complete=completers.units)
@words_argument("[PHASE] [TEXT]", shell_complete=completers.phases)
@options.answer
def dispatch(call: Invocation, unit: str, words: tuple[str, ...], answer: str | None) -> None:
    """Run one role, one plan or the next step now, even if it has used all its attempts.

    A role is a kind of agent, such as planner or verifier. You can name a stage instead, such as
    research, plan, replan or verify, and the role for that stage runs. TEXT is an instruction for
    the role.

    A plan that has a checkpoint runs up to the checkpoint and stops. Run this again with --answer
    to continue it.
    """
    if words and role_name(unit) in ("quick", "debug", "debugger"):
        context, job = call.context, " ".join(words)
        is_quick = role_name(unit) == "quick"
        call.once("dispatch", quick_step(context, job) if is_quick else debug_step(context, job))
    if found := workflow_step(call.context, call.host, unit):
        run_job(call, found[0].name, words, only=found[1].name)
    phase_name, text = phase_and_text(call.context, words)
    step = dispatch_step(call.context, call.host, unit, phase_name, answer)
    while step.starts_work and call.follow(step.phase):
        step = dispatch_step(call.context, call.host, unit, phase_name, answer)
    if text and not step.role:
        hint = "Answer a checkpoint with --answer, or change course with `git gsd steer`."
        raise InputError(f"{step.name} takes no text", hint)
    call.once("dispatch", step.with_words(text))
