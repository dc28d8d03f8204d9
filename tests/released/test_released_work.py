"""What 0.1.0 stored opens, whole. Each test unpacks one of its archives, and goes on from there."""

import os
from pathlib import Path

import pytest
from archives import unpack
from harness import PHASE, Project
from scenarios import project_in

RELEASE = Path(__file__).parent / "0.1.0"
SUMMARY = f"{PHASE}/01-01-SUMMARY.md"


@pytest.fixture
def restore(tmp_path):
    def restore(name):
        project = project_in(tmp_path)
        unpack(RELEASE / f"{name}.txt", project)
        return project

    return restore


def status(project, *args):
    return project.gsd("status", "--json", *args).json


def first_plan(project):
    return status(project)["phases"][0]["plans"][0]


def history(project):
    runs = project.gsd("history", "--json").json["runs"]
    return [
        (run["command"], run["outcome"], [(unit["id"], unit["outcome"]) for unit in run["units"]])
        for run in runs
    ]


def rescued(project):
    files = (project.path / ".git/gsd/rescued").rglob("*")
    return {file.name: file.read_text() for file in files if file.is_file()}


def assert_is_tidy(project):
    assert (project.dirt, project.worktrees, project.git("branch")) == ("", [], "* main")
    assert status(project)["run"] is None


def test_a_held_plan_shows_why_and_is_retried_with_all_of_its_work(restore):
    project = restore("held_plan")
    plan = first_plan(project)
    assert plan["status"] == "held" and "the check fails with it" in plan["reason"]
    assert project.show(plan["ref"], "notes.txt") == "draft"
    assert "feat(01-01): change dropped.txt" in project.subjects(plan["ref"])
    assert project.gsd("path", "01-01").out == plan["worktree"] + "\n"
    assert "said by the agent" in project.gsd("logs", "01-01").out
    assert "test ! -e broken" in project.gsd("logs", "--check").out

    mend = "git rm -q broken; commit notes.txt; finish Mended"
    assert project.retry("01-01", mend).outcomes == {"01-01": "landed"}

    assert "the check fails with it" in project.prompt("01-01")
    assert (project.read("01-01.txt"), project.read("notes.txt")) == ("made by 01-01\n", "draft\n")
    assert rescued(project) == {"api.secret": "key\n"}
    assert "feat(01-01): change dropped.txt" in project.subjects(plan["ref"])
    runs = project.gsd("history", "--json").json["runs"]
    assert [(run["command"], run["units"][0]["attempt"]) for run in runs] == [
        ("wave", 1),
        ("retry", 2),
    ]
    assert_is_tidy(project)


def test_a_held_plan_whose_worktree_is_gone_comes_back_from_its_snapshot(restore):
    project = restore("held_plan")
    project.run("rm", "-r", *project.worktrees)

    worktree = project.gsd("retry", "01-01", "--manual", "--json").plans["01-01"]["worktree"]

    assert Path(worktree, "01-01.txt").read_text() == "made by 01-01\n"
    assert Path(worktree, "notes.txt").read_text() == "draft\n"


def test_a_held_plan_can_be_given_up_and_its_work_stays(restore):
    project = restore("held_plan")
    ref = first_plan(project)["ref"]

    project.gsd("cleanup", "--abandon", "01-01", "--yes")
    project.gsd("cleanup", "--yes")

    assert project.statuses() == {"01-01": "pending"}
    assert project.show(ref, "notes.txt") == "draft"
    assert rescued(project) == {"api.secret": "key\n"}


def test_a_summary_that_waited_outside_git_is_delivered(restore):
    project = restore("held_with_docs_out_of_git")
    assert "git gsd land 01-01 --accept" in project.gsd("status").out
    # So that the stored copy is the only one.
    Path(project.worktrees[0], SUMMARY).unlink()

    assert project.land("--accept").outcomes == {"01-01": "landed"}

    assert project.read(SUMMARY) == "Kept aside\n" and not project.has("shared.txt")
    assert rescued(project) == {}
    assert_is_tidy(project)


def test_a_held_quick_job_and_review_go_on_in_their_roles(restore):
    project = restore("held_roles")
    review, quick = sorted(status(project)["units"], key=lambda unit: unit["id"])
    assert (review["status"], quick["status"]) == ("held", "held")

    project.retry(quick["id"], "finish")
    project.retry(review["id"], 'echo "The rest" >>"$GSD_OUTPUT"')

    assert "Mend the typo" in project.prompt(quick["id"])
    assert project.show("main", "typo.txt") == "mended"
    assert project.show("main", f"{PHASE}/01-REVIEW.md").endswith("\nHalf a review\nThe rest")
    assert_is_tidy(project)


def test_a_checkpoint_in_a_workstream_goes_on_with_the_earlier_answer_too(restore):
    project = restore("checkpoint")
    assert project.statuses("--ws", "api") == {"01-01": "waiting"}

    project.gsd("dispatch", "01-01", "--ws", "api", "--answer", "Large", *project.agent("finish"))

    assert "Make it blue" in project.prompt("01-01") and "Large" in project.prompt("01-01")
    assert project.statuses("--ws", "api") == {"01-01": "done"} and project.has("01-01.txt")


def test_prepared_work_is_still_guarded_and_lands(restore):
    project = restore("prepared")
    assert project.statuses() == {"01-01": "running"}
    bench = Project(Path(project.gsd("path", "01-01").out.strip()), project.scratch)
    refused = bench.sh("echo mine >>.planning/STATE.md; git commit -qam state", code=1)
    assert "only the orchestrator writes" in refused.err
    bench.git("restore", ".")
    bench.write(SUMMARY, "Done\n")
    bench.commit("Finish")
    assert "GSD-Plan: 01-01" in bench.git("log", "-1")

    assert project.land().outcomes == {"01-01": "landed"}

    assert project.read("01-01.txt") == "by hand\n"
    assert_is_tidy(project)


def test_a_killed_run_is_resumed_with_its_agent_its_waves_and_the_stash(restore):
    project = restore("killed_agent")
    assert (status(project)["run"], project.git("stash", "list")) == ("recoverable", "")

    resumed = project.gsd("resume", "--json")

    assert resumed.outcomes == {"01-01": "landed", "01-02": "landed"}
    assert project.show("main", "draft.txt") == "half"
    assert project.show("stash", "shared.txt") == "one\nmine"
    assert history(project)[0] == ("wave", "killed", [("01-01", "unfinished")])
    assert_is_tidy(project)


def test_a_killed_loop_lands_what_was_finished_and_goes_on_to_its_goal(restore):
    project = restore("killed_loop")

    project.gsd("resume")

    assert project.ran == ["01-verifier"]
    assert status(project)["phases"][0]["status"] == "complete"
    assert_is_tidy(project)


def test_a_killed_quick_job_is_resumed(restore):
    project = restore("killed_quick_job")

    project.gsd("resume")

    [job] = project.ran
    assert "Mend the typo" in project.prompt(job) and project.show("main", "typo.txt") == "mended"
    assert_is_tidy(project)


def test_a_run_killed_in_the_checkout_is_resumed_and_lifts_its_guards(restore):
    project = restore("killed_in_the_checkout")
    assert project.git("branch", "--show-current").startswith("gsd-plan/01-01-")

    assert project.gsd("resume", "--json").outcomes == {"01-01": "landed"}

    assert project.git("config", "core.hooksPath", code=1) == ""
    assert_is_tidy(project)


def test_hooks_that_a_killed_setup_changed_are_put_back(restore):
    project = restore("killed_setup")
    assert "/lint" in project.read(".git/hooks/pre-push")

    assert project.gsd("resume", "--json").outcomes == {"01-01": "landed"}

    assert project.read(".git/hooks/pre-push") == "#!/bin/sh\necho mine\n"
    assert_is_tidy(project)


@pytest.mark.parametrize("docs", ["", "_with_docs_out_of_git"])
@pytest.mark.parametrize("moment, merges", [("before", 0), ("after", 1)])
def test_a_landing_that_was_cut_off_ends_up_made_once(restore, moment, merges, docs):
    project = restore(f"killed_{moment}_the_move{docs}")
    assert len(project.subjects("--merges", "main")) == merges

    project.gsd("resume")

    assert project.subjects("--merges", "main") == ["chore(01-01): merge plan"]
    assert project.ran == [] and project.read(SUMMARY) == "# Done\n"
    assert "[x] 01-01" in project.read(".planning/ROADMAP.md")
    assert rescued(project) == {}
    assert_is_tidy(project)


def test_queued_requests_are_applied_in_their_order(restore):
    project = restore("queued_requests")

    # The only agent that is still to run is the triager that was asked for.
    project.gsd("resume", *project.agent('summary "- CAP-${GSD_PLAN_ID##*-}: note"'))

    assert project.statuses() == {"01-01": "done", "01-02": "skipped"}
    assert "Use Postgres" in project.read(".planning/OVERRIDES.md")
    assert "Floats drift" in project.read(".planning/DECISIONS.md")
    assert "Never call the bank" in project.read(".planning/KNOWLEDGE.md")
    captures = project.gsd("capture", "--json").json["captures"]
    assert {each["text"]: each["class"] for each in captures} == {
        "Sort me": "defer",
        "Add a header": "note",
    }
    _active, *others = project.gsd("queue", "--json").json["milestones"]
    assert [(each["name"], each["status"]) for each in others] == [
        ("Billing", "queued"),
        ("Sharing", "parked"),
        ("Export", "queued"),
    ]


def test_a_landed_wave_has_its_history_and_can_be_undone(restore):
    project = restore("landed")
    assert history(project) == [
        ("wave", "done", [("01-01", "landed")]),
        ("wave", "done", [("01-02", "landed")]),
    ]
    assert project.gsd("trace", "01-01", "--json").json["commits"]

    project.gsd("undo", "--yes")

    assert project.statuses() == {"01-01": "done", "01-02": "pending"}
    assert (project.has("01-01.txt"), project.has("01-02.txt")) == (True, False)


def test_cleanup_frees_what_landed_plans_left_but_not_what_was_rescued(restore):
    project = restore("landed")
    assert project.worktrees and "v1/work/01-01-" in project.git("for-each-ref")

    project.gsd("cleanup", "--yes")

    assert "v1/work/01-01-" not in project.git("for-each-ref")
    assert list(project.path.glob(".git/gsd/plans/*")) == []
    assert rescued(project) == {"api.secret": "key\n"}
    assert_is_tidy(project)


def test_a_tree_that_passed_is_not_checked_again(restore):
    project = restore("passed_check")
    (project.path / "01-01.txt").unlink()

    landed = project.land()

    assert (landed.outcomes, landed.notes("01-01")) == ({"01-01": "landed"}, "")
    assert not (project.scratch / "checked").exists()


def test_attempts_that_were_used_up_stay_so(restore):
    project = restore("attempts")

    project.gsd("auto", *project.agent(), code=1)
    assert project.ran == []

    project.gsd("config", "set", "--personal", "workflow.max_attempts", "3")
    assert project.gsd("next", "--dry-run", "--json").json["kind"] == "retry"


def test_installed_hooks_thread_a_commit_call_the_persons_own_and_come_out_again(restore):
    project = restore("installed_hooks")
    # An upgrade makes the package newer than the hooks' last answer.
    os.utime(project.path / ".git/gsd-note", (0, 0))
    assert set(project.gsd("hooks", "status", "--json").json["hooks"].values()) == {"installed"}

    for subject in ("Tidy up", "feat(01-01): begin"):
        assert project.run("git", "commit", "-q", "--allow-empty", "-m", subject).err == ""
        assert "GSD-Project: PAY" in project.git("log", "-1")

    assert "GSD-Plan: 01-01" in project.git("log", "-1")
    assert (project.scratch / "own-hook-ran").exists()
    assert project.gsd("guard", "--json").json["guarded"]
    project.gsd("hooks", "uninstall")
    assert sorted(os.listdir(project.path / ".git/hooks")) == ["commit-msg", "pre-push"]
    assert "own-hook-ran" in project.read(".git/hooks/commit-msg")
    assert not project.has(".git/hooks.before-gsd")


def test_a_listed_workspace_is_found_and_can_be_removed(restore):
    project = restore("workspace")
    folder = project.scratch / "elsewhere"

    [found] = project.gsd("list-workspaces", "--json").json["workspaces"]
    assert (found["name"], found["path"], found["problems"]) == ("launch", str(folder), [])
    [member] = project.gsd("workspace", "status", "launch", "--json").json["members"]
    assert (member["name"], member["branch"]) == ("shop", "workspace/launch")

    project.gsd("remove-workspace", "launch", "--yes")
    assert not folder.exists() and project.worktrees == []


def test_an_adopted_database_stays_adopted(restore):
    project = restore("adopted_database")

    project.gsd("decide", "Store cents")

    assert "Store cents" in project.read(".gsd/DECISIONS.md")
