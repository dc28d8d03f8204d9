"""`cleanup` and `doctor`."""

import shutil
from pathlib import Path

import pytest
from harness import PHASE, ROADMAP


def test_cleanup_shows_what_it_would_free_and_keeps_all_that_is_unlanded(project):
    project.config({"cleanup_worktrees": False})
    project.plans("01-01", "01-02", "01-03", "01-04")
    for name in ("mine", "unplugged"):
        project.git("worktree", "add", "-q", project.scratch / name)
    shutil.rmtree(project.scratch / "unplugged")
    scripts = {"01-02": "echo draft >notes; echo k >a.secret; work; finish", "01-03": "exit 1"}
    plans = project.wave(scripts, code=1).plans
    Path(plans["01-04"]["worktree"], "later.txt").write_text("mine")
    before = project.worktrees

    shown = project.gsd("cleanup", code=2).out

    assert "free  worktree of 01-01" in shown and "it is held, and has not landed" in shown
    assert project.worktrees == before
    project.gsd("cleanup", "--yes")
    project.gsd("cleanup", "--yes")
    assert set(before) - set(project.worktrees) == {
        plans[id]["worktree"] for id in ("01-01", "01-02")
    }
    refs = project.git("for-each-ref", "--format=%(refname)", "refs/gsd").split()
    assert refs == [plans[id]["ref"] for id in ("01-02", "01-03", "01-04")]
    assert len(list(project.path.glob(".git/gsd/rescued/*/a.secret"))) == 1


def test_an_abandoned_plan_keeps_its_ref_and_runs_afresh(project):
    project.plans("01-01")
    ref = project.wave("echo draft >notes; exit 1", code=1).plans["01-01"]["ref"]
    project.gsd("cleanup", "--abandon", "1-1", "--yes")
    assert (project.statuses(), project.worktrees) == ({"01-01": "pending"}, [])
    assert project.show(ref, "notes") == "draft"


def problems(project, *args, code=1):
    found = project.gsd("doctor", "--json", *args, code=code).json["problems"]
    return "\n".join(f"{each['area']}: {each['problem']}" for each in found)


def test_doctor_finds_nothing_after_ordinary_waves(project):
    project.config({"agent_command": "true"})
    project.plan("01-03", wave=2)
    project.plans("01-01", "01-02")
    for _ in range(2):
        assert problems(project, code=0) == ""
        project.wave()
    assert project.gsd("doctor").out == "No problems found.\n"


def test_doctor_shows_problems_and_fixes_only_the_safe_ones(project):
    project.write(".planning/ROADMAP.md", ROADMAP.replace("[ ] 01-03", "[x] 01-03"))
    for id in ("01-01", "01-02"):
        project.write(f"{PHASE}/{id}-SUMMARY.md", "done")
    project.plans("01-01", "01-02", "01-03")
    project.gsd("hooks", "install")
    project.hook("commit-msg", "true")
    wave = project.start_wave("signal started; await never")
    wave.process.kill()
    wave.result()
    project.write(".planning/STATE.md.lock", str(wave.process.pid))
    project.write(".git/gsd/journal.db", "junk" * 999)
    before = project.tip

    found = problems(project)

    for problem in (
        "agent: no agent is on PATH",
        "01-01 has a summary, but its box is not ticked",
        "01-03 is ticked, but is not finished",
        "it is at plan 1 of 3, but 2 of 3 have summaries",
        "hooks: commit-msg: replaced",
        "locks: a run was killed",
        "STATE.md.lock is held by no process",
        "leftovers: 1 spare worktree",
        "journal.db is damaged",
    ):
        assert problem in found
    assert project.tip == before

    left = problems(project, "--fix")

    assert [line.partition(":")[0] for line in left.splitlines()] == ["agent", "locks"]
    assert "- [x] 01-02: Second\n- [ ] 01-03" in project.read(".planning/ROADMAP.md")
    assert "Plan: 3 of 3" in project.read(".planning/STATE.md") and project.dirt == ""


REVIEW = "summary '---\\nstatus: clean\\n---'"


def test_a_plans_ref_is_freed_once_all_that_its_snapshots_hold_has_landed(project):
    freed = {
        "01-01": "echo made >01-01.txt; summary",
        "01-02": "work; echo staged >>01-02.txt; git add 01-02.txt; summary",
    }
    kept = {
        "01-03": "echo first >01-03.txt; git add .; echo second >01-03.txt; summary",
        "01-04": "put draft.txt x; git reset -q --hard HEAD~; work; summary",
    }
    project.plans(*freed, *kept)
    plans = project.wave(freed | kept).plans

    assert len(project.gsd("cleanup", "--yes", "--json").json["keep"]) == len(kept)

    refs = project.git("for-each-ref", "--format=%(refname)", "refs/gsd").split()
    assert refs == [plans[id]["ref"] for id in kept]


@pytest.mark.parametrize("first, is_freed", [("true", True), ("echo stray >notes.txt", False)])
@pytest.mark.slow_after_first
def test_a_roles_ref_is_freed_likewise(project, first, is_freed):
    project.plans("01-01")
    project.gsd("code-review", "1", *project.agent(f"{first}; {REVIEW}"))

    kept = project.gsd("cleanup", "--yes", "--json").json["keep"]

    assert (kept == []) == (project.git("for-each-ref", "refs/gsd") == "") == is_freed
