"""From a commit to its plan, and from a plan or a ticket to its commits.

An agent may have run without hooks, so a commit's own trailers are not relied on: the merge that
landed it says whose it is.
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
from gsd_git.landing.check_trailers import evidence_in, recorded
from gsd_git.model import Phase, Plan, Project
from gsd_git.planning.discovery import layouts_holding
from gsd_git.project.commit_rules import SCOPE
from gsd_git.project.context import Context
from gsd_git.project.periods import Period, periods, places_for
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.evidence import Evidence


def _is_landing(commit: Commit) -> bool:
    return len(commit.parents) == 2 and bool(commit.values(LANDING))


def _plan_names(commit: Commit) -> list[str]:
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

    def _mentioning(self, text: str, *revisions: str) -> list[Commit]:
        return self._log("--fixed-strings", "--regexp-ignore-case", f"--grep={text}", *revisions)

    def _with_merged(self, commits: Iterable[Commit]) -> list[Commit]:
        found = []
        for commit in commits:
            found.append(commit)
            if _is_landing(commit):
                found += self._log("..".join(commit.parents))
        return found

    def _in_order(self, commits: list[Commit]) -> list[Commit]:
        """Newest first, once each."""
        ids = "".join(f"{id}\n" for id in dict.fromkeys(commit.id for commit in commits))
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

    def _of_plan(self, period: Period, plan: Plan) -> list[Commit]:
        context = self._context
        # An earlier milestone may have had a plan at the very same path.
        earlier = self._periods[self._periods.index(period) + 1 :]
        ends = (each.closed_by for each in earlier if each.files.read(plan.path) is not None)
        since = [f"^{commit}" for commit in ends if commit]
        mentions = self._mentioning(plan.id, period.closed_by or self._tip, *since)
        objects = context.repo.objects
        text = objects.entry(self._tip, period.where(plan.path))

        def is_its_landing(commit: Commit) -> bool:
            # Its folder may have been renamed since.
            paths = commit.values(PLAN_FILE)
            return plan.path in paths or bool(
                text and text in (objects.entry(commit.id, p) for p in paths)
            )

        found = self._with_merged(filter(is_its_landing, mentions))
        others = self._with_merged(c for c in mentions if c.values(PLAN_FILE))
        taken = {commit.id for commit in others}
        is_outside_git = context.files.is_outside_git(plan.path)
        for commit in mentions:
            if commit.id in taken or plan.id not in _plan_names(commit):
                continue
            # Made by hand or by upstream. An earlier milestone's plan had the id but not the file.
            if is_outside_git or context.repo.objects.entry(commit.id, plan.source):
                found.append(commit)
        record = None if period.archive else self._records.get(plan.path)
        if record and context.repo.resolve(BRANCHES + record.branch):
            found += self._log(f"{self._tip}..{BRANCHES}{record.branch}")
        return found

    def _of_ticket(self, name: str) -> Trace:
        def matches(ticket: str | None) -> bool:
            # A plugin may have made `#12` into `owner/repo#12`.
            given = (ticket or "").lower()
            return given == name.lower() or (name.startswith("#") and given.endswith(name))

        mentions = self._mentioning(name, self._tip)
        commits = self._with_merged(c for c in mentions if any(map(matches, c.values(TICKET))))
        origins = []
        for period in self._periods:
            project, resolver = period.project, self._resolver
            # The branch that we are on says nothing of an earlier milestone's plans.
            resolver = resolver._replace(branch=None) if period.archive else resolver
            plans = [p for p in project.plans if matches(resolver.of_plan(project, p).ticket)]
            commits += [commit for plan in plans for commit in self._of_plan(period, plan)]
            origins += self._origins(period, plans)
        return Trace(
            "ticket", self._context.config.project_code, [name], origins, self._in_order(commits)
        )

    def _of_commit(self, commit: Commit) -> Trace:
        context = self._context
        source = commit
        if not commit.values(PLAN_FILE):
            source = self._landing_of(self._as_landed(commit)) or commit
        paths = source.values(PLAN_FILE) or self._unlanded(commit)
        names = [] if paths else _plan_names(source)
        origins = []
        # The plans as they were then, since they may have been archived and their ids reused.
        for layout in layouts_holding(paths) or [context.layout]:
            project = layout.load(context.files.at(source.id), context.config)
            plans = [plan for plan in project.plans if plan.path in paths]
            for name in names:
                with suppress(InputError):
                    plans.append(layout.find_plan(project, name))
            for plan in plans:
                evidence = evidence_in(source) if source.values(LANDING) else None
                origins.append(self._origin(project, plan, source.id, evidence))
        tickets = commit.values(TICKET) or source.values(TICKET)
        tickets = tickets or list(dict.fromkeys(o.ticket for o in origins if o.ticket))
        code = next(iter(source.values(PROJECT)), context.config.project_code)
        own = None if source.values(LANDING) else evidence_in(commit)
        return Trace("commit", code, tickets, origins, [commit], own)

    def _unlanded(self, commit: Commit) -> list[str]:
        repo = self._context.repo
        if repo.is_ancestor(commit.id, self._tip):
            return []
        heads = ((path, repo.resolve(BRANCHES + r.branch)) for path, r in self._records.items())
        return [path for path, head in heads if head and repo.is_ancestor(commit.id, head)]

    def _origins(self, period: Period, plans: list[Plan]) -> list[Origin]:
        project, found = period.project, []
        evidence = recorded(self._context, plans, period.closed_by)
        for plan in plans:
            path, summary = period.where(plan.path), period.where(plan.summary_path)
            moved = replace(plan, path=path, summary_path=summary)
            ticket = self._resolver.of_plan(project, plan).ticket
            kept = self._summary(moved, self._tip)
            found.append(
                Origin(moved, project.phase_of(plan), ticket, kept, evidence.get(plan.path))
            )
        return found

    def _origin(self, project: Project, plan: Plan, when: str, evidence: Evidence | None) -> Origin:
        if current := self._project.plan_at(plan.path):
            trailers = self._resolver.of_plan(self._project, current)
        else:
            trailers = self._resolver.of_plan(project, plan)
        return Origin(
            plan, project.phase_of(plan), trailers.ticket, self._summary(plan, when), evidence
        )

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
