"""What a plugin can implement. docs/plugins.md describes each."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pluggy

from gsd_git.host import NAMESPACE
from gsd_git.model import Candidate, Event, Plan

if TYPE_CHECKING:
    from gsd_git.agents.role import Role
    from gsd_git.agents.runtime import Runtime
    from gsd_git.workflow.forge import Forge
    from gsd_git.workflow.notifications import Notification
    from gsd_git.workflow.rules import Rule

hookspec = pluggy.HookspecMarker(NAMESPACE)


class Hooks(Protocol):
    @hookspec
    def gsd_commands(self) -> Mapping[str, str]:
        """Click commands as `{"name": "module:attribute"}`, imported only when they run."""

    @hookspec
    def gsd_runtimes(self) -> "Iterable[Runtime]":
        """Agent programs that `--agent` can name."""

    @hookspec
    def gsd_roles(self) -> "Iterable[Role]":
        """Roles that `dispatch`, `prompt` and the settings can name."""

    @hookspec
    def gsd_workflows(self) -> Iterable[Path]:
        """Workflow files, which `start` knows by their names without `.yaml`."""

    @hookspec
    def gsd_rules(self) -> "Iterable[Rule]":
        """Rules that add units to the loop."""

    @hookspec
    def gsd_forges(self) -> "Iterable[Forge]":
        """Hosts on which `ship --open` can open a pull request."""

    @hookspec(firstresult=True)
    def gsd_ticket(self, plan: Plan, checkout: Path) -> str | None:
        """The plan's ticket. The first answer wins over `plan.ticket`, which the files give."""

    @hookspec
    def gsd_before_land(self, candidate: Candidate) -> str | None:
        """A reason to hold this plan. Raising holds it too."""

    @hookspec
    def gsd_answer(self, notification: "Notification") -> str | None:
        """A person's answer. An empty one has `auto` wait for it, and None does not."""

    @hookspec
    def gsd_event(self, event: Event) -> None:
        """Watch a run. An exception is reported, and the run goes on."""
