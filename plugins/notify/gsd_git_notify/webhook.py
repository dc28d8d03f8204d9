"""Posting to a webhook, which cannot read replies."""

import json
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from gsd_git import GsdError
from gsd_git_notify.settings import setting, timeout
from gsd_git_notify.text import for_discord, for_slack


def post(url: str, text: str) -> None:
    if not url.startswith(("https://", "http://")):
        raise GsdError("the webhook's address must start with https://")
    style = setting("style") or ("discord" if "/api/webhooks/" in url else "slack")
    body = json.dumps(for_discord(text) if style == "discord" else for_slack(text)).encode()
    headers = {"Content-Type": "application/json", "User-Agent": "gsd-git-notify"}
    try:
        urlopen(Request(url, body, headers), timeout=timeout()).close()
    except HTTPError as error:
        raise GsdError(f"the webhook answered HTTP {error.code}") from None
    except OSError as error:
        reason = getattr(error, "reason", error)
        raise GsdError(f"the webhook could not be reached: {reason}") from None
    except (HTTPException, ValueError):  # Their words may quote the address.
        raise GsdError("the webhook's address or its answer is not valid") from None
