"""What a title in ROADMAP.md says: which phase or milestone it is, and how far along."""

import re
from typing import NamedTuple

from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names

SHIPPED, ACTIVE, PLANNED, BACKLOG = "shipped", "active", "planned", "backlog"

PHASE = (
    rf"Phase\s+\[?(?P<id>{names.PHASE_ID})\]?(?:\s?\([^)]{{0,60}}\))?"
    r"\*{0,2}\s?(?:[:：]|[—–-]\s|\.\s|$)(?P<name>.*)"
)
PHASE_TITLE = regex(rf"(?i)(?:\[[^\]]{{0,40}}\]|[^\w\[]){{0,8}}{PHASE}")
# After a phase's name, and not within it, as in "Show ✅ on SHIPPED orders".
FINISHED = (
    r"✅(?= ?(?:$|[(<*—–-]|\d{4}|(?i:completed?|done|shipped|verified|fixed)\b))"
    r"|[(\[—–)-] ?\**SHIPPED(?= ?(?:$|[^\w\s]|\d|(?:on|in)\b))"
)
VERSION = r"\d{1,6}(?:\.\d{1,6}){0,3}"
_VERSIONS = (
    regex(rf"(?i)\W*(?:\w+ )?(?:milestone|release|version)\W{{1,5}}(?=v|\d+\.\d)v?({VERSION})"),
    regex(rf"(?i)\W*(?:x\]\W*|\w+:\W*)?v({VERSION})"),
    regex(rf"(?i).*?(?:[(:—–-] ?|milestone )v(?=\d+\.)({VERSION})"),
)
_NUMBERED = regex(r"(?i)\W*(?:\w+ )?(milestone \w{0,2}\d+)\b")
_MARKS = {"✅": SHIPPED, "✓": SHIPPED, "✔": SHIPPED, "🚧": ACTIVE, "🔄": ACTIVE, "📋": PLANNED}
_DONE = r"(?:[✅✓✔]|(?:shipped|completed?|done|released|delivered)\b)"
_COUNT = r"\d{1,4}(?: ?%| ?(?:/|of) ?\d{1,4}(?![\d/]))"
# These tell of a part of the milestone, or deny that it is finished.
_NOTE = (
    rf"(?:(?<![\d/.]){_COUNT}|(?:(?<=\()|(?<=[,—–-] ))\d{{1,3}}|\bphase {names.NUMBER}:?"
    rf"|(?:\(|, )phases {names.LIST}|\b(?:not|yet|be|half|almost|nearly|mostly|partly|partially))"
    rf"(?: phases?| plans?)? (?:[✅✓✔] )?{_DONE}|[(, ]?{_DONE}:? (?:{_COUNT}|phase \d)"
)
# A word counts only where it stands apart: "v2.0 Complete Rewrite" has not shipped.
STATE = regex(
    rf"(?P<note>(?i: ?(?:{_NOTE})))"
    rf"|(?P<mark>[{''.join(_MARKS)}])|(?P<ticked>^\[[xX]\]|\b(?:SHIPPED\b|COMPLETED?$))"
    r"|(?i:(?:^|(?<=[(\[—–:,;|*])|(?<=[)\d] )|(?<= -)|(?= (?:in progress|planned)$)) ?"
    r"(?:(?P<shipped>shipped|completed?|done|released|archived|delivered)"
    r"|(?P<active>in[ -]progress|active|current|under ?way)"
    r"|(?P<planned>planned|next|upcoming|future|later|queued|not started))"
    r"(?= ?(?:$|[^\w\s]|\d|(?:on|for|in|milestones?|phases|work|releases?)\b)))"
)
_FOR_LATER = regex(
    r"(?i)\W*((\w+ )?backlog|deferred|parking lot|icebox)( items| work| phases| ideas| features)?"
    r" ?($|[^\w\s]|(to|from|for|until|and)\b)|\W*future\W*$|.*\bbacklog( items)?\W*$"
)


class Title(NamedTuple):
    """Of a milestone, or of a group of them such as "Completed Milestones"."""

    # What all titles of one milestone share.
    key: str
    version: str
    name: str
    state: str | None
    spans: list[names.Span]


def version_key(version: str) -> str:
    """`v3`, `3.0` and `v3.0.0` are one version."""
    return "v" + re.sub(r"(\.0)+$", "", names.key(version).removeprefix("v"))


def milestone_title(text: str) -> Title | None:
    text = text[:300]
    if PHASE_TITLE.match(text):
        return None
    version = next(filter(None, (pattern.match(text) for pattern in _VERSIONS)), None)
    label = version or _NUMBERED.match(text)
    state = state_in(text)
    if not label and state in (None, PLANNED) and _FOR_LATER.match(text):
        return Title(BACKLOG, "", "Backlog", BACKLOG, [])
    # Under a plain "Next" or "Planned phases" is the rest of the same milestone.
    is_later = re.search(r"(?i)milestone|release|📋|\(|future", text)
    if not label and (not state or (state == PLANNED and not is_later)):
        return None
    name = _name(text[label.end() :]) if label else _name(text)
    if label and not name and not re.search(r"(?i)milestone|roadmap|:", label[0]):
        name = _name(text[: label.start(1)].rstrip("vV"))
    listed = names.PHASE_LIST.search(text)
    spans = names.spans_in(listed["list"]) if listed else []
    if version:
        return Title(version_key(version[1]), f"v{version[1]}", name, state, spans)
    key = label[1] if label else name
    return Title(key.lower(), "", name or key, state, spans)


def state_in(text: str) -> str | None:
    found = next((each for each in STATE.finditer(text) if not each["note"]), None)
    if not found:
        return None
    is_mark = found.lastgroup in ("mark", "ticked")
    state = _MARKS.get(found[0], SHIPPED) if is_mark else found.lastgroup
    goes_on = found.start() and re.search(r"(?i)🚧|in progress", text[found.end() :])
    return ACTIVE if state == SHIPPED and goes_on else state


def _name(text: str) -> str:
    text = re.sub(r"^(?:\[[ xX]\])?[^\w(]*", "", text)
    end = rf"\*\*|[(\]|{''.join(_MARKS)}]|\s[—–-]+\s|\bPhases? \d"
    name = re.split(rf"{end}|SHIPPED|COMPLETED?$|(?i:in progress|planned)$", text)[0]
    return "" if STATE.fullmatch(name.strip()) else name.strip(" :,—–-")
