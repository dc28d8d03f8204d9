"""Project, plan and ticket on every commit."""

import pytest
from harness import PHASE, ROADMAP, write_script

from gsd_git.config import Config
from gsd_git.planning.tickets import ticket_in_name

TRAILERS = "GSD-Project: PAY\nGSD-Plan: 01-01\nTicket: PAY-17"
SUBJECT = "feat(01-01): add it"


@pytest.fixture
def project(project):
    project.config(project_code="PAY")
    project.write(
        ".planning/ROADMAP.md", ROADMAP.replace("Core\n", "Core\n**Ticket**: PAY-17\n", 1)
    )
    return project


@pytest.fixture(params=["agent", "person"])
def committer(request, project, prepare, quick_start):
    """Makes a working tree in which commits are threaded."""

    def committer():
        if request.param == "agent":
            return prepare()
        project.plans("01-01")
        project.gsd("hooks", "install")
        return project

    return committer


def trailers(tree, revision="HEAD"):
    return tree.git("log", "-1", "--format=%(trailers)", revision)


def message(tree):
    return tree.git("log", "-1", "--format=%B")


def commit(tree, *args, editor=None, **options):
    env = {}
    if editor is not None:
        write_script(tree.scratch / "editor", editor)
        env["GIT_EDITOR"] = str(tree.scratch / "editor")
    return tree.run("git", "commit", "--allow-empty", *args, env=env, **options)


def typing(text):
    return f'old=$(cat "$1"); printf "%s\\n" "{text}" "$old" >"$1"'


@pytest.mark.slow_after_first
def test_trailers_appear_once_through_amend_reword_and_autosquash(committer):
    tree = committer()
    tree.sh("touch a; git add a")
    commit(tree, "--no-verify", "-m", SUBJECT)
    assert message(tree) == f"{SUBJECT}\n\n{TRAILERS}"
    commit(tree, "--amend", "--no-edit")
    commit(tree, "--amend", editor="true")
    assert message(tree) == f"{SUBJECT}\n\n{TRAILERS}"

    for kind in ("--fixup", "--squash"):
        tree.sh(f"echo {kind} >a; git add a")
        commit(tree, f"{kind}=:/^feat", *(["-m", "More."] if kind == "--squash" else []))
    assert tree.subjects("-2") == [f"squash! {SUBJECT}", f"fixup! {SUBJECT}"]
    tree.git("rebase", "-i", "--autosquash", "HEAD~3", env={"GIT_EDITOR": "true"})

    assert tree.subjects("-2") == [SUBJECT, "planning"]
    assert (message(tree).count("PAY-17"), trailers(tree)) == (1, TRAILERS)


def test_a_ticket_in_comments_or_the_verbose_diff_does_not_count(committer):
    tree = committer()
    tree.sh("echo 'Ticket: PAY-17' >a; git add a")
    commit(tree, "-v", editor=typing(f"{SUBJECT}\n# Ticket: PAY-17"))
    assert message(tree) == f"{SUBJECT}\n\n{TRAILERS}"


def test_an_empty_message_or_an_untouched_template_still_aborts(committer):
    tree = committer()
    head = tree.git("rev-parse", "HEAD")
    (tree.scratch / "template").write_text("feat(01-01): describe it\n")
    commit(tree, "-v", editor="true", code=1)
    commit(tree, "-s", editor="true", code=1)
    commit(tree, "-m", " ", code=1)
    commit(tree, "-t", tree.scratch / "template", editor="true", code=1)
    assert tree.git("rev-parse", "HEAD") == head
    commit(tree, "-t", tree.scratch / "template", editor=typing(SUBJECT))
    assert trailers(tree) == TRAILERS


def test_the_message_is_otherwise_left_as_it_was(committer):
    tree = committer()
    for text in (
        "#12 fix(01-01): a subject that looks like a comment",
        f"{SUBJECT}\n\n---\n\nA rule, `$(touch x)` and \\n stay.",
        f"{SUBJECT}\n\nstd::vector was copied here",
        f"{SUBJECT}\n\nhttps://example.invalid/12",
        f"{SUBJECT}\n\nTicket: was closed too early, so\nthis reopens it.\n\nMore.",
        f"{SUBJECT}\n\nCo-authored-by: Test <test@example.invalid>",
    ):
        commit(tree, "-m", text)
        found = trailers(tree)
        assert message(tree).startswith(text)
        assert found.endswith(TRAILERS) or (text[0], found) == ("#", "GSD-Project: PAY"), text
    assert not tree.has("x")


def test_each_plan_gets_its_own_ticket_on_every_commit_of_a_wave(project):
    project.plan("01-01")
    project.plan("01-02", ticket="OPS-9 '$(touch x)'")
    project.commit()
    project.git("switch", "-qc", "PAY-99-checkout")
    project.wave("work; summary")

    form = "--format=%s|%(trailers:key=GSD-Project,key=Ticket,valueonly,separator=%x2C)"
    found = dict(line.split("|") for line in project.git("log", form, "main..").splitlines())
    assert len(found) == 7
    for subject, values in found.items():
        tickets = {"(01-01)": "PAY-17", "(01-02)": "OPS-9 '$(touch x)'"}
        expected = [ticket for scope, ticket in tickets.items() if scope in subject]
        assert values.split(",") == ["PAY", *(expected or tickets.values())], subject


def test_ticket_sources_come_in_order(project):
    def ticket():
        shown = project.gsd("ticket", "1", "--json", "--ws", "pay-3-api").json["phases"][0]
        return shown["plans"].get("01-01", shown["ticket"])

    root = ".planning/workstreams/pay-3-api"
    project.plan("01-01", folder=f"{root}/phases/01-core")
    project.commit()
    project.git("switch", "-qc", "feature/PAY-4")
    assert project.gsd("ticket", "2").out == "Phase 02 Extras: PAY-4 (from the branch's name)\n"
    assert ticket() == "PAY-3"
    project.write(
        f"{root}/ROADMAP.md", "### Phase 1: Core\r\n**Ticket:** [PAY-2](https://x.invalid)\r\n"
    )
    assert ticket() == "PAY-2"
    project.write(f"{root}/phases/01-core/01-CONTEXT.md", "---\nticket: PAY-1\n---\n")
    assert ticket() == "PAY-1"
    project.plan("01-01", folder=f"{root}/phases/01-core", ticket="PAY-0")
    assert ticket() == "PAY-0"


@pytest.mark.parametrize(
    "name, pattern, ticket",
    [
        ("feature/pay-1734-retry", None, "PAY-1734"),
        ("fix_PAY-7", None, "PAY-7"),
        ("fix-UTF-8", None, None),
        ("phase-03", None, None),
        ("gsd/PAY-01-ledger", None, None),
        ("REPAY-12", None, None),
        ("pay-2.0", None, None),
        ("OPS-12-deploy", None, None),
        ("OPS-12-deploy", r"OPS-\d+", "OPS-12"),
    ],
)
def test_a_ticket_in_a_name_is_never_guessed(name, pattern, ticket):
    assert ticket_in_name(name, Config(project_code="PAY", ticket_pattern=pattern)) == ticket


def test_a_persons_commit_gets_no_invented_ticket(project, quick_start):
    project.plans("01-01")
    project.gsd("hooks", "install")
    commit(project, "-m", "fix(api): mentions 01-01 in passing")
    assert trailers(project) == "GSD-Project: PAY"
    project.git("switch", "-qc", "PAY-5-fix")
    commit(project, "-m", "on a ticket's branch")
    assert trailers(project) == "GSD-Project: PAY\nTicket: PAY-5"
    commit(project, "-m", "typed by hand", "-m", "Ticket: OPS-1")
    assert trailers(project) == "GSD-Project: PAY\nTicket: OPS-1"

    project.git("switch", "-q", "--detach", "main")
    commit(project, "-m", "detached")
    assert trailers(project) == "GSD-Project: PAY"
    project.sh("touch a; git add a; git -c core.hooksPath=/dev/null commit -qm theirs")
    theirs = project.git("rev-parse", "HEAD")
    project.sh(f"git switch -q PAY-5-fix; git cherry-pick {theirs}; git rebase -qf HEAD~")
    assert message(project) == "theirs"


@pytest.mark.parametrize(
    "template, subject, expected",
    [
        ("[{ticket}] {subject}", SUBJECT, f"[PAY-17] {SUBJECT}"),
        ("{subject} ({project})", "fix(01-01): a & b \\1 é", "fix(01-01): a & b \\1 é (PAY)"),
        ("{type}({ticket}): {description}", "feat(01-01)!: a: b", "feat(PAY-17)!: a: b"),
        ("{type}: {description}", SUBJECT, "feat: add it"),
        ("{type}({scope}): {ticket} {description}", SUBJECT, "feat(01-01): PAY-17 add it"),
    ],
)
def test_a_template_shapes_the_subject_once(project, committer, template, subject, expected):
    project.config({"commit_template": template}, project_code="PAY")
    tree = committer()
    commit(tree, "-m", subject)
    commit(tree, "--amend", editor="true")
    assert message(tree) == f"{expected}\n\n{TRAILERS}"
    commit(tree, "--fixup=HEAD")
    assert tree.subjects("-1") == [f"fixup! {expected}"]


def test_a_template_leaves_out_a_ticket_that_is_unknown(project):
    project.config({"commit_template": "[{ticket}] {type}({plan}): {description}"})
    project.gsd("hooks", "install")
    commit(project, "-m", "fix(api): it")
    assert message(project) == "fix: it"


def test_every_commit_of_a_wave_passes_a_lint_that_reserves_the_scope(project):
    project.config({"commit_template": "{type}({ticket}): {description}"}, project_code="PAY")
    project.plans("01-01")
    project.hook("commit-msg", """head -1 "$1" | grep -Eq '^[a-z]+\\(PAY-[0-9]+\\): '""")
    project.wave("work; summary")
    assert all("(PAY-17): " in subject for subject in project.subjects("main~2.."))
    assert "`feat(PAY-17): what the task achieved`" in project.prompt("01-01")


def test_a_template_that_would_lose_the_subject_is_refused(project):
    project.config({"commit_template": "{ticket} {sujbect}"})
    project.plans("01-01")
    assert "commit_template must be a subject with" in project.wave(code=2).err


def test_ticket_sets_a_phases_ticket_in_a_commit_of_its_own(project):
    project.write(f"{PHASE}/01-CONTEXT.md", "---\r\nticket: OLD-1\r\n---\r\nProse\r\n")
    project.plans("01-01")
    project.sh("echo mine >shared.txt; git add shared.txt")

    project.gsd("ticket", "1", "#12")
    project.gsd("ticket", "2", "PAY-20")
    project.gsd("ticket", "2", "PAY-20")

    assert project.read(f"{PHASE}/01-CONTEXT.md") == '---\r\nticket: "#12"\r\n---\r\nProse\r\n'
    assert "### Phase 2: Extras\n**Ticket**: PAY-20\n\n|" in project.read(".planning/ROADMAP.md")
    assert project.gsd("ticket").out == "Phase 01 core: #12\nPhase 02 Extras: PAY-20\n"
    assert project.subjects("-3")[1:] == ["docs(phase-01): set the ticket", "planning"]
    assert (trailers(project), project.dirt) == (
        "GSD-Project: PAY\nTicket: PAY-20",
        "M  shared.txt",
    )


def test_ticket_changes_nothing_when_refused_and_never_commits_the_users_edits(project):
    project.plans("01-01")
    project.gsd("ticket", "1", "two\nlines", code=2)
    project.hook("pre-commit", "echo frozen; exit 1")
    assert "frozen" in project.gsd("ticket", "1", "PAY-2", code=1).err
    assert project.dirt == ""
    project.write(".planning/ROADMAP.md", ROADMAP + "mine\n")
    assert "not committed" in project.gsd("ticket", "1", "PAY-2").err
    assert project.dirt == " M .planning/ROADMAP.md"


def test_amending_the_scope_moves_a_commit_to_the_other_plan(project, quick_start):
    project.plan("01-02", ticket="PAY-2")
    project.plans("01-01")
    project.gsd("hooks", "install")
    commit(project, "-m", SUBJECT)
    commit(project, "--amend", editor='text=$(sed 1s/01-01/01-02/ "$1"); echo "$text" >"$1"')
    assert trailers(project) == "GSD-Project: PAY\nGSD-Plan: 01-02\nTicket: PAY-2"
    commit(project, "-m", "docs: say why feat(01-02): failed", "-m", "Ticket: A-1\nTicket: B-2")
    assert trailers(project) == "GSD-Project: PAY\nTicket: A-1\nTicket: B-2"


def test_deleting_the_subject_aborts_though_trailers_are_left(committer):
    tree = committer()
    commit(tree, "-m", SUBJECT)
    tree.git("commit", "--allow-empty", "--amend", "-v", env={"GIT_EDITOR": ":"})
    commit(tree, "--amend", editor='text=$(sed 1d "$1"); echo "$text" >"$1"', code=1)
    assert message(tree) == f"{SUBJECT}\n\n{TRAILERS}"


def test_a_commit_like_the_last_starts_no_python_until_anything_that_it_rests_on_changes(project):
    project.plans("01-01", "01-02")
    project.gsd("hooks", "install")

    def made(subject, cwd=None):
        env = {"PYTHONPROFILEIMPORTTIME": "1"}
        said = project.run("git", "commit", "--allow-empty", "-m", subject, env=env, cwd=cwd).err
        return "import time" in said, [t.split()[1] for t in trailers(project).splitlines()]

    def after(change, subject="feat(api): x", then=None, cwd=None):
        known = made(subject)[1]
        # As if the files had been still for a second before the note was written.
        project.sh("sleep 0.02; touch .git/gsd-note*; sleep 0.02")
        assert made(subject) == (False, known)
        project.sh(change)
        return made(then or subject, cwd)[1]

    assert after(":", SUBJECT, "fix(01-02): y") == ["PAY", "01-02", "PAY-17"]
    assert after(f"sed -i.old '1a\\\nticket: PAY-2' {PHASE}/01-01-PLAN.md", SUBJECT)[2] == "PAY-2"
    assert after(":", then="x\n\nTicket: PAY-3") == ["PAY", "PAY-3"]
    assert after("git switch -qc pay-4") == ["PAY", "PAY-4"]
    assert after("""echo '{"project_code": "TEA"}' >.planning/config.json""") == ["TEA"]
    assert after("git config gsd.ticketPattern 'pay-.'") == ["TEA", "pay-4"]
    assert after("mkdir -p app/.planning", cwd=project.path / "app") == ["pay-4"]
    assert after("mkdir -p .gsd/milestones/M001") == ["pay-4"]
