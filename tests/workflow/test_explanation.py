"""`next --verbose` and `--debug`."""

import re

import pytest
from scripted_roles import AGENT

from gsd_git.workflow.rules import RULES


def answers(project, *args):
    found = project.gsd("next", "--dry-run", "--verbose", "--json", *args).json
    assert [r["name"] for r in found["rules"] if r["result"] == "applies"] == [found["rule"]]
    return {rule["name"]: (rule["result"], rule["why"]) for rule in found["rules"]}


@pytest.mark.both_layouts
def test_every_rule_is_listed_in_order_with_the_condition_that_turned_it_down(project):
    found = answers(project)
    assert list(found) == [rule.name for rule in RULES]
    assert found["define"] == ("does_not_apply", "the roadmap has phases")
    assert found["phase-research"] == ("applies", "there is no research yet")
    assert found["plan"][0] == found["done"][0] == "not_asked"
    assert answers(project, "--skip-research")["phase-research"][0] == "left_out"

    project.config({"research": False})
    assert answers(project)["phase-research"] == ("does_not_apply", "workflow.research is off")
    project.plans("01-01")
    assert answers(project)["phase-research"] == ("does_not_apply", "phase 01 has been planned")
    assert "rules" not in project.gsd("next", "--dry-run", "--json").json


def test_a_rule_that_a_hook_skips_says_so(project):
    project.config(
        pre_dispatch_hooks=[{"name": "no", "before": "research-slice", "action": "skip"}]
    )
    said = project.gsd("next", "--dry-run", "-v").out
    assert re.search(r"\nphase-research +left out +.* is due, but the hook no skips it\n", said)
    assert re.search(r"\nplan +yes +it has no plans\nThe later rules were not asked: replan,", said)


def test_it_says_why_held_work_is_not_repaired(project):
    project.config({"max_attempts": 1})
    project.plans("01-01")
    project.wave("exit 3", code=1)
    assert answers(project)["repair"][1] == "01-01 has used all of workflow.max_attempts"
    project.config({"node_repair": False})
    assert "workflow.node_repair is off" in answers(project)["repair"][1]
    project.config()
    assert answers(project)["repair"][0] == "applies"


def test_a_real_run_explains_the_step_that_it_took_and_not_the_one_after(project):
    project.plans("01-01")
    found = project.gsd("next", "--verbose", "--json", *AGENT).json
    assert [r["name"] for r in found["rules"] if r["result"] == "applies"] == ["execute"]
    assert found["next"]["role"] == "verifier"

    said = project.gsd("next", "--verbose", *AGENT)
    assert re.search(r"(?s)\nverify +yes .*\n> verifier for phase 01", said.err)
    assert said.err.count("APPLIES") == 1 and "APPLIES" not in said.out and "debug:" not in said.err


def test_a_run_that_needs_a_person_is_explained_too(project):
    project.config({"verifier": False})
    project.plans("01-01")
    project.wave()
    said = project.gsd("next", "-v", *AGENT, code=None).err
    assert re.search(r"\nverify +yes +phase 01 needs you to try it\n", said)


def test_debug_shows_facts_and_times_commands_without_their_secrets(project):
    stored, named = "it's-Zq81-kept-apart", "Xk29vLq0PwZ7"
    project.write(".gitignore", ".env\n")
    project.write(".env", f'DB_PASSWORD="{stored}"\n')
    project.check(f'sleep 0.2; API_TOKEN={named} true "{stored}" --password {named[::-1]}')
    project.write(".gitignore", ".env\n.planning/config.json\n")
    project.plans("01-01")

    said = project.gsd("next", "--debug", "--json", *AGENT)

    debug = "\n".join(re.findall(r"(?m)^debug: (.*)", said.err))
    assert said.outcomes == {"01-01": "landed"} and said.json["rules"]
    assert "fact ready: 01-01 (pending)" in debug and "fact phase.plans: 01-01 (pending)" in debug
    assert re.search(r"(?s)started  sh -c 'sh \S+roles_agent.sh'.*\ds  sh -c 'sh \S+roles", debug)
    assert re.search(r"\d\.\d{3}s  git merge-tree ", debug)
    assert float(re.search(r"([\d.]+)s  sh -c .*sleep 0.2", debug)[1]) >= 0.2
    assert "API_TOKEN=[secret]" in debug
    assert not re.search(f"Zq81|{named}|{named[::-1]}", debug)
