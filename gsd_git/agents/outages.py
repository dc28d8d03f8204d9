"""Telling a provider's failure from a plan's. The next agent would meet it too."""

import re
import time
from typing import NamedTuple

from gsd_git.agents.resets import stated_reset
from gsd_git.wording import one_line

# By which an `--exec` agent says so. It is EX_TEMPFAIL.
UNAVAILABLE = 75
# Added to the error of a program that we ended as it waited for its provider.
STILL_RETRYING = "the agent was stopped while it waited to try again"


class Outage(NamedTuple):
    name: str
    # Whether it ends without a person.
    can_pass: bool


NO_CREDIT = Outage("a lack of credit", can_pass=False)
LIMIT = Outage("a rate limit", can_pass=True)
BAD_KEY = Outage("a bad or missing key", can_pass=False)
PROVIDER_DOWN = Outage("an outage", can_pass=True)

# A number by itself may count tokens, turns or lines.
_STATUS = r"(^\W?|\b(http|status|error|code)\W{1,4})"
# The first that matches counts. None is a failure that would come again however long we waited.
_SIGNS = (
    (
        None,
        r"(prompt|input) is too long|context[ _](window|length)|request.too.large|output.token max"
        r"|max\w*[ _](number of |session )?turns|max_budget|incomplete response|\bMCP\b"
        r"|model.not.found|(unknown|invalid|unsupported) model|issue with the selected model",
    ),
    (
        NO_CREDIT,
        rf"{_STATUS}402\b|credit balance|out of (usage credits|extra usage|credit)"
        r"|credits are depleted|insufficient[ _](credits?|balance|funds)|payment required"
        r"|spend(ing)? (cap|limit)",
    ),
    (BAD_KEY, rf"{_STATUS}401\b|api key (not valid|expired)"),
    # Google and Alibaba word their limits as OpenAI words an empty account.
    (LIMIT, r"usage limit|quota increase|/rate-limits|#token-limit"),
    (NO_CREDIT, r"insufficient.quota|check your plan and billing"),
    (None, rf"{_STATUS}(400|404|413|422)\b|invalid_request_error"),
    (
        LIMIT,
        rf"{_STATUS}429\b|\brate.?limit|(?<!disk )\bquota(?! project)|too many requests"
        r"|hit your .{0,30}limit|(hour|weekly|session) limit|resource.?exhausted",
    ),
    (PROVIDER_DOWN, rf"{_STATUS}(408|5\d\d)\b"),
    (
        BAD_KEY,
        rf"{_STATUS}403\b|api.?key|unauthori|authenticat|logged in| auth |(sign|log) ?in again"
        r"|/login|access token|token (has )?expired",
    ),
    (
        PROVIDER_DOWN,
        r"overloaded|high demand|at capacity|(service|capacity is) unavailable|bad gateway"
        r"|internal server error|(unable to|cannot) connect|fetch failed|stream disconnected"
        r"|connection (error|refused|reset|failed|closed|lost)|socket (hang up|connection)"
        r"|request timed out|idle timeout|waiting for network|error sending request"
        r"|ECONN(REFUSED|RESET)|ENOTFOUND|ETIMEDOUT|EAI_AGAIN",
    ),
    (LIMIT, STILL_RETRYING),
)


def error_line(error: object, status: object = None) -> str:
    """Long enough to keep the time of a reset, which comes last."""
    return one_line(str(error), 600) + (f" (HTTP {status})" if status else "")


def outage_in(error: str) -> Outage | None:
    """`error` is what the program gave as its own, and never a tool's output."""
    found = next((each for each, signs in _SIGNS if re.search(signs, error, re.I)), None)
    # An allowance that comes back by itself needs no payment.
    return LIMIT if found == NO_CREDIT and stated_reset(error, time.time()) else found
