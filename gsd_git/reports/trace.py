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
from gsd_git.guards.commit_messages import LANDING, PLAN, PLAN_FILE, PROJECT, TICKET
from gsd_git.guards.quoted_trailers import Block
from gsd_git.landing.check_trailers import evidence_among, evidence_in, recorded
from gsd_git.landing.dropped import dropped_commits
from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.planning.discovery import layouts_holding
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
from gsd_git.project.periods import Period, periods, places_for
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.evidence import Evidence


def _is_landing(commit: Commit) -> bool:
    return len(commit.parents) == 2 and bool(commit.values(LANDING))


def _plan_names(commit: Entry) -> list[str]:
    scope = SCOPE.search(commit.subject)
    from_scope = [scope[1]] if scope else []
    return commit.values(PLAN) or from_scope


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


class Tracer:
    def __init__(self, context: Context, resolver: TicketResolver) -> None:
        self._context = context
        self._resolver = resolver
        self._periods = periods(context)
        self._project = self._periods[0].project
        self._tip = context.tip()
        self._records = context.store.unlanded()

    def trace(self, name: str, here: Repo) -> Trace:
        """`here` is the working tree whose HEAD is meant."""
        context, code = self._context, self._context.config.project_code
        for period, own_name in places_for(name, self._periods):
            with suppress(InputError):
                plan = context.layout.find_plan(period.project, own_name)
                origins = self._origins(period, [plan])
                tickets = [origin.ticket for origin in origins if origin.ticket]
                commits = self._in_order(self._of_plan(period, plan))
                return Trace("plan", code, tickets, origins, commits)
        commit = here.resolve(name)
        # A branch may be named after its ticket.
        may_be_ticket = not commit or context.repo.resolve(BRANCHES + name)
        if may_be_ticket:
            found = self._of_ticket(name)
            if found.commits or found.origins:
                return found
        if commit:
            return self._of_commit(self._log("-1", commit)[0])
        raise InputError(f"{name} is no plan, commit or ticket here")

    def _log(self, *args: str, stdin: str = "") -> list[Commit]:
        return read_log(self._context.repo, *args, stdin=stdin)

    def _with_merged(self, entries: Iterable[Entry]) -> list[str]:
        found = []
        for entry in entries:
            found.append(entry.id)
            parents = entry.commit.parents
            if len(parents) == 2 and entry.values(LANDING):
                found += (commit.id for commit in self._log("..".join(parents)))
        return found

    def _in_order(self, commits: list[str]) -> list[Commit]:
        """Newest first, once each."""
        ids = "".join(f"{id}\n" for id in dict.fromkeys(commits))
        return self._log("--no-walk=sorted", "--stdin", stdin=ids) if ids else []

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
        if record and (head := context.repo.resolve(BRANCHES + record.branch)):
            dropped = set(dropped_commits(context, record, self._tip, head))
            found += (c.id for c in self._log(f"{self._tip}..{head}") if c.id not in dropped)
        return found

    def _of_ticket(self, name: str) -> Trace:
        def matches(ticket: str | None) -> bool:
            # A plugin may have made `#12` into `owner/repo#12`.
            given = (ticket or "").lower()
            return given == name.lower() or (name.startswith("#") and given.endswith(name))

        entries = history_of(self._context).entries.values()
        mentions = (each for each in entries if name.lower() in each.commit.message.lower())
        commits = self._with_merged(e for e in mentions if any(map(matches, e.values(TICKET))))
        origins = []
        for period in self._periods:
            tickets = tickets_of(period, self._resolver, period.project.plans)
            plans = [plan for plan in period.project.plans if matches(tickets.get(plan.path))]
            commits += [commit for plan in plans for commit in self._of_plan(period, plan)]
            origins += self._origins(period, plans)
        return Trace(
            "ticket", self._context.config.project_code, [name], origins, self._in_order(commits)
        )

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
        return Trace("commit", code, list(dict.fromkeys(tickets)), origins, [commit], own)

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
