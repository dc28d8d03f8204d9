"""The diagnoser finds the cause of each failure that a person has reported."""

import re
from datetime import datetime

from gsd_git.agents.role import ABOUT_PHASE, BUILDER, Output, Role
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import SHELL, Phase
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.verdicts.report import Report, labelled_as_written


class Diagnoser(Role):
    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        from gsd_git.planning.uat_file import UatFile

        path = output.path_of("uat_results")
        file = UatFile(read_text(output.files, path) or "", path)
        # A failure that was reported meanwhile has not been looked at.
        asked = set(map(int, output.unit.values["steps"].split()))
        if not asked.intersection(step.number for step in file.undiagnosed):
            return {}
        causes = _causes(output.report)
        file.diagnose({number: causes.get(number, "") for number in asked}, output.unit.output)
        return {path: file.text(now, {})}

    def found(self, output: Output) -> list[str]:
        causes = _causes(output.report)
        return [f"step {n}: {cause}" for n, cause in causes.items()] or super().found(output)

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        from gsd_git.planning.uat_file import UatFile

        path = layout.documents(files, config, phase)["uat_results"]
        steps = UatFile(read_text(files, path) or "", path).undiagnosed
        if not steps:
            raise InputError("no failure waits for a diagnosis", "`git gsd uat` records them.")
        request = "\n".join(
            f"- Step {step.number}: {step.name}\n  Expected: {' '.join(step.expected.split())}\n"
            f"  The person said: {' '.join(step.reported.split())}"
            for step in steps
        )
        return {"request": request, "steps": " ".join(str(step.number) for step in steps)}


def _causes(report: Report) -> dict[int, str]:
    document, found = report.document, {}
    for heading in document.headings:
        if title := re.match(r"(?i)(?:step|test) (\d{1,6})", heading.text):
            lines = [document.lines[number] for number in heading.body]
            paragraphs = "\n".join(lines).replace("\n**", "\n\n**").split("\n\n")
            joined = (" ".join(paragraph.split()) for paragraph in paragraphs)
            found[int(title[1])] = labelled_as_written(joined, "root cause")
    return {number: cause for number, cause in found.items() if cause}


DIAGNOSER = Diagnoser(
    "diagnoser",
    "{diagnosis}",
    (*ABOUT_PHASE, "{uat_results}", "{diagnosis}"),
    (SHELL,),
    tiers=BUILDER,
)
