"""Plugins, and their tests, that were written for 0.1.0 keep working."""

import inspect
import json
from pathlib import Path

import early_plugin
import pytest

import gsd_git
from gsd_git import testing

gsd_project = testing.gsd_project

EXPORTED = """Candidate Event Facts Forge GsdError Launch Phase Plan PullRequest Report Role Rule
Runtime Step hookimpl"""
# How a plugin, or its test, makes each: what it may give by position, and what only by name.
CONSTRUCTORS = {
    "Candidate": ("plan checkout target base head changed", ""),
    "Event": ("kind plan message data", ""),
    "GsdError": ("message hint", ""),
    "Launch": ("role worktree scratch", "model commands tools full_access"),
    "Phase": ("id name folder plans", "ticket"),
    "Plan": ("id phase path summary_path title", "files depends_on requirements ticket"),
    "PullRequest": ("checkout url base head title body draft", ""),
    "Report": ("error refused cost_usd tokens", ""),
    "Role": ("name output", "writes prompt"),
    "Rule": ("name decide before", ""),
    "Step": ("why role phase", ""),
}


def test_every_name_is_still_exported():
    names = EXPORTED.split()
    assert set(names) <= set(gsd_git.__all__)
    assert [name for name in names if not hasattr(gsd_git, name)] == []
    for name in ("AGENT", "GsdProject", "Result", "gsd_project"):
        assert hasattr(testing, name), name


@pytest.mark.parametrize("name", CONSTRUCTORS)
def test_each_type_is_made_as_before(name):
    kind = getattr(gsd_git, name)
    in_order, by_name = (words.split() for words in CONSTRUCTORS[name])
    assert list(inspect.signature(kind).parameters)[: len(in_order)] == in_order

    made = kind(*in_order, **{word: word for word in by_name})

    assert [getattr(made, word) for word in in_order + by_name] == in_order + by_name


def test_a_plugin_that_uses_every_hook_works_under_the_fixture(gsd_project):
    project, home = gsd_project, Path(gsd_project.env["HOME"])
    project.use_plugin("early", early_plugin)
    project.run("git", "init", "-q", "--bare", str(home / "hub.git"))
    project.run("git", "remote", "add", "origin", str(home / "hub.git"))
    project.run("git", "push", "-q", "origin", "main")
    project.commit({"NEWS": ""})
    project.plan("01-01", files_modified=["01-01.txt"])
    assert project.bin.is_dir() and project.gsd("hello").out == "hello\n"

    assert project.wave(testing.AGENT, code=0).json["plans"][0]["outcome"] == "landed"
    notes = project.gsd("next", "--agent", "house", "--json")
    shipped = project.gsd("ship", "1", "--open", "--draft", "--json").json

    assert "Write on phase 01." in (home / "prompt-release-notes").read_text()
    assert notes.json["cost_usd"] == 0.25 and (project.path / "NEWS").read_text() == "news\n"
    assert "house says done" in project.gsd("logs", "01-release-notes").out
    assert notes.code == 0 and "warning" not in notes.err
    assert shipped["url"] == "request for gsd/ship-01" and "TEA-1 Sell tea" in shipped["body"]
    seen = dict(map(json.loads, (home / "seen").read_text().splitlines()))
    assert seen == {kind: [] for kind in early_plugin.READ}
