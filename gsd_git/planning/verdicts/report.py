"""One file that gives a verdict, read leniently: its status, dates, lists and tables."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.verdicts import words
from gsd_git.wording import one_line

_LABEL = r"(?i)[#*_ -]{{0,9}}(?:overall )?(?:{})[*_]*:[*_ ]*(.+)"
_FIELD = regex(r"""["'*]{0,2}([A-Za-z_]{1,40})["'*]{0,2}:\**(?:\s+|$)(.*)""")
_BULLET = regex(r"(\s*)(?:[-*+]|\d+\.)\s+(.*)")
_BLANK_TITLE = regex(r"# (?:Phase )?(?:[\[{][XN][\]}]|\{\{\w+\}\})")
_BLANK_VALUE = regex(r"""["']?(?:XX\b|\{.*\}|[\w-]+ \| [\w-]+)""")
_BOX = regex(r"\s*[-*+] +\[[ xX]\] +(.+?)(?::| [—–-]) +(.+)")
# "(fixed)" and "- fixed in 3f2a" are marks, and "- fixed seed" is part of a title.
_STRUCK_OUT = regex(
    r"(?i)^~~|^\[x\]|(?:[(\[→]|->|[—–-] )\W{0,4}(?:deferred to\b|"
    r"(?:fixed|resolved|closed|deferred|overrid(?:e|den))\b(?![ -](?!(?:in|by|on|via|per) )[a-z]))"
)
_LONGEST_VALUE = 4000
_VERDICT_COLUMNS = ("status", "verdict", "result")


class Report:
    def __init__(self, text: str, path: str, error: str = "") -> None:
        self.path = path
        self.document = Document(text)
        self.front = Frontmatter(self.document, path)
        self._error = error

    @classmethod
    def at(cls, files: Files, path: str) -> "Report":
        try:
            return cls(read_text(files, path) or "", path)
        except InputError as error:
            return cls("", path, error.message.removeprefix(path).strip(": "))

    def value(self, key: str) -> str:
        if key not in self.front:
            return ""
        return one_line(re.sub(r"(^| )#( .*|$)", "", " ".join(self.front.sentences(key))))

    def count(self, key: str) -> int | None:
        """At any depth of the frontmatter."""
        pattern = re.compile(rf"""(?i)\b{key}["']?: *["']?([0-9]{{1,6}})\b""")
        found = (pattern.search(self.document.lines[number]) for number in self.front.span)
        return next((int(match[1]) for match in found if match), None)

    def time(self, *keys: str) -> str:
        """The first of these that is a date, as text that sorts. Zones are passed over."""
        found = (re.match(r"\d{4}-\d\d-\d\d(.\d\d:\d\d)?", self.value(key)) for key in keys)
        return next((match[0].replace(" ", "T") for match in found if match), "")

    @property
    def last_run(self) -> str:
        return self.time("updated", "last_updated", "date", "started")

    def status(self, key: str = "status") -> str:
        """From the frontmatter, or else from a label above the first section."""
        if key in self.front:
            return self.value(key).lower()
        return self.status_in_body

    @property
    def status_in_body(self) -> str:
        lines = self.document.lines[self.front.span.stop :]
        ends = (n for n, line in enumerate(lines) if line.startswith(("##", "```", "<!--")))
        return labelled(lines[: next(ends, len(lines)) + 1])

    @cached_property
    def title(self) -> str:
        body = self.document.lines[self.front.span.stop :]
        return next((line for line in body if line.startswith("#")), "")

    @property
    def is_stub(self) -> bool:
        """GSD 2 writes one in place of a file that its agent never managed to."""
        return bool(re.match(r"#+ BLOCKER\b", self.title))

    @property
    def is_template(self) -> bool:
        values = map(self.value, ("phase", "id", "status", "verdict"))
        return bool(_BLANK_TITLE.match(self.title)) or any(map(_BLANK_VALUE.match, values))

    @cached_property
    def flaw(self) -> str:
        """Why nothing that it says can be relied on."""
        if self._error or self.is_stub:
            return self._error or "is only a BLOCKER stub"
        if self.is_template:
            return "is a template that was not filled in"
        for key in ("status", "verdict"):
            if self.front.is_given_twice(key):
                return f"has more than one {key}"
        return ""

    def listed(self, key: str, *, whole: bool = False) -> list[dict[str, str]]:
        """A list at any depth of the frontmatter."""
        lines = [self.document.lines[number].expandtabs(2) for number in self.front.span[1:-1]]
        label = re.compile(rf"(?i)( *){key.replace('_', '[_-]')}:(.*)")
        for number, line in enumerate(lines):
            if not (match := label.match(line)):
                continue
            if inline := re.sub(r"(^| )#.*", "", match[2]).strip():
                is_empty = inline.lower() in ("0", "false", "no", "true")
                items = [] if is_empty else re.findall(r"\{[^{}]*\}", inline) or [inline]
                fields = (re.sub(r",\s*(?=\"?\w+\"?:)", "\n  ", i.strip("[]{} ")) for i in items)
                return entries(line for each in fields for line in f"- {each}".split("\n"))
            within = re.compile(rf"{match[1]}[ -]|\s*(#|$)")
            rest = lines[number + 1 :]
            end = next((n for n, text in enumerate(rest) if not within.match(text)), len(rest))
            return entries(rest[:end], whole=whole)
        return []

    def under(self, title: str) -> list[str]:
        """The prose of each section with such a title."""
        document, numbers = self.document, dict[int, None]()
        for heading in document.headings:
            if heading.level > 1 and re.fullmatch(title, heading.text, re.I):
                numbers.update(dict.fromkeys(heading.body))
        return [document.lines[number] for number in numbers if number in document.prose]

    def points(self, title: str) -> list[str]:
        """What such a section lists and has not settled: its headings, or else its bullets."""
        lines = self.under(title)
        if headings := [line.lstrip("# ") for line in lines if line.startswith("#")]:
            return [one_line(text) for text in headings if not is_struck_out(text)]
        return [text_of(each) for each in entries(lines) if is_open(each)]

    @cached_property
    def failed_rows(self) -> list[list[str]]:
        """Rows of tables and checklists whose verdict is a failure, with that verdict last."""
        return list(self._failed_rows())

    def _failed_rows(self) -> Iterator[list[str]]:
        document = self.document
        for table in document.tables:
            names = document.columns(table)
            columns = [n for n, name in enumerate(names) if name in _VERDICT_COLUMNS]
            for cells in map(document.cells, table.rows if columns else ()):
                said, *later = cells[columns[-1] :] or [""]
                is_settled = is_struck_out(said) or any(map(words.says_passed, later))
                if words.says_lacking(words.latest(said)) and not is_settled:
                    yield [*cells[: columns[0]], said]
        for _, box in document.matches(_BOX):
            # Its text may go on after a colon, as in "Bad input: fails with a message".
            is_verdict = "[ ]" in box[0] or box[2].lstrip("* ").startswith("FAIL")
            if is_verdict and words.says_lacking(words.latest(box[2])):
                yield [box[1], box[2]]


def labelled(lines: Iterable[str], name: str = "status|result|verdict") -> str:
    """The value on the first line such as `**Status:** passed`."""
    return one_line(labelled_as_written(lines, name)).lower()


def labelled_as_written(lines: Iterable[str], name: str) -> str:
    found = map(re.compile(_LABEL.format(name)).match, lines)
    return next((label[1].strip("*_ ") for label in found if label), "")


def entries(lines: Iterable[str], *, whole: bool = False) -> list[dict[str, str]]:
    """Each bullet's fields, read line by line. A bullet that is only text has it under `text`.

    A value is only its first line, unless it is wanted `whole`.
    """
    found: list[dict[str, str]] = []
    depth = None
    key = ""
    for line in lines:
        bullet = _BULLET.match(line)
        text = line.strip()
        if bullet and (depth is None or len(bullet[1]) <= depth):
            depth, text, key = len(bullet[1]), bullet[2], "text"
            found.append({})
        elif bullet or not found or not line[:1].isspace():
            continue
        if field := _FIELD.match(text):
            key, text = field[1].lower(), field[2].lstrip("|>-")
        if not found[-1].get(key):
            found[-1][key] = text.strip() if whole else text.strip("\"' ")
        elif whole and not field and len(found[-1][key]) < _LONGEST_VALUE:
            found[-1][key] += f" {text}"
    # A gap that names its test is one, even if it reads "No warning is shown".
    is_gap = {"truth", "test"}.issubset
    return [entry for entry in found if is_gap(entry) or not words.says_nothing(text_of(entry))]


def text_of(entry: dict[str, str]) -> str:
    named = (entry.get(key) for key in ("truth", "text", "test", *entry))
    return one_line(next(filter(None, named), "").replace("**", ""))


def is_struck_out(text: str) -> bool:
    return bool(_STRUCK_OUT.search(text))


def is_open(entry: dict[str, str]) -> bool:
    if said := entry.get("status") or entry.get("result"):
        return not words.says_settled(words.latest(said))
    return not is_struck_out(text_of(entry))


def is_before(one: str, other: str) -> bool:
    """By the day, since agents guess the hour. False if either is not known."""
    return bool(one and other) and one[:10] < other[:10]


def unknown(status: str) -> str:
    return f"has the status `{status}`, which is no verdict" if status else "gives no verdict"
