"""What the check asks of a workflow's step, beyond what it asks of any work."""

from collections.abc import Sequence

from gsd_git.landing.joint_merge import JointMerge
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.trial_checks import TrialChecks
from gsd_git.model import TestRule
from gsd_git.project.children import descendants
from gsd_git.store.holds import Reason

_NO_FAILURE = "no test fails without its change to the code"


def baseline_for(works: Sequence[VettedWork]) -> dict[str, str]:
    """A failing test that a job has landed must not count as the target's own, known failure."""
    found = {}
    for work in works:
        if (step := work.unit.step) and step.follows_own_check:
            contexts = {"": work.context} | {c.path_from_top: c for c in descendants(work.context)}
            for path in contexts.keys() & step.base.keys():
                repo = contexts[path].repo
                # If a rewrite has taken the commit away, no failure is known.
                nothing = repo.objects.draft_commit(repo.objects.edit(None, {}), [])
                found[contexts[path].place] = repo.resolve(step.base[path]) or nothing
    return found


def not_failing_first(checks: TrialChecks, trial: JointMerge, work: VettedWork) -> Reason | None:
    if work.unit.test_rule is not TestRule.FAIL_FIRST:
        return None
    if checks.is_accepted(work, _NO_FAILURE) or checks.check_without_code(trial, work).failed:
        return None
    work.record.add_shown_reasons({_NO_FAILURE})
    advice = (
        "Add a test that fails without the fix, in a test file that the project's check runs.\n"
        "If no test can show it, a person can allow it with `land --accept`."
    )
    return Reason(f"{_NO_FAILURE}, so nothing shows that it fixes anything", evidence=advice)


def remarks(checks: TrialChecks, trial: JointMerge, work: VettedWork) -> list[str]:
    """For the evidence of work that is about to land."""
    found = []
    if work.unit.has_own_check:
        found.append("the workflow's own check ran in place of the project's gates")
    if work.unit.test_rule is TestRule.FAIL_FIRST:
        if checks.is_accepted(work, _NO_FAILURE):
            found.append(f"Accepted: {_NO_FAILURE}")
        else:
            failure = checks.check_without_code(trial, work).failure
            found.append(f"without its change to the code, {failure}")
    return found
