"""Secrets and ignored files stay out of the target, our refs, and all that we write."""

import os
import re
import signal

import pytest
from harness import wait_until
from made_up import private_key, random_word, token

VALUE, SHARED = random_word("value"), random_word("shared")
LEAK = "cp .env copy; commit copy; git rm -q copy; git commit -qm remove"


@pytest.fixture
def project(project):
    project.write(".gitignore", ".env\n*.secret\ndist/\nlib/\n")
    project.write(".worktreeinclude", ".env\n")
    project.write(".env", f"PORT=3000\nAPI_KEY={VALUE}\nDEV_TOKEN={SHARED}\n")
    project.write(".env.example", f"DEV_TOKEN={SHARED}\n")
    return project


def in_refs(project):
    return project.git("log", "--all", "--reflog", "-p", "-m", "--text")


def written_by_us(project):
    folder = project.path / ".git/gsd"
    return [*folder.glob("plans/*/*"), *folder.glob("checks/*.log"), folder / "journal.db"]


def test_a_secret_anywhere_in_the_history_holds_the_work(project):
    merge = (
        "side=$(git commit-tree -p HEAD -m side HEAD^{tree}); work; "
        'git merge -q --no-ff --no-commit "$side"; cp .env merged; commit merged; git rm -q merged'
    )
    scripts = {
        "01-01": LEAK,
        "01-02": f"git commit -q --allow-empty -m 'use {VALUE}'",
        "01-03": f"printf '\\0{VALUE}' >data; commit data",
        "01-04": f"put name-{VALUE} x",
        "01-05": f"{merge}; git commit -qm remove",
        "01-06": f"put 01-06.txt {token('a')}; echo {token('a')}",
        "01-07": f"put deploy '{private_key('a')}'",
        "01-08": f"put big 'version 1\noid sha256:{'a' * 64}'",
    }
    project.plans(*scripts)
    project.write(f".git/lfs/objects/aa/aa/{'a' * 64}", VALUE)
    result = project.wave({id: f"{s}; put {id}.txt x; finish" for id, s in scripts.items()}, code=1)

    assert [re.sub(r".*holds | \(.*", "", plan["reason"]) for plan in result.plans.values()] == [
        *(
            f"a secret from .env in {place}"
            for place in ("copy", "the message", "data", "name-[secret]", "merged")
        ),
        "a GitHub token in 01-06.txt",
        "a private key in deploy",
        "a secret from .env in big",
    ]
    stored = b"".join(file.read_bytes() for file in written_by_us(project))
    said = result.out + result.err + project.gsd("status").out + os.fsdecode(stored)
    assert VALUE not in said and token("a") not in said
    assert project.land("01-07", "--accept").outcomes == {"01-07": "landed"}


def test_what_is_ordinary_or_meant_lands(project):
    project.write("old.pem", private_key("old"))
    project.plan("01-02", files=["dist/"])
    project.plan("01-03", files=["lib/a.py"])
    project.plan("01-04", files=["tests/server.key"])
    project.plan("01-01", files=["01-01.txt", "old.pem"], body=f"Use {SHARED}.")
    project.commit()
    result = project.wave(
        {
            "01-01": 'git mv old.pem new.pem; put 01-01.txt "$(grep -v API .env)"; finish',
            "01-02": "mkdir dist; echo x >dist/a; git add -f dist; git commit -qm dist; finish",
            "01-03": "sed -i.secret /lib/d .gitignore; commit .gitignore; put lib/a.py a; "
            "put lib/b.py b; finish",
            "01-04": f"put tests/server.key '{private_key('new')}'; finish",
        }
    )
    assert set(result.outcomes.values()) == {"landed"}
    assert SHARED in project.prompt("01-01") and "bundle" not in result.err


def test_a_file_that_the_target_ignores_holds_the_work(project):
    force = (
        "mkdir -p src web; echo {1} >{0}; git add -f {0}; git commit -qm force; work; finish".format
    )
    project.plan("01-02", files=["src/"])
    project.plan("01-03", files=["web/.env", ".gitignore"])
    project.plans("01-01")
    held = project.wave(
        {
            "01-01": "put .gitignore .env; put db.secret x; work; finish",
            "01-02": force("src/a.secret", "x"),
            "01-03": "put .gitignore x; " + force("web/.env", f"TOKEN={random_word('new')}"),
        },
        code=1,
    ).plans
    assert [plan["reason"] for plan in held.values()] == [
        f"it committed files that main ignores: {path}"
        for path in ("db.secret", "src/a.secret", "web/.env")
    ]


def test_an_uncommitted_secret_is_rescued_and_no_log_shows_it(project):
    project.check("cat .env; test ! -e 01-01.txt", setup_command="cat .env")
    project.plans("01-01")
    copies = "cp .env loose; cp .env shared.txt; cp .env staged; echo x >>staged; git add staged"
    project.wave(f"cat .env; work; finish; {copies}; rm staged; echo plain >notes", code=1)

    refs = in_refs(project)
    assert VALUE not in refs and "+plain" in refs
    assert VALUE not in project.git("log", "-p", "--all") + project.gsd("logs").out
    copied = project.path.glob(".git/gsd/rescued/*/with-secrets/*/*")
    assert {f.name for f in copied if VALUE in f.read_text()} == {"loose", "shared.txt", "staged"}
    project.retry("01-01", "true", code=1)
    assert "API_KEY=[secret]" in project.prompt("01-01")
    for file in written_by_us(project):
        assert VALUE.encode() not in file.read_bytes() and not file.stat().st_mode & 0o077, file


def test_a_log_is_masked_as_it_grows_and_after_a_kill(project):
    project.plans("01-01")
    script = "cat .env; signal started; await killed; cat .env; signal printed; await never"
    running = project.start_wave(script)
    [log] = project.path.glob(".git/gsd/plans/*/output.log")
    wait_until(lambda: "[secret]" in log.read_text())
    running.process.send_signal(signal.SIGKILL)
    running.process.wait()
    project.signal("killed")
    wait_until((project.scratch / "printed").exists)
    assert VALUE not in project.gsd("logs", "01-01").out
    for file in written_by_us(project):
        file.chmod(0o644)

    project.gsd("cleanup", "--abandon", "01-01", "--yes")

    running.result()
    assert log.read_text().count("API_KEY=[secret]") == 2
    assert not [file for file in written_by_us(project) if file.stat().st_mode & 0o077]


@pytest.mark.parametrize("settings", [{}, {"cleanup_worktrees": False}], ids=["removed", "kept"])
@pytest.mark.slow_after_first
def test_discarded_work_leaves_our_refs_and_can_be_had_back(project, settings):
    project.config(settings)
    project.plans("01-01", "01-02", "01-03", "01-04")
    held = project.wave(f"work; {LEAK}; finish", code=1).plans

    said = project.gsd("cleanup", "--abandon", "01-01", "--yes").err
    project.retry("01-02", None, "--fresh")
    project.retry("01-03", "git reset -q --hard main; work; finish")
    project.gsd("skip", "01-04")

    assert VALUE not in project.git("log", "--glob=refs/*", "-p", "-m")
    assert project.show(held["01-01"]["ref"], "01-01.txt") == "made by 01-01"
    project.sh(re.search("`(git fetch .*?)`", said)[1])
    assert VALUE in project.git("log", "-p", "FETCH_HEAD")
    bundles = list(project.path.glob(".git/gsd/rescued/*/*.bundle"))
    assert len({file.parent for file in bundles}) == 4
    assert not [file for file in bundles if file.stat().st_mode & 0o077]


def test_migrate_names_what_is_new_to_git_and_copies_nothing_private(project):
    project.plans("01-01")
    project.write(".planning/scratch.md", "Mine")
    (project.scratch / "diary").write_text("Dear diary")
    (project.scratch / "away").mkdir()
    (project.scratch / "away/page").write_text("Dear diary")
    links = {
        "diary": "$SCRATCH/diary",
        "away": "$SCRATCH/away",
        "env": "../.env",
        "in": "../shared.txt",
    }
    project.sh("; ".join(f"ln -s {to} .planning/{name}" for name, to in links.items()))

    for flag in ("--dry-run", "--yes"):
        said = project.gsd("migrate", flag).out
        assert "scratch.md, which is untracked" in said and "link to shared.txt" in said
        assert "only in .planning/: .planning/away/page, .planning/diary, .planning/env" in said
    landed = project.git("show")
    assert "+Mine" in landed and "Dear diary" not in landed and VALUE not in landed
