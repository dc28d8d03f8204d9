"""What the readers of all runners share: rules for lines, and a way to give up."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from gsd_git.patterns import regex

# These bound the memory that a huge output can take.
MOST_TESTS = 500_000
MOST_FAILURES = 20_000

T = TypeVar("T")
Rule = TypeVar("Rule", bound=Callable[..., None])


class Unsure(Exception):
    """What was read cannot vouch for the whole failure."""


def require(condition: object) -> None:
    if not condition:
        raise Unsure


def keep(failures: list[T], failure: T) -> None:
    require(len(failures) < MOST_FAILURES)
    failures.append(failure)


def counts_in(summary: str) -> Counter[str]:
    """The numbers in "1 failed, 2 passed", by the word that follows each."""
    counts: Counter[str] = Counter()
    for number, word in re.findall(r"\b(\d{1,9}) ([a-z]+)", summary):
        counts[word] += int(number)
    return counts


def on(pattern: str) -> Callable[[Rule], Rule]:
    """Has a reader's method called for each line that matches as a whole, with the groups."""

    def mark(method: Rule) -> Rule:
        method.pattern = regex(pattern)  # type: ignore[attr-defined]
        return method

    return mark


class Rules:
    """Gives a line to the first method whose `on` pattern matches it."""

    rules: ClassVar[list[Any]]
    # Most lines match no rule, and one pattern finds that out sooner than many.
    any_rule: ClassVar[re.Pattern[str]]

    def __init_subclass__(cls) -> None:
        cls.rules = [method for method in vars(cls).values() if hasattr(method, "pattern")]
        cls.any_rule = regex("|".join(rule.pattern.pattern for rule in cls.rules))

    def feed(self, line: str) -> None:
        for rule in self.rules:
            if match := rule.pattern.fullmatch(line):
                rule(self, *match.groups(""))
                return


class Reader(Rules):
    """Reads one run of one runner. The next run gets a new reader."""

    # True if one command prints many runs.
    has_run_per_package = False

    def __init__(self) -> None:
        # The last line before this one that was not blank.
        self.previous = ""
        # From its beginning to its end, no other runner's reader is shown a line.
        self.has_begun = False
        self.has_ended = False
        self.failed: list[str] = []
        # The runner's own counts. There may be fewer names than failures.
        self.failures = 0
        self.passed: int | None = None

    def begin(self) -> None:
        """For a line that a run prints once. A second means a crash, or a run inside a test."""
        require(not self.has_begun)
        self.has_begun = True

    def end(self, failures: int, passed: int | None) -> None:
        # An end with no beginning means that a test printed one of the two ends.
        require(self.has_begun)
        self.has_ended, self.failures, self.passed = True, failures, passed
