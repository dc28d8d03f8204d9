"""Turning `depends_on` entries, however they are spelled, into plan ids."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from gsd_git.model import Phase, Plan
from gsd_git.planning.dotplanning import names


class Index:
    """Finds the plans and phases that a name may mean."""

    def __init__(self, phases: Sequence[Phase]) -> None:
        self._plans: dict[str, list[Plan]] = defaultdict(list)
        self._phases: dict[str, list[Phase]] = defaultdict(list)
        for phase in phases:
            folder = (phase.folder or "").rpartition("/")[2]
            for spelling in {names.key(phase.id), names.key(folder)} - {""}:
                self._phases[spelling].append(phase)
            for plan in phase.plans:
                self._plans[names.key(plan.id)].append(plan)

    def with_id(self, id: str) -> list[Plan]:
        return self._plans.get(names.key(id), [])

    def plans(self, name: str) -> list[Plan]:
        """By id, with or without a project code, a slug, a folder or `-PLAN.md`."""
        name = re.sub(r"(?i)-(plan|summary)(\.md)?$", "", name.strip().rpartition("/")[2])
        name = re.sub(r"(?i)^plan\s+", "", name).partition(" ")[0]
        for spelling in (name, names.without_code(name)):
            words = spelling.split("-")[:20]
            for length in range(len(words), 0, -1):
                # A slug may follow an id; another number makes it another id.
                is_whole = length == len(words) or (length > 1 and not words[length].isdigit())
                if is_whole and (found := self.with_id("-".join(words[:length]))):
                    return found
        return []

    def phases(self, name: str) -> list[Phase]:
        """By folder name or whole number. `JIRA-1` does not find `PAY-01-ledger`."""
        name = re.sub(r"(?i)^phase[\s-]+", "", name.strip().rstrip("/").rpartition("/")[2])
        if found := self._phases.get(names.key(name)):
            return found
        parsed = names.parse_phase_folder(name)
        if parsed is None:
            return []
        code = name[: name.index(parsed.id)].lower()
        return [
            phase
            for phase in self._phases.get(names.key(parsed.id), [])
            if (phase.folder or "").rpartition("/")[2].lower().startswith(code)
            and (not parsed.slug or names.same_name(parsed.slug, phase.name))
        ]


class Resolver:
    def __init__(self, live: Sequence[Phase], archived: Sequence[Phase]) -> None:
        self._live = Index(live)
        self._archived = Index(archived)

    def resolve(self, plan: Plan) -> Plan:
        depends_on: list[str] = []
        unplanned: list[str] = []
        errors = list(plan.errors)
        if twins := [other.path for other in self._live.with_id(plan.id) if other is not plan]:
            errors.append(f"{plan.path}: plan id {plan.id} is also used by {', '.join(twins)}")
        elif not plan.depends_on:
            return plan

        for entry in plan.depends_on:
            if found := self._sibling(plan, entry) or self._live.plans(entry):
                depends_on += [other.id for other in found]
            elif phases := [p for p in self._live.phases(entry) if p.id != plan.phase]:
                still_open = [phase for phase in phases if not phase.closed_in_roadmap]
                depends_on += [other.id for phase in still_open for other in phase.plans]
                unplanned += [phase.id for phase in still_open if phase.status == "unplanned"]
            elif not self._is_history(entry):
                errors.append(f"{plan.path}: depends_on names {entry}, which is no plan or phase")
        return replace(
            plan,
            depends_on=tuple(dict.fromkeys(depends_on)),
            unplanned_phases=tuple(unplanned),
            errors=tuple(errors),
        )

    def _sibling(self, plan: Plan, entry: str) -> list[Plan]:
        """A bare number is a plan of the same phase, unless only a phase makes sense."""
        if not re.fullmatch(names.NUMBER, entry):
            return []
        siblings = self._live.with_id(f"{plan.phase}-{entry}")
        phases = self._live.phases(entry) + self._archived.phases(entry)
        if not any(names.order(phase.id) < names.order(plan.phase) for phase in phases):
            return siblings
        return [sibling for sibling in siblings if not _follows(sibling, plan)]

    def _is_history(self, entry: str) -> bool:
        """Archived work is finished, and so is a plan of which only the summary is left."""
        return bool(self._archived.plans(entry) or self._archived.phases(entry))


def _follows(sibling: Plan, plan: Plan) -> bool:
    if sibling is plan or (sibling.declared_wave or 1) > (plan.declared_wave or 1):
        return True
    own_names = {names.key(plan.id), names.key(plan.id.rpartition("-")[2])}
    return not own_names.isdisjoint(map(names.key, sibling.depends_on))
