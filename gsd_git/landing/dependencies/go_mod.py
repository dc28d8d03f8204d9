"""Merging go.mod, which is both a manifest and a list of locked versions."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from gsd_git.landing.dependencies import pieces
from gsd_git.landing.dependencies.locks import newer
from gsd_git.landing.dependencies.pieces import Piece
from gsd_git.landing.dependencies.values import Conflict

_INDIRECT = " // indirect"
_REQUIRE = "require "


def read(text: str) -> dict[str, str]:
    """As in {"require example.com/a": "v1.0.0 // indirect"}."""
    return dict(_entry(line) for line in _lines(_pieces(text)))


def modules(text: str) -> set[str]:
    return {key for key in read(text) if key.startswith(_REQUIRE)}


def only_adds_modules(old: str, new: str, locked: Collection[str]) -> bool:
    before, after = read(old), read(new)
    added = {key.removeprefix(_REQUIRE) for key in modules(new) - modules(old)}
    sources = {f"replace {name}" for name in added.difference(locked)}
    # One that is added may raise the versions of others.
    raised = {key for key in modules(new) if _rises(before.get(key, ""), after[key])}
    return {key for key, _ in before.items() ^ after.items()} <= raised | sources


def comments(text: str) -> set[str]:
    return {each.strip() for each in re.findall(r"//(?: indirect;?)?(.*)", text)} - {""}


def merge(base: str, ours: str, theirs: str) -> str:
    """Raises Conflict."""
    sides = [read(text) for text in (base, ours, theirs)]
    merged = {key: _merge(key, *(side.get(key) for side in sides)) for key in sides[1] | sides[2]}
    wanted = {key: value for key, value in merged.items() if value is not None}
    text = str(_only(pieces.merge(*map(_pieces, (base, ours, theirs))), set(wanted.items())))
    if read(text) != wanted:
        raise Conflict
    return text


def _merge(key: str, base: str | None, ours: str | None, theirs: str | None) -> str | None:
    if ours == theirs or base in (ours, theirs):
        return pieces.changed(base, ours, theirs)
    if key in ("go", "toolchain") and ours and theirs and _rises(base or "", ours, theirs):
        return newer(ours, theirs)
    if not key.startswith(_REQUIRE):
        raise Conflict(f"both change {key}")
    name, left = key.removeprefix(_REQUIRE), [side for side in (ours, theirs) if side]
    # Nobody chose the version of an indirect one, and Go takes the highest that is asked for.
    if any(side.endswith(_INDIRECT) for side in left):
        return newer(left[0], left[-1])
    if len(left) == 1 and base and base.endswith(_INDIRECT):
        return left[0]
    if len(left) == 1:
        raise Conflict(f"{name} is changed on one side and removed on the other")
    raise Conflict(f"{name} is {ours} on one side and {theirs} on the other")


def _rises(old: str, *new: str) -> bool:
    old, *versions = (each.removesuffix(_INDIRECT) for each in (old, *new))
    return not old or all(newer(old, each) == each for each in versions)


def _pieces(text: str) -> Piece:
    """A line's key is all that it says, so that the merge keeps both sides' versions of it."""
    top: list[Piece] = []
    inner, space, verb = top, "", ""
    for line in text.split("\n"):
        content = line.strip()
        code, _, comment = content.partition("//")
        space += line[: len(line) - len(line.lstrip())]
        if not content:
            space += "\n"
            continue
        piece, space = Piece(content, space, line.lstrip(), is_comment=not code), "\n"
        if code.rstrip().endswith("("):
            top.append(piece)
            inner, verb = [], code.rstrip("( \t")
        elif code.startswith(")") and verb:
            is_indirect = all(each.key.endswith(_INDIRECT) for each in inner if not each.is_comment)
            block = replace(
                top[-1], key=f"{verb} ( {is_indirect}", end=f"{piece.space}{piece.text}"
            )
            top[-1], inner, verb = block.holding(inner), top, ""
        else:
            mark = _INDIRECT if comment.split(";")[0].strip() == "indirect" else ""
            key = " ".join(f"{verb} {code}".split()) + mark
            inner.append(replace(piece, key=key) if code else piece)
    return Piece("", None, "", end=space[:-1]).holding(top)


def _lines(piece: Piece) -> Iterator[Piece]:
    for each in piece.inner or ():
        if each.inner is not None:
            yield from _lines(each)
        elif not each.is_comment:
            yield each


def _entry(line: Piece) -> tuple[str, str]:
    verb, _, rest = line.key.partition(" ")
    if verb in ("module", "go", "toolchain"):
        return verb, rest
    if verb in ("require", "replace"):
        name, _, value = rest.partition(" " if verb == "require" else " => ")
        return f"{verb} {name}", value
    return line.key, ""


def _only(piece: Piece, wanted: set[tuple[str, str]]) -> Piece:
    """With one line for each of these entries, and no others. They are taken out of `wanted`."""
    inner = []
    for each in piece.inner or ():
        if each.inner is not None:
            inner.append(_only(each, wanted))
        elif each.is_comment or _entry(each) in wanted:
            wanted.discard(_entry(each))
            inner.append(each)
    return replace(piece, inner=inner)
