"""Small named questions to one working tree and its repository."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gsd_git.errors import GsdError, InputError
from gsd_git.git.lookup import lookup_in
from gsd_git.git.run import GitError, git, nul_separated
from gsd_git.patterns import regex

if TYPE_CHECKING:
    from gsd_git.git.objects import Objects

OLDEST_GIT = (2, 38)
BRANCHES = "refs/heads/"
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


_REF_OR_ID = regex(r"refs/[^\s~^:@]+|[0-9a-f]{40}")
_BRANCH_IN_HEAD = regex(rb"ref: (refs/heads/\S+)\n")
_ID_IN_REF = regex(rb"[0-9a-f]+\n")


@lru_cache(maxsize=4096)
def _merge_base(common_dir: Path, one: str, other: str) -> str | None:
    env = {"GIT_DIR": str(common_dir)}
    return git(common_dir, "merge-base", one, other, env=env, ok=(0, 1)).line or None


@lru_cache(maxsize=256)
def _independent(common_dir: Path, commits: frozenset[str]) -> str:
    env = {"GIT_DIR": str(common_dir)}
    return git(common_dir, "merge-base", "--independent", *commits, env=env).out


def ref_of(branch: str) -> str:
    """`HEAD` stands for whatever is checked out, on a branch or not."""
    return branch if branch == "HEAD" else BRANCHES + branch


def is_branch_name(name: str) -> bool:
    is_ref = not git(Path("/"), "check-ref-format", BRANCHES + name, ok=None).code
    return is_ref and name != "HEAD" and not name.startswith("-")


class NoRepository(InputError):
    pass


class GitStatus(NamedTuple):
    """How a working tree differs from its HEAD. An ignored folder is listed once, with `/`."""

    tracked: list[str]
    untracked: list[str]
    ignored: list[str]

    @classmethod
    def of(cls, entries: Sequence[str]) -> "GitStatus":
        """From those of `git status --porcelain`."""
        return cls(
            tracked=[entry[3:] for entry in entries if entry[0] not in "?!"],
            untracked=[entry[3:] for entry in entries if entry[0] == "?"],
            ignored=[entry[3:] for entry in entries if entry[0] == "!"],
        )

    @property
    def uncommitted(self) -> list[str]:
        return self.tracked + self.untracked


@dataclass(frozen=True)
class Repo:
    path: Path
    git_dir: Path
    common_dir: Path
    object_format: str
    # Where trial work writes its objects, if not in the repository.
    scratch: Path | None = None

    @classmethod
    def open(cls, start: Path) -> "Repo":
        return cls.open_with_branch(start)[0]

    @classmethod
    def open_with_branch(cls, start: Path) -> tuple["Repo", str | None]:
        """Also the branch that it is on, if that has commits. It takes no further call of git."""
        asked = (
            "--show-toplevel",
            "--absolute-git-dir",
            "--git-common-dir",
            "--show-object-format",
        )
        found = git(
            start, "rev-parse", *asked, "--revs-only", "--symbolic-full-name", "HEAD", ok=None
        )
        if found.code:
            cause = found.err.strip().removeprefix("fatal: ")
            raise NoRepository(f"{start} is not in a git working tree: {cause}")
        top, git_dir, common_dir, object_format, *head = found.line.split("\n")
        repo = cls(Path(top), Path(git_dir), (start / common_dir).resolve(), object_format)
        is_on_branch = head and head[0].startswith(BRANCHES)
        return repo, head[0].removeprefix(BRANCHES) if is_on_branch else None

    @cached_property
    def objects(self) -> "Objects":
        from gsd_git.git.objects import Objects

        return Objects(self.path, self.scratch or self.common_dir)

    @contextmanager
    def on_trial(self, others: Iterable["Repo"] = ()) -> Iterator["Repo"]:
        """The same, except that `objects`, snapshots and `merge_trees` leave nothing behind.

        They can also read the objects of `others`.
        """
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="gsd-trial-") as folder:
            alternates = Path(folder, "objects/info/alternates")
            alternates.parent.mkdir(parents=True)
            stores = (bytes(each.common_dir / "objects") for each in (self, *others))
            alternates.write_bytes(b"\n".join(stores))
            yield replace(self, scratch=Path(folder))

    @property
    def object_env(self) -> dict[str, str]:
        return {"GIT_OBJECT_DIRECTORY": str(self.scratch / "objects")} if self.scratch else {}

    def require_recent_git(self) -> None:
        version = git(self.path, "version").line
        if tuple(int(part) for part in re.findall(r"\d+", version)[:2]) < OLDEST_GIT:
            raise InputError(
                f"{version} is too old: merging without a checkout needs git 2.38 or later"
            )

    def require_sha1(self) -> None:
        if self.object_format != "sha1":
            raise InputError("this is a SHA-256 repository, which libgit2 cannot read")

    def has_identity(self) -> bool:
        people = ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")
        return not any(git(self.path, "var", person, ok=None).code for person in people)

    @cached_property
    def identity(self) -> dict[str, str]:
        """The settings for it, as they were when first asked. An agent may change them later."""
        return dict(self.settings(r"^(user|author|committer)\.(name|email)$"))

    def require_identity(self) -> None:
        if not self.has_identity():
            raise InputError(
                "git has no identity to commit with",
                "Set `git config user.name` and `git config user.email`.",
            )

    def branch(self) -> str | None:
        head = self._plain_head() or git(self.path, "symbolic-ref", "-q", "HEAD", ok=(0, 1)).line
        return head.removeprefix(BRANCHES) or None

    def _plain_head(self) -> str | None:
        """The ref in HEAD's file, if that ref is a file with a commit id. Git is asked the rest."""
        with suppress(OSError):
            if head := _BRANCH_IN_HEAD.fullmatch((self.git_dir / "HEAD").read_bytes()):
                file = self.common_dir / os.fsdecode(head[1])
                if not file.is_symlink() and _ID_IN_REF.fullmatch(file.read_bytes()):
                    return os.fsdecode(head[1])
        return None

    def resolve(self, name: str) -> str | None:
        if name == "HEAD":
            is_main = self.git_dir == self.common_dir
            head = "HEAD" if is_main else f"worktrees/{self.git_dir.name}/HEAD"
            return lookup_in(self.common_dir).commit(head)
        if _REF_OR_ID.fullmatch(name):
            return lookup_in(self.common_dir).commit(name)
        # `:/text` searches messages, and would take a suffix as more text.
        commit = name if name.startswith(":/") else f"{name}^{{commit}}"
        args = ("rev-parse", "-q", "--verify", "--end-of-options", commit)
        found = git(self.path, *args, ok=None)
        return None if found.code or found.line.startswith("^") else found.line

    def head(self) -> str:
        head = self.resolve("HEAD")
        if head is None:
            raise GsdError(f"{self.path} has no commit checked out")
        return head

    def is_ancestor(self, older: str, newer: str) -> bool:
        """Both are commit ids, as in `merge_base`."""
        return self.merge_base(older, newer) == older

    def merge_base(self, one: str, other: str) -> str | None:
        return one if one == other else _merge_base(self.common_dir, *sorted((one, other)))

    def independent(self, commits: Iterable[str]) -> list[str]:
        """Those of these commit ids that no other one leads back to."""
        return _independent(self.common_dir, frozenset(commits)).split()

    def count_commits(self, base: str, head: str) -> int:
        return int(git(self.path, "rev-list", "--count", f"{base}..{head}", "--", ok=None).out or 0)

    def last_commit_times(self, *paths: str) -> list[float]:
        """One time, or none if no commit has touched these paths."""
        specs = (f":(literal){path}" for path in paths)
        found = git(self.path, "rev-list", "-1", "--timestamp", "HEAD", "--", *specs, ok=None)
        return [float(stamp) for stamp in found.out.split()[:1]]

    def missing_commits(self, names: Sequence[str]) -> list[str]:
        if not names:
            return []
        asked = "".join(f"{name}^{{commit}}\n" for name in names)
        answers = git(self.path, "cat-file", "--batch-check", stdin=asked).out.splitlines()
        return [name for name, said in zip(names, answers, strict=True) if " commit " not in said]

    def update_ref(self, ref: str, new: str, old: str | None, why: str) -> None:
        """Move `ref` only if it is still at `old`; None means that it must not exist yet."""
        git(self.path, "update-ref", "-m", f"gsd: {why}", ref, new, old or "")

    def delete_ref(self, ref: str, old: str) -> None:
        git(self.path, "update-ref", "-d", ref, old)

    def settings(self, pattern: str) -> list[tuple[str, str]]:
        found = git(self.path, "config", "-z", "--get-regexp", pattern, ok=(0, 1)).fields
        parts = (entry.partition("\n") for entry in found)
        return [(key, value if has_value else "true") for key, has_value, value in parts]

    @cached_property
    def signs_commits(self) -> bool:
        return git(self.path, "config", "--type=bool", "commit.gpgSign", ok=(0, 1)).line == "true"

    def status(self, *, ignored: bool = False, within: str | Collection[str] = ".") -> GitStatus:
        """Given many paths it covers the whole tree, which is then quicker."""
        paths = [within] if isinstance(within, str) else within if len(within) <= 100 else ["."]
        entries = git(
            self.path,
            *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
            "--ignored=matching" if ignored else "--ignored=no",
            *("--", *(f":(literal){path}" for path in paths)),
            # Status must not take the index lock from under whoever is working here.
            env={"GIT_OPTIONAL_LOCKS": "0"},
        ).fields
        return GitStatus.of(entries)

    def others(self) -> GitStatus:
        """For what is untracked or ignored. Unlike `status`, it does not look at every file."""
        # `--killed` adds a folder that has taken a tracked file's place.
        tops = git(self.path, "ls-files", "-z", "--others", "--killed", "--directory").fields
        return self.status(ignored=True, within=tops) if tops else GitStatus([], [], [])

    def tracked(self, paths: Sequence[str]) -> list[str]:
        """The tracked files at or below these paths."""
        specs = [f":(literal){path}" for path in paths]
        return git(self.path, "ls-files", "-z", "--", *specs).fields if specs else []

    def is_ignored(self, path: str) -> bool:
        """False for a tracked file, whatever the rules say."""
        return bool(self.ignored_among([path]))

    def ignored_among(self, paths: Iterable[str]) -> set[str]:
        listed = nul_separated(f"./{path}" for path in paths)
        found = git(self.path, "check-ignore", "-z", "--stdin", stdin=listed, ok=(0, 1)).fields
        return {path.removeprefix("./") for path in found}

    def operation(self) -> str | None:
        """The merge, rebase or the like that is under way in this working tree."""
        return next(
            (op for name, op in _OPERATIONS.items() if (self.git_dir / name).exists()), None
        )

    def conflicts(self) -> list[str]:
        entries = git(self.path, "ls-files", "--unmerged", "-z").fields
        return sorted({entry.partition("\t")[2] for entry in entries})

    def merge_trees(self, ours: str, theirs: str) -> tuple[str, list[str] | None]:
        """The tree of a merge of two commits, and the conflicting paths unless it is clean."""
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        merged = git(
            self.path, "merge-tree", *options, ours, theirs, env=self.object_env, ok=(0, 1)
        )
        if not merged.fields:  # It also exits with 1 when it cannot read a commit.
            raise GitError("merge-tree", merged.err)
        tree, *conflicts = merged.fields
        if not merged.code:
            return tree, None
        return tree, [path for path in conflicts if path]

    def with_paths(
        self,
        *args: str,
        paths: Iterable[str],
        hooks: bool = False,
        env: Mapping[str, str] | None = None,
        config: Mapping[str, str] | None = None,
    ) -> None:
        """Run a command on exactly these paths, however many and however they are spelled."""
        listed = nul_separated(f":(literal){path}" for path in paths)
        if listed:
            options = ("--pathspec-from-file=-", "--pathspec-file-nul")
            git(
                self.path,
                *args,
                *options,
                stdin=listed,
                config=config,
                env=env,
                hooks=hooks,
                terminal=hooks,
            )
