"""Giving up on a unit's work."""

from gsd_git.errors import GsdError
from gsd_git.git.repo import BRANCHES
from gsd_git.landing.damage import damage_to
from gsd_git.model import Unit
from gsd_git.project.children import recorded_descendants
from gsd_git.run.discarded import clear_ref
from gsd_git.run.run import Run
from gsd_git.store.holds import Hold
from gsd_git.worktrees.worktree import Worktree


def give_up(run: Run, worktree: Worktree, unit: Unit | None, *, says_where: bool = True) -> None:
    """All of it stays under its ref, except that secrets move to the rescue folder.

    Without `says_where`, there is no warning that names the ref.
    """
    record = worktree.record
    # Nothing can be saved on top of lost objects, so its files stay where they are.
    if damage_to(run.context, record) and not (worktree.is_checkout and worktree.open()):
        worktree.tear_down()
        run.context.store.attempts.forget(record.unit_key)
        place = record.worktree.path or record.branch
        run.events.warn(f"what is left of the damaged work on {record.unit_id} stays in {place}")
        record.forget()
        return
    if unit and (tree := worktree.open()):
        worktree.save_work(tree, unit)
    worktree.tear_down()
    try:
        worktree.give_up()
    except Hold as hold:
        raise GsdError(hold.text, hold.evidence) from hold
    run.context.store.attempts.forget(record.unit_key)
    earlier = len(record.notes)
    if says_where:
        record.note(f"the earlier work on {record.unit_id} stays in {record.ref}")
    shares = recorded_descendants(run.context, record)
    for child, own in shares:
        if child.repo.resolve(record.ref) not in (None, own.base):
            own.note(f"its work stays in {record.ref}")
    worktree.retire()
    for note in record.notes[earlier:]:
        run.events.warn(note)
    for context in (run.context, *(child.as_copy() for child, _ in shares)):
        refs = (record.ref, BRANCHES + record.branch)
        for cleared in filter(None, (clear_ref(context, ref) for ref in refs)):
            run.events.warn(cleared)
