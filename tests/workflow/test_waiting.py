"""For how long `auto` waits for a provider, and with which agent it goes on."""

import threading
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.agents.runtime import Report
from gsd_git.config import Config
from gsd_git.workflow import providers

HOUR = 3600


class Night:
    """A run whose clock moves only while it waits."""

    def __init__(self, patch, **settings):
        self.now, self.tree, self.trees, self.waits = 1e9, "0", count(1), []
        patch.setattr(providers, "time", SimpleNamespace(time=lambda: self.now))
        patch.setattr(providers, "_count_down", self.sleep)
        patch.setattr(providers, "known_runtimes", lambda _: {})
        patch.setattr(providers, "choose_runtime", lambda *_: SimpleNamespace(label=str))
        records = {"plan": SimpleNamespace(ref="saved", was_cut_short=True)}
        self.context = SimpleNamespace(
            config=Config(**settings),
            store=SimpleNamespace(unlanded=lambda: records),
            repo=SimpleNamespace(resolve=str, objects=SimpleNamespace(tree_id=lambda _: self.tree)),
        )
        self.state = SimpleNamespace(is_asked_to_pause=lambda _: False)
        self.events = SimpleNamespace(warn=lambda _: None)
        self.stop, self.id, self.host, self.spent, self.budget = threading.Event(), "", None, 0, 1
        self.providers = providers.Providers(None)

    def sleep(self, run, report, until):
        self.waits.append(until - self.now)
        self.now = until
        return True

    def go_on(self):
        self.outages = []

    def fail(self, error="429", *, resets_in=0, got_further=False):
        """Says whether the run goes on."""
        self.tree = str(next(self.trees)) if got_further else self.tree
        self.outages = [Report(error, resets_at=resets_in and self.now + resets_in)]
        self.providers.after_step(self, has_landed=False, has_worked=False)
        return not self.outages

    def succeed(self, *, has_landed=True):
        self.outages = []
        self.providers.after_step(self, has_landed=has_landed, has_worked=has_landed)


@pytest.mark.parametrize("between", ["landed", "held", "got further", "nothing"])
def test_a_second_limit_is_waited_out_if_work_was_done_since_the_first(monkeypatch, between):
    night = Night(monkeypatch)
    assert night.fail(resets_in=4 * HOUR)
    if between in ("landed", "held"):
        night.succeed(has_landed=between == "landed")
    goes_on = night.fail(resets_in=4 * HOUR, got_further=between == "got further")
    assert goes_on == (between != "nothing")


FAILURES = st.fixed_dictionaries(
    {
        "error": st.sampled_from(["429", "529", "402"]),
        "resets_in": st.sampled_from([0, -5, 0.1, HOUR, 1e18]),
        "got_further": st.booleans(),
    }
)


@given(st.lists(FAILURES, min_size=1, max_size=4), st.sampled_from([None, "codex"]))
def test_failures_that_never_end_pause_the_run_at_last(failures, fallback):
    with pytest.MonkeyPatch.context() as patch:
        night = Night(patch, max_wait=2 * HOUR, fallback_agent=fallback)
        assert not all(night.fail(**each) for each in (failures * 70)[:70])
    assert sum(night.waits) < 4 * 2 * HOUR + 10


def test_the_usual_agent_is_back_once_its_limit_has_ended(monkeypatch):
    night = Night(monkeypatch, fallback_agent="codex")
    night.fail(resets_in=HOUR)
    night.succeed()
    assert night.providers.is_on_fallback
    night.now += 2 * HOUR
    night.succeed()
    assert not night.providers.is_on_fallback


def test_a_fallback_that_is_down_is_not_waited_for_past_the_usual_agents_reset(monkeypatch):
    night = Night(monkeypatch, fallback_agent="codex")
    night.fail(resets_in=HOUR)
    while night.providers.is_on_fallback:
        assert night.fail("529")
    assert HOUR <= sum(night.waits) <= HOUR + 1200


def test_a_run_that_has_spent_its_budget_does_not_wait(monkeypatch):
    night = Night(monkeypatch)
    night.spent = night.budget
    assert not night.fail() and not night.waits
