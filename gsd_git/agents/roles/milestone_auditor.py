"""The milestone auditor checks requirements and wiring across the phases of `.planning/`."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_PROJECT, BUILDER, Output, Role, Scope
from gsd_git.config import Config
from gsd_git.model import SHELL, Phase
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Layout
from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.kinds import PLANS_AUDITED
from gsd_git.planning.verdicts.milestone import read_audit
from gsd_git.planning.verdicts.report import Report, entries, text_of


class MilestoneAuditor(Role):
    def problems(self, output: Output) -> Iterator[str]:
        return output.verdict_problems("status", words.MILESTONE_AUDIT)

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        path = output.unit.output
        values = {
            "milestone": output.layout.current_milestone(output.files)[0],
            "audited": now.isoformat(timespec="seconds"),
            PLANS_AUDITED: str(output.project.plans_done),
        }
        # Upstream reads only the status, so that has to say what the rest of the file comes to.
        items = read_audit(Report(output.with_values(values)[path], path))
        if any(item.is_blocking for item in items):
            values["status"] = "gaps_found"
        return output.with_values(values)

    def found(self, output: Output) -> list[str]:
        debt = entries(output.report.under("tech debt"), whole=True)
        return [*super().found(output), *map(text_of, debt)]

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        project = layout.load(files, config)
        phases = [each for each in project.phases if each.in_scope]
        lines = [f"- {each.heading}, in `{each.folder}`" for each in phases]
        lines += [
            f"- Still open: {item.line} (`{item.path}`)" for each in phases for item in each.open
        ]
        later = {each.id for each in project.phases if not each.in_scope}
        for requirement in layout.requirements(files):
            if requirement.phase not in later:
                owner = f"phase {requirement.phase}" if requirement.phase else "NO PHASE"
                state = "recorded as met" if requirement.is_met else "NOT RECORDED AS MET"
                lines.append(f"- {requirement.id} ({owner}, {state}): {requirement.text}")
        return {"on_record": "\n".join(lines)}


MILESTONE_AUDITOR = MilestoneAuditor(
    "milestone-auditor",
    "{milestone_audit}",
    (*ABOUT_PROJECT, "{verifications}", "{milestone_audit}"),
    (SHELL,),
    tiers=BUILDER,
    scope=Scope.BUILT_MILESTONE,
)
