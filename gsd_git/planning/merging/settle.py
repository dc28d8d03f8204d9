"""What is left to do once every file has been merged, and the whole tree can be seen."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.planning.files import Files, find, join, read_text
from gsd_git.planning.layout import Layout, Patch, PlanningRoot
from gsd_git.planning.merging import ids
from gsd_git.planning.merging.references import followed, mentioned
from gsd_git.planning.merging.values import with_words_of
from gsd_git.wording import listing


class Sides(NamedTuple):
    """The trees as they were before the merge or rebase."""

    base: Files
    published: Files
    unpublished: Files
    # Where the person's uncommitted edits are. They are only read.
    edits: Sequence[Files] = ()


def settle(layout: Layout, config: Config, merged: Files, sides: Sides) -> Patch:
    patch = _references(layout.planning, merged, sides)
    return patch.then(derived_state(layout, config, patch.applied_to(merged)))


def derived_state(layout: Layout, config: Config, files: Files) -> Patch:
    """It leaves a person's own words in STATE.md."""
    state = layout.update_state(files, layout.load(files, config))
    if (path := find(files, layout.planning.root, "STATE.md")) and path in state.files:
        text = with_words_of(_text(files, path), _text(state.applied_to(files), path))
        del state.files[path]
        state.files |= Patch.of(files, {path: text}).files
    # What a person has worded in their own way is for `doctor` to bring up, and not each merge.
    return Patch(state.files, corrected=state.corrected)


def clashing_phases(
    layout: Layout, config: Config, merged: Files, unpublished: Files
) -> list[tuple[str, str]]:
    """For each number that two phases have: what to say, and the arguments that would part them."""
    found: list[tuple[str, str]] = []
    if not (clashes := layout.clashes(merged, config)):
        return found
    own = layout.load(unpublished, config).phases
    titles = dict(
        zip((each.id for each in own), layout.phase_titles(unpublished, own), strict=True)
    )
    for count, clash in enumerate(clashes):
        id = clash.phases[0].id
        moving = clash.meant_by(titles.get(id, ""))
        both = " and ".join(f'"{each.title}"' for each in clash.phases)
        number = clash.free + count
        arguments = [
            "phase",
            "renumber",
            moving.name,
            f"S{number:02}" if "/" in id else str(number),
        ]
        found.append((f"Two phases have the number {id}: {both}.", shlex.join(arguments)))
    return found


def _references(planning: PlanningRoot, merged: Files, sides: Sides) -> Patch:
    def versions(path: str) -> Iterator[str]:
        return (_text(files, path) for files in (*sides[:3], merged))

    new: dict[str, str] = {}
    notes = []
    for kind in ids.WITH_IDS:
        folder = planning.root if kind == "REQUIREMENTS" else planning.home
        path = find(merged, folder, f"{kind}.md")
        if path and (found := ids.renumbering(kind, *versions(path))):
            new |= found
            moves = (f"{old} is now {id or 'another entry'}" for old, id in found.items())
            notes.append(f"{path}: {listing(moves, 30)}")
    if not new:
        return Patch()
    texts = {}
    for path in _markdown_in(merged, planning.home):
        if mentioned(new, _text(merged, path)):
            texts[path], doubts = followed(new, *versions(path))
            notes += _to_check(path, [f"{id} in line {n}" for n, id in doubts])
    for files in sides.edits:
        for path in _markdown_in(files, planning.home):
            if mentioned(new, text := _text(files, path)):
                known = {line for each in versions(path) for line in each.splitlines()}
                own = "\n".join(line for line in text.splitlines() if line not in known)
                notes += _to_check(path, [f"the uncommitted {id}" for id in mentioned(new, own)])
    patch = Patch.of(merged, texts)
    patch.notes += notes
    return patch


def _to_check(path: str, mentions: list[str]) -> list[str]:
    what = listing(dict.fromkeys(mentions), 30)
    return [f"{path}: not renumbered, so check what is meant by {what}"] if mentions else []


def _text(files: Files, path: str) -> str:
    with suppress(InputError):
        return read_text(files, path) or ""
    return ""


def _markdown_in(files: Files, folder: str) -> Iterator[str]:
    for name, is_folder in files.names(folder).items():
        # `.gsd/` may hold whole worktrees.
        if is_folder and name != "worktrees":
            yield from _markdown_in(files, join(folder, name))
        elif name.lower().endswith(".md"):
            yield join(folder, name)
