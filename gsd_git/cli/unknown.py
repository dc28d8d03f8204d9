"""The error for a command that does not exist, with what may have been meant."""

import difflib
from collections.abc import Collection, Sequence

from gsd_git.cli import catalogue, upstream_names
from gsd_git.errors import InputError
from gsd_git.wording import one_line


def no_such_command(words: Sequence[str], commands: Collection[str]) -> InputError:
    names = upstream_names.without_prefix(words)
    typed = " ".join(words[:2] if words[0] in commands or names[:1] == [*words[1:2]] else words[:1])
    return InputError(f"there is no command {one_line(typed, 60)}", _hint(names, commands))


def _hint(names: Sequence[str], commands: Collection[str]) -> str:
    if advice := upstream_names.advice_on(names, commands):
        return advice.sentence
    if not names:
        return "`git gsd` by itself offers the next step, and `git gsd help` lists the commands."
    if names[0] in commands:
        return f"Here that command is `git gsd {names[0]}`."
    hidden = {each.name for each in catalogue.ENTRIES.values() if each.summary == catalogue.HIDDEN}
    if close := difflib.get_close_matches(names[0], set(commands) - hidden, n=2, cutoff=0.65):
        return f"Did you mean {' or '.join(close)}?"
    return "`git gsd help` lists the commands."
