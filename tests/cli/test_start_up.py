"""Start-up is most of what `status` takes, so it imports and asks only what it needs."""

import sys

import pytest

LIST_MODULES = """
import atexit, sys
from gsd_git.__main__ import main
atexit.register(lambda: print(*sys.modules, file=open(SCRATCH + "/modules", "w"), flush=True))
main()
"""


@pytest.mark.both_layouts
def test_status_imports_nothing_heavy_and_runs_git_three_times(project, layout):
    project.plans("01-01")
    script, trace = project.scratch / "list.py", project.scratch / "trace"
    script.write_text(f"SCRATCH = {str(project.scratch)!r}{LIST_MODULES}")
    project.run(sys.executable, script, "status", "--json", env={"GIT_TRACE": str(trace)})
    modules = set((project.scratch / "modules").read_text().split())
    other = "dotplanning" if layout == "gsd" else "dotgsd"
    heavy = {"pygit2", "filelock", "rich", "psutil", "yaml", "importlib.metadata"}
    assert "click" in modules and not modules & {*heavy, f"gsd_git.planning.{other}.layout"}
    assert trace.read_text().count("built-in: git") == 3
