"""Laying each source of settings over the ones before it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from gsd_git.config.settings import FORGIVEN, KEYS, SETTINGS, Config
from gsd_git.errors import InputError
from gsd_git.wording import one_line

PERSONAL = "git config"
_DEFAULTS = Config()


class Layer(NamedTuple):
    """Nested settings from one file."""

    source: str
    values: Mapping[str, Any]
    # What the file calls a key, where it has another name for it.
    written_as: Mapping[str, str] = {}


def load_config(layers: Iterable[Layer], personal: Mapping[str, str]) -> Config:
    """`personal` holds the person's git config, with the leading `gsd.` taken off."""
    config, _ = resolve(layers, personal)
    mode = (config.mode and config.mode.lower()) if config.confirm_roadmap else "yolo"
    return replace(config, mode=mode, full_access=personal.get("access") == "full")


def resolve(layers: Iterable[Layer], personal: Mapping[str, str]) -> tuple[Config, dict[str, str]]:
    """Also gives, for each field that a layer set, the first layer that gave it its value."""
    by_key = [(layer.source, flatten(layer)) for layer in layers]
    by_key.append((PERSONAL, personal_values(personal)))
    config = Config()
    sources: dict[str, str] = {}
    for source, values in by_key:
        before = config
        changes = _changes(before, source, values)
        names = list(changes)
        if "agent" in changes:
            # A later layer's choice of agent beats an earlier layer's command.
            changes.setdefault("agent_command", None)
        if "agent" in changes or changes.get("agent_command"):
            changes.setdefault("acp_command", None)
        config = replace(before, **changes)
        for name in names:
            if name not in sources or getattr(before, name) != getattr(config, name):
                sources[name] = source
    return config, sources


def from_typed(text: str) -> object:
    """A list or an object is typed as JSON."""
    return json.loads(text) if re.match(r'(\[\s*\{|[{[])\s*"', text) else text


def personal_values(personal: Mapping[str, str]) -> dict[str, object]:
    values: dict[str, object] = {}
    for name, text in personal.items():
        if key := known_key(name):
            try:
                values[key] = from_typed(text)
            except ValueError:
                values[key] = text  # The key's reader says what it should have been.
        elif name != "access" and not name.startswith("repo."):  # Those are read elsewhere.
            values[name] = text
    return values


def known_key(name: str) -> str | None:
    wanted = spelling(name)
    return next((key for key in KEYS if spelling(key) == wanted), None)


def spelling(key: str) -> str:
    # Git allows no underscore in a variable's name, so `testCommand` stands for `test_command`.
    return re.sub(r"[-_]", "", key.lower().removeprefix("workflow."))


def flatten(layer: Layer) -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in layer.values.items():
        is_section = any(key.startswith(name + ".") for key in KEYS)
        if is_section and isinstance(value, dict):
            flat.update({f"{name}.{key}": inner for key, inner in value.items()})
        else:
            flat[name] = value
    return flat


def _changes(config: Config, source: str, values: Mapping[str, object]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for key, (name, read) in KEYS.items():
        if key not in values:
            continue
        value = values[key]
        try:
            # Upstream writes null or "" for a setting that is not set.
            unset = changes.get(name, getattr(_DEFAULTS, name))
            changes[name] = unset if value in (None, "") else read(value)
        except ValueError as error:
            if key in FORGIVEN:
                continue
            shown = one_line(repr(value), 60)
            raise InputError(f"{source}: {key} must be {error}, not {shown}") from error
        if SETTINGS[name].merges:
            changes[name] = {**getattr(config, name), **changes[name]}
    return changes
