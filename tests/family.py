"""A project with children, for the tests in this folder."""

from harness import Project

FILE_URLS = "git -c protocol.file.allow=always"
FILES = "echo old >app.txt; printf 'a\\nb\\nc\\nd\\ne\\n' >list.txt; echo '*.log' >.gitignore"
START = f"{FILES}; git add .; git commit -qm start"


def add_sub_repo(project, path="backend", *, ignored=True):
    project.sh(f"git init -q {path}; cd {path}; {START}")
    if ignored:
        project.sh(f"echo /{path}/ >>.gitignore")
    return Project(project.path / path, project.scratch)


def add_submodule(project, path="lib", *, detached=True):
    project.sh(f'cd "$SCRATCH"; git init -q {path}; cd {path}; {START}')
    project.sh(f'{FILE_URLS} submodule -q add "$SCRATCH/{path}" {path}')
    if detached:
        project.sh(f"git -C {path} switch -qd")
    return Project(project.path / path, project.scratch)


def within(path, script):
    return f"(cd {path}; {script})"


def assert_tidy(project, *children):
    for repo in (project, *children):
        assert (repo.worktrees, repo.dirt) == ([], "")
        assert repo.git("for-each-ref", "refs/heads/gsd-plan/", "refs/gsd/v1/trial/") == ""


def trailers(repo, name, revision="HEAD"):
    return repo.git("log", "-1", f"--format=%(trailers:key={name},valueonly)", revision).split()
