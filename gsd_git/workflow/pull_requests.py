"""Pull requests that belong together: checked as a set, put in order, opened, and linked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field

from gsd_git.errors import GsdError, InputError
from gsd_git.git.merged import is_merged
from gsd_git.git.run import git
from gsd_git.git.urls import without_credentials
from gsd_git.host import Host
from gsd_git.project.children import Child
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.joint_changes import follow
from gsd_git.project.repositories import other_members
from gsd_git.wording import as_markdown, listing
from gsd_git.workflow import merge_order
from gsd_git.workflow.merge_order import Step
from gsd_git.workflow.ship import NothingToShip, base_commit, has_phase, remote_url
from gsd_git.workflow.shipments import Options, Shipment, name_of, named, prepare
from gsd_git.workflow.unmerged import Unmerged, ties_among, unmerged

# People may edit the rest of a pull request's text, so only what is between these is replaced.
_START, _END = "<!-- git gsd: merge order -->", "<!-- git gsd: end of merge order -->"
# In git's config for a branch, while a set is being opened: its commit and its pull request.
_OPENED = "gsdOpened"

Tell = Callable[[str], None]


@dataclass
class PullRequests:
    # In the order of merging.
    shipments: list[Shipment]
    order: list[Step]
    # Where the work is in members that are only named, and not shipped now.
    others: dict[str, str] = field(default_factory=dict)
    # Why each member that has nothing to ship is left out.
    left_out: dict[str, str] = field(default_factory=dict)

    def order_lines(
        self, own: Shipment | None = None, text: Callable[[str], str] = str
    ) -> list[str]:
        """`text` makes names safe to show."""
        where = {name: text(said) for name, said in self.others.items()}
        for each in self.shipments:
            branch = each.branch.name if each.branch else None
            where[each.name] = each.address or text(_where(each.context, each.url, branch))
        where |= {own.name: "this one"} if own else {}
        lines = []
        for number, (places, after) in enumerate(self.order, 1):
            when = f", after {text(listing(after))}" if after else ""
            if len(places) == 1:
                lines.append(f"{number}. {text(_shown(places[0]))}{when}: {where[places[0]]}")
            else:
                lines.append(f"{number}. These have to be merged together{when}:")
                lines += (f"    - {text(_shown(place))}: {where[place]}" for place in places)
        return lines

    def body(self, own: Shipment, text: str | None = None) -> str:
        """Its own, or else `text`, with the order as it now stands."""
        text = own.body if text is None else text
        if len(self.shipments) + len(self.others) < 2:
            return text
        lines = "\n".join(self.order_lines(own, as_markdown))
        lead = "## Merge order\n\nThis is part of work in several repositories."
        section = "\n\n".join((_START, lead, lines, _END))
        before, _, rest = text.partition(_START)
        if _END in rest:
            return before + section + rest.partition(_END)[2]
        return f"{section}\n\n{text}"


def _shown(place: str) -> str:
    return "the project" if place == "." else place


def _where(context: Context, url: str | None, branch: str | None = None) -> str:
    at = f"branch {branch or context.target}"
    is_submodule = isinstance(context, Child) and context.is_submodule
    if not branch and (is_submodule or context.target == DETACHED):
        at = f"commit {context.tip()[:12]}"
    return f"{at} of {without_credentials(url)}" if url else at


def of_project(context: Context, host: Host, options: Options, warn: Tell) -> PullRequests:
    """The other members are opened only if its work is tied to theirs."""
    shipments = prepare(context, host, options, warn, is_asked=True)
    needs: dict[str, set[str]] = {name_of(context): set()}
    others = {}
    if context.workspace and (own := _unmerged(context, options)).is_tied:
        members = other_members(context, warn)
        theirs = (_unmerged(each, options) for each in members.values())
        every = merge_order.needs_of(ties_among([own, *theirs]))
        tied = {context.place, *every[context.place]}
        tied |= {place for place, needed in every.items() if context.place in needed}
        needs = {place: needed & tied for place, needed in every.items() if place in tied}
        for place in tied - {context.place}:
            others[place] = _where(members[place], remote_url(members[place].repo, options.remote))
    return _in_order(shipments, needs, others)


def of_workspace(
    members: Sequence[Context], host: Host, options: Options, warn: Tell
) -> PullRequests:
    if options.phase and not any(has_phase(each, options.phase) for each in members):
        raise InputError(f"no member has a phase {options.phase} in which a plan has landed")
    shipments, shipping, left_out, errors = [], [], {}, []
    for member in members:
        own = options if has_phase(member, options.phase) else options._replace(phase=None)
        try:
            # A plugin finds the repository by the folder that it is called in.
            with chdir(member.repo.path):
                shipments += prepare(member, host, own, _from(member.place, warn), is_asked=False)
            shipping.append(_unmerged(member, options))
        except NothingToShip as error:
            left_out[member.place] = error.message
        except GsdError as error:
            errors.append(named(error, member.place))
    errors += _halves_left_behind([m for m in members if m.place in left_out], shipping, options)
    if errors:
        hints = dict.fromkeys(filter(None, (error.hint for error in errors)))
        cause = "\n".join(error.message for error in errors)
        raise type(errors[0])(cause, " ".join(["Nothing was shipped.", *hints]))
    if not shipments:
        causes = "".join(f"\n  {place}: {why}" for place, why in left_out.items())
        raise InputError(f"no member has anything to ship{causes}")
    found = _in_order(shipments, merge_order.needs_of(ties_among(shipping)), {})
    found.left_out = left_out
    return found


def _from(place: str, warn: Tell) -> Tell:
    return lambda text: warn(f"{place}: {text}")


def _unmerged(context: Context, options: Options) -> Unmerged:
    return unmerged(context, base_commit(context, options.remote, options.base))


def _halves_left_behind(
    left_out: Sequence[Context], shipping: Sequence[Unmerged], options: Options
) -> Iterator[GsdError]:
    """A member seems to have no plans if its half is in a workstream that is not picked."""
    ids = {id for each in shipping for changes in each.plans.values() for id in changes}
    for change in follow(sorted(ids), (each for each in left_out if not has_phase(each, None))):
        for member, landings, commits in change.shares:
            base = base_commit(member, options.remote, options.base)
            is_open = not (base and is_merged(member.repo, commits[0].id, base))
            if is_open and not all(each.undone_by for each in landings):
                cause = f"{member.place}: its part of change {change.id} is in another workstream"
                yield InputError(cause, "Pick that with --ws.")


def _in_order(
    shipments: list[Shipment], needs: dict[str, set[str]], others: dict[str, str]
) -> PullRequests:
    by_name = {each.name: each for each in shipments}
    children: dict[str, list[str]] = {}
    for each in shipments:
        context = each.context
        while isinstance(context, Child):
            below = children.setdefault(name_of(context.parent), [])
            below += [] if context.place in below else [context.place]
            context = context.parent
    order = []
    for places, after in merge_order.with_children(merge_order.steps(needs), children):
        # A parent whose work is all in its children has no pull request.
        if places := [place for place in places if place in by_name or place in others]:
            order.append(Step(places, after))
    in_order = [by_name[place] for step in order for place in step.places if place in by_name]
    return PullRequests(in_order, order, others)


def send(requests: PullRequests, *, draft: bool, tell: Tell, warn: Tell) -> None:
    """Makes the branches. Those with a remote are all pushed, and then opened."""
    shipments = requests.shipments
    if len(shipments) > 1:
        _require_pushable(shipments)
    done: dict[str, str] = {}
    for each in shipments:
        with _as_one_of(requests, each, done):
            say = _from(_shown(each.name), tell) if len(shipments) > 1 else tell
            if each.branch and each.branch.make(each.context.repo):
                without = ", without the planning commits" if each.branch.is_code_only else ""
                say(f"Made branch {each.branch.name}{without}")
            if each.branch and each.remote:
                each.remote.push(each.context.repo, each.branch.name)
                say(f"Pushed {each.branch.name} to {each.remote.name}")
                done[each.name] = "pushed"
    for each in shipments:
        with _as_one_of(requests, each, done):
            _open(requests, each, draft=draft)
            done[each.name] = f"open at {each.address}"
    linked = [each for each in shipments if each.address and len(shipments) > 1]
    for each in linked:
        with _as_one_of(requests, each, done):
            _link(requests, each, warn)
    for each in linked:
        git(each.context.repo.path, "config", "--unset", _opened_key(each), ok=None)


def _require_pushable(shipments: Sequence[Shipment]) -> None:
    seen: dict[tuple[str, str], Shipment] = {}
    for each in shipments:
        if each.branch and each.remote:
            first = seen.setdefault((each.remote.url, each.branch.name), each)
            if first.branch and first.branch.head != each.branch.head:
                cause = (
                    f"{first.name} and {each.name} would both push {each.branch.name} to one remote"
                )
                raise GsdError(cause, "Ship each in its member, with a --branch of its own.")
            try:
                each.remote.try_push(each.context.repo, each.branch)
            except GsdError as error:
                cause = f"{_shown(each.name)}: {error.message}"
                raise GsdError(cause, "Nothing was shipped.") from error


@contextmanager
def _as_one_of(requests: PullRequests, shipment: Shipment, done: dict[str, str]) -> Iterator[None]:
    try:
        with chdir(shipment.context.repo.path):
            yield
    except GsdError as error:
        if len(requests.shipments) == 1:
            raise
        lines = [
            f"  {_shown(each.name)}: {done.get(each.name, 'not pushed')}"
            for each in requests.shipments
        ]
        hint = [*filter(None, [error.hint]), "So far:", *lines, "Run this again to do the rest."]
        raise GsdError(f"{_shown(shipment.name)}: {error.message}", "\n".join(hint)) from error


def _opened_key(shipment: Shipment) -> str:
    assert shipment.branch
    return f"branch.{shipment.branch.name}.{_OPENED}"


def _open(requests: PullRequests, own: Shipment, *, draft: bool) -> None:
    """A forge may not know its own pull request again, so a set's are noted until it is whole."""
    if not (own.branch and own.remote):
        return
    repo, key, mark = own.context.repo, _opened_key(own), f"{own.branch.head} {own.remote.name} "
    noted = git(repo.path, "config", "--get", key, ok=(0, 1)).line
    if noted.startswith(mark):
        own.address = noted.removeprefix(mark)
        return
    own.address = own.remote.open(repo, own.branch, own.title, requests.body(own), draft=draft)
    if len(requests.shipments) > 1:
        git(repo.path, "config", key, f"{mark}{own.address}")


def _link(requests: PullRequests, own: Shipment, warn: Tell) -> None:
    assert own.remote and own.address
    is_edited = own.remote.edit(own.address, lambda text: requests.body(own, text))
    if not is_edited and own is not requests.shipments[-1]:
        forge = own.remote.forge.name
        warn(f"{own.name}: {forge} cannot edit pull requests, so later ones are named by branch")
