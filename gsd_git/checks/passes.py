"""Remembering that a gate has passed, for as long as nothing that it can see has changed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from gsd_git.checks.check_trees import Trees
from gsd_git.checks.documents import gates_that_read_plans
from gsd_git.checks.gate import Gate, GateRun
from gsd_git.checks.included import Included
from gsd_git.checks.runs import Runs
from gsd_git.errors import GsdError
from gsd_git.git.objects import Objects
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.storage import digest, read_json, write_json
from gsd_git.store.evidence import VERIFY


class Passes:
    """Of some trees together, since a gate may read any of them.

    A failure is not kept, as it may be the machine's. Nor is the workspace's check.
    """

    def __init__(
        self, contexts: Mapping[str, Context], trees: Trees, included: Mapping[str, Included]
    ) -> None:
        self._trees = trees
        self._contexts = contexts
        self._included = included
        self._tree_ids = {
            place: context.repo.objects.tree_id(trees[place].commit)
            for place, context in contexts.items()
            if not _is_in_parent(context, trees)
        }
        self._exact = {
            place: digest(id, included[place].plans, included[place].others)
            for place, id in self._tree_ids.items()
        }
        # It tells these trees from any others, planning files and all.
        self.id = _id_of(self._exact)

    @cached_property
    def _code(self) -> str:
        return _id_of(
            {
                place: digest(_code_id(self._contexts[place], id), self._included[place].others)
                for place, id in self._tree_ids.items()
            }
        )

    def recall(self, place: str, runs: Runs) -> None:
        """Gives a run to each gate that has had none, and needs none."""
        wanted = {gate: key for gate, key in self._keys(place) if not runs.of(gate)}
        if not wanted:
            return
        stored = self._read(place)
        reading = cache(lambda *changed: self._reading(place, changed))
        for gate, key in wanted.items():
            with suppress(KeyError, TypeError):
                each = stored[key]
                changed = [p for p, id in self._exact.items() if each["trees"][p] != id]
                is_stale = changed and (gate.command in runs.doubted or gate in reading(*changed))
                if not (is_stale or runs.of(gate)):
                    if each["flaked"]:
                        runs.add(gate, GateRun(failure=each["flaked"]))
                    runs.add(gate, GateRun(each["seconds"], is_carried_over=bool(changed)))
        if self._has_old_mark(place):
            for gate in wanted:
                if not runs.of(gate):
                    runs.add(gate, GateRun())

    def remember(self, places: Iterable[str], runs: Mapping[str, Runs]) -> None:
        """Not where a setup or a build has failed: tests may pass for lack of what it makes."""
        for place, own in runs.items():
            tries = [run for gate in self._builds(place) for run in own.of(gate)]
            if own.setup_failures or any(run.failure for run in tries):
                return
        for place in places:
            self._write(place, runs[place])

    def _builds(self, place: str) -> list[Gate]:
        return [gate for gate in self._trees[place].check.gates if gate.name == "build"]

    def _write(self, place: str, runs: Runs) -> None:
        passed = {
            key: {"trees": self._exact, "seconds": ran[-1].seconds, "flaked": ran[0].failure}
            for gate, key in self._keys(place)
            if (ran := runs.of(gate)) and not (ran[-1].failure or ran[-1].is_carried_over)
        }
        if passed and (stored := self._read(place)) | passed != stored:
            write_json(self._file(place), stored | passed)

    def _keys(self, place: str) -> Iterator[tuple[Gate, str]]:
        """A gate's pass holds only after the same gates, whose output it may have used."""
        gates = [gate for gate in self._trees[place].check.gates if gate.name != VERIFY]
        earlier: list[str] = []
        for gate in sorted(gates, key=lambda gate: gate.name != "build"):
            yield gate, digest(*earlier, gate.command, gate.folder)
            earlier += [gate.command] if gate.has_output else []

    def _reading(self, place: str, changed: tuple[str, ...]) -> list[Gate]:
        homes = {self._contexts[each].planning.home for each in changed}

        def of(each: str) -> list[Gate]:
            context, tree = self._contexts[each], self._trees[each]
            return gates_that_read_plans(context, *tree, homes, are_own=each in changed)

        # Any gate may use what another member builds from them.
        if any(gate.name == "build" for other in self._others(place) for gate in of(other)):
            return list(self._trees[place].check.gates)
        return of(place)

    def _others(self, place: str) -> list[str]:
        """A workspace's other members."""
        members = (p for p, context in self._contexts.items() if not isinstance(context, Child))
        return sorted(p for p in members if p != place and self._contexts[p].workspace)

    def _file(self, place: str) -> Path:
        context, setup = self._contexts[place], self._trees[place].check.setup or ""
        settings = [context.planning.project_dir, setup, str(context.config.test_gate_timeout)]
        for other in self._others(place):
            settings += [self._trees[other].check.setup or ""]
            settings += [gate.command for gate in self._builds(other)]
        return context.store.passed_check(f"{digest(self._code, place, *settings)}.json")

    def _read(self, place: str) -> dict[str, Any]:
        with suppress(GsdError):
            return read_json(self._file(place)) or {}
        return {}

    def _has_old_mark(self, place: str) -> bool:
        """Release 0.1.0 left an empty file, whose name says what passed."""
        context, check = self._contexts[place], self._trees[place].check
        commands = [gate.command for gate in check.gates if gate.name != VERIFY]
        key = (context.planning.project_dir, check.setup or "", *commands)
        return context.store.passed_check(digest(*self._tree_ids.values(), *key)).exists()


def _id_of(by_place: Mapping[str, str]) -> str:
    return digest(*chain(*sorted(by_place.items())))


def _is_in_parent(context: Context, trees: Trees) -> bool:
    """Whether it is a submodule at the commit that its parent's tree points at."""
    if not (isinstance(context, Child) and context.is_submodule):
        return False
    return context.link_in(trees[context.parent.place].commit) == trees[context.place].commit


def _code_id(context: Context, tree: str) -> str:
    """Of all but the planning folder's Markdown. A linter may read a script or settings there."""
    objects, home = context.repo.objects, context.planning.home
    folder = None if isinstance(context, Child) else objects.entry(tree, home)
    if not (folder and folder.is_folder):
        return tree
    return digest(objects.edit(tree, {home: None}), *_all_but_markdown(objects, folder.id))


@lru_cache(maxsize=4096)
def _all_but_markdown(objects: Objects, folder: str) -> tuple[str, ...]:
    found: list[str] = []
    for name, entry in objects.entries(folder).items():
        if entry.is_folder:
            found += (f"{name}/{each}" for each in _all_but_markdown(objects, entry.id))
        elif not name.endswith(".md"):
            found.append(f"{name} {entry.mode} {entry.id}")
    return tuple(found)
