"""Which gates could see a change to documents alone."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import lru_cache

from gsd_git.checks.check import Check
from gsd_git.checks.definitions import Definition
from gsd_git.checks.gate import Gate
from gsd_git.git.run import git
from gsd_git.paths import PathSet
from gsd_git.patterns import regex
from gsd_git.planning.files import TreeFiles
from gsd_git.project.context import Context
from gsd_git.store.evidence import VERIFY

_ENDINGS = (".md", ".markdown", ".rst", ".adoc")
# Programs that read prose, or every file.
_READS_DOCUMENTS = regex(
    r"(?i)markdown|\bmd\b|md(format|book|lint)|prettier|dprint|remark|spell|typos|\bvale\b|lychee"
    r"|pre-commit|\bprek\b|doc(s|test|usaurus)|sphinx|vitepress|astro|hugo|jekyll|eleventy"
    r"|\b(grep|rg|find|git)\b"
)
# These name documents without reading them.
_NOT_READERS = ("*.md", "*.markdown", "*.rst", "*.adoc", "*ignore", "*.lock", "*-lock.*")
_HIDDEN = regex(r"(?<![\w.*-])\.\w[\w.-]*")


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
    if _is_reached(context, commit, gates, names | globs):
        return list(gates)
    seeing = []
    for gate in gates:
        text = _text_of(context, commit, gate)
        if _READS_DOCUMENTS.search(text) or any(name in text for name in names):
            seeing.append(gate)
    # The others need what a build makes.
    return [gate for gate in gates if gate in seeing or (seeing and gate.name == "build")]


def gates_that_read_plans(
    context: Context, commit: str, check: Check, homes: Iterable[str], *, are_own: bool
) -> list[Gate]:
    """Those that the Markdown in these planning folders could sway.

    Another repository's folder is read only by what names it.
    """
    names = {posixpath.basename(home) for home in homes}

    def names_one(gate: Gate) -> bool:
        return any(name in _text_of(context, commit, gate) for name in names)

    gates = [gate for gate in check.gates if gate.name != VERIFY]
    seeing = [g for g in gates if are_own and _READS_DOCUMENTS.search(_text_of(context, commit, g))]
    seeing += filter(names_one, gates)
    # Any gate may use what setup or a build makes of them.
    if any(gate.name == "build" for gate in seeing) or names_one(Gate("setup", check.setup or "")):
        return gates
    in_code = names | {"*.md"} if are_own else names
    return gates if _is_reached(context, commit, gates, in_code) else seeing


def _text_of(context: Context, commit: str, gate: Gate) -> str:
    files = TreeFiles(context.repo.objects, commit)
    return "\n".join([gate.command, *Definition(files, context.planning.project_dir, gate).steps])


def _is_reached(context: Context, commit: str, gates: Sequence[Gate], names: set[str]) -> bool:
    """Whether code has one of these names, or a symlink does."""
    # Hidden files are editors' and agents' settings, unless a gate names them.
    used = {name for gate in gates for name in _HIDDEN.findall(_text_of(context, commit, gate))}
    top = context.repo.objects.entries(commit)
    unused = frozenset(name for name in top if name.startswith(".") and name not in used)
    if _is_named_in_code(context, commit, frozenset(names), unused):
        return True
    return any(name in target for target in _link_targets(context, commit) for name in names)


@lru_cache(maxsize=16)
def _link_targets(context: Context, commit: str) -> list[str]:
    """Git's grep passes over symlinks."""
    listed = git(context.repo.path, "ls-tree", "-rz", commit).fields
    ids = (line.split()[2] for line in listed if line.startswith("120000 "))
    return [context.repo.objects.blob(id).decode(errors="replace") for id in ids]


@lru_cache(maxsize=16)
def _is_named_in_code(
    context: Context, commit: str, names: frozenset[str], unused: frozenset[str]
) -> bool:
    patterns = [option for name in sorted(names) for option in ("-e", name)]
    left_out = [f":(exclude,literal){path}" for path in (context.planning.home, *unused)]
    left_out += [f":(exclude){pattern}" for pattern in _NOT_READERS]
    options = ("--quiet", "-I", "--fixed-strings", "--no-recurse-submodules")
    found = git(context.repo.path, "grep", *options, *patterns, commit, "--", *left_out, ok=(0, 1))
    return not found.code
