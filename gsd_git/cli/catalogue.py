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
    Group("Start", "start"): (
        Entry("demo", "demo", "Watch a small project go through the pipeline"),
        Entry("init", "init", "Set a project up", "--project-code PAY", "--layout gsd"),
        Entry(
            "new-project",
            "new_project",
            "Go from an idea to a roadmap",
            "'A shop that sells tea'",
            "--brief idea.md --skip-research",
        ),
        Entry(
            "migrate",
            "migrate",
            "Turn .planning/ into .gsd/, or adopt gsd.db",
            "--dry-run",
            "--adopt",
        ),
    ),
    Group("Run plans", "plans"): (
        Entry(
            "wave",
            "wave",
            "Run the next wave, check it, and land it",
            "--dry-run",
            "3 --all --jobs 2",
            "--exec 'my-agent --unattended'",
            "--acp 'gemini --acp'",
            "--manual",
            "--review",
        ),
        Entry("diff", "diff", "Show a plan's change, with its evidence", "03-02", "03-02 --stat"),
        Entry("check", "check", "Run the gates here, and a plan's verify commands", "--json"),
        Entry("land", "land", "Land work that was reviewed, or done by hand", "03-02"),
        Entry(
            "retry",
            "retry",
            "Send held or waiting plans back to the agent",
            "03-02",
            "03-02 03-03 -m 'Use the existing parser'",
            "03-02 --manual",
        ),
        Entry("path", "path", "Print a plan's worktree", "03-02"),
        Entry("logs", "logs", "Show a plan's output", "03-02 -f", "--check"),
    ),
    Group("See", "see"): (
        Entry(
            "status", "status", "Show where the project is, and what to run", "--watch", "--json"
        ),
        Entry("progress", "status:status", "The same as status"),
        Entry("graph", "graph", "Draw a phase's waves and dependencies", "3", "--mermaid"),
        Entry("report", "report", "Write the project up as one HTML page", "-o report.html"),
        Entry("history", "history", "List runs, with time and cost", "-n 5"),
        Entry("trace", "trace", "Link commits, plans and tickets", "HEAD", "PAY-1734", "03-02"),
    ),
    Group("The loop", "loop"): (
        Entry(
            "next", "steps:next_", "Run the next unit of work", "--dry-run", "--dry-run --verbose"
        ),
        Entry("auto", "steps", "Go on until a person is needed", "--agent codex", "--to 4 --wait"),
        Entry("notifications", "notifications", "List what waits for you", "--json"),
        Entry(
            "answer",
            "notifications",
            "Answer it, from any terminal",
            "03-02 'Use SQLite'",
            "03 yes",
        ),
        Entry(
            "discuss-phase",
            "phase_work",
            "Settle a phase's open choices",
            "3",
            "3 --brief notes.md",
        ),
        Entry(
            "research-phase",
            "phase_work",
            "Research a phase or a topic",
            "3",
            "'Sources of tax rates'",
        ),
        Entry(
            "plan-phase",
            "phase_work",
            "Write a phase's plans, and have them reviewed",
            "3 --skip-research",
            "3 'Keep the old export format'",
        ),
        Entry("execute-phase", "phase_work", "Run a phase's plans, then verify it", "3"),
        Entry(
            "verify-work",
            "verify_work",
            "Check that a phase has met its goal",
            "3",
            "3 --fail 'The total is a cent short'",
            "3 --approve",
        ),
        Entry("uat", "uat", "Try a phase yourself, step by step", "3", "3 --step 2 --pass"),
        Entry(
            "ship", "ship", "Write a phase's pull request, or open it", "3", "3 --code-only --open"
        ),
        Entry("complete-milestone", "milestones", "Close the milestone, and tag it", "v1.0"),
        Entry("new-milestone", "milestones", "Define the next milestone", "--brief next.md"),
    ),
    Group("Single jobs", "jobs"): (
        Entry("quick", "quick", "Have one small job done", "'Fix the typo in the footer'"),
        Entry(
            "debug",
            "quick",
            "Have a bug tracked down and fixed",
            "'Export hangs on an empty ledger'",
        ),
        Entry("map-codebase", "audits", "Describe the code that is already there"),
        Entry("code-review", "audits", "Have a phase's code reviewed", "3", "3 --fix"),
        Entry("secure-phase", "audits", "Check a phase's declared mitigations", "3"),
        Entry("validate-phase", "audits", "Give each of a phase's requirements a test", "3"),
        Entry("audit-milestone", "audits", "Check requirements and wiring across phases"),
        Entry("ui-phase", "audits", "Write a phase's design contract", "3"),
        Entry("ui-review", "audits", "Audit a phase's screens", "3"),
        Entry(
            "dispatch",
            "dispatch",
            "Run one role or one plan now",
            "nyquist-auditor 3",
            "replan 3 'Use the new tax API'",
            "03-02 --answer approved",
        ),
        Entry(
            "prompt", "prompt", "Print what an agent would be sent", "planner 3", "executor 03-02"
        ),
        Entry(
            "run-hook", "run_hook", "Run a post-unit hook now, or list the hooks", "review 03-02"
        ),
    ),
    Group("Steer", "steer"): (
        Entry("steer", "steering", "Change course", "'Use Postgres, not SQLite'"),
        Entry("capture", "steering", "Jot a thought down for later", "'Export needs a header row'"),
        Entry("triage", "steering", "Sort the captured thoughts", "CAP-0a1b2c3d --as defer"),
        Entry("todo", "todo", "Add, list and finish todos", "add 'Round half to even'"),
        Entry("decide", "memory", "Record a decision", "'Store cents' --why 'Floats drift'"),
        Entry(
            "knowledge", "memory", "Record a rule or a lesson", "'Never call the bank from a test'"
        ),
        Entry(
            "phase",
            "phase",
            "Add, insert and remove phases",
            "add 'User auth'",
            "insert 3 'Hot fix'",
        ),
        Entry("skip", "steering", "Drop a plan without running it", "03-02", "--phase 3"),
        Entry(
            "queue",
            "steering",
            "List, add and reorder milestones",
            "add Sharing",
            "reorder Sharing",
        ),
        Entry("park", "steering", "Set a milestone aside", "--reason 'Waiting for legal'"),
        Entry("unpark", "steering", "Bring a parked milestone back"),
    ),
    Group("Recover", "recover"): (
        Entry("pause", "pause", "Let running plans land, and start no more"),
        Entry("stop", "stop", "End the run now, and keep its work"),
        Entry("resume", "resume", "Go on with a run that was cut short"),
        Entry(
            "undo",
            "undo",
            "Take landed plans back, with new commits",
            "--dry-run",
            "03-02",
            "--phase 3",
        ),
        Entry(
            "restore",
            "restore",
            "Bring back what of yours vanished during a wave",
            "3fa9c2d1",
            "3fa9c2d1 notes.txt user.name",
        ),
        Entry(
            "cleanup",
            "cleanup",
            "Free what landed plans have left behind",
            "--dry-run",
            "--abandon 03-02",
        ),
        Entry("doctor", "doctor", "Find problems, and fix those that it can", "--fix"),
    ),
    Group("Guards and tickets", "guards"): (
        Entry("hooks", "hooks", "Install hooks for your own commits", "install"),
        Entry("guard", "guard", "Refuse `git clean` in this worktree", "on"),
        Entry("ticket", "ticket", "Show or set a phase's ticket", "3 PAY-1734"),
        Entry("hook", "hook", HIDDEN),
    ),
    Group("Many timelines and repositories", "timelines"): (
        Entry(
            "workstreams",
            "workstreams",
            "Keep several timelines in one repository",
            "create billing",
            "switch billing",
        ),
        Entry(
            "new-workspace",
            "new_workspace",
            "Put several repositories side by side",
            "--name launch --repos api,web",
        ),
        Entry(
            "workspace",
            "workspace",
            "See, sync and run across a workspace",
            "status",
            "exec -- git gsd wave",
        ),
        Entry("list-workspaces", "list_workspaces", "List the workspaces"),
        Entry(
            "remove-workspace", "remove_workspace", "Remove one, if nothing would be lost", "launch"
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
            "Teach your own agent to drive git gsd",
            "install",
            "install --runtime codex --local",
        ),
        Entry("mcp", "mcp", "Serve tools to an agent; check .mcp.json", "check --connect"),
        Entry("plugins", "plugins", "List plugins, or switch one off", "disable notify"),
        Entry("completion", "completion", "Print a shell's completion script", "bash"),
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
    Group("Teams", "teams"): (
        Entry("sync", "sync", "Bring in what your team has pushed", "origin/main", "--no-fetch"),
        Entry(
            "ci",
            "ci",
            "Check a range of commits, as for a pull request",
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
