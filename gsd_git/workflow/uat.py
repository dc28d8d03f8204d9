"""A person trying a phase. Each answer is on disk at once, and they are committed together."""

from dataclasses import replace
from datetime import datetime

from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import OpenItem, Phase
from gsd_git.planning.files import Files, encode, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.uat_file import Result, UatFile, UatStep, new_text, step_to_retry
from gsd_git.planning.verdicts.report import Report
from gsd_git.planning.verdicts.uat import BY_A_PERSON, EARLIER_RUN, RETRY
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_planning, editing
from gsd_git.project.locks import state_locked
from gsd_git.project.open_items import is_shipped
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.storage import replace_file
from gsd_git.wording import as_markdown
from gsd_git.workflow.uat_steps import checks_left, steps_to_try

LONGEST_REPORT = 100_000


class Uat:
    def __init__(self, context: Context, host: Host, phase: Phase) -> None:
        self.phase = phase
        self._context = context
        self._host = host
        layout, files = context.layout, context.files.disk
        paths = layout.documents(files, context.config, phase)
        self.path = paths["uat_results"]
        self.title = layout.phase_titles(files, [phase])[0]
        self._checks = checks_left(files, paths, phase)
        self._all_steps = steps_to_try(layout, files, paths, phase)
        # Steps join the file only with the first answer, so that looking changes nothing.
        self._to_add: list[UatStep] = []
        # These passed, but the work has changed since, and the phase waits for a person again.
        self._to_repeat: list[int] = []

    def add_steps(self, *, every: bool = False) -> None:
        """What the file lacks. Steps that have passed are asked again only as the verifier asks."""
        steps = self._read().steps
        has_failure = any(step.result is Result.ISSUE for step in steps)
        has_own = any(not step.name.startswith(RETRY) for step in steps)
        # After a failure only that is asked, unless the phase has no other judge.
        is_sole_judge = self._waits_for_person(self.phase) and not self._checks
        is_sole_judge &= not (has_failure and self._has_passed_verification())
        wants_all = every or (not has_own and (not has_failure or is_sole_judge))
        self._to_add = [*self._checks, *(self._all_steps if wants_all else ())]
        if not has_failure:  # Upstream's files have failures that belong to no step.
            self._to_add += [step_to_retry(item.text) for item in self._failures()]
        steps = self.steps
        required = self._required(steps)
        is_settled = all(step.result in (Result.PASS, Result.SKIPPED) for step in steps)
        is_settled &= all(step.result is Result.PASS for step in required)
        if is_settled and self._waits_for_person(self.phase) and not self.is_uncommitted:
            self._to_repeat = [step.number for step in required]

    def _failures(self) -> list[OpenItem]:
        return [item for item in self.phase.open if item.path == self.path and item.is_blocking]

    def _has_passed_verification(self) -> bool:
        has_checks = any(item.kind == "human-check" for item in self.phase.open)
        return self.phase.verification is not None and not has_checks

    @property
    def steps(self) -> list[UatStep]:
        return self._read().steps

    def to_ask(self) -> list[UatStep]:
        """Failures that have a fix, and steps with no answer; or else any that has not passed."""
        steps = self.steps
        unfixed = {item.text.partition(":")[0] for item in self.phase.to_fix if item.kind == "uat"}
        failed = [step for step in steps if step.result is Result.ISSUE]
        due = [step for step in failed if f"step {step.number}" not in unfixed]
        due += [step for step in steps if step.result is Result.PENDING]
        left = [step for step in steps if step.result is not Result.PASS]
        return sorted(due or left, key=lambda step: step.number)

    def require_free(self) -> None:
        """Before the person spends time on answers that could not be committed."""
        with editing(self._context, "uat"):
            pass

    def record(self, number: int | None, result: Result, text: str = "") -> None:
        """With no number, it is a failure that no step covers."""
        if len(text) > LONGEST_REPORT:
            raise InputError(f"a report may have up to {LONGEST_REPORT:,} characters")
        with state_locked(self._context):
            file = self._read()
            if number is None:
                same = (each for each in file.steps if each.reported == " ".join(text.split()))
                number = next((each.number for each in same), 0) or file.add_report(text)
            elif all(step.number != number for step in file.steps):
                hint = f"`git gsd uat {self.phase.id} --list` shows them."
                raise InputError(f"there is no step {number}", hint)
            file.record(number, result, text, plans=len(self.phase.plans))
            content = encode(self._text(file, is_under_way=True))
            replace_file(self._context.repo.path / self.path, content)
        self._to_repeat = []

    def finish(self) -> list[str]:
        """Commits the answers, with all that follows from them. Gives notes."""
        context = self._context
        message = TicketResolver.of(context, self._host).message(self.phase, "record the UAT")
        patch = edit_planning(context, "uat", lambda files: (self._patch(files), message))
        self.phase = self._phase_in(context.files.disk)
        return patch.notes

    @property
    def is_uncommitted(self) -> bool:
        """As when a session was killed."""
        is_in_git = not self._context.files.is_outside_git(self.path)
        return is_in_git and self.path in self._context.repo.status().uncommitted

    def _patch(self, files: Files) -> Patch:
        layout, config, now = self._context.layout, self._context.config, _now()
        file = self._read()
        patch = Patch({self.path: encode(self._text(file))}, own_edits=[self.path])
        phase = self._phase_in(patch.applied_to(files))
        has_failed = any(item.kind == "uat" and item.is_blocking for item in phase.open)
        reopen = has_failed and phase.closed_in_roadmap and not is_shipped(phase)
        patch = patch.then(
            layout.record_uat(patch.applied_to(files), config, phase, now, reopen=reopen)
        )
        steps = file.steps
        is_accepted = all(step.result is Result.PASS for step in self._required(steps))
        is_accepted &= all(step.result is not Result.PENDING for step in steps)
        is_accepted &= any(not step.name.startswith(RETRY) for step in steps)
        if is_accepted and not has_failed and self._waits_for_person(phase):
            # With nothing `open`, a step that was skipped is not recorded as approved.
            after = patch.applied_to(files)
            patch = patch.then(layout.approve(after, config, replace(phase, open=()), now))
        return patch

    def _waits_for_person(self, phase: Phase) -> bool:
        if phase.unfinished or phase.closed_in_roadmap:
            return False
        is_unverified = phase.verification is None and not self._context.config.verifier
        return is_unverified or phase.verification == "human_needed"

    def _required(self, steps: list[UatStep]) -> list[UatStep]:
        """The verifier's own checks, or if it names none, all."""
        keys = {check.key for check in self._checks}
        return [step for step in steps if step.key in keys] or steps

    def _phase_in(self, files: Files) -> Phase:
        layout = self._context.layout
        return layout.find_phase(layout.load(files, self._context.config), self.phase.id)

    def _read(self) -> UatFile:
        title = as_markdown(f"UAT of phase {self.phase.id}: {self.title}")
        text = read_text(self._context.files.disk, self.path) or new_text(title)
        file = UatFile(text, self.path)
        file.add(self._to_add)
        for number in self._to_repeat:
            file.ask_again(number)
        return file

    def _text(self, file: UatFile, *, is_under_way: bool = False) -> str:
        front = {"phase": (self.phase.folder or self.phase.id).rpartition("/")[2]}
        if self.phase.milestone:
            front = {"uatType": BY_A_PERSON, "verdict": _verdict(file.steps)}
        report = Report.at(self._context.files.disk, self.path)
        is_theirs = any(not item.text.startswith("step ") for item in self._failures())
        if is_theirs and EARLIER_RUN not in report.front:
            front[EARLIER_RUN] = report.last_run or "1970-01-01"
        return file.text(_now(), front, is_under_way=is_under_way)


def _verdict(steps: list[UatStep]) -> str:
    """In GSD 2's words."""
    results = {step.result for step in steps}
    if Result.ISSUE in results:
        return "FAIL"
    return "PASS" if results == {Result.PASS} else "PARTIAL"


def _now() -> datetime:
    return datetime.now().astimezone()
