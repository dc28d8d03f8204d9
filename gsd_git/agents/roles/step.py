"""A step of a workflow. Its prompt, its output and its paths come from the workflow's file."""

from datetime import datetime

from gsd_git.agents.role import BUILDER, Output, Role, Scope
from gsd_git.agents.roles.quick import Job
from gsd_git.planning.files import find, read_text
from gsd_git.planning.job_file import JOB_FILE, job_text, with_base


class StepRole(Job):
    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        unit = output.unit
        if not (step := unit.step):
            return {}
        path = find(output.files, unit.folder, JOB_FILE) or f"{unit.folder}/{JOB_FILE}"
        old = read_text(output.files, path)
        new = old or job_text(step.workflow, unit.values["request"], step.outputs)
        if step.check and unit.writes:
            new = with_base(new, step.base)
        return {} if new == old else {path: new}


def step_role(name: str) -> Role:
    return StepRole(name, tiers=BUILDER, scope=Scope.JOB)
