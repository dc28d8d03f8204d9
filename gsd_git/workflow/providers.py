"""Keeping `auto` going when the provider fails: with the fallback agent, or after a wait."""

import time
from dataclasses import replace

from gsd_git.agents.choice import choose_runtime, known_runtimes
from gsd_git.agents.outages import outage_in
from gsd_git.agents.runtime import Runtime
from gsd_git.errors import InputError
from gsd_git.run.run import Run
from gsd_git.run.session import Agents
from gsd_git.wording import clock, timestamp

_FIRST_WAIT, _LONGEST_WAIT = 2, 600
# The provider's clock is not ours.
_AFTER_RESET = 2


class Providers:
    def __init__(self, usual: Agents) -> None:
        self._usual = usual
        self._fallback: Runtime | None = None
        # Since work last got through.
        self._waited = 0.0
        self._back_off = _FIRST_WAIT
        self._usual_can_return = False

    def agent_for(self, role: str) -> Runtime:
        return self._fallback or self._usual(role)

    def after_step(self, run: Run) -> None:
        """Lets the run go on, if an outage paused it and there is a way to."""
        if not run.outages:
            self._waited, self._back_off = 0, _FIRST_WAIT
            return
        if _is_told_to_stop(run) or run.spent >= run.budget:
            return
        outages = filter(None, (outage_in(report.error or "") for report in run.outages))
        can_pass = all(outage.can_pass for outage in outages)
        resets_at = max(report.resets_at or 0 for report in run.outages)
        if self._fallback is None:
            self._usual_can_return = can_pass
            if self._take_fallback(run):
                run.go_on()
                return
        elif self._usual_can_return:  # Both have failed, so the usual one is tried after the wait.
            self._fallback, can_pass, resets_at = None, True, 0
        if can_pass and self._wait(run, resets_at):
            run.go_on()

    def _take_fallback(self, run: Run) -> bool:
        config = run.context.config
        if not config.fallback_agent:
            return False
        config = replace(config, agent=config.fallback_agent, agent_command=None, role_agents={})
        try:
            self._fallback = choose_runtime(config, known_runtimes(run.host))
        except InputError as error:
            run.events.warn(f"workflow.fallback_agent cannot take over: {error.message}")
            return False
        run.events.warn(f"{self._fallback.label()} takes over, after {run.outages[0].outage}")
        return True

    def _wait(self, run: Run, resets_at: float) -> bool:
        """False if it would take too long, or the run was stopped meanwhile."""
        left = run.context.config.max_wait - self._waited
        seconds = min(self._back_off, left)
        if resets_at > time.time():
            seconds = resets_at - time.time() + _AFTER_RESET
            if resets_at - time.time() > left:
                run.events.warn(f"the limit ends at {timestamp(resets_at)}, past workflow.max_wait")
                return False
        if left <= 0:
            return False
        self._waited += seconds
        self._back_off = min(2 * self._back_off, _LONGEST_WAIT)
        return _count_down(run, time.time() + seconds)


def _count_down(run: Run, until: float) -> bool:
    """By the wall clock, which goes on while a laptop sleeps."""
    next_word = 0.0
    while (left := until - time.time()) > 0:
        if _is_told_to_stop(run):
            return False
        if time.time() >= next_word:
            message = f"Waiting out {run.outages[0].outage}: {clock(left + 0.5)} to go"
            run.events.emit("provider_wait", message=message, until=until)
            next_word = time.time() + max(left / 4, 60)
        run.stop.wait(min(left, 0.5))
    return not _is_told_to_stop(run)


def _is_told_to_stop(run: Run) -> bool:
    return run.stop.is_set() or run.state.is_asked_to_pause(run.id)
