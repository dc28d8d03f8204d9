"""Secrets that can be told by their looks: private keys, and the tokens of well-known services."""

import re
from collections.abc import Iterator

from gsd_git.patterns import regex

PRIVATE_KEY = "a private key"
# What each is, the ways in which it can start, and a pattern for the rest.
_TOKENS = (
    ("a GitHub token", b"ghp_ gho_ ghu_ ghs_ ghr_", rb"[A-Za-z0-9]{36,255}"),
    ("a GitHub token", b"github_pat_", rb"\w{60,255}"),
    ("a GitLab token", b"glpat-", rb"[\w-]{20,255}"),
    ("an AWS key", b"AKIA ASIA", rb"[A-Z0-9]{16}(?![A-Za-z0-9+/])"),
    ("a Google key", b"AIza", rb"[\w-]{35}(?![\w+/-])"),
    ("a Google client secret", b"GOCSPX-", rb"[\w-]{28}"),
    ("a model provider's key", b"sk-", rb"(?:ant|proj|svcacct|admin|or)-[\w-]{32,255}"),
    ("a model provider's key", b"sk-", rb"[A-Za-z0-9]{32,255}"),
    ("a Hugging Face token", b"hf_", rb"[A-Za-z0-9]{34,255}"),
    ("a Stripe key", b"sk_live_ rk_live_", rb"[A-Za-z0-9]{20,255}"),
    ("a Slack token", b"xox", rb"[abeprs]-\d{6,20}-[A-Za-z0-9-]{16,255}"),
    ("a Slack webhook", b"hooks.slack.com/services/", rb"T\w{8,12}/B\w{8,12}/\w{24}"),
    ("an npm token", b"npm_", rb"[A-Za-z0-9]{36,255}"),
    ("a PyPI token", b"pypi-AgE", rb"[\w-]{50,999}"),
    ("a SendGrid key", b"SG.", rb"[\w-]{22}\.[\w-]{43}"),
    ("an age key", b"AGE-SECRET-KEY-1", rb"[A-Z0-9]{58}"),
)
# What comes before a token is no part of a word, unless it is an escape such as `\n`.
_START = regex(rb"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\dm)")
_EXAMPLE = regex(
    rb"(?i)example|sample|dummy|fake|your|placeholder|redacted|abcdefg|1234567|(\w)\1{5}"
)
_KEY = regex(
    rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?>[^-]++|-(?!----))*+)-----END"
)
_BASE64_LINE = regex(rb"[A-Za-z0-9+/=]{16,}")


def known_secrets(content: bytes) -> Iterator[tuple[str, bytes]]:
    """What each is, and its text. A key is given line by line, since it is wrapped in many ways."""
    for kind, starts, rest in _TOKENS:
        # Most text has none of them, and then no pattern has to be compiled.
        for start in filter(content.__contains__, starts.split()):
            for match in re.finditer(re.escape(start) + rest, content):
                if _START.match(content, match.start()) and not _EXAMPLE.search(match[0]):
                    yield kind, match[0]
    for match in _KEY.finditer(content):
        body = re.sub(rb"\\++[nr]?", b" ", match[1])
        lines = [line for line in _BASE64_LINE.findall(body) if not line.isalpha()]
        # Otherwise it is code that handles keys, or an example that is cut short.
        is_mostly_key = 2 * sum(map(len, lines)) > len(b"".join(body.split()))
        if is_mostly_key and b"..." not in body:
            yield from ((PRIVATE_KEY, line) for line in lines)
