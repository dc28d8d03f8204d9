"""Keys that have no effect are named, and an odd value in one of upstream's stops nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.config import KEYS, Layer, load_config
from gsd_git.config.settings import FORGIVEN
from gsd_git.config.unused import find_unused
from gsd_git.planning.dotgsd import preferences

ROLES = {"planner", "gsd-planner", "executor"}
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["heading", "source", "enabled"]), inner)
    ),
    max_leaves=5,
)


def unused(*layers, **personal):
    layers = [each if isinstance(each, Layer) else Layer("file", each) for each in layers]
    return {each.key: each.why for each in find_unused(layers, personal, ROLES)}


@pytest.mark.parametrize(
    "values, key, why",
    [
        ({"a": {"b": {"c": 1}}}, "a.b.c", ""),
        ({"workflow": "Plan, then build"}, "workflow", ""),
        ({"ref_search": False}, "ref_search", ""),
        ({"graphify": {"enabled": True}}, "graphify.enabled", ""),
        ({"workflow": {"code_review_depth": "deep"}}, "workflow.code_review_depth", ""),
        ({"workflow": {"test_comand": "x"}}, "workflow.test_comand", "workflow.test_command?"),
        ({"worklow": {"verifier": False}}, "worklow.verifier", "mean workflow.verifier?"),
        ({"test_command": "x"}, "test_command", "mean workflow.test_command?"),
        ({"model_overrides": {"planer": "x"}}, "model_overrides.planer", "overrides.planner?"),
        ({"agent_skills": {"cook": ["x"]}}, "agent_skills.cook", "no such role"),
        ({"workflow": {"role_agents": "cook=codex"}}, "workflow.role_agents.cook", "no such"),
        ({"model_overrides": {"planner": 3}}, "model_overrides.planner", "must be text"),
        ({"profile": "budget", "model_profile": "quality"}, "profile", "model_profile in file"),
        ({"workflow": {"agent": "codex", "agent_command": "x"}}, "workflow.agent", "overrides"),
        ({"model_profile": "balnced"}, "model_profile", "one of quality"),
        ({"mode": "solo"}, "mode", "interactive or yolo"),
        (
            {"ship": {"pr_body_sections": [{"heading": "A", "source": "../.env ## A"}]}},
            "ship.pr_body_sections",
            "PLAN.md",
        ),
    ],
)
def test_a_key_with_no_effect_is_named_with_why(values, key, why):
    found = unused(values)
    assert list(found) == [key] and why in found[key] and bool(why) == bool(found[key])


def test_keys_that_work_are_not_named():
    values = {"mode": "YOLO", "project_code": None, "agent_skills": {"gsd-planner": "a"}}
    values |= {"parallelization": {"enabled": True}, "workflow": {"test_command": ["a", "b"]}}
    assert unused(values, values, access="full", plantimeout="9", **{"repo.api": "x"}) == {}


def test_a_later_layer_overrides_and_git_config_is_looked_at():
    team = Layer("team", {"commit_docs": False})
    assert unused(team, {"commit_docs": True}, plantimout="9") == {
        "commit_docs": "commit_docs in file overrides it",
        "plantimout": "did you mean workflow.plan_timeout?",
    }


def test_preferences_are_named_as_they_are_written():
    text = "---\nversion: 1\nmode: *odd\nbudget_ceiling: 5\nworkflow:\n  budget_usd: 6\n"
    text += "git:\n  main_branch: main\n  auto_push: true\nskill_rules: []\n---\n"
    found = unused(*preferences.layers(text, "P"))
    assert sorted(found) == ["budget_ceiling", "git.auto_push", "mode", "skill_rules"]


@pytest.mark.parametrize(
    "values, profile",
    [
        ({"profile": "Inherit"}, "inherit"),
        ({"profile": "inherit", "model_profile": None}, "inherit"),
        ({"profile": "inherit", "model_profile": "budget"}, "budget"),
        ({"profile": "work"}, "balanced"),
    ],
)
def test_profile_is_another_name_for_model_profile(values, profile):
    assert load_config([Layer("file", values)], {}).model_profile == profile


def test_not_confirming_the_roadmap_is_yolo():
    assert load_config([Layer("file", {"gates": {"confirm_roadmap": False}})], {}).mode == "yolo"


@given(st.sampled_from([key for key in FORGIVEN if key in KEYS]), ANYTHING)
def test_no_value_of_upstreams_keys_is_an_error(key, value):
    assert set(unused({key: value})) <= {key}


def test_config_and_doctor_name_them_and_keep_secrets_hidden(project):
    services = {"mail": {"api_key": "sk-one"}, "others": [{"token": "sk-two"}]}
    project.config({"agent_command": "true"}, graphify={"enabled": False}, services=services)
    project.plans("01-01", "01-02", "01-03")
    assert "has no effect" in project.gsd("config", "set", "graphify.enabled", "true").err
    assert project.gsd("config", "set", "profile", "budget").err == ""
    answer = project.gsd("config", "set", "model_overrides.cook", "x", "--json").json
    assert answer["no_effect"][0]["why"] == "there is no such role"
    listed, doctor = project.gsd("config", "list").out, project.gsd("doctor").out
    assert "true (no effect)" in listed and "services.mail.api_key" in listed
    assert "graphify.enabled" in doctor and doctor.endswith("No problems found.\n")
    got = project.gsd("config", "get", "services.mail")
    assert "no effect" in got.err and "sk-" not in listed + doctor + got.out
