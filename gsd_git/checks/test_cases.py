"""What each test of a file does: what it speaks of, whether it asserts, and whether it runs."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gsd_git.checks.test_blocks import Block, Outline
from gsd_git.checks.test_syntax import PYTHON, SHELL, Syntax
from gsd_git.patterns import regex

_ASSERTION = r"(?<![^\W_])(?:[aA]ssert|[eE]xpect(?!ed)|[vV]erify|[sS]hould|check|fail(?![a-z]))"
_WORD = regex(r"-?\d[\w.]*|[^\W\d]\w*")
# These say how a test is written, and nothing of what it is about.
_GRAMMAR = regex(
    r"(?i:_*|assert\w*|expect\w*|should\w*|(?:must|wont)_\w+|refute\w*|(?:deep|strict|are|is)*equals?"
    r"|true|false|none|null|nil|undefined|t|self|this|is|not|ok|eq|be|to|istrue|that|pytest"
    r"|if|else|for|in|and|or|with|as|do|end|then|fi|const|let|var|val|new|async|await|function"
    r"|pass|return|exit|set|done|test|print\w*|echo|console|log|logf|puts|system|out|fmt"
    r"|require|fatalf?|errorf?|noerror|raises|testing)"
    r"|to[A-Z]\w*"
)
_RETURN = (
    r"(?:return(?: (?:None|nil|null|undefined|[tT]rue|0|Ok\(\(\)\)))?|exit(?: 0)?) *+(?:[;}]|$)"
)
_OPENS_WITH_RETURN = regex(
    rf"(?m)\s*+(?:if\b[^\n]{{0,200}}?[:{{)]\s*+{_RETURN}|return (?:if|unless) )"
)
_SWALLOWS = regex(
    r"(?:except(?: AssertionError| Exception)?: pass"
    r"|catch ?(?:\((?:AssertionError |Throwable )?\w+\))? ?\{ ?\})[ })]*$"
)
_CANNOT_FAIL = regex(r"\bor True\b|\bassert True\b|\|\| *(?:true\b|:)")
_ALWAYS_FAILS = regex(r"(?i)\b(?:fail|fatal|error|panic|throw|raise|flunk|exit [1-9]|false\s*$)")


class Case(NamedTuple):
    # With those of the classes or groups that it is in.
    name: str
    own_name: str
    # Its names and values, in order, and those of them that it calls.
    words: tuple[str, ...]
    calls: frozenset[str]
    assertions: int
    # How firmly it is switched off: 0 if it runs.
    skips: int


class Suite:
    """One file of tests."""

    def __init__(self, syntax: Syntax, text: str) -> None:
        self.syntax = syntax
        self._outline = outline = Outline(syntax, text)
        self._skips = self._find_skips()
        blocks = [block for block in outline.blocks if self._is_collected(block)]
        self.cases = [self._case(block) for block in blocks]
        if syntax is PYTHON:  # A later function of the same name replaces an earlier one.
            self.cases = list({case.name: case for case in self.cases}.values())

    @cached_property
    def whole(self) -> Case:
        """For a script that is a test from top to bottom."""
        return self._case(self._outline.file)

    @cached_property
    def helpers(self) -> list[Case]:
        return [self._case(each) for each in self._outline.blocks if each.kind == "helpers"]

    @cached_property
    def shared_words(self) -> Counter[str]:
        """What its tests may draw on: tables of values, and the helpers that are in use."""
        text, uses = self._outline.text, Counter(_WORD.findall(self._outline.code))
        pieces, position = [], 0
        for block in self._outline.blocks:
            is_unused = block.kind == "helpers" and uses[block.name] == 1
            if (block.kind == "tests" or is_unused) and block.named >= position:
                pieces.append(text[position : block.named])
                position = block.end
        return Counter(_words_in(" ".join([*pieces, text[position:]])))

    def _is_collected(self, block: Block) -> bool:
        is_hidden = self.syntax is PYTHON and _is_within(block, "helpers", "tests")
        return block.kind == "tests" and not is_hidden

    def _find_skips(self) -> Counter[Block]:
        outline, syntax = self._outline, self.syntax
        # `needs_db = pytest.mark.skipif(…)` makes a mark of another name.
        aliases = set(re.findall(r"(?m)^(\w+) = pytest\.mark\.(?:skip|xfail)", outline.code))
        marks = [(outline.after(m.start()), m) for m in self._all(syntax.skips_next)]
        marks += [(outline.after(m.start()), m) for m in self._all(r"@(\w+)") if m[1] in aliases]
        marks += [(outline.around(m.start()), m) for m in self._all(syntax.skips_own)]
        marks += [(outline.file, m) for m in self._all(syntax.skips_file)]
        found = Counter[Block]()
        for block, match in marks:
            if block and block.kind == "helpers" and re.match(r"(?i)set_?up", block.name):
                block = block.parent
            near = outline.code[match.start() : match.end() + 8]
            is_conditional = re.search(r"(?i)(?:if|unless)\w*+(?!\( ?true\b)", near)
            if block:
                found[block] += 1 if is_conditional else 2
        return found

    def _all(self, pattern: str) -> Iterator[re.Match[str]]:
        return re.finditer(pattern, self._outline.code, re.M)

    def _case(self, block: Block) -> Case:
        outline, lineage = self._outline, block.lineage()
        end = block.body + _reached(outline.code[block.body : block.end])
        code, text = outline.code[block.body : end], outline.text[block.body : end]
        if _is_dead(code):
            code = text = ""
        calls = _words_in(" ".join(re.findall(r"\b(\w++)!?\(", code)))
        if self.syntax is SHELL:
            calls = _words_in(" ".join(re.findall(r"(?m)^[ \t]*+([\w./]+)", code)))
        skips = sum(self._skips[each] for each in lineage)
        return Case(
            " > ".join(each.name for each in lineage[1:]),
            block.name,
            tuple(_words_in(text)),
            frozenset(calls),
            sum(map(self._asserts, code.split("\n"), _lines_like(code, text))),
            skips + bool(_OPENS_WITH_RETURN.match(code)),
        )

    def _asserts(self, code: str, text: str) -> bool:
        """Whether this line can fail, which `assert 1 == 1` cannot."""
        if not re.search(f"{_ASSERTION}|{self.syntax.assertions}", code):
            return False
        if _CANNOT_FAIL.search(code):
            return False
        words = _words_in(text if self.syntax is SHELL else code)
        has_subject = any(word[0] not in "-0123456789" for word in words)
        goes_on = code.rstrip().endswith(("(", "[", "{", ",", "\\"))
        return has_subject or goes_on or bool(_ALWAYS_FAILS.search(code))


def _is_within(block: Block, *kinds: str) -> bool:
    return any(each.kind in kinds for each in block.lineage()[:-1])


def _words_in(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if not _GRAMMAR.fullmatch(word)]


def _lines_like(code: str, text: str) -> Iterator[str]:
    """The text, cut where the code's lines end. It has more, within strings."""
    return (text[match.start() : match.end()] for match in re.finditer(r"(?m)^.*", code))


def _is_dead(body: str) -> bool:
    """Whether it is all in a branch that is never taken, or in a `try` that hides failures."""
    if re.match(r"\s*try\b", body):
        return bool(_SWALLOWS.search(" ".join(body.split())[-200:]))
    return bool(re.match(r"(?i)\s*if \(?(?:false|0)\)? ?[:{]", body))


def _reached(body: str) -> int:
    """How much of a body comes before a return that is in no branch."""
    first = re.match(r"\s*", body)
    indent = first[0].rpartition("\n")[2] if first and "\n" in first[0] else ""
    found = re.search(rf"(?m)(?:\A\s*+|^{indent}){_RETURN}", body)
    return found.start() if found else len(body)
