"""Gathering what a unit lands on, for its commit message."""

from collections.abc import Iterator

from gsd_git.checks.check import Check
from gsd_git.checks.definitions import Definition
from gsd_git.checks.must_haves import check_must_haves
from gsd_git.checks.verdict import CheckResult
from gsd_git.landing import steps
from gsd_git.landing.joint_merge import JointMerge
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.trial_checks import OWN_VERSION, TrialChecks
from gsd_git.planning.files import NestedFiles, TreeFiles
from gsd_git.project.children import descendants
from gsd_git.project.context import Context
from gsd_git.store.evidence import Evidence, Result
from gsd_git.store.holds import Hold
from gsd_git.wording import listing

NO_CHECK, NO_TESTS = "--no-check", "no tests were found"


def evidence_for(
    work: VettedWork, joint: JointMerge, checks: TrialChecks | None, result: CheckResult
) -> Evidence:
    """`result` is of the whole trial. With no `checks`, that is not checked."""
    context = work.context
    repairs = (note for part in work.parts for note in joint.of[part.place].repairs[part])
    notes = [*work.remarks, *repairs, *_must_haves(context, joint, work)]
    if checks is None:
        return Evidence(
            (), NO_CHECK if work.unit.writes or work.unit.has_own_check else None, notes
        )
    result = checks.own_results(work, result)
    if any(not gate.is_inherited for gate in result.failed):
        raise Hold.because(f"the check fails: {result.failure}", evidence=result.output)
    notes += [gate.detail for gate in result.gates if gate.detail]
    notes += steps.remarks(checks, joint, work)
    required = [_required(checks, joint, part) for part in work.parts]
    for part, check in zip(work.parts, required, strict=True):
        notes += _changed_gates(checks, part, check)
    skipped = None
    if work.unit.writes and not result.is_checked:
        are_documents = required[0].gates and not result.gates
        skipped = "no gate reads these documents" if are_documents else NO_TESTS
    elif work.unit.writes and not any(each.test for each in required) and not checks.proof(work):
        notes.append(NO_TESTS)
    gates = [
        gate._replace(result=Result.KNOWN) if gate.is_inherited else gate for gate in result.gates
    ]
    return Evidence(gates, skipped, notes)


def _required(checks: TrialChecks, joint: JointMerge, work: VettedWork) -> Check:
    trial = joint.of[work.place]
    return checks.required(work.place, trial.commit, *trial.merged)


def _changed_gates(checks: TrialChecks, work: VettedWork, required: Check) -> Iterator[str]:
    place, from_top = work.place, work.submission.from_top
    if gone := [each for each in checks.of_target(place).commands if each not in required.commands]:
        # Only the unit that dropped a gate records that.
        kept = checks.required(place, work.permitted, work).commands
        yield from (f"`{command}` is no longer a gate" for command in gone if command not in kept)
    if changed := checks.changed_checks(work):
        yield f"changed tests or files that define gates: {listing(map(from_top, changed), 20)}"
    if accepted := checks.accepted_changes(work):
        yield f"Accepted: it passes only with {OWN_VERSION}{listing(map(from_top, accepted), 20)}"
    yield from _changed_steps(work.context, checks, work)


def _changed_steps(context: Context, checks: TrialChecks, work: VettedWork) -> Iterator[str]:
    """A reviewer should see at once that `npm test` has become `exit 0`."""
    objects, project_dir = context.repo.objects, context.planning.project_dir
    before, after = (TreeFiles(objects, tree) for tree in (work.submission.base, work.permitted))
    for gate in checks.of_target(work.place).gates:
        old, new = (Definition(files, project_dir, gate).steps for files in (before, after))
        if lost := [f"`{step}`" for step in old if step not in new]:
            yield f"`{gate.command}` no longer runs {listing(lost, 4)}"


def _must_haves(context: Context, joint: JointMerge, work: VettedWork) -> list[str]:
    plan = work.unit.plan
    if not plan:
        return []
    inner = {
        child.path_from_top: TreeFiles(
            child.repo.objects, joint.commits.get(child.place) or child.tip()
        )
        for child in descendants(context, work.submission.plan_text)
    }
    files = NestedFiles(context.files.at(joint.commits[work.place], work.outputs), inner)
    found = check_must_haves(
        work.submission.plan_text, plan.path, files, context.planning.project_dir
    )
    if not found:
        return []
    unmet = [f"must_haves: {each.text}" for each in found if not each.is_met]
    return [f"must_haves: {len(found) - len(unmet)} of {len(found)} met", *unmet]
