"""What both layouts' milestone queues share: QUEUE-ORDER.json, and titles."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from gsd_git.errors import InputError
from gsd_git.planning import json_file
from gsd_git.planning.files import Files, find, path_of, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.wording import from_markdown, one_line

_NAME = "QUEUE-ORDER.json"


def in_order(files: Files, root: str, ids: Iterable[str]) -> list[str]:
    """Those that the file does not list come last, as they were given."""
    path = find(files, root, _NAME)
    order = json_file.parse(read_text(files, path) or "", path or "").get("order", [])
    if not isinstance(order, list):
        raise InputError(f"{path}: order must be a list of milestones")
    rank = {str(id).lower(): number for number, id in enumerate(order)}
    return sorted(ids, key=lambda id: rank.get(id.lower(), len(order)))


def reordered(files: Files, root: str, ids: Sequence[str]) -> Patch:
    path = path_of(files, root, _NAME)
    text = json_file.with_value(read_text(files, path) or "", path, "order", list(ids))
    stamp = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return Patch.of(files, {path: json_file.with_value(text, path, "updatedAt", stamp)})


def why_parked(reason: str) -> str:
    return f"parked: {reason}" if reason else "parked"


def title_of(text: str) -> str:
    """The first heading, without a milestone's id in front."""
    heading = next((h.text for h in Document(text).headings if h.level == 1), "")
    return one_line(from_markdown(re.sub(r"(?i)^(M\d+(-\w{6})?\b[\s:—–-]*)+", "", heading)), 100)
