"""A step of a workflow. Its prompt, its output and its paths come from the workflow's file."""

from datetime import datetime

from gsd_git.agents.role import BUILDER, Output, Role, Scope
from gsd_git.agents.roles.quick import Job
from gsd_git.planning.files import find
from gsd_git.planning.job_file import JOB_FILE, JobFile, job_text


class StepRole(Job):
    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        unit = output.unit
        if not unit.step or find(output.files, unit.folder, JOB_FILE):
            return {}
        job = JobFile(unit.step.outputs, unit.step.base)
        text = job_text(unit.step.workflow, unit.values["request"], job)
        return {f"{unit.folder}/{JOB_FILE}": text}


def step_role(name: str) -> Role:
    return StepRole(name, tiers=BUILDER, scope=Scope.JOB)
