"""Testing a plan's `must_haves` by code. The result is recorded, and holds nothing."""

import posixpath
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.files import Files, encode, join
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter, yaml_scalars
from gsd_git.wording import one_line

MAX_ENTRIES = 200
MAX_LINES = 2000
_SECONDS_FOR_A_PATTERN = 2
_FIELD = regex(r"( *)(- +)?([\w-]+) ?:(?: +(.*))?")
# Python cannot stop a search that runs away, except by ending its process.
_SEARCH = """\
import re, sys
pattern, _, text = sys.stdin.buffer.read().decode(errors="replace").partition("\\0")
print(bool(re.search(pattern, text, re.M)))
"""

_Entry = dict[str, Any]


class MustHave(NamedTuple):
    text: str
    is_met: bool


def check_must_haves(plan_text: str, path: str, files: Files, project_dir: str) -> list[MustHave]:
    """One for each artifact and key link that code can test. `path` is the plan's."""
    declared = _declared(Document(plan_text), path)
    tree = _Tree(files, project_dir)
    found = [_artifact(entry, tree) for entry in _entries(declared.get("artifacts"))]
    found += [_link(entry, tree) for entry in _entries(declared.get("key_links"))]
    return [MustHave(one_line(each.text), each.is_met) for each in found if each]


@dataclass
class _Tree:
    files: Files
    project_dir: str
    # After one pattern has run away, no more are tried, so that many cannot add up.
    has_run_away: bool = field(default=False, init=False)

    def text(self, path: str) -> str | None:
        """Empty for a folder, and None if there is nothing."""
        for full in dict.fromkeys((join(self.project_dir, path), path)):
            with suppress(InputError, OSError, ValueError):
                if (content := self.files.read(full)) is not None:
                    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
                if self.files.names(full):
                    return ""
        return None

    def has(self, wanted: str, text: str) -> bool | None:
        """As it stands or as a pattern. None if that could not be found out."""
        if wanted in text or not re.search(r"[\\.*+?|(\[^$]", wanted):
            return wanted in text
        if self.has_run_away:
            return None
        try:
            answer = subprocess.run(
                [sys.executable, "-I", "-S", "-c", _SEARCH],
                input=encode(f"{wanted}\0{text}"),
                capture_output=True,
                timeout=_SECONDS_FOR_A_PATTERN,
            )
        except (subprocess.TimeoutExpired, OSError, UnicodeError):
            self.has_run_away = True
            return None
        return answer.stdout.startswith(b"True")


def _artifact(entry: _Entry, tree: _Tree) -> MustHave | None:
    if not (path := _path(entry.get("path"))):
        return None
    if (text := tree.text(path)) is None:
        return MustHave(f"{path} does not exist", False)
    facts = list(_facts(entry, text, tree))
    is_met = all(fact.is_met for fact in facts)
    said = " and ".join(fact.text for fact in facts if fact.is_met == is_met)
    return MustHave(f"{path} {said or 'exists'}", is_met)


def _facts(entry: _Entry, text: str, tree: _Tree) -> Iterator[MustHave]:
    for wanted in _texts(entry.get("contains")):
        if (has := tree.has(wanted, text)) is not None:
            yield MustHave(f"{'contains' if has else 'does not contain'} `{wanted}`", has)
    for least in _texts(entry.get("min_lines")):
        if re.fullmatch(r"[0-9]{1,9}", least):
            count = len(text.splitlines())
            is_long = count >= int(least)
            yield MustHave(f"has {'at least' if is_long else 'fewer than'} {least} lines", is_long)
    for name in re.split(r"[,\s]*,\s*", ",".join(_texts(entry.get("exports")))[:2000].strip("[]")):
        # Each language exports in its own way, so it is enough that the name is there.
        if re.fullmatch(r"[\w$]+", name := name.strip("\"' ").removesuffix("()")):
            has = bool(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text))
            yield MustHave(f"{'has' if has else 'does not export'} `{name}`", has)


def _link(entry: _Entry, tree: _Tree) -> MustHave | None:
    source, patterns = _path(entry.get("from")), _texts(entry.get("pattern"))
    if not source or not patterns:
        return None
    if (text := tree.text(source)) is None:
        # It may be the name of a class or a route instead.
        is_file = re.search(r"/.*\.\w{1,6}$", source)
        return MustHave(f"{source} does not exist", False) if is_file else None
    has = tree.has(patterns[0], text)
    if has is False and (target := _path(entry.get("to"))):
        has = tree.has(patterns[0], tree.text(target) or "")
    if has is None:
        return None
    to = "".join(f" to {name}" for name in _texts(entry.get("to"))[:1])
    return MustHave(f"{source} {'links' if has else 'does not link'}{to} by `{patterns[0]}`", has)


def _path(value: object) -> str | None:
    """`./a.py::pay` as `a.py`. None for prose, a glob, or a path that leaves the project."""
    written = "".join(_texts(value)[:1])[:1000].replace("\\", "/")
    path = posixpath.normpath(re.split(r" \(| [—–-]+ |:", written)[0].strip("` "))
    is_prose = " " in path and not re.fullmatch(r"[^/]+/.*\.\w+", path)
    is_outside = path.startswith(("/", "~", "../")) or path in (".", "..") or written[1:2] == ":"
    return None if is_prose or is_outside or re.search(r"[*{<\0]", path) else path


def _texts(value: object) -> list[str]:
    values = value[:20] if isinstance(value, list) else [value]
    return [text for text in values if isinstance(text, str) and text.strip()]


def _entries(value: object) -> list[_Entry]:
    items = value[:MAX_ENTRIES] if isinstance(value, list) else []
    return [item if isinstance(item, dict) else {"path": item} for item in items]


def _declared(document: Document, path: str) -> dict[str, Any]:
    front = Frontmatter(document, path)
    lines = [document.lines[number].expandtabs(2) for number in front.lines_of("must_haves")]
    if len(lines) > MAX_LINES or sum(map(len, lines)) > 100 * MAX_LINES:
        return {}
    with suppress(InputError, ValueError):
        if isinstance(declared := front.nested("must_haves"), dict):
            return declared
    return _read_loosely(lines[1:])


def _read_loosely(lines: list[str]) -> dict[str, Any]:
    """Line by line, for when a stray quote or backslash has made the whole invalid."""
    declared: dict[str, list[_Entry]] = {}
    entries: list[_Entry] = []
    key = ""
    for line in map(str.rstrip, lines):
        match = _FIELD.fullmatch(line)
        if match and match[3] in ("truths", "artifacts", "key_links"):
            entries, key = declared.setdefault(match[3], []), ""
        elif match:
            entries += [{}] if match[2] or not entries else []
            key = match[3]
            entries[-1][key] = _values(match[4] or "")
        elif line.lstrip().startswith("- "):
            values = _values(line.lstrip()[2:])
            if key in ("exports", "contains"):
                entries[-1][key] += values
            else:
                entries.append({"path": values})
    return declared


def _values(source: str) -> list[str]:
    if source.startswith(("'", '"', "[")):
        with suppress(ValueError):
            return list(yaml_scalars(source))
    is_quoted = len(source) > 1 and source[0] == source[-1] and source[0] in "'\""
    return [source[1:-1].replace("\\\\", "\\") if is_quoted else source] if source else []


def truths_in(plan_text: str, path: str) -> list[str]:
    """What the plan says will be true, which only a person or a model can test."""
    return _texts(_declared(Document(plan_text), path).get("truths"))
