"""Workstreams."""

from datetime import date

import pytest
from harness import ROADMAP, STATE, in_terminal

ONE, TWO = {"GSD_SESSION_KEY": "one"}, {"TMUX_PANE": "%2"}


@pytest.fixture(autouse=True)
def own_pointers(sealed, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def start(project, name, env):
    project.gsd("workstreams", "create", name, env=env)
    project.gsd("workstreams", "switch", name, env=env)
    folder = project.gsd("phase", "add", "First steps", "--json", env=env).json["folder"]
    project.plan("01-01", folder=folder, files=[f"{name}.txt"])
    project.commit()


def listed(project, *args):
    found = project.gsd("workstreams", "list", "--json", *args).json["workstreams"]
    return [(each["name"], each["status"], each["phase"]) for each in found]


def test_the_monorepo_walkthrough(project):
    project.config(project_code="SHOP")
    project.commit()
    start(project, "SHOP-12-backend", ONE)
    start(project, "frontend", TWO)
    assert project.read(".planning/STATE.md") == STATE
    assert project.read(".planning/ROADMAP.md") == ROADMAP
    assert project.gsd("progress", env=ONE).out.startswith("Workstream SHOP-12-backend\n")
    assert project.gsd("progress", env=TWO).out.startswith("Workstream frontend\n")
    assert "no workstream is picked" in project.gsd("progress").out

    wave = project.wave("put SHOP-12-backend.txt x; finish", env=ONE)

    assert wave.err.startswith("Workstream SHOP-12-backend\n")
    assert "Ticket: SHOP-12" in project.git("log", "-1")
    assert project.statuses(env=ONE) == {"01-01": "done"}
    assert project.statuses(env=TWO) == {"01-01": "pending"}
    assert listed(project) == [("SHOP-12-backend", "active", "01"), ("frontend", "active", "01")]
    assert (
        "frontend *       active  01     just now"
        in project.gsd("workstreams", "list", env=TWO).out
    )

    before = project.git("rev-parse", "HEAD:.planning/workstreams/SHOP-12-backend")
    project.gsd("workstreams", "complete", "SHOP-12-backend", env=ONE)

    archive = f".planning/milestones/ws-SHOP-12-backend-{date.today()}"
    assert (project.git("rev-parse", f"HEAD:{archive}"), project.dirt) == (before, "")
    assert listed(project) == [("frontend", "active", "01")]
    assert listed(project, "--all")[1] == ("SHOP-12-backend", "archived", "01")
    project.gsd("workstreams", "switch", "shop-12-backend", env=ONE)
    assert "(archived, read-only)" in project.gsd("status", env=ONE).out
    assert "read-only" in project.gsd("phase", "add", "More", env=ONE, code=2).err
    project.gsd("workstreams", "complete", "frontend", env=TWO)
    assert not project.has(".planning/workstreams")


def test_a_terminal_keeps_its_own_choice_and_its_commits_follow_it(project):
    project.config(project_code="SHOP")
    project.gsd("workstreams", "create", "SHOP-7-web")
    project.gsd("hooks", "install")
    in_terminal(project, "git gsd workstreams switch SHOP-7-web; git commit --allow-empty -m mine")
    assert "Ticket: SHOP-7" in project.git("log", "-1")
    assert project.gsd("status", "--json").json["workstream"] is None


def test_a_run_stays_pinned_when_the_choice_changes(project):
    start(project, "web", {})
    start(project, "api", {})
    wave = project.start_wave("signal started; await go; put api.txt x; finish")
    project.gsd("workstreams", "switch", "web")
    assert "already running" in project.gsd("workstreams", "complete", "api", code=1).err
    project.signal("go")
    wave.result(0)
    assert project.statuses() == {"01-01": "pending"}
    assert project.statuses("--ws", "api") == {"01-01": "done"}


def test_a_choice_that_no_longer_exists_never_falls_back_to_the_root(project):
    project.plans("01-01")
    project.write(".planning/active-workstream", "gone\n")
    assert "names gone" in project.wave(code=2).err
    project.gsd("workstreams", "switch", "--root")
    assert project.wave().outcomes == {"01-01": "landed"}


def test_settings_inherit_and_archives_stay_findable_when_a_name_is_reused(project):
    project.config({"test_command": "true"}, project_code="SHOP")
    project.commit()

    def setting(key, ws):
        found = project.gsd("config", "get", key, "--ws", ws, "--json").json
        return found["value"], found["source"]

    for code in ("OLD", "MID"):
        project.gsd("workstreams", "create", "api")
        project.gsd("config", "set", "project_code", code, "--ws", "api")
        project.gsd("workstreams", "complete", "api")
    assert setting("project_code", "api")[0] == "MID"
    project.gsd("workstreams", "create", "api")

    assert setting("project_code", "api") == ("SHOP", ".planning/config.json")
    assert setting("project_code", f"ws-api-{date.today()}")[0] == "OLD"
    assert setting("workflow.test_command", f"ws-api-{date.today()}-1")[0] == "true"
    assert [status for _, status, _ in listed(project, "--all")] == [
        "active",
        "archived",
        "archived",
    ]


def test_an_archive_in_the_other_place_is_read_only_too(project):
    project.plan("01-01", folder=".planning/workstreams/archive/old/phases/01-x")
    project.commit()
    assert listed(project, "--all") == [("old", "archived", "01")]
    assert project.statuses("--ws", "old") == {"01-01": "pending"}
    assert "read-only" in project.wave(None, "--ws", "old", code=2).err


def test_complete_keeps_uncommitted_files_and_waits_for_held_work(project):
    start(project, "api", {})
    project.wave("exit 1", code=1)
    assert "has not landed: 01-01" in project.gsd("workstreams", "complete", "api", code=1).err
    project.retry("01-01", "put api.txt x; finish")
    project.write(".planning/workstreams/api/notes.md", "mine")
    project.gsd("workstreams", "complete", "api")
    assert project.read(f".planning/milestones/ws-api-{date.today()}/notes.md") == "mine"


@pytest.mark.parametrize(
    "name", ["two words", "café", "a|b", "-x", "..", "../out", "Archive", "API"]
)
def test_a_name_that_could_go_wrong_is_refused(project, name):
    project.write(".planning/workstreams/api/STATE.md", STATE)
    project.commit()
    assert "workstream" in project.gsd("workstreams", "create", "--", name, code=2).err
    assert project.dirt == "" and project.subjects("-1") == ["planning"]
