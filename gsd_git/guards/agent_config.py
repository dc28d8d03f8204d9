"""Git settings that follow one program wherever it goes in the repository or its workspace.

They travel in GIT_CONFIG_PARAMETERS, which git reads last. So they also beat the blank
core.hooksPath that Gemini CLI puts in GIT_CONFIG_COUNT. They bind nobody else, and other
repositories, such as those that a project's tests make, are not affected.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from gsd_git.git import submodules
from gsd_git.git.linked_worktrees import git_dirs
from gsd_git.git.repo import Repo
from gsd_git.guards import plan_hooks, worktree_config
from gsd_git.guards.worktree_config import Part, as_text, include_in

_VARIABLE = "GIT_CONFIG_PARAMETERS"
# As with `git clean`, git dies on a value that is no boolean, and prints it. Only `git push` reads
# this one, and unlike a hook it is not passed over by --no-verify.
_NO_PUSH = (
    "push.followTags",
    "git gsd refuses git push here, because this work has not been checked. "
    "Commit it and stop: it is landed for you, and a person pushes it.",
)
_NO_CLEAN = (
    "clean.requireForce",
    "git gsd refuses git clean here, because this working tree is not yours.",
)

Settings = Iterable[tuple[str, str]]


def for_check(*trees: Repo, children: Iterable[Repo] = ()) -> dict[str, str]:
    """The variables for commands that run unlanded code in any of these."""
    settings = [setting for tree in trees for setting in _no_push(tree)]
    file = str(_write(trees[0], "no-push", [_NO_PUSH]))
    settings += [(include_in(child.common_dir, "/"), file) for child in children]
    return _variables(_write(trees[0], "no-push-anywhere", settings))


def for_agent(
    tree: Repo, identity: Settings, siblings: Iterable[Repo] = (), inner: Sequence[Repo] = ()
) -> dict[str, str]:
    """The variables for this tree's agent. `identity` holds even if an agent sets another.

    `inner` has the working trees of its children, whose copies are among `siblings`.
    """
    hooks = ("core.hooksPath", str(plan_hooks.hooks_for_elsewhere(tree)))
    elsewhere = str(_write(tree, "hooks-elsewhere", [hooks, *identity]))
    no_clean = str(_write(tree, "no-clean", [_NO_CLEAN]))
    no_push = str(_write(tree, "no-push", [_NO_PUSH]))
    settings = [
        *(setting for each in (tree, *inner) for setting in _no_push(each)),
        *((include_in(other), no_clean) for other in git_dirs(tree) if other != tree.git_dir),
        (include_in(tree.common_dir, "/modules/"), no_clean),
        # The plan's own submodules are further down, in its worktree's git dir.
        *(
            (include_in(tree.common_dir, each), elsewhere)
            for each in ("", "/worktrees/*", "/modules/")
        ),
        *(
            (include_in(folder, below), file)
            for folder in sorted({each.common_dir for each in siblings} - {tree.common_dir})
            for below in ("", "/")
            for file in (no_push, no_clean, elsewhere)
        ),
        *(
            (include_in(each.git_dir), str(_write(each, "identity", each.identity.items())))
            for each in inner
        ),
        *(
            (include_in(each.git_dir), str(worktree_config.folder(each) / part))
            for each in (tree, *inner)
            for part in (Part.PLAN, Part.CLEAN)
        ),
    ]
    return _variables(_write(tree, "agent", settings))


def _no_push(tree: Repo) -> Settings:
    """Submodules' git dirs are below the repository's too, or in their own folders."""
    file = str(_write(tree, "no-push", [_NO_PUSH]))
    head = tree.resolve("HEAD")  # The scratch repository of `ci` has none yet.
    paths = submodules.declared(tree, head) if head else ()
    clones = [include_in(tree.path / path, "/") for path in paths]
    own = [include_in(tree.common_dir, below) for below in ("", "/")]
    return [(key, file) for key in (*own, *clones)]


def _write(tree: Repo, name: str, settings: Settings) -> Path:
    file = worktree_config.folder(tree) / name
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(os.fsencode(as_text(settings)))
    return file


def _variables(file: Path) -> dict[str, str]:
    quoted = str(file).replace("'", "'\\''")
    return {_VARIABLE: f"{os.environ.get(_VARIABLE, '')} 'include.path'='{quoted}'".lstrip()}
