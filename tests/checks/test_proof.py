"""A plan's own verify commands: run before and after the work, and held to."""

import pytest
from harness import PHASE

COUNTED = 'echo run >>"$SCRATCH/checks"'


def verifying(*commands):
    return "".join(f"<verify><automated>{command}</automated></verify>\n" for command in commands)


def results(plan):
    return [(gate["command"], gate["before"], gate["result"]) for gate in plan["gates"]]


def waiving(command, reason="It is wrong."):
    return (
        f"work; finish '---\\nwaived:\\n  - command: {command}\\n    reason: {reason}\\n---\\nDone'"
    )


def test_a_failing_proof_holds_its_plan_and_no_other(project):
    project.check("true")
    project.plan("01-01", body=verifying("test -f 01-01.txt", "test -f shared.txt"))
    project.plan("01-02", body=verifying("grep wanted 01-02.txt | tail -1"))
    project.plan("01-03", body="<verify>Drag three images into the dropzone</verify>")
    project.commit()
    preview = project.gsd("wave", "--dry-run", *project.agent()).out
    assert "Proof of 01-01: test -f shared.txt" in preview and "Drag" not in preview

    result = project.wave(code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "held", "01-03": "landed"}
    assert results(result.plans["01-01"]) == [
        ("true", "passed", "passed"),
        ("test -f 01-01.txt", "failed", "passed"),
        ("test -f shared.txt", "passed", "passed"),
    ]
    held = result.plans["01-02"]
    assert held["reason"] == "its verify command `grep wanted 01-02.txt | tail -1` exited with 1"
    assert results(held)[-1] == ("grep wanted 01-02.txt | tail -1", "failed", "failed")
    assert project.retry("01-02", "put 01-02.txt wanted").outcomes == {"01-02": "landed"}


def test_a_waiver_needs_a_reason_and_covers_one_command_of_one_plan(project):
    project.plan("01-01", body=verifying("test -f never"))
    project.plan("01-02", body=verifying("test -f never"))
    project.plan("01-03", body=verifying("test -f never", "test -f nor"))
    project.plan("01-04", body=verifying("test -f never"))
    project.commit()
    scripts = dict.fromkeys(("01-01", "01-03"), waiving("test -f never"))

    result = project.wave({**scripts, "01-04": waiving("test -f never", "")}, code=1)

    assert [id for id, outcome in result.outcomes.items() if outcome == "landed"] == ["01-01"]
    assert results(result.plans["01-01"]) == [("test -f never", "failed", "waived")]
    assert "and is waived: It is wrong." in project.gsd("trace", "01-01").out


def test_a_proof_that_only_a_failing_plan_broke_holds_nothing(project):
    project.plan("01-01", body=verifying("test ! -f 01-02.txt"))
    project.plan("01-02", body=verifying("false"))
    project.commit()
    assert project.wave(code=1).outcomes == {"01-01": "landed", "01-02": "held"}


def test_one_proof_cannot_repair_the_tree_for_another(project):
    project.plan("01-01", body=verifying("echo fixed >shared.txt"))
    project.plan("01-02", body=verifying("grep -q fixed shared.txt"))
    project.commit()
    assert project.wave(code=1).outcomes == {"01-01": "landed", "01-02": "held"}


def test_a_proof_runs_on_the_merged_tree_and_never_in_the_checkout(project):
    project.plan(
        "01-01", body=verifying(f"cd {project.path} &amp;&amp; touch ran &amp;&amp; ls 01-01.txt")
    )
    project.commit()
    assert project.wave().outcomes == {"01-01": "landed"}
    assert not project.has("ran")


def test_a_proof_that_is_also_a_gate_runs_once_on_each_tree(project):
    project.write("check.sh", COUNTED)
    project.check("sh check.sh")
    for id in ("01-01", "01-02"):
        project.plan(id, body=verifying("sh check.sh"))
    project.commit()
    assert [gate["name"] for gate in project.wave().plans["01-02"]["gates"]] == ["test", "verify"]
    assert len(project.noted("checks").split()) == 2


def test_work_done_by_hand_gets_its_result_on_the_target_too(project):
    project.plan("01-03", body=verifying("test -f 01-03.txt"))
    project.commit()
    worktree = project.gsd("wave", "--manual", "--json").plans["01-03"]["worktree"]
    project.sh(f"touch 01-03.txt; echo Done >{PHASE}/01-03-SUMMARY.md", cwd=worktree)
    assert results(project.land().plans["01-03"]) == [("test -f 01-03.txt", "failed", "passed")]


@pytest.mark.parametrize("workflow, options", [({"plan_verify": False}, []), ({}, ["--no-check"])])
def test_proof_can_be_switched_off(project, workflow, options):
    project.config(workflow)
    project.plan("01-01", body=verifying(f"{COUNTED}; false"))
    project.commit()
    assert project.wave(None, *options).plans["01-01"]["gates"] == []
    assert not (project.scratch / "checks").exists()


def test_the_agent_and_its_proof_find_what_setup_installed(project):
    setup = "mkdir -p .venv/bin; echo 'ls 01-01.txt' >.venv/bin/probe; chmod +x .venv/bin/probe"
    project.config({"setup_command": setup})
    project.write(".gitignore", ".venv/\n")
    project.plan("01-01", body=verifying("probe --all"))
    project.commit()
    script = 'work; probe; test "$VIRTUAL_ENV" = "$PWD/.venv"; finish'
    assert project.wave(script).outcomes == {"01-01": "landed"}


def test_a_plans_commands_build_on_one_another_in_every_try(project):
    project.plan("01-01", body=verifying("cat 01-01.txt >out.log", "! grep -q made out.log"))
    project.plan("01-02", body=verifying("echo new >shared.txt", "git diff --exit-code"))
    project.plan("01-03", body=verifying("git diff --exit-code", "git log -1 | grep feat"))
    project.commit()
    assert project.wave(code=1).outcomes == {"01-01": "held", "01-02": "held", "01-03": "landed"}


def test_a_plan_is_told_which_other_one_breaks_its_proof(project):
    project.plan("01-01", body=verifying("test ! -f 01-02.txt"))
    project.plans("01-02")
    assert "passes alone, but not with 01-02" in project.wave(code=1).notes("01-01")


def test_a_setup_that_only_a_proof_needs_has_to_work(project):
    project.config({"setup_command": "test ! -f 01-01.txt"})
    project.plan("01-02", body=verifying("test -f 01-02.txt"))
    project.plans("01-01")
    assert project.wave(code=1).outcomes == {"01-01": "held", "01-02": "landed"}


@pytest.mark.parametrize("build, lands", [("test ! -f N*d", False), ("false", True)])
def test_documents_are_held_by_a_build_for_their_proof_only_if_they_break_it(project, build, lands):
    project.write("build", build)
    project.check("true", build_command="cat build | sh")
    project.plan("01-01", files=["NEWS.md"], body=verifying("test -f NEWS.md"))
    project.commit()
    project.wave("put NEWS.md text; finish", code=0 if lands else 1)
    assert project.has("NEWS.md") == lands


def test_a_proof_sees_planning_files_outside_git_and_leaves_the_hooks_alone(project):
    project.sh("git rm -rq --cached .planning; echo .planning/ >>.gitignore")
    project.config(commit_docs=False)
    install = 'echo false >"$(git rev-parse --git-common-dir)/hooks/post-commit"'
    reading = f"grep -q Done {PHASE}/01-01-SUMMARY.md && test -f .planning/STATE.md"
    project.plan("01-01", body=verifying(install, reading))
    project.commit()
    assert results(project.wave().plans["01-01"])[-1] == (reading, "failed", "passed")
    assert not project.has(".git/hooks/post-commit")
