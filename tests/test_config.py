"""The declarations of settings."""

import re
from pathlib import Path

from gsd_git.config import KEYS, Layer, load_config
from gsd_git.config.keys import UPSTREAM_ONLY


def test_every_setting_is_in_the_manual():
    page = (Path(__file__).parents[1] / "docs/config.md").read_text()
    named = re.findall(r"`([\w.]+)`", page)
    assert [key for key in (*KEYS, *UPSTREAM_ONLY) if key not in named] == []


def test_of_two_keys_for_one_setting_the_last_declared_wins():
    values = {"commit_docs": False, "planning": {"commit_docs": True}}
    assert not load_config([Layer("project", values)], {}).commit_docs


def test_a_layer_adds_to_settings_by_role_and_replaces_the_others():
    team = Layer("team", {"model_overrides": {"planner": "opus"}, "custom_instructions": "a"})
    own = Layer("own", {"model_overrides": {"verifier": "haiku"}, "custom_instructions": "b"})
    config = load_config([team, own], {})
    assert config.model_overrides == {"planner": "opus", "verifier": "haiku"}
    assert config.custom_instructions == ["b"]
