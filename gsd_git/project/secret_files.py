"""Picking the secrets out of a file of local settings, whatever its format."""

import codecs
import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from gsd_git.project.mcp.secrets import secrets_in
from gsd_git.redaction.known import known_secrets

_KEY_FILE = re.compile(r"(?i)key|secret|token|passw|credential|\.(?:p12|pfx|jks|der|gpg)$")
# `NAME=value`, `name: value`, `"name": "value"` and `'name' => 'value'`, also commented out.
_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]++)["']?[ \t]*+(?:=>|[=:](?!//))[ \t]*+(?:[|>][+-]?\n\s*+)?"""
    r"""(?:"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)'|(?![{\[])([^\n]*))"""
)
# XML, and .netrc.
_OTHER_SETTING = re.compile(r"<([\w.-]++)>([^<\n]*+)</|\b(password)[ \t]++([^\s=:]\S*)")
_URL = re.compile(r"\w[\w+:]{0,30}://\S*")
_LOCAL_PASSWORD = re.compile(r":([^/\s@:]++)@(?:localhost|127\.0\.0\.1)\b")
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{20,}=*")
_CHANGE_OF_KIND = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z])")
# Names under which even a random value is no secret.
_PUBLIC = re.compile(r"(?i)(?:^|_)(?:id|sha|hash|commit|version|uuid|public|path|file|dir)(?:_|$)")
# Last words that make it a setting for secrets: `TOKEN_ISSUER`.
_ABOUT = re.compile(
    r"(?i)(?:region|algorithm|issuer|audience|_in|time|timeout|length|model|prefix|host|user"
    r"|email|version|provider|expiration|expires|duration|backend)$"
)
# A value that is made of these alone is a default, or a blank to fill in.
_ORDINARY = re.compile(
    r"(?i)(?:development|dev|testing|test|local|example|dummy|fake|sample|placeholder|default|change"
    r"|replace|this|me|my|your|here|in|not|for|only|production|prod|secret|password|pass|token|key"
    r"|api|app|jwt|postgres|mysql|redis|minio|admin|root|user|todo|sk|x|[\W_])++\d{0,4}!?"
)


def secrets_of(name: str, content: bytes) -> set[str]:
    """`name` is the file's. Each is on one line, and is also given as Base64."""
    found = {os.fsdecode(text) for _, text in known_secrets(content)}
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        if _KEY_FILE.search(name) and not name.startswith(".env"):
            # A binary key is known by its longest stretch that git can search for.
            return {os.fsdecode(max(re.split(rb"[\0\r\n]", content), key=len)[-64:])}
        text = os.fsdecode(content)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if _LONG_WORD.fullmatch(whole := text.strip()) and _is_random(whole):
        found.add(whole)
    elif _KEY_FILE.search(name) and re.fullmatch(r"[^\s=:{\[]+", whole):
        found.update(_in_setting("secret", whole, is_env=False))
    for setting, value in _settings(name, text):
        found.update(_in_setting(setting, value, is_env="env" in name.lower()))
    found = {value for value in found if value and not re.search(r"[\0\r\n]", value)}
    long = (os.fsencode(value) for value in found if len(value) >= 12)
    # Its last characters depend on what follows the value, such as a newline.
    return found | {b64encode(value[: len(value) // 3 * 3]).decode() for value in long}


def _settings(name: str, text: str) -> Iterator[tuple[str, str]]:
    for match in _SETTING.finditer(text):
        setting, in_double, in_single, bare = match.groups()
        if bare:
            yield setting, re.split(r"\s[#;]|,\s", bare, maxsplit=1)[0].rstrip(",} \t")
        yield setting, in_double or in_single or ""
        if in_double and "\\" in in_double:
            with suppress(ValueError):
                yield setting, json.loads(f'"{in_double}"').encode().decode()
    for tag, inside, word, following in _OTHER_SETTING.findall(text):
        if tag or "netrc" in name:
            yield tag or word, inside.strip() or following
    for line in text.split("\n"):
        if "pgpass" in name:
            yield "password", line.split(":", 4)[-1]
        yield from (("", url) for url in _URL.findall(line) if "@" in url)


def _in_setting(name: str, value: str, *, is_env: bool) -> Iterator[str]:
    is_url = bool(_URL.fullmatch(value))
    found = set(secrets_in("" if is_url or _ABOUT.search(name) else name, value))
    found -= {each for each in _LOCAL_PASSWORD.findall(value) if not _is_random(each)}
    if is_url and re.search(r"(?i)hook|dsn", name):
        found.update(filter(_is_random, re.findall(r"[\w-]{20,}", value)))
    elif is_env and _LONG_WORD.fullmatch(value) and _is_random(value) and not _PUBLIC.search(name):
        found.add(value)
    for each in found:
        if not _ORDINARY.fullmatch(each):
            yield from (each, unquote(each))


def _is_random(word: str) -> bool:
    return len(word) >= 12 and 4 * len(_CHANGE_OF_KIND.findall(word)) >= len(word)
