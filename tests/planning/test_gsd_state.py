"""The STATE.md that `init --layout gsd` writes, and that it stays true."""

import pytest
from harness import Project

STATE = ".gsd/STATE.md"


@pytest.fixture
def layout():
    return "gsd"


def position(project):
    lines = project.read(STATE).splitlines()[2:]
    return [line.partition(":** ")[2] for line in lines]


def state_problems(project):
    problems = Project.gsd(project, "doctor", "--json", code=None).json["problems"]
    return [each["problem"] for each in problems if each["area"] == "state"]


def test_a_new_project_has_one(project):
    project.sh("git rm -rq .gsd; git commit -qm empty")

    Project.gsd(project, "init", "--layout", "gsd")

    assert project.show("main", STATE) == (
        "# GSD State\n\n**Active Milestone:** None\n**Active Slice:** None\n"
        "**Active Task:** None\n**Phase:** pre-planning"
    )
    assert (project.dirt, state_problems(project)) == ("", [])


@pytest.mark.slow
def test_it_follows_the_queue(project):
    project.sh("git rm -rq .gsd; git commit -qm empty")
    Project.gsd(project, "init", "--layout", "gsd")
    for words, milestone in (
        ("queue add Shop", "M001: Shop"),
        ("queue add Blog", "M001: Shop"),
        ("queue reorder M002", "M002: Blog"),
        ("park M002", "M001: Shop"),
        ("queue discard M001 --yes", "None"),
        ("unpark", "M002: Blog"),
    ):
        project.gsd(*words.split())
        assert position(project) == [milestone, "None", "None", "pre-planning"], words
    assert (project.dirt, state_problems(project)) == ("", [])


@pytest.mark.parametrize("is_ignored", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_project_that_lacks_one_gets_a_true_one_which_landing_keeps_true(project, is_ignored):
    project.sh(f"git rm -q {STATE}" + f"; echo {STATE} >>.gitignore" * is_ignored)
    project.plans("01-01")

    project.gsd("init")
    assert position(project) == ["M001: Shop", "S01: Core", "T01: Plan 01-01", "executing"]
    assert state_problems(project) == []

    project.gsd("phase", "edit", "S01", "--name", "Heart")
    assert position(project)[1] == "S01: Heart"
    project.wave()
    assert position(project) == ["M001: Shop", "S01: Heart", "None", "summarizing"]
    assert (project.dirt, state_problems(project)) == ("", [])
    assert bool(project.git("ls-files", STATE)) != is_ignored


def test_doctor_sees_one_that_work_by_hand_has_left_behind_and_init_changes_none(project):
    empty = "# GSD State\n\n**Active Milestone:** None\n**Active Slice:** None\n**Phase:** Mine\n"
    project.write(STATE, empty)
    project.commit()
    project.gsd("init")
    assert project.read(STATE) == empty

    assert state_problems(project) == [
        f"{STATE}: it has no active slice, but the work is at S01: Core"
    ]
    project.gsd("doctor", "--fix", code=None)
    assert position(project) == ["M001: Shop", "S01: Core", "Mine"]
    assert state_problems(project) == []
