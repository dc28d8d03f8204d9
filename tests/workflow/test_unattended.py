"""What `auto` does by itself when nobody is there, and what it leaves to a person."""

import json
import time

import pytest
from harness import Running, wait_until, write_script
from scripted_roles import AGENT, QUICK, SCRIPT, fake_claude, twist

from gsd_git.agents.runtime import Report
from gsd_git.agents.runtimes.claude import Claude
from gsd_git.agents.runtimes.gemini import Gemini


@pytest.mark.parametrize(
    ("settings", "mischief"),
    [({"node_repair": False}, "true"), ({}, "git rm -q shared.txt; git commit -qm gone")],
)
def test_no_repair_is_sent_when_it_is_off_or_a_reason_needs_a_person(project, settings, mischief):
    project.config({**QUICK, **settings})
    project.plans("01-01")
    twist(project, f"{mischief}; verdict blocked; exit")
    project.gsd("auto", *AGENT, code=1)
    assert project.ran == ["01-01"]


@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("Your workspace is out of credits.", "a lack of credit"),
        ("429 insufficient_quota", "a lack of credit"),
        ("You've hit your usage limit. Buy more credits, or try again later.", "a rate limit"),
        ("Your access token could not be refreshed. Please sign in again.", "a bad or missing key"),
        ("API Error: Overloaded (HTTP 529)", "an outage"),
        ("API Error: Unable to connect to API", "an outage"),
        ("Prompt is too long: 500 lines", None),
        ("error_max_turns", None),
        ("EDQUOT: disk quota exceeded, write", None),
    ],
)
def test_a_providers_failure_is_told_from_a_plans(error, name):
    assert Report(error).outage == name


def test_each_program_gives_its_own_reason_and_its_cached_tokens():
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20}
    result = {"type": "result", "is_error": True, "errors": ["No tea"], "usage": usage}
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 9}}
    report = Claude().report(map(json.dumps, (limit, result)))
    assert (report.error, report.tokens, report.resets_at) == ("No tea", 21, 9)
    events = ({"type": "error", "message": "No pot"}, {"type": "result", "status": "error"})
    assert Gemini().report(map(json.dumps, events)).error == "No pot"


def start(project, **workflow):
    project.config({**QUICK, "max_attempts": 1, **workflow})
    project.write(".planning/ROADMAP.md", "- [ ] **Phase 1: Core**\n")
    project.plans("01-01")


def test_auto_waits_out_an_outage_and_uses_no_attempt(project):
    start(project)
    goes_on = '[ "$GSD_ROLE" = verifier ] || rm half.txt'
    twist(project, f"if once down; then echo half >half.txt; exit 75; fi; {goes_on}")
    said = project.gsd("auto", *AGENT).err
    assert "Waiting out an outage: 0:02 to go" in said
    assert project.ran == ["01-01", "01-01", "01-verifier"]


def test_it_pauses_when_it_has_waited_long_enough(project):
    start(project, max_wait=0.1)
    twist(project, "exit 75")
    assert "Next: git gsd resume" in project.gsd("auto", *AGENT, code=1).out
    assert project.ran == ["01-01", "01-01"]


def test_what_a_run_cost_before_its_limit_counts_against_the_budget(project):
    start(project, budget_usd=1)
    result = {"type": "result", "is_error": True, "result": "Usage limit", "total_cost_usd": 2}
    env = fake_claude(project, f"echo '{json.dumps(result)}'")
    assert "$2.00 is spent" in project.gsd("auto", "--agent", "claude", env=env, code=1).out


def test_a_wait_for_a_reset_can_be_stopped(project):
    start(project)
    info = '{"status": "rejected", "resetsAt": \'$(($(date +%s) + 3000))\'}'
    limit = f'{{"type": "rate_limit_event", "rate_limit_info": {info}}}'
    result = '{"type": "result", "is_error": true, "result": "Usage limit reached"}'
    env = fake_claude(project, f"echo '{limit}'; echo '{result}'; exit 1")
    log = project.scratch / "said"
    running = Running(["sh", "-c", f"exec git-gsd auto --agent claude 2>{log}"], project.path, env)
    wait_until(lambda: log.exists() and "Waiting out a rate limit: " in log.read_text())
    wait = project.gsd("status", "--json").json["provider_wait"]
    assert wait["outage"] == "a rate limit" and 2900 < wait["until"] - time.time() < 3100
    project.gsd("stop")
    running.result(130)
    assert len(project.noted("argv").splitlines()) == 1
    assert project.gsd("status", "--json").json["next"] == "git gsd resume"


def test_the_fallback_agent_takes_over(project):
    start(project, fallback_agent="claude")
    env = fake_claude(project, SCRIPT)
    said = project.gsd("auto", "--exec", "exit 75", env=env).err
    assert "claude takes over" in said and project.ran == ["01-01", "01-verifier"]


@pytest.mark.parametrize(
    "failure", ["exit 2", """echo '{"type": "result", "is_error": true, "result": "402"}'"""]
)
@pytest.mark.slow_after_first
def test_a_fallback_that_cannot_work_is_tried_once(project, failure):
    start(project, fallback_agent="claude", max_attempts=2, max_wait=0.1)
    twist(project, "if once down; then exit 75; fi")
    project.gsd("auto", *AGENT, env=fake_claude(project, failure))
    assert len(project.noted("argv").splitlines()) == 1 and project.ran[-1] == "01-verifier"


def test_a_fallback_whose_work_is_held_repairs_it(project):
    start(project, fallback_agent="claude", max_attempts=2, max_wait=0)
    twist(project, "if once stuck; then verdict blocked; exit; fi")
    project.gsd("auto", "--exec", "exit 75", env=fake_claude(project, SCRIPT))
    assert project.ran == ["01-01", "01-01", "01-verifier"]


def test_thinking_shows_that_a_retry_has_got_through():
    events = ({"type": "system", "subtype": kind} for kind in ("status", "thinking_tokens"))
    assert [Claude().retrying_after(json.dumps(each), "529") for each in events] == ["529", ""]


def test_auto_goes_only_as_far_as_it_is_told(project):
    project.config(QUICK)
    roadmap = "".join(f"- [ ] **Phase {number}: Part**\n" for number in (1, 2, 3, 4))
    project.write(".planning/ROADMAP.md", roadmap)
    for id in ("01", "02", "03", "04"):
        project.write(f".planning/phases/{id}-part/{id}-01-SUMMARY.md", "done")
        project.plan(f"{id}-01", folder=f".planning/phases/{id}-part")
    project.commit()
    twist(project, "verdict passed; exit")
    project.gsd("auto", "--only", "2", *AGENT)
    project.gsd("auto", "--to", "3", *AGENT)
    assert project.ran == ["02-verifier", "01-verifier", "03-verifier"]


@pytest.mark.parametrize(("runtime", "agent"), [("Codex", "codex"), ("cursor", "claude")])
def test_upstreams_runtime_picks_the_agent(project, runtime, agent):
    env = fake_claude(project, "true")
    write_script(project.scratch / "bin/codex", "true")
    project.config(runtime=runtime)
    project.plans("01-01")
    assert project.gsd("wave", "--dry-run", "--json", env=env).json["agent"] == agent


def test_only_an_agent_that_shows_no_sign_of_work_is_stopped(project):
    project.config({"idle_timeout": 2})
    project.plans("01-01", "01-02", "01-03")
    scripts = {"01-01": "work; sleep 60"}
    for id, sign in (("01-02", "echo busy"), ("01-03", "date >01-03.txt")):
        scripts[id] = f"for n in 1 2 3 4 5 6; do {sign}; sleep 0.5; done; work; finish"
    result = project.wave(scripts, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed", "01-03": "landed"}
    assert "nothing for 2 s" in result.plans["01-01"]["reason"]
