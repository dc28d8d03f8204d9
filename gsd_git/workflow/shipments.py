"""All that is checked and written for a project's pull requests, before anything changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from gsd_git.errors import GsdError, InputError
from gsd_git.git.log import read_log
from gsd_git.git.merged import is_merged
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.git.urls import without_credentials
from gsd_git.guards.commit_messages import PLAN, WORK
from gsd_git.host import Host
from gsd_git.model import Phase
from gsd_git.project.children import Child, children, descendants
from gsd_git.project.commit_rules import SCOPE
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.loading import load_project, require_finished
from gsd_git.project.open_items import open_items
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.run.branching import work_elsewhere
from gsd_git.workflow.description import describe
from gsd_git.workflow.forge import forge_for
from gsd_git.workflow.ship import (
    Branch,
    NothingToShip,
    Remote,
    base_commit,
    base_name,
    find_remote,
    phase_to_ship,
    plan_branch,
    remote_url,
    why_not_ready,
)


class Options(NamedTuple):
    phase: str | None
    makes_branch: bool
    to_open: bool
    draft: bool
    code_only: bool
    branch: str | None
    base: str | None
    remote: str


@dataclass
class Shipment:
    """One repository's pull request."""

    context: Context
    phase: Phase
    title: str
    body: str
    # The remote's address, if there is such a remote.
    url: str | None
    # None if only the text is wanted.
    branch: Branch | None = None
    remote: Remote | None = None
    # The pull request's, once it is open.
    address: str | None = None

    @property
    def name(self) -> str:
        return name_of(self.context)


def name_of(context: Context) -> str:
    return context.place or "."


def prepare(
    context: Context, host: Host, options: Options, warn: Callable[[str], None], *, is_asked: bool
) -> list[Shipment]:
    """The changed children's, and then its own. With `is_asked`, even merged work gets its text."""
    if options.makes_branch:
        require_finished(context)  # Or half of a change could be shipped.
    period, phase = phase_to_ship(context, options.phase)
    base = base_commit(context, options.remote, options.base)
    is_done = bool(base and is_merged(context.repo, context.tip(), base))
    below = descendants(context)
    if is_done and not is_asked and not any(_has_work(each, phase, options) for each in below):
        raise NothingToShip("its base has all of it already")
    files = context.files.current()
    items = open_items(context.layout, files, context.config, load_project(context))
    cause = why_not_ready(period, phase, items)
    if not cause and not period.archive and (other := work_elsewhere(context, [phase])):
        cause = f"{other.branch} {other.about}"
    if cause:
        if options.to_open and not options.draft:
            raise GsdError(cause, "Finish it with `git gsd next`, or add --draft.")
        warn(cause)
    own = Shipment(context, phase, "", "", remote_url(context.repo, options.remote))
    found = _of_children(own, base, host, options, warn)
    if found and options.to_open and not own.url and not any(each.is_submodule for each in below):
        warn(f"only its children are shipped, since it has no remote named {options.remote}")
    elif not (found and is_done):
        try:
            found.append(_with_branch(own, host, options))
        except NothingToShip:
            if not found:
                raise
    remote = found[-1].remote
    resolver = TicketResolver.of(context, host)
    into = (
        base_name(context, options.remote, options.base) if context.config.pr_body_sections else ""
    )
    title_of = remote.ticket_title if remote else None
    title, body = describe(context, resolver, period, phase, items, title_of, into)
    return [replace(each, title=title, body=body) for each in found]


def _with_branch(shipment: Shipment, host: Host, options: Options) -> Shipment:
    context = shipment.context
    if not options.makes_branch:
        return shipment
    if context.target == DETACHED and not isinstance(context, Child):
        raise InputError("HEAD is detached", "Finish any rebase, or run `git switch BRANCH`.")
    remote = find_remote(context.repo, host, options.remote) if options.to_open else None
    branch = plan_branch(
        context,
        shipment.phase,
        options.remote,
        name=options.branch,
        base=options.base,
        code_only=options.code_only,
    )
    return replace(shipment, branch=branch, remote=remote)


def _of_children(
    parent: Shipment, base: str | None, host: Host, options: Options, warn: Callable[[str], None]
) -> list[Shipment]:
    found, links = [], _moved_links(parent.context, base)
    refuse = _refuse if options.to_open else warn
    for child in children(parent.context):
        is_unmoved = base and child.path not in links
        if child.is_submodule and (is_unmoved or not child.repo.resolve(child.tip())):
            continue
        own, link = _options_for(child, options), links.pop(child.path, None)
        shipment = Shipment(child, parent.phase, "", "", remote_url(child.repo, own.remote))
        start = base_commit(child, own.remote, own.base)
        try:
            is_lacking = link and not _is_on_remote(child.repo, link, own)
            is_merged_there = start and is_merged(child.repo, child.tip(), start)
            is_sent = not is_merged_there and (is_lacking or _has_work(child, parent.phase, own))
            if is_sent and _is_pushed_by_hand(shipment, host, own):
                warn(f"{child.path} is pushed, but no plugin opens pull requests there")
                is_sent = False
            if is_sent:
                shipment = _with_branch(shipment, host, own)
        except GsdError as error:
            raise named(error, child.path) from error
        found += _of_children(shipment, start, host, own, warn)
        found += [shipment] if is_sent else []
        if link and is_lacking and not (is_sent and child.repo.is_ancestor(link, child.tip())):
            refuse(
                f"the submodule {child.path} is at {link[:9]}, which is not on its remote: "
                "push that commit, or point at one that is there"
            )
    for path, link in links.items():
        refuse(
            f"the submodule {path} is at {link[:9]}, which may not be on its remote: "
            "run `git submodule update --init` to get it from there"
        )
    return found


def _is_pushed_by_hand(child: Shipment, host: Host, options: Options) -> bool:
    """A child on a host that has no plugin must not keep its parent from ever being opened."""
    if not options.to_open or not child.url or forge_for(host, child.url):
        return False
    return _is_on_remote(child.context.repo, child.context.tip(), options)


def _refuse(cause: str) -> None:
    raise GsdError(cause)


def named(error: GsdError, name: str) -> GsdError:
    kind = InputError if isinstance(error, InputError) else GsdError
    return kind(f"{name}: {error.message}", error.hint)


def _options_for(child: Child, options: Options) -> Options:
    """The parent's remote and base are used where the child has such ones."""
    remote = options.remote if remote_url(child.repo, options.remote) else "origin"
    base = options.base or child.config.base_branch
    has_base = base and child.repo.resolve(f"refs/remotes/{remote}/{base}")
    return options._replace(remote=remote, base=base if has_base else None, code_only=False)


def _has_work(child: Child, phase: Phase, options: Options) -> bool:
    """Of the project's. A child's other branches and commits are not ours to push."""
    own, repo, tip = _options_for(child, options), child.repo, child.tip()
    base = base_commit(child, own.remote, own.base)
    if not repo.resolve(tip) or (base and is_merged(repo, tip, base)):
        return False
    ids = {plan.id for plan in phase.plans}
    for commit in read_log(repo, f"{base}..{tip}" if base else tip):
        scope = SCOPE.search(commit.subject)
        if commit.values(PLAN) or commit.values(WORK) or (scope and scope[1] in ids):
            return True
    return False


def _moved_links(context: Context, base: str | None) -> dict[str, str]:
    """The commit of each submodule that the branch has moved, by its path."""
    objects, tip = context.repo.objects, context.tip()
    if not base or not objects.entry(tip, ".gitmodules"):
        return {}
    changes = objects.changes(context.repo.merge_base(base, tip), tip)
    return {
        each.path: each.new.id
        for each in changes
        if each.new and each.new.is_submodule and each.new != objects.entry(base, each.path)
    }


def _is_on_remote(repo: Repo, commit: str, options: Options) -> bool:
    """Before a push the remote is asked, since a branch may be gone since the last fetch."""
    if not repo.resolve(commit):
        return False
    tips, known = "", [f"--remotes={options.remote}", "--tags"]
    if options.to_open:
        asked = ("ls-remote", "--heads", "--tags", "--", options.remote)
        listed = git(repo.path, *asked, ok=None, terminal=True)
        if listed.code:
            raise GsdError(
                f"git could not reach its remote: {without_credentials(listed.err.strip())}"
            )
        # A branch that has moved on still has what was last fetched of it.
        fetched = listed.out.replace("\trefs/heads/", f"\trefs/remotes/{options.remote}/").split()
        tips = "".join(f"^{name}\n" for name in fetched if not name.startswith("refs/tags/"))
        known = []
    args = ("rev-list", "-1", "--ignore-missing", commit, "--stdin", "--not", *known)
    return not git(repo.path, *args, stdin=tips).out
