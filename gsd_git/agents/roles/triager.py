"""The triager sorts the thoughts that have been captured."""

import re
from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import Output, Role, Scope
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Layout
from gsd_git.planning.memory import inbox
from gsd_git.planning.memory.paths import CAPTURES
from gsd_git.wording import listing


def triage_values(files: Files, root: str, *, of_agents: bool) -> dict[str, str] | None:
    """For its prompt, if any capture is pending. Agents' own could keep a run going for ever."""
    pending = [item for item in inbox.read(files, root, CAPTURES) if item.status == "pending"]
    items = [item for item in pending if of_agents or "by" not in item.fields]
    if not items:
        return None
    request = "\n".join(f"- {item.id}: {item.text}" for item in items)
    return {"focus": items[-1].id, "request": request}


class Triager(Role):
    def problems(self, output: Output) -> Iterator[str]:
        verdicts = inbox.verdicts_in(output.text)
        asked = re.findall(r"(?m)^- (CAP-\w+):", output.unit.values["request"])
        if unsorted := [id for id in asked if id not in verdicts]:
            yield f"There is no line such as `{unsorted[0]}: defer - why` for {listing(unsorted)}."

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        from gsd_git.planning.memory import learning

        request = output.unit.values["request"]
        verdicts = {
            id: said for id, said in inbox.verdicts_in(output.text).items() if id in request
        }
        return learning.triaged(output.files, output.layout.planning, verdicts, now)

    def found(self, output: Output) -> list[str]:
        return [f"{id}: {kind}" for id, (kind, _) in inbox.verdicts_in(output.text).items()]

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        values = triage_values(files, layout.planning.root, of_agents=True)
        if not values:
            raise InputError("no capture is pending", "`git gsd capture TEXT` adds one.")
        return values


TRIAGER = Triager(
    "triager", "{triage}/{focus}.md", ("{project}", "{brief}", "{roadmap}"), scope=Scope.PROJECT
)
