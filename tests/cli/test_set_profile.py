"""`set-profile`."""

import re

import pytest
from scripted_roles import fake_claude


@pytest.mark.both_layouts
def test_it_commits_the_setting_and_lists_each_roles_model(project):
    said = project.gsd("set-profile", "Budget")

    assert project.gsd("config", "get", "model_profile").out == "budget\n"
    assert "set model_profile" in project.subjects("-1")[0] and not project.dirt
    assert re.search(r"(?m)^  sonnet .*\bplanner\b", said.out) and "\n  opus" not in said.out
    assert re.search(r"(?m)^  haiku .*\bphase-researcher\b", said.out)
    assert "warning" not in said.err


def test_the_model_that_it_names_is_the_one_that_the_agent_gets(project):
    project.plans("01-01")
    models = project.gsd("set-profile", "quality", "--json").json["models"]
    project.gsd("wave", "--agent", "claude", env=fake_claude(project, "exit 1"), code=1)
    assert models["executor"] == "opus" and re.search("--model[= ]opus", project.noted("argv"))


def test_it_warns_of_what_overrides_it(project):
    project.config(model_overrides={"planner": "my-model"})
    project.commit()
    project.gsd("set-profile", "inherit", "--personal")

    said = project.gsd("set-profile", "budget", "--json")

    assert (said.json["in_effect"], said.json["overridden_by"]) == ("inherit", "git config")
    assert (said.json["models"]["planner"], said.json["models"]["executor"]) == ("my-model", None)
    assert "budget has no effect here, because git config sets model_profile to inherit" in said.err
    assert "model_overrides wins over the profile for planner." in said.err
    assert "no effect" not in project.gsd("set-profile", "budget", "--personal").err


def test_a_workstream_gets_its_own_and_a_wrong_name_changes_nothing(project):
    project.gsd("workstreams", "create", "billing")
    said = project.gsd("set-profile", "budget", "--ws", "billing").out
    assert "in .planning/workstreams/billing/config.json" in said

    tip = project.tip
    assert "quality" in project.gsd("set-profile", "best", code=2).err
    assert project.tip == tip and not project.has(".planning/config.json")
