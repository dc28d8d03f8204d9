import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from textwrap import wrap

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.errors import InputError
from gsd_git.model import Project
from gsd_git.project.discovery import discover
from gsd_git.reports.graph import Node, nodes_of
from gsd_git.reports.project_status import read_status
from gsd_git.wording import one_line

# With more lines than this side by side, words are easier to follow.
_MOST_LANES = 10
_FILLS = {"done": "#d3f0d8", "running": "#d2ebfa", "held": "#fbd9d7", "waiting": "#fcefc7"}


@read_only
@click.command()
@click.argument("name", metavar="[PHASE]", shell_complete=completers.phases, required=False)
@click.option("--mermaid", is_flag=True, help="Print it as a Mermaid flowchart.")
@options.workstream
@options.as_json
def graph(name: str | None, mermaid: bool, ws: str | None, as_json: bool) -> None:
    """Draw a phase's waves and dependencies. The default is the phase in hand."""
    if mermaid and as_json:
        raise click.UsageError("Use --mermaid or --json, not both.")
    discovery = discover(Path.cwd(), ws, need_repo=False)
    project_status = read_status(discovery)
    phases = tuple(phase for phase, _ in project_status.phases)
    phase = project_status.current or next(
        (phase for phase in reversed(phases) if phase.plans), None
    )
    if name is not None:
        phase = discovery.layout.find_phase(
            Project(phases, (), tuple(project_status.milestones)), name
        )
    if phase is None:
        raise InputError("no phase has plans yet", "`git gsd next` goes on from here.")
    nodes = nodes_of(next(found for each, found in project_status.phases if each is phase))
    if project_status.workstream:
        output.tell(f"Workstream {project_status.workstream}")
    if as_json:
        output.say_json({"phase": phase.id, "plans": [node._asdict() for node in nodes]})
    elif mermaid:
        output.say("\n".join(_mermaid(nodes)))
    else:
        output.say(phase.heading)
        _draw(nodes)


def _draw(nodes: Sequence[Node]) -> None:
    rows = _lanes(nodes)
    if max((len(cells) for cells, _ in rows), default=0) > 2 * _MOST_LANES:
        rows = [("", "")] * len(nodes)
    is_drawn = any(below for _, below in rows)
    lanes = max((len(cells) for cells, _ in rows), default=0)
    ids = max((output.width(node.id) for node in nodes), default=0)
    is_narrowed = output.is_terminal() or "COLUMNS" in os.environ
    columns = shutil.get_terminal_size().columns if is_narrowed else sys.maxsize
    wave, seen = "", set()
    for node, (cells, below) in zip(nodes, rows, strict=True):
        label = node.wave_name.replace("In a cycle", "Cycle")
        label, wave = "" if label == wave else label, label
        start = f"{label:<8}{cells:<{lanes}} {output.padded(node.id, ids)}  {node.status:<7}  "
        output.say(output.fitted(start + one_line(node.title), columns), node.status)
        unseen = [id for id in node.needs if not (is_drawn and id in seen)]
        margin = f"{'':8}{below:<{lanes}} {'':{ids}}  "
        for note in filter(None, (f"after {', '.join(unseen)}" * bool(unseen), node.reason)):
            for line in wrap(note, max(20, columns - len(margin)), break_on_hyphens=False):
                output.say(margin + line)
        seen.add(node.id)


def _lanes(nodes: Sequence[Node]) -> list[tuple[str, str]]:
    """For each plan its row, and the lines that go on below it, as in `git log --graph`.

    A line runs down from a plan to the last one that needs it.
    """
    last_need = {id: number for number, node in enumerate(nodes) for id in node.needs}
    lanes: dict[int, str] = {}
    rows, own = [], -1
    for number, node in enumerate(nodes):
        joined = [lane for lane, id in lanes.items() if id in node.needs]
        ended = [lane for lane in joined if last_need[lanes[lane]] == number]
        # A dot just below another means that it needs that one.
        taken = {*lanes, own} if node.needs else {*lanes}
        own = min(ended or set(range(len(lanes) + 2)) - taken)
        left, right = min([own, *joined]), max([own, *joined])
        cells = ""
        for lane in range(max([own, *lanes]) + 1):
            if lane in joined:
                shapes = "╰┴╯" if lane in ended else "├┼┤"
                shape = shapes[(lane > left) + (lane == right)]
            else:
                shape = "│" if lane in lanes else "─" if left < lane < right else " "
            cells += (_dot(node) if lane == own else shape) + ("─" if left <= lane < right else " ")
        lanes = {lane: id for lane, id in lanes.items() if lane not in ended}
        if last_need.get(node.id, -1) > number:
            lanes[own] = node.id
        below = " ".join("│" if n in lanes else " " for n in range(max(lanes, default=-1) + 1))
        rows.append((cells, below))
    return rows


def _dot(node: Node) -> str:
    return "●" if node.needs else "○"


def _mermaid(nodes: Sequence[Node]) -> Iterator[str]:
    def label(text: str) -> str:
        """Mermaid reads HTML, Markdown and its own directives, even between quotes."""
        return re.sub(
            r"(?![ ,.-])[ -/:-@[-`{-~°¶]", lambda found: f"#{ord(found[0])};", one_line(text, 60)
        )

    ids = dict.fromkeys([node.id for node in nodes] + [id for node in nodes for id in node.needs])
    names = {id: f"p{number}" for number, id in enumerate(ids)}
    yield "flowchart LR"
    for number, (wave, members) in enumerate(groupby(nodes, lambda node: node.wave_name)):
        yield f'  subgraph w{number}["{wave}"]'
        for node in members:
            text = f"{label(node.id)}, {node.status}<br>{label(node.title)}"
            yield f'    {names[node.id]}["{text}"]' + f":::{node.status}" * (node.status in _FILLS)
        yield "  end"
    inside = {node.id for node in nodes}
    yield from (f'  {names[id]}(["{label(id)}"])' for id in ids if id not in inside)
    for node in nodes:
        yield from (f"  {names[id]} --> {names[node.id]}" for id in node.depends_on)
        yield from (f"  {names[id]} -.-> {names[node.id]}" for id in node.after)
    for status in (status for status in _FILLS if any(node.status == status for node in nodes)):
        yield f"  classDef {status} fill:{_FILLS[status]},color:#111"
