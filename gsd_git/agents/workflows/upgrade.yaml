description: Upgrade a dependency, after reading what it breaks
steps:
  - name: assess
    output: ASSESSMENT.md
    web: true
    prompt: |
      Prepare this upgrade. Do not carry it out yet.

      {{request}}

      Find the version that is locked now, and the version to move to. Read the dependency's own
      release notes for every version in between. For each breaking change or deprecation, search this
      project, and list the places that it affects, or say that there are none. Note any other package
      or runtime that has to move with it. If you could not read the release notes, say so.

      If the version does not exist, or this project cannot use it, say that you are blocked, and why.

  - name: upgrade
    output: UPGRADE.md
    writes: ["*"]
    web: true
    prompt: |
      Carry out this upgrade, as the assessment describes it.

      {{request}}

      Change the manifest and the lock file with the project's own package manager, and never edit a
      lock file by hand. Move no other package unless this one needs it. If a package cannot be
      installed, never swap in one of a similar name. Adapt every place that the assessment lists.
      Do not silence a warning or loosen a test to make the check pass.

      Write down each version before and after, what you adapted, and what a person should still try.
