"""A lock file with both sides' versions, for the package manager to start from.

It keeps what it finds locked, and drops what nothing needs. So this may hold too much.
"""

import copy
import json
import re
from collections.abc import Callable, Collection
from typing import Any

from gsd_git.landing.dependencies import npm_tree
from gsd_git.landing.dependencies.pieces import changed, numbered

_Table = dict[str, Any]


def newer(one: str, other: str) -> str:
    """Numbers count as numbers, and a release comes after its pre-releases."""

    def order(text: str) -> list[tuple[int, str]]:
        parts = re.findall(r"\d+|\D", text + " ")
        return [(-1 if part == "-" else len(part), part) for part in parts]

    return max(one, other, key=order)


def with_both_sides(
    name: str, base: str, ours: str, theirs: str, strayed: Collection[str] = ()
) -> str:
    """`strayed` are the packages whose versions the tool got wrong at the first try."""
    if name == "go.sum":
        return "".join(sorted({f"{line}\n" for line in f"{ours}\n{theirs}".split("\n") if line}))
    if name.endswith(".json"):
        return _npm(base, ours, theirs, strayed)
    sides = [_READERS[name](text) for text in (base, ours, theirs)]
    merged = _merge(*sides)
    if strayed:
        _drop_removed(merged, *sides)
    text = _text(merged)
    # Poetry writes this when it has no packages.
    return text.replace("package = []\n", "", 1) if "[[package]]" in text else text


def _drop_removed(merged: _Table, base: _Table, ours: _Table, theirs: _Table) -> None:
    for key in base.keys() & merged.keys():
        if key not in ours or key not in theirs:
            del merged[key]
        elif _are_tables(*(tables := [side[key] for side in (merged, base, ours, theirs)])):
            _drop_removed(*tables)


def _merge(base: _Table, ours: _Table, theirs: _Table) -> _Table:
    """What one side has dropped stays, since the other's new packages may need it."""
    merged = ours | theirs
    for key in ours.keys() & theirs.keys():
        old, one, other = base.get(key), ours[key], theirs[key]
        if one == other or old in (one, other):
            merged[key] = changed(old, one, other)
        elif _are_tables(one, other) and _version(one) == _version(other):
            merged[key] = _merge(old if isinstance(old, dict) else {}, one, other)
        elif _are_tables(one) != _are_tables(other):  # The other one is empty.
            merged[key] = one if _are_tables(one) else other
        else:
            is_ours = newer(_version(one), _version(other)) == _version(one)
            merged[key] = one if is_ours else other
    return merged


def _are_tables(*values: object) -> bool:
    return all(isinstance(value, dict) for value in values)


def _version(entry: Any) -> str:
    if isinstance(entry, dict):  # Among dependencies, it would be a package of that name.
        return version if isinstance(version := entry.get("version"), str) else ""
    found = re.search(r"(?m)^ *version\b.*", str(entry))
    return found[0] if found else str(entry)


def _npm(base: str, ours: str, theirs: str, strayed: Collection[str]) -> str:
    try:
        old, one, other = (dict(json.loads(text or "{}")) for text in (base, ours, theirs))
    except (ValueError, TypeError):
        return ours
    merged = copy.deepcopy(_merge(old, one, other))
    before, *after = packages = [side.get("packages") for side in (old, one, other)]
    if _are_tables(*packages):
        # npm would go on using a nested copy that one side has done away with.
        for path in set(before or ()) - set(after[0] or ()).intersection(after[1] or ()):
            if "/node_modules/" in path:
                merged["packages"].pop(path, None)
    if strayed:
        npm_tree.nest(merged["packages"], [side or {} for side in packages], strayed)
    indent = re.search(r"\n([ \t]+)", ours)
    return json.dumps(merged, indent=indent[1] if indent else None, ensure_ascii=False) + "\n"


def _text(table: _Table) -> str:
    return "".join(_text(each) if isinstance(each, dict) else each for each in table.values())


def _blocks(text: str, start: str) -> list[str]:
    """Each begins with a line that matches `start`, and ends with a line's end."""
    blocks = re.split(rf"(?m)^(?={start})", text)
    return [block.rstrip("\n") + "\n" for block in blocks if block.strip()]


def _pnpm(text: str, depth: int = 0) -> _Table:
    """By its indentation. A YAML library would not write each value back as pnpm spelt it."""
    entries: list[tuple[str, object]] = []
    for block in _blocks(text, "  " * depth + r"[^\s:]"):
        head, _, body = block.partition("\n")
        key = head.strip().partition(": ")[0].removesuffix(":")
        is_table = head.endswith(":") and depth < 6
        entries.append((key, {"": f"{head}\n", **_pnpm(body, depth + 1)} if is_table else block))
    # The file may have several documents, with the same keys.
    return {key + " " * count: each for (key, count), each in numbered(entries).items()}


def _yarn(text: str) -> _Table:
    """One entry for each range, since the two sides may have grouped them differently."""
    table = {}
    for block in _blocks(text, r"\S"):
        head, _, body = block.partition("\n")
        if not head.endswith(":") or ", " not in head:
            table[head.replace('"', "")] = block
            continue
        for wanted in head[:-1].replace('"', "").split(", "):
            table[f"{wanted}:"] = f'"{wanted}":\n{body}'
    return table


def _packages(text: str, kind: Callable[[str], str] = lambda version: "") -> _Table:
    """By name, and by whatever else lets two versions be locked side by side."""
    table: dict[str, list[str]] = {}
    for block in _blocks(text, r"\[(?!\[?package\.)"):
        found = re.match(r'\[\[package\]\]\nname = "(.*)"\n(?:version = "(.*)")?', block)
        key = f"{found[1]} {kind(found[2] or '')}" if found else block.partition("\n")[0]
        table.setdefault(key if block.startswith("[") else "", []).append(block)
    return {key: "".join(blocks) for key, blocks in table.items()}


def _cargo(text: str) -> _Table:
    """Cargo leaves out the version of what a package needs while there is only one of it."""
    only = dict(re.findall(r'(?m)^name = "(.*)"\nversion = "(.*)"', text))
    text = re.sub(
        r'(?m)^ "(\S+)",$', lambda m: f' "{m[1]} {only[m[1]]}",' if m[1] in only else m[0], text
    )
    return _packages(text, lambda version: re.sub(r"^([0.]*\d*).*", r"\1", version))


def _uv(text: str) -> _Table:
    """Without the project's own packages, so that uv cannot take it to be up to date."""
    is_own = re.compile(r"(?m)^source = \{ (editable|virtual|directory) = ").search
    return {key: block for key, block in _packages(text).items() if not is_own(block)}


_READERS: dict[str, Callable[[str], _Table]] = {
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "uv.lock": _uv,
    "poetry.lock": _packages,
    "Cargo.lock": _cargo,
}
LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "go.sum", *_READERS)
