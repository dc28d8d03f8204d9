"""`uat`: the person tries the phase, and says how each step went."""

import re
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from gsd_git.cli import menu, options, output
from gsd_git.cli.looping import Invocation, phase_argument
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render import uat as render
from gsd_git.cli.render.steps import say_step
from gsd_git.errors import Interrupted
from gsd_git.host import Host
from gsd_git.model import Phase
from gsd_git.patterns import regex
from gsd_git.planning.uat_file import Result
from gsd_git.wording import means_yes
from gsd_git.workflow.gaps import require_built, require_open_to_fixes
from gsd_git.workflow.uat import Uat

_SKIP = regex(r"(?i)(?:s|skip|skipped)(?:[.!]*|\s*[:,-]\s*(.*))", re.S)
_FAIL = regex(r"(?i)(f|fail(ed|s)?|n|no)[.!]*")
_DOUBTFUL = regex(r"(?i)(pass(ed)?|ok(ay)?|yes|skip(ped)?|looks (good|fine))\b|[ -~]{1,4}$")
_QUIT = regex(r"(?i)q|quit|exit")
_HELP = "Answer pass or skip, or say what happened. q leaves, and keeps your answers."


def _writes(to_list: bool, step: int | None, failure: str | None, **_: object) -> bool:
    return not to_list and (step is not None or failure is not None or output.can_ask())


@writes_if(_writes)
@click.command()
@phase_argument
@click.option("--list", "to_list", is_flag=True, help="Print the steps, without asking about them.")
@click.option("--all", "every", is_flag=True, help="Include the steps that have already passed.")
@click.option("--step", type=click.IntRange(1), metavar="N", help="Record the result of step N.")
@click.option("--pass", "passed", is_flag=True, help="Record that the step worked.")
@click.option("--skip", is_flag=True, help="Record that you cannot try the step now.")
@options.failure
@options.workstream
@options.as_json
@click.pass_obj
def uat(
    host: Host,
    phase_name: str | None,
    to_list: bool,
    every: bool,
    step: int | None,
    passed: bool,
    skip: bool,
    failure: str | None,
    ws: str | None,
    as_json: bool,
) -> None:
    """Try a phase yourself, in a guided user acceptance test.

    You are shown one step at a time, and you say whether it worked. `git gsd next` then plans fixes
    for the steps that failed. The exit code is 1 unless every step has passed.

    Without a terminal, the steps are only printed. Record each result with --step and one of
    --pass, --skip and --fail.
    """
    answers = passed + skip + (failure is not None)
    if answers > 1 or (answers and to_list):
        raise click.UsageError("Use only one of --list, --pass, --skip and --fail.")
    if (step is not None and not answers) or (step is None and (passed or skip)):
        raise click.UsageError("--step N goes with --pass, --skip or --fail TEXT.")
    call = Invocation(host, ws, as_json=as_json)
    phase = call.phase(phase_name, built=True)
    if failure is not None:
        record_failure(call, phase, failure, step)
    require_built(phase)
    if step is not None:
        session = _begin(call, phase)
        session.add_steps(every=every)
        session.record(step, Result.PASS if passed else Result.SKIPPED)
        _end(call, session, is_success=True)
    if to_list or as_json or not output.can_ask():
        print_steps(call, phase, every=every)
    walk_through(call, phase, every=every)


def record_failure(call: Invocation, phase: Phase, text: str, step: int | None = None) -> NoReturn:
    if not text.strip():
        raise click.UsageError("Say what happened, as in --fail 'The total is a cent short'.")
    require_open_to_fixes(phase)
    if not phase.has_summaries:
        require_built(phase)
    session = _begin(call, phase)
    if step is not None:
        session.add_steps()
    session.record(step, Result.ISSUE, text)
    _end(call, session, is_success=True)


def print_steps(call: Invocation, phase: Phase, *, every: bool = False) -> NoReturn:
    session = Uat(call.context, call.host, phase)
    session.add_steps(every=every)
    to_ask = session.to_ask()
    if call.as_json:
        output.say_json(render.uat_json(session, to_ask, call.advice().command))
    else:
        render.say_steps(session, to_ask, call.context.planning.workstream)
    sys.exit(1 if to_ask else 0)


def walk_through(call: Invocation, phase: Phase, *, every: bool = False) -> NoReturn:
    session = _begin(call, phase)
    session.add_steps(every=every)
    steps = session.steps if every else session.to_ask()
    if not steps and not session.is_uncommitted:
        print_steps(call, phase)
    render.tell_opening(session, steps, _HELP)
    has_answers = session.is_uncommitted
    # Closing the terminal is one more way to leave.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        for step in steps:
            render.tell_step(step, len(session.steps))
            if (answer := _ask()) is None:
                break
            session.record(step.number, *answer)
            has_answers = True
    except (KeyboardInterrupt, OSError):
        if has_answers:
            notes = session.finish()
            with suppress(OSError):
                output.tell_all(["", *notes, f"Your answers so far are in {session.path}"])
        raise Interrupted from None
    menu.drop_typed_ahead()
    output.tell("")
    _end(call, session, has_answers=has_answers)


def _ask() -> tuple[Result, str] | None:
    """None if the person leaves. There is no default, so that Enter passes nothing."""
    question = "pass, skip, or what happened"
    while (said := menu.read_line(question)) is not None and not _QUIT.fullmatch(said):
        if means_yes(said):
            return Result.PASS, ""
        if skipping := _SKIP.fullmatch(said):
            return Result.SKIPPED, skipping[1] or ""
        if _FAIL.fullmatch(said):
            question = "What happened"
        elif said and (not _DOUBTFUL.match(said) or _confirms_failure()):
            return Result.ISSUE, said
        else:
            output.tell(_HELP)
    return None


def _confirms_failure() -> bool:
    """A slip of the finger, or a pass with a remark, would be diagnosed and paid for."""
    return (menu.read_line("Record that as a failure? [y/N]") or "").lower() in ("y", "yes")


def _begin(call: Invocation, phase: Phase) -> Uat:
    session = Uat(call.enter(phase), call.host, phase)
    session.require_free()
    return session


def _end(
    call: Invocation, session: Uat, *, has_answers: bool = True, is_success: bool = False
) -> NoReturn:
    """With `is_success`, the command was only to record an answer, and has done so."""
    if has_answers:
        output.tell_all(session.finish())
    advice = call.advice()
    left = [step for step in session.steps if step.result is not Result.PASS]
    if call.as_json:
        output.say_json(render.uat_json(session, session.to_ask(), advice.command))
    else:
        render.say_result(session, call.context.planning.workstream)
        say_step(advice.step, advice.command)
    sys.exit(0 if is_success or not left else 1)
