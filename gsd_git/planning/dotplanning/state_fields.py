"""Finding and setting the fields of STATE.md, under whichever names a file has for them."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import rewrite_value

PHASE_NUMBER = regex(rf"(?i)(Phase\s+)?({names.PHASE_ID})(?: of (\d+))?")
_LABEL, _VALUE = r"(?P<label>[A-Za-z][A-Za-z ]{0,29}?)", r"(?P<value>\S(?:.*\S)?|)\s*$"
_FORMS = (
    regex(rf"(?:[-*] )?\*\*{_LABEL}(?::\*\*|\*\*:) *{_VALUE}"),
    regex(rf"(?:[-*] )?{_LABEL}: *{_VALUE}"),
    regex(rf"\| *\**{_LABEL}\** *\| *(?P<value>[^|]*[^|\s]|) *\|\s*$"),
)
_STATUS_WORDS = {"to plan": "planning", "to execute": "executing", "phases complete": "completed"}

BETWEEN_MILESTONES = {
    "Phase": "None",
    "Phase name": "None",
    "Plan": "Not started",
    "Status": "Awaiting next milestone",
}
Rewrite = Callable[[str], str]


def position_in(text: str) -> dict[str, str]:
    """In the form that `set_fields` takes."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    values = {}
    for label in BETWEEN_MILESTONES:
        for name in (label, f"Current {label}"):
            found = find_field(document, front, name)
            if found and found[1]["value"]:
                values[label] = found[1]["value"]
    return values


def set_fields(text: str, values: Mapping[str, str]) -> str:
    """Phase, Plan, Status and the like, under whichever names this file has for them."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    for label, value in values.items():
        rewrite = partial(_phase_like, value) if label == "Phase" else _always(value)
        for name in (label, f"Current {label}"):
            set_field(document, front, name, rewrite)
        key, short = _as_key(label, value)
        rewrite_value(document, front.lines_of(key), _always(short))
    return document.text()


def _always(value: str) -> Rewrite:
    return lambda _: value


def _as_key(label: str, value: str) -> tuple[str, str]:
    """The frontmatter's key for a field, and its value there, which is only a number or a word."""
    key = label.lower().replace(" ", "_")
    if label.startswith(("Phase", "Plan")):
        is_numbered = " " not in label and value[:1].isdigit()
        return f"current_{key}", value.split()[0] if is_numbered else value
    return key, next((word for sign, word in _STATUS_WORDS.items() if sign in value), value)


def _phase_like(value: str, old: str) -> str:
    """Keeps the form `2 of 5 (Export)` where a file has it."""
    before = PHASE_NUMBER.match(old)
    after = re.match(r"(\S+) — (.*)", value)
    if before and before[3] and after:
        return f"{after[1]} of {before[3]} ({after[2]})"
    return value


def find_field(
    document: Document, front: Frontmatter, label: str
) -> tuple[int, re.Match[str]] | None:
    """The field's line. Other sections may have a `Status:` of their own, which is not ours."""
    start = front.span.stop
    headings = [heading for heading in document.headings if heading.line >= start]
    wanted = r"(?i)\W*(current (position|status|state)|session|project reference)"
    sections = [heading.body for heading in headings if re.match(wanted, heading.text)]
    first_section = next((h.line for h in headings if h.level > 1), len(document.lines))
    sections.sort(key=lambda body: "position" not in document.lines[body.start - 1].lower())
    sections.append(range(start, first_section if sections else len(document.lines)))
    for section in sections:
        for form in _FORMS:
            for number, match in document.matches(form, section):
                if match["label"].lower() == label.lower():
                    return number, match
    # The phase or plan may also be the only line under a heading of its own.
    for heading in headings:
        if label.startswith("Current P") and heading.text.lower() == label.lower():
            filled = list(document.matches(re.compile(r"(?P<value>\S.*\S|\S)"), heading.body))
            if len(filled) == 1:
                return filled[0]
    return None


def stated_phase(document: Document, front: Frontmatter) -> str:
    found = find_field(document, front, "Current Phase") or find_field(document, front, "Phase")
    return found[1]["value"] if found else ""


def set_field(document: Document, front: Frontmatter, label: str, rewrite: Rewrite) -> bool:
    found = find_field(document, front, label)
    if found is None:
        return False
    number, match = found
    value = rewrite(match["value"])
    if match.string.startswith("|") and value != match["value"]:
        value = value.replace("|", "/")
    gap = " " if value and match.string[match.start("value") - 1 :] in (":", "*") else ""
    document.replace(number, match, "value", gap + value)
    return True
