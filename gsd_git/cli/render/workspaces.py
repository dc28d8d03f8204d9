"""Workspaces and their members, as text and as JSON."""

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gsd_git.cli import output
from gsd_git.cli.render.tables import say_table
from gsd_git.project.manifest import Workspace
from gsd_git.wording import ago, timestamp
from gsd_git.workspaces.overview import Overview
from gsd_git.workspaces.projects import MemberView

if TYPE_CHECKING:
    from gsd_git.workspaces.parallel import SyncResult


def workspace_json(workspace: Workspace) -> dict[str, object]:
    return {
        "name": workspace.name,
        "path": str(workspace.path),
        "strategy": workspace.strategy,
        "check": workspace.check,
        "members": [
            {
                "name": member.name,
                "source": member.source,
                "branch": member.branch,
                "strategy": member.strategy,
            }
            for member in workspace.members
        ],
    }


def say_heading(workspace: Workspace) -> None:
    output.say(f"Workspace {workspace.name} in {workspace.path}")
    if workspace.check:
        output.say("Check: " + workspace.check.strip().replace("\n", "\n       "))
    output.say()


def say_overviews(overviews: Sequence[Overview], aliases: Mapping[str, str]) -> None:
    if overviews:
        header = ("NAME", "REPOS", "STRATEGY", "LAST ACTIVITY", "PATH")
        say_table(header, [_overview_row(overview) for overview in overviews])
    else:
        output.say("There are no workspaces.")
    for workspace, _, problems in overviews:
        for problem in problems:
            where = f"{workspace.name}/{problem.member}" if problem.member else workspace.name
            output.say(f"\n{where} is broken: {problem.cause}\n  {problem.repair}")
    if aliases:
        output.say()
        say_table(("ALIAS", "REPOSITORY"), list(aliases.items()))


def _overview_row(overview: Overview) -> tuple[str, ...]:
    workspace = overview.workspace
    members = ", ".join(member.name for member in workspace.members)
    idle = ago(time.time() - overview.last_activity)
    return workspace.name, members, workspace.strategy, idle, str(workspace.path)


def overview_json(overview: Overview) -> dict[str, object]:
    workspace = overview.workspace
    return {
        "name": workspace.name,
        "path": str(workspace.path),
        "strategy": workspace.strategy,
        "check": workspace.check,
        "repos": [member.name for member in workspace.members],
        "last_activity": timestamp(overview.last_activity),
        "problems": [
            {"repo": problem.member, "problem": problem.cause, "repair": problem.repair}
            for problem in overview.problems
        ],
    }


def say_members(members: Sequence[MemberView]) -> None:
    header = ("REPO", "BRANCH", "AHEAD", "BEHIND", "DIRTY", "PLANS", "PHASE")
    say_table(header, [_member_row(member) for member in members])
    lines = [f"{each.name}: {blocker}" for each in members for blocker in each.blockers]
    lines += [f"{each.name}: {each.problem}\n  {each.repair}" for each in members if each.problem]
    if lines:
        output.say("\n" + "\n".join(lines))


def _member_row(member: MemberView) -> tuple[str, ...]:
    branch = "(broken)" if member.problem else (member.branch or "(detached)")
    counts = (member.ahead, member.behind, member.dirty)
    numbers = ("-" if count is None else str(count) for count in counts)
    return member.name, branch, *numbers, f"{member.done}/{member.total}", member.phase or "-"


def member_json(member: MemberView) -> dict[str, object]:
    return {
        "name": member.name,
        "branch": member.branch,
        "source_branch": member.source_branch,
        "ahead": member.ahead,
        "behind": member.behind,
        "dirty": member.dirty,
        "phase": member.phase,
        "done": member.done,
        "total": member.total,
        "held": member.held,
        "blockers": member.blockers,
        "problem": member.problem,
        "repair": member.repair,
    }


def say_sync(result: "SyncResult") -> None:
    verdict = "" if result.synced else "not synced: "
    output.say(f"{result.member}: {verdict}{result.message}")
    if result.hint:
        output.say(f"  {result.hint}")


def sync_json(result: "SyncResult") -> dict[str, object]:
    return {
        "name": result.member,
        "synced": result.synced,
        "message": result.message,
        "hint": result.hint,
    }
