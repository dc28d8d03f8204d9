"""How often each gate runs, beside which others, and how early."""

import os

import psutil
import pytest
from harness import PHASE, write_script

from gsd_git.checks.side_by_side import tool_of
from gsd_git.run import early_check

slow = pytest.mark.slow
two_cores = pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="gates take turns on one core")
AWAIT = 'await() { until [ -e "$SCRATCH/$1" ]; do sleep 0.05; done; }'
BAD = "work; put bad.txt bad; finish"


@pytest.fixture
def gates(project, monkeypatch):
    """Sets the lint and the test command. They are scripts that go by real tools' names."""
    folder = project.scratch / "tools"
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def configure(lint="", test="", linter="eslint", top=None, **workflow):
        for name, program, body in (("lint", linter, lint), ("test", "mocha", test)):
            write_script(folder / program, f'{AWAIT}\necho {name} >>"$SCRATCH/gates"\n{body}')
        commands = {"lint_command": f"{linter} .", "test_command": "mocha"}
        project.config({**commands, "test_gate_timeout": 30, **workflow}, **(top or {}))

    return configure


def runs(project):
    """Since it was last asked."""
    found = project.noted("gates").split()
    (project.scratch / "gates").write_text("")
    return {name: found.count(name) for name in found}


def later_wave(project, path=".planning/NOTES.md", ids=("01-02",), scripts=None, **options):
    """After a first wave, and a commit that changes this file."""
    project.plans("01-01")
    project.wave()
    runs(project)
    project.write(path, "new")
    project.plans(*ids)
    return project.wave(scripts, **options)


def test_in_a_later_wave_each_gate_runs_once(project, gates):
    gates()
    later_wave(project, ids=("01-02", "01-03", "01-04"))
    assert runs(project) == {"lint": 1, "test": 1}


@slow
def test_only_the_gate_that_reads_markdown_runs_on_the_target_again(project, gates):
    gates(linter="markdownlint")
    later_wave(project)
    assert runs(project) == {"lint": 2, "test": 1}


@slow
@pytest.mark.parametrize("why", ["code", "script", "included", "setup", "build"])
def test_every_gate_runs_again_after_a_change_that_it_may_see(project, gates, why):
    commands = {"setup": {"setup_command": "ls .planning"}, "build": {"build_command": "git log"}}
    gates(**commands.get(why, {}))
    project.write(".worktreeinclude", "*.secret\n")
    project.write("reader.py", "open('.planning/NOTES.md')" if why == "code" else "")
    paths = {"script": ".planning/spike.js", "included": "settings.secret"}
    later_wave(project, paths.get(why, ".planning/NOTES.md"))
    assert runs(project) == {"lint": 2, "test": 2}


@slow
def test_a_verify_command_runs_on_the_target_whose_gates_do_not(project, gates):
    gates()
    project.plans("01-01")
    project.wave()
    runs(project)
    command = 'echo proof >>"$SCRATCH/gates"'
    project.plan("01-02", body=f"<verify><automated>{command}</automated></verify>")
    project.commit()
    project.wave()
    assert runs(project) == {"lint": 1, "test": 1, "proof": 2}


@slow
def test_no_plan_is_blamed_for_a_linter_that_has_become_stricter(project, gates):
    gates(lint='test ! -e "$SCRATCH/stricter"')
    result = later_wave(project, ids=("01-02", "01-03"), scripts="signal stricter; work; finish")
    assert result.outcomes == {"01-02": "landed", "01-03": "landed"}
    assert [gate["result"] for gate in result.plans["01-02"]["gates"]] == ["known", "passed"]


@slow
def test_the_search_does_not_run_the_targets_gates_again(project, gates):
    gates(test='echo 01-0?.txt >>"$SCRATCH/tested"; test ! -e bad.txt')
    result = later_wave(project, ids=("01-02", "01-03"), scripts={"01-03": BAD}, code=1)
    assert result.outcomes == {"01-02": "landed", "01-03": "held"}
    assert project.noted("tested").splitlines().count("01-01.txt") == 1


@two_cores
def test_a_linter_runs_beside_the_tests_and_the_log_keeps_them_apart(project, gates):
    def meeting(own, other):
        mark = '"$(git rev-parse HEAD)"'
        return f'echo {own} 1; touch "$SCRATCH"/{own}{mark}; await {other}{mark}; echo {own} 2'

    gates(meeting("a", "b"), meeting("b", "a"))
    project.plans("01-01")
    assert project.wave().outcomes == {"01-01": "landed"}
    log = project.gsd("logs", "--check").out
    assert (log.count("a 1\na 2\n"), log.count("b 1\nb 2\n")) == (2, 2)


@slow
@two_cores
def test_a_failure_that_comes_only_beside_another_gate_is_none(project, gates):
    lint = '[ -e 01-01.txt ] || exit 0; touch "$SCRATCH/port"; await tried; rm "$SCRATCH/port"'
    test = '[ ! -e 01-01.txt ] || [ -e "$SCRATCH/tried" ] || { await port; touch "$SCRATCH/tried"'
    gates(lint, test + "; exit 1; }")
    project.plans("01-01")
    assert [gate["result"] for gate in project.wave().plans["01-01"]["gates"]] == ["passed"] * 2


@slow
@two_cores
def test_tests_do_not_pass_on_what_a_linter_fixes_beside_them(project, gates):
    lint = '[ -e bad.txt ] || exit 0; echo good >bad.txt; touch "$SCRATCH/fixed"'
    gates(lint, "[ -e bad.txt ] || exit 0; await fixed; grep good bad.txt")
    project.plans("01-01")
    assert project.wave(BAD, code=1).outcomes == {"01-01": "held"}


@slow
@two_cores
def test_an_interrupt_ends_every_gate(project, gates):
    wait = '[ -e 01-01.txt ] || exit 0; echo $$ >>"$SCRATCH/pids"; {}; exec sleep 600'
    gates(wait.format('touch "$SCRATCH/a"'), wait.format('await a; touch "$SCRATCH/started"'))
    project.plans("01-01")
    running = project.start_wave(None)
    os.kill(running.process.pid, 2)
    assert running.result().outcomes != {"01-01": "landed"}
    assert [psutil.pid_exists(int(pid)) for pid in project.noted("pids").split()] == [False] * 2


@slow
def test_the_search_spares_the_tests_where_lint_fails_and_the_hold_has_both(project, gates):
    seen = 'echo 01-0?.txt >>"$SCRATCH/tested"'
    gates("test ! -e bad.txt", f"{seen}; test ! -e bad.txt", linter="own-linter")
    project.plans("01-01", "01-02", "01-03")
    result = project.wave({"01-01": BAD}, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed", "01-03": "landed"}
    assert [gate["result"] for gate in result.plans["01-01"]["gates"]] == ["failed"] * 2
    assert "01-01.txt 01-02.txt" not in project.noted("tested").splitlines()


def impatient():
    early_check._PATIENCE = 0


EARLY = '[ ! -e 01-01.txt ] || touch "$SCRATCH/early"'


@slow
def test_an_early_pass_serves_when_the_slow_plan_is_held(project, gates):
    gates(test=EARLY)
    project.plans("01-01", "01-02")
    result = project.wave({"01-02": "await early; exit 1"}, code=1, before=impatient)
    assert result.outcomes == {"01-01": "landed", "01-02": "held"}
    assert runs(project) == {"lint": 2, "test": 2}


@slow
def test_an_early_check_is_stopped_and_what_lands_is_still_checked(project, gates):
    hang = '[ ! -e 01-01.txt ] || [ -e "$SCRATCH/early" ] || { touch "$SCRATCH/early"; sleep 20'
    gates(test=hang + '; touch "$SCRATCH/waited"; }; test ! -e bad.txt')
    project.plans("01-01", "01-02")
    result = project.wave({"01-02": f"await early; {BAD}"}, code=1, before=impatient)
    assert result.outcomes == {"01-01": "landed", "01-02": "held"}
    assert not (project.scratch / "waited").exists()


@slow
def test_work_that_a_rule_holds_is_not_run_early(project, gates):
    gates(test=f'{EARLY}; [ ! -e 01-02.txt ] || touch "$SCRATCH/refused"')
    project.plans("01-01", "01-02", "01-03")
    scripts = {
        "01-01": "await second; work; finish",
        "01-02": "work; git rm -q shared.txt; git commit -qm gone; finish; signal second",
        "01-03": "await early; work; finish",
    }
    result = project.wave(scripts, code=1, before=impatient)
    assert result.outcomes == {"01-01": "landed", "01-02": "held", "01-03": "landed"}
    assert project.has(f"{PHASE}/01-03-SUMMARY.md")
    assert not (project.scratch / "refused").exists()


@pytest.mark.parametrize(
    ("steps", "tool"),
    [
        (["eslint ."], "eslint"),
        (["uv run --locked python -m ruff check --no-fix ."], "ruff check"),
        ([".venv/bin/python -m mypy src"], "mypy"),
        (["npx tsc -p . --noEmit"], "tsc"),
        (["prettier --check .", "eslint src"], "prettier"),
        (["eslint .", "CI=1 vitest run"], "tests"),
        (["uv run --locked python -m pytest --continue-on-collection-errors"], "tests"),
        (["eslint . --fix"], None),
        (["eslint . >report.txt"], None),
        (["tsc"], None),
        (["tsc -b --noEmit"], None),
        (["prettier --write ."], None),
        (["node generate.js", "jest"], None),
        (["cargo clippy"], None),
        (["jest & rm -r dist"], None),
        ([], None),
    ],
)
def test_only_commands_with_known_effects_run_beside_others(steps, tool):
    assert tool_of(steps) == tool
