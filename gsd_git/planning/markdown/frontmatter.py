"""Frontmatter, read one top-level key at a time, because the whole is often not valid YAML."""

import re
from functools import lru_cache
from typing import Any

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document
from gsd_git.wording import one_line

MAX_NESTING = 16
_KEY = regex(r"""["']?([A-Za-z_][\w-]{0,99})["']?\s?:(?!//)(.*)""")
# A word, or a list of words. Most values are one, and PyYAML would take longer than all the rest.
_WORD = r"[\w.][\w./-]*"
_ITEM = rf"""(?:{_WORD}|"{_WORD}")"""
_PLAIN = regex(rf"{_ITEM}|\[{_ITEM}(?:, {_ITEM})*\]|(?:\n  - {_ITEM})+", re.A)
_BODY_TAG = regex(r"<(objective|tasks|context|execution_context)>")
_NOTHING = ("", "~", "null", "Null", "NULL")
# A block that follows other text is frontmatter only if it starts like one of GSD's own.
_OPENING_KEYS = ("phase", "plan", "wave", "depends_on", "status", "type", "gsd_state_version")
_LINES_BEFORE = 40


@lru_cache(maxsize=1024)
def _normal(key: str) -> str:
    return key.lower().replace("-", "_")


class Frontmatter:
    def __init__(self, document: Document, path: str) -> None:
        self._document = document
        self._path = path
        self._keys: dict[str, list[range]] = {}
        self.span = range(0)
        self.closed = True
        self.indent = ""
        opening = self._find_opening()
        if opening is not None:
            self._split(opening)

    def _find_opening(self) -> int | None:
        lines = self._document.lines
        for number, line in enumerate(lines[:_LINES_BEFORE]):
            if line.rstrip() != "---":
                continue
            leads = not "".join(lines[:number]).strip()
            if not leads and number not in self._document.prose:
                continue
            later = (text for text in lines[number + 1 :] if text.strip()[:1] not in ("", "#"))
            key = _KEY.match(next(later, "").lstrip())
            if key and (leads or key[1] in _OPENING_KEYS):
                return number
        return None

    def _split(self, opening: int) -> None:
        lines = self._document.lines
        fences = (n for n in range(opening + 1, len(lines)) if lines[n].rstrip() in ("---", "..."))
        end = next(fences, len(lines))
        # Without its fence, the block would run on to a rule somewhere in the body.
        body = next((n for n in range(opening + 1, end) if _BODY_TAG.match(lines[n])), end)
        self.closed = body == end < len(lines)
        end = body
        self.span = range(opening, end + 1 if self.closed else end)
        first = next(line for line in lines[opening + 1 :] if line.strip()[:1] not in ("", "#"))
        self.indent = first.removesuffix(first.lstrip())
        starts = [
            (number, _normal(key[1]))
            for number in range(opening + 1, end)
            if (key := _KEY.match(self._unindented(number)))
        ]
        for (start, name), (stop, _) in zip(starts, [*starts[1:], (end, "")], strict=False):
            self._keys.setdefault(name, []).append(range(start, stop))

    def _unindented(self, number: int) -> str:
        line = self._document.lines[number]
        width = len(self.indent)
        return line[width:] if line[:width].isspace() else line

    def __contains__(self, key: str) -> bool:
        return _normal(key) in self._keys

    @property
    def names(self) -> list[str]:
        return list(self._keys)

    def is_given_twice(self, key: str) -> bool:
        return len({self._source(span) for span in self._keys.get(_normal(key), [])}) > 1

    def require_closed(self) -> None:
        if not self.closed:
            where = f"{self._path}:{self.span.start + 1}"
            raise InputError(f"{where}: the frontmatter has no closing `---`")

    def lines_of(self, key: str) -> range:
        return self._keys.get(_normal(key), [range(0)])[0]

    def error(self, key: str, cause: str) -> InputError:
        return InputError(f"{self._path}:{self.lines_of(key).start + 1}: {key}: {cause}")

    def _source(self, span: range) -> str:
        first = _KEY.match(self._unindented(span.start))
        assert first
        rest = (self._unindented(number).expandtabs(2) for number in span[1:])
        return "\n".join([first[2].strip(), *rest]).rstrip()

    def texts(self, key: str) -> list[str]:
        """A list's items, or a single value as one item. `01` and `2.10` stay as written."""
        if not (spans := self._keys.get(_normal(key))):
            return []
        try:
            readings = [_scalars(self._source(span)) for span in spans]
        except ValueError as error:
            raise self.error(key, str(error)) from error
        if len(set(readings)) > 1:
            raise self.error(key, "is given twice, with different values")
        return list(readings[0])

    def nested(self, key: str) -> Any:
        """Lists and mappings, with every value as text."""
        import yaml

        if not self.texts(key):  # This also refuses what is too deep, or would expand.
            return None
        try:
            source = self._source(self.lines_of(key))
            return yaml.load(f"value: {source}", Loader=yaml.BaseLoader)["value"]
        except yaml.YAMLError as error:
            raise self.error(key, "not valid YAML; put quotes around each value") from error

    def names_in(self, key: str) -> list[str]:
        """As `texts`, but with `api: 03-01`, which YAML takes for a mapping, as one item."""
        if key not in self or ":" not in self._source(self.lines_of(key)):
            return self.texts(key)
        return _joined(self.nested(key) or [])

    def sentences(self, key: str) -> list[str]:
        """A list of prose, in which a colon or a stray quote is only text."""
        if key not in self:
            return []
        source = self._source(self.lines_of(key))
        items = re.split(r"\n *- +", source)[1:] if source.startswith("\n") else []
        yaml_starts = ("'", '"') if items else ("'", '"', "[")
        found: list[str] = []
        for item in items or [source]:
            item = " ".join(item.split())
            try:
                found += _scalars(item) if item.startswith(yaml_starts) else [item]
            except ValueError:
                found.append(item.strip("[]"))
        return [sentence for sentence in found if sentence not in _NOTHING]

    def text(self, key: str) -> str | None:
        values = self.texts(key)
        if len(values) > 1:
            raise self.error(key, "must be one value, not a list")
        return values[0] if values else None


def _joined(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}:{item}" for key in value for item in _joined(value[key]) or [""]]
    if isinstance(value, list):
        return [item for each in value for item in _joined(each)]
    return [] if value.strip() in _NOTHING else [value.strip()]


@lru_cache(maxsize=1024)
def _scalars(source: str) -> tuple[str, ...]:
    if source in _NOTHING or source == "[]":
        return ()
    if _PLAIN.fullmatch(source) and "null" not in source.lower():
        return tuple(re.findall(_WORD, source))
    return yaml_scalars(source)


def yaml_scalars(source: str) -> tuple[str, ...]:
    """The text values in a piece of YAML. Events are read, so nothing is built or expanded."""
    import yaml

    values: list[str] = []
    depth = 0
    try:
        for event in yaml.parse(f"value: {source}", Loader=yaml.BaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
                if depth > MAX_NESTING + 1:
                    raise ValueError(f"is nested deeper than the limit of {MAX_NESTING}")
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            elif isinstance(event, yaml.AliasEvent):
                raise ValueError("a value that starts with `*` needs quotes")
            elif isinstance(event, yaml.ScalarEvent) and (
                event.style or event.value not in _NOTHING
            ):
                values.append(event.value.strip())
    except yaml.YAMLError as error:
        problem = one_line(str(getattr(error, "problem", None) or error), 80)
        raise ValueError(f"not valid YAML ({problem}); put quotes around each value") from error
    return tuple(value for value in values[1:] if value)
