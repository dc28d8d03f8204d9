"""Readers of settings' values. Each raises a ValueError that says what the value must be."""

import re
from collections.abc import Callable
from typing import Any

from gsd_git.wording import listing, one_line

Reader = Callable[[object], object]

# It goes in front of folders' names.
PROJECT_CODE = r"[A-Za-z][A-Za-z0-9_]{0,19}"


def read_boolean(value: object) -> bool:
    word = str(value).lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("true or false")
    return word in ("true", "yes", "on", "1")


def read_count(value: object) -> int:
    if not re.fullmatch(r"[1-9]\d{0,5}", str(value)):
        raise ValueError("a whole number above zero")
    return int(str(value))


def read_count_or_zero(value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", str(value)):
        raise ValueError("a whole number, or zero")
    return int(str(value))


def read_integer(value: object) -> int:
    if not re.fullmatch(r"-?[0-9]{1,15}", str(value)):
        raise ValueError("a whole number")
    return int(str(value))


def _amount(value: object, unit: str) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)) or not float(str(value)):
        raise ValueError(f"a number of {unit} above zero")
    return float(str(value))


def read_seconds(value: object) -> float:
    return _amount(value, "seconds")


def read_seconds_or_zero(value: object) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)):
        raise ValueError("a number of seconds")
    return float(str(value))


def read_dollars(value: object) -> float:
    return _amount(value, "dollars")


def read_text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("text")
    return value.strip()


def read_label(value: object) -> str:
    text = read_text(value)
    if text != one_line(text):
        raise ValueError("one short line of text")
    return text


def one_of(*choices: str) -> Reader:
    def read(value: object) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"one of {listing(choices)}")
        return str(value).lower()

    return read


def read_project_code(value: object) -> str:
    if not re.fullmatch(PROJECT_CODE, str(value)):
        raise ValueError("a few letters or digits, such as PAY")
    return str(value)


def read_pattern(value: object) -> str:
    try:
        return re.compile(read_text(value)).pattern
    except re.error as error:
        raise ValueError(f"a regular expression ({error})") from error


def read_commit_template(value: object) -> str:
    text = read_label(value)
    rest = re.sub(r"\{(subject|type|scope|description|project|plan|ticket)\}", "", text)
    if re.search("[{}]", rest) or not re.search(r"\{(subject|description)\}", text):
        raise ValueError(
            "a subject with {subject} or {description}, and any of {type}, {scope}, {project}, "
            "{plan} and {ticket}"
        )
    return text


def read_texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [read_text(item) for item in items]


def read_inner_globs(value: object) -> list[str]:
    globs = read_texts(value)
    if any(glob.startswith("/") or ".." in glob.split("/") for glob in globs):
        raise ValueError("paths or globs inside the project's folder")
    return globs


def read_comma_list(value: object) -> list[str]:
    return [item.strip() for item in read_text(value).split(",") if item.strip()]


def read_role_folders(value: object) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise ValueError("an object")
    return {role: read_texts(folders) for role, folders in value.items() if folders}


def read_role_names(value: object) -> dict[str, str]:
    if isinstance(value, str):  # As typed: planner=codex,verifier=gemini
        value = dict(re.findall(r"([\w-]+)=([^,\s]+)", value)) or None
    if not isinstance(value, dict):
        raise ValueError("an object")
    return {role: name for role, name in value.items() if isinstance(name, str)}


def hooks_run(when: str) -> Reader:
    """`when` is the key that lists each hook's units. Those that are switched off are left out."""

    def is_hook(item: object) -> bool:
        return isinstance(item, dict) and bool(item.get("name") and item.get(when))

    def read(value: object) -> list[dict[str, Any]]:
        if not isinstance(value, list) or not all(map(is_hook, value)):
            raise ValueError(f"a list of hooks, each with `name` and `{when}`")
        return [_hook(given, when) for given in value if read_boolean(given.get("enabled", True))]

    return read


def _hook(given: dict[str, Any], when: str) -> dict[str, Any]:
    hook: dict[str, Any] = {
        key: str(value) for key, value in given.items() if value not in (None, "")
    }
    hook[when] = read_texts(given[when])
    hook["max_cycles"] = min(10, read_count(hook.get("max_cycles", 1)))
    for key in ("artifact", "retry_on", "skip_if"):
        if key in hook and not re.fullmatch(r"\w[\w .-]{0,99}", hook[key]):
            raise ValueError("hooks whose artifact, retry_on and skip_if are plain file names")
    action = hook.get("action") if when == "before" else "replace"
    is_complete = action in ("modify", "skip") or (action == "replace" and "prompt" in hook)
    if not is_complete:
        raise ValueError("hooks with a prompt, or else the action modify or skip")
    return hook
