"""Telling a secret from a setting, by what it is called and what it looks like."""

import re
from collections.abc import Iterator

_ALWAYS = {"token", "secret", "password", "passwd", "pwd", "pass", "pat", "apikey", "authorization"}
# `PROJECT_KEY` and `--auth` mostly have plain values, so these count only with a random one.
_SOMETIMES = {"key", "auth", "credential", "credentials", "cookie"}
_KINDS_OF_KEY = {"api", "access", "private", "license"}
# As the last word, these make it a fact about a secret: `TOKEN_URL`.
_ABOUT = re.compile(
    r"file|path|dir|ur[il]|endpoint|id|name|type|method|mode|header|scopes?|env|var|cmd|command"
    r"|ttl|expiry|limit|budget|store|storage"
)
_KNOWN_TOKEN = re.compile(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abeprs]-|AKIA|AIza|eyJ"
    r"|npm_|hf_|ntn_)[\w.+/-]{16,}"
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_NAME = re.compile(r"""(?<![\w-])([\w-]{1,60})\\?["']?\s?[=:]\s?\\?["']?""")
_SCHEME = re.compile(r"(?i:bearer|basic|token)(?: +|$)")
_VALUE = re.compile(rf"""(?:{_SCHEME.pattern})?[^\s&;,"'\\]*""")
# A blank to fill in, a switch, or where to get the secret from.
_STANDS_IN = re.compile(
    r"(?is)<.*|your[_ -].*|x+|true|false|yes|no|on|off|none|null|\d{1,5}|\$\w+|\$[({].*|[`-].*|op://.*|"
)
_PATH = re.compile(r"(~|\.{1,2})?/.*")
_BASE64 = re.compile(r"(?=.*[A-Z])(?=.*[a-z])(?=.*\d)[A-Za-z0-9+/=]{32,}")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!.*\.[a-z]{2,4}$)\S{12,}")


def _may_name_secret(name: str) -> bool:
    random_value = "a1" * 8
    return is_secret(name, random_value)


def is_secret(name: str, value: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if name == "PWD" or not words or _ABOUT.fullmatch(words[-1]) or _STANDS_IN.fullmatch(value):
        return False
    if _PATH.fullmatch(value) and not _BASE64.fullmatch(value):
        return False
    if _ALWAYS.intersection(words) or ("key" in words and _KINDS_OF_KEY.intersection(words)):
        return True
    return bool(_SOMETIMES.intersection(words) and _RANDOM.fullmatch(value))


def secrets_in(name: str, value: str) -> Iterator[str]:
    """The value itself, and any that it has inside, as a URL, a header or JSON may."""
    named = [(name, value)]
    named += [("password", password) for password in _PASSWORD_IN_URL.findall(value)]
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
