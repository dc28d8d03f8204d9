"""Whether a shell command is one that an agent may run."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gsd_git.agents import access
from gsd_git.agents.acp.shell_paths import Refused, filled_in, is_inside, literal, paths_for
from gsd_git.agents.runtime import Launch
from gsd_git.patterns import regex
from gsd_git.planning.shell_text import (
    Command,
    NotShell,
    Pipeline,
    parse_strictly,
    simple_commands,
    unquoted,
    with_substituted,
)

_LOOPS = ("for", "while", "until")
_GIT_VALUES = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_CURL_FLAGS = regex(r"-[fiILsSv]+|--(fail|include|silent|show-error|retry-connrefused)")
_CURL_VALUES = regex(r"-[fiILsSv]*[dHmwX]|--(data|header|json|max-time|request|retry)")
# These change which program a name stands for, or turn off the guards.
_STEERING = regex(r"(PATH|CDPATH|HOME|ENV|BASH_ENV|(LD|DYLD|GIT|GSD)_\w+)\+?=")
_STREAM = regex(r"/dev/(std(in|out|err)|fd/[012])")
_SHELL_OPTION = regex(r"[-+][euvxE]*o?|errexit|nounset|pipefail|xtrace")
_TEXT_OPTIONS = {"cut": r"-d|--delimiter", "grep": r"-[A-Za-z]*[ABCem]|--regexp"}
_ONE_WORD = regex(r"""(?s)(?>[^'"\\$*?[{]|\\.|'[^']*'|"(?>[^"\\]|\\.)*+")*+""")
_MOST_FOLDERS = 16


def may_run(script: str, folder: Path, launch: Launch) -> bool:
    try:
        _Judge(launch).script(script, {folder})
    except (Refused, ValueError, RecursionError):
        return False
    return is_inside(folder, launch)


def pushes(script: str) -> bool:
    try:
        commands = simple_commands(with_substituted(parse_strictly(script)))
    except NotShell:
        return _seems_to_push(script)
    for command in commands:
        runs_text = {*access.SHELLS, "eval"} & set(map(os.path.basename, command.argv))
        if _is_push(command.argv) or (runs_text and _seems_to_push(" ".join(command.words))):
            return True
    return False


def _seems_to_push(text: str) -> bool:
    return _is_push(re.split(r"""[\s;&|()`'"\\]+""", text))


def _is_push(words: Sequence[str]) -> bool:
    """Also behind a program such as `env` or `timeout`."""
    awaits_subcommand = is_value = False
    for word in words:
        if awaits_subcommand and (is_value or word.startswith("-")):
            is_value = not is_value and word in _GIT_VALUES
        elif awaits_subcommand and word == "push":
            return True
        else:
            awaits_subcommand = os.path.basename(word) == "git"
    return False


def _without_text(program: str, operands: Sequence[str]) -> Iterator[str]:
    """A pattern or a delimiter names no file, unless the shell may make several words of it."""
    gives_pattern = re.compile(r"-[A-Za-z]*[ef]|--regexp|--file(=|$)").match
    awaits_pattern = program == "grep" and not any(map(gives_pattern, operands))
    is_value = False
    for word in operands:
        is_pattern = awaits_pattern and not is_value and not word.startswith("-")
        if not ((is_value or is_pattern) and _ONE_WORD.fullmatch(word)):
            yield word
        awaits_pattern = awaits_pattern and not is_pattern
        is_value = not is_value and bool(re.fullmatch(_TEXT_OPTIONS.get(program, ""), word))


class _Judge:
    """Its methods raise Refused. Each takes the folders that the shell may be in by then."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._open = access.open_commands(launch)
        self._exact = {*access.exact_commands(launch), *access.scripts(launch)}
        elsewhere = (os.devnull, *access.temporary_paths(launch))
        self._elsewhere = [os.path.realpath(path) for path in elsewhere]

    def script(self, text: str, folders: set[Path]) -> None:
        if text.strip() not in self._exact:
            self._pipelines(parse_strictly(text), folders)

    def _pipelines(self, pipelines: Sequence[Pipeline], folders: set[Path]) -> set[Path]:
        """Gives the folders that it may end in."""
        ever, before = set(folders), ""
        for pipeline in pipelines:
            after = {each for c in pipeline.commands for each in self._command(c, folders)}
            ever |= after
            # Only `&&` makes it sure that a `cd` has worked.
            is_sure = pipeline.separator == "&&" and before != "||" and not pipeline.is_negated
            folders, before = after if is_sure else set(ever), pipeline.separator
            if len(ever) > _MOST_FOLDERS:
                raise Refused
        return ever

    def _command(self, command: Command, folders: set[Path]) -> set[Path]:
        self._pipelines(command.substituted, folders)
        for operator, target in command.redirections:
            is_stream = operator.endswith("&") and re.fullmatch(r"\d+|-", target)
            if not (is_stream or _STREAM.fullmatch(unquoted(target)) or "<<" in operator):
                self._own(self._paths(target, folders))
        if command.inner:
            return self._block(command, folders)
        if command.argv[:1] == ["cd"]:
            if len(command.words) != 2 or command.argv[1].startswith("-"):
                raise Refused
            return self._own(self._paths(command.words[1], folders))
        if " ".join(command.words) not in self._exact:
            self._program(command, folders)
        return folders

    def _block(self, command: Command, folders: set[Path]) -> set[Path]:
        opener = command.words[0]
        moves = any(each.program == "cd" for each in simple_commands(command.inner))
        if opener == "function" or (opener in _LOOPS and moves):
            raise Refused
        after = self._pipelines(command.inner, folders)
        return folders if opener == "(" else after

    def _program(self, command: Command, folders: set[Path]) -> None:
        argv, words = command.argv, command.words
        program, first = argv[0] if argv else "", len(words) - len(argv)
        operands = words[first + 1 :]
        variables = argv[1:] if program == "export" else words[:first]
        if any(map(_STEERING.match, variables)):
            is_allowed = " ".join(words[: first + 1]) in self._open
        elif program in (*access.READING, *access.file_commands(self._launch)):
            files = _without_text(program, operands)
            # `sort -o` writes.
            writes = program == "sort" and any(re.match(r"-\w*o|--o", word) for word in argv)
            to_read = program in access.READING and not writes
            is_allowed = all(self._is_own_file(program, word, folders, to_read) for word in files)
        elif program == "set":
            is_allowed = bool(operands) and all(map(_SHELL_OPTION.fullmatch, operands))
        elif re.sub(r"^(/usr)?/bin/", "", program) in access.SHELLS and len(operands) == 2:
            is_allowed = bool(re.fullmatch(r"-[elu]*c", operands[0]))
            self.script(literal(filled_in(operands[1], self._launch.variables)), folders)
        elif program == "curl":
            is_allowed = self._calls_own_port(operands, folders)
        else:
            is_allowed = program in ("", ":", "exit", "export", "wait", *self._open)
        if not is_allowed:
            raise Refused

    def _is_own_file(self, program: str, word: str, folders: set[Path], to_read: bool) -> bool:
        takes_text = program in ("cut", "grep")
        if option := re.match(r"(?s)--[\w-]+=(.*)", word):
            word = option[1]
        elif unquoted(word).startswith("-") and re.search(r"/|\.\.", word):  # As in `-t/etc`.
            return takes_text
        paths = self._paths(word, folders)
        self._own(set(filter(os.path.exists, paths)) if takes_text else paths, to_read)
        return program != "rm" or self._launch.worktree.resolve() not in paths

    def _calls_own_port(self, operands: Sequence[str], folders: set[Path]) -> bool:
        own = "|".join(map(re.escape, access.own_addresses(self._launch)))
        words = iter(operands)
        for word in words:
            if _CURL_VALUES.fullmatch(word):
                next(words, None)
            elif re.fullmatch(r"-[fiILsSv]*o", word):
                self._own(self._paths(next(words, ""), folders))
            elif not _CURL_FLAGS.fullmatch(word):
                address = unquoted(word).replace("${GSD_PORT}", "$GSD_PORT")
                if not re.fullmatch(rf"(http://)?({own})([/?][^\s$]*)?", address):
                    return False
        return bool(own)

    def _paths(self, word: str, folders: set[Path]) -> set[Path]:
        return paths_for(filled_in(word, self._launch.variables), folders)

    def _own(self, paths: set[Path], to_read: bool = False) -> set[Path]:
        for path in paths:
            is_named = any(map(path.is_relative_to, self._elsewhere))
            if not (is_named or is_inside(path, self._launch, to_read=to_read)):
                raise Refused
        return paths
