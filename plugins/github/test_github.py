"""Against a bare repository as the remote, and a stand-in for `gh`."""

import gsd_git_github
import pytest

URL = "git@github.com:shop/till.git"
GH = """#!/bin/sh
printf '%s\\n' "$@" >>"$HOME/gh"
[ "$1" != api ] || { echo 'Sell <tea>'; exit; }
cat >>"$HOME/gh"
"""


@pytest.fixture
def project(gsd_project):
    project, remote = gsd_project, str(gsd_project.path.parent / "remote.git")
    project.use_plugin("github", gsd_git_github)
    project.run("git", "init", "-q", "--bare", remote)
    project.run("git", "remote", "add", "origin", URL)
    project.run("git", "config", f"url.{remote}.insteadOf", URL)
    project.run("git", "push", "-q", "origin", "main")
    project.plan("01-01", ticket="#12")
    project.wave()
    return project


def ship(project, answer, code=0):
    (project.bin / "gh").write_text(GH + answer)
    (project.bin / "gh").chmod(0o755)
    return project.gsd("ship", "--open", "--draft", code=code)


def test_it_pushes_opens_and_resolves_the_ticket(project):
    assert ship(project, "echo https://github.com/shop/till/pull/3").out.endswith("/pull/3\n")
    asked = project.run("sh", "-c", 'cat "$HOME/gh"').out
    assert "--repo=github.com/shop/till\n--base=main\n--head=gsd/ship-01\n" in asked
    assert "repos/shop/till/issues/12" in asked and "- shop/till#12 Sell &lt;tea&gt;" in asked
    assert "Ticket: shop/till#12" in project.run("git", "log", "origin/gsd/ship-01").out
    assert project.gsd("trace", "#12", "--json").json["plans"][0]["id"] == "01-01"


def test_errors_and_time_outs_are_named_and_a_second_try_finds_the_first(project):
    assert "gh is not on PATH" in project.gsd("ship", "--open", "--draft", code=1).err
    assert "gh failed: HTTP 502" in ship(project, "echo HTTP 502 >&2; exit 1", 1).err
    taken = r"printf 'a pull request already exists:\nhttps://github.com/p/3\n' >&2; exit 1"
    assert ship(project, taken).out == "https://github.com/p/3\n"
    project.env["GSD_GITHUB_TIMEOUT"] = "0.2"
    assert "did not answer within 0.2 s" in ship(project, "exec sleep 30", 1).err


@pytest.mark.parametrize(
    "url, is_ours",
    [
        ("https://me:token@github.com/shop/till", True),
        ("ssh://git@GitHub.com:22/shop/till.git/", True),
        ("https://github.com.example.invalid/shop/till", False),
        ("/srv/github.com/shop/till", False),
    ],
)
def test_which_remotes_are_githubs(url, is_ours):
    assert gsd_git_github.GitHub().accepts(url) == is_ours


def test_a_text_is_read_and_written_through_gh(tmp_path, monkeypatch):
    (tmp_path / "gh").write_text(f'{GH}echo "Its text"')
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir(exist_ok=True)
    forge, address = gsd_git_github.GitHub(), "https://github.com/shop/till/pull/3"
    assert forge.read_body(URL, address) == "Its text"
    forge.write_body(URL, address, "New text")
    assert (tmp_path / "home/gh").read_text().endswith(f"--body-file=-\n--\n{address}\nNew text")
