"""The addresses of remote repositories."""

import re

from gsd_git.patterns import regex

_URL = regex(r"[a-z][a-z0-9+.-]*://.|[\w.@-]+:[^:]", re.I)


def is_url(text: str) -> bool:
    return bool(_URL.match(text)) and not text.startswith("-")


def without_credentials(text: str) -> str:
    """Over HTTP even a user name may be a token. Elsewhere it is needed, as in `ssh://git@`."""
    text = re.sub(r"(?i)(https?://)[^/@\s]*@", r"\1", text)
    return re.sub(r"(://[^/@:\s]*):[^/@\s]*@", r"\1@", text)
