"""Putting things back from a safety copy, without losing what is there now."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.git.repo import Repo
from gsd_git.guards.safety_copy import SafetyCopy, discard
from gsd_git.guards.safety_copy.files import CheckoutFiles
from gsd_git.guards.safety_copy.listing import Listing
from gsd_git.guards.safety_copy.part import Difference
from gsd_git.paths import PathSet, lineage
from gsd_git.store.store import Store
from gsd_git.wording import listing


class Restored(NamedTuple):
    done: list[Difference]
    failed: Mapping[Difference, str]
    # Those that still differ, and were not asked for.
    left: list[Difference]
    # The copy that has what was replaced.
    replaced_in: str | None


def kept_copies(repo: Repo) -> list[SafetyCopy]:
    found = (SafetyCopy.open(repo, stored) for stored in Store(repo.common_dir).copies.kept())
    return [copy for copy in found if copy]


def restore(copy: SafetyCopy, names: Sequence[str], *, everything: bool) -> Restored:
    """With no names, only what has vanished. A folder stands for what is in it."""
    found, named = copy.differences(), PathSet(names)
    known = {step for each in found for step in lineage(each.short_name)}
    if unknown := [name for name in names if name.rstrip("/") not in known]:
        raise InputError(
            f"copy {copy.stored.name} has no other version of {listing(unknown)}",
            "`git gsd restore` lists what it has. Paths are from the top of the checkout.",
        )
    chosen = [
        each
        for each in found
        if everything or (each.short_name in named if names else each.has_vanished)
    ]
    left = sorted(set(found) - set(chosen))
    if all(each.has_vanished for each in chosen):
        failed, replaced_in = copy.put_back(chosen), None
    else:
        failed, replaced_in = _replace(copy, chosen)
    return Restored([each for each in chosen if each not in failed], failed, left, replaced_in)


def _replace(
    copy: SafetyCopy, chosen: Sequence[Difference]
) -> tuple[Mapping[Difference, str], str | None]:
    repo = copy.repo
    paths = [each.name for each in chosen if each.kind == CheckoutFiles.kind]
    status = repo.status()
    stored = Store(repo.common_dir).copies.new()
    now = SafetyCopy.take(repo, stored, Listing(status, dict.fromkeys(paths)))
    failed = copy.put_back(chosen)
    if replaced := now.differences():
        return failed, now.keep(replaced).stored.name
    discard(repo, stored)
    return failed, None
