"""The rethinker proposes changes to the milestones and phases. It makes none itself."""

from gsd_git.agents.role import ABOUT_MILESTONE, THINKER, Role, Scope
from gsd_git.config import Config
from gsd_git.model import RETHINKER_NAME, Phase
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Layout
from gsd_git.planning.overview import overview


class Rethinker(Role):
    """Checking its output takes the unlanded work too, so `landing/rules/proposal.py` does that."""

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        lines = overview(layout, files, layout.load(files, config)) or ["No milestone is open."]
        return {"overview": "\n".join(f"    {line}" for line in lines), "unlanded": ""}


RETHINKER = Rethinker(
    RETHINKER_NAME,
    "{triage}/PROPOSAL.json",
    (*ABOUT_MILESTONE, "{history}", "{captures}"),
    tiers=THINKER,
    scope=Scope.JOB,
)
