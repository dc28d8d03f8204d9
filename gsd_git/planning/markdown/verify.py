"""The commands with which a plan says that its work is proved."""

import html
import re

from gsd_git.planning.markdown.plan_text import _blocks, without


def _contents(text: str, tag: str) -> list[str]:
    return [text[start + len(tag) + 2 : end - len(tag) - 3] for start, end in _blocks(text, tag)]


def verify_commands(text: str) -> list[str]:
    commands: list[str] = []
    for block in _contents(text, "verify"):
        for piece in _contents(block, "automated") or [without(block, "human-check")]:
            commands += re.findall(r"`([^`\n]+)`", piece) or piece.splitlines()
    return [html.unescape(command.strip()) for command in commands if command.strip()]


def tasks_without_verify(text: str) -> list[str]:
    """A plan with no tasks at all counts as one such."""
    tasks = [task.partition("</task>")[0] for task in re.split(r"<task[\s>]", text)[1:]]
    if not tasks:
        return ["any task"]
    return [
        f"task {number}"
        for number, task in enumerate(tasks, 1)
        if "checkpoint:" not in task.partition(">")[0] and not verify_commands(task)
    ]
