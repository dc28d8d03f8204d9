"""Reading from an error when the provider's limit ends."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from gsd_git.patterns import regex

_LEAD = r"\b(?:try again|retry(?:ing)?|resets?|regain access)"
_UNITS = {"ms": 0.001, "mill": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?) ?(ms|mill|[smhd])[a-z]*"
_DELAY = regex(rf"{_LEAD} (?:in|after) (?:{_AMOUNT},? ?(?:and )?)+", re.I)
_SINCE_1970 = regex(r"limit reached\|(\d{10})\b", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = regex(
    rf"""(?-x:{_LEAD}) (?:\ at|\ on)? \s
    (?: (?P<name>{"|".join(_MONTHS)})[a-z]* \s (?P<nth>\d\d?)[a-z]* (?:,\s(?P<of_year>\d{{4}}))?
      | (?:(?P<year>\d{{4}})-)? (?P<month>\d\d) - (?P<day>\d\d)
    )? (?:,?\s(?:at\s)?|T)?
    (?P<hour>\d\d?) (?=:\d\d|\s?[ap]m) (?::(?P<minute>\d\d))? (?::(?P<second>\d\d)(?:\.\d+)?)?
    (?:\s?(?P<half>[ap])m)? \s?
    (?:(?P<offset>Z\b|[+-]\d\d:?\d\d)|\(?(?P<zone>UTC|\w+/[\w/+-]+))?""",
    re.I | re.X,
)


def stated_reset(error: str, now: float) -> float | None:
    """In seconds since 1970. `now` is when the error was given."""
    if found := _DELAY.search(error):
        amounts = re.findall(_AMOUNT, found[0].lower())
        return now + sum(float(number) * _UNITS[unit] for number, unit in amounts)
    if found := _SINCE_1970.search(error):
        return int(found[1])
    if found := _TIME.search(error):
        # A date that no calendar has, or a zone that this machine does not know.
        with suppress(ValueError, KeyError, OverflowError, OSError):
            return _moment(found, datetime.fromtimestamp(now, _zone(found))).timestamp()
    return None


def _zone(found: re.Match[str]) -> tzinfo | None:
    """None is this machine's, which the programs use unless they name another."""
    if found["offset"]:
        return datetime.strptime(found["offset"].upper(), "%z").tzinfo
    if found["zone"]:
        return ZoneInfo(found["zone"]) if "/" in found["zone"] else UTC
    return None


def _moment(found: re.Match[str], now: datetime) -> datetime:
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    # The programs round down to the minute.
    minute, second = int(found["minute"] or 0), int(found["second"] or 59)
    moment = now.replace(hour=hour, minute=minute, second=second, microsecond=0)
    day, year = found["nth"] or found["day"], found["of_year"] or found["year"]
    if not day:
        # One that has only just passed is late, and does not mean tomorrow.
        return moment + timedelta(days=moment < now - timedelta(hours=1))
    month = _MONTHS.index(found["name"].lower()) + 1 if found["name"] else int(found["month"])
    is_next_year = now.month - month > 6
    return moment.replace(int(year or now.year + is_next_year), month, int(day))
