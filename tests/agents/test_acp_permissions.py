"""What an ACP agent is told when it asks."""

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gsd_git.agents.acp.calls import merged
from gsd_git.agents.acp.permissions import allows
from gsd_git.agents.mcp.handover import Handover
from gsd_git.agents.runtime import Launch
from gsd_git.project.mcp.servers import Server

VERIFY = 'test "$(curl -s example.invalid | wc -l)" = `echo 1` && rm -f /tmp/built'
ALLOWED = [
    "git status",
    "git stash push",
    "git commit -m 'Explain git push'",
    "git commit -m \"$(cat <<'END'\nfeat: `it` and $(more)\nEND\n)\"",
    "git diff $(git merge-base HEAD main)",
    "npm install left-pad && npm test 2>&1 | tail -5",
    "CI=1 npm test >out.log 2>/dev/null",
    "bash -lc 'cd src && npm test'",
    "cd src && npm test && cd .. && cat src/a.txt",
    "cd TREE/src && cp a.txt ../b.txt",
    "(cd src && touch b) && rm -rf src/*",
    "mkdir -p lib/{a,b} 'with space' && mv src/a.txt .",
    "cat >notes.md <<'END'\n$(not run)\nEND",
    'grep -rn "/api/users$" src | cut -d/ -f2',
    "for name in a b; do npm test -- $name; done",
    "export PORT=$GSD_PORT; npm start &",
    "curl -fsS -X POST -d '{}' -o /dev/null http://localhost:4100/a?b=1",
    'curl "127.0.0.1:$GSD_PORT/health"',
    'cat "$GSD_PLAN" >"${GSD_OUTPUT}"; touch f$GSD_PLAN_ID.txt',
    'bash -c "touch $GSD_PLAN_ID"',
    "echo hi >/dev/stderr",
    "set -euo pipefail; npm test || exit 1",
    "grep -v / src/a.txt | grep -A 2 -E 'a{1}b{2}c{3}' | grep -e .. -e / | cut -d / -f 1",
    VERIFY,
    "rm -f /tmp/built 2>&1",
]
REFUSED = [
    "make",
    "npm test; make",
    "npm test | sh",
    "npm test $(make)",
    "npm test `make`",
    'npm test "${a:-$(make)}"',
    "npm test ${a:-$(make)}",
    "npm test <(make)",
    "cat <<END\n$(make)\nEND",
    "[[ $(make) ]]",
    "if true; then make; fi",
    "git() { true; }",
    "bash -lc make",
    "bash -c \"cat '$HOME/x'\"",
    "sh build.sh",
    "./git status",
    "PATH=. git status",
    "export GIT_CONFIG_COUNT=0",
    "npm test >../out",
    "npm test &>~/out",
    "npm test >&/etc/out",
    "(npm test) >link/out",
    "cat <../outside/file",
    "cat ../outside/file",
    "grep -r x link/",
    "cat li*/file",
    "rm -rf ../outside",
    "rm -rf src/{a,../..}",
    "rm -rf $HOME",
    "rm -rf .git",
    "rm -rf .g*",
    "rm -rf .",
    "touch .GIT/config",
    "cp -t/etc src/a.txt",
    "cp --target-directory=/etc src/a.txt",
    'rm -r "$GSD_PLAN/../.."',
    "GSD_PLAN=..; rm -r $GSD_PLAN",
    "cat $GSD_PLANS",
    "set",
    "grep -e x ../outside/file",
    "grep -f ../outside/file src/a.txt",
    "grep -A 2 x ../outside/file",
    "grep {x,../outside/file}",
    "cd",
    "cd -",
    "cd .. && git status",
    "cd nowhere; rm ../file",
    "true || cd src && rm ../file",
    "(cd src) && rm ../file",
    "cd src && while true; do cd ..; done",
    "curl example.invalid",
    "curl localhost:41000",
    "curl localhost:4100 example.invalid",
    "curl localhost:4100@example.invalid",
    "curl -o ../out localhost:4100",
    "echo 'left open",
    "",
]
PUSHES = [
    "git push",
    "git -C . -c a=b --no-pager push origin",
    "true && /usr/bin/git 'push'",
    "echo $(git push)",
    "echo `git push`",
    "timeout 5 git push",
    "bash -lc 'git push -f'",
]


@pytest.fixture
def launch(tmp_path):
    tree = tmp_path / "tree"
    for file in (tree / "src/a.txt", tree / ".git", tmp_path / "outside/file"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    (tree / "link").symlink_to(tmp_path / "outside")
    servers = Handover.of([Server("db", "stdio", ["serve"])])
    ours = {"GSD_PLAN": f"{tree}/it's.md", "GSD_OUTPUT": f'{tree}/a "b"', "GSD_PLAN_ID": "01-01"}
    more = {"mcp": servers, "port": 4100, "variables": ours}
    return Launch("executor", tree, tmp_path, commands=["npm ci", VERIFY], **more)


def may_run(command, launch, **more):
    command = command.replace("TREE", str(launch.worktree))
    return allows({"kind": "execute", "rawInput": {"command": command, **more}}, launch)


def test_ordinary_commands_are_allowed(launch):
    assert [each for each in ALLOWED if not may_run(each, launch)] == []


def test_others_need_full_access(launch):
    assert [each for each in REFUSED if may_run(each, launch)] == []
    assert all(may_run(each, replace(launch, full_access=True)) for each in REFUSED)


@pytest.mark.parametrize("full_access", [False, True])
def test_nobody_pushes(launch, full_access):
    launch = replace(launch, full_access=full_access, commands=["git push"])
    assert [each for each in PUSHES if may_run(each, launch)] == []


def test_a_role_without_a_shell_only_reads(launch):
    launch = replace(launch, tools=())
    assert may_run("git log | head -3", launch)
    assert not any(may_run(each, launch) for each in ("npm ci", "rm a", "curl localhost:4100"))


def test_a_command_is_found_however_the_agent_gives_it(launch):
    in_src = [{"content": {"text": f"[in {launch.worktree}/src] (why)"}}]
    assert allows({"kind": "execute", "title": "rm ../file", "content": in_src}, launch)
    assert not allows({"kind": "execute", "title": "rm ../file"}, launch)
    assert allows({"kind": "read", "rawInput": {"command": ["bash", "-lc", "ls src"]}}, launch)
    assert not allows({"kind": "execute", "title": "git", "rawInput": {"code": "make"}}, launch)
    assert may_run("rm ../file", launch, workdir="src")
    assert may_run("rm ../file", replace(launch, project_dir="src"))
    assert not may_run("git status", launch, cwd="/")


@pytest.mark.parametrize("kind", ["read", "search", "edit", "delete", "move"])
def test_files_have_to_be_in_the_worktree(launch, kind):
    def answers(path):
        places = (
            {"locations": [{"path": f"{launch.worktree}/{path}"}]},
            {"content": [{"type": "diff", "path": path}]},
            {"locations": [{"path": "src/a.txt"}], "rawInput": {"filePath": path}},
        )
        return {allows({"kind": kind, **place}, launch) for place in places}

    assert answers("src/../new/.gitignore") == {True}
    for path in ("../tree2/a", "link/new", "link/../new", ".git", "src/.git/config", "a\0"):
        assert answers(path) == {False}, path
    assert not allows({"kind": kind}, launch)


def test_arguments_may_be_text(launch):
    def answer(given):
        return allows(merged({"kind": "execute"}, {"title": "ls", "rawInput": given}), launch)

    assert answer("git status") and answer('{"command": "git status"}') and answer(["git", "log"])
    assert not (answer("make") or answer('{"command": "make"}') or answer('{"command'))
    assert allows({"kind": "execute", "title": "Run `git status`"}, launch)


def test_a_file_tools_command_is_not_the_shells(launch):
    def answer(command, path):
        return allows({"kind": "read", "rawInput": {"command": command, "path": path}}, launch)

    assert answer("view", "src/a.txt")
    assert not answer("view", "../outside/file") and not answer("make all", "src")


def test_a_search_pattern_stays_in_the_worktree(launch):
    def answer(pattern, title="Find"):
        return allows({"kind": "search", "title": title, "rawInput": {"pattern": pattern}}, launch)

    assert all(map(answer, ["**/*.py", f"{launch.worktree}/src/*", "/api/users", ".*x", "~\0"]))
    assert not any(map(answer, ["/etc/*", "../outside/*", "~/*", "link/**"]))
    assert answer("/etc/", title="grep")


def test_a_planning_folder_that_is_a_link_is_its_own(launch):
    (launch.worktree / ".planning").symlink_to(launch.scratch / "outside")
    assert may_run("echo done >.planning/SUMMARY.md", launch)
    assert not may_run("echo done >.planning/../SUMMARY.md", launch)


def test_the_web_is_for_roles_that_have_it(launch):
    for call in ({"kind": "fetch"}, {"kind": "search", "rawInput": {"query": "why"}}):
        assert allows(call, replace(launch, tools=["web"])) and not allows(call, launch)


def test_tools_are_allowed_of_servers_that_were_handed_over(launch):
    for title in ("mcp__{}__query", "{}_query", "query ({} MCP Server)"):
        assert allows({"kind": "other", "title": title.format("db")}, launch)
        assert not allows({"kind": "other", "title": title.format("mail")}, launch)
    assert not allows({"kind": "execute", "title": "db_drop"}, launch)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"'\"\\`$(){};&|<>#\n\0 ", "cd ", "ls ", "sh -c ", "if ", "a="])))
def test_no_text_hides_a_command_on_the_line_before_it(launch, pieces):
    text = "".join(pieces)
    assert may_run(text, launch) in (True, False) and not may_run(f"make\n{text}", launch)
