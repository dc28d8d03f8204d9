"""A phase's graph: drawn for a terminal, as a Mermaid flowchart, and as JSON."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from textwrap import wrap

from gsd_git.cli import output
from gsd_git.cli.render.tables import fitted, padded, width
from gsd_git.reports.graph import Node
from gsd_git.wording import one_line

# With more lines than this side by side, words are easier to follow.
_MOST_LANES = 10
_FILLS = {"done": "#d3f0d8", "running": "#d2ebfa", "held": "#fbd9d7", "waiting": "#fcefc7"}


def say_graph(nodes: Sequence[Node]) -> None:
    rows = _lanes(nodes)
    lanes_width = max((len(cells) for cells, _ in rows), default=0)
    if lanes_width > 2 * _MOST_LANES:
        rows = [("", "")] * len(nodes)
        lanes_width = 0
    has_lines = any(below for _, below in rows)
    id_width = max((width(node.id) for node in nodes), default=0)
    is_narrowed = output.is_terminal() or "COLUMNS" in os.environ
    columns = shutil.get_terminal_size().columns if is_narrowed else sys.maxsize
    last_wave = ""
    drawn: set[str] = set()
    for node, (cells, below) in zip(nodes, rows, strict=True):
        wave = node.wave_name.replace("In a cycle", "Cycle")
        label = "" if wave == last_wave else wave
        last_wave = wave
        start = f"{label:<8}{cells:<{lanes_width}} {padded(node.id, id_width)}  {node.status:<7}  "
        output.say(fitted(start + one_line(node.title), columns), node.status)
        margin = f"{'':8}{below:<{lanes_width}} {'':{id_width}}  "
        for note in _notes(node, drawn):
            for line in wrap(note, max(20, columns - len(margin)), break_on_hyphens=False):
                output.say(margin + line)
        if has_lines:
            drawn.add(node.id)


def _notes(node: Node, drawn: Collection[str]) -> Iterator[str]:
    if undrawn := [id for id in node.needs if id not in drawn]:
        yield f"after {', '.join(undrawn)}"
    if node.lands_with:
        yield f"lands with {', '.join(node.lands_with)}"
    if node.reason:
        yield node.reason


def _lanes(nodes: Sequence[Node]) -> list[tuple[str, str]]:
    """For each plan its row, and the lines that go on below it, as in `git log --graph`.

    A line runs down from a plan to the last one that needs it.
    """
    last_need = {id: number for number, node in enumerate(nodes) for id in node.needs}
    lanes: dict[int, str] = {}
    rows = []
    own = -1
    for number, node in enumerate(nodes):
        joined = [lane for lane, id in lanes.items() if id in node.needs]
        ended = [lane for lane in joined if last_need[lanes[lane]] == number]
        # A dot just below another means that it needs that one.
        taken = {*lanes, own} if node.needs else {*lanes}
        own = min(ended or set(range(len(lanes) + 2)) - taken)
        cells = _row("●" if node.needs else "○", own, lanes, joined, ended)
        lanes = {lane: id for lane, id in lanes.items() if lane not in ended}
        if last_need.get(node.id, -1) > number:
            lanes[own] = node.id
        below = ("│" if lane in lanes else " " for lane in range(max(lanes, default=-1) + 1))
        rows.append((cells, " ".join(below)))
    return rows


def _row(dot: str, own: int, lanes: Collection[int], joined: list[int], ended: list[int]) -> str:
    """The dot in its own lane, with a line across to each lane that it joins."""
    left, right = min([own, *joined]), max([own, *joined])
    cells = ""
    for lane in range(max([own, *lanes]) + 1):
        if lane == own:
            cells += dot
        elif lane in joined:
            first, middle, last = ("╰", "┴", "╯") if lane in ended else ("├", "┼", "┤")
            cells += {left: first, right: last}.get(lane, middle)
        elif lane in lanes:
            cells += "│"
        else:
            cells += "─" if left < lane < right else " "
        cells += "─" if left <= lane < right else " "
    return cells


def flowchart(nodes: Sequence[Node]) -> Iterator[str]:
    named = [id for node in nodes for id in (*node.needs, *node.lands_with)]
    ids = dict.fromkeys([node.id for node in nodes] + named)
    names = {id: f"p{number}" for number, id in enumerate(ids)}
    yield "flowchart LR"
    for number, (wave, members) in enumerate(groupby(nodes, lambda node: node.wave_name)):
        yield f'  subgraph w{number}["{wave}"]'
        for node in members:
            text = f"{_escaped(node.id)}, {node.status}<br>{_escaped(node.title)}"
            style = f":::{node.status}" if node.status in _FILLS else ""
            yield f'    {names[node.id]}["{text}"]{style}'
        yield "  end"
    inside = {node.id for node in nodes}
    yield from (f'  {names[id]}(["{_escaped(id)}"])' for id in ids if id not in inside)
    for node in nodes:
        yield from (f"  {names[id]} --> {names[node.id]}" for id in node.depends_on)
        yield from (f"  {names[id]} -.-> {names[node.id]}" for id in node.after)
        yield from (f"  {names[id]} ===|lands with| {names[node.id]}" for id in node.lands_with)
    for status, fill in _FILLS.items():
        if any(node.status == status for node in nodes):
            yield f"  classDef {status} fill:{fill},color:#111"


def _escaped(text: str) -> str:
    """Mermaid reads HTML, Markdown and its own directives, even between quotes."""
    punctuation = r"(?![ ,.-])[ -/:-@[-`{-~°¶]"
    return re.sub(punctuation, lambda found: f"#{ord(found[0])};", one_line(text, 60))


def node_json(node: Node) -> dict[str, object]:
    return {
        "id": node.id,
        "title": node.title,
        "status": node.status,
        "wave": node.wave,
        "depends_on": node.depends_on,
        "after": node.after,
        "lands_with": node.lands_with,
        "reason": node.reason,
    }
