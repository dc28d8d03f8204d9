"""Ids, as folder names, file names and people spell them."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from gsd_git.patterns import regex

NUMBER = r"\d{1,9}[A-Za-z]?(?:\.\d{1,9})*"
_CODE = r"[A-Za-z][A-Za-z0-9_]*"
# 3, 03.1, 12A, E87, JIRA-42, 2-01
PHASE_ID = rf"(?:{_CODE}-|[A-Za-z]{{1,3}})?{NUMBER}(?:-\d{{1,9}})?"
# "2", "2-4", "2 to Phase 4"; and lists of those.
_SPAN = regex(
    rf"(?i)({NUMBER})(?:(?: ?(?:[-–—]|\.\.+) ?| (?:to|through|thru) )(?:phase )?({NUMBER}))?"
)
_RANGE = _SPAN.pattern.removeprefix("(?i)")
LIST = rf"{_RANGE}(?:(?:,? (?:and|&|\+) |, ?|/){_RANGE}){{0,50}}"
PHASE_LIST = regex(rf"(?i)\b(?P<word>Phases?):? ?(?P<list>{LIST})(?!\w)")
_NOT_A_PLAN = regex(r"-outline\.md$|-review\.md$|\.pre-bounce\.md$", re.I)

# The first and the last of a range of phases.
Span = tuple[str, str]
Order = tuple[str, int, str, tuple[int, ...]]


@lru_cache(maxsize=1 << 15)
def key(id: str) -> str:
    """What two spellings of one id share: `3.1` and `03.1`, but not `2.1` and `2.10`."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", id.strip().lower())


@lru_cache(maxsize=1 << 15)
def order(id: str) -> Order:
    """3 < 3.2 < 3.10 < 3A < 4, and ids with a prefix after all of those."""
    parts = re.match(r"(\D*)(\d{1,9})([a-z]?)(.*)", key(id), re.S)
    if not parts:
        return key(id), 0, "", ()
    return parts[1], int(parts[2]), parts[3], tuple(map(int, re.findall(r"\d{1,9}", parts[4])))


def spans_in(text: str) -> list[Span]:
    return [(low, high or low) for low, high in _SPAN.findall(text)]


def covers(span: Span, id: str) -> bool:
    """A range that ends at 4 also has what was inserted after 4."""
    low, high = span
    is_within = order(low) <= order(id) <= order(high)
    return is_within or key(id).startswith(key(high) + ".")


def is_for_backlog(id: str) -> bool:
    return order(id)[:2] == ("", 999)


def padded(id: str) -> str:
    """`3.1` as `03.1`."""
    return re.sub(r"^\d(?!\d)", r"0\g<0>", id)


def can_prefix(code: str) -> bool:
    """Whether a folder's name that begins with this project code can be read back."""
    return bool(re.fullmatch(_CODE, code))


def without_code(name: str) -> str:
    return re.sub(rf"^{_CODE}-(?=\d)", "", name)


@lru_cache(maxsize=1 << 12)
def _words(name: str) -> frozenset[str]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.lower()))
    return frozenset(re.findall(r"[^\W_]+", plain))


def same_name(one: str, other: str) -> bool:
    """Whether two phase names, or a name and a folder's slug, share most of their words."""
    first, second = _words(one), _words(other)
    return 2 * len(first & second) > min(len(first), len(second))


def likeness(one: str, other: str) -> float:
    """From 0, for names that are not the same, to 1."""
    first, second = _words(one), _words(other)
    return len(first & second) / len(first | second) if same_name(one, other) else 0


class PhaseName(NamedTuple):
    id: str
    slug: str


def parse_phase_folder(
    name: str,
    file_names: Collection[str] = (),
    roadmap_keys: Collection[str] = (),
    project_code: str | None = None,
    milestone_prefixed: bool = False,
) -> PhaseName | None:
    """`JIRA-42-x` may be phase JIRA-42 or 42, and `02-01-x` 2-01 or 2: the evidence decides."""
    rest = name
    if project_code and name.lower().startswith(project_code.lower() + "-"):
        rest = name[len(project_code) + 1 :]
    rest = re.sub(rf"(?i)^({_CODE}-)?phase-(?=\d)", "", rest)

    def reading(pattern: str, text: str) -> PhaseName | None:
        match = re.fullmatch(rf"({pattern})(?:[-_ ](.*))?", text, re.S)
        return PhaseName(match[1], match[2] or "") if match else None

    ticket = rf"{_CODE}-{NUMBER}"
    in_milestone = reading(rf"\d{{1,9}}-{NUMBER}", without_code(rest))
    plain = reading(rf"[A-Za-z]{{0,3}}{NUMBER}", rest) or reading(NUMBER, without_code(rest))
    for longer in (reading(ticket, rest), reading(ticket, name), in_milestone):
        if longer is None:
            continue
        if key(longer.id) in roadmap_keys:
            return longer
        own_plan = re.compile(rf"{re.escape(longer.id)}-\d+-plan\.md", re.I)
        is_listed = plain is not None and key(plain.id) in roadmap_keys
        is_project_code = rest != name and longer.id.lower().startswith(name[: -len(rest)].lower())
        if not is_listed and not is_project_code and any(map(own_plan.fullmatch, file_names)):
            return longer
    if milestone_prefixed and in_milestone:
        return in_milestone
    return plain or reading(ticket, rest)


def stem(path: str, kind: str) -> str | None:
    """What a PLAN or SUMMARY file's name has besides that word. None if it is not one."""
    folder, _, name = path.rpartition("/")
    if kind.upper() not in name.upper() or _NOT_A_PLAN.search(name):
        return None
    match = re.fullmatch(rf"(?:(.+)-)?{kind}\.md", name, re.I | re.S)
    if not match and folder:
        match = re.fullmatch(rf"{kind}-(\d.*)\.md", name, re.I | re.S)
    return (match[1] or "") if match else None


def summary_beside(plan_path: str) -> str:
    folder, slash, name = plan_path.rpartition("/")
    renamed, found = re.subn(r"(?i)plan\.md$", "SUMMARY.md", name)
    return folder + slash + (renamed if found else "SUMMARY" + name[len("PLAN") :])


def plan_id(file_stem: str, phase_id: str) -> str | None:
    """`03-02` for `03-02`, `03-02-slug`, `PAY-03-02` or `02`. None for `03` or no stem."""
    if not file_stem:
        return None
    width = phase_id.count("-") + 1
    for spelling in (file_stem, without_code(file_stem)):
        words = spelling.split("-")
        prefix = "-".join(words[:width])
        rest = words[width:]
        if key(prefix) == key(phase_id):
            if not rest:
                return None
            numbered = re.fullmatch(NUMBER, rest[0])
            return f"{prefix}-{rest[0] if numbered else '-'.join(rest)}"
    if match := re.match(rf"({NUMBER}-{NUMBER})(-|$)", file_stem):
        return match[1]
    number = re.match(rf"({NUMBER})(-|$)", file_stem)
    return f"{phase_id}-{number[1] if number else file_stem}"
