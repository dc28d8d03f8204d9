"""Our skills, and where each agent program looks for them.

An installed file ends with a digest of the rest. That tells ours from others', and edited from not.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.files import DiskFiles, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.storage import digest, replace_file

_TEXTS = Path(__file__).with_name("skill_texts")
_STAMP = regex(r"\n<!-- Installed by git gsd \((\w+)\)\. Edits are kept\. -->\n?")
_ON_INSTALL = {
    "missing": "installed",
    "outdated": "updated",
    "current": "up to date",
    "edited": "kept, since you have edited it",
    "foreign": "kept, since it is not ours",
}


@dataclass(frozen=True)
class Home:
    runtime: str
    program: str | None
    # The program's own folder in the home folder, which shows that it is installed.
    settings: str
    # Where its skills go: in the home folder, and in a project.
    personal: str
    local: str
    # A variable that moves its own folder.
    variable: str | None = None
    # Slash commands are single files, where a skill is a folder.
    form: str = "{name}/SKILL.md"

    def _in_home(self, path: str) -> Path:
        moved = os.environ.get(self.variable) if self.variable else None
        first, _, rest = path.partition("/")
        is_own = first == self.settings.partition("/")[0]
        return Path(moved, rest) if moved and is_own else Path.home() / path

    def folder(self, project: Path | None) -> Path:
        return project / self.local if project else self._in_home(self.personal)

    @property
    def is_present(self) -> bool:
        if not self.program:
            return False
        return bool(shutil.which(self.program)) or self._in_home(self.settings).is_dir()


HOMES = (
    Home("claude", "claude", ".claude", ".claude/skills", ".claude/skills", "CLAUDE_CONFIG_DIR"),
    Home(
        "claude-legacy",
        None,
        ".claude",
        ".claude/commands",
        ".claude/commands",
        "CLAUDE_CONFIG_DIR",
        "{name}.md",
    ),
    Home("codex", "codex", ".codex", ".agents/skills", ".codex/skills", "CODEX_HOME"),
    Home("copilot", "copilot", ".copilot", ".copilot/skills", ".github/skills"),
    Home("cursor", "cursor", ".cursor", ".cursor/skills", ".cursor/skills"),
    Home(
        "windsurf", "windsurf", ".codeium/windsurf", ".codeium/windsurf/skills", ".windsurf/skills"
    ),
    Home(
        "opencode",
        "opencode",
        ".config/opencode",
        ".config/opencode/skills",
        ".opencode/skills",
        "XDG_CONFIG_HOME",
    ),
    Home("gemini", "gemini", ".gemini", ".gemini/skills", ".gemini/skills"),
    Home("antigravity", "agy", ".gemini/antigravity", ".gemini/config/skills", ".agents/skills"),
    Home("cline", "cline", ".cline", ".cline/skills", ".cline/skills"),
    Home("augment", "auggie", ".augment", ".augment/skills", ".augment/skills"),
    Home("qwen", "qwen", ".qwen", ".qwen/skills", ".qwen/skills"),
)


@dataclass(frozen=True)
class Skill:
    path: Path
    # current, outdated or edited, if it is ours; otherwise foreign
    state: str
    problem: str | None = None


def _ours(home: Home, project: Path | None) -> dict[Path, str]:
    texts = {}
    for file in sorted(_TEXTS.glob("*.md")):
        text = file.read_text(encoding="utf-8")
        path = home.folder(project) / home.form.format(name=file.stem)
        texts[path] = f"{text}\n<!-- Installed by git gsd ({digest(text)}). Edits are kept. -->\n"
    return texts


def found_in(home: Home, project: Path | None) -> Iterator[Skill]:
    ours = _ours(home, project)
    for path in sorted(home.folder(project).glob(home.form.format(name="*"))):
        try:
            text = (read_text(DiskFiles(path.parent), path.name) or "").replace("\r\n", "\n")
        except InputError as error:
            yield Skill(path, "foreign", error.message)
            continue
        problem = _problem(text, path.parent.name) if path.name == "SKILL.md" else None
        yield Skill(path, _state(text, ours.get(path)), problem)


def _state(text: str, current: str | None) -> str:
    stamp = _STAMP.search(text)
    if not stamp:
        return "foreign"
    if stamp[1] != digest(_STAMP.sub("", text)):
        return "edited"
    return "current" if text == current else "outdated"


def _problem(text: str, folder: str) -> str | None:
    """The programs parse this strictly, and pass over a skill that fails without a word."""
    import yaml

    document = Document(text)
    front = Frontmatter(document, "")
    if not front.span or front.span.start or not front.closed:
        return "it does not begin with frontmatter"
    try:
        front.texts("description")  # Nesting is bounded before anything is built.
        values = yaml.load("\n".join(document.lines[1 : front.span.stop - 1]), yaml.BaseLoader)
    except (yaml.YAMLError, InputError, RecursionError):
        return "its frontmatter is not valid YAML; put quotes around the description"
    if not isinstance(values, dict) or not all(
        values.get(key) and isinstance(values[key], str) for key in ("name", "description")
    ):
        return "its frontmatter needs a name and a description"
    if values["name"] != folder or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", folder):
        return "its name must be its folder's, in lower case with hyphens"
    return None


def install(home: Home, project: Path | None) -> Iterator[tuple[Path, str]]:
    """Each file, and what became of it."""
    states = {skill.path: skill.state for skill in found_in(home, project)}
    for path, text in _ours(home, project).items():
        state = states.pop(path, "missing")
        if state in ("missing", "outdated"):
            replace_file(path, text.encode())
        yield path, _ON_INSTALL[state]
    for path, state in states.items():
        if state == "outdated":  # Only an earlier release had it.
            yield path, _remove(home, path)


def uninstall(home: Home, project: Path | None) -> Iterator[tuple[Path, str]]:
    for skill in list(found_in(home, project)):
        if skill.state == "edited":
            yield skill.path, _ON_INSTALL["edited"]
        elif skill.state != "foreign":
            yield skill.path, _remove(home, skill.path)


def _remove(home: Home, path: Path) -> str:
    path.unlink()
    with suppress(OSError):  # The person may keep files of their own beside it.
        if "/" in home.form:
            path.parent.rmdir()
    return "removed"
