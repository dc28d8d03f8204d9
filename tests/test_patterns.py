"""A pattern is compiled on first use, so a fault in one would show only then."""

import gc
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import gsd_git
from gsd_git.patterns import regex


def test_a_pattern_works_as_a_compiled_one():
    word = regex("(?P<word>b+)", re.I)
    assert [word.search("aBb")["word"], word.sub("-", "aBc"), word.groups] == ["Bb", "a-c", 1]
    assert regex(b"a").fullmatch(b"a")


def test_every_constant_compiles():
    for module in pkgutil.walk_packages(gsd_git.__path__, "gsd_git."):
        if not module.name.endswith((".mcp.probe", ".mcp_server")):  # Their library is slow.
            import_module(module.name)
    kind = type(regex(""))
    patterns = [each for each in gc.get_objects() if type(each) is kind]
    assert len(patterns) > 400 and all(each.groups >= 0 for each in patterns)


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before 3.11.5, as on Debian 12, Python loses its place when any other such group fails."""
    faulty = []
    for file in Path(gsd_git.__path__[0]).rglob("*.py"):
        text = file.read_text().replace("`(?:…)*+`", "")
        possessive = len(re.findall(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+", text))
        if possessive > text.count("(?>"):
            faulty.append(file.name)
    assert faulty == []
