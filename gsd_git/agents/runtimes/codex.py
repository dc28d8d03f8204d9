"""Codex, inside its own sandbox."""

from collections.abc import Iterable

from gsd_git.agents.roles import WEB
from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.agents.runtimes import common
from gsd_git.agents.runtimes.common import event_in, events_of, inner, total
from gsd_git.wording import one_line


class Codex(Runtime):
    name = program = "codex"

    def _options(self, launch: Launch) -> list[str]:
        search = "live" if WEB in launch.tools else "disabled"
        return [
            *("-s", "danger-full-access" if launch.full_access else "workspace-write"),
            # Enough to commit, while the repository's config and hooks stay closed.
            *(word for folder in launch.git_folders for word in ("--add-dir", str(folder))),
            *("-c", f'web_search="{search}"', *common.own_model(launch)),
        ]

    def command(self, launch: Launch) -> list[str]:
        return [
            self.program,
            "exec",
            "--json",
            "-c",
            "approval_policy=never",
            *self._options(launch),
            "-",
        ]

    def interview(self, launch: Launch) -> list[str]:
        return [self.program, *self._options(launch), common.opening_words(launch)]

    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return line
        item = inner(event, "item")
        if event["type"] == "item.started":
            return f"$ {one_line(str(item['command']))}" if "command" in item else None
        if item.get("exit_code"):
            return f"  failed: {one_line(str(item.get('aggregated_output')), 400)}"
        said = item.get("text") or event.get("message") or inner(event, "error").get("message")
        return str(said) if said else None

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        # Plain `error` events are also sent for retries that then succeed.
        failures = [
            inner(event, "error").get("message") for event in events_of(lines, "turn.failed")
        ]
        usages = (inner(event, "usage") for event in events_of(lines, "turn.completed"))
        tokens = sum(total(usage, "input_tokens", "output_tokens") for usage in usages)
        return Report(one_line(str(failures[-1])) if failures else None, tokens=tokens or None)
