"""A workspace whose members are an API and its clients, which read its schema at `../api`."""

from harness import AGENT_LIBRARY, Project

# A client passes while the field that it uses is the one that the API has.
CLIENT_CHECK = 'echo "${PWD##*/}" >>"$SCRATCH/checked"; cmp field.txt ../api/field.txt'
RENAME = "put field.txt full_name; finish"


class Services(Project):
    """At the workspace's root. `members` has each one as a project."""

    @classmethod
    def make(cls, scratch, *clients, options=(), kind=Project):
        names, sources = ("api", *clients), Project(scratch / "sources", scratch)
        for name in names:
            source = kind(sources.path / name, scratch)
            source.write("field.txt", "name\n")
            source.git("init", "-q")
            source.check("true" if name == "api" else CLIENT_CHECK)
            source.start()
        made = cls(scratch / "launch", scratch)
        where = ("--repos", ",".join(names), "--path", made.path)
        sources.gsd("new-workspace", "--name", "launch", *where, *options)
        made.members = {name: kind(made.path / name, scratch) for name in names}
        return made

    def add_plan(self, full_name, **front):
        name, _, id = full_name.partition(":")
        self.members[name].plan(id, **front)
        self.members[name].commit()

    def add_rename(self, *names, **front):
        for name in names:
            self.add_plan(f"{name}:01-01", files=["field.txt"], **front)

    def agent(self, scripts=None):
        """`scripts` is one for every plan, or one for each full name, such as `api:01-01`."""
        scripts = {"*": scripts} if isinstance(scripts, str) else scripts or {}
        cases = "".join(f"{name}) {script}\n;;\n" for name, script in scripts.items())
        file = self.scratch / f"agent-{len(list(self.scratch.glob('agent-*')))}.sh"
        library = AGENT_LIBRARY.replace('echo "$GSD_PLAN_ID" >>', 'echo "$MEMBER:$GSD_PLAN_ID" >>')
        file.write_text(
            'MEMBER=$(basename "$(dirname "$(git rev-parse --git-common-dir)")")\n'
            f"{library}case $MEMBER:$GSD_PLAN_ID in\n{cases}*) work; finish;;\nesac\n"
        )
        return "--exec", f"sh {file}"

    def wave(self, scripts=None, *args, **options):
        return self.gsd("workspace", "wave", "--json", *self.agent(scripts), *args, **options)

    def land(self, *args, **options):
        return self.gsd("workspace", "land", "--json", *args, **options)

    @property
    def tips(self):
        return {name: each.git("rev-parse", "HEAD") for name, each in self.members.items()}

    @property
    def fields(self):
        return {name: each.read("field.txt").strip() for name, each in self.members.items()}
