import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

import click

from gsd_git.cli import menu, options, output
from gsd_git.cli.render.outcomes import outcome_json, say_outcomes
from gsd_git.cli.render.progress import progress
from gsd_git.cli.render.proposal import proposal_json, say_proposal
from gsd_git.cli.reviewing import ask_for_changes
from gsd_git.cli.running import new_session, ready_agents, with_last_agent
from gsd_git.cli.signals import stop_on_signals
from gsd_git.cli.words import words_argument
from gsd_git.errors import GsdError, InputError, Interrupted
from gsd_git.host import Host
from gsd_git.model import RETHINKER_NAME
from gsd_git.project import steering
from gsd_git.project.context import Context
from gsd_git.project.loading import require_finished
from gsd_git.project.proposed_changes import Effects
from gsd_git.run.account import Account
from gsd_git.run.outcome import Outcome, command, of_record
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import WorkRecord
from gsd_git.wording import counted, printable
from gsd_git.workflow import rethink as proposals
from gsd_git.workflow.loop import Goal, Loop
from gsd_git.workflow.steps import Step

_APPLY, _CHANGE, _DROP = "Apply it", "Ask for changes", "Throw it away"


@click.command()
@words_argument("[TEXT]")
@click.option("--yes", "-y", is_flag=True, help="Apply the changes without asking.")
@options.agent_flags
@options.workstream
@options.as_json
@click.pass_obj
def rethink(
    host: Host,
    words: tuple[str, ...],
    yes: bool,
    agent: str | None,
    script: str | None,
    acp: str | None,
    timeout: float | None,
    ws: str | None,
    as_json: bool,
) -> None:
    """Have an agent propose reordering, parking, discarding or adding milestones and phases.

    TEXT says what you want. You see the list of changes, and if you agree, they are made in one
    commit, which `git revert` takes back. Until you decide, the proposal waits: run `rethink` to
    see it again, or `rethink --yes` to apply it.
    """
    context = options.with_agent_flags(options.open_context(ws), agent, script, acp, False, timeout)
    _Rethinking(context, host, as_json).start(printable(" ".join(words)), yes=yes)


@dataclass
class _Rethinking:
    context: Context
    host: Host
    as_json: bool
    account: Account = field(default_factory=Account)

    def start(self, text: str, *, yes: bool) -> NoReturn:
        require_finished(self.context, can_recover=yes)
        record = proposals.unlanded_proposal(self.context)
        is_other = bool(record and text not in ("", proposals.request_of(record)))
        # A slip must not apply a new proposal in place of the one that was seen.
        if yes and record and record.held_for is HoldKind.PROPOSAL:
            if is_other:
                hint = f"`{self._command('--yes')}` applies it. To replace it, leave out --yes."
                raise InputError("a proposal for another request is waiting", hint)
            self._apply(proposals.last_shown(self.context, record))
        if yes and not text:
            if record:
                self._end("held", None, [], outcome=of_record(self.context, record))
            hint = f"Run `{self._command()}` to get one, or say what you want changed."
            raise InputError("no proposal is waiting", hint)
        if not record:
            self._start_afresh(text)
        elif is_other:
            self._start_afresh(text, "A proposal for another request was waiting")
        elif not proposals.is_of_use(self.context, record):
            why = "The earlier proposal no longer fits the project"
            self._start_afresh(proposals.all_that_was_asked(record), why)
        elif record.held_for is not HoldKind.PROPOSAL:
            self._run(proposals.step_to_go_on(record))
        while True:
            self._decide(*self._show(), yes=yes)

    def _start_afresh(self, request: str, why_replaced: str = "") -> None:
        self.context, _ = ready_agents(self._with_its_agent(), self.host, RETHINKER_NAME)
        output.tell_all(steering.apply_when_free(self.context, self.host))
        step = proposals.first_step(self.context, request)
        if why_replaced:
            output.tell(f"{why_replaced}, so the agent is making a new one.")
            self._let_go()
        self._run(step)

    def _with_its_agent(self) -> Context:
        record = proposals.unlanded_proposal(self.context)
        return with_last_agent(self.context, [record] if record else [])

    def _run(self, step: Step) -> None:
        """A proposal that cannot be used goes back to the agent, as often as any work does."""
        context, agents = ready_agents(self._with_its_agent(), self.host, RETHINKER_NAME)
        config = context.config
        with progress([context], self.host) as listener, stop_on_signals() as stop:
            for _ in range(config.max_attempts if config.node_repair else 1):
                loop = Loop(context, self.host, listener, stop, agents)
                loop.account, loop.spent = self.account, sum(self.account.costs)
                ending, _ = loop.run(Goal("rethink", most_steps=1, first=step))
                record = proposals.unlanded_proposal(context)
                if stop.is_set():
                    raise Interrupted
                if not (record and loop.steps):
                    raise GsdError(ending.why)
                if not (record.hold and record.hold.is_for_agent):
                    break
                step = proposals.step_to_go_on(record)

    def _show(self) -> tuple[WorkRecord, Effects]:
        """The command ends here if there is nothing to decide."""
        context = self.context
        record = proposals.unlanded_proposal(context)
        if not record:
            hint = f"Nothing was applied. Run `{self._command()}` to get a new one."
            raise GsdError("another command has thrown the proposal away", hint)
        if record.held_for is not HoldKind.PROPOSAL:
            self._end("held", None, [], outcome=of_record(context, record))
        effects = proposals.effects_now(context, record)
        if effects is None:
            hint = f"Nothing was applied. Run `{self._command()}` to get a new proposal."
            raise GsdError("the milestones or phases changed while the agent worked", hint)
        if not self.as_json:
            say_proposal(effects)
        if not effects.each:
            self._let_go()
            self._end("unchanged", effects, ["No changes are proposed."])
        return record, effects

    def _decide(self, record: WorkRecord, effects: Effects, *, yes: bool) -> None:
        """It returns only if the person asks for changes."""
        context = self.context
        shown = proposals.note_as_shown(context, record, effects)
        if yes:
            self._apply(shown, is_listed=True)
        choice = None
        if output.can_ask() and not self.as_json:
            menu.drop_typed_ahead()
            choice = menu.pick([_APPLY, _CHANGE, _DROP], "Leave it waiting")
        if choice == _APPLY:
            self._apply(shown, is_listed=True)
        elif choice == _DROP:
            self._let_go()
            self._end("unchanged", effects, ["Nothing was changed."])
        elif choice is None:
            line = f"Nothing was changed. To apply this list, run: {self._command('--yes')}"
            self._end("waiting", effects, ["", line], outcome=of_record(context, record))
        elif message := ask_for_changes():
            self._run(proposals.step_to_go_on(record, message))

    def _apply(self, shown: str | None, *, is_listed: bool = False) -> NoReturn:
        if shown is None:
            raise GsdError("the proposal has not been shown", f"`{self._command()}` shows it.")
        with new_session(self.context, self.host, live=False) as session:
            effects, commit, notes = proposals.apply(session, shown)
        if not (self.as_json or is_listed):
            say_proposal(effects)
        output.tell_all(notes)
        lines = ["", f"Applied {counted(len(effects.each), 'change')}."]
        if commit:
            lines[-1] += f" To go back, run: git revert {commit[:12]}"
        self._end("applied", effects, lines, commit=commit)

    def _let_go(self) -> None:
        with new_session(self.context, self.host, live=False) as session:
            proposals.let_go(session)

    def _command(self, option: str = "") -> str:
        return command(self.context.planning.workstream, f"rethink {option}")

    def _end(
        self,
        status: str,
        effects: Effects | None,
        lines: Sequence[str],
        *,
        commit: str | None = None,
        outcome: Outcome | None = None,
    ) -> NoReturn:
        """`outcome` is the rethinker's, if its work is still there."""
        if self.as_json:
            answer = {
                "status": status,
                **proposal_json(effects),
                "commit": commit,
                "next": self._command("--yes") if status == "waiting" else None,
                "plans": [outcome_json(outcome)] if outcome else [],
                "cost_usd": sum(self.account.costs),
            }
            output.say_json(answer)
        elif outcome and status == "held":
            say_outcomes([outcome])
        else:
            output.say("\n".join(lines))
        sys.exit(1 if outcome else 0)
