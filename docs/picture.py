"""Draws the README's picture from what the demo prints on a terminal. `make picture` runs this."""

import io
import os
import pty
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

COLUMNS = 96
# Progress, paths that only this run has, and details that a first look can do without.
LEFT_OUT = re.compile(
    r"(Agent|Check|Cost|Moved main|[\d-]+):|  (note|work|saved):| {10}|  run: .*by hand"
    r"|  \|(?! \w+Error)"
)
# A line that begins like this is set in bold, after a blank one.
HEADING = re.compile(r"[\d-]+ (?=landed|held)|Landed:")
ABSOLUTE_PATH = re.compile(r"(?<![\w.])/[\w.]")
# Its own background, so that it reads the same on a light page and on a dark one.
THEME = TerminalTheme(
    (22, 27, 34),
    (230, 237, 243),
    [
        (72, 79, 88),
        (255, 123, 114),
        (63, 185, 80),
        (210, 153, 34),
        (88, 166, 255),
        (188, 140, 255),
        (57, 197, 207),
        (177, 186, 196),
    ],
)
# Rich's own template loads a font from the web.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" role="img" xmlns="http://www.w3.org/2000/svg">
<title>git gsd wave lands two plans with proof, and holds two others</title>
<style>
text {{ font: {char_height}px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}{matrix}</g>
</svg>
"""


def record(command: list[str]) -> str:
    """All that it prints on a terminal. A dumb one has colours, but no live table to redraw."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "dumb", "COLUMNS": str(COLUMNS), "NO_COLOR": ""}
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    screen = b""
    with subprocess.Popen(command, env=env, **streams) as process:
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    text = screen.decode().replace("\r\n", "\n")
    if process.returncode:
        sys.exit(f"{text}\nThe command failed, so nothing was drawn.")
    return text


def wave_in(output: str) -> Iterator[Text]:
    """The demo's wave, from its command to the blank line after it."""
    step = re.search(r"(?ms)^\$ git gsd wave .*?(?=\n\n)", output)
    if not step:
        sys.exit("The demo ran no wave, so nothing was drawn.")
    for line in map(Text.from_ansi, step[0].splitlines()):
        if heading := HEADING.match(line.plain):
            line.stylize("bold", *heading.span())
            yield Text()
        if LEFT_OUT.match(line.plain):
            continue
        if ABSOLUTE_PATH.search(line.plain):
            sys.exit(f"{line.plain}\nThis has a path, so nothing was drawn. Add it to LEFT_OUT.")
        yield line


def drawn(output: str) -> str:
    console = Console(file=io.StringIO(), record=True, width=COLUMNS, color_system="truecolor")
    for line in wave_in(output):
        first, *rest = line.wrap(console, COLUMNS - 4)
        for part in (Text(" ") + first, *(Text("   ") + each for each in rest)):
            part.rstrip()
            console.print(part)
    title = "git gsd demo (some lines left out)"
    return console.export_svg(title=title, theme=THEME, code_format=TEMPLATE, unique_id="demo")


if __name__ == "__main__":
    demo = record([sys.executable, "-m", "gsd_git", "demo"])
    Path(__file__).with_name("demo.svg").write_text(drawn(demo), encoding="utf-8")
