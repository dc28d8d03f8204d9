"""Comparing `gsd.db` with the Markdown, and writing out what only the database holds.

Nothing that the Markdown has is taken away, unticked or overwritten.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping

from gsd_git.config import Config
from gsd_git.model import Plan, Progress
from gsd_git.planning import json_file, queue_order
from gsd_git.planning.dotgsd import paths, requirements, tasks
from gsd_git.planning.dotgsd.database import Row
from gsd_git.planning.dotgsd.edits import roadmap_of
from gsd_git.planning.dotgsd.paths import Folder, key
from gsd_git.planning.dotgsd.project import Loader
from gsd_git.planning.dotgsd.roadmap import Roadmap
from gsd_git.planning.dotgsd.tracking import bare_summary
from gsd_git.planning.files import EditedFiles, Files, find, join, path_of, read_text
from gsd_git.planning.layout import Patch, PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.stamps import new_frontmatter, stamped
from gsd_git.planning.memory import registers
from gsd_git.planning.memory.registers import Entry
from gsd_git.planning.parsed import Parsed
from gsd_git.wording import as_markdown, one_line, slugify

_CLOSED = ("complete", "done", "closed", "skipped")
_MEMORIES = {"architecture": "decision", "pattern": "pattern"}


def _list(row: Row, column: str) -> list[str]:
    try:
        values = json.loads(row.get(column) or "[]")
    except (ValueError, RecursionError):
        return [row[column]]
    return [str(value) for value in values] if isinstance(values, list) else []


def _is_closed(row: Row) -> bool:
    return row.get("status", "").lower() in _CLOSED


def _closed_only_in(row: Row) -> str:
    """For a row that the Markdown disagrees with."""
    if _is_closed(row):
        return "the database, but not in the Markdown"
    return "the Markdown, but not in the database"


def _in_sequence(rows: list[Row], pattern: str) -> list[Row]:
    wanted = (row for row in rows if re.fullmatch(pattern, row.get("id", "")))
    return sorted(
        wanted, key=lambda row: (row.get("sequence", "").zfill(9), paths.number(row["id"]))
    )


class Adopter:
    def __init__(self, files: Files, planning: PlanningRoot, config: Config) -> None:
        self._before = Loader(files, planning, config, Parsed()).load()
        self._plans = {plan.id: plan for plan in self._before.plans}
        self._files = EditedFiles(files)
        self._root = planning.root
        self._notes: list[str] = []

    def patch(self, tables: Mapping[str, list[Row]]) -> Patch:
        for row in tables["artifacts"]:
            self._artifact(row)
        within = defaultdict(list)
        for row in (*tables["slices"], *tables["tasks"]):
            within[row.get("milestone_id"), row.get("slice_id")].append(row)
        milestones = _in_sequence(tables["milestones"], paths.MILESTONE)
        seen = set()
        for milestone in milestones:
            id = milestone["id"]
            self._milestone(milestone)
            for slice in _in_sequence(within[id, None], paths.SLICE):
                self._slice(id, slice)
                for task in _in_sequence(within[id, slice["id"]], paths.TASK):
                    self._task(f"{id}/{slice['id']}", task)
                    seen.add(f"{id}/{slice['id']}/{task['id']}")
        self._notes += [f"{id} is only in the Markdown" for id in self._plans if id not in seen]
        self._order([row["id"] for row in milestones])
        self._requirements(tables["requirements"])
        self._memory(tables["decisions"], tables["memories"])
        # The rows are kept too: Markdown has no place for some columns, and wins any disagreement.
        rows = {name: [_without_documents(row) for row in table] for name, table in tables.items()}
        if any(rows.values()):
            self._write(join(self._root, "from-database/rows.json"), json_file.render(rows))
        return Patch(self._files.written, notes=self._notes)

    def _write(self, path: str, text: str, note: str | None = None) -> None:
        self._files.write(path, text)
        if note:
            self._notes.append(note)

    def _fill(self, path: str, text: str) -> None:
        if text and self._files.read(path) is None:
            self._write(path, text, f"{path} is only in the database")

    def _artifact(self, row: Row) -> None:
        name = row.get("path", "").removeprefix(".gsd/")
        if name.endswith(".md") and not {"", ".", "..", ".git"} & set(name.lower().split("/")):
            self._keep(join(self._root, name), row.get("full_content", ""))

    def _keep(self, path: str, text: str) -> None:
        """The database's own copy of a file."""
        self._fill(path, text)
        aside = join(self._root, "from-database", path.removeprefix(f"{self._root}/"))
        copies = ((read_text(self._files, each) or "").split() for each in (path, aside))
        if text and text.split() not in copies:
            self._write(
                aside, text, f"{path} differs from the database's copy, which goes in {aside}"
            )

    def _milestone(self, row: Row) -> None:
        id = row["id"]
        title = as_markdown(row.get("title", ""))
        folder = paths.milestone_folder(self._files, self._root, id)
        known = next((each for each in self._before.milestones if each.id == id), None)
        heading = f"# {id}: {title}\n"
        context = folder.at("CONTEXT")
        criteria = "".join(f"- {line}\n" for line in _list(row, "success_criteria"))
        body = f"{heading}\n{row.get('vision', '')}\n\n{criteria}".rstrip() + "\n"
        if not known:
            self._notes.append(f"{id} is only in the database")
            self._fill(context, body)
        needs = _list(row, "depends_on")
        if needs and not (known and known.depends_on):
            text = stamped(read_text(self._files, context) or body, {"depends_on": needs})
            self._write(context, text, f"{id}'s dependencies are only in the database")
        if _is_closed(row):
            self._fill(folder.at("SUMMARY"), f"{heading}\n**Closed in gsd.db.**\n")
        elif row.get("status") in ("parked", "deferred"):
            self._fill(folder.at("PARKED"), new_frontmatter({"reason": "It was parked in gsd.db"}))
        elif known and known.status == "complete":
            self._notes.append(f"{id} is complete in the Markdown, but not in the database")

    def _slice(self, milestone_id: str, row: Row) -> None:
        milestone = paths.milestone_folder(self._files, self._root, milestone_id)
        id = row["id"]
        name = f"{milestone_id}/{id}"
        path, roadmap = roadmap_of(milestone)
        if key(id) not in roadmap.slices:
            last = next(reversed(roadmap.slices.values()), None)
            roadmap.add(
                id,
                row.get("title", ""),
                row.get("demo", ""),
                _list(row, "depends"),
                last,
                slugify(row.get("risk", "")) or "medium",
            )
            self._write(path, roadmap.document.text(), f"{name} is only in the database")
            roadmap = Roadmap(roadmap.document.text())
        entry = roadmap.slices[key(id)]
        if _is_closed(row) != roadmap.is_done(entry):
            self._notes.append(f"{name} is closed in {_closed_only_in(row)}")
        needs = roadmap.depends(entry) or []
        if more := [other for other in _list(row, "depends") if key(other) not in map(key, needs)]:
            roadmap.set_depends(entry, needs + more)
            self._notes.append(f"{name} has more dependencies in the database")
        if row.get("status") == "deferred" and not roadmap.is_deferred(entry):
            roadmap.defer(entry)
            self._notes.append(f"{name} is deferred in the database")
        roadmap.set_done(entry, _is_closed(row) or roadmap.is_done(entry))
        self._write(path, roadmap.document.text())
        folder = milestone.slice(id)
        self._keep(folder.at("SUMMARY"), row.get("full_summary_md", ""))
        self._keep(folder.at("UAT"), row.get("full_uat_md", ""))
        if goal := row.get("goal"):
            self._fill(
                folder.at("PLAN"),
                f"# {id}: {as_markdown(row.get('title', ''))}\n\n**Goal:** {goal}\n",
            )

    def _task(self, phase: str, row: Row) -> None:
        folder = paths.slice_folder(self._files, self._root, phase)
        id = row["id"]
        plan = self._plans.get(f"{phase}/{id}")
        if plan is None:
            stem = join(folder.tasks, id)
            title = row.get("title", "")
            plan = Plan(f"{phase}/{id}", phase, f"{stem}-PLAN.md", f"{stem}-SUMMARY.md", title)
            self._notes.append(f"{plan.id} is only in the database")
            self._fill(plan.path, row.get("full_plan_md") or _task_plan(row))
        elif _is_closed(row) != plan.finished:
            self._notes.append(f"{plan.id} is finished in {_closed_only_in(row)}")
        self._keep(plan.path, row.get("full_plan_md", ""))
        if _is_closed(row):
            progress = Progress.SKIPPED if row["status"] == "skipped" else Progress.DONE
            bare = bare_summary(plan, row.get("one_liner") or "Closed in gsd.db.", progress)
            if row.get("blocker_discovered") == "1":
                bare = stamped(bare, {"blocker_discovered": "true"})
            self._keep(plan.summary_path, row.get("full_summary_md", ""))
            self._fill(plan.summary_path, bare)
        self._list_task(folder, row)

    def _list_task(self, folder: Folder, row: Row) -> None:
        path = folder.at("PLAN")
        document = Document(read_text(self._files, path) or f"# {folder.id}\n")
        entry = tasks.entries(document).get(key(row["id"]))
        if entry is None:
            tick = "x" if _is_closed(row) else " "
            line = f"- [{tick}] **{row['id']}: {as_markdown(row.get('title', ''))}**"
            if section := document.section("tasks"):
                document.append([line], section.body)
            else:
                document.append(["## Tasks", "", line])
        elif _is_closed(row) and not entry.is_ticked:
            match = tasks.BOX.match(document.lines[entry.lines.start])
            if match:
                document.replace(entry.lines.start, match, "tick", "x")
        self._write(path, document.text())

    def _order(self, ids: list[str]) -> None:
        if queue_order.in_order(self._files, self._root, sorted(ids, key=paths.number)) != ids:
            self._notes.append("the database has the milestones in another order")
            if not find(self._files, self._root, "QUEUE-ORDER.json"):
                self._files.update(queue_order.reordered(self._files, self._root, ids).files)

    def _requirements(self, rows: list[Row]) -> None:
        path = path_of(self._files, self._root, "REQUIREMENTS.md")
        document = Document(read_text(self._files, path) or "# Requirements\n")
        known = {each.id: each.status for each in requirements.requirements_in(document)}
        met = []
        for row in rows:
            id = row.get("id", "")
            if not re.fullmatch(r"R\d{1,9}", id):
                continue
            status = as_markdown(row.get("status", "").lower()) or "active"
            if id not in known:
                requirements.add_entry(document, status, _requirement_lines(row, status))
                self._notes.append(f"{id} is only in the database")
            elif known[id] != status:
                self._notes.append(
                    f"{id} is {status} in the database, and {known[id]} in the Markdown"
                )
                if status == "validated":
                    met.append(id)
        if rows:
            self._write(path, requirements.with_status(document.text(), met, met=True))

    def _memory(self, decisions: list[Row], memories: list[Row]) -> None:
        present = registers.read_both(self._files, self._root)
        texts_by_id = {entry.id: entry.text for entry in present}
        replaces = {row.get("superseded_by"): row.get("id") for row in decisions}
        entries = []
        for row in decisions:
            id = row.get("id")
            if id in texts_by_id:
                if one_line(row.get("choice", "")).rstrip("…") not in texts_by_id[id]:
                    self._notes.append(
                        f"{id} reads otherwise in the database; the Markdown's stands"
                    )
            elif id and re.fullmatch(r"D\d{1,9}", id):
                entries.append(_decision(row, replaces.get(id)))
        all_text = " ".join(entry.text for entry in present)
        for row in memories:
            text = " ".join(row.get("content", "").split())
            if not row.get("superseded_by") and text not in all_text:
                entries.append(Entry(_MEMORIES.get(row.get("category", ""), "lesson"), text))
        texts, ids = registers.add(self._files, self._root, entries)
        for path, text in texts.items():
            self._write(path, text)
        self._notes += [f"{id} is only in the database" for id in ids if id not in texts_by_id]


def _without_documents(row: Row) -> Row:
    return {name: value for name, value in row.items() if value and not name.startswith("full_")}


def _requirement_lines(row: Row, status: str) -> list[str]:
    fields = {
        "Status": status,
        "Class": row.get("class"),
        "Description": row.get("description"),
        "Why it matters": row.get("why"),
        "Primary owning slice": row.get("primary_owner"),
        "Validation": row.get("validation"),
        "Notes": row.get("notes"),
    }
    title = f"### {row['id']} — {as_markdown(row.get('description', ''), 80)}"
    lines = [f"- {name}: {as_markdown(value, 3000)}" for name, value in fields.items() if value]
    return [title, *lines]


def _decision(row: Row, supersedes: str | None) -> Entry:
    text = ": ".join(row[column] for column in ("decision", "choice") if row.get(column))
    if supersedes:
        text += f" (supersedes {supersedes})"
    return Entry(
        "decision",
        text,
        id=row["id"],
        why=row.get("rationale", ""),
        scope=row.get("scope", ""),
        by=row.get("made_by") or "agent",
    )


def _task_plan(row: Row) -> str:
    parts = [f"# {row['id']}: {as_markdown(row.get('title', ''))}", row.get("description", "")]
    sections = {"Inputs": "inputs", "Expected Output": "expected_output", "Files": "files"}
    for title, column in sections.items():
        if items := _list(row, column):
            parts += [f"## {title}", "\n".join(f"- `{item.strip('`')}`" for item in items)]
    if row.get("verify"):
        parts += ["## Verification", row["verify"]]
    return "\n\n".join(part for part in parts if part) + "\n"
