"""The paths that a plan, a request or a summary names as part of the work.

A path that is only to be read, run or left alone is not among them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from gsd_git.globs import Globs, stars_only
from gsd_git.paths import lineage
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.plan_text import without

# The parts of a document that say what to read, or how the work is checked.
_OTHER_TAGS = (
    "execution_context", "context", "read_first", "files_to_read", "required_reading",
    "interfaces", "verify", "verification", "automated",
)  # fmt: skip
_OTHER_KEYS = (
    "must_haves", "read_first", "requires", "waived", "coverage",
    "verify", "verification", "verification_result",
)  # fmt: skip
_OTHER_TITLES = (
    r"inputs?|context|references?|read(?:ing| first)?|files to read|required reading|out of scope"
    r"|verify|verification(?: \w+)?|self-check.*|test (?:results?|output|runs?)"
)
_OTHER_FIELD = regex(rf"(?i)[\s*+-]*(?:{_OTHER_TITLES.replace('.*', '')})\**:")
_TEST_OUTPUT = regex(
    r"\s*(?:(?:PASS|FAIL|ERROR|SKIP|XFAIL)(?:ED|PED)?\b|[✓✔✗✘×❯]|(?:not )?ok\s|at |File \")"
    r"|\s*\S+ +(?:[.sxFE]+ *(?:\[ *\d+%\]|$)|PASSED|FAILED|SKIPPED|\d+ +\d+ +\d+%)"
)
# In a code block, only a line that removes or moves files, or is a list's item, names any.
_NAMING_CODE = regex(r"\s*(?:\$ )?(?:(?:git )?(?:rm|mv) .*|(?:[-*AMD]\s+)?[^\s:]+(?: +#.*)?)")
_ITEM = regex(r"\s*(?:[-*+]|\d+[.)])\s")
_STARTS_PARAGRAPH = regex(rf"{_ITEM.pattern}|\s*(?:[#|<]|$)|[\w*-]+:")
_TOKEN = regex(
    r"""`[^`\n]+`|"[^"\n]{1,200}\.\w{1,8}"|</?\w+>|n['’]t\b|(?:(?!n['’]t\b)[^\s`'"“”‘’<>,;|])+|[,;|]"""
)
_ALL_OF = regex(r"(?i)\b(?:everything|all (?:the )?files|the contents) (?:in|under|of)\b")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_REMOVES = _words(
    "delete deletes deleted deleting remove removes removed removing drop drops dropped rm "
    "move moves moved moving rename renames renamed mv"
)
_CHANGES = _REMOVES | _words(
    "add added change changed create created edit edited fix fixed modify modified replace "
    "replaced rewrite rewrote skip skipped update updated"
)
_SPARES = _words(
    "keep keeps keeping kept leave leaves leaving left preserve preserving retain except "
    "untouched unchanged unmodified intact alone off-limits read-only "
    "read reading see consult study follow following mirror mirroring like run ran running rerun"
)
_FORBIDS = _words("not n't n’t never cannot without avoid neither")
_VERBS = _CHANGES | _SPARES | _FORBIDS
# After a "not", these turn it round: "do not forget", "must not exist".
_TURNS = _words("forget exist needed used only")
_RUNNERS = _words(
    "pytest unittest jest vitest mocha rspec bats node python python3 ruby sh bash npx npm pnpm "
    "yarn bun cargo go dotnet ruff mypy eslint tsc grep cat"
)
_AUXILIARIES = _words("must should shall will can is are was were be to still now all does do")
_STAYS = _words(
    "pass passes passed passing fail fails failed failing green stay stays remain remains"
)
# All that may stand between "delete" and a folder, and what may follow the folder.
_FOLDER = _words("folder folders directory directories dir package tree")
_FILLERS = _FOLDER | _words(
    "the entire whole old unused obsolete now empty dead legacy deprecated these both and , "
    "files -r -f -rf -fr --"
)
_AFTER_FOLDER = _FOLDER | _words(
    ", ; | and entirely completely altogether too as with since because once after which except "
    "to into but -> → — - &&"
)


class _Mood(Enum):
    """What the sentence so far says about the paths that come next."""

    NONE = auto()
    CHANGE = auto()
    # Nothing but fillers and other paths has followed a word like "delete".
    REMOVE = auto()
    SPARE = auto()
    # As SPARE, but a verb does not end it: "do not edit or delete".
    FORBID = auto()


@dataclass
class _Names:
    files: set[str] = field(default_factory=set)
    # Folders and globs whose files are to go, and the exceptions.
    folders: set[str] = field(default_factory=set)
    spared: set[str] = field(default_factory=set)


def mentioned(
    text: str,
    paths: Iterable[str],
    every_file: Callable[[], Iterable[str]] = tuple,
    project_dir: str = "",
) -> set[str]:
    """Those named whole, by an ending that fits no other file, or by a folder that is to go."""
    paths = set(paths)
    names = _read(unicodedata.normalize("NFC", text)) if paths else _Names()
    prefix = f"{project_dir}/" if project_dir else ""
    steps = {step for path in paths for step in lineage(path)}

    def meant_by(words: set[str], among: set[str]) -> set[str]:
        return _resolve(words, among, lambda: {*every_file(), *paths}, prefix)

    folders, spared = meant_by(names.folders, steps), meant_by(names.spared, steps)
    globs = Globs(
        stars_only(prefix + each).replace("**/", "*") for each in names.folders if "*" in each
    )
    spared -= folders
    return meant_by(names.files, paths) | {
        path
        for path in paths
        if (path in globs or not folders.isdisjoint(lineage(path)))
        and spared.isdisjoint(lineage(path))
    }


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(max(0, len(parts) - 30), len(parts))]


def _resolve(
    words: set[str], paths: set[str], every_file: Callable[[], set[str]], prefix: str
) -> set[str]:
    # An absolute path is from its author's machine, so only its end can fit.
    whole = words | {end for word in words if word.startswith("/") for end in _endings(word)}
    spelt = {path: unicodedata.normalize("NFC", path) for path in paths}
    found = {path for path in paths if whole & {spelt[path], spelt[path].removeprefix(prefix)}}
    folded = {word.casefold() for word in words}
    ends = {path: folded.intersection(_endings(spelt[path].casefold())) for path in paths - found}
    if any(ends.values()):
        steps = {step for file in every_file() for step in lineage(file)}
        uses = Counter(
            end for step in steps for end in _endings(unicodedata.normalize("NFC", step).casefold())
        )
        found |= {path for path in ends if any(uses[end] == 1 for end in ends[path])}
    return found


def _read(text: str) -> _Names:
    names, heading, lead = _Names(), _Mood.NONE, _Mood.NONE
    for paragraph in _paragraphs(Document(without(text, *_OTHER_TAGS))):
        # The items of a list go on from the words that lead to it.
        is_item = bool(_ITEM.match(paragraph))
        start = mood = lead if is_item else _Mood.NONE
        if _OTHER_FIELD.match(paragraph):
            mood = _Mood.FORBID
        else:
            for sentence in _sentences(_ITEM.sub("", paragraph, 1) if is_item else paragraph):
                mood, start = _read_sentence(sentence, start, names), _Mood.NONE
        if paragraph.startswith("#"):
            heading = lead = mood if paragraph.startswith("##") else _Mood.NONE
        elif not is_item:
            lead = mood if paragraph.rstrip("* ").endswith(":") else heading
    return names


def _paragraphs(document: Document) -> Iterator[str]:
    front = Frontmatter(document, "")
    other = {number for key in _OTHER_KEYS for number in front.lines_of(key)}
    for heading in document.headings:
        if heading.level > 1 and re.fullmatch(_OTHER_TITLES, heading.text, re.I):
            other.update(heading.body)
    lines: list[str] = []
    for number, line in enumerate(document.lines):
        # A GSD 2 task may be one line that is too long to count as prose.
        is_prose = number in document.prose or len(line) > 4000
        is_alone = not is_prose or number in front.span or line.startswith("#")
        if lines and (is_alone or _STARTS_PARAGRAPH.match(line)):
            yield " ".join(lines)
            lines = []
        if number in other or not line.strip() or _TEST_OUTPUT.match(line):
            continue
        if not is_alone:
            lines.append(line)
        elif is_prose:
            yield line
        elif _NAMING_CODE.fullmatch(line) and not line.lstrip().startswith(("```", "~~~")):
            yield f"- {line}"
    yield " ".join(lines)


def _sentences(paragraph: str) -> Iterator[list[str]]:
    sentence: list[str] = []
    for token in _TOKEN.findall(_ALL_OF.sub("the", paragraph)):
        if re.match(r"`(?:git )?(?:rm|mv) ", token):
            sentence += [*token.strip("`").split(), ","]
        elif token != ";":
            sentence.append(token)
        if token == ";" or token.startswith("</") or token.rstrip("*)").endswith((".", "!", "?")):
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _as_path(token: str) -> str:
    """Without markup, punctuation, or a line number or test's name after it."""
    text = token.strip('`"').rpartition("](")[2].replace("\\_", "_").replace("\\", "/")
    text = text.rstrip(".:!?")
    if text.startswith("*") and (text.endswith("*") or text.startswith("**")) and text[2:3] != "/":
        text = text.strip("*")
    elif text.endswith("**") and not text.endswith("/**"):
        text = text.rstrip("*")
    text = re.split(r"::|:\d|#L\d", text)[0]
    # `[id]/` and `(group)/` are names of folders.
    if not re.match(r"\[[^/]+\]/|\([^/]+\)/", text):
        text = text.lstrip("([")
    return text.rstrip(")].:").removeprefix("./")


def _is_path(token: str, name: str, after: str, mood: _Mood) -> bool:
    """A plain word, such as "build", is a name only where it is set apart as one."""
    if token[0] in '`"' or re.search(r"/|\.\w|^(LICENSE|README|[A-Z]\w*file)$", name):
        return True
    return mood is _Mood.REMOVE and after in _FOLDER and name not in ("the", "these")


def _read_sentence(tokens: list[str], mood: _Mood, names: _Names) -> _Mood:
    """Adds its paths to `names`, and returns the mood in which it ends."""
    words = [token.strip("*_()[].:!?").lower() for token in tokens]
    # Paths that came before any verb, and those of them that have not been spared since.
    subjects: list[str] = []
    waiting: list[str] = []
    command = ""
    for number, (token, word) in enumerate(zip(tokens, words, strict=True)):
        name, after = _as_path(token), words[number + 1 : number + 6]
        is_operand = command in ("rm", "mv") and word not in (",", "&&")
        is_known = word in _VERBS or token.startswith(("<", "-"))
        if is_known or not (is_operand or _is_path(token, name, "".join(after[:1]), mood)):
            command = command if word.startswith(("-", "test")) else word
            is_noun = word in _SPARES and words[number - 1 : number] in (["the"], ["a"])
            mood = _mood_after("thing" if is_noun else word, after, mood)
            if mood is _Mood.REMOVE and after[:1] in (["it"], ["them"]):
                waiting, subjects = subjects, []
            if mood in (_Mood.CHANGE, _Mood.REMOVE):
                names.files.update(waiting)
            waiting = waiting if mood is _Mood.NONE else []
        elif mood in (_Mood.SPARE, _Mood.FORBID):
            names.spared.add(name.rstrip("/"))
        elif not (command in _RUNNERS or token.startswith("@") or _stays(after)):
            if mood is _Mood.NONE:
                subjects.append(name)
                waiting.append(name)
            else:
                names.files.add(name)
            is_aside = "".join(tokens[number + 1 : number + 2]).startswith("(")
            if (is_operand and mood is _Mood.REMOVE) or _is_folder_to_go(
                name, [] if is_aside else after, mood
            ):
                names.folders.add(name.rstrip("/"))
            if command == "mv":  # What follows is where it goes.
                command, mood = "", _Mood.CHANGE
    names.files.update(waiting)
    return mood


def _stays(after: list[str]) -> bool:
    """As in "must still pass"."""
    return next((word for word in after if word not in _AUXILIARIES), "") in _STAYS


def _mood_after(word: str, after: list[str], mood: _Mood) -> _Mood:
    if word in _FORBIDS:
        return mood if _TURNS.intersection(after[:1]) else _Mood.FORBID
    if mood is _Mood.FORBID:
        return _Mood.NONE if word in ("but", "so", "then", "instead") else mood
    if word in _REMOVES:
        return _Mood.REMOVE
    if word in _CHANGES:
        return _Mood.CHANGE
    if word == "following" and (mood is _Mood.REMOVE or after[:1] in ([], ["files"], ["tests"])):
        return mood
    if word in _SPARES:
        return _Mood.SPARE
    return _Mood.CHANGE if mood is _Mood.REMOVE and word and word not in _FILLERS else mood


def _is_folder_to_go(name: str, after: list[str], mood: _Mood) -> bool:
    """Whether a folder is itself what is removed, unlike in "remove the src/ prefix"."""
    if "/" not in name and "*" not in name and _FOLDER.isdisjoint(after[:1]):
        return False
    rest = [word for word in after if word not in _FOLDER and (word != "files" or "*" not in name)]
    if mood is _Mood.NONE:
        said = [word for word in rest if word not in _AUXILIARIES][:2]
        return said[:1] in (["deleted"], ["removed"]) and said[1:] != ["from"]
    if mood is not _Mood.REMOVE:
        return False
    if rest[:1] == ["from"]:
        return not {"repo", "repository", "git"}.isdisjoint(rest[1:3])
    return not rest or not rest[0] or rest[0] in _AFTER_FOLDER
