"""The public API for plugins. Everything else in the package may change."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gsd_git.agents.role import Role
    from gsd_git.agents.runtime import Launch, Report, Runtime
    from gsd_git.errors import GsdError
    from gsd_git.host import hookimpl
    from gsd_git.model import Candidate, Event, Phase, Plan
    from gsd_git.workflow.facts import Facts
    from gsd_git.workflow.forge import Forge, PullRequest
    from gsd_git.workflow.notifications import Notification
    from gsd_git.workflow.rules import Rule
    from gsd_git.workflow.steps import Step

__all__ = [
    "Candidate",
    "Event",
    "Facts",
    "Forge",
    "GsdError",
    "Launch",
    "Notification",
    "Phase",
    "Plan",
    "PullRequest",
    "Report",
    "Role",
    "Rule",
    "Runtime",
    "Step",
    "hookimpl",
]
_HOMES = (
    "host",
    "errors",
    "model",
    "agents.runtime",
    "workflow.forge",
    "agents.role",
    "workflow.steps",
    "workflow.rules",
    "workflow.notifications",
)


def __getattr__(name: str) -> object:
    """Imported when asked for, since every command and git hook imports this package."""
    if name in __all__:
        for home in _HOMES:
            module = import_module(f"{__name__}.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(name)
