"""Keys and the types of their values, as lines such as `plans[].id: string`."""

import json
import re
import sqlite3
from contextlib import closing

from archives import data_folder, placeholders

TYPES = {
    dict: "object",
    list: "list",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}
JSON_FILES = (".json", ".intent", ".open", ".pause", ".holder", ".run")


def shape(value, path=""):
    lines = set()
    if path:
        lines.add(f"{path}: {TYPES[type(value)]}")
    if isinstance(value, dict):
        for key, inner in value.items():
            lines |= shape(inner, f"{path}.{key}".removeprefix("."))
    elif isinstance(value, list):
        for inner in value:
            lines |= shape(inner, f"{path}[]")
    return lines


def lost(released, today):
    """What the release had and today's code lacks. A key that was null may now have any type."""
    could_be_null = {line.rpartition(": ")[0] + ": null" for line in today}
    return sorted(set(released) - set(today) - could_be_null)


def stored_shape(project):
    """Our refs and files by name, and what is inside those that have keys."""
    refs = project.git("for-each-ref", "--format=%(refname)", "refs/gsd", "refs/heads/gsd-plan")
    lines = {f"{without_tokens(ref)}: ref" for ref in refs.splitlines()}
    for file in (*project.path.glob(".git/gsd/**/*"), *data_folder().glob("*.json")):
        # A lock file is empty, and whether it stays after use is up to the lock library.
        is_lock = file.parent.name == "locks" and not file.suffix
        is_the_persons = re.search(r"/gsd/copies/[^/]+/[^/]+/", str(file))
        if is_lock or is_the_persons or not file.is_file():
            continue
        name = str(file)
        for placeholder, value in placeholders(project).items():
            name = name.replace(value, placeholder)
        name = without_tokens(name.removeprefix("@SCRATCH@/shop/"))
        lines.add(f"{name}: file")
        if file.name == "journal.db":
            lines |= {f"{name} {line}" for line in journal_shape(file)}
        elif file.suffix in JSON_FILES:
            values = json.loads(file.read_text())
            label = " ".join(filter(None, (name, values.get("kind"))))
            lines.add(f"{label} format {values['format']}: version")
            lines |= {f"{label} {without_tokens(line)}" for line in shape(values)}
    return lines


def without_tokens(name):
    """Digests of 16 digits stay, since the product finds its files by them."""
    # Except for these two, which come of the time of day.
    name = re.sub(r"(passed/|plans/quick-)[^/]+", r"\1*", name)
    return re.sub(r"\b([0-9a-f]{6}|[0-9a-f]{8}|[0-9a-f]{40}|\d{19})\b", "*", name)


def journal_shape(file):
    with closing(sqlite3.connect(file)) as database:
        database.row_factory = sqlite3.Row
        (version,) = database.execute("PRAGMA user_version").fetchone()
        events = [dict(row) for row in database.execute("SELECT * FROM events")]
    lines = {f"format {version}: version"}
    for event in events:
        lines |= shape({**event, "data": json.loads(event["data"])}, event["kind"])
    return lines
