"""Words on the command line, with or without quotes, and the phase that may come before them."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.wording import printable

# Such as 2, 2.1, 2a, O2, #2, S02, M001/S02 or 02-export.
_LIKE_A_PHASE = regex(r"(?i)\W?[a-z]?\d[\d.,/-]*[a-z]?\W?|\d[\d.]*-.*|M\d.*/.*")


def words_argument(
    metavar: str, **more: Any
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.argument("words", metavar=metavar, nargs=-1, callback=_trimmed, **more)


def _trimmed(_: click.Context, __: click.Parameter, words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.strip() for word in words if word.strip())


def phase_and_text(
    context: Context, words: Sequence[str], *, needs_phase: bool = True
) -> tuple[str | None, str]:
    """What may be a mistyped phase is refused, since an agent would be paid to work on it.

    Without `needs_phase`, one word can be the text, and quoted text may begin with a number.
    """
    text = printable(" ".join(words))
    found = re.match(r"(?is)(?:phase[\s-]*(?=\S?\d))?(\S+)\s*(.*)", text)
    if not found:
        return None, ""
    first, rest = found[1].rstrip(":,") or found[1], found[2]
    if rest and not needs_phase and len(words) == 1:
        return None, text
    try:
        context.layout.find_phase(load_project(context), first)
    except InputError as error:
        number = first.upper().removeprefix(f"{context.config.project_code}-".upper())
        if not _LIKE_A_PHASE.fullmatch(number[:80]) and (rest or not needs_phase):
            return None, text
        how = "name the phase before it" if needs_phase else "put several words in quotes"
        hint = f"{error.hint or ''}\nIf it is meant as text, {how}.".strip()
        raise InputError(error.message, hint) from error
    return first, rest
