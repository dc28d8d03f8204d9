"""`wave --dry-run`."""

from gsd_git.checks.gates.commands import as_one
from gsd_git.cli import output
from gsd_git.cli.render.outcomes import with_reason
from gsd_git.config import Config
from gsd_git.reports.schedule import Preview
from gsd_git.run.plan_status import PlanStatus, Status
from gsd_git.wording import listing, one_line


def say_preview(preview: Preview, config: Config) -> None:
    names = listing(f"{phase.id} {phase.name}" for phase in preview.phases)
    output.say(f"Phase {names}, landing on {preview.branch}")
    for wave in preview.waves:
        mark = " (next)" if preview.ready and preview.ready[0] in wave else ""
        output.say(f"Wave {wave[0].wave}{mark}")
        for each in wave:
            output.say(f"  {each.plan.id}  {each.plan.title}".rstrip())
            for note in _notes(each):
                output.say(f"    {note}", each.status)
    if config.use_worktrees:
        where = f"{config.jobs} at a time, in worktrees"
    else:
        where = "one at a time, in the checkout"
    output.say(f"Agent: {preview.agent or 'none'} ({where})")
    output.say(f"Setup: {preview.setup or 'none'}")
    if preview.gates is None:
        output.say("Check: skipped")
    elif not preview.gates:
        has_proof = any(preview.proof.values())
        output.say("Check: none found" + ("" if has_proof else ", so nothing will be checked"))
    else:
        for gate in preview.gates:
            output.say(f"Check: {gate.command}")
    for id, commands in preview.proof.items():
        for command in commands:
            output.say(f"Proof of {id}: {one_line(command, 400)}")


def preview_json(preview: Preview) -> dict[str, object]:
    gates = preview.gates or ()
    return {
        "phase": preview.phases[0].id,
        "waves": [[each.plan.id for each in wave] for wave in preview.waves],
        "next": [each.plan.id for each in preview.ready],
        "notes": {each.plan.id: _notes(each) for each in preview.unfinished},
        "agent": preview.agent,
        "setup": preview.setup,
        "check": as_one([gate.command for gate in gates]) or None,
        "gates": [{"name": gate.name, "command": gate.command} for gate in gates],
        "proof": preview.proof,
    }


def _notes(status: PlanStatus) -> list[str]:
    notes = list(status.notes)
    if status.status is not Status.PENDING:
        notes.append(with_reason(status.status, status.reason))
    elif status.after and not notes:
        notes.append(f"after {listing(status.after)}")
    return notes
