"""Conflict markers. What a landing lets pass as an example is listed, or looked at again."""

from gsd_git.checks.test_files import is_fixture
from gsd_git.ci.commit_range import CommitRange
from gsd_git.ci.findings import Finding
from gsd_git.ci.messages import Messages
from gsd_git.landing.rules.conflict_markers import ADDS_MARKERS, DOCUMENTS, newly_marked
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document

_AS_GIT_WRITES = regex(r"<{7} (HEAD|Updated upstream|[0-9a-f]{7,64})\b")
_FENCE = regex(r"\s*(?:`{3,}|~{3,})\s*(\w*)")
_FOR_SHOWING = ("diff", "patch", "text", "txt", "plain", "plaintext", "console", "output")
_ON_CONFLICTS = regex(r"(?i)[ck]onfli|конфликт|冲突|衝突|競合|コンフリクト|충돌")


def conflict_markers(span: CommitRange, messages: Messages) -> tuple[list[Finding], list[Finding]]:
    """Failures and notes."""
    failures, notes, read = list[Finding](), list[Finding](), span.repo.objects.text
    changes = {change.path: change for change in span.changes}
    for path, line, may_be_example in newly_marked(span.repo, span.changes, span.base, span.head):
        if messages.accepts(ADDS_MARKERS, path, path):
            continue
        old, new = changes[path].old, changes[path].new
        if not may_be_example or _is_conflict_in_manual(path, read(old), read(new)):
            failures.append(Finding("conflict_markers", "it has conflict markers", path, line))
        else:
            text = "it has conflict markers, which seem to be an example"
            notes.append(Finding("conflict_markers", text, path, line))
    return failures, notes


def _is_conflict_in_manual(path: str, old: str, new: str) -> bool:
    """A manual that teaches conflicts says so, or shows them as plain text."""
    if is_fixture(path) or not path.lower().endswith(DOCUMENTS):
        return False
    if _ON_CONFLICTS.search(f"{path} {new}"):
        return False
    kind, had = "", set(Document(old).lines)
    for line in Document(new).lines:
        if fence := _FENCE.match(line):
            kind = fence[1].lower()
        # In a new file, a block of no kind is taken for plain text.
        is_shown = kind in _FOR_SHOWING or not (kind or old)
        if _AS_GIT_WRITES.match(line) and line not in had and not is_shown:
            return True
    return False
