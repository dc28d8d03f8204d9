"""The file in which the rethinker proposes changes to the milestones and phases."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.planning import json_file
from gsd_git.wording import listing, one_line

MOST_CHANGES = 30
# The keys that each action needs, and those that it may have.
ACTIONS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "add-milestone": (("name", "goal"), ()),
    "reorder-milestones": (("first",), ()),
    "park-milestone": (("milestone",), ()),
    "unpark-milestone": (("milestone",), ()),
    "discard-milestone": (("milestone",), ()),
    "add-phase": (("name", "goal"), ("after", "requirements")),
    "move-phase": (("phase",), ("after", "to")),
    "set-dependencies": (("phase", "depends_on"), ()),
    "remove-phase": (("phase",), ()),
    "skip-phase": (("phase",), ()),
}
_LISTS = ("first", "depends_on", "requirements")
_LONGEST = {"name": 100, "goal": 400, "why": 1000, "summary": 4000}
_LONGEST_ID = 200


class Unusable(InputError):
    """All that is wrong with a proposal, so that one more try can put it right."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__(problems[0])
        self.problems = problems


class Change(NamedTuple):
    action: str
    why: str
    texts: Mapping[str, str]
    lists: Mapping[str, Sequence[str]]


class Proposal(NamedTuple):
    summary: str
    changes: Sequence[Change]


def parse(text: str, path: str) -> Proposal:
    """Raises Unusable."""
    try:
        values = json_file.parse(text, path)
        _require_keys(values, ("summary", "changes"), (), "the proposal")
        summary, listed = _text(values["summary"], "summary"), values["changes"]
        if not isinstance(listed, list) or len(listed) > MOST_CHANGES:
            raise InputError(f'"changes" must be a list of up to {MOST_CHANGES} changes')
    except InputError as error:
        raise Unusable([error.message]) from error
    changes, problems = [], []
    for number, each in enumerate(listed, 1):
        try:
            changes.append(_change(each))
        except InputError as error:
            problems.append(f"change {number}: {error.message}")
    if problems:
        raise Unusable(problems)
    return Proposal(summary, changes)


def _change(values: object) -> Change:
    action = values.get("action") if isinstance(values, dict) else None
    if not (isinstance(values, dict) and isinstance(action, str) and action in ACTIONS):
        raise InputError(f'it must be an object whose "action" is one of {listing(ACTIONS, 20)}')
    given = {key: each for key, each in values.items() if key != "action" and each is not None}
    needed, optional = ACTIONS[action]
    _require_keys(given, (*needed, "why"), optional, action)
    if action == "move-phase" and ("after" in given) == ("to" in given):
        raise InputError('move-phase needs either "after" or "to"')
    if given.get("first") == []:
        raise InputError('"first" must name a milestone')
    lists = {key: _texts(each, key) for key, each in given.items() if key in _LISTS}
    texts = {key: _text(each, key) for key, each in given.items() if key not in _LISTS}
    return Change(action, texts.pop("why"), texts, lists)


def _require_keys(
    values: Mapping[str, object], needed: Sequence[str], optional: Sequence[str], of: str
) -> None:
    if missing := [key for key in needed if key not in values]:
        raise InputError(f'{of} needs "{missing[0]}"')
    if unknown := [key for key in values if key not in (*needed, *optional)]:
        known = listing((*needed, *optional))
        raise InputError(f'{of} takes no "{one_line(unknown[0], 40)}", only {known}')


def _texts(value: object, key: str) -> list[str]:
    if not isinstance(value, list) or len(value) > MOST_CHANGES:
        raise InputError(f'"{key}" must be a list of up to {MOST_CHANGES} ids')
    return [_text(each, key) for each in value]


def _text(value: object, key: str) -> str:
    """A number with a point is refused, since 2.10 would be read as 2.1."""
    longest = _LONGEST.get(key, _LONGEST_ID)
    text = one_line(str(value), longest + 1) if type(value) in (str, int) else ""
    if not 0 < len(text) <= longest:
        raise InputError(f'"{key}" must be text in quotes, of 1 to {longest} characters')
    return text
