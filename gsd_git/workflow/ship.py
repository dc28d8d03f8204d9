"""Shipping a phase: its branch, the push, and the pull request."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gsd_git.errors import GsdError, InputError
from gsd_git.git import linked_worktrees
from gsd_git.git.filtering import Rewrite
from gsd_git.git.merged import is_merged
from gsd_git.git.repo import BRANCHES, Repo, is_branch_name
from gsd_git.git.run import git
from gsd_git.git.urls import without_credentials
from gsd_git.host import PLUGIN_FAILURES, Host, describe_failure
from gsd_git.model import OpenItem, Phase
from gsd_git.planning.files import join
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.project.loading import require_settled
from gsd_git.project.open_items import is_shipped
from gsd_git.project.periods import Period, periods, places_for
from gsd_git.store.records import slug
from gsd_git.wording import listing
from gsd_git.workflow.forge import Forge, PullRequest, forge_for


class NothingToShip(InputError):
    """At a workspace's root, such a member is only left out."""


class Branch(NamedTuple):
    name: str
    base: str
    # Where it is to be, and where it is now if it exists.
    head: str
    old: str | None
    is_code_only: bool

    def make(self, repo: Repo) -> bool:
        """Whether it had to be moved."""
        if self.old != self.head:
            repo.update_ref(BRANCHES + self.name, self.head, self.old, "ship")
        return self.old != self.head


class Remote(NamedTuple):
    """A git remote, and the plugin that opens pull requests there."""

    name: str
    url: str
    forge: Forge

    def ticket_title(self, ticket: str) -> str | None:
        with self._naming_the_forge():
            return self.forge.ticket_title(self.url, ticket)

    def push(self, repo: Repo, branch: str) -> None:
        self._push(repo, BRANCHES + branch, branch)

    def try_push(self, repo: Repo, branch: Branch) -> None:
        """Finds a remote that cannot be reached, or whose branch has other commits."""
        options = ("--dry-run", "--no-verify", "--no-recurse-submodules")
        self._push(repo, branch.head, branch.name, *options)

    def _push(self, repo: Repo, source: str, branch: str, *options: str) -> None:
        args = ("push", "-q", *options, "--", self.name, f"{source}:{BRANCHES}{branch}")
        pushed = git(repo.path, *args, ok=None, hooks=True, terminal=True)
        if pushed.code:
            cause = without_credentials(pushed.err.strip())
            raise GsdError(f"git could not push {branch}: {cause}")

    def open(self, repo: Repo, branch: Branch, title: str, body: str, *, draft: bool) -> str:
        """Gives the pull request's address."""
        request = PullRequest(repo.path, self.url, branch.base, branch.name, title, body, draft)
        with self._naming_the_forge():
            return self.forge.open(request)

    def edit(self, address: str, change: Callable[[str], str]) -> bool:
        """False if the forge cannot."""
        with self._naming_the_forge():
            if (text := self.forge.read_body(self.url, address)) is None:
                return False
            if (new := change(text)) != text:
                self.forge.write_body(self.url, address, new)
            return True

    @contextmanager
    def _naming_the_forge(self) -> Iterator[None]:
        try:
            yield
        except GsdError:
            raise
        except PLUGIN_FAILURES as error:
            raise GsdError(f"forge {self.forge.name} failed: {describe_failure(error)}") from error


def remote_url(repo: Repo, name: str) -> str | None:
    return dict(repo.settings(r"^remote\..*\.url$")).get(f"remote.{name}.url")


def find_remote(repo: Repo, host: Host, name: str) -> Remote:
    url = remote_url(repo, name)
    if not url:
        raise InputError(f"there is no remote named {name}")
    forge = forge_for(host, url)
    if not forge:
        hint = (
            "Nothing was pushed. For GitHub, install gsd-git-github. For any other host, "
            "push with git, and paste the text that `git gsd ship` prints."
        )
        raise InputError(f"no plugin opens pull requests on {without_credentials(url)}", hint)
    return Remote(name, url, forge)


def phase_to_ship(context: Context, name: str | None) -> tuple[Period, Phase]:
    """The one named, or else the last in which a plan has landed."""
    require_settled(context)
    if any(each.joint for each in context.store.transactions.read()):
        # Some of them may have moved and others not.
        raise GsdError("a change to several repositories is landing", "Run this again afterwards.")
    every = periods(context)
    latest = ((period, phase) for period in every for phase in reversed(period.project.phases))
    for period, phase in [_named(context, every, name)] if name else latest:
        done, _ = phase.counts
        if done:
            return period, phase
    hint = f"Name a closed milestone's phase as {every[1].full_id('PHASE')}." if every[1:] else None
    raise NothingToShip("no plan has landed, so there is nothing to ship", hint)


def has_phase(context: Context, name: str | None) -> bool:
    """To ship."""
    try:
        return bool(phase_to_ship(context, name))
    except InputError:
        return False


def _named(context: Context, every: list[Period], name: str) -> tuple[Period, Phase]:
    errors = []
    for period, own_name in places_for(name, every):
        try:
            return period, context.layout.find_phase(period.project, own_name)
        except InputError as error:
            errors.append(error)
            if "ambiguous" in error.message:
                break
    raise errors[0]


def why_not_ready(period: Period, phase: Phase, items: Sequence[OpenItem]) -> str | None:
    """Once its milestone is closed, only what nobody accepted stands in the way."""
    is_closed = period.archive or (is_shipped(phase) and not phase.unfinished)
    id = period.full_id(phase.id)
    # The branch carries the rest of the milestone too.
    pushed = (item for item in items if item.phase == id or not item.is_shipped)
    if blocking := [item.line for item in pushed if item.is_blocking]:
        return f"this is still open: {listing(blocking, 3)}"
    if not is_closed and phase.status == "executed":
        return f"phase {id} is not complete, since `git gsd verify-work` has not passed it"
    if not is_closed and phase.status != "complete":
        return f"phase {id} is {phase.status.replace('_', ' ')}, and not complete"
    return None


def plan_branch(
    context: Context,
    phase: Phase,
    remote: str,
    *,
    name: str | None,
    base: str | None,
    code_only: bool,
) -> Branch:
    """Refuses one that cannot be made, and moves nothing."""
    repo = context.repo
    base, start = _find_base(repo, remote, _given_base(context, base))
    name = name or _default_name(context, phase, base, code_only=code_only)
    if not is_branch_name(name) or name == base or (code_only and name == context.target):
        raise InputError(f"{name} cannot be the branch to ship", "Name another with --branch.")
    head = context.tip()
    if code_only:
        homes = [join(context.planning.project_dir, home) for home in (".planning", ".gsd")]
        head = Rewrite(repo, start, head).without(homes, flatten=True)
    if is_merged(repo, head, start):
        hint = "Name another with --base, or `git branch NAME COMMIT` where the work began."
        raise NothingToShip(f"{base} has all of this already", hint)
    old = repo.resolve(BRANCHES + name)
    if (
        old
        and old != head
        and (not repo.is_ancestor(old, head) or linked_worktrees.checked_out_at(repo, name))
    ):
        raise GsdError(
            f"{name} exists, and is in use or has other commits", "Name another with --branch."
        )
    return Branch(name, base, head, old, code_only)


def _default_name(context: Context, phase: Phase, base: str, *, code_only: bool) -> str:
    if code_only:
        return f"gsd/ship-{slug(phase.id)}-code"
    # A submodule's copy may be on no branch, or on one that is not where its parent points.
    is_on_branch = context.repo.resolve(BRANCHES + context.target) == context.tip()
    return (
        context.target if is_on_branch and context.target != base else f"gsd/ship-{slug(phase.id)}"
    )


def base_commit(context: Context, remote: str, given: str | None) -> str | None:
    """None if nothing tells what has been merged: there is no base, or it is the target itself."""
    try:
        name, commit = _find_base(context.repo, remote, _given_base(context, given))
    except InputError:
        return None
    is_local = not context.repo.resolve(f"refs/remotes/{remote}/{name}")
    return None if is_local and name == context.target else commit


def _given_base(context: Context, given: str | None) -> str | None:
    """A child has its parent's config, and may have no such branch."""
    return given if isinstance(context, Child) else given or context.config.base_branch


def base_name(context: Context, remote: str, given: str | None) -> str:
    """For the text, which is printed even when there is no such branch."""
    try:
        return given or context.config.base_branch or _find_base(context.repo, remote, None)[0]
    except InputError:
        return "main"


def _find_base(repo: Repo, remote: str, given: str | None) -> tuple[str, str]:
    """Its name, and its commit: the remote's, since the local branch may be the target itself."""
    tracking = f"refs/remotes/{remote}/"
    names = ["main", "master"]
    if given:
        names = [given]
    elif default := git(repo.path, "symbolic-ref", "-q", "--", f"{tracking}HEAD", ok=None).line:
        names.insert(0, default.removeprefix(tracking))
    for name in names:
        if commit := repo.resolve(tracking + name) or repo.resolve(BRANCHES + name):
            return name, commit
    raise InputError(f"there is no branch {given or 'main'} to merge into", "Name one with --base.")
