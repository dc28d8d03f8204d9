"""What each program is handed under limited access. `test_real_access.py` runs the programs."""

import json
import os
import re
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.agents import access, own_settings
from gsd_git.agents.mcp.selection import servers_for
from gsd_git.agents.package_managers import package_managers
from gsd_git.agents.runtime import Launch, Runtime
from gsd_git.agents.runtimes import opencode_permissions
from gsd_git.agents.runtimes.claude import Claude
from gsd_git.agents.runtimes.codex import Codex
from gsd_git.agents.runtimes.gemini import Gemini
from gsd_git.agents.runtimes.opencode import OpenCode
from gsd_git.agents.runtimes.qwen import Qwen
from gsd_git.errors import InputError
from gsd_git.planning.files import DiskFiles
from gsd_git.project.mcp.servers import ServerFile

LOOP = 'for f in *.txt; do mypy "$f"; done'


@pytest.fixture
def launch(tmp_path):
    folders = [tmp_path / name for name in ("tree", "scratch", "checkout")]
    for folder in folders:
        folder.mkdir()
    commands = ["npm test", "make lint", LOOP, "bash smoke.sh 2>&1"]
    return Launch("executor", *folders[:2], None, commands, checkout=folders[2], port=4100)


@pytest.fixture
def write(tmp_path):
    """`home/` is the person's home, and `checkout/` their working tree."""

    def write(path, content):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / path).write_text(text.replace("CHECKOUT", str(tmp_path / "checkout")))

    return write


def allowed_in(*commands, tools=("shell",)):
    return access.allowed_commands(Launch("executor", Path(), Path(), None, commands, tools))


@pytest.mark.parametrize(
    "script, command, takes_more",
    [
        ("if [ -d src ]; then mypy src; fi", "mypy", True),
        ("CI=1 npm test | tee log", "CI=1 npm", True),
        ("CI=1 npm test | tee log", "npm", True),
        ('test "$(jq .a f)" = 1', "jq", True),
        ("test `jq .a f` = 1", "jq", True),
        ("timeout 5 sh -c 'ruff .'", "ruff", True),
        ("timeout 5 ruff .", "timeout 5 ruff .", False),
        ("case $(uname) in Linux) ldd a;; *) otool a;; esac", "otool", True),
        ('bash "my smoke.sh" 2>&1', 'bash "my smoke.sh"', False),
        ("cd web && mkdir out", "mkdir out", False),
    ],
)
def test_each_command_in_a_script_is_allowed(script, command, takes_more):
    allowed = allowed_in(script)
    assert allowed[command] is takes_more
    assert not {"bash", "sh", "timeout", "curl", "if", *access.FILE_COMMANDS} & allowed.keys()


def test_a_role_with_no_shell_has_only_git():
    assert allowed_in("npm test", tools=()) == {"git": True}


PIECES = "bash -c |env |case | in |esac|;;|if |; then |; fi|$(|)|`|'|\"|a|A=1 |*| |\n|>|&|\\"


@given(st.lists(st.sampled_from(PIECES.split("|"))).map("".join))
def test_no_script_opens_a_shell_to_any_arguments(script):
    launch = Launch("executor", Path(), Path(), None, [script])
    assert not {"", "bash", "env"} & set(access.open_commands(launch))
    assert "" not in access.exact_commands(launch)


def test_the_package_manager_is_the_projects_or_that_of_a_manifest_in_the_plan(tmp_path, write):
    write("web/package.json", "")
    write("web/pnpm-lock.yaml", "")
    files = DiskFiles(tmp_path)
    assert package_managers(files, "", ["a.txt"]) == []
    assert package_managers(files, "web", []) == ["pnpm", "npx", "node"]
    assert {"pnpm", "cargo"} < set(package_managers(files, "", ["web/a/b.js", "new/Cargo.toml"]))


def claude_settings(launch):
    argv = Claude().command(launch)
    return json.loads(Path(argv[argv.index("--settings") + 1]).read_text())


def test_claude_gets_the_checkouts_local_rules_and_a_hook_for_whole_scripts(launch, write):
    rules = {"deny": ["Bash(make deploy)"], "ask": ["Bash(npm publish *)"]}
    write("checkout/.claude/settings.local.json", "\ufeff" + json.dumps({"permissions": rules}))
    settings = claude_settings(launch)
    assert "Bash(make deploy)" in settings["permissions"]["deny"]
    assert settings["permissions"]["ask"] == rules["ask"]
    assert {"Bash(mkdir *)", "Bash(curl *localhost:4100*)"} < set(settings["permissions"]["allow"])

    def answer(**given):
        hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        call = json.dumps({"tool_input": given}, separators=(",", ":"))
        return subprocess.check_output(["sh", "-c", hook], input=call, text=True)

    assert '"allow"' in answer(command=LOOP)
    assert not answer(command=f"{LOOP}; ssh far", description='"command":"npm test"')


def test_settings_that_cannot_be_read_are_not_passed_over(launch, write):
    write("checkout/.claude/settings.local.json", '{"permissions": {"deny": [')
    with pytest.raises(InputError, match=r"settings\.local\.json cannot be read"):
        claude_settings(launch)
    with pytest.raises(InputError, match="cannot be read"):
        own_settings.read(launch.checkout)
    text = '{"a": "x//y,]", /* b */ "c": [{env:C},], // d\r\n}'
    assert own_settings.parse(text, "x") == {"a": "x//y,]", "c": [None]}


def test_codex_has_the_network_and_its_caches_only_for_a_role_with_a_shell(launch):
    home, given = Path.home(), Codex().command(replace(launch, commands=["npm ci", "cargo test"]))
    assert "sandbox_workspace_write.network_access=true" in given
    assert {str(home / ".npm"), str(home / ".cargo/registry")} < set(given)
    assert str(home / ".cargo") not in given and not Codex().warnings(launch)
    assert not re.search("network|npm", " ".join(Codex().command(replace(launch, tools=()))))


@pytest.mark.parametrize("full_access", [False, True])
@pytest.mark.parametrize(
    "config, warning",
    [
        ("sandbox_workspace_write.network_access = false", "network off"),
        ('profile = "p"\nprofiles.p.sandbox_mode = "read-only"', "read-only"),
        ('default_permissions = "mine"', "default_permissions"),
    ],
)
def test_codex_keeps_the_persons_sandbox(launch, write, config, warning, full_access):
    write("home/.codex/config.toml", config)
    write("tree/.codex/config.toml", "sandbox_workspace_write.network_access = true")
    launch = replace(launch, full_access=full_access)
    assert not re.search("network_access=true|danger", " ".join(Codex().command(launch)))
    assert warning in Codex().warnings(launch)[0]


def gemini_decides(launch, command):
    """The first rule of the highest priority that matches."""
    paths = [Path(word[9:]) for word in Gemini().command(launch) if word.startswith("--policy=")]
    files = [file for path in paths for file in (path.glob("*.toml") if path.is_dir() else [path])]
    rules = [rule for file in files for rule in tomllib.loads(file.read_text())["rule"]]
    for rule in sorted(rules, key=lambda rule: -rule["priority"]):
        regex = rule.get("commandRegex", "(?!)")
        assert not re.search(r"\)[*+?{]", regex), "Gemini CLI skips such a rule"
        starts = tuple(f"{prefix} " for prefix in rule.get("commandPrefix", ()))
        if f"{command} ".startswith(starts) or re.match(regex, json.dumps(command)[1:] + "\0"):
            return rule["decision"] == "allow" and rule.get("allowRedirection", False)
    return False


def test_gemini_allows_file_commands_within_the_worktree_and_its_own_port(launch):
    top = launch.worktree
    allowed = [LOOP, "rm -r a/b", f'cp -r a/b "{top}/c"', "mkdir a >/dev/null", "touch a..b"]
    refused = ["rm /a", 'rm -r a "/b"', "rm a/../../b", "cd ..", "rm ~/a", "rm $HOME/a", "git push"]
    refused += [f"mv {top}/a /b", f"rm -r {top}2", "curl localhost:41000", "bash other.sh"]
    commands = [*allowed, "curl -s localhost:4100/a", *refused]
    assert [each for each in commands if not gemini_decides(launch, each)] == refused


def test_geminis_own_policies_win_and_the_projects_allow_nothing(launch, write):
    def policy(command, decision="deny"):
        rule = f'toolName = "run_shell_command"\ncommandPrefix = ["{command}"]\npriority = 0\n'
        return f'[[rule]]\n{rule}decision = "{decision}"\nallowRedirection = true\n'

    write("home/.gemini/policies/a.toml", policy("make a"))
    write("home/.gemini/settings.json", {"policyPaths": ["~/b.toml"]})
    write("home/b.toml", policy("make b", "ask_user"))
    write("checkout/.gemini/policies/c.toml", policy("make c") + policy("ssh", "allow"))
    write("home/.gemini/extensions/x/policies/d.toml", policy("make d"))
    commands = ["make a", "make b", "make c", "make d", "ssh far", "make e"]
    assert [each for each in commands if gemini_decides(launch, each)] == ["make e"]


def test_gemini_is_known_to_refuse_build_files(launch):
    files = ["web/package.json", "src/package.json.ts", "Dockerfile.dev"]
    [warning] = Gemini().warnings(replace(launch, plan_files=files))
    assert "web/package.json" in warning and "Dockerfile.dev" in warning and ".ts" not in warning
    assert not Gemini().warnings(replace(launch, plan_files=["src/build.py"]))


def last_match(rules, command):
    """As OpenCode reads them."""
    for pattern, action in reversed((rules if isinstance(rules, dict) else {"*": rules}).items()):
        regex = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
        if re.fullmatch(re.sub(r"\\ \.\*$", "( .*)?", regex), command):
            return action
    return None


def opencode_config(launch):
    return json.loads(OpenCode().environment(launch)["OPENCODE_CONFIG_CONTENT"])


COMMANDS = ["git", "git push", "git log", "npm", "npm test", "npm publish x", "ssh far"]
PATTERNS = ["*", "git *", "git push*", "git log", "npm", "npm *", "npm publish *", "ssh *"]
ACTIONS = st.sampled_from(["allow", "ask", "deny"])


@given(ACTIONS | st.dictionaries(st.sampled_from(PATTERNS), ACTIONS))
def test_once_opencode_has_merged_them_the_persons_refusals_hold_and_so_do_ours(own):
    launch = Launch("executor", Path("/nowhere"), Path("/nowhere"), None, ["npm test"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENCODE_CONFIG_CONTENT", json.dumps({"permission": {"bash": own}}))
        rules = own_settings.merged([{"bash": own}, opencode_permissions.permissions(launch)])
    for command in COMMANDS:
        theirs, final = last_match(own, command), last_match(rules["bash"], command)
        if command == "git push":
            assert final == "deny"
        elif theirs in ("ask", "deny"):
            assert final == theirs
        elif command != "ssh far":
            assert final == "allow"
        elif "ssh *" not in own:
            assert final == "deny"


@pytest.mark.parametrize(
    "path", ["home/.config/opencode/opencode.jsonc", "checkout/.opencode/opencode.json"]
)
def test_opencodes_files_are_read(launch, write, path):
    assert not OpenCode().warnings(launch)
    write(path, {"permission": {"bash": "ask", "edit": "deny", "web*": "deny"}})
    permission = opencode_config(replace(launch, tools=("shell", "web")))["permission"]
    assert last_match(permission["bash"], "git log") == "ask" and permission["webfetch"] == "deny"
    assert "edit" not in permission and OpenCode().warnings(launch)


def qwen_settings(launch):
    file = Qwen().environment(launch)["QWEN_CODE_SYSTEM_SETTINGS_PATH"]
    return json.loads(Path(file).read_text())


def test_qwen_gets_each_piece_of_a_script_and_keeps_the_systems_rules(launch, write, monkeypatch):
    write("home/system.json", {"permissions": {"deny": ["WebFetch"]}, "tools": {"core": ["a"]}})
    monkeypatch.setenv("QWEN_CODE_SYSTEM_SETTINGS_PATH", f"{os.environ['HOME']}/system.json")
    write("checkout/.qwen/settings.local.json", {"permissions": {"deny": ["Bash(mypy *)"]}})
    settings = qwen_settings(launch)
    allow, deny = (settings["permissions"][key] for key in ("allow", "deny"))
    pieces = ("for f in *", "do mypy *", "done", "bash smoke.sh")
    assert {f"run_shell_command({piece})" for piece in pieces} < set(allow)
    assert {"WebFetch", "Bash(mypy *)", "Bash(do mypy *)"} < set(deny)
    assert deny[-1].startswith("Edit(//!(") and settings["tools"] == {"core": ["a"]}


def with_servers(launch, runtime, **entries):
    file = launch.checkout / ".mcp.json"
    servers = {name: {"command": "x", **entry} for name, entry in entries.items()}
    file.write_text(json.dumps({"mcpServers": servers}))
    handover, left_out = servers_for(runtime, launch, ServerFile(file))
    return replace(launch, mcp=handover), left_out


@pytest.mark.parametrize(
    "runtime, path, content",
    [
        (Claude, "checkout/.claude/settings.local.json", {"disabledMcpjsonServers": ["a.db"]}),
        (Codex, "home/.claude/settings.json", {"disabledMcpjsonServers": ["a.db"]}),
        (Claude, "home/.claude.json", {"projects": {"CHECKOUT": {"disabledMcpServers": ["a.db"]}}}),
        (Qwen, "home/.qwen/mcpApprovals.json", {"CHECKOUT": {"a.db": {"status": "rejected"}}}),
        (Qwen, "home/.qwen/settings.json", {"mcp": {"excluded": ["a*"]}}),
        (Codex, "home/.codex/config.toml", "mcp_servers.a_db.enabled = false"),
        (Gemini, "home/.gemini/mcp-server-enablement.json", {"a_db": {"enabled": False}}),
        (OpenCode, "checkout/opencode.json", {"mcp": {"a_db": {"enabled": False}}}),
    ],
)
def test_a_server_that_is_turned_off_stays_off(launch, write, runtime, path, content):
    write(path, content)
    entries = {"a.db": {}, "b": {"disabled": True}, "c": {"enabled": False}, "d": {"enabled": True}}
    launch, left_out = with_servers(launch, runtime(), **entries)
    assert [server.name for server in launch.mcp.servers] == ["d"]
    assert left_out == ["a_db is turned off in your settings"]
    assert claude_settings(launch)["disabledMcpjsonServers"] == ["a.db", "b", "c"]
    assert {"a.db", "b", "c"} <= set(qwen_settings(launch)["mcp"]["excluded"])


def test_another_projects_or_programs_choice_turns_nothing_off(launch, write):
    write("home/.claude.json", {"projects": {"/other": {"disabledMcpServers": ["db"]}}})
    write("home/.gemini/settings.json", {"mcp": {"excluded": ["*"]}})
    assert with_servers(launch, Claude(), db={})[0].mcp.servers


def test_a_servers_other_keys_are_put_in_each_programs_terms(launch, write):
    db = {"includeTools": ["read", "drop"], "disabledTools": ["drop"], "cwd": "db", "timeout": 9000}
    far = {"url": "http://127.0.0.1/", "oauth": {"clientId": "a", "clientSecret": "hunter2hunter2"}}
    write("home/.gemini/settings.json", {"mcpServers": {"far": {"excludeTools": ["own"]}}})

    def given(runtime):
        return with_servers(launch, runtime, db=db, far=far)[0]

    permissions = claude_settings(for_claude := given(Claude()))["permissions"]
    assert "mcp__db__read" in permissions["allow"] and "mcp__db" not in permissions["allow"]
    assert "mcp__db__drop" in permissions["deny"] and "db" in for_claude.mcp.environment.values()
    assert "hunter2" not in for_claude.mcp_file().read_text()
    [text] = Gemini().files(given(Gemini())).values()
    gemini = json.loads(text)["mcpServers"]
    assert gemini["far"]["excludeTools"] == ["own"] and "trust" not in text
    for entry in (gemini["db"], qwen_settings(given(Qwen()))["mcpServers"]["db"]):
        assert (entry["includeTools"], entry["cwd"], entry["timeout"]) == (["read"], "db", 9000)
    settings = (word for word in Codex().command(given(Codex())) if word.startswith("mcp_servers"))
    codex = tomllib.loads("\n".join(settings))["mcp_servers"]
    assert (codex["db"]["enabled_tools"], codex["db"]["tool_timeout_sec"]) == (["read"], 9)
    assert codex["far"]["oauth"] == {"client_id": "a"}
    opencode = opencode_config(given(OpenCode()))
    assert [opencode["permission"][f"db_{tool}"] for tool in ("*", "read")] == ["deny", "allow"]
    assert opencode["mcp"]["db"]["cwd"] == "db"


def test_a_server_whose_limits_cannot_be_kept_is_left_out(launch):
    class Other(Runtime):
        name = "other"

        def command(self, launch):
            return []

    entries = {"a": {"excludeTools": ["drop"]}, "b": {"includeTools": "read"}, "c": {"cwd": "c"}}
    launch, left_out = with_servers(launch, Other(), **entries)
    assert [server.name for server in launch.mcp.servers] == ["c"]
    assert "must be a list" in left_out[0] and "cannot be held to" in left_out[1]
