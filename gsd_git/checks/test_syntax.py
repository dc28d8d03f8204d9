"""How tests are written in each language. The patterns only scan: nothing is parsed or run."""

import re
from typing import NamedTuple

from gsd_git.checks.test_files import is_fixture, is_test

_NEVER = r"(?!)"
_QUOTED = r""""(?>[^"\\\n]|\\.)*+"|'(?>[^'\\\n]|\\.)*+'"""
_LONG_QUOTED = r'""".*?(?:"""|\Z)'
_BACKTICKS = r"`(?>[^`\\]|\\.)*+`?"
_HEREDOC = r"""<<[-~]?['"]?(?P<end>[A-Z_]{2,30})\b.*?(?:^[ \t]*+(?P=end)$|\Z)"""
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = r"(?<![^\s;])#[^\n]*"


class Syntax(NamedTuple):
    """Apart from the first two, the patterns see code whose comments and strings are blanked.

    `tests`, `groups` and `helpers` match the start of a block, with its `name` unless it is a call.
    """

    comments: str
    strings: str
    # What ends a block: "indentation", "braces", or the bracket that closes a "call".
    ends_by: str
    tests: str
    groups: str = _NEVER
    helpers: str = _NEVER
    # Marks that switch off the next block, the block that they are in, and the whole file.
    skips_next: str = _NEVER
    skips_own: str = _NEVER
    skips_file: str = _NEVER
    # Ways to fail, besides those that all languages share.
    assertions: str = _NEVER
    # The runner picks files by their names.
    goes_by_name: bool = False

    def code_in(self, text: str, *, with_strings: bool = False) -> str:
        """The text at the same length, with comments blanked and strings filled with `_`."""

        def blank(match: re.Match[str]) -> str:
            found = match[0]
            if match["comment"]:
                return re.sub(r"[^\n]", " ", found)
            if with_strings or not match["string"] or len(found) < 2:
                return found
            return '"' + "_" * (len(found) - 2) + '"'

        pattern = rf"(?ms)\\.|(?P<comment>{self.comments})|(?P<string>{self.strings})"
        return re.sub(pattern, blank, text)


PYTHON = Syntax(
    comments=r"#[^\n]*",
    strings=rf"{_LONG_QUOTED}|'''.*?(?:'''|\Z)|{_QUOTED}",
    ends_by="indentation",
    tests=r"\b(?:async )?def (?P<name>test\w*)",
    groups=r"\bclass (?P<name>Test\w*|\w+(?=\((?!object\)|\)))|\w*(?:Tests?|Mixin|Base)\b)",
    helpers=r"\b(?:async )?(?:def|class) (?P<name>\w+)",
    skips_next=r"@[\w.]{0,60}?(?:skip\w*|xfail|expectedFailure)\b",
    skips_own=r"(?<![\w.])(?:pytest\.(?:skip|xfail|importorskip)|self\.skipTest|skip)\("
    r"|\braise (?:\w+\.)?SkipTest|\b__test__ = False"
    r"|\bpytestmark\b[^\n]{0,40}(?:\n[^\n]{0,80}){0,3}?\bmark\.(?:skip\w*|xfail)",
    assertions=r"\b(?:raises|warns|deprecated_call|raise)\b",
    goes_by_name=True,
)
_JS_REGEX = r"(?:(?<=[(,=:])|(?<=[,=:] ))/(?![>*/])(?>[^/\\\n]|\\.){1,200}+/"
_JS_CALL = r"(?:\.\w+){0,3}(?:(?<=each)|(?<=If)|(?<=\.for)|(?=\s*\(\s*[\"\w]))"
JAVASCRIPT = Syntax(
    comments=_SLASHES,
    strings=rf"{_QUOTED}|{_BACKTICKS}|{_JS_REGEX}",
    ends_by="call",
    tests=r"(?<![\w.$])(?:Deno\.|t\.)?(?:[xf]?it|x?test|specify)"
    r"(?!\.(?:describe|step|use|extend|before|after|set|slow|info))" + _JS_CALL,
    groups=r"(?<![\w.$])(?:test\.)?(?:[xf]?describe|x?context|suite)" + _JS_CALL,
    helpers=r"\b(?:function\*? |(?:const|let) (?=\w+ = (?:async )?\([^()]{0,200}\) =>))"
    r"(?P<name>\w+)",
    skips_own=r"(?<![\w.$])(?:x(?:it|test|describe|context)\b|(?:this|t|ctx|context)\.(?:skip|todo)\("
    r"|(?:it|test|describe|context|suite)(?:\.\w+)?\.(?:skip\w*|todo|fixme|fail(?:s|ing)?|runIf)\b)"
    r'|", \{[^{}]{0,80}\b(?:skip|todo): (?!false)',
    skips_file=r"\b(?:it|test|describe|context|suite)(?:\.\w+)?\.only\b"
    r'|(?<![\w.$])f(?:it|describe)\("|", \{ ?only: true',
    assertions=r"\bthrow\b|\bt\.(?!skip|todo|test|log|pass|diagnostic)\w+\(",
    goes_by_name=True,
)
GO = Syntax(
    comments=r"//(?!go:build ignore)[^\n]*|/\*.*?(?:\*/|\Z)",
    strings=rf"{_QUOTED}|`[^`]*+`?",
    ends_by="braces",
    tests=r'\b(?:func (?:\([^()\n]{0,80}\) )?|t\.Run\((?="))'
    r'(?P<name>(?:Test|Fuzz)(?![a-z])\w*|"_*")',
    helpers=r"\bfunc (?:\([^()\n]{0,80}\) )?(?P<name>\w+)",
    skips_own=r"\b(?:[tfs]|tb|T\(\))\.Skip(?:f|Now)?\(",
    skips_file=r"//go:build ignore",
    assertions=r"\b(?:[tf]|tb)\.(?:Error|Fatal|Fail)\w*|\brequire\.",
    goes_by_name=True,
)
RUST = Syntax(
    comments=_SLASHES,
    strings=r"""\br(?P<n>#{0,9})".*?(?:"(?P=n)|\Z)|"(?>[^"\\]|\\.)*+"?|'(?:\\.[^']{0,8}|[^\\'])'""",
    ends_by="braces",
    tests=r"#\[(?:\w+::)?\w*test(?:_case)?\b[^{};]{0,2000}?\bfn (?P<name>\w+)",
    groups=r"\bmod (?P<name>\w+)(?=\s*\{)",
    helpers=r"\bfn (?P<name>\w+)",
    skips_next=r"#\[(?:ignore|should_panic|cfg\((?:any\(\)|false|FALSE)"
    r"|cfg_attr\([^\]]{0,200}\bignore)",
    assertions=r"\bpanic!|\.unwrap(?:_err)?\(|\?;",
)
JVM = Syntax(
    comments=_SLASHES,
    strings=rf"{_LONG_QUOTED}|{_QUOTED}|`[^`\n]*+`",
    ends_by="braces",
    tests=r"(?:@(?:[\w.]{0,60}Test|TestFactory)\b[^;]{0,2000}?\b(?:void|fun|def) "
    r"|\b(?:public void|func|function) (?=test))"
    r'(?P<name>\w+|"_*")',
    groups=r"\b(?:class|object) (?P<name>\w+)",
    helpers=r"\b(?:void|fun|func|function) (?P<name>\w+)",
    skips_next=r"@[\w.]{0,60}?(?:Disabled\w*|Ignore|Enabled(?:If|On|For)\w*)\b"
    r"|\benabled ?= ?false\)",
    skips_own=r"\b(?:assume(?:True|False|That)|markTestSkipped|XCTSkip\w*)\(",
    assertions=r"\bthrow\b|\bXCTAssert|\.andExpect",
)
DOTNET = Syntax(
    comments=_SLASHES,
    strings=rf'{_LONG_QUOTED}|@"(?>[^"]|"")*+"?|{_QUOTED}',
    ends_by="braces",
    tests=r"\[(?:\w*Fact|\w*Theory|Test|TestCase\w*|(?:Data)?TestMethod)\b"
    r"[^;]{0,4000}?\b(?:void|Task|ValueTask) (?P<name>\w+)",
    groups=r"\bclass (?P<name>\w+)",
    helpers=r"\b(?:void|Task) (?P<name>\w+)(?=\()",
    skips_next=r"(?:\[|, )(?:Ignore|Explicit)\b(?=[(\]])|[(,] ?Skip ?=(?!=)",
    skips_own=r"\b(?:Assert\.(?:Ignore|Inconclusive|Skip\w*|Pass)|Skip\.If\w*)\(",
    assertions=r"\bthrow\b|\.Received\(",
)
RUBY = Syntax(
    comments=rf"{_HASH}|^=begin.*?(?:^=end|\Z)",
    strings=rf"{_HEREDOC}|{_QUOTED}",
    ends_by="indentation",
    tests=r"(?<![\w.])(?:def (?=test_)|(?:[xf]?it|x?specify|x?scenario|test)[ (](?=\"))"
    r'(?P<name>\w+|"_*")',
    groups=r'(?<!\w)(?:class |[xf]?(?:describe|context|feature)[ (])(?P<name>[\w:]+|"_*")',
    helpers=r"\bdef (?P<name>\w+)",
    skips_own=r"\bx(?:it|specify|scenario|describe|context)\b|(?<![\w.:])(?:skip|pending)\b(?!:| =)"
    r"|, (?::(?:skip|pending)\b|(?:skip|pending): (?!false))(?=[^\n]{0,200} do$)",
    skips_file=r"(?<![\w.])f(?:it|describe|context) |, (?::focus\b|focus: true)",
    assertions=r"\b(?:must|wont)_|\b(?:refute\w*|flunk|is_expected|raise)\b",
    goes_by_name=True,
)
SHELL = Syntax(
    comments=_HASH,
    strings=rf"{_HEREDOC}|{_QUOTED}",
    ends_by="braces",
    tests=r'(?:@test |^(?:function )?(?=test\w+ ?(?:\(\)|\{)))(?P<name>\w+|"_*")',
    helpers=r"^(?:function )?(?P<name>\w+) ?\(\)",
    skips_own=r"(?<![\w.-])(?:skip|startSkipping)(?![\w=(-])|\bexit 77\b",
    assertions=r"(?<![\w./-])(?:test|grep|diff|cmp|false|(?:exit|return) [1-9]|\[\[?)(?=[\s;]|$)",
)
_BY_EXTENSION = {
    extension: syntax
    for extensions, syntax in (
        ("py", PYTHON),
        ("js jsx mjs cjs ts tsx mts cts", JAVASCRIPT),
        ("go", GO),
        ("rs", RUST),
        ("java kt groovy scala swift php", JVM),
        ("cs", DOTNET),
        ("rb", RUBY),
        ("sh bash zsh bats", SHELL),
    )
    for extension in extensions.split()
}


def syntax_of(path: str) -> Syntax | None:
    """None unless it may hold tests that we can read. In Rust, any source file may."""
    syntax = _BY_EXTENSION.get(path.rpartition(".")[2].lower())
    return syntax if (syntax is RUST or is_test(path)) and not is_fixture(path) else None
