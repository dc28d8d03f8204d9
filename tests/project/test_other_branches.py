"""What has been fetched: being behind, work that is done elsewhere, and numbers that are taken."""

import pytest
from harness import PHASE
from scripted_roles import AGENT, QUICK, next_unit

from gsd_git.project.context import Context
from gsd_git.project.discovery import discover
from gsd_git.project.fetched import Fetched
from gsd_git.project.loading import load_project
from gsd_git.run.preflight import with_other_branches

SUMMARY = f"{PHASE}/01-01-SUMMARY.md"
FINISH = f"echo '# Done' >{SUMMARY}"
COMMIT = "git add -A; git commit -q --allow-empty -m work"
TRACK = "git init -q --bare $SCRATCH/o; git remote add origin $SCRATCH/o; git push -qu origin main"


def on(project, name, script, start="main"):
    """Leaves a remote-tracking branch, as a fetch would."""
    project.sh(
        f"git switch -q --detach {start}; {script}; {COMMIT}\n"
        f"git update-ref refs/remotes/origin/{name} HEAD; git switch -q main"
    )


def context_of(path):
    found = discover(path, None)
    return Context.at(found, found.config())


def finished(project, path=None):
    context = context_of(path or project.path)
    plans = with_other_branches(context, load_project(context), Fetched(context)).plans
    return [plan.finished_on for plan in plans if plan.finished_on]


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_plan_that_is_finished_elsewhere_runs_only_when_asked_for(project):
    project.plan("01-03", wave=2, depends_on=["01-01"])
    project.plans("01-01", "01-02")
    project.sh(TRACK)
    on(project, "main", FINISH)

    status = project.gsd("status", "--json").json
    assert status["behind"] == [{"branch": "origin/main", "commits": 1}]
    assert status["phases"][0]["plans"][0]["finished_on"] == "origin/main"
    assert project.gsd("wave", "--dry-run", "--json").json["next"] == ["01-02"]
    assert "01-01" in project.gsd("wave", "--dry-run", "--json", "--again").json["next"]
    wave = project.wave(None, "--all", code=1)
    assert wave.outcomes == {"01-02": "landed", "01-01": "waiting", "01-03": "waiting"}
    assert "main is 1 commit behind origin/main: `git gsd sync`" in wave.err
    auto = project.gsd("auto", *project.agent(), code=1)
    assert "behind origin/main" in auto.err and "Next: git gsd sync origin/main" in auto.out
    assert project.gsd("notifications").out.count("origin/main has finished 01-01") == 1
    assert project.ran == ["01-02"]

    project.gsd("dispatch", "01-01", *project.agent())
    assert project.ran == ["01-02", "01-01"]


def test_again_runs_it_and_being_behind_holds_nothing(project):
    project.plans("01-01")
    project.sh(TRACK)
    on(project, "main", FINISH)
    assert project.wave(None, "--again").outcomes == {"01-01": "landed"}


PLAN = f"{PHASE}/01-01-PLAN.md"
ARCHIVE = ".planning/milestones/v1.0-phases"


@pytest.mark.parametrize(
    ("script", "counts"),
    [
        (f"echo '# Done' >{PHASE}/01-01-login-SUMMARY.md", True),
        (f"echo 'One more step.' >>{PLAN}; {FINISH}", True),
        (f"{FINISH}; mkdir -p {ARCHIVE}; mv {PHASE} {ARCHIVE}", True),
        (f"printf -- '---\\nstatus: failed\\n---\\nNo.\\n' >{SUMMARY}", False),
        (f"echo '<objective>Something else</objective>' >{PLAN}; {FINISH}", False),
        (f"{FINISH}; {COMMIT}; git branch stale; rm {SUMMARY}", False),
    ],
    ids=["slug", "revised", "archived", "failed", "another plan", "undone"],
)
def test_what_counts_as_finished(project, script, counts):
    project.plans("01-01")
    on(project, "main", script)
    assert finished(project) == ["origin/main"] * counts


@pytest.mark.parametrize("how", ["merge --no-ff --no-commit", "merge --squash", "cherry-pick -n"])
def test_what_was_undone_here_is_not_finished_until_it_is_done_again(project, how):
    project.plans("01-01")
    on(project, "old", FINISH)
    assert finished(project) == ["origin/old"]
    project.sh(f"git {how} origin/old; touch ours; {COMMIT}; rm {SUMMARY}; {COMMIT}")
    on(project, "old", "touch later", start="origin/old")
    assert finished(project) == []
    on(project, "new", FINISH)
    assert finished(project) == ["origin/new"]


def test_odd_branches_and_clones_give_no_error_and_fetch_nothing(project):
    project.plans("01-01")
    on(project, "gsd-plan/01-01", FINISH)
    on(project, "unrelated", f"git checkout -q --orphan apart; {FINISH}")
    project.write(".git/refs/remotes/origin/junk", "junk\n")
    project.write(".git/refs/remotes/origin/gone", "1" * 40 + "\n")
    assert finished(project) == []

    project.sh(
        f"rm -r .git/refs/remotes; git switch -qc done; {FINISH}; {COMMIT}; git switch -q main"
    )
    assert finished(project) == ["done"]
    project.git("config", "uploadpack.allowFilter", "true")
    for name, options in {"a": "--depth=1 --no-single-branch", "b": "--filter=blob:none"}.items():
        project.sh(f"git clone -q {options} file://$PWD $SCRATCH/{name}")
        assert finished(project, project.scratch / name) == []


def test_status_says_how_far_behind_the_upstream_and_the_base_it_is(project):
    project.sh(f"{TRACK}; git branch topic; git push -qu origin topic")
    on(project, "main", "touch a")
    on(project, "topic", "touch b")
    project.git("switch", "-q", "topic")
    assert project.gsd("status", "--json").json["notes"] == [
        "topic is 1 commit behind origin/topic: `git gsd sync`",
        "topic is 1 commit behind origin/main: `git gsd sync origin/main`",
    ]


@pytest.mark.both_layouts
def test_a_phase_that_is_planned_elsewhere_is_not_planned_again(project):
    project.config(QUICK)
    project.commit()
    project.git("switch", "-qc", "theirs")
    project.plans("01-01")
    project.git("switch", "-q", "main")
    assert "is planned on theirs" in project.gsd("next", *AGENT, code=1).out
    project.sh(f"git merge --squash theirs; {COMMIT}; git revert --no-edit HEAD")
    assert next_unit(project)["rule"] == "plan"


@pytest.mark.both_layouts
def test_numbers_that_are_taken_elsewhere_are_skipped(project, layout):
    project.git("switch", "-qc", "theirs")
    project.gsd("phase", "add", "Search")
    second = ("queue", "add", "Later") if layout == "gsd" else ("phase", "insert", "1", "Fix")
    project.gsd(*second)
    project.git("switch", "-q", "main")

    added = project.gsd("phase", "add", "Export", "--json")
    assert added.json["id"] == "04" and "taken on theirs" in added.err
    expected = "M003 and not M002" if layout == "gsd" else "01.2 and not 01.1"
    again = project.gsd(*second)
    assert expected in again.out + again.err
