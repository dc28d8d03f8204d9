"""It must not commit a conflict as if it were resolved."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gsd_git.checks.test_files import is_fixture, is_test
from gsd_git.checks.test_syntax import syntax_of
from gsd_git.git.objects import Change
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.landing.submission import Submission
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document
from gsd_git.store.holds import HoldKind, Reason

# A line of `=` is not enough, since it also underlines a heading.
_MARKER = regex(r"(?m)^(?:<{7}|>{7})(?: [^\r\n]*)?(?=\r?$)")
DOCUMENTS = (".md", ".mdx", ".markdown")
ADDS_MARKERS = "it adds conflict markers to"


class Marked(NamedTuple):
    path: str
    # That of the first new marker.
    line: int
    may_be_example: bool


def added_markers(work: Submission) -> Iterator[Reason]:
    marked = newly_marked(work.context.repo, work.changes, work.tip, work.head)
    if paths := [each.path for each in marked if not each.may_be_example]:
        evidence = "If they are there on purpose, `git gsd land --accept` lands it."
        yield Reason.about(ADDS_MARKERS, paths, HoldKind.RETRY, evidence)


def newly_marked(repo: Repo, changes: Sequence[Change], tip: str, head: str) -> Iterator[Marked]:
    """`changes` are those of `tip..head`."""
    read = repo.objects.text
    marked = {c.path: text for c in changes if _MARKER.search(text := read(c.new))}
    if not marked:
        return
    before = {c.path: c.old for c in changes if c.old}
    # A new file may be one of these, moved.
    moved = Counter(m for c in changes if not c.new for m in _MARKER.findall(read(c.old)))
    merged = _changed_by_merges(repo, tip, head)
    for path, text in marked.items():
        had = Counter(_MARKER.findall(read(before[path]))) if path in before else moved
        if added := Counter(_MARKER.findall(text)) - had:
            first = next(match for match in _MARKER.finditer(text) if match[0] in added)
            is_real = path in merged or added.keys() & _outside_examples(path, text)
            yield Marked(path, text.count("\n", 0, first.start()) + 1, not is_real)


def _changed_by_merges(repo: Repo, tip: str, head: str) -> set[str]:
    """Where a conflict may really have been, even amid an example."""
    options = ("--merges", "-c", "--name-only", "-z", "--format=", "--no-show-signature")
    return set(git(repo.path, "log", *options, f"{tip}..{head}", "--").fields)


def _outside_examples(path: str, text: str) -> list[str]:
    """A manual's code block, a fixture or a string in a test may show them on purpose."""
    if is_fixture(path):
        return []
    if path.lower().endswith(DOCUMENTS):
        document = Document(text)
        text = "\n".join(document.lines[number] for number in document.prose)
    elif is_test(path) and (syntax := syntax_of(path)):
        text = syntax.code_in(text)
    return _MARKER.findall(text)
