"""`git gsd check`."""


def results(result):
    return {gate["command"]: gate["result"] for gate in result.json["gates"]}


def test_it_runs_every_gate_on_the_files_as_they_are(project):
    project.check("ls draft.txt", lint_command="echo untidy; false")
    project.commit()
    project.write("draft.txt", "not committed")

    result = project.gsd("check", "--json", code=1, cwd=project.path / ".planning")

    assert results(result) == {"echo untidy; false": "failed", "ls draft.txt": "passed"}
    assert "  | untidy" in project.gsd("check", code=1).out
    assert project.dirt == "?? draft.txt"


def test_setup_runs_only_when_asked_for(project):
    project.check("./made.secret", setup_command="echo true >made.secret; chmod +x made.secret")
    project.commit()
    assert "git gsd check --setup" in project.gsd("check", code=1).err
    assert results(project.gsd("check", "--setup", "--json")) == {"./made.secret": "passed"}


def test_with_no_gates_it_says_that_nothing_was_checked(project):
    assert "Nothing was checked" in project.gsd("check").err


def test_an_agent_sees_its_proof_the_targets_gates_and_what_failed_before(project, quick_start):
    project.write("Makefile", "lint:\n\tfalse\ntest:\n\ttrue\n")
    project.plan("01-01", body="<verify><automated>test -f 01-01.txt</automated></verify>")
    project.commit()
    check = 'git gsd check >"$SCRATCH/{0}" || echo refused >>"$SCRATCH/{0}"; '
    without_gates = f"echo all: >Makefile; {check.format('removed')} git restore Makefile; "
    script = check.format("before") + "work; " + check.format("after") + without_gates + "finish"

    project.wave(script, "--jobs", "1")

    assert "git gsd check" in project.prompt("01-01")
    assert "verify failed" in project.noted("before") and "refused" in project.noted("before")
    after = project.noted("after")
    assert (
        "lint known" in after and "verify passed, failed before" in after and "refused" not in after
    )
    assert "test failed" in project.noted("removed")


def test_it_honours_a_waiver_that_is_not_committed_yet(project, quick_start):
    project.plan("01-01", body="<verify><automated>test -f never</automated></verify>")
    project.commit()
    waiver = "---\\nwaived:\\n  - command: test -f never\\n    reason: Wrong.\\n---"
    project.wave(f"work; summary '{waiver}'; git gsd check >\"$SCRATCH/said\"")
    assert "verify waived" in project.noted("said")
