"""Merging the settings by key, and the order of the queue by milestone."""

from collections.abc import Sequence
from typing import Any

from gsd_git.planning import json_file

QUEUE_ORDER = "queue-order.json"
NAMES = ("config.json", json_file.TEAM, QUEUE_ORDER)
_ABSENT = object()


def both_ways(path: str, texts: Sequence[str], form: str) -> tuple[str, str]:
    """The merge as each side would have it. They differ only where both set a key differently.

    `texts` are the base, ours and theirs. What can be is laid out as in `form`.
    """
    base, ours, theirs = (json_file.parse(text, path) for text in texts)
    if path.lower().endswith(QUEUE_ORDER):
        _agree_on_order(base, ours, theirs)
    mine, other = _merged(base, ours, theirs), _merged(base, theirs, ours)
    return _written(path, form, mine), _written(path, form, other)


def _merged(base: Any, first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        old = base if isinstance(base, dict) else {}
        values = {
            key: _merged(*(each.get(key, _ABSENT) for each in (old, first, second)))
            for key in sorted({*first, *second})
        }
        return {key: value for key, value in values.items() if value is not _ABSENT}
    return second if first == base else first


def _agree_on_order(base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    """The later reordering wins. What was added follows in the order in which it was."""
    sides = sorted((ours, theirs), key=lambda side: (str(side.get("updatedAt")), str(side)))
    orders = [side.get("order", []) for side in (base, *sides)]
    if not all(isinstance(order, list) for order in orders):
        return
    old, earlier, later = (dict.fromkeys(map(str, order)) for order in orders)
    kept = [id for id in old if id in earlier and id in later]
    is_reordered = list(later)[: len(kept)] != kept
    ids = {**later, **earlier} if is_reordered else {**earlier, **later}
    order = [id for id in ids if id not in old or (id in earlier and id in later)]
    stamp = {key: value for key, value in sides[1].items() if key == "updatedAt"}
    for side in sides:
        side.update(order=order, **stamp)


def _written(path: str, form: str, values: dict[str, Any]) -> str:
    text, old = form, json_file.parse(form, path)
    for key in {**old, **values}:
        before, after = old.get(key), values.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            for name in {**before, **after}:
                if before.get(name) != after.get(name):
                    text = json_file.with_value(text, path, f"{key}.{name}", after.get(name))
        elif before != after:
            text = json_file.with_value(text, path, key, after)
    # A null, or a key with a dot in it, cannot be set in place.
    return text if json_file.parse(text, path) == values else json_file.render(values)
