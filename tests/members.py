"""A small workspace for tests of what is read across members."""

from harness import PHASE, Project

from gsd_git.project import manifest
from gsd_git.project.loading import load_project
from gsd_git.project.repositories import member_context
from gsd_git.project.workspace_plans import WorkspacePlans

NAMES = ("api", "web", "lib")
TABLE = "| Repo | Source | Branch | Strategy |\n|---|---|---|---|\n"


class Members(Project):
    """A workspace of clones, made by hand."""

    def __getitem__(self, name):
        return Project(self.path / name, self.scratch)

    def context(self, name):
        workspace = manifest.read(self.path)
        return member_context(workspace, workspace.members[NAMES.index(name)])

    def together(self):
        return WorkspacePlans.of(map(self.context, NAMES))

    def loaded(self, name):
        return {plan.id: plan for plan in load_project(self.context(name)).plans}

    def lines(self):
        """Each member's in the manifest."""
        found = (line.split("**") for line in self.read("WORKSPACE.md").splitlines())
        return {parts[1]: parts[2] for parts in found if len(parts) == 3}

    def finish(self, name, id):
        self[name].write(f"{PHASE}/{id}-SUMMARY.md", "# Done\n\nIt is built.\n")


def three_members(tmp_path):
    members = Members(tmp_path / "v2", tmp_path)
    members.write(
        "WORKSPACE.md", TABLE + "".join(f"| {n} | /{n} | main | clone |\n" for n in NAMES)
    )
    for name in NAMES:
        members.git("init", "-q", name)
        members[name].plan("01-01")
        members[name].start()
    return members
