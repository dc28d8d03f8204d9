"""Requirements, as lists define them and roadmaps cite them."""

import re

REQUIREMENT_ID = re.compile(r"\b(?:[A-Z][A-Z0-9]*(?:-[A-Z][A-Z0-9]*)*-\d+|R\d{3,})\b")
# A box, an id, or both.
REQUIREMENT_LINE = re.compile(
    r"\s*[-*+] (?:\[(?P<tick>[ xX])\] )?"
    rf"(?:[`*\[]{{0,3}}(?P<id>{REQUIREMENT_ID.pattern})[`*\]]{{0,3}}[\s:：—–-]*(?:\*\*\s)?)?(?P<text>.*)"
)


def requirements_of(section: str) -> list[str]:
    line = re.search(r"(?im)^[\s*-]*Requirements(?:\*\*:|:\*\*|:)(.*)", section)
    return REQUIREMENT_ID.findall(line[1]) if line else []
