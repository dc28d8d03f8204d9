"""`start` runs a workflow, one step after another, through the one pipeline."""

import os
import signal

import pytest
from harness import Preloaded, wait_until

TWO_STEPS = """\
description: Draft it, then build it
steps:
  - name: draft
    prompt: "Sketch this: {{request}}"
    output: DRAFT.md
  - name: build
    prompt: Build it.
    writes: [src]
"""
RED_THEN_GREEN = """\
steps:
  - name: red
    prompt: Write a failing test.
    writes: ["tests/**"]
    check: test -f tests/test_total.sh
  - name: green
    prompt: Fix it.
    writes: ["src/**"]
"""
RUN_TESTS = "for test in tests/test_*.sh; do sh $test || exit 1; done"
ADD_TEST = "put tests/test_total.sh 'grep -q right src/total'"
FIX = "put src/total right"


def agent(project, **scripts):
    """A script for each step. It then writes its output, and a retry does nothing more."""
    cases = "".join(f"{name}) {script};;\n" for name, script in scripts.items())
    return project.agent(
        'cp "$SCRATCH/prompt-$GSD_PLAN_ID" "$SCRATCH/prompt-$GSD_ROLE"\n'
        f'echo $GSD_ROLE >>"$SCRATCH/steps"\n[ ! -e "$GSD_OUTPUT" ] || exit 0\n'
        f"case $GSD_ROLE in\n{cases}esac\n"
        '[ -e "$GSD_OUTPUT" ] || summary "Did $GSD_ROLE."'
    )


def define(project, text, name="own"):
    project.write(f".planning/workflows/{name}.yaml", text)
    project.commit()


def start(project, name="own", *args, code=0, text="the total", **scripts):
    return project.gsd("start", name, text, "--json", *args, *agent(project, **scripts), code=code)


def steps_run(project):
    return project.noted("steps").split() if (project.scratch / "steps").exists() else []


def outputs(project):
    return sorted(path.name for path in project.path.glob(".*/jobs/*/*"))


def last(result):
    return result.json["plans"][-1]


@pytest.fixture
def shop(project):
    project.write("src/total", "wrong\n")
    project.write("tests/test_start.sh", "test -f src/total\n")
    project.check(RUN_TESTS)
    project.commit()
    return project


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_steps_land_in_turn_and_each_writes_only_what_it_may(project):
    define(project, TWO_STEPS)
    request = "a $(touch x) {{output}} café"
    result = start(
        project, text=request, draft="echo x >scratch.txt", build="put src/a a; echo x >other.txt"
    )
    assert [each["outcome"] for each in result.json["plans"]] == ["landed", "landed"]
    assert outputs(project) == ["BUILD.md", "DRAFT.md", "JOB.md"]
    assert project.has("src/a") and not project.has("scratch.txt") and not project.has("other.txt")
    assert f"Sketch this: {request}" in project.prompt("draft")
    assert request in project.prompt("build") and "/DRAFT.md" in project.prompt("build")
    assert not project.dirt and not project.worktrees
    assert last(result)["id"] in project.gsd("trace", "src/a").out
    project.gsd("resume", code=None)
    assert steps_run(project) == ["draft", "build"]


def test_with_planning_files_outside_git_only_the_code_is_committed(project):
    project.sh("git rm -rq --cached .planning; echo .planning >>.gitignore")
    define(project, TWO_STEPS)
    start(project, build="put src/a a")
    assert outputs(project) == ["BUILD.md", "DRAFT.md", "JOB.md"]
    assert project.git("ls-files", ".planning", "src") == "src/a"


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["jobs/", "DRAFT.md"])
def test_an_output_that_git_ignores_reaches_the_checkout(project, rule):
    project.sh(f"echo {rule} >>.gitignore")
    define(project, TWO_STEPS)
    start(project, build="put src/a a")
    assert outputs(project) == ["BUILD.md", "DRAFT.md", "JOB.md"] and not project.dirt
    assert "DRAFT.md" not in project.git("ls-files") and "/DRAFT.md" in project.prompt("build")


def test_a_bad_file_is_refused_before_any_agent_runs_even_if_a_built_in_has_its_name(project):
    define(project, TWO_STEPS + "    aprove: true\n", "bugfix")
    assert "workflows/bugfix.yaml:9: `" in start(project, "bugfix", code=2).err
    assert not steps_run(project)
    assert "bugfix.yaml:9" in project.gsd("templates").err


def test_templates_lists_the_projects_own_first_and_prints_one(project):
    define(project, TWO_STEPS, "Spike")
    listed = project.gsd("templates", "--json").json["workflows"]
    assert [(each["name"], each["source"], each["error"]) for each in listed] == [
        ("spike", "project", None),
        *((name, "built-in", None) for name in ("bugfix", "refactor", "upgrade")),
    ]
    assert project.gsd("templates", "spike").out == TWO_STEPS
    assert "spike, bugfix" in start(project, "nope", code=2).err


def test_an_approved_step_lands_and_resume_goes_on_with_the_same_agent(project):
    define(project, TWO_STEPS.replace("DRAFT.md", "DRAFT.md\n    approve: true"))
    tip = project.tip
    waiting = last(start(project, code=1, build="put src/a a"))
    assert (waiting["outcome"], project.tip, steps_run(project)) == ("waiting", tip, ["draft"])
    assert f"git gsd diff {waiting['id']}" in project.gsd("resume", code=1).err
    assert project.tip == tip
    assert "`git gsd resume` goes on" in project.gsd("land", waiting["id"]).err
    assert "git gsd resume" in project.gsd("status").out
    project.gsd("resume")
    assert steps_run(project) == ["draft", "build"] and project.has("src/a")


def test_a_waiting_step_is_what_status_advises_and_is_retried_by_the_jobs_agent(project):
    project.sh("git rm -q .planning/ROADMAP.md")
    project.config({"agent_command": "exit 1"})
    define(project, TWO_STEPS.replace("DRAFT.md", "DRAFT.md\n    approve: true"))
    id = last(start(project, code=1))["id"]
    assert project.gsd("status", "--json").json["next"] == f"git gsd diff {id}"
    project.gsd("retry", id, "-m", "Shorter", code=1)
    assert steps_run(project) == ["draft", "draft"]


@pytest.mark.slow
def test_saying_yes_to_a_roadmap_does_not_approve_a_step(project):
    project.sh("git rm -q .planning/ROADMAP.md")
    define(project, TWO_STEPS.replace("DRAFT.md", "DRAFT.md\n    approve: true"))
    start(project, code=1)
    project.gsd("auto", "--yes", *agent(project), code=1)
    assert not outputs(project)


@pytest.mark.slow
def test_a_job_whose_workflow_is_deleted_says_how_to_give_it_up(project):
    define(project, TWO_STEPS.replace("DRAFT.md", "DRAFT.md\n    approve: true"))
    step = last(start(project, code=1))["id"]
    project.gsd("land", step)
    project.sh("git rm -q .planning/workflows/own.yaml; git commit -qm gone")
    job = step.removeprefix("draft-")
    assert f"git gsd cleanup --abandon {job}" in project.gsd("resume", code=2).err
    project.gsd("cleanup", "--abandon", job, "--yes")
    project.gsd("resume")


@pytest.mark.parametrize("name", ["build", pytest.param("bâtir-" * 6, marks=pytest.mark.slow)])
def test_trace_takes_a_steps_id_before_and_after_it_lands(project, name):
    define(project, f"steps: [{{name: {name}, prompt: Go., writes: src, approve: true}}]")
    work = {name: "put src/$(ls src | wc -l) a"}

    def traced(id):
        return {each["id"] for each in project.gsd("trace", id, "--json").json["commits"]}

    first = last(start(project, code=1, **work))["id"]
    waiting = traced(first)
    project.land(first)
    second = last(start(project, code=1, **work))["id"]
    project.land(second)
    assert waiting and waiting < traced(first) and traced(first).isdisjoint(traced(second))


def test_a_held_step_stops_the_job_and_abandon_ends_it(project):
    define(project, TWO_STEPS)
    blocked = r"summary '---\nstatus: blocked\nreason: Which total?\n---'"
    held = last(start(project, code=1, draft=blocked))
    assert "Which total?" in held["reason"] and "build" not in steps_run(project)
    said = project.gsd("cleanup", "--abandon", held["id"], "--yes").out
    assert "`git gsd start own 'the total'`" in said
    assert "resume" not in project.gsd("status").out
    start(project)
    assert outputs(project) == ["BUILD.md", "DRAFT.md", "JOB.md"]


@pytest.mark.parametrize(
    "stop", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)]
)
def test_resume_finishes_a_job_that_was_stopped_in_its_first_step(project, stop):
    define(project, TWO_STEPS)
    scripts = {"draft": "signal started; await go", "build": "put src/a a"}
    running = Preloaded(project, ["start", "own", "x", *agent(project, **scripts)])
    wait_until((project.scratch / "started").exists)
    os.kill(running.process.pid, stop)
    running.result()
    project.signal("go")
    project.gsd("resume")
    assert outputs(project) == ["BUILD.md", "DRAFT.md", "JOB.md"] and project.has("src/a")


def test_undo_takes_a_step_back_and_the_same_words_do_only_that_step_again(project):
    define(project, TWO_STEPS)
    start(project, build="put src/a a")
    project.gsd("undo", "--yes")
    assert outputs(project) == ["DRAFT.md", "JOB.md"] and not project.has("src/a")
    assert "resume" not in project.gsd("status").out
    start(project, build="put src/b b")
    assert steps_run(project) == ["draft", "build", "build"]


@pytest.mark.slow
def test_undo_knows_a_step_from_its_commits_alone(shop):
    text = "split the total into several smaller parts"
    step = last(start(shop, "refactor", text=text, restructure="put src/parts x"))["id"]
    shop.sh("rm -r .git/gsd")
    shop.gsd("undo", step, "--yes")
    assert not shop.has("src/parts")


@pytest.mark.slow
def test_the_same_words_begin_a_new_job_once_the_first_is_finished(project):
    define(project, TWO_STEPS)
    start(project)
    start(project)
    assert len(list(project.path.glob(".planning/jobs/*/BUILD.md"))) == 2


@pytest.mark.parametrize(("green", "code"), [(FIX, 0), ("put src/other x", 1), (":", 1)])
@pytest.mark.slow_after_first
def test_a_failing_test_lands_by_its_own_check_and_the_next_step_has_to_pass_it(shop, green, code):
    define(shop, RED_THEN_GREEN)
    result = start(shop, code=code, red=ADD_TEST, green=green)
    assert shop.has("tests/test_total.sh")
    assert last(result)["outcome"] == ("held" if code else "landed")
    assert ("GREEN.md" in outputs(shop)) == (not code)
    assert "has not run" not in result.json["next"]["why"]


def test_a_job_that_ends_on_its_own_check_says_that_the_projects_has_not_run(shop):
    define(shop, RED_THEN_GREEN)
    ending = shop.gsd("dispatch", "red", "x", "--json", *agent(shop, red=ADD_TEST)).json["next"]
    assert "red has landed" in ending["why"] and "check has not run" in ending["why"]
    assert ending["command"] == "git gsd check"


@pytest.mark.slow
@pytest.mark.parametrize("in_git", [True, False])
def test_a_failing_test_has_to_pass_even_if_the_workflow_is_edited_after_it_landed(shop, in_git):
    if not in_git:
        shop.sh("git rm -rq --cached .planning; echo .planning >>.gitignore")
    flow = RED_THEN_GREEN.replace("steps:", "steps:\n  - {name: look, prompt: Look.}")
    define(shop, flow)
    held = last(start(shop, code=1, red=ADD_TEST))
    shop.gsd("cleanup", "--abandon", held["id"], "--yes")
    shop.write(".planning/workflows/own.yaml", flow.replace("check:", "# check:"))
    shop.sh("git commit -qam edit --allow-empty")
    assert "the check fails" in last(start(shop, code=1))["reason"]


def test_a_step_whose_own_check_fails_is_held(shop):
    define(shop, RED_THEN_GREEN)
    held = last(start(shop, code=1, red="put tests/other.sh true"))
    assert "its check" in held["reason"] and not shop.has("tests/other.sh")


@pytest.mark.slow
def test_a_step_cannot_change_its_workflow_or_write_a_later_steps_output(shop):
    define(shop, TWO_STEPS.replace("output: DRAFT.md", 'writes: "*"'))
    forge = 'echo x >"${GSD_OUTPUT%/*}/BUILD.md"; echo x >.planning/workflows/own.yaml'
    start(shop, draft=f"{forge}; git add -A; unhooked commit -qm x", build="put src/a a")
    assert steps_run(shop) == ["draft", "build"] and "Build it." in shop.prompt("build")


@pytest.mark.parametrize(
    ("fix", "reason"),
    [
        (f"{ADD_TEST}; {FIX}", None),
        (FIX, "no test fails without"),
        (f"put tests/test_total.sh true; {FIX}", "no test fails without"),
        pytest.param(ADD_TEST, "the check fails", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow_after_first
def test_a_bug_fix_lands_only_with_a_test_that_fails_without_it(shop, fix, reason):
    result = last(start(shop, "bugfix", code=1 if reason else 0, fix=fix))
    assert shop.read("src/total") == ("wrong\n" if reason else "right\n")
    if reason:
        assert reason in result["reason"]
    else:
        assert "without its change to the code" in shop.git("log", "-3")


@pytest.mark.slow
def test_a_person_can_accept_a_fix_that_no_test_can_show(shop):
    held = last(start(shop, "bugfix", code=1, fix=FIX))
    shop.land(held["id"], code=1)
    shop.land(held["id"], "--accept")
    assert "Accepted: no test fails" in shop.git("log", "-3")


@pytest.mark.parametrize(
    ("change", "code"), [("put src/parts x", 0), ("put tests/test_start.sh 'test -d src'", 1)]
)
@pytest.mark.slow_after_first
def test_a_refactoring_may_not_change_a_test_even_if_it_says_so(shop, change, code):
    work = f"{change}; summary 'Changed tests/test_start.sh.'"
    result = last(start(shop, "refactor", code=code, restructure=work))
    assert ("tests stay unchanged" in (result["reason"] or "")) == bool(code)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("own", "none of its changes would land: lib/a"),
        pytest.param("refactor", "nothing is refactored", marks=pytest.mark.slow),
    ],
)
def test_a_step_is_held_if_the_change_that_it_is_for_would_not_land(project, name, reason):
    define(project, "steps: [{name: build, prompt: Build it., writes: src}]")
    build = "mkdir lib; echo a >lib/a; git add lib; unhooked commit -qm a"
    held = last(start(project, name, code=1, build=build))
    assert reason in held["reason"]
    project.land(held["id"], "--accept")


def test_no_code_of_a_spike_lands(shop):
    start(shop, "spike", experiment="echo x >src/total; git add -A; unhooked commit -qm try")
    assert outputs(shop) == ["FINDINGS.md", "JOB.md"] and shop.read("src/total") == "wrong\n"


def test_a_step_is_a_role_for_dispatch_prompt_and_the_settings(project):
    project.config(model_overrides={"draft": "haiku"})
    define(project, TWO_STEPS)
    assert "Sketch this: a map" in project.gsd("prompt", "draft", "a map").out
    assert "draft" not in project.gsd("doctor", code=None).out
    assert project.gsd("set-profile", "quality", "--json").json["models"]["draft"] == "haiku"
    project.gsd("dispatch", "own/draft", "a map", *agent(project))
    assert steps_run(project) == ["draft"] and outputs(project) == ["DRAFT.md", "JOB.md"]
