"""Every path under `.git/gsd/`. docs/your-work.md says what each holds, and for how long."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Event

from gsd_git.model import Unit
from gsd_git.storage import digest, is_draft, locked
from gsd_git.store.answers import Answers
from gsd_git.store.attempts import Attempts
from gsd_git.store.copies import Copies
from gsd_git.store.edit_log import EditLog
from gsd_git.store.record_file import JsonRecordFile
from gsd_git.store.records import State, WorkRecord, slug
from gsd_git.store.requests import Requests
from gsd_git.store.run_lock import Holder, RunLock
from gsd_git.store.run_state import JobRequests, RunState
from gsd_git.store.transactions import FileChange, Move, Transaction, Transactions

LOG, PROMPT = "output.log", "prompt.md"


class Store:
    """What all of a repository's planning roots and targets share."""

    def __init__(self, common_dir: Path) -> None:
        self._folder = folder = common_dir / "gsd"
        self.journal = folder / "journal.db"
        self.records_folder = folder / "records"
        self.report = folder / "report.html"
        # For files that may be the only copies. Nothing of ours deletes them.
        self.rescued = folder / "rescued"
        self.rescued_hooks = self.rescued / "hooks"
        self.rescued_requests = self.rescued / "requests"
        self.replaced_files = folder / "replaced"
        self.hooks_before_setup = folder / "before-setup"
        self.undone_hooks = folder / "undone-hooks"
        self.copies = Copies(folder / "copies")
        self.worktrees_config = folder / "worktrees.config"

    def _lock_path(self, name: str) -> Path:
        return self._folder / "locks" / name

    def locked(self, name: str, stop: Event | None = None) -> AbstractContextManager[None]:
        """Wait for a turn. docs/architecture.md lists the locks."""
        return locked(self._lock_path(name), stop)

    def holders(self) -> list[Holder]:
        """Every run that is alive."""
        notes = (self._folder / "locks").glob("run-*.holder")
        found = (RunLock(note.with_suffix("")).holder() for note in notes)
        return [holder for holder in found if holder]

    def all_records(self) -> list[WorkRecord]:
        paths = sorted(self.records_folder.glob("*.json"))
        found = (JsonRecordFile(path).read() for path in paths)
        return [record for record in found if record]

    def all_transactions(self) -> list[Transaction]:
        folders = sorted((self._folder / "transactions").glob("*"))
        return [transaction for folder in folders for transaction in Transactions(folder).read()]

    def record_file(self, key: str) -> JsonRecordFile:
        return JsonRecordFile(self.records_folder / f"{key}.json")

    def _unit_folder(self, target: str, id: str, path: str) -> Path:
        """For a unit's log and prompt. It outlasts the record."""
        return self._folder / "plans" / f"{slug(id)}-{digest(target, path)}"

    def folder_of(self, record: WorkRecord) -> Path:
        folder = self._unit_folder(record.target, record.unit_id, record.unit_key)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def log(self, record: WorkRecord) -> Path:
        return self.folder_of(record) / LOG

    def prompt(self, record: WorkRecord) -> Path:
        return self.folder_of(record) / PROMPT

    def logs_named(self, id: str) -> list[Path]:
        """Of every unit that has had this id, oldest first."""
        found = self._folder.glob(f"plans/{slug(id)}-{'?' * 16}/{LOG}")
        return sorted(found, key=os.path.getmtime)

    def shown_proposal(self, record: WorkRecord) -> Path:
        """A fingerprint of the changes that `rethink` last listed."""
        return self.folder_of(record) / "shown"

    def outputs(self, record: WorkRecord) -> Path:
        """Where planning files that stay out of git wait for their unit to land."""
        return self._folder / "outputs" / record.key

    def waiting_outputs(self, record: WorkRecord) -> dict[str, bytes]:
        folder = self.outputs(record)
        files = [file for file in folder.rglob("*") if file.is_file() and not is_draft(file)]
        return {str(file.relative_to(folder)): file.read_bytes() for file in files}

    def file_changes(self, record: WorkRecord) -> list[FileChange]:
        """What landing it would change outside git."""
        contents = {**self.waiting_outputs(record), **dict.fromkeys(record.uncommitted.removed)}
        since = record.worktree.ready_ns
        return [FileChange(path, content, record.key, since) for path, content in contents.items()]

    def rescue_folder(self, record: WorkRecord) -> Path:
        return self.rescued / record.key

    def documents_before(self, record: WorkRecord) -> Path:
        """Copies of the planning files outside git, while a unit works on them in the checkout."""
        return self._folder / "before-work" / record.key

    def review_mark(self, plan_path: str) -> Path:
        """It exists if a review was asked for before the plan had a record to say so."""
        return self._folder / "to-review" / digest(plan_path)

    def passed_check(self, key: str) -> Path:
        return self._folder / "passed" / key

    def adoption(self, database: Path) -> Path:
        return self._folder / "adopted" / f"{digest(os.fspath(database.resolve()))}.json"

    def move_marker(self, branch: str) -> Path:
        """It exists while a checkout's files are being moved from one commit to another."""
        return self._folder / "moving" / f"{digest(branch)}.json"


class RootStore(Store):
    """Adds what belongs to one planning root on one target."""

    def __init__(self, common_dir: Path, checkout: Path, target: str, root: str) -> None:
        super().__init__(common_dir)
        self._target = target
        self._root = root
        # Names one copy of one planning root: each branch has its own.
        self.scope = digest(target, root)
        self.run_lock = RunLock(self._lock_path(f"run-{self.scope}"))
        self.checkout_lock = RunLock(self._lock_path(f"checkout-{digest(os.fspath(checkout))}"))
        self.run_state = RunState(self._folder / "runs" / self.scope)
        self.jobs = JobRequests(self._folder / "jobs" / self.scope)
        self.transactions = Transactions(self._folder / "transactions" / self.scope)
        edit = digest(os.fspath(checkout), self.scope)
        self.edit_log = EditLog(self._folder / "editing" / edit)
        self.check_log = self._folder / "checks" / f"{self.scope}.log"
        self.gate_durations = self._folder / "checks" / "durations.json"
        self.target_runs = self._folder / "checks" / f"{self.scope}.json"
        # These three are not kept by branch, since a run may move the checkout to a phase's own.
        counts = self._folder / "attempts" / f"{digest(root)}.json"
        self.attempts = Attempts(counts, self._lock_path("attempts"))
        self.requests = Requests(self._folder / "requests" / digest(os.fspath(checkout), root))
        self.answers = Answers(self._folder / "answers" / digest(os.fspath(checkout), root))

    def records(self) -> list[WorkRecord]:
        here = (self._target, self._root)
        return [r for r in self.all_records() if (r.target, r.planning.root) == here]

    def unlanded(self) -> dict[str, WorkRecord]:
        """By the key of each one's unit."""
        return {r.unit_key: r for r in self.records() if r.state is not State.LANDED}

    def unfinished_transactions(self) -> list[Transaction]:
        """Oldest first. Release 0.1.0 wrote none, but named the landing in each of its records."""
        written = self.transactions.read()
        known = {key for transaction in written for key in transaction.landed}
        older = []
        for record in self.records():
            if record.landing and record.state is State.RUNNING and record.key not in known:
                files = self.file_changes(record)
                move = Move(record.checkout, record.target, record.base, record.landing, files)
                older.append(Transaction(f"land {record.unit_id}", move, landed=[record.key]))
        return older + written

    def unit_folder(self, unit: Unit) -> Path:
        return self._unit_folder(self._target, unit.id, unit.key)
