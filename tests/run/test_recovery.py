"""Stopping, pausing, resuming, and hard conditions."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from harness import wait_until, write_script

PAUSED = "work; signal started; await go; finish"


def run_state(project):
    status = project.gsd("status", "--json").json
    return status["run"], status["next"]


def is_alive(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != "zombie"


def test_work_is_snapshotted_while_the_agent_runs_and_reading_removes_nothing(project):
    project.config({"snapshot_interval": 0.1})
    project.plans("01-01")
    wave = project.start_wave(
        "echo draft >notes.txt; signal started; await go; rm notes.txt; work; finish"
    )
    wait_until(lambda: "notes.txt" in project.git("rev-list", "--objects", "--glob=refs/gsd"))
    project.gsd("status")
    project.gsd("doctor", code=None)
    project.gsd("cleanup", "--yes", code=1)
    project.signal("go")
    assert "notes.txt" in project.git("rev-list", "--objects", wave.result(0).plans["01-01"]["ref"])


def test_a_snapshot_holds_what_is_on_disk_whatever_git_is_told(project):
    project.plans("01-01")
    for setting in (
        "status.showUntrackedFiles no",
        "core.ignoreStat true",
        "core.trustctime false",
    ):
        project.git("config", *setting.split())
    same_size_and_time = """cp -p shared.txt $SCRATCH/t; echo 1234567890123 >shared.txt
        touch -r $SCRATCH/t shared.txt"""
    ref = project.wave(f"{same_size_and_time}; echo x >new; exit 1", code=1).plans["01-01"]["ref"]
    assert (project.show(ref, "shared.txt"), project.show(ref, "new")) == ("1234567890123", "x")


def test_pause_lets_running_plans_land_and_resume_does_the_rest(project):
    project.plan("01-03", wave=2)
    project.plans("01-01", "01-02")
    assert "nothing is running" in project.gsd("pause", code=1).err
    wave = project.start_wave({"01-01": PAUSED}, "--all", "--jobs", "1")
    assert run_state(project)[0] == "live"
    project.gsd("pause")
    project.signal("go")

    assert wave.result(1).outcomes == {"01-01": "landed", "01-02": "waiting", "01-03": "waiting"}
    assert run_state(project) == ("recoverable", "git gsd resume")
    assert project.gsd("resume", "--json").outcomes == {"01-02": "landed", "01-03": "landed"}
    assert (project.ran, run_state(project)[0]) == (["01-01", "01-02", "01-03"], None)


@pytest.mark.parametrize("killed_first, layout", [(False, "gsd"), (True, "planning")])
@pytest.mark.slow_after_first
def test_stop_ends_the_agent_and_resume_goes_on_from_its_work(project, killed_first):
    project.config({"teardown_command": 'echo "$GSD_SLOT" >>"$SCRATCH/torn"'})
    project.plan("01-02", wave=2)
    project.plans("01-01")
    first = 'echo draft >notes.txt; echo $$ >"$SCRATCH/pid"; signal started; await never'
    wave = project.start_wave(f"if [ ! -e notes.txt ]; then {first}; fi; work; finish")
    if killed_first:
        wave.process.kill()
        wave.result()

    project.gsd("stop")

    assert not is_alive(int(project.noted("pid"))) and project.noted("torn") == "1\n"
    assert killed_first or wave.result(130)
    assert project.gsd("resume", "--json").outcomes == {"01-01": "landed"}
    assert project.statuses()["01-02"] == "pending"


def test_an_agent_that_finished_as_an_orphan_is_not_run_again(project):
    project.plans("01-01")
    wave = project.start_wave(f'{PAUSED}; echo $$ >"$SCRATCH/pid"; signal ended')
    wave.process.kill()
    wave.result()
    project.signal("go")
    wait_until((project.scratch / "ended").exists)
    assert run_state(project) == ("recoverable", "git gsd resume")

    assert project.gsd("resume", "--json").outcomes == {"01-01": "landed"}
    assert project.ran == ["01-01"]
    runs = project.gsd("history", "--json").json["runs"]
    assert [(run["command"], run["outcome"]) for run in runs] == [
        ("wave", "killed"),
        ("resume", "done"),
    ]


def test_what_a_power_cut_leaves_is_repaired(project):
    project.config({"snapshot_interval": 0.1})
    project.plans("01-01", "01-02")
    first = """echo draft >notes.txt; signal $GSD_PLAN_ID; await 01-01; await 01-02
        signal started; await never"""
    wave = project.start_wave(f"test -e notes.txt || {{ {first}; }}; work; finish")
    snapshots = ("for-each-ref", "--format=%(subject)", "refs/gsd")
    wait_until(lambda: project.git(*snapshots).count("Snapshot") == 2)
    records = list((project.path / ".git/gsd/records").glob("*.json"))
    wait_until(lambda: all("notes.txt" in record.read_text() for record in records))
    for process in [
        psutil.Process(wave.process.pid),
        *psutil.Process(wave.process.pid).children(True),
    ]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wave.result()
    lost, locked = (project.gsd("path", id).out.strip() for id in ("01-01", "01-02"))
    shutil.rmtree(lost)
    Path(project.git("rev-parse", "--absolute-git-dir", cwd=locked), "index.lock").touch()

    assert set(project.gsd("resume", "--json").outcomes.values()) == {"landed"}
    assert (project.worktrees, project.git("branch")) == ([], "* main")


@pytest.mark.parametrize("how", ["killed", "fails"])
@pytest.mark.slow_after_first
def test_a_checkout_that_git_left_half_updated_is_put_right(project, how):
    """A filter stops git after it has written some of the wave's files."""
    kill = 'kill -9 "$(cat "$SCRATCH/pid")" $PPID' if how == "killed" else "exit 1"
    trap = (
        f'if [ "$PWD" = "$CHECKOUT" ] && rm "$SCRATCH/armed" 2>/dev/null; then {kill}; fi; exec cat'
    )
    write_script(project.scratch / "smudge", trap)
    for key, value in (
        ("smudge", f"exec {project.scratch}/smudge"),
        ("clean", "cat"),
        ("required", "true"),
    ):
        project.git("config", f"filter.trap.{key}", value)
    project.write(".gitattributes", "z.txt filter=trap\n")
    project.plans("01-01")
    before = project.tip
    project.write("mine.txt", "mine")
    wave = project.start_wave("put shared.txt new; put z.txt z; signal armed; " + PAUSED)
    (project.scratch / "pid").write_text(str(wave.process.pid))
    project.signal("go")
    wave.result()
    assert project.tip == before
    assert project.read("shared.txt") == ("new\n" if how == "killed" else "one\ntwo\nthree\n")

    project.gsd("resume" if how == "killed" else "land")

    assert (project.read("z.txt"), project.dirt, project.ran) == ("z\n", "?? mine.txt", ["01-01"])


def test_an_agent_that_prints_a_gigabyte_is_stopped_in_bounded_memory(project):
    project.plans("01-01")
    agent = project.agent("work; head -c 1073741824 /dev/zero; await never")
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); "
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    result = project.run("python3", "-c", measure, "git-gsd", "wave", "--json", *agent)
    held = result.plans["01-01"]
    assert held["reason"] == "the agent printed more than the limit of 256 MiB"
    assert int(result.err.split()[-1]) < 150 << (20 if sys.platform == "darwin" else 10)
    assert project.show(held["ref"], "01-01.txt") == "made by 01-01"
    assert max(log.stat().st_size for log in project.path.glob(".git/gsd/plans/*/*.log")) < 3 << 20


@pytest.mark.parametrize("when", ["agent", "check"])
@pytest.mark.slow_after_first
def test_a_full_disk_is_named_and_loses_nothing(project, outside_environment, when):
    unshare, mount = (
        shutil.which(name, path=outside_environment["PATH"]) for name in ("unshare", "mount")
    )
    own_mounts = [unshare, "--mount", "--map-root-user"]
    if (
        not unshare
        or subprocess.run([*own_mounts, mount, "-t", "tmpfs", "x", project.scratch]).returncode
    ):
        pytest.skip("it needs a mount namespace, for a small file system of its own")
    fill = "{ ! mkdir $SCRATCH/once || cat /dev/zero >$SCRATCH/disk/filler || true; } 2>/dev/null"
    project.check(
        f"test ! -e 01-01.txt || {fill}" if when == "check" else "true", worktree_dir="../worktrees"
    )
    project.plans("01-01")
    agent = project.agent(
        f"echo precious >01-01.txt; summary; {fill if when == 'agent' else 'true'}"
    )
    (project.scratch / "disk").mkdir()
    script = f"""{mount} -t tmpfs -o size=4m disk "$SCRATCH/disk"; cp -a . "$SCRATCH/disk/repo"
        cd "$SCRATCH/disk/repo"; git gsd wave --exec '{agent[1]}' >"$SCRATCH/said" 2>&1 && exit 9
        test ! -e 01-01.txt; rm ../filler; git gsd resume >&2
        git fsck; git status -s; git show main:01-01.txt"""

    assert project.run(*own_mounts, "sh", "-ec", script).out.endswith("precious\n")

    said = project.noted("said")
    assert (
        "No space left on device" in said and "git gsd resume" in said and "Traceback" not in said
    )
    assert project.ran == ["01-01"]


@pytest.mark.parametrize("damage", ["deleted", "corrupt"])
@pytest.mark.slow_after_first
def test_a_lost_journal_takes_only_history_with_it(project, damage):
    project.plans("01-01", "01-02")
    project.wave({"01-02": "work; exit 1"}, code=1)
    journal = project.path / ".git/gsd/journal.db"
    if damage == "deleted":
        journal.unlink()
        assert project.gsd("history").out == "No run is on record.\n"
    else:
        journal.write_bytes(os.urandom(8192))
        assert "Only history is lost" in project.gsd("history", code=1).err
    assert project.statuses() == {"01-01": "done", "01-02": "held"}
    project.retry("01-02", "finish")
    project.gsd("undo", "01-01", "--yes")
    assert [run["command"] for run in project.gsd("history", "--json").json["runs"]] == [
        "retry",
        "undo",
    ]


def test_history_lists_attempts_outcomes_and_time(project):
    project.plans("01-01")
    project.wave("exit 3", code=1)
    project.retry("01-01")
    units = [run["units"][0] for run in project.gsd("history", "--json").json["runs"]]
    assert [(unit["attempt"], unit["outcome"]) for unit in units] == [(1, "held"), (2, "landed")]
    assert all(unit["seconds"] is not None for unit in units)
    assert "held: the agent exited with 3" in project.gsd("history").out
    assert len(project.gsd("history", "-n", "1", "--json").json["runs"]) == 1


def test_after_a_kill_during_setup_the_persons_own_hook_changes_stay(project):
    hooks = "$(git rev-parse --git-common-dir)/hooks"
    once = f'echo "exec $PWD/.venv/hook" >{hooks}/pre-rebase; touch $SCRATCH/started; sleep 60'
    project.config({"setup_command": f"[ -e $SCRATCH/started ] || {{ {once}; }}"})
    project.plans("01-01")
    wave = project.start_wave(None)
    wave.process.kill()
    wave.result()
    project.hook("pre-push", "true")
    project.sh("mkdir .git/mine; git config core.hooksPath .git/mine")

    assert "hooks/pre-push, core.hooksPath" in project.gsd("resume").err

    assert project.has(".git/hooks/pre-push") and not project.has(".git/hooks/pre-rebase")
    assert project.git("config", "core.hooksPath") == ".git/mine"


def test_a_half_written_copy_of_a_summary_never_reaches_the_checkout(project):
    project.config(commit_docs=False)
    project.plans("01-01")
    project.wave("work; finish; exit 1", code=1)
    [copy] = project.path.glob(".git/gsd/outputs/**/*SUMMARY.md")
    copy.with_name(f".{copy.name}.0a1b2c3d.gsd-draft").write_text("# Do")
    assert project.land().outcomes == {"01-01": "landed"}
    assert not list(project.path.rglob("*.gsd-draft"))
