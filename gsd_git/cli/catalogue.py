"""Our commands by task, each with a summary and then examples. The help comes of this."""

GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "Start": {
        "demo": ("Watch a small project go through the pipeline",),
        "init": ("Set a project up", "--project-code PAY", "--layout gsd"),
        "new-project": (
            "Go from an idea to a roadmap",
            "--brief idea.md",
        ),
        "migrate": ("Turn .planning/ into .gsd/, or adopt gsd.db", "--dry-run", "--adopt"),
    },
    "Run plans": {
        "wave": (
            "Run the next wave, check it, and land it",
            "--dry-run",
            "3 --all --jobs 2",
            "--exec 'my-agent --unattended'",
            "--manual",
        ),
        "land": (
            "Check and land work that was done by hand",
            "03-02",
        ),
        "retry": ("Have the agent go on with a held plan", "03-02", "03-02 --manual"),
        "path": (
            "Print a plan's worktree",
            "03-02",
        ),
        "logs": ("Show a plan's output", "03-02 -f", "--check"),
    },
    "See": {
        "status": (
            "Show where the project is, and what to run",
            "--watch",
            "--json",
        ),
        "progress": ("The same as status",),
        "graph": ("Draw a phase's waves and dependencies", "3", "--mermaid"),
        "report": ("Write the project up as one HTML page", "-o report.html"),
        "history": (
            "List runs, with time and cost",
            "-n 5",
        ),
        "trace": ("Link commits, plans and tickets", "HEAD", "PAY-1734", "03-02"),
    },
    "The loop": {
        "next": (
            "Run the next unit of work",
            "--dry-run",
        ),
        "auto": (
            "Go on until a person is needed",
            "--agent codex",
        ),
        "discuss-phase": ("Settle a phase's open choices", "3", "3 --brief notes.md"),
        "research-phase": (
            "Research a phase",
            "3",
        ),
        "plan-phase": (
            "Write a phase's plans, and have them reviewed",
            "3 --skip-research",
        ),
        "execute-phase": (
            "Run a phase's plans, then verify it",
            "3",
        ),
        "verify-work": ("Check that a phase has met its goal", "3", "3 --approve"),
        "ship": ("Write a phase's pull request, or open it", "3", "3 --code-only --open"),
        "complete-milestone": (
            "Close the milestone, and tag it",
            "v1.0",
        ),
        "new-milestone": (
            "Define the next milestone",
            "--brief next.md",
        ),
    },
    "Single jobs": {
        "quick": (
            "Have one small job done",
            "'Fix the typo in the footer'",
        ),
        "debug": (
            "Have a bug tracked down and fixed",
            "'Export hangs on an empty ledger'",
        ),
        "map-codebase": ("Describe the code that is already there",),
        "code-review": (
            "Have a phase's code reviewed",
            "3",
        ),
        "secure-phase": (
            "Check a phase's declared mitigations",
            "3",
        ),
        "ui-phase": (
            "Write a phase's design contract",
            "3",
        ),
        "ui-review": (
            "Audit a phase's screens",
            "3",
        ),
        "dispatch": (
            "Run one role or one plan now",
            "nyquist-auditor 3",
            "03-02 --answer approved",
        ),
        "prompt": ("Print what an agent would be sent", "planner 3", "executor 03-02"),
    },
    "Steer": {
        "steer": (
            "Change course",
            "'Use Postgres, not SQLite'",
        ),
        "capture": (
            "Jot a thought down for later",
            "'Export needs a header row'",
        ),
        "triage": (
            "Sort the captured thoughts",
            "CAP-0a1b2c3d --as defer",
        ),
        "decide": (
            "Record a decision",
            "'Store cents' --why 'Floats drift'",
        ),
        "knowledge": (
            "Record a rule or a lesson",
            "'Never call the bank from a test'",
        ),
        "phase": ("Add, insert and remove phases", "add 'User auth'", "insert 3 'Hot fix'"),
        "skip": ("Drop a plan without running it", "03-02", "--phase 3"),
        "queue": ("List, add and reorder milestones", "add Sharing", "reorder Sharing"),
        "park": (
            "Set a milestone aside",
            "--reason 'Waiting for legal'",
        ),
        "unpark": ("Bring a parked milestone back",),
    },
    "Recover": {
        "pause": ("Let running plans land, and start no more",),
        "stop": ("End the run now, and keep its work",),
        "resume": ("Go on with a run that was cut short",),
        "undo": ("Take landed plans back, with new commits", "--dry-run", "03-02", "--phase 3"),
        "cleanup": ("Free what landed plans have left behind", "--dry-run", "--abandon 03-02"),
        "doctor": (
            "Find problems, and fix those that it can",
            "--fix",
        ),
    },
    "Guards and tickets": {
        "hooks": (
            "Install hooks for your own commits",
            "install",
        ),
        "guard": (
            "Refuse `git clean` in this worktree",
            "on",
        ),
        "ticket": (
            "Show or set a phase's ticket",
            "3 PAY-1734",
        ),
    },
    "Many timelines and repositories": {
        "workstreams": (
            "Keep several timelines in one repository",
            "create billing",
            "switch billing",
        ),
        "new-workspace": (
            "Put several repositories side by side",
            "--name launch --repos api,web",
        ),
        "workspace": ("See, sync and run across a workspace", "status", "exec -- git gsd wave"),
        "list-workspaces": ("List the workspaces",),
        "remove-workspace": (
            "Remove one, if nothing would be lost",
            "launch",
        ),
    },
    "Set up and extend": {
        "config": ("Show and change settings", "list", "set workflow.test_command 'make check'"),
        "skills": (
            "Teach your own agent to drive git gsd",
            "install",
            "install --runtime codex --local",
        ),
        "mcp": (
            "Serve tools to an agent; check .mcp.json",
            "check --connect",
        ),
        "plugins": (
            "List plugins, or switch one off",
            "disable notify",
        ),
        "completion": (
            "Print a shell's completion script",
            "bash",
        ),
    },
}
EXAMPLES = {name: about[1:] for group in GROUPS.values() for name, about in group.items()}
SUMMARIES = {name: about[0] for group in GROUPS.values() for name, about in group.items()}
# Upstream's names for what goes by another here.
UPSTREAMS = {
    **{f"{verb}-phase": f"phase {verb}" for verb in ("add", "insert", "remove")},
    "pause-work": "pause",
    "resume-work": "resume",
    "autonomous": "auto",
    "undo-task": "undo",
    "reset-slice": "undo --phase",
    "prefs": "config",
    "help": "-h",
    "discuss": "discuss-phase",
    "codebase": "map-codebase",
    "extensions": "plugins",
    "visualize": "graph",
    "export": "report",
}
HIDDEN = ("hook", "complete")
# Each package under `commands/`, with the commands that have a module of their own name there.
_MODULES = {
    "start": ("demo", "init", "migrate"),
    "plans": ("wave", "land", "retry", "path", "logs"),
    "see": ("status", "graph", "report", "history", "trace"),
    "loop": ("ship",),
    "steer": ("phase",),
    "recover": ("pause", "stop", "resume", "undo", "cleanup", "doctor"),
    "guards": ("hook", "hooks", "guard", "ticket"),
    "timelines": (
        "workstreams",
        "new-workspace",
        "workspace",
        "list-workspaces",
        "remove-workspace",
    ),
    "setup": ("config", "skills", "mcp", "plugins", "completion"),
}
# Commands that do not have a module of their own name.
_SHARING = {
    "loop.steps": ("auto", "dispatch", "next", "prompt"),
    "steer.steering": ("capture", "park", "queue", "skip", "steer", "triage", "unpark"),
    "steer.memory": ("decide", "knowledge"),
    "start.milestones": ("complete-milestone", "new-milestone", "new-project"),
    "setup.completion": ("complete",),
    "see.status": ("progress",),
    "loop.phase_work": (
        *("discuss-phase", "research-phase", "plan-phase", "execute-phase", "verify-work"),
        *("code-review", "secure-phase", "ui-phase", "ui-review", "map-codebase", "quick", "debug"),
    ),
}


def sources() -> dict[str, str]:
    modules = {name: f"{group}.{name}" for group, names in _MODULES.items() for name in names}
    modules |= {name: module for module, names in _SHARING.items() for name in names}
    attributes = {"progress": "status", "next": "next_"}
    return {
        name: f"gsd_git.cli.commands.{modules[name]}:{attributes.get(name, name)}".replace("-", "_")
        for name in (*EXAMPLES, *HIDDEN)
    }
