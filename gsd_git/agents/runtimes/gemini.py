"""Gemini CLI."""

import json

from gsd_git.agents import own_settings
from gsd_git.agents.own_settings import Settings, read, table
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common, gemini_policy
from gsd_git.agents.streams.gemini import GeminiStream
from gsd_git.patterns import regex
from gsd_git.wording import listing

_SETTINGS = ".gemini/settings.json"
# With nobody to ask, it refuses to edit these, whatever its policy and its approval mode.
_BUILD_FILE = regex(
    r"(?:^|/)(?:BUILD|WORKSPACE|\.b(?:azel|laze)rc|(?:M|m|GNUm)akefile|CMakeLists\.txt"
    r"|package(?:-lock)?\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb|setup\.(?:py|cfg)"
    r"|pyproject\.toml|go\.(?:mod|sum)|Cargo\.(?:toml|lock)|pom\.xml"
    r"|(?:build|settings)\.gradle(?:\.kts)?|(?:Docker|Container)file(?:\.[^/]*)?)$"
    r"|\.(?:bzl|bazel|bzlmod|mk|cmake)$"
)


class Gemini(GeminiStream):
    name = program = "gemini"
    mcp_settings = ("tools", "cwd")

    def environment(self, launch: Launch) -> dict[str, str]:
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def files(self, launch: Launch) -> dict[str, str]:
        return settings_file(launch, {})

    def warnings(self, launch: Launch) -> list[str]:
        files = [path for path in launch.plan_files if _BUILD_FILE.search(path)]
        if not files or launch.is_interview:
            return []
        return [
            f"Gemini CLI refuses to edit build files when unattended, and a plan lists "
            f"{listing(files)}. It can still run a package manager; for any other change to "
            "them, use another agent, or --acp 'gemini --acp'"
        ]

    def _options(self, launch: Launch) -> list[str]:
        # The flag replaces the person's own. Of two rules with one priority, the first wins.
        paths = (*gemini_policy.own_paths(launch), *gemini_policy.write_policies(launch))
        policies = [f"--policy={path}" for path in paths]
        mode = "yolo" if launch.full_access else "auto_edit"
        readable = [f"--include-directories={folder}" for folder in launch.readable]
        return ["--approval-mode", mode, *policies, *readable, *common.own_model(launch)]

    def command(self, launch: Launch) -> list[str]:
        return [self.program, "-o", "stream-json", *self._options(launch)]

    def interview(self, launch: Launch) -> list[str]:
        readable = f"--include-directories={launch.scratch}"
        return [self.program, *self._options(launch), readable, "-i", common.opening_words(launch)]


def settings_file(launch: Launch, more: Settings) -> dict[str, str]:
    """It takes servers from no flag, and from no file outside the project that we could own."""
    if not (launch.mcp.servers or more):
        return {}
    files = own_settings.gemini(own_settings.project_folders(launch))
    own = (table(read(file), "mcpServers") for file in files)
    servers = common.with_own_limits(launch.mcp, own).entries()
    settings = read(launch.worktree / launch.project_dir / _SETTINGS)
    merged = {**settings, **more, "mcpServers": table(settings, "mcpServers") | servers}
    return {_SETTINGS: json.dumps(merged)}
