"""Where the person keeps their own settings for each agent program, and reading them.

Each program's files are listed with the one that it heeds most last. `folders` are the project's.
"""

import json
import os
import sys
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gsd_git.agents.runtime import Launch
from gsd_git.errors import InputError
from gsd_git.paths import lineage
from gsd_git.patterns import regex

Settings = dict[str, Any]
_STRING = r'("(?>[^"\\]|\\.)*+"?)'
_COMMENT = regex(rf"{_STRING}|//.*|/\*[\s\S]*?(?:\*/|\Z)")
# OpenCode fills these in before it reads the file.
_BARE_VARIABLE = regex(rf"{_STRING}|\{{(?:env|file):[^{{}}]*\}}")
_LAST_COMMA = regex(rf"{_STRING}|,(?=\s*+[]}}])")


def project_folders(launch: Launch) -> list[Path]:
    """The checkout's come last, since its files may have changes that are not committed."""
    tops = (launch.worktree, launch.checkout or launch.worktree)
    inner = ("", *reversed(list(lineage(launch.project_dir))))
    return list(dict.fromkeys(top / folder for top in tops for folder in inner))


def named(variable: str, default: Path | str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def claude(folders: Sequence[Path]) -> list[Path]:
    own = named("CLAUDE_CONFIG_DIR", "~/.claude")
    return _within([own, *_within(folders, ".claude")], "settings.json", "settings.local.json")


def claude_projects(folders: Sequence[Path]) -> list[Any]:
    """Claude Code keeps some choices by the project's path, which is not the worktree's."""
    projects = read(named("CLAUDE_CONFIG_DIR", "~") / ".claude.json").get("projects")
    return [at(projects, str(folder)) for folder in folders]


def codex_config(folders: Sequence[Path]) -> Settings:
    """A project that the person does not trust may add to their config, but change none of it."""
    homes = (Path("/etc/codex"), named("CODEX_HOME", "~/.codex"))
    own = merged(map(read, _within(homes, "config.toml")))
    own = merged([own, table(own, "profiles", str(own.get("profile")))])
    project = merged(map(read, _within(folders, ".codex/config.toml")))
    is_trusted = any(at(own, "projects", str(each), "trust_level") == "trusted" for each in folders)
    return merged([own, project] if is_trusted else [project, own])


def gemini_home() -> Path:
    return named("GEMINI_CLI_HOME", "~") / ".gemini"


def gemini(folders: Sequence[Path]) -> list[Path]:
    system = _system_file("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "gemini-cli", "GeminiCli")
    defaults = named("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", system.with_name("system-defaults.json"))
    own = _within([gemini_home(), *_within(folders, ".gemini")], "settings.json")
    return [defaults, *own, system]


def opencode_layers(folders: Sequence[Path]) -> list[Settings]:
    names = ("opencode.json", "opencode.jsonc")
    own = named("XDG_CONFIG_HOME", "~/.config") / "opencode"
    later = [
        *_within([*folders, Path.home()], ".opencode"),
        named("OPENCODE_CONFIG_DIR", os.devnull),
    ]
    first = [*_within([own], "config.json", *names), named("OPENCODE_CONFIG", os.devnull)]
    files = first + _within([*folders, *later], *names)
    permission = {"permission": in_variable("OPENCODE_PERMISSION")}
    return [*map(read, files), in_variable("OPENCODE_CONFIG_CONTENT"), permission]


def qwen_home() -> Path:
    return named("QWEN_HOME", "~/.qwen")


def qwen_system() -> Path:
    return _system_file("QWEN_CODE_SYSTEM_SETTINGS_PATH", "qwen-code", "QwenCode")


def qwen_defaults() -> Path:
    return named("QWEN_CODE_SYSTEM_DEFAULTS_PATH", qwen_system().with_name("system-defaults.json"))


def qwen(folders: Sequence[Path]) -> list[Path]:
    own = _within([qwen_home(), *_within(folders, ".qwen")], "settings.json", "settings.local.json")
    return [qwen_defaults(), *own, qwen_system()]


def _system_file(variable: str, on_linux: str, on_macos: str) -> Path:
    is_macos = sys.platform == "darwin"
    folder = f"/Library/Application Support/{on_macos}" if is_macos else f"/etc/{on_linux}"
    return named(variable, f"{folder}/settings.json")


def _within(folders: Iterable[Path], *names: str) -> list[Path]:
    return [folder / name for folder in folders for name in names]


def read(file: Path) -> Settings:
    """One that cannot be read is an error, since it may forbid something."""
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InputError(f"your rules in {file} cannot be read: {error.strerror}") from error
    return parse(text, str(file))


def in_variable(name: str) -> Settings:
    return parse(os.environ.get(name, ""), name)


def parse(text: str, source: str) -> Settings:
    """TOML, or JSON that may have comments and commas to spare."""
    try:
        if source.endswith(".toml"):
            return tomllib.loads(text)
        for pattern in (_COMMENT, _LAST_COMMA):
            text = pattern.sub(lambda match: match[1] or "", text)
        text = _BARE_VARIABLE.sub(lambda match: match[1] or "null", text)
        values = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"your rules in {source} cannot be read: {error}") from error
    return values if isinstance(values, dict) else {}


def at(values: Any, *keys: str) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def table(values: Any, *keys: str) -> Settings:
    found = at(values, *keys)
    return found if isinstance(found, dict) else {}


def listed(layers: Iterable[Any], *keys: str) -> list[str]:
    """The strings that any of them has there."""
    found = (at(values, *keys) for values in layers)
    lists = (each if isinstance(each, list) else [each] for each in found)
    return list(dict.fromkeys(item for each in lists for item in each if isinstance(item, str)))


def merged(layers: Iterable[Settings]) -> Settings:
    """A later value wins, and its key keeps its earlier place."""
    result: Settings = {}
    for values in layers:
        for key, value in values.items():
            is_table = isinstance(value, dict)
            result[key] = merged([table(result, key), value]) if is_table else value
    return result
