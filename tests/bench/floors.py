"""The least that a row could take: its work with git alone, or with Python alone, and no guard."""

import peers
from ground import Work, header, medians, repository, row, shown

# The agents side by side, each in a worktree that is kept. One look for what each left, and merges.
BARE_WAVES = """
for wave in $(seq 0 {last}); do
    for n in $(seq {width}); do (
        export GSD_PLAN_ID=01-$(printf %02d $((wave * {width} + n)))
        export GSD_OUTPUT=.planning/phases/01-part/$GSD_PLAN_ID-SUMMARY.md
        [ -d "$PWD-$n" ] || git worktree add -q --detach "$PWD-$n"
        cd "$PWD-$n"; git checkout -q -B plan-$n main; sh -c "$AGENT"; git status -s --ignored
    ) & done; wait
    head=main
    for n in $(seq {width}); do
        tree=$(git merge-tree --write-tree $head plan-$n)
        head=$(git commit-tree -p $head -p plan-$n -m merge $tree)
    done
    git merge -q --ff-only $head
done
"""
NO_WORKTREES = 'rm -rf "$PWD"-?; git worktree prune'


def bare(repo, waves=4, width=4, before=peers.RESET):
    script = BARE_WAVES.format(last=waves - 1, width=width)
    return Work(script, repo, before, f"test $(ls 01-*.txt | wc -l) = {waves * width}")


def sixteen_plans(folder, before=peers.RESET):
    rounds, ours, plain = peers.waves(folder)
    return rounds, bare(ours.cwd, before=before), plain


def files(folder, **plans):
    repos = [repository(folder / f"files{n}", files=n, **plans) for n in (35_000, 3500)]
    return 3, *(bare(repo, **plans) for repo in repos)


def status(folder):
    rounds, ours, upstream = peers.status(folder)
    return rounds, Work("python -c 'import click, json, yaml'; git rev-parse", ours.cwd), upstream


def start_of_a_wave(folder):
    repo = repository(folder / "repo", files=60, waves=1, width=3)
    script = "python -c 'import click, filelock, pluggy, psutil, pygit2, sqlite3, yaml'"
    return 11, Work(script, repo), bare(repo, waves=1, width=3)


ROWS = {
    "waves": (
        lambda folder: sixteen_plans(folder, f"{NO_WORKTREES}; {peers.RESET}"),
        "16 plans with bare git, first run",
        "plain git",
    ),
    "warm": (sixteen_plans, "The same, in kept worktrees", "plain git"),
    "files": (
        lambda folder: files(folder, waves=1, width=3),
        "3 plans with bare git, among 35,000 files",
        "among 3,500",
    ),
    "files16": (files, "16 plans with bare git, among 35,000 files", "among 3,500"),
    "status": (status, "Python with the libraries of `status`", "upstream's `roadmap analyze`"),
    "uv": (start_of_a_wave, "Python with the libraries of `wave`", "3 plans with bare git"),
}


def report(folder, wanted):
    header("Floor", "Time", "Beside", "Its time", "Ratio")
    for name, (prepare, work, peer) in ROWS.items():
        if wanted(name):
            rounds, *works = prepare(folder / f"floor-{name}")
            least, theirs = medians(rounds, *works)
            row(work, shown(least), peer, shown(theirs), f"{least / theirs:.2f}×")
