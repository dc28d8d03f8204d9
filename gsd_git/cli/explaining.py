"""`next --verbose` and `--debug`: showing the very choice that a step came from."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from gsd_git import timing
from gsd_git.cli import output
from gsd_git.cli.looping import Invocation
from gsd_git.cli.render.steps import rule_json, rule_lines
from gsd_git.model import Event
from gsd_git.workflow.explanation import Explanation, explaining


class Explainer:
    def __init__(self, call: Invocation, noted: Explanation, *, verbose: bool, debug: bool) -> None:
        self._call, self._noted = call, noted
        self._verbose, self._debug = verbose, debug
        self._has_started = False

    def hear(self, event: Event) -> None:
        """The rules are asked again after the step, for the advice on what follows it."""
        if event.kind in ("step_started", "run_ended") and not self._has_started:
            self._has_started = event.kind == "step_started"
            # The person may have chosen this one, after reviewing a roadmap.
            if event.data.get("rule") != "asked":
                self.show(output.tell)

    def show(self, write: Callable[[str], None]) -> None:
        """What the rules have just answered."""
        if self._debug and self._noted.facts:
            from gsd_git.cli.render.debug import tell_facts

            tell_facts(self._noted.facts)
        if not self._verbose and not self._debug:
            return
        if self._call.as_json:
            self._call.more_json["rules"] = list(map(rule_json, self._noted.answers))
        else:
            write("\n".join([*rule_lines(self._noted.answers), ""]))


@contextmanager
def explained(call: Invocation, *, verbose: bool, debug: bool) -> Iterator[Explainer]:
    with ExitStack() as stack:
        if debug:
            from gsd_git.cli.render.debug import tell_command

            stack.enter_context(timing.watching(tell_command))
        explainer = Explainer(call, stack.enter_context(explaining()), verbose=verbose, debug=debug)
        call.listener = explainer.hear
        yield explainer
