"""Where each file is, under any of the names that GSD 2 has used, or where it would go."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gsd_git.planning.files import Files, find, join, path_of

MILESTONE = r"M\d{1,6}(?:-[\w-]+)?"
SLICE, TASK = r"S\d{1,6}[a-z]?", r"T\d{1,6}[a-z]?"
# Only these may have words between the id and the kind: `S01-UI-REVIEW.md` is no review.
_WITH_SLUGS = ("PLAN", "SUMMARY", "ROADMAP", "CONTEXT", "RESEARCH", "UAT")


def key(id: str) -> str:
    """What `s1` and `S01` share."""
    return re.sub(r"(?<=[mst])0+(?=\d)", "", id.strip().lower())


def number(id: str) -> int:
    return int(re.findall(r"\d+", id)[0])


@dataclass(eq=False, repr=False)
class Folder:
    """A milestone's or a slice's folder. The names of its files begin with its id."""

    files: Files
    path: str
    id: str
    # A slice's files may lie in `slices/` or in its milestone's folder instead.
    parent: "Folder | None" = None

    @cached_property
    def names(self) -> dict[str, bool]:
        return self.files.names(self.path)

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {name.lower(): name for name in sorted(self.names, reverse=True)}

    def named(self, name: str) -> str | None:
        found = self._by_lower_case.get(name.lower())
        return join(self.path, found) if found else None

    def find(self, kind: str) -> str | None:
        short = self.id.partition("-")[0]
        for stem in (f"{self.id}-", f"{short}-", "", "MILESTONE-"):
            if found := self.named(f"{stem}{kind}.md"):
                return found
        if kind in _WITH_SLUGS:
            slugged = re.compile(rf"(?i)([^-]+)-(?!(?:{SLICE}|{TASK}|\d+)-).+-{kind}\.md")
            matches = filter(None, map(slugged.fullmatch, self.names))
            if names := [match[0] for match in matches if match[1].lower() == short.lower()]:
                return join(self.path, min(names))
        return self.parent._flat.get((key(self.id), kind)) if self.parent else None

    @cached_property
    def _flat(self) -> dict[tuple[str, str], str]:
        """Its slices' files that are in no folder of their own, by slice and kind."""
        pattern = re.compile(rf"(?i)(?:{re.escape(self.id)}-)?({SLICE})(?:-(.+))?\.md")
        found: dict[tuple[str, str], str] = {}
        for folder in filter(None, (self.path, self.named("slices"))):
            for name in sorted(self.files.names(folder), key=lambda name: (len(name), name)):
                if match := pattern.fullmatch(name):
                    kind = (match[2] or "PLAN").upper()
                    if re.fullmatch(rf"(?!{TASK}-|\d).+-PLAN", kind):
                        kind = "PLAN"
                    found.setdefault((key(match[1]), kind), join(folder, name))
        return found

    def at(self, kind: str) -> str:
        return self.find(kind) or join(self.path, f"{self.id}-{kind}.md")

    @cached_property
    def _slices(self) -> dict[str, "Folder"]:
        parent = self.named("slices") or join(self.path, "slices")
        found = {}
        for name, is_folder in sorted(self.files.names(parent).items()):
            if is_folder and (match := re.match(rf"(?i)({SLICE})(-|$)", name)):
                id = match[1].capitalize()
                found[key(id)] = Folder(self.files, join(parent, name), id, self)
        for (name, kind), path in self._flat.items():
            if kind == "PLAN" and name not in found:
                id = re.findall(rf"(?i)\b{SLICE}\b", path.rpartition("/")[2])[0].capitalize()
                found[name] = Folder(self.files, join(parent, id), id, self)
        return found

    @property
    def slice_ids(self) -> list[str]:
        return sorted((folder.id for folder in self._slices.values()), key=number)

    def slice(self, id: str) -> "Folder":
        parent = self.named("slices") or join(self.path, "slices")
        return self._slices.get(key(id)) or Folder(self.files, join(parent, id), id, self)

    @property
    def tasks(self) -> str:
        return self.named("tasks") or join(self.path, "tasks")


def milestones_folder(files: Files, root: str) -> str:
    return path_of(files, root, "milestones")


def milestone_folders(files: Files, parent: str) -> list[Folder]:
    pattern = re.compile(MILESTONE, re.I)
    ids = [
        id for id, is_folder in files.names(parent).items() if is_folder and pattern.fullmatch(id)
    ]
    ids.sort(key=lambda id: (number(id), id))
    return [Folder(files, join(parent, id), "M" + id[1:]) for id in ids]


def next_milestone(files: Files, root: str, also_taken: Sequence[str] = ()) -> Folder:
    parent = milestones_folder(files, root)
    taken = milestone_folders(files, parent) + milestone_folders(files, join(parent, "_archived"))
    ids = [*(folder.id for folder in taken), *also_taken]
    id = f"M{max(map(number, ids), default=0) + 1:03}"
    return Folder(files, join(parent, id), id)


def milestone_folder(files: Files, root: str, id: str) -> Folder:
    parent = milestones_folder(files, root)
    return Folder(files, path_of(files, parent, id), id)


def slice_folder(files: Files, root: str, phase_id: str) -> Folder:
    milestone, _, id = phase_id.partition("/")
    return milestone_folder(files, root, milestone).slice(id)


def roadmaps(milestone: Folder) -> list[str]:
    """Its own, and the one at the top of `.gsd/` if that is about this milestone."""
    own = milestone.find("ROADMAP")
    found = [own] if own else []
    parent = milestone.path.rpartition("/")[0]
    top = find(milestone.files, parent.rpartition("/")[0], "ROADMAP.md")
    if top and _is_about(top, milestone, parent):
        found.append(top)
    return found


def _is_about(roadmap: str, milestone: Folder, parent: str) -> bool:
    """A roadmap whose title names no milestone is about the last one."""
    start = (milestone.files.read(roadmap) or b"")[:1000]
    if named := re.search(rb"(?im)^\W*# .*?\b(M\d+)", start):
        return number(named[1].decode()) == number(milestone.id)
    folders = milestone_folders(milestone.files, parent)
    return not folders or number(folders[-1].id) == number(milestone.id)
