"""Where the commands, pipelines and lines of a piece of shell text are. Nothing is expanded.

`shlex` cannot do this: it gives no positions, and knows nothing of `$(…)` or here-documents.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gsd_git.patterns import regex

MAX_NESTING = 40
_BLANKS = regex(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_SEPARATOR = regex(r"&&|\|\||;;&?|;&|[;&\n]")
_PIPE = regex(r"\|(?!\|)&?")
_REDIRECTION = regex(r"\d?(?:<<<|<<-?|>>|[<>]&|>\||<>|[<>](?!\())|&>>?")
_KEYWORD = regex(r"(?:[a-z]{2,6}|[{}!]|\[\[)(?![^\s;&|()<>])|\(\(?|\)")
_FUNCTION = regex(r"function +[\w-]+(?: *\(\))?|[\w-]+ *\(\)")
# Text up to the next quote, backtick or `$(`, outside quotes and within double ones.
_PLAIN = regex(
    r"""(?s)(?>[^\s;&|()<>'"`\\$]|\\.|'[^']*'|\$'(?>[^'\\]|\\.)*+'|\$\{[^}]*\}|\$(?![({]))*+"""
)
_QUOTED = regex(r"""(?s)(?>[^"`\\$]|\\.|\$(?!\())*+""")
_BACKTICKS = regex(r"(?s)`(?>[^`\\]|\\.)*+`")
_CLOSERS = {"(": ")", "{": "}", "if": "fi", "for": "done", "while": "done", "until": "done"}
# What stands between these is not read, since `|`, `<` and `)` mean other things there.
_UNREAD = {"[[": regex(r"\s\]\]"), "case": regex(r"[\s;]esac\b")}
_ASSIGNMENT = regex(r"[A-Za-z_]\w*\+?=")
_SUBSTITUTES = regex(r"\$\(|`")
_LITERAL = regex(r"""(?s)\\.|\$'(?>[^'\\]|\\.)*+'|'[^']*'""")


class NotShell(ValueError):
    """A quote or a block is left open, or something stands where a shell would not take it."""


class Command(NamedTuple):
    start: int
    end: int
    # As written, without redirections. A block has only the word that opens it, such as `for`.
    words: list[str]
    inner: list["Pipeline"]
    # Each operator, with the word that follows it.
    redirections: list[tuple[str, str]]
    # What is in its `$(…)` and `<(…)`.
    substituted: list["Pipeline"]

    @property
    def argv(self) -> list[str]:
        """Without quotes, or the variables that are set before the program."""
        first = next((n for n, word in enumerate(self.words) if not _ASSIGNMENT.match(word)), None)
        return [] if first is None else [unquoted(word) for word in self.words[first:]]

    @property
    def program(self) -> str:
        """Without its folder. Empty if the command only sets variables."""
        word = next((word for word in self.words if not _ASSIGNMENT.match(word)), "")
        return unquoted(word).rpartition("/")[2]


class Pipeline(NamedTuple):
    start: int
    end: int
    commands: list[Command]
    is_negated: bool
    # `&&`, `||`, `;`, `&`, a newline, or nothing.
    separator: str


def parse(text: str) -> list[Pipeline]:
    """Those at the top level."""
    return _Scanner(text, 0).pipelines()


def parse_strictly(text: str) -> list[Pipeline]:
    """Raises NotShell also if a command could hide in a part that is not read."""
    scanner = _Scanner(text, 0)
    pipelines = scanner.pipelines()
    if scanner.may_have_missed:
        raise NotShell("a part of it is not read")
    return pipelines


def parse_line(text: str, start: int) -> tuple[list[Pipeline], int]:
    """The line at `start`, with all that continues it, and where the next one starts."""
    scanner = _Scanner(text, start)
    return scanner.pipelines("\n"), scanner.at


def every_pipeline(pipelines: Sequence[Pipeline]) -> Iterator[Pipeline]:
    """Those in blocks too, but not those in `$(…)`."""
    for pipeline in pipelines:
        yield pipeline
        for command in pipeline.commands:
            yield from every_pipeline(command.inner)


def simple_commands(pipelines: Sequence[Pipeline]) -> list[Command]:
    return [c for pipeline in every_pipeline(pipelines) for c in pipeline.commands if not c.inner]


def every_command(text: str) -> list[Command]:
    """The simple ones, in `$(…)` too."""
    return simple_commands(with_substituted(parse(text)))


def with_substituted(pipelines: Sequence[Pipeline]) -> list[Pipeline]:
    """These, and then those of every `$(…)` within them."""
    commands = (command for each in every_pipeline(pipelines) for command in each.commands)
    return [*pipelines, *(each for c in commands for each in with_substituted(c.substituted))]


def unquoted(word: str) -> str:
    if len(word) > 1000 or not re.search(r"""['"\\]""", word):  # shlex is slow on long words.
        return word
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


class _Scanner:
    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.at = start
        # Those of the command that is being read.
        self._substituted: list[Pipeline] = []
        self._depth = 0
        # The words that end the here-documents which start after this line.
        self._awaited: list[str] = []
        self.may_have_missed = False

    def pipelines(self, closer: str = "") -> list[Pipeline]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise NotShell(f"nested deeper than the limit of {MAX_NESTING}")
        found: list[Pipeline] = []
        while not self._closes(closer):
            if self._keyword() in ("then", "elif", "else", "do") and closer in ("fi", "done"):
                self._take(_KEYWORD)
            elif not self._newline():
                found.append(self._pipeline())
        self._depth -= 1
        return found

    def _closes(self, closer: str) -> bool:
        self._take(_BLANKS)
        if self.at >= len(self.text):
            if closer.strip() or self._awaited:
                raise NotShell("a block or a here-document is not closed")
            return True
        if closer == "\n":
            return self._newline()
        return bool(closer) and self._keyword() == closer and bool(self._take(_KEYWORD))

    def _pipeline(self) -> Pipeline:
        start = self.at
        is_negated = self._keyword() == "!" and bool(self._take(_KEYWORD))
        commands = [self._command()]
        while self._take(_PIPE):
            self._go_on()
            commands.append(self._command())
        separator = "\n" if self.text.startswith("\n", self.at) else self._take(_SEPARATOR)
        if separator in ("&&", "||"):
            self._go_on()
        elif not separator and self.at < len(self.text) and self._keyword() in ("", "(", "(("):
            raise NotShell("a bracket stands among a command's words")
        return Pipeline(start, commands[-1].end, commands, is_negated, separator)

    def _go_on(self) -> None:
        """To the command that has to follow, which may be on a later line."""
        self._take(_BLANKS)
        while self._newline():
            self._take(_BLANKS)
        if self.at >= len(self.text):
            raise NotShell("a command is missing")

    def _command(self) -> Command:
        self._take(_BLANKS)
        start = self.at
        outer, self._substituted = self._substituted, []
        redirections = []
        if self._take(_FUNCTION):
            self._go_on()
            opener, inner = "function", self._block()[1]
        else:
            opener, inner = self._block()
        words = [opener] if opener else []
        end = self.at
        while True:
            self._take(_BLANKS)
            if operator := self._take(_REDIRECTION):
                redirections.append((operator, self._redirection(operator)))
            elif not opener and (word := self._word()):
                words.append(word)
            elif end == start:
                raise NotShell("a command is missing")
            else:
                substituted, self._substituted = self._substituted, outer
                return Command(start, end, words, inner, redirections, substituted)
            end = self.at

    def _block(self) -> tuple[str, list[Pipeline]]:
        """The word that opens it and what is in it, if one starts here."""
        opener = self._keyword()
        if opener == "((":
            self._brackets()
        elif opener in _UNREAD:
            if not (closing := _UNREAD[opener].search(self.text, self.at)):
                raise NotShell(f"`{opener}` is not closed")
            self.at, self.may_have_missed = closing.end(), True
        elif opener in _CLOSERS:
            self._take(_KEYWORD)
            if opener == "for":
                self._loop_values()
            return opener, self.pipelines(_CLOSERS[opener])
        elif opener in ("then", "else", "do", *_CLOSERS.values()):
            raise NotShell(f"`{opener}` belongs to no block")
        else:
            opener = ""
        return opener, []

    def _loop_values(self) -> None:
        self._take(_BLANKS)
        if self._keyword() == "((":
            self._brackets()
        while self._word() or self._take(_BLANKS):
            pass
        if self.text.startswith(";", self.at):
            self.at += 1

    def _redirection(self, operator: str) -> str:
        self._take(_BLANKS)
        if not (target := self._word()):
            raise NotShell(f"nothing follows `{operator}`")
        if operator.lstrip("0123456789") in ("<<", "<<-"):
            self._awaited.append(target)
        return target

    def _word(self) -> str:
        start = self.at
        while True:
            if "${" in (plain := self._take(_PLAIN)) and re.search("[(`]", _LITERAL.sub("", plain)):
                self.may_have_missed = True
            if self.text.startswith('"', self.at):
                self._double_quotes()
            elif self.text.startswith("(", self.at) and self.text[self.at - 1 : self.at] == "=":
                self._brackets()
            elif self.text.startswith(("'", "${"), self.at):
                raise NotShell("a quote is not closed")
            elif not self._substitution():
                return self.text[start : self.at]

    def _double_quotes(self) -> None:
        self.at += 1
        self._take(_QUOTED)
        while self._substitution():
            self._take(_QUOTED)
        if not self.text.startswith('"', self.at):
            raise NotShell("a quote is not closed")
        self.at += 1

    def _substitution(self) -> bool:
        if self.text.startswith("$((", self.at):
            self._brackets()
        elif self.text.startswith(("$(", "<(", ">("), self.at):
            self.at += 2
            inner = self.pipelines(")")
            self._substituted += inner
        elif self._take(_BACKTICKS):
            self.may_have_missed = True
        else:
            return False
        return True

    def _brackets(self) -> None:
        """Past arithmetic or a list of values."""
        depth, self.may_have_missed = 0, True
        for bracket in re.compile(r"[()]").finditer(self.text, self.at):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                self.at = bracket.end()
                return
        raise NotShell("a bracket is not closed")

    def _newline(self) -> bool:
        if not self.text.startswith("\n", self.at):
            return False
        self.at += 1
        for written in self._awaited:
            word = unquoted(written)
            ending = re.compile(rf"(?m)^\t*{re.escape(word)}$\n?").search(self.text, self.at)
            if not ending:
                raise NotShell("a here-document is not closed")
            if word == written and _SUBSTITUTES.search(self.text, self.at, ending.start()):
                self.may_have_missed = True
            self.at = ending.end()
        self._awaited = []
        return True

    def _keyword(self) -> str:
        match = _KEYWORD.match(self.text, self.at)
        return match[0] if match else ""

    def _take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        if not match:
            return ""
        self.at = match.end()
        return match[0]
