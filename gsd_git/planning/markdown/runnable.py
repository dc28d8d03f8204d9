"""Telling a command that can prove something by itself from prose, and from other code."""

import re
from itertools import pairwise

from gsd_git.patterns import regex
from gsd_git.planning.shell_text import Command, NotShell, every_pipeline, parse, simple_commands

# Where only backticks say that text is code, it must start with one of these, or have an option.
_KNOWN = regex(
    r"\[\[?|bash|bats|biome|black|bunx?|bundle|cargo|cat|cd|cmake|cmp|composer|ctest|curl|dart|deno"
    r"|diff|docker|dotnet|[ef]?grep|eslint|find|flake8|flutter|git|go|gofmt|golangci-lint|gradle"
    r"|head|jest|jq|just|ls|make|mix|mvn|mypy|node|nox|np[mx]|pdm|php|phpunit|pixi|pnpm|poetry"
    r"|prettier|pyright|pytest|python[\d.]*|rake|rg|rspec|rubocop|ruby|ruff|sh|shellcheck|swift"
    r"|tail|terraform|test|tox|tsc|uvx?|vitest|wc|xcodebuild|yarn|zig"
)
_WHOLE_WITHOUT_ARGUMENTS = regex(r"pytest|make|tox|nox|tsc|jest|mypy|pyright|rspec|ctest")
_PROGRAM = regex(r"\d*[a-z_][\w.+-]*(?<!\.)|[\[(]{1,2}|[{.:]|\$.+|[^/]*/[^\0]*|R|Rscript", re.A)
_ENGLISH = regex(
    r"(?i)(the|an|is|are|was|be|has|that|and|or|then|should|must|will|when|with|without|it|by|of"
    r"|in|to|passes|passing|fails|failing|succeeds|shows|returns|prints|outputs|exits|exists|works"
    r"|contains|compiles|completes|confirms|launches|starts|runs|builds|loads|renders|appears|green"
    r"|manually|visually|sure|only|nothing|needed|required|above|below|[—–→]|[a-z]+[,.])\.?"
)
_TAKES_ANY_WORD = regex(r"-[kmtegfd]|--(grep|filter|color|name)|!?==?")
# Common in commands too, so these show a sentence only where there is nothing but words.
_SMALL_WORDS = regex(r"a|to|on|for|can|has|have|all|at|no|not|as|from|pass|les?|la|de|die|der")
_NO_PROGRAM = regex(
    r"none|n/a|na|tbd|todo|manual|missing|skip(ped)?|see|no|not|all|tests|run|verify|check"
    r"|confirm|ensure|visual|human|same|covered|deferred|pending|review|inspect"
    r"|import|from|const|def|class"
)
_PLACEHOLDER = regex(
    r"<[A-Za-z][\w./ -]{0,60}(?<! )>|(?<![$%@^{\\])\{\{?[A-Za-z][\w -]{0,60}\}"
    r"|\s\[[a-z][\w -]{2,60}\](?!\S)|\s(\.\.\.|…)(?!\S)|\bpath/to/|(?<![$\w{])YOUR_|(?<!\w)your-"
)
_QUOTED = regex(r"""(?s)"(?>[^"\\]|\\.)*+"|'[^']*'|\\.|(?<!\S)#[^\n]*""")
# It goes on until a person stops it, or it opens a window.
_NEVER_ENDS = regex(
    r"(npm|pnpm|yarn|bun|just|make|turbo)( run)? (dev|start|serve|preview|watch|storybook)(?![^ ])"
    r"|((npx|uv run|poetry run|python[\d.]*( -m)?) )?(uvicorn|gunicorn|nodemon|http\.server"
    r"|(next|astro|nuxt|vite|wrangler|tauri) (dev|start|preview)|vite$|flask run|streamlit run"
    r"|\S*manage\.py runserver|(mkdocs|ng|jekyll) serve|expo start|electron )"
    r"|(open|xdg-open|watch) |tail (.* )?-[fF]\b"
    r"|docker.compose up(?!.* (-d|--detach|--abort|--exit))|.* --(watch|watchAll|reload)( |$)"
)


def is_command(text: str, *, is_marked: bool) -> bool:
    """Is it shell rather than prose? Unless it is marked as shell, it must be plainly so."""
    try:
        commands = simple_commands(parse(text))
    except NotShell:
        return False
    if not commands or any(map(_is_prose, commands)):
        return False
    return is_marked or _is_plainly_a_command(next((c for c in commands if c.argv), commands[0]))


def _is_prose(command: Command) -> bool:
    argv = command.argv
    if not argv or command.program in ("echo", "printf"):
        return False
    arguments = command.words[len(command.words) - len(argv) + 1 :]
    has_option = any(word.startswith("-") for word in arguments)
    if not _PROGRAM.fullmatch(argv[0]) or (_NO_PROGRAM.fullmatch(argv[0]) and not has_option):
        return True
    if not _KNOWN.fullmatch(argv[0]) and _is_sentence(argv):
        return True
    if command.program in ("grep", "egrep", "fgrep", "rg"):  # Any word may be searched for.
        arguments = [word for word in arguments if not word.startswith("-")][1:]
    return any(
        _ENGLISH.fullmatch(word) and not _TAKES_ANY_WORD.fullmatch(before)
        for before, word in pairwise(["", *arguments])
    )


def _is_sentence(words: list[str]) -> bool:
    is_plain = len(words) > 2 and all(word.rstrip(".").isalpha() for word in words)
    return is_plain and any(map(_SMALL_WORDS.fullmatch, words[1:-1] + words[3:]))


def _is_plainly_a_command(command: Command) -> bool:
    program, *arguments = command.argv or [""]
    if arguments[:1] in (["="], ["=="], [":="], ["-"], ["->"]):
        return False
    if program.startswith("./"):
        return bool(arguments) or program.endswith((".sh", "gradlew"))
    if not arguments:
        return bool(_WHOLE_WITHOUT_ARGUMENTS.fullmatch(program))
    has_option = any(re.fullmatch(r"--?[a-z][\w=./-]*", word) for word in arguments)
    return has_option or bool(_KNOWN.fullmatch(command.program))


def runs_unattended(command: str) -> bool:
    """It has nothing that a person must fill in, and it ends by itself."""
    if _PLACEHOLDER.search(_QUOTED.sub("''", command.partition("<<")[0])):
        return False
    if re.search(r"https?://[^\s$%]{0,200}(<[A-Za-z]\w*>|\{[A-Za-z]\w*\})", command):
        return False
    for pipeline in parse(command):
        stages = [] if pipeline.separator == "&" else pipeline.commands
        for stage in stages:
            line = " ".join(stage.argv)[:400]
            if _NEVER_ENDS.match(line) and not re.search(r" --(help|version)\b", line):
                return False
    return True


def needs_a_server(command: str) -> bool:
    """It calls one on this machine, and starts none."""
    pipelines = list(every_pipeline(parse(command)))
    return bool(re.search(r"\b(localhost|127\.0\.0\.1|0\.0\.0\.0)\b", command)) and (
        any(c.program in ("curl", "wget", "http") for p in pipelines for c in p.commands)
        and not any(pipeline.separator == "&" for pipeline in pipelines)
    )
