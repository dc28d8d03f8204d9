"""Every command's `--json` answer, asked for where it has the most to say."""

import json
import os
import shutil
import signal
from collections import defaultdict
from pathlib import Path

from harness import Running, write_script
from scenarios import KILL, run_to_be_killed
from shapes import shape

TOURS = {}
ROLES = ("--exec", f"sh {Path(__file__).parents[1] / 'roles_agent.sh'}")
NO_RESEARCH = {"research": False, "plan_check": False}


def tour(function):
    TOURS[function.__name__] = function
    return function


class Asker:
    """Keeps the shape of each answer, under the words that asked for it."""

    def __init__(self, project):
        self.project = project
        self.shapes = defaultdict(set)

    def __call__(self, words, *args, **options):
        result = self.project.gsd(*words.split(), "--json", *args, **options)
        self.note(words, result.out)
        return result

    def note(self, words, answer):
        self.shapes[words] |= shape(json.loads(answer))


def answers_on(name, project):
    ask = Asker(project)
    TOURS[name](project, ask)
    return ask.shapes


@tour
def waves(project, ask):
    workflow = {"test_command": "test ! -e broken", "setup_command": "true"}
    project.config(workflow, project_code="PAY")
    project.plan("01-02", files=["01-02.txt", "broken"])
    project.plan("01-03", wave=2, depends_on=["01-01", "01-02"], files=["01-01.txt"])
    project.plans("01-01")
    project.git("branch", "before")
    ask("ticket", "1", "PAY-17")
    ask("wave --dry-run", *project.agent())
    scripts = {"01-01": "work; finish; echo >a.secret", "01-02": "put broken yes; finish"}
    ask("wave", *project.agent(scripts), code=1)
    ask("quick", "Mend the typo", *project.agent("exit 1"), code=1)
    for words in ("status", "progress", "graph", "report", "next --dry-run", "cleanup --dry-run"):
        ask(words)
    ask("path", "01-02")
    for line in project.gsd("logs", "01-02", "--json").out.splitlines():
        ask.note("logs", line)
    ask("trace", "01-01")
    ask("retry", "01-02", *project.agent("work"), code=1)
    ask("land", "01-02", "--no-check")
    ask("ship", "--code-only", "--base", "before")
    ask("undo --dry-run")
    ask("undo", "01-02", "--yes", "--no-check")
    ask("history")
    ask("cleanup", "--yes")
    ask("doctor", code=1)


@tour
def by_hand(project, ask):
    project.plan("01-03", autonomous=False)
    project.plans("01-01", "01-02")
    for id, plan in ask("wave --manual").plans.items():
        if id != "01-03":
            project.sh(f"echo {id} >shared.txt; git commit -qam edit", cwd=plan["worktree"])
    project.gsd("cleanup", "--abandon", "01-03", "--yes")
    # It would watch for as long as the plans are prepared.
    watch = Running(["git-gsd", "status", "--watch", "--json"], project.path, {})
    first_line = watch.process.stdout.readline()
    watch.process.send_signal(signal.SIGINT)
    watch.result()
    ask.note("status --watch", first_line)


@tour
def with_costs(project, ask):
    """A stand-in that speaks Claude Code's output format, in a run that is killed and resumed."""
    project.plans("01-01")
    said = {"type": "result", "total_cost_usd": 0.5, "usage": {"output_tokens": 9}}
    _, agent = project.agent()
    write_script(project.scratch / "bin/claude", f"{agent}; echo '{json.dumps(said)}'")
    env = {"PATH": f"{project.scratch}/bin:{os.environ['PATH']}"}
    run_to_be_killed(project, KILL, "wave")
    ask("status")
    ask("resume", "--agent", "claude", env=env)
    ask("history")


@tour
def loop(project, ask):
    brief = project.scratch / "brief.md"
    brief.write_text("# Shop\n\nSell tea.\n")
    project.config(NO_RESEARCH)
    project.git("rm", "-q", ".planning/ROADMAP.md", ".planning/STATE.md")
    project.commit()
    ask("new-project", "--brief", brief, *ROLES)
    ask("discuss-phase", "1", "--assumptions", *ROLES)
    ask("plan-phase", "1", *ROLES)
    ask("next", *ROLES)
    ask("execute-phase", "1", *ROLES)
    ask("verify-work", "1", *ROLES)
    project.gsd("skip", "--phase", "2")
    ask("auto", *ROLES)
    project.gsd("complete-milestone")
    ask("new-milestone", "--brief", brief, *ROLES)


@tour
def single_jobs(project, ask):
    """The agent fails, which gives the answer a reason and ways on, and is quicker."""
    project.plans("01-01")
    project.gsd("capture", "Add a header")
    failing = ("--exec", "false")
    ask("dispatch", "01-01", *project.agent())
    for words in ("code-review", "secure-phase", "ui-phase", "ui-review", "research-phase"):
        ask(words, "1", *failing, code=1)
    ask("debug", "It hangs", *failing, code=1)
    ask("map-codebase", *failing, code=1)
    ask("triage", *failing, code=1)


@tour
def steering(project, ask):
    project.plans("01-01")
    ask("steer", "Use Postgres")
    ask("capture", "Add a header")
    [capture] = ask("capture").json["captures"]
    ask("triage", capture["id"], "--as", "defer")
    ask("decide", "Store cents")
    ask("decide")
    ask("knowledge", "Never call the bank")
    ask("knowledge")
    ask("phase add", "Extras")
    ask("phase insert", "1", "Hot fix")
    ask("skip", "01-01")
    ask("queue add", "Sharing")
    ask("queue reorder", "Sharing")
    ask("park", "Sharing", "--reason", "Waiting for legal")
    ask("queue")
    ask("queue list")
    ask("status")
    ask("unpark")
    ask("queue discard", "Sharing", "--yes")
    ask("migrate --dry-run")
    ask("migrate", "--yes")


@tour
def setting_up(project, ask):
    project.gsd("hooks", "install")
    ask("hooks status")
    ask("guard")
    ask("config list")
    ask("config get", "commit_docs")
    ask("plugins")
    ask("plugins list")
    for words in ("skills install", "skills list", "skills uninstall"):
        ask(words, "--runtime", "codex")
    server = {"command": "true", "env": {"TOKEN": "${UNSET}"}}
    project.write(".mcp.json", json.dumps({"mcpServers": {"local": server}}))
    ask("mcp check", code=1)
    ask("workstreams create", "api")
    project.plan("01-01", folder=".planning/workstreams/api/phases/01-core", depends_on=["09-09"])
    ask("status", "--ws", "api")
    ask("workstreams list")


@tour
def workspaces(project, ask):
    project.plan("01-02", autonomous=False)
    project.plans("01-01")
    project.git("config", "--global", "gsd.repo.shop", project.path)
    made = ask("new-workspace", "--name", "launch", "--repos", "shop").json
    project.wave("exit 1", cwd=Path(made["path"], "shop"), code=1)
    ask("list-workspaces")
    ask("workspace status")
    ask("workspace sync")
    ask("workspace exec", "--", "echo hello")
    shutil.rmtree(Path(made["path"], "shop"))
    ask("list-workspaces")
    ask("workspace status", code=None)
    ask("workspace sync", code=1)
