"""`wave`, `land` and `resume` for a whole workspace: each member's pipeline, in step."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from gsd_git.errors import GsdError
from gsd_git.model import Phase, Unit
from gsd_git.project.workspace_plans import WorkspacePlans
from gsd_git.run import batches
from gsd_git.run.batches import Batch
from gsd_git.run.outcome import Outcome
from gsd_git.run.pipeline import Pipeline
from gsd_git.store.holds import HoldKind
from gsd_git.store.run_state import RunRequest

# By member.
Outcomes = dict[str, list[Outcome]]


@contextmanager
def naming(member: str) -> Iterator[None]:
    """Says in which member an error arose."""
    try:
        yield
    except GsdError as error:
        error.message = f"{member}: {error.message}"
        error.args = (error.message,)
        raise


class JointPipeline:
    """The pipelines come in the order in which their repositories are locked."""

    def __init__(self, pipelines: Sequence[Pipeline]) -> None:
        self._pipelines = {each.session.context.place: each for each in pipelines}
        self._sessions = [each.session for each in pipelines]

    def wave(self, phases: Mapping[str, Sequence[Phase]], *, to_the_end: bool) -> Outcomes:
        with self._open("workspace wave"):
            outcomes = self._run_waves(
                {
                    name: pipeline.request_for(phases[name], to_the_end=to_the_end, again=False)
                    for name, pipeline in self._pipelines.items()
                }
            )
            if any(outcomes.values()):
                return outcomes
            # Nothing could start, which is no success.
            return {name: each.unfinished(phases[name]) for name, each in self._pipelines.items()}

    def land(self, units: Mapping[str, Sequence[Unit]]) -> Outcomes:
        """With no units named, all that are prepared, waiting or held."""
        with self._open("workspace land"):
            self._carry_out(
                [
                    pipeline.to_land(units.get(name, ())) if name in units or not units else None
                    for name, pipeline in self._pipelines.items()
                ]
            )
        return {name: pipeline.outcomes() for name, pipeline in self._pipelines.items()}

    def resume(self) -> Outcomes:
        with self._open("workspace resume"):
            cut_short = [pipeline.cut_short() for pipeline in self._pipelines.values()]
            if any(cut_short):
                self._carry_out(cut_short)
            requests = {
                name: pipeline.session.run.state.run_request
                or pipeline.request_for([], to_the_end=True, again=False)
                for name, pipeline in self._pipelines.items()
            }
            return self._run_waves(requests, has_landed=any(cut_short))

    @contextmanager
    def _open(self, command: str) -> Iterator[None]:
        with ExitStack() as stack:
            for session in self._sessions:
                with naming(session.context.place):
                    stack.enter_context(session.open(command))
            yield

    @property
    def _may_go_on(self) -> bool:
        return all(session.run.may_go_on for session in self._sessions)

    def _run_waves(
        self, requests: Mapping[str, RunRequest], *, has_landed: bool = False
    ) -> Outcomes:
        # Also where nothing can start yet, since another member's landing may change that.
        self._keep(requests)
        while self._may_go_on:
            wanted, found = self._other_halves(), []
            for name, pipeline in self._pipelines.items():
                with naming(name):
                    found.append(pipeline.next_wave(requests[name], wanted.get(name, ())))
            if has_landed and not any(found):
                break
            self._carry_out(found)
            has_landed = True
        outcomes = {name: pipeline.end_waves() for name, pipeline in self._pipelines.items()}
        if not self._may_go_on:
            self._keep(requests)
        return outcomes

    def _keep(self, requests: Mapping[str, RunRequest]) -> None:
        for name, pipeline in self._pipelines.items():
            pipeline.keep(requests[name])

    def _other_halves(self) -> dict[str, set[str]]:
        """The paths of the plans that held work waits for. They run now, whatever their wave."""
        contexts = [session.context for session in self._sessions]
        held = [
            (context.place, path)
            for context in contexts
            for path, record in context.store.unlanded().items()
            if record.held_for is HoldKind.GROUP
        ]
        found: dict[str, set[str]] = {}
        if held:
            plans = WorkspacePlans.of(contexts)
            for half in held:
                for each in (*plans.needs(*half), *plans.needed_by(*half)):
                    found.setdefault(each.place, set()).add(each.plan.path)
        return found

    def _carry_out(self, found: Sequence[Batch | None]) -> None:
        batches.work([batch for batch in found if batch])
        # Only now, since held work is what the agents see in the other members.
        if self._may_go_on:
            # Held work is known to fail, so with no check it comes only if it is needed.
            is_checked = all(session.check for session in self._sessions)
            only = None if is_checked else self._needed_by(filter(None, found))
            pairs = zip(self._pipelines.values(), found, strict=True)
            found = [pipeline.with_held_halves(batch, only) for pipeline, batch in pairs]
        batches.land([batch for batch in found if batch])

    def _needed_by(self, found: Iterable[Batch]) -> set[str]:
        """Full names, also through chains."""
        plans, needed = WorkspacePlans.of(session.context for session in self._sessions), set[str]()
        pending = [(b.session.context.place, unit.key) for b in found for unit, _ in b.pairs]
        while pending:
            more = [each for each in plans.needs(*pending.pop()) if each.name not in needed]
            needed.update(each.name for each in more)
            pending += [(each.place, each.plan.path) for each in more]
        return needed
