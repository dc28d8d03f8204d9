"""What cannot be guarded is copied first, and compared after."""

import os
import re
import time

import pytest
from harness import PHASE

from gsd_git.git.repo import Repo
from gsd_git.guards.safety_copy import SafetyCopy, files, listing, restoring
from gsd_git.store.store import Store

MINE = r"""
git switch -qc spike; echo s >spike.txt; git add .; git commit -qm spike; git tag -m one v1
git switch -q main; git remote add origin https://token@example.invalid/x
echo staged >shared.txt; git add shared.txt; printf 'edit\r\n' >shared.txt
mkdir -p 'my notes' data.secret; echo note >'my notes/é.txt'; ln -s shared.txt link
echo password >key.secret; echo 1,2 >data.secret/table.csv; echo '*.tmp' >>.git/info/exclude
"""
STATE = r"""
git for-each-ref refs/heads/spike refs/tags; git config -l | grep -v includeif | sort
git status -s; git diff --cached; cat shared.txt 'my notes/é.txt' key.secret data.secret/*
cat .git/info/exclude; readlink link
"""
WRECK = """
unset GIT_CONFIG_PARAMETERS; cd "$CHECKOUT"; git branch -qD spike; git tag -d v1
git remote remove origin; git reset -q --hard; git clean -qfdx; rm .git/info/exclude
git reflog expire --expire=now --all; git gc -q --prune=now
"""


def commands_in(result):
    return re.findall(r"`(git gsd restore [^`]+)`", result.err)


def take(project):
    repo = Repo.open(project.path)
    found = listing.list_checkout(repo, lambda _: False)
    return SafetyCopy.take(repo, Store(repo.common_dir).copies.new(), found)


def labels(copy):
    return {each.label: each.has_vanished for each in copy.differences()}


def test_one_command_brings_back_all_that_vanished(project):
    project.plans("01-01")
    project.sh(MINE)
    before = project.sh(STATE).out

    result = project.wave(f"work; finish; {WRECK}")

    assert "branch spike" in result.err and "token" not in result.err
    project.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
    listed = project.gsd("restore").out
    assert "your edits to shared.txt" in listed and "data.secret/table.csv" in listed
    [command] = commands_in(result)
    project.sh(command)
    assert project.sh(STATE).out == before
    assert "password" not in project.sh("git cat-file --batch --batch-all-objects").out
    assert (project.path / ".git/gsd/copies").stat().st_mode & 0o077 == 0


def test_what_changed_is_put_back_only_when_named_and_that_can_be_taken_back(project, quick_start):
    project.plans("01-01", "01-02")
    project.sh("echo first | tee notes.txt gone.txt")
    robot = "git config user.name Robot; git config --global user.email robot@example.invalid"
    script = (
        f'{robot}; rm -f "$CHECKOUT/gone.txt"; signal started; await go; echo x >$GSD_PLAN_ID.txt'
    )
    wave = project.start_wave({"01-01": f"{script}; summary", "01-02": "await go; work; finish"})
    project.write("notes.txt", "second\n")
    project.signal("go")
    vanished, changed = commands_in(wave.result(0))

    assert set(project.git("log", "--format=%an %ae %cn").splitlines()) == {
        project.git("log", "--format=%an %ae %cn", "--max-parents=0")
    }
    assert changed == f"{vanished} user.email user.name notes.txt"
    project.sh(vanished)
    assert (project.read("gone.txt"), project.read("notes.txt")) == ("first\n", "second\n")
    said = project.sh(changed).out
    assert project.git("var", "GIT_AUTHOR_IDENT").count("obot") == 0
    assert project.read("notes.txt") == "first\n"
    project.sh(
        said.partition("To go back: ")[2].splitlines()[0] + "; test $(cat notes.txt) = second"
    )
    assert "no other version of nothing" in project.sh(f"{vanished} nothing", code=2).err


def test_a_quiet_wave_leaves_no_copy_and_old_copies_expire(project):
    project.plans("01-01")
    project.sh(f"{MINE} echo start >data.secret/run.log")
    old, recent = take(project).stored, take(project).stored
    for stored, days in ((old, 31), (recent, 29)):
        os.utime(stored.folder, (time.time() - days * 86400,) * 2)

    assert (
        "warning"
        not in project.wave('echo more >>"$CHECKOUT/data.secret/run.log"; work; finish').err
    )

    assert os.listdir(project.path / ".git/gsd/copies") == [recent.name]
    pins = project.git("for-each-ref", "--format=%(refname)", "refs/gsd/v1/copy").split()
    assert pins and all(pin.startswith(recent.pins) for pin in pins)


def test_it_is_compared_after_a_kill(project):
    project.plans("01-01")
    project.write("notes.txt", "mine")
    wave = project.start_wave('rm "$CHECKOUT/notes.txt"; signal started; await go')
    wave.process.kill()
    wave.result()
    project.sh(commands_in(project.gsd("doctor", "--fix", code=None))[0])
    assert project.read("notes.txt") == "mine"


def test_it_covers_work_by_hand_and_the_check(project, prepare):
    project.check('rm -f "$CHECKOUT/by-check.txt"')
    project.write(".gitignore", "by-*\n")
    project.sh("touch by-hand.txt by-check.txt")
    tree = prepare()
    tree.sh(f'rm "$CHECKOUT/by-hand.txt"; touch 01-01.txt; echo Done >{PHASE}/01-01-SUMMARY.md')
    said = project.land("01-01").err
    assert re.findall(r"vanished during the wave: (\S+)\.", said) == ["by-hand.txt", "by-check.txt"]


@pytest.mark.parametrize("use_worktrees", [True, False])
def test_it_covers_ignored_files_in_either_mode(project, use_worktrees):
    project.config({"use_worktrees": use_worktrees}, commit_docs=False)
    project.plans("01-01")
    project.write("key.secret", "mine")
    [command] = commands_in(project.wave('echo x >"$CHECKOUT/key.secret"; work; summary'))
    assert command.endswith(" key.secret") and command.count(" ") == 4
    project.sh(command)
    assert project.read("key.secret") == "mine"


def test_a_rewound_branch_comes_back_with_its_files(project):
    project.sh("echo new >new.txt; git add .; git commit -qm new")
    copy = take(project)
    project.sh("git reset -q --hard HEAD~; echo edit >shared.txt")
    assert labels(copy) == {"branch main": False}
    restoring.restore(copy, ["main"], everything=False)
    assert project.read("new.txt") == "new\n" and project.dirt == " M shared.txt"


def test_the_persons_own_progress_is_not_taken_for_a_loss(project):
    project.sh("echo edit >shared.txt; echo new >new.txt; git add -N new.txt; rm .gitignore")
    copy = take(project)
    project.sh("touch shared.txt; git add -A; git commit -qm mine; git config branch.main.remote x")
    assert labels(copy) == {"branch main": False}


def test_nested_repositories_and_deletions_are_in_it(project):
    project.sh("rm shared.txt; git init -q lib; cd lib; echo a >a; git add a; git commit -qm a")
    copy = take(project)
    project.sh("cd lib; git commit -q --allow-empty -m b; git gc -q")
    assert labels(copy) == {}
    project.sh("git restore .; rm -rf lib")
    assert labels(copy)["your deletion of shared.txt"]
    restoring.restore(copy, [], everything=False)
    assert not project.has("shared.txt") and project.git("-C", "lib", "show", "HEAD:a") == "a"


def test_past_the_limits_files_are_linked_and_folders_only_named(project, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 30)
    monkeypatch.setattr(listing, "MOST_IGNORED", 1)
    project.sh("echo a | tee small key.secret; printf %040d 1 | tee removed rewritten")
    project.sh(
        "mkdir x.secret z.secret; touch x.secret/1 x.secret/2 z.secret/1; echo b >shared.txt"
    )
    found = listing.list_checkout(Repo.open(project.path), lambda _: False)
    assert (list(found.too_large), found.in_folders) == (["x.secret"], ["z.secret/1"])
    copy = take(project)
    project.sh("rm removed; echo c | tee small rewritten key.secret shared.txt")
    result = restoring.restore(copy, [], everything=True)
    assert project.sh("cat small key.secret shared.txt; wc -c <removed").out.split() == [
        *"aab",
        "40",
    ]
    assert [(each.name, each.has_copy) for each in result.failed] == [("rewritten", False)]


def test_edits_that_status_hides_or_that_lie_in_a_tools_folder_are_in_it(project):
    project.sh("mkdir vendor; echo 1 | tee a b same vendor/modules.txt vendor/x.go")
    project.commit()
    project.sh("git update-index --assume-unchanged a same; git update-index --skip-worktree b")
    project.sh("echo 2 | tee a b vendor/x.go vendor/new.go")
    copy = take(project)
    project.sh("git checkout -q -- .; echo later >b; rm vendor/new.go")
    edits = {"your edits to a": True, "your edits to b": False, "your edits to vendor/x.go": True}
    assert labels(copy) == {**edits, "vendor/new.go": True}
    restoring.restore(copy, [], everything=False)
    assert project.sh("cat a b vendor/*.go").out.split() == ["2", "later", "2", "2"]


def test_the_persons_other_worktrees_and_submodules_are_in_it(project):
    other = project.scratch / "other"
    project.sh(
        f"""git clone -q . $SCRATCH/lib
        git -c protocol.file.allow=always submodule -q add $SCRATCH/lib
        git commit -qm lib; echo key >lib/key.secret; git worktree add -q --detach {other}
        cd {other}; git commit -q --allow-empty -m only; echo 1 | tee shared.txt notes busy"""
    )
    copy = take(project)
    project.sh(f"echo 2 >{other}/busy")
    assert labels(copy) == {}
    project.sh(f"git worktree remove -f {other}; git -C lib clean -qfdx; git gc -q --prune=now")
    restoring.restore(copy, [], everything=False)
    assert project.sh(f"cat lib/key.secret {other}/*").out.split() == ["key", "1", "1", "1"]
    assert project.subjects("-1", "--branches=restored/*") == ["only"] and labels(copy) == {}


def test_an_edit_goes_back_on_top_of_what_has_landed_since(project):
    project.sh("echo four >>shared.txt")
    copy = take(project)
    project.sh("git restore .; sed -i.secret s/one/ONE/ shared.txt; git commit -qam landed")
    restoring.restore(copy, ["shared.txt"], everything=False)
    assert project.read("shared.txt") == "ONE\ntwo\nthree\nfour\n"
