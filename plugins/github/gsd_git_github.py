"""GitHub for `git gsd`, through the `gh` program and its login."""

import os
import re
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

from gsd_git import Forge, GsdError, Plan, PullRequest, hookimpl

_NAME = r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
_HOST = r"(?:(?P<user>[^@/]+)@)?(?P<host>\w[\w.+-]*)"
_URL = re.compile(rf"(?P<scheme>[\w+]+)://{_HOST}(?::\d+)?/{_NAME}")
_SCP_LIKE = re.compile(rf"{_HOST}:/?{_NAME}")
_ISSUE = re.compile(r"(\w[\w.-]*/[\w.-]+)?#(\d+)")


def _output(*argv: str) -> str:
    """Empty if it fails."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        return subprocess.check_output(
            argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, text=True, timeout=10
        ).strip()
    return ""


def _behind_alias(host: str, user: str | None) -> str:
    """The host that git's ssh would go to. `-G` only prints the settings."""
    command = os.environ.get("GIT_SSH_COMMAND") or _output("git", "config", "core.sshCommand")
    ssh = ["sh", "-c", f'{command} "$@"', "ssh"] if command else [os.environ.get("GIT_SSH", "ssh")]
    login = ["-l", user] if user and re.fullmatch(r"\w[\w.-]*", user) else []
    found = re.search(r"^hostname (.+)", _output(*ssh, "-G", *login, "--", host), re.M)
    return found[1] if found else host


def _github(host: str) -> str | None:
    """The name by which `gh` knows it."""
    host = host.lower().removesuffix(".")
    if host in ("github.com", "ssh.github.com"):
        return "github.com"
    return host if host == os.environ.get("GH_HOST", "").lower() else None


def _repository(url: str) -> tuple[str, str] | None:
    """The host, and `owner/name`. If `insteadOf` leads to a mirror, the address itself counts."""
    for address in dict.fromkeys([_output("git", "ls-remote", "--get-url", "--", url), url]):
        if match := _URL.fullmatch(address) or _SCP_LIKE.fullmatch(address):
            host = _github(match["host"])
            if not host and "ssh" in match.groupdict().get("scheme", "ssh"):
                host = _github(_behind_alias(match["host"], match["user"]))
            if host:
                return host, match["name"]
    return None


def _gh(*args: str, stdin: str = "") -> str:
    try:
        timeout = float(os.environ.get("GSD_GITHUB_TIMEOUT", 60))
        env = {**os.environ, "GH_PROMPT_DISABLED": "1", "NO_COLOR": "1"}
        done = subprocess.run(
            ["gh", *args],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=env,
            timeout=timeout,
        )
    except FileNotFoundError:
        raise GsdError(
            "gh is not on PATH", "Install GitHub's CLI, and run `gh auth login`."
        ) from None
    except subprocess.TimeoutExpired:
        hint = "It may have gone through. Running this again does no harm."
        raise GsdError(f"gh did not answer within {timeout:g} s", hint) from None
    if done.returncode:
        raise GsdError(f"gh failed: {done.stderr.strip()}")
    return done.stdout.strip()


class GitHub(Forge):
    name = "github"

    def accepts(self, url: str) -> bool:
        return _repository(url) is not None

    def open(self, request: PullRequest) -> str:
        options = {
            "repo": "/".join(_repository(request.url) or ()),
            "base": request.base,
            "head": request.head,
            "title": request.title,
            "body-file": "-",
        }
        words = [f"--{name}={value}" for name, value in options.items()]
        if request.draft:
            words.append("--draft")
        try:
            return _gh("pr", "create", *words, stdin=request.body).rpartition("\n")[2]
        except GsdError as error:
            # The push has brought it up to date. Its text may have been edited, so that stays.
            if existing := re.search(r"already exists:\s+(https?://\S+)", error.message):
                return existing[1]
            raise

    def read_body(self, url: str, address: str) -> str:
        return _gh("pr", "view", "--json=body", "--jq=.body", "--", address)

    def write_body(self, url: str, address: str, body: str) -> None:
        _gh("pr", "edit", "--body-file=-", "--", address, stdin=body)

    def ticket_title(self, url: str, ticket: str) -> str | None:
        issue = _ISSUE.fullmatch(ticket)
        repository = _repository(url)
        if issue and repository:
            host, name = repository
            path = f"repos/{issue[1] or name}/issues/{issue[2]}"
            with suppress(GsdError):  # A title is no reason not to ship.
                return _gh("api", f"--hostname={host}", path, "--jq=.title")
        return None


@cache
def _origin(folder: str) -> tuple[str, str] | None:
    return _repository(_output("git", "-C", folder, "config", "remote.origin.url"))


@hookimpl
def gsd_forges() -> list[Forge]:
    return [GitHub()]


@hookimpl
def gsd_ticket(plan: Plan, checkout: Path) -> str | None:
    """`#12` means another issue in a fork. Commits ask for this, so it uses no network."""
    if not re.fullmatch(r"#\d+", plan.ticket or ""):
        return None
    origin = _origin(str(checkout))
    return f"{origin[1]}{plan.ticket}" if origin else None
