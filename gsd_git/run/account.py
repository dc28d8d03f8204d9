"""What a run has landed and cost, added up from its events."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from gsd_git.model import Event
from gsd_git.wording import clock, counted, dollars, listing, one_line

_MOST_WAITING = 10


@dataclass
class Account:
    landed: list[str] = field(default_factory=list)
    agent_runs: int = 0
    # Of each agent run that reported one.
    costs: list[float] = field(default_factory=list)
    tokens: int = 0
    began: float = field(default_factory=time.time)

    def add(self, event: Event) -> None:
        if event.kind == "plan_landed" and event.plan:
            self.landed.append(event.plan)
        elif event.kind == "agent_ended":
            self.agent_runs += 1
            cost, tokens = event.data["cost_usd"], event.data["tokens"]
            self.costs += [cost] if isinstance(cost, int | float) else []
            self.tokens += tokens if isinstance(tokens, int) else 0

    @property
    def seconds(self) -> float:
        return time.time() - self.began

    def lines(self, waiting: Iterable[tuple[str, str]]) -> list[str]:
        """`waiting` has ids, each with why it waits."""
        why = [f"{id}: {one_line(reason, 160)}" for id, reason in waiting]
        if len(why) > _MOST_WAITING:
            why[_MOST_WAITING:] = [f"and {len(why) - _MOST_WAITING} more"]
        return [
            f"Landed:  {listing(dict.fromkeys(self.landed)) or 'nothing'}",
            f"Cost:    {self._cost()}",
            *(f"Waiting: {each}" for each in why),
        ]

    def _cost(self) -> str:
        if not self.agent_runs:
            return "nothing, since no agent ran"
        runs = f"{counted(self.agent_runs, 'agent run')} in {clock(self.seconds)}"
        runs += f", {self.tokens:,} tokens" if self.tokens else ""
        if unknown := self.agent_runs - len(self.costs):
            if not self.costs:
                return f"{runs}; the agent reports no price"
            return f"at least {dollars(sum(self.costs))}, for {runs}; {unknown} reported no price"
        return f"{dollars(sum(self.costs))}, for {runs}"
