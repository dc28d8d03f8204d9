"""A finished plan and its summary are a record. They may be moved, or the plan reopened."""

from collections.abc import Iterator
from contextlib import suppress

from gsd_git.ci.commit_range import CommitRange
from gsd_git.ci.findings import Finding
from gsd_git.ci.messages import Messages
from gsd_git.ci.trees import Finished, Side, Tree
from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import LANDED, LANDING, UNDOES
from gsd_git.patterns import regex
from gsd_git.planning.files import Files, TreeFiles
from gsd_git.planning.plan_digest import plan_digest

_NUMBER = regex(r"\d+(?:\.\d+)*")


class FinishedPlans:
    """What became of those that the base had finished, and which the range finished."""

    def __init__(self, span: CommitRange, messages: Messages, tree: Tree) -> None:
        self._span, self._messages, self._tree = span, messages, tree
        self._home = tree.context.planning.home
        # The range's new and changed planning files, by their text.
        self._written: dict[tuple[str, ...], list[str]] = {}
        self._texts: dict[str, str] = {}
        for change in span.changes:
            if change.new and change.path.startswith(f"{self._home}/"):
                text = self._texts[change.path] = _text(tree.after.files, change.path)
                self._written.setdefault(_likeness(change.path, text), []).append(change.path)
        self.failures: list[Finding] = []
        self.notes: list[Finding] = []
        known: set[str] = set()
        for old in tree.before.finished.values():
            known.update(self._follow(old))
        self.new = [each for path, each in tree.after.finished.items() if path not in known]
        self.failures += [*self._edited_since_landing(), *self._deleted_since_landing()]

    def _follow(self, old: Finished) -> list[str]:
        """Where it is now, if it is still the same finished plan."""
        plan, after = old.plan, self._tree.after
        now = after.finished.get(old.path)
        edited = self._edited(old, now) if now else None
        if now and not edited:
            return [] if old.path in self._messages.undone else [old.path]
        if (moved := self._moved_to(old)) or self._was_taken_back(old):
            return moved
        summary = old.where(plan.summary_path)
        is_there = after.files.read(old.where(plan.source)) is not None
        is_open = not now and after.project.plan_at(old.path) and after.files.read(summary) is None
        if is_there and is_open:
            text = f"{plan.id} was finished, and has been reopened"
            self.notes.append(Finding("reopened", text, plan.source, plan=plan.id))
            return []
        has_summary = is_there and after.files.read(summary) is not None
        path = edited or (summary if has_summary else old.where(plan.source))
        self.failures.append(self._failure(old, path, "edited" if is_there else "deleted"))
        return [old.path]

    def _was_taken_back(self, old: Finished) -> bool:
        """It was undone or reopened, and may have landed anew."""
        if not (last := self._messages.last_about.get(old.path)):
            return False
        repo, summary = self._span.repo, old.plan.summary_path
        since = ("--ancestry-path", "--full-history", f"{last.id}..{self._span.head}", "--")
        paths = (f":(literal){path}" for path in (old.plan.source, summary))
        # A branch that was squashed into the base still has the commits that led to its record.
        for commit in (last.id, *git(repo.path, "rev-list", *since, *paths).out.split()):
            if not self._edited(old, Finished(old.plan, TreeFiles(repo.objects, commit))):
                return False
        was_open = (not repo.objects.entry(commit, summary) for commit in self._span.commits)
        return old.path in self._messages.undone or any(was_open)

    def _edited(self, old: Finished, now: Finished) -> str | None:
        """The path of its plan or its summary, if that says something else."""
        if not self._is_same_plan(old, now):
            return now.where(now.plan.source)
        was, summary = (_text(each.files, each.plan.summary_path) for each in (old, now))
        # A task that was only ticked may be given a summary.
        return now.where(now.plan.summary_path) if was and was != summary else None

    def _is_same_plan(self, old: Finished, now: Finished) -> bool:
        if old.files.read(old.plan.source) == now.files.read(now.plan.source):
            return True
        layout, config = self._tree.context.layout, self._tree.context.config
        with suppress(InputError):
            was, new = (plan_digest(layout, each.files, each.plan, config) for each in (old, now))
            return was == new
        return False

    def _moved_to(self, old: Finished) -> list[str]:
        """An archive has the same texts, and a renumbered phase has them with other numbers."""
        before, after = self._tree.before.files, self._tree.after.files
        places = []
        for path in map(old.where, (old.plan.source, old.plan.summary_path)):
            if text := _text(before, path):
                is_gone = after.read(path) is None
                alike = self._written.get(_likeness(path, text), [])
                places.append(
                    [new for new in alike if new != path and (is_gone or self._texts[new] == text)]
                )
        return places[0] if places and all(places) else []

    def _edited_since_landing(self) -> Iterator[Finding]:
        """Of those that the range finished. Their summaries are the range's own to correct."""
        for now in self.new:
            landing = self._messages.landings.get(now.path)
            if landing and (landing.values(LANDING) or landing.values(LANDED)):
                then = Finished(now.plan, Side(self._tree.context, landing.id).files)
                if then.files.read(now.plan.source) and not self._is_same_plan(then, now):
                    yield self._failure(then, now.plan.source, "edited")

    def _deleted_since_landing(self) -> Iterator[Finding]:
        """Of those that the range finished. One that was changed as it moved is gone too."""
        tree, objects = self._tree, self._span.repo.objects
        for path, last in self._messages.last_about.items():
            is_ours = path.startswith(f"{tree.context.planning.root}/")
            is_gone = is_ours and tree.after.files.read(path) is None
            if is_gone and not last.values(UNDOES) and path not in tree.before.finished:
                text = _text(TreeFiles(objects, last.id), path)
                is_lost = text and _likeness(path, text) not in self._written
                if is_lost and (old := Side(tree.context, last.id).finished.get(path)):
                    yield self._failure(old, path, "deleted")

    def _failure(self, old: Finished, path: str, what: str) -> Finding:
        text = f"{old.plan.id} is finished, and its record was {what}"
        before = (old.files.read(path) or self._tree.before.files.read(path) or b"").splitlines()
        after = (self._tree.after.files.read(path) or b"").splitlines()
        pairs = enumerate(zip(before, after, strict=False), 1)
        line = next((n for n, (a, b) in pairs if a != b), min(len(before) + 1, len(after)))
        return Finding("finished_plan", text, path, line or None, plan=old.plan.id)


def _text(files: Files, path: str) -> str:
    """Line endings and whitespace do not change it."""
    return " ".join((files.read(path) or b"").decode("utf-8-sig", errors="replace").split())


def _likeness(path: str, text: str) -> tuple[str, ...]:
    """What stays when its phase gets another number."""
    folder, name = path.split("/")[-2:]
    own_number = _NUMBER.findall(name)[-1:]
    return (*own_number, *(_NUMBER.sub("", each) for each in (folder, name, text)))
