"""Taking a person's answers, from a terminal or through a plugin, and waiting for them."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from gsd_git.errors import GsdError, InputError
from gsd_git.host import Host
from gsd_git.planning.uat_file import Result
from gsd_git.project.context import Context
from gsd_git.project.loading import find_unit, load_project
from gsd_git.run.outcome import command
from gsd_git.run.run import Run
from gsd_git.store.run_lock import Busy
from gsd_git.store.run_state import RunRequest
from gsd_git.wording import listing, means_yes, one_line, printable
from gsd_git.workflow.notifications import UAT, Notification, notifications
from gsd_git.workflow.uat import LONGEST_REPORT, Uat

# From plugins, for one unit in one run. One that answers by itself could otherwise pay for ever.
_MOST_ANSWERS = 5
_SECONDS_BETWEEN_ASKS = 3
# Gives what waits for the person now, in the phases that a run works on.
Waiting = Callable[[], list[Notification]]


def answer(context: Context, host: Host, name: str, text: str) -> tuple[Notification, list[str]]:
    """What was answered, and notes. It is left for a run, unless it needs none."""
    found = _named(context, notifications(context, host), name)
    if not found.how:
        raise InputError(f"words cannot settle this: {found.text}", f"Run `{found.command}`.")
    context.store.answers.add(found.id, found.key, _as_text(found, text))
    notes = [f"It replaces your earlier answer: {found.answer}"] if found.answer else []
    if found.kind == UAT:
        with suppress(Busy):
            notes += _record_trial(context, host, found)
    return found, notes


def _named(context: Context, waiting: list[Notification], name: str) -> Notification:
    ids = [name]
    with suppress(InputError):
        ids.append(find_unit(context, name).id)
    with suppress(InputError):
        ids.append(context.layout.find_phase(load_project(context), name).id)
    for id in ids:
        for each in waiting:
            if each.id.lower() == id.lower():
                return each
    hint = f"These do: {listing(each.id for each in waiting)}." if waiting else "Nothing does."
    raise InputError(f"{one_line(name, 60)} does not wait for an answer", hint)


def _as_text(notification: Notification, text: str) -> str:
    if len(text) > LONGEST_REPORT:
        raise InputError(f"an answer may have up to {LONGEST_REPORT:,} characters")
    if not (text := printable("\n".join(text.splitlines())).strip()):
        raise InputError("an answer cannot be empty", notification.how)
    return text


def _record_trial(context: Context, host: Host, notification: Notification) -> list[str]:
    """As `uat` would. Raises Busy if another's run has the files."""
    text = context.store.answers.get(notification.id, notification.key) or ""
    session = Uat(context, host, context.layout.find_phase(load_project(context), notification.id))
    session.require_free()
    if means_yes(text):
        session.add_steps()
        for step in session.to_ask():
            session.record(step.number, Result.PASS)
    else:
        session.record(None, Result.ISSUE, text)
    notes = session.finish()
    context.store.answers.remove(notification.id)
    return notes


class Listening:
    """A loop's ear for answers. Those to units are taken up by the rule `answered`."""

    def __init__(self) -> None:
        self._taken = Counter[str]()
        self._settled: set[str] = set()
        self.has_waited = False

    def look(self, run: Run, find: Waiting, *, asks_plugins: bool = True) -> bool:
        """Whether a plugin has put a question to someone, and expects their answer."""
        context, is_expected = run.context, False
        asks_plugins &= run.host.has_answer_plugin
        if not run.may_go_on or not (asks_plugins or context.store.answers):
            return False
        for each in find():
            if asks_plugins and each.how:  # Until an answer is taken up, it can be taken back.
                is_expected |= self._ask_plugins(run, each)
            if each.kind == UAT and (text := context.store.answers.get(each.id, each.key)):
                for note in _record_trial(context, run.host, each):
                    run.events.warn(note)
                run.events.emit("answered", each.id, text, key=each.key)
        return is_expected

    def _ask_plugins(self, run: Run, notification: Notification) -> bool:
        id = notification.id
        if self._taken[id] >= _MOST_ANSWERS and not notification.answer:
            run.events.warn(f"{id} has had {_MOST_ANSWERS} answers from plugins, and takes no more")
            return False
        text = run.host.answer(notification)
        try:
            new = _as_text(notification, text) if text and text.strip() else notification.answer
        except GsdError as error:
            run.events.warn(f"a plugin's answer to {id} is not taken: {error.message}")
        else:
            if new and new != notification.answer:
                self._taken[id] += not notification.answer
                run.context.store.answers.add(id, notification.key, new, by_plugin=True)
        return text is not None

    def wait(self, run: Run, find: Waiting, request: RunRequest, *, is_told_to: bool) -> bool:
        """When nothing else is left to do. True once there may be something.

        `request` is for `resume`, if the run is paused or killed meanwhile.
        """
        context, until = run.context, time.time() + run.context.config.max_wait
        if not (is_told_to or run.host.has_answer_plugin or context.store.answers):
            return False
        waiting = [each for each in find() if each.how]
        has_said = False
        while waiting and run.may_go_on:
            is_expected = self.look(run, find)
            now = {each.key: each.answer for each in find()}
            # An answer that no rule takes up must not wake the loop again and again.
            earlier = self._settled
            self._settled = {each.key for each in waiting if now.get(each.key, True)}
            if self._settled - earlier:
                return True
            if not (is_expected or is_told_to) or time.time() >= until:
                break
            if not has_said:
                self.has_waited = has_said = True
                run.state.set_run_request(request)
                _say_waiting(run, waiting, until)
            _sleep(run, [each for each in waiting if each.key not in self._settled], until)
        return False


def _say_waiting(run: Run, waiting: Sequence[Notification], until: float) -> None:
    ids = listing(each.id for each in waiting)
    more = command(run.context.planning.workstream, "notifications")
    end = datetime.fromtimestamp(until)
    message = f"Waiting for an answer to {ids}, until {end:%a %H:%M}. See `{more}`."
    run.events.emit("answer_wait", message=message, until=until)


def _sleep(run: Run, waiting: Sequence[Notification], until: float) -> None:
    """An answer from a terminal ends it early, since looking for one costs next to nothing."""
    answers, until = run.context.store.answers, min(until, time.time() + _SECONDS_BETWEEN_ASKS)
    while time.time() < until and run.may_go_on:
        if any(answers.get(each.id, each.key) for each in waiting):
            return
        run.stop.wait(0.2)
