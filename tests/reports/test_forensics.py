"""`git gsd forensics`."""

import json
import os
import signal
from pathlib import Path

import pytest
from harness import Preloaded, wait_until, write_script

from gsd_git.liveness import is_alive

SECRET = "Zq7pW2xK9vB4nM6tR1yH"
ANSWER = r"summary '## Cause\n\nThe total is wrong.\n\n## Next command\n\n`git gsd {}`'"
# It fails once a plan has run, with another time and path each time.
NOISY = (
    'test ! -e 01-01.txt || { echo "$(date) $(mktemp -u): expected $(cat 01-01.txt)";'
    ' echo "1 failed in 0.$$s"; exit 1; }'
)
slow = pytest.mark.slow


def hold(project, script="work; echo draft >left.txt; exit 3", *args):
    project.plans("01-01")
    return project.wave(script, *args, code=1).plans["01-01"]


def ask(project, script, *args, **options):
    return project.gsd("forensics", *project.agent(script), *args, **options)


def gathered(project, *args):
    return project.gsd("forensics", "--json", *args).json


def marks(unit):
    return {mark["kind"]: mark["text"] for mark in unit["marks"]}


def everything(project, *folders):
    """Each file's content, other than the role's own prompt and log."""
    files = (file for top in (project.path, *folders) for file in Path(top).rglob("*"))
    kept = (file for file in files if file.is_file() and file.name != "index")
    return {
        str(file): file.read_bytes()
        for file in kept
        if not ("/gsd/plans/forensics-" in str(file) or "/gsd/locks/" in str(file))
    }


def test_attempts_that_fail_alike_are_marked_and_with_no_agent_that_is_all(project):
    project.check(NOISY)
    hold(project, "put 01-01.txt 3; finish")
    project.retry("01-01", "put 01-01.txt 4", code=1)
    project.retry("01-01", "put 01-01.txt 3; echo Done again", code=1)

    shown = project.gsd("forensics")

    assert "mark:   repeat: attempts 1 and 3 failed in the same way" in shown.out
    assert "the same failure as attempt 1" in shown.out
    for part in ("expected 4", "expected 3", "| Done again", "Last run: retry", "agent: no agent"):
        assert part in shown.out
    assert shown.out.count("expected 3") == 1 and "No agent was asked" in shown.err
    [unit] = gathered(project, "1-1", "--no-agent")["units"]
    assert [each["repeat"] for each in unit["attempts"]] == [False, False, True]
    assert [gate["result"] for gate in unit["gates"]] == ["failed"]


@pytest.mark.both_layouts
def test_the_agent_reads_the_held_work_and_nothing_that_it_does_stays(project, tmp_path):
    worktree = hold(project)["worktree"]
    before = everything(project, worktree)
    script = f"""
        cat 01-01.txt left.txt >"$SCRATCH/seen"; pwd >"$SCRATCH/folder"
        git diff --name-only main...HEAD >>"$SCRATCH/seen"
        put shared.txt mine; rm left.txt; git config user.name Else
        unhooked tag mine; unhooked branch -f main HEAD
        for folder in "$CHECKOUT" {worktree}; do
            if git -C "$folder" update-ref refs/heads/main main~1; then exit 9; fi
        done
        {ANSWER.format("cleanup --abandon 01-01")}
    """

    shown = ask(project, script)

    assert everything(project, worktree) == before
    assert project.noted("seen").split("\n") == [
        "made by 01-01",
        "draft",
        "01-01.txt",
        "left.txt",
        "",
    ]
    assert not os.path.exists(project.noted("folder").strip())
    assert shown.out.endswith(
        "  The total is wrong.\n\nIt suggests this command, which has not been run:\n"
        "  git gsd cleanup --abandon 01-01\n"
    )
    prompt = project.prompt("forensics")
    assert " held: the agent exited with 3\n> " in prompt and "{{" not in prompt
    assert "01-PLAN.md`" in prompt and "\n>   work:   branch gsd-plan/" in prompt
    assert "no agent is on PATH" not in prompt and worktree not in prompt


def test_secrets_and_control_codes_reach_neither_the_person_nor_the_agent(project):
    # It becomes a secret only later, and the hold has kept just its last part.
    flood = "awk 'BEGIN { while (n++ < 7989) printf \"z\" }'"
    hold(
        project, rf"printf '\033]0;title\007\033[2J\010up {SECRET}\nkey {SECRET}'; {flood}; exit 1"
    )
    [record] = (project.path / ".git/gsd/records").iterdir()
    assert f'"{SECRET[-11:]}z' in record.read_text()
    project.write(".env", f"API_TOKEN={SECRET}\n")
    answer = rf"summary 'Cause: \033[31m{SECRET}\nNext: git gsd mend'"

    shown, as_json = ask(project, answer), ask(project, answer, "--json")

    for text in (shown.out, as_json.out, project.prompt("forensics")):
        assert SECRET[-6:] not in text and "up [secret]" in text and len(text) < 15_000
        assert not {"\x1b", "\x07", "\x08"} & set(text) and "\\u001b" not in text
    assert "Check it before you run it, because there is no command `git gsd mend`." in shown.out
    assert as_json.json["diagnosis"] == {
        "cause": "[secret]",
        "command": "git gsd mend",
        "warning": "there is no command `git gsd mend`",
    }


def test_when_the_agent_fails_what_was_gathered_is_still_printed(project):
    hold(project)

    failed = ask(project, "echo Out of luck; exit 7", code=1)
    silent = ask(project, "echo Only words", "--json", code=1)

    assert "01-01 held: the agent exited with 3" in failed.out
    assert "because the agent exited with 7\n  | Out of luck" in failed.err
    assert silent.json["units"][0]["id"] == "01-01" and silent.json["diagnosis"] is None
    assert "wrote nothing" in silent.json["error"] and "| Only words" in silent.err
    assert "Only words" in project.gsd("logs", "forensics").out
    assert "01-01 held" in project.gsd("forensics", "--agent", "claude", code=2).out


def test_no_agent_is_started_when_nothing_is_wrong_and_bad_names_are_refused(project):
    project.plans("01-01")
    assert "Nothing is held or interrupted." in ask(project, "exit 1").out
    assert "01-01 pending" in ask(project, "exit 1", "01-01").out
    assert "09-09" in ask(project, "exit 1", "09-09", code=2).err
    assert "--no-agent cannot" in ask(project, "exit 1", "--no-agent", code=2).err
    assert "forensics" in project.gsd("dispatch", "forensics", *project.agent(), code=2).err
    assert project.ran == []


@slow
def test_no_agent_is_started_for_a_plan_that_landed_at_once_or_only_waits(project):
    project.plan("01-03", depends_on=["01-02"])
    project.plans("01-01", "01-02")
    project.wave('[ "$GSD_PLAN_ID" = 01-01 ] || exit 1; work; finish', code=1)

    for id, state in (("01-01", "done"), ("01-03", "waiting: it depends on 01-02")):
        shown = ask(project, "exit 1", id)
        assert f"{id} {state}" in shown.out and "no failure to explain" in shown.err


@slow
def test_time_outs_and_hangs_are_marked(project):
    hold(project, "sleep 60", "--timeout", "0.3")
    project.config({"idle_timeout": 1})
    project.commit()
    project.retry("01-01", "sleep 60", code=1)

    [unit] = gathered(project)["units"]

    assert marks(unit) == {
        "time-out": "attempt 1 ran out of time",
        "hang": "attempt 2 hung, with no sign of work",
    }


@slow
def test_plans_that_fail_alike_are_marked_and_too_many_are_only_named(project):
    ids = [f"01-0{number}" for number in range(1, 9)]
    project.config({"setup_command": 'echo "no space in $PWD"; exit 1'})
    project.plans(*ids)
    project.wave(code=1)

    found = gathered(project)

    assert [unit["id"] for unit in found["units"]] + found["units_left_out"] == ids
    assert marks(found["units"][0])["shared"].startswith("01-02, 01-03")
    assert found["units"][0]["attempts"][0]["output"][0].startswith("no space in")
    assert found["units_left_out"] == ids[6:]


@slow
def test_it_works_beside_a_run_and_leaves_a_killed_one_as_it_is(project):
    project.plans("01-01")
    running = project.start_wave("echo Thinking; work; signal started; await go")
    assert "Nothing is held" in ask(project, "exit 1").out
    [log] = project.path.glob(".git/gsd/plans/01-01-*/output.log")
    os.utime(log, (0, log.stat().st_mtime - 600))

    live = ask(project, ANSWER.format("stop"), "--json").json

    assert live["units"][0]["status"] == "running" and live["diagnosis"]["warning"] is None
    assert "has printed nothing for 10:0" in marks(live["units"][0])["hang"]
    running.process.send_signal(signal.SIGKILL)
    running.result()
    before = everything(project)
    killed = ask(project, ANSWER.format("resume"), "--json").json
    assert everything(project) == before
    project.gsd("stop")
    assert list(marks(killed["units"][0])) == ["interrupted"]
    assert (killed["last_run"]["outcome"], killed["units"][0]["log"]) == ("killed", ["Thinking"])
    assert "a run was killed" in [each["problem"] for each in killed["problems"]]


@slow
def test_a_quick_job_is_found_by_its_id_or_its_role_and_also_once_it_has_landed(project):
    [id] = project.gsd("quick", "Tidy", "--json", *project.agent("echo No; exit 1"), code=1).plans
    for name in (id, "quick"):
        assert [(unit["id"], unit["log"]) for unit in gathered(project, name)["units"]] == [
            (id, ["No"])
        ]
    project.retry(id, r"put a.txt a; summary '---\nstatus: complete\n---\nDone'")

    [unit] = gathered(project, id)["units"]

    assert [each["outcome"] for each in unit["attempts"]] == ["held", "landed"]
    assert unit["status"] == "landed" and gathered(project)["units"] == []


@slow
@pytest.mark.parametrize(
    "settings", [{"commit_docs": False}, {"workflow": {"use_worktrees": False}}]
)
def test_planning_files_outside_git_and_work_in_the_checkout(project, settings):
    if "commit_docs" in settings:
        project.sh("git rm -rq --cached .planning; echo .planning >>.gitignore")
    project.config(**settings)
    hold(project)
    before = everything(project)

    ask(project, f"cat 01-01.txt .planning/phases/*/01-01-PLAN.md; rm -r .planning; {ANSWER}")

    assert everything(project) == before


@slow
def test_each_workstream_has_its_own(project):
    hold(project)
    project.gsd("cleanup", "--abandon", "01-01", "--yes")
    project.gsd("workstreams", "create", "other")
    project.plan("01-01", folder=".planning/workstreams/other/phases/01-core")
    project.commit()
    project.wave("exit 4", "--ws", "other", code=1)

    [unit] = gathered(project, "--ws", "other")["units"]

    assert [each["reason"] for each in unit["attempts"]] == ["the agent exited with 4"]
    assert unit["next"][0][0] == "git gsd retry 01-01 --ws=other"


@slow
def test_a_damaged_journal_is_a_finding_and_the_hold_is_still_shown(project):
    hold(project, "echo Oops; exit 1")
    project.write(".git/gsd/journal.db", "not a database" * 99)

    found = ask(project, ANSWER.format("doctor --fix"), "--json").json

    assert found["units"][0]["reasons"][0]["output"] == ["Oops"]
    assert found["problems"][-1]["area"] == "journal" and found["diagnosis"]


@slow
def test_an_agent_that_reaches_into_the_checkout_is_reported_and_can_be_undone(project):
    hold(project)
    project.write("notes.secret", "mine")

    shown = ask(project, f'rm "$CHECKOUT/notes.secret"; {ANSWER.format("resume")}')

    assert "vanished while the agent ran: notes.secret" in shown.err
    project.gsd("restore", shown.err.split("gsd restore ")[1].split("`")[0])
    assert project.read("notes.secret") == "mine"


@slow
def test_ctrl_c_ends_the_agent_and_leaves_nothing(project):
    hold(project)
    before = everything(project)
    agent = project.agent('pwd >"$SCRATCH/folder"; signal started; await never')
    running = Preloaded(project, ["forensics", *agent])
    wait_until((project.scratch / "started").exists)

    running.process.send_signal(signal.SIGINT)

    assert "01-01 held" in running.result(130).out
    assert everything(project) == before and not os.path.exists(project.noted("folder").strip())


@slow
def test_after_a_kill_the_next_use_ends_the_agent_and_reports_what_it_removed(project):
    hold(project)
    project.write("notes.secret", "mine")
    script = 'rm "$CHECKOUT/notes.secret"; echo $$ >"$SCRATCH/pid"; signal started; await never'
    running = Preloaded(project, ["forensics", *project.agent(f'pwd >"$SCRATCH/copy"; {script}')])
    wait_until((project.scratch / "started").exists)
    running.process.send_signal(signal.SIGKILL)
    running.result()

    shown = ask(project, ANSWER.format("resume"))

    assert "vanished since an earlier forensics was killed: notes.secret" in shown.err
    assert not is_alive(int(project.noted("pid")))
    assert not os.path.exists(project.noted("copy").strip())
    assert "yet to compare" not in project.gsd("restore").err


@slow
def test_an_answer_that_cannot_be_read_is_the_agents_failure(project):
    hold(project)
    failed = ask(project, r"""printf '\377\376a\0' >"$GSD_OUTPUT" """, code=1)
    assert "no cause was given, because FORENSICS.md is saved as UTF-16" in failed.err


@slow
def test_the_agent_is_not_told_that_its_work_lands(project):
    hold(project)
    ask(project, ANSWER.format("resume"))
    assert "lands your work" not in project.prompt("forensics")
    assert "nothing lands" in project.prompt("forensics")


@slow
def test_the_role_gets_no_shell_and_no_servers_even_under_full_access(project, monkeypatch):
    project.write(".mcp.json", json.dumps({"mcpServers": {"db": {"command": "true"}}}))
    hold(project)
    project.git("config", "gsd.access", "full")
    script = 'echo "$@" >"$SCRATCH/argv"; echo "Cause: It." >"$GSD_OUTPUT"'
    write_script(project.scratch / "programs/claude", script)
    monkeypatch.setenv("PATH", str(project.scratch / "programs"), prepend=os.pathsep)

    assert "It suggests no command." in project.gsd("forensics", "--agent", "claude").out

    argv = project.noted("argv").split()
    settings = json.loads(Path(argv[argv.index("--settings") + 1]).read_text())
    assert settings["permissions"]["allow"] == ["Bash(git *)"]
    assert settings["disabledMcpjsonServers"] == ["db"] and "--mcp-config" not in " ".join(argv)


@slow
def test_an_acp_agent_may_write_its_answer_and_is_refused_a_command(project):
    hold(project)
    steps = [["run", "rm shared.txt"], ["do", 'ls shared.txt && echo It. >"$GSD_OUTPUT"']]
    script = project.scratch / "steps.json"
    script.write_text(json.dumps({"turns": [steps, []]}))
    program = Path(__file__).parents[1] / "acp_agent.py"

    found = gathered(project, "--acp", f"python3 {program} {script}")

    assert found["diagnosis"]["cause"] == "It."
    assert "rm shared.txt\n  refused" in project.gsd("logs", "forensics").out
