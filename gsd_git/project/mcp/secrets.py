"""Telling a secret from a setting, by what it is called and what it looks like."""

import re
from collections.abc import Iterator

from gsd_git.patterns import regex

_ALWAYS = regex(
    r"\w*(?:token|secret|passw(?:or)?d|passphrase|pwd|(?:api|access|private|license|secret)key)"
    r"|(?:db|pg|\w*sql|redis|smtp|e?mail|ftp|ssh|admin|root|user|key|store)?(?:pass|pw)"
    r"|pat|authorization|mnemonic|salt"
)
# `PROJECT_KEY` and `--auth` mostly have plain values, so these count only with a random one.
_SOMETIMES = regex(r"\w*key|auth|credentials?|cookie")
# These only say which one it is: `API_TOKEN_PROD`.
_WHICH = regex(r"prod|production|live|stage|staging|dev|test|local|old|new|admin|root")
# As the last word, these make it a fact about a secret: `TOKEN_URL`.
_ABOUT = regex(
    r"file|path|dir|ur[il]|endpoint|id|name|type|method|mode|header|scopes?|env|var|cmd|command"
    r"|ttl|expiry|limit|budget|store|storage|hashers?|address"
)
_KNOWN_TOKEN = regex(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abeprs]-|AKIA|AIza|eyJ"
    r"|npm_|hf_|ntn_)[\w.+/-]{16,}"
)
_PASSWORD_IN_URL = regex(r"://[^/\s:@]*:([^/\s@]+)@")
# One whose `@` or `/` is not escaped, and the form that Go's MySQL driver takes.
_LOOSE_PASSWORD = regex(
    r"""(?:://[^/\s:@]*+|^[\w.-]++(?=:\S*@(?:tcp|unix)\()):(?!\d++[/?])([^\s,"']{1,200})@"""
)
_NAME = regex(r"""(?<![\w-])([\w-]{1,60})\\?["']?\s?[=:]\s?\\?["']?""")
_SCHEME = regex(r"(?i:bearer|basic|token)(?: +|$)")
_VALUE = regex(rf"""(?:{_SCHEME.pattern})?[^\s&;,"'\\]*""")
# A blank to fill in, a switch, or where to get the secret from.
_STANDS_IN = regex(
    r"(?is)<.*>.*|[<{\[]++[a-z_. -]*+[}\]]*|your[_ -].*|x+|true|false|yes|no|on|off|none|null"
    r"|\d{1,5}|\$[({].*|`[a-z]++(?:\s.*)?|op://.*|pk_(?:test|live)_\w+"
    r"|(?-i:\$[A-Z_\d]+|\$[a-z_]+|-[a-zA-Z]?|--[a-z][a-z\d-]*+(?:=.*)?)|"
)
_PATH = regex(r"(?:~|\.{1,2})/.*|/[A-Z]?[a-z._-]*+\d?[a-z._-]*+(?:/.*)?")
# Words, as in `reset-password` or `cl100k_base`.
_PLAIN = regex(r"(?!(?=.*[A-Z])(?=.*[a-z]).*\d)(?>[A-Za-z]*+\d*+[A-Za-z]*+(?:[-_ ./:,]|$))++")
_BASE64 = regex(r"(?=.*[A-Z])(?=.*[a-z])(?=.*\d)[A-Za-z0-9+/=]{32,}")
_RANDOM = regex(r"(?=.*\d)(?=.*[A-Za-z])(?!.*\.[a-z]{2,4}$)\S{12,}")


def _may_name_secret(name: str) -> bool:
    random_value = "a1" * 8
    return is_secret(name, random_value)


def is_secret(name: str, value: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    words = re.findall(r"[a-z]+", re.sub(r"[\W_]key(?![a-z])", "key", spaced))
    if name == "PWD" or not words or _ABOUT.fullmatch(words[-1]) or _STANDS_IN.fullmatch(value):
        return False
    if _PATH.fullmatch(value) and not _BASE64.fullmatch(value):
        return False
    while words[1:] and _WHICH.fullmatch(words[-1]):
        words.pop()
    if _ALWAYS.fullmatch(words[-1]):
        return True
    # It may be a secret, like `SECRET_KEY_BASE`, or a setting, like `PASSWORD_RESET_ROUTE`.
    if any(map(_ALWAYS.fullmatch, words + re.findall(r"[a-z]+", spaced))):
        return not _PLAIN.fullmatch(value)
    return any(map(_SOMETIMES.fullmatch, words)) and bool(_RANDOM.fullmatch(value))


def secrets_in(name: str, value: str) -> Iterator[str]:
    """The value itself, and any that it has inside, as a URL, a header or JSON may."""
    named = [(name, value)]
    for pattern in (_PASSWORD_IN_URL, _LOOSE_PASSWORD):
        named += [("password", password) for password in pattern.findall(value)]
    end = 0
    for match in _NAME.finditer(value):
        if match.start() >= end and _may_name_secret(match[1]):
            inner = _VALUE.match(value, match.end())
            assert inner
            named.append((match[1], inner[0]))
            end = inner.end()
    for called, text in named:
        scheme = _SCHEME.match(text)
        bare = text[scheme.end() :] if scheme else text
        if is_secret(called, bare):
            yield bare
    yield from _KNOWN_TOKEN.findall(value)
