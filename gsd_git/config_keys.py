"""Settings by name, as `git gsd config` takes them from a person."""

import difflib
import json
import re
from collections.abc import Iterable

from gsd_git.config import (
    KEYS,
    Layer,
    Reader,
    from_typed,
    known_key,
    one_of,
    read_boolean,
    read_label,
    read_text,
)
from gsd_git.errors import InputError
from gsd_git.wording import one_line

# It goes in front of folders' names.
PROJECT_CODE = r"[A-Za-z][A-Za-z0-9_]{0,19}"


def _code(value: object) -> str:
    if not re.fullmatch(PROJECT_CODE, str(value)):
        raise ValueError("a few letters or digits, such as PAY")
    return str(value)


def _paths(value: object) -> list[str]:
    return [path.strip() for path in read_text(value).split(",") if path.strip()]


# Upstream's keys that we can check, or that are read more loosely than they may be set.
_UPSTREAMS: dict[str, Reader] = {
    "project_code": _code,
    "mode": one_of("interactive", "yolo", "solo", "team"),
    "granularity": one_of("coarse", "standard", "fine"),
    "model_profile": one_of("quality", "balanced", "budget", "adaptive", "inherit"),
    "workflow.auto_advance": read_boolean,
}
_BY_ROLE: dict[str, Reader] = {"model_overrides": read_label, "agent_skills": _paths}


def written(layers: Iterable[Layer]) -> dict[str, tuple[object, str]]:
    """Every key in the files, one level down, with its last value and that value's source."""
    found: dict[str, tuple[object, str]] = {}
    for layer in layers:
        for name, value in layer.values.items():
            inner = (
                {f"{name}.{k}": v for k, v in value.items()}
                if isinstance(value, dict)
                else {name: value}
            )
            found |= {
                k: (v, layer.source) for k, v in inner.items() if k not in found or found[k][0] != v
            }
    return found


def find_key(name: str, in_files: Iterable[str]) -> str:
    others = [*_UPSTREAMS, *in_files]
    section, _, role = name.partition(".")
    if name in others or (section in _BY_ROLE and re.fullmatch(r"[\w-]+", role)):
        return name
    if key := known_key(name):
        return key
    by_ending = {key.rpartition(".")[2]: key for key in (*others, *KEYS)}
    close = difflib.get_close_matches(name.rpartition(".")[2].lower(), by_ending, n=1)
    hint = (
        f"Did you mean {by_ending[close[0]]}?" if close else "`git gsd config list` shows them all."
    )
    raise InputError(f"there is no setting {one_line(name, 60)}", hint)


def parse_value(key: str, text: str, old: object) -> object:
    """As it should stand in the file. For a key that only upstream knows, its old type decides."""
    if not text:
        return None
    read = _UPSTREAMS.get(key) or (
        KEYS[key][1] if key in KEYS else _BY_ROLE.get(key.partition(".")[0])
    )
    by_type: dict[type, Reader] = {bool: read_boolean, int: _whole_number, list: _paths}
    try:
        given = from_typed(text) if key in KEYS else text
        value = (read or by_type.get(type(old), read_text))(given)
    except json.JSONDecodeError as error:
        raise InputError(f"{key}: not valid JSON ({error.msg})") from error
    except ValueError as error:
        raise InputError(f"{key} must be {error}, not {one_line(text, 60)!r}") from error
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _whole_number(value: object) -> int:
    if not re.fullmatch(r"-?[0-9]{1,15}", str(value)):
        raise ValueError("a whole number")
    return int(str(value))
