"""Upstream's UAT.md: the steps that a person tries, and what they said. Only our lines change."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from textwrap import wrap
from typing import NamedTuple

from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document, Heading
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import stamped
from gsd_git.planning.verdicts import uat, words
from gsd_git.planning.verdicts.report import entries
from gsd_git.wording import from_markdown, one_line, printable, with_code_spans

_LONGEST = 1000
_TITLE = regex(r"(?i)(?:test )?(\d{1,6})[.:] *(.*)")
_FIELD = regex(r"(?:[-*] +)?\**(?P<key>[A-Za-z_]{1,20})(?:\**:|:\*\*)\** *(?P<value>.*)")
_KEYS = ("expected", "result", "reported", "severity", "reason", "blocked_by", "note", "notes")


class Result(StrEnum):
    PENDING = "pending"
    PASS = "pass"
    ISSUE = "issue"
    SKIPPED = "skipped"


class UatStep(NamedTuple):
    # What to do, and what should then happen.
    name: str
    expected: str = ""
    # Zero until it is in a file.
    number: int = 0
    result: Result = Result.PENDING
    reported: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        """The same for a step that has only been escaped, quoted or cut short."""
        texts = (
            from_markdown(one_line(text, _LONGEST))
            for text in (self.name, self.expected or self.name)
        )
        return tuple(re.sub(r"""[\\\s"'*]""", "", text.casefold())[:200] for text in texts)


class _Gap(NamedTuple):
    lines: range
    fields: Mapping[str, str]

    @property
    def is_open(self) -> bool:
        return not words.says_settled(words.latest(self.fields.get("status", "")))

    @property
    def tests(self) -> list[int]:
        return [int(number) for number in re.findall(r"\d{1,6}", self.fields.get("test", ""))]


class UatFile:
    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self._document = Document(text)
        Frontmatter(self._document, path).require_closed()

    @property
    def steps(self) -> list[UatStep]:
        gaps = list(self._gaps())
        settled = {n for gap in gaps for n in gap.tests}
        settled -= {n for gap in gaps if gap.is_open for n in gap.tests}
        failing = {n for gap in gaps if gap.is_open for n in gap.tests}
        found = []
        for number, (name, heading) in self._sections().items():
            fields = {key: self._value(lines) for key, lines in self._fields(heading).items()}
            result = _result_of(words.latest(fields["result"]))
            # Upstream leaves a test's result as it was when it resolves the gap.
            if result is Result.ISSUE and number in settled:
                result = Result.PASS
            elif number in failing:
                result = Result.ISSUE
            expected, reported = fields.get("expected", ""), fields.get("reported", "")
            found.append(UatStep(name, from_markdown(expected), number, result, reported))
        return found

    @property
    def undiagnosed(self) -> list[UatStep]:
        gaps = (gap for gap in self._gaps() if gap.is_open and not gap.fields.get("root_cause"))
        numbers = {number for gap in gaps for number in gap.tests}
        return [step for step in self.steps if step.number in numbers]

    def add(self, steps: Iterable[UatStep]) -> None:
        """Those that it does not have yet."""
        own = self.steps
        known = {step.key for step in own}
        new = {step.key: step for step in steps if step.key not in known}
        first = max((step.number for step in own), default=0) + 1
        for number, step in enumerate(new.values(), first):
            self._add_step(number, step)

    def add_report(self, text: str) -> int:
        """A step for a failure that none of the others covers. Gives its number."""
        number = max(self._sections(), default=0) + 1
        self._add_step(number, step_to_retry(text))
        return number

    def ask_again(self, number: int) -> None:
        self._set_result(number, ["result: [pending]"])

    def record(self, number: int, result: Result, text: str = "", *, plans: int) -> None:
        """`plans` is how many the phase has. Only a later one can be a fix for this failure."""
        step = next(step for step in self.steps if step.number == number)
        if result is Result.SKIPPED and step.result is not Result.PENDING:
            return  # What was seen before still stands.
        said = one_line(text, _LONGEST)
        lines = [f"result: {result}"]
        if result is Result.ISSUE:
            lines += [f"reported: {_quoted(said)}", "severity: major"]
        elif said:
            lines.append(f"reason: {_quoted(said)}")
        self._set_result(number, lines)
        if said != text.strip():
            self._document.append(_as_quotation(text), self._sections()[number][1].body)
        if result is Result.PASS:
            self._set_in_gaps(number, {"status": "resolved"})
        elif result is Result.ISSUE:
            self._add_gap(step, said, plans)

    def diagnose(self, causes: Mapping[int, str], path: str) -> None:
        """By each step's number. `path` is the diagnosis, which stands for an empty cause."""
        for number, cause in causes.items():
            cause = one_line(cause or f"See {path}", _LONGEST)
            fields = {"root_cause": _quoted(cause), "debug_session": _quoted(path)}
            self._set_in_gaps(number, fields, unless="root_cause")

    def text(self, now: datetime, front: Mapping[str, str], *, is_under_way: bool = False) -> str:
        """With its status, its counts and its current test brought up to date."""
        steps = self.steps
        counts = Counter(step.result for step in steps)
        pending = [step for step in steps if step.result is Result.PENDING]
        status = "complete"
        if pending or counts[Result.SKIPPED]:
            status = "testing" if pending and is_under_way else "partial"
        elif counts[Result.ISSUE] and not self.undiagnosed:
            status = "diagnosed"
        self._set_current_test(pending)
        self._set_counts(counts)
        time = now.isoformat(timespec="seconds")
        has_begun = "started" in Frontmatter(self._document, self.path)
        values = {"status": status, **front, **({} if has_begun else {"started": time})}
        return stamped(self._document.text(), {**values, "updated": time})

    # Reading

    def _sections(self) -> dict[int, tuple[str, Heading]]:
        """Each step's name and heading, by its number."""
        found = {}
        for heading in self._document.headings:
            title = _TITLE.fullmatch(heading.text)
            if title and heading.level > 2 and "result" in self._fields(heading):
                found[int(title[1])] = (from_markdown(title[2]), heading)
        return found

    def _fields(self, heading: Heading) -> dict[str, range]:
        """A value runs on over the indented lines below its key."""
        found: dict[str, range] = {}
        lines = self._document.lines
        for start, match in self._document.matches(_FIELD, heading.body):
            if match["key"].lower() in _KEYS:
                rest = range(start + 1, heading.end)
                ends = (n for n in rest if lines[n].strip() and not lines[n][0].isspace())
                stop = self._document.end_of_text(range(start, next(ends, heading.end)))
                found[match["key"].lower()] = range(start, stop)
        return found

    def _value(self, lines: range) -> str:
        first, *rest = (self._document.lines[number] for number in lines)
        match = _FIELD.match(first)
        assert match
        start = "" if match["value"].strip() in ("|", ">", "|-", ">-") else match["value"]
        return uat.unquoted("\n".join([start, *map(str.strip, rest)]).strip())

    def _gaps(self) -> Iterator[_Gap]:
        section, lines = self._document.section("gaps"), self._document.lines
        body = [n for n in section.body if n in self._document.prose] if section else []
        starts = [number for number in body if re.match(r"[-*+] ", lines[number])]
        for start, end in zip(starts, [*starts[1:], section.end if section else 0], strict=False):
            span = range(start, self._document.end_of_text(range(start, end)))
            for fields in entries(lines[number] for number in span):
                yield _Gap(span, fields)

    # Writing

    def _section(self, title: str) -> Heading:
        if not self._document.section(title):
            self._document.append([f"## {title}"])
        heading = self._document.section(title)
        assert heading
        return heading

    def _add_step(self, number: int, step: UatStep) -> None:
        expected = with_code_spans(step.expected or step.name, _LONGEST)
        title = f"### {number}. {with_code_spans(step.name, _LONGEST)}"
        body = self._section("Tests").body
        result = "[pending]" if step.result is Result.PENDING else step.result
        self._document.append([title, f"expected: {expected}", f"result: {result}"], body)

    def _set_result(self, number: int, lines: list[str]) -> None:
        """Earlier words stay as a quotation, unless they also stand elsewhere, as in a gap."""
        fields = self._fields(self._sections()[number][1])
        words = ("reported", "reason", "blocked_by")
        earlier = [self._value(fields[key]) for key in words if key in fields]
        old = {line for key in ("result", "severity", *words) for line in fields.get(key, ())}
        self._document.delete(old)
        self._document.insert(min(old), lines)
        for text in earlier:
            if _quoted(text)[1:-1] not in self._document.text():
                body = self._sections()[number][1].body
                self._document.append(_as_quotation(f"Earlier: {text}"), body)

    def _add_gap(self, step: UatStep, said: str, plans: int) -> None:
        body = self._section("Gaps").body
        lines = self._document.lines
        self._document.delete([n for n in body if re.fullmatch(r"(?i)\W*none( yet)?\W*", lines[n])])
        gap = [
            f"- truth: {_quoted(one_line(step.name))}",
            "  status: failed",
            f"  reason: {_quoted(uat.REPORTED + said)}",
            "  severity: major",
            f"  test: {step.number}",
            f"  {uat.PLANS_BEFORE}: {plans}",
            '  root_cause: ""',
            "  artifacts: []",
            "  missing: []",
            '  debug_session: ""',
        ]
        self._document.append(gap, self._section("Gaps").body)

    def _set_in_gaps(self, test: int, values: Mapping[str, str], unless: str = "") -> None:
        """In the test's open gaps, but for any that has a value under the key `unless`."""
        gaps = [gap for gap in self._gaps() if gap.is_open and test in gap.tests]
        # From the end, so that the lines of the others stay where they are.
        for gap in reversed([gap for gap in gaps if not gap.fields.get(unless)]):
            for key, value in values.items():
                own = self._document.matches(re.compile(rf"(?i)([-*+ ]+){key}:"), gap.lines)
                if found := next(own, None):
                    self._document.lines[found[0]] = f"{found[1][1]}{key}: {value}"
                else:
                    self._document.insert(gap.lines.stop, [f"  {key}: {value}"])

    def _set_current_test(self, pending: list[UatStep]) -> None:
        heading = self._document.section("current test")
        if heading is None:
            return
        lines = ["[testing complete]"]
        if pending:
            step = pending[0]
            lines = [f"number: {step.number}", f"name: {with_code_spans(step.name, _LONGEST)}"]
            lines += ["expected: |", f"  {with_code_spans(step.expected, _LONGEST)}"]
            lines.append("awaiting: user response")
        ours = re.compile(r"(number|name|expected|awaiting):|\[testing |\s|$")
        self._document.delete([n for n, _ in self._document.matches(ours, heading.body)])
        self._document.insert(heading.line + 1, ["", *lines, ""])

    def _set_counts(self, counts: Counter[Result]) -> None:
        heading = self._document.section("summary")
        values = {"total": counts.total(), "passed": counts[Result.PASS], "blocked": 0}
        values |= {"issues": counts[Result.ISSUE], "pending": counts[Result.PENDING]}
        values["skipped"] = counts[Result.SKIPPED]
        for number, match in list(
            self._document.matches(_FIELD, heading.body if heading else range(0))
        ):
            if (key := match["key"].lower()) in values:
                self._document.replace(number, match, "value", str(values[key]))


def step_to_retry(failure: str) -> UatStep:
    return UatStep(uat.RETRY + one_line(failure), "It no longer happens.", result=Result.ISSUE)


def new_text(title: str) -> str:
    counts = ("total", "passed", "issues", "pending", "skipped", "blocked")
    summary = "".join(f"{name}: 0\n" for name in counts)
    return f"# {title}\n\n## Current Test\n\n## Tests\n\n## Summary\n\n{summary}\n## Gaps\n"


def _result_of(said: str) -> Result:
    if uat.is_an_issue(said):
        return Result.ISSUE
    if words.says_settled(said):
        return Result.PASS
    return Result.SKIPPED if words.status_word(said) in ("skip", "skipped") else Result.PENDING


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _as_quotation(text: str) -> list[str]:
    """All of a long report. Behind the mark, no line of it can be taken for a result."""
    lines = (part for line in printable(text).splitlines() for part in wrap(line, 200) or [""])
    return [f">     {line}".rstrip() for line in lines]
