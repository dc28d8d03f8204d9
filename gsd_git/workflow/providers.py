"""Keeping `auto` going when the provider fails: with the fallback agent, or after a wait."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gsd_git.agents.choice import choose_runtime, known_runtimes
from gsd_git.agents.outages import outage_in
from gsd_git.agents.runtime import Report, Runtime
from gsd_git.errors import InputError
from gsd_git.redaction import redacted
from gsd_git.run.run import Run
from gsd_git.run.session import Agents
from gsd_git.store.run_state import ProviderWait
from gsd_git.wording import timestamp

_FIRST_WAIT, _LONGEST_WAIT = 2, 600
# The provider's clock is not ours.
_AFTER_RESET = 2
# How often work that gets further, yet does not land, earns the whole of `max_wait` again.
_MOST_RENEWALS = 3
_YEAR = 365 * 86_400


class _Failure(NamedTuple):
    report: Report
    can_pass: bool
    # Zero if the provider did not say.
    resets_at: float = 0


class Providers:
    def __init__(self, usual: Agents) -> None:
        self._usual = usual
        self._fallback: Runtime | None = None
        self.is_on_fallback = False
        # Since work last landed. A failure's key says whether it was the fallback agent's.
        self._failures: dict[bool, _Failure] = {}
        self._usual_is_back_at = math.inf
        self._waited = 0.0
        self._back_off = _FIRST_WAIT
        self._renewals = 0
        # The states in which work that was cut short has been seen.
        self._trees: set[str] = set()

    def agent_for(self, role: str) -> Runtime:
        return self._fallback if self._fallback and self.is_on_fallback else self._usual(role)

    def after_step(self, run: Run, *, has_landed: bool, has_worked: bool) -> None:
        """Lets the run go on, if an outage paused it and there is a way to.

        `has_worked` says that an agent got to its end, whatever became of its work.
        """
        if has_landed:
            self._failures, self._renewals = {}, 0
        if has_landed or not run.outages:
            self._waited, self._back_off = 0, _FIRST_WAIT
        if not run.outages:
            if self.is_on_fallback and not has_worked:  # The agent may be at fault, not the plan.
                self._failures[True], self.is_on_fallback = _Failure(Report(), False), False
            if time.time() > self._usual_is_back_at:
                self._usual_is_back_at, self.is_on_fallback = math.inf, False
            return
        if _is_told_to_stop(run) or run.spent >= run.budget:
            return
        self._renew_if_further(run)
        failure = self._failures[self.is_on_fallback] = _failure_in(run.outages)
        if not self.is_on_fallback:
            self._usual_is_back_at = failure.resets_at or math.inf
        other = not self.is_on_fallback
        if other not in self._failures and (self.is_on_fallback or self._take_fallback(run)):
            self.is_on_fallback = other
            run.go_on()
        elif self._wait_for_either(run):
            run.go_on()

    def _renew_if_further(self, run: Run) -> None:
        """A long plan may use up a second allowance in one night."""
        repo, records = run.context.repo, run.context.store.unlanded().values()
        saved = (repo.resolve(record.ref) for record in records if record.was_cut_short)
        trees = set(map(repo.objects.tree_id, filter(None, saved)))
        if self._waited and trees - self._trees and self._renewals < _MOST_RENEWALS:
            self._waited, self._renewals = 0, self._renewals + 1
        self._trees |= trees

    def _wait_for_either(self, run: Run) -> bool:
        """For the one that is back first. Where neither has said when, they take turns."""
        failures = self._failures
        turns = (not self.is_on_fallback, self.is_on_fallback)
        hopeful = [each for each in turns if each in failures and failures[each].can_pass]
        if not hopeful:
            return False
        now = time.time()
        self.is_on_fallback = min(hopeful, key=lambda each: max(now, failures[each].resets_at))
        return self._wait(run, failures[self.is_on_fallback])

    def _take_fallback(self, run: Run) -> bool:
        config = run.context.config
        if not config.fallback_agent:
            return False
        config = replace(config, acp_command=None)
        config = replace(config, agent=config.fallback_agent, agent_command=None, role_agents={})
        try:
            self._fallback = choose_runtime(config, known_runtimes(run.host))
        except InputError as error:
            run.events.warn(f"workflow.fallback_agent cannot take over: {error.message}")
            return False
        run.events.warn(f"{self._fallback.label()} takes over, after {run.outages[0].outage}")
        return True

    def _wait(self, run: Run, failure: _Failure) -> bool:
        """False if it would take too long, or the run was stopped meanwhile."""
        resets_at = failure.resets_at
        left = run.context.config.max_wait - self._waited
        seconds = min(self._back_off, left)
        if (stated := resets_at - time.time()) > 0:
            if stated > left:
                run.events.warn(f"the limit ends at {timestamp(resets_at)}, past workflow.max_wait")
                return False
            # A provider that asks for a second each time is not asked every second.
            seconds = max(seconds, stated + _AFTER_RESET)
        if left <= 0:
            if self._waited:
                run.events.warn(f"{failure.report.outage} has outlasted workflow.max_wait")
            return False
        self._waited += seconds
        self._back_off = min(2 * self._back_off, _LONGEST_WAIT)
        return _count_down(run, failure.report, time.time() + seconds)


def _failure_in(reports: Sequence[Report]) -> _Failure:
    outages = filter(None, (outage_in(report.error or "") for report in reports))
    can_pass = all(outage.can_pass for outage in outages)
    last = max(reports, key=lambda report: report.back_at or 0)
    return _Failure(last, can_pass, min(last.back_at or 0, time.time() + _YEAR))


def _count_down(run: Run, report: Report, until: float) -> bool:
    """By the wall clock, which goes on while a laptop sleeps."""
    wait = ProviderWait(report.outage or "", redacted(report.error or ""), until)
    run.state.set_provider_wait(wait)
    run.events.emit("provider_wait", message=str(wait), **wait._asdict())
    while (left := until - time.time()) > 0 and not _is_told_to_stop(run):
        run.stop.wait(min(left, 0.5))
    run.state.set_provider_wait(None)
    return not _is_told_to_stop(run)


def _is_told_to_stop(run: Run) -> bool:
    return run.stop.is_set() or run.state.is_asked_to_pause(run.id)
