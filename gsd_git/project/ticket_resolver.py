"""Finding the ticket for a plan, a phase or a branch. It is never guessed."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gsd_git.config import Config
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Phase, Plan, Project, Unit
from gsd_git.planning.tickets import ticket_in_name

if TYPE_CHECKING:
    from gsd_git.host import Host
    from gsd_git.project.context import Context


class TicketResolver(NamedTuple):
    host: "Host"
    config: Config
    workstream: str | None
    branch: str | None
    checkout: Path

    @classmethod
    def of(cls, context: "Context", host: "Host") -> "TicketResolver":
        return cls(
            host, context.config, context.planning.workstream, context.target, context.repo.path
        )

    def ticket(self, phase: Phase | None = None) -> tuple[str | None, str | None]:
        """The ticket, and where it comes from."""
        sources = (
            (phase.ticket if phase else None, "phase"),
            (ticket_in_name(self.workstream, self.config), "workstream"),
            (ticket_in_name(self.branch, self.config), "branch"),
        )
        return next((found for found in sources if found[0]), (None, None))

    def of_plan(self, project: Project, plan: Plan) -> Trailers:
        ticket = self._ticket_of(plan, project.phase_of(plan))
        return Trailers(self.config.project_code, plan.id, ticket)

    def of_unit(self, project: Project, unit: Unit, key: str | None = None) -> Trailers:
        """`key` is its record's, by which a role's commits are found after a rebase."""
        if unit.plan:
            return self.of_plan(project, unit.plan)
        ticket = self._ticket_of(unit.for_plugins, project.phase_with_id(unit.phase))
        return Trailers(self.config.project_code, None, ticket, work=key)

    def _ticket_of(self, plan: Plan, phase: Phase | None) -> str | None:
        in_files = plan.ticket or self.ticket(phase)[0]
        return self.host.ticket(replace(plan, ticket=in_files), self.checkout) or in_files

    def of_phase(self, phase: Phase | None = None) -> Trailers:
        return Trailers(self.config.project_code, None, self.ticket(phase)[0])

    def message(self, about: Phase | str, what: str, body: str = "", kind: str = "docs") -> str:
        """For a commit that changes planning files. `about` is a phase, or else the scope."""
        if isinstance(about, str):
            phase, scope = None, about
        else:
            phase, scope = about, f"phase-{about.id}"
        return commit_messages.message(self.config, kind, scope, what, [self.of_phase(phase)], body)
