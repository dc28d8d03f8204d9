"""What the safety copy costs: taking it before a wave, and comparing and removing it after."""

import statistics
import time
from contextlib import chdir
from threading import Event

from ground import header, repository, row, sh, shown

from gsd_git.cli import builtin
from gsd_git.cli.options import open_context
from gsd_git.run.checkout_watch import CheckoutWatch
from gsd_git.run.run import Run

# Each is done on top of those before it.
STEPS = {
    "35,000 files, all committed": "true",
    "and 350 edited, 350 untracked, 3,500 ignored": """
        for file in src/0/*/*; do echo edit >>$file; done; cp -r src/1 new
        echo data >.git/info/exclude; mkdir data; cp -r src/1? data""",
    "and 1,000 tags": """
        seq 1000 | while read n; do git tag -m $n v$n; done; git pack-refs --all""",
}


def report(folder, wanted):
    if not wanted("copy"):
        return
    header("Checkout", "Taking the copy", "Comparing it")
    repo = repository(folder / "copy", files=35_000)
    for label, script in STEPS.items():
        sh(f"{script}; sleep 1; git status", repo)
        with chdir(repo):
            run = Run(open_context(None), builtin.new_host(print), print, Event())
        watch = CheckoutWatch(run)
        rounds = [(seconds(watch.start), seconds(watch.finish)) for _ in range(6)][1:]
        row(label, *(shown(statistics.median(times)) for times in zip(*rounds, strict=True)))


def seconds(step):
    start = time.perf_counter()
    step()
    return time.perf_counter() - start
