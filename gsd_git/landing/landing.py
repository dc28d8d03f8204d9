"""Landing finished plans: merge, check, hold those at fault, and move the target once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime

from gsd_git.agents.registry import Roles, known_roles
from gsd_git.checks.check import check_at
from gsd_git.checks.checker import Checker
from gsd_git.checks.gate import CheckResult
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git.branches import InTheWay, advance
from gsd_git.guards import commit_messages
from gsd_git.landing.blame import find_faults
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.judge import Judge, VettedWork
from gsd_git.landing.merge import Merger, TrialMerge
from gsd_git.landing.tracking import landing_patch
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.project.loading import has_landed
from gsd_git.project.locks import state_locked
from gsd_git.run.run import Run
from gsd_git.store import logs
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import State, WorkRecord
from gsd_git.wording import listing
from gsd_git.worktrees import outputs as outputs_outside_git
from gsd_git.worktrees.manager import Worktrees

_TRIES = 5


@dataclass
class Landing:
    run: Run
    worktrees: Worktrees
    checker: Checker
    check: bool
    accept: bool

    def land(self, records: Sequence[WorkRecord], wave: int | None) -> None:
        """Afterwards each record is landed or held."""
        if not records:
            return
        try:
            with self.run.turn_to_land():
                for _ in range(_TRIES):
                    if self._attempt(records, wave):
                        return
                    self.run.events.warn(
                        f"{self.run.context.target} has moved; merging and checking again"
                    )
            raise Hold.because(f"{self.run.context.target} kept moving", HoldKind.LAND)
        except Interrupted:
            obstacle = Hold.because("the run was interrupted before it could land", HoldKind.RESUME)
        except InTheWay as error:
            obstacle = Hold.because(error.message, HoldKind.LAND, error.hint or "")
        except (GsdError, OSError) as error:
            obstacle = Hold.because(f"it could not be landed: {error}", HoldKind.LAND)
        except Hold as hold:
            obstacle = hold
        context = self.run.context
        for record in (record for record in records if record.state is State.RUNNING):
            if has_landed(context, record):
                record.note(f"{obstacle.text}; the next `git gsd land` finishes up")
                vars(record)["state"] = State.LANDED
            else:
                self.run.hold(record, obstacle)

    def _attempt(self, records: Sequence[WorkRecord], wave: int | None) -> bool:
        """False if the target moved meanwhile."""
        run, context = self.run, self.run.context
        context.files.refresh()
        tip, now = context.tip(), datetime.now().astimezone()
        project = context.layout.load(context.files.at(tip), context.config)
        works = []
        for record in (record for record in records if record.state is State.RUNNING):
            try:
                works.append(
                    Judge(context, run.host, run.secrets, self.accept).vet(record, tip, project)
                )
            except Hold as hold:
                run.hold(record, hold)
        trial, faults = self._select(Merger(context, known_roles(run.host), tip, works, now), works)
        if context.tip() != tip:
            return False
        for work, fault in faults.items():
            run.hold(work.record, fault)
        if not trial.merged:
            return True

        commit = self._commit(tip, trial, wave)
        if run.stop.is_set():
            raise Interrupted
        landed = [work.record for work in trial.merged]
        for record in landed:
            record.set_landing(commit)
        ids = [record.unit_id for record in landed]
        with state_locked(context):
            if commit != tip and not advance(
                context.repo,
                context.target,
                tip,
                commit,
                f"land {listing(ids)}",
                context.store.move_marker(context.target),
            ):
                return False
            write_files_outside_git(
                context, known_roles(run.host), landed, [work.unit for work in trial.merged], now
            )
        run.events.emit("target_moved", message=context.target, old=tip, new=commit, plans=ids)
        for note in trial.notes:
            run.events.warn(note)
        with ThreadPoolExecutor(context.config.jobs) as pool:
            list(pool.map(lambda record: self.worktrees.of(record).retire(reuse=True), landed))
        for record in landed:
            run.events.emit("plan_landed", record.unit_id, commit=commit, ref=record.ref)
        return True

    def _select(
        self, merger: Merger, works: list[VettedWork]
    ) -> tuple[TrialMerge, dict[VettedWork, Hold]]:
        """A trial merge that passes, and why each of the other plans is not in it."""
        faults: dict[VettedWork, Hold] = {}
        while True:
            # A plan that conflicted only with one at fault gets in when that one is out.
            trial = merger.merge(work for work in works if work not in faults)
            if not trial.merged:
                break
            verdict = self._verdict(merger, trial) if self.check else CheckResult()
            # Plans and reports are how a red target gets fixed, so it does not hold them back.
            only_documents = all(not w.unit.plan and not w.unit.writes for w in trial.merged)
            if (
                verdict.failure
                and only_documents
                and self._verdict(merger, merger.merge([])).failure
            ):
                break
            if verdict.failure:
                faults |= self._blame(merger, trial, verdict)
                continue
            for work in trial.merged if not verdict.is_checked and not only_documents else ():
                cause = "no tests were found" if self.check else "--no-check"
                work.record.note(f"nothing was checked: {cause}")
            break
        return trial, faults | trial.conflicts

    def _verdict(self, merger: Merger, trial: TrialMerge) -> CheckResult:
        what = " + ".join(work.unit.id for work in trial.merged) or self.run.context.target
        return self.checker.check(trial.commit, merger.tip, what)

    def _blame(
        self, merger: Merger, trial: TrialMerge, together: CheckResult
    ) -> dict[VettedWork, Hold]:
        context = self.run.context

        def verdict(works: list[VettedWork]) -> CheckResult:
            return self._verdict(merger, merger.merge(works))

        suspects = list(trial.merged)
        baseline = verdict([])
        if baseline.failure:
            reason = (
                f"{context.target} already fails the check, and still would: {together.failure}"
            )
            return dict.fromkeys(suspects, Hold.because(reason, HoldKind.NO_CHECK, together.output))
        if not baseline.is_checked:
            # The others can be judged only beside a plan that brings the tests.
            suspects.sort(key=lambda work: not check_at(context, work.head).test)

        holds = {}
        for work, others in find_faults(suspects, lambda works: not verdict(works).failure).items():
            failed, alone = verdict([*others, work]), verdict([work])
            reason = f"the check fails with it: {failed.failure}"
            if not alone.failure and alone.is_checked:
                beside = listing(other.unit.id for other in others)
                reason = f"it passes alone, but not together with {beside}: {failed.failure}"
            holds[work] = Hold.because(reason, evidence=failed.output)
            log = context.store.log(work.record)
            logs.begin(log, "check", reason)
            with log.open("a", encoding="utf-8") as file:
                file.write(failed.output + "\n")
        return holds

    def _commit(self, tip: str, trial: TrialMerge, wave: int | None) -> str:
        """Real commits for the trees that were checked."""
        context = self.run.context
        repo = context.repo

        writer = CommitWriter(context, self.checker.worktree, tip, trial.commit)
        for work, tree in trial.merged.items():
            merging = [] if repo.is_ancestor(work.head, tip) else [work.head]
            if merging or writer.would_change(tree):
                unit = work.unit
                words = ("chore", unit.id, "merge plan")
                if not unit.plan:
                    words = (
                        "chore",
                        unit.phase or "project",
                        f"merge the {unit.role}'s work",
                    )
                trailers = (
                    work.trailers if not unit.plan else replace(work.trailers, landing=tip[:12])
                )
                message = commit_messages.message(context.config, *words, [trailers], unit.title)
                writer.commit(tree, message, merging)
        if writer.would_change(trial.commit):
            works = list(trial.merged)
            ids = listing(
                dict.fromkeys(w.unit.role if not w.unit.plan else w.unit.id for w in works),
                4,
            )
            what = f"update tracking after {ids if wave is None else f'wave {wave}'}"
            scope, all_trailers = (
                f"phase-{phase}" if (phase := works[-1].unit.phase) else "project",
                [work.trailers for work in works],
            )
            writer.commit(
                trial.commit,
                commit_messages.message(context.config, "docs", scope, what, all_trailers),
            )
        return writer.head


def write_files_outside_git(
    context: Context,
    roles: Roles,
    records: Sequence[WorkRecord],
    units: Sequence[Unit],
    now: datetime,
) -> None:
    """The part of a landing that git does not carry. Doing it twice does no harm."""
    for record in records:
        outputs_outside_git.deliver(context, record)
    context.files.refresh()
    if units and context.files.paths_outside_git():
        patch = landing_patch(context, roles, context.files.at(context.tip()), units, now)
        context.files.write_outside_git(patch)
