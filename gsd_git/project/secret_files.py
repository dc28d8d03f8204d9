"""Picking the secrets out of a file of local settings, whatever its format."""

import codecs
import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from gsd_git.patterns import regex
from gsd_git.project.mcp.secrets import secrets_in
from gsd_git.redaction.known import known_secrets

_KEY_FILE = regex(r"(?i)key|secret|token|passw|credential|\.(?:p12|pfx|jks|der|gpg)$")
# `NAME=value`, `name: value`, `"name": "value"` and `'name' => 'value'`, also commented out.
_SETTING = regex(
    r"""(?<![\w.-])([\w.-]++)["']?[ \t]*+(?:=>|[=:](?!//))[ \t]*+(?:[|>][+-]?\n\s*+)?"""
    r"""(?:(?:"{2}(?=")|'{2}(?='))?(?:"((?>[^"\\\n]|\\.)*+)"|'([^'\n]*+)')"""
    # A bracket opens more settings, unless it is only the start of a word.
    r"""|(?:(?![{\[])|(?=[^\s"':]{7,200}+(?!\S)))([^\n]*))"""
)
# XML, and .netrc.
_OTHER_SETTING = regex(r"<([\w.-]++)>([^<\n]*+)</|\b(password)[ \t]++([^\s=:]\S*)")
# `<add key="name" value="value">`, `<entry key="name">value`, and PHP's `define('name', 'value')`.
_PAIR = regex(
    r"""\b(?:key=|name=|define\(\s*+)["']([\w.:-]++)["']"""
    r"""(?:\s*+(?:value=|,)\s*+(?:"([^"\n]*+)"|'([^'\n]*+)')|>([^<>\n]*+)<)"""
)
# `` `value` `` and `${NAME:-value}`.
_WRAPPED = regex(r"`(\S+)`|\$\{\w+:?[-=](.+)\}")
_URL = regex(r"\w[\w+:]{0,30}://\S*")
_LOCAL_PASSWORD = regex(r":([^/\s@:]++)@(?:localhost|127\.0\.0\.1)\b")
_LONG_WORD = regex(r"[A-Za-z0-9+/_-]{20,}=*")
_LONG_VALUE = regex(rf"(?:^|=)((?>{_LONG_WORD.pattern}))(?=[,;]|$)")
_CHANGE_OF_KIND = regex(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z])")
# Names under which even a random value is no secret.
_PUBLIC = regex(
    r"(?:^|_|(?<=[a-z])(?=[A-Z]))"
    r"(?i:id|sha|hash|commit|version|uuid|public|publishable|address|path|file|dir)(?:_|$)"
)
# Last words that make it a setting for secrets: `TOKEN_ISSUER`.
_ABOUT = regex(
    r"(?i)(?:region|algorithm|issuer|audience|_in|time|timeout|length|model|prefix|host|user"
    r"|email|version|provider|expiration|expires|duration|backend)$"
)
# A value that is made of these alone is a default, or a blank to fill in.
_ORDINARY = regex(
    r"(?i)(?>development|dev|testing|test|local|example|dummy|fake|sample|placeholder|default|change"
    r"|replace|this|me|my|your|here|in|not|for|only|production|prod|secret|password|pass|token|key"
    r"|api|app|jwt|postgres|mysql|redis|minio|admin|root|user|todo|sk|x|[\W_])++\d{0,4}!?"
)
_FILLER = regex(
    r"(?i)example|sample|dummy|fake|your|change|replace|placeholder|secret|password|test|local"
    r"|abc123|123456|xxx"
)


def secrets_of(name: str, content: bytes, *, by_agent: bool = False) -> set[str]:
    """`name` is the file's. Each is on one line, and is also given as Base64.

    With `by_agent`, a value that reads as words is taken for a placeholder.
    """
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
    is_env = bool(re.search(r"(?i)env|\.vars|secret|credential", name))
    for setting, value in _settings(name, text):
        wrapped = _WRAPPED.fullmatch(value)
        value = wrapped[1] or wrapped[2] if wrapped else value
        found.update(_in_setting(setting, value, is_env=is_env))
    found = {value for value in found if value and not re.search(r"[\0\r\n]", value)}
    if by_agent:
        found = {value for value in found if not _is_placeholder(value)}
    long = (os.fsencode(value) for value in found if len(value) >= 12)
    # Its last characters depend on what follows the value, such as a newline.
    return found | {b64encode(value[: len(value) // 3 * 3]).decode() for value in long}


def _settings(name: str, text: str) -> Iterator[tuple[str, str]]:
    for match in _SETTING.finditer(text):
        setting, in_double, in_single, bare = match.groups()
        if bare:
            bare = re.split(r"\s[#;]|,\s", bare, maxsplit=1)[0].rstrip(", \t")
            yield setting, bare if "{" in bare else bare.rstrip(",} \t")
        yield setting, in_double or in_single or ""
        if in_double and "\\" in in_double:
            with suppress(ValueError):
                yield setting, json.loads(f'"{in_double}"').encode().decode()
    for tag, inside, word, following in _OTHER_SETTING.findall(text):
        if tag or "netrc" in name:
            yield tag or word, inside.strip() or following
    for setting, *values in _PAIR.findall(text):
        yield setting, "".join(values)
    for line in text.split("\n"):
        if "pgpass" in name:
            yield "password", line.split(":", 4)[-1]
        yield from (("", url) for url in _URL.findall(line) if "@" in url)


def _in_setting(name: str, value: str, *, is_env: bool) -> Iterator[str]:
    is_url = bool(_URL.fullmatch(value))
    found = set(secrets_in("" if is_url or _ABOUT.search(name) else name, value))
    found -= {each for each in _LOCAL_PASSWORD.findall(value) if not _is_random(each)}
    is_searched = (
        is_env and not _PUBLIC.search(name) and not value.startswith(("pk_test_", "pk_live_"))
    )
    if is_url and (is_searched or re.search(r"(?i)hook|dsn", name)):
        # Not the host's name, which has a dot after it.
        found.update(filter(_is_random, re.findall(r"(?<![\w-])[\w-]{20,}+(?!\.)", value)))
    elif is_searched:
        found.update(filter(_is_random, _LONG_VALUE.findall(value)))
    for each in found:
        if not _ORDINARY.fullmatch(each):
            yield from (each, unquote(each))


def _is_placeholder(value: str) -> bool:
    rest = _FILLER.sub("", value)
    if any(map(_is_random, (rest, *re.findall(r"[A-Za-z0-9]+", rest)))):
        return False
    return rest != value or value.islower() or value.isupper()


def _is_random(word: str) -> bool:
    return len(word) >= 12 and 4 * len(_CHANGE_OF_KIND.findall(word)) >= len(word)
