"""Ways in which a person's work can be left when they upgrade. Each starts from `start`."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from harness import PHASE, Project, wait_until, write_script

SCENARIOS = {}
# An archive has no `victim`, so once it is unpacked the same agent or setup goes on to its end.
KILL = 'if [ -e "$SCRATCH/victim" ]; then kill -9 "$(cat "$SCRATCH/victim")"; exit 1; fi'


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


class Shop(Project):
    def agent(self, scripts=None):
        """The agent names its summary in a commit, and no commit may have this machine's paths."""
        option, command = super().agent(scripts)
        return option, 'GSD_OUTPUT=${GSD_OUTPUT#"$PWD"/} ' + command


def project_in(scratch):
    return Shop(scratch.resolve() / "shop", scratch.resolve())


def start(scratch):
    project = project_in(scratch)
    project.path.mkdir()
    project.git("init", "-q", "--template=")
    project.write(".planning/STATE.md", "# State\n\n## Current Position\n\nPhase: 1 of 1 (Core)\n")
    project.write(".planning/ROADMAP.md", "### Phase 1: Core\n\n- [ ] 01-01: First\n")
    project.write(".gitignore", "*.secret\n")
    project.write("shared.txt", "one\n")
    project.commit("start")
    return project


def status(word):
    return rf"---\nstatus: {word}\n---\n"


def note_pid():
    Path(os.environ["SCRATCH"], "victim").write_text(str(os.getpid()))


def run_to_be_killed(project, script, *args):
    project.gsd(*args, *project.agent(script), before=note_pid, code=-9)


def keep_docs_out_of_git(project, **workflow):
    project.config(workflow, commit_docs=False)
    project.write(".gitignore", "*.secret\n.planning/\n")
    project.git("rm", "-rq", "--cached", ".planning")


def kill_in_the_landing(project, moment):
    """Git runs this hook just before it moves main (`prepared`), and just after (`committed`)."""
    hook = project.path / ".git/hooks/reference-transaction"
    write_script(
        hook,
        f'if [ "$1" = {moment} ] && grep -q " refs/heads/main$"; then\n'
        '    kill -9 "$(cat "$SCRATCH/victim")" $PPID\n'
        "fi",
    )
    run_to_be_killed(project, None, "wave")
    hook.unlink()


@scenario
def held_plan(project):
    project.check("test ! -e broken")
    project.plan("01-01", files=["01-01.txt", "broken"])
    project.commit()
    script = """
        put dropped.txt "reset away"; git reset -q --hard HEAD~
        work; put broken yes; finish
        echo draft >notes.txt; echo key >api.secret; echo said by the agent
    """
    project.wave(script, code=1)


@scenario
def held_with_docs_out_of_git(project):
    keep_docs_out_of_git(project)
    project.plans("01-01")
    project.wave('work; git rm -q shared.txt; git commit -qm remove; finish "Kept aside"', code=1)


@scenario
def held_roles(project):
    project.plan("01-01")
    project.write(f"{PHASE}/01-01-SUMMARY.md", "Done\n")
    project.commit()
    project.gsd("quick", "Mend the typo", *project.agent("put typo.txt mended; exit 1"), code=1)
    project.gsd("code-review", "1", *project.agent('summary "Half a review"; exit 1'), code=1)


@scenario
def checkpoint(project):
    """In a workstream, at the second of its checkpoints."""
    project.gsd("workstreams", "create", "api")
    project.plan("01-01", folder=".planning/workstreams/api/phases/01-core", autonomous=False)
    project.commit()
    dispatch = ("dispatch", "01-01", "--ws", "api")
    project.gsd(
        *dispatch, *project.agent(f"work; finish '{status('paused')}Which colour?'"), code=1
    )
    again = f"finish '{status('paused')}Which size?'"
    project.gsd(*dispatch, "--answer", "Make it blue", *project.agent(again), code=1)


@scenario
def prepared(project):
    project.plans("01-01")
    worktree = project.gsd("wave", "--manual", "--json").plans["01-01"]["worktree"]
    project.sh("echo by hand >01-01.txt; git add .; git commit -qm 'Begin'", cwd=worktree)


@scenario
def killed_agent(project):
    """The agent has dropped the person's stash, and a second wave is still to come."""
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plans("01-01")
    project.sh("echo mine >>shared.txt; git stash -q -m 'My edit'")
    script = f"""
        if [ ! -e draft.txt ]; then work; echo half >draft.txt; unhooked stash drop; fi
        {KILL}
        commit draft.txt; finish
    """
    run_to_be_killed(project, {"01-01": script}, "wave", "--all")


@scenario
def killed_loop(project):
    """Verifying the phase is still to come, and only the run's stored goal says so."""
    project.plans("01-01")
    scripts = {"01-01": f"work; finish; {KILL}", "01-verifier": f"finish '{status('passed')}'"}
    run_to_be_killed(project, scripts, "execute-phase", "1")


@scenario
def killed_quick_job(project):
    script = f"[ -e typo.txt ] || put typo.txt mended; {KILL}; finish"
    run_to_be_killed(project, script, "quick", "Mend the typo")


@scenario
def killed_in_the_checkout(project):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    run_to_be_killed(project, f"[ -e 01-01.txt ] || work; {KILL}; finish", "wave")


@scenario
def killed_setup(project):
    """As a hook manager does, setup has pointed the person's hook at the worktree."""
    install = 'echo "exec $PWD/lint" >"$(git rev-parse --git-common-dir)/hooks/pre-push"'
    project.config({"setup_command": f"{install}; {KILL}"})
    project.plans("01-01")
    project.hook("pre-push", "echo mine")
    run_to_be_killed(project, None, "wave")


@scenario
def killed_before_the_move(project):
    project.plans("01-01")
    kill_in_the_landing(project, "prepared")


@scenario
def killed_after_the_move(project):
    project.plans("01-01")
    kill_in_the_landing(project, "committed")


@scenario
def killed_before_the_move_with_docs_out_of_git(project):
    keep_docs_out_of_git(project)
    killed_before_the_move(project)


@scenario
def killed_after_the_move_with_docs_out_of_git(project):
    keep_docs_out_of_git(project)
    killed_after_the_move(project)


@scenario
def queued_requests(project):
    """One of every kind, and a pause, made during a run. Then the run was killed."""
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plans("01-01")
    project.gsd("capture", "Sort me")
    [capture] = project.gsd("capture", "--json").json["captures"]
    requests = [
        ("steer", "Use Postgres"),
        ("capture", "Add a header"),
        ("triage", capture["id"], "--as", "defer"),
        ("triage",),
        ("decide", "Store cents", "--why", "Floats drift"),
        ("knowledge", "Never call the bank"),
        ("skip", "01-02"),
        ("queue", "add", "Sharing"),
        ("queue", "add", "Billing"),
        ("queue", "add", "Export"),
        ("queue", "add", "Mistake"),
        ("queue", "reorder", "Billing"),
        ("park", "Sharing", "--reason", "Waiting for legal"),
        ("park", "Export"),
        ("unpark", "Export"),
        ("queue", "discard", "Mistake", "--yes"),
        ("pause",),
    ]
    script = f"work; finish; signal started; await asked; {KILL}"
    with ThreadPoolExecutor() as threads:
        run = threads.submit(run_to_be_killed, project, script, "wave")
        try:
            wait_until(lambda: (project.scratch / "started").exists() or run.done())
            for request in requests:
                project.gsd(*request)
        finally:
            project.signal("asked")
        run.result()


@scenario
def landed(project):
    """One worktree was kept, and an ignored file was rescued from the other."""
    project.check("echo all is well")
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plans("01-01")
    project.wave("work; finish; echo key >api.secret")
    project.gsd("config", "set", "--personal", "workflow.cleanup_worktrees", "false")
    project.wave()


@scenario
def passed_check(project):
    """The check passed, and then a file of the person's was in the way of the landing."""
    # The state files have time stamps, so with them in git the same tree would not come twice.
    keep_docs_out_of_git(project, test_command='touch "$SCRATCH/checked"')
    project.plans("01-01")
    project.wave('work; finish; echo mine >"$SCRATCH/shop/01-01.txt"', code=1)


@scenario
def attempts(project):
    project.config({"research": False, "plan_check": False})
    project.plans("01-01")
    project.gsd("auto", *project.agent("exit 1"), code=1)


@scenario
def installed_hooks(project):
    project.config(project_code="PAY")
    project.plans("01-01")
    project.hook("commit-msg", 'touch "$SCRATCH/own-hook-ran"')
    project.hook("pre-push", "true")
    project.gsd("hooks", "install")
    project.gsd("guard", "on")
    project.commit("Leave a note for the next commit")


@scenario
def workspace(project):
    """Outside the usual folder, so that only the list knows of it."""
    elsewhere = project.scratch / "elsewhere"
    project.gsd("new-workspace", "--name", "launch", "--repos", ".", "--path", elsewhere)


@scenario
def adopted_database(project):
    project.git("rm", "-rq", ".planning")
    project.write(".gitignore", "gsd.db\n")
    project.write(".gsd/milestones/M001/M001-ROADMAP.md", "# M001: Shop\n\n- [ ] **S01: Core**\n")
    project.commit()
    with closing(sqlite3.connect(project.path / ".gsd/gsd.db")) as database:
        database.executescript(
            "CREATE TABLE milestones (id, title, status);"
            "INSERT INTO milestones VALUES ('M001', 'Shop', 'active');"
        )
    project.gsd("migrate", "--adopt", "--yes")
