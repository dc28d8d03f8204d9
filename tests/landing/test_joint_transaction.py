"""One transaction over several repositories, given its parts directly."""

import itertools
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from crashing import kill_at
from harness import Project

from gsd_git.agents.registry import Roles
from gsd_git.git.branches import InTheWay
from gsd_git.git.lookup import lookup_in
from gsd_git.git.run import current_run
from gsd_git.landing.settling import settle
from gsd_git.landing.transaction import Part, commit
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover
from gsd_git.project.locks import state_locked
from gsd_git.store.transactions import FileChange, Move, Transaction, Unsettled

EXHAUSTIVE = bool(os.environ.get("CRASH_EVERYWHERE"))
NAMES = ("api", "web", "cli")
NOTE = ".planning/note.secret"
ROLES = Roles({})
CHANGE = "echo new >shared.txt; mkdir src; echo new >src/new.txt; git rm -q gone.txt; git add ."
MINE = "echo mine >mine.txt; git add mine.txt; git commit -qm mine mine.txt"


def context_of(project):
    found = discover(project.path, None)
    found.target = found.target or "HEAD"
    return Context.at(found, found.config())


def is_killed(job, point=None):
    """It is done in a process of its own, as part of a run."""
    if not (pid := os.fork()):
        code = 1
        try:
            lookup_in.cache_clear()
            current_run.set(os.urandom(6).hex())
            if point:
                kill_at(point)
            job()
            code = 0
        finally:
            os._exit(code)
    status = os.waitpid(pid, 0)[1]
    assert status in (0, signal.SIGKILL)
    return bool(status)


class Change:
    """The same commit is ready in each of three members, along with a file outside git."""

    def __init__(self, project):
        project.write("gone.txt", "old\n")
        project.commit()
        self.old, self.root = project.tip, project.scratch / "ws"
        project.sh(f"git switch -qc next; {CHANGE}; git commit -qm next; git switch -q main")
        self.new = project.git("rev-parse", "next")
        self.members = [Project(self.root / name, project.scratch) for name in NAMES]
        self.api, self.web, self.cli = self.members
        for member in self.members:
            shutil.copytree(project.path, member.path)
        self.list_members(*NAMES)

    def list_members(self, *names):
        rows = "".join(f"| {name} | - | main | clone |\n" for name in names)
        (self.root / "WORKSPACE.md").write_text(f"| Repo | Source | Branch | Strategy |\n{rows}")

    def part(self, member):
        context, files = context_of(member), [FileChange(NOTE, b"caf\xe9\r\n", "notes")]
        move = Move(str(member.path), context.target, self.old, self.new, files)
        return Part(context, Transaction("land it", move, landed=["work"]))

    def commit(self):
        return commit(ROLES, [self.part(member) for member in self.members])

    def once_moved(self, member, script):
        member.hook("post-merge", f'rm "$0"; unset GIT_DIR GIT_WORK_TREE; {script}')

    def kill_once_moved(self, member):
        def commit():
            self.once_moved(member, f"kill -9 {os.getpid()}")
            self.commit()

        assert is_killed(commit)

    @property
    def moved(self):
        """Those that have the change. Nothing may be left to settle."""
        assert not list(self.root.glob("*/.git/gsd/transactions/*/*.json"))
        present = [member for member in self.members if member.path.exists()]
        for member in present:
            assert member.has("src/new.txt") == member.has(NOTE) != member.has("gone.txt")
        return [member.path.name for member in present if member.has(NOTE)]


@pytest.fixture
def change(project):
    return Change(project)


def test_all_move_past_unrelated_work_and_status_is_calm_meanwhile(change, quick_start):
    change.web.sh("echo mine | tee a.txt b.secret staged.txt; git add staged.txt")
    change.cli.git("switch", "-qd")
    change.once_moved(change.api, 'cd ../web; git gsd status >"$SCRATCH/status"')

    assert change.commit() == {}

    assert change.moved == list(NAMES) and change.cli.tip == change.old
    assert change.web.dirt == "A  staged.txt\n?? a.txt"
    assert (change.web.path / NOTE).read_bytes() == b"caf\xe9\r\n"
    assert "Phase" in change.web.noted("status") and "resume" not in change.web.noted("status")


def test_nothing_moves_unless_every_move_can_be_made(change):
    change.once_moved(change.api, 'touch "$SCRATCH/moved"')
    ignore = "echo src >>.git/info/exclude;"
    for obstacle, removal in {
        "echo mine >shared.txt": "git restore .",
        "rm shared.txt": "git restore .",
        "echo mine >src": "rm src",
        f"{ignore} mkdir src; echo mine >src/new.txt": "mv src/new.txt src/other.txt",
        "touch .git/index.lock": "rm .git/index.lock",
        "git rev-parse next >.git/MERGE_HEAD": "rm .git/MERGE_HEAD",
    }.items():
        change.cli.sh(obstacle)
        with pytest.raises(InTheWay, match=r"^in cli, "):
            change.commit()
        change.cli.sh(removal)
    change.cli.sh(MINE)
    assert change.commit() is None
    assert change.moved == [] and not (change.root.parent / "moved").exists()

    change.cli.git("reset", "-q", "--hard", "HEAD^")
    change.commit()
    assert change.moved == list(NAMES)


def test_a_commit_at_the_last_moment_takes_the_other_moves_back(change):
    change.api.sh("echo mine | tee a.txt staged.txt; git add staged.txt")
    change.web.git("switch", "-qd")
    change.once_moved(change.api, f"cd ../cli; {MINE}")

    assert change.commit() is None

    assert change.moved == [] and change.cli.subjects("-1") == ["mine"]
    assert change.api.tip == change.web.git("rev-parse", "HEAD") == change.old
    assert (change.api.dirt, change.web.dirt) == ("A  staged.txt\n?? a.txt", "")


def test_edits_at_the_last_moment_stay_where_moves_are_taken_back(change):
    change.once_moved(change.web, "echo mine >../cli/shared.txt; printf ne >../api/shared.txt")

    with pytest.raises(InTheWay, match=r"in cli, .*shared\.txt"):
        change.commit()

    assert change.moved == [] and {member.tip for member in change.members} == {change.old}
    assert (change.api.read("shared.txt"), change.cli.read("shared.txt")) == ("ne", "mine\n")
    assert change.api.dirt == " M shared.txt"


def test_a_move_that_was_built_on_or_pushed_is_reverted_and_can_be_merged_again(change):
    api, web = change.api, change.web
    api.git("branch", "gsd-plan/work", "next")
    web.git("update-ref", "refs/remotes/origin/main", "next")
    change.once_moved(api, f"{MINE}; cd ../cli; {MINE}")

    assert change.commit() is None

    assert change.moved == [] and api.has("mine.txt") and not api.dirt
    assert api.subjects("-3") == ["revert(project): take back land it", "mine", "next"]
    assert web.subjects("-2")[1] == "next"
    api.git("merge", "-q", "--no-edit", "gsd-plan/work")
    assert api.git("diff", "--name-only", "next") == "mine.txt"


def test_what_only_a_person_can_take_back_blocks_every_member_until_they_have(change):
    api = change.api
    change.once_moved(api, f"echo mine >shared.txt; git commit -qam mine; cd ../web; {MINE}")

    with pytest.raises(Unsettled, match=r"taken back in api.*shared\.txt"):
        change.commit()

    status = change.cli.gsd("status", "--json").json
    assert status["next"] == "git gsd workspace resume" and "api, web" in status["problems"][0]
    change.cli.sh("mkdir -p .planning/workstreams/other/phases")
    for command in ("wave --manual", "land", "ship", "phase add More --ws other", "workspace sync"):
        refused = change.cli.gsd(*command.split(), code=1)
        assert "`git gsd workspace resume`" in refused.err + refused.out
    shutil.rmtree(change.cli.path / ".planning/workstreams")
    with pytest.raises(Unsettled, match="cut off"):
        commit(ROLES, [change.part(change.cli)])
    with pytest.raises(Unsettled) as stuck:
        settle(context_of(change.web), ROLES)
    pick, go_on, _ = stuck.value.hint.split("`")[1::2]
    api.sh(f"{pick} || true; echo mine >shared.txt; git add shared.txt; {go_on}")

    assert "took back" in settle(context_of(change.cli), ROLES)[0]
    assert change.moved == [] and api.read("shared.txt") == "mine\n"


def test_after_a_kill_it_is_completed_once_even_if_the_workspace_has_moved(change):
    change.kill_once_moved(change.api)
    change.api.sh(MINE)
    change.root = change.root.rename(change.root.with_name("elsewhere"))
    for member in change.members:
        member.path = change.root / member.path.name

    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda each: settle(context_of(each), ROLES), change.members))

    assert sum(map(len, said)) == 1 and change.moved == list(NAMES)


def test_a_move_that_was_rebased_after_the_kill_is_still_taken_back(change):
    change.kill_once_moved(change.api)
    change.api.sh(f"git switch -qc base HEAD^; {MINE}; git rebase -q base main")
    change.cli.sh(MINE)

    settle(context_of(change.web), ROLES)

    assert change.moved == [] and change.api.has("mine.txt")


def test_it_is_taken_back_if_a_commit_to_move_to_has_been_pruned(change):
    change.kill_once_moved(change.api)
    change.cli.sh("git branch -qD next; git reflog expire --expire=now --all; git prune")

    settle(context_of(change.web), ROLES)

    assert change.moved == []


def test_a_member_that_is_away_is_waited_for_until_it_is_given_up(change):
    change.kill_once_moved(change.web)
    away = change.api.path.rename(change.root.with_name("away"))

    with pytest.raises(Unsettled, match="without api"):
        settle(context_of(change.web), ROLES)
    assert "Move this folder back" in change.api.gsd("land", cwd=away, code=1).err
    change.list_members("web", "cli")
    settle(context_of(change.web), ROLES)
    assert change.moved == []

    away.rename(change.api.path)
    settle(context_of(change.api), ROLES)
    assert change.moved == [] and change.api.tip == change.old


def test_two_members_may_be_worktrees_of_one_repository(change):
    shutil.rmtree(change.web.path)
    change.api.git("worktree", "add", "-q", "-b", "second", change.web.path)
    change.api.git("worktree", "add", "-q", "-b", "third", "../../apart")
    change.kill_once_moved(change.api)

    change.api.gsd("phase", "add", "More", cwd=change.root.with_name("apart"))
    settle(context_of(change.web), ROLES)

    assert change.moved == list(NAMES)


def test_a_submodule_is_taken_back_with_its_parent_and_any_run_settles_the_two(change, project):
    (change.root / "WORKSPACE.md").unlink()
    lib = Project(change.api.path.rename(project.path / "lib"), project.scratch)
    project.sh("git -C lib switch -qd; git add lib; git commit -qm lib")
    project.git("config", "submodule.recurse", "true")
    old = project.tip
    project.sh(f"git update-index --cacheinfo 160000,{change.new},lib; git commit -qm bump")
    move = Move(str(project.path), "main", old, project.tip)
    project.git("reset", "-q", "--no-recurse-submodules", old)
    lib.write("mine.txt", "mine\n")

    def commit_with(*others):
        parent = Part(context_of(project), Transaction("land it", move))
        return commit(ROLES, [change.part(lib), parent, *map(change.part, others)])

    change.once_moved(project, f"cd {change.web.path}; {MINE}")
    assert commit_with(change.web) is None
    assert (project.tip, lib.git("rev-parse", "HEAD"), lib.dirt) == (old, change.old, "?? mine.txt")
    assert project.git("diff", "--cached") == ""

    change.commit = commit_with
    change.kill_once_moved(lib)
    assert project.gsd("status", "--json").json["next"] == "git gsd resume"
    assert "finished what an earlier run" in project.gsd("resume", *project.agent()).err
    assert project.tip == move.new and lib.has(NOTE) and lib.has("mine.txt")


def test_a_kill_inside_the_checkout_leaves_no_half_of_it(change):
    def commit():
        kill = f"rm .git/info/attributes; kill -9 {os.getpid()} $PPID"
        change.web.write(".git/info/attributes", "new.txt filter=kill\n")
        change.web.git("config", "filter.kill.smudge", kill)
        change.commit()

    assert is_killed(commit)
    assert change.web.has(".git/index.lock") and not change.web.has("gone.txt")
    change.cli.sh(MINE)

    settle(context_of(change.cli), ROLES)

    assert change.moved == [] and not change.web.dirt and not change.web.has(".git/index.lock")


@pytest.mark.parametrize("killed", ["commit", "recovery"])
@pytest.mark.parametrize(
    "meddling",
    ["true", f"cd ../cli; {MINE}", f"{MINE}; cd ../cli; {MINE}"],
    ids=["nothing", "a commit", "two commits"],
)
def test_a_kill_at_any_point_leaves_all_or_none(change, killed, meddling):
    """The suite takes one point; `make test-crash` takes all."""
    api, saved = change.api, change.root.with_name("saved")
    api.sh("git branch gsd-plan/work next; echo draft >draft.txt")
    if killed == "recovery":
        change.kill_once_moved(api)
        api.sh(meddling)
    else:
        change.once_moved(api, meddling)
    shutil.copytree(change.root, saved)
    job = change.commit if killed == "commit" else lambda: settle(context_of(change.web), ROLES)

    def recover():
        for context in map(context_of, change.members):
            settle(context, ROLES)
            with state_locked(context):  # As a run does, to clear the locks of a dead one.
                pass

    for point in itertools.count(1) if EXHAUSTIVE else [110]:
        if not is_killed(job, point):
            break
        assert not is_killed(recover)

        assert change.moved in ([], list(NAMES)), point
        assert [each.dirt for each in change.members] == ["?? draft.txt", "", ""], point
        for each in change.members:
            assert each.has("mine.txt") == (": mine" in each.read(".git/logs/HEAD")), point
        api.git("merge", "-q", "--no-edit", "gsd-plan/work")
        assert api.has("src/new.txt"), point
        shutil.rmtree(change.root)
        shutil.copytree(saved, change.root)
