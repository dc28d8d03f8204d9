"""Us beside another way of doing the same work. Each gives rounds, then ours and the peer's."""

import json
import shlex
import time
from contextlib import ExitStack
from functools import partial
from subprocess import DEVNULL, Popen

import real_projects
from ground import TOOLS, Work, header, medians, repository, row, sh, shown

RESET = "git reset -q --hard start; rm -rf .git/gsd/passed; sync"
COLD = f"git gsd cleanup --yes; {RESET}"
BY_HAND = "its gates, once by hand"
# Lines for below the table.
NOTES = []
AFTER_ROW = ExitStack()
WAVE = 'git gsd wave --all --exec "$AGENT"'
PLAIN_WAVE = """
for n in $(seq -w 16); do
    export GSD_PLAN_ID=01-$n GSD_OUTPUT=.planning/phases/01-part/01-$n-SUMMARY.md
    git worktree add -q -b plan ../plain
    (cd ../plain; sh -c "$AGENT")
    git merge -q --no-ff -m merge plan
    git worktree remove ../plain
    git branch -qd plan
done
"""
TRIVIAL_HOOK = """\
repos:
- repo: local
  hooks:
  - {id: trivial, name: trivial, entry: "true", language: system, pass_filenames: false}
"""


def waves(folder, before=RESET):
    repo, landed = repository(folder / "repo", files=3500), "test $(ls 01-*.txt | wc -l) = 16"
    return 3, Work(WAVE, repo, before, landed), Work(PLAIN_WAVE, repo, RESET, landed)


def real_wave(folder, tool):
    """Each round runs the next wave. By hand, the gates get three new modules each time too."""
    rounds, repo, by_hand = 3, folder / "repo", folder / "by-hand"
    gates = real_projects.project(repo, tool, waves=rounds + 4)
    path = real_projects.counting_installs(folder, tool)
    wave = f"PATH={path} git gsd wave --exec {shlex.quote(real_projects.AGENT)}"
    sh(f"{wave}; {wave}", repo)
    NOTES.append(f"Installs in the first two waves with {tool}: {sh('wc -l <installs', folder)}")
    sh(f"git clone -q repo by-hand; cd by-hand; {real_projects.KINDS[tool][1]}", folder)
    more = "for n in 1 2 3; do sh add.sh $$-$n; done"
    was_checked = "git log -1 --merges | grep 'GSD-Check: test passed'"
    return rounds, Work(wave, repo, "sync", was_checked), Work(gates, by_hand, f"{more}; sync")


def files(folder, **plans):
    """The round that is not counted warms the pool."""
    repos = [repository(folder / f"repo{n}", files=n, **plans) for n in (35_000, 3500)]
    return 3, *(Work(WAVE, repo, RESET, "ls 01-03.txt") for repo in repos)


def many_plans(folder):
    repo = repository(folder / "repo", phases=1000, waves=1, width=5, done=999)
    status = Work("git gsd status --json >/dev/null", repo, RESET)
    return 3, Work(WAVE, repo, RESET, "ls 1000-05.txt"), status


def commit(cwd, subject="feat: change", trailer=""):
    before = "echo x >>changed; git add changed"
    return Work(f"git commit -qm '{subject}'", cwd, before, f"git log -1 | grep '{trailer}'")


def under_prek(folder):
    repo = repository(folder / "prek", files=3500)
    (repo / ".pre-commit-config.yaml").write_text(TRIVIAL_HOOK)
    sh(f"git add .; git commit -qm hooks; {TOOLS}/managers/bin/prek install", repo)
    return commit(repo)


def plan_commit(folder):
    repo = repository(folder / "repo", files=3500)
    worktree = json.loads(sh("git gsd wave --manual --json", repo))["plans"][0]["worktree"]
    return 41, commit(worktree, trailer="GSD-Plan: 01-01"), under_prek(folder)


def hooked(folder):
    repo = repository(folder / "repo", files=3500)
    sh("git gsd hooks install", repo)
    time.sleep(1.1)  # An answer is not kept while the planning files are under a second old.
    return repo


def checkout_commit(folder):
    return 41, commit(hooked(folder), trailer="GSD-Project: PAY"), under_prek(folder)


def commit_after(folder, change):
    ours = commit(hooked(folder), "fix(01-02): change", "GSD-Plan: 01-02")
    ours.before += f"; {change}"
    return 21, ours, under_prek(folder)


def commit_during_a_run(folder):
    repo, agent = hooked(folder), f"touch {folder}/started; exec sleep 600"
    run = Popen(["git-gsd", "wave", "--exec", agent], cwd=repo, stdout=DEVNULL, stderr=DEVNULL)
    AFTER_ROW.callback(run.wait)
    AFTER_ROW.callback(run.terminate)
    sh("until [ -e started ]; do sleep 0.2; done; sleep 3", folder)
    return 21, commit(repo, trailer="GSD-Project: PAY"), under_prek(folder)


def commit_with_workstreams(folder):
    repo = hooked(folder)
    sh("mkdir -p workstreams/pay-7; git mv phases *.md workstreams/pay-7", repo / ".planning")
    sh("git commit -qm move; git gsd workstreams create other", repo)
    sh("GSD_SESSION_KEY=bench git gsd workstreams switch pay-7; sleep 1.1", repo)
    ours = commit(repo, trailer="Ticket: PAY-7")
    ours.script = f"GSD_SESSION_KEY=bench {ours.script}"
    return 21, ours, under_prek(folder)


def status(folder):
    repo = repository(folder / "repo", phases=10, waves=1, width=5, done=5)
    modules = TOOLS / "upstream/node_modules"
    upstream = f"{modules}/.bin/node {modules}/@opengsd/gsd-core/gsd-core/bin/gsd-tools.cjs"
    return (
        61,
        Work("git gsd status --json >out", repo, verify="grep 10-05 out"),
        Work(f"{upstream} roadmap analyze >out", repo, verify="grep 'total_plans\": 50' out"),
    )


def workspace(folder):
    names = [repository(folder / f"r{n}", files=3500).name for n in range(8)]
    each = f"for name in {' '.join(names)}; do"
    before = f"""rm -rf made; {each} git -C $name worktree prune
        git -C $name update-ref -d refs/heads/launch; done; sync"""
    ours = (
        f"git gsd new-workspace --name launch --branch launch --path made --repos {','.join(names)}"
    )
    loop = f"{each} git -C $name worktree add -q -b launch ../made/$name; done"
    return 7, *(Work(script, folder, before, "ls made/r7/src") for script in (ours, loop))


ROWS = {
    "npm": (partial(real_wave, tool="npm"), "A later wave of three, npm", BY_HAND, 1.3),
    "uv": (partial(real_wave, tool="uv"), "A later wave of three, uv", BY_HAND, 1.3),
    "waves": (partial(waves, before=COLD), "16 plans in 4 waves, first run", "plain git", 0.4),
    "warm": (waves, "The same, with a warm pool", "plain git", 0.2),
    "files": (partial(files, waves=1, width=3), "3 plans among 35,000 files", "among 3,500", 2),
    "files16": (files, "16 plans among 35,000 files", "among 3,500", 2),
    "plan_commit": (plan_commit, "`git commit` in a plan's worktree", "prek", 0.7),
    "checkout_commit": (checkout_commit, "`git commit` in the checkout", "prek", 1.5),
    "state_commit": (
        partial(commit_after, change="echo x >>.planning/STATE.md"),
        "The same, just after STATE.md changed",
        "prek",
        2,
    ),
    "roadmap_commit": (
        partial(commit_after, change="echo x >>.planning/ROADMAP.md"),
        "The same, just after ROADMAP.md changed",
        "prek",
        2,
    ),
    "phase_commit": (
        partial(commit_after, change="echo See phase 1. >>.planning/ROADMAP.md"),
        "The same, after a line there about a phase",
        "prek",
        2,
    ),
    "run_commit": (commit_during_a_run, "The same, during a run", "prek", 2),
    "workstream_commit": (commit_with_workstreams, "The same, with workstreams", "prek", 2),
    "status": (status, "`status --json`, 50 plans", "upstream's `roadmap analyze`", 0.4),
    "landing": (many_plans, "`wave` among 5,000 plans", "`status` there", 3),
    "workspace": (workspace, "`new-workspace`, 8 repositories", "a `git worktree add` loop", 1),
}


def report(folder, wanted):
    header("Work", "git gsd", "Beside", "Its time", "Ratio", "Target", "Peak memory")
    for name, (prepare, work, peer, target) in ROWS.items():
        if wanted(name):
            with AFTER_ROW:
                rounds, *works = prepare(folder / name)
                ours, theirs = medians(rounds, *works)
            ratio, goal = ours / theirs, f"{target}×{', missed' * (ours > target * theirs)}"
            row(
                work,
                shown(ours),
                peer,
                shown(theirs),
                f"{ratio:.2f}×",
                goal,
                works[0].peak_memory(),
            )
    print("", *(note.strip() for note in NOTES), sep="\n")
