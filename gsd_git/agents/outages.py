"""Telling a provider's failure from a plan's. The next agent would meet it too."""

import re
from typing import NamedTuple

# By which an `--exec` agent says so. It is EX_TEMPFAIL.
UNAVAILABLE = 75


class Outage(NamedTuple):
    name: str
    # Whether it ends without a person.
    can_pass: bool


PROVIDER_DOWN = Outage("an outage", can_pass=True)
# The first that matches counts: an empty account, for one, is often answered with 429.
_SIGNS = {
    Outage("a lack of credit", can_pass=False): (
        r"\b402\b|credit balance|out of credits?|insufficient[ _](quota|credits?|balance|funds)"
        r"|payment required"
    ),
    Outage("a rate limit", can_pass=True): (
        r"\b429\b|rate.?limit|(?<!disk )quota|usage limit|too many requests|hit your \w* ?limit"
        r"|resource.?exhausted"
    ),
    Outage("a bad or missing key", can_pass=False): (
        r"\b40[13]\b|api.?key|unauthori|authenticat|logged in| auth |(sign|log) ?in again|/login"
        r"|access token|token (has )?expired"
    ),
    PROVIDER_DOWN: (
        r"(http|status|error|code)\W{0,4}5\d\d\b|overloaded|high demand|at capacity"
        r"|service unavailable|bad gateway|internal server error|(unable to|cannot) connect"
        r"|connection (error|refused|reset|failed)|fetch failed|stream disconnected"
        r"|request timed out|ECONN(REFUSED|RESET)|ENOTFOUND|ETIMEDOUT|EAI_AGAIN"
    ),
}


def outage_in(error: str) -> Outage | None:
    """`error` is what the program gave as its own, and never a tool's output."""
    return next((each for each, signs in _SIGNS.items() if re.search(signs, error, re.I)), None)
