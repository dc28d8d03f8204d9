"""Branches that have lost an object, as after `git gc --prune=now` during a commit."""

LOSE = (
    "put $GSD_PLAN_ID.txt \"draft of $GSD_PLAN_ID\"; work; finish; id=$(git rev-parse '%s');"
    ' rm -f "$CHECKOUT/.git/objects/$(echo $id | cut -c1-2)/$(echo $id | cut -c3-)"'
)


def test_only_damaged_plans_are_held_and_they_can_start_again(project):
    lost = {"01-01": "HEAD~2:01-01.txt", "01-02": "HEAD~2", "01-03": "HEAD"}
    project.plans(*lost, "01-04")

    result = project.wave({id: LOSE % what for id, what in lost.items()}, code=1)

    assert result.outcomes == {**dict.fromkeys(lost, "held"), "01-04": "landed"}
    assert all("is damaged" in result.plans[id]["reason"] for id in lost)

    result = project.gsd("retry", *lost, "--fresh", "--json", *project.agent())

    assert result.outcomes == dict.fromkeys(lost, "landed")
    assert result.err.count("what is left of the damaged work") == 3
