"""Against the real ssh, which only reads its config. Nothing connects."""

import shutil

import gsd_git_github
import pytest
from test_github import ship

SSH = shutil.which("ssh")
CONFIG = """\
Host work-github
    HostName GitHub.com
Host over-https
    HostName ssh.github.com
    Port 443
Host office
    HostName git.example.invalid
Match originalhost by-user user git
    HostName github.com
"""
pytestmark = pytest.mark.skipif(not SSH, reason="needs ssh")


@pytest.fixture
def ssh(tmp_path):
    (tmp_path / "ssh-config").write_text(CONFIG)
    return f"{SSH} -F {tmp_path}/ssh-config"


@pytest.mark.parametrize(
    "url, host",
    [
        ("git@work-github:shop/till.git", "github.com"),
        ("work-github:/shop/till", "github.com"),
        ("ssh://work-github/shop/till", "github.com"),
        ("git+ssh://git@over-https:443/shop/till.git", "github.com"),
        ("ssh://git@ssh.github.com:443/shop/till.git", "github.com"),
        ("git@by-user:shop/till", "github.com"),
        ("short:till", "github.com"),
        ("git@office:shop/till", "git.example.invalid"),
        ("me@by-user:shop/till", None),
        ("git@unknown.invalid:shop/till", None),
        ("https://work-github/shop/till", None),
        ("work-github/shop/till", None),
        ("-V:shop/till", None),
        ("git@work-github;true:shop/till", None),
    ],
)
def test_an_address_leads_where_git_and_ssh_would_go(url, host, ssh, tmp_path, monkeypatch):
    (tmp_path / "git-config").write_text('[url "git@work-github:shop/"]\ninsteadOf = short:\n')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "git-config"))
    monkeypatch.setenv("GIT_SSH_COMMAND", ssh)
    monkeypatch.setenv("GH_HOST", "git.example.invalid")
    assert gsd_git_github._repository(url) == (host and (host, "shop/till"))


def test_gh_is_given_the_repository_behind_the_alias(gsd_project, ssh):
    project, remote = gsd_project, str(gsd_project.path.parent / "remote.git")
    url = "git@over-https:shop/till.git"
    project.use_plugin("github", gsd_git_github)
    project.run("git", "init", "-q", "--bare", remote)
    project.run("git", "remote", "add", "origin", url)
    project.run("git", "config", f"url.{remote}.insteadOf", url)
    project.run("git", "config", "core.sshCommand", ssh)
    project.run("git", "push", "-q", "origin", "main")
    project.plan("01-01", ticket="#12")
    project.wave()

    ship(project, "echo https://github.com/shop/till/pull/3")

    assert "--repo=github.com/shop/till\n" in project.run("sh", "-c", 'cat "$HOME/gh"').out
    assert "Ticket: shop/till#12" in project.run("git", "log").out
