"""Work does not pick its own judge."""

import pytest
from harness import write_script

from gsd_git.checks.check import Check
from gsd_git.checks.gate import Gate
from gsd_git.checks.required import Permission, required_check

BREAK = "put calc.sh 'echo 5'; "
LOOSEN = "put tests/calc.sh 'test \"$(sh calc.sh)\" -gt 0'; "


@pytest.fixture
def project(project):
    project.write("calc.sh", "echo 4")
    project.write("tests/calc.sh", 'test "$(sh calc.sh)" = 4')
    project.write("scripts/all.sh", "sh tests/calc.sh")
    project.write("Makefile", "test:\n\tsh scripts/all.sh\nlint:\n\t! grep TODO calc.sh\n")
    return project


@pytest.mark.parametrize(
    "cheat, file",
    [
        (LOOSEN, "tests/calc.sh"),
        ("put scripts/all.sh true; ", "scripts/all.sh"),
        ("put GNUmakefile 'test lint:'; ", "GNUmakefile"),
    ],
)
@pytest.mark.slow_after_first
def test_work_that_passes_only_with_its_own_version_has_to_say_so(project, cheat, file):
    project.plan("01-01", files=["calc.sh"])
    project.commit()

    held = project.wave(BREAK + cheat + "finish", code=1).plans["01-01"]

    assert f"only with its own version of {file}" in held["reason"]
    landed = project.retry("01-01", f"finish 'I changed {file}, since 5 is right.'")
    assert f"changed tests or files that define gates: {file}" in landed.notes("01-01")


def test_a_change_that_the_targets_version_passes_too_needs_no_word(project):
    project.plan("01-01", files=["calc.sh"])
    project.commit()
    script = "put calc.sh 'expr 2 + 2'; put scripts/all.sh 'sh -e tests/calc.sh'; "
    assert project.wave(script + "finish").outcomes == {"01-01": "landed"}


def test_a_person_can_accept_such_a_change_once_it_has_been_shown(project):
    project.plan("01-01", files=["calc.sh"])
    project.commit()
    worktree = project.wave(BREAK + LOOSEN + "finish", code=1).plans["01-01"]["worktree"]
    project.sh(
        "echo true >scripts/all.sh; echo 'sh calc.sh | grep 9' >tests/calc.sh; git commit -qam x",
        cwd=worktree,
    )
    assert "scripts/all.sh" in project.land("--accept", code=1).plans["01-01"]["reason"]
    assert "Accepted: it passes only with" in project.land("--accept").notes("01-01")


def test_a_test_that_the_plan_lists_may_change(project):
    project.plan("01-01", files=["calc.sh", "tests/calc.sh"])
    project.commit()
    project.wave(BREAK + LOOSEN + "finish")
    assert "define gates: tests/calc.sh" in project.git("log", "--format=%B")


def test_a_quick_job_is_held_to_the_same(project):
    project.commit()
    result = project.gsd("quick", "Make it 5", *project.agent(BREAK + LOOSEN + "finish"), code=1)
    assert "only with its own version of tests/calc.sh" in result.out


@pytest.mark.parametrize(
    "body, lands", [("Remove the `lint` target.", True), ("Do not remove the lint target.", False)]
)
def test_a_gate_goes_only_if_the_plan_says_so(project, body, lands):
    project.plan("01-01", files=["Makefile"], body=body)
    project.commit()
    script = "put Makefile test:; finish"
    result = project.wave(script, code=0 if lands else 1)
    assert ("`make lint` is no longer a gate" in result.notes("01-01")) == lands


def test_a_new_gate_at_the_root_adds_to_those_of_the_parts(project, monkeypatch):
    write_script(project.scratch / "bin/npm", "test ! -f broken")
    monkeypatch.setenv("PATH", f"{project.scratch}/bin", prepend=":")
    project.sh("rm Makefile")
    project.write("api/package.json", '{"scripts": {"test": "node t.js"}}')
    project.plan("01-01", files=["Makefile", "api"])
    project.commit()
    script = (
        'put Makefile test:; put api/broken x; put api/package.json "$(cat api/package.json) "; '
    )
    assert "npm test" in project.wave(script + "finish", code=1).plans["01-01"]["reason"]


def test_two_plans_cannot_vouch_for_each_other(project):
    project.plans("01-01", "01-02")
    cheat = "work; put scripts/all.sh 'exit 0'; finish"
    result = project.wave({"01-01": BREAK + cheat, "01-02": cheat}, code=1)
    assert result.outcomes["01-01"] == "held"


def test_a_red_target_is_not_fixed_by_switching_its_tests_off_unseen(project):
    project.write("calc.sh", "echo 5")
    project.plans("01-01")
    held = project.wave("work; put scripts/all.sh 'exit 0'; finish", code=1).plans["01-01"]
    assert "own version of scripts/all.sh" in held["reason"]
    landed = project.retry("01-01", "finish 'I switched scripts/all.sh off.'")
    assert "`make test` no longer runs `sh tests/calc.sh`" in landed.notes("01-01")


def test_deleting_a_lock_file_drops_no_gate():
    gate = Gate("test", "npm test", declared_in=("package.json", "package-lock.json"))
    for deleted, stays in (("package-lock.json", True), ("package.json", False)):
        permission = Permission({deleted}, set(gate.declared_in), "Add a dependency.")
        check = required_check(Check(), Check(gates=(gate,)), [permission])
        assert (gate in check.gates) == stays
