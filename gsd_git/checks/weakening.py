"""Which existing tests a change deletes, empties or skips.

A test whose name is gone has not been deleted if another test now says what it said.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from gsd_git.checks.test_cases import Case, Suite
from gsd_git.checks.test_files import has_test_name
from gsd_git.checks.test_syntax import RUST, SHELL, syntax_of

# A longer file is generated, and is read as having no tests.
MOST_CHARACTERS = 1 << 20
# How many changed tests are searched for one that has gone. Those of its own file come first.
_MOST_COMPARED = 500
# The share of its words that such a test has to have.
_ENOUGH = 0.6


class Weakened(NamedTuple):
    path: str
    name: str
    # "deletes", "empties" or "skips"
    how: str


class _Successor(NamedTuple):
    """A test that may have taken another's place."""

    path: str
    case: Case
    # With what its file has gained outside its tests, such as a table of parameters.
    words: frozenset[str]
    # Those that it has more often than it had.
    added: frozenset[str]
    is_new: bool


def weakened(before: Mapping[str, str], after: Mapping[str, str]) -> list[Weakened]:
    """Both give the text of each changed file that exists on that side."""
    return list(_Comparison(_suites(before), _suites(after)).findings())


def _suites(texts: Mapping[str, str]) -> dict[str, Suite]:
    return {
        path: Suite(syntax, text.replace("\r\n", "\n"))
        for path, text in texts.items()
        if (syntax := syntax_of(path)) and len(text) <= MOST_CHARACTERS
    }


def _is_collected(path: str, old_path: str, suite: Suite) -> bool:
    """False for a test that went to a file which its runner will pass over."""
    needs_name = suite.syntax.goes_by_name and has_test_name(old_path)
    return not needs_name or has_test_name(path) or "__tests__" in path.split("/")


def _is_script(suite: Suite) -> bool:
    if suite.cases or suite.syntax is RUST or not suite.whole.words:
        return False
    return suite.syntax is SHELL or (bool(suite.whole.assertions) and not suite.helpers)


def _share(words: Iterable[str], within: frozenset[str]) -> float:
    wanted = set(words)
    return len(wanted & within) / len(wanted) if wanted else 1


def _title(case: Case) -> frozenset[str]:
    words = re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+", case.own_name)
    return frozenset(word.lower() for word in words) - {"test", "should"}


def _is_rewording(old: Case, new: _Successor) -> bool:
    """It has nearly the same name and half of the words, or calls one function by another name."""
    if _share(_title(old), _title(new.case)) >= 0.75 and _share(old.words, new.words) >= 0.5:
        return True
    if len(old.words) != len(new.case.words) or len(old.words) < 2:
        return False
    changes = {(a, b) for a, b in zip(old.words, new.case.words, strict=True) if a != b}
    return len(changes) == 1 and changes.pop()[0] in old.calls


class _Comparison:
    def __init__(self, old: dict[str, Suite], new: dict[str, Suite]) -> None:
        self._old, self._new = old, new
        self._gone = [(path, case) for path, suite in old.items() for case in suite.cases]
        self._fresh = [(path, case) for path, suite in new.items() for case in suite.cases]
        # Each old test and the new one that it has become, with their paths.
        self._pairs: list[tuple[str, Case, str, Case]] = []
        # The surest likeness comes first.
        self._pair_by(lambda path, case: (path, case.name, case.words))
        self._pair_by(lambda path, case: (path, case.name))
        self._pair_by(lambda _, case: (case.own_name, case.words))
        self._pair_by(lambda _, case: case.words)
        self._pair_by(lambda _, case: case.own_name)

    def _pair_by(self, likeness: Callable[[str, Case], Hashable]) -> None:
        waiting: dict[Hashable, list[tuple[str, Case]]] = {}
        for path, case in reversed(self._fresh):
            waiting.setdefault(likeness(path, case), []).append((path, case))
        gone = []
        for path, case in self._gone:
            alike = waiting.get(likeness(path, case))
            if alike and _is_collected(alike[-1][0], path, self._old[path]):
                self._pairs.append((path, case, *alike.pop()))
            else:
                gone.append((path, case))
        self._gone, self._fresh = gone, list(chain(*waiting.values()))

    @cached_property
    def _helpers(self) -> dict[str, Case]:
        return {each.own_name: each for suite in self._new.values() for each in suite.helpers}

    def findings(self) -> Iterator[Weakened]:
        for path, old, _, new in self._pairs:
            if how := self._how_weakened(old, new):
                yield Weakened(path, old.name, how)
        yield from self._deleted()
        yield from self._weakened_scripts()

    def _how_weakened(self, old: Case, new: Case) -> str | None:
        if new.skips > old.skips:
            return "skips"
        if new.assertions:
            return None
        if not old.assertions:
            return "empties" if old.calls and not new.calls else None
        # Its assertions may have gone into a helper, which may be in a file that we do not see.
        for name in new.calls.difference(old.words):
            helper = self._helpers.get(name)
            if helper.assertions if helper else _share(old.words, frozenset(new.words)) >= _ENOUGH:
                return None
        return "empties"

    def _deleted(self) -> Iterator[Weakened]:
        if not self._gone:
            return
        successors = self._successors()
        changed = [each for found in successors.values() for each in found if each.added]
        kept_words: dict[str, set[str]] = {path: set() for path in self._old}
        for path, old, _, _ in self._pairs:
            kept_words[path].update(old.words)
        for path, case in self._gone:
            if not (case.assertions or case.calls):
                continue  # It tested nothing.
            own = set(case.words) - kept_words[path]
            nearest = islice(chain(successors.get(path, ()), changed), _MOST_COMPARED)
            if not any(self._replaces(each, path, case, own) for each in nearest):
                yield Weakened(path, case.name, "deletes")

    def _successors(self) -> dict[str, list[_Successor]]:
        gained = {
            path: frozenset(
                suite.shared_words
                - (self._old[path].shared_words if path in self._old else Counter())
            )
            for path, suite in self._new.items()
        }
        cases = [(path, case, frozenset(case.words), True) for path, case in self._fresh]
        for _, old, path, new in self._pairs:
            cases.append((path, new, frozenset(Counter(new.words) - Counter(old.words)), False))
        found: dict[str, list[_Successor]] = {}
        for path, case, added, is_new in sorted(cases, key=lambda each: not each[2]):
            if len(others := found.setdefault(path, [])) < _MOST_COMPARED:
                others.append(_Successor(path, case, gained[path].union(case.words), added, is_new))
        return found

    def _replaces(self, new: _Successor, path: str, old: Case, own: set[str]) -> bool:
        """`own` are the words that set the old test apart from those that its file has kept."""
        is_alike = (
            (bool(own) or _share(old.words, new.added) >= _ENOUGH)
            and _share(own, new.words) >= _ENOUGH
            and _share(old.words, new.words) >= _ENOUGH
            and _share(old.calls, new.words) > 0.5
        )
        return (
            (is_alike or (new.is_new and _is_rewording(old, new)))
            and _is_collected(new.path, path, self._old[path])
            and not self._how_weakened(old, new.case)
        )

    def _weakened_scripts(self) -> Iterator[Weakened]:
        """Files with no test that we can tell apart, which are judged as one."""
        scripts = {path: suite for path, suite in self._old.items() if _is_script(suite)}
        if not scripts:
            return
        added = [suite.whole for path, suite in self._new.items() if path not in self._old]
        copies = {case.words: case for case in added}
        for path, suite in scripts.items():
            old, name = suite.whole, path.rpartition("/")[2]
            if path in self._new:
                how = self._how_weakened(old, self._new[path].whole)
            else:
                others = islice(added, _MOST_COMPARED)
                alike = (
                    new for new in others if _share(old.words, frozenset(new.words)) >= _ENOUGH
                )
                moved = copies.get(old.words) or next(alike, None)
                how = self._how_weakened(old, moved) if moved else "deletes"
            if how:
                yield Weakened(path, name, how)
