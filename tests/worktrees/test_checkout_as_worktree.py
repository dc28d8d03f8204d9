"""With `use_worktrees: false`, plans run among the user's own files."""

import pytest


@pytest.fixture
def project(project):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    return project


def test_a_plan_does_not_start_on_an_edit_made_after_the_run_began(project):
    # The target is checked just before the first plan starts.
    edit = 'test -e 01-01.txt || echo mine >"$CHECKOUT/shared.txt"'
    project.check(edit, use_worktrees=False)
    project.commit()

    assert project.wave(code=1).outcomes == {"01-01": "held"}
    assert (project.read("shared.txt"), project.ran) == ("mine\n", [])


def test_a_retry_does_not_overwrite_an_ignored_file_that_its_branch_has_too(project):
    project.plan("01-01", files=["01-01.txt", "key.secret"])
    project.commit()
    project.wave("echo theirs >key.secret; git add -f key.secret; work; exit 1", code=1)
    project.write("key.secret", "mine\n")

    project.retry("01-01", "finish", code=1)

    assert project.read("key.secret") == "mine\n"
    project.sh("rm key.secret")
    assert project.retry("01-01", "finish").outcomes == {"01-01": "landed"}


def test_a_retry_keeps_the_users_edit_to_a_file_that_the_agent_left(project):
    project.wave("echo half >01-01.txt; exit 1", code=1)
    project.write("01-01.txt", "whole\n")
    project.retry("01-01", "commit 01-01.txt; finish")
    assert project.show("main", "01-01.txt") == "whole"


def test_giving_up_leaves_a_branch_that_the_user_has_checked_out_elsewhere(project):
    branch = project.wave("work; exit 1", code=1).plans["01-01"]["branch"]
    project.git("worktree", "add", "-q", project.scratch / "mine", branch)
    assert (
        project.gsd("cleanup", "--abandon", "01-01", "--yes", "--json").json["abandoned"] == "01-01"
    )
    assert project.git("show", "HEAD:01-01.txt", cwd=project.scratch / "mine") == "made by 01-01"


def test_the_users_edit_to_a_tracked_planning_file_stays_when_docs_are_not_committed(project):
    project.config({"use_worktrees": False}, commit_docs=False)
    project.write(".planning/PROJECT.md", "old\n")
    project.commit()
    project.write(".planning/PROJECT.md", "mine\n")
    project.wave("work; summary")
    assert project.read(".planning/PROJECT.md") == "mine\n"
