"""The commands with which a plan proves its work. When in doubt, text is not one of them."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from textwrap import dedent

from gsd_git.patterns import regex
from gsd_git.planning.markdown.runnable import is_command, needs_a_server, runs_unattended
from gsd_git.planning.shell_text import NotShell, every_pipeline, parse, parse_line, simple_commands

# Nothing in a longer `<verify>` is run. Real ones stay under a tenth of this.
MAX_VERIFY_CHARACTERS = 50_000

# What starts here is read or passed over as a whole, so that examples within it do not count.
_PART = regex(
    r"(?m)^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*$|`[^`\n]{1,400}`|(?P<comment><!--)"
    r"|<task(?P<task>(?:\s[^<>]{0,400})?)>|</task>"
    r"|<(?P<tag>verify|automated|action|behavior|context|interfaces|objective|done|how-to-verify"
    r"|acceptance_criteria|verification|success_criteria|output|example)(?:\s[^<>]{0,200})?>"
)
_RED_TASK = regex(r"\bRED\b|(?i:\b(write|add|create)\b.{0,40}\bfailing\b)")
_ESCAPED = regex(
    r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)|&(?:amp|lt|gt|quot|apos|#\d{1,6}|#x[0-9a-fA-F]{1,5});"
)
_FENCED = regex(
    r"(?ms)^[ \t]*+(`{3,}+|~{3,}+) *+(\w*+)[^\n`]*+\n(.*?)(?:^[ \t]*+\1[`~]*+[ \t]*$|\Z)"
)
_SPAN = regex(r"(?<!`)(`{1,2})(?!`)(.+?)(?<!`)\1(?!`)")
_BULLET = regex(r"\s*(?:(?:[-*+]|\d+[.)])\s+)*(?:\[[ x]\]\s+)?")
_SENTENCE_END = regex(r"[.!?]\s+(?=[A-Z])")

# What comes just before a span that is to be run, and between two such spans.
_LEADS_IN = regex(r"(?i)(^|:|\b(run|execute|verify|check|confirm|ensure|that|via))[\s*(]*$")
_JOINS = regex(r"(?i)(,|;|\b(and|then))\s*$")
_NOT_FOR_US = regex(
    r"(?i)\b(manual(ly)?|visual(ly)?|by hand|human|browser|click\w*|drag|press|open|launch\w*"
    r"|observ\w+|look|optional(ly)?|if|never|not run|don't|missing|example|e\.g"
    r"|(from|in|inside) (the )?\S{1,80} (directory|folder)|(from|in|inside) \S{1,80}/)(?!\w)"
)
_IS_OUTPUT = regex(r"(?i)\b(output|prints?|shows?|contains?|expect\w*|returns?|says?|reads?)\b")
_ALL_WELL = regex(
    r"(?i)\b(exits?|status|code)( with)?( code)? (0|zero)\b"
    r"|\b(not|never) (fail|error|crash|raise)\w*"
    r"|\b(no|zero|0|without)( [\w-]+){0,2} (errors?|fail\w+|warnings?|regressions?)\b"
)
_EXPECTS = regex(r"(?i)\b(should|must|expect|fails|returns?|exits?|no match|nothing)|=>|→")
_SHOULD_FAIL = regex(
    r"(?i)\b(fail\w*|errors?|non-?zero|red|reject\w*|refus\w+|raises?|throws?|not pass|no such"
    r"|(exits?|status|code)( with)?( code| status)? [1-9]\d*)\b"
)
_FINDS_NOTHING = regex(
    r"(?i)\b(no|not|nothing|none|zero|0|empty|gone|removed|deleted|absent|only)\b|n't\b"
)
_SEARCH = regex(r"\b([ef]?grep|rg|ls|find|cat|which|diff)\b")
_SETS_UP = ("", "cd", "pushd", "source", ".", "export", "set", "unset", "shopt", "trap", "read")


def verify_commands(plan: str) -> list[str]:
    return list(_verify_commands(plan))


@lru_cache(maxsize=128)
def _verify_commands(plan: str) -> tuple[str, ...]:
    """A wave asks about each of its plans several times."""
    commands: list[str] = []
    for block in _verify_blocks(plan):
        commands += _in_verify(block) if len(block) <= MAX_VERIFY_CHARACTERS else []
    return tuple(dict.fromkeys(commands))


def commands_in_field(text: str) -> list[str]:
    """A GSD 2 task's Verify field or Verification section, which may be one bare command."""
    if len(text) > MAX_VERIFY_CHARACTERS or "<verify>" in text or "<automated>" in text:
        return []
    bare = text.strip()
    if not bare.startswith("`") and is_command(bare, is_marked=False):
        return [command for command in _in_shell(bare) if not needs_a_server(command)]
    return _in_markdown(text)


def tasks_without_verify(text: str) -> list[str]:
    """A plan with no tasks at all counts as one such. Prose is a way to verify, too."""
    tasks = [task.partition("</task>")[0] for task in re.split(r"<task[\s>]", text)[1:]]
    if not tasks:
        return ["any task"]
    return [
        f"task {number}"
        for number, task in enumerate(tasks, 1)
        if "checkpoint:" not in task.partition(">")[0] and not has_verify(task)
    ]


def has_verify(text: str) -> bool:
    blocks = _split(text, "verify")[1::2]
    said = ("".join(_split(block, "human-check")[::2]) for block in blocks)
    return any(re.sub(r"</?automated>", "", words).strip() for words in said)


def unescaped(text: str) -> str:
    """Only XML's own entities are undone, so `&copy=1` in a URL stays."""
    return _ESCAPED.sub(lambda m: html.unescape(m[0]) if m[1] is None else m[1], text)


def _split(text: str, tag: str) -> list[str]:
    """What is outside the tag and what is inside it, by turns. Plans are not XML."""
    pieces = [""]
    *closed, rest = text.split(f"</{tag}>")
    for piece in closed:
        # A tag that is only talked about has no end of its own, so the last one counts.
        openings = list(re.finditer(rf"<{tag}(?:\s[^<>]{{0,200}})?>", piece))
        if openings:
            pieces[-1] = piece[: openings[-1].start()]
            pieces += [piece[openings[-1].end() :], ""]
    pieces[-1] = rest
    return pieces


def _verify_blocks(plan: str) -> Iterator[str]:
    position, is_skipped = 0, False
    never_closed: set[str] = set()
    while part := _PART.search(plan, position):
        position = part.end()
        if part["task"] is not None:
            is_skipped = _proves_nothing(part["task"], plan[position : position + 300])
        elif part[0] == "</task>":
            is_skipped = False
        elif tag := part["tag"]:
            # A tag that is only talked about has no end of its own.
            end = re.compile(rf"</{tag}>|<{tag}[\s>]|\Z").search(plan, position)
            if end and end[0].startswith("</"):
                position = end.end()
                if tag == "verify" and not is_skipped:
                    yield plan[part.end() : end.start()]
                elif tag == "automated" and not is_skipped:
                    yield plan[part.start() : end.end()]
        elif part["comment"] or part["fence"]:
            position = _past(plan, (part["fence"] or "-->")[:9], position, never_closed)


def _proves_nothing(attributes: str, start: str) -> bool:
    """The task is a checkpoint, or writes tests that are meant to fail for now."""
    heading = attributes + "".join(_split(start.partition("</task>")[0], "name")[1:2])
    is_red = _RED_TASK.search(heading) and not re.search(r"(?i)green|implement", heading)
    return bool(is_red or re.search(r"""(?i)type *= *["']?checkpoint""", attributes))


def _past(text: str, closing: str, start: int, never_closed: set[str]) -> int:
    end = -1 if closing in never_closed else text.find(closing, start)
    if end < 0:
        never_closed.add(closing)
    return start if end < 0 else end + len(closing)


def _in_verify(block: str) -> list[str]:
    for tag in ("human-check", "manual", "human", "fails_when", "sampling_rate"):
        block = "\n".join(_split(block, tag)[::2])
    pieces = _split(block, "automated")
    commands = _in_markdown(unescaped(pieces[0]))
    for automated, after in zip(pieces[1::2], map(unescaped, pieces[2::2]), strict=True):
        remark = _first_sentence(after.strip().partition("\n")[0].partition("`")[0])
        remark = remark if _EXPECTS.search(remark) else ""
        commands += [c for c in _in_automated(unescaped(automated)) if not _is_to_fail(c, remark)]
        commands += _in_markdown(after)
    return commands


def _in_automated(text: str) -> list[str]:
    start = text.lstrip()
    if re.match(r"(?i)(missing|manual|none|n/a|todo|tbd)(?![\w=./-])", start):
        return []
    if re.fullmatch(r"`[^`]+`\s*", start):
        return _in_shell(start.strip()[1:-1])
    if start.startswith(("`", "~~~")) or re.match(r"(?i)(run|execute):? +`|[-*] |1\. ", start):
        return _in_markdown(text)
    return _in_shell(text)


def _in_markdown(text: str) -> list[str]:
    """The commands in its code spans and fences, unless the words around them say otherwise."""
    if re.match(r"(?i)\W*(manual|visual|human)", text):
        return []
    parts = _FENCED.split(text)
    commands: list[str] = []
    for at in range(0, len(parts), 4):
        for line in _unwrapped(parts[at]):
            for command in _in_spans(line):
                if _sets_up(command) and len(parse(command)) == 1:
                    return commands  # What follows relies on a shell that it would not have.
                commands += [] if command.endswith("&") else [command]
        if at + 1 < len(parts):
            commands += _in_fence(parts[at + 2].lower(), parts[at + 3], parts[at], parts[at + 4])
    return [command for command in commands if not needs_a_server(command)]


def _unwrapped(prose: str) -> list[str]:
    """Its lines, each joined with those that carry on its sentence or say what to expect."""
    lines: list[list[str]] = []
    for line in map(str.strip, prose.split("\n")):
        if lines and re.match(r"[a-z(→—]|(- )?\**(Expect|Should|Must)", line):
            lines[-1].append(line[:1].lower() + line[1:])
        else:
            lines.append([line])
    return [" ".join(line) for line in lines]


def _in_spans(line: str) -> Iterator[str]:
    parts = _SPAN.split(_BULLET.sub("", line, count=1))
    # The line as prose and commands by turns. Any other span is a part of the prose.
    prose, commands = [parts[0]], []
    for code, after in zip(parts[2::3], parts[3::3], strict=True):
        code = code.strip().removeprefix("$ ")
        is_told = re.search(r"(?i)\b(run|execute):? $", prose[-1][-12:])
        is_marked = bool(is_told) and (" " in code or code.startswith("./"))
        if is_command(code, is_marked=is_marked):
            commands.append(code)
            prose.append(after)
        else:
            prose[-1] += code + after
    is_run = False
    for command, before, after in zip(commands, prose, prose[1:], strict=False):
        before, after = _SENTENCE_END.split(before[-400:])[-1], _first_sentence(after)
        is_led_in = _LEADS_IN.search(before) and not _is_output(before)
        is_run = bool(is_led_in or (is_run and _JOINS.search(before)))
        is_run = is_run and not _NOT_FOR_US.search(f"{before} {after}")
        if is_run and not _is_to_fail(command, f"{before} {after}") and runs_unattended(command):
            yield command


def _is_output(before: str) -> bool:
    """The words before some code say that it is text to look for."""
    return bool(_IS_OUTPUT.search(before)) and not re.search(r"(?i)\brun\W*$", before)


def _first_sentence(text: str) -> str:
    """With any that follow to say what is expected."""
    return re.split(r"[.!?]\s+(?!Expect|Should|Must|It |This )(?=[A-Z])", text[:400])[0]


def _in_fence(language: str, code: str, before: str, after: str) -> list[str]:
    before = before.strip().rpartition("\n")[2][-400:]
    after = _first_sentence(after.strip().partition("\n")[0])
    # A line that ends with a colon is about what comes next.
    around = before if after.endswith(":") else f"{before} {after}"
    if language not in ("", "bash", "sh", "shell", "zsh", "console"):
        return []
    if _NOT_FOR_US.search(around) or _is_output(before):
        return []
    code = dedent(code)
    if code.lstrip().startswith("$ "):
        code = "\n".join(line[2:] for line in code.split("\n") if line.startswith("$ "))
    elif language in ("", "console") and not is_command(code, is_marked=False):
        return []
    return [command for command in _in_shell(code) if not _is_to_fail(command, around)]


def _is_to_fail(command: str, words: str) -> bool:
    """The words say that it exits with an error when all is well."""
    if command.startswith("! "):
        return False
    is_search = _SEARCH.search(command) and not re.search(r"(^|&& )(!|test|\[+) ", command)
    finds_nothing = is_search and _FINDS_NOTHING.search(
        re.sub(r"(?i)\bexits?( with)?( code)? (0|zero)", "", words)
    )
    return bool(finds_nothing or _SHOULD_FAIL.search(_ALL_WELL.sub("", words)))


def _in_shell(text: str) -> list[str]:
    """A command for each line, or one for all of them if some rely on others."""
    lines: list[str] = []
    unfit: set[str] = set()
    is_after_prose = False
    for line, remark in _shell_lines(dedent(text).strip()):
        if not is_command(line, is_marked=not is_after_prose):
            is_after_prose = True
            unfit.update(last for last in lines[-1:] if _is_to_fail(last, line[:400]))
            continue
        lines.append(line)
        if not runs_unattended(line) or _is_to_fail(line, remark):
            unfit.add(line)
    if not _rely_on_each_other(lines):
        return [line for line in lines if line not in unfit]
    return [] if unfit else ["\n".join(lines) if is_after_prose else dedent(text).strip()]


def _shell_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each with what its comments expect of it. What cannot be read comes last, as one."""
    start, above = 0, ""
    while start < len(text):
        try:
            pipelines, end = parse_line(text, start)
        except NotShell:
            yield text[start:], ""
            return
        if pipelines:
            beside = text[pipelines[-1].end : end].partition("\n")[0]
            below = re.match(r"(?i)[ \t]*# *(expect|should|must|=>|→).*", text[end : end + 400])
            comments = (above, beside, below[0] if below else "")
            yield text[start:end].strip(), " ".join(filter(_EXPECTS.search, comments))[:800]
        above = "" if pipelines else text[start:end]
        start = end


def _rely_on_each_other(lines: Sequence[str]) -> bool:
    for line, following in pairwise(lines):
        # Each of `cd api && pytest` and `cd web && npm test` starts from the top.
        is_visit = all(re.match(r"cd (?!\.\.|-)\S+ *&&", text) for text in (line, following))
        if "$?" in following or "PIPESTATUS" in following or (_sets_up(line) and not is_visit):
            return True
    return False


def _sets_up(line: str) -> bool:
    """It leaves something in the shell for later lines."""
    pipelines = [p for p in parse(line) if p.commands[0].words != ["("] or p.separator == "&"]
    return any(command.program in _SETS_UP for command in simple_commands(pipelines)) or any(
        pipeline.separator == "&" or pipeline.commands[0].words == ["function"]
        for pipeline in every_pipeline(pipelines)
    )
