"""A pass does not outlast a change to what the gate has read."""

import sys

import pytest
from members import three_members

from gsd_git.run import early_check

pytestmark = pytest.mark.repositories
COUNT = 'echo run >>"$SCRATCH/checks"'


def passed_and_waits(project):
    assert project.wave(None, "--review", code=1).outcomes == {"01-01": "waiting"}


def test_a_file_at_the_workspaces_root_counts(tmp_path):
    members = three_members(tmp_path)
    api = members["api"]
    members.write("check.sh", COUNT)
    api.check("sh ../check.sh")
    api.commit()
    passed_and_waits(api)
    checks = api.noted("checks")
    api.write("01-01.txt", "in the way")
    api.land(code=1)
    assert api.noted("checks") == checks
    api.sh("rm 01-01.txt")
    members.write("check.sh", "test ! -e 01-01.txt")
    assert api.land(code=1).outcomes == {"01-01": "held"}


def impatient():
    early_check._PATIENCE = 0


def test_an_early_pass_does_not_outlast_an_included_file(project):
    project.write(".worktreeinclude", "local.conf\n")
    project.write(".gitignore", "local.conf\n")
    project.write("local.conf", "good")
    project.check('test ! -e 01-01.txt || { grep good local.conf && touch "$SCRATCH/early"; }')
    project.plans("01-01", "01-02")
    slow = f"await early; echo bad >{project.path}/local.conf; exit 1"
    result = project.wave({"01-02": slow}, code=1, before=impatient)
    assert result.outcomes == {"01-01": "held", "01-02": "held"}


def test_tests_that_passed_without_their_build_run_again_with_it(project):
    build = 'test ! -e 01-01.txt || { test -e "$SCRATCH/online" && echo false >built.sh; }'
    project.check("test ! -e built.sh || sh built.sh", build_command=build)
    project.plans("01-01")
    project.wave(code=1)
    project.signal("online")
    gates = project.land(code=1).plans["01-01"]["gates"]
    assert [gate["result"] for gate in gates] == ["passed", "failed"]


def break_the_notes(project):
    project.write(".planning/NOTES.md", "bad")
    project.commit()


@pytest.mark.parametrize(
    ("script", "notes"), [(".github/check.py", ".planning/NOTES.md"), ("check.py", "link")]
)
def test_plans_count_if_read_from_a_hidden_folder_or_through_a_link(project, script, notes):
    project.write(".planning/NOTES.md", "good")
    project.write(script, f"assert open({notes!r}).read() == 'good'")
    if notes == "link":
        project.sh("ln -s .planning/NOTES.md link")
    project.check(f"test ! -e 01-01.txt || {sys.executable} {script}")
    project.plans("01-01")
    passed_and_waits(project)
    break_the_notes(project)
    assert project.land(code=1).outcomes == {"01-01": "held"}


def test_an_agents_settings_and_other_links_do_not_make_plans_count(project):
    project.write(".claude/hook.js", "read('.planning/STATE.md')")
    project.sh("ln -s shared.txt link")
    project.check(COUNT)
    project.plans("01-01")
    passed_and_waits(project)
    checks = project.noted("checks")
    break_the_notes(project)
    assert project.land().outcomes == {"01-01": "landed"}
    assert project.noted("checks") == checks


@pytest.mark.parametrize("change", ["plans", "command"])
def test_what_goes_into_another_members_build_counts(tmp_path, change):
    members = three_members(tmp_path)
    api, lib = members["api"], members["lib"]
    lib.write(".planning/NOTES.md", "good")
    lib.config({"build_command": "cp .planning/NOTES.md built"})
    lib.commit()
    if change == "command":
        lib.git("config", "gsd.build-command", "echo good >built")
    api.check("test ! -e 01-01.txt || test $(cat ../lib/built) = good")
    api.commit()
    passed_and_waits(api)
    if change == "command":
        lib.git("config", "gsd.build-command", "echo bad >built")
    else:
        break_the_notes(lib)
    assert api.land(code=1).outcomes == {"01-01": "held"}


@pytest.mark.parametrize(("built", "outcome"), [("false", "held"), ("true", "landed")])
def test_tests_run_again_after_a_flaky_build(project, built, outcome):
    build = f'test ! -e 01-01.txt || {{ ! mkdir "$SCRATCH/tried" && echo {built} >built.sh; }}'
    project.check("test ! -e built.sh || sh built.sh", build_command=build)
    project.plans("01-01")
    assert project.wave(code=int(outcome == "held")).outcomes == {"01-01": outcome}
