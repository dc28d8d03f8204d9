"""What waits for a person, and the account with which a run ends."""

from collections.abc import Sequence

from gsd_git.cli import output
from gsd_git.cli.render.outcomes import end_of
from gsd_git.run.account import Account
from gsd_git.run.outcome import command
from gsd_git.wording import one_line
from gsd_git.workflow.notifications import Notification


def say_notifications(
    found: Sequence[Notification], workstream: str | None, *, is_running: bool
) -> None:
    if not found:
        output.say("Nothing waits for you.")
    for number, each in enumerate(found):
        if number:
            output.say()
        output.say(f"{each.id} ({each.kind})")
        for line in each.text.splitlines():
            output.say(output.wrapped(line, "  | ").rstrip() or "  |")
        for line in end_of(each.evidence):
            output.say(f"  |   {line}".rstrip())
        if each.answer:
            output.say(f"  You have answered: {one_line(each.answer)}")
            continue
        if each.how:
            output.say(output.wrapped(each.how, "  "))
            output.say(f"  run:    {command(workstream, 'answer TEXT', each.id)}")
        if not (each.how and is_running):  # The run would refuse it.
            output.say(f"  {'or: ' if each.how else 'run:'}    {each.command}")


def notification_json(notification: Notification) -> dict[str, object]:
    return {
        "id": notification.id,
        "kind": notification.kind,
        "text": notification.text,
        "evidence": notification.evidence,
        "how": notification.how or None,
        "command": notification.command,
        "answer": notification.answer,
    }


def say_account(account: Account, waiting: Sequence[Notification]) -> None:
    output.say()
    for line in account.lines((each.id, each.why) for each in waiting):
        label, _, text = line.partition(" ")
        output.say(output.wrapped(text.lstrip(), f"{label:<9}"))


def account_json(account: Account, waiting: Sequence[Notification]) -> dict[str, object]:
    return {
        "landed": list(dict.fromkeys(account.landed)),
        "cost_usd": sum(account.costs) if account.costs else None,
        "tokens": account.tokens or None,
        "agent_runs": account.agent_runs,
        "seconds": round(account.seconds, 1),
        "waiting": [notification_json(each) for each in waiting],
    }
