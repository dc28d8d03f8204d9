"""Landing finished plans: merge, check, hold those at fault, and move the target once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from gsd_git.checks.check import Checker, Verdict
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git.branches import InTheWay, advance
from gsd_git.guards import trailers
from gsd_git.landing.blame import find_faults
from gsd_git.landing.judge import Work, judge
from gsd_git.landing.merge import Merger, Stack, landing_patch
from gsd_git.model import Plan
from gsd_git.project import loose_outputs
from gsd_git.project.site import Site
from gsd_git.run.run import Run
from gsd_git.storage import replace_file
from gsd_git.store import logs
from gsd_git.store.records import Hold, Record, Remedy, State
from gsd_git.wording import listing
from gsd_git.worktrees.benches import Benches

_TRIES = 5


@dataclass
class Landing:
    run: Run
    benches: Benches
    checker: Checker
    check: bool
    accept: bool

    def land(self, records: Sequence[Record], wave: int | None) -> None:
        """Afterwards each record is landed or held."""
        if not records:
            return
        try:
            with self.run.turn_to_land():
                for _ in range(_TRIES):
                    if self._attempt(records, wave):
                        return
                    self.run.warn(f"{self.run.site.target} has moved; merging and checking again")
            raise Hold(f"{self.run.site.target} kept moving", Remedy.LAND)
        except Interrupted:
            obstacle = Hold("the run was interrupted before it could land", Remedy.RESUME)
        except InTheWay as error:
            obstacle = Hold(error.message, Remedy.LAND, error.hint or "")
        except (GsdError, OSError) as error:
            obstacle = Hold(f"it could not be landed: {error}", Remedy.LAND)
        except Hold as hold:
            obstacle = hold
        site = self.run.site
        for record in (record for record in records if record.state is State.RUNNING):
            if site.has_landed(record):
                record.note(f"{obstacle.reason}; the next `git gsd land` finishes up")
                record.state = State.LANDED
            else:
                self.run.hold(record, obstacle)

    def _attempt(self, records: Sequence[Record], wave: int | None) -> bool:
        """False if the target moved meanwhile."""
        run, site = self.run, self.run.site
        site.look_again()
        tip, now = site.tip(), datetime.now().astimezone()
        project = site.layout.load(site.files_at(tip), site.config)
        works = []
        for record in (record for record in records if record.state is State.RUNNING):
            try:
                works.append(judge(run, project, record, tip, accept=self.accept))
            except Hold as hold:
                run.hold(record, hold)
        stack, faults = self._select(Merger(site, tip, works, now), works)
        if site.tip() != tip:
            return False
        for work, fault in faults.items():
            run.hold(work.record, fault)
        if not stack.merged:
            return True

        commit = self._seal(tip, stack, wave)
        if run.stop.is_set():
            raise Interrupted
        landed = [work.record for work in stack.merged]
        for record in landed:
            record.landing = commit
            site.store.save(record)
        ids = [record.plan_id for record in landed]
        with site.state_locked():
            if commit != tip and not advance(
                site.repo, site.target, tip, commit, f"land {listing(ids)}"
            ):
                return False
            write_loose_files(site, landed, [work.plan for work in stack.merged], now)
        run.emit("target_moved", message=site.target, old=tip, new=commit, plans=ids)
        for note in stack.notes:
            run.warn(note)
        with ThreadPoolExecutor(site.config.jobs) as threads:
            list(threads.map(partial(self.benches.retire, reuse=True), landed))
        for record in landed:
            run.emit("plan_landed", record.plan_id, commit=commit, ref=record.ref)
        return True

    def _select(self, merger: Merger, works: list[Work]) -> tuple[Stack, dict[Work, Hold]]:
        """A stack that passes, and why each of the other plans is not in it."""
        faults: dict[Work, Hold] = {}
        while True:
            # A plan that conflicted only with one at fault gets in when that one is out.
            stack = merger.stack(work for work in works if work not in faults)
            if not stack.merged:
                break
            verdict = self._verdict(merger, stack) if self.check else Verdict(checked=False)
            # Plans and reports are how a red target gets mended, so it does not hold them back.
            only_documents = all(
                w.plan.role_work and not w.plan.role_work.writes for w in stack.merged
            )
            if (
                verdict.failure
                and only_documents
                and self._verdict(merger, merger.stack([])).failure
            ):
                break
            if verdict.failure:
                faults |= self._blame(merger, stack, verdict)
                continue
            for work in stack.merged if not verdict.checked and not only_documents else ():
                cause = "no tests were found" if self.check else "--no-check"
                work.record.note(f"nothing was checked: {cause}")
            break
        return stack, faults | stack.conflicts

    def _verdict(self, merger: Merger, stack: Stack) -> Verdict:
        what = " + ".join(work.plan.id for work in stack.merged) or self.run.site.target
        return self.checker.verdict(stack.commit, merger.tip, what)

    def _blame(self, merger: Merger, stack: Stack, together: Verdict) -> dict[Work, Hold]:
        site = self.run.site

        def verdict(works: list[Work]) -> Verdict:
            return self._verdict(merger, merger.stack(works))

        suspects = list(stack.merged)
        baseline = verdict([])
        if baseline.failure:
            reason = f"{site.target} already fails the check, and still would: {together.failure}"
            return dict.fromkeys(suspects, Hold(reason, Remedy.NO_CHECK, together.output))
        if not baseline.checked:
            # The others can be judged only beside a plan that brings the tests.
            suspects.sort(key=lambda work: not self.checker.commands(work.head).test)

        holds = {}
        for work, others in find_faults(suspects, lambda works: not verdict(works).failure).items():
            failed, alone = verdict([*others, work]), verdict([work])
            reason = f"the check fails with it: {failed.failure}"
            if not alone.failure and alone.checked:
                beside = listing(other.plan.id for other in others)
                reason = f"it passes alone, but not together with {beside}: {failed.failure}"
            holds[work] = Hold(reason, evidence=failed.output)
            log = site.store.log(work.record)
            logs.begin(log, "check", reason)
            with log.open("a", encoding="utf-8") as file:
                file.write(failed.output + "\n")
        return holds

    def _seal(self, tip: str, stack: Stack, wave: int | None) -> str:
        """Real commits for the trees that were checked."""
        site = self.run.site
        repo, objects = site.repo, site.repo.objects

        def commit(tree: str, parents: list[str], message: str) -> str:
            return self.checker.seal(tree, parents, message, stack.commit)

        head = tip
        for work, tree in stack.merged.items():
            parents = [head] if repo.is_ancestor(work.head, tip) else [head, work.head]
            if len(parents) > 1 or tree != objects.tree_id(head):
                plan = work.plan
                words = ("chore", plan.id, "merge plan")
                if plan.role_work:
                    words = (
                        "chore",
                        plan.phase or "project",
                        f"merge the {plan.role_work.role}'s work",
                    )
                thread = work.thread if plan.role_work else replace(work.thread, landing=tip[:12])
                message = trailers.message(site.config, *words, [thread], plan.title)
                head = commit(tree, parents, message)
        if (tree := objects.tree_id(stack.commit)) != objects.tree_id(head):
            works = list(stack.merged)
            ids = listing(
                dict.fromkeys(
                    w.plan.role_work.role if w.plan.role_work else w.plan.id for w in works
                ),
                4,
            )
            what = f"update tracking after {ids if wave is None else f'wave {wave}'}"
            scope, threads = (
                f"phase-{phase}" if (phase := works[-1].plan.phase) else "project",
                [work.thread for work in works],
            )
            head = commit(tree, [head], trailers.message(site.config, "docs", scope, what, threads))
        return head


def write_loose_files(
    site: Site, records: Sequence[Record], plans: Sequence[Plan], now: datetime
) -> None:
    """The part of a landing that git does not carry. Doing it twice does no harm."""
    for record in records:
        loose_outputs.deliver(site, record)
    site.look_again()
    if plans and site.loose_paths():
        patch = landing_patch(site, site.files_at(site.tip()), plans, now)
        for path in filter(site.is_loose, patch.files):
            replace_file(site.repo.path / path, patch.files[path])
