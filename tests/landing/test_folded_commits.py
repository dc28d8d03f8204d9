"""Undo and trace where one commit holds more than its message says."""

from harness import PHASE

SQUASH = "git switch -q main; git merge -q --squash work; git commit -q"
FIXUP = "GIT_SEQUENCE_EDITOR=\"sed -i.old '2,\\$s/^pick/fixup/'\" git rebase -q -i main"
MINE = "echo x >mine.txt; git add mine.txt; git commit -q"


def refusal(project, *args):
    return project.gsd("undo", *args, "--dry-run", code=1).err


def would_undo(project, *args):
    plans = project.gsd("undo", *args, "--dry-run", "--json").plans
    return {id: set(plan["paths"]) for id, plan in plans.items()}


def test_a_fixup_or_a_squash_never_takes_other_work_along(project):
    web = ".planning/workstreams/web/phases/01-core"
    project.plan("01-01", folder=web, files=["web.txt"])
    project.plans("01-01")
    project.git("switch", "-qc", "work")
    project.wave("put 01-01.txt x; put unlisted.txt x; finish")
    project.sh(f"git switch -qc folded; {FIXUP}")
    own = {"01-01.txt", "unlisted.txt", f"{PHASE}/01-01-SUMMARY.md"}
    assert would_undo(project, "01-01") == {"01-01": own}
    project.sh(f"{MINE} -m mine; {FIXUP}")
    assert "would also take back mine.txt\n" in refusal(project, "01-01")

    project.git("switch", "-q", "work")
    project.wave("put web.txt x; finish", "--ws", "web")
    project.sh(f"{SQUASH} --no-edit")

    assert f"{web}/01-01-SUMMARY.md" in refusal(project, "01-01", "--whole")


def test_a_job_is_told_from_what_was_amended_onto_it_or_squashed_after_it(project):
    project.plans("01-01")
    project.git("switch", "-qc", "work")
    project.gsd("debug", "A crash", *project.agent("put fix.txt x; finish"))
    project.sh(f"git switch -qc amended; {MINE} --amend --no-edit")
    assert "would also take back mine.txt\n" in refusal(project)

    project.sh(f"{SQUASH} -m 'Fix (#1)'; git switch -q work")
    project.gsd("sync", "main")
    project.wave()
    project.sh(f"{SQUASH} --no-edit")
    assert list(would_undo(project)) == ["01-01"]
    assert "no landing of debugger" in project.gsd("undo", "debugger", code=2).err

    project.sh("mkdir -p .planning/debug; echo x >.planning/debug/leak.md")
    project.commit("Fix (#3)")
    assert ".planning/debug/leak.md" in refusal(project)


def test_trace_of_held_work_leaves_out_what_the_target_has_dropped(project):
    project.plans("01-01")
    project.sh(f"{MINE} -m dropped")
    dropped = project.tip
    project.wave(None, "--review", code=None)
    project.git("reset", "-q", "--hard", "HEAD~")

    shown = project.gsd("trace", "01-01").out

    assert "(01-01)" in shown and "dropped" not in shown
    assert not project.gsd("trace", dropped, "--json").plans


def test_held_work_waits_for_a_plan_that_it_needs_and_that_was_reset_away(project):
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plans("01-01")
    start = project.tip
    project.wave()
    project.wave(None, "--review", code=None)
    project.git("reset", "-q", "--hard", start)

    assert "main no longer has: 01-01" in project.land("01-02", code=1).out
