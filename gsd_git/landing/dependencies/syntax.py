"""Cutting JSON and TOML into pieces. The text has been through a real parser, and is valid."""

import re
from dataclasses import replace

from gsd_git.landing.dependencies.pieces import Piece
from gsd_git.patterns import regex

_STRING = (
    r'"""(?>[^"\\]|\\.|"(?!""))*+"{3,5}' r"|'''(?>[^']|'(?!''))*+'{3,5}"
    r'|"(?>[^"\\]|\\.)*+"' r"|'[^']*+'"
)  # fmt: skip
_NAME = rf"(?>{_STRING}|[\w. \t-])++"
_REQUIREMENT = regex(r"\s*+([\w.-]++)\s*+(?:\[[^\]]*+\])?\s*+([<>=!~(@][^;]*+)?(;.*)?", re.S)


def python_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def requirement(text: str) -> tuple[str, str, str]:
    """A Python requirement's name, versions and marker. Any other text is all name."""
    found = _REQUIREMENT.fullmatch(text)
    if not found:
        return text, "", ""
    versions, marker = (re.sub(r"""[\s()'"\\]""", "", part or "") for part in found.groups()[1:])
    return python_name(found[1]), ",".join(sorted(versions.split(","))), marker


def toml_comments(text: str) -> set[str]:
    return {each.strip() for each in re.findall(rf"(?s){_STRING}|(#[^\n]*)", text) if each}


def json_pieces(text: str) -> Piece:
    reader = _Reader(text)
    top = reader.value("", "", reader.take(r"\s*"))
    return replace(top, end=top.end + reader.take(r"\s*"))


def toml_pieces(text: str) -> Piece:
    reader = _Reader(text)
    sections: list[tuple[Piece, list[Piece]]] = [(Piece("", "", ""), [])]
    while True:
        space = reader.take(r"\s*")
        if reader.is_at_end:
            break
        if header := reader.take(rf"\[\[?{_NAME}\]\]?"):
            above, comments = sections[-1][1], []
            while above and above[-1].is_comment:
                comments.append(above.pop())
            sections += [(comment, []) for comment in reversed(comments)]
            sections.append((Piece(_key(header), space, header + reader.remark()), []))
        else:
            piece = reader.comment(space) or reader.entry(space)
            sections[-1][1].append(replace(piece, remark=reader.remark()))
    (_, top), *rest = sections
    top += [head if head.is_comment else head.holding(inner) for head, inner in rest]
    return Piece("", None, "", end=space).holding(top)


def _key(name: str) -> str:
    return python_name(re.sub(r"""[\s"']""", "", name))


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    @property
    def is_at_end(self) -> bool:
        return self._at == len(self._text)

    def take(self, pattern: str) -> str:
        found = re.compile(pattern, re.S).match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""

    def remark(self) -> str:
        return self.take(r"[ \t]*+(?:#[^\r\n]*+)?(?=\r?\n|\Z)")

    def comment(self, space: str) -> Piece | None:
        text = self.take(r"#[^\r\n]*")
        return Piece(text, space, text, is_comment=True) if text else None

    def entry(self, space: str) -> Piece:
        lead = self.take(rf"{_NAME}\s*+[:=]\s*+")
        return self.value(_key(lead.rstrip()[:-1]), space, lead)

    def value(self, key: str, space: str, lead: str) -> Piece:
        if bracket := self.take(r"[\[{]"):
            return self._list(Piece(key, space, lead + bracket, has_commas=True))
        text = self.take(rf"{_STRING}|[^\s,\]}}#]++(?: \d[^\s,\]}}#]*+)?")
        if not text:
            raise ValueError("a value is missing")
        name, _, marker = requirement(text.strip("\"'"))
        return Piece(key or name + marker, space, lead + text)

    def _list(self, piece: Piece) -> Piece:
        inner, comma = list[Piece](), ""
        while True:
            space = self.take(r"\s*")
            if bracket := self.take(r"[\]}]"):
                return replace(piece, end=space + bracket, has_last_comma=bool(comma)).holding(
                    inner
                )
            item = self.comment(space)
            if not item:
                item = self.entry(space) if piece.text[-1] == "{" else self.value("", space, "")
                item.key = item.key or str(item)
                comma = self.take(r"\s*+,")
                item.end += comma[:-1]
                item.remark = self.take(r"[ \t]*+#[^\r\n]*")
            inner.append(item)
