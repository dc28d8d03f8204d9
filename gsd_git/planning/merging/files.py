"""Merging one planning file, without sight of the tree that it is in."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.patterns import regex
from gsd_git.planning.files import decode, encode
from gsd_git.planning.markdown.document import BOM
from gsd_git.planning.merging import ids, json_files
from gsd_git.planning.merging.lines import SLICE_PLAN, kind_of
from gsd_git.planning.merging.markdown import Markers, conflicts_in_meaning, merge_text
from gsd_git.planning.merging.requirements import merge_requirements
from gsd_git.planning.merging.values import changed

_ENDING = regex(r"\r?\n")


class Merged(NamedTuple):
    # With git's usual markers, if it has a conflict.
    content: bytes
    has_conflict: bool


def merge_file(
    path: str,
    base: bytes,
    ours: bytes,
    theirs: bytes,
    *,
    unpublished: Literal["ours", "theirs"],
    marker_size: int = 7,
    labels: tuple[str, str, str] = ("ours", "base", "theirs"),
) -> Merged:
    """`path` is relative to the repository. `base` is empty if both sides added the file."""
    if base in (ours, theirs) or ours == theirs:
        return Merged(changed(base, ours, theirs), False)
    contents, markers = (base, ours, theirs), Markers(marker_size, labels)
    own = 1 if unpublished == "ours" else 2
    kind = kind_of(path)
    with suppress(InputError):
        texts = [decode(content, path) for content in contents]
        if path.rpartition("/")[2].lower() in json_files.NAMES:
            mine, other = map(encode, json_files.both_ways(path, texts, texts[3 - own]))
            return Merged(mine, False) if mine == other else _by_git([b"", mine, other], markers)
        # Two plans for one slice are not one plan with the tasks of both.
        if kind and (base or kind != SLICE_PLAN) and not any("\0" in text for text in texts):
            return _by_meaning(kind, texts, own, markers)
    return _by_git(contents, markers)


def _by_meaning(kind: str, saved: Sequence[str], own: int, markers: Markers) -> Merged:
    """`own` is which of the texts is the unpublished one."""
    forms = [_Form.of(text) for text in saved]
    old = forms[0] if saved[0] else forms[own]
    form = _Form._make(map(changed, old, forms[1], forms[2]))
    texts = [form.opened(text) for text in saved]
    texts[0], texts[own] = ids.without_clashes(kind, texts[0], texts[3 - own], texts[own])
    if kind == "REQUIREMENTS":
        text, has_conflict = merge_requirements(texts, own, markers)
    else:
        text, has_conflict = merge_text(kind, texts, own, markers)
    # Git may line the sides up in another way, and find no conflict.
    contents = [encode(texts[side]) for side in (0, 3 - own, own)]
    is_in_doubt = has_conflict and not conflicts_in_meaning(kind, texts, own)
    if is_in_doubt and not (plain := _by_git(contents, markers)).has_conflict:
        text, has_conflict = plain.content.decode(errors="surrogateescape"), False
    if not (form.is_ended or has_conflict):
        text = text.removesuffix("\n").removesuffix("\r")
    return Merged(encode(form.bom + text), has_conflict)


class _Form(NamedTuple):
    """How a file was saved."""

    bom: str
    ending: str
    is_ended: bool

    @classmethod
    def of(cls, text: str) -> "_Form":
        ending = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
        return cls(BOM if text.startswith(BOM) else "", ending, text.endswith(("\n", "\r")))

    def opened(self, text: str) -> str:
        """With no BOM, and with this form's ending on every line, unless it has them mixed."""
        own, text = _Form.of(text), text.removeprefix(BOM)
        if own.ending != self.ending:
            text = _ENDING.sub(self.ending, text)
        return text + self.ending if text and not own.is_ended else text


def _by_git(contents: Sequence[bytes], markers: Markers) -> Merged:
    """If git cannot merge them, as with an image, ours is left and that is a conflict."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, content in zip(("base", "ours", "theirs"), contents, strict=True):
            (folder / side).write_bytes(content)
        labels = (word for label in markers.labels for word in ("-L", label))
        options = f"--marker-size={markers.size}", *labels
        done = git(folder, "merge-file", *options, "ours", "base", "theirs", ok=None)
        return Merged((folder / "ours").read_bytes(), bool(done.code))
