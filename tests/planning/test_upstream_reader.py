"""Upstream GSD reads what we leave. `make test-upstream` runs these."""

from pathlib import Path

import pytest
from scripted_roles import AGENT, from_nothing

pytestmark = pytest.mark.upstream
MODULES = Path(__file__).parents[2] / ".tools/upstream/node_modules"


def upstream(project, *args, env=None):
    tool = MODULES / "@opengsd/gsd-core/gsd-core/bin/gsd-tools.cjs"
    return project.run(MODULES / ".bin/node", tool, *args, env=env).json


def test_upstream_agrees_after_a_partial_landing_and_after_the_last(project):
    project.plan("01-03", wave=2, depends_on=["01-01"])
    project.plans("01-01", "01-02")
    before = upstream(project, "validate", "consistency")

    def counts():
        phase = upstream(project, "roadmap", "analyze")["phases"][0]
        return phase["summary_count"], phase["plan_count"]

    project.wave({"01-02": "work; finish; exit 1"}, code=1)
    index = upstream(project, "phase-plan-index", "1")
    assert index["incomplete"] == ["01-02", "01-03"]
    assert index["waves"] == {"1": ["01-01", "01-02"], "2": ["01-03"]}
    assert counts() == (1, 3)

    project.land()
    project.wave()
    assert upstream(project, "phase-plan-index", "1")["incomplete"] == []
    assert counts() == (3, 3)
    assert before["passed"] and upstream(project, "validate", "consistency") == before


def test_upstream_sees_our_workstreams_phases_and_workspaces(project):
    session = {"GSD_SESSION_KEY": "a", "TMPDIR": str(project.scratch)}
    project.config(project_code="BCS")
    project.commit()
    for name in ("PAY-12-api", "web", "done"):
        project.gsd("workstreams", "create", name)
    project.gsd("workstreams", "complete", "done")
    project.gsd("workstreams", "switch", "web", env=session)
    for args in (("add", "Auth"), ("add", "Reports"), ("insert", "1", "Hot fix")):
        project.gsd("phase", *args, env=session)
    project.gsd("new-workspace", "--name", "v2", "--repos", ".")

    found = upstream(project, "workstream", "list")["workstreams"]
    assert {w["name"]: w["phase_count"] for w in found} == {"PAY-12-api": 0, "web": 3}
    assert upstream(project, "workstream", "get", env=session)["active"] == "web"
    phases = upstream(project, "roadmap", "analyze", "--ws", "web")["phases"]
    assert [(p["number"], p["disk_status"]) for p in phases] == [
        (n, "empty") for n in ("1", "1.1", "2")
    ]
    assert upstream(project, "validate", "consistency", "--ws", "web")["warnings"] == []
    [workspace] = upstream(project, "init", "list-workspaces")["workspaces"]
    assert workspace["name"] == "v2"
    assert workspace["repo_count"] == 1
    assert workspace["strategy"] == "worktree"
    assert len(upstream(project, "init", "remove-workspace", "v2")["repos"]) == 1


def test_upstream_finds_no_error_in_a_milestone_that_the_loop_made(tmp_path):
    shop = from_nothing(tmp_path)
    shop.gsd("auto", *AGENT)
    assert upstream(shop, "validate", "health")["errors"] == []
    phases = upstream(shop, "roadmap", "analyze")["phases"]
    assert [(p["plan_count"], p["disk_status"]) for p in phases] == [
        (1, "complete"),
        (2, "complete"),
    ]
    shop.gsd("complete-milestone")
    assert upstream(shop, "validate", "health")["errors"] == []


def test_upstream_agrees_with_derived_state_and_rearranged_phases(project):
    project.write(".planning/REQUIREMENTS.md", "- [ ] **PAY-01**: Amounts\n")
    project.plan("01-01", requirements=["PAY-01"])
    project.commit()
    project.gsd("phase", "add", "Mail")
    project.gsd("phase", "add", "Search")
    project.gsd("phase", "move", "3", "--to", "backlog")
    project.gsd("phase", "renumber", "4", "3")
    project.gsd("phase", "edit", "3", "--name", "Find")
    project.wave()
    project.gsd("verify-work", "1", "--approve")

    found = upstream(project, "roadmap", "analyze")
    listed = [(p["number"], p["name"], p["disk_status"]) for p in found["phases"]]
    assert listed[0] == ("1", "Core", "complete")
    assert [each[:2] for each in listed[1:3]] == [("2", "Extras"), ("3", "Find")]
    assert upstream(project, "validate", "consistency")["passed"]
    state = upstream(project, "state", "json")
    assert (state["current_phase"], state["status"]) == ("2", "planning")


def test_upstream_reads_our_uat_as_failed_and_then_as_passed(project):
    project.plans("01-01")
    project.wave()
    project.gsd("verify-work", "1", "--fail", 'It says "no": twice')
    [file] = upstream(project, "audit-uat")["results"]
    assert file["items"][0]["result"] == "issue"
    project.gsd("uat", "1", "--step", "1", "--pass")
    assert upstream(project, "audit-uat")["results"] == []
