"""Work that must not reach the target, even with `--accept`."""

import pytest
from harness import PHASE

SUMMARY = f"{PHASE}/01-01-SUMMARY.md"


def test_accept_lands_a_deletion_but_no_private_file_and_no_link_out_of_the_tree(project):
    project.write(".worktreeinclude", "env.secret\n")
    project.plans("01-01", "01-02", "01-03", "01-04")
    project.write("env.secret", "token\n")
    leak = "git add -f env.secret; unhooked commit -qm add; git rm -q env.secret"
    scripts = {
        "01-01": "git rm -q shared.txt; work; finish",
        "01-02": f"{leak}; work; finish",
        "01-03": "ln -s ../elsewhere out; commit out; work; finish",
        "01-04": "ln -s .git/config settings; commit settings; work; finish",
    }
    assert set(project.wave(scripts, code=1).outcomes.values()) == {"held"}

    outcomes = project.land("--accept", code=1).outcomes

    assert outcomes == {"01-01": "landed", "01-02": "held", "01-03": "held", "01-04": "held"}


@pytest.fixture
def rival_summary(project):
    """01-01 waits to land, and the target has gained another summary for it."""
    project.plans("01-01")
    project.wave("work; finish 'By the agent'; exit 1", code=1)
    project.write(SUMMARY, "---\nstatus: halted\n---\n")
    project.commit()


def test_a_conflict_in_the_summary_is_settled_by_taking_the_agents(project, rival_summary):
    project.land()
    assert project.read(SUMMARY) == "By the agent\n"


def test_a_conflict_in_the_summary_excuses_no_other(project, rival_summary):
    project.write("01-01.txt", "mine\n")
    project.commit()
    assert project.land(code=1).outcomes == {"01-01": "held"}
    assert project.read("01-01.txt") == "mine\n"


def test_a_commit_that_the_agent_merged_and_the_user_then_dropped_does_not_come_back(project):
    project.plans("01-01")
    mistake = 'unhooked -C "$CHECKOUT" commit -q --allow-empty -m mistake'
    project.wave(f"{mistake}; git merge -q main; work; finish; exit 1", code=1)
    project.git("reset", "-q", "--hard", "HEAD~")

    assert project.land().outcomes == {"01-01": "landed"}
    assert "mistake" not in project.subjects()


def test_stop_lands_no_part_of_a_wave(project):
    project.plans("01-01", "01-02")
    before = project.tip
    script = "test -e 01-02.txt || { work; signal started; await never; }; finish"
    wave = project.start_wave({"01-02": script}, "--jobs", "1")

    project.gsd("stop")

    wave.result(130)
    assert project.tip == before
    assert project.gsd("resume", "--json").outcomes == {"01-01": "landed", "01-02": "landed"}
