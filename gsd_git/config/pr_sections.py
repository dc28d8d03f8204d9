"""`ship.pr_body_sections`: the sections that a team adds to its pull requests."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gsd_git.config.readers import read_boolean
from gsd_git.wording import listing

# A source names one of these, and never a path.
_FILES = ("ROADMAP", "PLAN", "SUMMARY", "VERIFICATION", "STATE", "REQUIREMENTS", "CONTEXT")
_BODIES = ("source", "template", "fallback")


def sources_in(source: str) -> Iterator[tuple[str, str]]:
    """The file and the heading of each part of `PLAN.md ## Risks || STATE.md ## Blockers`."""
    for part in filter(str.strip, source.split("||")):
        file, _, heading = part.partition("#")
        yield file.strip().upper().removesuffix(".MD"), heading.lstrip("#").strip()


def read_sections(value: object) -> list[dict[str, Any]]:
    """One that makes no sense is left out, and the others still count."""
    found = []
    for given in _as_list(value):
        with suppress(ValueError):
            found.append(_section(given))
    return found


def read_sections_strictly(value: object) -> list[dict[str, Any]]:
    for given in _as_list(value):
        sources = sources_in(_section(given).get("source", ""))
        if given.keys() - {"heading", "enabled", *_BODIES}:
            raise ValueError(f"sections with no keys but heading, enabled, {listing(_BODIES)}")
        if not all(file in _FILES and heading for file, heading in sources):
            files = listing(f"{file}.md" for file in _FILES)
            raise ValueError(f"sections whose sources are `FILE ## Heading`, in {files}")
    return read_sections(value)


def _as_list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("a list of sections")
    return value


def _section(given: object) -> dict[str, Any]:
    values = given if isinstance(given, dict) else {}
    texts = {key: text for key, text in values.items() if isinstance(text, str) and text.strip()}
    if "heading" not in texts or texts.keys().isdisjoint(_BODIES):
        raise ValueError("sections that each have a heading, and a source, template or fallback")
    try:
        return texts | {"enabled": read_boolean(values.get("enabled", True))}
    except ValueError as error:
        raise ValueError(f"sections whose `enabled` is {error}") from error
