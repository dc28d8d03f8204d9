"""Undo, trace and ship after a rebase, a squash or a cherry-pick."""

import pytest
from harness import PHASE

SQUASH = "git switch -q main; git merge -q --squash PAY-7; git commit -q"


@pytest.fixture
def project(project):
    """01-01 has landed on main, then 01-02 and 01-03 on a branch. Main has moved on."""
    project.config({"test_command": "true"}, project_code="PAY")
    for id in ("01-02", "01-03"):
        project.plan(id, wave=2, depends_on=["01-01"])
    project.plans("01-01")
    project.wave()
    project.git("switch", "-qc", "PAY-7")
    project.wave()
    project.sh("git switch -q main; echo b >mate.txt; git add -A")
    project.sh("git commit -qm 'fix(01-02): a teammate' -m 'GSD-Plan: 01-02'; git switch -q PAY-7")
    return project


def files(project):
    return " ".join(sorted(path.stem for path in project.path.glob("*.txt")))


def would_undo(project, *args):
    return {
        id: set(p["paths"])
        for id, p in project.gsd("undo", *args, "--dry-run", "--json").plans.items()
    }


def own_changes(*ids):
    return {id: {f"{id}.txt", f"{PHASE}/{id}-SUMMARY.md"} for id in ids}


def test_a_rebase_or_a_cherry_pick_keeps_each_plans_commits_checks_and_ticket(project):
    text, merge = project.gsd("ship").out, project.git("rev-parse", "PAY-7~1")
    project.sh(f"git switch -qc picked main; git cherry-pick -m 1 {merge}")
    assert would_undo(project) == own_changes("01-03")
    project.sh("git switch -q PAY-7; git rebase -q main; rm -r .git/gsd")

    assert project.gsd("ship").out == text
    assert list(project.gsd("trace", "PAY-7", "--json").plans) == ["01-02", "01-03"]
    project.gsd("undo", "--yes")

    assert files(project) == "01-01 mate shared"


def test_a_squash_is_undone_whole_and_only_with_leave_if_it_holds_more(project):
    project.sh(f"{SQUASH} --no-edit")
    [plan] = project.gsd("trace", "01-03", "--json").plans.values()
    assert (plan["ticket"], plan["gates"][0]["result"]) == ("PAY-7", "passed")
    assert "01-02, 01-03, which cannot be parted" in project.gsd("undo", "01-03", code=1).err
    project.sh("echo x >other.txt; git add -A; git commit -q --amend -m 'Export (#2)'")
    traced = project.gsd("trace", "HEAD", "--json").plans
    assert {id: plan["gates"] for id, plan in traced.items()} == {"01-02": [], "01-03": []}
    assert "would also take back other.txt" in project.gsd("undo", "--yes", code=1).err

    project.gsd("undo", "--yes", "--whole")

    assert files(project) == "01-01 mate shared"
    assert project.statuses() == {"01-01": "done", "01-02": "pending", "01-03": "pending"}


def test_a_bare_undo_takes_a_rebased_job_and_refuses_over_newer_work_of_others(project):
    project.gsd("quick", "Add a note", *project.agent("put note.txt x; finish"))
    project.git("rebase", "-q", "main")

    project.gsd("undo", "--yes")

    assert files(project) == "01-01 01-02 01-03 mate shared"
    assert would_undo(project) == own_changes("01-02", "01-03")
    project.plan("01-04")
    project.write(f"{PHASE}/01-04-SUMMARY.md", "# Done\n")
    project.commit()
    refusal = project.gsd("undo", "--yes", code=1).err
    assert "cannot be sure" in refusal and "01-02, 01-03, 01-04" in refusal
