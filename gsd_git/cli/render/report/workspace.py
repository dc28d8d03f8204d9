"""A workspace's page: what concerns all members, then each one's own report."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from gsd_git.cli.render.report import figures, progress
from gsd_git.cli.render.report.markup import Child, fold, meter, prose, quiet, table, tag
from gsd_git.cli.render.report.open_work import open_work, sentence
from gsd_git.cli.render.report.page import NOTHING_OPEN, document, sections_of, subsections
from gsd_git.reports.overview import Overview, counts_of
from gsd_git.workspaces.graph import workspace_nodes
from gsd_git.workspaces.progress import MemberStatus, WorkspaceStatus


def workspace_html(found: WorkspaceStatus, overviews: Mapping[str, Overview]) -> str:
    """`overviews` are by the members' labels. One that cannot be opened has none."""
    counts = [_counts(member, overviews) for member in found.members]
    total = sum(done for done, _ in counts), sum(every for _, every in counts)
    command, why = found.next
    top = [
        *progress.totals(total, list(overviews.values()), [m.status for m in found.members]),
        tag("p", "Next step: ", tag("code", command))
        if command
        else tag("p", prose(sentence(why))),
    ]
    own = {label: sections_of(each) for label, each in overviews.items()}
    rows = (_row(member, overviews) for member in found.members)
    sections: dict[str, list[Child]] = {
        "Progress": [
            table(("Member", "Phase", "Status", "Done"), rows, wide="Phase")
            if found.members
            else quiet("The workspace has no members."),
            *_plans(found),
        ],
        "Open": list(_open(found, overviews)) or [quiet(NOTHING_OPEN)],
        "Evidence": [_member(label, overviews, own[label]["Evidence"]) for label in own],
        "Members": [_member(label, overviews, _rest(own[label]), is_open=False) for label in own],
    }
    return document(f"Workspace {found.workspace.name}", [], top, sections)


def _counts(member: MemberStatus, overviews: Mapping[str, Overview]) -> tuple[int, int]:
    overview = overviews.get(member.label)
    return counts_of(overview.phases) if overview else member.status.counts


def _name(label: str, overviews: Mapping[str, Overview]) -> Element:
    """Commands know a member by its folder, and people by its project's name."""
    name = overviews[label].name if label in overviews else ""
    if name in ("", label.partition("/")[0]):
        return tag("span.name", label)
    return tag("span.name", prose(name), tag("span.quiet", f" ({label})"))


def _row(member: MemberStatus, overviews: Mapping[str, Overview]) -> list[Child]:
    phase, overview = member.status.position, overviews.get(member.label)
    where: list[Child] = [None, None]
    if phase:
        views = overview.phases if overview else []
        name = next((v.phase.name for v in views if v.full_id == phase.id), phase.name)
        where = [prose(f"{phase.id} {name}"), progress.phase_chip(phase.status)]
    done, total = _counts(member, overviews)
    return [_name(member.label, overviews), *where, meter(done, total) if total else None]


def _plans(found: WorkspaceStatus) -> Iterator[Child]:
    lines = [f"{plan.name} depends on {other.name}." for plan, other in found.edges]
    lines += [f"These plans land together: {', '.join(group)}." for group in found.groups]
    if nodes := workspace_nodes(found):
        yield from (tag("h3", "Plans of the current phases"), figures.graph(nodes))
    if lines:
        yield tag("ul", *(tag("li", line) for line in lines))
    if check := found.workspace.check:
        yield tag("p", "Every change must pass the workspace's check: ", tag("code", check))


def _open(found: WorkspaceStatus, overviews: Mapping[str, Overview]) -> Iterator[Child]:
    if found.faults:
        yield tag("ul", *(tag("li", prose(sentence(each))) for each in found.faults))
    for member in found.members:
        if parts := open_work(member.status):
            yield _member(member.label, overviews, parts)


def _rest(sections: Mapping[str, list[Child]]) -> list[Child]:
    rest = {name: parts for name, parts in sections.items() if name not in ("Open", "Evidence")}
    return list(subsections(rest))


def _member(
    label: str, overviews: Mapping[str, Overview], parts: list[Child], *, is_open: bool = True
) -> Element:
    return fold([_name(label, overviews)], *parts, is_open=is_open, kind="group")
