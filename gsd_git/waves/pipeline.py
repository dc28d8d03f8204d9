"""The pipeline, end to end: `wave`, `retry` and `land` differ only in where they enter it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cached_property

from gsd_git.agents.roles import EXECUTOR
from gsd_git.agents.runtime import Runtime
from gsd_git.errors import GsdError, InputError, Interrupted
from gsd_git.git import ignored
from gsd_git.git.repo import BRANCHES
from gsd_git.liveness import this_process
from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.waves import loose_outputs, preflight
from gsd_git.waves.benches import Benches
from gsd_git.waves.check import Checker
from gsd_git.waves.collect import collect, save_work
from gsd_git.waves.execute import Unit, new_record
from gsd_git.waves.judge import require_same_history
from gsd_git.waves.landing import Landing
from gsd_git.waves.outcome import Outcome, command, of_record, of_standing
from gsd_git.waves.records import Hold, Record, Remedy, State
from gsd_git.waves.recover import recover
from gsd_git.waves.run import Run
from gsd_git.waves.schedule import Scheduler
from gsd_git.waves.standing import Standing, next_wave, standings
from gsd_git.waves.watch import guard_stashes, watching_checkout


class Pipeline:
    """With no runtime, plans are prepared for a person and left live."""

    def __init__(self, run: Run, runtime: Runtime | None, *, check: bool, accept: bool = False):
        self._run = run
        self._site = run.site
        self._runtime = runtime
        self._check = check
        self._accept = accept
        self._benches = Benches(run.site)

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self._run, self._benches)

    @contextmanager
    def _session(self, name: str) -> Iterator[None]:
        self._site.repo.require_identity()
        with self._run.in_charge(name):
            self._run.emit("run_started", message=name, target=self._site.target)
            try:
                recover(self._run, self._benches)
                # Pins are still there after a kill, and while plans are worked on by hand.
                guard_stashes(self._run, go_on=True)
                yield
            finally:
                by_hand = (r.state is State.PREPARED for r in self._site.records().values())
                guard_stashes(self._run, go_on=any(by_hand))
                for problem in self._benches.pool.remove_spares():
                    self._run.warn(problem)
                self._run.emit("run_ended", message=name)

    def wave(self, chosen: Phase, *, to_the_end: bool) -> list[Outcome]:
        site, attended = self._site, self._runtime is None
        touched: dict[str, Record] = {}
        reached = None
        with self._session("wave"):
            while True:
                project = site.project()
                phase = next((p for p in project.phases if p.folder == chosen.folder), None)
                scheduler = Scheduler(project, site.ownership().forbids)
                found = standings(phase, scheduler, site.records()) if phase else []
                ready = [
                    s for s in next_wave(found, attended=attended) if s.plan.path not in touched
                ]
                if (
                    not phase
                    or not ready
                    or self._run.stop.is_set()
                    or (touched and not to_the_end)
                ):
                    break
                if not site.config.use_worktrees and site.repo.branch() != site.target:
                    self._run.warn(f"no plan can start until the checkout is back on {site.target}")
                    break
                plans = [
                    s.plan
                    for s in (ready if site.config.use_worktrees or not attended else ready[:1])
                ]
                try:
                    preflight.require_sound(site, scheduler, phase.plans)
                    preflight.require_committed(
                        site, phase, phase.unfinished if to_the_end else plans
                    )
                except InputError as error:
                    if not touched:
                        raise
                    self._run.warn(error.message)
                    break
                tip, reached = site.tip(), ready[0].wave
                units = [(plan, new_record(site, EXECUTOR, plan, tip)) for plan in plans]
                self._work(project, units, reached, first=not touched)
                touched |= {plan.path: record for plan, record in units if record.attempt}
                if not touched:
                    break
        return self._outcomes(touched, found, None if to_the_end else reached)

    def _outcomes(
        self, touched: dict[str, Record], found: Sequence[Standing], up_to: int | None
    ) -> list[Outcome]:
        site = self._site
        outcomes = [of_record(site, record) for record in touched.values()]
        prepared = [s.wave for s in found if s.is_prepared and s.wave is not None]
        if self._runtime is None and prepared:
            # Asking again for a wave that is prepared shows it again.
            records = (s.record for s in found if s.is_prepared and s.plan.path not in touched)
            return outcomes + [of_record(site, record) for record in records if record]
        for standing in (s for s in found if not s.plan.finished and s.plan.path not in touched):
            if up_to is None or (standing.wave or 0) <= up_to:
                outcomes.append(of_standing(site, standing))
        return outcomes

    def retry(self, plan: Plan, *, fresh: bool) -> list[Outcome]:
        site = self._site
        with self._session("retry"):
            project, record = site.project(), site.records().get(plan.path)
            if record is None and plan.progress is not Progress.HALTED:
                state = "finished" if plan.finished else "not held"
                raise InputError(f"{plan.id} is {state}", "`git gsd status` says what to run.")
            if plan.needs_person and self._runtime:
                manual = command(site.layout.place.workstream, "retry --manual", plan.id)
                raise InputError(
                    f"{plan.id} has a checkpoint that needs a person", f"Run `{manual}`."
                )
            preflight.require_committed(site, project.phase_of(plan), [plan])
            if record and fresh:
                self._set_aside(record, plan)
            elif record:
                self._require_resumable(record)
            if record is None or fresh:
                record = new_record(site, EXECUTOR, plan, site.tip())
            self._work(project, [(plan, record)], None, first=False)
        return [of_record(site, record)] if record.attempt else []

    def _set_aside(self, record: Record, plan: Plan) -> None:
        if tree := self._benches.tree_of(record):
            save_work(self._site, tree, record, plan)
        try:
            self._benches.leave(record, discard=False)
        except Hold as hold:
            raise GsdError(hold.reason, hold.evidence) from hold
        if record.in_checkout:
            # Left here, the next attempt would take them for the person's own.
            repo, folder = self._site.repo, self._site.store.rescue_folder(record)
            ignored.move_out(repo.path, set(record.leftovers) & set(repo.dirt().untracked), folder)
        record.notes = [f"the earlier work on {plan.id} stays in {record.ref}"]
        self._benches.retire(record, reuse=False)
        for note in record.notes:
            self._run.warn(note)

    def _require_resumable(self, record: Record) -> None:
        site = self._site
        head = site.repo.resolve(BRANCHES + record.branch) or record.base
        try:
            require_same_history(site, record, head, site.tip())
        except Hold as hold:
            raise GsdError(hold.reason, f"{hold.evidence} Or use --fresh to start again.") from hold

    def land(self, plans: Sequence[Plan]) -> list[Outcome]:
        """With no plans named, all that are prepared or held."""
        run, site = self._run, self._site
        with self._session("land"):
            project, known = site.project(), site.records()
            for plan in (plan for plan in plans if plan.path not in known):
                state = "has already landed" if plan.finished else "has no work to land"
                raise InputError(f"{plan.id} {state}", "`git gsd status` says what to run.")
            named = {plan.path for plan in plans} or known.keys()
            in_order = [(plan, known[plan.path]) for plan in project.plans if plan.path in named]
            run.emit("wave_started", plans=[plan.id for plan, _ in in_order], wave=None)
            waiting = {record.key: self._gather(project, plan, record) for plan, record in in_order}
            self._land([record for _, record in in_order], None)
        return [of_record(site, record, waiting[record.key]) for _, record in in_order]

    def _gather(self, project: Project, plan: Plan, record: Record) -> str | None:
        """Collect work that was done or mended by hand. Returns why it is not ready, if so."""
        run, site = self._run, self._site
        tree = self._benches.tree_of(record)
        if record.state is State.PREPARED and tree and not (tree.path / plan.summary_path).exists():
            return f"it has no summary yet at {plan.summary_path}"
        record.state, record.owner, record.notes = State.RUNNING, this_process(), []
        site.store.save(record)
        try:
            if tree:
                collect(site, tree, record, plan, run.thread(project, plan))
            self._benches.leave(record, discard=False)
            loose_outputs.adopt_summary(site, record, plan, replacing=tree is None)
            run.emit("plan_finished", plan.id)
        except Hold as hold:
            run.hold(record, hold)
        except (GsdError, OSError) as error:
            run.hold(record, Hold(f"it could not be collected: {error}", Remedy.LAND))
        return None

    def _work(
        self, project: Project, pairs: list[tuple[Plan, Record]], wave: int | None, *, first: bool
    ) -> None:
        run, site = self._run, self._site
        run.emit(
            "wave_started", plans=[plan.id for plan, _ in pairs], wave=wave, phase=pairs[0][0].phase
        )
        jobs: list[Callable[[], None]] = []
        if self._runtime:
            checker = self._checker  # Its worktree is taken first, so no agent has had it.
            jobs += [lambda: self._check_target(checker)] if first and self._check else []
        jobs += [
            Unit(run, self._benches, project, *pair, self._runtime).carry_out for pair in pairs
        ]
        in_checkout = any(record.in_checkout for _, record in pairs)
        self._benches.pool.reserve(sum(not r.in_checkout and not r.worktree for _, r in pairs))

        def start(job: Callable[[], None]) -> None:
            if not run.stop.is_set():
                job()

        workers = 1 if in_checkout else site.config.jobs
        with (
            watching_checkout(run, enabled=not in_checkout),
            ThreadPoolExecutor(workers) as threads,
        ):
            futures = [threads.submit(start, job) for job in jobs]
            # Python runs signal handlers only in this thread, and only when it wakes.
            while wait(futures, timeout=0.1).not_done:
                pass
        for future in futures:
            future.result()
        self._land([record for _, record in pairs if record.attempt], wave)

    def _check_target(self, checker: Checker) -> None:
        site = self._site
        with suppress(Interrupted), self._run.turn_to_land():
            tip = site.tip()
            if failure := checker.verdict(tip, tip, site.target).failure:
                self._run.warn(
                    f"{site.target} fails the check before any plan has run: {failure}. "
                    "Only work that mends it can land; `git gsd logs --check` has the output."
                )

    def _land(self, records: Sequence[Record], wave: int | None) -> None:
        guard_stashes(self._run, go_on=True)
        for record in records if self._run.stashed_paths else ():
            record.stashed_paths = sorted({*record.stashed_paths, *self._run.stashed_paths})
            self._site.store.save(record)
        if ready := [record for record in records if record.state is State.RUNNING]:
            landing = Landing(self._run, self._benches, self._checker, self._check, self._accept)
            landing.land(ready, wave)
        self._run.emit("wave_ended", checkout=str(self._site.repo.path))
