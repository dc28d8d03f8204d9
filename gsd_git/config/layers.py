"""Laying each source of settings over the ones before it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from gsd_git.config.settings import KEYS, SETTINGS, Config
from gsd_git.errors import InputError
from gsd_git.wording import one_line

PERSONAL = "git config"


class Layer(NamedTuple):
    """Nested settings from one file."""

    source: str
    values: Mapping[str, Any]


def load_config(layers: Iterable[Layer], personal: Mapping[str, str]) -> Config:
    """`personal` holds the person's git config, with the leading `gsd.` taken off."""
    config, _ = resolve(layers, personal)
    return replace(config, full_access=personal.get("access") == "full")


def resolve(layers: Iterable[Layer], personal: Mapping[str, str]) -> tuple[Config, dict[str, str]]:
    """Also gives, for each field that a layer set, the first layer that gave it its value."""
    by_key = [(layer.source, _flatten(layer)) for layer in layers]
    by_key.append((PERSONAL, _personal_values(personal)))
    config = Config()
    sources: dict[str, str] = {}
    for source, values in by_key:
        before = config
        config = _apply(before, source, values)
        names = [KEYS[key][0] for key in values if key in KEYS]
        for name in names:
            if name not in sources or getattr(before, name) != getattr(config, name):
                sources[name] = source
    return config, sources


def from_typed(text: str) -> object:
    """A list or an object is typed as JSON."""
    return json.loads(text) if re.match(r'(\[\s*\{|[{[])\s*"', text) else text


def _personal_values(personal: Mapping[str, str]) -> dict[str, object]:
    values: dict[str, object] = {}
    for name, text in personal.items():
        if key := known_key(name):
            try:
                values[key] = from_typed(text)
            except ValueError:
                values[key] = text  # The key's reader says what it should have been.
    return values


def known_key(name: str) -> str | None:
    wanted = _spelling(name)
    return next((key for key in KEYS if _spelling(key) == wanted), None)


def _spelling(key: str) -> str:
    # Git allows no underscore in a variable's name, so `testCommand` stands for `test_command`.
    return re.sub(r"[-_]", "", key.lower().removeprefix("workflow."))


def _flatten(layer: Layer) -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in layer.values.items():
        is_section = any(key.startswith(name + ".") for key in KEYS)
        if is_section and isinstance(value, dict):
            flat.update({f"{name}.{key}": inner for key, inner in value.items()})
        else:
            flat[name] = value
    return flat


def _apply(config: Config, source: str, values: Mapping[str, object]) -> Config:
    changes: dict[str, Any] = {}
    for key, (name, read) in KEYS.items():
        if key not in values:
            continue
        value = values[key]
        try:
            # Upstream writes null or "" for a setting that is not set.
            changes[name] = getattr(Config(), name) if value in (None, "") else read(value)
        except ValueError as error:
            shown = one_line(repr(value), 60)
            raise InputError(f"{source}: {key} must be {error}, not {shown}") from error
        if SETTINGS[name].merges:
            changes[name] = {**getattr(config, name), **changes[name]}
    if "agent" in changes:
        # A later layer's choice of agent beats an earlier layer's command.
        changes.setdefault("agent_command", None)
    return replace(config, **changes)
