"""Numbered choices on a terminal. None is a default, so a stray Enter does nothing."""

import sys
from collections.abc import Sequence

import click

from gsd_git.cli import output


def pick(labels: Sequence[str], leaving: str) -> str | None:
    """None if the person leaves, or their input ends."""
    keys = {str(number): label for number, label in enumerate(labels, 1)}
    output.tell("")
    for key, label in {**keys, "q": leaving}.items():
        output.tell(output.wrapped(label, f"{key:>3}. "))
    while (typed := read_line("Choose")) is not None and typed.lower() != "q":
        if typed in keys:
            return keys[typed]
        output.tell("Type one of the numbers, or q.")
    return None


def read_line(question: str) -> str | None:
    """None at the end of input."""
    click.echo(f"{question}: ", nl=False, err=True)
    line = b""
    try:
        line = sys.stdin.buffer.readline()
    finally:
        if not line.endswith(b"\n"):
            output.tell("")
    return line.decode(errors="replace").strip() if line else None
