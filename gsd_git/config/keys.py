"""Settings by name, as `git gsd config` takes them from a person."""

import difflib
import json
import re
from collections.abc import Iterable

from gsd_git.config.layers import Layer, from_typed, known_key
from gsd_git.config.readers import (
    Reader,
    one_of,
    read_boolean,
    read_comma_list,
    read_integer,
    read_text,
)
from gsd_git.config.settings import KEYS, SETTINGS
from gsd_git.errors import InputError
from gsd_git.wording import one_line

# These have no effect here, but their values can be checked.
UPSTREAM_ONLY: dict[str, Reader] = {
    "granularity": one_of("coarse", "standard", "fine"),
    "workflow.auto_advance": read_boolean,
}
# The last two are GSD 2's.
_read_mode = one_of("interactive", "yolo", "solo", "team")
OLDER_KEYS = [key for key in KEYS if f"git.{key}" in KEYS]
_BY_TYPE: dict[type, Reader] = {bool: read_boolean, int: read_integer, list: read_comma_list}


def written(layers: Iterable[Layer]) -> dict[str, tuple[object, str]]:
    """Every key in the files, one level down, with its last value and that value's source."""
    found: dict[str, tuple[object, str]] = {}
    for layer in layers:
        for name, given in layer.values.items():
            if isinstance(given, dict):
                values = {f"{name}.{key}": value for key, value in given.items()}
            else:
                values = {name: given}
            for key, value in values.items():
                if key not in found or found[key][0] != value:
                    found[key] = (value, layer.source)
    return found


def find_key(name: str, in_files: Iterable[str]) -> str:
    others = [*UPSTREAM_ONLY, *in_files]
    if (older := name.removeprefix("git.")) in OLDER_KEYS:
        # The one that takes effect, so that setting it is never in vain.
        keys = SETTINGS[older].keys
        return older if older == keys[-1] and older in others else f"git.{older}"
    section, _, role = name.partition(".")
    if name in others or (_entry_reader(section) and re.fullmatch(r"[\w-]+", role)):
        return name
    if key := known_key(name):
        return key
    by_ending = {key.rpartition(".")[2]: key for key in (*others, *KEYS)}
    hint = "`git gsd config list` shows them all."
    if close := difflib.get_close_matches(name.rpartition(".")[2].lower(), by_ending, n=1):
        hint = f"Did you mean {by_ending[close[0]]}?"
    raise InputError(f"there is no setting {one_line(name, 60)}", hint)


def parse_value(key: str, text: str, old: object) -> object:
    """The value as it should stand in the file."""
    if not text:
        return None
    read = _reader(key, old)
    try:
        value = read(from_typed(text) if key in KEYS else text)
    except json.JSONDecodeError as error:
        raise InputError(f"{key}: not valid JSON ({error.msg})") from error
    except ValueError as error:
        raise InputError(f"{key} must be {error}, not {one_line(text, 60)!r}") from error
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _reader(key: str, old: object) -> Reader:
    """For a key that we know nothing of, the type of its old value decides."""
    if key == "mode":
        return _read_mode
    if key in KEYS:
        name, read = KEYS[key]
        return SETTINGS[name].read_strictly or read
    if key in UPSTREAM_ONLY:
        return UPSTREAM_ONLY[key]
    if isinstance(old, str) and re.fullmatch(r"true|false|[1-9][0-9]{0,8}", old):
        old = json.loads(old)  # PREFERENCES.md gives every value as text.
    return _entry_reader(key.partition(".")[0]) or _BY_TYPE.get(type(old), read_text)


def _entry_reader(section: str) -> Reader | None:
    if section not in KEYS:
        return None
    name, _ = KEYS[section]
    return SETTINGS[name].read_entry
