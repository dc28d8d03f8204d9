"""Finding a unit's commits, however history has been rewritten since it landed.

A rebase drops our merges, a squash makes one commit of many, and both change every id. So work is
known by its trailers, and by the commit that brought its summary.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, lru_cache

from gsd_git.git.log import Logged, read_messages
from gsd_git.globs import literal
from gsd_git.guards.commit_messages import (
    CHANGE,
    LANDED,
    LANDING,
    PLAN,
    PLAN_FILE,
    TAKES_BACK,
    TICKET,
    UNDOES,
    WORK,
)
from gsd_git.guards.quoted_trailers import Block, blocks_in, listed_commits
from gsd_git.model import Plan
from gsd_git.patterns import regex
from gsd_git.project.commit_rules import SCOPE
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in

# All of a role's commits have the same trailers, so ours are told apart by their subjects.
MERGE_OF_ROLE = regex(r"merge the (\S+)(?: step)?'s work")
STATE_SUBJECT = "update tracking after"
# What a quick or a debug job leaves, in any project. The job's id ends with the name in it.
JOB_NOTES = regex(
    r"(?i)(?:^|/)\.(?:planning|gsd)/(?:workstreams/[^/]+/)?"
    r"(?:quick/([^/]+)/[^/]*SUMMARY|debug/([^/]+))\.md$"
)


@dataclass(frozen=True, eq=False)
class Entry:
    """One commit, with what its message says of our work."""

    # Descendants have lower ones.
    place: int
    commit: Logged

    @property
    def id(self) -> str:
        return self.commit.id

    @property
    def parent(self) -> str | None:
        return next(iter(self.commit.parents), None)

    @property
    def subject(self) -> str:
        return self.commit.message.partition("\n")[0]

    @cached_property
    def blocks(self) -> list[Block]:
        return blocks_in(self.commit.message)

    def values(self, key: str) -> list[str]:
        return [value for block in self.blocks for value in block.get(key, ())]

    @cached_property
    def is_squash(self) -> bool:
        """Whether it quotes other commits' trailers. One with a bare title looks like any other."""
        naming = [block for block in self.blocks if block.keys() & {PLAN, PLAN_FILE, WORK}]
        is_quoted = any(f"\n    {key}: " in self.commit.message for key in (PLAN, WORK))
        if len(naming) > 1 and not self.values(PLAN_FILE) and not self.values(WORK):
            # A plan's own commits, folded together, are still only its own.
            return len(set(self.values(PLAN))) > 1 or bool(listed_commits(self.commit.message))
        has_both = bool(self.values(LANDING) and self.values(LANDED))
        return len(self.commit.parents) < 2 and (len(naming) > 1 or is_quoted or has_both)

    def has(self, key: str) -> bool:
        """As a trailer of its own."""
        return bool(self.values(key)) and not self.is_squash


class Shape(Enum):
    # Our merge, or a copy of it.
    LANDING = auto()
    # The unit's own commits, as a rebase or a cherry-pick leaves them.
    COMMITS = auto()
    # One commit, which may hold other work too.
    SQUASH = auto()
    # No trailers say which commits are its own.
    UNKNOWN = auto()


@dataclass(frozen=True)
class Landed:
    shape: Shape
    # Newest first. What each changes from its first parent is, together, the unit's change.
    commits: list[Entry]
    # The commit that brought the state files up to date, if that is still one of its own.
    state: Entry | None = None
    # The trailers that are about this unit alone, newest first.
    blocks: list[Block] = field(default_factory=list)
    # Its files have been given other names since.
    is_moved: bool = False

    @property
    def newest(self) -> Entry:
        return self.state or self.commits[0]

    def value(self, key: str) -> str | None:
        return next((block[key][0] for block in self.blocks if key in block), None)

    @property
    def ticket(self) -> str | None:
        return self.value(TICKET)


def history_of(context: Context, closed_by: str | None = None) -> "History":
    """`closed_by` is the commit that archived the plans that are asked about."""
    return _history(context, closed_by or context.tip(), closed_by)


@lru_cache(maxsize=4)
def _history(context: Context, tip: str, closed_by: str | None) -> "History":
    return History(context, tip, closed_by)


def read_entries(context: Context, *args: str) -> Iterator[Entry]:
    home, names = literal(context.planning.home), ("*SUMMARY*", "debug/*", "*/debug/*")
    summaries = [f":(icase){home}/{name}.md" for name in names]
    for place, commit in enumerate(read_messages(context.repo, summaries, *args)):
        yield Entry(place, commit)


class History:
    """It is read in one walk, however many units are asked about."""

    def __init__(self, context: Context, tip: str, closed_by: str | None) -> None:
        self._context = context
        self._tip = tip
        self._closed_by = closed_by
        self._paths: dict[str, list[str]] = {}
        # By each plan's id or path, summary's path, work's key and change's id that they mention.
        self._mentions: dict[str, list[Entry]] = {}
        self.entries: dict[str, Entry] = {}
        taken_back: set[str] = set()
        for entry in read_entries(context, tip):
            # A change that other repositories could not follow counts as never made.
            if f"\n{TAKES_BACK}: " in entry.commit.message and not entry.is_squash:
                taken_back.update(entry.values(CHANGE))
            if taken_back and not taken_back.isdisjoint(entry.values(CHANGE)):
                continue
            self.entries[entry.id], commit = entry, entry.commit
            names = {path for pair in commit.files for path in pair if path}
            if "GSD-" in commit.message:
                names.update(*map(entry.values, (PLAN, PLAN_FILE, WORK, UNDOES, CHANGE)))
            if scope := SCOPE.search(commit.message):
                names.add(scope[1])
            for name in names:
                self._mentions.setdefault(name, []).append(entry)

    def mentioning(self, *names: str) -> list[Entry]:
        found = {entry.place: entry for name in names for entry in self._mentions.get(name, ())}
        return [found[place] for place in sorted(found)]

    def of_plan(self, plan: Plan, start: int = 0) -> Landed | None:
        """The last landing of a plan that is finished. `start` leaves out newer commits."""
        entries, adding = [], []
        for entry in self._since_reopened(plan, start):
            if entry.is_squash and self._is_redone_in(entry, plan):
                # It changed only what differs between the two landings.
                blocks = list(blocks_of([entry], plan.id, plan.path))
                return Landed(Shape.UNKNOWN, [entry], None, blocks)
            sources = [old for old, new in entry.commit.files if new == plan.summary_path]
            # Git also takes two short summaries, one gone and one new, for a move.
            if sources and (old := sources[0]) and not self._holds(entry.parent, plan.source):
                before = replace(plan, path="PLAN".join(old.rsplit("SUMMARY", 1)), summary_path=old)
                return self.of_plan(before, entry.place + 1)
            entries.append(entry)
            if sources or entry.id == self._closed_by:
                adding.append(entry)
        naming = (each for each in entries if plan.path in each.values(PLAN_FILE))
        states = [e for e in naming if not (e.has(LANDING) or e.is_squash or e in adding)]
        shape, commits = self._commits(plan, entries, adding, states)
        if not commits:
            return None
        state = None if shape is Shape.SQUASH else _next_after(commits[0], states)
        blocks = list(blocks_of([*commits, *filter(None, [state])], plan.id, plan.path))
        return Landed(shape, commits, state, blocks, is_moved=start > 0)

    def _since_reopened(self, plan: Plan, start: int) -> Iterator[Entry]:
        """The commits that speak of it, back to its undoing or to the last plan at its path."""
        summary = plan.summary_path
        entries = self.mentioning(plan.id, plan.path, summary)
        closing = self.entries.get(self._closed_by or "")
        is_archived = closing and closing.commit.files and not self._holds(closing.parent, summary)
        if closing and is_archived and not self._context.files.is_outside_git(summary):
            yield closing  # One squash did the plan and archived it.
        for entry in (each for each in entries if each.place >= start and each is not closing):
            is_undo = entry.has(UNDOES) and plan.path in entry.values(PLAN_FILE)
            if is_undo or any(old == summary for old, _ in entry.commit.files):
                return
            yield entry

    def _commits(
        self, plan: Plan, entries: list[Entry], adding: list[Entry], states: list[Entry]
    ) -> tuple[Shape, list[Entry]]:
        """The most exact, if the work is here twice, as when a branch takes in its own squash."""
        if landings := [e for e in entries if e.has(LANDING) and plan.path in e.values(PLAN_FILE)]:
            return Shape.LANDING, [self._with_summary(landings, plan)]
        if own := [each for each in adding if _is_own(each, plan.id)]:
            return Shape.COMMITS, _own(plan, entries, self._with_summary(own, plan), states)
        if adding:
            return self._without_own_trailer(plan, entries, self._with_summary(adding, plan))
        # The walk does not see the summaries of another folder's project.
        is_seen = plan.path.startswith(f"{self._context.planning.home}/")
        if is_seen and self._holds(self._tip, plan.summary_path):
            return Shape.UNKNOWN, []
        return _outside_git(plan, entries, states)

    def _is_redone_in(self, squash: Entry, plan: Plan) -> bool:
        """Whether an earlier landing was undone, and the plan landed again, within this commit."""
        undone = [block.get(PLAN_FILE) for block in squash.blocks if UNDOES in block]
        return [plan.path] in undone and self._holds(squash.parent, plan.summary_path)

    def _holds(self, commit: str | None, path: str) -> bool:
        return bool(commit and self._context.repo.objects.entry(commit, path))

    def _with_summary(self, entries: list[Entry], plan: Plan) -> Entry:
        """If two people have each done the plan, a merge has kept one's summary."""
        objects, summary = self._context.repo.objects, plan.summary_path
        kept = objects.entry(self._tip, summary)
        return next((e for e in entries if objects.entry(e.id, summary) == kept), entries[0])

    def _without_own_trailer(
        self, plan: Plan, entries: list[Entry], anchor: Entry
    ) -> tuple[Shape, list[Entry]]:
        """A squash has the plan's code and its state commit in it. Other such work is by hand."""
        if anchor.values(PLAN) and anchor.parent:
            return Shape.SQUASH, [anchor]
        tasks = [
            entry
            for entry in entries
            if entry.place > anchor.place
            and _is_scoped(entry, plan.id)
            and not entry.values(PLAN)
            and self._holds(entry.id, plan.source)
        ]
        forbids = ownership_in(self._context.planning).forbids
        has_state = any(forbids(path) and "SUMMARY" not in path for path in self.paths(anchor))
        is_whole = self.changes_code(anchor) and not any(map(self.changes_code, tasks))
        if has_state and is_whole and anchor.parent:
            return Shape.SQUASH, [anchor]
        return Shape.UNKNOWN, [anchor, *tasks]

    def paths(self, entry: Entry) -> list[str]:
        if entry.id not in self._paths:
            changes = self._context.repo.objects.changes(entry.parent, entry.id)
            self._paths[entry.id] = [change.path for change in changes]
        return self._paths[entry.id]

    def changes_code(self, entry: Entry) -> bool:
        home = f"{self._context.planning.home}/"
        return any(not path.startswith(home) for path in self.paths(entry))

    def of_work(self, key: str) -> Landed | None:
        """A role's work, by its record's key. None too if it has been undone."""
        entries = [each for each in self.mentioning(key) if key in each.values(WORK)]
        if not entries or self.is_undone(key):
            return None
        plain = [each for each in entries if not each.is_squash]
        state = next((each for each in plain if STATE_SUBJECT in each.subject), None)
        landings = [each for each in plain if MERGE_OF_ROLE.search(each.subject)]
        own = [each for each in plain if each is not state and len(each.commit.parents) == 1]
        if landings:
            shape, commits = Shape.LANDING, landings[:1]
        elif own:
            shape, commits = Shape.COMMITS, own
        elif state:
            # All that it wrote is outside git, or else its own commits have no trailer.
            is_whole = f"0 {key}" in state.values(LANDED)
            shape, commits = (Shape.LANDING if is_whole else Shape.UNKNOWN), [state]
        elif earlier := self._squashed_before(key, entries[-1]):
            shape, commits = Shape.UNKNOWN, [earlier]
        else:
            shape, commits = Shape.SQUASH, entries[-1:]
        quoting = [*commits, *filter(None, [state])]
        return Landed(shape, commits, state, list(blocks_of(quoting, None, key)))

    def _squashed_before(self, key: str, squash: Entry) -> Entry | None:
        """A second squash of a branch lists the jobs of the first again, without their changes."""
        if any(are_notes_of(key, path) for path in self.paths(squash)):
            return None
        older = (each for each in self.entries.values() if each.place > squash.place)
        adding = (e for e in older for _, new in e.commit.files if new and are_notes_of(key, new))
        return next(adding, None)

    def is_undone(self, key: str) -> bool:
        entries = self.mentioning(key)
        blocks = (block for entry in entries for block in entry.blocks)
        is_named = any(UNDOES in block and key in block.get(WORK, ()) for block in blocks)
        return is_named or any(entry.id in self._mentions for entry in entries)

    @property
    def work_keys(self) -> list[str]:
        """Newest first."""
        ours = (each for each in self.entries.values() if WORK in each.commit.message)
        return list(dict.fromkeys(key for entry in ours for key in entry.values(WORK)))


def _own(plan: Plan, entries: list[Entry], anchor: Entry, states: list[Entry]) -> list[Entry]:
    """Those around one of them. People's own fixes carry the trailer too, and do not count."""
    state = _next_after(anchor, states)
    found = [anchor]
    for entry in reversed([each for each in entries if each.place < anchor.place]):
        is_next = state.place < entry.place if state else entry.parent == found[0].id
        if is_next and _is_own(entry, plan.id) and (state or _by_one_author(entry, anchor)):
            found.insert(0, entry)
    for entry in (each for each in entries if each.place > anchor.place):
        # An earlier landing, of this plan or of another with its id.
        is_summary = any(new not in (None, plan.summary_path) for _, new in entry.commit.files)
        if plan.id in entry.values(PLAN) and (entry.values(PLAN_FILE) or is_summary):
            break
        if _is_own(entry, plan.id):
            found.append(entry)
    for value in state.values(LANDED) if state else ():
        count, _, path = value.partition(" ")
        if path == plan.path and count.isdecimal():
            return found[: max(int(count), found.index(anchor) + 1)]
    return [each for each in found if _by_one_author(each, anchor)]


def _outside_git(
    plan: Plan, entries: list[Entry], states: list[Entry]
) -> tuple[Shape, list[Entry]]:
    """With no summary to go by, it is the last unbroken run of its commits, or else its squash."""
    if states and (
        own := [e for e in entries if e.place > states[0].place and _is_own(e, plan.id)]
    ):
        return Shape.COMMITS, _own(plan, entries, own[0], states)
    runs: list[list[Entry]] = []
    for entry in (each for each in entries if plan.id in each.values(PLAN)):
        if entry.has(PLAN_FILE):
            break
        if _is_own(entry, plan.id):
            if not runs or runs[-1][-1].parent != entry.id:
                runs.append([])
            runs[-1].append(entry)
    if runs:
        # A second run may be a later fix, or another workstream's plan.
        shape = Shape.COMMITS if len(runs) == 1 else Shape.UNKNOWN
        return shape, [entry for run in runs for entry in run]
    squashes = [each for each in entries if each.is_squash and plan.id in each.values(PLAN)]
    return Shape.SQUASH, [e for e in squashes if plan.path in (e.values(PLAN_FILE) or [plan.path])][
        -1:
    ]


def are_notes_of(key: str, path: str) -> bool:
    notes = JOB_NOTES.search(path)
    return bool(notes and key.rpartition("-")[0].endswith(f"-{notes[1] or notes[2]}"))


def summary_beside(plan_path: str) -> str:
    return "SUMMARY".join(plan_path.rsplit("PLAN", 1))


def _is_own(entry: Entry, id: str) -> bool:
    is_plain = len(entry.commit.parents) == 1 and not entry.values(PLAN_FILE)
    return is_plain and entry.has(PLAN) and set(entry.values(PLAN)) == {id}


def _is_scoped(entry: Entry, id: str) -> bool:
    scope = SCOPE.search(entry.subject)
    return bool(scope and scope[1] == id)


def _by_one_author(one: Entry, other: Entry) -> bool:
    return one.commit.author == other.commit.author


def _next_after(entry: Entry, states: list[Entry]) -> Entry | None:
    return next((each for each in reversed(states) if each.place < entry.place), None)


def blocks_of(entries: list[Entry], id: str | None, key: str) -> Iterator[Block]:
    """A squash may also quote an earlier landing, from before the unit was undone."""
    for block in (block for entry in entries for block in entry.blocks):
        names = [value.partition(" ")[2] for value in block.get(LANDED, ())]
        names = names or block.get(PLAN_FILE) or block.get(WORK) or []
        if names == [key] or (not names and block.get(PLAN) == [id]):
            if UNDOES in block:
                return
            yield block
