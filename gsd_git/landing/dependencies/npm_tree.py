"""npm locks a version at a path, so two sides can put different versions in one place."""

from collections.abc import Collection, Iterator
from typing import Any

from gsd_git.landing.dependencies.pieces import changed
from gsd_git.paths import lineage
from gsd_git.planning.files import join

# The entries of package-lock.json, by path.
Packages = dict[str, Any]
_NEEDS = ("dependencies", "devDependencies", "optionalDependencies")
# Versions that need each other in a circle would be nested for ever.
_DEEPEST = 6


def nest(merged: Packages, sides: list[Packages], names: Collection[str]) -> None:
    """Whatever needs one of `names` gets the version that it had on its side, below itself."""
    base, ours, theirs = map(_choices, sides)
    chosen = ours | theirs
    for key in ours.keys() & theirs.keys():
        chosen[key] = changed(base.get(key), ours[key], theirs[key])
    # Outer ones first, since the inner ones see what they are given.
    pending = [(path, False) for path in sorted(merged, key=len)]
    for path, is_new in pending:
        for name, key in _needs(path, merged[path]):
            wanted, place = chosen.get(key), join(path, f"node_modules/{name}")
            is_right = not wanted or _find(merged, path, name).get("version") == wanted.get(
                "version"
            )
            if not is_right and (is_new or name in names) and path.count("node_modules") < _DEEPEST:
                merged[place] = wanted
                pending.append((place, True))


def _choices(packages: Packages) -> dict[tuple[str, ...], Any]:
    return {
        key: _find(packages, path, name)
        for path, entry in packages.items()
        for name, key in _needs(path, entry)
    }


def _needs(path: str, entry: Any) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each name, and a key for who asks for which range of it."""
    _, is_installed, own_name = path.rpartition("node_modules/")
    who = f"{own_name}@{entry.get('version')}" if is_installed else path
    for section in _NEEDS:
        for name, wanted in entry.get(section, {}).items():
            yield name, (who, name, wanted)


def _find(packages: Packages, path: str, name: str) -> Any:
    """As Node does."""
    places = (join(above, f"node_modules/{name}") for above in (*lineage(path), ""))
    return next((packages[place] for place in places if place in packages), {})
