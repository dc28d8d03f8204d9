"""The manual's jobs, in clones that are made as the services make them."""

import re
from pathlib import Path

import pytest
import yaml
from harness import Project

from gsd_git.ci.commit_range import read_range
from gsd_git.errors import InputError
from gsd_git.git.repo import Repo

ROOT = Path(__file__).parents[2]
GITHUB, GITLAB = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)
ZEROS = "0" * 40


@pytest.fixture
def clone(project):
    """Of a repository whose pull request has two commits and a fault, while main has moved on."""
    project.sh(
        """
        git commit -q --allow-empty -m fork; git checkout -qb topic
        echo '<<<<<<< ours' >marked; git add .; git commit -qm mark
        git commit -q --allow-empty -m more
        git checkout -q main; git commit -q --allow-empty -m later
        git checkout -q --detach; git merge -q --no-edit topic
        git update-ref refs/pull/1/merge HEAD
        git init -q "$SCRATCH/clone"; git -C "$SCRATCH/clone" remote add origin "file://$PWD"
        rm ~/.gitconfig
        """
    )
    return Project(project.scratch / "clone", project.scratch)


def fetch(clone, *options):
    refs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/pull/1/merge:refs/remotes/pull/1/merge")
    clone.git("fetch", "-q", *options, "origin", *refs)
    clone.git("checkout", "-q", "--detach", "refs/remotes/pull/1/merge")


def test_the_jobs_find_a_fault_in_a_pull_request_and_in_a_push(clone, quick_start):
    steps = yaml.safe_load(GITHUB)["jobs"]["gsd"]["steps"]
    on_pull_request, on_push = (step["run"] for step in steps if "if" in step)
    on_gitlab = yaml.safe_load(GITLAB)["gsd"]["script"][-1]
    fetch(clone)
    fork = clone.git("rev-parse", "origin/main^")

    def said(line, **env):
        return clone.sh(line, env=env, code=1).out

    assert "::error file=marked,line=1" in said(
        on_pull_request, GITHUB_ACTIONS="true", GITHUB_BASE_REF="main"
    )
    clone.git("checkout", "-qB", "topic", "origin/topic")
    assert "2 commits since" in said(on_push, BEFORE=ZEROS, GITHUB_REF_NAME="topic")
    clone.git("checkout", "-q", "--detach")
    assert "2 commits since" in said(on_gitlab, CI_MERGE_REQUEST_DIFF_BASE_SHA=fork)
    clone.sh("git branch -qD topic; git branch -qrD origin/main origin/topic")
    assert "4 commits in the whole history" in said(on_gitlab, CI_COMMIT_BEFORE_SHA=ZEROS)


def test_a_shallow_clone_works_once_it_is_deep_enough(clone):
    fetch(clone, "--depth=1")
    for base in ("origin/main", "HEAD~3", ZEROS):
        with pytest.raises(InputError, match="too shallow") as raised:
            read_range(Repo.open(clone.path), f"{base}..origin/topic")
        assert "fetch-depth: 0" in raised.value.hint
    fetch(clone, "--depth=3")
    assert clone.git("rev-parse", "--is-shallow-repository") == "true"
    assert clone.gsd("ci", "origin/main..", "--json", code=1).json["commits"] == 3


@pytest.mark.parametrize("commits", ["main", "..HEAD", "a..b..c", "nowhere..", "--all..HEAD"])
def test_a_range_that_is_wrong_is_bad_input(project, commits):
    with pytest.raises(InputError):
        read_range(Repo.open(project.path), commits)


@pytest.mark.actionlint
def test_actionlint_passes_the_job_for_github(project):
    project.write(".github/workflows/gsd.yml", GITHUB)
    assert project.run(ROOT / ".tools/actionlint/bin/actionlint").out == ""
