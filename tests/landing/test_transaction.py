"""A landing or an undo that is cut off once the target has moved is finished by the next run."""

import pytest
from harness import PHASE, Running

SUMMARY = f"{PHASE}/01-01-SUMMARY.md"


@pytest.fixture
def project(project):
    """Its planning files are outside git."""
    project.sh("git rm -rq --cached .planning; echo .planning/ >>.gitignore")
    project.config(commit_docs=False)
    project.plans("01-01")
    return project


def killed_as_the_target_moves(project, *args):
    project.hook("post-merge", 'rm "$0"; kill -9 "$(cat "$SCRATCH/pid")"')
    start = ["sh", "-c", 'echo $$ >"$SCRATCH/pid"; exec git-gsd "$@"', "sh", *args]
    Running(start, project.path, {}).result(-9)


def test_an_undo_that_was_killed_reopens_the_plan_and_keeps_its_summary(project):
    project.wave()
    killed_as_the_target_moves(project, "undo", "--yes")

    assert not project.has("01-01.txt") and project.statuses() == {"01-01": "pending"}
    assert project.gsd("status", "--json").json["next"] == "git gsd resume"
    said = project.gsd("resume", *project.agent()).err

    assert "undo 01-01" in said and not project.has(SUMMARY)
    assert "- [ ] 01-01" in project.read(".planning/ROADMAP.md")
    [kept] = project.path.glob(f".git/gsd/rescued/undone-*/{SUMMARY}")
    assert kept.read_text() == "# Done\n"
    assert project.gsd("status", "--json").json["run"] is None
    assert project.wave().outcomes == {"01-01": "landed"}


def test_what_the_person_wrote_after_the_kill_survives_the_rest_of_the_landing(project):
    killed_as_the_target_moves(project, "wave", *project.agent())
    project.write(".planning/STATE.md", project.read(".planning/STATE.md") + "\nMine.\n")
    project.write(SUMMARY, "By hand\n")

    said = project.gsd("resume").err

    assert project.statuses() == {"01-01": "done"} and project.ran == ["01-01"]
    assert project.read(".planning/STATE.md").endswith("Mine.\n")
    assert "- [x] 01-01" in project.read(".planning/ROADMAP.md")
    [kept] = project.path.glob(f".git/gsd/rescued/*/{SUMMARY}")
    assert kept.read_text() == "By hand\n" and "had changed meanwhile" in said


def test_a_plan_whose_summary_cannot_be_delivered_is_not_run_again(project):
    project.config({"verifier": False, "plan_check": False}, commit_docs=False)
    agent = project.agent(f'mkdir -p "$CHECKOUT/{SUMMARY}"; work; finish')

    assert "git gsd resume" in project.gsd("auto", *agent, code=1).out

    (project.path / SUMMARY).rmdir()
    project.gsd("resume", *agent, code=None)
    assert project.ran == ["01-01"] and project.statuses() == {"01-01": "done"}


def test_edits_and_other_branches_wait_for_a_killed_undo(project):
    project.wave()
    killed_as_the_target_moves(project, "undo", "--yes")

    assert "Run `git gsd resume` first" in project.gsd("migrate", "--yes", code=1).err
    project.git("switch", "-qc", "other")
    assert "Switch to main" in project.gsd("auto", *project.agent(), code=1).err
    project.sh("git switch -q main; git commit -q --amend -m reworded")

    project.gsd("resume", *project.agent())
    assert project.statuses() == {"01-01": "pending"} and not project.has("01-01.txt")
    project.gsd("skip", "01-01")


def test_undo_does_not_take_an_earlier_wave_for_a_killed_landing(project):
    project.plan("01-02", wave=2)
    project.wave()
    killed_as_the_target_moves(project, "wave", *project.agent())
    assert "git gsd resume" in project.gsd("undo", "--yes", code=1).err
    assert project.has("01-01.txt")
