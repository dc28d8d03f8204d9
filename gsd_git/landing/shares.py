"""Finding what a piece of landed work changed in the project's children.

A submodule's share lies between the commits that its parent pointed at before and after. One of
`sub_repos` may have no link, so there the trailers tell.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gsd_git.errors import GsdError
from gsd_git.git.log import read_log
from gsd_git.guards.commit_messages import CHANGE, LANDING, PLAN_FILE, WORK
from gsd_git.landing.work import Span, Work, spans_of
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.project.history import Landed, Shape, history_of
from gsd_git.wording import listing


@dataclass(frozen=True)
class Share:
    child: Child = field(compare=False)
    # Newest first.
    spans: list[Span]
    # None in a submodule.
    landed: Landed | None = field(default=None, compare=False)
    # The work only pointed a submodule at another commit.
    is_only_a_move: bool = False

    @property
    def paths(self) -> list[str]:
        """From the top of the project."""
        changes = (c for span in self.spans for c in self.child.repo.objects.changes(*span))
        return [f"{self.child.path_from_top}/{change.path}" for change in changes]


def shares_of(
    context: Context, children: Sequence[Child], work: Work, spans: Sequence[Span]
) -> list[Share]:
    """`children` has each after its parent. Raises GsdError if a share cannot be found."""
    found, spans_in = [], {context.place: spans}
    lost = {*work.change_note.sub_repos} if work.change_note else set()
    # Another checkout of this repository may have left a note on a plan at the same path.
    is_noted = work.change_note or (work.replaced and not work.change)
    for child in children:
        links = list(_moves(child, spans_in.get(child.parent.place, ())))
        if child.is_submodule:
            share = _in_submodule(child, work, links)
        else:
            landed = _landed_in(child, work)
            if not is_noted and (links or _seems_changed(child, work, landed)):
                lost.add(child.path)
            is_own = landed and child.path in lost
            share = Share(child, spans_of(landed.commits), landed) if landed and is_own else None
        if share:
            found.append(share)
            spans_in[child.place] = share.spans
            lost.discard(child.path_from_top)
    if lost:
        raise GsdError(
            f"the commits of {work.unit.id} in {listing(sorted(lost))} cannot be found",
            "Switch to the branch that has them there, or else take the work back by hand.",
        )
    return found


def _moves(child: Child, spans_of_parent: Sequence[Span]) -> Iterator[Span]:
    for old, new in (map(child.link_in, span) for span in spans_of_parent):
        if old and new and old != new:
            yield old, new


def _in_submodule(child: Child, work: Work, spans: list[Span]) -> Share | None:
    """Without those commits at hand, the link is put back as any file is."""
    needed = [commit for span in spans for commit in span]
    if not spans or not all(map(child.repo.resolve, [*needed, child.tip()])):
        return None
    commits = (commit for span in spans for commit in read_log(child.repo, "..".join(span)))
    has_own = any(work.key in (*each.values(PLAN_FILE), *each.values(WORK)) for each in commits)
    return Share(child, spans, is_only_a_move=not has_own)


def _landed_in(child: Child, work: Work) -> Landed | None:
    """Not an earlier plan's at the same path."""
    history, plan = history_of(child), work.unit.plan
    landed = history.of_plan(plan) if plan else history.of_work(work.key)
    if not landed or landed.shape is Shape.UNKNOWN or not landed.commits[-1].parent:
        return None
    is_anothers = work.change and landed.value(CHANGE) not in (None, work.change)
    return None if is_anothers else landed


def _seems_changed(child: Child, work: Work, landed: Landed | None) -> bool:
    """With no note of the landing, as in a fresh clone. Other plans may have had the same id."""
    if not work.unit.plan or (landed and work.change and landed.value(CHANGE)):
        return bool(landed)
    if work.change:
        entries = history_of(child).entries.values()
        is_rewritten = not any(work.change in each.values(CHANGE) for each in entries)
    else:
        is_rewritten = not (work.landed and (work.landed.state or work.landed.value(LANDING)))
    return is_rewritten and bool(child.share_of(work.unit).files)
