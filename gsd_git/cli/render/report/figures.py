"""The page's two drawings: a phase's graph, and a run's timeline."""

from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

from gsd_git.cli.render.report.markup import chip, tag
from gsd_git.reports.graph import Node
from gsd_git.reports.history import RunHistory
from gsd_git.wording import clock, dollars

# In pixels: a plan's box, the distance from one box to the next, and the room for waves' names.
_WIDTH, _HEIGHT, _ACROSS, _DOWN, _TOP = 200, 72, 256, 88, 32


def graph(nodes: Sequence[Node]) -> Element:
    corners: dict[str, tuple[int, int]] = {}
    boxes = []
    for column, (wave, members) in enumerate(groupby(nodes, lambda node: node.wave_name)):
        boxes.append(tag("div.quiet", wave, style=f"left:{column * _ACROSS}px;top:0"))
        for row, node in enumerate(members):
            x, y = corners[node.id] = column * _ACROSS, _TOP + row * _DOWN
            after = f"After {', '.join(node.needs)}" if node.needs else None
            partners = f"Lands with {', '.join(node.lands_with)}" if node.lands_with else None
            boxes.append(
                tag(
                    f"div.plan.{node.status}",
                    tag("header", tag("b", node.id), chip(node.status)),
                    tag("p", node.title),
                    style=f"left:{x}px;top:{y}px;width:{_WIDTH}px;height:{_HEIGHT}px",
                    title="\n".join(filter(None, (node.title, after, partners, node.reason))),
                )
            )
    lines = (
        tag("path.after" if id in node.after else "path", d=_line(corners[id], corners[node.id]))
        for node in nodes
        for id in node.needs
        if id in corners and corners[id][0] < corners[node.id][0]  # Not those of a cycle.
    )
    width = max(x for x, _ in corners.values()) + _WIDTH
    height = max(y for _, y in corners.values()) + _DOWN
    drawing = tag("svg", *lines, width=width, height=height)
    return tag("div.scroll", tag("div.graph", drawing, *boxes))


def _line(start: tuple[int, int], end: tuple[int, int]) -> str:
    def curve(x1: float, y1: float, x2: float, y2: float) -> str:
        return f"C{(x1 + x2) / 2} {y1} {(x1 + x2) / 2} {y2} {x2} {y2}"

    x1, y1 = start[0] + _WIDTH, start[1] + _HEIGHT / 2
    x2, y2 = end[0], end[1] + _HEIGHT / 2
    gap = _ACROSS - _WIDTH
    if x2 - x1 <= gap:
        return f"M{x1} {y1}{curve(x1, y1, x2, y2)}"
    # It passes the waves in between through the gap under a row, and so behind no box.
    y = y2 + _DOWN / 2
    return f"M{x1} {y1}{curve(x1, y1, x1 + gap, y)}H{x2 - gap}{curve(x2 - gap, y, x2, y2)}"


def timeline(run: RunHistory) -> Element:
    def share(seconds: float) -> str:
        return f"{100 * seconds / max(run.seconds, 0.1):.1f}%"

    rows = []
    for unit in run.units:
        position = f"margin-left:{share(unit.after)};width:{share(unit.seconds or 0)}"
        is_retry = unit.attempt is not None and unit.attempt > 1
        rows += [
            tag("span", f"{unit.id} (try {unit.attempt})" if is_retry else unit.id),
            tag("div.track", tag(f"div.{unit.outcome}", style=position)),
            tag("span.number", clock(unit.seconds)),
            tag("span.number", dollars(unit.cost_usd)),
            chip(unit.outcome),
        ]
        if unit.reason:
            rows.append(tag("p.quiet", unit.reason))
    when = run.started[:16].replace("T", " ")
    parts = (run.command, run.target, clock(run.seconds), dollars(run.cost_usd))
    facts = " · ".join(part for part in parts if part)
    last = {unit.id: unit.outcome for unit in run.units}.values()
    outcome = "held" if run.outcome == "done" and "held" in last else run.outcome
    title = tag("h3", f"{when} ", tag("span.quiet", facts + " "), chip(outcome))
    return tag("article", title, tag("div.timeline", *rows))
