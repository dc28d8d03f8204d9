"""A run as seen from outside it, again and again. Nothing here changes a ref or a file."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gsd_git.agents.runtime import Runtime
from gsd_git.errors import GsdError
from gsd_git.flow.survey import Survey, take_survey
from gsd_git.git.repo import Repo
from gsd_git.waves import journal
from gsd_git.waves.activity import Activities, Activity
from gsd_git.waves.forecast import Conflict, Forecaster, draft_of
from gsd_git.waves.records import Record, State
from gsd_git.waves.site import Location, Site

# Far enough back to see when work that is done by hand was prepared.
_RUNS = 20


@dataclass
class Sight:
    survey: Survey
    rows: list[Activity] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    # Of the whole run so far, as far as its agents report it.
    cost_usd: float | None = None

    @property
    def is_over(self) -> bool:
        return self.survey.run != "live" and not self.rows


class Watcher:
    def __init__(self, site: Site, runtimes: Mapping[str, Runtime]) -> None:
        self._site = site
        self._activities = Activities(site.repo, site.target, runtimes)
        self._forecaster = Forecaster(site)
        self._run: str | None = None
        self._read_until = 0.0
        self._spent: list[float] = []

    def look(self) -> Sight:
        site = self._site
        survey = take_survey(Location.of(site))
        with suppress(GsdError):  # Without the journal, only times and costs are missing.
            self._catch_up()
        is_live = survey.run == "live"
        records = [
            record
            for record in site.records().values()
            if record.state is not State.HELD and not record.is_abandoned
        ]
        rows = {row.id: row for row in self._activities.wave if is_live}
        rows |= {record.plan_id: self._row(record) for record in records}
        drafts = {r.plan_id: d for r in records if (d := draft_of(site, r, self._tree(r)))}
        for id, row in rows.items():
            row.stirred = max(row.stirred, drafts[id].stirred if id in drafts else 0)
            self._activities.look(row, time.time())
        spent = self._spent + [
            r.cost_usd for r in rows.values() if r.state == "running" and r.cost_usd
        ]
        conflicts = self._forecaster.conflicts(drafts)
        cost = sum(spent) if is_live and spent else None
        return Sight(survey, list(rows.values()), conflicts, cost)

    def _catch_up(self) -> None:
        site = self._site
        for run, when, event in journal.read(site.store.journal, _RUNS, after=self._read_until):
            self._read_until = when
            here = (site.target, site.layout.place.root)
            if event.kind == "run_started" and (event.data["target"], event.data["root"]) == here:
                self._run, self._spent = run, []
            if run == self._run:
                self._activities.update(event, when)
                if isinstance(cost := event.data.get("cost_usd"), int | float):
                    self._spent.append(cost)

    def _row(self, record: Record) -> Activity:
        row = self._activities.of(record.plan_id)
        if row.branch != record.branch:
            row.state = "finished" if record.finished else record.state
            row.branch, row.log = record.branch, self._site.store.log(record)
        return row

    def _tree(self, record: Record) -> Repo | None:
        with suppress(GsdError):
            folder = self._site.workplace(record)
            # A worktree that was handed on holds another plan's work by now.
            if folder and (tree := Repo.open(Path(folder))).branch() == record.branch:
                return tree
        return None
