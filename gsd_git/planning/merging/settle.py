"""What is left to do once every file has been merged, and the whole tree can be seen."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.planning.files import Files, find, join, read_text
from gsd_git.planning.layout import Layout, Patch, PlanningRoot
from gsd_git.planning.merging import ids
from gsd_git.wording import listing


def settle(layout: Layout, config: Config, merged: Files, base: Files, unpublished: Files) -> Patch:
    """`unpublished` is that side's tree before the merge or rebase, and `base` the merge base."""
    patch = _references(layout.planning, merged, base, unpublished)
    files = patch.applied_to(merged)
    state = layout.update_state(files, layout.load(files, config))
    # What a person has worded in their own way is for `doctor` to bring up, and not each merge.
    return patch.then(Patch(state.files, corrected=state.corrected))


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


def _references(planning: PlanningRoot, merged: Files, base: Files, unpublished: Files) -> Patch:
    by_file: dict[str, dict[str, str]] = {}
    for kind in ids.WITH_IDS:
        folder = planning.root if kind == "REQUIREMENTS" else planning.home
        if path := find(merged, folder, f"{kind}.md"):
            by_file[path] = ids.renumbering(kind, _text(unpublished, path), _text(merged, path))
    new = {old: id for found in by_file.values() for old, id in found.items()}
    if not new:
        return Patch()
    texts = {}
    for path in _markdown_in(unpublished, planning.home):
        old = set(_text(base, path).splitlines())
        own = [line for line in _text(unpublished, path).splitlines() if line not in old]
        # A file's own ids were changed when it was merged.
        changes = [(ids.with_ids(n, by_file.get(path, {})), ids.with_ids(n, new)) for n in own]
        if text := _text(merged, path):
            texts[path] = _with_lines(text, [pair for pair in changes if pair[0] != pair[1]])
    patch = Patch.of(merged, texts)
    patch.notes += [_note(path, found) for path, found in by_file.items() if found]
    return patch


def _note(path: str, new: Mapping[str, str]) -> str:
    return f"{path}: {listing((f'{old} is now {id}' for old, id in new.items()), 30)}"


def _with_lines(text: str, changes: list[tuple[str, str]]) -> str:
    """If it has the new lines already it is left, or D001 would go on from D002 to D003."""
    if Counter(new for _, new in changes) <= Counter(text.splitlines()):
        return text
    wanted = dict(changes)
    pairs = zip(text.splitlines(), text.splitlines(keepends=True), strict=True)
    return "".join(wanted.get(line, line) + whole[len(line) :] for line, whole in pairs)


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
