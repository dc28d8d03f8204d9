"""Two slices with one id, and giving one of them another."""

import re
from collections.abc import Iterator

from gsd_git.errors import InputError
from gsd_git.planning.dotgsd import paths
from gsd_git.planning.dotgsd.paths import SLICE, Folder, key
from gsd_git.planning.dotgsd.roadmap import Roadmap, Slice
from gsd_git.planning.files import Files, decode, encode, join, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.namesakes import Clash, Namesake
from gsd_git.planning.queue_order import title_of


def clashes(milestone: Folder) -> Iterator[Clash]:
    for path in paths.roadmaps(milestone)[:1]:
        roadmap = Roadmap(read_text(milestone.files, path) or "")
        for own in roadmap.slices.values():
            if titles := roadmap.namesakes(own):
                phases = [Namesake(f"{milestone.id}/{own.id}", title) for title in titles]
                yield Clash(phases, paths.number(roadmap.new_id(milestone.slice_ids)))


def part(milestone: Folder, clash: Clash, phase: Namesake, number: str) -> Patch:
    if not re.fullmatch(r"(?i)S?\d{1,6}", number):
        raise InputError(f"{number} is not a slice's id", f"Give one such as S{clash.free:02}.")
    files, old, new = milestone.files, phase.id.partition("/")[2], f"S{paths.number(number):02}"
    patch = _moved_files(milestone.slice(old), clash, phase, new)
    for path in paths.roadmaps(milestone):
        roadmap = Roadmap(read_text(files, path) or "")
        if key(new) in {*roadmap.slices, *map(key, milestone.slice_ids)}:
            raise InputError(f"{new} is taken")
        for each in roadmap.mentions:
            if key(each.id) == key(old) and clash.meant_by(each.title) == phase:
                lines, line = roadmap.document.lines, _line_of(each)
                lines[line] = re.sub(rf"(?i)\b{SLICE}\b", new, lines[line], count=1)
        patch.files |= Patch.of(files, {path: roadmap.document.text()}).files
        patch.notes += [
            f"{each.id} depends on {old}, which is no longer {phase.title}"
            for each in roadmap.mentions
            if key(old) in map(key, roadmap.depends(each) or ())
        ]
    return patch


def _line_of(slice: Slice) -> int:
    if slice.section:
        return slice.section.line
    return slice.rows[0][1] if slice.box is None else slice.box


def _moved_files(folder: Folder, clash: Clash, phase: Namesake, new: str) -> Patch:
    """The two have one folder, so each document's heading has to say whose it is."""
    files, own_id = folder.files, re.compile(rf"(?<![A-Za-z\d]){folder.id}(?![A-Za-z\d])")

    def is_own(path: str) -> bool | None:
        title = title_of(read_text(files, path) or "") if path.lower().endswith(".md") else ""
        return clash.meant_by(title) == phase if own_id.match(title) else None

    lead = next(filter(None, map(folder.find, ("PLAN", "CONTEXT", "RESEARCH"))), None)
    has_the_rest = bool(lead and clash.meant_by(title_of(read_text(files, lead) or "")) == phase)
    patch = Patch()
    for path in sorted({*_files_in(files, folder.path), *filter(None, [lead])}):
        if not (has_the_rest if path == lead or is_own(path) is None else is_own(path)):
            continue
        assert folder.parent
        inner = path.removeprefix(folder.parent.path)
        patch.moves[path] = moved = folder.parent.path + own_id.sub(new, inner)
        if path.lower().endswith(".md"):
            patch.files[moved] = encode(own_id.sub(new, decode(files.read(path) or b"", path)))
    return patch


def _files_in(files: Files, folder: str) -> Iterator[str]:
    for name, is_folder in files.names(folder).items():
        yield from _files_in(files, join(folder, name)) if is_folder else [join(folder, name)]
