"""All that is asked of a range."""

from gsd_git.ci import contents, unchecked
from gsd_git.ci.closed_phases import closed_without_work
from gsd_git.ci.commit_range import NOTHING, CommitRange
from gsd_git.ci.duplicates import duplicate_ids
from gsd_git.ci.findings import Finding, Report
from gsd_git.ci.finished_plans import FinishedPlans
from gsd_git.ci.markers import conflict_markers
from gsd_git.ci.messages import Messages
from gsd_git.ci.state import stale_state
from gsd_git.ci.trailers import missing_trailers
from gsd_git.ci.trees import planning_trees
from gsd_git.ci.verify import Verifier, as_finding
from gsd_git.store.evidence import GateResult, Result


def examine(span: CommitRange, workstream: str | None, verifier: Verifier | None) -> Report:
    """With no `verifier`, nothing that the repository names is run."""
    trees, messages = planning_trees(span, workstream), Messages(span)
    failures = contents.secrets(span, messages, trees)
    conflicts, notes = conflict_markers(span, messages)
    failures += conflicts
    failures += missing_trailers(span, messages, trees)
    notes += unchecked.recorded_doubts(messages)
    verified: list[tuple[str, GateResult]] = []
    known: set[str] = set()
    for tree in trees:
        if not any(each.path.startswith(f"{tree.context.planning.home}/") for each in span.changes):
            continue
        plans = FinishedPlans(span, messages, tree)
        known.update(each.plan.id for each in plans.new)
        closed = closed_without_work(span, messages, tree)
        wrong, lagging = stale_state(span, tree, closed)
        failures += [*plans.failures, *closed.values(), *wrong, *duplicate_ids(tree)]
        notes += [*unchecked.without_record(messages, plans.new), *plans.notes, *lagging]
        if verifier and plans.new and not tree.context.config.plan_verify:
            notes.append(Finding("verify", "nothing was run: the base turns plan_verify off"))
        for finished, gate in verifier.run(tree, plans.new) if verifier else ():
            verified.append((finished.plan.id, gate))
            if gate.result is not Result.PASSED:
                found = failures if gate.result is Result.FAILED else notes
                found.append(as_finding(finished, gate))
    if workstream:
        root = f"{trees[0].context.planning.root}/" if trees else ""
        notes = [note for note in notes if not note.path or note.path.startswith(root)]
    else:
        notes += unchecked.known_only_by_trailers(span, messages, known)
    base = None if span.start == NOTHING else span.start
    # Workstreams share some files, and a waiver is met both on record and when it is run.
    return Report(base, span.head, len(span.commits), _once(failures), _once(notes), verified)


def _once(findings: list[Finding]) -> list[Finding]:
    return list({(each.kind, each.text, each.path): each for each in findings}.values())
