"""Every role by name, whether it is built in or a plugin's."""

from collections.abc import Iterable, Mapping
from functools import cache

from gsd_git.agents.role import BUILDER, Role, Scope
from gsd_git.agents.roles.step import step_role
from gsd_git.host import Host
from gsd_git.model import Unit
from gsd_git.project.unit_hooks import role_name


class Roles:
    def __init__(self, known: Mapping[str, Role]) -> None:
        self._known = known

    @property
    def names(self) -> list[str]:
        """Those that a person can ask for."""
        hidden = (Scope.REWORK, Scope.READ_ONLY)
        return [name for name, role in self._known.items() if role.scope not in hidden]

    def named(self, word: str) -> Role | None:
        """As a person or a hook may spell it."""
        name = word if word in self._known else role_name(word)
        return self._known[name] if name in self.names else None

    def of(self, unit: Unit) -> Role:
        return step_role(unit.role) if unit.step else self[unit.role]

    def __contains__(self, name: object) -> bool:
        return name in self._known

    def __getitem__(self, name: str) -> Role:
        """A role that a rule or a hook has made up has no rules of its own."""
        return self._known.get(name) or Role(name, tiers=BUILDER)


@cache
def known_roles(host: Host) -> Roles:
    def by_name(roles: Iterable[Role]) -> dict[str, Role]:
        return {role.name: role for role in roles}

    return Roles(host.gather_by_name("gsd_roles", "role", by_name))
