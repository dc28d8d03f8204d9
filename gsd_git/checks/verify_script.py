"""A verify command as a script whose status says whether it passed, and as a waiver names it."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gsd_git.patterns import regex
from gsd_git.planning.markdown.verify import unescaped
from gsd_git.planning.relocation import relocate
from gsd_git.planning.shell_text import (
    Command,
    NotShell,
    Pipeline,
    every_pipeline,
    parse,
    simple_commands,
)
from gsd_git.store.records import slug

# Text to insert, and where.
_Insertion = tuple[int, str]

# These only show or reshape what they are given, so their success proves nothing.
_VIEWERS = ("tail", "head", "tee", "cat", "less", "more", "nl", "cut", "sort", "uniq", "tr", "sed")
_SEARCHERS = ("grep", "egrep", "fgrep", "rg")
_ENDLESS = regex(r"(yes|while|until|ping)\b|.*\b(tail|logs|journalctl)\b.* (-[fF]|--follow)\b")
# Preparing and tidying, which may fail although the work is sound.
_CHORES = ("", "source", ".", "export", "mkdir", "rm", "rmdir", "kill", "pkill", "killall", "wait")
_SAYS_PASSED = regex(r"(?i)\b(ok|pass(ed)?|success)\b")
_EXCUSE = regex(r"(?i)\b(expected|correctly|ok|pass|no|0|skip\w*|warn\w*|optional|ignor\w+)\b")

# `gsd_view` reads on after `head` has had enough, so that what feeds it can finish. It gives up
# after 16 MiB with SIGPIPE's status, and a command that was cut short so has not failed.
_FUNCTIONS = """\
gsd_view() {
  "$@" || return
  [ $(head -c 16777216 | wc -c) -lt 16777216 ] || return 141
}
gsd_status() {
  case " $* " in *" 141 "*) return 0 ;; esac
  while [ $# -gt 1 ] && [ "$1" = 0 ]; do shift; done
  return "$1"
}
"""
# No quoting suits every place where a path can stand, such as Python within quotes within a
# here-document. So a worktree whose path needs quotes is reached by a link whose path does not.
_LINK = "/gsd-link-to-the-worktree"
_THROUGH_LINK = f"""\
folder=$(mktemp -d /tmp/gsd-XXXXXXXX) || exit
trap 'rm -f "$folder/tree"; rmdir "$folder"' EXIT
ln -s "$1" "$folder/tree" || exit
link={_LINK}
"$BASH" -c "${{2//$link/$folder/tree}}"
"""
# Worktrees are kept in a folder that has the checkout's name and a digest.
_WORKTREE = regex(r"/(?P<name>[^/]+)-[0-9a-f]{8}/wt-[0-9a-f]{8}(?:/(?P<member>[^/]+))?$")
_PATH = regex(r"(?<![\w./~})-])(?=((?:~|\$HOME)?/[^\n;&|]{1,400}))")


def script_for(command: str, checkout: Path, worktree: Path, project_dir: str) -> list[str]:
    """What to run in `worktree / project_dir`."""
    needs_quotes = shlex.quote(str(worktree)) != str(worktree)
    command = relocate(command, checkout, worktree, written_as=_LINK if needs_quotes else "")
    script = _with_failures_shown(command)
    if _LINK in script:
        return ["bash", "-c", _THROUGH_LINK, "bash", str(worktree), script]
    return ["bash", "-c", script]


def _with_failures_shown(command: str) -> str:
    try:
        top = parse(command)
    except NotShell:
        return command  # Bash will say what is wrong.
    # A command that minds these things itself knows best.
    pipes = [] if "PIPESTATUS" in command else list(_past_viewers(top))
    lines = [] if re.search(r"\bset +[-+][a-z]*e", command) else list(_line_checks(top, command))
    pieces = [_FUNCTIONS] if pipes else []
    position = 0
    for at, text in sorted([*_verdicts(top), *pipes, *lines], key=lambda insertion: insertion[0]):
        pieces += [command[position:at], text]
        position = at
    return "".join(pieces) + command[position:]


def _past_viewers(top: Sequence[Pipeline]) -> Iterator[_Insertion]:
    """Gives `a | tail` the status of `a`."""
    for pipeline in every_pipeline(top):
        if viewers := _viewers(pipeline):
            yield pipeline.start, "{ "
            yield from ((viewer.start, "gsd_view ") for viewer in viewers)
            statuses = f"${{PIPESTATUS[@]: -{len(viewers) + 1}}}"
            check = f'gsd_status "{statuses}"'
            if pipeline.commands[-len(viewers) - 1].program == "timeout":
                check += " || [ $? = 124 ]"  # It is there to end a server.
            yield pipeline.end, f"; {check}; }}"


def _viewers(pipeline: Pipeline) -> list[Command]:
    """Those at its end, if they hide a status that counts."""
    commands = pipeline.commands
    count = len(commands)
    while count > 1 and (commands[count - 1].words or [""])[0] in _VIEWERS:
        count -= 1
    feeder = commands[count - 1]
    # As in `tsc | grep error | head`, where finding nothing is the good result.
    is_filter = count > 1 and feeder.program in _SEARCHERS
    is_endless = _ENDLESS.match(" ".join(commands[0].words)[:200])
    is_left = pipeline.is_negated or pipeline.separator == "&" or is_filter or is_endless
    return [] if is_left else commands[count:]


def _verdicts(pipelines: Sequence[Pipeline], *, is_branch: bool = False) -> Iterator[_Insertion]:
    """Makes `a || echo FAIL` fail."""
    for number, pipeline in enumerate(pipelines):
        before = pipelines[number - 1] if number else None
        following = pipelines[number + 1 : number + 2]
        if _reports_failure(pipeline, before, is_branch) and not any(map(_exits, following)):
            yield pipeline.start, "{ "
            yield pipeline.end, "; exit 1; }"
        for command in pipeline.commands:
            if command.inner:
                is_chosen = command.words == ["if"] or (before and before.separator in ("&&", "||"))
                yield from _verdicts(command.inner, is_branch=bool(is_chosen))


def _reports_failure(pipeline: Pipeline, before: Pipeline | None, is_branch: bool) -> bool:
    said = _said(pipeline)
    joint = before.separator if before else ""
    if not said or (_EXCUSE.search(said) and not re.match(r"\W*FAIL(ED)?(:| -)", said)):
        return False
    if before and joint == "||":
        return bool(re.search(r"(?i)\bfail(ed)?\b", said) or _SAYS_PASSED.search(_said(before)))
    return (is_branch or joint == "&&") and bool(re.search(r"\bFAIL(ED)?\b(?!.*\$)", said))


def _said(pipeline: Pipeline) -> str:
    argv = pipeline.commands[0].argv
    is_echo = len(pipeline.commands) == 1 and argv[:1] in (["echo"], ["printf"])
    return " ".join(argv[1:])[:200] if is_echo else ""


def _exits(pipeline: Pipeline) -> bool:
    return pipeline.commands[0].program in ("exit", "return", "false")


def _line_checks(top: Sequence[Pipeline], text: str) -> Iterator[_Insertion]:
    """Stops at the first line that fails, where the shell would go by the last alone."""
    for number, pipeline in enumerate(top):
        if pipeline.separator in ("&&", "||", "&"):
            continue
        before = top[number - 1] if number else None
        following = top[number + 1] if number + 1 < len(top) else None
        if before and before.separator == "&&" and _is_alarm(pipeline, before):
            yield pipeline.end, " || true"
        elif following and _counts(pipeline, following, following is top[-1], text):
            yield pipeline.end, " || exit"


def _is_alarm(pipeline: Pipeline, before: Pipeline) -> bool:
    """As in `grep -q TODO a && exit 1`, which is sound when it does not get that far."""
    return pipeline.commands[0].argv == ["exit", "1"] or _reports_failure(pipeline, before, False)


def _counts(pipeline: Pipeline, following: Pipeline, is_last: bool, text: str) -> bool:
    is_chore = all(command.program in _CHORES for command in simple_commands([pipeline]))
    if is_chore or "$?" in text[following.start : following.end] or "PIPESTATUS" in text:
        return False
    if pipeline.separator == "\n" or _viewers(pipeline):
        return True
    # `a; b` is how people say that `a` may fail, unless `b` could not prove anything.
    return is_last and following.commands[0].program in ("echo", "rm", "kill")


def is_same_command(planned: str, given: str) -> bool:
    """Allowing for entities, folded lines, a lost comment, and paths that lead to a worktree."""
    given = given.strip()
    if re.fullmatch(r"`[^`]+`", given):
        given = given[1:-1]
    return any(
        _is_same_text(seen, written)
        for written in {given, unescaped(given)}
        for command in {planned, _without_comments(planned)}
        for seen in (command, *_relocated(command, written))
    )


def _without_comments(command: str) -> str:
    """YAML takes a `#` for a comment of its own."""
    with suppress(NotShell):
        if (pipelines := parse(command)) and "<<" not in command:
            return command[pipelines[0].start : pipelines[-1].end]
    return command


def _is_same_text(one: str, other: str) -> bool:
    """A line's end, with or without a backslash, stands for any space."""
    first, second = (
        re.split(r"(\s+)", re.sub(r"\\(?=\s)", "", text).strip()) for text in (one, other)
    )
    gaps = zip(first[1::2], second[1::2], strict=False)
    return first[::2] == second[::2] and all(a == b or "\n" in a + b for a, b in gaps)


def _relocated(planned: str, given: str) -> Iterator[str]:
    """The command as its prompt had it, if `given` shows where the agent worked."""
    for folder in _folders(given):
        match = _WORKTREE.search(folder)
        # A member's worktree is a folder further down, which has its name again.
        if match and slug(match["member"] or match["name"]) == (name := match["name"]):
            named = (f for f in _folders(planned) if slug(Path(f).name) == name)
            yield relocate(planned, Path(next(named, f"/{name}")), Path(folder))
        elif os.path.exists(f"{folder}/.git"):  # It worked in the checkout.
            yield relocate(planned, Path(folder), Path(folder))


def _folders(command: str) -> Iterator[str]:
    """Every start of its first few absolute paths, which may have spaces in them."""
    for path in islice(_PATH.finditer(command), 10):
        for end in re.finditer(r"""(?<=[^/])(?:[/\s"')]|$)""", path[1]):
            yield path[1][: end.start()]
