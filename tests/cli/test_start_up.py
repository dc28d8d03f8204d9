"""Start-up is most of what `status` and the hooks take, so they import only what they need."""

import sys

import pytest

LIST_MODULES = """
import atexit, sys
from gsd_git.__main__ import main
atexit.register(lambda: print(*sys.modules, file=open(SCRATCH + "/modules", "w"), flush=True))
main()
"""
HEAVY = {"pygit2", "filelock", "rich", "psutil", "yaml", "importlib.metadata", "shutil", "sqlite3"}
FOR_READING = {"cli", "config", "git", "guards", "planning", "project", "redaction", "store"}


def imported(project, *args, **env):
    """All modules, and the names of our own packages among them."""
    script = project.scratch / "list.py"
    script.write_text(f"SCRATCH = {str(project.scratch)!r}{LIST_MODULES}")
    project.run(sys.executable, script, *args, env=env)
    modules = set((project.scratch / "modules").read_text().split())
    ours = (name.split(".") for name in modules if name.startswith("gsd_git."))
    return modules, {parts[1] for parts in ours if len(parts) > 2}


@pytest.mark.both_layouts
def test_status_imports_nothing_heavy_and_runs_git_three_times(project, layout):
    project.plans("01-01")
    trace = project.scratch / "trace"
    modules, packages = imported(project, "status", "--json", GIT_TRACE=str(trace))
    other = "dotplanning" if layout == "gsd" else "dotgsd"
    unused = {f"gsd_git.planning.{other}.layout", "gsd_git.planning.merging"}
    assert "click" in modules and not modules & (HEAVY | unused)
    assert packages <= {*FOR_READING, "reports", "run", "workflow"}
    assert trace.read_text().count("built-in: git") == 3


def test_the_hook_imports_only_what_reads_plans(project):
    project.plans("01-01")
    message = project.scratch / "message"
    message.write_text("fix(01-01): x\n")
    modules, packages = imported(project, "hook", "prepare-commit-msg", message, "message")
    assert "GSD-Plan: 01-01" in message.read_text()
    assert packages <= FOR_READING and not modules & HEAVY
