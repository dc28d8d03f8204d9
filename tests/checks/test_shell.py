"""Reading a gate's command."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.checks.shell import scripts_run_by, with_mark_before_last_step


@pytest.mark.parametrize(
    "command, printed, status",
    [
        ("echo a && echo b &&\n echo c # d && e", "a b MARK c", 0),
        ("echo a && false && echo c", "a", 1),
        ("echo a && echo 'b && c' | cat && exit 3", "a b && c MARK", 3),
        ("echo a && (echo b && echo c)", "a MARK b c", 0),
        ("cat <<E && ! echo $(true && echo b)\na && a\nE", "a && a MARK b", 1),
        ("echo a && echo b || echo c", "MARK a b", 0),
        ("echo a; echo b && echo c", "MARK a b c", 0),
        ("if true && true; then echo a; fi", "MARK a", 0),
        ("", "MARK", 0),
    ],
)
def test_the_mark_runs_before_the_last_step_of_a_chain(command, printed, status):
    marked = with_mark_before_last_step(command, "echo MARK; false # comment")
    ran = subprocess.run(["sh", "-c", marked], capture_output=True, text=True)
    assert (ran.stdout.split(), ran.returncode) == (printed.split(), status)


@pytest.mark.parametrize(
    "command, expected",
    [
        ("CI=1 ./x a.sh >log && bin/y | tee out/z", ["x", "bin/y"]),
        ("sh a; bash -eo pipefail 'b c' d; . e; source f", ["a", "b c", "e", "f"]),
        ("python3 -W error a.py b.py && node -r hook c.js", ["a.py", "c.js"]),
        ("uv run --with x a.py && uv run python b.py && timeout 5 ./c", ["a.py", "b.py", "c"]),
        ("(cd web && ./a) && ./b && cd api && sh ../c", ["web/a", "b", "c"]),
        ("sh -c 'cd web && ./a'", ["web/a"]),
        ("if true; then ./a; fi", ["a"]),
        ("python -m pytest a.py; node --test b.js; bash -n c; cat d/e; uv run pytest f.py", []),
        ("/bin/a; $HOME/b; cd $X && ./c", []),
        ("./a 'open", []),
    ],
)
def test_scripts_are_told_from_arguments(command, expected):
    assert scripts_run_by(command) == expected


PIECES = (
    "a,./b, ,\n,&&,|,;,(,),{,},$(,${,`,',\",\\,<<,#,if,fi,for,do,done,case,[[,=,!,sh -c ,uv run "
)


@given(st.lists(st.sampled_from(PIECES.split(","))).map("".join))
def test_any_text_is_marked_once_and_is_otherwise_unchanged(command):
    mark = "{ eval M; :; }"
    marked = with_mark_before_last_step(command, "M")
    assert command in (marked.replace(f"{mark} && ", ""), marked.removeprefix(f"{mark}; "))
    assert all(not path.startswith("/") for path in scripts_run_by(command))
