"""The page's two drawings: a phase's graph, and a run's timeline."""

import re
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

from gsd_git.cli.render.report.markup import chip, fold, prose, tag
from gsd_git.reports.graph import Node
from gsd_git.reports.history import RunHistory
from gsd_git.wording import clock, dollars

# In pixels: a plan's box, the distance from one box to the next, and the room for waves' names.
_WIDTH, _HEIGHT, _ACROSS, _DOWN, _TOP = 320, 92, 368, 106, 26
_LEAST_ACROSS = 150


def graph(nodes: Sequence[Node]) -> Element:
    """Across, it goes by shares of its width, so that it can shrink to fit the page."""
    waves = [(name, list(own)) for name, own in groupby(nodes, lambda node: node.wave_name)]
    if len(waves) == 1:  # With no lines to draw, the boxes can fill the page's width.
        return tag("div", tag("div.wave", waves[0][0]), tag("div.boxes", *map(_box, nodes)))
    width = len(waves) * _ACROSS - (_ACROSS - _WIDTH)
    height = _TOP + max(len(own) for _, own in waves) * _DOWN
    corners: dict[str, tuple[int, int]] = {}
    boxes = []
    for column, (name, own) in enumerate(waves):
        across = f"left:{column * _ACROSS / width:.2%};width:{_WIDTH / width:.2%}"
        boxes.append(tag("div.wave", name, style=f"{across};top:0"))
        for row, node in enumerate(own):
            _, y = corners[node.id] = column * _ACROSS, _TOP + row * _DOWN
            boxes.append(_box(node, f"{across};top:{y}px;height:{_HEIGHT}px"))
    lines = (
        tag("path.after" if id in node.after else "path", d=_line(corners[id], corners[node.id]))
        for node in nodes
        for id in node.needs
        if id in corners and corners[id][0] < corners[node.id][0]  # Not those of a cycle.
    )
    drawing = tag("svg", *lines, viewBox=f"0 0 {width} {height}", preserveAspectRatio="none")
    size = f"height:{height}px;max-width:{width}px;min-width:{len(waves) * _LEAST_ACROSS}px"
    return tag("div.scroll", tag("div.graph", drawing, *boxes, style=size))


def _box(node: Node, style: str = "") -> Element:
    after = f"After {', '.join(node.needs)}" if node.needs else None
    partners = f"Lands with {', '.join(node.lands_with)}" if node.lands_with else None
    return tag(
        f"div.plan.{node.status}",
        # A task's id begins with its slice's, which the row above it shows.
        tag("header", tag("b", re.sub(r"^M[\w-]+/S\w+/", "", node.id)), chip(node.status)),
        tag("p", prose(node.title)),
        style=style,
        title="\n".join(filter(None, (node.id, node.title, after, partners, node.reason))),
    )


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


def timeline(run: RunHistory, *, is_open: bool) -> Element:
    def share(seconds: float) -> str:
        return f"{100 * seconds / max(run.seconds, 0.1):.1f}%"

    rows = []
    for unit in run.units:
        position = f"margin-left:{share(unit.after)};width:{share(unit.seconds or 0)}"
        is_retry = unit.attempt is not None and unit.attempt > 1
        rows += [
            tag("span", f"{unit.id} (attempt {unit.attempt})" if is_retry else unit.id),
            tag("div.track", tag(f"div.{unit.outcome}", style=position)),
            tag("span.number", clock(unit.seconds)),
            tag("span.number", dollars(unit.cost_usd)),
            chip(unit.outcome),
        ]
        if unit.reason:
            rows.append(tag("p.quiet", prose(unit.reason)))
    when = run.started[:16].replace("T", " ")
    parts = (f"on {run.target}", clock(run.seconds), dollars(run.cost_usd))
    facts = " · ".join(part for part in parts if part)
    last = {unit.id: unit.outcome for unit in run.units}.values()
    outcome = "held" if run.outcome == "done" and "held" in last else run.outcome
    about = tag("span.name", tag("code", run.command), tag("span.quiet", f" {facts}"))
    summary = (tag("span.id", when), about, chip(outcome))
    return fold(summary, tag("div.timeline", *rows), is_open=is_open)
