import pytest
from harness import PHASE

NO_HOOKS = 'git() { command git -c core.hooksPath=/dev/null "$@"; }'
UNLABELLED = (
    f'{NO_HOOKS}; touch $GSD_PLAN_ID.txt; summary; git add .; git commit -qm "by $GSD_PLAN_ID"'
)


@pytest.fixture
def project(project):
    project.config(project_code="PAY")
    project.plan("01-01", ticket="PAY-1")
    project.plan("01-02", ticket="PAY-12")
    project.commit()
    return project


def trace(project, name):
    return project.gsd("trace", name, "--json").json


def subjects(project, name):
    return sorted(commit["subject"] for commit in trace(project, name)["commits"])


def test_commits_made_without_hooks_are_traced_in_both_directions(project):
    project.wave(UNLABELLED)
    assert project.git("log", "-1", "--format=%B", ":/^by 01-01") == "by 01-01"

    found = trace(project, ":/^by 01-01")

    assert (found["kind"], found["project"], found["tickets"]) == ("commit", "PAY", ["PAY-1"])
    [plan] = found["plans"]
    assert (plan["id"], plan["phase"]) == ("01-01", "01")
    assert plan["summary"] == f"{PHASE}/01-01-SUMMARY.md"
    expected = [
        "by 01-01",
        "chore(01-01): merge plan",
        "docs(phase-01): update tracking after wave 1",
    ]
    assert subjects(project, "1-1") == subjects(project, "pay-1") == expected
    assert [plan["id"] for plan in trace(project, "HEAD")["plans"]] == ["01-01", "01-02"]
    assert "Ticket   PAY-12\nPlan     01-02" in project.gsd("trace", "main~^2").out


def test_a_persons_commit_before_a_wave_belongs_to_no_plan(project):
    before = project.tip
    project.wave()
    assert (trace(project, before)["plans"], trace(project, before)["tickets"]) == ([], [])
    assert "no plan, commit or ticket" in project.gsd("trace", "PAY-404", code=2).err


def test_an_id_that_a_later_milestone_reuses_is_kept_apart(project):
    project.wave()
    old = project.git("rev-parse", ":/^feat(01-01)".replace("(", r"\(").replace(")", r"\)"))
    project.sh("mkdir .planning/milestones; git mv .planning/phases .planning/milestones/v1-phases")
    project.plan("01-01", folder=".planning/phases/01-again", files=["again.txt"])
    project.commit()
    project.wave("put again.txt x; finish")

    [plan] = trace(project, old)["plans"]
    assert plan["summary"] == ".planning/milestones/v1-phases/01-core/01-01-SUMMARY.md"
    assert trace(project, old)["tickets"] == ["PAY-1"]
    assert old not in [commit["id"] for commit in trace(project, "01-01")["commits"]]
    assert len(subjects(project, "01-01")) == 4


def test_held_work_and_upstreams_own_commits_are_traced(project):
    project.commit("feat(01-02): made before git gsd")
    assert trace(project, "HEAD")["tickets"] == ["PAY-12"]
    held = project.wave(f"{UNLABELLED}; exit 1", code=1).plans["01-02"]
    assert subjects(project, "PAY-12") == ["by 01-02", "feat(01-02): made before git gsd"]
    assert trace(project, held["branch"])["plans"][0]["id"] == "01-02"


def test_trace_works_after_a_rename_on_a_detached_head_and_in_a_plans_worktree(project):
    held = project.wave({"01-02": "work; exit 1"}, code=1).plans["01-02"]
    assert project.gsd("trace", "HEAD", "--json", cwd=held["worktree"]).json["tickets"] == [
        "PAY-12"
    ]
    project.sh(f"git mv {PHASE} .planning/phases/01-kernel; git commit -qm rename; git switch -qd")
    assert len(subjects(project, "01-01")) == 4
    assert "no plan, commit or ticket" in project.gsd("trace", "HEAD~..HEAD", code=2).err
