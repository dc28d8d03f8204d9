"""Us beside another way of doing the same work. Each gives rounds, then ours and the peer's."""

import json
import time

from ground import TOOLS, Work, header, medians, repository, row, sh, shown

RESET = "git reset -q --hard start; rm -rf .git/gsd/passed; sync"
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


def waves(folder):
    repo, landed = repository(folder / "repo", files=3500), "test $(ls 01-*.txt | wc -l) = 16"
    return 5, Work(WAVE, repo, RESET, landed), Work(PLAIN_WAVE, repo, RESET, landed)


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


def first_commit(folder):
    ours = commit(hooked(folder), "fix(01-02): change", "GSD-Plan: 01-02")
    ours.before += "; touch .planning/config.json"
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
    waves: ("16 plans in 4 waves", "plain git", 0.5),
    plan_commit: ("`git commit` in a plan's worktree", "prek", 0.9),
    checkout_commit: ("`git commit` in the checkout", "prek", 1.5),
    first_commit: ("The same, just after planning files changed", "prek", None),
    status: ("`status --json`, 50 plans", "upstream's `roadmap analyze`", 0.6),
    workspace: ("`new-workspace`, 8 repositories", "a `git worktree add` loop", 1.0),
}


def report(folder, wanted):
    header("Work", "git gsd", "Beside", "Its time", "Ratio", "Target")
    for prepare, (work, peer, target) in ROWS.items():
        if wanted(prepare.__name__):
            ours, theirs = medians(*prepare(folder / prepare.__name__))
            goal = f"{target}×{', missed' * (ours > target * theirs)}" if target else ""
            row(work, shown(ours), peer, shown(theirs), f"{ours / theirs:.2f}×", goal)
