"""Which gates could see a change to documents alone."""

import posixpath
import re
from collections.abc import Sequence

from gsd_git.checks.definitions import Definition
from gsd_git.checks.gate import Gate
from gsd_git.git.run import git
from gsd_git.paths import PathSet
from gsd_git.planning.files import TreeFiles
from gsd_git.project.context import Context

_ENDINGS = (".md", ".markdown", ".rst", ".adoc")
# Programs that read prose, or every file.
_READS_DOCUMENTS = re.compile(
    r"(?i)markdown|\bmd\b|md(format|book|lint)|prettier|dprint|remark|spell|typos|\bvale\b|lychee"
    r"|pre-commit|\bprek\b|doc(s|test|usaurus)|sphinx|vitepress|astro|hugo|jekyll|eleventy"
    r"|\b(grep|rg|find|git)\b"
)
# These name documents without reading them. Hidden files are editors' and agents' settings.
_NOT_READERS = ("*.md", "*.markdown", "*.rst", "*.adoc", "*ignore", "*.lock", "*-lock.*", ".*")


def is_document(context: Context, path: str) -> bool:
    """A planning file, or prose at the top or in `docs/`. Code may load Markdown elsewhere."""
    planning = context.planning
    if path in PathSet([planning.home]):
        return True
    folder, _, rest = path.removeprefix(f"{planning.project_dir}/").lower().partition("/")
    return path.lower().endswith(_ENDINGS) and (not rest or folder in ("doc", "docs"))


def gates_that_could_see(
    context: Context, commit: str, gates: Sequence[Gate], changed: Sequence[str]
) -> list[Gate]:
    """All of them, unless only documents have changed and no other file names those."""
    if not gates or not all(is_document(context, path) for path in changed):
        return list(gates)
    if not changed:
        return []
    project_dir = context.planning.project_dir
    # The file's own name at the top, and otherwise its outermost folder.
    tops = (path.removeprefix(f"{project_dir}/").partition("/")[0] for path in changed)
    names = {posixpath.splitext(top)[0] for top in tops}
    globs = {f"*{posixpath.splitext(path)[1]}" for path in changed if path.endswith(_ENDINGS)}
    if _is_named_in_code(context, commit, names | globs):
        return list(gates)
    files = TreeFiles(context.repo.objects, commit)
    seeing = []
    for gate in gates:
        text = "\n".join([gate.command, *Definition(files, project_dir, gate).steps])
        if _READS_DOCUMENTS.search(text) or any(name in text for name in names):
            seeing.append(gate)
    # The others need what a build makes.
    return [gate for gate in gates if gate in seeing or (seeing and gate.name == "build")]


def _is_named_in_code(context: Context, commit: str, names: set[str]) -> bool:
    patterns = [option for name in sorted(names) for option in ("-e", name)]
    left_out = [f":(exclude,literal){context.planning.home}"]
    left_out += [f":(exclude){pattern}" for pattern in _NOT_READERS]
    options = ("--quiet", "-I", "--fixed-strings", "--no-recurse-submodules")
    found = git(context.repo.path, "grep", *options, *patterns, commit, "--", *left_out, ok=(0, 1))
    return not found.code
