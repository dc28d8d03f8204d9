"""Merging the target into a held plan before its retry."""


def test_uncommitted_edits_in_the_way_of_the_merge_stay_for_the_agent(project):
    project.git("config", "merge.autoStash", "true")
    project.plans("01-01")
    project.wave("work; echo draft >shared.txt; exit 1", code=1)
    project.write("shared.txt", "mine\n")
    project.commit()

    project.retry("01-01", 'cp shared.txt "$SCRATCH/seen"; finish')

    assert (project.noted("seen"), project.read("shared.txt")) == ("draft\n", "mine\n")
    assert project.git("stash", "list") == ""
