"""The rules that hold work. Each takes a Submission, and gives every reason that it finds."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from gsd_git.landing.rules import (
    children,
    conflict_markers,
    deletions,
    dependencies,
    forced,
    idle_step,
    leaks,
    left_out,
    letter_case,
    links,
    other_branches,
    output,
    plugins,
    proposal,
    rewritten_plan,
    summary,
    unchanged_tests,
    unencrypted,
    unmerged,
    weakened_tests,
)
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import Reason


class HoldRule(NamedTuple):
    find: Callable[[Submission], Iterable[Reason]]
    # `land --accept` passes over those of its reasons that a hold has shown.
    can_be_accepted: bool = False
    # It is about the unit's plan or its output, so it does not look at each child again.
    is_for_whole: bool = False


# In the order in which their reasons are shown.
HOLD_RULES = (
    HoldRule(summary.unfinished_plan, is_for_whole=True),
    HoldRule(output.unusable_output, is_for_whole=True),
    HoldRule(leaks.files_that_stay_out_of_git),
    HoldRule(links.links_out),
    HoldRule(links.nested_repositories),
    HoldRule(children.no_copy_to_land_in),
    HoldRule(children.copy_is_elsewhere),
    HoldRule(children.unknown_commits),
    HoldRule(leaks.secrets, can_be_accepted=True),
    HoldRule(leaks.planning_files, can_be_accepted=True),
    HoldRule(output.doubtful_output, can_be_accepted=True, is_for_whole=True),
    HoldRule(output.dropped_lines, can_be_accepted=True, is_for_whole=True),
    HoldRule(forced.ignored_files, can_be_accepted=True),
    HoldRule(leaks.stashed_changes, can_be_accepted=True),
    HoldRule(other_branches.commits_of_others, can_be_accepted=True),
    HoldRule(rewritten_plan.plan_has_changed, can_be_accepted=True, is_for_whole=True),
    HoldRule(dependencies.no_longer_finished, can_be_accepted=True, is_for_whole=True),
    HoldRule(unencrypted.unencrypted, can_be_accepted=True),
    HoldRule(conflict_markers.added_markers, can_be_accepted=True),
    HoldRule(unmerged.merge_given_up, can_be_accepted=True),
    HoldRule(letter_case.clashing_names, can_be_accepted=True),
    HoldRule(left_out.ignored_work, can_be_accepted=True),
    HoldRule(left_out.dropped_settings, can_be_accepted=True),
    HoldRule(left_out.uncommitted_work, can_be_accepted=True),
    HoldRule(summary.only_a_summary, can_be_accepted=True, is_for_whole=True),
    HoldRule(idle_step.only_an_output, can_be_accepted=True, is_for_whole=True),
    HoldRule(deletions.unmentioned_deletions, can_be_accepted=True),
    HoldRule(weakened_tests.unnamed_tests, can_be_accepted=True),
    HoldRule(unchanged_tests.changed_tests, can_be_accepted=True),
    HoldRule(plugins.objections),
    HoldRule(proposal.waits_for_agreement, is_for_whole=True),
)
