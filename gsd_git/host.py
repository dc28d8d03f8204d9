"""The plugin host. Plugins are called in pluggy's order, and one that fails is named."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pluggy

from gsd_git.model import Candidate, Event, Plan
from gsd_git.wording import listing, one_line

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


NAMESPACE = "gsd_git"
hookimpl = pluggy.HookimplMarker(NAMESPACE)
T = TypeVar("T")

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
    for folder in map(os.path.abspath, sys.path):
        if os.path.isfile(folder):  # An archive, which only importlib can look into.
            return True
        if not os.access(folder, os.R_OK):
            continue
        for name in os.listdir(folder):
            if not name.lower().endswith("-info"):
                continue
            with suppress(OSError), open(f"{folder}/{name}/entry_points.txt", "rb") as file:
                if _GROUP in file.read():
                    return True
    return False


def describe_failure(error: BaseException) -> str:
    return one_line(f"{type(error).__name__}: {error}")


class Host:
    def __init__(self, hooks: type, builtin: ModuleType, warn: Callable[[str], None]) -> None:
        self._builtin = builtin
        self._warn = warn
        self._warned: set[str] = set()
        self._manager = pluggy.PluginManager(NAMESPACE)
        self._manager.add_hookspecs(hooks)
        self._manager.register(builtin, "built-in")
        self.plugins = [Plugin("built-in", "loaded", "gsd-git", builtin.__file__)]

    def load_installed(self) -> None:
        if not _may_have_plugins():
            return
        from importlib.metadata import entry_points

        entries = sorted(entry_points(group=NAMESPACE), key=lambda entry: entry.name)
        off = switched_off() if entries else set()
        found = []
        # Pluggy calls the last that was registered first, so this gives the order of their names.
        for entry in reversed(entries):
            source = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value
            state, path = ("off", None) if entry.name in off else self._load(entry)
            found.append(Plugin(entry.name, state, source, path))
        self.plugins += reversed(found)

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

    def _call(
        self,
        hook: str,
        read: Callable[[str, Any], object],
        failed: Callable[[str, BaseException], object],
        arguments: Mapping[str, object],
    ) -> Any:
        """`read` takes a plugin's name and its answer, and `failed` its name and what it raised."""

        def guarded(impl: pluggy.HookImpl) -> Callable[[], object]:
            def call() -> object:
                try:
                    answer = impl.function(*(arguments[name] for name in impl.argnames))
                    return None if answer is None else read(impl.plugin_name, answer)
                except PLUGIN_FAILURES as error:
                    return failed(impl.plugin_name, error)

            return call

        every = getattr(self._manager.hook, hook).get_hookimpls()
        plain = [impl for impl in every if not (impl.wrapper or impl.hookwrapper)]
        # The last is called first. That is ours, so that no plugin can take a name that we use.
        plain.sort(key=lambda impl: impl.plugin is self._builtin)
        wrappers = self._manager.subset_hook_caller(hook, [impl.plugin for impl in plain])
        try:
            return wrappers.call_extra([guarded(impl) for impl in plain], arguments)
        except PLUGIN_FAILURES as error:
            names = listing(impl.plugin_name for impl in every if impl not in plain)
            answer = failed(names, error)
            return None if answer is None else [answer]

    def _ask(self, hook: str, read: Callable[[Any], object], **arguments: object) -> Any:
        """A plugin that fails, or whose answer cannot be read, is reported and passed over."""

        def report(plugin: str, error: BaseException) -> None:
            self._warn_once(f"plugin {plugin} failed in {hook}: {describe_failure(error)}")

        return self._call(hook, lambda _, answer: read(answer), report, arguments)

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def gather(self, hook: str, read: Callable[[Any], Iterable[T]]) -> list[T]:
        """All that the plugins offer through one hook. `read` checks each plugin's answer."""
        groups = self._ask(hook, lambda answer: list(read(answer))) or []
        return [item for group in groups for item in group]

    def gather_by_name(
        self, hook: str, kind: str, read: Callable[[Any], Mapping[str, T]]
    ) -> dict[str, T]:
        """The same, where the first to offer a name keeps it."""
        found: dict[str, T] = {}
        for name, value in self.gather(hook, lambda answer: read(answer).items()):
            if found.setdefault(name, value) is not value:
                self._warn_once(f"a plugin's {kind} {name} is ignored: that name is taken")
        return found

    @cached_property
    def commands(self) -> dict[str, str]:
        return self.gather_by_name("gsd_commands", "command", dict)

    @property
    def has_ticket_plugin(self) -> bool:
        return bool(self._manager.hook.gsd_ticket.get_hookimpls())

    def ticket(self, plan: Plan, checkout: Path) -> str | None:
        if not self.has_ticket_plugin:
            return None
        ticket = self._ask(
            "gsd_ticket", lambda answer: one_line(answer) or None, plan=plan, checkout=checkout
        )
        return one_line(str(ticket)) if ticket else None

    @property
    def has_answer_plugin(self) -> bool:
        return bool(self._manager.hook.gsd_answer.get_hookimpls())

    def answer(self, notification: object) -> str | None:
        """Empty if there is none yet, and None if none is to be expected."""

        def read(answer: object) -> str:
            if not isinstance(answer, str):
                raise TypeError("an answer must be text")
            return answer

        answers = self._ask("gsd_answer", read, notification=notification) or []
        return max(answers, key=lambda answer: bool(answer.strip()), default=None)

    def objections(self, candidate: Candidate) -> list[str]:
        """A plugin that fails objects too, since the team may rely on it."""

        def read(plugin: str, answer: object) -> str | None:
            return f"plugin {plugin}: {one_line(str(answer), 400)}" if answer else None

        def failed(plugin: str, error: BaseException) -> str:
            return f"plugin {plugin} failed to vet it: {describe_failure(error)}"

        found = self._call("gsd_before_land", read, failed, {"candidate": candidate}) or []
        return [str(objection) for objection in found]

    def announce(self, event: Event) -> None:
        self._ask("gsd_event", bool, event=event)
