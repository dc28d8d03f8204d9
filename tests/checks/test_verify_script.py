"""Verify commands as bash really runs them, and the waivers that name them."""

import shlex
import subprocess
from pathlib import Path

import pytest

from gsd_git.checks.verify_script import is_same_command, script_for
from gsd_git.planning.relocation import relocate

PRINTS = "python3 -c 'import sys; [print(n) for n in range(50000)]; sys.exit({})'"


def run(command, worktree, checkout=Path("/srv/shop")):
    argv = script_for(command, checkout, worktree, "")
    return subprocess.run(argv, cwd=worktree, capture_output=True, text=True, timeout=30)


@pytest.mark.parametrize(
    "command",
    [
        "false 2>&1 | tail -5",
        "false | tee log | head -3 | cat  # comment",
        "false | tail -1 && true",
        "false | tail -1; true",
        "true && (cd . && false | tail)",
        "for n in 1; do false; done | tail",
        "if false | tail; then true; else exit 1; fi",
        "sh <<END | tail -1\nexit 3\nEND",
        "false |\n  tail",
        "echo b a | tr ' ' '\\n' | sort -c",
        PRINTS.format(1) + " | head -1",
        "echo a | grep -q b",
        "! echo a | tail",
        "false && echo OK || echo FAIL",
        "false && echo OK || echo MISSING",
        "false || echo 'FAIL: expected no rows'",
        "true && echo 'FAIL: still there' || echo OK",
        "if false; then echo OK; else echo FAIL; fi",
        "true && exit 1",
        "cd .\nfalse\ntrue",
        "cd .\nfalse && echo OK # a\ntrue",
        "false; echo done",
        "echo 'open",
    ],
)
def test_a_failure_is_not_hidden(tmp_path, command):
    assert run(command, tmp_path).returncode


@pytest.mark.parametrize(
    "command",
    [
        "yes | head -1",
        "while true; do echo a; done | head -1",
        PRINTS.format(0) + " | head -1",
        "python3 -c 'while True: print(\"a\" * 999)' | head -1 | cat",
        PRINTS.format(0) + " | grep -q 1",
        "grep -c x /dev/null | grep -q '^0$'",
        "grep x /dev/null | wc -l",
        "echo fine | grep error | head",
        "! echo a | grep -q b",
        'test -z "$(false | tail)" && test "a | tail" = \'a | tail\'',
        "true && echo OK || echo FAIL",
        "false && echo FAIL",
        "false && echo OK || echo skipped",
        "false || echo 'failed as expected'",
        "false || true",
        "false; echo $?",
        "false; test -d .",
        "false\ntest $? = 1",
        "false | tail; test ${PIPESTATUS[1]} = 0",
        "source venv/bin/activate\nn=$(grep -c x /dev/null)\nfalse && exit 1\ntest $n = 0",
        "set +e\nfalse\ntrue",
    ],
)
def test_no_failure_is_caused(tmp_path, command):
    assert run(command, tmp_path).returncode == 0


def test_what_feeds_head_runs_to_its_end_and_only_the_head_is_shown(tmp_path):
    ran = run(f"({PRINTS.format(0)} && touch ended) | head -2", tmp_path)
    assert ran.stdout == "0\n1\n" and (tmp_path / "ended").exists()


@pytest.mark.parametrize("name", ["plain", 'it\'s a "$tree" &'])
def test_every_way_to_name_the_project_leads_to_the_worktree(tmp_path, name):
    checkout, worktree = Path.home() / "shop", tmp_path / name
    for folder, text in ((checkout, "checkout"), (worktree, "worktree")):
        (folder / "web").mkdir(parents=True)
        (folder / "web/a").write_text(text + "\n")
    (tmp_path / "link").symlink_to(checkout)
    commands = [
        f"cat {checkout}/web/a '{checkout}/web/a' \"$HOME/shop/web/a\" ~/shop/web/a",
        f"cat {tmp_path}/link/web/a /Users/ann/shop/web/a /home/ann/renamed/web/a",
        'cd "/Users/ann/My Code/renamed/web" && cat a',
        "cd ~/code/renamed && cat web/a",
        f"python3 -c \"print(open('{checkout}/web/a').read())\"",
        f"sh <<'END'\ncd {checkout}/web && cat a\nEND",
    ]
    for command in commands:
        ran = run(command, worktree, checkout)
        assert (set(ran.stdout.split()), ran.returncode) == ({"worktree"}, 0), command
    assert run(f"cd {checkout} && exit 7", worktree, checkout).returncode == 7


def test_other_paths_stay(tmp_path):
    (tmp_path / "README.md").touch()
    text = "cat ~/.config/shop/a /Users/ann/.claude/README.md /home/ann/notes/b /usr/share/shop"
    assert relocate(text, Path("/srv/shop"), tmp_path) == text
    inside = Path("/srv/shop/trees/1")
    assert relocate(f"cd {inside}", Path("/srv/shop"), inside) == f"cd {inside}"


@pytest.mark.parametrize(
    "planned, given, expected",
    [
        ("a && b", " a &amp;&amp; b\n", True),
        ("a b", "`a b`", True),
        ("a \\\n  b\nc", "a \\ b c", True),
        ("a b  # why", "a b", True),
        ("cd /Users/ann/shop/web && make", "cd WT/web && make", True),
        ("cd /Users/ann/renamed/web && make", "cd WT/web && make", True),
        ("grep a /data/shop/b ", "grep a WT/b", True),
        ("cd /Users/ann/shop/web && make", "cd WT && make", False),
        ("cd /Users/ann/renamed/web && make", "cd WT && make", False),
        ("cd /Users/ann/shop/api && make", "cd WT/web && make", False),
        ("pytest a", "pytest", False),
        ("pytest", "pytest a", False),
        ("grep 'a  b' c", "grep 'a b' c", False),
        ("pytest", "", False),
    ],
)
def test_a_waiver_names_one_command(tmp_path, planned, given, expected):
    worktree = tmp_path / "My Data/shop-0123abcd/wt-89abcdef"
    (worktree / "web").mkdir(parents=True)
    assert is_same_command(planned, given.replace("WT", str(worktree))) is expected


def test_a_waiver_may_come_from_an_agent_that_worked_in_the_checkout(tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    assert is_same_command("ls /Users/ann/shop/a", shlex.join(["ls", f"{tmp_path}/shop/a"]))


def test_a_waiver_may_copy_the_command_from_a_real_prompt(project):
    planned = f"ls {project.path}/a /Users/ann/{project.path.name}/b"
    project.plan("01-01", body=f"<verify><automated>{planned}</automated></verify>")
    project.commit()
    project.wave("exit 1", code=1)
    seen = project.prompt("01-01").partition("<automated>")[2].partition("</automated>")[0]
    assert seen != planned and is_same_command(planned, seen)
