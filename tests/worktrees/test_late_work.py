"""What is done in a worktree while its work is being checked."""

from pathlib import Path


def test_a_late_commit_or_edit_keeps_its_worktree_and_is_reported(project):
    project.check('sh "$SCRATCH/late"', setup_command="true", teardown_command="date >>stopped")
    (project.scratch / "late").write_text("true")
    project.plans("01-01", "01-02", "01-03")
    held = project.wave("work; finish; exit 1", code=1).plans
    one, two = (held[id]["worktree"] for id in ("01-01", "01-02"))
    commit = "test -e late.txt || { touch late.txt; git add late.txt; git commit -qm late; }"
    (project.scratch / "late").write_text(f"echo more >'{two}/shared.txt'; cd '{one}'; {commit}")

    result = project.land()

    assert set(result.outcomes.values()) == {"landed"}
    assert sorted(project.worktrees) == sorted([one, two])
    assert "has not landed: shared.txt." in result.notes("01-02")
    assert Path(two, "shared.txt").read_text() == "more\n"
    project.sh(result.notes("01-01").split("`")[-2] + " --no-edit")
    assert project.has("late.txt")
