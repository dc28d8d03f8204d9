"""Pull requests, and the order in which to merge them."""

from gsd_git.cli import output
from gsd_git.workflow.pull_requests import PullRequests
from gsd_git.workflow.shipments import Shipment


def say_requests(requests: PullRequests, *, at_root: bool) -> None:
    first, *rest = requests.shipments
    if not rest and not at_root:
        output.say(first.address or _text(requests, first))
        return
    output.say("Merge in this order:")
    output.say("\n".join(requests.order_lines()))
    for each in requests.shipments:
        if not each.address:
            output.say(f"\n=== {each.name} ===\n\n{_text(requests, each)}")


def _text(requests: PullRequests, shipment: Shipment) -> str:
    return f"{shipment.title}\n\n{requests.body(shipment)}".rstrip()


def requests_json(requests: PullRequests, *, at_root: bool) -> dict[str, object]:
    every = [
        {
            "repository": each.name,
            "phase": each.phase.id,
            "title": each.title,
            "body": requests.body(each),
            "branch": each.branch.name if each.branch else None,
            "url": each.address,
        }
        for each in requests.shipments
    ]
    return {
        **({} if at_root else every[-1]),
        "pull_requests": every,
        "order": [step.places for step in requests.order],
        "left_out": requests.left_out,
    }
