"""Held work is shown with every reason, and with the way on that can help."""

from gsd_git.store.holds import Reason, parts_in

DELETE = "git rm -q shared.txt; git commit -qm delete"
LINK = "ln -s /etc outside; commit outside"


def test_every_reason_is_given_and_kept(project):
    project.plans("01-01")

    held = project.wave(f"work; {DELETE}; {LINK}; finish", code=1).plans["01-01"]

    assert "outside is a symlink" in held["reason"] and "does not mention: shared" in held["reason"]
    # Accepting the deletion would not land it, so that is not what is offered.
    assert held["next"][0][0] == "git gsd retry 01-01"
    assert project.gsd("status", "--json").json["phases"][0]["plans"][0]["reason"] == held["reason"]


def test_accepting_passes_over_only_what_can_be_accepted(project):
    project.plans("01-01")
    project.wave(f"work; {DELETE}; {LINK}; finish", code=1)

    reason = project.land("--accept", code=1).plans["01-01"]["reason"]
    assert "symlink" in reason and "shared.txt" not in reason

    fixed = project.retry("01-01", "git rm -q outside; git commit -qm unlink", code=1)
    assert "symlink" not in fixed.plans["01-01"]["reason"]
    assert "symlink" in project.prompt("01-01")
    assert project.land("--accept").outcomes == {"01-01": "landed"}


def test_no_retry_is_offered_while_the_history_itself_is_at_fault(project):
    project.write(".worktreeinclude", "key.secret\n")
    project.write("key.secret", "hush\n")
    project.plans("01-01")

    held = project.wave("git add -f key.secret; git commit -qm key", code=1).plans["01-01"]

    assert "no summary" in held["reason"] and "must stay out of git" in held["reason"]
    assert [command for command, _ in held["next"]] == ["git gsd retry 01-01 --fresh"]


def test_unfinished_work_is_not_also_blamed_for_being_unfinished(project):
    project.plans("01-01")
    reason = project.wave("true", code=1).plans["01-01"]["reason"]
    assert reason.startswith("it has no summary") and ";" not in reason


def test_accepting_covers_all_that_any_hold_has_shown_and_no_more(project):
    names = [f"old{number:02}.txt" for number in range(11)]
    for name in names:
        project.write(name, name)
    project.check("test ! -e broken")
    project.plans("01-01")
    held = project.wave("git rm -q old*; work; put broken x; finish", code=1).plans["01-01"]
    assert held["reason"].endswith(", ".join(names))
    assert "the check fails" in project.land("--accept", code=1).plans["01-01"]["reason"]

    project.sh("git rm -q broken shared.txt; git commit -qm 'fix: it'", cwd=held["worktree"])
    assert "shared.txt" in project.land("--accept", code=1).plans["01-01"]["reason"]

    assert project.land("--accept").outcomes == {"01-01": "landed"}


def test_a_reason_that_was_stored_as_text_covers_only_the_names_in_it():
    parts = parts_in("it deletes: a.txt, b.txt and 3 more, after a tool failed: x, c.txt")
    assert parts[1:] == list(Reason.about("it deletes:", ["a.txt", "b.txt"]).parts)
