"""Files that git's status does not show are kept when their working tree goes."""


def test_ignored_files_in_submodules_and_a_clones_own_settings_are_kept(project):
    lib, allow = project.scratch / "lib", "git -c protocol.file.allow=always"
    project.sh(f"""git init -q {lib}; cd {lib}; echo out >.gitignore
        git add .; git commit -qm start; cd {project.path}; {allow} submodule -q add {lib} lib""")
    project.plans("01-01")

    project.wave("mkdir lib/out; echo rows >lib/out/results.csv; work; finish")

    [rescued] = project.path.glob(".git/gsd/rescued/*/lib/out/results.csv")
    assert rescued.read_text() == "rows\n"

    folder = project.scratch / "w"
    project.gsd("new-workspace", "--name=w", "--repos=.", "--strategy=clone", "--path", folder)
    script = f"""{allow} submodule -q update --init; echo key >lib/out; git notes add -m note
        mkdir -p .git/hooks; echo hook >.git/hooks/pre-push; git config my.setting yes"""
    project.sh(script, cwd=folder / project.path.name)

    said = project.gsd("remove-workspace", "w", "--yes").err

    assert "lib/out" in said and ".git/config, .git/hooks" in said
    [kept] = project.scratch.parent.rglob(f"workspace-w-*/{project.path.name}")
    assert (kept / "lib/out").read_text() == "key\n" and (kept / "notes.bundle").exists()
    assert (kept / "git/hooks/pre-push").exists() and "setting" in (kept / "git/config").read_text()
