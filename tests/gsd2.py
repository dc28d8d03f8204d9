"""The harness for `.gsd/`. Tests speak of `01-02`, and this says `M001/S01/T02` for them."""

import json
import re

from harness import PHASE, Project, Result

MILESTONE = ".gsd/milestones/M001"
SLICE = f"{MILESTONE}/slices/S01"
ROADMAP = f"{MILESTONE}/M001-ROADMAP.md"
_PATHS = (
    (rf"{PHASE}/01-(\d\d)-", rf"{SLICE}/tasks/T\1-"),
    (rf"{PHASE}/01-", f"{SLICE}/S01-"),
    (PHASE, SLICE),
    (r"\.planning/ROADMAP\.md", ROADMAP),
    (r"\.planning/config\.json", ".gsd/PREFERENCES.md"),
    (r"\.planning", ".gsd"),
)


def paths_in(text):
    for old, new in _PATHS:
        text = re.sub(old, new, text)
    return text


def id_in(word):
    return re.sub(
        r"^(0\d)-(?=[a-z])", r"M001/S\1-", re.sub(r"^(0\d)-(\d\d)$", r"M001/S\1/T\2", word)
    )


def _back(text):
    text = re.sub(rf"{SLICE}/tasks/T(\d\d)-", rf"{PHASE}/01-\1-", text)
    text = re.sub(r"M001/S(\d\d)(?:/T|(?=-))", r"\1-", text)
    return re.sub(r"(\d\d)--", r"\1-", re.sub(r"M001/S(?=\d)", "", text)).replace(
        ".gsd/", ".planning/"
    )


def _translated(result):
    return Result(result.code, _back(result.out), _back(result.err))


class Gsd2Project(Project):
    def start(self):
        self.write(".gsd/STATE.md", "# GSD State\n\n**Active Task:** None\n**Phase:** planning\n")
        slices = "- [ ] **S01: Core** `depends:[]`\n- [ ] **S02: Extras** `depends:[S01]`\n"
        self.write(ROADMAP, f"# M001: Shop\n\n## Slices\n\n{slices}")
        self.write("shared.txt", "one\ntwo\nthree\n")
        self.write(".gitignore", "*.secret\n")
        self.commit("start")

    def run(self, *argv, **options):
        return _translated(super().run(*(paths_in(str(word)) for word in argv), **options))

    def gsd(self, *args, **options):
        return _translated(super().gsd(*(id_in(str(word)) for word in args), **options))

    def start_wave(self, scripts, *args):
        running = super().start_wave(scripts, *args)
        result = running.result
        running.result = lambda code=None: _translated(result(code))
        return running

    def write(self, path, content):
        super().write(paths_in(path), paths_in(content) if path == ".gitignore" else content)

    def read(self, path):
        return super().read(paths_in(path))

    def has(self, path):
        return super().has(paths_in(path))

    def config(self, workflow=None, **top):
        lines = (
            f"{key}: {json.dumps(value)}\n"
            for key, value in {**top, "workflow": workflow or {}}.items()
        )
        self.write(".gsd/PREFERENCES.md", f"---\nversion: 1\n{''.join(lines)}---\n")

    def plan(self, id, **options):
        options["depends_on"] = list(map(id_in, options.get("depends_on", [])))
        super().plan(id, **options)
        listed = self.read(f"{SLICE}/S01-PLAN.md") if self.has(f"{SLICE}/S01-PLAN.md") else ""
        lines = sorted(
            {*listed.splitlines(), f"- [ ] **T{id[-2:]}: Plan {id}**"}, key=lambda line: line[6:]
        )
        self.write(f"{SLICE}/S01-PLAN.md", "\n".join(lines) + "\n")

    def agent(self, scripts=None):
        scripts = {"*": scripts} if isinstance(scripts, str) else scripts or {}
        return super().agent({id: paths_in(script) for id, script in scripts.items()})
