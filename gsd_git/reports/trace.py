"""From a commit to its plan, and from a plan or a ticket to its commits.

An agent may have run without hooks, so a commit's own trailers are not relied on: the merge that
landed it, or the summary that it brought, says whose it is.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gsd_git.errors import InputError
from gsd_git.git.filtering import copies_on
from gsd_git.git.log import Commit, read_log
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import (
    CHANGE,
    LANDED,
    LANDING,
    PLAN,
    PLAN_FILE,
    PROJECT,
    TICKET,
    WORK,
)
from gsd_git.guards.quoted_trailers import Block
from gsd_git.landing.check_trailers import evidence_among, evidence_in, recorded
from gsd_git.landing.dropped import dropped_commits
from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.planning.discovery import layouts_holding
from gsd_git.project.children import Child, descendants
from gsd_git.project.claims import tickets_of
from gsd_git.project.commit_rules import SCOPE
from gsd_git.project.context import Context
from gsd_git.project.history import (
    Entry,
    Shape,
    blocks_of,
    history_of,
    read_entries,
    summary_beside,
)
from gsd_git.project.joint_changes import change_ids
from gsd_git.project.periods import Period, periods, places_for
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.evidence import Evidence
from gsd_git.store.records import WorkRecord, slug

_MOST_FOR_A_PATH = 20


def _is_landing(commit: Commit) -> bool:
    return len(commit.parents) == 2 and bool(commit.values(LANDING))


def _plan_names(commit: Entry) -> list[str]:
    scope = SCOPE.search(commit.subject)
    from_scope = [scope[1]] if scope else []
    return commit.values(PLAN) or from_scope


def with_merged(repo: Repo, entries: Iterable[Entry]) -> list[str]:
    found = []
    for entry in entries:
        found.append(entry.id)
        parents = entry.commit.parents
        if len(parents) == 2 and entry.values(LANDING):
            found += (commit.id for commit in read_log(repo, "..".join(parents)))
    return found


def in_order(repo: Repo, commits: Iterable[str]) -> list[Commit]:
    """Newest first, once each."""
    ids = "".join(f"{id}\n" for id in dict.fromkeys(commits))
    return read_log(repo, "--no-walk=sorted", "--stdin", stdin=ids) if ids else []


@dataclass(frozen=True)
class Origin:
    plan: Plan
    phase: Phase
    ticket: str | None
    # Where the summary is now, or `COMMIT:PATH` if it is only in history.
    summary: str | None
    # What its landing's commit says of the check.
    evidence: Evidence | None


@dataclass
class Trace:
    kind: str
    project: str | None
    tickets: list[str] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    # Of a commit that is no plan's landing, such as a quick job's merge or an undo.
    evidence: Evidence | None = None
    place: str = ""
    # The commits in each child, by its place.
    children: dict[str, list[Commit]] = field(default_factory=dict)
    # The ids of the joint changes that it is part of.
    changes: list[str] = field(default_factory=list)


class Tracer:
    def __init__(self, context: Context, resolver: TicketResolver) -> None:
        self._context = context
        self._resolver = resolver
        self._periods = periods(context)
        self._project = self._periods[0].project
        self._tip = context.tip()
        self._records = context.store.unlanded()
        self._children = descendants(context)

    def trace(self, name: str, here: Repo) -> Trace | None:
        """`here` is the working tree whose HEAD is meant."""
        return self._of_name(name, here) or self.of_change(name) or self._in_children(name)

    def of_path(self, path: str) -> Trace | None:
        """The last commits that changed it. `path` is from the top of the repository."""
        context, inside = self._context, path
        for child in self._children:
            if f"{path}/".startswith(f"{child.path_from_top}/"):
                context, inside = child, path[len(child.path_from_top) + 1 :]
        most = f"--max-count={_MOST_FOR_A_PATH}"
        args = ("rev-list", most, context.tip(), "--", f":(literal){inside or '.'}")
        commits = in_order(context.repo, git(context.repo.path, *args).out.split())
        if isinstance(context, Child):
            return self._joined("path", [self._of_child_commit(context, c) for c in commits])
        return self._joined("path", [self._of_commit(commit) for commit in commits])

    def _new(self, kind: str) -> Trace:
        return Trace(kind, self._context.config.project_code, place=self._context.place)

    def _joined(self, kind: str, traces: list[Trace]) -> Trace | None:
        found = self._new(kind)
        found.tickets = list(dict.fromkeys(each for trace in traces for each in trace.tickets))
        found.changes = list(dict.fromkeys(each for trace in traces for each in trace.changes))
        by_path = {each.plan.path: each for trace in traces[::-1] for each in trace.origins}
        found.origins = [by_path[path] for path in sorted(by_path)]
        for trace in traces:
            found.commits += trace.commits
            for place, commits in trace.children.items():
                found.children.setdefault(place, []).extend(commits)
        return found if traces else None

    def of_change(self, id: str) -> Trace | None:
        entries = [e for e in history_of(self._context).mentioning(id) if id in e.values(CHANGE)]
        commits = in_order(self._context.repo, (entry.id for entry in entries))
        found = self._joined("change", [self._of_commit(commit) for commit in commits])
        return replace(found, changes=[id]) if found else None

    def _in_children(self, name: str) -> Trace | None:
        for child in self._children:
            if commit := child.repo.resolve(name):
                return self._of_child_commit(child, read_log(child.repo, "-1", commit)[0])
        return None

    def _of_child_commit(self, child: Child, commit: Commit) -> Trace:
        found = replace(self._new("commit"), children={child.place: [commit]})
        [entry] = read_entries(child, "--no-walk", commit.id)
        found.tickets, names = list(dict.fromkeys(entry.values(TICKET))), _plan_names(entry)
        for period in self._periods:
            for plan in (each for each in period.project.plans if each.id in names):
                changes = self._changes_among(self._of_plan(period, plan), PLAN, [plan.id])
                if commit.id in self._of_plan_in(child, period, plan, changes):
                    found.origins += self._origins(period, [plan])
                    found.changes += entry.values(CHANGE) or changes
        return found

    def _of_plans(self, kind: str, plans: list[tuple[Period, list[Plan]]]) -> Trace:
        found, own = self._new(kind), []
        in_children: dict[Child, list[str]] = {child: [] for child in self._children}
        for period, of_period in plans:
            found.origins += self._origins(period, of_period)
            for plan in of_period:
                commits = self._of_plan(period, plan)
                changes = self._changes_among(commits, PLAN, [plan.id])
                own += commits
                found.changes += changes
                for child, theirs in in_children.items():
                    theirs += self._of_plan_in(child, period, plan, changes)
        found.commits = in_order(self._context.repo, own)
        found.children = {c.place: in_order(c.repo, ids) for c, ids in in_children.items() if ids}
        return found

    def _changes_among(self, commits: list[str], key: str, values: list[str]) -> list[str]:
        entries = history_of(self._context).entries
        return change_ids((entries[id] for id in commits if id in entries), key, values)

    def _of_plan_in(
        self, child: Child, period: Period, plan: Plan, changes: list[str]
    ) -> list[str]:
        """A child has no planning files, so only trailers tell a plan from others with its id."""

        def is_anothers(entry: Entry) -> bool:
            if ids := change_ids([entry], PLAN, [plan.id]):
                known = history_of(self._context).mentioning(*ids)
                if known:
                    return set(ids).isdisjoint(changes)
            return plan.path not in (entry.values(PLAN_FILE) or [plan.path])

        mentions = [e for e in history_of(child).mentioning(plan.id) if plan.id in _plan_names(e)]
        taken = set(with_merged(child.repo, filter(is_anothers, mentions)))
        found = with_merged(child.repo, (each for each in mentions if each.id not in taken))
        record = None if period.archive else self._records.get(plan.path)
        if record and (head := child.repo.resolve(BRANCHES + record.branch)):
            found += (commit.id for commit in read_log(child.repo, f"{child.tip()}..{head}"))
        return found

    def _of_name(self, name: str, here: Repo) -> Trace | None:
        context = self._context
        for period, own_name in places_for(name, self._periods):
            with suppress(InputError):
                plan = context.layout.find_plan(period.project, own_name)
                found = self._of_plans("plan", [(period, [plan])])
                found.tickets = [origin.ticket for origin in found.origins if origin.ticket]
                return found
        commit = here.resolve(name)
        if not commit and (commits := self._of_work(name)):
            tickets = dict.fromkeys(ticket for each in commits for ticket in each.values(TICKET))
            return replace(self._new("work"), tickets=list(tickets), commits=commits)
        # A branch may be named after its ticket.
        may_be_ticket = not commit or context.repo.resolve(BRANCHES + name)
        if may_be_ticket:
            found = self._of_ticket(name)
            if found.commits or found.origins:
                return found
        return self._of_commit(self._log("-1", commit)[0]) if commit else None

    def _of_work(self, id: str) -> list[Commit]:
        """A role's commits, landed or not."""
        history, repo = history_of(self._context), self._context.repo
        found: list[str] = []
        for key in (key for key in history.work_keys if key.rpartition("-")[0] == slug(id)):
            entries = [each for each in history.mentioning(key) if key in each.values(WORK)]
            # A key has only so much of an id. The rest is the title in its merge's message.
            lines = (line for each in entries for line in each.commit.message.splitlines())
            if slug(id) == id or any(line and id.endswith(f"-{line}") for line in lines):
                found += (entry.id for entry in entries)
        for record in (each for each in self._records.values() if each.unit_id == id):
            found += self._on_branch(record)
        return in_order(repo, found)

    def _log(self, *args: str) -> list[Commit]:
        return read_log(self._context.repo, *args)

    def _with_merged(self, entries: Iterable[Entry]) -> list[str]:
        return with_merged(self._context.repo, entries)

    def _as_landed(self, commit: Commit) -> Commit:
        """A summary may name a commit of which a copy landed."""
        repo = self._context.repo
        if repo.is_ancestor(commit.id, self._tip):
            return commit
        copy = copies_on(repo, self._tip, commit.id).get(commit.id)
        return self._log("-1", copy)[0] if copy else commit

    def _landing_of(self, commit: Commit) -> Commit | None:
        repo = self._context.repo
        options = ("--merges", "--ancestry-path", "--reverse", f"--grep=^{PLAN_FILE}: ")
        merges = (m for m in self._log(*options, f"{commit.id}..{self._tip}") if _is_landing(m))
        first = next(merges, None)
        return first if first and not repo.is_ancestor(commit.id, first.parents[0]) else None

    def _of_plan(self, period: Period, plan: Plan) -> list[str]:
        """Its landing, and also earlier ones, their undoing, and people's fixes."""
        context, objects = self._context, self._context.repo.objects
        history = history_of(context, period.closed_by)
        # An earlier milestone may have had a plan at the very same path.
        earlier = self._periods[self._periods.index(period) + 1 :]
        ends = (each.closed_by for each in earlier if each.files.read(plan.path) is not None)
        places = [history.entries[end].place for end in ends if end in history.entries]
        end = min(places, default=len(history.entries))
        mentions = [each for each in history.mentioning(plan.id, plan.path) if each.place < end]
        text = objects.entry(self._tip, period.where(plan.path))

        def is_its_landing(entry: Entry) -> bool:
            # Its folder may have been renamed since.
            paths = entry.values(PLAN_FILE)
            former = (objects.entry(entry.id, p) for p in paths if not objects.entry(self._tip, p))
            return plan.path in paths or bool(text and text in former)

        found = self._with_merged(filter(is_its_landing, mentions))
        if landed := history.of_plan(plan) if plan.progress is Progress.DONE else None:
            found += self._with_merged(e for e in landed.commits if e.id not in found)
        others = [each for each in mentions if each.values(PLAN_FILE) and each.id not in found]
        taken = {*found, *self._with_merged(others)}
        for path in {path for entry in others for path in entry.values(PLAN_FILE)}:
            namesake = replace(plan, path=path, summary_path=summary_beside(path), listed_in=None)
            if (theirs := history.of_plan(namesake)) and theirs.shape is Shape.COMMITS:
                taken.update(entry.id for entry in theirs.commits)
        is_outside_git = context.files.is_outside_git(plan.path)
        for entry in mentions:
            if entry.id in taken or plan.id not in _plan_names(entry):
                continue
            # Made by hand or by upstream. An earlier milestone's plan had the id but not the file.
            if is_outside_git or objects.entry(entry.id, plan.source):
                found.append(entry.id)
        record = None if period.archive else self._records.get(plan.path)
        return [*found, *self._on_branch(record)] if record else found

    def _on_branch(self, record: WorkRecord) -> list[str]:
        if not (head := self._context.repo.resolve(BRANCHES + record.branch)):
            return []
        dropped = set(dropped_commits(self._context, record, self._tip, head))
        return [each.id for each in self._log(f"{self._tip}..{head}") if each.id not in dropped]

    def _of_ticket(self, name: str) -> Trace:
        def matches(ticket: str | None) -> bool:
            # A plugin may have made `#12` into `owner/repo#12`.
            given = (ticket or "").lower()
            return given == name.lower() or (name.startswith("#") and given.endswith(name))

        entries = history_of(self._context).entries.values()
        mentions = (each for each in entries if name.lower() in each.commit.message.lower())
        commits = self._with_merged(e for e in mentions if any(map(matches, e.values(TICKET))))
        plans = []
        for period in self._periods:
            tickets = tickets_of(period, self._resolver, period.project.plans)
            plans.append(
                (period, [plan for plan in period.project.plans if matches(tickets.get(plan.path))])
            )
        found = self._of_plans("ticket", plans)
        commits += (commit.id for commit in found.commits)
        return replace(found, tickets=[name], commits=in_order(self._context.repo, commits))

    def _of_commit(self, commit: Commit) -> Trace:
        context = self._context
        merge = None if commit.values(PLAN_FILE) else self._landing_of(self._as_landed(commit))
        [source] = read_entries(context, "--no-walk", (merge or commit).id)
        summaries = {new for old, new in source.commit.files if new and not old}
        paths = source.values(PLAN_FILE) or self._unlanded(commit)
        names = [] if paths else _plan_names(source)
        origins = []
        # The plans as they were then, since they may have been archived and their ids reused.
        for layout in layouts_holding(paths) or [context.layout]:
            project = layout.load(context.files.at(source.id), context.config)
            plans = [p for p in project.plans if p.path in paths or p.summary_path in summaries]
            for name in names:
                with suppress(InputError):
                    plans.append(layout.find_plan(project, name))
            origins += [self._origin(project, plan, source) for plan in dict.fromkeys(plans)]
        tickets = commit.values(TICKET) or source.values(TICKET)
        tickets = tickets or [origin.ticket for origin in origins if origin.ticket]
        code = next(iter(source.values(PROJECT)), context.config.project_code)
        own = None if source.values(LANDING) or source.is_squash else evidence_in(commit)
        found = Trace("commit", code, list(dict.fromkeys(tickets)), origins, [commit], own)
        return replace(found, place=context.place, changes=self._changes_with(source, origins))

    def _changes_with(self, source: Entry, origins: list[Origin]) -> list[str]:
        """Where no merge has the id, as after a rebase, the commit that landed the work does."""
        if source.values(CHANGE) or source.values(PLAN_FILE):
            return source.values(CHANGE)
        if not (self._context.workspace or self._children):
            return []
        history, found = history_of(self._context), []
        place = history.entries[source.id].place if source.id in history.entries else 0
        keys = [(PLAN_FILE, origin.plan.path) for origin in origins]
        for trailer, key in keys + [(WORK, key) for key in source.values(WORK)]:
            later = [e for e in history.mentioning(key) if e.place < place]
            landings = [e for e in later if e.values(LANDING) or e.values(LANDED)]
            found += change_ids(landings[-1:], trailer, [key])
        return found

    def _unlanded(self, commit: Commit) -> list[str]:
        repo = self._context.repo
        if repo.is_ancestor(commit.id, self._tip):
            return []
        heads = ((path, repo.resolve(BRANCHES + r.branch)) for path, r in self._records.items())
        return [
            path
            for path, head in heads
            if head
            and repo.is_ancestor(commit.id, head)
            and commit.id
            not in dropped_commits(self._context, self._records[path], self._tip, head)
        ]

    def _origins(self, period: Period, plans: list[Plan]) -> list[Origin]:
        project, found = period.project, []
        evidence = recorded(self._context, plans, period.closed_by)
        tickets = tickets_of(period, self._resolver, plans)
        for plan in plans:
            path, summary = period.where(plan.path), period.where(plan.summary_path)
            moved = replace(plan, path=path, summary_path=summary)
            # One that is still to run would get the branch's.
            resolver = self._resolver if not (plan.finished or period.archive) else None
            ticket = resolver.of_plan(project, plan).ticket if resolver else tickets.get(plan.path)
            kept = self._summary(moved, self._tip)
            found.append(
                Origin(moved, project.phase_of(plan), ticket, kept, evidence.get(plan.path))
            )
        return found

    def _origin(self, project: Project, plan: Plan, source: Entry) -> Origin:
        blocks = list(blocks_of([source], plan.id, plan.path))
        if not source.values(PLAN_FILE):
            blocks += self._landing_blocks(plan, source)
        resolver = self._resolver._replace(branch=None)
        if current := self._project.plan_at(plan.path):
            ticket = resolver.of_plan(self._project, current).ticket
        else:
            ticket = resolver.of_plan(project, plan).ticket
        ticket = ticket or next((block[TICKET][0] for block in blocks if TICKET in block), None)
        summary = self._summary(plan, source.id)
        return Origin(plan, project.phase_of(plan), ticket, summary, evidence_among(blocks))

    def _landing_blocks(self, plan: Plan, commit: Entry) -> list[Block]:
        """What the state commit says, of a commit whose merge a rebase has dropped."""
        for period in self._periods:
            if period.project.plan_at(plan.path):
                landed = history_of(self._context, period.closed_by).of_plan(plan)
                if landed and commit.id in (entry.id for entry in landed.commits):
                    return landed.blocks
        return []

    def _summary(self, plan: Plan, when: str) -> str | None:
        context = self._context
        if (context.repo.path / plan.summary_path).is_file():
            return plan.summary_path
        # Archiving keeps the phase's folder and the file's name.
        ending = "/".join(["", *plan.summary_path.split("/")[-2:]])
        home = f":(literal){context.planning.home}"
        tracked = git(context.repo.path, "ls-files", "-z", "--", home).fields
        moved = [path for path in tracked if path.endswith(ending)]
        if len(moved) == 1 and not (context.repo.path / plan.path).exists():
            return moved[0]
        if context.repo.objects.entry(when, plan.summary_path):
            return f"{when[:12]}:{plan.summary_path}"
        return None
