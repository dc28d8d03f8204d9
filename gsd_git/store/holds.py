"""Why work has not landed, and who has to act next."""

import re
from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from typing import NamedTuple


class Actor(Enum):
    CODE = auto()
    AGENT = auto()
    PERSON = auto()


class HoldKind(StrEnum):
    """What gets held work moving again. Of several, the one that is first here decides."""

    # The run was cut short, through no fault of the work.
    RESUME = "resume"
    # The branch's own history is at fault, so more commits cannot help.
    FRESH = "fresh"
    ANSWER = "answer"
    RETRY = "retry"
    # A plugin objects, and may be asking for a person's judgement.
    PLUGIN = "plugin"
    # It may be intended.
    ACCEPT = "accept"
    # It can land only together with work in another member of its workspace.
    GROUP = "group"
    # Something other than the work is in the way.
    LAND = "land"
    NO_CHECK = "no-check"
    # Nothing is wrong with it, but a person wants to see it first.
    REVIEW = "review"
    # It never lands. If a person agrees, code makes the changes that it lists.
    PROPOSAL = "proposal"

    @property
    def actor(self) -> Actor:
        return {HoldKind.RESUME: Actor.CODE, HoldKind.RETRY: Actor.AGENT}.get(self, Actor.PERSON)


class Reason(NamedTuple):
    text: str
    kind: HoldKind = HoldKind.RETRY
    # Output or advice, for the person and the next agent.
    evidence: str = ""
    # What `--accept` goes by, where that is finer than the text. They are not stored with the hold.
    parts: tuple[str, ...] = ()

    @classmethod
    def about(
        cls, lead: str, names: Iterable[str], kind: HoldKind = HoldKind.ACCEPT, evidence: str = ""
    ) -> "Reason":
        """One that lists things. It leaves none out, since only what is shown can be accepted."""
        names = list(names)
        parts = tuple(f"{lead} {name}" for name in names)
        return cls(f"{lead} {', '.join(names)}", kind, evidence, parts)

    def inside(self, child: str) -> "Reason":
        """One about the child at this path."""
        parts = tuple(f"in {child}: {part}" for part in self.parts)
        return self._replace(text=f"in {child}: {self.text}", parts=parts)


def parts_in(text: str) -> list[str]:
    """The parts of a reason of which only the text was kept, as release 0.1.0 did."""
    text = re.split(r", after (?:a tool failed|the agent was refused)", text)[0]
    found = re.fullmatch(r"(.*?(?::|both change)) (.*?)(?: and \d+ more)?", text, re.S)
    return [text, *(Reason.about(found[1], found[2].split(", ")).parts if found else ())]


class Hold(Exception):
    """This work cannot land as it is, for one reason or more."""

    def __init__(self, *reasons: Reason) -> None:
        self.reasons = reasons
        super().__init__(self.text)

    @classmethod
    def because(cls, text: str, kind: HoldKind = HoldKind.RETRY, evidence: str = "") -> "Hold":
        return cls(Reason(text, kind, evidence))

    def inside(self, child: str) -> "Hold":
        return Hold(*(reason.inside(child) for reason in self.reasons))

    @property
    def kind(self) -> HoldKind:
        return min((reason.kind for reason in self.reasons), key=list(HoldKind).index)

    @property
    def is_for_agent(self) -> bool:
        """An agent is shown every reason, so it must not be sent while one is a person's."""
        return all(reason.kind.actor is Actor.AGENT for reason in self.reasons)

    @property
    def text(self) -> str:
        return "; ".join(reason.text for reason in self.reasons)

    @property
    def evidence(self) -> str:
        return "\n".join(reason.evidence for reason in self.reasons if reason.evidence)
