"""A JSON file: reading it, and changing one value while every other byte stays."""

import json
import re
from itertools import accumulate
from typing import Any

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import BOM
from gsd_git.planning.markdown.frontmatter import MAX_NESTING

# The team's template, as `init` filled it in.
TEAM = "team-config.json"
_BETWEEN = regex(r"[\s,:]*")


def parse(text: str, path: str) -> dict[str, Any]:
    text = text.removeprefix(BOM)
    if _nesting(text) > MAX_NESTING:
        raise InputError(f"{path} is nested deeper than the limit of {MAX_NESTING}")
    try:
        values = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON ({error.msg})") from error
    except ValueError as error:
        raise InputError(f"{path}: a number is too long") from error
    if not isinstance(values, dict):
        raise InputError(f"{path}: must hold a JSON object")
    return values


def render(values: object) -> str:
    return json.dumps(values, indent=2, ensure_ascii=False) + "\n"


def _nesting(text: str) -> int:
    brackets = re.findall(r'"(?>[^"\\\n]++|\\.)*+"?|([][{}])', text)
    steps = (1 if bracket in "[{" else -1 for bracket in brackets if bracket)
    return max(accumulate(steps, initial=0))


def with_value(text: str, path: str, key: str, value: object) -> str:
    """`key` is a name, or `section.name`. None takes it out."""
    values = parse(text, path)
    if not text.removeprefix(BOM).strip():
        text = "{}\n"
    section, _, name = key.partition(".")
    old = values.get(section)
    # Upstream has both `"parallelization": true` and `{"enabled": true}`.
    if key == "parallelization" and isinstance(old, dict):
        name = "enabled"
    if name and isinstance(old, dict):
        sections, _ = _members(text, text.index("{"))
        return _set(text, sections[section].start, name, value)
    if name and value is None:
        return text
    if name and old is not None and section != "parallelization":
        raise InputError(f"{path}: {section} is not an object, so it cannot hold {name}")
    if name:
        value = {name: value} if old is None else {"enabled": old, name: value}
    return _set(text, text.index("{"), section, value)


def _members(text: str, opening: int) -> tuple[dict[str, slice], int]:
    """Where each value of an object stands, and where the last one ends."""
    decoder = json.JSONDecoder()
    found = {}
    end = opening + 1

    def skip(at: int) -> int:
        match = _BETWEEN.match(text, at)
        return match.end() if match else at

    while text[skip(end)] != "}":
        name, after_name = decoder.raw_decode(text, skip(end))
        start = skip(after_name)
        _, end = decoder.raw_decode(text, start)
        found[name] = slice(start, end)
    return found, end


def _set(text: str, opening: int, name: str, value: object) -> str:
    members, end = _members(text, opening)
    if value is None:
        return _without(text, opening, members, name)
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r"\n([ \t]+)\S", text)
    step = indented[1] if indented else "  "
    outer = "" if opening == text.index("{") else step
    is_one_line = bool(members) and "\n" not in text[opening:end]
    gap = " " if is_one_line else newline + outer + step
    shown = json.dumps(value, indent=None if is_one_line else step, ensure_ascii=False)
    shown = shown.replace("\n", gap)
    if name in members:
        return text[: members[name].start] + shown + text[members[name].stop :]
    entry = f"{gap}{json.dumps(name, ensure_ascii=False)}: {shown}"
    if members:
        return f"{text[:end]},{entry}{text[end:]}"
    return text[:end] + entry + newline + outer + text[text.index("}", end) :]


def _without(text: str, opening: int, members: dict[str, slice], name: str) -> str:
    if name not in members:
        return text
    own = members[name]
    if earlier := [other.stop for other in members.values() if other.stop <= own.start]:
        return text[: max(earlier)] + text[own.stop :]
    return text[: opening + 1] + re.sub(r"^\s*,", "", text[own.stop :])
