"""Merging one manifest by key. The result is read back, and has to say what both sides meant."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Collection
from contextlib import suppress

from gsd_git.landing.dependencies import go_mod, pieces
from gsd_git.landing.dependencies.syntax import json_pieces, toml_comments, toml_pieces
from gsd_git.landing.dependencies.values import Conflict, Manifest, require_agreement

MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod")


def merge_manifest(
    name: str, base: bytes, ours: bytes, theirs: bytes, by_git: bytes | None
) -> bytes:
    """`by_git` is git's merge of the lines, if that was clean. Raises Conflict."""
    sides = (base, ours, theirs)
    try:
        texts = [as_text(side) for side in sides]
        if name == "go.mod":
            text = go_mod.merge(*texts)
        else:
            text = _merge(name, texts, None if by_git is None else as_text(by_git))
    except (ValueError, RecursionError) as error:
        if by_git is None:
            raise Conflict from error
        return by_git
    if by_git is not None and text == as_text(by_git):
        return by_git
    _require_comments(name, text, *texts)
    has_mark = pieces.changed(*(side.startswith(BOM_UTF8) for side in sides))
    is_crlf = pieces.changed(*map(has_crlf, sides))
    return (BOM_UTF8 if has_mark else b"") + text.replace(
        "\n", "\r\n" if is_crlf else "\n"
    ).encode()


def only_adds_dependencies(name: str, old: str, new: str, locked: Collection[str] = ()) -> bool:
    """And none stands in for a package that is in use. `locked` are those in the lock file."""
    if name == "go.mod":
        return go_mod.only_adds_modules(old, new, locked)
    if name in MANIFESTS:
        with suppress(ValueError, RecursionError):
            manifest = Manifest(name)
            return manifest.only_adds_dependencies(manifest.read(old), manifest.read(new), locked)
    return False


def changes_dependencies(name: str, old: bytes, new: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        before, after = as_text(old), as_text(new)
        if name == "go.mod":
            return go_mod.read(before) != go_mod.read(after)
        manifest = Manifest(name)
        return manifest.needs(manifest.read(before)) != manifest.needs(manifest.read(after))
    return False


def has_crlf(content: bytes) -> bool:
    """On every line. Mixed line endings are left as they are."""
    return 0 < content.count(b"\n") == content.count(b"\r\n")


def as_text(content: bytes) -> str:
    return (content.replace(b"\r\n", b"\n") if has_crlf(content) else content).decode("utf-8-sig")


def _merge(name: str, texts: list[str], by_git: str | None) -> str:
    manifest = Manifest(name)
    base, ours, theirs = map(manifest.read, texts)
    require_agreement(*map(manifest.dependencies, (base, ours, theirs)))
    if by_git is not None:
        # Lines that merge cleanly can still name a thing twice.
        with suppress(ValueError):
            merged, *sides = map(manifest.places, (manifest.read(by_git), ours, theirs))
            if merged <= sides[0] | sides[1]:
                return by_git
    wanted = manifest.merge(base, ours, theirs)
    cut = json_pieces if name.endswith(".json") else toml_pieces
    texts = _indented_alike(texts) if name.endswith(".json") else texts
    text = str(pieces.merge(cut(texts[0]) if texts[0] else None, cut(texts[1]), cut(texts[2])))
    try:
        lost = manifest.differences(manifest.read(text), wanted)
    except ValueError:
        raise Conflict(f"the two sides write the same part of {name} in different ways") from None
    if lost:
        raise Conflict(f"both change {', '.join(lost)}")
    return text


def _indented_alike(texts: list[str]) -> list[str]:
    """If one side has spread JSON over several lines, the other's entries must fit in."""
    indents = [re.search(r"\n([ \t]+)", text) for text in texts]
    indent = indents[1] or indents[2]
    if indents[0] or not indent:
        return texts
    return [
        json.dumps(json.loads(text), indent=indent[1], ensure_ascii=False)
        + "\n" * text.endswith("\n")
        if text and "\n" not in text.strip()
        else text
        for text in texts
    ]


def _require_comments(name: str, merged: str, base: str, *sides: str) -> None:
    """Raises Conflict if a comment that a side has written would be lost."""
    comments = go_mod.comments if name == "go.mod" else toml_comments
    for side in sides:
        for comment in sorted(comments(side) - comments(base) - comments(merged)):
            # Two on one line are joined.
            if comment not in merged:
                raise Conflict(f"one side changes the line on which the other writes `{comment}`")
