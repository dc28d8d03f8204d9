"""What each rule answered, noted as the next step is chosen, for `next --verbose`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import NamedTuple

from gsd_git.workflow.facts import Facts
from gsd_git.workflow.steps import Step


class Result(StrEnum):
    APPLIES = "applies"
    DOES_NOT_APPLY = "does_not_apply"
    LEFT_OUT = "left_out"
    NOT_ASKED = "not_asked"


class Answer(NamedTuple):
    rule: str
    is_from_plugin: bool
    result: Result = Result.NOT_ASKED
    why: str = "an earlier rule applies"


class Explanation:
    """Of the latest time that the rules were asked."""

    def __init__(self) -> None:
        self.facts: Facts | None = None
        # One for each rule, in order.
        self.answers: list[Answer] = []
        # Why rules that applied to these facts were passed over even so.
        self.overruled: dict[str, str] = {}


_current: ContextVar[Explanation | None] = ContextVar("explanation", default=None)


@contextmanager
def explaining() -> Iterator[Explanation]:
    """Outside of this, nothing is noted."""
    token = _current.set(noted := Explanation())
    try:
        yield noted
    finally:
        _current.reset(token)


def begin(facts: Facts, rules: Sequence[tuple[str, bool]], without: Collection[str]) -> None:
    """`rules` has each one's name, and whether it is a plugin's."""
    if noted := _current.get():
        if facts is not noted.facts:
            noted.facts, noted.overruled = facts, {}
        noted.answers = [Answer(*rule) for rule in rules]
        for place, (name, _) in enumerate(rules):
            if name in without:
                why = noted.overruled.get(name, "an option of this command leaves it out")
                _note(place, Result.LEFT_OUT, why)


def add(place: int, answer: Step | str | None) -> None:
    if isinstance(answer, Step):
        _note(place, Result.APPLIES, answer.why)
    else:
        _note(place, Result.DOES_NOT_APPLY, str(answer or "the rule gave no reason"))


def overrule(rule: str, why: str) -> None:
    """Before the rules are asked again without this one."""
    if noted := _current.get():
        noted.overruled[rule] = why


def _note(place: int, result: Result, why: str) -> None:
    if noted := _current.get():
        noted.answers[place] = noted.answers[place]._replace(result=result, why=why)
