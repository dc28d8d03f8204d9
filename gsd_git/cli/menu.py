"""Numbered choices on a terminal. None is a default, so a stray Enter does nothing."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from gsd_git.cli import output
from gsd_git.wording import printable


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


def read_line(question: str, suffix: str = ": ") -> str | None:
    """None at the end of input. It can be edited, and a paste is one answer whatever its lines."""
    import readline

    readline.parse_and_bind("set enable-bracketed-paste on")
    prompt = question + suffix
    if not output.is_terminal():  # `input` would write it to stdout, which is the answer.
        click.echo(prompt, nl=False, err=True)
        prompt = ""
    try:
        return printable(input(prompt)).strip()
    except UnicodeDecodeError:
        output.tell("That is not UTF-8.")
        return read_line(question, suffix)
    except EOFError:
        output.tell("")
        return None
    except KeyboardInterrupt:
        output.tell("")
        raise


def drop_typed_ahead() -> None:
    """What was typed for an earlier question must not answer this one, or reach the shell."""
    import termios

    with suppress(termios.error):
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
