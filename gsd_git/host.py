"""The plugin host. Each plugin is called on its own, so one that fails can be named."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import pluggy

from gsd_git.errors import GsdError
from gsd_git.hookspecs import NAMESPACE, Hooks
from gsd_git.model import Candidate, Event, Plan
from gsd_git.wording import one_line

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from gsd_git.agents.runtime import Runtime
    from gsd_git.workflow.forge import Forge
    from gsd_git.workflow.rules import Facts, Rule, Step

# A plugin that calls `sys.exit` must not end a run halfway.
PLUGIN_FAILURES = (Exception, SystemExit)


# In the person's git config, so that no repository can switch off a rule of theirs.
SWITCH = "gsd-plugin.{}.enabled"

_GROUP = f"[{NAMESPACE}]".encode()


class Plugin(NamedTuple):
    name: str
    # loaded, off or failed
    state: str
    source: str
    path: str | None


def switched_off() -> set[str]:
    from gsd_git.git.run import git

    pattern = SWITCH.format("*").replace(".", r"\.").replace("*", ".*")
    found = git(Path.cwd(), "config", "--type=bool", "--get-regexp", pattern, ok=None).out
    last = dict(line.rsplit(" ", 1) for line in found.splitlines())
    names = {key.partition(".")[2].rpartition(".")[0] for key, on in last.items() if on == "false"}
    return names | set(os.environ.get("GSD_DISABLE_PLUGINS", "").split(","))


def _may_have_plugins() -> bool:
    """A glance at the installed packages, in a tenth of the time that importlib.metadata needs."""
    for folder in map(Path, sys.path):
        if folder.is_file():  # An archive, which only importlib can look into.
            return True
        names = os.listdir(folder) if os.access(folder, os.R_OK) else ()
        for name in (name for name in names if name.lower().endswith("-info")):
            with suppress(OSError):
                if _GROUP in (folder / name / "entry_points.txt").read_bytes():
                    return True
    return False


def describe_failure(error: BaseException) -> str:
    return one_line(f"{type(error).__name__}: {error}")


class Host:
    def __init__(self, builtin: ModuleType, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._warned: set[str] = set()
        self._manager = pluggy.PluginManager(NAMESPACE)
        self._manager.add_hookspecs(Hooks)
        self._manager.register(builtin, "built-in")
        self.plugins = [Plugin("built-in", "loaded", "gsd-git", builtin.__file__)]

    def load_installed(self) -> None:
        if not _may_have_plugins():
            return
        from importlib.metadata import entry_points

        entries = sorted(entry_points(group=NAMESPACE), key=lambda entry: entry.name)
        off = switched_off() if entries else set()
        for entry in entries:
            source = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value
            state, path = ("off", None) if entry.name in off else self._load(entry)
            self.plugins.append(Plugin(entry.name, state, source, path))

    def _load(self, entry: "EntryPoint") -> tuple[str, str | None]:
        plugin = None
        try:
            plugin = entry.load()
            self._manager.register(plugin, entry.name)
            # Catch a misspelt hook, which would otherwise never be called.
            self._manager.check_pending()
        except PLUGIN_FAILURES as error:
            if plugin is not None and self._manager.get_plugin(entry.name) is plugin:
                with suppress(ValueError):
                    self._manager.unregister(plugin)
            self._warn(f"plugin {entry.name} failed to load: {describe_failure(error)}")
            return "failed", None
        return "loaded", getattr(plugin, "__file__", None)

    def _call(self, hook: str, **arguments: object) -> Iterator[tuple[str, Any]]:
        """Each plugin's name with its answer, or with the exception that it raised."""
        for impl in getattr(self._manager.hook, hook).get_hookimpls():
            try:
                answer = impl.function(*(arguments[name] for name in impl.argnames))
            except PLUGIN_FAILURES as error:
                answer = error
            if answer is not None:
                yield impl.plugin_name, answer

    def _answers(self, hook: str, read: Callable[[Any], Any], **arguments: object) -> Iterator[Any]:
        for plugin, answer in self._call(hook, **arguments):
            try:
                if isinstance(answer, BaseException):
                    raise answer
                value = read(answer)
            except PLUGIN_FAILURES as error:
                self._warn_once(f"plugin {plugin} failed in {hook}: {describe_failure(error)}")
            else:
                yield value

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def _by_name(self, kind: str, groups: Iterator[dict[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for group in groups:
            for name, value in group.items():
                if found.setdefault(name, value) is not value:
                    self._warn_once(f"a plugin's {kind} {name} is ignored: that name is taken")
        return found

    @cached_property
    def commands(self) -> dict[str, str]:
        return self._by_name("command", self._answers("gsd_commands", dict))

    @cached_property
    def runtimes(self) -> "dict[str, Runtime]":
        groups = self._answers("gsd_runtimes", lambda found: {r.name: r for r in found})
        return self._by_name("runtime", groups)

    @cached_property
    def rules(self) -> "list[Rule]":
        from gsd_git.workflow.rules import RULES, Rule

        def guarded(rule: Rule) -> Rule:
            def decide(facts: "Facts") -> "Step | None":
                try:
                    return rule.decide(facts)
                except PLUGIN_FAILURES as error:
                    # To go on without it could skip a gate that the team relies on.
                    raise GsdError(f"rule {rule.name} failed: {describe_failure(error)}") from error

            if rule.before not in (own.name for own in RULES):
                raise ValueError(f"{rule.name} goes before {rule.before}, which is no rule")
            return Rule(rule.name, decide, rule.before)

        groups = self._answers("gsd_rules", lambda found: list(map(guarded, found)))
        return [rule for group in groups for rule in group]

    def forge_for(self, url: str) -> "Forge | None":
        groups = self._answers("gsd_forges", lambda found: [f for f in found if f.accepts(url)])
        return next((forge for group in groups for forge in group), None)

    @property
    def has_ticket_plugin(self) -> bool:
        return bool(self._manager.hook.gsd_ticket.get_hookimpls())

    def ticket(self, plan: Plan) -> str | None:
        return next(filter(None, self._answers("gsd_ticket", one_line, plan=plan)), None)

    def objection(self, candidate: Candidate) -> str | None:
        for plugin, answer in self._call("gsd_before_land", candidate=candidate):
            if isinstance(answer, BaseException):
                return f"plugin {plugin} failed to vet it: {describe_failure(answer)}"
            if answer:
                return f"plugin {plugin}: {one_line(str(answer), 400)}"
        return None

    def announce(self, event: Event) -> None:
        list(self._answers("gsd_event", bool, event=event))
