"""For tests of the loop: one scripted agent that plays every role."""

import os
from pathlib import Path

from harness import Project, write_script

SCRIPT = f"sh {Path(__file__).with_name('roles_agent.sh')}"
AGENT = ("--exec", SCRIPT)
QUICK = {"research": False, "plan_check": False}
# A twist for a whole loop whose subject is neither the stumbles nor the way to a second phase.
SHORT_WAY = "one_phase=1; once() { false; }"


def twist(project, script):
    """Runs before the scripted agent's usual work, and may `exit` in its place."""
    (project.scratch / "twist").write_text(script)


def next_unit(project):
    return project.gsd("next", "--dry-run", "--json").json


def from_nothing(tmp_path, *init):
    (tmp_path / "shop").mkdir()
    (tmp_path / "brief.md").write_text("# Shop\r\n\r\nSell tea.\r\n")
    shop = Project(tmp_path / "shop", tmp_path)
    for command in init:
        shop.gsd(*command)
    shop.gsd("new-project", "--brief", tmp_path / "brief.md", *AGENT)
    return shop


def fake_claude(project, body):
    """It speaks Claude Code's output format."""
    write_script(project.scratch / "bin/claude", f'echo "$GSD_ROLE $*" >>"$SCRATCH/argv"; {body}')
    return {"PATH": f"{project.scratch}/bin:{os.environ['PATH']}"}
