"""Our commands, grouped as in the help. To add one, write its module and give it an entry here."""

from typing import NamedTuple

# In place of the summary of a command that the help leaves out.
HIDDEN = ""


class Group(NamedTuple):
    title: str
    # Under `commands/`.
    package: str


class Entry:
    """`module` is in the group's package. Add `:function` if that is not named as the command."""

    def __init__(self, name: str, module: str, summary: str, *examples: str) -> None:
        self.name = name
        self.module, _, function = module.partition(":")
        self.function = function or name.replace("-", "_")
        self.summary = summary
        self.examples = [f"git gsd {name} {arguments}" for arguments in examples]


GROUPS: dict[Group, tuple[Entry, ...]] = {
    Group("Start a project", "start"): (
        Entry("demo", "demo", "Watch an example project run, with no agent needed"),
        Entry("init", "init", "Set up a project for GSD", "--project-code PAY", "--layout gsd"),
        Entry(
            "new-project",
            "new_project",
            "Turn an idea into requirements and a roadmap",
            "'A shop that sells tea'",
            "--brief idea.md --skip-research",
        ),
        Entry(
            "migrate",
            "migrate",
            "Convert .planning/ to .gsd/, or take over a gsd.db",
            "--dry-run",
            "--adopt",
        ),
    ),
    Group("Run plans", "plans"): (
        Entry(
            "wave",
            "wave",
            "Run the next wave of plans, check it, and land it",
            "--dry-run",
            "3 --all --jobs 2",
            "--exec 'my-agent --unattended'",
            "--acp 'gemini --acp'",
            "--manual",
            "--review",
        ),
        Entry(
            "diff",
            "diff",
            "Show what a plan changes, and which gates it passed",
            "03-02",
            "03-02 --stat",
        ),
        Entry("check", "check", "Run the tests and other gates on your working tree", "--json"),
        Entry("land", "land", "Check finished work, and merge it into your branch", "03-02"),
        Entry(
            "retry",
            "retry",
            "Send a plan back to its agent to be fixed or changed",
            "03-02",
            "03-02 03-03 -m 'Use the existing parser'",
            "03-02 --manual",
        ),
        Entry("path", "path", "Print the path of a plan's worktree", "03-02"),
        Entry("logs", "logs", "Show the output of a plan's agent and gates", "03-02 -f", "--check"),
    ),
    Group("See where things stand", "see"): (
        Entry(
            "status", "status", "Show progress, and the command to run next", "--watch", "--json"
        ),
        Entry("progress", "status:status", "Do the same as status"),
        Entry("graph", "graph", "Draw a phase's plans and their dependencies", "3", "--mermaid"),
        Entry(
            "report", "report", "Write a report on the project as one HTML page", "-o report.html"
        ),
        Entry("history", "history", "List past runs, with their time and cost", "-n 5"),
        Entry(
            "trace",
            "trace",
            "Show how commits, plans and tickets are linked",
            "HEAD",
            "PAY-1734",
            "03-02",
        ),
    ),
    Group("Plan, build and ship", "loop"): (
        Entry(
            "next",
            "steps:next_",
            "Run the one step that is due next",
            "--dry-run",
            "--dry-run --verbose",
        ),
        Entry(
            "auto",
            "steps",
            "Run step after step, until done or you are needed",
            "--agent codex",
            "--to 4 --wait",
        ),
        Entry(
            "notifications", "notifications", "List everything that is waiting for you", "--json"
        ),
        Entry(
            "answer",
            "notifications",
            "Reply to a question or a review that is waiting",
            "03-02 'Use SQLite'",
            "03 yes",
        ),
        Entry(
            "discuss-phase",
            "phase_work",
            "Make the decisions that a phase's planner needs",
            "3",
            "3 --brief notes.md",
        ),
        Entry(
            "research-phase",
            "phase_work",
            "Have agents research a phase or a topic",
            "3",
            "'Sources of tax rates'",
        ),
        Entry(
            "plan-phase",
            "phase_work",
            "Have a phase's plans written and reviewed",
            "3 --skip-research",
            "3 'Keep the old export format'",
        ),
        Entry(
            "execute-phase", "phase_work", "Run all of a phase's plans, then verify the phase", "3"
        ),
        Entry(
            "verify-work",
            "verify_work",
            "Have an agent check that a phase has met its goal",
            "3",
            "3 --fail 'The total is a cent short'",
            "3 --approve",
        ),
        Entry(
            "uat",
            "uat",
            "Try a phase yourself, one guided step at a time",
            "3",
            "3 --step 2 --pass",
        ),
        Entry(
            "ship",
            "ship",
            "Write a pull request for a phase, or open it",
            "3",
            "3 --code-only --open",
        ),
        Entry(
            "complete-milestone", "milestones", "Close the current milestone, and tag it", "v1.0"
        ),
        Entry(
            "new-milestone",
            "milestones",
            "Describe the next milestone, and get its roadmap",
            "--brief next.md",
        ),
    ),
    Group("Run a single job", "jobs"): (
        Entry(
            "quick",
            "quick",
            "Have an agent do one small job, outside any phase",
            "'Fix the typo in the footer'",
        ),
        Entry(
            "debug",
            "quick",
            "Have an agent find the cause of a bug and fix it",
            "'Export hangs on an empty ledger'",
        ),
        Entry(
            "start",
            "start",
            "Run a workflow, such as a bug fix or a refactoring",
            "bugfix 'The total is a cent short'",
            "spike 'Is SQLite fast enough for the import?'",
        ),
        Entry("templates", "start", "List the workflows that `start` can run", "bugfix"),
        Entry("map-codebase", "audits", "Have agents describe the existing code"),
        Entry("code-review", "audits", "Have an agent review a phase's code", "3", "3 --fix"),
        Entry("secure-phase", "audits", "Have an agent check a phase's code for security", "3"),
        Entry(
            "validate-phase", "audits", "Have a test written for each requirement of a phase", "3"
        ),
        Entry("audit-milestone", "audits", "Check that the milestone meets its requirements"),
        Entry("ui-phase", "audits", "Have the design of a phase's screens written down", "3"),
        Entry("ui-review", "audits", "Have an agent review a phase's screens", "3"),
        Entry(
            "dispatch",
            "dispatch",
            "Run one role or one plan now",
            "nyquist-auditor 3",
            "replan 3 'Use the new tax API'",
            "03-02 --answer approved",
        ),
        Entry(
            "prompt",
            "prompt",
            "Print the prompt that an agent would be given",
            "planner 3",
            "executor 03-02",
        ),
        Entry(
            "run-hook", "run_hook", "Run a post-unit hook now, or list the hooks", "review 03-02"
        ),
    ),
    Group("Change course", "steer"): (
        Entry(
            "steer",
            "steering",
            "Tell the agents about a change of direction",
            "'Use Postgres, not SQLite'",
        ),
        Entry(
            "capture", "steering", "Note an idea to deal with later", "'Export needs a header row'"
        ),
        Entry(
            "triage",
            "steering",
            "Have an agent sort the ideas that you noted",
            "CAP-0a1b2c3d --as defer",
        ),
        Entry("todo", "todo", "Keep a list of things to do", "add 'Round half to even'"),
        Entry(
            "decide",
            "memory",
            "Record a decision for agents to follow",
            "'Store cents' --why 'Floats drift'",
        ),
        Entry(
            "knowledge",
            "memory",
            "Record a rule or a lesson for agents to follow",
            "'Never call the bank from a test'",
        ),
        Entry(
            "phase",
            "phase",
            "Add, change, move and remove phases",
            "add 'User auth'",
            "insert 3 'Hot fix'",
        ),
        Entry("skip", "steering", "Drop a plan without running it", "03-02", "--phase 3"),
        Entry(
            "queue",
            "steering",
            "List, add and reorder the coming milestones",
            "add Sharing",
            "reorder Sharing",
        ),
        Entry("park", "steering", "Set a milestone aside", "--reason 'Waiting for legal'"),
        Entry("unpark", "steering", "Put a parked milestone back in the queue"),
        Entry("rethink", "rethink", "Ask an agent to reorganise the roadmap", "'Billing first'"),
    ),
    Group("Recover", "recover"): (
        Entry("pause", "pause", "Pause the run after its running plans have landed"),
        Entry("stop", "stop", "Stop the run at once, and keep its work"),
        Entry("resume", "resume", "Continue a run that was paused, stopped or killed"),
        Entry(
            "undo",
            "undo",
            "Revert work that has landed, with new commits",
            "--dry-run",
            "03-02",
            "--phase 3",
        ),
        Entry(
            "restore",
            "restore",
            "Bring back your files that vanished during a wave",
            "3fa9c2d1",
            "3fa9c2d1 notes.txt user.name",
        ),
        Entry(
            "cleanup",
            "cleanup",
            "Delete worktrees and files that are no longer needed",
            "--dry-run",
            "--abandon 03-02",
        ),
        Entry("doctor", "doctor", "Look for problems, and say how to fix them", "--fix"),
        Entry("forensics", "forensics", "Find out why work has failed", "03-02", "--no-agent"),
    ),
    Group("Guards and tickets", "guards"): (
        Entry("hooks", "hooks", "Manage the git hooks for your own commits", "install"),
        Entry("guard", "guard", "Make git refuse `git clean` in this worktree", "on"),
        Entry("ticket", "ticket", "Show or set a phase's ticket", "3 PAY-1734"),
        Entry("hook", "hook", HIDDEN),
    ),
    Group("Workstreams and workspaces", "timelines"): (
        Entry(
            "workstreams",
            "workstreams",
            "Keep several separate roadmaps in one repository",
            "create billing",
            "switch billing",
        ),
        Entry(
            "new-workspace",
            "new_workspace",
            "Create a workspace from several repositories",
            "--name launch --repos api,web",
        ),
        Entry(
            "workspace",
            "workspace",
            "Work on all the repositories of a workspace together",
            "status",
            "exec -- git gsd wave",
        ),
        Entry("list-workspaces", "list_workspaces", "List your workspaces"),
        Entry(
            "remove-workspace",
            "remove_workspace",
            "Remove a workspace, unless work would be lost",
            "launch",
        ),
    ),
    Group("Set up and extend", "setup"): (
        Entry(
            "config",
            "config",
            "Show and change settings",
            "list",
            "set workflow.test_command 'make check'",
        ),
        Entry(
            "set-profile",
            "set_profile",
            "Choose stronger or cheaper models",
            "budget",
            "quality --personal",
        ),
        Entry(
            "skills",
            "skills",
            "Teach your own agent to use git gsd",
            "install",
            "install --runtime codex --local",
        ),
        Entry(
            "mcp", "mcp", "Run as an MCP server, or check the project's servers", "check --connect"
        ),
        Entry("plugins", "plugins", "List the plugins, or turn one off or on", "disable notify"),
        Entry("completion", "completion", "Print the tab completion script for your shell", "bash"),
        Entry("complete", "completion", HIDDEN),
        Entry(
            "help",
            "help:help_",
            "List the commands, or explain one",
            "wave",
            "phase add",
            "add-phase",
        ),
    ),
    Group("Work with a team", "teams"): (
        Entry(
            "sync",
            "sync",
            "Fetch your team's work, and merge it into your branch",
            "origin/main",
            "--no-fetch",
        ),
        Entry(
            "ci",
            "ci",
            "Check a pull request's commits for planning problems",
            "origin/main..HEAD",
            "origin/main..HEAD --verify",
        ),
    ),
}
ENTRIES = {entry.name: entry for entries in GROUPS.values() for entry in entries}
# The help begins with these.
DAILY_TITLE = "Commands for every day"
DAILY = ("status", "next", "auto", "wave", "logs", "diff", "retry", "land", "quick", "ship")


def sources() -> dict[str, str]:
    return {
        entry.name: f"gsd_git.cli.commands.{group.package}.{entry.module}:{entry.function}"
        for group, entries in GROUPS.items()
        for entry in entries
    }


def listed(group: Group) -> list[Entry]:
    return [entry for entry in GROUPS[group] if entry.summary != HIDDEN]
