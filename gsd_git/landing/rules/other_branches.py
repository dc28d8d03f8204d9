"""Another branch's commits, which would land along with the work."""

from collections.abc import Iterator

from gsd_git.git.filtering import commits_between
from gsd_git.git.log import read_log
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import PLAN
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import Reason
from gsd_git.store.records import PLAN_BRANCHES


def commits_of_others(work: Submission) -> Iterator[Reason]:
    """It merged one, or was rebased or reset onto one. A branch made from its own is no matter."""
    repo = work.context.repo
    own = f"{PLAN}: {work.unit.id}"
    # Nearly always each ends in its own trailer, which is seen without asking git again.
    messages = (each.message.rstrip() for each in commits_between(repo, work.tip, work.head))
    if all(own in message.rpartition("\n\n")[2].split("\n") for message in messages):
        return
    commits = read_log(repo, f"{work.tip}..{work.head}")
    unmarked = {each.id: each for each in commits if work.unit.id not in each.values(PLAN)}
    # A branch that has any of them has one of the oldest.
    oldest = [id for id, each in unmarked.items() if unmarked.keys().isdisjoint(each.parents)]
    if not oldest:
        return
    options = ("--format=%(refname) %(symref)", *(f"--contains={id}" for id in oldest))
    listed = git(repo.path, "for-each-ref", *options, BRANCHES, "refs/remotes/").out.splitlines()
    refs = [line.rstrip() for line in listed if line.endswith(" ")]
    others = [ref.split("/", 2)[2] for ref in refs if f"/{PLAN_BRANCHES}" not in ref]
    others += sorted({f"plan {id}" for each in unmarked.values() for id in each.values(PLAN)})
    if others:
        advice = f"To leave them out, run `git gsd retry {work.unit.id} --fresh`."
        yield Reason.about("it would also land commits of:", others, evidence=advice)
