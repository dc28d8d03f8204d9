"""Secrets, by the rules that hold a plan's work."""

import os
from collections.abc import Sequence

from gsd_git.ci.commit_range import CommitRange
from gsd_git.ci.findings import Finding
from gsd_git.ci.messages import Messages
from gsd_git.ci.trees import Tree
from gsd_git.git.scanning import Leak, Scanner, values_at
from gsd_git.landing.rules.leaks import HOLDS_SECRETS, is_test_key
from gsd_git.project.secrets import load_secrets
from gsd_git.redaction import Secrets, add_secrets


def secrets(span: CommitRange, messages: Messages, trees: Sequence[Tree]) -> list[Finding]:
    """From now on they are hidden in all that we print."""
    repo, sources = span.repo, dict[str, str]()
    for tree in trees:
        sources |= load_secrets(tree.context, repo).sources
    leaks = list(Scanner(repo, Secrets(sources), span.base).in_commits(span.head))
    values = frozenset(leak.value for leak in leaks)
    add_secrets(values)
    # The base may have dropped these since the range began.
    old = values_at(repo.path, span.start, values)
    plans = (each.plan for tree in trees for each in tree.after.finished.values())
    listed = {path for plan in plans for path in plan.files} if leaks else set()
    found: dict[tuple[str, str | None, str], Finding] = {}
    for leak in {(leak.value, leak.path): leak for leak in reversed(leaks)}.values():
        name = f"{leak.kind} in {leak.path or 'the message'}"
        if leak.value in old or is_test_key(leak, listed):
            continue
        if not messages.accepts(HOLDS_SECRETS, name, leak.path, leak.commit):
            text = f"commit {leak.commit[:12]} has {name}"
            finding = Finding("secret", text, leak.path, _line_of(span, leak), leak.commit)
            found[leak.commit, leak.path, leak.kind] = finding
    return list(reversed(found.values()))


def _line_of(span: CommitRange, leak: Leak) -> int | None:
    objects = span.repo.objects
    entry = objects.entry(span.head, leak.path) if leak.path else None
    content = objects.blob(entry.id) if entry and entry.is_file else b""
    before, found, _ = content.partition(os.fsencode(leak.value))
    return before.count(b"\n") + 1 if found else None
