"""Writing frontmatter. Only the lines of the keys that are set change."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime

from gsd_git.patterns import regex
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter

# None of these characters is syntax, either in YAML or to a reader that splits lines.
_WORDS = regex(r"[^\W_][\w .,—()-]*(?<! )")
# What some version of YAML may take for a number, a date, a boolean or null.
_NOT_TEXT = regex(r"(?i)\d\S*|y|n|yes|no|on|off|true|false|null")
_COUNT = regex(r"0|[1-9][0-9]{0,8}")
_DATE = regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_VALUE = regex(r"""[^:]+: +(?P<value>"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\S(?:.*\S)?)""")


def stated(files: Files, path: str | None, key: str) -> str:
    return Frontmatter(Document(read_text(files, path) or ""), path or "").text(key) or ""


def stamped(text: str, values: Mapping[str, str | list[str]]) -> str:
    """`text` with these keys set, in a new block if it has none. "3" and "true" are not quoted."""
    document = Document(text)
    for key, value in values.items():
        set_key(document, Frontmatter(document, "its output"), key, _typed(value))
    return document.text()


def new_frontmatter(values: Mapping[str, object]) -> str:
    lines = [line for key, value in values.items() for line in _entry(key, value)]
    return "\n".join(["---", *lines, "---", ""])


def set_key(document: Document, front: Frontmatter, key: str, value: object) -> None:
    """None takes the key out. `front` is out of date afterwards."""
    front.require_closed()
    lines = [front.indent + line for line in _entry(key, value)]
    if front.span:
        _replace(document, _filled(document, front.lines_of(key)), front.span.stop - 1, lines)
    elif lines:
        document.insert(0, ["---", *lines, "---", ""])


def set_inner_key(
    document: Document,
    front: Frontmatter,
    section: str,
    old: Mapping[str, object],
    name: str,
    value: object,
) -> None:
    """As `set_key`, within a mapping. If that is on one line, it is written anew from `old`."""
    inner = _filled(document, front.lines_of(section))[1:]
    if not inner:
        merged = {key: _typed(each) for key, each in old.items()} | {name: value}
        kept = {key: each for key, each in merged.items() if each is not None}
        set_key(document, front, section, kept or None)
        return
    indent = re.sub(r"\S.*", "", document.lines[inner[0]])
    starts = [n for n in inner if re.match(rf"{indent}[^\s-]", document.lines[n])]
    own_key = re.compile(rf"""\s*["']?{re.escape(name)}["']?:""")
    end = inner[-1] + 1
    start = next((n for n in starts if own_key.match(document.lines[n])), end)
    stop = next((n for n in starts if n > start), end)
    lines = [indent + line for line in _entry(name, value)]
    _replace(document, [n for n in inner if start <= n < stop], end, lines)


def one_line_value(document: Document, span: range) -> str | None:
    """The value of the key on these lines, without quotes. None if it is empty or longer."""
    match = _value_match(document, span)
    return match["value"].strip("\"'") if match else None


def rewrite_value(document: Document, span: range, rewrite: Callable[[str], str]) -> bool:
    """Change a one-line value. Quoted stays quoted, and a date a date. False if there is none."""
    match = _value_match(document, span)
    if match is None:
        return False
    old = match["value"].strip("\"'")
    new = rewrite(old)
    if new == old:
        return True
    if match["value"][0] in "\"'":
        new = _quoted(new)
    elif not (_DATE.fullmatch(old) and _DATE.fullmatch(new)):
        new = _as_yaml(_typed(new))
    document.replace(span.start, match, "value", new)
    return True


def rewrite_count(document: Document, span: range, key: str, count: int) -> None:
    """Change a count inside the mapping on these lines, if it has one."""
    for number in span:
        if match := re.search(rf"\b{key}: *(?P<value>\d+)", document.lines[number]):
            document.replace(number, match, "value", str(count))


def _value_match(document: Document, span: range) -> re.Match[str] | None:
    return _VALUE.match(document.lines[span.start]) if len(_filled(document, span)) == 1 else None


def _filled(document: Document, span: range) -> list[int]:
    """The lines that are neither blank nor comments."""
    return [n for n in span if document.lines[n].strip()[:1] not in ("", "#")]


def _replace(document: Document, old: list[int], end: int, lines: list[str]) -> None:
    """Put `lines` in place of the old ones, or at `end` if there are none."""
    if old and len(lines) == 1:  # In place, so that the line keeps its own ending.
        document.lines[old[0]] = lines[0]
        document.delete(old[1:])
    else:
        document.delete(old)
        document.insert(old[0] if old else end, lines)


def _typed(value: object) -> object:
    """Our reader gives every value as text. This turns counts and booleans back."""
    if value in ("true", "false"):
        return value == "true"
    return int(value) if isinstance(value, str) and _COUNT.fullmatch(value) else value


def _entry(key: str, value: object) -> list[str]:
    if value is None:
        return []
    if value and isinstance(value, dict):
        inner = (f"  {_as_yaml(name)}: {_as_yaml(each)}" for name, each in value.items())
        return [f"{_as_yaml(key)}:", *inner]
    return [f"{_as_yaml(key)}: {_as_yaml(value)}"]


def _as_yaml(value: object) -> str:
    """On one line. Text is left bare only if every reader gives it back as the same text."""
    if isinstance(value, str) and _WORDS.fullmatch(value) and not _NOT_TEXT.fullmatch(value):
        return value
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    if isinstance(value, date):
        return value.isoformat()
    return _quoted(value)


def _quoted(value: object) -> str:
    """JSON, with escapes also for the characters that YAML refuses or takes for line breaks."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else _escaped(char) for char in text)


def _escaped(char: str) -> str:
    code = ord(char)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
