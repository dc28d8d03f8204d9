"""Calling a web API with a token, within its rate limits."""

import json
import time
from contextlib import suppress
from email.message import Message
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener

from gsd_git import GsdError

# Slack takes about one post a second, so a post may wait this long for its turn.
_PATIENCE = 2


class Unavailable(GsdError):
    """A failure that may pass. Any other would only come again."""


class RateLimited(Unavailable):
    pass


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """Otherwise urllib would send the token along."""


class Api:
    def __init__(self, name: str, address: str, authorization: str, timeout: float) -> None:
        self._name = name
        self._address = address.rstrip("/")
        self._timeout = timeout
        self._opener = build_opener(_NoRedirects)
        self._headers = {
            "Authorization": authorization,
            "Content-Type": "application/json; charset=utf-8",
            # Discord asks for this form, and Slack takes any.
            "User-Agent": "DiscordBot (gsd-git-notify, 0.1.0)",
        }
        # Reading and posting have limits of their own.
        self._not_before = {"GET": 0.0, "POST": 0.0}

    def get(self, path: str, **query: object) -> Any:
        return self._call("GET", f"{path}?{urlencode(query)}", None, patience=0)

    def post(self, path: str, body: dict[str, object]) -> Any:
        content = json.dumps(body).encode()
        with suppress(RateLimited):
            return self._call("POST", path, content, _PATIENCE)
        return self._call("POST", path, content, _PATIENCE)

    def _call(self, method: str, path: str, body: bytes | None, patience: float) -> Any:
        wait = self._not_before[method] - time.monotonic()
        if wait > patience:
            raise RateLimited(f"{self._name}'s rate limit is reached")
        time.sleep(max(wait, 0))
        request = Request(f"{self._address}/{path}", body, self._headers)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                if response.headers["X-RateLimit-Remaining"] == "0":
                    self._pause(method, response.headers, "X-RateLimit-Reset-After")
                return json.load(response)
        except HTTPError as error:
            with error:
                raise self._failure(method, error) from None
        except OSError as error:
            reason = getattr(error, "reason", error)
            raise Unavailable(f"{self._name} could not be reached: {reason}") from None
        except (HTTPException, ValueError):  # Their words may quote the token.
            raise Unavailable(f"{self._name}'s answer could not be read") from None

    def _failure(self, method: str, error: HTTPError) -> GsdError:
        said = f"{self._name} answered HTTP {error.code}"
        if error.code == 429:
            self._pause(method, error.headers, "Retry-After")
            return RateLimited(said)
        if error.code == 408 or error.code >= 500:
            return Unavailable(said)
        causes = {
            401: ": the token is not valid",
            403: ": the bot lacks a permission in the channel",
            404: ": there is no such channel",
        }
        return GsdError(said + causes.get(error.code, ""))

    def _pause(self, method: str, headers: Message, name: str) -> None:
        try:
            seconds = float(headers.get(name, ""))
        except ValueError:
            seconds = 60
        self._not_before[method] = time.monotonic() + seconds
