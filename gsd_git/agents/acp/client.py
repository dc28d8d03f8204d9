"""Our side of the protocol: one session, and one prompt."""

import asyncio
import logging
import subprocess
from contextlib import closing, suppress
from threading import Event, Thread

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.connection import Connection
from pydantic import ValidationError

from gsd_git.agents.acp import files, permissions, settings
from gsd_git.agents.acp.calls import objects
from gsd_git.agents.acp.pipes import LONGEST_LINE, Pipes
from gsd_git.agents.acp.programs import KNOWN, OpenCode, Program, named_in
from gsd_git.agents.acp.transcript import Transcript
from gsd_git.agents.runtime import Launch
from gsd_git.agents.streams.events import Json, inner
from gsd_git.process import ProcessRunner, end_processes
from gsd_git.wording import one_line

# In seconds. `npx` may have to fetch the agent first.
TIME_TO_START = 60
_TIME_TO_CANCEL, _TIME_TO_EXIT = 3, 1
_MOST_PROMPTS = 20
_GO_ON = "That call is not allowed, and nobody is here to ask. Go on with your work without it."
_NOT_ONCE = 'the agent offers no "allow once", and "always" could change your settings'
_STOP_REASONS = {
    "refusal": "the model declined to go on",
    "max_tokens": "the model ran out of tokens",
    "max_turn_requests": "it made as many requests as it may in one turn",
    "cancelled": "it cancelled its own turn",
}
# In the words that `outages` knows.
_ERROR_CODES = {-32000: "authentication required", -32003: "quota exceeded", -32004: "overloaded"}

# It would print a traceback for each of an agent's mistakes.
logging.getLogger("acp").addHandler(logging.NullHandler())


class _Failure(Exception):
    pass


class Client:
    """It talks in a thread of its own, while the runner watches the process."""

    def __init__(
        self, launch: Launch, runner: ProcessRunner, program: Program, is_guess: bool
    ) -> None:
        self._launch, self._mark = launch, runner.mark
        self._program, self._is_guess = program, is_guess
        # The program that it says it is, if it was started with another's settings.
        self.is_really = ""
        self._own_limit = program.why_nothing_is_approved()
        self._must_end = Event()
        self._session: Json = {}
        self._awaited = "initialize"
        self.transcript = Transcript(runner.log, launch)
        self.error: str | None = None
        # The talk came to its end, good or bad, so how the process then ended says nothing.
        self.has_ended_it = False

    @property
    def has_spoken(self) -> bool:
        return self._awaited != "initialize"

    @property
    def silence(self) -> str:
        doubt = "" if self.has_spoken else "; does this command speak ACP?"
        return f"it never answered {self._awaited}{doubt}"

    def begin(self, process: "subprocess.Popen[bytes]") -> None:
        self._thread = Thread(target=asyncio.run, args=(self._attend(process),))
        self._thread.start()

    def end(self) -> None:
        self._must_end.set()
        self._thread.join()

    async def _attend(self, process: "subprocess.Popen[bytes]") -> None:
        self._pipes = Pipes(self.transcript.write)
        with closing(await self._pipes.connect(process)):
            try:
                async with Connection(self._handle, self._pipes) as self._connection:
                    await self._talk_until_told(process)
            finally:
                # Some agents live on when their stdin is closed.
                if not await asyncio.to_thread(self._must_end.wait, _TIME_TO_EXIT):
                    end_processes(self._mark, process.pid)

    async def _talk_until_told(self, process: "subprocess.Popen[bytes]") -> None:
        talk = asyncio.create_task(self._talk())
        while not (talk.done() or self._must_end.is_set()):
            await asyncio.wait([talk], timeout=0.1)
        # An agent that has exited may have left its last answer in the pipe.
        is_cancelled = not talk.done() and process.returncode is None
        with suppress(ConnectionError, TimeoutError):
            if is_cancelled and self._session:
                await self._connection.send_notification("session/cancel", self._session)
            self.error = await asyncio.wait_for(talk, _TIME_TO_CANCEL if self._session else 0.1)
            self.has_ended_it = not is_cancelled

    async def _talk(self) -> str | None:
        """What went wrong, if anything did."""
        try:
            await self._open_session()
            await self._prompt()
        except RequestError as error:
            return _error_text(error)
        except ValidationError:
            return f"its answer to {self._awaited} does not follow the protocol"
        except TimeoutError:
            return f"after {TIME_TO_START:g} s, {self.silence}"
        except ConnectionError:
            if not self._pipes.has_overflowed:
                raise
            return f"it sent a line of more than {LONGEST_LINE >> 20} MiB"
        except _Failure as error:
            return str(error)
        return None

    async def _ask(self, method: str, **params: object) -> Json:
        self._awaited = method
        answer = await self._connection.send_request(method, {**self._session, **params})
        return answer if isinstance(answer, dict) else {}

    async def _open_session(self) -> None:
        launch = self._launch
        # We offer no files and no terminal, so it uses its own.
        async with asyncio.timeout(TIME_TO_START):
            agent = await self._ask(
                "initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities={}
            )
        version = schema.InitializeResponse.model_validate(agent).protocol_version
        if version != PROTOCOL_VERSION:
            raise _Failure(f"it speaks version {version} of ACP, not {PROTOCOL_VERSION}")
        name = inner(agent, "agentInfo").get("name")
        known_as = named_in(str(name))
        if known_as and self._is_guess and not isinstance(self._program, KNOWN[known_as]):
            self.is_really = known_as
            self.transcript.say(
                one_line(f"It is {name}, so it starts again with settings for that.")
            )
            raise _Failure
        servers, self.transcript.servers_left_out = settings.servers_for(agent, self._program)
        folder = str(launch.worktree / launch.project_dir)
        session = await self._ask("session/new", cwd=folder, mcpServers=servers)
        self._session = {"sessionId": schema.NewSessionResponse.model_validate(session).session_id}
        for method, params in settings.requests_for(session, launch, self.transcript.say):
            await self._ask(method, **params)

    async def _prompt(self) -> None:
        text = self._launch.prompt.read_text(encoding="utf-8", errors="replace")
        for _ in range(_MOST_PROMPTS):
            if self._must_end.is_set():
                raise ConnectionError
            self.transcript.stands_at_refusal = False
            answer = await self._ask("session/prompt", prompt=[{"type": "text", "text": text}])
            self.transcript.end_turn(answer)
            reason = str(answer.get("stopReason"))
            # Some agents take a refusal to mean that the person wants to say something.
            if reason not in ("end_turn", "cancelled") or not self.transcript.stands_at_refusal:
                break
            text = _GO_ON
        if reason != "end_turn":
            raise _Failure(one_line(f"{_STOP_REASONS.get(reason, 'it stopped')} ({reason})"))

    async def _handle(self, method: str, params: object, is_notification: bool) -> Json | None:
        values = params if isinstance(params, dict) else {}
        if method == "session/update":
            self.transcript.take(inner(values, "update"))
        elif method == "session/request_permission":
            return {"outcome": self._decide(values)}
        elif method in (files.READ, files.WRITE):
            return self._serve(method, values)
        elif not is_notification:
            raise RequestError.method_not_found(method)
        return None

    def _serve(self, method: str, request: Json) -> Json:
        # It only tells of an edit that it is making by itself at the same time.
        if method == files.WRITE and isinstance(self._program, OpenCode):
            return {}
        kind = "edit" if method == files.WRITE else "read"
        file = self._launch.worktree / self._launch.project_dir / str(request.get("path"))
        call: Json = {"toolCallId": f"{kind} {file}", "kind": kind, "title": kind}
        call["rawInput"] = {"path": str(file)}
        if not permissions.allows(call, self._launch):
            self.transcript.show(call)
            self.transcript.refuse(call)
            raise RequestError.invalid_params({"reason": "that is outside your worktree"})
        return files.serve(method, file, request)

    def _decide(self, request: Json) -> Json:
        if self._must_end.is_set():
            return {"outcome": "cancelled"}
        call = self.transcript.call_with(inner(request, "toolCall"))
        self.transcript.show(call)
        # The first of each kind. A choice that is remembered would change the person's settings.
        options = {each.get("kind"): each for each in reversed(objects(request, "options"))}
        is_allowed = permissions.allows(call, self._launch)
        cause = self._own_limit or ("" if "allow_once" in options else _NOT_ONCE)
        option = options["allow_once"] if is_allowed and not cause else None
        if not option:
            self.transcript.refuse(call, cause if is_allowed else "")
            option = options.get("reject_once")
        if not option:
            return {"outcome": "cancelled"}
        return {"outcome": "selected", "optionId": option.get("optionId")}


def _error_text(error: RequestError) -> str:
    code = error.code if isinstance(error.code, int) else 0
    # Gemini CLI passes on the provider's status.
    meaning = f"HTTP {code}" if 400 <= code < 600 else _ERROR_CODES.get(code, "")
    data = error.data.values() if isinstance(error.data, dict) else [error.data]
    words = ": ".join(each for each in (str(error), *data) if each and isinstance(each, str))
    return one_line(words if meaning.lower() in words.lower() else f"{meaning}: {words}", 400)
